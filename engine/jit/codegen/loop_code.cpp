#include "engine/jit/codegen/loop_code.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/geometry/checks.h"
#include "engine/jit/codegen/operations.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>
#include <map>

namespace jitscope::jit {
namespace {

using Term = FusedLoop::Term;
using Kind = Term::Kind;
using Addresses = IdVector<AccessId, std::string>;
using Values = IdVector<TermId, Vector>;

constexpr std::int64_t elementsPerTask = 4096;
/// Row buffers live on the stack. Past this, later passes compute their terms again.
constexpr std::int64_t maxBufferBytes = 256 * 1024;
/// A float32 sum with more terms in each lane is accumulated in float64.
constexpr std::int64_t longSum = 1024;

bool isDear(const Term& term) { return term.opcode >= Opcode::Sqrt && term.opcode <= Opcode::Erfc; }

/// A long chain of operations, or a sum, keeps the core waiting for its own results. Vectors of twice the CPU's width
/// give it two such chains at once.
int widthFor(const FusedLoop& loop) {
    using enum kernels::VectorLevel;
    const int width = kernels::vectorLevel() == Avx512 ? 16 : kernels::vectorLevel() == Avx2 ? 8 : 4;
    const auto isSlow = [](const Term& term) { return isDear(term) || term.kind == Kind::Reduction; };
    const auto isDense = [](const FusedLoop::Access& access) {
        return access.strides.back() == 0 || access.strides.back() == 1;
    };
    const bool doubles = loop.space.count() >= elementsPerTask && loop.space.back() % (2 * std::int64_t{width}) == 0 &&
                         std::ranges::any_of(loop.terms, isSlow) && std::ranges::all_of(loop.accesses, isDense);
    return doubles ? 2 * width : width;
}

/// When each term is computed. A row is walked once for each reduction that waits for another: those are the passes.
struct Schedule {
    struct Entry {
        /// How many passes must end before it can be computed.
        int level = 0;
        /// It has one value for a whole row.
        bool isPerRow = true;
        int firstPass = std::numeric_limits<int>::max();
        int lastPass = -1;
    };

    explicit Schedule(const FusedLoop& loop) : entries(loop.terms.size()) {
        for (const TermId id : loop.terms.ids()) {
            const Term& term = loop.terms[id];
            Entry& entry = entries[id];
            entry.isPerRow = !term.access || !variesInRow(loop, term.access);
            for (const TermId input : term.inputs) {
                entry.level = std::max(entry.level, entries[input].level + (term.kind == Kind::Reduction ? 1 : 0));
                entry.isPerRow = entry.isPerRow && (term.kind == Kind::Reduction || entries[input].isPerRow);
            }
            levelCount = std::max(levelCount, entry.level + 1);
        }
        for (const FusedLoop::Store& store : loop.stores) {
            need(store.term, entries[store.term].level);
        }
        for (std::size_t index = loop.terms.size(); index-- > 0;) {
            const Term& term = loop.terms[TermId(index)];
            const Entry& entry = entries[TermId(index)];
            for (const TermId input : term.inputs) {
                need(input, term.kind == Kind::Reduction ? entry.level - 1 : entry.firstPass);
            }
        }
    }

    static bool variesInRow(const FusedLoop& loop, AccessId access) {
        return !std::ranges::equal(loop.isReduced, loop.accesses[access].strides,
                                   [](auto isReduced, auto stride) { return isReduced == 0 || stride == 0; });
    }

    void need(TermId id, int pass) {
        entries[id].firstPass = std::min(entries[id].firstPass, pass);
        entries[id].lastPass = std::max(entries[id].lastPass, pass);
    }

