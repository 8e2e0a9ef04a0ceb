#include "engine/formats/checkpoints/object_graph.h"

#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/stored_message.h"
#include "engine/formats/wire/fields.h"
#include "engine/formats/wire/value_decoder.h"

#include <jitscope/saved_model.pb.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace jitscope {
namespace {

using SavedObjects = proto::SavedObjectGraph;
using CheckpointObjects = proto::TrackableObjectGraph;

constexpr std::string_view objectsKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

template <typename Objects> bool holds(const Objects& objects, int id) { return id >= 0 && id < objects.nodes_size(); }

CheckpointObjects objectsOf(const Checkpoint& checkpoint) {
    CheckpointObjects objects;
    if (checkpoint.find(objectsKey) != nullptr) {
        if (const Literal stored = checkpoint.read(objectsKey); !stored.strings.empty()) {
            parseInto(objects, stored.strings.front());
        }
    }
    return objects;
}

/// The checkpoint's id of each saved object that it has. Objects are matched by the names that lead to them from the
/// root, since a checkpoint that was written later numbers them in its own way.
std::map<int, int> matchObjects(const SavedObjects& saved, const CheckpointObjects& stored) {
    std::map<int, int> matches;
    std::vector<std::pair<int, int>> found;
    const auto match = [&](int savedId, int storedId) {
        if (holds(saved, savedId) && holds(stored, storedId) && matches.emplace(savedId, storedId).second) {
            found.emplace_back(savedId, storedId);
        }
    };
    // By the owner's id, the id of a slot's variable (or noVariable for a child), and the name.
    constexpr int noVariable = -1;
    std::map<std::tuple<int, int, std::string_view>, int> references;
    for (int id = 0; id < stored.nodes_size(); ++id) {
        for (const auto& child : stored.nodes(id).children()) {
            references[{id, noVariable, child.local_name()}] = child.node_id();
        }
        for (const auto& slot : stored.nodes(id).slot_variables()) {
            references[{id, slot.original_variable_node_id(), slot.slot_name()}] = slot.slot_variable_node_id();
        }
    }
    const auto follow = [&](int savedId, int owner, int variable, std::string_view name) {
        if (const auto reference = references.find({owner, variable, name}); reference != references.end()) {
            match(savedId, reference->second);
        }
    };

    match(0, 0);
    for (std::size_t next = 0; next < found.size();) {
        const auto [savedId, storedId] = found[next++];
        for (const auto& child : saved.nodes(savedId).children()) {
            follow(child.node_id(), storedId, noVariable, child.local_name());
        }
    }
    for (const auto& [savedId, storedId] : std::exchange(found, {})) {
        for (const auto& slot : saved.nodes(savedId).slot_variables()) {
            if (const auto variable = matches.find(slot.original_variable_node_id()); variable != matches.end()) {
                follow(slot.slot_variable_node_id(), storedId, variable->second, slot.slot_name());
            }
        }
    }
    return matches;
}

/// The handles that the top-level calls pass for each saved variable, by its id.
std::map<int, std::vector<StoredId>> handlesOfVariables(const GraphOf<StoredId>& graph, const SavedObjects& saved) {
    std::map<std::string_view, const proto::SavedConcreteFunction*> functions;
    for (const SavedObjects::ConcreteFunctionsEntry& entry : saved.concrete_functions()) {
        functions[entry.key()] = &entry.value();
    }
    std::map<int, std::vector<StoredId>> handles;
    for (const Node& call : graph) {
        const auto function =
            call.is(OpFamily::PartitionedCall) ? functions.find(call.attr("f").asFunction().name) : functions.end();
        if (function == functions.end() ||
            std::cmp_greater(function->second->bound_inputs_size(), call.inputs.size())) {
            continue;
        }
        // The captures are the last inputs.
        auto input = call.inputs.end() - function->second->bound_inputs_size();
        for (const int id : function->second->bound_inputs()) {
            const StoredId handle = (input++)->node;
            if (handle && graph[handle].op == ops::VarHandleOp && holds(saved, id) && saved.nodes(id).has_variable()) {
                handles[id].push_back(handle);
            }
        }
    }
    return handles;
}

} // namespace

std::vector<CapturedVariable> capturedVariables(const StoredGraph& stored, const Checkpoint& checkpoint) {
    if (!stored.hasObjectGraph || !stored.message) {
        return {};
    }
    SavedObjects saved;
    parseInto(saved, wire::child(stored.message->metaGraph, proto::MetaGraphDef::kObjectGraphDefFieldNumber));
    const CheckpointObjects objects = objectsOf(checkpoint);
    const std::map<int, int> matches = matchObjects(saved, objects);

    std::vector<CapturedVariable> variables;
    for (auto& [id, handles] : handlesOfVariables(stored.graph, saved)) {
        const auto match = matches.find(id);
        if (match == matches.end()) {
            continue;
        }
        const auto& attributes = objects.nodes(match->second).attributes();
        const auto value = std::find_if(attributes.begin(), attributes.end(),
                                        [](const auto& attribute) { return attribute.name() == "VARIABLE_VALUE"; });
        if (value != attributes.end()) {
            variables.push_back({value->checkpoint_key(), std::move(handles)});
        }
    }
    return variables;
}

} // namespace jitscope
