#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::fuseOnednn;

/// The one op that takes the place of a node and of nodes before it.
struct Layer {
    OpType op;
    std::vector<Endpoint> inputs;
    std::vector<Attr> attrs;
    std::vector<DraftId> inner;
};

class LayerMatcher {
public:
    explicit LayerMatcher(const Draft& draft) : m_draft(draft) {}

    [[nodiscard]] std::optional<Layer> match(DraftId last) const {
        const bool isRectified = is({last}, ops::Relu) || is({last}, ops::LeakyRelu);
        const Endpoint joined = isRectified ? in({last}, 0) : Endpoint{last};
        for (const std::size_t side : {0U, 1U}) {
            std::optional<Layer> layer = layerAt(joined, in(joined, side), in(joined, 1 - side));
            if (layer && isRectified) {
                layer->inner.push_back(joined.node);
                layer->attrs.push_back({"fused_ops", AttrValue::ofList({.strings = {m_draft.op(last).name()}})});
                layer->attrs.push_back({"leakyrelu_alpha", AttrValue::ofFloat(m_draft[last].attr("alpha").asFloat())});
            }
            if (layer && (!isRectified || layer->op == ops::_MklFusedInstanceNorm) && canGo(last, layer->inner)) {
                return layer;
            }
        }
        return std::nullopt;
    }

private:
    struct Operands {
        Endpoint wanted;
        Endpoint other;
    };

    [[nodiscard]] bool is(Endpoint tensor, OpType op) const { return m_draft.op(tensor.node) == op; }
    [[nodiscard]] Endpoint in(Endpoint tensor, std::size_t index) const { return m_draft.input(tensor.node, index); }

    /// Of a commutative node, if it has the first op and one operand has the second.
    [[nodiscard]] Operands operands(Endpoint tensor, OpType op, OpType wanted) const {
        const bool isRightOp = op == ops::AddV2 ? isAdd(m_draft, tensor.node) : is(tensor, op);
        const std::size_t side = is(in(tensor, 0), wanted) ? 0 : 1;
        return isRightOp && is(in(tensor, side), wanted) ? Operands{in(tensor, side), in(tensor, 1 - side)}
                                                         : Operands();
    }

    [[nodiscard]] bool canGo(DraftId last, const std::vector<DraftId>& inner) const {
        const auto isInside = [&](Draft::Use use) {
            return use.consumer == last || std::ranges::find(inner, use.consumer) != inner.end();
        };
        return std::ranges::all_of(inner, [&](DraftId id) {
            return !m_draft.marks(id).preserved && !m_draft.hasControlEdges(id) &&
                   std::ranges::all_of(m_draft.uses(id), isInside);
        });
    }

    /// `part` and `other` are the operands of `joined`.
    [[nodiscard]] std::optional<Layer> layerAt(Endpoint joined, Endpoint part, Endpoint other) const {
        if (is(joined, ops::Maximum)) {
            return leakyRelu(part, other);
        }
        for (const auto matcher : {&LayerMatcher::scores, &LayerMatcher::kerasLayerNorm, &LayerMatcher::momentsNorm}) {
            if (std::optional<Layer> layer =
                    isAdd(m_draft, joined.node) ? (this->*matcher)(part, other) : std::nullopt) {
                return layer;
            }
        }
        return std::nullopt;
    }

    /// maximum(x * alpha, x)
    [[nodiscard]] std::optional<Layer> leakyRelu(Endpoint part, Endpoint input) const {
        const auto [factor, scaled] = operands(part, ops::Mul, ops::Const);
        const std::optional<double> alpha = scaled == input ? uniformValue(m_draft, factor.node) : std::nullopt;
        if (!alpha || *alpha < 0 || *alpha > 1 || m_draft.shape(factor).rank() != 0) {
            return std::nullopt;
        }
        return Layer{.op = ops::LeakyRelu,
                     .inputs = {input},
                     .attrs = {{"alpha", AttrValue::ofFloat(static_cast<float>(*alpha))}},
                     .inner = {part.node}};
    }

    /// A batched product, scaled before or after, plus a mask that all heads share.
    [[nodiscard]] std::optional<Layer> scores(Endpoint part, Endpoint mask) const {
        auto [product, scale] = operands(part, ops::Mul, ops::BatchMatMulV2);
        Endpoint scaled = part;
        Endpoint left = in(product, 0);
        if (is(part, ops::BatchMatMulV2)) {
            product = part;
            scaled = in(part, 0);
            Operands factors = operands(scaled, ops::Mul, ops::Const);
            factors = factors.wanted.node ? factors : operands(scaled, ops::Mul, ops::Cast);
            scale = factors.wanted;
            left = factors.other;
        }
        const Shape& maskShape = m_draft.shape(mask);
        if (!scale.node || m_draft.shape(scale).elementCount() != 1 || m_draft.shape(product).rank() != 4 ||
            maskShape.rank() != 4 || maskShape.dims[1] != 1) {
            return std::nullopt;
        }
        const Node& node = m_draft[product.node];
        return Layer{.op = ops::_MklFusedBatchMatMulV2,
                     .inputs = {left, in(product, 1), scale, mask},
                     .attrs = {{"adj_x", node.attr("adj_x")},
                               {"adj_y", node.attr("adj_y")},
                               {"num_args", AttrValue::ofInt(2)},
                               {"fused_ops", AttrValue::ofList({.strings = {"Mul", "Add"}})}},
                     .inner = {product.node, scaled.node}};
    }

