#include "engine/cluster/lowered_callee.h"

#include "engine/graph/ops/traits.h"
#include "engine/graph/xla_marks.h"
#include "engine/scopes/paths.h"

namespace jitscope {
namespace {

bool isForXla(const Node& node) {
    return node.attrs[paintAttrs::mustCompile].isTrue() || node.attrs[paintAttrs::region];
}

} // namespace

void markLoweredCallees(const WrittenGraph& written, GraphOf<RewrittenId>& graph) {
    for (const RewrittenId id : graph.ids()) {
        Node& call = graph[id];
        if (!call.is(OpFamily::PartitionedCall) || !call.origin.written || isForXla(call)) {
            continue;
        }
        bool isLowered = false;
        forEachNodeBelow(written, call.origin.written, [&](WrittenId below) {
            const Node& node = written.graph[below];
            isLowered = isLowered || (node.is(traits::functionalControl) && !isForXla(node) &&
                                      node.attrs["_lower_using_switch_merge"].isTrue());
            return !isLowered && !isForXla(node);
        });
        if (isLowered) {
            call.attrs.set(loweredCalleeAttr, AttrValue::ofBool(true));
        }
    }
}

} // namespace jitscope
