#pragma once

#include "engine/graph/basics/error.h"
#include "engine/graph/builder.h"
#include "engine/scopes/painting.h"
#include "tests/support/text_checks.h"

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope::test {

using Written = std::shared_ptr<const WrittenGraph>;

/// Adds "a=Neg(x); b=AddV2(a,x)" to a graph of float scalars. "x" alone is a placeholder, "^a" a control input, and
/// the op may be a function that was defined before.
void sketch(GraphBuilder& builder, std::string_view nodes);
/// A function of one argument named x that returns its last node.
FunctionRef sketchFunction(GraphBuilder& builder, std::string_view name, std::string_view nodes);
Written open(const GraphBuilder& builder, std::string_view function = {});
Written sketch(std::string_view nodes);

/// The nodes with these names, which spaces separate.
std::vector<WrittenId> nodesNamed(const WrittenGraph& written, std::string_view names);
std::string namesOf(const WrittenGraph& written, const std::vector<WrittenId>& nodes);

/// "a:scope+s b:scope-S c:-" for the nodes with scope attributes: + or - for _XlaCompile, and S or s for
/// _XlaSeparateCompiledGradients.
std::string scopeAttrsOf(const Graph& graph);
/// "name=Op(inputs)@region" for each node, a line each.
std::string wiringOf(const Graph& graph);

/// JSON that is easier to write in a string: ' stands for ", and ` for '.
std::string json(std::string text);

} // namespace jitscope::test

#define COMPARE_TEXT(actual, expected) QCOMPARE(std::string(actual), std::string(expected))
