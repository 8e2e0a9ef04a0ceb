#include "tests/limits/graph_text.h"

#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope::test {

std::string jsonPiece(std::string text) {
    std::ranges::replace(text, '\'', '"');
    return text;
}

std::string eachOf(int count, const std::function<std::string(int)>& piece) {
    std::string text;
    for (int i = 0; i < count; ++i) {
        text += piece(i);
    }
    return text;
}

std::string attr(std::string_view name, std::string_view value) {
    return concat("attr{key:'", name, "' value{", value, "}}");
}

std::string typeAttr(std::string_view name, std::string_view type) { return attr(name, concat("type:DT_", type)); }

std::string shapeText(const Sizes& sizes) {
    std::string text = "{";
    for (const std::int64_t size : sizes) {
        text += concat("dim{size:", size, '}');
    }
    return text + '}';
}

std::string node(std::string_view name, std::string_view op, const Names& inputs, std::string_view attrs) {
    std::string text = concat("\nnode{name:'", name, "' op:'", op, "' ");
    for (const std::string& input : inputs) {
        text += concat("input:'", input, "' ");
    }
    return text.append(attrs) + '}';
}

std::string placeholder(std::string_view name, const Sizes& sizes, std::string_view type) {
    return node(name, "Placeholder", {}, typeAttr("dtype", type) + attr("shape", "shape" + shapeText(sizes)));
}

std::string constant(std::string_view name, std::string_view type, std::string_view values, const Sizes& sizes) {
    return node(name, "Const", {},
                typeAttr("dtype", type) +
                    attr("value", concat("tensor{dtype:DT_", type, " tensor_shape", shapeText(sizes), values, '}')));
}

std::string call(std::string_view name, std::string_view function, const std::string& input, std::string_view attrs) {
    return node(name, "PartitionedCall", {input},
                concat(attr("Tin", "list{type:DT_FLOAT}"), attr("Tout", "list{type:DT_FLOAT}"),
                       attr("f", concat("func{name:'", function, "'}")), attrs));
}

std::string function(std::string_view name, std::string_view nodes, std::string_view result,
                     std::string_view resultType) {
    std::string text = concat("function{signature{name:'", name,
                              "' input_arg{name:'x' type:DT_FLOAT} output_arg{name:'r' type:DT_", resultType, "}}");
    for (const std::string_view line : split(nodes, '\n')) {
        text += line.empty() ? "" : concat("\nnode_def", line.substr(line.find('{')));
    }
    return concat(text, "ret{key:'r' value:'", result, "'}}\n");
}

std::string leafFunction(std::string_view name) { return function(name, node("n", "Neg", {"x"}), "n:y:0"); }

std::string graphCalling(std::string_view functions, std::string_view callAttrs) {
    return concat(placeholder("x"), call("y", "f0", "x", callAttrs), "library{", functions, '}');
}

std::string mustCompile() { return attr("_XlaMustCompile", "b:true"); }

} // namespace jitscope::test
