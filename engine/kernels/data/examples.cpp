#include "engine/kernels/core/movement.h"
#include "engine/kernels/data/families.h"
#include "engine/kernels/data/text_values.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

/// tf.train.Example records: the input of most serving signatures that Estimators export.
namespace jitscope::kernels {
namespace {

/// Reads the fields of one Protocol Buffers message, without copying them.
class Fields {
public:
    enum WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Sized = 2, Fixed32 = 5 };

    explicit Fields(std::string_view message) : m_rest(message) {}

    bool next() {
        if (m_rest.empty()) {
            return false;
        }
        const std::uint64_t tag = takeVarint(m_rest);
        number = tag >> 3U;
        const std::uint64_t type = tag & 7U;
        std::uint64_t size = type == Fixed32 ? 4 : 8;
        if (type == Varint) {
            std::string_view after = m_rest;
            takeVarint(after);
            size = m_rest.size() - after.size();
        } else if (type == Sized) {
            size = takeVarint(m_rest);
        }
        require((type <= Sized || type == Fixed32) && size <= m_rest.size(), "an input is not a tf.train.Example");
        bytes = m_rest.substr(0, size);
        m_rest.remove_prefix(size);
        return true;
    }

    static std::uint64_t takeVarint(std::string_view& bytes) {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
            const auto byte = static_cast<unsigned char>(bytes.front());
            bytes.remove_prefix(1);
            value |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) {
                return value;
            }
        }
        fail("an input is not a tf.train.Example");
    }

    std::uint64_t number = 0;
    /// A single number looks like a packed list of one.
    std::string_view bytes;

private:
    std::string_view m_rest;
};

/// The encoded Feature of each key.
using Example = std::unordered_map<std::string_view, std::string_view>;

Example indexExample(std::string_view record) {
    Example example;
    for (Fields top(record); top.next();) {
        for (Fields entries(top.number == 1 ? top.bytes : ""); entries.next();) {
            std::array<std::string_view, 3> byNumber;
            for (Fields entry(entries.number == 1 ? entries.bytes : ""); entry.next();) {
                byNumber[entry.number < byNumber.size() ? entry.number : 0] = entry.bytes;
            }
            example[byNumber[1]] = byNumber[2];
        }
    }
    return example;
}

/// A vector, or no value when the example lacks the feature.
Tensor featureValues(const Example& example, const std::string& key, DataType type) {
    const auto found = example.find(key);
    Fields kind(found == example.end() ? "" : found->second);
    if (!kind.next()) {
        return {};
    }
    constexpr std::array listTypes{DataType::Invalid, DataType::String, DataType::Float32, DataType::Int64};
    require(kind.number < listTypes.size() && listTypes[kind.number] == type, "the feature '", key, "' is not ", type);
    std::vector<std::string> strings;
    std::vector<std::int64_t> integers;
    std::string floats;
    for (Fields list(kind.bytes); list.next();) {
        if (type == DataType::String) {
            strings.emplace_back(list.bytes);
        } else if (type == DataType::Float32) {
            floats += list.bytes;
        }
        while (type == DataType::Int64 && !list.bytes.empty()) {
            integers.push_back(std::int64_t(Fields::takeVarint(list.bytes)));
        }
    }
    if (type != DataType::Float32) {
        return type == DataType::String ? stringVector(strings)
                                        : Tensor::ofIntegers(type, {std::ssize(integers)}, integers);
    }
    Tensor values(type, {std::int64_t(floats.size() / sizeof(float))});
    copyElements(type, values.mutableBytes(), floats.data(), values.size());
    return values;
}

class Batch {
public:
    explicit Batch(const Tensor& records) : m_dims(records.dims()) {
        require(records.rank() <= 1, "the records must be a scalar or a vector, not ", records.dims());
        for (const std::string& record : records.values<std::string>()) {
            m_examples.push_back(indexExample(record));
        }
    }

    /// All the values of one feature, and how many each example has.
    [[nodiscard]] std::pair<Tensor, std::vector<std::int64_t>> ragged(const std::string& key, DataType type) const {
        std::vector<Tensor> parts{Tensor(type, {0})};
        std::vector<std::int64_t> lengths;
        for (const Example& example : m_examples) {
            const Tensor values = featureValues(example, key, type);
            lengths.push_back(values ? values.size() : 0);
            parts.push_back(values ? values : parts[0]);
        }
        return {concatenate(parts, 0), lengths};
    }

    /// Indices, values and shape.
    [[nodiscard]] std::array<Tensor, 3> sparse(const std::string& key, DataType type) const {
        const auto [values, lengths] = ragged(key, type);
        std::vector<std::int64_t> indices;
        for (std::size_t row = 0; row < lengths.size(); ++row) {
            for (std::int64_t column = 0; column < lengths[row]; ++column) {
                indices.insert(indices.end(), std::size_t(m_dims.rank()), std::int64_t(row));
                indices.push_back(column);
            }
        }
        const Dims shape = m_dims + Dims{lengths.empty() ? 0 : std::ranges::max(lengths)};
        return {Tensor::ofIntegers(DataType::Int64, {values.size(), shape.rank()}, indices), values,
                Tensor::ofIntegers(DataType::Int64, {shape.rank()}, shape)};
    }

