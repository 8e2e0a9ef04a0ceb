#include "engine/live/keras/conversion.h"

#include "engine/formats/disk/cache_folder.h"
#include "engine/formats/disk/replacement.h"
#include "engine/graph/basics/stable_hash.h"
#include "engine/graph/basics/text.h"
#include "engine/live/capture/tracing_package.h"

#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <optional>

namespace jitscope::live {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view recordName = "conversion.json";
constexpr std::chrono::days keptUnused{30};

/// Changes whenever the file does. Unlike the time of modification, that of the last change cannot be set back.
std::string stampOf(const fs::path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) != 0
               ? "missing"
               : concat(status.st_ino, ' ', status.st_size, ' ', status.st_ctim.tv_sec, '.', status.st_ctim.tv_nsec);
}

std::chrono::nanoseconds lastChangeOf(const fs::path& path) {
    struct stat status{};
    ::stat(path.c_str(), &status);
    return std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
}

std::string_view variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::string hashed(std::string_view text) { return concat(stableHash(0, text)); }

std::vector<std::string> customObjectsOf(const KerasOptions& options) {
    std::vector<std::string> names = options.customObjects;
    for (std::string& name : names) {
        if (name.ends_with(".py")) {
            const InputFile readable(name);
            name = fs::absolute(name);
        }
    }
    return names;
}

/// An entry is named "FILE-VERSION-OPTIONS-PYTHON".
struct EntryName {
    std::string file;
    std::string version;
    std::string options;
    std::string whole;

    EntryName(const fs::path& path, const KerasOptions& given, const std::string& python) {
        std::string converter = stampOf(path);
        for (const PythonFile& each : tracingFiles()) {
            converter += each.text;
        }
        file = hashed(fs::canonical(path).native()) + '-';
        version = concat(file, hashed(converter), '-');
        std::string allowed = given.isTrusted ? "trusted" : "";
        for (const std::string& name : customObjectsOf(given)) {
            // The name of a module means another one in another folder.
            allowed += concat('\n', name, ' ', name.ends_with(".py") ? "" : fs::current_path().native());
        }
        options = concat(version, hashed(allowed), '-');
        const bool isPath = python.find('/') != std::string::npos || isFolder(python);
        const std::string interpreter =
            isPath ? fs::absolute(python).lexically_normal().native() : concat(python, ' ', variable("PATH"));
        whole = options + hashed(concat(interpreter, '\n', variable("PYTHONPATH")));
    }
};

Json recordOf(const fs::path& entry) {
    const Json record = isFile(entry / recordName) ? Json::parse(readFile(entry / recordName), nullptr, false) : Json();
    return record.is_object() ? record : Json::object();
}

bool isCurrent(const fs::path& entry) {
    const Json stamps = recordOf(entry).value("stamps", Json());
    for (const auto& [path, stamp] : stamps.items()) {
        if (stamp != stampOf(path)) {
            return false;
        }
    }
    return stamps.is_object() && isFile(entry / "saved_model.pb") && isFile(entry / "variables" / "variables.index");
}

void removeOutdated(const fs::path& cache, const EntryName& name) {
    const auto oldest = fs::file_time_type::clock::now() - keptUnused;
    for (const fs::directory_entry& entry : fs::directory_iterator(cache)) {
        const std::string each = entry.path().filename();
        std::error_code gone;
        if ((each.starts_with(name.file) && !each.starts_with(name.version)) ||
            (each == name.whole && !isCurrent(entry)) || (entry.last_write_time(gone) < oldest && !gone)) {
            fs::remove_all(entry, gone);
        }
    }
}

std::string lastLineOf(const fs::path& file) {
    const std::string text = readFile(file);
    return std::string(split(trimmed(text), '\n').back());
}

