#include "engine/prepare/grappler/evaluation.h"

#include "engine/graph/structure/signature.h"
#include "engine/kernels/evaluate.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/node_shapes.h"

#include <algorithm>

namespace jitscope {
namespace {

/// As many as the largest constant that Grappler makes out of smaller ones has, in float32.
constexpr std::int64_t maxEvaluatedElements = 25'600;

bool isSmall(const Shape& shape) { return shape.elementCount().value_or(INT64_MAX) <= maxEvaluatedElements; }

} // namespace

void inferFromConstants(Draft& draft, DraftId id) {
    const Node& node = draft[id];
    bool isKnown = true;
    for (int port = outputCount(node); port-- > 0;) {
        isKnown = isKnown && draft.shape({id, port}).isFullyKnown();
    }
    if (isKnown) {
        return;
    }
    std::vector<TensorInfo> inputs;
    for (const Endpoint input : node.inputs) {
        inputs.push_back(plainOutputs(draft[input.node], {}).front());
    }
    std::vector<TensorInfo> outputs = node.is(OpFamily::Switch) ? std::move(inputs) : plainOutputs(node, inputs);
    draft.setOutputs(id, std::move(outputs));
}

std::vector<Literal> evaluateSmall(const Draft& draft, DraftId id) {
    const Node& node = draft[id];
    const auto isAtHand = [&](Endpoint input) {
        const Literal* value = valueOf(draft, input.node);
        return value != nullptr && isSmall(value->shape) && byteSize(value->type) > 0 && !isStripped(draft[input.node]);
    };
    // These give no more than they are given.
    const bool isBounded = isOneOf(node.op, {ops::Unique, ops::UniqueV2, ops::Where, ops::ListDiff,
                                             ops::BroadcastGradientArgs, ops::BroadcastArgs});
    for (int port = 0; port < outputCount(node); ++port) {
        if (!isBounded && !isSmall(draft.shape({id, port}))) {
            return {};
        }
    }
    if (!std::ranges::all_of(node.inputs, isAtHand)) {
        return {};
    }
    std::vector<Tensor> inputs;
    for (const Endpoint input : node.inputs) {
        inputs.push_back(Tensor::fromLiteral(*valueOf(draft, input.node)).clone());
    }
    const std::vector<Tensor> outputs = kernels::evaluate(node, std::move(inputs)).value_or(std::vector<Tensor>());
    std::vector<Literal> values;
    for (int port = 0; const Tensor& output : outputs) {
        if (output.type() != outputType(node, port++) || byteSize(output.type()) == 0) {
            return {};
        }
        values.push_back(output.toLiteral());
    }
    return values;
}

} // namespace jitscope
