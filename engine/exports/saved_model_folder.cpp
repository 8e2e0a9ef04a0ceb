#include "engine/exports/saved_model_folder.h"

#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/replacement.h"
#include "engine/formats/notice_codes.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view fingerprint = "fingerprint.pb";

/// A copy of a read-only model must not be read-only, or the next export could not replace it.
void copyFile(const fs::path& from, const fs::path& to, const Job& job) {
    job.throwIfStopped();
    fs::create_directories(to.parent_path());
    fs::copy_file(from, to, fs::copy_options::overwrite_existing);
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

/// Does nothing for a path that does not exist.
void copyTree(const fs::path& from, const fs::path& to, const Job& job) {
    if (isFile(from)) {
        copyFile(from, to, job);
    } else if (isFolder(from)) {
        fs::create_directories(to);
        for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
            // A link to a folder may lead in a circle, or to far more than the model.
            if (entry.is_symlink() && isFolder(entry)) {
                fs::create_directory_symlink(fs::canonical(entry), to / entry.path().filename());
            } else {
                copyTree(entry.path(), to / entry.path().filename(), job);
            }
        }
    }
}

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
        if (!isModel || (!isOneOf(name, {"saved_model.pb", "saved_model.pbtxt", fingerprint}) &&
                         std::ranges::count(savedModelParts, name) == 0)) {
            throw fileError(folder, concat("an export would replace this whole folder, and with it '", name,
                                           "'; name a new folder"));
        }
    }
}

void copyBelongings(const Model& model, const StoredGraph& stored, const fs::path& folder, const Job& job) {
    if (!model.savedModelFolder.empty()) {
        for (const std::string_view part : savedModelParts) {
            copyTree(model.savedModelFolder / part, folder / part, job);
        }
        return;
    }
    fs::create_directory(folder / "variables");
    if (model.checkpoint) {
        Replacement variables;
        copyCheckpoint(*model.checkpoint, folder / "variables" / "variables", variables, job);
        variables.commit();
    }
    for (const Asset& asset : stored.assets) {
        copyTree(asset.file, folder / "assets" / asset.file.filename(), job);
    }
}

/// Other values in variables of the same names and shapes still fit the graph.
bool stillFits(const Checkpoint& opened) {
    const auto isSame = [](const Checkpoint::Entry& left, const Checkpoint::Entry& right) {
        return left.key == right.key && left.type == right.type && left.shape == right.shape;
    };
    try {
        const std::shared_ptr<const Checkpoint> now = Checkpoint::open(opened.prefix());
        return std::ranges::equal(opened.entries(), now->entries(), isSame) && now->files() == opened.files() &&
               now->incompleteShards().size() <= opened.incompleteShards().size();
    } catch (const Error&) {
        return false;
    }
}

Error changedError(const fs::path& path, std::string_view what) {
    return fileError(path, concat(what, " since the model was opened; reload it, then export again"));
}

} // namespace

void writeSavedModel(const Model& model, const StoredGraph& stored, const SavedModelContent& content,
                     const fs::path& folder, const Job& job) {
    const std::string_view messageName = content.isText ? "saved_model.pbtxt" : "saved_model.pb";
    checkBelongingsAreIntact(model, stored);
    if (std::error_code error; fs::equivalent(folder, model.savedModelFolder, error)) {
        writeFileAtomically(folder / messageName, content.message);
        if (!content.isUnchanged) {
            fs::remove(folder / fingerprint, error);
        }
        return;
    }
    replaceAtomically(folder, [&](const fs::path& fresh) {
        checkHoldsOnlyAModel(folder);
        fs::create_directory(fresh);
        writeFile(fresh / messageName, content.message);
        copyBelongings(model, stored, fresh, job);
        // They may have been rewritten while they were copied.
        checkBelongingsAreIntact(model, stored);
        if (content.isUnchanged && !model.savedModelFolder.empty()) {
            copyTree(model.savedModelFolder / fingerprint, fresh / fingerprint, job);
        }
    });
}

void copyCheckpoint(const Checkpoint& checkpoint, const fs::path& prefix, Replacement& replacement, const Job& job) {
    std::vector<fs::path> files = checkpoint.files();
    std::ranges::reverse(files);
    for (const fs::path& file : files) {
        if (isFile(file)) {
            replacement.add(concat(prefix.native(), file.extension().native()),
                            [&](const fs::path& fresh) { copyFile(file, fresh, job); });
        }
    }
}

void checkBelongingsAreIntact(const Model& model, const StoredGraph& stored) {
    if (model.checkpoint && !stillFits(*model.checkpoint)) {
        throw changedError(model.checkpoint->prefix(), "these variables were replaced, cut short or removed");
    }
    const auto isMissing = [](const Asset& asset) { return !isFile(asset.file) && !isFolder(asset.file); };
    if (std::ranges::count_if(stored.assets, isMissing) >
        std::ranges::count(stored.notices, codes::missingAsset, &Notice::code)) {
        throw changedError(std::ranges::find_if(stored.assets, isMissing)->file, "this asset was removed");
    }
}

} // namespace jitscope
