#include "app/command.h"
#include "app/model_options.h"
#include "app/output.h"
#include "engine/formats/files.h"
#include "engine/formats/npy.h"
#include "engine/graph/stopwatch.h"
#include "engine/graph/tensor_memory.h"
#include "engine/graph/text.h"
#include "engine/kernels/core/parallel.h"
#include "engine/predict/prediction.h"
#include "engine/runtime/inspection.h"
#include "engine/runtime/session.h"
#include "engine/runtime/statistics.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <condition_variable>
#include <thread>

namespace jitscope {
namespace {

using runtime::shortNumber;

constexpr Code timedOut{"timed-out"};
constexpr std::int64_t shownElements = 8;
constexpr std::size_t shownNodes = 15;

/// Stops a job when its time is up.
class Deadline {
public:
    explicit Deadline(double seconds) {
        if (seconds > 0) {
            m_watch = std::jthread([this, seconds](const std::stop_token& finished) {
                constexpr double aYear = 3.2e7;
                std::mutex mutex;
                std::unique_lock lock(mutex);
                std::condition_variable_any().wait_for(
                    lock, finished, std::chrono::duration<double>(std::min(seconds, aYear)), [] { return false; });
                m_source.request_stop();
            });
        }
    }
    [[nodiscard]] Job job() const { return {.stop = m_source.get_token()}; }

private:
    std::stop_source m_source;
    std::jthread m_watch;
};

/// Names come from the model, so none may lead out of the folder or replace another's file.
void save(const std::vector<runtime::Output>& outputs, const std::filesystem::path& folder) {
    std::error_code error;
    if (std::filesystem::create_directories(folder, error); error) {
        throw fileError(folder, error.message());
    }
    constexpr std::size_t maxNameLength = 200;
    std::set<std::string> taken;
    for (const runtime::Output& output : outputs) {
        std::string name = output.name.substr(0, maxNameLength);
        std::ranges::replace_if(name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; }, '_');
        std::string unique = name;
        for (int copy = 2; !taken.insert(unique).second; ++copy) {
            unique = concat(name, '_', copy);
        }
        if (holdsObjects(output.value.type()) && output.value.type() != DataType::String) {
            printWarning(concat("'", output.name, "' is a ", typeName(output.value.type()), ", and is not saved"));
        } else {
            writeFileAtomically(folder / (unique + ".npy"), toNpy(output.value));
        }
    }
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

