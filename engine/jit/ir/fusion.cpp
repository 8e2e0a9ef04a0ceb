#include "engine/jit/ir/fusion.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace jitscope::jit {
namespace {

using GroupId = Id<struct FusionGroupTag>;
using Term = FusedLoop::Term;

/// Longer loops save no more memory traffic, and run out of registers.
constexpr std::size_t maxFusedOps = 160;
/// In a larger module, constants are loaded, so that loops that differ only in them are compiled once.
constexpr std::size_t mostOpsWithLiterals = 10'000;

bool isFusible(const Op& op) { return isElementwise(op.opcode) || op.opcode == Opcode::Reduce; }

/// Joins neighbouring axes that every access walks evenly, and drops those of size 1.
void coalesce(FusedLoop& loop) {
    const auto eraseAxis = [&](int axis) {
        loop.space.erase(axis);
        loop.isReduced.erase(axis);
        for (FusedLoop::Access& access : loop.accesses) {
            access.strides.erase(axis);
        }
    };
    for (int axis = loop.space.rank() - 1; axis >= 0; --axis) {
        if (loop.space[axis] == 1) {
            eraseAxis(axis);
        }
    }
    for (int axis = loop.space.rank() - 2; axis >= 0; --axis) {
        const auto isEven = [&](const FusedLoop::Access& access) {
            return access.strides[axis] == access.strides[axis + 1] * loop.space[axis + 1];
        };
        if (loop.isReduced[axis] == loop.isReduced[axis + 1] && std::ranges::all_of(loop.accesses, isEven)) {
            loop.space[axis + 1] *= loop.space[axis];
            eraseAxis(axis);
        }
    }
    if (loop.space.rank() == 0) {
        loop.space = {1};
        loop.isReduced = {0};
        for (FusedLoop::Access& access : loop.accesses) {
            access.strides = {0};
        }
    }
}

class LoopWriter {
public:
    LoopWriter(const Module& module, const Dims& space, const Dims& row) : m_module(module), m_loop{.space = space} {
        for (int axis = 0; axis < space.rank(); ++axis) {
            m_loop.isReduced.append(row[axis] == space[axis] ? 0 : 1);
        }
    }

    TermId termFor(const Operand& operand) {
        if (const auto own = m_termOf.find(operand.value); own != m_termOf.end()) {
            return own->second;
        }
        Term term{.kind = Term::Kind::Load, .type = m_module.typeOf(operand)};
        if (m_module.isConstant(operand) && operand.isUniform() && m_module.ops.size() <= mostOpsWithLiterals) {
            const std::size_t size = byteSize(term.type);
            term.kind = Term::Kind::Literal;
            std::memcpy(&term.bits, m_module.values[operand.value].known.bytes() + operand.offset * size, size);
            return m_loop.terms.add(term);
        }
        for (const TermId id : m_loop.terms.ids()) {
            if (const AccessId known = m_loop.terms[id].access) {
                const FusedLoop::Access& access = m_loop.accesses[known];
                if (access.value == operand.value && access.offset == operand.offset &&
                    access.strides == operand.strides) {
                    return id;
                }
            }
        }
        term.access = m_loop.accesses.add({operand.value, operand.offset, operand.strides});
        return m_loop.terms.add(term);
    }

    TermId add(const Op& op) {
        const bool reduces = op.opcode == Opcode::Reduce;
        Term term{.kind = reduces ? Term::Kind::Reduction : Term::Kind::Elementwise,
                  .type = m_module.values[op.outputs[0]].info.type,
                  .opcode = reduces ? op.combiner : op.opcode};
        for (const Operand& input : op.inputs) {
            term.inputs.push_back(termFor(input));
        }
        return m_termOf[op.outputs[0]] = m_loop.terms.add(std::move(term));
    }

    void store(TermId term, ValueId value, const Operand& place) {
        m_loop.stores.push_back({term, m_loop.accesses.add({value, place.offset, place.strides})});
    }

    FusedLoop finish() {
        coalesce(m_loop);
        return std::move(m_loop);
    }

private:
    const Module& m_module;
    FusedLoop m_loop;
    std::unordered_map<ValueId, TermId> m_termOf;
};

/// Goes from the last op to the first. An op joins the group of its first reader, which runs at the place of its last
/// op; so every other reader must be in that group or come after it.
class Fuser {
public:
    explicit Fuser(const Module& module)
        : m_module(module), m_readers(module.values.size()), m_reducedFrom(module.values.size()),
          m_isStored(module.values.size()), m_groupOf(module.ops.size()) {
        for (std::size_t place = 0; place < module.ops.size(); ++place) {
            const Op& op = module.ops[place];
            for (const Operand& input : op.inputs) {
                m_readers[input.value].push_back({place, &input});
                if (op.opcode == Opcode::Reduce) {
                    m_reducedFrom[op.outputs[0]] = &input.dims;
                } else if (isElementwise(op.opcode) && m_reducedFrom[input.value] != nullptr &&
                           input.dims == module.values[input.value].dims) {
                    m_reducedFrom[op.outputs[0]] = m_reducedFrom[input.value];
                }
            }
        }
        for (const Operand& result : module.results) {
            m_isStored[result.value] = true;
        }
    }

