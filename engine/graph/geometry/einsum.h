#pragma once

#include "engine/graph/tensors/tensor_dims.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The equations of Einsum. These throw an Error for one that does not fit its operands.
namespace jitscope::geometry {

/// The labels of each operand and of the output.
struct Equation {
    std::vector<std::string> operands;
    std::string output;

    /// The text must have an arrow.
    static Equation parse(std::string_view text, std::size_t operandCount);
    /// With a label for each axis. Those under an ellipsis get codes, counted from its end so that they line up as in
    /// broadcasting.
    [[nodiscard]] Equation spelledOut(std::span<const int> ranks) const;
};

bool hasEllipsis(std::string_view labels);
/// Whether it is the code of an axis under an ellipsis.
bool isBroadcastLabel(char label);
inline bool hasLabel(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

/// The axes of a tensor with these labels that `wanted` names, and their sizes.
Dims axesLabelled(std::string_view labels, std::string_view wanted);
Dims sizesLabelled(std::string_view labels, const Dims& dims, std::string_view wanted);

/// Two operands as [batch, rows, summed] times [batch, summed, columns].
struct Contraction {
    /// Each group lists its labels as they first come in `order`.
    Contraction(std::string_view a, std::string_view b, std::string_view output, std::string_view order);

    std::string batch;
    std::string rows;
    std::string summed;
    std::string columns;
};

} // namespace jitscope::geometry
