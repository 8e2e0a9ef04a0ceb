#include "engine/kernels/data/text_values.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/data/families.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <charconv>

namespace jitscope::kernels {
namespace {

/// Six digits if they read back as the same number, else all that the type has.
template <typename T> std::string floatText(T value) {
    std::array<char, 32> text{};
    for (const int digits : {std::numeric_limits<T>::digits10, std::numeric_limits<T>::max_digits10}) {
        const auto written = std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits);
        T readBack = 0;
        std::from_chars(text.data(), written.ptr, readBack);
        if (readBack == value || digits == std::numeric_limits<T>::max_digits10) {
            return std::isnan(value) ? "nan" : std::string(text.data(), written.ptr);
        }
    }
    return {};
}

/// The depth of the recursion is the rank.
void appendAxis(std::string& text, const Tensor& tensor, int axis, std::int64_t offset, std::int64_t edge) {
    if (axis == tensor.rank()) {
        const std::string element = elementText(tensor, offset);
        text += tensor.type() == DataType::String ? concat('"', absl::Utf8SafeCEscape(element), '"') : element;
        return;
    }
    const std::int64_t size = tensor.dim(axis);
    const std::string gap = axis + 1 == tensor.rank() ? " "
                                                      : std::string(std::size_t(tensor.rank() - axis - 1), '\n') +
                                                            std::string(std::size_t(axis) + 1, ' ');
    text += '[';
    for (std::int64_t i = 0; i < size; ++i) {
        text += i > 0 ? gap : "";
        if (edge >= 0 && i == edge && size - edge > edge) {
            text += "...";
            i = size - edge - 1;
        } else {
            appendAxis(text, tensor, axis + 1, offset * size + i, edge);
        }
    }
    text += ']';
}

void format(Context& context) {
    const std::string& pattern = context.attr("template").asString();
    const std::string& placeholder = context.attr("placeholder").asString();
    std::string text;
    std::size_t from = 0;
    for (const Tensor& input : context.inputs) {
        const std::size_t at = pattern.find(placeholder, from);
        require(at != std::string::npos, "the template has fewer placeholders than there are inputs");
        text += pattern.substr(from, at - from);
        text += tensorText(input, context.attr("summarize").asInt());
        from = at + placeholder.size();
    }
    context.setOutput(0, Tensor::scalar(text + pattern.substr(from)));
}

std::string formatFloat(const Context& context, double value) {
    constexpr std::int64_t maxPrecision = 1000;
    const std::int64_t precision = context.attr("precision").asInt();
    require(precision <= maxPrecision, "the precision is above ", maxPrecision);
    using enum std::chars_format;
    const auto style =
        context.attr("shortest").isTrue() ? general : (context.attr("scientific").isTrue() ? scientific : fixed);
    std::array<char, 2 * maxPrecision> text; // NOLINT: to_chars() fills the part that is used.
    return {text.data(), std::to_chars(text.begin(), text.end(), value, style, precision < 0 ? 6 : int(precision)).ptr};
}

/// With the meaning that printf gives to a width, a flag and a zero byte.
std::string padded(std::string text, std::size_t width, std::string_view flag, bool isNumber) {
    if (width > 0) {
        text.erase(std::min(text.find('\0'), text.size()));
    }
    if (isNumber && (flag == "+" || flag == " ") && !text.starts_with('-')) {
        text.insert(0, flag);
    }
    const std::size_t missing = width - std::min(width, text.size());
    const std::size_t sign = text.starts_with('-') ? 1 : 0;
    if (flag == "0" && isNumber && std::isdigit(static_cast<unsigned char>(text[sign])) != 0) {
        return text.insert(sign, missing, '0');
    }
    return text.insert(flag == "-" ? text.size() : 0, missing, ' ');
}

void asString(Context& context) {
    const Tensor& x = context.input(0);
    const auto width = std::size_t(std::max<std::int64_t>(context.attr("width").asInt(), 0));
    requireRoom(x.size(), width, "a string tensor");
    std::int64_t i = 0;
    for (std::string& text : context.allocate(0, DataType::String, x.dims()).mutableValues<std::string>()) {
        if (x.type() == DataType::Bool) {
            text = x.numberAt(i) != 0 ? "true" : "false";
        } else {
            text = padded(isFloating(x.type()) ? formatFloat(context, x.numberAt(i)) : elementText(x, i), width,
                          context.attr("fill").asString(), x.type() != DataType::String);
        }
        ++i;
    }
}

void decodeRaw(Context& context) {
    const Tensor& x = context.input(0);
    const DataType type = context.attr("out_type").asType();
    const std::size_t size = byteSize(type);
    const std::size_t length = x.empty() ? 0 : x.data<std::string>()->size();
    require(length % size == 0, "a string of ", length, " bytes does not divide into elements of ", type);
    Tensor bytes(DataType::UInt8, x.dims() + Dims{std::int64_t(length)});
    auto* out = bytes.mutableData<std::uint8_t>();
    for (const std::string& text : x.values<std::string>()) {
        require(text.size() == length, "the strings must have one length, not ", length, " and ", text.size());
        out = std::ranges::copy(text, out).out;
    }
    if (context.attr("little_endian").isFalse()) {
        const std::size_t wordSize = isComplex(type) ? size / 2 : size;
        for (auto* word = bytes.mutableData<std::uint8_t>(); word != out; word += wordSize) {
            std::reverse(word, word + wordSize);
        }
    }
    context.setOutput(0, bytes.reinterpreted(type, x.dims() + Dims{std::int64_t(length / size)}));
}

template <typename T> bool parseNumber(const std::string& text, T& number) {
    if constexpr (std::is_same_v<T, float>) {
        return absl::SimpleAtof(text, &number);
    } else if constexpr (std::is_same_v<T, double>) {
        return absl::SimpleAtod(text, &number);
    } else {
        return absl::SimpleAtoi(text, &number);
    }
}

} // namespace

