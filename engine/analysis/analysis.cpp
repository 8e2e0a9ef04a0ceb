#include "engine/analysis/analysis.h"

#include "engine/graph/stopwatch.h"
#include "engine/graph/text.h"

namespace jitscope {

std::size_t Analysis::blockerCount() const {
    std::size_t count = 0;
    for (const Finding& finding : findings) {
        if (finding.severity == Severity::Error) {
            count += std::max<std::size_t>(1, finding.instances.size());
        }
    }
    return count;
}

std::string Analysis::headline(const Analysis* before) const {
    std::string text = summary.toString(before ? &before->summary : nullptr);
    if (const std::size_t blockers = blockerCount(); blockers > 0) {
        text += " · " + counted(blockers, "blocker");
    }
    return text;
}

std::shared_ptr<const Analysis> analyse(std::shared_ptr<const Model> model, Project project, const Job& job,
                                        const Analysis* previous) {
    const Stopwatch stopwatch;
    auto analysis = std::make_shared<Analysis>();
    analysis->prediction =
        predict(std::move(model), std::move(project), job, previous ? previous->prediction.get() : nullptr);
    analysis->summary = summarize(*analysis->prediction);
    analysis->seconds = stopwatch.seconds();
    return analysis;
}

} // namespace jitscope
