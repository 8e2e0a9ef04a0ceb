#pragma once

#include "engine/graph/graph.h"
#include "engine/prepare/arena_list.h"
#include "engine/prepare/prepare.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace jitscope {

/// A graph that is being rewritten. Every edit of an edge takes constant time, ids and references to nodes stay valid,
/// and what becomes of each node is recorded. An invalid id reads as an empty node, so that rewrites need no check
/// for the inputs that an imperfect file lacks. Edits throw a Model error once they have made far too many edges.
class Draft {
public:
    /// One edge, seen from its producer.
    struct Use {
        DraftId consumer;
        /// The position among the consumer's data inputs, or among its control inputs.
        std::uint32_t input : 31;
        bool isControl : 1;
    };

    /// One edge, seen from its consumer.
    struct Input {
        /// The port of a control input is 0.
        Endpoint tensor;
        /// Where the edge stands among the uses of its producer.
        std::uint32_t slot = 0;
    };

    /// What TensorFlow notes in attributes and side tables.
    struct Marks {
        /// Grappler keeps the node and its name.
        bool preserved = false;
        bool fetched = false;
        bool fed = false;
        /// These stand for attributes, which keep a node from merging with one that lacks them.
        bool colocated = false;
        bool recordsShapes = false;
        bool regrouped = false;
        bool reordered = false;
        bool operator==(const Marks&) const = default;
    };

    Draft(std::shared_ptr<const Library> library, Machine machine);
    void reserve(std::size_t nodeCount);

    const Node& operator[](DraftId id) const { return stateOf(id).node; }
    [[nodiscard]] bool has(DraftId id) const { return headOf(id).alive; }
    /// The same as the node's, but quicker to reach when passing over a whole graph.
    [[nodiscard]] const OpDef& def(DraftId id) const { return *headOf(id).def; }
    [[nodiscard]] OpType op(DraftId id) const { return headOf(id).op; }
    [[nodiscard]] std::size_t inputCount(DraftId id) const { return headOf(id).inputs; }
    [[nodiscard]] std::size_t controlInputCount(DraftId id) const { return inputsOf(id).size() - inputCount(id); }
    [[nodiscard]] std::span<const Input> dataInputs(DraftId id) const {
        return inputsOf(id).items().first(inputCount(id));
    }
    [[nodiscard]] std::span<const Input> controlInputs(DraftId id) const {
        return inputsOf(id).items().subspan(inputCount(id));
    }
    /// Calls `visit(DraftId)` for each data input, then each control input, passing over missing ones.
    template <typename Visit> void forEachProducer(DraftId id, const Visit& visit) const {
        for (const Input& input : inputsOf(id).items()) {
            if (input.tensor.node) {
                visit(input.tensor.node);
            }
        }
    }
    /// The `value` of a Const; null for any other node, and for a folded constant whose value was not computed.
    [[nodiscard]] const Literal* literal(DraftId id) const { return m_facts[placeOf(id)].literal; }
    /// What `compute(const Literal&)` says of that value, which is asked only once.
    template <typename Compute> std::optional<double> uniformValue(DraftId id, const Compute& compute) const {
        const Facts& facts = m_facts[placeOf(id)];
        if (facts.literal != nullptr && !std::exchange(facts.knowsUniform, true)) {
            facts.uniform = compute(*facts.literal);
        }
        return facts.uniform;
    }
    /// The ids that were ever given out.
    [[nodiscard]] std::size_t idLimit() const { return m_idLimit; }
    [[nodiscard]] std::size_t size() const { return m_size; }
    /// In TensorFlow's list order, which decides ties.
    [[nodiscard]] std::vector<DraftId> nodes() const;
    /// Grows along the list.
    [[nodiscard]] std::size_t positionOf(DraftId id) const { return headOf(id).position; }
    [[nodiscard]] const Library& library() const { return *m_library; }
    [[nodiscard]] const Machine& machine() const { return m_machine; }
    [[nodiscard]] const DeviceType& deviceOf(DraftId id) const { return m_machine.deviceNamed((*this)[id].device); }

