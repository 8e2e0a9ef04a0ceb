#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/lower/lowering.h"

#include <algorithm>

namespace jitscope {
namespace {

/// The positions of the loop's variables. A resource that the body hands back unchanged is a constant of the loop.
std::vector<std::size_t> changingInputs(const GraphOf<WrittenId>& graph, const Body& body) {
    std::vector<std::size_t> changing;
    for (std::size_t i = 0; i < body.args.size(); ++i) {
        WrittenId source = graph[body.results[i]].inputs.front().node;
        for (std::size_t steps = 0; source && graph[source].is(OpFamily::Identity) && !graph[source].inputs.empty() &&
                                    steps < body.nodes.size();
             ++steps) {
            source = graph[source].inputs.front().node;
        }
        if (source != body.args[i] || graph[body.args[i]].attr("T").asType() != DataType::Resource) {
            changing.push_back(i);
        }
    }
    // The loop needs one variable to go round at all.
    return changing.empty() ? std::vector<std::size_t>{0} : changing;
}

} // namespace

void Lowering::lowerWhile(DraftId loop, BodyId condition, BodyId body, Remains remains) {
    constexpr Code rewrite = codes::lowerWhile;
    const Node& node = m_draft[loop];
    const std::vector<WrittenId>& args = m_written.bodies[body].args;
    const std::vector<std::size_t> variables = changingInputs(m_written.graph, m_written.bodies[body]);
    const std::vector<Endpoint> sources = node.inputs;
    const auto named = [&](std::string_view role) { return newName(concat(node.name, '/', role)); };
    const auto relay = [&](std::string_view role, OpType op, std::size_t i, std::vector<Endpoint> inputs) {
        const DraftId id = addRelay(loop, rewrite, named(role), op, std::move(inputs), typeOf(args[i]));
        m_draft.setDevice(id, m_draft[sources[i].node].device);
        return id;
    };
    std::string conditionName = named("cond");
    std::string bodyName = named("body");

    // The tensor that stands for each input, as it moves from the enters through the merges to the switches.
    std::vector<Endpoint> current;
    for (std::size_t i = 0; i < args.size(); ++i) {
        const DraftId enter = relay("enter", ops::Enter, i, {node.inputs[i]});
        m_draft.become(enter, rewrite, ops::Enter,
                       AttrMap({{"T", AttrValue::ofType(typeOf(args[i]))},
                                {"frame_name", AttrValue::ofString(node.name)},
                                {"is_constant", AttrValue::ofBool(!std::ranges::binary_search(variables, i))},
                                {"parallel_iterations", node.attr("parallel_iterations")}}));
        current.push_back({enter});
    }
    if (!node.controlInputs.empty()) {
        const DraftId start = m_draft.derive(loop, rewrite, named("LoopControlInputs"), ops::NoOp);
        m_draft.setControls(start, idsAs<DraftId>(node.controlInputs));
        for (const Endpoint enter : current) {
            m_draft.addControl(enter.node, start);
        }
    }
    std::vector<DraftId> merges;
    for (const std::size_t i : variables) {
        merges.push_back(relay("merge", ops::Merge, i, {current[i], Endpoint()}));
        m_draft.setAttr(merges.back(), "N", AttrValue::ofInt(2));
        current[i] = {merges.back()};
    }
    const DraftId test = addCall(loop, rewrite, std::move(conditionName), condition, current);
    m_draft.addControl(test, merges.front());
    const DraftId loopCond = m_draft.derive(loop, rewrite, named("LoopCond"), ops::LoopCond, {{test}});
    for (const std::size_t i : variables) {
        current[i] = {relay(m_draft[node.inputs[i].node].name + "_switch", ops::Switch, i, {current[i], {loopCond}}),
                      1};
    }
    const DraftId step = addCall(loop, rewrite, std::move(bodyName), body, current);
    m_draft.addControl(step,
                       relay("loop_body_control", ops::Identity, variables.front(), {current[variables.front()]}));

    std::vector<Endpoint> outputs = node.inputs;
    std::vector<DraftId> exits;
    for (const std::size_t i : variables) {
        exits.push_back(relay("exit", ops::Exit, i, {{current[i].node}}));
        outputs[i] = {exits.back()};
    }
    const DraftId done = m_draft.derive(loop, rewrite, named("LoopExecuted"), ops::NoOp);
    m_draft.setControls(done, exits);
    replace(loop, rewrite, outputs, done, remains);
    for (std::size_t k = 0; k < variables.size(); ++k) {
        const DraftId next =
            relay("next_iteration", ops::NextIteration, variables[k], {{step, static_cast<int>(variables[k])}});
        m_draft.setInfo(next, Endpoint{merges[k]});
        m_draft.addControl(next, step);
        m_draft.setInput(merges[k], 1, {next});
    }
}

} // namespace jitscope
