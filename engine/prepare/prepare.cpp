#include "engine/prepare/prepare.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/optimize.h"
#include "engine/prepare/lower/feeds_and_fetches.h"
#include "engine/prepare/lower/lowering.h"
#include "engine/prepare/lower/placement.h"
#include "engine/prepare/lower/region_launch.h"

#include <algorithm>
#include <array>
#include <map>

namespace jitscope {
namespace {

void checkOptimizers(const std::set<std::string>& disabled) {
    const std::span<const std::string_view> names = optimizerNames();
    for (const std::string& name : disabled) {
        if (std::ranges::find(names, name) == names.end()) {
            throw Error(Error::Kind::Usage, concat("there is no optimizer '", name, "'; the optimizers are ",
                                                   join(std::vector<std::string>(names.begin(), names.end()), ", ")));
        }
    }
}

/// The entry's nodes, in file order and unchanged.
Prepared asWritten(const WrittenGraph& written) {
    const std::vector<WrittenId>& nodes = written.bodies[WrittenGraph::entry].nodes;
    Prepared prepared{.graph = GraphOf<RewrittenId>(written.graph.sharedLibrary()),
                      .outcomes = IdVector<WrittenId, Outcome>(written.graph.size())};
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        prepared.outcomes[nodes[i]] = {.kind = Outcome::Kind::Kept, .node = RewrittenId(i)};
    }
    const auto renumber = [&](NodeId& id) { id = id ? prepared.outcomes[id].node : RewrittenId(); };
    prepared.graph.reserve(nodes.size());
    for (const WrittenId id : nodes) {
        Node& node = prepared.graph[prepared.graph.add(written.graph[id])];
        std::ranges::for_each(node.inputs, renumber, &Endpoint::node);
        std::ranges::for_each(node.controlInputs, renumber);
    }
    return prepared;
}

/// What the steps of rewriting share.
struct Rewriting {
    const Entry& entry;
    const PrepareOptions& options;
    const Job& job;
    Draft& draft;
    Lowering& lowering;
    FeedsAndFetches& ends;
    std::optional<Notice> failure;