std::vector<Json> runConverter(const fs::path& file, const fs::path& folder, const KerasOptions& options,
                               const std::string& python, const Job& job) {
    const TracingRun run;
    ChildOptions command = run.command(python, "keras_main",
                                       {{"folder", folder.native()},
                                        {"scratch", run.folder().native()},
                                        {"is_trusted", options.isTrusted},
                                        {"custom_objects", customObjectsOf(options)}});
    command.arguments.push_back(fs::absolute(file));
    command.errorFile = run.folder() / "errors";
    const ChildExit exit = runChild(command, [](std::string_view) {}, job);
    std::vector<Json> events;
    try {
        events = run.events(python, exit.startFailure);
    } catch (const Error& error) {
        throw Error(Error::Kind::File,
                    concat(file.native(), ": a Keras file is read by your own TensorFlow, but ", error.what(),
                           " (--python PATH)"),
                    codes::needsPython);
    }
    const std::string outcome = events.back().at("event");
    const std::string message = events.back().value("message", "");
    if (outcome == "needs_trust") {
        throw Error(Error::Kind::File,
                    concat(file.native(), ": opening this file would run code that is stored in it (", message,
                           "); if you trust whoever made it, pass --trust-model"),
                    codes::needsTrust);
    }
    if (outcome == "needs_objects") {
        throw Error(Error::Kind::File, concat(file.native(), ": ", message), codes::needsCustomObjects);
    }
    if (outcome != "converted") {
        throw fileError(file, outcome == "refusal" ? message
                                                   : concat(python, " could not convert it, and ended with ",
                                                            exit.failure, " (", lastLineOf(command.errorFile), ')'));
    }
    return events;
}

void convert(const fs::path& file, const fs::path& entry, const KerasOptions& options, const std::string& python,
             const Job& job) {
    job.report(convertingStage);
    const TemporaryFolder staging(entry.parent_path());
    const fs::path fresh = staging.path() / "model";
    const std::chrono::nanoseconds start = lastChangeOf(staging.path());
    const std::vector<Json> events = runConverter(file, fresh, options, python, job);
    Json record{{"saved_by", events.back().at("saved_by")}, {"read_by", events.back().at("read_by")}};
    for (const std::string path : events.back().at("depends_on")) {
        // Python may have read it before or after such a change.
        record["stamps"][path] = lastChangeOf(path) > start ? "changed meanwhile" : stampOf(path);
    }
    for (const Json& event : events) {
        if (event.at("event") == "no_training") {
            record["no_training"] = event.at("message");
        }
    }
    writeFile(fresh / recordName, record.dump());
    // It holds the weights of a file that others may not be allowed to read.
    fs::permissions(fresh, fs::perms::owner_all);
    std::error_code error;
    fs::rename(fresh, entry, error);
    // Another process may have been quicker.
    if (error && !isCurrent(entry)) {
        throw writeError(entry, lowered(error.message()));
    }
}

std::optional<fs::path> currentEntry(const fs::path& cache, std::string_view start) {
    for (const fs::path& entry : fs::directory_iterator(cache)) {
        if (entry.filename().native().starts_with(start) && isCurrent(entry)) {
            fs::last_write_time(entry, fs::file_time_type::clock::now());
            return entry;
        }
    }
    return std::nullopt;
}

fs::path entryFor(const fs::path& file, const fs::path& cache, const KerasOptions& options, const Job& job) {
    const std::string python = options.python.value_or(defaultPython());
    const EntryName name(file, options, python);
    fs::create_directories(cache);
    if (const std::optional<fs::path> own = currentEntry(cache, name.whole)) {
        return *own;
    }
    removeOutdated(cache, name);
    try {
        convert(file, cache / name.whole, options, python, job);
    } catch (const Error& error) {
        const bool takesAny = error.code() == codes::needsPython && !options.python;
        if (const std::optional<fs::path> other = takesAny ? currentEntry(cache, name.options) : std::nullopt) {
            return *other;
        }
        throw;
    }
    return cache / name.whole;
}

} // namespace

fs::path convertedFolder(const fs::path& file, const KerasOptions& options, const Job& job) {
    if (cacheFolder().empty()) {
        throw fileError(file, "its conversion needs a cache folder; set HOME or XDG_CACHE_HOME");
    }
    const fs::path cache = cacheFolder() / "keras";
    try {
        return entryFor(file, cache, options, job);
    } catch (const fs::filesystem_error& error) {
        throw writeError(cache, concat(lowered(error.code().message()), "; XDG_CACHE_HOME can name another place"));
    }
}

Conversion describeConversion(const fs::path& folder) {
    const Json record = recordOf(folder);
    return {record.value("saved_by", ""), record.value("read_by", ""), record.value("no_training", "")};
}

} // namespace jitscope::live
