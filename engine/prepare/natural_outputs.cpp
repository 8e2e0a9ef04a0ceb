#include "engine/prepare/natural_outputs.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/load_order.h"
#include "engine/graph/structure/look_ahead.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope {
namespace {

struct Role {
    /// It saves, restores, initializes or logs, or follows from a node that does.
    bool isHousekeeping = false;
    /// It depends on an input of the model or on the value of a variable.
    bool varies = false;
    int loopDepth = 0;
};

bool keepsHouse(const Node& node) {
    const std::string& function = node.attrs["f"].asFunction().name;
    return node.is(traits::housekeeping) || function.find("_traced_save_") != std::string::npos ||
           function.find("_traced_restore_") != std::string::npos;
}

PerNode<Role> rolesOf(const Graph& graph) {
    PerNode<Role> roles(graph.size());
    visitLookingAhead(graph, loadOrder(graph), [&](NodeId id) {
        const Node& node = graph[id];
        Role& role = roles[id];
        role.varies = node.is(traits::feedPoint) || node.is(OpFamily::Arg) || node.is(traits::variable);
        role.isHousekeeping = keepsHouse(node);
        forEachProducer(node, [&](NodeId from) {
            role.varies = role.varies || roles[from].varies;
            role.loopDepth = std::max(role.loopDepth, roles[from].loopDepth);
        });
        role.loopDepth += (node.is(OpFamily::Enter) ? 1 : 0) - (node.is(OpFamily::Exit) ? 1 : 0);
        const auto isChore = [&](NodeId from) { return from && roles[from].isHousekeeping; };
        if (node.is(traits::assignment) && node.inputs.size() == 2 && node.inputs[0].node && node.inputs[1].node) {
            // Python names an initializer after its variable.
            role.isHousekeeping =
                !roles[node.inputs[1].node].varies || node.name == graph[node.inputs[0].node].name + "/Assign";
        }
        role.isHousekeeping = role.isHousekeeping || std::ranges::any_of(node.inputs, isChore, &Endpoint::node) ||
                              (!node.controlInputs.empty() && std::ranges::all_of(node.controlInputs, isChore));
    });
    return roles;
}

/// An end that Python leaves behind whether or not anyone wants it.
bool isLeftover(const Graph& graph, const Node& node) {
    const NodeId first = node.inputs.empty() ? NodeId() : node.inputs.front().node;
    if (node.is(OpFamily::Identity) || node.op == ops::ReadVariableOp) {
        return first && (graph[first].is(traits::variable) || graph[first].is(OpFamily::Switch) ||
                         node.name.ends_with("/pred_id") || graph[first].is(traits::feedPoint));
    }
    return node.is(OpFamily::Exit) || node.is(OpFamily::Switch) || node.is(OpFamily::Constant) ||
           node.is(traits::variable) || node.is(traits::feedPoint) ||
           (node.op == ops::NoOp && node.controlInputs.empty());
}

} // namespace

std::vector<NodeId> naturalOutputs(const Graph& graph) {
    const PerNode<Role> roles = rolesOf(graph);
    std::vector<bool> isNeeded(graph.size());
    for (const Node& node : graph) {
        if (!node.is(traits::summary)) {
            forEachProducer(node, [&](NodeId producer) { isNeeded[producer.index()] = true; });
        }
    }
    // From the most to the least likely.
    std::array<std::vector<NodeId>, 3> ends;
    for (const NodeId id : graph.ids()) {
        if (!isNeeded[id.index()] && roles[id].loopDepth <= 0) {
            ends.at(roles[id].isHousekeeping ? 2 : isLeftover(graph, graph[id]) ? 1 : 0).push_back(id);
        }
    }
    if (ends[0].empty()) {
        ends[0] = std::move(ends[1]);
        ends[0].insert(ends[0].end(), ends[2].begin(), ends[2].end());
        std::ranges::sort(ends[0]);
    }
    return std::move(ends[0]);
}

} // namespace jitscope
