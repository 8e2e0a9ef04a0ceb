#include "app/command.h"
#include "app/finding_output.h"
#include "app/output.h"
#include "engine/analysis/json_forms.h"
#include "engine/explain/findings/finding_text.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/live/capture/capture.h"
#include "engine/live/python/python.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

struct Judged {
    const live::Capture& capture;
    /// Null, with the cause in `error`, if it could not be analysed.
    std::shared_ptr<const Analysis> analysis;
    std::string error;
    /// Where only parts are compiled, and those have no blocker: the analysis with jit_compile=True on the whole.
    std::shared_ptr<const Analysis> whole;

    [[nodiscard]] const Analysis& deciding() const { return whole ? *whole : *analysis; }

    /// What stops the code that must be compiled, or else jit_compile=True, and what leaves that in doubt.
    [[nodiscard]] std::vector<Finding> blockers() const {
        std::vector<Finding> found = deciding().findings;
        if (analysis->entryBlockers) {
            // A remark among the findings repeats the entry's doubt.
            std::erase_if(found, [](const Finding& finding) { return finding.severity != Severity::Error; });
            found.insert(found.end(), analysis->entryBlockers->begin(), analysis->entryBlockers->end());
        }
        std::erase_if(found, [](const Finding& finding) {
            return finding.severity != Severity::Error && finding.code.name != "cannot-tell";
        });
        return found;
    }

    [[nodiscard]] std::string verdict() const {
        const std::size_t count = deciding().blockerCount();
        if (count == 0 && !blockers().empty()) {
            return "cannot tell whether it compiles";
        }
        const std::string found = count == 0 ? "no blocker" : counted(count, "blocker");
        return analysis->entryBlockers ? concat(found, " of jit_compile=True")
               : whole                 ? concat(found, " of jit_compile=True; the parts that have it already compile")
               : count == 0            ? "compiled, with no blocker"
                                       : concat(found, ", so TensorFlow fails");
    }
};

Judged judge(const live::Capture& capture) {
    try {
        Judged judged{capture, analyse(readModel(capture.path), {})};
        const Summary& summary = judged.analysis->summary;
        // One small part, such as the update of a Keras 2 optimizer, must not speak for the whole step.
        if (summary.mustCompileUnits > 0 && summary.compiledOps < summary.ops && judged.blockers().empty()) {
            Project project;
            project.settings.jitCompile = true;
            judged.whole = analyse(judged.analysis->prediction->model, std::move(project));
        }
        return judged;
    } catch (const Error& error) {
        return {capture, nullptr, error.what()};
    }
}

/// Short where the file is below the working directory, as editors and terminals follow it.
std::string placeOf(const SourceLine& source) {
    const fs::path inside = fs::path(source.file).lexically_relative(fs::current_path());
    return concat(inside.empty() || *inside.begin() == ".." ? source.file : inside.native(), ':', source.line);
}

Json sourceJson(const std::optional<SourceLine>& source) {
    return source ? Json{{"file", source->file}, {"line", source->line}, {"function", source->function}} : Json();
}

Json captureJson(const Judged& judged) {
    const live::Capture& capture = judged.capture;
    Json object{{"name", capture.name},
                {"function", capture.function},
                {"path", capture.path.native()},
                {"requests", capture.requests.empty() ? Json() : Json(capture.requests.native())},
                {"source", sourceJson(capture.source)}};
    if (!judged.analysis) {
        object["error"] = judged.error;
        return object;
    }
    const Json verdict = verdictJson(*judged.analysis);
    for (const char* key : {"summary", "blockers", "blockers_of", "would_fail"}) {
        object[key] = verdict.at(key);
    }
    if (judged.whole) {
        object.update({{"blockers", judged.whole->blockerCount()}, {"blockers_of", "jit_compile=True"}});
    }
    object["verdict"] = judged.verdict();
    object["findings"] = toJson(*judged.deciding().prediction, judged.blockers());
    return object;
}

Json retracingJson(const live::Retracing& retracing) {
    Json causes = Json::array();
    for (const live::Retracing::Cause& cause : retracing.causes) {
        causes.push_back({{"argument", cause.argument},
                          {"kind", cause.kind},
                          {"before", cause.before},
                          {"after", cause.after},
                          {"count", cause.count},
                          {"message", cause.sentence()},
                          {"remedy", cause.remedy()}});
    }
    return {{"function", retracing.function},
            {"source", sourceJson(retracing.source)},
            {"traces", retracing.traces},
            {"causes", std::move(causes)}};
}