    /// Keras 2 normalizes a reshaped tensor with a batch norm in training mode, whose scale and offset do nothing.
    [[nodiscard]] std::optional<Layer> kerasLayerNorm(Endpoint part, Endpoint offset) const {
        const auto [restored, scale] = operands(part, ops::Mul, ops::Reshape);
        const Endpoint norm = in(restored, 0);
        const auto isFill = [&](std::size_t index, double value) {
            return is(in(norm, index), ops::Fill) && uniformValue(m_draft, in(in(norm, index), 1).node) == value;
        };
        const auto isEmpty = [&](std::size_t index) {
            return is(in(norm, index), ops::Const) && m_draft.shape(in(norm, index)).elementCount() == 0;
        };
        if (!is(norm, ops::FusedBatchNormV3) || !m_draft[norm.node].attr("is_training").isTrue() ||
            !is(in(norm, 0), ops::Reshape) || !isFill(1, 1) || !isFill(2, 0) || !isEmpty(3) || !isEmpty(4)) {
            return std::nullopt;
        }
        const Endpoint input = in(in(norm, 0), 0);
        if (!haveSameShape(m_draft, input, restored) || !isOverLastAxis(input, scale, offset)) {
            return std::nullopt;
        }
        return Layer{
            .op = ops::_MklLayerNorm,
            .inputs = {input, scale, offset},
            .attrs = {{"epsilon", m_draft[norm.node].attr("epsilon")}},
            .inner = {part.node, restored.node, norm.node, in(norm, 0).node, in(norm, 1).node, in(norm, 2).node}};
    }

    [[nodiscard]] bool isOverLastAxis(Endpoint input, Endpoint scale, Endpoint offset) const {
        const int rank = m_draft.shape(input).rank();
        return (rank == 2 || rank == 3) && m_draft.shape(scale).rank() == 1 && m_draft.shape(offset).rank() == 1;
    }

    /// tf.nn.moments, then tf.nn.batch_normalization with constant parameters: x * k + (offset - mean * k).
    [[nodiscard]] std::optional<Layer> momentsNorm(Endpoint part, Endpoint shift) const {
        const auto [factor, input] = operands(part, ops::Mul, ops::Mul);
        const auto [inverse, scale] = operands(factor, ops::Mul, ops::Rsqrt);
        const auto [variance, epsilon] = operands(in(inverse, 0), ops::AddV2, ops::Mean);
        const auto [mean, sameFactor] = operands(in(shift, 1), ops::Mul, ops::Mean);
        const Endpoint deviation = in(variance, 0);
        const Endpoint offset = in(shift, 0);
        const auto axes = integersOf(m_draft, in(mean, 1).node);
        const std::optional<double> small = uniformValue(m_draft, epsilon.node);
        if (!is(shift, ops::Sub) || !is(deviation, ops::SquaredDifference) || sameFactor != factor || !axes || !small ||
            in(mean, 0) != input || operands(deviation, ops::SquaredDifference, ops::Mean).wanted != mean ||
            !is(scale, ops::Const) || !is(offset, ops::Const) || !m_draft[mean.node].attr("keep_dims").isTrue()) {
            return std::nullopt;
        }
        Layer layer{.op = ops::_MklLayerNorm,
                    .inputs = {input, scale, offset},
                    .attrs = {{"epsilon", AttrValue::ofFloat(static_cast<float>(*small))}},
                    .inner = {part.node, factor.node, inverse.node, in(inverse, 0).node, variance.node, deviation.node,
                              shift.node, in(shift, 1).node, mean.node}};
        const int rank = m_draft.shape(input).rank();
        if (axes->size() == 1 && (axes->front() == rank - 1 || axes->front() == -1)) {
            return isOverLastAxis(input, scale, offset) ? std::optional(layer) : std::nullopt;
        }
        layer.op = ops::_MklFusedInstanceNorm;
        layer.attrs.push_back({"reduction_axes", AttrValue::ofList({.ints = *axes})});
        const bool isOverSpace = (rank == 4 || rank == 5) && std::ssize(*axes) == rank - 2 &&
                                 (axes->front() == 1 || axes->front() == 2) && axes->back() - axes->front() == rank - 3;
        return isOverSpace ? std::optional(layer) : std::nullopt;
    }

    const Draft& m_draft;
};

} // namespace

bool fuseLayerForOnednn(Draft& draft, DraftId id) {
    if (typeAttr(draft[id]) != DataType::Float32 || !draft.deviceOf(id).fuses(Fusion::Layers) ||
        draft.controlInputCount(id) > 0) {
        return false;
    }
    std::optional<Layer> layer = LayerMatcher(draft).match(id);
    if (!layer) {
        return false;
    }
    layer->attrs.push_back({"T", draft[id].attr("T")});
    draft.become(id, rewrite, layer->op, AttrMap(std::move(layer->attrs)));
    draft.setInputs(id, std::move(layer->inputs));
    draft.note(id, Outcome::Kind::Fused, rewrite);
    for (const DraftId inner : layer->inner) {
        if (draft.has(inner)) {
            draft.remove(inner, Outcome::Kind::Fused, rewrite, id);
        }
    }
    return true;
}

} // namespace jitscope