    IdVector<TermId, Entry> entries;
    int levelCount = 1;
};

/// The lanes of a vector always lie along the last axis. If that axis is reduced, a task is one row and its lanes are
/// combined at the end of each pass; otherwise each lane works on a row of its own.
class LoopEmitter {
public:
    explicit LoopEmitter(const FusedLoop& loop)
        : m_loop(loop), m_schedule(loop), m_code(widthFor(loop)), m_laneAxis(loop.space.rank() - 1),
          m_reducesLanes(loop.isReduced.back() != 0), m_types(loop.accesses.size()), m_bufferOf(loop.terms.size()),
          m_rowValues(loop.terms.size()) {
        for (int axis = 0; axis < m_laneAxis; ++axis) {
            (loop.isReduced[axis] != 0 ? m_rowAxes : m_taskAxes).push_back(axis);
        }
        m_vectorsPerRow = m_reducesLanes ? geometry::divideRoundingUp(loop.space.back(), m_code.width()) : 1;
        for (const int axis : m_rowAxes) {
            m_vectorsPerRow *= loop.space[axis];
        }
        for (const Term& term : loop.terms) {
            if (term.access) {
                m_types[term.access] = term.type;
            }
        }
        for (const FusedLoop::Store& store : loop.stores) {
            m_types[store.access] = loop.terms[store.term].type;
        }
    }

    LoopCode run() {
        allocateBuffers();
        Addresses bases;
        for (const AccessId id : m_loop.accesses.ids()) {
            const std::string slot = m_code.instruction(concat("getelementptr ptr, ptr %addresses, i64 ", id.value()));
            bases.add(m_code.instruction("load ptr, ptr " + slot));
        }
        const std::int64_t extent = m_loop.space.back();
        const std::int64_t vectorsPerChunk =
            std::max<std::int64_t>(elementsPerTask / m_code.width() / m_vectorsPerRow, 1);
        const std::int64_t chunk = m_reducesLanes ? extent : vectorsPerChunk * m_code.width();
        std::int64_t taskCount = geometry::divideRoundingUp(extent, chunk);
        VectorCode::Carried none;
        m_code.loop("%begin", "%end", 1, none, [&](const std::string& task) { emitTask(task, bases, chunk); });
        m_code.statement("ret void");

        for (const int axis : m_taskAxes) {
            taskCount *= m_loop.space[axis];
        }
        return {.body = m_code.text(),
                .taskCount = taskCount,
                .taskCost = m_loop.space.count() / taskCount * elementCost()};
    }

private:
    /// Where one vector of a pass lies.
    struct Position {
        Addresses addresses;
        /// Counts the vectors of the row, in elements.
        std::string bufferIndex;
        int lanes = 0;
    };

    [[nodiscard]] std::int64_t elementCost() const {
        constexpr int transcendentalCost = 8;
        return 1 + std::ssize(m_loop.terms) / 2 + transcendentalCost * std::ranges::count_if(m_loop.terms, isDear);
    }

    /// A term that a later pass reads again is kept in a buffer, which is free once that pass is over.
    void allocateBuffers() {
        std::map<std::pair<DataType, std::string>, int> busyUntil;
        std::int64_t bytes = 0;
        for (int pass = 0; pass < m_schedule.levelCount; ++pass) {
            for (const TermId id : m_loop.terms.ids()) {
                const Schedule::Entry& entry = m_schedule.entries[id];
                const DataType type = m_loop.terms[id].type;
                if (m_loop.terms[id].kind != Kind::Elementwise || entry.isPerRow || entry.firstPass != pass ||
                    entry.lastPass == pass) {
                    continue;
                }
                const auto free = std::ranges::find_if(
                    busyUntil, [&](const auto& buffer) { return buffer.first.first == type && buffer.second < pass; });
                const std::int64_t size = m_vectorsPerRow * m_code.width() * static_cast<std::int64_t>(byteSize(type));
                if (free == busyUntil.end() && (bytes += size) > maxBufferBytes) {
                    std::ranges::fill(m_bufferOf, "");
                    return;
                }
                m_bufferOf[id] = free != busyUntil.end()
                                     ? free->first.second
                                     : m_code.instruction(concat("alloca [", size, " x i8], align 64"));
                busyUntil[{type, m_bufferOf[id]}] = entry.lastPass;
            }
        }
    }

    Addresses advanced(Addresses addresses, int axis, const std::string& index) {
        for (const AccessId id : addresses.ids()) {
            addresses[id] = m_code.advance(addresses[id], m_types[id], index, m_loop.accesses[id].strides[axis]);
        }
        return addresses;
    }

