#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/cast_order.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::simplifyArithmetic;

/// Identities of arithmetic that look at a node and its operands.
class LocalRules {
public:
    LocalRules(Draft& draft, DraftId id) : m_draft(draft), m_id(id), m_node(draft[id]) {}

    /// The tensor that stands for the node's result from now on; invalid if no rule applies.
    Endpoint apply() {
        using Rule = Endpoint (LocalRules::*)();
        static const std::unordered_map<OpType, std::vector<Rule>> rules = [] {
            std::unordered_map<OpType, std::vector<Rule>> table;
            const auto add = [&](Rule rule, std::initializer_list<OpType> types) {
                for (const OpType op : types) {
                    table[op].push_back(rule);
                }
            };
            add(&LocalRules::transposedOperands, {ops::MatMul, ops::BatchMatMul, ops::BatchMatMulV2});
            add(&LocalRules::voidTranspose, {ops::Transpose});
            add(&LocalRules::involution, {ops::Neg, ops::Reciprocal, ops::LogicalNot, ops::Invert, ops::Conj});
            add(&LocalRules::voidCast, {ops::Cast});
            add(&LocalRules::voidReshape, {ops::Reshape, ops::BroadcastTo});
            add(&LocalRules::negatedOperand, {ops::Add, ops::AddV2, ops::Sub});
            add(&LocalRules::square, {ops::Mul});
            add(&LocalRules::negatedComparison, {ops::LogicalNot});
            add(&LocalRules::repeatedTerm, {ops::Add, ops::AddV2, ops::AddN});
            add(&LocalRules::overSquareRoot, {ops::Div, ops::RealDiv});
            add(&LocalRules::power, {ops::Pow});
            add(&LocalRules::logarithm, {ops::Log});
            add(&LocalRules::extremeOfIncreasing,
                {ops::Max, ops::Min, ops::MaxPool, ops::MaxPool3D, ops::ArgMax, ops::ArgMin});
            add(&LocalRules::exponentialLessOne, {ops::Sub});
            add(&LocalRules::squaredDifference, {ops::Square});
            add(&LocalRules::elementOfPack, {ops::StridedSlice});
            return table;
        }();
        const auto found = rules.find(m_draft.def(m_id).type);
        if (found == rules.end() || m_draft.inputCount(m_id) < m_draft.def(m_id).inputs.size()) {
            return {};
        }
        for (const Rule rule : found->second) {
            if (const Endpoint result = (this->*rule)(); result.node) {
                return result;
            }
        }
        return {};
    }

private:
    [[nodiscard]] Endpoint input(std::size_t index) const { return m_draft.input(m_id, index); }
    [[nodiscard]] const Node& operand(std::size_t index) const { return m_draft[input(index).node]; }
    [[nodiscard]] bool isPreserved(DraftId id) const { return m_draft.marks(id).preserved; }
    /// Whether an operand has that op, and can be looked through.
    [[nodiscard]] bool operandIs(std::size_t index, OpType op) const {
        return m_draft.op(input(index).node) == op &&
               operand(index).inputs.size() == operand(index).def->inputs.size() &&
               !m_draft.marks(input(index).node).fed;
    }
    [[nodiscard]] bool ownsOperand(std::size_t index) const {
        return m_draft.uses(input(index).node).size() == 1 && !isPreserved(input(index).node);
    }

    Endpoint become(OpType op, std::vector<Endpoint> inputs, DraftId absorbed) {
        changeOp(m_draft, m_id, rewrite, op);
        inheritControls(m_draft, m_id, absorbed);
        m_draft.setInputs(m_id, std::move(inputs));
        if (absorbed && m_draft.uses(absorbed).empty()) {
            m_draft.supersede(absorbed, Outcome::Kind::Fused, rewrite, m_id);
        }
        return {m_id};
    }

