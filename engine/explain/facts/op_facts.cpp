#include "engine/explain/facts/op_facts.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope {
namespace {

Need needOf(OpType op, std::string_view input) {
    if (isOneOf(op, {ops::StridedSlice, ops::StridedSliceGrad})) {
        return input == "strides" ? Need::Value : input == "shape" ? Need::Bound : Need::Nothing;
    }
    if (isOneOf(op, {ops::Slice, ops::TopKV2})) {
        return Need::Nothing;
    }
    if (isOneOf(input, {"delta", "alg", "concat_dim"})) {
        return Need::Value;
    }
    return traits::takesBound.holdsFor(op) ? Need::Bound : Need::Value;
}

} // namespace

bool isBoundaryOp(const Node& node) {
    return node.is(traits::feed) || node.is(OpFamily::Retval) ||
           isOneOf(node.op, {ops::VarHandleOp, ops::XlaClusterOutput});
}

std::vector<ConstantInput> constantInputsOf(const Node& node) {
    std::vector<ConstantInput> inputs;
    for (const std::string& name : node.def->constantInputs) {
        const PortRange ports = portsOf(node, node.def->inputs, name);
        const int end = std::min(ports.first + ports.count, static_cast<int>(node.inputs.size()));
        for (int position = ports.first; position < end; ++position) {
            if (node.inputs[static_cast<std::size_t>(position)].node) {
                inputs.push_back({.position = position, .name = name, .need = needOf(node.op, name)});
            }
        }
    }
    std::ranges::sort(inputs, {}, &ConstantInput::position);
    return inputs;
}

} // namespace jitscope
