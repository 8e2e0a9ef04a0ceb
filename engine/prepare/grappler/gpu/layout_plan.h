#pragma once

#include "engine/prepare/draft.h"

#include <optional>
#include <string>
#include <vector>

namespace jitscope {

/// From one data_format to another, for images (rank 4) or volumes (rank 5).
struct LayoutChange {
    std::string from;
    std::string to;

    static LayoutChange of(bool toChannelsFirst, int rank);
    [[nodiscard]] LayoutChange reversed() const { return {to, from}; }
    [[nodiscard]] int rank() const { return static_cast<int>(from.size()); }
    /// For each axis of `to`, where it is in `from`.
    [[nodiscard]] std::vector<std::int64_t> order() const;
    /// Of a list with one value, or one pair of values, for each axis. Any other list stays as it is.
    template <typename T> [[nodiscard]] std::vector<T> applied(const std::vector<T>& values) const {
        const std::size_t width = values.size() / from.size();
        if (values.size() != width * from.size()) {
            return values;
        }
        std::vector<T> result;
        for (const char axis : to) {
            const auto first = values.begin() + static_cast<std::ptrdiff_t>(from.find(axis) * width);
            result.insert(result.end(), first, first + static_cast<std::ptrdiff_t>(width));
        }
        return result;
    }
};

/// What a tensor is to the layout. The letters are those of the table in layout_plan.cpp.
enum class LayoutRole : char {
    None = '-',
    Data = 'T',     ///< It is transposed.
    PerAxis = 'V',  ///< A value for each axis, such as a shape.
    Axes = 'A',     ///< The numbers of axes.
    Channels = 'C', ///< A vector that is broadcast along the last axis.
};

/// How one node changes its layout.
struct NodeLayout {
    int rank = 0;
    /// A LayoutRole for each port. Those past the end have none.
    std::string inputs;
    std::string outputs;

    [[nodiscard]] LayoutRole ofInput(std::size_t index) const {
        return index < inputs.size() ? static_cast<LayoutRole>(inputs[index]) : LayoutRole::None;
    }
    [[nodiscard]] LayoutRole ofOutput(int port) const {
        const auto index = static_cast<std::size_t>(port);
        return index < outputs.size() ? static_cast<LayoutRole>(outputs[index]) : LayoutRole::None;
    }
};

struct LayoutPlan {
    bool toChannelsFirst = true;
    /// Those that change, in the order in which TensorFlow takes them.
    std::vector<DraftId> nodes;
    /// Empty for the others.
    IdVector<DraftId, NodeLayout> layouts;
};

/// Nothing where TensorFlow's optimizer fails, which leaves the graph as it was.
std::optional<LayoutPlan> planLayout(const Draft& draft);

} // namespace jitscope
