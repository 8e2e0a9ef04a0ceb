#pragma once

#include "engine/jit/compiler.h"
#include "engine/jit/plan/plan.h"

#include <list>
#include <map>
#include <memory>
#include <unordered_set>

namespace jitscope::jit {

/// What the units of one program share.
struct Shared {
    CompilerOptions options;
    Subgraphs bodies;
    /// May be null.
    std::shared_ptr<const WrittenGraph> written;
    /// How many plans are running, each inside the last.
    int runningPlans = 0;
};

/// A body that is compiled and run as one, with a cache of plans for it and for the loops and branches inside it.
class Unit {
public:
    /// `shared` must outlive it. The report gives its name and kind.
    Unit(Shared& shared, Subgraph body, UnitReport report);
    Unit(const Unit&) = delete;
    Unit& operator=(const Unit&) = delete;
    ~Unit();

    /// Replaces the arguments in `values` by the results.
    void run(std::vector<Tensor>& values, const StepContext& context);

    [[nodiscard]] UnitReport report() const;
    /// Adds the nodes of the plans that ran last.
    void collectNodes(std::unordered_set<const Node*>& compiled, std::unordered_set<const Node*>& interpreted) const;

private:
    class PlanCache;

    std::vector<Function> functionsOf(const Node& node);
    PlanCache& cacheFor(const Subgraph& body, const Subgraph* loopBody);

    Shared& m_shared;
    Subgraph m_body;
    UnitReport m_report;
    Linkage m_linkage;
    /// The unit's own comes first.
    std::vector<std::unique_ptr<PlanCache>> m_caches;
    std::map<std::pair<const Subgraph*, const Subgraph*>, PlanCache*> m_cacheOf;
};

} // namespace jitscope::jit
