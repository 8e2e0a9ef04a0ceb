#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/lower/lowering.h"
#include "engine/prepare/lower/placement.h"

namespace jitscope {
namespace {

/// Frames and colocation groups are named after nodes, so they get the call's prefix too.
void prefixReferences(Draft& draft, DraftId id, const std::string& prefix) {
    const Node& node = draft[id];
    if (node.is(OpFamily::Enter)) {
        draft.setAttr(id, "frame_name", AttrValue::ofString(prefix + node.attr("frame_name").asString()));
    }
    if (node.attrs["_class"]) {
        AttrList groups = node.attrs["_class"].asList();
        for (std::string& group : groups.strings) {
            if (group.starts_with(colocationPrefix)) {
                group.insert(colocationPrefix.size(), prefix);
            }
        }
        draft.setAttr(id, "_class", AttrValue::ofList(std::move(groups)));
    }
}

} // namespace

void Lowering::copyBody(DraftId call, BodyId body, DraftId start) {
    const Node& caller = m_draft[call];
    const std::string prefix = caller.name + '/';
    std::vector<WrittenId> copied;
    for (const WrittenId written : m_loadOrders[body]) {
        const Node& node = m_written.graph[written];
        if (node.is(OpFamily::Arg) || node.is(OpFamily::Retval)) {
            continue;
        }
        copyNode(written, concat(prefix, m_written.localName(written)));
        copied.push_back(written);
        const DraftId id = m_draft.standInFor(written);
        prefixReferences(m_draft, id, prefix);
        if (caller.is(OpFamily::FunctionCall) || node.device.empty()) {
            m_draft.setDevice(id, caller.device);
        } else {
            m_draft.setDevice(id, completedDevice(node.device, caller.device));
        }
        const bool isCall = node.is(OpFamily::PartitionedCall) || node.is(OpFamily::FunctionCall);
        if (node.controlInputs.empty() && (node.inputs.empty() || isCall)) {
            m_draft.addControl(id, start);
        }
    }
    for (const WrittenId written : copied) {
        copyEdges(written);
    }
}

void Lowering::inlineCall(DraftId call, BodyId body, Remains remains) {
    const Node& caller = m_draft[call];
    const Body& called = m_written.bodies[body];
    const bool isPartitioned = caller.is(OpFamily::PartitionedCall);
    const auto named = [&](std::string_view role) { return newName(concat("Func/", caller.name, '/', role)); };
    const auto addBoundary = [&](std::string_view role, WrittenId written, Endpoint input) {
        const DraftId id = addRelay(call, codes::inlineCall, named(role), ops::Identity, {input}, typeOf(written));
        m_draft.setOrigin(id, {.written = written, .rewrite = codes::inlineCall});
        m_draft.adopt(written, id);
        m_draft.note(id, Outcome::Kind::Inlined, codes::inlineCall);
        m_draft.marks(id).colocated = isPartitioned;
        if (isPartitioned) {
            m_draft.setDevice(id, role == "input" ? m_draft[input.node].device : std::string());
        }
        return id;
    };

    DraftId start;
    if (!caller.controlInputs.empty()) {
        start = m_draft.derive(call, codes::inlineCall, named("input_control_node"), ops::NoOp);
        m_draft.setControls(start, idsAs<DraftId>(caller.controlInputs));
    }
    for (std::size_t i = 0; i < called.args.size(); ++i) {
        m_draft.addControl(addBoundary("input", called.args[i], caller.inputs[i]), start);
    }
    copyBody(call, body, start);
    std::vector<Endpoint> outputs;
    for (const WrittenId result : called.results) {
        const Endpoint returned = m_written.graph[result].inputs.front();
        outputs.push_back({addBoundary("output", result, {m_draft.standInFor(returned.node), returned.port})});
    }

    DraftId done;
    if (remains != Remains::Nothing || m_draft.controlUseCount(call) > 0 || m_draft.uses(call).empty()) {
        done = m_draft.derive(call, codes::inlineCall, named("output_control_node"), ops::NoOp);
        if (isPartitioned) {
            for (const WrittenId control : called.controlResults) {
                m_draft.addControl(done, m_draft.standInFor(control));
            }
        } else {
            for (const Endpoint output : outputs) {
                m_draft.addControl(done, output.node);
            }
        }
        if (m_draft[done].controlInputs.empty()) {
            m_draft.addControl(done, start);
        }
    }
    replace(call, codes::inlineCall, outputs, done, remains);
}

} // namespace jitscope
