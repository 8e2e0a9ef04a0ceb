#pragma once

#include "engine/explain/rehearsal/fault.h"
#include "engine/graph/graph.h"
#include "engine/graph/ops/op_rules.h"

#include <functional>
#include <map>
#include <set>

namespace jitscope::rehearsal {

/// What the steps of one rehearsal share.
struct Record {
    KernelTable table = KernelTable::XlaCpuJit;
    Trails trails;
    std::vector<Fault> faults;
    /// What the current function, branch or loop body has assigned so far, by Value::variable.
    std::map<WrittenId, Value> assigned;
    /// The variables that its branches and loops have assigned.
    std::set<WrittenId> assignedInside;
    /// The length and the element of each TensorArray and stack.
    std::map<WrittenId, Value> arrays;
    /// The conditions and selectors that XLA knows, by their If or Case.
    std::map<WrittenId, Cell> staticSelectors;
    /// How many branches, and how many branches and loops, are around the current node.
    int branchDepth = 0;
    int controlDepth = 0;
    /// Once there is one, even a static size may be a bound and differ from that of plain TensorFlow.
    bool hasDynamicSizes = false;
    /// The nodes that made a size dynamic.
    std::vector<WrittenId> sizeSources;
};

/// One node for a rule to judge and fill in. The node may be malformed. Its outputs start with their types.
struct Step {
    const Node& node;
    std::span<const Value* const> inputs;
    std::vector<Value>& outputs;
    Record& record;
    /// Takes the writes to an output that does not exist.
    Value spare;

    [[nodiscard]] WrittenId id() const { return node.origin.written; }
    [[nodiscard]] int inputCount() const { return static_cast<int>(inputs.size()); }
    [[nodiscard]] const Value& in(int index) const;
    Value& out(int index = 0);
    [[nodiscard]] bool hasRanks() const;
    /// The first bounded size of any input, or null.
    [[nodiscard]] const Cell* boundedDim() const;

    /// A number that only this node can give, and we do not compute.
    [[nodiscard]] Cell uncomputed() const;
    /// A size that depends on the data, starting here.
    Cell dynamicSize(const Cell& bound);

    void refuse(Objection objection, const Cell& cause = {});
    void doubt(Objection objection, Gap gap, const Cell& cause = {});
    /// XLA objects unless a condition on some numbers holds. Where they are stand-ins, that is a doubt, or nothing if
    /// plain TensorFlow would fail as well. Returns `holds`.
    bool require(bool holds, const Cell& basis, const std::function<Objection()>& objection);
    /// The same for two sizes that must be equal, or two shapes.
    bool requireEqual(const Cell& a, const Cell& b, const std::function<Objection()>& objection);
    bool requireEqual(std::span<const Cell> a, std::span<const Cell> b, const std::function<Objection()>& objection);
    /// For sizes that do not fit each other: dynamic-size if XLA compares a bound, else shape-mismatch.
    [[nodiscard]] Objection misfit(std::string text) const;
};

using Rule = void (*)(Step&);
using RuleTable = OpRules<Rule>;

} // namespace jitscope::rehearsal
