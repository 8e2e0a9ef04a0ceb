#include "engine/runtime/plan.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace jitscope::runtime {
namespace {

using Kind = Instruction::Kind;

Kind kindOf(const Node& node) {
    using enum OpFamily;
    switch (node.def->family) {
    case Switch:
        return Kind::Switch;
    case Merge:
        return Kind::Merge;
    case Exit:
        return Kind::Exit;
    case Constant:
        return Kind::Constant;
    case Enter:
    case NextIteration:
    case Identity:
    case Retval:
        return Kind::Forward;
    case If:
    case While:
    case Case:
    case PartitionedCall:
    case SymbolicGradient:
    case FunctionCall:
        return Kind::Call;
    default:
        break;
    }
    if (isOneOf(node.op, {ops::NoOp, ops::IdentityN, ops::LoopCond, ops::XlaClusterOutput})) {
        return Kind::Forward;
    }
    if (node.op == ops::ControlTrigger) {
        return Kind::Trigger;
    }
    return node.is(traits::xlaLaunch) || node.op == ops::XlaWhile ? Kind::Call : Kind::Kernel;
}

bool writesVariable(const Node& node) {
    const OpDef& def = *node.def;
    return (def.resource == ResourceKind::Variable && def.access != ResourceAccess::Read) ||
           (def.family == OpFamily::Other && std::ranges::any_of(def.inputs, &ArgDef::isRef));
}

/// What can run next in one frame: a node, or a whole inner frame.
class ReadyList {
public:
    struct Item {
        NodeId node;
        LoopId loop;
    };

    /// Nodes that only pass on or measure a value go first, which leaves the node that could overwrite it as its last
    /// reader. Writes go last: of an unordered read and write, TensorFlow nearly always does the read first.
    void add(const Node& node, NodeId id, Kind kind) {
        if (kind == Kind::Kernel && writesVariable(node)) {
            m_writes.push_back({.node = id});
        } else if ((kind != Kind::Kernel && kind != Kind::Call) || node.def->isMetadataOp || !isComputeOp(node)) {
            m_light.push_back({.node = id});
        } else {
            m_heavy.push_back({.node = id});
        }
    }
    void add(LoopId loop) { m_heavy.push_back({.loop = loop}); }

    [[nodiscard]] bool empty() const { return m_light.empty() && m_heavy.empty() && m_nextWrite == m_writes.size(); }

    /// The newest first, because its input is still in the cache.
    Item take() {
        std::vector<Item>& stack = m_light.empty() ? m_heavy : m_light;
        if (stack.empty()) {
            return m_writes[m_nextWrite++];
        }
        const Item item = stack.back();
        stack.pop_back();
        return item;
    }

private:
    std::vector<Item> m_light;
    std::vector<Item> m_heavy;
    std::vector<Item> m_writes;
    std::size_t m_nextWrite = 0;
};

class Planner {
public:
    Planner(const Graph& graph, const Ports& ports) : m_graph(graph), m_ports(ports), m_facts(graph.size()) {}

    Plan run() {
        for (const Endpoint feed : m_ports.feeds) {
            m_plan.feeds.push_back(feed.node ? addFeed(feed) : SlotId());
        }
        findNeeded();
        schedule();
        checkSchedule();
        for (const Endpoint fetch : m_ports.fetches) {
            m_plan.fetches.push_back(slotOf(fetch));
        }
        markLastReads();
        return std::move(m_plan);
    }

private:
    struct Facts {
        bool isNeeded = false;
        bool hasFeed = false;
        bool isScheduled = false;
        bool canBeDead = false;
        bool hasFrame = false;
        /// The frame of its inputs; invalid for the root.
        LoopId frame;
        int waitingFor = 0;
        int outputCount = 0;
        SlotId firstSlot;
        std::vector<NodeId> successors;
    };

    struct Frame {
        int waitingFor = 0;
        bool hasParent = false;
        LoopId parent;
        ReadyList ready;
    };

    [[noreturn]] void fail(NodeId id, const std::string& problem) const {
        throw Error(Error::Kind::Model, concat("node '", m_graph[id].name, "' (", m_graph[id].op, ") ", problem),
                    codes::cannotRun);
    }

    SlotId newSlots(int count) {
        m_plan.slotCount += static_cast<std::size_t>(count);
        return SlotId(m_plan.slotCount - static_cast<std::size_t>(count));
    }

    SlotId addFeed(Endpoint tensor) {
        m_facts[tensor.node].hasFeed = true;
        return m_fed[tensor] = newSlots(1);
    }

    [[nodiscard]] bool isFed(Endpoint tensor) const { return m_facts[tensor.node].hasFeed && m_fed.contains(tensor); }

    [[nodiscard]] SlotId slotOf(Endpoint tensor) const {
        if (isFed(tensor)) {
            return m_fed.at(tensor);
        }
        const Facts& facts = m_facts[tensor.node];
        // An unknown op will be reported as having no kernel, which is the more useful message.
        const int port = m_graph[tensor.node].def->isRegistered ? tensor.port : 0;
        if (port < 0 || port >= facts.outputCount) {
            fail(tensor.node, concat("has no output ", tensor.port));
        }
        return SlotId(facts.firstSlot.value() + port);
    }

