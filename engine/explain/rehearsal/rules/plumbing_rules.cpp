// Constants, identities, shapes and variables.

#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/explain/rehearsal/static_rules.h"
#include "engine/graph/basics/text.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

void forward(Step& step) {
    for (int port = 0; port < std::ssize(step.outputs); ++port) {
        step.out(port) = step.in(step.node.is(OpFamily::Switch) ? 0 : port);
    }
}

void constant(Step& step) {
    // Other floats are weights.
    constexpr std::int64_t mostFloats = 8;
    constexpr std::int64_t mostRepeatedFloats = 64;
    const Literal& literal = step.node.attrs["value"].asTensor();
    Value& value = step.out() = valueOfShape(step.out().type, literal.shape, step.uncomputed().gap);
    value.whole = step.uncomputed();
    if (step.node.attrs[foldedAttr]) {
        return;
    }
    const std::int64_t count = literal.shape.elementCount().value_or(0);
    const std::int64_t most = !isFloating(literal.type)   ? Value::maxCells
                              : literal.storedCount() > 1 ? mostFloats
                                                          : mostRepeatedFloats;
    if (count <= most && (count == 0 || literal.numberAt(0))) {
        Cells cells;
        for (std::int64_t i = 0; i < count; ++i) {
            cells.push_back(Cell::exactly(literal.numberAt(i).value_or(0)));
        }
        value.setCells(std::move(cells));
    }
}

void setShape(Value& output, const Value& tensor) {
    if (!tensor.hasRank) {
        output.setDims({tensor.dim(0).atBound().with(Value::standInValue)});
        output.setWhole(tensor.dim(0));
        return;
    }
    output.setDims({Cell::exactly(tensor.rank())});
    Cells cells = tensor.dims;
    // TensorFlow folds a shape only as a whole.
    if (productOf(cells).source != Source::Constant) {
        std::ranges::for_each(cells, [](Cell& cell) { cell.source = std::max(cell.source, Source::Compiler); });
    }
    output.setCells(std::move(cells));
}

void setScalar(Step& step, const Cell& cell) {
    step.out().setDims({});
    step.out().setCells({cell});
}

void ensureShape(Step& step) {
    Value& value = step.out() = step.in(0);
    const Shape& promised = step.node.attr("shape").asShape();
    if (!promised.hasRank) {
        return;
    }
    if (!value.hasRank) {
        value.setDims(Cells(promised.dims.size(), value.dim(0)));
    }
    const auto objection = [&] {
        return step.misfit(
            concat("expects the shape ", promised.toString(), " and gets ", step.in(0).shapeText(), '.'));
    };
    if (!step.require(promised.rank() == value.rank(), productOf(value.dims), objection)) {
        return;
    }
    for (std::size_t axis = 0; axis < value.dims.size(); ++axis) {
        if (const Cell size = Cell::exactly(static_cast<double>(promised.dims[axis])); size.high >= 0) {
            if (!step.requireEqual(value.dims[axis], size, objection)) {
                value.cells.clear();
            }
            value.dims[axis] = size;
        }
    }
}

Value contentOf(Step& step) {
    const Value& handle = step.in(0);
    const auto assigned = step.record.assigned.find(handle.variable);
    Value content = assigned != step.record.assigned.end() ? assigned->second
                    : handle.content                       ? *handle.content
                                                           : valueOfShape({}, {}, step.uncomputed().gap);
    if (!handle.content) {
        content.setWhole({.source = Source::Effect});
    } else if (step.record.controlDepth > 0 && assigned == step.record.assigned.end()) {
        content.setWhole({.source = Source::VariableInControlFlow});
    }
    return content;
}

void readVariable(Step& step) {
    const DataType type = step.out().type;
    Value& value = step.out() = contentOf(step);
    value.type = type;
    const WrittenId variable = step.in(0).variable;
    if (step.record.assignedInside.contains(variable) && value.whole.isStatic() && !value.whole.isParameter &&
        !step.record.assigned.contains(variable)) {
        step.record.faults.push_back({.kind = Fault::Kind::Loss,
                                      .node = step.id(),
                                      .objection = {codes::notAConstant, "count-in-loop",
                                                    "reads a variable that XLA needs as a constant, after a loop or a "
                                                    "branch has assigned it. XLA takes the "
                                                    "value from before the call, without an error."}});
    }
    const std::vector<Shape>& recorded = step.node.attrs["_output_shapes"].asList().shapes;
    if (!value.hasRank && !recorded.empty() && recorded.front().hasRank) {
        value.setDims(valueOfShape(type, recorded.front(), value.dim(0).gap).dims);
    }
}

