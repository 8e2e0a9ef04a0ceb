#pragma once

#include "engine/graph/tensors/tensor.h"

#include <optional>
#include <string>
#include <vector>

namespace jitscope::runtime {

/// Of the finite elements, but for the two counts. A complex number counts as its magnitude.
struct Statistics {
    std::int64_t finiteCount = 0;
    std::int64_t nanCount = 0;
    std::int64_t infinityCount = 0;
    double min = 0;
    double max = 0;
    double mean = 0;
    double deviation = 0;
    /// Equal bins from min to max.
    std::vector<std::int64_t> histogram;

    /// "min -1, max 2.5, mean 0.1, std 0.9, 3 NaN"
    [[nodiscard]] std::string toString() const;
};

/// Nothing for a tensor that holds no numbers.
std::optional<Statistics> statisticsOf(const Tensor& tensor);

/// The first elements on one line: "0.5 1 2 ...".
std::string firstElements(const Tensor& tensor, std::int64_t count);

/// With four significant digits.
std::string shortNumber(double value);

} // namespace jitscope::runtime