    /// Invalid past the last input.
    [[nodiscard]] Endpoint input(DraftId id, std::size_t index) const {
        return index < inputCount(id) ? inputsOf(id)[index].tensor : Endpoint();
    }
    [[nodiscard]] DraftId producer(DraftId id, std::size_t index) const { return input(id, index).node; }
    /// In no particular order, and only until the next edit.
    [[nodiscard]] std::span<const Use> uses(DraftId id) const { return usesOf(id).items(); }
    [[nodiscard]] std::size_t controlUseCount(DraftId id) const { return headOf(id).controlUses; }
    [[nodiscard]] std::size_t dataUseCount(DraftId id) const { return usesOf(id).size() - controlUseCount(id); }
    [[nodiscard]] std::size_t useCount(Endpoint tensor) const;
    [[nodiscard]] int portOf(Use use) const { return use.isControl ? -1 : input(use.consumer, use.input).port; }
    [[nodiscard]] bool isBackEdge(DraftId producer, DraftId consumer) const {
        return def(producer).family == OpFamily::NextIteration && def(consumer).family == OpFamily::Merge;
    }
    /// Each once, by id.
    [[nodiscard]] std::vector<DraftId> consumers(DraftId id) const;
    /// Whether an edge of either kind joins them.
    [[nodiscard]] bool reads(DraftId consumer, DraftId producer) const { return joins(consumer, producer, false); }
    [[nodiscard]] bool hasControlEdges(DraftId id) const { return controlUseCount(id) + controlInputCount(id) > 0; }

    [[nodiscard]] const Marks& marks(DraftId id) const { return headOf(id).marks; }
    /// The reference lasts until a node is added.
    [[nodiscard]] Marks& marks(DraftId id) { return headOf(id).marks; }
    /// Without state or side effects, so it can be moved, merged or dropped.
    [[nodiscard]] bool isPure(DraftId id) const { return headOf(id).pure; }

    [[nodiscard]] const TensorInfo& info(Endpoint tensor) const;
    [[nodiscard]] const Shape& shape(Endpoint tensor) const { return info(tensor).shape; }
    /// The facts must outlive the draft. One fact stands for every output of a switch.
    void setInfo(DraftId id, std::span<const TensorInfo> outputs) { m_facts[placeOf(id)].outputs = outputs; }
    void setInfo(DraftId id, Endpoint sameAs) { setInfo(id, {&info(sameAs), 1}); }
    void setShape(DraftId id, DataType type, Shape shape);
    void setOutputs(DraftId id, std::vector<TensorInfo> outputs) {
        setInfo(id, m_ownOutputs.emplace_back(std::move(outputs)));
    }

    /// Adds a node, edges included, at the end of the list.
    DraftId add(Node node);
    /// Adds a node that `rewrite` makes on behalf of `source`, on the same device.
    DraftId derive(DraftId source, Code rewrite, std::string name, OpType op, std::vector<Endpoint> inputs = {},
                   AttrMap attrs = {});
    /// Changes what a node does, under the same name.
    void become(DraftId id, Code rewrite, OpType op, AttrMap attrs);
    void setAttr(DraftId id, std::string_view name, AttrValue value);
    void setDevice(DraftId id, const std::string& device) { stateOf(id).node.device = device; }
    void setOrigin(DraftId id, Origin origin) { stateOf(id).node.origin = origin; }
    void addFunction(Function function);

    void setInput(DraftId id, std::size_t index, Endpoint tensor);
    void setInputs(DraftId id, std::vector<Endpoint> inputs);
    /// Does nothing if that control edge exists.
    void addControl(DraftId id, DraftId producer);
    /// As addControl() for each, in time that does not grow with the edges that either end has already.
    void addControls(DraftId id, std::span<const DraftId> producers);
    /// The last control input takes its place.
    void removeControlAt(DraftId id, std::size_t index);
    void setControls(DraftId id, const std::vector<DraftId>& controls);
    /// Drops, from every node, the control inputs that repeat a data input.
    void dropRepeatedControls();
    void dropRepeatedControls(DraftId id);
    /// Gives every data consumer of `from` the tensor that stands at its port.
    void moveDataUses(DraftId from, std::span<const Endpoint> byPort);
    void moveUses(Endpoint from, Endpoint to);
    void moveControlUses(DraftId from, DraftId to);

    /// Records, for a node that stays, that it is no longer what the user wrote.
    void note(DraftId id, Outcome::Kind kind, Code rewrite) { stateOf(id).change = {.kind = kind, .rewrite = rewrite}; }
    /// Records what will have become of a node once it is removed. The first record counts.
    void supersede(DraftId id, Outcome::Kind kind, Code rewrite, DraftId successor = {});
    /// Its control consumers lose the edge; any data consumer is left with a missing input.
    void remove(DraftId id, Outcome::Kind kind, Code rewrite, DraftId successor = {});

