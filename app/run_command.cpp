#include "app/trial_options.h"
#include "engine/formats/files.h"
#include "engine/formats/npy.h"
#include "engine/formats/replacement.h"
#include "engine/graph/stopwatch.h"
#include "engine/graph/tensor_memory.h"
#include "engine/graph/text.h"
#include "engine/measure/benchmark.h"
#include "engine/measure/numerics.h"
#include "engine/runtime/statistics.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace jitscope {
namespace {

using runtime::shortNumber;

constexpr std::int64_t shownElements = 8;
constexpr std::size_t shownNodes = 15;

/// Names come from the model, so none may lead out of the folder or replace another's file.
std::vector<std::string> fileNamesOf(const std::vector<Entry::Tensor>& fetches) {
    constexpr std::size_t maxNameLength = 200;
    std::set<std::string> taken;
    std::vector<std::string> files;
    for (const Entry::Tensor& fetch : fetches) {
        std::string name = fetch.name.substr(0, maxNameLength);
        std::ranges::replace_if(name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; }, '_');
        std::string unique = name;
        for (int copy = 2; !taken.insert(unique).second; ++copy) {
            unique = concat(name, '_', copy);
        }
        files.push_back(unique + ".npy");
    }
    return files;
}

void refuseToReplace(const std::filesystem::path& feed, const std::filesystem::path& out,
                     const std::vector<std::string>& files, int steps) {
    std::error_code ignored;
    const std::string feedFolder = std::filesystem::weakly_canonical(feed, ignored).parent_path().filename().string();
    const bool canBeOfAStep = steps > 1 && feedFolder.starts_with("step");
    for (const std::filesystem::path& folder : {out, canBeOfAStep ? out / feedFolder : out}) {
        for (const std::string& file : files) {
            requireUsage(
                !std::filesystem::equivalent(feed, folder / file, ignored),
                concat("an output would replace the input ", feed.string(), "; choose another folder for --out"));
        }
    }
}

void save(const std::vector<runtime::Output>& outputs, const std::filesystem::path& folder,
          const std::vector<std::string>& files) {
    std::error_code error;
    if (std::filesystem::create_directories(folder, error); error) {
        throw fileError(folder, error.message());
    }
    Replacement together;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto& [name, value] = outputs[i];
        if (holdsObjects(value.type()) && value.type() != DataType::String) {
            printWarning(concat("'", name, "' is a ", typeName(value.type()), ", and is not saved"));
        } else {
            const std::string content = toNpy(value);
            together.add(folder / files[i], [&](const std::filesystem::path& fresh) { writeFile(fresh, content); });
        }
    }
    together.commit();
}

Json toJson(const Tensor& tensor) {
    Json result = {{"dtype", typeName(tensor.type())}, {"shape", tensor.dims().toShape().dims}};
    if (const auto statistics = runtime::statisticsOf(tensor)) {
        result.update({{"nan_count", statistics->nanCount}, {"infinity_count", statistics->infinityCount}});
        if (statistics->finiteCount > 0) {
            result.update({{"min", statistics->min},
                           {"max", statistics->max},
                           {"mean", statistics->mean},
                           {"std", statistics->deviation}});
        }
    }
    return result;
}

struct Report {
    std::vector<std::string> generatedInputs;
    /// Of the last step.
    std::vector<runtime::Output> outputs;
    std::vector<double> stepMilliseconds;
    std::optional<runtime::Profiler> profiler;
    std::optional<runtime::Tracer> tracer;

    bool showsCode = false;

    /// Without the first step, if there are others.
    [[nodiscard]] double medianMilliseconds() const {
        return measure::Spread::of(
                   {stepMilliseconds.begin() + (stepMilliseconds.size() > 1 ? 1 : 0), stepMilliseconds.end()})
            .median;
    }
};

Json toJson(const Report& report, const measure::Runner& runner) {
    const runtime::Session& session = runner.session();
    const Graph& written = session.prediction().painting.painted->graph;
    Json result = {{"entry", session.prediction().entry.description},
                   {"compiled_nodes", runner.compiledNodeCount()},
                   {"units", jitscope::toJson(runner.units(), report.showsCode)},
                   {"interpreted_nodes", runner.interpretedNodeCount()},
                   {"generated_inputs", report.generatedInputs},
                   {"outputs", Json::object()},
                   {"steps", report.stepMilliseconds.size()},
                   {"first_call_ms", report.stepMilliseconds[0]},
                   {"median_ms", report.medianMilliseconds()},
                   {"peak_tensor_bytes", tensorMemory::peakBytes()}};
    for (const runtime::Output& output : report.outputs) {
        result["outputs"][output.name] = toJson(output.value);
    }
    if (report.profiler) {
        Json& profile = result["profile"] = Json::array();
        for (const NodeId id : report.profiler->slowest(written.size())) {
            profile.push_back(
                {{"node", written[id].name}, {"op", written[id].op}, {"ms", 1000 * report.profiler->seconds()[id]}});
        }
    }
    if (report.tracer) {
        const auto& found = report.tracer->firstNonFinite();
        result["first_non_finite"] = found ? Json{{"node", written[found->node].name},
                                                  {"op", written[found->node].op},
                                                  {"value", toJson(found->value)}}
                                           : Json();
    }
    return result;
}

