#include "engine/live/keras/open_model.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/reading/foreign_file.h"
#include "engine/graph/basics/text.h"
#include "engine/live/keras/conversion.h"

#include <algorithm>

namespace jitscope::live {
namespace {

constexpr std::string_view kerasFormat = "saved_model_from_keras";

std::shared_ptr<const Model> readConversion(const std::filesystem::path& file, const std::filesystem::path& folder,
                                            const ReadOptions& options, const Job& job) {
    auto model = std::make_shared<Model>(*readModel(folder, options, job));
    model->path = file;
    model->format = kerasFormat;
    model->files.push_back(file);
    StoredGraph& stored = model->graphs.front();
    const Conversion conversion = describeConversion(folder);
    const bool trains = std::ranges::find(stored.signatures, "train_step", &Signature::name) != stored.signatures.end();
    stored.notices.push_back(
        {.code = codes::fromKeras,
         .severity = conversion.noTraining.empty() ? Severity::Remark : Severity::Warning,
         .message =
             concat("Keras ", conversion.readBy, " converted this file of Keras ", conversion.savedBy, ". ",
                    trains ? "Its forward pass is the signature serving_default, and its training step is train_step."
                    : conversion.noTraining.empty()
                        ? "It has no loss, and so no signature 'train_step'."
                        : concat("Its signature 'train_step' is left out: ", conversion.noTraining))});
    return model;
}

} // namespace

std::shared_ptr<const Model> openModel(const std::filesystem::path& path, const ReadOptions& options,
                                       const KerasOptions& keras, const Job& job) {
    if (isFile(path / "config.json") && isFile(path / "model.weights.h5") && !isFile(path / "saved_model.pb")) {
        throw fileError(path, "this folder is a .keras file that has been unpacked; within it, run "
                              "zip -r ../model.keras . and open that file");
    }
    return isKerasFile(path) ? readConversion(path, convertedFolder(path, keras, job), options, job)
                             : readModel(path, options, job);
}

std::shared_ptr<const Model> reopenModel(const Model& model, const ReadOptions& options, const Job& job) {
    return model.format == kerasFormat ? readConversion(model.path, model.savedModelFolder, options, job)
                                       : readModel(model.path, options, job);
}

OpenedProject openModelOrProject(const std::filesystem::path& path, const ReadOptions& options,
                                 const KerasOptions& keras, const Job& job) {
    ProjectFile file = projectAt(path);
    std::string& opsFile = file.project.settings.opsFile;
    opsFile = options.opsFile.empty() ? opsFile : options.opsFile.native();
    return {.model = openModel(file.model, {.opsFile = opsFile}, keras, job),
            .project = std::move(file.project),
            .projectPath = file.model == path ? std::filesystem::path() : path,
            .warnings = std::move(file.warnings)};
}

} // namespace jitscope::live
