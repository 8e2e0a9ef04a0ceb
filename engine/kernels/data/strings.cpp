#include "engine/graph/basics/text.h"
#include "engine/graph/tensors/text_size.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/data/families.h"
#include "engine/kernels/data/text_values.h"

#include <absl/strings/ascii.h>
#include <farmhash.h>
#include <re2/re2.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>

#include <algorithm>

namespace jitscope::kernels {
namespace {

constexpr std::string_view whitespace = " \t\n\v\f\r";
using Pieces = std::vector<std::string_view>;

/// Sets the first output to a function of each string of the first input.
template <typename Function> void mapStrings(const Context& context, const Function& function) {
    using Result = std::invoke_result_t<Function, const std::string&>;
    const Tensor& x = context.input(0);
    Tensor& result = context.allocate(0, dataTypeOf<Result>, x.dims());
    std::ranges::transform(x.values<std::string>(), result.mutableData<Result>(), function);
}

/// Counts the characters that an op makes, which no tensor's size accounts for.
class TextBudget {
public:
    void spend(std::size_t bytes) { checkTextBytes(m_spent += static_cast<double>(bytes)); }

private:
    double m_spent = 0;
};

void changeCase(Context& context) {
    const bool toLower = context.node.op == ops::StringLower;
    const std::string& encoding = context.attr("encoding").asString();
    require(encoding.empty() || encoding == "utf-8", "the encoding must be empty or utf-8");
    mapStrings(context, [&](const std::string& text) {
        if (encoding.empty()) {
            return toLower ? absl::AsciiStrToLower(text) : absl::AsciiStrToUpper(text);
        }
        // With an encoding, TensorFlow reads only up to the first zero byte.
        const icu::StringPiece read(text.c_str());
        std::string changed;
        icu::StringByteSink sink(&changed);
        UErrorCode status = U_ZERO_ERROR;
        if (toLower) {
            icu::CaseMap::utf8ToLower("", 0, read, sink, nullptr, status);
        } else {
            icu::CaseMap::utf8ToUpper("", 0, read, sink, nullptr, status);
        }
        require(U_SUCCESS(status) != 0, "the case of a string cannot be changed");
        return changed;
    });
}

/// Where each unit of the text starts, and then where it ends.
std::vector<std::size_t> unitStarts(const Context& context, std::string_view text) {
    const bool isUtf8 = context.attr("unit").asString() == "UTF8_CHAR";
    std::vector<std::size_t> starts;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (!isUtf8 || (static_cast<unsigned char>(text[i]) & 0xC0U) != 0x80U) {
            starts.push_back(i);
        }
    }
    starts.push_back(text.size());
    return starts;
}

void substring(Context& context) {
    requireDims(context.input(2), context.input(1).dims(), "len");
    const Dims dims = broadcastDims(context.input(0).dims(), context.input(1).dims());
    Tensor texts = broadcastTo(context.input(0), dims);
    const std::vector<std::int64_t> positions = broadcastTo(context.input(1), dims).toIntegers();
    const std::vector<std::int64_t> lengths = broadcastTo(context.input(2), dims).toIntegers();
    texts.makeExclusive();
    std::size_t i = 0;
    for (std::string& text : texts.mutableValues<std::string>()) {
        const std::vector<std::size_t> starts = unitStarts(context, text);
        const std::int64_t size = std::ssize(starts) - 1;
        require(positions[i] >= -size && positions[i] <= size, "pos ", positions[i], " is out of range for '", text,
                "'");
        const std::int64_t first = positions[i] < 0 ? positions[i] + size : positions[i];
        const std::int64_t last = lengths[i] < 0 ? size : first + std::min(lengths[i], size - first);
        text = text.substr(starts[std::size_t(first)], starts[std::size_t(last)] - starts[std::size_t(first)]);
        ++i;
    }
    context.setOutput(0, std::move(texts));
}

/// Joins the strings of each row of a matrix.
Tensor joinRows(const Tensor& rows, const Dims& dims, const std::string& separator) {
    Tensor joined(DataType::String, dims);
    std::span<const std::string> rest = rows.values<std::string>();
    const std::size_t rowSize = joined.empty() ? 0 : rest.size() / std::size_t(joined.size());
    TextBudget budget;
    for (const std::string& text : rest) {
        budget.spend(text.size() + separator.size());
    }
    for (std::string& text : joined.mutableValues<std::string>()) {
        text = join(rest.first(rowSize), separator);
        rest = rest.subspan(rowSize);
    }
    return joined;
}

void joinInputs(Context& context) {
    Dims dims;
    for (const Tensor& input : context.inputs) {
        require(input.rank() == 0 || dims.rank() == 0 || input.dims() == dims, "the shapes ", dims, " and ",
                input.dims(), " differ");
        dims = input.rank() == 0 ? dims : input.dims();
    }
    std::vector<Tensor> columns;
    for (const Tensor& input : context.inputs) {
        columns.push_back(broadcastTo(input, dims));
    }
    require(!columns.empty(), "there is nothing to join");
    context.setOutput(0, joinRows(stack(columns, dims.rank()), dims, context.attr("separator").asString()));
}

void reduceJoin(Context& context) {
    const Tensor& x = context.input(0);
    // The axis that is named first varies fastest.
    Dims reduced;
    for (const std::int64_t given : context.input(1).toIntegers()) {
        const int axis = normalizeAxis(given, x.rank());
        require(std::ranges::find(reduced, axis) == reduced.end(), "the axis ", given, " is named twice");
        reduced.insert(0, axis);
    }
    Dims kept;
    Dims dims;
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (std::ranges::find(reduced, axis) == reduced.end()) {
            kept.append(axis);
            dims.append(x.dim(axis));
        } else if (context.attr("keep_dims").isTrue()) {
            dims.append(1);
        }
    }
    context.setOutput(0, joinRows(transpose(x, kept + reduced), dims, context.attr("separator").asString()));
}

