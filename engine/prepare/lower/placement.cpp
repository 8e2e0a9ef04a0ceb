#include "engine/prepare/lower/placement.h"

#include "engine/graph/device.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/lower/colocation.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace jitscope {
namespace {

using Kind = DeviceType::Kind;

std::string localName(const DeviceType& type) { return DeviceName::local(std::string(type.name)).toString(); }

/// Has no data input and one output, like a constant.
bool isGenerator(const Node& node) {
    return node.inputs.empty() && outputCount(node) == 1 && !isReference(outputType(node, 0));
}

class Placer {
public:
    Placer(Draft& draft, Loader loader)
        : m_draft(draft), m_loader(loader), m_machine(draft.machine()), m_nodes(draft.nodes()),
          m_default(&*m_names.insert(localName(m_machine.defaultDevice())).first) {}

    void run() {
        std::vector<DraftId> unsettled = m_nodes;
        std::erase_if(unsettled, [&](DraftId id) { return m_draft[id].device == *m_default; });
        const bool isUniform = m_machine.target == Target::Cpu && std::ranges::all_of(unsettled, [&](DraftId id) {
                                   return m_draft[id].device.empty() || fullName(m_draft[id].device) == m_default;
                               });
        if (!isUniform) {
            chooseDevices();
        }
        for (const DraftId id : isUniform ? unsettled : m_nodes) {
            m_draft.setDevice(id, isUniform ? *m_default : *m_chosen[id]);
        }
    }

private:
    /// Equal names are one pointer.
    using Name = const std::string*;

    /// The first device of a type, in the same task.
    Name movedTo(const DeviceType& type, Name device) {
        Name& moved = m_moved[{&type, device}];
        if (moved == nullptr) {
            DeviceName name = DeviceName::parse(*device).value_or(DeviceName());
            name.type = type.name;
            name.index = 0;
            moved = &*m_names.insert(name.toString()).first;
        }
        return moved;
    }

    /// A malformed name stays, so that clustering reports it.
    Name fullName(const std::string& requested) {
        Name& full = m_fullNames[requested];
        if (full == nullptr) {
            full = &*m_names.insert(completedDevice(requested, *m_default)).first;
            if (m_machine.target == Target::Cpu && kindOf(full) == Kind::Gpu) {
                full = movedTo(m_machine.host(), full);
            }
        }
        return full;
    }

    Kind kindOf(Name device) {
        const auto [entry, isNew] = m_kinds.try_emplace(device);
        if (isNew) {
            entry->second = m_machine.deviceNamed(*device).kind;
        }
        return entry->second;
    }

    /// `nearby` is the device of a neighbour that the group would like to be with, or null.
    Name deviceFor(const Colocation& group, Name nearby) {
        const bool isFree = group.request == nullptr && (!group.isFirm || nearby == nullptr);
        const Name wanted = group.request != nullptr ? group.request : isFree && nearby != nullptr ? nearby : m_default;
        // A function prefers its own device to all others, but its resources were made outside it.
        const bool yields =
            isFree && nearby == nullptr && group.prefersHost && (group.isFirm || m_loader == Loader::Session);
        if (kindOf(wanted) == Kind::Gpu && (!group.fitsGpu || (yields && group.fitsHost))) {
            return movedTo(m_machine.host(), wanted);
        }
        const bool needsGpu = kindOf(wanted) == Kind::Cpu && !group.fitsHost && group.fitsGpu;
        return needsGpu ? movedTo(m_machine.defaultDevice(), wanted) : wanted;
    }

    /// Where a node that looks at no elements finds its input; null for any other node.
    [[nodiscard]] Name deviceOfInput(DraftId id) const {
        const Node& node = m_draft[id];
        const DraftId producer = m_draft.producer(id, 0);
        const auto requestOf = [&](DraftId other) {
            return m_draft[other].is(OpFamily::Arg) ? nullptr : m_requests[other];
        };
        const bool isLoneIdentity = producer && node.is(OpFamily::Identity) && node.controlInputs.empty() &&
                                    m_draft.uses(id).size() == 1 &&
                                    requestOf(producer) == requestOf(m_draft.uses(id).front().consumer);
        return producer && (isLoneIdentity || node.is(traits::shapeQuery)) ? m_chosen[producer] : nullptr;
    }

