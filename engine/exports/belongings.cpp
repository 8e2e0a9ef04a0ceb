#include "engine/exports/belongings.h"

#include "engine/exports/saved_model_folder.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/model_folder.h"
#include "engine/formats/notice_codes.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <map>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

class Lister {
public:
    explicit Lister(const Model& model) : m_folder(model) {}

    /// Does nothing for a path that does not exist.
    void add(const fs::path& path, const fs::path& name, bool isBehindLink = false) {
        if (!isFile(path) && !isFolder(path)) {
            return;
        }
        const std::optional<fs::path> source = m_folder.resolve(fs::absolute(path));
        if (!source) {
            throw fileError(path, concat("this leads out of the model, to ", fs::weakly_canonical(path).native(),
                                         ", so it is not copied; if it belongs to the model, put a copy in its place"));
        }
        m_sourceOf[name] = *source;
        if (isFolder(path)) {
            if (isBehindLink && fs::is_symlink(path)) {
                throw fileError(path, "this link to a folder lies behind another, and may lead in a circle");
            }
            for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
                add(entry, name / entry.path().filename(), isBehindLink || fs::is_symlink(path));
            }
        }
    }

    /// With the folders on the way to it, which are not listed whole.
    void addAsset(const fs::path& file) {
        const fs::path name =
            fs::absolute(file).lexically_normal().lexically_relative(m_folder.path().lexically_normal());
        add(file, name);
        for (fs::path folder = name.parent_path(); m_sourceOf.contains(name) && !folder.empty();
             folder = folder.parent_path()) {
            m_sourceOf.emplace(folder, m_folder.path() / folder);
        }
    }

    [[nodiscard]] std::vector<Belonging> byName() const {
        std::vector<Belonging> all;
        for (const auto& [name, source] : m_sourceOf) {
            all.push_back({source, name});
        }
        return all;
    }

private:
    ModelFolder m_folder;
    std::map<fs::path, fs::path> m_sourceOf;
};

void addCheckpoint(Lister& lister, const Model& model, const fs::path& prefix) {
    for (const fs::path& file : model.checkpoint ? model.checkpoint->files() : std::vector<fs::path>()) {
        if (isFile(file)) {
            lister.add(file, concat(prefix.native(), file.extension().native()));
        }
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

std::vector<Belonging> savedModelBelongings(const Model& model, const StoredGraph& stored, bool withFingerprint) {
    Lister lister(model);
    try {
        if (model.savedModelFolder.empty()) {
            addCheckpoint(lister, model, "variables/variables");
            for (const Asset& asset : stored.assets) {
                lister.addAsset(asset.file);
            }
            return lister.byName();
        }
        for (const std::string_view part : savedModelParts) {
            lister.add(model.savedModelFolder / part, part);
        }
        if (withFingerprint) {
            lister.add(model.savedModelFolder / fingerprintName, fingerprintName);
        }
    } catch (const fs::filesystem_error& error) {
        throw fileError(error.path1(), lowered(error.code().message()));
    }
    return lister.byName();
}

std::vector<Belonging> checkpointBelongings(const Model& model, const fs::path& prefix) {
    Lister lister(model);
    addCheckpoint(lister, model, prefix);
    return lister.byName();
}

void copyBelonging(const Belonging& belonging, const fs::path& to) {
    if (isFolder(belonging.source)) {
        fs::create_directory(to);
        return;
    }
    // copy_file() ignores the umask, which an empty file shows.
    writeFile(to, {});
    const fs::perms allowed = fs::status(to).permissions() | fs::perms::owner_exec;
    fs::copy_file(belonging.source, to, fs::copy_options::overwrite_existing);
    // A copy of a read-only model must not be read-only, or the next export could not replace it.
    fs::permissions(to, (fs::status(to).permissions() & allowed) | fs::perms::owner_write);
}

void checkBelongingsAreIntact(const Model& model, const StoredGraph& stored) {
    if (model.checkpoint && !stillFits(*model.checkpoint)) {
        throw changedError(model.checkpoint->prefix(), "these variables were replaced, cut short or removed");
    }
    const auto isMissing = [](const Asset& asset) { return !isFile(asset.file) && !isFolder(asset.file); };
    if (std::ranges::count_if(stored.assets, isMissing) >
        std::ranges::count(stored.notices, codes::missingAsset, &NoticeAbout<StoredId>::code)) {
        throw changedError(std::ranges::find_if(stored.assets, isMissing)->file, "this asset was removed");
    }
}

} // namespace jitscope
