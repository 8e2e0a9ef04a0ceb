#include "engine/runtime/statistics.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/type_set.h"
#include "engine/kernels/data/text_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace jitscope::runtime {
namespace {

constexpr std::size_t binCount = 32;

/// Converts a piece at a time, so that a large tensor needs no large copy.
template <typename Visit> void forEachNumber(const Tensor& tensor, const Visit& visit) {
    constexpr std::int64_t pieceSize = 4096;
    const Tensor flat = tensor.reshaped({tensor.size()});
    for (std::int64_t first = 0; first < flat.size(); first += pieceSize) {
        const Tensor piece = flat.rows(first, std::min(pieceSize, flat.size() - first));
        const Tensor wide = kernels::cast(piece, isComplex(piece.type()) ? DataType::Complex128 : DataType::Float64);
        if (isComplex(piece.type())) {
            std::ranges::for_each(wide.values<kernels::Complex128>(), [&](auto value) { visit(std::abs(value)); });
        } else {
            std::ranges::for_each(wide.values<double>(), visit);
        }
    }
}

} // namespace

std::optional<Statistics> statisticsOf(const Tensor& tensor) {
    if (!kernels::types::plain.contains(tensor.type())) {
        return std::nullopt;
    }
    Statistics result;
    const auto size = double(tensor.size());
    forEachNumber(tensor, [&](double value) {
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? result.nanCount : result.infinityCount);
            return;
        }
        result.min = result.finiteCount == 0 ? value : std::min(result.min, value);
        result.max = result.finiteCount == 0 ? value : std::max(result.max, value);
        result.mean += value / size;
        ++result.finiteCount;
    });
    if (result.finiteCount == 0) {
        return result;
    }
    result.mean = std::clamp(result.mean * (size / double(result.finiteCount)), result.min, result.max);
    // Halves, because the range of finite numbers may itself overflow.
    const double halfRange = result.max / 2 - result.min / 2;
    const double unit = halfRange > 0 ? halfRange : 1;
    result.histogram.resize(binCount);
    double squares = 0;
    forEachNumber(tensor, [&](double value) {
        if (std::isfinite(value)) {
            const double distance = (value / 2 - result.mean / 2) / unit;
            squares += distance * distance;
            ++result.histogram[std::min(std::size_t((value / 2 - result.min / 2) / unit * binCount), binCount - 1)];
        }
    });
    result.deviation = 2 * std::sqrt(squares / double(result.finiteCount)) * unit;
    return result;
}

std::string Statistics::toString() const {
    std::vector<std::string> parts;
    if (finiteCount > 0) {
        parts = {"min " + shortNumber(min), "max " + shortNumber(max), "mean " + shortNumber(mean),
                 "std " + shortNumber(deviation)};
    }
    if (nanCount > 0) {
        parts.push_back(counted(std::size_t(nanCount), "NaN", "NaN"));
    }
    if (infinityCount > 0) {
        parts.push_back(counted(std::size_t(infinityCount), "infinity", "infinities"));
    }
    return join(parts, ", ");
}

std::string firstElements(const Tensor& tensor, std::int64_t count) {
    constexpr std::size_t maxStringLength = 60;
    std::vector<std::string> elements;
    for (std::int64_t i = 0; i < std::min(count, tensor.size()); ++i) {
        std::string text = kernels::elementText(tensor, i);
        if (tensor.type() == DataType::String) {
            text =
                concat('"', printable(text.substr(0, maxStringLength)), text.size() > maxStringLength ? "...\"" : "\"");
        } else if (tensor.type() == DataType::Bool) {
            text = tensor.numberAt(i) != 0 ? "true" : "false";
        }
        elements.push_back(std::move(text));
    }
    return concat(join(elements, " "), count < tensor.size() ? " ..." : "");
}

std::string shortNumber(double value) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 4).ptr};
}

} // namespace jitscope::runtime
