#include "engine/graph/basics/text.h"
#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::simplifyOps;

class Simplifier {
public:
    Simplifier(Draft& draft, DraftId id, OpType copyOp)
        : m_draft(draft), m_id(id), m_node(draft[id]), m_copyOp(copyOp) {}

    bool run() {
        using Rule = bool (Simplifier::*)();
        static const std::unordered_map<OpType, Rule> rules = [] {
            std::unordered_map<OpType, Rule> table;
            const auto add = [&](Rule rule, std::initializer_list<OpType> types) {
                for (const OpType op : types) {
                    table.emplace(op, rule);
                }
            };
            add(&Simplifier::neutralOperand, {ops::Add, ops::AddV2, ops::BiasAdd, ops::Sub, ops::Mul, ops::MulNoNan,
                                              ops::LogicalAnd, ops::LogicalOr});

            add(&Simplifier::reversal, {ops::ReverseV2});
            add(&Simplifier::division, {ops::Div, ops::RealDiv, ops::Xdivy});
            add(&Simplifier::reduction, {ops::Sum, ops::Prod, ops::Min, ops::Max, ops::Mean, ops::Any, ops::All});
            add(&Simplifier::voidMovement,
                {ops::Reshape, ops::Squeeze, ops::Tile, ops::Pad, ops::PadV2, ops::Slice, ops::Transpose, ops::SplitV});
            add(&Simplifier::stridedSlice, {ops::StridedSlice});
            add(&Simplifier::split, {ops::Split});
            add(&Simplifier::pack, {ops::Pack});
            add(&Simplifier::concatenation, {ops::ConcatV2});
            add(&Simplifier::select, {ops::Select, ops::SelectV2});
            add(&Simplifier::enter, {ops::Enter});
            add(&Simplifier::predicateSwitch, {ops::Switch});
            add(&Simplifier::identities, {ops::IdentityN});
            return table;
        }();
        const auto rule = rules.find(m_draft.def(m_id).type);
        return rule != rules.end() && m_draft.inputCount(m_id) > 0 && !m_draft.marks(m_id).fed &&
               (this->*rule->second)();
    }

private:
    [[nodiscard]] Endpoint input(std::size_t index) const { return m_draft.input(m_id, index); }
    [[nodiscard]] const Shape& inputShape(std::size_t index) const { return m_draft.shape(input(index)); }
    [[nodiscard]] auto integers(std::size_t index) const { return integersOf(m_draft, input(index).node); }
    [[nodiscard]] std::string madeName(std::string_view suffix) const {
        return concat("ConstantFolding/", m_node.name, suffix);
    }

    [[nodiscard]] std::optional<double> repeated(std::size_t index) const {
        const DraftId id = input(index).node;
        const OpType op = m_draft.def(id).type;
        if (m_draft.marks(id).fed) {
            return std::nullopt;
        }
        if (op == ops::ZerosLike || op == ops::OnesLike) {
            return op == ops::OnesLike ? 1 : 0;
        }
        return uniformValue(m_draft, op == ops::Fill ? m_draft.producer(id, 1) : id);
    }

    /// Whether broadcasting against the other operand leaves one as it is.
    [[nodiscard]] bool decidesShape(std::size_t index, std::size_t other) const {
        const Shape& shape = inputShape(index);
        const Shape& otherShape = inputShape(other);
        if (m_node.op == ops::BiasAdd) {
            return index == 0 && shape.hasRank;
        }
        return shape.hasRank && (isSymbolic(shape) || otherShape.isFullyKnown()) &&
               geometry::broadcastShapes(shape, otherShape) == shape;
    }

    bool forward(std::size_t index, OpType op = ops::Identity) {
        if (index >= m_node.inputs.size()) {
            return false;
        }
        changeOp(m_draft, m_id, rewrite, op);
        keepInputs(m_draft, m_id, rewrite, {input(index)});
        return true;
    }