    /// A new node that does this one's work.
    Endpoint successor(std::string name, OpType op, std::vector<Endpoint> inputs, AttrMap attrs) {
        const DraftId added = m_draft.derive(m_id, rewrite, std::move(name), op, std::move(inputs), std::move(attrs));
        m_draft.setInfo(added, Endpoint{m_id});
        inheritControls(m_draft, added, m_id);
        m_draft.supersede(m_id, Outcome::Kind::Fused, rewrite, added);
        return {added};
    }

    Endpoint skipTo(Endpoint tensor, DraftId alsoSkipped = {}) {
        if (isPreserved(m_id) || !m_node.controlInputs.empty() || !m_draft[alsoSkipped].controlInputs.empty()) {
            return {};
        }
        m_draft.supersede(m_id, Outcome::Kind::Bypassed, rewrite, tensor.node);
        if (m_draft.uses(alsoSkipped).size() == 1) {
            m_draft.supersede(alsoSkipped, Outcome::Kind::Bypassed, rewrite, tensor.node);
        }
        return tensor;
    }

    [[nodiscard]] bool swapsLastAxes(std::size_t index) const {
        auto order =
            operandIs(index, ops::Transpose) ? integersOf(m_draft, operand(index).inputs[1].node) : std::nullopt;
        if (!order || order->size() < 2) {
            return false;
        }
        std::swap(order->back(), (*order)[order->size() - 2]);
        return std::ranges::is_sorted(*order);
    }

    Endpoint transposedOperands() {
        if (isPreserved(m_id) || isComplex(typeAttr(m_node)) || (!swapsLastAxes(0) && !swapsLastAxes(1))) {
            return {};
        }
        const auto flags =
            m_node.op == ops::MatMul ? std::array{"transpose_a", "transpose_b"} : std::array{"adj_x", "adj_y"};
        const Endpoint product =
            successor(arithmeticName(m_node, "FoldTransposeIntoMatMul"), m_node.op, m_node.inputs, m_node.attrs);
        for (const std::size_t side : {0U, 1U}) {
            if (swapsLastAxes(side)) {
                m_draft.setAttr(product.node, flags.at(side), AttrValue::ofBool(!m_node.attr(flags.at(side)).isTrue()));
                m_draft.setInput(product.node, side, operand(side).inputs[0]);
                inheritControls(m_draft, product.node, input(side).node);
                m_draft.supersede(input(side).node, Outcome::Kind::Fused, rewrite, product.node);
            }
        }
        return product;
    }

    Endpoint voidTranspose() {
        const auto order = integersOf(m_draft, input(1).node);
        if (order && std::ranges::is_sorted(*order)) {
            return skipTo(input(0));
        }
        const auto before =
            operandIs(0, ops::Transpose) ? integersOf(m_draft, operand(0).inputs[1].node) : std::nullopt;
        bool undoes = order && before && order->size() == before->size();
        for (std::size_t axis = 0; undoes && axis < order->size(); ++axis) {
            const auto source = static_cast<std::size_t>((*order)[axis]);
            undoes = source < before->size() && std::cmp_equal((*before)[source], axis);
        }
        if (undoes && m_node.origin.rewrite == codes::convertLayout) {
            // TensorFlow drops the control inputs, which these took over from identities.
            return operand(0).inputs[0];
        }
        return undoes ? skipTo(operand(0).inputs[0], input(0).node) : Endpoint();
    }

    Endpoint involution() { return operandIs(0, m_node.op) ? skipTo(operand(0).inputs[0], input(0).node) : Endpoint(); }

    Endpoint voidCast() { return m_node.attr("SrcT") == m_node.attr("DstT") ? skipTo(input(0)) : Endpoint(); }

