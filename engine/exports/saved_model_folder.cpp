#include "engine/exports/saved_model_folder.h"

#include "engine/exports/belongings.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/output_marks.h"
#include "engine/formats/reading/model_source.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

void checkHoldsOnlyAModel(const fs::path& folder) {
    if (!isFolder(folder)) {
        return;
    }
    const bool isModel = isFile(folder / "saved_model.pb") || isFile(folder / "saved_model.pbtxt");
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const std::string name = entry.path().filename();
        if (Replacement::isStagingFolder(entry.path())) {
            continue;
        }
        if (!isModel || (!isOneOf(name, {"saved_model.pb", "saved_model.pbtxt", fingerprintName}) &&
                         std::ranges::count(savedModelParts, name) == 0)) {
            throw fileError(folder, concat("an export would replace this whole folder, and with it '", name,
                                           "'; name a new folder"));
        }
    }
}

/// An index holds the checksum of every value, so equal indexes stand for equal checkpoints.
bool isIndexOf(const Model& model, const fs::path& index) {
    const fs::path own = model.checkpoint ? model.checkpoint->files().front() : fs::path();
    return isFile(own) && isFile(index) && readFile(index) == readFile(own);
}

bool isOwnFolder(const Model& model, const fs::path& folder) {
    std::error_code absent;
    return fs::equivalent(folder, model.savedModelFolder, absent);
}

std::vector<fs::path> checkpointFilesAt(const fs::path& prefix) {
    std::vector<fs::path> files;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(prefix).parent_path(), absent)) {
        const std::string extension = entry.path().extension();
        if (entry.path().stem() == prefix.filename() && isFile(entry) &&
            (extension == ".index" || extension.starts_with(".data-"))) {
            files.emplace_back(concat(prefix.native(), extension));
        }
    }
    return files;
}

void addSources(OutputRules& rules, const std::vector<Belonging>& belongings) {
    std::ranges::transform(belongings, std::back_inserter(rules.sources), &Belonging::source);
}

} // namespace

void writeSavedModel(const Model& model, const StoredGraph& stored, const SavedModelContent& content,
                     const fs::path& folder, OutputRules rules, const Job& job) {
    const std::string_view messageName = content.isText ? "saved_model.pbtxt" : "saved_model.pb";
    checkBelongingsAreIntact(model, stored);
    if (isOwnFolder(model, folder)) {
        writeSavedModelMessage(model, content, folder / messageName, rules);
        return;
    }
    const auto checkFolder = [&] {
        try {
            checkHoldsOnlyAModel(folder);
        } catch (const fs::filesystem_error& error) {
            throw writeError(folder, lowered(error.code().message()));
        }
    };
    checkFolder();
    checkOutput(folder, rules);
    const std::vector<Belonging> belongings = savedModelBelongings(model, stored, content.isUnchanged);
    addSources(rules, belongings);
    if (!model.savedModelFolder.empty()) {
        rules.sources.push_back(model.savedModelFolder);
    }
    Outputs outputs(std::move(rules));
    outputs.add(folder, [&](const fs::path& fresh) {
        fs::create_directory(fresh);
        writeFile(fresh / messageName, content.message);
        if (model.savedModelFolder.empty()) {
            fs::create_directory(fresh / "variables");
        }
        for (const Belonging& belonging : belongings) {
            job.throwIfStopped();
            copyBelonging(belonging, fresh / belonging.name);
        }
    });
    // Either side may have changed while the weights were copied.
    checkBelongingsAreIntact(model, stored);
    checkFolder();
    outputs.commit();
}

void writeMetaGraph(const Model& model, const StoredGraph& stored, std::string_view content, const fs::path& path,
                    OutputRules rules, const Job& job) {
    const fs::path prefix = withoutExtension(path);
    const std::vector<fs::path> old = checkpointFilesAt(prefix);
    const auto isOurs = [&](const fs::path& file) {
        return isOwnOutput(file) &&
               std::ranges::none_of(rules.inputs, [&](const fs::path& input) { return isWithin(input, file); });
    };
    if (!std::ranges::all_of(old, isOurs)) {
        const bool isInPlace = !model.checkpoint && !model.files.empty() && isWithin(model.files.front(), path);
        if (!isInPlace && !isIndexOf(model, concat(prefix.native(), ".index"))) {
            throw fileError(prefix, "another checkpoint has this name, and the exported graph would be loaded with its "
                                    "weights; choose another name, or move that checkpoint away");
        }
        writeOutput(path, content, rules);
        return;
    }
    checkOutput(path, rules);
    const std::vector<Belonging> belongings = checkpointBelongings(model, prefix);
    addSources(rules, belongings);
    Outputs outputs(std::move(rules));
    for (const fs::path& file : old) {
        if (std::ranges::count(belongings, file, &Belonging::name) == 0) {
            outputs.remove(file);
        }
    }
    for (const Belonging& belonging : belongings) {
        job.throwIfStopped();
        outputs.add(belonging.name, [&](const fs::path& fresh) { copyBelonging(belonging, fresh); });
    }
    outputs.add(path, content);
    checkBelongingsAreIntact(model, stored);
    outputs.commit();
}

void writeSavedModelMessage(const Model& model, const SavedModelContent& content, const fs::path& path,
                            const OutputRules& rules) {
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    const fs::path index = folder / "variables" / "variables.index";
    if (isFile(index) && !isOwnFolder(model, folder) && !isIndexOf(model, index)) {
        throw fileError(index.parent_path(), "these variables are another model's, and would not fit the exported "
                                             "graph; to replace that model, export to its folder");
    }
    Outputs outputs(rules);
    outputs.add(path, content.message);
    if (isFile(folder / fingerprintName) && !(content.isUnchanged && isOwnFolder(model, folder))) {
        outputs.remove(folder / fingerprintName);
    }
    outputs.commit();
}

} // namespace jitscope