    /// Lists the nodes, which must be all of them, in this order.
    void setOrder(std::vector<DraftId> order);
    void moveToEnd(DraftId id);
    /// Lets the last nodes of the list take the places of removed ones, as some of Grappler's passes do.
    void fillGaps();
    /// Sorts the list breadth first, producers before consumers. False, with no change, if there is a cycle.
    bool sort();
    /// Whether no node or edge has changed place since the last sort().
    [[nodiscard]] bool isSorted() const { return m_isSorted && m_order.size() == m_size; }

    /// What computes the folded constants.
    [[nodiscard]] GraphOf<FoldedId>& folded() { return m_folded; }

    /// Notes that a node stands for one of the written graph.
    void adopt(WrittenId written, DraftId id);
    [[nodiscard]] DraftId standInFor(WrittenId written) const;
    /// Moves the nodes out. Nodes that were never adopted are left as pruned.
    Prepared finish(const BoundaryIn<DraftId>& boundary, std::size_t writtenSize) &&;

private:
    /// What every pass looks at repeats parts of the nodes, packed so that it stays in the cache.
    struct Head {
        const OpDef* def = &OpDef::unknown();
        OpType op;
        std::uint32_t position = 0;
        std::uint32_t inputs = 0;
        std::uint32_t controlUses = 0;
        bool alive : 1 = false;
        bool pure : 1 = false;
        Marks marks;
    };
    struct Facts {
        std::span<const TensorInfo> outputs;
        const Literal* literal = nullptr;
        mutable std::optional<double> uniform;
        mutable bool knowsUniform = false;
    };
    struct State {
        Node node;
        OutcomeIn<DraftId> change{.kind = Outcome::Kind::Kept};
        OutcomeIn<DraftId> end{.kind = Outcome::Kind::Kept};
    };
    struct Op {
        const OpDef* def = nullptr;
        bool pure = false;
    };
    static constexpr std::size_t blockSize = 128;

    // The entry before the first is that of the invalid id.
    [[nodiscard]] static std::size_t placeOf(DraftId id) { return static_cast<std::size_t>(id.value() + 1); }
    [[nodiscard]] const Head& headOf(DraftId id) const { return m_heads[placeOf(id)]; }
    [[nodiscard]] Head& headOf(DraftId id) { return m_heads[placeOf(id)]; }
    [[nodiscard]] const ArenaList<Input>& inputsOf(DraftId id) const { return m_inputs[placeOf(id)]; }
    [[nodiscard]] const ArenaList<Use>& usesOf(DraftId id) const { return m_uses[placeOf(id)]; }
    [[nodiscard]] State& stateOf(DraftId id) const {
        return (*m_blocks[placeOf(id) / blockSize])[placeOf(id) % blockSize];
    }
    void sortByPosition(std::span<DraftId> ids) const;
    void lookUpOp(DraftId id);
    void lookUpLiteral(DraftId id);
    void appendControl(DraftId id, DraftId producer);
    std::uint32_t link(DraftId producer, DraftId consumer, std::size_t input, bool isControl);
    void unlink(const Input& input);
    [[nodiscard]] bool joins(DraftId consumer, DraftId producer, bool controlOnly) const;
    [[nodiscard]] IdVector<DraftId, OutcomeIn<DraftId>> resolveOutcomes() const;

    std::shared_ptr<const Library> m_library;
    /// The same, once a function has been added.
    std::shared_ptr<Library> m_ownLibrary;
    Machine m_machine;
    std::vector<std::unique_ptr<std::array<State, blockSize>>> m_blocks;
    std::vector<Head> m_heads{1};
    std::vector<Facts> m_facts{1};
    ListArena m_edgeArena;
    /// The data inputs, then the control inputs.
    std::vector<ArenaList<Input>> m_inputs{1};
    std::vector<ArenaList<Use>> m_uses{1};
    std::size_t m_idLimit = 0;
    std::size_t m_size = 0;
    /// Has an invalid id where a node was removed.
    std::vector<DraftId> m_order;
    bool m_isSorted = false;
    std::size_t m_missingInputs = 0;
    std::size_t m_linksMade = 0;
    /// By node, and all false between edits.
    std::vector<bool> m_scratchFlags;
    std::vector<DraftId> m_scratchIds;
    std::unordered_map<OpType, Op> m_ops;
    std::deque<TensorInfo> m_ownInfos;
    std::deque<std::vector<TensorInfo>> m_ownOutputs;
    IdVector<WrittenId, DraftId> m_standIns;
    GraphOf<FoldedId> m_folded;
};

/// The attributes {T: type}, shared between all nodes that have just those.
const AttrMap& typeAttrs(DataType type);

} // namespace jitscope
