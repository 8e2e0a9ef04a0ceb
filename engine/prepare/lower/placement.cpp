#include "engine/prepare/lower/placement.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/device.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope {
namespace {

class Placer {
public:
    explicit Placer(Draft& draft)
        : m_draft(draft), m_nodes(draft.nodes()),
          m_default(DeviceName::local(std::string(draft.machine().defaultDevice().name))),
          m_defaultName(m_default.toString()) {}

    void run() {
        std::vector<DraftId> unsettled = m_nodes;
        std::erase_if(unsettled, [&](DraftId id) { return m_draft[id].device == m_defaultName; });
        const bool isUniform =
            m_default.type == m_draft.machine().host().name && std::ranges::all_of(unsettled, [&](DraftId id) {
                return m_draft[id].device.empty() || fullName(m_draft[id].device) == m_defaultName;
            });
        if (isUniform) {
            for (const DraftId id : unsettled) {
                m_draft.setDevice(id, m_defaultName);
            }
            return;
        }
        formGroups();
        placeGroups();
    }

private:
    struct Group {
        DraftId parent;
        const std::string* request = nullptr;
        bool needsHost = false;
        bool isAlone = true;
    };

    /// A malformed name stays, so that clustering reports it.
    const std::string& fullName(const std::string& requested) {
        const auto [entry, isNew] = m_fullNames.try_emplace(requested);
        if (isNew) {
            const std::optional<DeviceName> name = DeviceName::parse(requested);
            entry->second = name ? name->completedFrom(m_default).toString() : requested;
        }
        return entry->second;
    }

    DraftId rootOf(DraftId id) {
        while (m_groups[id].parent) {
            const DraftId parent = m_groups[id].parent;
            if (m_groups[parent].parent) {
                m_groups[id].parent = m_groups[parent].parent;
            }
            id = parent;
        }
        return id;
    }

    void tie(DraftId first, DraftId second) {
        first = rootOf(first);
        second = rootOf(second);
        if (first != second) {
            m_groups[second].parent = first;
            m_groups[first].isAlone = false;
        }
    }

    /// Ties each node to the first node of a name that it asks for. Where there is none, those that ask go together.
    void tieByName() {
        // Only the names asked for are indexed, since they are few.
        std::unordered_map<std::string_view, DraftId> anchors;
        std::vector<std::pair<DraftId, std::string_view>> requests;
        for (const DraftId id : m_nodes) {
            for (const std::string_view group : m_draft[id].attrs["_class"].asList().strings) {
                if (group.starts_with(colocationPrefix)) {
                    requests.emplace_back(id, group.substr(colocationPrefix.size()));
                    anchors.try_emplace(requests.back().second);
                }
            }
        }
        for (const DraftId id : m_nodes) {
            if (const auto wanted = anchors.find(m_draft[id].name); wanted != anchors.end() && !wanted->second) {
                wanted->second = id;
            }
        }
        for (const auto& [id, name] : requests) {
            DraftId& anchor = anchors.at(name);
            anchor = anchor ? anchor : id;
            tie(anchor, id);
        }
    }

    void formGroups() {
        m_groups.resize(m_draft.idLimit());
        tieByName();
        for (const DraftId id : m_nodes) {
            const Node& node = m_draft[id];
            // A call can take resources from several devices.
            if (node.is(OpFamily::PartitionedCall)) {
                continue;
            }
            for (const Endpoint input : node.inputs) {
                const DataType type = outputType(m_draft[input.node], input.port);
                if (input.node && (type == DataType::Resource || isReference(type) || m_draft.marks(id).colocated)) {
                    tie(input.node, id);
                }
                if (m_draft.marks(id).colocated) {
                    break;
                }
            }
        }
        for (const DraftId id : m_nodes) {
            Group& group = m_groups[rootOf(id)];

            if (group.request == nullptr && !m_draft[id].device.empty()) {
                group.request = &fullName(m_draft[id].device);
            }
        }
        for (const DraftId id : m_nodes) {
            Group& group = m_groups[rootOf(id)];
            const DeviceType& device = group.request != nullptr ? m_draft.machine().deviceNamed(*group.request)
                                                                : m_draft.machine().defaultDevice();
            group.needsHost = group.needsHost || !device.canRun(m_draft[id]);
        }
    }

    /// The device that all consumers of a node have, or null.
    [[nodiscard]] const std::string* deviceOfConsumers(DraftId id) const {
        const std::string* device = nullptr;
        for (const Draft::Use use : m_draft.uses(id)) {
            if (device != nullptr && *device != m_draft[use.consumer].device) {
                return nullptr;
            }
            device = &m_draft[use.consumer].device;
        }
        return device;
    }

    void placeGroups() {
        std::vector<DraftId> followers;
        for (const DraftId id : m_nodes) {
            const Group& group = m_groups[rootOf(id)];
            std::string device = group.request != nullptr ? *group.request : m_defaultName;
            if (std::optional<DeviceName> name = group.needsHost ? DeviceName::parse(device) : std::nullopt) {
                name->type = m_draft.machine().host().name;
                name->index = 0;
                device = name->toString();
            }
            m_draft.setDevice(id, device);
            if (group.isAlone && group.request == nullptr && !group.needsHost) {
                followers.push_back(id);
            }
        }
        for (const DraftId id : followers) {
            const Node& node = m_draft[id];
            if ((node.is(traits::shapeQuery) || node.op == ops::Identity) && m_draft.producer(id, 0)) {
                m_draft.setDevice(id, m_draft[m_draft.producer(id, 0)].device);
            }
        }
        for (const DraftId id : followers) {
            if (m_draft[id].inputs.empty() && outputCount(m_draft[id]) == 1) {
                if (const std::string* device = deviceOfConsumers(id)) {
                    m_draft.setDevice(id, *device);
                }
            }
        }
    }

    Draft& m_draft;
    std::vector<DraftId> m_nodes;
    DeviceName m_default;
    std::string m_defaultName;
    std::unordered_map<std::string, std::string> m_fullNames;
    IdVector<DraftId, Group> m_groups;
};

} // namespace

std::string completedDevice(const std::string& requested, const std::string& outer) {
    const std::optional<DeviceName> name = DeviceName::parse(requested);
    const std::optional<DeviceName> outerName = DeviceName::parse(outer);
    return name && outerName ? name->completedFrom(*outerName).toString() : requested;
}

void place(Draft& draft) { Placer(draft).run(); }

} // namespace jitscope
