#include "engine/formats/reading/model_source.h"

#include "engine/formats/checkpoints/sorted_table.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/reading/event_log.h"
#include "engine/formats/reading/foreign_file.h"
#include "engine/formats/wire/text_scanner.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <cstring>
#include <optional>

namespace jitscope {
namespace {

namespace fs = std::filesystem;
using Kind = ModelSource::Kind;
using Paths = std::vector<fs::path>;

/// Bounds the search below a folder that turns out to be someone's home.
constexpr std::size_t maxSearchedEntries = 20'000;
constexpr int maxSearchDepth = 4;

/// In lower case and without ".gz".
std::string plainName(const fs::path& path) {
    return lowered((extensionOf(path) == ".gz" ? path.stem() : path.filename()).native());
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Later steps, versions and times first.
void sortNewestFirst(Paths& paths) {
    std::ranges::sort(paths, [](const fs::path& a, const fs::path& b) {
        const int order = ::strverscmp(a.filename().c_str(), b.filename().c_str());
        return order != 0 ? order > 0 : a < b;
    });
}

Paths entriesOf(const fs::path& folder, int depth = 0) {
    Paths entries;
    std::error_code error;
    fs::recursive_directory_iterator walk(folder.empty() ? "." : folder, fs::directory_options::skip_permission_denied,
                                          error);
    for (; !error && walk != fs::end(walk) && entries.size() < maxSearchedEntries; walk.increment(error)) {
        const bool hidden = walk->path().filename().native().starts_with('.');
        if (hidden || walk.depth() >= depth) {
            walk.disable_recursion_pending();
        }
        if (!hidden) {
            entries.push_back(walk->path());
        }
    }
    sortNewestFirst(entries);
    return entries;
}

template <typename Test> Paths filesNamed(Paths paths, Test test) {
    std::erase_if(paths, [&](const fs::path& path) { return !test(plainName(path)) || !isFile(path); });
    return paths;
}

std::optional<fs::path> savedModelIn(const fs::path& folder) {
    const Paths entries = entriesOf(folder);
    for (const std::string_view wanted : {"saved_model.pb", "saved_model.pbtxt"}) {
        if (const Paths found = filesNamed(entries, [&](auto name) { return name == wanted; }); !found.empty()) {
            return found.back();
        }
    }
    return std::nullopt;
}

/// The first bytes of a file, unpacked.
std::string startOf(const fs::path& path) {
    constexpr std::size_t startBytes = 16'384;
    std::string start = InputFile(path).readUpTo(0, startBytes);
    return isGzipped(start) && !startsLikeEventLog(start) ? gunzipStart(start).substr(0, startBytes) : start;
}

/// The prefix that a file named "checkpoint" gives as the latest. It is looked for beside that file, because the
/// stored path is often one of the machine that trained the model.
std::optional<fs::path> latestPrefix(const fs::path& stateFile) {
    const std::string text = decodeText(startOf(stateFile));
    wire::TextScanner scanner(text);
    if (scanner.takeWord() != "model_checkpoint_path" || !scanner.accept(':')) {
        return std::nullopt;
    }
    try {
        std::string prefix;
        scanner.takeString(prefix);
        return stateFile.parent_path() / prefix.substr(prefix.find_last_of("/\\") + 1);
    } catch (const wire::SyntaxError&) {
        return std::nullopt;
    }
}

Error checkpointWithoutGraph(const fs::path& path) {
    return fileError(path, "this is a checkpoint with no graph, only the values of variables; restore it in the "
                           "model's code, export that with tf.saved_model.save or model.export, and open the export");
}

ModelSource locateCheckpoint(const fs::path& given, const fs::path& prefix) {
    if (const fs::path meta = concat(prefix.native(), ".meta"); isFile(meta)) {
        return {.files = {meta}};
    }
    const fs::path folder = fs::absolute(prefix).parent_path().lexically_normal();
    if (const auto saved = prefix.filename() == "variables" ? savedModelIn(folder / "..") : std::nullopt) {
        return {.files = {saved->lexically_normal()}};
    }
    throw checkpointWithoutGraph(given);
}

ModelSource locateFile(const fs::path& path) {
    const std::string name = plainName(path);
    const std::string extension = extensionOf(path);
    if (isFile(path) && (extension.starts_with(".data-") || extension == ".index")) {
        return locateCheckpoint(path, withoutExtension(path));
    }
    const std::string start = startOf(path);
    if (startsLikeEventLog(start)) {
        return {.kind = Kind::Logs, .files = {path}};
    }
    if (const std::string foreign = describeForeignFile(start); !foreign.empty()) {
        throw fileError(path, foreign);
    }
    if (const auto prefix = latestPrefix(path)) {
        return locateCheckpoint(path, *prefix);
    }
    if (isSortedTable(path)) {
        return locateCheckpoint(path, path);
    }
    if (isOneOf(name, {"fingerprint.pb", "keras_metadata.pb", "saved_model_debug_info.pb"})) {
        throw fileError(path, "this part of a SavedModel holds no graph; open the folder that has saved_model.pb");
    }
    return {.files = {path}};
}

std::optional<ModelSource> locateMetaGraph(const fs::path& folder, const Paths& entries) {
    const Paths metas = filesNamed(entries, [](const std::string& name) { return name.ends_with(".meta"); });
    if (metas.empty()) {
        return std::nullopt;
    }
    const auto latest = isFile(folder / "checkpoint") ? latestPrefix(folder / "checkpoint") : std::nullopt;
    const auto named = std::ranges::find_if(
        metas, [&](const fs::path& meta) { return latest && withoutExtension(meta).filename() == latest->filename(); });
    const fs::path& chosen = named != metas.end() ? *named : metas.front();
    return ModelSource{.files = {chosen},
                       .remark = metas.size() == 1 ? ""
                                                   : concat("Of ", counted(metas.size(), "checkpoint"),
                                                            ", the latest, ", chosen.filename().native(),
                                                            ", was read; open another by its .meta file.")};
}

/// TensorFlow Serving keeps a SavedModel for each version in a numbered folder.
std::optional<ModelSource> locateNestedSavedModel(const Paths& entries) {
    std::optional<ModelSource> source;
    std::vector<std::string> others;
    for (const fs::path& entry : entries) {
        if (const auto saved = isFolder(entry) ? savedModelIn(entry) : std::nullopt; saved && source) {
            others.push_back(entry.filename());
        } else if (saved) {
            source = {.files = {*saved},
                      .remark = concat("The SavedModel in the folder '", entry.filename().native(), "' was read.")};
        }
    }
    if (!others.empty()) {
        source->remark += concat(" There are others in: ", join(others, ", "), ".");
    }
    return source;
}

[[noreturn]] void failInFolder(const fs::path& folder, const Paths& entries) {
    if (isFolder(folder / "variables")) {
        throw fileError(folder, "this SavedModel has no graph: its saved_model.pb is missing");
    }
    if (!filesNamed(entries, [](const std::string& name) { return name.ends_with(".index"); }).empty()) {
        throw checkpointWithoutGraph(folder);
    }
    for (const fs::path& file : filesNamed(entries, [](const std::string& name) {
             return isOneOf(extensionOf(name), {".keras", ".h5", ".tflite", ".onnx", ".zip", ".tar", ".tgz", ".mlir"});
         })) {
        locateFile(file);
    }
    throw fileError(folder, "this folder holds no graph: no SavedModel, checkpoint, event file, dump or GraphDef");
}

ModelSource locateInFolder(const fs::path& folder) {
    std::error_code error;
    if (const fs::directory_iterator probe(folder, error); error) {
        throw fileError(folder, lowered(error.message()));
    }
    if (const auto saved = savedModelIn(folder)) {
        return locateFile(*saved);
    }
    if (isFile(folder / "variables.index")) {
        return locateCheckpoint(folder, folder / "variables");
    }
    const Paths entries = entriesOf(folder);
    const auto isGraphName = [](const std::string& name) { return name.ends_with(".pb") || name.ends_with(".pbtxt"); };
    // The annotated dump has each cluster's name put before those of its nodes, so it is not the graph that ran.
    if (Paths dumps = filesNamed(entries,
                                 [&](const std::string& name) {
                                     return isGraphName(name) && contains(name, "mark_for_compilation") &&
                                            !contains(name, "annotated");
                                 });
        !dumps.empty()) {
        return {.kind = Kind::Dumps, .files = std::move(dumps)};
    }
    if (auto source = locateMetaGraph(folder, entries)) {
        return *source;
    }
    if (auto source = locateNestedSavedModel(entries)) {
        return *source;
    }
    const auto isLogName = [](const std::string& name) { return contains(name, "tfevents"); };
    Paths graphs = filesNamed(entries, isGraphName);
    if (graphs.size() == 1) {
        return locateFile(graphs.front());
    }
    if (!graphs.empty()) {
        return {.kind = Kind::Dumps, .files = std::move(graphs)};
    }
    if (Paths logs = filesNamed(entriesOf(folder, maxSearchDepth), isLogName); !logs.empty()) {
        return {.kind = Kind::Logs, .files = std::move(logs)};
    }
    failInFolder(folder, entries);
}

} // namespace

ModelSource locateModel(const fs::path& path) {
    if (isFolder(path)) {
        return locateInFolder(path);
    }
    if (!isFile(path) && (isFile(concat(path.native(), ".index")) || isFile(concat(path.native(), ".meta")))) {
        return locateCheckpoint(path, path);
    }
    return locateFile(path);
}

fs::path withoutExtension(fs::path path) {
    if (extensionOf(path) == ".gz") {
        path.replace_extension();
    }
    return path.replace_extension();
}

} // namespace jitscope