    Endpoint voidReshape() {
        if (haveSameShape(m_draft, {m_id}, input(0))) {
            if (const Endpoint skipped = skipTo(input(0)); skipped.node) {
                return skipped;
            }
        }
        // Elementwise ops do not mind which shape they work on.
        std::vector<DraftId> chain{m_id};
        DraftId earlier = input(0).node;
        for (; isUnaryElementwise(m_draft[earlier]) && m_draft.dataUseCount(earlier) == 1 && !isPreserved(earlier);
             earlier = m_draft.producer(earlier, 0)) {
            chain.push_back(earlier);
        }
        const Endpoint source = m_draft.input(earlier, 0);
        if (m_node.op != ops::Reshape || m_draft[earlier].op != ops::Reshape || isPreserved(earlier) || !source.node ||
            m_draft.dataUseCount(earlier) > 1) {
            return {};
        }
        m_draft.setInput(chain.back(), 0, source);
        inheritControls(m_draft, chain.back(), earlier);
        for (std::size_t i = 1; i < chain.size(); ++i) {
            m_draft.setShape(chain[i], outputType(m_draft[chain[i]], 0), m_draft.shape(source));
        }
        m_draft.supersede(earlier, Outcome::Kind::Bypassed, rewrite, m_id);
        return {m_id};
    }

    Endpoint negatedOperand() {
        if (isPreserved(m_id)) {
            return {};
        }
        if (operandIs(1, ops::Neg)) {
            return become(m_node.op == ops::Sub ? ops::AddV2 : ops::Sub, {input(0), operand(1).inputs[0]},
                          input(1).node);
        }
        return m_node.op != ops::Sub && operandIs(0, ops::Neg)
                   ? become(ops::Sub, {input(1), operand(0).inputs[0]}, input(0).node)
                   : Endpoint();
    }

    Endpoint square() {
        if (input(0) != input(1) || isPreserved(m_id)) {
            return {};
        }
        return successor(arithmeticName(m_node, "ReplaceMulWithSquare"), ops::Square, {input(0)}, m_node.attrs);
    }

    Endpoint negatedComparison() {
        const bool isEquality = operandIs(0, ops::Equal) || operandIs(0, ops::NotEqual);
        const DraftId comparison = input(0).node;
        if (!isEquality || !ownsOperand(0) || !skipTo(input(0)).node) {
            return {};
        }
        m_draft.become(comparison, rewrite, operand(0).op == ops::Equal ? ops::NotEqual : ops::Equal, operand(0).attrs);
        m_draft.setShape(comparison, DataType::Bool, m_draft.shape({m_id}));
        return {comparison};
    }

    Endpoint repeatedTerm() {
        const DataType type = typeAttr(m_node);
        const bool repeats =
            m_node.inputs.size() > 1 && std::ranges::count(m_node.inputs, input(0)) == std::ssize(m_node.inputs);
        std::optional<Literal> count =
            repeats && !isPreserved(m_id)
                ? uniformLiteral(type, Shape::scalar(), static_cast<double>(m_node.inputs.size()))
                : std::nullopt;
        if (!count) {
            return {};
        }
        const DraftId factor =
            addConstant(m_draft, m_id, rewrite, arithmeticName(m_node, "SimplifyAggregation_Const"), std::move(*count));
        m_draft.addControl(factor, controlAnchor(m_draft, input(0), rewrite));
        return successor(arithmeticName(m_node, "SimplifyAggregation_Mul"), ops::Mul, {{factor}, input(0)},
                         typeAttrs(type));
    }

    Endpoint overSquareRoot() {
        if (!operandIs(1, ops::Sqrt) || m_draft.dataUseCount(input(1).node) != 1 || isPreserved(input(1).node)) {
            return {};
        }
        changeOp(m_draft, input(1).node, rewrite, ops::Rsqrt);
        return become(ops::Mul, m_node.inputs, {});
    }

