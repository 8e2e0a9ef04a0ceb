#include "engine/live/capture/capture.h"

#include "engine/formats/disk/outputs.h"
#include "engine/graph/basics/text.h"
#include "engine/live/capture/tracing_package.h"
#include "engine/process/attached_program.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace jitscope::live {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Tells a capture from the other SavedModels that Jitscope writes.
constexpr std::string_view markName = "capture.json";

/// Makes a folder that is missing, and takes it away again if it is still empty.
class FolderIfUsed {
public:
    explicit FolderIfUsed(fs::path path) : m_path(std::move(path)), m_isNew(fs::create_directories(m_path)) {}
    FolderIfUsed(const FolderIfUsed&) = delete;
    FolderIfUsed& operator=(const FolderIfUsed&) = delete;
    ~FolderIfUsed() {
        if (std::error_code isUsed; m_isNew) {
            fs::remove(m_path, isUsed);
        }
    }

private:
    fs::path m_path;
    bool m_isNew;
};

void checkCommand(const std::vector<std::string>& command) {
    if (command.empty() || command == std::vector<std::string>{"-m"}) {
        throw Error(Error::Kind::Usage, "name a script, as in: jitscope capture -o OUT -- train.py ARGS");
    }
    if (fs::path(command.front()).filename().native().starts_with("python") && extensionOf(command.front()) != ".py") {
        throw Error(Error::Kind::Usage, concat("give the script without ", command.front(), ", which --python names"));
    }
    if (extensionOf(command.front()) == ".ipynb") {
        throw fileError(command.front(), "this is a notebook; call jitscope.explain() in it, or make a script of it "
                                         "with jupyter nbconvert --to script");
    }
    if (command.front() != "-m") {
        const InputFile readable(command.front());
    }
}

std::optional<SourceLine> sourceIn(const Json& event) {
    const Json& frame = event.at("source");
    return frame.is_null() ? std::nullopt : std::optional(SourceLine{frame.at(0), frame.at(1), frame.at(2)});
}

void addRetrace(std::vector<Retracing>& retracings, const Json& event) {
    const std::string function = event.at("function");
    auto found = std::ranges::find(retracings, function, &Retracing::function);
    if (found == retracings.end()) {
        found = retracings.insert(found, {.function = function, .source = sourceIn(event)});
    }
    ++found->traces;
    std::vector<Retracing::Cause>& causes = found->causes;
    for (const Json& each : event.at("causes")) {
        const Retracing::Cause cause{each.at("argument"), each.at("kind"), each.at("before"), each.at("after")};
        const auto same = std::ranges::find_if(causes, [&](const Retracing::Cause& known) {
            return known.argument == cause.argument && known.kind == cause.kind;
        });
        ++(same == causes.end() ? causes.emplace_back(cause) : *same).count;
    }
}

Captured readEvents(const std::vector<Json>& events, const fs::path& folder) {
    Captured captured;
    for (const Json& event : events) {
        const std::string kind = event.at("event");
        if (kind == "capture" || kind == "failure") {
            // A function is saved again once it is called with data.
            const std::string name = event.at("name");
            std::erase_if(captured.captures, [&](const Capture& each) { return each.name == name; });
        }
        if (kind == "capture") {
            const fs::path path = folder / event.at("name").get<std::string>();
            captured.captures.push_back({.name = event.at("name"),
                                         .function = event.at("function"),
                                         .path = path,
                                         .requests = event.at("has_data") ? path / "requests" : "",
                                         .source = sourceIn(event)});
        } else if (kind == "failure") {
            captured.failures.push_back(concat(event.value("name", ""), ": ", event.value("message", "")));
        } else if (kind == "retrace") {
            addRetrace(captured.retracings, event);
        } else if (kind == "tensorflow") {
            captured.tensorflowVersion = event.at("version");
        } else if (kind == "crash") {
            captured.scriptFailure = event.at("message");
        }
        captured.wasStopped |= kind == "stop";
    }
    return captured;
}

