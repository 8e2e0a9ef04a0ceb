#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/gpu/gpu_rewrites.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::simplifyDependencies;

bool isIdentityLike(const OpDef& op) { return op.family == OpFamily::Identity || op.type == ops::IdentityN; }

class DependencySimplifier {
public:
    explicit DependencySimplifier(Draft& draft) : m_draft(draft) {}

    void run() {
        for (const DraftId id : m_draft.nodes()) {
            const OpDef& op = m_draft.def(id);
            if (op.type == ops::NoOp || isIdentityLike(op) || op.family == OpFamily::Constant || onlyOrders(id)) {
                push(id);
            }
        }
        while (!m_stack.empty()) {
            const DraftId id = m_stack.back();
            m_stack.pop_back();
            m_isStacked[id.index()] = false;
            if (m_draft.has(id)) {
                simplify(id);
            }
        }
    }

private:
    void push(DraftId id) {
        m_isStacked.resize(m_draft.idLimit());
        if (id && !m_isStacked[id.index()]) {
            m_isStacked[id.index()] = true;
            m_stack.push_back(id);
        }
    }

    void simplify(DraftId id) {
        const Node& node = m_draft[id];
        if (m_draft.def(id).family == OpFamily::Constant && m_draft.controlInputCount(id) == 0) {
            releaseWaiters(id);
        } else if (onlyOrders(id)) {
            m_draft.supersede(id, node.is(OpFamily::Constant) ? Outcome::Kind::Folded : Outcome::Kind::Pruned, rewrite);
            const std::vector<Endpoint> inputs = node.inputs;
            keepInputs(m_draft, id, rewrite, {});
            m_draft.become(id, rewrite, ops::NoOp, withInternalAttrs(node, {}));
            for (const Endpoint input : inputs) {
                push(input.node);
            }
            push(id);
        } else if ((node.op == ops::NoOp || (isIdentityLike(*node.def) && !mustStay(id))) && bypassingPays(id)) {
            bypass(id);
        }
    }

    /// Nothing needs to wait for a constant that is there from the start.
    void releaseWaiters(DraftId id) {
        if (m_draft.controlUseCount(id) > 0) {
            for (const Draft::Use use : std::vector(m_draft.uses(id).begin(), m_draft.uses(id).end())) {
                if (use.isControl) {
                    m_draft.removeControlAt(use.consumer, use.input);
                    push(use.consumer);
                }
            }
        }
        if (m_draft.dataUseCount(id) == 0 && !m_draft.marks(id).preserved) {
            m_draft.remove(id, Outcome::Kind::Folded, rewrite);
        }
    }

    [[nodiscard]] bool mustStay(DraftId identity) const {
        const Node& node = m_draft[identity];
        const Node& source = m_draft[m_draft.producer(identity, 0)];
        if (m_draft.marks(identity).preserved || !m_draft.producer(identity, 0) || source.is(OpFamily::Receive) ||
            source.is(traits::variable) || source.op == ops::ReadVariableOp) {
            return true;
        }
        const auto isSwitch = [&](Endpoint input) { return m_draft[input.node].is(OpFamily::Switch); };
        const auto takesNoOrder = [&](Draft::Use use) {
            return m_draft[use.consumer].is(OpFamily::Retval) || m_draft[use.consumer].is(OpFamily::Merge);
        };
        return (m_draft.controlUseCount(identity) > 0 && std::ranges::any_of(node.inputs, isSwitch)) ||
               (node.inputs.size() + node.controlInputs.size() > 1 &&
                std::ranges::any_of(m_draft.uses(identity), takesNoOrder));
    }

    /// Whether nothing reads the node's results, and computing them has no other effect.
    [[nodiscard]] bool onlyOrders(DraftId id) const {
        const Node& node = m_draft[id];
        return m_draft.dataUseCount(id) == 0 && !m_draft.marks(id).preserved && !node.def->outputs.empty() &&
               (m_draft.isPure(id) || node.is(traits::variableRead)) && !node.is(OpFamily::Merge) &&
               !node.is(OpFamily::Switch) && !changesFrame(*node.def) && node.op != ops::CheckNumerics &&
               !(isIdentityLike(*node.def) && mustStay(id));
    }

    /// Whether no more edges are left afterwards, and no more of them between devices.
    [[nodiscard]] bool bypassingPays(DraftId id) const {
        const Node& node = m_draft[id];
        const std::vector<DraftId> consumers = m_draft.consumers(id);
        const std::size_t inputs = node.inputs.size() + node.controlInputs.size();
        const std::size_t edges = node.inputs.size() <= 1
                                      ? inputs * consumers.size()
                                      : node.inputs.size() + (node.controlInputs.size() * consumers.size()) +
                                            m_draft.dataUseCount(id) + (m_draft.controlUseCount(id) * inputs);
        if (edges > inputs + consumers.size()) {
            return false;
        }
        return m_draft.machine().target == Target::Cpu || !addsCrossings(m_draft, id, consumers);
    }

    void bypass(DraftId id) {
        const Node& node = m_draft[id];
        const std::vector<DraftId> consumers = m_draft.consumers(id);
        for (const Draft::Use use : std::vector(m_draft.uses(id).begin(), m_draft.uses(id).end())) {
            if (use.isControl) {
                for (const Endpoint input : node.inputs) {
                    m_draft.addControl(use.consumer, input.node);
                }
            } else {
                m_draft.setInput(use.consumer, use.input,
                                 m_draft.input(id, static_cast<std::size_t>(m_draft.portOf(use))));
            }
        }
        for (const DraftId consumer : consumers) {
            for (const DraftId control : node.controlInputs) {
                if (!m_draft.reads(consumer, control)) {
                    m_draft.addControl(consumer, control);
                    push(control);
                }
            }
            push(consumer);
        }
        if (m_draft.marks(id).preserved) {
            while (!m_draft.uses(id).empty()) {
                m_draft.removeControlAt(m_draft.uses(id).back().consumer, m_draft.uses(id).back().input);
            }
        } else {
            m_draft.remove(id, Outcome::Kind::Bypassed, rewrite, m_draft.producer(id, 0));
        }
    }

    Draft& m_draft;
    std::vector<DraftId> m_stack;
    std::vector<bool> m_isStacked;
};

} // namespace

void simplifyDependencies(Draft& draft) {
    draft.dropRepeatedControls();
    for (int pass = 0; pass < 2; ++pass) {
        if (draft.sort()) {
            reduceControlEdges(draft);
        }
        DependencySimplifier(draft).run();
        groupCrossingControls(draft);
        // A pass that changed nothing would only be repeated.
        if (draft.isSorted()) {
            break;
        }
        draft.fillGaps();
        draft.dropRepeatedControls();
    }
}

} // namespace jitscope
