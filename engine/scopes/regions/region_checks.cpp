#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/painting.h"
#include "engine/scopes/paths.h"
#include "engine/scopes/regions/site.h"

#include <algorithm>
#include <map>

namespace jitscope {
namespace {

const std::string& regionOf(const Node& node) { return node.attrs[paintAttrs::region].asString(); }

Notice errorAt(Code code, WrittenId node, std::string message, std::vector<WrittenId> related = {}) {
    return {.code = code,
            .severity = Severity::Error,
            .message = std::move(message),
            .node = node,
            .related = std::move(related)};
}

Notice nestingAt(const GraphOf<WrittenId>& graph, WrittenId id, std::string_view outer) {
    return errorAt(codes::regionNested, id,
                   concat("XLA compiled computations cannot be nested: '", graph[id].name, "' belongs to region '",
                          regionOf(graph[id]), "', and would be inside ", outer));
}

std::optional<Notice> refInputOf(const GraphOf<WrittenId>& graph, WrittenId id) {
    for (const Endpoint input : graph[id].inputs) {
        if (input.node && isReference(outputType(graph[input.node], input.port))) {
            return errorAt(codes::regionRefInput, id,
                           concat("Non-resource Variables are not supported inside XLA computations: '", graph[id].name,
                                  "' reads '", graph[input.node].name, '\''),
                           {input.node});
        }
    }
    return std::nullopt;
}

WrittenId enclosingCallInRegion(const WrittenGraph& written, WrittenId id) {
    do {
        id = written.enclosingCall(id);
    } while (id && regionOf(written.graph[id]).empty());
    return id;
}

/// Feeds and variables belong to the caller of a region.
bool isBoundary(const Node& node) {
    return node.is(OpFamily::Arg) || node.is(OpFamily::Retval) || node.is(traits::feedPoint) ||
           node.is(traits::variable) || (node.is(OpFamily::Identity) && outputType(node, 0) == DataType::Resource);
}

class RegionPlanner {
public:
    explicit RegionPlanner(regions::Site& site)
        : m_site(site), m_written(site.written), m_graph(site.written.graph), m_inside(site.inside) {}

    RegionPlan plan(std::string_view name, std::span<const WrittenId> selection, bool seeksDetour) {
        chooseMembers(selection);
        if (m_members.empty()) {
            return {.refusal = errorAt(codes::regionNotOneUnit, {}, "the selection has no op to compile")};
        }
        for (const WrittenId id : m_members) {
            if (std::optional<Notice> refusal = objectionTo(id)) {
                return {.refusal = std::move(refusal)};
            }
        }
        if (std::optional<Notice> refusal = nameClash(name)) {
            return {.refusal = std::move(refusal)};
        }
        return {.members = m_members, .refusal = seeksDetour ? detour() : std::nullopt};
    }

private:
    void chooseMembers(std::span<const WrittenId> selection) {
        std::vector<WrittenId> chosen;
        for (const WrittenId id : selection) {
            if (m_written.bodyOf.contains(id) && !isBoundary(m_graph[id]) && !m_inside[id]) {
                m_inside[id] = true;
                chosen.push_back(id);
            }
        }
        std::ranges::sort(chosen);
        for (const WrittenId id : chosen) {
            // A constant that others read too would only tie them to the region, which gets a copy or an input.
            const auto readsFromOutside = [&](const Use& use) { return !m_inside[use.consumer]; };
            if (m_inside[id] && m_graph[id].is(OpFamily::Constant) && regionOf(m_graph[id]).empty() &&
                std::ranges::any_of(m_site.usesOf(id), readsFromOutside)) {
                m_inside[id] = false;
            }
            if (m_inside[id]) {
                m_members.push_back(id);
                forEachNodeBelow(m_written, id, [&](WrittenId inner) {
                    m_inside[inner] = false;
                    return true;
                });
            }
        }
    }

