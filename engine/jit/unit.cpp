#include "engine/jit/unit.h"

#include "engine/cluster/constants.h"
#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <cstring>

namespace jitscope::jit {
namespace {

/// Shapes and axes are small. A larger argument is data, even where XLA would want its value.
constexpr std::int64_t maxConstantElements = 1024;
/// As in TensorFlow, a hint is given up once it has been compiled this often, with so few calls for each time.
constexpr std::int64_t compilationsAllowed = 10;
constexpr std::int64_t callsPerCompilation = 50;
/// Each takes some of the thread's own stack.
constexpr int maxNestedPlans = 100;

bool handsOnUnchanged(const Subgraph& body, std::size_t position) {
    if (position >= body.ports.fetches.size() || position >= body.ports.feeds.size()) {
        return false;
    }
    Endpoint tensor = body.ports.fetches[position];
    while (body.graph[tensor.node].is(OpFamily::Retval) || body.graph[tensor.node].is(OpFamily::Identity)) {
        tensor = body.graph[tensor.node].inputs.at(0);
    }
    return tensor == body.ports.feeds[position];
}

/// The arguments whose values XLA needs, but for those that a loop changes.
std::vector<bool> findConstantArguments(const Subgraph& body, const Subgraph* loopBody) {
    const cluster::Topology topology(body.graph);
    cluster::FunctionBodies functions(body.graph.sharedLibrary());
    const cluster::ConstantDemand demand = cluster::findConstantDemand({body.graph, topology}, functions);
    std::vector<bool> isConstant;
    for (const Endpoint feed : body.ports.feeds) {
        isConstant.push_back(demand.isMarked(topology.vertexOf(feed.node)) &&
                             (loopBody == nullptr || handsOnUnchanged(*loopBody, isConstant.size())));
    }
    return isConstant;
}

/// What a plan assumes of one argument.
class ArgumentKey {
public:
    ArgumentKey(const Tensor& value, bool isConstant) : m_type(value.type()), m_dims(value.dims()) {
        if (const Tensor* held = heldBy(value)) {
            m_held.emplace(held->type(), held->dims());
        }
        m_constant = isConstant ? value : Tensor();
    }

    [[nodiscard]] bool matches(const Tensor& value) const {
        if (value.type() != m_type || value.dims() != m_dims) {
            return false;
        }
        const Tensor* held = heldBy(value);
        return (held == nullptr ? !m_held
                                : m_held && held->type() == m_held->first && held->dims() == m_held->second) &&
               (!m_constant || std::memcmp(value.bytes(), m_constant.bytes(), value.byteCount()) == 0);
    }

private:
    DataType m_type;
    Dims m_dims;
    std::optional<std::pair<DataType, Dims>> m_held;
    Tensor m_constant;
};

} // namespace

/// The plans of one body, the one used last first.
class Unit::PlanCache {
public:
    PlanCache(Unit& unit, const Subgraph& body, const Subgraph* loopBody)
        : m_unit(unit), m_body(body), m_isDemanded(findConstantArguments(body, loopBody)),
          m_isLoopBody(loopBody == &body) {}

    void run(std::vector<Tensor>& values, const StepContext& context) {
        kernels::require(!m_isRunning, "compiled code cannot call '", m_body.function, "' from inside itself");
        kernels::require(values.size() == m_isDemanded.size(), "'", m_body.function, "' takes ", m_isDemanded.size(),
                         " arguments and was given ", values.size());
        kernels::require(m_unit.m_shared.runningPlans <= maxNestedPlans,
                         "loops and branches in compiled code are nested more than ", maxNestedPlans, " deep");
        Plan& plan = planFor(values, context);
        m_last = &plan;
        m_isRunning = true;
        ++m_unit.m_shared.runningPlans;
        const std::unique_ptr<PlanCache, void (*)(PlanCache*)> running(this, [](PlanCache* cache) {
            cache->m_isRunning = false;
            --cache->m_unit.m_shared.runningPlans;
        });
        plan.run(values, context);
    }

    [[nodiscard]] const Subgraph& body() const { return m_body; }
    /// Null before the first run.
    [[nodiscard]] const Plan* lastPlan() const { return m_last; }

private:
    struct Entry {
        std::vector<ArgumentKey> key;
        bool hasDistinctVariables = false;
        std::unique_ptr<Plan> plan;
    };

    [[nodiscard]] bool isOutermost() const { return &m_body == &m_unit.m_body; }

    bool hasDistinctResources(std::span<const Tensor> values) {
        m_resources.clear();
        for (const Tensor& value : values) {
            if (value.type() == DataType::Resource && value.size() == 1) {
                m_resources.push_back(value.payload().get());
            }
        }
        std::ranges::sort(m_resources);
        return std::ranges::adjacent_find(m_resources) == m_resources.end();
    }

