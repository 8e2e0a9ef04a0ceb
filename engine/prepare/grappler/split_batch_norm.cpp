#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

namespace jitscope {

bool splitBatchNorm(Draft& draft, DraftId id) {
    constexpr Code rewrite = codes::splitBatchNorm;
    constexpr std::size_t inputCount = 5;
    const Node& node = draft[id];
    if (!isBatchNorm(node) || typeAttr(node) != DataType::Float32 || !node.attr("is_training").isFalse() ||
        node.inputs.size() != inputCount || draft.useCount({id}) != draft.dataUseCount(id) ||
        !isConstant(draft, node.inputs[1].node) || !isConstant(draft, node.inputs[4].node)) {
        return false;
    }
    const auto add = [&](const char* name, OpType op, std::vector<Endpoint> inputs) {
        const DraftId added =
            draft.derive(id, rewrite, node.name + name, op, std::move(inputs), typeAttrs(DataType::Float32));
        refreshShape(draft, added);
        return Endpoint{added};
    };
    // In a loop or a branch, a new constant has to live where the scale does.
    const auto addFixed = [&](const char* name, Literal value) {
        const DraftId added = addConstant(draft, id, rewrite, node.name + name, std::move(value));
        inheritControls(draft, added, node.inputs[1].node);
        return Endpoint{added};
    };
    std::array parameters{node.inputs[1], node.inputs[2], node.inputs[3], node.inputs[4]};
    if (const std::string& format = node.attr("data_format").asString(); format.starts_with("NC")) {
        std::vector<std::int64_t> dims(format.size(), 1);
        dims[1] = -1;
        const Endpoint shape =
            addFixed("/NCHWShape", Literal::ofIntegers(DataType::Int32, Shape::of({std::ssize(dims)}), dims));
        constexpr std::array names{"/NCHWShapedScale", "/NCHWShapedOffset", "/NCHWShapedMean", "/NCHWShapedVariance"};
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            dims[1] = draft.shape(parameters.at(i)).elementCount().value_or(Shape::unknownDim);
            parameters.at(i) = add(names.at(i), ops::Reshape, {parameters.at(i), shape});
            draft.setShape(parameters.at(i).node, DataType::Float32, Shape::of(dims));
        }
    }
    const auto [scale, offset, mean, variance] = parameters;
    const Endpoint epsilon = addFixed("/Const", Literal::ofFloats(Shape::scalar(), {node.attr("epsilon").asFloat()}));
    const Endpoint inverse = add("/Inv", ops::Rsqrt, {add("/VarPlusEpsilon", ops::Add, {variance, epsilon})});
    const Endpoint scaled = add("/Scaled", ops::Mul, {inverse, scale});
    const Endpoint product = add("/Mul", ops::Mul, {node.inputs[0], scaled});
    const Endpoint shift = add("/Offset", ops::Sub, {offset, add("/Mul2", ops::Mul, {mean, scaled})});
    draft.become(id, rewrite, ops::Add, typeAttrs(DataType::Float32));
    draft.setInputs(id, {product, shift});
    draft.marks(id).recordsShapes = false;
    return true;
}

} // namespace jitscope
