#pragma once

#include "engine/analysis/analysis.h"
#include "engine/graph/builder.h"
#include "tests/support/text_checks.h"

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace jitscope::test {

std::shared_ptr<const Model> modelOf(Graph graph);
inline std::shared_ptr<const Model> modelOf(const GraphBuilder& builder) { return modelOf(builder.graph()); }
/// A file below tests/explain.
std::shared_ptr<const Model> storedModel(const std::string& path);
Project projectWith(std::string_view flags = Settings::autoClusteringFlags);

/// A float32 [4,4] placeholder.
Endpoint matrix(GraphBuilder& builder, std::string_view name = "x");
Endpoint integer(GraphBuilder& builder, std::int64_t value);
/// An integer that is only known when the code runs.
Endpoint randomInteger(GraphBuilder& builder, Endpoint bound, std::string_view name = {});
/// Four ops in a row, SCOPE/a to SCOPE/d, which is enough for a cluster. Grappler leaves them as they are.
Endpoint stage(GraphBuilder& builder, Endpoint input, std::string_view scope);
/// An elementwise op that XLA has no kernel for.
Endpoint uncompilable(GraphBuilder& builder, Endpoint input, std::string_view name);
/// MatMul, BiasAdd and Relu, which Grappler fuses.
Endpoint denseLayer(GraphBuilder& builder, Endpoint input, std::string_view scope);
/// Calls a function with jit_compile=True.
NodeId compiledCall(GraphBuilder& builder, const FunctionRef& function, std::vector<Endpoint> inputs);

WrittenId nodeNamed(const Analysis& analysis, std::string_view path);
/// Local names, separated by spaces.
std::string namesOf(const Prediction& prediction, std::span<const WrittenId> nodes);
/// The first finding of that code; throws when there is none.
const Finding& findingOf(std::span<const Finding> findings, std::string_view code);
std::shared_ptr<const Analysis> afterFix(const Analysis& analysis, const Fix& fix);

} // namespace jitscope::test