void printUnit(const jit::UnitReport& unit, bool withCode) {
    printLine(
        concat(unit.name, ": ", counted(std::size_t(unit.compilations), "compilation"), " in ",
               shortNumber(1000 * unit.compileSeconds), " ms, ", counted(std::size_t(unit.calls), "call"), " in ",
               shortNumber(1000 * unit.runSeconds), " ms, ",
               unit.fallback.empty() ? counted(unit.kernels.size(), "kernel") : "run op by op: " + unit.fallback));
    const auto printIndented = [](std::string_view text) {
        for (const std::string_view line : text.empty() ? std::vector<std::string_view>() : split(text, '\n')) {
            printLine(concat("    ", line));
        }
    };
    if (withCode) {
        printIndented(unit.ir);
        for (const jit::KernelReport& kernel : unit.kernels) {
            printLine(concat("  ", kernel.title, ": ", join(kernel.nodeNames, ", ")));
            printIndented(kernel.llvmIr);
        }
    }
}

void print(const Report& report, const measure::Runner& runner) {
    const runtime::Session& session = runner.session();
    const Graph& written = session.prediction().painting.painted->graph;
    for (const runtime::Output& output : report.outputs) {
        const auto statistics = output.value.size() > 1 ? runtime::statisticsOf(output.value) : std::nullopt;
        printLine(concat(output.name, ": ", output.value.describe(), statistics ? "  " + statistics->toString() : ""));
        printLine(concat("  ", runtime::firstElements(output.value, shownElements)));
    }
    if (report.tracer) {
        const auto& found = report.tracer->firstNonFinite();
        printLine(found ? concat("First NaN or infinity: ", written[found->node].name, " (", written[found->node].op,
                                 "), ", runtime::statisticsOf(found->value)->toString())
                        : "No node produced a NaN or an infinity.");
    }
    if (report.profiler && !report.profiler->slowest(1).empty()) {
        printLine("Slowest nodes of the last step:");
        for (const NodeId id : report.profiler->slowest(shownNodes)) {
            std::string time = shortNumber(1000 * report.profiler->seconds()[id]);
            time.insert(0, 10 - std::min<std::size_t>(time.size(), 10), ' ');
            printLine(concat(time, " ms  ", written[id].name, " (", written[id].op, ')'));
        }
    }
    for (const jit::UnitReport& unit :
         report.profiler || report.showsCode ? runner.units() : std::vector<jit::UnitReport>()) {
        printUnit(unit, report.showsCode);
    }
    const std::size_t steps = report.stepMilliseconds.size();
    printLine(concat("Jitscope's engine ran ", counted(runner.compiledNodeCount(), "op"), " compiled and ",
                     runner.interpretedNodeCount(), " one by one: first step ", shortNumber(report.stepMilliseconds[0]),
                     " ms",
                     steps > 1 ? concat(", then a median of ", shortNumber(report.medianMilliseconds()), " ms") : ""));
}

/// An infinite error is null.
Json toJson(const measure::Numerics& numerics) {
    Json result = {{"agrees", numerics.agrees()},     {"verdict", numerics.verdict()},
                   {"tolerance", numerics.tolerance}, {"compared_values", numerics.comparedValues},
                   {"outputs", Json::object()},       {"first_different", nullptr}};
    for (const measure::Numerics::Output& output : numerics.outputs) {
        result["outputs"][output.name] = {{"agrees", output.agrees}, {"relative_error", output.deviation.error}};
    }
    if (const auto& culprit = numerics.firstDifferent) {
        const Node& node = numerics.written->graph[culprit->node];
        result["first_different"] = {
            {"node", node.name}, {"op", node.op}, {"relative_error", culprit->deviation.error}};
    }
    return result;
}