    [[nodiscard]] std::optional<Notice> objectionTo(WrittenId id) const {
        const Node& node = m_graph[id];
        if (const WrittenId first = m_members.front(); m_written.bodyOf[id] != m_written.bodyOf[first]) {
            return errorAt(codes::regionNotOneUnit, id,
                           concat('\'', m_graph[first].name, "' and '", node.name,
                                  "' are in different functions; select nodes of one, or the call around the other"),
                           {first});
        }
        WrittenId taken = regionOf(node).empty() ? enclosingCallInRegion(m_written, id) : id;
        forEachNodeBelow(m_written, id, [&](WrittenId inner) {
            taken = taken || regionOf(m_graph[inner]).empty() ? taken : inner;
            return !taken;
        });
        if (taken) {
            return nestingAt(m_graph, taken, "or around the new one");
        }
        if (!node.def->isRegistered) {
            return errorAt(codes::regionUnsupportedOp, id,
                           concat("the op ", node.op, " of '", node.name, "' is not registered"));
        }
        if (const auto [producer, consumer] = variantEdgeAt(id); producer) {
            Notice notice =
                errorAt(codes::regionNotOneUnit, id,
                        concat("a tensor list or another variant cannot enter or leave compiled code, as one "
                               "would from '",
                               m_graph[producer].name, "' to '", m_graph[consumer].name, '\''));
            notice.path = {producer, consumer};
            return notice;
        }
        return refInputOf(m_graph, id);
    }

    /// The ends of an edge that carries a variant between a member and the outside; invalid if there is none.
    [[nodiscard]] std::pair<WrittenId, WrittenId> variantEdgeAt(WrittenId id) const {
        for (const auto [producer, port] : m_graph[id].inputs) {
            if (producer && !m_inside[producer] && outputType(m_graph[producer], port) == DataType::Variant) {
                return {producer, id};
            }
        }
        for (const Use& use : m_site.usesOf(id)) {
            if (!m_inside[use.consumer] && outputType(m_graph[id], use.port) == DataType::Variant) {
                return {id, use.consumer};
            }
        }
        return {};
    }

    [[nodiscard]] std::optional<Notice> nameClash(std::string_view name) const {
        for (const WrittenId id :
             IdRange<WrittenId>(m_site.regionNames.contains(std::string(name)) ? m_graph.size() : 0)) {
            if (regionOf(m_graph[id]) == name) {
                return errorAt(codes::regionNotOneUnit, id, "the model already has a region of that name");
            }
        }
        return std::nullopt;
    }