    Endpoint power() {
        const std::optional<double> exponent = uniformValue(m_draft, input(1).node);
        if (!exponent || (m_draft.shape(input(1)).rank() != 0 && !haveSameShape(m_draft, {m_id}, input(0)))) {
            return {};
        }
        const Endpoint base = input(0);
        if (exponent == 3 && m_draft.deviceOf(m_id).fuses(Fusion::Cube)) {
            const DraftId squared =
                m_draft.derive(m_id, rewrite, arithmeticName(m_node, "ConvertPow__inner"), ops::Square, {base},
                               withInternalAttrs(m_node, typeAttrs(typeAttr(m_node))));
            refreshShape(m_draft, squared);
            changeOp(m_draft, m_id, rewrite, ops::Mul);
            keepInputs(m_draft, m_id, rewrite, {base, {squared}});
            return {m_id};
        }
        static constexpr auto equivalents = std::to_array<std::pair<double, OpType>>(
            {{2, ops::Square}, {1, ops::Identity}, {0.5, ops::Sqrt}, {-0.5, ops::Rsqrt}, {-1, ops::Reciprocal}});
        const auto* const op = std::ranges::find(equivalents, *exponent, &std::pair<double, OpType>::first);
        if (op == equivalents.end() || (*exponent < 0 && !isFloating(typeAttr(m_node)))) {
            return {};
        }
        changeOp(m_draft, m_id, rewrite, op->second);
        keepInputs(m_draft, m_id, rewrite, {base});
        return {m_id};
    }

    [[nodiscard]] bool isScalarOne(Endpoint tensor) const {
        return m_draft.shape(tensor).rank() == 0 && uniformValue(m_draft, tensor.node) == 1;
    }

    Endpoint logarithm() {
        if (operandIs(0, ops::Softmax)) {
            return become(ops::LogSoftmax, operand(0).inputs, input(0).node);
        }
        for (const std::size_t side : {0U, 1U}) {
            if ((operandIs(0, ops::Add) || operandIs(0, ops::AddV2)) && isScalarOne(operand(0).inputs[1 - side]) &&
                m_draft.shape(operand(0).inputs[side]).hasRank) {
                return become(ops::Log1p, {operand(0).inputs[side]}, input(0).node);
            }
        }
        return {};
    }

    Endpoint exponentialLessOne() {
        const bool matches = operandIs(0, ops::Exp) && isScalarOne(input(1)) && m_draft.shape(input(0)).hasRank;
        return matches ? become(ops::Expm1, operand(0).inputs, input(0).node) : Endpoint();
    }

    /// The largest of f(x) is f of the largest x, where f increases.
    Endpoint extremeOfIncreasing() {
        const DraftId function = input(0).node;
        const Endpoint source = m_draft.input(function, 0);
        const Node& before = m_draft[source.node];
        const bool wouldBeFused =
            isOneOf(operand(0).op, {ops::Relu, ops::Relu6}) && (before.op == ops::BiasAdd || isBatchNorm(before));
        if (!operand(0).is(traits::increasing) || !ownsOperand(0) || isPreserved(m_id) || wouldBeFused ||
            !source.node) {
            return {};
        }
        if (isOneOf(m_node.op, {ops::ArgMax, ops::ArgMin})) {
            // Where f has flat stretches it makes ties, and TensorFlow's answer changes too.
            m_draft.setInput(m_id, 0, source);
            inheritControls(m_draft, m_id, function);
            m_draft.supersede(function, Outcome::Kind::Bypassed, rewrite, m_id);
            return {m_id};
        }
        m_draft.setInput(m_id, 0, source);
        m_draft.moveUses({m_id}, {function});
        m_draft.setInput(function, 0, {m_id});
        refreshShape(m_draft, function);
        return {m_id};
    }

    Endpoint squaredDifference() {
        const DraftId difference = input(0).node;
        if (!operandIs(0, ops::Sub) || !ownsOperand(0) || isComplex(typeAttr(m_node))) {
            return {};
        }
        changeOp(m_draft, difference, rewrite, ops::SquaredDifference);
        refreshShape(m_draft, difference);
        m_draft.supersede(m_id, Outcome::Kind::Fused, rewrite, difference);
        return become(ops::Identity, m_node.inputs, {});
    }

