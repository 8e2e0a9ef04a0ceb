#include "tests/support/node_text.h"

#include "engine/graph/basics/text.h"

#include <cctype>

namespace jitscope::test {
namespace {

AttrValue attrFrom(std::string_view text) {
    if (text.starts_with('[')) {
        return AttrValue::ofList({.ints = integersIn(text)});
    }
    if (const auto type = parseDataType(text)) {
        return AttrValue::ofType(*type);
    }
    if (text == "true" || text == "false") {
        return AttrValue::ofBool(text == "true");
    }
    return std::isdigit(text[0]) != 0 ? AttrValue::ofInt(std::stoi(std::string(text)))
                                      : AttrValue::ofString(std::string(text));
}

} // namespace

std::vector<std::int64_t> integersIn(std::string_view bracketed) {
    std::vector<std::int64_t> values;
    for (const std::string_view item : split(bracketed.substr(1, bracketed.size() - 2), ',')) {
        if (!item.empty()) {
            values.push_back(item == "?" ? Shape::unknownDim : std::stoll(std::string(item)));
        }
    }
    return values;
}

NodeDef parseNodeText(std::string_view name, std::string_view text) {
    const std::size_t open = text.find('(');
    const std::size_t close = text.find(')');
    NodeDef node{.name = std::string(trimmed(name)), .op = OpType(trimmed(text.substr(0, open)))};
    for (const std::string_view input : split(text.substr(open + 1, close - open - 1), ',')) {
        if (!input.empty()) {
            node.inputs.emplace_back(trimmed(input));
        }
    }
    for (const std::string_view word : split(text.substr(close + 1), ' ')) {
        if (word.starts_with('@')) {
            node.device = word.substr(1);
        } else if (const std::size_t sign = word.find('='); sign != std::string_view::npos) {
            node.attrs.set(word.substr(0, sign), attrFrom(word.substr(sign + 1)));
        }
    }
    return node;
}

} // namespace jitscope::test
