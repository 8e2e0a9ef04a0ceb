#include "engine/explain/rehearsal/rehearsal.h"

#include "engine/explain/facts/value_flow.h"
#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/control_flow.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/load_order.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

/// Bounds the recursion.
constexpr int maxNesting = 200;
/// A loop that gives a tensor list its shape is compiled twice, which doubles the work at each level.
constexpr std::size_t maxVisitsOfEachNode = 32;

/// The values of one graph's nodes. Each is kept until its last reader has had it.
struct Stage {
    explicit Stage(const Graph& nodes)
        : graph(nodes), place(nodes.size(), -1), readers(nodes.size()), slots(nodes.size()) {
        for (int next = 0; const NodeId id : loadOrder(graph)) {
            place[id] = next++;
            for (const Endpoint input : graph[id].inputs) {
                if (input.node) {
                    ++readers[input.node];
                }
            }
        }
    }

    /// Nodes on a cycle are left out.
    template <typename Ids> [[nodiscard]] std::vector<NodeId> inOrder(const Ids& ids) const {
        std::vector<NodeId> order;
        std::ranges::copy_if(ids, std::back_inserter(order), [&](NodeId id) { return place[id] >= 0; });
        std::ranges::sort(order, {}, [&](NodeId id) { return place[id]; });
        return order;
    }

    struct Slot {
        std::vector<Value> outputs;
        int readersLeft = 0;
        /// The number of the compilation that it belongs to.
        int unit = 0;
    };

    const Graph& graph;
    PerNode<int> place;
    PerNode<int> readers;
    PerNode<Slot> slots;
};

} // namespace

class Rehearsal::Walker final : public Bodies {
public:
    Walker(const WrittenGraph& painted, const Graph& graph, Surroundings surroundings, const Job& job)
        : sights(painted.graph.size(), Sight::Compiled), m_painted(painted), m_surroundings(std::move(surroundings)),
          m_job(job), m_flow(painted), m_top(graph),
          m_visitsLeft(maxVisitsOfEachNode * (painted.graph.size() + graph.size())) {
        record.table = m_surroundings.table;
    }

    std::vector<Value> compile(std::span<const NodeId> members) {
        ++m_unit;
        record.assigned.clear();
        record.assignedInside.clear();
        m_isOneCall = members.size() == 1;
        record.hasDynamicSizes = false;
        const std::vector<NodeId> order = m_top.inOrder(members);
        for (const NodeId id : order) {
            visit(m_top, id, {});
        }
        return order.empty() ? std::vector<Value>() : m_top.slots[order.back()].outputs;
    }

    std::vector<Value> run(BodyId id, std::span<const Value> arguments) override {
        const Body& body = m_painted.bodies[id];
        if (!m_inner && &m_top.graph != &m_painted.graph) {
            m_inner.emplace(m_painted.graph);
        }
        Stage& stage = m_inner ? *m_inner : m_top;
        ++m_nesting;
        for (const NodeId node : stage.inOrder(body.nodes)) {
            visit(stage, node, arguments);
        }
        --m_nesting;
        std::vector<Value> results;
        for (const WrittenId result : body.results) {
            std::vector<Value> outputs = std::move(stage.slots[result].outputs);
            results.push_back(outputs.empty() ? lost() : std::move(outputs.front()));
        }
        return results;
    }

    [[nodiscard]] const WrittenGraph& painted() const override { return m_painted; }
    bool isLoopCarried(WrittenId arg) override { return m_flow.isLoopCarried(arg); }

    [[nodiscard]] std::optional<bool> isDemanded(WrittenId arg) const override {
        // Of a cluster, only its own inputs are known to be needed or not.
        const bool isKnown = m_surroundings.isDemanded && &m_top.graph == &m_painted.graph;
        return isKnown ? std::optional(m_surroundings.isDemanded(arg)) : std::nullopt;
    }

    [[nodiscard]] bool isRead(WrittenId arg) const override {
        const std::vector<WrittenId>& nodes = m_painted.bodies[m_painted.bodyOf[arg]].nodes;
        return std::ranges::any_of(nodes, [&](WrittenId id) {
            return std::ranges::count(m_painted.graph[id].inputs, NodeId(arg), &Endpoint::node) > 0;
        });
    }

    void ruleOut(BodyId body) override {
        for (std::vector<BodyId> open{body}; !open.empty();) {
            const Body& next = m_painted.bodies[open.back()];
            open.pop_back();
            for (const WrittenId id : next.nodes) {
                sights[id] = Sight::RuledOut;
                std::ranges::copy(m_painted.bodiesOf(id), std::back_inserter(open));
            }
        }
    }

    Record record;
    IdVector<WrittenId, Sight> sights;

private:
    static Value lost() { return valueOfShape(DataType::Invalid, {}, {Gap::Kind::EarlierFault}); }

