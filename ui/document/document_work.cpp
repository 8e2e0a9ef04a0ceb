#include "ui/document/document_work.h"

#include "engine/analysis/analysis.h"
#include "engine/scopes/edits.h"
#include "ui/document/background_job.h"
#include "ui/document/document.h"

namespace jitscope {

Analysed analyseWithFileScopes(const std::shared_ptr<const Model>& model, SharedProject project, const Job& job,
                               const Analysis* previous) {
    std::shared_ptr<const Analysis> analysis = analyse(model, *project, job, previous);
    if (previous == nullptr || previous->prediction->written != analysis->prediction->written) {
        Project adopted = *project;
        adoptFileScopes(adopted, *analysis->prediction->written);
        if (adopted != *project) {
            project = std::make_shared<const Project>(std::move(adopted));
            analysis = analyse(model, *project, job, analysis.get());
        }
    }
    return {std::move(project), std::move(analysis)};
}

Analysed analyseAfter(const Analysis& previous, const SharedProject& project, const Job& job) {
    const Prediction& before = *previous.prediction;
    const std::string& opsFile = project->settings.opsFile;
    if (opsFile == before.project.settings.opsFile) {
        return analyseWithFileScopes(before.model, project, job, &previous);
    }
    return analyseWithFileScopes(readModel(before.model->path, {.opsFile = opsFile}, job), project, job);
}

ProjectFile readRequest(const OpenRequest& request) {
    ProjectFile file = projectAt(request.path);
    if (!request.scopesFile.empty()) {
        ProjectFile scopes = loadProject(request.scopesFile);
        file.project = std::move(scopes.project);
        file.warnings = std::move(scopes.warnings);
    }
    if (request.adjust) {
        request.adjust(file.project);
    }
    return file;
}

SharedProject edited(const Project& before, const std::function<void(Project&)>& change, const Prediction& shown) {
    auto after = std::make_shared<Project>(before);
    change(*after);
    if (*after == before) {
        releaseInBackground(std::move(after));
        return nullptr;
    }
    // Otherwise the first stroke would turn auto-clustering off unasked.
    if (!after->settings.xlaFlags && !before.settings.xlaFlags && !shown.project.settings.xlaFlags &&
        (after->scopes != before.scopes || after->overrides != before.overrides)) {
        after->settings.xlaFlags = shown.flags.text;
    }
    return after;
}

} // namespace jitscope