    /// Notes that `consumer`, if there is one, waits for `id`.
    void need(NodeId id, NodeId consumer) {
        const Node& node = m_graph[id];
        Facts& facts = m_facts[id];
        if (node.is(traits::feed)) {
            if (!facts.hasFeed) {
                m_plan.placeholders.push_back(id);
                m_plan.feeds.push_back(addFeed({.node = id}));
            }
            return;
        }
        if (consumer && !node.is(OpFamily::NextIteration)) {
            facts.successors.push_back(consumer);
            ++m_facts[consumer].waitingFor;
        }
        if (!std::exchange(facts.isNeeded, true)) {
            m_needed.push_back(id);
        }
    }

    void findNeeded() {
        for (const Endpoint fetch : m_ports.fetches) {
            if (!isFed(fetch)) {
                need(fetch.node, {});
            }
        }
        for (const NodeId target : m_ports.targets) {
            need(target, {});
        }
        for (std::size_t next = 0; next < m_needed.size(); ++next) {
            const NodeId id = m_needed[next];
            const Node& node = m_graph[id];
            for (const Endpoint input : node.inputs) {
                if (!input.node) {
                    fail(id, "has an input that is not in the graph");
                }
                if (!isFed(input)) {
                    need(input.node, id);
                }
            }
            for (const NodeId control : node.controlInputs) {
                need(control, id);
            }
            const bool hasOne = node.is(OpFamily::Retval) || !node.def->isRegistered;
            m_facts[id].outputCount = hasOne ? 1 : outputCount(node);
            m_facts[id].firstSlot = newSlots(m_facts[id].outputCount);
            if (node.is(OpFamily::Enter)) {
                ++m_frames[enteredBy(node)].waitingFor;
            }
        }
    }

    LoopId enteredBy(const Node& enter) {
        LoopId& loop = m_loopsByName[enter.attrs["frame_name"].asString()];
        if (!loop) {
            loop = m_plan.loops.add({});
            m_frames.add({});
        }
        return loop;
    }

    ReadyList& readyIn(LoopId frame) { return frame ? m_frames[frame].ready : m_rootReady; }

    void makeReady(NodeId id) { readyIn(m_facts[id].frame).add(m_graph[id], id, kindOf(m_graph[id])); }

    void schedule() {
        std::ranges::sort(m_needed, std::greater());
        for (const NodeId id : m_needed) {
            if (m_facts[id].waitingFor == 0) {
                makeReady(id);
            }
        }
        m_plan.instructions.reserve(m_needed.size() + 2 * m_plan.loops.size());
        LoopId open;
        while (open || !m_rootReady.empty()) {
            if (readyIn(open).empty()) {
                m_plan.instructions.push_back({.kind = Kind::LoopEnd, .loop = open});
                open = m_frames[open].parent;
            } else if (const ReadyList::Item item = readyIn(open).take(); item.loop) {
                open = item.loop;
                m_plan.instructions.push_back({.kind = Kind::LoopBegin, .loop = open});
                m_plan.loops[open].firstInstruction = m_plan.instructions.size();
            } else {
                emit(item.node);
            }
        }
    }

    void emit(NodeId id) {
        const Node& node = m_graph[id];
        Facts& facts = m_facts[id];
        Instruction instruction{.kind = kindOf(node), .node = id};
        const auto canBeDead = [&](NodeId producer) {
            return m_facts[producer].canBeDead || m_graph[producer].is(OpFamily::NextIteration);
        };
        facts.isScheduled = true;
        facts.canBeDead = facts.frame || node.is(OpFamily::Switch);
        for (const Endpoint input : node.inputs) {
            instruction.inputs.push_back({.slot = slotOf(input)});
            facts.canBeDead |= canBeDead(input.node);
        }
        for (const NodeId control : node.controlInputs) {
            if (canBeDead(control)) {
                instruction.conditions.push_back(control);
                facts.canBeDead = true;
            }
        }
        for (int port = 0; port < facts.outputCount; ++port) {
            instruction.outputs.emplace_back(facts.firstSlot.value() + port);
        }
        checkArity(instruction);
        markReferences(instruction);

        const LoopId frame = crossFrames(instruction);
        m_plan.instructions.push_back(std::move(instruction));
        for (const NodeId successor : facts.successors) {
            Facts& next = m_facts[successor];
            if (std::exchange(next.hasFrame, true) && next.frame != frame) {
                fail(successor, "has inputs from different loops");
            }
            next.frame = frame;
            if (--next.waitingFor == 0) {
                makeReady(successor);
            }
        }
    }

    void checkArity(const Instruction& instruction) const {
        const Node& node = m_graph[instruction.node];
        if (!node.def->isRegistered) {
            return;
        }
        if (const std::size_t expected = inputTypes(node).size(); node.inputs.size() != expected) {
            fail(instruction.node, concat("has ", counted(node.inputs.size(), "input"), " and needs ", expected));
        }
    }