/// Plain TensorFlow lets such a variable take any shape.
void checkOpenVariable(Step& step, const Value& content, const Value& given) {
    const auto isSame = [](const Cell& a, const Cell& b) { return a.gap == b.gap && a.number() == b.number(); };
    if (content.hasRank && !std::ranges::equal(content.dims, given.dims, isSame)) {
        step.doubt(
            {codes::shapeNotFixed, "variable-buffer",
             concat("changes the shape of a variable from ", content.shapeText(), " to ", given.shapeText(), '.')},
            productOf(content.dims).gap);
    }
}

void writeVariable(Step& step) {
    Value content = contentOf(step);
    const Value& given = step.in(1);
    const bool isWhole =
        isOneOf(step.node.op, {ops::AssignVariableOp, ops::AssignAddVariableOp, ops::AssignSubVariableOp});
    if (step.node.op == ops::AssignVariableOp && step.in(0).content && productOf(content.dims).gap) {
        checkOpenVariable(step, content, given);
    } else if (isWhole && content.hasRank && given.hasRank &&
               (given.rank() > 0 || step.node.op == ops::AssignVariableOp)) {
        step.requireEqual(content.dims, given.dims, [&] {
            return given.boundedDim() != nullptr
                       ? step.misfit(
                             concat("assigns ", given.shapeText(), " to a variable of ", content.shapeText(), '.'))
                       : Objection{codes::shapeNotFixed, "variable-buffer",
                                   concat("changes the shape of a variable from ", content.shapeText(), " to ",
                                          given.shapeText(), ", which XLA does not allow.")};
        });
    }
    Cell whole = step.uncomputed().restingOn(content.whole);
    for (int i = 1; i < step.inputCount(); ++i) {
        whole = whole.restingOn(step.in(i).whole);
    }
    content.setWhole(whole);
    if (step.node.op == ops::AssignVariableOp) {
        content.cells = given.cells;
        content.whole = given.whole;
        for (Cell& cell : content.cells) {
            cell.source = std::max(cell.source, Source::Compiler);
        }
        content.whole.source = std::max(content.whole.source, Source::Compiler);
    }
    // TensorFlow does not look through a variable for the arguments that it must pass as constants.
    if (content.whole.isParameter) {
        content.setWhole({.source = Source::Effect});
    }
    if (step.in(0).variable) {
        step.record.assigned[step.in(0).variable] = std::move(content);
    }
}

void gatherFromVariable(Step& step) {
    inferSizes(step);
    const Cell whole = step.uncomputed().restingOn(contentOf(step).whole).restingOn(step.in(1).whole);
    step.out().setWhole(whole.isBounded() ? whole.restingOn({.source = Source::LostBound, .trail = whole.trail})
                                          : whole);
}

} // namespace

void addPlumbingRules(RuleTable& table) {
    table.add("Identity RefIdentity IdentityN StopGradient PreventGradient Snapshot GuaranteeConst Enter RefEnter Exit "
              "RefExit NextIteration RefNextIteration LoopCond Switch RefSwitch _SwitchN XlaClusterOutput _EagerConst "
              "_Retval _DeviceRetval PlaceholderWithDefault CheckNumerics XlaSharding XlaOptimizationBarrier",
              forward);
    table.add("Const HostConst", constant);
    table.add("EnsureShape", ensureShape);
    table.add("Shape ShapeN", [](Step& step) {
        for (int port = 0; port < std::ssize(step.outputs); ++port) {
            setShape(step.out(port), step.in(port));
        }
    });
    table.add("VariableShape", [](Step& step) { setShape(step.out(), contentOf(step)); });
    table.add("Size", [](Step& step) { setScalar(step, productOf(step.in(0).dims)); });
    table.add("Rank", [](Step& step) {
        const Value& input = step.in(0);
        setScalar(step, input.hasRank ? Cell::exactly(input.rank()) : input.dim(0).atBound().with(Value::standInValue));
    });
    table.add("FakeParam", [](Step& step) {
        const Shape& shape = step.node.attr("shape").asShape();
        step.out() = valueOfShape(step.out().type, shape.hasRank ? shape : Shape::scalar(), step.uncomputed().gap);
        if (shape.isFullyKnown()) {
            step.out().setWhole({.source = Source::Compiler});
            step.out().setCells(step.out().elements());
        }
    });
    table.add("XlaSetBound", [](Step& step) { setScalar(step, step.dynamicSize(step.in(1).scalar())); });
    table.add("ReadVariableOp", readVariable);
    table.add("ResourceGather", gatherFromVariable);
    table.add("AssignVariableOp AssignAddVariableOp AssignSubVariableOp ResourceScatterAdd ResourceScatterSub "
              "ResourceScatterMul ResourceScatterDiv ResourceScatterMin ResourceScatterMax ResourceScatterUpdate "
              "ResourceScatterNdAdd ResourceScatterNdSub ResourceScatterNdUpdate",
              writeVariable);
}

} // namespace jitscope::rehearsal