    /// For a node whose result is one operand, broadcast against the other.
    bool forwardOperand(std::size_t index) {
        if (decidesShape(index, 1 - index)) {
            return forward(index, m_copyOp);
        }
        const Shape& shape = m_draft.shape({m_id});
        if (!haveSameShape(m_draft, {m_id}, input(1 - index)) || shape.elementCount().value_or(INT64_MAX) > INT32_MAX) {
            return false;
        }
        const DraftId dims = addConstant(m_draft, m_id, rewrite, madeName(concat("-broadcastto_shape-", index)),
                                         Literal::ofIntegers(DataType::Int32, Shape::of({shape.rank()}), shape.dims));
        m_draft.addControl(dims, controlAnchor(m_draft, input(1 - index), rewrite));
        changeOp(m_draft, m_id, rewrite, ops::BroadcastTo);
        keepInputs(m_draft, m_id, rewrite, {input(index), {dims}});
        return true;
    }

    bool neutralOperand() {
        const OpType op = m_draft.op(m_id);
        const bool subtracts = op == ops::Sub;
        const double neutral = isOneOf(op, {ops::Mul, ops::MulNoNan, ops::LogicalAnd}) ? 1 : 0;
        if (m_draft.inputCount(m_id) != 2) {
            return false;
        }
        if (repeated(0) == neutral && op != ops::BiasAdd) {
            if (subtracts ? decidesShape(1, 0) && forward(1, ops::Neg) : forwardOperand(1)) {
                return true;
            }
        }
        if (repeated(1) == neutral && forwardOperand(0)) {
            return true;
        }
        // A product of floats stays, since the other operand may be NaN.
        const DataType type = outputType(m_node, 0);
        return neutral == 1 ? (isInteger(type) || type == DataType::Bool) && absorbs(0)
                            : op == ops::LogicalOr && absorbs(1);
    }

    /// Whether an operand that repeats this value has become the result.
    bool absorbs(double value) {
        const std::size_t index = repeated(0) == value ? 0 : 1;
        if (m_draft.inputCount(m_id) != 2 || repeated(index) != value) {
            return false;
        }
        const Shape& shape = m_draft.shape({m_id});
        if (std::optional<Literal> result = uniformLiteral(outputType(m_node, 0), shape, value)) {
            keepInputs(m_draft, m_id, rewrite, {});
            m_draft.become(m_id, rewrite, ops::Const, withInternalAttrs(m_node, constantAttrs(std::move(*result))));
            m_draft.note(m_id, Outcome::Kind::Folded, rewrite);
            return true;
        }
        return value == 0 && decidesShape(index, 1 - index) && forward(index);
    }

    bool reversal() {
        const auto axes = integers(1);
        return axes && std::ranges::all_of(*axes, [&](std::int64_t axis) { return hasSizeOne(axis); }) &&
               inputShape(0).hasRank && forward(0);
    }

    [[nodiscard]] bool hasSizeOne(std::int64_t axis) const {
        const Shape& shape = inputShape(0);
        return axis >= -shape.rank() && axis < shape.rank() &&
               shape.dims[static_cast<std::size_t>(axis < 0 ? axis + shape.rank() : axis)] == 1;
    }

    bool division() {
        if (m_draft.inputCount(m_id) != 2 ||
            (repeated(0) != 1 && repeated(1) != 1 && !isConstant(m_draft, input(1).node))) {
            return false;
        }
        const DataType type = typeAttr(m_node);
        const bool isReal = isFloating(type) || isComplex(type);
        if (isReal && repeated(0) == 1 && decidesShape(1, 0)) {
            return forward(1, ops::Reciprocal);
        }
        if (repeated(1) == 1) {
            return forwardOperand(0);
        }
        if (!isReal || m_node.op == ops::Xdivy || !isConstant(m_draft, input(1).node)) {
            return false;
        }
        const DraftId inverse =
            m_draft.derive(m_id, rewrite, madeName("_recip"), ops::Reciprocal, {input(1)}, typeAttrs(type));
        refreshShape(m_draft, inverse);
        changeOp(m_draft, m_id, rewrite, ops::Mul);
        m_draft.setInput(m_id, 1, {inverse});
        return true;
    }

