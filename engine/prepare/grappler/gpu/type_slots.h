#pragma once

#include "engine/prepare/draft.h"

#include <string_view>
#include <vector>

namespace jitscope {

using SlotId = Id<struct SlotTag>;

/// One type of a node, with all the inputs and outputs that have it.
struct TypeSlot {
    DraftId node;
    /// Empty where the op fixes the type.
    std::string_view attr;
    /// The position in a list of types, or -1.
    int position = -1;
    DataType type = DataType::Invalid;
    std::vector<SlotId> producers;
    std::vector<SlotId> consumers;
};

/// The float32 and variant slots of a graph, joined as its data edges join them.
class TypeSlots {
public:
    explicit TypeSlots(const Draft& draft);

    const TypeSlot& operator[](SlotId id) const { return m_slots[id]; }
    [[nodiscard]] IdRange<SlotId> ids() const { return m_slots.ids(); }
    [[nodiscard]] std::size_t size() const { return m_slots.size(); }

    // Each is invalid for a tensor of another type.
    [[nodiscard]] SlotId ofInput(DraftId node, std::size_t index) const;
    [[nodiscard]] SlotId ofOutput(Endpoint tensor) const;
    /// The type of the elements of a tensor list op.
    [[nodiscard]] SlotId ofElements(DraftId node) const { return m_ports[node].elements; }

    void join(SlotId producer, SlotId consumer);

private:
    struct Ports {
        std::vector<SlotId> inputs;
        std::vector<SlotId> outputs;
        SlotId elements;
    };

    void addNode(const Node& node, DraftId id);

    IdVector<SlotId, TypeSlot> m_slots;
    IdVector<DraftId, Ports> m_ports;
};

/// The attributes of a node with another type in one slot.
AttrMap withType(const Node& node, const TypeSlot& slot, DataType type);

} // namespace jitscope
