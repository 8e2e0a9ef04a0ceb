#include "engine/explain/facts/liveness.h"

#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <set>

namespace jitscope {

bool isLive(const WrittenGraph& painted, const CompiledCode& code, const Fanout& fanout, WrittenId id,
            bool countsSizes) {
    std::set<Endpoint> seen;
    std::vector<Endpoint> open;
    const auto reach = [&](Endpoint tensor) {
        if (seen.insert(tensor).second) {
            open.push_back(tensor);
        }
    };
    const auto reachAll = [&](WrittenId node) {
        for (int port = 0; port < outputCount(painted.graph[node]); ++port) {
            reach({node, port});
        }
    };
    for (reachAll(id); !open.empty();) {
        const Endpoint tensor = open.back();
        open.pop_back();
        // Anything at the top level may be fetched.
        if (painted.functionOf(tensor.node).empty()) {
            return true;
        }
        for (const Use& use : fanout[tensor.node]) {
            const Node& consumer = painted.graph[use.consumer];
            const WrittenId call = painted.enclosingCall(use.consumer);
            if (use.isControl() || use.port != tensor.port || (consumer.def->isMetadataOp && !countsSizes)) {
                continue;
            }
            if (consumer.is(OpFamily::Retval) && call && !painted.graph[call].is(OpFamily::While)) {
                reach({call, static_cast<int>(consumer.attrs["index"].asInt())});
            } else if (consumer.is(OpFamily::Retval) && call && painted.graph[call].op == ops::StatelessWhile) {
                reachAll(call);
            } else if (consumer.is(OpFamily::Retval) || consumer.def->isStateful ||
                       code.unitOf[use.consumer] != code.unitOf[id]) {
                return true;
            } else {
                reachAll(use.consumer);
            }
        }
    }
    return false;
}

} // namespace jitscope
