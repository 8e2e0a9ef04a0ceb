#pragma once

#include "engine/graph/builder.h"
#include "engine/predict/prediction.h"

#include <memory>
#include <string>
#include <string_view>

namespace jitscope::test {

/// Adds nodes that ";" separates, and returns the last. `x=<2,?>` is a float placeholder, `c=0.5` and `c=0.5<2,2>`
/// float constants, `w=~<2,2>` one whose elements all differ, `i=[0,1]` and `i=3` int32 constants, and
/// `y=Op(x,s:1,^c) attr=value` anything else. A value is true, false, an integer, a type, [integers] or a string.
Endpoint addNodes(GraphBuilder& builder, std::string_view nodes);
/// A function of float arguments that returns the nodes named in `results`. Spaces separate the names.
FunctionRef addFunction(GraphBuilder& builder, std::string_view name, std::string_view args, std::string_view nodes,
                        std::string_view results);

std::shared_ptr<Model> modelOf(Graph graph);
std::shared_ptr<Model> modelOf(std::string_view nodes);

/// Runs those passes, under the function loader so that the shapes of placeholders count.
Project projectFor(std::string_view passes = "lower,optimize", Loader loader = Loader::Function);

/// "name=Op(inputs)" for each node but arguments, results and constants, sorted. A fed tensor has its own name, and
/// a fused op lists its parts.
std::string wiringOf(const Graph& graph);
/// "Fused:relu": the kind, and the node that does its work.
std::string fateOf(const Prediction& prediction, std::string_view node);

} // namespace jitscope::test
