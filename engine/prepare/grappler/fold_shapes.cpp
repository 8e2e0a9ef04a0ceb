#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace jitscope {
namespace {

std::optional<Literal> integerLiteral(DataType type, const std::vector<std::int64_t>& values, bool isScalar = false) {
    const auto fits = [&](std::int64_t value) {
        return type == DataType::Int64 || value <= std::numeric_limits<std::int32_t>::max();
    };
    if ((type != DataType::Int32 && type != DataType::Int64) || !std::ranges::all_of(values, fits)) {
        return std::nullopt;
    }
    return Literal::ofIntegers(type, isScalar ? Shape::scalar() : Shape::of({std::ssize(values)}), values);
}

std::optional<Literal> shapeLiteral(DataType type, const Shape& shape) {
    return shape.isFullyKnown() ? integerLiteral(type, shape.dims) : std::nullopt;
}

/// The value of a node that does not depend on the elements of its input.
std::optional<Literal> staticValue(const Draft& draft, DraftId id) {
    const Node& node = draft[id];
    const Shape& shape = draft.shape(draft.input(id, 0));
    if (node.op == ops::Shape) {
        return shapeLiteral(outputType(node, 0), shape);
    }
    if (node.op == ops::Size && shape.elementCount()) {
        return integerLiteral(outputType(node, 0), {*shape.elementCount()}, true);
    }
    if (node.op == ops::Rank && shape.hasRank) {
        return integerLiteral(DataType::Int32, {shape.rank()}, true);
    }
    if (node.op == ops::ZerosLike || node.op == ops::OnesLike) {
        return uniformLiteral(typeAttr(node), shape, node.op == ops::OnesLike ? 1 : 0);
    }
    if (node.op == ops::Fill && isConstant(draft, draft.producer(id, 0)) &&
        draft.shape({id}).elementCount().value_or(0) > 0) {
        if (const Literal* value = valueOf(draft, draft.producer(id, 1));
            value != nullptr && value->shape.rank() == 0) {
            Literal filled = *value;
            filled.shape = draft.shape({id});
            return filled;
        }
    }
    return std::nullopt;
}

/// Gives the consumers of one output a constant that waits for the node.
bool replaceOutput(Draft& draft, Endpoint output, std::string_view suffix, std::optional<Literal> value) {
    if (!value || draft.useCount(output) == 0) {
        return false;
    }
    const DraftId constant =
        addConstant(draft, output.node, codes::foldShapes,
                    concat("ConstantFolding/", draft[output.node].name, suffix, output.port), std::move(*value));
    draft.moveUses(output, {constant});
    draft.addControl(constant, output.node);
    draft.supersede(output.node, Outcome::Kind::Folded, codes::foldShapes, constant);
    return true;
}

/// The axes along which each of two shapes was broadcast; nothing if they do not fit each other.
std::optional<std::array<std::vector<std::int64_t>, 2>> broadcastAxes(std::array<std::vector<std::int64_t>, 2> shapes) {
    std::array<std::vector<std::int64_t>, 2> axes;
    if (shapes[0] == shapes[1]) {
        return axes;
    }
    const std::size_t rank = std::max(shapes[0].size(), shapes[1].size());
    for (std::vector<std::int64_t>& dims : shapes) {
        dims.insert(dims.begin(), rank - dims.size(), 1);
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
        // A symbol may turn out to be 1, so only two equal ones settle anything.
        if (shapes[0][axis] != shapes[1][axis] && std::min(shapes[0][axis], shapes[1][axis]) != 1) {
            return std::nullopt;
        }
        for (const std::size_t side : {0U, 1U}) {
            if (shapes.at(side)[axis] == 1) {
                axes.at(side).push_back(static_cast<std::int64_t>(axis));
            }
        }
    }
    return axes;
}

bool foldBroadcastAxes(Draft& draft, DraftId id) {
    const auto dimsAt = [&](std::size_t index) {
        const DraftId source = draft.producer(id, index);
        const Shape& shape = draft.shape(draft.input(source, 0));
        const bool isSymbolicShape = draft[source].op == ops::Shape && !draft.marks(source).fed && isSymbolic(shape);
        return isSymbolicShape ? shape.dims : integersOf(draft, source);
    };
    const auto first = dimsAt(0);
    const auto second = dimsAt(1);
    const auto axes = first && second ? broadcastAxes({*first, *second}) : std::nullopt;
    bool changed = false;
    for (int port = 0; axes && port < 2; ++port) {
        changed = replaceOutput(draft, {id, port}, "-bcastargs-",
                                integerLiteral(typeAttr(draft[id]), axes->at(static_cast<std::size_t>(port)))) ||
                  changed;
    }
    return changed;
}

/// Axes that are only known at run time can still be known to be all of them.
bool foldReducedAxes(Draft& draft, DraftId id) {
    const Endpoint axes = draft.input(id, 1);
    const int rank = draft.shape(draft.input(id, 0)).rank();
    if (!axes.node || isConstant(draft, axes.node) || rank < 1) {
        return false;
    }
    const auto wantsOneElement = [&](Draft::Use use) {
        return draft.op(use.consumer) == ops::Reshape && use.input == 0 && !use.isControl &&
               draft.shape({use.consumer}).elementCount() == 1;
    };
    if (draft.shape({id}).rank() != 0 && draft.shape(axes).elementCount() != rank &&
        (draft.uses(id).empty() || !std::ranges::all_of(draft.uses(id), wantsOneElement))) {
        return false;
    }
    std::vector<std::int64_t> all(static_cast<std::size_t>(rank));
    std::iota(all.begin(), all.end(), 0);
    std::optional<Literal> value = integerLiteral(draft[id].attr("Tidx").asType(), all);
    if (!value) {
        return false;
    }
    const DraftId constant = addConstant(draft, id, codes::foldShapes,
                                         concat("ConstantFolding/", draft[id].name, "-reduction_indices"), *value);
    draft.addControl(constant, controlAnchor(draft, axes, codes::foldShapes));
    draft.setInput(id, 1, {constant});
    return true;
}

} // namespace

