#include "engine/formats/reading/model_source.h"

#include "engine/formats/checkpoints/sorted_table.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/disk/text_encoding.h"
#include "engine/formats/reading/checkpoint_source.h"
#include "engine/formats/reading/event_log.h"
#include "engine/formats/reading/foreign_file.h"
#include "engine/formats/wire/text_scanner.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <charconv>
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
    const std::string start = startOf(stateFile);
    refuseUnmarkedWideText(start, stateFile);
    const std::string text = decodeText(start);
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

std::optional<fs::path> latestPrefixIn(const fs::path& folder) {
    return isFile(folder / "checkpoint") ? latestPrefix(folder / "checkpoint") : std::nullopt;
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
    if (auto source = pairCheckpoint(prefix, entriesOf(prefix.parent_path()))) {
        return *source;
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
        const auto source = chooseCheckpoint(prefix, entriesOf(path.parent_path()));
        return source ? *source : locateCheckpoint(path, *prefix);
    }
    if (isSortedTable(path)) {
        return locateCheckpoint(path, path);
    }
    if (isOneOf(name, {"fingerprint.pb", "keras_metadata.pb", "saved_model_debug_info.pb"})) {
        throw fileError(path, "this part of a SavedModel holds no graph; open the folder that has saved_model.pb");
    }
    if (name.ends_with(".meta") && !isFile(concat(withoutExtension(path).native(), ".index"))) {
        return pairMetaGraph(path, latestPrefixIn(path.parent_path()), entriesOf(path.parent_path()));
    }
    return {.files = {path}};
}

/// TensorFlow Serving takes a folder for a version when its whole name is a number of 64 bits.
std::optional<std::int64_t> versionOf(const fs::path& folder) {
    const std::string name = folder.filename();
    std::int64_t version = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), version);
    return error == std::errc() && end == name.data() + name.size() ? std::optional(version) : std::nullopt;
}

/// The highest version, or else the only SavedModel. A version without its graph, which TensorFlow writes last, is
/// passed over.
std::optional<ModelSource> locateNestedSavedModel(const fs::path& parent, Paths folders) {
    std::erase_if(folders, [](const fs::path& entry) { return !isFolder(entry); });
    std::ranges::stable_sort(folders, std::greater(), versionOf);
    Paths graphs;
    std::vector<std::string> names;
    std::vector<std::string> unfinished;
    for (const fs::path& folder : folders) {
        if (const auto saved = savedModelIn(folder)) {
            graphs.push_back(*saved);
            names.push_back(folder.filename());
        } else if (graphs.empty() && versionOf(folder)) {
            unfinished.push_back(folder.filename());
        }
    }
    if (graphs.empty()) {
        return std::nullopt;
    }
    if (!versionOf(names.front()) && graphs.size() + unfinished.size() > 1) {
        throw fileError(parent, concat("no numbered version in this folder holds a SavedModel; open one by its own "
                                       "folder: ",
                                       join(names, ", ")));
    }
    ModelSource source{.files = {graphs.front()},
                       .remark = concat("The SavedModel in the folder '", names.front(), "' was read.")};
    if (names.size() > 1) {
        source.remark += concat(" There are others in: ", join(std::span(names).subspan(1), ", "), ".");
    }
    if (!unfinished.empty()) {
        source.warning =
            concat("Version ", unfinished.front(), " has no saved_model.pb, so version ", names.front(), " was read.");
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
    if (auto source = chooseCheckpoint(latestPrefixIn(folder), entries)) {
        return *source;
    }
    if (auto source = locateNestedSavedModel(folder, entries)) {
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