/// Gives the pieces of each string of the first input as a sparse tensor.
void giveSplit(const Context& context, const std::function<Pieces(std::string_view)>& cut) {
    std::vector<std::int64_t> indices;
    std::vector<std::string> values;
    Dims shape{0, 0};
    for (const std::string& text : context.input(0, 1).values<std::string>()) {
        std::int64_t column = 0;
        for (const std::string_view piece : cut(text)) {
            indices.insert(indices.end(), {shape[0], column++});
            values.emplace_back(piece);
        }
        shape = {shape[0] + 1, std::max(shape[1], column)};
    }
    context.setOutput(0, Tensor::ofIntegers(DataType::Int64, {std::ssize(values), 2}, indices));
    context.setOutput(1, stringVector(values));
    context.setOutput(2, Tensor::ofIntegers(DataType::Int64, {2}, shape));
}

/// At any of the characters of the delimiter, or into bytes when there are none.
void splitAtCharacters(Context& context) {
    const std::string& delimiters = context.input(1).item<std::string>();
    const bool keepsEmpty = context.attr("skip_empty").isFalse();
    giveSplit(context, [&](std::string_view text) {
        Pieces pieces;
        for (std::size_t from = 0; from < text.size() + (delimiters.empty() || text.empty() ? 0 : 1);) {
            const std::size_t to =
                delimiters.empty() ? from + 1 : std::min(text.find_first_of(delimiters, from), text.size());
            if (to > from || keepsEmpty) {
                pieces.push_back(text.substr(from, to - from));
            }
            from = delimiters.empty() ? to : to + 1;
        }
        return pieces;
    });
}

Pieces splitAtWhitespace(std::string_view text, std::int64_t maxSplits) {
    Pieces pieces;
    while (true) {
        text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
        // Unlike Python, TensorFlow gives the rest even when it is empty.
        if (maxSplits > 0 && std::ssize(pieces) == maxSplits) {
            pieces.push_back(text);
            return pieces;
        }
        if (text.empty()) {
            return pieces;
        }
        pieces.push_back(text.substr(0, text.find_first_of(whitespace)));
        text.remove_prefix(pieces.back().size());
    }
}