    bool reduction() {
        const auto axes = integers(1);
        const auto isVoid = [&](std::int64_t axis) {
            return m_node.attr("keep_dims").isTrue() && inputShape(0).isFullyKnown() && hasSizeOne(axis);
        };
        return axes && std::ranges::all_of(*axes, isVoid) && forward(0);
    }

    /// Ops that move elements, with arguments under which none moves.
    bool voidMovement() {
        const Shape& shape = inputShape(0);
        if (const Literal* sizes = m_draft.op(m_id) == ops::Reshape ? valueOf(m_draft, input(1).node) : nullptr;
            sizes != nullptr && sizes->shape.elementCount() != shape.rank()) {
            return false;
        }
        const auto argument = integers(1);
        const auto isAll = [&](std::int64_t value) {
            return argument && std::ranges::count(*argument, value) == std::ssize(*argument);
        };
        const auto keepsShape = [&](const std::optional<std::vector<std::int64_t>>& sizes) {
            const auto keeps = [](std::int64_t size, std::int64_t dim) { return size == dim || size == -1; };
            return sizes && shape.hasRank && std::ranges::equal(*sizes, shape.dims, keeps);
        };
        bool isVoid = false;
        if (m_node.op == ops::Reshape) {
            isVoid = keepsShape(argument);
        } else if (m_node.op == ops::Squeeze) {
            isVoid = shape.hasRank && std::ranges::all_of(shape.dims, [](std::int64_t dim) { return dim > 1; });
        } else if (m_node.op == ops::Slice) {
            isVoid = isAll(0) && keepsShape(integers(2));
        } else if (m_node.op == ops::Transpose) {
            isVoid = argument && shape.rank() == std::ssize(*argument);
            for (std::size_t axis = 0; isVoid && axis < argument->size(); ++axis) {
                isVoid = shape.dims[axis] == 1 || std::cmp_equal((*argument)[axis], axis);
            }
            isVoid = isVoid && (std::ranges::is_sorted(*argument) || haveSameShape(m_draft, {m_id}, input(0)));
        } else if (m_node.op == ops::SplitV) {
            isVoid = m_node.attr("num_split").asInt() == 1;
        } else {
            isVoid = isAll(m_node.op == ops::Tile ? 1 : 0);
        }
        return isVoid && forward(0);
    }

    bool stridedSlice() {
        const Shape& shape = inputShape(0);
        const auto begins = integers(1);
        const auto ends = integers(2);
        const auto strides = integers(3);
        if (!begins || !ends || !strides || !shape.isFullyKnown() || m_node.attr("new_axis_mask").asInt() != 0 ||
            m_node.attr("shrink_axis_mask").asInt() != 0) {
            return false;
        }
        // Grappler takes an ellipsis for the bounds of the axis that follows it, and finds that axis cut.
        const auto ellipsis = static_cast<std::uint64_t>(m_node.attr("ellipsis_mask").asInt());
        if (ellipsis != 0 && std::size_t(std::countr_zero(ellipsis)) + 1 != begins->size()) {
            return false;
        }
        const auto isOne = [](std::int64_t stride) { return stride == 1; };
        return std::ranges::all_of(*strides, isOne) && haveSameShape(m_draft, {m_id}, input(0)) && forward(0);
    }

    bool split() { return m_node.attr("num_split").asInt() == 1 && forward(1); }

    bool pack() {
        if (m_node.inputs.size() != 1) {
            return false;
        }
        const DraftId axis =
            addConstant(m_draft, m_id, rewrite, madeName("_const_axis"),
                        Literal::ofIntegers(DataType::Int32, Shape::scalar(), {m_node.attr("axis").asInt()}));
        m_draft.addControl(axis, controlAnchor(m_draft, input(0), rewrite));
        changeOp(m_draft, m_id, rewrite, ops::ExpandDims);
        m_draft.setInputs(m_id, {input(0), {axis}});
        return true;
    }

