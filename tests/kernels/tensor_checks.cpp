#include "tests/kernels/tensor_checks.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"

#include <QString>

namespace jitscope::test {
namespace {

/// A few roundings' worth. TensorFlow rounds each step of a 16-bit op, where we round once.
double precisionOf(DataType type) {
    switch (type) {
    case DataType::Float16:
        return 4e-3;
    case DataType::BFloat16:
        return 3e-2;
    case DataType::Float32:
        return 1e-5;
    default:
        return 1e-12;
    }
}

bool agree(const Tensor& actual, const Tensor& expected, std::int64_t index, double slack, double floor) {
    if (actual.type() == DataType::String) {
        return actual.data<std::string>()[index] == expected.data<std::string>()[index];
    }
    if (!isFloating(actual.type())) {
        const std::size_t size = byteSize(actual.type());
        return std::memcmp(actual.bytes() + (index * size), expected.bytes() + (index * size), size) == 0;
    }
    const double got = actual.numberAt(index);
    const double wanted = expected.numberAt(index);
    if (!std::isfinite(wanted)) {
        return got == wanted || (std::isnan(got) && std::isnan(wanted));
    }
    return std::abs(got - wanted) <= slack * precisionOf(actual.type()) * (std::abs(wanted) + floor);
}

std::string elementText(const Tensor& tensor, std::int64_t index) {
    if (tensor.type() == DataType::String) {
        return concat('"', printable(tensor.data<std::string>()[index]), '"');
    }
    return QString::number(tensor.numberAt(index), 'g', tensor.type() == DataType::Float32 ? 8 : 16).toStdString();
}

} // namespace

std::string differences(const Tensor& actual, const Tensor& expected, double slack, double floor) {
    if (actual.type() != expected.type() || actual.dims() != expected.dims()) {
        return concat("got ", actual.describe(), ", expected ", expected.describe());
    }
    if (isComplex(actual.type())) {
        const DataType part = actual.type() == DataType::Complex64 ? DataType::Float32 : DataType::Float64;
        const Dims pairs{actual.size(), 2};
        return differences(actual.reinterpreted(part, pairs), expected.reinterpreted(part, pairs), slack, floor);
    }
    constexpr std::size_t shown = 4;
    std::vector<std::string> found;
    for (std::int64_t i = 0; i < actual.size() && found.size() < shown; ++i) {
        if (!agree(actual, expected, i, slack, floor)) {
            found.push_back(concat('[', i, "] is ", elementText(actual, i), ", not ", elementText(expected, i)));
        }
    }
    return join(found, "; ");
}

Tensor randomTensor(std::mt19937& random, DataType type, const Dims& dims) {
    Tensor values(DataType::Float32, dims);
    for (float& value : values.mutableValues<float>()) {
        value = static_cast<float>(randomBetween(random, -64, 64)) / 16;
    }
    return kernels::cast(values, type);
}

std::int64_t randomBetween(std::mt19937& random, std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
}

} // namespace jitscope::test