    /// The device that all consumers of a node have, or null.
    [[nodiscard]] Name deviceOfConsumers(DraftId id) const {
        const std::span<const Draft::Use> uses = m_draft.uses(id);
        const auto deviceOf = [&](Draft::Use use) { return m_chosen[use.consumer]; };
        const Name device = uses.empty() ? nullptr : deviceOf(uses.front());
        return std::ranges::count(uses, device, deviceOf) == std::ssize(uses) ? device : nullptr;
    }

    /// The first node of a group to be placed decides for all of it.
    void chooseDevices() {
        m_requests.resize(m_draft.idLimit());
        m_chosen.resize(m_draft.idLimit());
        for (const DraftId id : m_nodes) {
            m_requests[id] = m_draft[id].device.empty() ? nullptr : fullName(m_draft[id].device);
        }
        Colocations groups(m_draft, m_requests);
        IdVector<DraftId, Name> byLeader(m_draft.idLimit());
        const auto choose = [&](DraftId id, Name nearby) {
            Name& shared = byLeader[groups.leaderOf(id)];
            m_chosen[id] = shared = shared != nullptr ? shared : deviceFor(groups.groupOf(id), nearby);
        };
        std::vector<DraftId> generators;
        for (const DraftId id : m_nodes) {
            if (isGenerator(m_draft[id]) && !m_draft[id].is(OpFamily::Arg)) {
                generators.push_back(id);
            } else {
                choose(id, deviceOfInput(id));
            }
        }
        for (const DraftId id : generators) {
            choose(id, deviceOfConsumers(id));
        }
    }

    Draft& m_draft;
    Loader m_loader;
    const Machine& m_machine;
    std::vector<DraftId> m_nodes;
    std::unordered_set<std::string> m_names;
    Name m_default;
    std::unordered_map<std::string, Name> m_fullNames;
    std::unordered_map<Name, Kind> m_kinds;
    std::map<std::pair<const DeviceType*, Name>, Name> m_moved;
    IdVector<DraftId, Name> m_requests;
    IdVector<DraftId, Name> m_chosen;
};

} // namespace

std::string completedDevice(const std::string& requested, const std::string& outer) {
    const std::optional<DeviceName> name = DeviceName::parse(requested);
    const std::optional<DeviceName> outerName = DeviceName::parse(outer);
    return name && outerName ? name->completedFrom(*outerName).toString() : requested;
}

void pinFunctionEnds(Draft& draft) {
    const Machine& machine = draft.machine();
    if (machine.target == Target::Cpu) {
        return;
    }
    // Producers come first, so a result that is an argument finds that pinned.
    for (const DraftId id : draft.nodes()) {
        const Node& node = draft[id];
        const DataType type = node.attrs["T"].asType();
        if (node.is(OpFamily::Arg) && node.device.empty() && type != DataType::Resource) {
            const bool isOnHost = type == DataType::Int32 || type == DataType::String;
            draft.setDevice(id, localName(isOnHost ? machine.host() : machine.defaultDevice()));
        } else if (node.is(OpFamily::Retval) && node.device.empty()) {
            DraftId source = draft.producer(id, 0);
            while (draft[source].device.empty() && draft[source].is(OpFamily::Identity)) {
                source = draft.producer(source, 0);
            }
            draft.setDevice(id, draft[source].device);
        }
    }
}

void pinSessionEnds(Draft& draft) {
    if (draft.machine().target == Target::Cpu) {
        return;
    }
    for (const DraftId id : draft.nodes()) {
        if (draft[id].is(OpFamily::Arg) || draft[id].is(OpFamily::Retval)) {
            draft.setDevice(id, localName(draft.machine().host()));
        }
    }
}

void place(Draft& draft, Loader loader) { Placer(draft, loader).run(); }

} // namespace jitscope
