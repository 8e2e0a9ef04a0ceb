#include "engine/prepare/grappler/gpu/type_slots.h"

#include "engine/graph/structure/signature.h"

#include <map>
#include <tuple>

namespace jitscope {

TypeSlots::TypeSlots(const Draft& draft) : m_ports(draft.idLimit()) {
    const std::vector<DraftId> nodes = draft.nodes();
    for (const DraftId id : nodes) {
        addNode(draft[id], id);
    }
    for (const DraftId id : nodes) {
        for (std::size_t i = 0; i < draft.inputCount(id); ++i) {
            const SlotId producer = ofOutput(draft.input(id, i));
            if (const SlotId consumer = ofInput(id, i); producer && consumer) {
                join(producer, consumer);
            }
        }
    }
}

void TypeSlots::addNode(const Node& node, DraftId id) {
    std::map<std::tuple<std::string_view, int, DataType>, SlotId> own;
    const auto slotFor = [&](std::string_view attr, int position, DataType type) {
        if (type != DataType::Float32 && type != DataType::Variant) {
            return SlotId();
        }
        SlotId& slot = own[{attr, position, type}];
        return slot = slot ? slot : m_slots.add({.node = id, .attr = attr, .position = position, .type = type});
    };
    const auto slotsFor = [&](const std::vector<ArgDef>& args, const std::vector<DataType>& types) {
        std::vector<SlotId> slots;
        for (const ArgDef& arg : args) {
            const bool isList = !arg.typeListAttr.empty();
            const int count = portsOf(node, args, arg.name).count;
            for (int i = 0; i < count && slots.size() < types.size(); ++i) {
                slots.push_back(
                    slotFor(isList ? arg.typeListAttr : arg.typeAttr, isList ? i : -1, types[slots.size()]));
            }
        }
        return slots;
    };
    Ports& ports = m_ports[id];
    ports.inputs = slotsFor(node.def->inputs, inputTypes(node));
    ports.outputs = slotsFor(node.def->outputs, outputTypes(node));
    if (node.attrs["element_dtype"].asType() == DataType::Float32) {
        ports.elements = slotFor("element_dtype", -1, DataType::Float32);
    }
}

SlotId TypeSlots::ofInput(DraftId node, std::size_t index) const {
    return m_ports.contains(node) && index < m_ports[node].inputs.size() ? m_ports[node].inputs[index] : SlotId();
}

SlotId TypeSlots::ofOutput(Endpoint tensor) const {
    const DraftId node = tensor.node;
    const auto port = static_cast<std::size_t>(tensor.port);
    return m_ports.contains(node) && port < m_ports[node].outputs.size() ? m_ports[node].outputs[port] : SlotId();
}

void TypeSlots::join(SlotId producer, SlotId consumer) {
    m_slots[producer].consumers.push_back(consumer);
    m_slots[consumer].producers.push_back(producer);
}

AttrMap withType(const Node& node, const TypeSlot& slot, DataType type) {
    AttrMap attrs = node.attrs;
    if (slot.position < 0) {
        attrs.set(slot.attr, AttrValue::ofType(type));
    } else {
        AttrList list = node.attr(slot.attr).asList();
        list.types[static_cast<std::size_t>(slot.position)] = type;
        attrs.set(slot.attr, AttrValue::ofList(std::move(list)));
    }
    return attrs;
}

} // namespace jitscope