    void emitTask(std::string task, Addresses addresses, std::int64_t chunk) {
        const auto takeDigit = [&](std::int64_t base) {
            const std::string digit = m_code.instruction(concat("urem i64 ", task, ", ", base));
            task = m_code.instruction(concat("udiv i64 ", task, ", ", base));
            return digit;
        };
        const std::int64_t extent = m_loop.space.back();
        std::string first = "0";
        std::string end = concat(extent);
        if (chunk < extent) {
            first = m_code.instruction(
                concat("mul i64 ", takeDigit(geometry::divideRoundingUp(extent, chunk)), ", ", chunk));
            end = m_code.instruction(concat("add i64 ", first, ", ", chunk));
        }
        for (auto axis = m_taskAxes.rbegin(); axis != m_taskAxes.rend(); ++axis) {
            addresses = advanced(addresses, *axis, *axis == m_taskAxes.front() ? task : takeDigit(m_loop.space[*axis]));
        }
        if (m_reducesLanes) {
            emitRow({addresses, "0", m_code.width()});
            return;
        }
        VectorCode::Carried none;
        walkLanes({addresses, "0"}, first, end, none, [&](const Position& position) { emitRow(position); });
    }

    /// Whole vectors from `first` up to `end`, then the rest of the axis if the range reaches it.
    void walkLanes(const Position& start, const std::string& first, const std::string& end,
                   VectorCode::Carried& carried, const std::function<void(const Position&)>& body) {
        const auto rest = static_cast<int>(m_loop.space.back() % m_code.width());
        const std::int64_t whole = m_loop.space.back() - rest;
        const auto walk = [&](const std::string& from, std::int64_t limit, int lanes) {
            const std::string to = m_code.instruction(concat("call i64 @llvm.smin(i64 ", end, ", i64 ", limit, ')'));
            m_code.loop(from, to, m_code.width(), carried, [&](const std::string& index) {
                const std::string place =
                    m_reducesLanes ? m_code.instruction(concat("add i64 ", start.bufferIndex, ", ", index)) : "0";
                body({advanced(start.addresses, m_laneAxis, index), place, lanes});
            });
        };
        if (whole > 0) {
            walk(first, whole, m_code.width());
        }
        if (rest > 0) {
            walk(concat(whole), whole + rest, rest);
        }
    }

    void walkRow(const Position& start, std::size_t depth, std::int64_t vectors, VectorCode::Carried& carried,
                 const std::function<void(const Position&)>& body) {
        if (depth == m_rowAxes.size()) {
            m_reducesLanes ? walkLanes(start, "0", concat(m_loop.space.back()), carried, body) : body(start);
            return;
        }
        const int axis = m_rowAxes[depth];
        const std::int64_t inner = vectors / m_loop.space[axis];
        m_code.loop("0", concat(m_loop.space[axis]), 1, carried, [&](const std::string& index) {
            const std::string skipped = m_code.instruction(concat("mul i64 ", index, ", ", inner * m_code.width()));
            const std::string place = m_code.instruction(concat("add i64 ", start.bufferIndex, ", ", skipped));
            walkRow({advanced(start.addresses, axis, index), place, start.lanes}, depth + 1, inner, carried, body);
        });
    }

    void emitRow(const Position& row) {
        for (int level = 0; level < m_schedule.levelCount; ++level) {
            std::vector<TermId> reductions;
            for (const TermId id : m_loop.terms.ids()) {
                const Schedule::Entry& entry = m_schedule.entries[id];
                if (m_loop.terms[id].kind == Kind::Reduction) {
                    reductions.insert(reductions.end(), entry.level == level + 1 ? 1 : 0, id);
                } else if (entry.isPerRow && entry.level == level) {
                    m_rowValues[id] = compute(id, row, [&](TermId input) { return m_rowValues[input]; });
                }
            }
            std::vector<FusedLoop::Store> stores;
            for (const FusedLoop::Store& store : m_loop.stores) {
                if (m_schedule.entries[store.term].level != level) {
                    continue;
                }
                if (Schedule::variesInRow(m_loop, store.access)) {
                    stores.push_back(store);
                } else {
                    emitStore(store, m_rowValues[store.term], row);
                }
            }
            if (!reductions.empty() || !stores.empty()) {
                emitPass(level, row, reductions, stores);
            }
        }
    }

