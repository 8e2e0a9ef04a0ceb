#include "app/command.h"
#include "app/finding_output.h"
#include "app/heap.h"
#include "app/model_options.h"
#include "app/output.h"
#include "engine/analysis/json_forms.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/questions/why.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace jitscope {
namespace {

/// TensorFlow never clusters such a dump again, so its own answer is the only one to compare.
bool recordsClusters(const OpenedModel& opened) {
    return std::ranges::any_of(chooseGraph(*opened.model, opened.project.settings.entry.graph).graph,
                               [](const Node& node) { return static_cast<bool>(node.attrs["_XlaAlreadyClustered"]); });
}

class DiffCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.add("OLD_MODEL", m_before, "A model, a project file, or one of TensorFlow's dumps");
        arguments.add("NEW_MODEL", m_after, "The one to compare it with");
        arguments.add("--after-xla-flags FLAGS", m_afterFlags, "A TF_XLA_FLAGS value for the second one alone");
        arguments.add("--fail-on-regression", m_failOnRegression,
                      "Exit with 1 for a split cluster, a new blocker, or an op that is newly left out");
        arguments.add("--all", m_all, "List every change");
        m_options.declare(arguments);
    }

    ExitStatus run(bool json) override {
        keepFreedMemory();
        const std::shared_ptr<const Analysis> first = analyseSide(m_before, std::nullopt);
        const std::shared_ptr<const Analysis> second = analyseSide(m_after, m_afterFlags);
        const Prediction& before = *first->prediction;
        const Prediction& after = *second->prediction;
        const Comparison comparison = compare(*first, *second);
        const bool fails = m_failOnRegression && comparison.isRegression();
        if (!fails && comparison.commonOps == 0 && comparison.before.ops + comparison.after.ops > 0) {
            throw Error(Error::Kind::Usage, concat(m_before, " and ", m_after, " have no op in common"));
        }
        if (json) {
            printJson(toJson(comparison, *first, *second));
        } else {
            printHeading(comparison.toString());
            printField("before", concat(m_before, ": ", first->headline()));
            printSettings(before);
            printField("after", concat(m_after, ": ", second->headline()));
            printSettings(after);
            printChanges(comparison, before, after);
        }
        return fails ? ExitStatus::ModelError : ExitStatus::Done;
    }

private:
    [[nodiscard]] std::shared_ptr<const Analysis> analyseSide(const std::string& path,
                                                              const std::optional<std::string>& flags) const {
        OpenedModel opened = m_options.open(path);
        Settings& settings = opened.project.settings;
        settings.showRecordedClusters |= recordsClusters(opened);
        settings.xlaFlags = flags ? flags : settings.xlaFlags;
        std::shared_ptr<const Analysis> analysis = analyse(opened.model, std::move(opened.project));
        throwIfFailed(*analysis->prediction);
        warnOfIdleEdits(*analysis->prediction);
        std::ranges::for_each(analysis->failureWarnings(), printWarning);
        return analysis;
    }

    [[nodiscard]] std::size_t limit(std::size_t shortLimit) const { return m_all ? SIZE_MAX : shortLimit; }

    void printList(std::string_view label, const std::vector<std::string>& lines) const {
        const std::size_t shown = std::min(lines.size(), limit(5));
        for (std::size_t i = 0; i < shown; ++i) {
            printField(i == 0 ? label : "", lines[i]);
        }
        if (shown < lines.size()) {
            printField("", concat("and ", lines.size() - shown, " more; --all lists them"));
        }
    }

    void printChanges(const Comparison& comparison, const Prediction& before, const Prediction& after) const {

        std::map<std::string_view, std::vector<std::string>> lists;
        for (const Comparison::Regrouping& each : comparison.split) {
            lists["split"].push_back(concat(each.whole, " into ", listed(each.parts, limit(4))));
        }
        for (const Comparison::Regrouping& each : comparison.joined) {
            lists["joined"].push_back(concat(listed(each.parts, limit(4)), " into ", each.whole));
        }
        WrittenId firstLost;
        for (const Comparison::Move& move : comparison.moved) {
            const std::string name = pathOf(before, move.before);
            if (move.to.empty()) {
                lists["left"].push_back(concat(name, " from ", move.from));
                firstLost = firstLost ? firstLost : move.after;
            } else if (move.from.empty()) {
                lists["entered"].push_back(concat(name, " into ", move.to));
            } else if (m_all) {
                lists["moved"].push_back(concat(name, " from ", move.from, " to ", move.to));
            }
        }
        for (const WrittenId id : comparison.onlyBefore) {
            lists["gone"].push_back(pathOf(before, id));
        }
        for (const WrittenId id : comparison.onlyAfter) {
            lists["added"].push_back(pathOf(after, id));
        }
        if (!lists.empty()) {
            printLine();
        }
        for (const std::string_view label : {"split", "left", "joined", "entered", "moved", "gone", "added"}) {
            printList(label, lists[label]);
        }
        firstLost = firstLost || comparison.addedUncompiled.empty() ? firstLost : comparison.addedUncompiled.front();
        if (firstLost && !after.project.settings.showRecordedClusters) {
            printFindings(after, std::vector{explainNode(after, firstLost)}, m_all);
        }
    }

    std::string m_before;
    std::string m_after;
    std::optional<std::string> m_afterFlags;
    bool m_failOnRegression = false;
    bool m_all = false;
    ModelOptions m_options;
};

const bool registered = registerCommand<DiffCommand>("diff", "Compare the clusters of two projects, models or dumps");

} // namespace
} // namespace jitscope