void splitAtSeparator(Context& context) {
    const std::string& separator = context.input(1).item<std::string>();
    const std::int64_t maxSplits = context.attr("maxsplit").asInt();
    giveSplit(context, [&](std::string_view text) {
        if (separator.empty()) {
            return splitAtWhitespace(text, maxSplits);
        }
        Pieces pieces;
        for (std::size_t end = text.find(separator);
             end != std::string_view::npos && (maxSplits <= 0 || std::ssize(pieces) < maxSplits);
             end = text.find(separator)) {
            pieces.push_back(text.substr(0, end));
            text.remove_prefix(end + separator.size());
        }
        pieces.push_back(text);
        return pieces;
    });
}

/// Compiles its pattern again only when that changes.
class Regex : public Kernel {
public:
    explicit Regex(const Node& node) : m_isStatic(node.op.name().starts_with("Static")) {}

    void compute(Context& context) override {
        const std::string& pattern = argument(context, "pattern", 1);
        if (!m_regex || m_regex->pattern() != pattern) {
            m_regex = std::make_unique<RE2>(pattern, RE2::Quiet);
        }
        require(m_regex->ok(), "the pattern '", pattern, "' is invalid: ", m_regex->error());
        if (context.node.op.name().ends_with("FullMatch")) {
            mapStrings(context, [&](const std::string& text) { return RE2::FullMatch(text, *m_regex); });
            return;
        }
        const std::string& rewrite = argument(context, "rewrite", 2);
        const bool isGlobal = context.attr("replace_global").isTrue();
        TextBudget budget;
        mapStrings(context, [&](std::string text) {
            budget.spend((text.size() + 1) * (rewrite.size() + 1));
            isGlobal ? void(RE2::GlobalReplace(&text, *m_regex, rewrite))
                     : void(RE2::Replace(&text, *m_regex, rewrite));
            return text;
        });
    }

private:
    [[nodiscard]] const std::string& argument(const Context& context, std::string_view attr, int input) const {
        return m_isStatic ? context.attr(attr).asString() : context.input(input).item<std::string>();
    }

    bool m_isStatic;
    std::unique_ptr<RE2> m_regex;
};

void hashBucket(Context& context) {
    const std::int64_t buckets = context.attr("num_buckets").asInt();
    require(buckets > 0, "num_buckets must be positive");
    mapStrings(context, [&](const std::string& text) {
        return static_cast<std::int64_t>(util::Fingerprint64(text) % std::uint64_t(buckets));
    });
}

void hashIntegers(Context& context) {
    const std::int64_t buckets = context.attr("num_buckets").asInt();
    require(buckets > 0, "num_buckets must be positive");
    std::vector<std::int64_t> values = context.input(0).toIntegers();
    for (std::int64_t& value : values) {
        value = static_cast<std::int64_t>(util::Fingerprint64(std::to_string(value)) % std::uint64_t(buckets));
    }
    context.setOutput(0, integerVector(DataType::Int64, values).reshaped(context.input(0).dims()));
}

} // namespace

void registerStrings(Registry& registry) {
    registry.beginFamily("Strings");
    const auto add = [&](std::string_view op, KernelFunction function) {
        registry.add(op, types::string, function, "");
    };
    add("StringLower", changeCase);
    add("StringUpper", changeCase);
    add("StringStrip", [](Context& context) {
        mapStrings(context, [](const std::string& text) { return std::string(absl::StripAsciiWhitespace(text)); });
    });
    add("StringLength", [](Context& context) {
        mapStrings(context,
                   [&](const std::string& text) { return std::int32_t(unitStarts(context, text).size() - 1); });
    });
    add("Substr", substring);
    add("StringJoin", joinInputs);
    add("ReduceJoin", reduceJoin);
    add("StringSplit", splitAtCharacters);
    add("StringSplitV2", splitAtSeparator);
    add("StringToHashBucketFast", hashBucket);
    registry.add("_TensorToHashBucketFast", types::signedIntegers, hashIntegers);
    for (const char* op : {"RegexReplace", "StaticRegexReplace", "RegexFullMatch", "StaticRegexFullMatch"}) {
        registry.add<Regex>(op, types::string);
    }
}

} // namespace jitscope::kernels
