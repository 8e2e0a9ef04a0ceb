#pragma once

#include "engine/scopes/edit.h"
#include "engine/scopes/project_file.h"

/// What a Document has its workers do. These functions take snapshots and return values.
namespace jitscope {

struct Analysis;
struct OpenRequest;
struct Prediction;

using SharedProject = std::shared_ptr<const Project>;

struct Analysed {
    SharedProject project;
    std::shared_ptr<const Analysis> analysis;
    std::vector<std::string> warnings;
};

/// The project as a document starts with it: under the model's names, and with the model's own scopes.
Analysed analyseFirst(const std::shared_ptr<const Model>& model, const Project& project, const Job& job);
/// Reads the model again if the project names other custom ops.
std::shared_ptr<const Analysis> analyseAfter(const Analysis& previous, const Project& project, const Job& job);

/// The project and the path of the model, which is not read yet.
ProjectFile readRequest(const OpenRequest& request);

/// Null when nothing changes.
SharedProject edited(const Project& before, const Edits& edits, const Prediction& shown);

} // namespace jitscope
