#pragma once

#include "tests/support/repeated.h"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// Pieces of GraphDef text. Unlike the graph builder, they also make graphs that TensorFlow would not.
namespace jitscope::test {

using Names = std::vector<std::string>;
using Sizes = std::vector<std::int64_t>;

/// Turns single quotes into double ones, since moc cannot read raw strings.
std::string jsonPiece(std::string text);
/// The pieces for 0 to `count` - 1.
std::string eachOf(int count, const std::function<std::string(int)>& piece);

/// `value` is the text of an AttrValue, such as "i: 3".
std::string attr(std::string_view name, std::string_view value);
std::string typeAttr(std::string_view name = "T", std::string_view type = "FLOAT");
std::string shapeText(const Sizes& sizes);

std::string node(std::string_view name, std::string_view op, const Names& inputs, std::string_view attrs = typeAttr());
std::string placeholder(std::string_view name, const Sizes& sizes = {}, std::string_view type = "FLOAT");
/// `values` is such as "float_val: 1". The last one fills the shape.
std::string constant(std::string_view name, std::string_view type, std::string_view values, const Sizes& sizes = {});
std::string call(std::string_view name, std::string_view function, const std::string& input,
                 std::string_view attrs = {});

/// A function of the float "x". `nodes` are written as for a graph, and `result` as in a function.
std::string function(std::string_view name, std::string_view nodes, std::string_view result,
                     std::string_view resultType = "FLOAT");
/// A function that negates.
std::string leafFunction(std::string_view name);
/// A graph whose node "y" calls "f0" on the placeholder "x".
std::string graphCalling(std::string_view functions, std::string_view callAttrs = {});
std::string mustCompile();

} // namespace jitscope::test