    /// stack(parts)[i] is one of the parts.
    Endpoint elementOfPack() {
        const auto begins = integersOf(m_draft, input(1).node);
        const auto ends = integersOf(m_draft, input(2).node);
        const auto mask = [&](const char* name) { return m_node.attr(name).asInt(); };
        const Node& pack = operand(0);
        if (pack.op != ops::Pack || pack.attr("axis").asInt() != 0 || isPreserved(m_id) ||
            m_draft.marks(input(0).node).fed || !begins || !ends || begins->size() != 1 || ends->size() != 1 ||
            uniformValue(m_draft, input(3).node) != 1 || !m_draft.shape(input(0)).isFullyKnown() ||
            (mask("ellipsis_mask") | mask("new_axis_mask")) != 0) {
            return {};
        }
        const auto count = std::ssize(pack.inputs);
        const auto bounded = [&](std::int64_t at) {
            return std::clamp<std::int64_t>(at < 0 ? at + count : at, 0, count);
        };
        const std::int64_t index = mask("begin_mask") != 0 ? 0 : bounded(begins->front());
        const std::int64_t end = mask("end_mask") != 0 ? count : bounded(ends->front());
        const bool shrinks = mask("shrink_axis_mask") != 0;
        if (index == count || begins->front() < -count || (!shrinks && end != index + 1)) {
            return {};
        }
        std::vector<Endpoint> inputs{pack.inputs[static_cast<std::size_t>(index)]};
        if (!shrinks) {
            inputs.push_back(
                {addConstant(m_draft, m_id, rewrite, arithmeticName(m_node, "RemoveStackStridedSliceSameAxis_Axis"),
                             Literal::ofIntegers(DataType::Int32, Shape::scalar(), {0}))});
            m_draft.addControl(inputs.back().node, controlAnchor(m_draft, inputs.front(), rewrite));
        }
        return successor(arithmeticName(m_node, "RemoveStackStridedSliceSameAxis"),
                         shrinks ? ops::Identity : ops::ExpandDims, std::move(inputs), typeAttrs(typeAttr(m_node)));
    }

    Draft& m_draft;
    DraftId m_id;
    const Node& m_node;
};

Endpoint simplify(Draft& draft, DraftId id, CastOrder& castOrder) {
    if (const DraftId sum = regroupSums(draft, id)) {
        return {sum};
    }
    if (minimizeBroadcasts(draft, id)) {
        return {id};
    }
    if (hoistUnaryOps(draft, id) || simplifySegmentReduction(draft, id)) {
        return {id};
    }
    const Endpoint result = LocalRules(draft, id).apply();
    if (result.node) {
        return result;
    }
    const DraftId reordered = castOrder.improve(id);
    return {reordered ? reordered : composeUnaryOps(draft, id)};
}

} // namespace

void simplifyArithmetic(Draft& draft) {
    draft.sort();
    CastOrder castOrder(draft);
    std::vector<DraftId> stack = draft.nodes();
    std::vector<bool> isStacked(draft.idLimit(), true);
    const auto push = [&](DraftId id) {
        isStacked.resize(draft.idLimit());
        if (!isStacked[id.index()]) {
            isStacked[id.index()] = true;
            stack.push_back(id);
        }
    };
    // TensorFlow goes from the results to the inputs. Along a chain of ops that cancel, that moves ever more edges at
    // each link, so once it has cost far more than any real graph does, the rest is done from the other end.
    std::int64_t patience = 1'000'000 + (16 * std::ssize(stack));
    while (!stack.empty()) {
        if (--patience < 0) {
            std::ranges::reverse(stack);
            patience = std::numeric_limits<std::int64_t>::max();
        }
        const DraftId id = stack.back();
        stack.pop_back();
        isStacked[id.index()] = false;
        const Draft::Marks marks = draft.marks(id);
        const bool isWanted = !marks.fed && (draft.dataUseCount(id) > 0 || marks.preserved);
        const Endpoint result = isWanted && draft.inputCount(id) > 0 ? simplify(draft, id, castOrder) : Endpoint();
        if (result.node) {
            if (result.node != id) {
                patience -= std::ssize(draft.uses(id));
                std::ranges::for_each(draft.consumers(id), push);
                draft.moveUses({id}, result);
                if (draft.controlUseCount(id) > 0 && !draft[result.node].is(OpFamily::Switch)) {
                    draft.moveControlUses(id, result.node);
                }
            }
            push(result.node);
        }
    }
}

} // namespace jitscope