std::string elementText(const Tensor& tensor, std::int64_t index) {
    const DataType type = tensor.type();
    if (type == DataType::String) {
        return tensor.data<std::string>()[index];
    }
    if (holdsObjects(type)) {
        const PayloadPtr& payload = tensor.payloads()[std::size_t(index)];
        return payload ? payload->describe() : "nothing";
    }
    const Tensor element = tensor.reshaped({tensor.size()}).row(index);
    if (isComplex(type)) {
        const Tensor parts =
            element.reinterpreted(type == DataType::Complex64 ? DataType::Float32 : DataType::Float64, {2});
        return concat('(', elementText(parts, 0), ',', elementText(parts, 1), ')');
    }
    if (isFloating(type)) {
        return type == DataType::Float64 ? floatText(element.numberAt(0)) : floatText(float(element.numberAt(0)));
    }
    return type == DataType::UInt64 ? std::to_string(element.item<std::uint64_t>())
                                    : std::to_string(element.toInteger());
}

std::string tensorText(const Tensor& tensor, std::int64_t edge) {
    std::string text;
    if (!tensor.empty()) {
        appendAxis(text, tensor, 0, 0, edge);
    }
    return text.empty() ? "[]" : text;
}

Tensor parseNumbers(const Tensor& texts, DataType type) {
    Tensor numbers(type, texts.dims());
    dispatch<float, double, std::int32_t, std::int64_t, std::uint32_t, std::uint64_t>(type, [&]<typename T>() {
        T* out = numbers.mutableData<T>();
        for (const std::string& text : texts.values<std::string>()) {
            if (!parseNumber(text, *out++)) {
                fail("'", printable(text), "' is not a number of the type ", type);
            }
        }
    });
    return numbers;
}

Tensor stringVector(std::span<const std::string> texts) {
    Tensor vector(DataType::String, {std::ssize(texts)});
    std::ranges::copy(texts, vector.mutableData<std::string>());
    return vector;
}

void registerStringFormats(Registry& registry) {
    registry.beginFamily("Strings");
    registry.add("StringFormat", types::all, format, "");
    registry.add("AsString", types::reals | types::boolean | types::string, asString);
    registry.add("DecodeRaw", types::numbers, decodeRaw, "out_type");
    registry.add(
        "StringToNumber",
        types::indices | TypeSet{DataType::Float32, DataType::Float64, DataType::UInt32, DataType::UInt64},
        [](Context& context) {
            context.setOutput(0, parseNumbers(context.input(0), context.attr("out_type").asType()));
        },
        "out_type");
}

} // namespace jitscope::kernels