    /// With an unknown first size, the examples are padded with `fallback` to the longest.
    [[nodiscard]] Tensor dense(const std::string& key, const Shape& shape, const Tensor& fallback) const {
        const bool isPadded = shape.rank() > 0 && shape.dims[0] < 0;
        Dims dims(shape.dims);
        const std::int64_t stride = dims.slice(isPadded ? 1 : 0).count();
        std::vector<Tensor> rows;
        std::int64_t longest = 0;
        for (const Example& example : m_examples) {
            Tensor values = featureValues(example, key, fallback.type());
            if (!values) {
                require(isPadded || !fallback.empty() || stride == 0, "the required feature '", key, "' is missing");
                values = isPadded ? Tensor(fallback.type(), {0}) : fallback.reshaped({fallback.size()});
            }
            require(isPadded && stride > 0 ? values.size() % stride == 0 : values.size() == stride, "the feature '",
                    key, "' has ", values.size(), " values, which do not fit its shape ", dims);
            longest = std::max(longest, values.size());
            rows.push_back(std::move(values));
        }
        if (isPadded) {
            dims[0] = stride == 0 ? 0 : longest / stride;
            for (Tensor& row : rows) {
                row = pad(row, {0}, {longest - row.size()}, fallback.reshaped({}));
            }
        }
        return rows.empty() ? Tensor(fallback.type(), m_dims + dims) : concatenate(rows, 0).reshaped(m_dims + dims);
    }

private:
    Dims m_dims;
    std::vector<Example> m_examples;
};

std::vector<std::string> keysOf(std::span<const Tensor> inputs) {
    std::vector<std::string> keys;
    for (const Tensor& input : inputs) {
        keys.insert(keys.end(), input.values<std::string>().begin(), input.values<std::string>().end());
    }
    return keys;
}

void parseExamples(Context& context) {
    const std::vector<DataType>& sparseTypes = context.attr("sparse_types").asList().types;
    const std::vector<DataType>& raggedTypes = context.attr("ragged_value_types").asList().types;
    const std::vector<DataType>& splitTypes = context.attr("ragged_split_types").asList().types;
    const std::vector<Shape>& shapes = context.attr("dense_shapes").asList().shapes;
    const int sparseCount = int(sparseTypes.size());
    const int denseCount = int(shapes.size());
    const int raggedCount = int(raggedTypes.size());
    require(context.inputCount() >= 2 + denseCount && splitTypes.size() == raggedTypes.size() &&
                context.outputCount() == 3 * sparseCount + denseCount + 2 * raggedCount,
            "the attributes disagree on the number of features");

    // Both versions list the sparse, dense and ragged keys in that order, and end with the defaults.
    const int firstDefault = context.inputCount() - denseCount;
    const std::vector<std::string> keys = keysOf(context.inputs.subspan(2, std::size_t(firstDefault) - 2));
    require(std::ssize(keys) == sparseCount + denseCount + raggedCount, "the number of keys is wrong");
    auto key = keys.begin();
    const Batch batch(context.input(0));
    for (int i = 0; i < sparseCount; ++i) {
        int output = i;
        for (Tensor& part : batch.sparse(*key++, sparseTypes[std::size_t(i)])) {
            context.setOutput(std::exchange(output, output + sparseCount), std::move(part));
        }
    }
    for (int i = 0; i < denseCount; ++i) {
        context.setOutput(3 * sparseCount + i,
                          batch.dense(*key++, shapes[std::size_t(i)], context.input(firstDefault + i)));
    }
    for (int i = 0; i < raggedCount; ++i) {
        auto [values, splits] = batch.ragged(*key++, raggedTypes[std::size_t(i)]);
        splits.insert(splits.begin(), 0);
        std::partial_sum(splits.begin(), splits.end(), splits.begin());
        splits.resize(context.input(0).rank() == 0 ? 0 : splits.size());
        const int output = 3 * sparseCount + denseCount + i;
        context.setOutput(output, std::move(values));
        context.setOutput(output + raggedCount,
                          Tensor::ofIntegers(splitTypes[std::size_t(i)], {std::ssize(splits)}, splits));
    }
}

} // namespace

void registerExamples(Registry& registry) {
    registry.beginFamily("Strings");
    const TypeSet features{DataType::Float32, DataType::Int64, DataType::String};
    registry.add("ParseExample", features, parseExamples);
    registry.add("ParseExampleV2", features, parseExamples);
}

} // namespace jitscope::kernels