bool foldShape(Draft& draft, DraftId id) {
    if (traits::reduction.holdsFor(draft.op(id))) {
        return foldReducedAxes(draft, id);
    }
    if (draft.inputCount(id) == 0 || draft.marks(id).fed || !traits::foldedByShape.holdsFor(draft.def(id).type)) {
        return false;
    }
    const Node& node = draft[id];
    if (node.op == ops::ShapeN) {
        bool changed = false;
        for (int port = 0; const Endpoint input : node.inputs) {
            changed = replaceOutput(draft, {id, port++}, "-matshapes-",
                                    shapeLiteral(outputType(node, 0), draft.shape(input))) ||
                      changed;
        }
        return changed;
    }
    if (node.op == ops::BroadcastGradientArgs) {
        return foldBroadcastAxes(draft, id);
    }
    std::optional<Literal> value = staticValue(draft, id);
    if (!value) {
        return false;
    }
    keepInputs(draft, id, codes::foldShapes, {});
    draft.become(id, codes::foldShapes, ops::Const, withInternalAttrs(node, constantAttrs(std::move(*value))));
    draft.note(id, Outcome::Kind::Folded, codes::foldShapes);
    return true;
}

void simplifyShapes(Draft& draft) {
    for (const DraftId id : draft.nodes()) {
        if (draft.op(id) != ops::Prod || draft.op(draft.producer(id, 0)) != ops::Shape) {
            continue;
        }
        const DraftId shape = draft.producer(id, 0);
        if (!draft[id].attr("keep_dims").isTrue() && !draft.marks(shape).fed && draft.inputCount(shape) == 1 &&
            draft.shape(draft.input(id, 1)).elementCount() == 1) {
            const DraftId axes = draft.producer(id, 1);
            draft.become(id, codes::foldShapes, ops::Size,
                         withInternalAttrs(
                             draft[id], AttrMap({{"T", draft[shape].attr("T")}, {"out_type", draft[id].attr("T")}})));
            draft.setInputs(id, {draft.input(shape, 0)});
            draft.addControl(id, axes);
        }
    }
}

} // namespace jitscope