void printCapture(const Judged& judged) {
    constexpr std::size_t mostListed = 8;
    const live::Capture& capture = judged.capture;
    printLine();
    printHeading(concat(capture.path.native(), ": ", judged.analysis ? judged.verdict() : judged.error));
    if (capture.source) {
        printField("from", placeOf(*capture.source));
    }
    const std::vector<Finding> blockers = judged.analysis ? judged.blockers() : std::vector<Finding>();
    for (const Finding& blocker : std::span(blockers).first(std::min(blockers.size(), mostListed))) {
        printField(blocker.severity == Severity::Error ? "blocker" : "doubt",
                   concat(blocker.source ? placeOf(*blocker.source) + ": " : "",
                          findingText(*judged.deciding().prediction, blocker, false).headline));
    }
    if (!blockers.empty()) {
        printField("next",
                   concat("jitscope check ", capture.path.native(), judged.whole ? " --jit-compile" : "",
                          blockers.size() > mostListed ? " lists them all, with remedies" : " gives the remedies"));
    } else if (!capture.requests.empty()) {
        printField("next",
                   concat("tune and bisect take ", capture.path.native(), " --requests ", capture.requests.native()));
    }
}

void printRetracing(const live::Retracing& retracing) {
    constexpr std::size_t mostListed = 4;
    printLine();
    printHeading(concat(retracing.function, " was traced ", retracing.traces, " times"));
    if (retracing.source) {
        printField("from", placeOf(*retracing.source));
    }
    std::set<std::string_view> remedies{""};
    for (const auto& cause : std::span(retracing.causes).first(std::min(retracing.causes.size(), mostListed))) {
        printField("cause", concat(cause.sentence(), cause.count > 1 ? concat(" (", cause.count, " times)") : ""));
        if (remedies.insert(cause.remedy()).second) {
            printField("remedy", cause.remedy());
        }
    }
}

class CaptureCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.addRest("SCRIPT", m_options.command, "After --: the script, or -m and a module, and its arguments");
        arguments.add("-o,--output DIR", m_folder, "Gets a model for each function; those of an earlier capture go");
        arguments.require("--output");
        arguments.add("--python PATH", m_python,
                      "The script's Python, or its virtual environment. Default: $JITSCOPE_PYTHON, else python3");
        arguments.add("--stop-after CALLS", m_options.stopAfter,
                      "End the script once one function has run this often; 0 lets it finish");
        arguments.add("--with-data", m_options.keepsData,
                      "Also save the variables and the inputs of the first call, for tune and bisect");
    }

    ExitStatus run(bool json) override {
        if (m_options.stopAfter < 0) {
            throw Error(Error::Kind::Usage, "--stop-after must be 0 or more");
        }
        m_options.folder = m_folder;
        m_options.python = m_python.value_or(live::defaultPython());
        const live::Captured captured = live::captureScript(m_options);
        for (const std::string& failure : captured.failures) {
            printWarning(concat("a function could not be captured: ", failure));
        }
        refuseNothing(captured);
        const std::string ending = !captured.scriptFailure.empty() ? concat("failed with ", captured.scriptFailure)
                                   : captured.wasStopped           ? "was stopped"
                                                                   : "ran to its end";
        if (json) {
            printJson(resultJson(captured, ending));
        } else {
            printHeading(concat(counted(captured.captures.size(), "capture"), " with TensorFlow ",
                                captured.tensorflowVersion, "; the script ", ending));
            for (const live::Capture& capture : captured.captures) {
                printCapture(judge(capture));
            }
            std::ranges::for_each(captured.retracings, printRetracing);
        }
        return captured.scriptFailure.empty() && captured.failures.empty() ? ExitStatus::Done : ExitStatus::ModelError;
    }

private:
    [[nodiscard]] Json resultJson(const live::Captured& captured, const std::string& ending) const {
        Json object{{"captures", Json::array()},
                    {"retraced", Json::array()},
                    {"not_captured", captured.failures},
                    {"python", m_options.python},
                    {"tensorflow_version", captured.tensorflowVersion},
                    {"script", ending},
                    {"script_failed", !captured.scriptFailure.empty()}};
        for (const live::Capture& capture : captured.captures) {
            object["captures"].push_back(captureJson(judge(capture)));
        }
        std::ranges::transform(captured.retracings, std::back_inserter(object["retraced"]), retracingJson);
        return object;
    }

    static void refuseNothing(const live::Captured& captured) {
        if (!captured.captures.empty()) {
            return;
        }
        const std::string cause =
            !captured.failures.empty() ? captured.failures.front()
            : !captured.scriptFailure.empty()
                ? concat("the script failed with ", captured.scriptFailure, " before it had traced a function")
            : captured.wasStopped                ? "the script was stopped before it had traced a function"
            : captured.tensorflowVersion.empty() ? "the script's own process never imported TensorFlow"
                                                 : "the script called no tf.function, and XLA never sees eager code. "
                                                   "Decorate its step with @tf.function, or take out run_eagerly=True";
        throw Error(Error::Kind::Model, concat("nothing was captured: ", cause));
    }

    live::CaptureOptions m_options;
    std::string m_folder;
    std::optional<std::string> m_python;
};

const bool registered = registerCommand<CaptureCommand>("capture", "Save the functions that a Python script traces");

} // namespace
} // namespace jitscope
