#pragma once

#include "engine/scopes/project_file.h"

#include <functional>

/// What a Document has its workers do. These functions take snapshots and return values.
namespace jitscope {

struct Analysis;
struct OpenRequest;
struct Prediction;

using SharedProject = std::shared_ptr<const Project>;

struct Analysed {
    /// Another pointer than the one given when the file's own scopes were added to it.
    SharedProject project;
    std::shared_ptr<const Analysis> analysis;
};

Analysed analyseWithFileScopes(const std::shared_ptr<const Model>& model, SharedProject project, const Job& job,
                               const Analysis* previous = nullptr);
/// Reads the model again if the project names other custom ops.
Analysed analyseAfter(const Analysis& previous, const SharedProject& project, const Job& job);

/// The project and the path of the model, which is not read yet.
ProjectFile readRequest(const OpenRequest& request);

/// Null when nothing changes.
SharedProject edited(const Project& before, const std::function<void(Project&)>& change, const Prediction& shown);

} // namespace jitscope
