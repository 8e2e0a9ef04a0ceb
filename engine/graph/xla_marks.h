#pragma once

#include "engine/graph/basics/code.h"

#include <string_view>

/// The attributes with which a graph asks for XLA, and the ways in which a compile region can be wrong.
namespace jitscope {

namespace paintAttrs {
inline constexpr std::string_view compile = "_XlaCompile";
inline constexpr std::string_view scope = "_XlaScope";
inline constexpr std::string_view separateGradients = "_XlaSeparateCompiledGradients";
inline constexpr std::string_view mustCompile = "_XlaMustCompile";
inline constexpr std::string_view region = "_xla_compile_id";
inline constexpr std::string_view preserve = "_grappler_do_not_remove";
} // namespace paintAttrs

namespace codes {
inline constexpr Code regionDeniedOp{"region-denied-op"};
inline constexpr Code regionUnsupportedOp{"region-unsupported-op"};
inline constexpr Code regionRefInput{"region-ref-input"};
inline constexpr Code regionNested{"region-nested"};
inline constexpr Code regionUndeclaredOutput{"region-undeclared-output"};
} // namespace codes

} // namespace jitscope
