#include "engine/explain/facts/checks.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/findings/fixes.h"
#include "engine/explain/findings/remedies.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/remarks/remarks.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>

namespace jitscope {
namespace {

/// Some checks that one edit loses.
struct Loss {
    std::string edit;
    std::vector<WrittenId> nodes;
    std::vector<Fix> fixes;
};

/// Nothing for a unit that the file asks for.
std::optional<Loss> lossBy(const Prediction& prediction, const MustCompileUnit& unit, std::vector<WrittenId> nodes) {
    const Project& project = prediction.project;
    if (std::ranges::count(project.regions, unit.region, &CompileRegion::name) > 0) {
        Loss loss{concat("the compile region '", unit.region, '\''), std::move(nodes)};
        if (std::optional<Fix> fix = shrinkRegion(prediction, unit.region, loss.nodes)) {
            loss.fixes.push_back(std::move(*fix));
        }
        loss.fixes.push_back(
            {.label = "Remove " + loss.edit, .edits = {{.kind = Edit::Kind::RemoveRegion, .subject = unit.region}}});
        return loss;
    }
    if (unit.isCall() && project.jitCompileCalls.contains(pathOf(prediction, unit.node))) {
        return Loss{"jit_compile on " + quotedName(prediction, unit.node),
                    std::move(nodes),
                    {{.label = "Take jit_compile off " + quotedName(prediction, unit.node),
                      .edits = {{.kind = Edit::Kind::JitCompile, .value = false, .nodes = {unit.node}}}}}};
    }
    if (!unit.isCall() && project.settings.jitCompile == true) {
        return Loss{"jit_compile on the entry",
                    std::move(nodes),
                    {{.label = "Take jit_compile off the entry", .edits = {Edit::set("jit_compile_entry", false)}}}};
    }
    return std::nullopt;
}

bool isPaintedByUser(const Paint& paint) {
    return paint.compile == true && paint.rule != PaintRule::File && paint.rule != PaintRule::None;
}

} // namespace

std::vector<Finding> lostCheckFindings(const Prediction& prediction) {
    const Project& project = prediction.project;
    const bool hasEdits = !project.scopes.empty() || !project.overrides.empty() || !project.regions.empty() ||
                          !project.jitCompileCalls.empty() || project.settings.jitCompile == true;
    const GraphOf<WrittenId>& graph = prediction.written->graph;
    std::vector<WrittenId> compiled = hasEdits ? compiledAndRun(prediction) : std::vector<WrittenId>();
    std::erase_if(compiled,
                  [&](WrittenId id) { return !graph[id].is(traits::check) && !graph[id].is(traits::indexCheck); });
    if (compiled.empty()) {
        return {};
    }
    const std::vector<WrittenId> checks = checksOnData(*prediction.written, prediction.opened->shapes());
    const std::vector<MustCompileUnit> units = mustCompileUnits(prediction);
    const IdVector<WrittenId, int> unitOf = unitPositions(*prediction.painting.painted, units);
    std::map<int, std::vector<WrittenId>> byUnit;
    for (const WrittenId id : compiled) {
        if (std::ranges::binary_search(checks, id) &&
            (unitOf[id] >= 0 || isPaintedByUser(prediction.painting.paints[id]))) {
            byUnit[unitOf[id]].push_back(id);
        }
    }
    std::vector<Finding> findings;
    for (const auto& [unit, nodes] : byUnit) {
        const std::string names = quotedName(prediction, nodes.front()) + andOthers(nodes.size(), "op");
        std::optional<Loss> loss =
            unit >= 0 ? lossBy(prediction, units[static_cast<std::size_t>(unit)], nodes)
                      : Loss{"the paint",
                             nodes,
                             {{.label = concat("Keep ", names, " out of the clusters"),
                               .edits = {{.kind = Edit::Kind::Override, .value = false, .nodes = nodes}}}}};
        if (loss) {
            Finding& finding =
                findings.emplace_back(findingAt(prediction, codes::droppedByXla, Severity::Warning, nodes));
            finding.message =
                concat("With ", loss->edit, ", ", nameAndOp(prediction, nodes.front()),
                       andOthers(nodes.size(), "check"), " will never fail. ",
                       graph[nodes.front()].is(traits::check)
                           ? "XLA compiles a check to nothing."
                           : "XLA clamps or skips an index out of range, where TensorFlow stops with an error.");
            finding.remedy = adviceOf("return-check");
            finding.fixes = std::move(loss->fixes);
        }
    }
    return findings;
}

} // namespace jitscope