    void visit(Stage& stage, NodeId id, std::span<const Value> arguments) {
        m_job.throwIfStopped();
        const Node& node = stage.graph[id];
        const WrittenId origin = node.origin.written;
        m_visitsLeft -= m_visitsLeft > 0 ? 1 : 0;
        std::vector<Value> outputs(node.is(OpFamily::Retval) ? 1 : static_cast<std::size_t>(outputCount(node)));
        if (!m_surroundings.isReached || m_surroundings.isReached(origin)) {
            std::vector<Value> fromOutside;
            fromOutside.reserve(node.inputs.size());
            std::vector<const Value*> inputs;
            for (const Endpoint input : node.inputs) {
                const Stage::Slot* slot = input.node ? &stage.slots[input.node] : nullptr;
                if (slot != nullptr && slot->unit == m_unit && input.port >= 0 &&
                    input.port < std::ssize(slot->outputs)) {
                    inputs.push_back(&slot->outputs[static_cast<std::size_t>(input.port)]);
                } else {
                    const bool isOutside = slot != nullptr && slot->unit != m_unit && m_nesting == 0;
                    inputs.push_back(&fromOutside.emplace_back(isOutside ? entering(stage, input) : lost()));
                }
            }
            for (int port = 0; Value & output : outputs) {
                output.type = baseType(outputType(node, port++));
            }
            Step step{.node = node, .inputs = inputs, .outputs = outputs, .record = record};
            judge(step, stage, id, arguments);
            for (Value& output : outputs) {
                extendTrails(output, origin);
            }
        } else {
            std::ranges::fill(outputs, lost());
        }
        for (const Endpoint input : node.inputs) {
            if (input.node && --stage.slots[input.node].readersLeft == 0) {
                stage.slots[input.node].outputs = {};
            }
        }
        stage.slots[id] = {.outputs = std::move(outputs), .readersLeft = stage.readers[id], .unit = m_unit};
    }

    Value entering(const Stage& stage, Endpoint tensor) const {
        Value value = m_surroundings.argument(tensor);
        if (m_surroundings.isDemanded && !m_surroundings.isDemanded(stage.graph[tensor.node].origin.written)) {
            markParameter(value);
        }
        return value;
    }

    void judge(Step& step, const Stage& stage, NodeId id, std::span<const Value> arguments) {
        const Node& node = step.node;
        const WrittenId origin = step.id();
        if (m_nesting > 0 && node.is(OpFamily::Arg)) {
            const std::int64_t index = node.attrs["index"].asInt(-1);
            step.out() =
                index >= 0 && index < std::ssize(arguments) ? arguments[static_cast<std::size_t>(index)] : lost();

        } else if (node.is(traits::feed) || node.op == ops::VarHandleOp) {
            step.out() = m_nesting > 0 ? lost() : entering(stage, {id});
        } else if (node.is(OpFamily::Merge)) {
            rehearseMerge(step, std::ranges::any_of(node.inputs, [&](Endpoint input) {
                              return input.node && stage.graph[input.node].is(OpFamily::NextIteration);
                          }));
        } else if (origin && m_painted.firstBodyOf[origin] && m_painted.graph[origin].op == node.op) {
            if (m_nesting < maxNesting && m_visitsLeft > 0) {
                rehearseCall(step, *this);
            } else {
                step.doubt({codes::shapeNotFixed, {}, "is nested too deeply to follow."}, step.uncomputed().gap);
                std::ranges::fill(step.outputs, lost());
            }
        } else {
            const bool isFolded = folds(step);
            rehearseOp(step, isFolded);
            if (origin && isFolded) {
                sights[origin] = Sight::Folded;
            }
        }
    }

    /// Whether the node is in a function that the compiled code calls. Only there is an op folded whose shape is
    /// unknown.
    [[nodiscard]] bool isInlined(WrittenId id) const {
        return m_nesting > (m_isOneCall ? 1 : 0) && m_flow.isPlainCall(m_painted.enclosingCall(id));
    }

    /// TensorFlow computes such an op on the host before XLA looks for its kernel.
    [[nodiscard]] bool folds(const Step& step) const {
        const Node& node = step.node;
        const auto isConstant = [](const Value* input) { return input->whole.source == Source::Constant; };
        return std::ranges::all_of(step.inputs, isConstant) && !node.def->isStateful && !step.inputs.empty() &&
               (!node.is(traits::dataDependentShape) || isInlined(step.id())) && !node.is(traits::random) &&
               !hasOutputOfType(node, DataType::Variant) && findKernel(node, KernelTable::Cpu) != nullptr;
    }

    void extendTrails(Value& value, WrittenId node) {
        const auto extend = [&](Cell& cell) {
            cell.trail = cell.isStatic() ? TrailId() : record.trails.extended(cell.trail, node);
        };
        std::ranges::for_each(value.dims, extend);
        std::ranges::for_each(value.cells, extend);
        extend(value.whole);
    }

    const WrittenGraph& m_painted;
    Surroundings m_surroundings;
    const Job& m_job;
    ValueFlow m_flow;
    Stage m_top;
    /// For the bodies, where the graph is not the painted one.
    std::optional<Stage> m_inner;
    std::size_t m_visitsLeft;
    int m_unit = 0;
    int m_nesting = 0;
    bool m_isOneCall = false;
};

Rehearsal::Rehearsal(const WrittenGraph& painted, const Graph& graph, Surroundings surroundings, const Job& job)
    : m_walker(std::make_unique<Walker>(painted, graph, std::move(surroundings), job)) {}

Rehearsal::~Rehearsal() = default;

std::vector<Value> Rehearsal::compile(std::span<const NodeId> members) { return m_walker->compile(members); }

const Record& Rehearsal::record() const { return m_walker->record; }

Gap Rehearsal::doubtAbout(WrittenId id) const {
    const std::map<WrittenId, Cell>& selectors = m_walker->record.staticSelectors;
    const WrittenGraph& painted = m_walker->painted();
    for (WrittenId call = painted.enclosingCall(id); call; call = painted.enclosingCall(call)) {
        const auto found = selectors.find(call);
        if (found != selectors.end() && found->second.gap && painted.graph[call].is(OpFamily::Case)) {
            return found->second.gap;
        }
    }
    return {};
}

bool Rehearsal::hasConstantCondition(WrittenId branch) const {
    return m_walker->record.staticSelectors.contains(branch);
}

Sight Rehearsal::sightOf(WrittenId id) const { return m_walker->sights[id]; }

} // namespace jitscope::rehearsal
