#include "engine/explain/questions/node_search.h"

#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"

#include <algorithm>

namespace jitscope {

NamedNode findNamedNode(const Prediction& prediction, std::string_view name) {
    const WrittenGraph& written = *prediction.written;
    const std::string_view wanted = TensorName::parse(name).node;
    if (const WrittenId id = written.graph.find(wanted)) {
        return {.painted = id};
    }
    if (const RewrittenId id = prediction.graph.find(wanted)) {
        const WrittenId origin = prediction.graph[id].origin.written;
        const bool isOnlyRenamed = prediction.fates.contains(origin) && prediction.fates[origin].node == id;
        return {.painted = origin, .rewritten = isOnlyRenamed ? RewrittenId() : id};
    }

    const std::string ending = concat('/', wanted);
    std::vector<WrittenId> matches;
    std::vector<std::string_view> localNames;
    for (const WrittenId id : written.graph.ids()) {
        localNames.push_back(written.localName(id));
        if (written.graph[id].name.ends_with(ending)) {
            matches.push_back(id);
        }
    }
    // A SavedModel often holds a second copy of the model that the entry never runs.
    const auto isIdle = [&](WrittenId id) { return prediction.fates[id].kind == Fate::Kind::Pruned; };
    if (!std::ranges::all_of(matches, isIdle)) {
        std::erase_if(matches, isIdle);
    }
    if (matches.size() == 1) {
        return {.painted = matches.front()};
    }
    if (matches.empty()) {
        const std::string_view nearest = nearestName(wanted, localNames);
        throw Error(Error::Kind::Usage, concat("no node is named '", name, '\'',
                                               nearest.empty() ? "" : concat("; did you mean '", nearest, "'?")));
    }
    std::vector<std::string> paths;
    std::ranges::transform(matches, std::back_inserter(paths), [&](WrittenId id) { return written.graph[id].name; });
    throw Error(Error::Kind::Usage, concat('\'', name, "' names several nodes: ", listed(std::move(paths))));
}

} // namespace jitscope