void print(const measure::Numerics& numerics) {
    for (const auto& [name, deviation, agrees] : numerics.outputs) {
        printLine(concat(
            name, ": ",
            deviation.error == 0 ? "equal" : concat("off by ", shortNumber(deviation.error), ", ", deviation.worst)));
    }
    printLine(numerics.verdict());
}

class RunCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        m_trial.declare(arguments);
        arguments.addChoice("--jit", m_jit, {measure::wayNames.begin(), measure::wayNames.end()}, "What to compile");
        arguments.add("--init-variables", m_initializeVariables,
                      "Run every variable's initializer if there is no checkpoint");
        arguments.add("--steps N", m_steps, "How many times to run");
        arguments.add("--out DIR", m_out, "A folder for NAME.npy, and stepK/NAME.npy from the second step on");
        arguments.add("--profile", m_profile, "Time each node in the last step, and each compiled unit");
        arguments.add("--show-ir", m_showCode, "Print the IR and the kernels of each compiled unit");
        arguments.add("--find-nan", m_findNan,
                      "Run without Grappler, and name the first node that gives a NaN or infinity");
        arguments.add("--compare-numerics", m_compare,
                      "Run with and without --jit, and name the first node that differs");
        arguments.add("--tolerance ERROR", m_tolerance, "The relative error that --compare-numerics allows");
    }

    ExitStatus run(bool json) override {
        const measure::Way way = measure::parseWay(m_jit);
        const bool compiles = way != measure::Way::Off;
        requireUsage(m_steps >= 1, "--steps must be at least 1");
        requireUsage(m_tolerance >= 0, "--tolerance cannot be negative");
        requireUsage(!m_findNan || (!m_profile && !compiles), "--find-nan goes with neither --profile nor compiling");
        requireUsage(compiles || (!m_compare && !m_showCode),
                     "--compare-numerics and --show-ir need --jit clusters or --jit whole");
        requireUsage(!m_compare || (m_steps == 1 && m_out.empty() && !m_profile && !m_showCode),
                     "--compare-numerics goes with none of --steps, --out, --profile and --show-ir");
        return m_trial.use([&](runtime::Trial trial, const Job& job) {
            trial.options.initializeVariables = m_initializeVariables;
            trial.options.optimize = !m_findNan;
            if (!m_compare) {
                runSteps(trial, way, json, job);
                return ExitStatus::Done;
            }
            const measure::Numerics numerics = compareNumerics(trial, way, m_tolerance, job);
            json ? printJson(toJson(numerics)) : print(numerics);
            return numerics.agrees() ? ExitStatus::Done : ExitStatus::ModelError;
        });
    }

private:
    void runSteps(const runtime::Trial& trial, measure::Way way, bool json, const Job& job) const {
        measure::Runner runner(trial, way, job);
        runtime::Session& session = runner.session();
        const std::vector<std::string> files = fileNamesOf(session.prediction().entry.fetches);
        for (const auto& [name, file] : trial.sources.files) {
            refuseToReplace(file, m_out, m_out.empty() ? std::vector<std::string>() : files, m_steps);
        }
        const auto [feeds, generated] = gatherFeeds(session.inputs(), trial.sources, job);
        for (const std::string& name : generated) {
            printWarning(concat("the input '", name, "' is generated: ", feeds.at(name).describe(), ", seed ",
                                trial.sources.seed));
        }
        Report report{.generatedInputs = generated, .showsCode = m_showCode};
        session.load(feeds, job);
        const std::shared_ptr<const WrittenGraph>& written = session.prediction().painting.painted;
        runtime::Observer* observer = m_findNan ? &report.tracer.emplace(written, 0) : nullptr;
        for (int step = 1; step <= m_steps; ++step) {
            observer = m_profile && step == m_steps ? &report.profiler.emplace(written) : observer;
            report.outputs.clear();
            const Stopwatch stopwatch;
            report.outputs = session.step(feeds, job, observer);
            report.stepMilliseconds.push_back(1000 * stopwatch.seconds());
            if (const std::filesystem::path out = m_out; !out.empty()) {
                save(report.outputs, step == 1 ? out : out / concat("step", step), files);
            }
        }
        json ? printJson(toJson(report, runner)) : print(report, runner);
    }

    TrialOptions m_trial;
    std::string m_jit = "off";
    std::string m_out;
    int m_steps = 1;
    double m_tolerance = measure::defaultTolerance;
    bool m_initializeVariables = false;
    bool m_profile = false;
    bool m_showCode = false;
    bool m_findNan = false;
    bool m_compare = false;
};

const bool registered = registerCommand<RunCommand>("run", "Execute a model");

} // namespace
} // namespace jitscope