    [[nodiscard]] bool lowers() const { return options.lower; }
    [[nodiscard]] bool lowersFunction() const { return options.lower && entry.loader != Loader::Session; }
    [[nodiscard]] bool lowersSession() const { return options.lower && entry.loader == Loader::Session; }
    [[nodiscard]] bool lowersSessionWithoutGrappler() const { return lowersSession() && !options.optimize; }
    [[nodiscard]] bool lowersTopLevel() const { return options.lower && entry.function.empty(); }
    [[nodiscard]] bool optimizes() const { return options.optimize && !failure; }
};

void compileMarkedEntry(Rewriting& rewriting) {
    if (rewriting.options.compilesEntry) {
        rewriting.ends.compileWhole({.name = rewriting.entry.function});
    }
}

template <Opener Who> void openAs(Rewriting& rewriting) { rewriting.lowering.openAll(Who, rewriting.job); }

void attachEnds(Rewriting& rewriting) { rewriting.ends.attach(); }

template <void (*Pin)(Draft&)> void pinEnds(Rewriting& rewriting) { Pin(rewriting.draft); }

void launchAndPlace(Rewriting& rewriting) {
    rewriting.failure = launchRegions(rewriting.draft);
    place(rewriting.draft, rewriting.entry.loader);
}

void runGrappler(Rewriting& rewriting) {
    rewriting.job.report("Optimizing");
    const auto inlineFunctions = [&] {
        if (rewriting.lowering.openAll(Opener::Grappler, rewriting.job) && rewriting.lowers()) {
            launchAndPlace(rewriting);
        }
    };
    if (rewriting.options.isFromSessionLibrary) {
        PrepareOptions withoutDevices = rewriting.options;
        withoutDevices.disabledOptimizers.insert({"remapping", "layout_optimizer", "auto_mixed_precision"});
        optimize(rewriting.draft, withoutDevices, rewriting.job, inlineFunctions);
    }
    optimize(rewriting.draft, rewriting.options, rewriting.job, inlineFunctions);
}

void pruneToEnds(Rewriting& rewriting) { rewriting.ends.prune(); }

struct Step {
    void (*run)(Rewriting&);
    bool (Rewriting::*applies)() const;
};

/// In TensorFlow's order.
constexpr auto steps = std::to_array<Step>({
    {compileMarkedEntry, &Rewriting::lowers},
    {pinEnds<pinFunctionEnds>, &Rewriting::lowersFunction},
    {openAs<Opener::Function>, &Rewriting::lowersFunction},
    {openAs<Opener::Session>, &Rewriting::lowersSession},
    {openAs<Opener::Grappler>, &Rewriting::lowersSessionWithoutGrappler},
    {attachEnds, &Rewriting::lowersFunction},
    {pinEnds<pinFunctionEnds>, &Rewriting::lowersFunction},
    {launchAndPlace, &Rewriting::lowers},
    {runGrappler, &Rewriting::optimizes},
    {attachEnds, &Rewriting::lowersSession},
    {pinEnds<pinSessionEnds>, &Rewriting::lowersSession},
    {pruneToEnds, &Rewriting::lowersTopLevel},
});

Prepared rewrite(const WrittenGraph& written, const Entry& entry, const PrepareOptions& options, const Job& job) {
    const bool inSession = entry.loader == Loader::Session;
    job.report("Inlining functions");
    Draft draft(written.graph.sharedLibrary(), options.machine);
    Lowering lowering(draft, written, inSession);
    if (!lowering.copyEntry()) {
        // TensorFlow cannot even load the graph; clustering says why.
        return asWritten(written);
    }
    FeedsAndFetches ends(draft, written, entry);
    Rewriting rewriting{
        .entry = entry, .options = options, .job = job, .draft = draft, .lowering = lowering, .ends = ends};
    for (const Step& step : steps) {
        if ((rewriting.*step.applies)()) {
            step.run(rewriting);
        }
    }
    Prepared prepared = std::move(draft).finish(ends.boundary(), written.graph.size());
    prepared.failure = std::move(rewriting.failure);
    return prepared;
}

/// The nodes inside a call that was not opened share its outcome.
void settleKeptCalls(const WrittenGraph& written, Prepared& prepared) {
    const auto settle = [&](Outcome& outcome) {
        if (outcome.kind == Outcome::Kind::Kept && mustCompile(prepared.graph[outcome.node])) {
            outcome.kind = Outcome::Kind::Compiled;
            outcome.rewrite = codes::keptWhole;
        }
    };
    for (const Body& body : written.bodies) {
        const Outcome* call = body.call ? &prepared.outcomes[body.call] : nullptr;
        for (const WrittenId id : body.nodes) {
            if (call != nullptr && call->kind != Outcome::Kind::Inlined) {
                prepared.outcomes[id] = *call;
            } else {
                settle(prepared.outcomes[id]);
            }
        }
    }
}

/// One notice for each rewrite that made painted work lose its scope.
void noteLostPaint(const WrittenGraph& written, Prepared& prepared) {
    std::map<Code, std::vector<WrittenId>> lost;
    for (const WrittenId id : written.graph.ids()) {
        const Outcome& outcome = prepared.outcomes[id];
        const bool isFused = outcome.kind == Outcome::Kind::Fused;
        // A function that stays whole is rewritten on its own.
        if (const WrittenId call = written.enclosingCall(id);
            call && prepared.outcomes[call].kind != Outcome::Kind::Inlined) {
            continue;
        }
        if ((isFused || outcome.kind == Outcome::Kind::Kept) && written.graph[id].attrs[paintAttrs::compile].isTrue() &&
            isComputeOp(written.graph[id]) && !prepared.graph[outcome.node].attrs[paintAttrs::compile].isTrue()) {
            lost[isFused ? outcome.rewrite : prepared.graph[outcome.node].origin.rewrite].push_back(id);
        }
    }
    for (const auto& [rewrite, nodes] : lost) {
        prepared.notices.push_back({.code = codes::paintLost,
                                    .message = concat("Grappler's rewrite ", rewrite.name, " drops the jit scope of ",
                                                      counted(nodes.size(), "node"), '.'),
                                    .node = nodes.front(),
                                    .related = {nodes.begin() + 1, nodes.end()}});
    }
}

} // namespace

Prepared prepare(const WrittenGraph& written, const Entry& entry, const PrepareOptions& options, const Job& job) {
    checkOptimizers(options.disabledOptimizers);
    Prepared prepared = options.lower || options.optimize ? rewrite(written, entry, options, job) : asWritten(written);
    settleKeptCalls(written, prepared);
    if (options.optimize && !options.jitIsOn) {
        noteLostPaint(written, prepared);
    }
    return prepared;
}

} // namespace jitscope