    /// A variable is read by the op that computes with it, not by an Identity on the way. In TensorFlow the two share
    /// a buffer, and programs rely on seeing a later update through it.
    void markReferences(Instruction& instruction) const {
        const Node& node = m_graph[instruction.node];
        std::vector<Operand>& inputs = instruction.inputs;
        if (instruction.kind == Kind::Switch) {
            inputs[0].keepsReference = true;
        } else if (instruction.kind != Kind::Kernel && instruction.kind != Kind::Call) {
            std::ranges::for_each(inputs, [](Operand& input) { input.keepsReference = true; });
        } else if (std::ranges::any_of(node.def->inputs, &ArgDef::isRef)) {
            const std::vector<DataType> types = inputTypes(node);
            for (std::size_t i = 0; i < inputs.size(); ++i) {
                inputs[i].keepsReference = isReference(types[i]);
            }
        }
    }

    /// Records a node's part in its loop, and returns the frame of its outputs.
    LoopId crossFrames(Instruction& instruction) {
        const NodeId id = instruction.node;
        const Node& node = m_graph[id];
        const LoopId frame = m_facts[id].frame;
        if (node.is(OpFamily::Enter)) {
            return enter(id);
        }
        if (!node.is(OpFamily::Exit) && !node.is(OpFamily::NextIteration)) {
            return frame;
        }
        if (!frame) {
            fail(id, "is not inside a loop");
        }
        if (node.is(OpFamily::Exit)) {
            m_plan.loops[frame].exits.push_back(id);
            return m_frames[frame].parent;
        }
        instruction.outputs[0] = newSlots(1);
        m_plan.loops[frame].carried.push_back(
            {.node = id, .next = instruction.outputs[0], .current = m_facts[id].firstSlot});
        return frame;
    }

    LoopId enter(NodeId id) {
        Facts& facts = m_facts[id];
        const LoopId loop = enteredBy(m_graph[id]);
        Frame& inner = m_frames[loop];
        if (std::exchange(inner.hasParent, true) && inner.parent != facts.frame) {
            fail(id, "enters its loop from a different frame than the loop's other inputs");
        }
        inner.parent = facts.frame;
        if (m_graph[id].attr("is_constant").isTrue()) {
            m_plan.loops[loop].invariants.push_back(facts.firstSlot);
        } else {
            m_plan.loops[loop].entries.push_back(id);
            facts.canBeDead = true;
        }
        if (--inner.waitingFor == 0) {
            readyIn(inner.parent).add(loop);
        }
        return loop;
    }

    void checkSchedule() const {
        for (const NodeId id : m_needed) {
            if (!m_facts[id].isScheduled) {
                fail(id, "can never run: it waits for a cycle that is not a loop");
            }
        }
        for (const NodeId id : m_needed) {
            const LoopId frame = m_facts[id].frame;
            for (const Endpoint input : m_graph[id].inputs) {
                const bool isBackEdge = m_graph[input.node].is(OpFamily::NextIteration);
                if (isFed(input) ? bool(frame) : isBackEdge && m_facts[input.node].frame != frame) {
                    fail(id, "has inputs from different loops");
                }
            }
        }
        for (const Endpoint fetch : m_ports.fetches) {
            const Node& node = m_graph[fetch.node];
            const LoopId frame = m_facts[fetch.node].frame;
            const bool isInside = frame && (!node.is(OpFamily::Exit) || m_frames[frame].parent);
            if (!isFed(fetch) && (isInside || node.is(OpFamily::Enter))) {
                fail(fetch.node, "is inside a loop, so it cannot be fetched");
            }
        }
    }

    void markLastReads() {
        IdVector<SlotId, bool> isRead(m_plan.slotCount, false);
        for (const SlotId slot : m_plan.fetches) {
            isRead[slot] = true;
        }
        for (const Loop& loop : m_plan.loops) {
            std::ranges::for_each(loop.invariants, [&](SlotId slot) { isRead[slot] = true; });
            std::ranges::for_each(loop.carried, [&](const Loop::Carried& each) { isRead[each.next] = true; });
        }
        for (auto at = m_plan.instructions.rbegin(); at != m_plan.instructions.rend(); ++at) {
            for (auto input = at->inputs.rbegin(); input != at->inputs.rend(); ++input) {
                input->isLastRead = !isRead[input->slot];
                isRead[input->slot] = true;
            }
        }
        const auto dropUnread = [&](std::vector<SlotId>& slots) {
            std::ranges::replace_if(slots, [&](SlotId slot) { return slot && !isRead[slot]; }, SlotId());
        };
        dropUnread(m_plan.feeds);
        for (Instruction& instruction : m_plan.instructions) {
            dropUnread(instruction.outputs);
        }
    }

    const Graph& m_graph;
    const Ports& m_ports;
    PerNode<Facts> m_facts;
    std::map<Endpoint, SlotId> m_fed;
    std::vector<NodeId> m_needed;
    std::unordered_map<std::string_view, LoopId> m_loopsByName;
    IdVector<LoopId, Frame> m_frames;
    ReadyList m_rootReady;
    Plan m_plan;
};

} // namespace

Plan makePlan(const Graph& graph, const Ports& ports) { return Planner(graph, ports).run(); }

} // namespace jitscope::runtime
