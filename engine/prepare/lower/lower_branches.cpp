#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/lower/lowering.h"
#include "engine/prepare/lower/placement.h"

namespace jitscope {

/// An if is a case with two branches, of which the first hangs on the second output of each switch.
void Lowering::lowerBranches(DraftId node, const std::vector<BodyId>& bodies, Remains remains) {
    const Node& branching = m_draft[node];
    const bool isIf = branching.is(OpFamily::If);
    const Code rewrite = isIf ? codes::lowerIf : codes::lowerCase;
    const int count = static_cast<int>(bodies.size());
    const Body& firstBody = m_written.bodies[bodies.front()];
    const auto named = [&](std::string_view role) { return newName(concat(branching.name, '/', role)); };
    const auto portOf = [&](std::size_t branch) {
        return isIf ? 1 - static_cast<int>(branch) : static_cast<int>(branch);
    };
    const Endpoint selector = branching.inputs.front();
    const DataType selectorType = isIf ? DataType::Bool : DataType::Int32;
    const auto addSwitch = [&](std::string_view role, Endpoint data, DataType type) {
        const DraftId id =
            addRelay(node, rewrite, named(role), isIf ? ops::Switch : ops::_SwitchN, {data, selector}, type);
        if (!isIf) {
            m_draft.setAttr(id, "num_outs", AttrValue::ofInt(count));
        }
        return id;
    };
    const auto addMerge = [&](std::string_view role, std::vector<Endpoint> inputs, DataType type) {
        return m_draft.derive(node, rewrite, named(role), ops::Merge, std::move(inputs),
                              AttrMap({{"N", AttrValue::ofInt(count)}, {"T", AttrValue::ofType(type)}}));
    };

    std::vector<std::string> callNames;
    for (const BodyId body : bodies) {
        callNames.push_back(named(m_written.bodies[body].role));
    }
    const DraftId choice = addSwitch(isIf ? "switch_pred" : "branch_index", selector, selectorType);
    m_draft.setControls(choice, idsAs<DraftId>(branching.controlInputs));
    std::vector<DraftId> pivots;
    for (int port = 0; port < count; ++port) {
        const std::string role = isIf ? (port == 0 ? "pivot_f" : "pivot_t") : concat("pivot_", port);
        pivots.push_back(addRelay(node, rewrite, named(role), ops::Identity, {{choice, port}}, selectorType));
    }
    std::vector<DraftId> switches;
    for (std::size_t i = 0; i < firstBody.args.size(); ++i) {
        const Endpoint data = branching.inputs[i + 1];
        switches.push_back(addSwitch(m_draft[data.node].name, data, typeOf(firstBody.args[i])));
        m_draft.marks(switches.back()).colocated = true;
        // It also keeps two switches apart whose inputs are merged later.
        m_draft.setAttr(switches.back(), "_class",
                        AttrValue::ofList({.strings = {concat(colocationPrefix, m_draft[data.node].name)}}));
    }

    std::vector<DraftId> calls;
    std::vector<Endpoint> pivotOfBranch;
    for (std::size_t branch = 0; branch < bodies.size(); ++branch) {
        std::vector<Endpoint> inputs;
        inputs.reserve(switches.size());
        for (const DraftId each : switches) {
            inputs.push_back({each, portOf(branch)});
        }
        calls.push_back(addCall(node, rewrite, std::move(callNames[branch]), bodies[branch], std::move(inputs)));
        pivotOfBranch.push_back({pivots[static_cast<std::size_t>(portOf(branch))]});
        m_draft.addControl(calls.back(), pivotOfBranch.back().node);
    }
    std::vector<Endpoint> outputs;
    for (const WrittenId result : firstBody.results) {
        const auto port = static_cast<int>(outputs.size());
        std::vector<Endpoint> alternatives;
        alternatives.reserve(calls.size());
        for (const DraftId call : calls) {
            alternatives.push_back({call, port});
        }
        outputs.push_back({addMerge(isIf ? "output" : "merge", std::move(alternatives), typeOf(result))});
    }
    const DraftId done = addMerge("branch_executed", std::move(pivotOfBranch), selectorType);
    m_draft.setControls(done, calls);
    replace(node, rewrite, outputs, done, remains);
}

} // namespace jitscope
