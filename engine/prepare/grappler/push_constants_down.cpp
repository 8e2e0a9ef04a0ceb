#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::simplifyOps;

/// Whether the constant would make the inner op work on more elements than it does now.
bool wouldGrow(const Shape& constant, const Shape& operand) {
    if (constant.isFullyKnown() && operand.isFullyKnown() && constant.elementCount() > operand.elementCount()) {
        return true;
    }
    for (std::size_t axis = 0; axis < std::min(constant.dims.size(), operand.dims.size()); ++axis) {
        if (operand.dims[axis] >= 0 && constant.dims[axis] > operand.dims[axis]) {
            return true;
        }
    }
    return false;
}

/// A node with two operands, of which exactly one is a constant and the other is read by it alone.
struct Tree {
    DraftId outer;
    DraftId inner;
    Endpoint constant;
    bool constantIsFirst = false;
};

std::optional<Tree> treeAt(const Draft& draft, DraftId id) {
    const bool constantIsFirst = isConstant(draft, draft.producer(id, 0));
    const DraftId inner = draft.producer(id, constantIsFirst ? 1 : 0);
    const Endpoint constant = draft.input(id, constantIsFirst ? 0 : 1);
    if (draft.inputCount(id) != 2 || !isConstant(draft, constant.node) || draft.inputCount(inner) != 2 ||
        draft.dataUseCount(inner) != 1 || draft.marks(inner).preserved || draft.marks(id).preserved) {
        return std::nullopt;
    }
    // Whatever waits for the inner node could lead to the constant, which that node is about to read.
    if (draft.controlUseCount(inner) > 0 && draft.controlInputCount(constant.node) > 0) {
        return std::nullopt;
    }
    return Tree{.outer = id, .inner = inner, .constant = constant, .constantIsFirst = constantIsFirst};
}

/// Grappler passes over RealDiv, which is what Python makes.
bool isQuotient(OpType op) { return op == ops::Div; }

/// c + (x + y) becomes x + (c + y), and so for differences, products and quotients. A divisor counts as negative.
bool rotate(Draft& draft, const Tree& tree) {
    const Node& outer = draft[tree.outer];
    const Node& inner = draft[tree.inner];
    const bool firstIsConstant = isConstant(draft, inner.inputs[0].node);
    const Endpoint x = inner.inputs[firstIsConstant ? 1 : 0];
    const Endpoint y = inner.inputs[firstIsConstant ? 0 : 1];
    const bool multiplies = outer.op == ops::Mul || isQuotient(outer.op);
    const OpType plain = multiplies ? ops::Mul : ops::Add;
    const OpType inverse = multiplies ? ops::Div : ops::Sub;
    const bool outerSubtracts = outer.op == ops::Sub || isQuotient(outer.op);
    const bool innerSubtracts = inner.op == ops::Sub || isQuotient(inner.op);
    // Sixteen bits are too few to bear another order.
    if (typeAttr(outer) == DataType::Float16 || typeAttr(outer) == DataType::BFloat16 || isConstant(draft, x.node) ||
        ((outerSubtracts || innerSubtracts) && !isFloating(typeAttr(outer))) ||
        (!isConstant(draft, y.node) && wouldGrow(draft.shape(tree.constant), draft.shape(x)))) {
        return false;
    }
    // The signs with which the three leaves count in the result. One at most of c and y, or else x, is negative.
    const bool innerIsNegative = outerSubtracts && tree.constantIsFirst;
    const bool constantIsNegative = outerSubtracts && !tree.constantIsFirst;
    const bool xIsNegative = innerIsNegative != (innerSubtracts && firstIsConstant);
    const bool yIsNegative = innerIsNegative != (innerSubtracts && !firstIsConstant);
    const bool pairIsNegative = constantIsNegative && yIsNegative;
    if (outerSubtracts || innerSubtracts) {
        changeOp(draft, tree.inner, rewrite, constantIsNegative == yIsNegative ? plain : inverse);
        changeOp(draft, tree.outer, rewrite, xIsNegative || pairIsNegative ? inverse : plain);
    }
    const bool yLeads = constantIsNegative && !yIsNegative;
    draft.setInputs(tree.inner, {yLeads ? y : tree.constant, yLeads ? tree.constant : y});
    draft.setInputs(tree.outer, {xIsNegative ? Endpoint{tree.inner} : x, xIsNegative ? x : Endpoint{tree.inner}});
    refreshShape(draft, tree.inner);
    return true;
}

/// A constant factor for each channel moves into the constant filter of a convolution, which takes the product's name.
bool scaleFilter(Draft& draft, const Tree& tree) {
    const Node& convolution = draft[tree.inner];
    const Shape& scale = draft.shape(tree.constant);
    const Endpoint filter = convolution.inputs[1];
    const Shape& filterShape = draft.shape(filter);
    if (!isConstant(draft, filter.node) || isConstant(draft, convolution.inputs[0].node) || !scale.isFullyKnown() ||
        !filterShape.isFullyKnown() || scale.rank() > filterShape.rank() || draft.controlUseCount(tree.inner) > 0) {
        return false;
    }
    const bool isPerChannel = convolution.attr("data_format").asString().ends_with('C') && scale.rank() > 0 &&
                              scale.elementCount() == scale.dims.back() && scale.dims.back() == filterShape.dims.back();
    if (scale.elementCount() != 1 && !isPerChannel) {
        return false;
    }
    const DraftId scaled = draft.derive(tree.outer, rewrite, convolution.name + "/merged_input", ops::Mul,
                                        {tree.constant, filter}, typeAttrs(typeAttr(convolution)));
    refreshShape(draft, scaled);
    draft.become(tree.outer, rewrite, convolution.op, convolution.attrs);
    draft.setInputs(tree.outer, {convolution.inputs[0], {scaled}});
    inheritControls(draft, tree.outer, tree.inner);
    draft.note(tree.outer, Outcome::Kind::Fused, rewrite);
    draft.remove(tree.inner, Outcome::Kind::Fused, rewrite, tree.outer);
    return true;
}

} // namespace

bool pushConstantDown(Draft& draft, DraftId id) {
    const OpType op = draft.def(id).type;
    const bool isProduct = op == ops::Mul || isQuotient(op);
    const std::optional<Tree> tree =
        isProduct || isOneOf(op, {ops::Add, ops::AddV2, ops::Sub}) ? treeAt(draft, id) : std::nullopt;
    if (!tree) {
        return false;
    }
    const OpType innerOp = draft.op(tree->inner);
    const bool scalesConvolution = op == ops::Mul && isOneOf(innerOp, {ops::Conv2D, ops::Conv3D});
    const bool isAlike =
        isProduct ? innerOp == ops::Mul || isQuotient(innerOp) : innerOp == ops::Sub || isAdd(draft, tree->inner);
    if (!(scalesConvolution || isAlike) || draft[tree->inner].device != draft[id].device) {
        return false;
    }
    return scalesConvolution ? scaleFilter(draft, *tree) : rotate(draft, *tree);
}

} // namespace jitscope
