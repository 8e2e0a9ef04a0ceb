#include "engine/prepare/grappler/editing.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace jitscope {

bool isAdd(const Node& node) {
    return node.op == ops::AddV2 || (node.op == ops::Add && typeAttr(node) != DataType::String);
}

bool isAdd(const Draft& draft, DraftId id) {
    return draft.op(id) == ops::AddV2 || (draft.op(id) == ops::Add && isAdd(draft[id]));
}

bool isBatchNorm(const Node& node) { return node.is(traits::batchNorm); }

bool changesFrame(const OpDef& op) {
    return op.family == OpFamily::Enter || op.family == OpFamily::Exit || op.family == OpFamily::NextIteration;
}

bool isPlainIdentity(const Node& node) {
    return node.inputs.size() == 1 && (node.is(OpFamily::Identity) || node.op == ops::IdentityN);
}

bool isUnaryElementwise(const Node& node) {
    return node.inputs.size() == 1 &&
           (node.is(traits::increasing) || node.is(traits::composable) || node.is(traits::otherUnary));
}

DataType typeAttr(const Node& node) { return node.attr("T").asType(); }

bool isLink(const Draft& draft, DraftId id) {
    return draft.dataUseCount(id) == 1 && !draft.hasControlEdges(id) && !draft.marks(id).preserved &&
           draft.portOf(draft.uses(id).front()) == 0;
}

bool isConstant(const Draft& draft, DraftId id) {
    return draft.def(id).family == OpFamily::Constant && !draft.marks(id).fed;
}

bool isStripped(const Node& node) {
    constexpr std::int64_t bigTensor = 128;
    const Literal& value = node.attrs["value"].asTensor();
    return value.storedCount() == 0 && value.shape.elementCount().value_or(0) >= bigTensor && !node.attrs[foldedAttr];
}

const Literal* valueOf(const Draft& draft, DraftId id) { return draft.marks(id).fed ? nullptr : draft.literal(id); }

std::optional<double> uniformValue(const Literal& value) {
    if (value.shape.elementCount().value_or(0) == 0) {
        return std::nullopt;
    }
    const std::optional<double> first = value.numberAt(0);
    for (std::int64_t i = 1; first && i < value.storedCount(); ++i) {
        if (value.numberAt(i) != first) {
            return std::nullopt;
        }
    }
    return first;
}

std::optional<double> uniformValue(const Draft& draft, DraftId id) {
    return isConstant(draft, id) ? draft.uniformValue(id, [](const Literal& value) { return uniformValue(value); })
                                 : std::nullopt;
}

std::optional<std::vector<std::int64_t>> integersOf(const Draft& draft, DraftId id) {
    const Literal* value = valueOf(draft, id);
    return value != nullptr ? value->integers() : std::nullopt;
}

std::optional<Literal> uniformLiteral(DataType type, Shape shape, double value) {
    if (shape.elementCount().value_or(0) == 0) {
        return std::nullopt;
    }
    if (type == DataType::Float32) {
        return Literal::ofFloats(std::move(shape), {static_cast<float>(value)});
    }
    if (type == DataType::Float64) {
        std::string content(sizeof value, '\0');
        std::memcpy(content.data(), &value, sizeof value);
        return Literal{.type = type, .shape = std::move(shape), .content = Bytes::owning(std::move(content))};
    }
    const double limit = type == DataType::Bool ? 1 : byteSize(type) < sizeof(std::int32_t) ? 0x7f : 0x7fff'ffff;
    const double lowest = isUnsigned(type) || type == DataType::Bool ? 0 : -limit;
    if ((isInteger(type) || type == DataType::Bool) && value >= lowest && value <= limit &&
        value == std::trunc(value)) {
        return Literal::ofIntegers(type, std::move(shape), {static_cast<std::int64_t>(value)});
    }
    return std::nullopt;
}

AttrMap constantAttrs(Literal value) {
    const DataType type = value.type;
    return AttrMap({{"dtype", AttrValue::ofType(type)}, {"value", AttrValue::ofTensor(std::move(value))}});
}

bool isSymbolic(const Shape& shape) { return shape.hasRank && std::ranges::count(shape.dims, Shape::unknownDim) == 0; }

bool haveSameShape(const Draft& draft, Endpoint first, Endpoint second) {
    const Shape& shape = draft.shape(first);
    return shape.hasRank && (first == second || (isSymbolic(shape) && shape == draft.shape(second)));
}

void refreshShape(Draft& draft, DraftId id) {
    Shape shape = Shape::scalar();
    for (const Endpoint input : draft[id].inputs) {
        shape = geometry::broadcastShapes(shape, draft.shape(input));
    }
    draft.setShape(id, typeAttr(draft[id]), std::move(shape));
}

AttrMap withInternalAttrs(const Node& node, const AttrMap& attrs) {
    const auto isInternal = [](const Attr& attr) { return attr.name.starts_with('_') && attr.name != foldedAttr; };
    if (std::ranges::none_of(node.attrs, isInternal)) {
        return attrs;
    }
    std::vector<Attr> all;
    std::ranges::copy_if(node.attrs, std::back_inserter(all), isInternal);
    all.insert(all.end(), attrs.begin(), attrs.end());
    return AttrMap(std::move(all));
}

void changeOp(Draft& draft, DraftId id, Code rewrite, OpType op) {
    draft.become(id, rewrite, op, withInternalAttrs(draft[id], typeAttrs(outputType(draft[id], 0))));
}

DraftId addConstant(Draft& draft, DraftId source, Code rewrite, std::string name, Literal value) {
    const DraftId id = draft.derive(source, rewrite, std::move(name), ops::Const, {}, constantAttrs(value));
    draft.setShape(id, value.type, std::move(value.shape));
    return id;
}

DraftId controlAnchor(Draft& draft, Endpoint tensor, Code rewrite) {
    const Node& producer = draft[tensor.node];
    if (!producer.is(OpFamily::Switch)) {
        return tensor.node;
    }
    std::string name = concat("ConstantFoldingCtrl/", producer.name, '_', tensor.port);
    for (const Draft::Use use : draft.uses(tensor.node)) {
        if (draft[use.consumer].name == name && draft.portOf(use) == tensor.port) {
            return use.consumer;
        }
    }
    const DraftId anchor =
        draft.derive(tensor.node, rewrite, std::move(name), ops::Identity, {tensor}, typeAttrs(typeAttr(producer)));
    draft.setInfo(anchor, tensor);
    return anchor;
}

void keepInputs(Draft& draft, DraftId id, Code rewrite, std::vector<Endpoint> inputs) {
    const std::vector<Endpoint> old = draft[id].inputs;
    std::vector<Endpoint> kept = inputs;
    std::ranges::sort(kept);
    draft.setInputs(id, std::move(inputs));
    for (const Endpoint input : old) {
        if (!std::ranges::binary_search(kept, input)) {
            draft.addControl(id, controlAnchor(draft, input, rewrite));
        }
    }
    draft.dropRepeatedControls(id);
}

void inheritControls(Draft& draft, DraftId id, DraftId from) {
    draft.addControls(id, idsAs<DraftId>(draft[from].controlInputs));
}

std::string arithmeticName(const Node& node, std::string_view stage) {
    const std::string_view name = node.name;
    const std::size_t start = name.rfind('/') + 1;
    return concat(name.substr(0, start), "ArithmeticOptimizer/", stage, '_', name.substr(start));
}

} // namespace jitscope