/// Whether it is a capture to which the user has added nothing.
bool isEarlierCapture(const fs::path& path) {
    try {
        checkOutput(path, {});
        return !fs::is_symlink(path) && isFile(path / markName);
    } catch (const WouldOverwrite&) {
        return false;
    }
}

void moveIntoPlace(std::vector<Capture>& captures, const CaptureOptions& options) {
    std::set<fs::path> earlier;
    for (const fs::path& path : fs::directory_iterator(options.folder)) {
        if (isFile(path / markName) && isEarlierCapture(path)) {
            earlier.insert(path);
        }
    }
    // A capture holds the structure of the script's model, and perhaps its data.
    const bool isScript = options.command.front() != "-m";
    Outputs outputs({.sources = isScript ? std::vector<fs::path>{options.command.front()} : std::vector<fs::path>()});
    std::set<fs::path> taken;
    for (Capture& capture : captures) {
        // The script may have run for hours, so a name that is taken is no reason to refuse.
        fs::path target = options.folder / capture.name;
        for (int number = 2;
             taken.contains(target) || (fs::exists(fs::symlink_status(target)) && !earlier.contains(target));
             ++number) {
            target = options.folder / concat(capture.name, '-', number);
        }
        writeFile(capture.path / markName, Json{{"function", capture.function}}.dump() + '\n');
        outputs.add(target, [&](const fs::path& fresh) { fs::rename(capture.path, fresh); });
        taken.insert(target);
        capture.path = target;
        capture.requests = capture.requests.empty() ? "" : target / "requests";
    }
    outputs.commit();
    for (const fs::path& path : earlier) {
        if (!taken.contains(path)) {
            fs::remove_all(path);
        }
    }
}

} // namespace

std::string Retracing::Cause::sentence() const {
    if (argument.empty()) {
        return kind == "function" ? "a new tf.function was made of the same code"
                                  : "no argument differed, so its device, its strategy or a captured value did";
    }
    const std::string_view what = kind == "value"    ? "Python value"
                                  : kind == "object" ? "identity"
                                                     : std::string_view(kind);
    return concat("the ", what, " of '", argument, "' changed: ", before, " → ", after);
}

std::string_view Retracing::Cause::remedy() const {
    if (kind == "shape") {
        return "Pad to a few shapes, since XLA compiles each. None in an input_signature spares only the tracing.";
    }
    if (kind == "value") {
        return "Pass it as a tensor, unless it chooses between different code.";
    }
    if (kind == "function") {
        return "Make the tf.function once, outside the loop.";
    }
    return argument.empty() ? "" : "Pass the same kind of value, or the same object, each time.";
}

Captured captureScript(const CaptureOptions& options) {
    checkCommand(options.command);
    try {
        const FolderIfUsed output(options.folder);
        // Beside their place, so that large captures are moved and not copied.
        const TemporaryFolder saved(fs::absolute(options.folder));
        const TracingRun run;
        const Json request{
            {"folder", saved.path().native()}, {"keeps_data", options.keepsData}, {"stop_after", options.stopAfter}};
        std::vector<std::string> arguments = run.command(options.python, "script", request).arguments;
        arguments.insert(arguments.end(), options.command.begin(), options.command.end());
        const AttachedExit exit = runAttached(std::move(arguments));
        Captured captured = readEvents(run.events(options.python, exit.startFailure), saved.path());
        captured.wasStopped |= exit.wasInterrupted;
        if (captured.scriptFailure.empty() && !captured.wasStopped) {
            captured.scriptFailure = exit.failure;
        }
        if (!captured.captures.empty()) {
            moveIntoPlace(captured.captures, options);
        }
        return captured;
    } catch (const fs::filesystem_error& error) {
        throw writeError(options.folder, lowered(error.code().message()));
    }
}

} // namespace jitscope::live