    [[nodiscard]] double medianMilliseconds() const {
        std::vector<double> later(stepMilliseconds.begin() + (stepMilliseconds.size() > 1 ? 1 : 0),
                                  stepMilliseconds.end());
        std::ranges::sort(later);
        return later[later.size() / 2];
    }
};

Json toJson(const Report& report, const runtime::Session& session) {
    const Graph& written = session.prediction().painting.painted->graph;
    Json result = {{"entry", session.prediction().entry.description},
                   {"compiled_nodes", 0},
                   {"interpreted_nodes", session.computeNodeCount()},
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

void print(const Report& report, const runtime::Session& session) {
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
    if (report.profiler) {
        printLine("Slowest nodes of the last step:");
        for (const NodeId id : report.profiler->slowest(shownNodes)) {
            std::string time = shortNumber(1000 * report.profiler->seconds()[id]);
            time.insert(0, 10 - std::min<std::size_t>(time.size(), 10), ' ');
            printLine(concat(time, " ms  ", written[id].name, " (", written[id].op, ')'));
        }
    }
    const std::size_t steps = report.stepMilliseconds.size();
    printLine(concat("Ran ", counted(session.computeNodeCount(), "op"), " one by one in Jitscope's engine: first step ",
                     shortNumber(report.stepMilliseconds[0]), " ms",
                     steps > 1 ? concat(", then a median of ", shortNumber(report.medianMilliseconds()), " ms") : ""));
}

class RunCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.add("model", m_path, "A model or a project file");
        m_model.declare(arguments);
        arguments.addChoice("--jit", m_jit, {"off", "clusters", "whole"}, "What to compile");
        arguments.add("--inputs", m_archive, "A .npz file with an array for each input that it names");
        arguments.add("--shape", m_shapes, "NAME=1,224,224,3: the shape of a generated input");
        arguments.add("--seed", m_seed, "For generated inputs, and for random ops that have no seed");
        arguments.add("--init", m_initNodes, "A node to run once, before those of --run");
        arguments.add("--init-variables", m_initializeVariables,
                      "Run every variable's initializer if there is no checkpoint");
        arguments.add("--steps", m_steps, "How many times to run");
        arguments.add("--out", m_out, "A folder for NAME.npy, and stepK/NAME.npy from the second step on");
        arguments.add("--profile", m_profile, "Time each node in the last step");
        arguments.add("--find-nan", m_findNan,
                      "Run without Grappler, and name the first node that gives a NaN or infinity");
        arguments.add("--timeout", m_timeout, "Stop after this many seconds; 0 for never");
        arguments.add("--memory-limit", m_memoryLimit, "Megabytes for tensors; 0 for three quarters of the machine's");
        arguments.add("--threads", m_threads, "How many cores to use; 0 for all");
    }

    ExitStatus run(bool json) override {
        applyLimits();
        try {
            const Deadline deadline(m_timeout);
            runSession(json, deadline.job());
        } catch (const Cancelled&) {
            throw Error(Error::Kind::Model, concat("stopped after ", shortNumber(m_timeout), " s (--timeout)"),
                        timedOut);
        }
        return ExitStatus::Done;
    }

private:
    static void requireUsage(bool holds, const std::string& message) {
        if (!holds) {
            throw Error(Error::Kind::Usage, message);
        }
    }

    void applyLimits() const {
        constexpr int maxThreads = 1024;
        requireUsage(m_jit == "off",
                     concat("--jit ", m_jit, " needs a compiler, which this version does not have; use --jit off"));
        requireUsage(m_steps >= 1, "--steps must be at least 1");
        requireUsage(m_timeout >= 0 && m_memoryLimit >= 0, "--timeout and --memory-limit cannot be negative");
        requireUsage(m_threads >= 0 && m_threads <= maxThreads, concat("--threads must be from 0 to ", maxThreads));
        requireUsage(!m_profile || !m_findNan, "--find-nan would distort the times of --profile; use one at a time");
        if (m_memoryLimit > 0) {
            tensorMemory::setLimit(std::size_t(m_memoryLimit) << 20U);
        }
        if (m_threads > 0) {
            kernels::setThreadCount(m_threads);
        }
    }

    void runSession(bool json, const Job& job) const {
        OpenedModel opened = m_model.open(m_path);
        const runtime::FeedSources sources = feedSources(job);
        runtime::SessionOptions options{.initNodes = m_initNodes,
                                        .initializeVariables = m_initializeVariables,
                                        .optimize = !m_findNan,
                                        .seed = std::uint64_t(m_seed)};
        EntryRequest& entry = opened.project.settings.entry;
        // With nothing else to compute, the nodes of --run are themselves the step.
        if (!entry.fetches.empty() || !entry.signature.empty() || !entry.function.empty() ||
            !chooseGraph(*opened.model, entry.graph).signatures.empty()) {
            options.runNodes = std::exchange(entry.targets, {});
        }
        for (const auto& [name, array] : sources.arrays) {
            if (std::ranges::find(entry.feeds, name) == entry.feeds.end()) {
                entry.feeds.push_back(name);
            }
        }
        runtime::Session session(opened.model, opened.project, options, job);

        const auto [feeds, generated] = gatherFeeds(session.inputs(), sources, job);
        for (const std::string& name : generated) {
            printWarning(concat("the input '", name, "' is generated: ", feeds.at(name).describe(), ", seed ", m_seed));
        }
        Report report{.generatedInputs = generated};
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
                save(report.outputs, step == 1 ? out : out / concat("step", step));
            }
        }
        json ? printJson(toJson(report, session)) : print(report, session);
    }

    [[nodiscard]] runtime::FeedSources feedSources(const Job& job) const {
        runtime::FeedSources sources{.seed = std::uint64_t(m_seed)};
        if (!m_archive.empty()) {
            sources.arrays = readNpz(m_archive, job);
        }
        for (const ModelOptions::Feed& feed : m_model.feeds()) {
            if (!feed.file.empty()) {
                sources.files[feed.name] = feed.file;
            }
        }
        for (const std::string& given : m_shapes) {
            const std::size_t equals = given.rfind('=');
            requireUsage(equals != std::string::npos, concat("--shape needs NAME=SIZES, not '", given, "'"));
            sources.shapes[given.substr(0, equals)] = runtime::parseShape(given.substr(equals + 1));
        }
        return sources;
    }

    std::string m_path;
    ModelOptions m_model;
    std::string m_jit = "off";
    std::string m_archive;
    std::vector<std::string> m_shapes;
    std::vector<std::string> m_initNodes;
    std::string m_out;
    int m_seed = 0;
    int m_steps = 1;
    int m_memoryLimit = 0;
    int m_threads = 0;
    double m_timeout = 0;
    bool m_initializeVariables = false;
    bool m_profile = false;
    bool m_findNan = false;
};

const bool registered = registerCommand<RunCommand>("run", "Execute a model");

} // namespace
} // namespace jitscope