    void emitPass(int pass, const Position& row, std::span<const TermId> reductions,
                  std::span<const FusedLoop::Store> stores) {
        VectorCode::Carried totals;
        for (const TermId id : reductions) {
            const Term& term = m_loop.terms[id];
            const bool widens =
                term.opcode == Opcode::Add && term.type == DataType::Float32 && m_vectorsPerRow > longSum;
            totals.push_back(neutralElement(m_code, term.opcode, widens ? DataType::Float64 : term.type));
        }
        walkRow(row, 0, m_vectorsPerRow, totals, [&](const Position& position) {
            Values values(m_loop.terms.size());
            for (std::size_t i = 0; i < reductions.size(); ++i) {
                const Term& term = m_loop.terms[reductions[i]];
                const Vector element = converted(valueIn(pass, term.inputs[0], position, values), totals[i].type);
                const Vector combined =
                    emitOperation(m_code, term.opcode, element.type, std::array{totals[i], element});
                const bool isPartial = m_reducesLanes && position.lanes < m_code.width();
                totals[i] =
                    isPartial ? m_code.select(m_code.firstLanes(position.lanes), combined, totals[i]) : combined;
            }
            for (const FusedLoop::Store& store : stores) {
                emitStore(store, valueIn(pass, store.term, position, values), position);
            }
        });
        for (std::size_t i = 0; i < reductions.size(); ++i) {
            const Term& term = m_loop.terms[reductions[i]];
            for (int gap = m_reducesLanes ? m_code.width() / 2 : 0; gap > 0; gap /= 2) {
                const Vector partner = m_code.shuffle(totals[i], [&](int lane) { return lane ^ gap; });
                totals[i] = emitOperation(m_code, term.opcode, partner.type, std::array{totals[i], partner});
            }
            m_rowValues[reductions[i]] = converted(totals[i], term.type);
        }
    }

    Vector converted(const Vector& x, DataType type) {
        return x.type == type ? x : emitOperation(m_code, Opcode::Convert, type, {&x, 1});
    }

    Vector valueIn(int pass, TermId id, const Position& position, Values& values) {
        const Schedule::Entry& entry = m_schedule.entries[id];
        if (entry.isPerRow || values[id]) {
            return entry.isPerRow ? m_rowValues[id] : values[id];
        }
        const DataType type = m_loop.terms[id].type;
        const std::string kept =
            m_bufferOf[id].empty() ? "" : m_code.advance(m_bufferOf[id], type, position.bufferIndex, 1);
        if (!kept.empty() && entry.firstPass < pass) {
            return values[id] = m_code.load(kept, type, 1, m_code.width());
        }
        values[id] = compute(id, position, [&](TermId input) { return valueIn(pass, input, position, values); });
        if (!kept.empty()) {
            m_code.store(kept, values[id], 1, m_code.width());
        }
        return values[id];
    }

    Vector compute(TermId id, const Position& position, const std::function<Vector(TermId)>& valueOf) {
        const Term& term = m_loop.terms[id];
        if (term.kind == Kind::Literal) {
            return m_code.literal(term.type, term.bits);
        }
        if (term.kind == Kind::Load) {
            return m_code.load(position.addresses[term.access], term.type, m_loop.accesses[term.access].strides.back(),
                               position.lanes);
        }
        std::vector<Vector> operands;
        std::ranges::transform(term.inputs, std::back_inserter(operands), valueOf);
        return emitOperation(m_code, term.opcode, term.type, operands);
    }

    void emitStore(const FusedLoop::Store& store, const Vector& value, const Position& position) {
        m_code.store(position.addresses[store.access], value, m_loop.accesses[store.access].strides.back(),
                     position.lanes);
    }

    const FusedLoop& m_loop;
    Schedule m_schedule;
    VectorCode m_code;
    int m_laneAxis;
    bool m_reducesLanes;
    /// The other axes, by whether they are reduced.
    std::vector<int> m_rowAxes;
    std::vector<int> m_taskAxes;
    std::int64_t m_vectorsPerRow = 1;
    IdVector<AccessId, DataType> m_types;
    IdVector<TermId, std::string> m_bufferOf;
    Values m_rowValues;
};

} // namespace

LoopCode emitLoop(const FusedLoop& loop) { return LoopEmitter(loop).run(); }

} // namespace jitscope::jit