    /// The shortest path that leaves the members and returns. Another region runs as one node, so a path may enter it
    /// at one node and leave at any other.
    [[nodiscard]] std::optional<Notice> detour() const {
        std::map<std::string_view, std::vector<WrittenId>> otherRegions;
        for (const WrittenId id : m_written.bodies[m_written.bodyOf[m_members.front()]].nodes) {
            if (const std::string& region = regionOf(m_graph[id]); !region.empty()) {
                otherRegions[region].push_back(id);
            }
        }
        IdVector<WrittenId, WrittenId> cameFrom(m_graph.size());
        std::vector<WrittenId> queue = m_members;
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const WrittenId id = queue[next];
            const auto reach = [&](WrittenId other) {
                if (!m_inside[other] && !cameFrom[other]) {
                    cameFrom[other] = id;
                    queue.push_back(other);
                }
            };
            // A loop's back edge belongs to the next iteration.
            for (const Use& use :
                 m_graph[id].is(OpFamily::NextIteration) ? std::span<const Use>() : m_site.usesOf(id)) {
                if (m_inside[use.consumer] && !m_inside[id]) {
                    return refusalFor(use.consumer, id, cameFrom);
                }
                reach(use.consumer);
            }
            if (auto region = otherRegions.extract(regionOf(m_graph[id]))) {
                std::ranges::for_each(region.mapped(), reach);
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] Notice refusalFor(WrittenId reentry, WrittenId last,
                                    const IdVector<WrittenId, WrittenId>& cameFrom) const {
        std::vector<WrittenId> path{reentry};
        for (WrittenId id = last; id; id = cameFrom[id]) {
            path.push_back(id);
        }
        std::ranges::reverse(path);
        Notice notice = errorAt(codes::regionNotOneUnit, path[1],
                                concat("the nodes cannot run as one unit: a path leaves them at '",
                                       m_graph[path[0]].name, "', passes through '", m_graph[path[1]].name, '\'',
                                       path.size() > 3 ? concat(" and ", counted(path.size() - 3, "more node")) : "",
                                       " and comes back at '", m_graph[reentry].name, '\''));
        notice.path = std::move(path);
        return notice;
    }

    regions::Site& m_site;
    const WrittenGraph& m_written;
    const GraphOf<WrittenId>& m_graph;
    IdVector<WrittenId, bool>& m_inside;
    std::vector<WrittenId> m_members;
};

Notice unsupportedOpsOf(const GraphOf<WrittenId>& graph, const std::vector<WrittenId>& nodes) {
    constexpr std::size_t maxListed = 5;
    std::vector<std::string> listed;
    for (const WrittenId id : std::span(nodes).first(std::min(maxListed, nodes.size()))) {
        listed.push_back(concat(graph[id].op, " (", graph[id].name, ')'));
    }
    return {.code = codes::regionUnsupportedOp,
            .message = concat("region '", regionOf(graph[nodes[0]]), "' has ",
                              counted(nodes.size(), "unsupported operation"), ": ", join(listed, ", "),
                              nodes.size() > maxListed ? concat(" and ", nodes.size() - maxListed, " more") : ""),
            .node = nodes[0],
            .related = {nodes.begin() + 1, nodes.end()}};
}

void checkOutputsOf(const GraphOf<WrittenId>& graph, WrittenId id, std::span<const Use> uses,
                    std::vector<Notice>& notices) {
    for (const Use& use : uses) {
        const Node& consumer = graph[use.consumer];
        if (!use.isControl() && regionOf(consumer).empty() && consumer.op != ops::XlaClusterOutput) {
            notices.push_back(errorAt(codes::regionUndeclaredOutput, id,
                                      concat("Undeclared output of XLA computation. Region '", regionOf(graph[id]),
                                             "' does not return what this edge reads: ", graph[id].name, ':', use.port,
                                             " -> ", consumer.name, ':', use.input),
                                      {use.consumer}));
            notices.back().path = {id, use.consumer};
            return;
        }
    }
}

} // namespace

RegionPlan regions::plan(Site& site, std::string_view name, std::span<const WrittenId> selection, bool seeksDetour) {
    RegionPlan result = RegionPlanner(site).plan(name, selection, seeksDetour);
    for (const WrittenId id : selection) {
        if (site.inside.contains(id)) {
            site.inside[id] = false;
        }
    }
    return result;
}

std::vector<Notice> checkRegions(const WrittenGraph& written) {
    const GraphOf<WrittenId>& graph = written.graph;
    std::vector<Notice> notices;
    std::optional<Fanout> fanout;
    std::map<std::pair<BodyId, std::string_view>, std::vector<WrittenId>> unsupportedByRegion;
    for (const WrittenId id : graph.ids()) {
        const Node& node = graph[id];
        const std::string& region = regionOf(node);
        if (region.empty()) {
            continue;
        }
        const auto [unsupported, isFirstNode] = unsupportedByRegion.try_emplace({written.bodyOf[id], region});
        if (const WrittenId call = isFirstNode ? enclosingCallInRegion(written, id) : WrittenId()) {
            notices.push_back(nestingAt(graph, id, concat("region '", regionOf(graph[call]), '\'')));
            notices.back().related = {call};
        }
        if (node.op == ops::Placeholder) {
            notices.push_back(errorAt(codes::regionDeniedOp, id,
                                      concat("the Placeholder '", node.name, "' is inside region '", region,
                                             "', where it cannot be fed; running fails if it is used")));
        } else if (node.is(traits::unsupportedInRegion)) {
            unsupported->second.push_back(id);
        }
        if (std::optional<Notice> notice = refInputOf(graph, id)) {
            notices.push_back(std::move(*notice));
        }
        if (!fanout) {
            fanout.emplace(graph);
        }
        checkOutputsOf(graph, id, (*fanout)[id], notices);
    }
    for (const auto& [region, nodes] : unsupportedByRegion) {
        if (!nodes.empty()) {
            notices.push_back(unsupportedOpsOf(graph, nodes));
        }
    }
    return notices;
}

} // namespace jitscope