    /// Hands its inputs to a concatenation along the same axis that is its only consumer.
    bool concatenation() {
        constexpr std::size_t maxInputs = 1024;
        if (m_draft.uses(m_id).size() != 1 || m_draft.controlUseCount(m_id) > 0 || m_draft.marks(m_id).preserved) {
            return false;
        }
        const Draft::Use use = m_draft.uses(m_id).front();
        const Node& outer = m_draft[use.consumer];
        const auto axis = integers(m_node.inputs.size() - 1);
        const auto isFixed = [&](Endpoint each) { return isConstant(m_draft, each.node); };
        if (outer.op != ops::ConcatV2 || !axis || axis != integersOf(m_draft, outer.inputs.back().node) ||
            std::ranges::all_of(m_node.inputs, isFixed) || outer.inputs.size() + m_node.inputs.size() > maxInputs) {
            return false;
        }
        std::vector<Endpoint> inputs = outer.inputs;
        inputs.insert(inputs.erase(inputs.begin() + use.input), m_node.inputs.begin(), m_node.inputs.end() - 1);
        m_draft.setAttr(use.consumer, "N", AttrValue::ofInt(std::ssize(inputs) - 1));
        m_draft.setInputs(use.consumer, std::move(inputs));
        inheritControls(m_draft, use.consumer, m_id);
        m_draft.supersede(m_id, Outcome::Kind::Fused, rewrite, use.consumer);
        return true;
    }

    bool select() {
        const std::optional<double> condition = repeated(0);
        const std::size_t chosen = condition == 1 ? 1 : 2;
        return condition && (m_node.op == ops::Select || haveSameShape(m_draft, {m_id}, input(chosen))) &&
               forward(chosen);
    }

    /// A constant that enters a loop is copied into it.
    bool enter() {
        const DraftId source = input(0).node;
        const auto isMerge = [&](Draft::Use use) { return m_draft[use.consumer].is(OpFamily::Merge); };
        if (!isConstant(m_draft, source) || !m_node.attr("is_constant").isTrue() || m_draft.dataUseCount(m_id) == 0 ||
            std::ranges::any_of(m_draft.uses(m_id), isMerge)) {
            return false;
        }
        const DraftId copy = m_draft.derive(source, rewrite, concat("ConstantFolding/", m_draft[source].name, "_enter"),
                                            ops::Const, {}, m_draft[source].attrs);
        m_draft.setInfo(copy, input(0));
        m_draft.moveUses({m_id}, {copy});
        m_draft.addControl(copy, m_id);
        return true;
    }

    /// A predicate that is switched on itself is known on either side.
    bool predicateSwitch() {
        const std::vector<DraftId> consumers = m_draft.consumers(m_id);
        const auto onlyOrders = [&](DraftId id) {
            return isPlainIdentity(m_draft[id]) && m_draft.dataUseCount(id) == 0;
        };
        if (input(0) != input(1) || consumers.size() != 2 || std::ranges::all_of(consumers, onlyOrders)) {
            return false;
        }
        for (const int port : {0, 1}) {
            const DraftId known =
                addConstant(m_draft, m_id, rewrite, madeName(port == 0 ? "_const_false" : "_const_true"),
                            Literal::ofIntegers(DataType::Bool, Shape::scalar(), {port}));
            m_draft.moveUses({m_id, port}, {known});
            m_draft.addControl(known, controlAnchor(m_draft, {m_id, port}, rewrite));
        }
        return true;
    }

    /// The consumers of a constant that passes through read it directly.
    bool identities() {
        bool changed = false;
        for (const Draft::Use use : std::vector(m_draft.uses(m_id).begin(), m_draft.uses(m_id).end())) {
            const Endpoint source = use.isControl ? Endpoint() : input(static_cast<std::size_t>(m_draft.portOf(use)));
            if (isConstant(m_draft, source.node) && !m_draft[use.consumer].is(OpFamily::Retval) &&
                !m_draft[use.consumer].is(OpFamily::Merge)) {
                m_draft.setInput(use.consumer, use.input, source);
                m_draft.addControl(use.consumer, m_id);
                changed = true;
            }
        }
        return changed;
    }

    Draft& m_draft;
    DraftId m_id;
    const Node& m_node;
    OpType m_copyOp;
};

} // namespace

bool simplifyOp(Draft& draft, DraftId id, OpType copyOp) { return Simplifier(draft, id, copyOp).run(); }

} // namespace jitscope
