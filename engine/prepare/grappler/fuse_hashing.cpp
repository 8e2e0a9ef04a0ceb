#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

namespace jitscope {

void fuseHashing(Draft& draft, DraftId id) {
    const DraftId text = draft.producer(id, 0);
    const Node& printer = draft[text];
    const Endpoint numbers = draft.input(text, 0);
    const DataType type = typeAttr(printer);
    if (printer.op != ops::AsString || !isLink(draft, text) || draft.hasControlEdges(id) || !numbers.node ||
        !isInteger(type) || isUnsigned(type) || printer.attr("width").asInt() != -1 ||
        !printer.attr("fill").asString().empty()) {
        return;
    }
    draft.become(id, codes::fuseHashing, ops::_TensorToHashBucketFast,
                 AttrMap({{"T", AttrValue::ofType(type)}, {"num_buckets", draft[id].attr("num_buckets")}}));
    draft.setInputs(id, {numbers});
    draft.setDevice(id, draft[numbers.node].device);
    draft.note(id, Outcome::Kind::Fused, codes::fuseHashing);
    draft.remove(text, Outcome::Kind::Fused, codes::fuseHashing, id);
}

} // namespace jitscope