    Plan& planFor(std::span<const Tensor> values, const StepContext& context) {
        UnitReport& report = m_unit.m_report;
        const bool areDistinct = hasDistinctResources(values);
        const auto hit = std::ranges::find_if(m_entries, [&](const Entry& entry) {
            return entry.hasDistinctVariables == areDistinct &&
                   std::ranges::equal(entry.key, values, &ArgumentKey::matches);
        });
        ++m_calls;
        if (hit != m_entries.end()) {
            report.cacheHits += isOutermost() ? 1 : 0;
            m_entries.splice(m_entries.begin(), m_entries, hit);
            return *hit->plan;
        }
        // A loop whose shapes keep changing, which XLA would refuse, is given up like a hint.
        const bool mayGiveUp = !report.mustCompile || !isOutermost();
        if (mayGiveUp && !m_generic && m_compilations >= compilationsAllowed &&
            m_calls < callsPerCompilation * m_compilations) {
            giveUp(concat("its shapes or constants kept changing: ", m_compilations, " compilations in ", m_calls,
                          " calls"),
                   values, context);
        }
        try {
            return m_generic ? *m_generic : addEntry(values, context);
        } catch (const Error& error) {
            if (report.mustCompile) {
                throw;
            }
            giveUp(error.what(), values, context);
            return *m_generic;
        }
    }

    void giveUp(std::string reason, std::span<const Tensor> values, const StepContext& context) {
        m_generic = compile({.isGeneric = true}, values, context);
        m_unit.m_report.fallback = std::move(reason);
    }

    Plan& addEntry(std::span<const Tensor> values, const StepContext& context) {
        LowerOptions options{.hasDistinctVariables = hasDistinctResources(values)};
        Entry entry{.hasDistinctVariables = options.hasDistinctVariables};
        for (const Tensor& value : values) {
            options.isInvariant.push_back(m_isLoopBody && handsOnUnchanged(m_body, entry.key.size()));
            options.isConstant.push_back(m_isDemanded[entry.key.size()] && !holdsObjects(value.type()) &&
                                         value.size() <= maxConstantElements);
            entry.key.emplace_back(value, options.isConstant.back());
        }
        entry.plan = compile(options, values, context);
        m_unit.m_report.compilations += isOutermost() || m_compilations > 0 ? 1 : 0;
        ++m_compilations;
        m_entries.push_front(std::move(entry));
        m_entries.resize(std::min(m_entries.size(), std::max<std::size_t>(m_unit.m_shared.options.cacheSize, 1)));
        return *m_entries.front().plan;
    }

    std::unique_ptr<Plan> compile(const LowerOptions& options, std::span<const Tensor> values,
                                  const StepContext& context) {
        const Stopwatch stopwatch;

        auto plan = std::make_unique<Plan>(lower(m_body, m_unit.m_shared.bodies, values, options, context),
                                           m_unit.m_linkage, context.job);
        plan->refreshWeights(values, context);
        m_unit.m_report.compileSeconds += stopwatch.seconds();
        return plan;
    }

    Unit& m_unit;
    const Subgraph& m_body;
    std::vector<bool> m_isDemanded;
    bool m_isLoopBody;
    /// Kept between calls for its capacity.
    std::vector<const Payload*> m_resources;
    std::list<Entry> m_entries;
    /// Runs op by op for any arguments, once compiling has been given up.
    std::unique_ptr<Plan> m_generic;
    const Plan* m_last = nullptr;
    std::int64_t m_calls = 0;
    std::int64_t m_compilations = 0;
    bool m_isRunning = false;
};

Unit::Unit(Shared& shared, Subgraph body, UnitReport report)
    : m_shared(shared), m_body(std::move(body)), m_report(std::move(report)),
      m_linkage{.functionsOf = [this](const Node& node) { return functionsOf(node); },

                .written = shared.written} {}

Unit::~Unit() = default;

Unit::PlanCache& Unit::cacheFor(const Subgraph& body, const Subgraph* loopBody) {
    PlanCache*& cache = m_cacheOf[{&body, loopBody}];
    if (cache == nullptr) {
        cache = m_caches.emplace_back(std::make_unique<PlanCache>(*this, body, loopBody)).get();
    }
    return *cache;
}

std::vector<Function> Unit::functionsOf(const Node& node) {
    const std::vector<const Subgraph*>& calls = m_shared.bodies.calledBy(node);
    std::vector<Function> functions;
    for (const Subgraph* body : calls) {
        PlanCache& cache = cacheFor(*body, runtime::isLoop(node) ? calls.back() : nullptr);
        functions.emplace_back(
            [&cache](std::vector<Tensor>& values, const StepContext& context) { cache.run(values, context); });
    }
    return functions;
}

void Unit::run(std::vector<Tensor>& values, const StepContext& context) {
    const Stopwatch stopwatch;
    const double compiledBefore = m_report.compileSeconds;
    ++m_report.calls;
    cacheFor(m_body, nullptr).run(values, context);
    m_report.runSeconds += stopwatch.seconds() - (m_report.compileSeconds - compiledBefore);
}

UnitReport Unit::report() const {
    UnitReport report = m_report;
    for (const auto& cache : m_caches) {
        if (const Plan* plan = cache->lastPlan()) {
            const std::string& function = cache->body().function;
            report.ir +=
                (function.empty() ? "" : concat("\nfunction ", printable(function), ":\n")) + plan->module().toString();
            std::ranges::transform(plan->steps(), std::back_inserter(report.kernels), &Plan::Step::report);
        }
    }
    return report;
}

void Unit::collectNodes(std::unordered_set<const Node*>& compiled, std::unordered_set<const Node*>& interpreted) const {
    for (const auto& cache : m_caches) {
        if (const Plan* plan = cache->lastPlan()) {
            compiled.insert(plan->module().compiledNodes.begin(), plan->module().compiledNodes.end());
            interpreted.insert(plan->module().interpretedNodes.begin(), plan->module().interpretedNodes.end());
        }
    }
}

} // namespace jitscope::jit