    std::vector<Stage> run() {
        for (std::size_t place = m_module.ops.size(); place-- > 0;) {
            const Op& op = m_module.ops[place];
            if (!isFusible(op)) {
                m_groupOf[place] = m_groups.add({.ops = {place}});
            } else if (!joinReader(place)) {
                const Dims& dims = m_module.values[op.outputs[0]].dims;
                m_groupOf[place] = m_groups.add({.ops = {place}, .space = op.inputs[0].dims, .row = dims});
                m_isStored[op.outputs[0]] = true;
            }
        }
        std::vector<Stage> stages;
        for (std::size_t index = m_groups.size(); index-- > 0;) {
            stages.push_back(stageOf(m_groups[GroupId(index)]));
        }
        return stages;
    }

private:
    struct Reader {
        std::size_t place;
        const Operand* operand;
    };
    struct Group {
        /// The last one first.
        std::vector<std::size_t> ops;
        Dims space;
        /// The space with its reduced axes set to 1.
        Dims row;
    };

    /// Whether the operand reads each element at the place where the loop computes it.
    [[nodiscard]] bool isAligned(const Operand& operand) const {
        const Operand whole = Operand::whole(operand.value, m_module.values[operand.value].dims);
        if (operand.offset != 0 || operand.strides != whole.strides) {
            return false;
        }
        return std::ranges::equal(whole.dims, operand.dims,
                                  [](auto own, auto read) { return own == 1 || own == read; });
    }

    /// Widens the group's space or rows to take the op, if they can.
    [[nodiscard]] bool fit(Group& group, const Op& op) const {
        const Dims& dims = m_module.values[op.outputs[0]].dims;
        const Dims& space = op.inputs[0].dims;
        if (group.row != group.space) {
            return op.opcode == Opcode::Reduce ? dims == group.row && space == group.space
                                               : dims == group.row || dims == group.space;
        }
        if (dims == group.space) {
            group.space = space;
            return true;
        }
        // A value that the group broadcasts is worth its own passes only if it comes from reducing contiguous rows.
        const Dims* source = m_reducedFrom[op.outputs[0]];
        if (source == nullptr || *source != group.space || dims.back() != 1) {
            return false;
        }
        group.row = dims;
        return true;
    }

    bool joinReader(std::size_t place) {
        const Op& op = m_module.ops[place];
        const std::vector<Reader>& readers = m_readers[op.outputs[0]];
        GroupId first;
        for (const Reader& reader : readers) {
            first = std::max(first, m_groupOf[reader.place]);
        }
        if (!first) {
            return false;
        }
        Group& group = m_groups[first];
        const auto isInside = [&](const Reader& reader) { return m_groupOf[reader.place] == first; };
        if (!isFusible(m_module.ops[group.ops.front()]) || group.ops.size() >= maxFusedOps ||
            std::ranges::any_of(readers,
                                [&](const Reader& each) { return isInside(each) && !isAligned(*each.operand); }) ||
            !fit(group, op)) {
            return false;
        }
        group.ops.push_back(place);
        m_groupOf[place] = first;
        m_isStored[op.outputs[0]] = m_isStored[op.outputs[0]] || !std::ranges::all_of(readers, isInside);
        return true;
    }

    [[nodiscard]] Stage stageOf(const Group& group) const {
        Stage stage{.ops = {group.ops.rbegin(), group.ops.rend()}};
        const Op& last = m_module.ops[stage.ops.back()];
        for (std::size_t i = 0; i < last.places.size(); ++i) {
            LoopWriter writer(m_module, last.inputs[i].dims, last.inputs[i].dims);
            writer.store(writer.termFor(last.inputs[i]), last.outputs[0], last.places[i]);
            stage.loops.push_back(writer.finish());
        }
        if (isFusible(last)) {
            LoopWriter writer(m_module, group.space, group.row);
            for (const std::size_t place : stage.ops) {
                const TermId term = writer.add(m_module.ops[place]);
                if (const ValueId value = m_module.ops[place].outputs[0]; m_isStored[value]) {
                    writer.store(term, value, Operand::whole(value, m_module.values[value].dims));
                }
            }
            stage.loops.push_back(writer.finish());
        }
        return stage;
    }

    const Module& m_module;
    IdVector<ValueId, std::vector<Reader>> m_readers;
    /// The sizes that were reduced on the way to a value.
    IdVector<ValueId, const Dims*> m_reducedFrom;
    IdVector<ValueId, bool> m_isStored;
    /// In the reverse of the order in which they run.
    IdVector<GroupId, Group> m_groups;
    std::vector<GroupId> m_groupOf;
};

} // namespace

std::vector<Stage> fuse(const Module& module) { return Fuser(module).run(); }

} // namespace jitscope::jit
