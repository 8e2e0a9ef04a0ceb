#pragma once

#include "engine/graph/graph.h"

#include <cstdint>
#include <string_view>

namespace jitscope {

/// The families by which the picture can be coloured. They say what an op does, not how TensorFlow treats it.
enum class OpKind : std::uint8_t {
    Matrix,
    Elementwise,
    Reduction,
    Normalisation,
    Movement,
    ControlFlow,
    State,
    Random,
    Text,
    Boundary,
    Other,
};

OpKind kindOf(const Node& node);
std::string_view titleOf(OpKind kind);

} // namespace jitscope
