#include "engine/live/tensorflow/tensorflow_bench.h"

#include "engine/exports/stored_edits.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"
#include "engine/live/judging/dumped_graphs.h"
#include "engine/live/tensorflow/loading.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <list>

namespace jitscope::live {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr double mostStartSeconds = 600;

/// A worker, and the trials that it may forget with its next request.
struct Process {
    Process(const fs::path& python, const Variables& environment) : worker(python, environment) {}

    Json ask(Json request, double mostSeconds, const Job& job) {
        request["drop"] = std::exchange(dropped, {});
        return worker.ask(request, mostSeconds, job);
    }

    Worker worker;
    std::vector<int> dropped;
    Json description;
};

using ProcessKey = std::pair<Variables, Json>;

class Processes {
public:
    explicit Processes(fs::path python) : m_python(std::move(python)) {}

    /// It may still be loading TensorFlow.
    std::shared_ptr<Process> find(const ProcessKey& key) {
        // Each holds a copy of TensorFlow in memory.
        constexpr std::size_t mostProcesses = 5;
        m_recent.remove_if([](const auto& entry) { return !entry.second->worker.isAlive(); });
        if (const auto found = std::ranges::find(m_recent, key, &Entry::first); found != m_recent.end()) {
            m_recent.splice(m_recent.begin(), m_recent, found);
        } else {
            m_recent.resize(std::min(m_recent.size(), mostProcesses - 1));
            m_recent.emplace_front(key, std::make_shared<Process>(m_python, key.first));
        }
        return m_recent.front().second;
    }

    static const Json& describe(Process& process, const Job& job) {
        if (process.description.is_null()) {
            job.report("Starting TensorFlow");
            process.description = process.ask({{"do", "describe"}}, mostStartSeconds, job);
        }
        return process.description;
    }

    /// One that is still starting would take cores from a timing.
    void settle(const Job& job) {
        for (const auto& [key, process] : m_recent) {
            if (process->worker.isAlive()) {
                describe(*process, job);
            }
        }
    }

private:
    using Entry = std::pair<ProcessKey, std::shared_ptr<Process>>;
    fs::path m_python;
    std::list<Entry> m_recent;
};

Values readValues(const Json& saved) {
    Values values;
    for (const Json& each : saved) {
        const fs::path file = each.at("file").get<std::string>();
        const Tensor value = parseNpy(readFile(file), file);
        values[each.at("name")] = each.at("type") == "bfloat16" ? kernels::cast(value, DataType::BFloat16) : value;
        std::error_code ignored;
        fs::remove(file, ignored);
    }
    return values;
}

Answer readAnswer(const Json& call) {
    return {.failure = withoutStack(call.at("failure").get<std::string>()),
            .outputs = readValues(call.value("outputs", Json::array())),
            .variables = readValues(call.value("variables", Json::array())),
            .variablesBefore = readValues(call.value("variables_before", Json::array()))};
}

std::vector<Call> readCalls(const Json& pass) {
    std::vector<Call> calls;
    for (const Json& each : pass) {
        const std::vector<double> compiles = each.at("compile_ms");
        calls.push_back({each.at("ms"), std::reduce(compiles.begin(), compiles.end()), compiles.size()});
    }
    return calls;
}

Graph readLiveGraph(const Prediction& prediction, const fs::path& dumps, const Job& job) {
    std::vector<Graph> graphs;
    std::error_code absent;
    for (const fs::directory_entry& dump : fs::directory_iterator(dumps, absent)) {
        if (dump.path().filename().native().starts_with("encapsulate_subgraphs_before")) {
            graphs.push_back(readModel(dump.path(), {}, job)->graphs.front().graph);
        }
    }
    fs::remove_all(dumps, absent);
    return joinDumps(prediction, graphs);
}

class LoadedTrial final : public Trial {
public:
    LoadedTrial(Processes& processes, ProcessKey key, int number)
        : m_processes(processes), m_key(std::move(key)), m_number(number) {}
    ~LoadedTrial() override {
        if (const auto process = m_process.lock()) {
            process->dropped.push_back(m_number);
        }
    }

    void begin(const Prediction& prediction, const Requests& requests, const TrialOptions& options, const Job& job) {
        const fs::path dumps = m_folder.path() / "dumps";
        m_mostSeconds = options.mostSeconds;
        m_request = writeForLoading(prediction, storedEditsOf(prediction, false, job), m_folder.path());
        m_request.update({{"do", "begin"},
                          {"trial", m_number},
                          {"requests", writeRequests(prediction.entry, requests, m_folder.path())},
                          {"strips_xla", options.stripsXla},
                          {"most_recompile_ms", 1000 * options.mostRecompileSeconds},
                          {"dumps", options.recordsClusters ? dumps.native() : ""}});
        const Json answer = load(job);
        m_request["dumps"] = "";
        record = {.firstPass = readCalls(answer.at("first")),
                  .secondPass = readCalls(answer.at("second")),
                  .liveGraph = readLiveGraph(prediction, dumps, job),
                  .warnings = answer.at("warnings")};
        std::ranges::transform(answer.at("second"), std::back_inserter(record.answers), readAnswer);
    }

    Passes turn(double seconds, int leastPasses, const Job& job) override {
        return ask({{"do", "turn"}, {"seconds", seconds}, {"passes", leastPasses}}, job).at("passes");
    }

    std::vector<ProfiledOp> profile(int passes, const Job& job) override {
        const Json answer = ask({{"do", "profile"}, {"passes", passes}}, job);
        std::vector<ProfiledOp> ops = parseProfile(readFile(answer.at("file").get<std::string>(), job)).ops;
        const double steps = std::max(answer.at("steps").get<double>(), 1.0);
        for (ProfiledOp& op : ops) {
            op.milliseconds /= steps;
            op.runs /= steps;
        }
        std::error_code ignored;
        fs::remove_all(m_folder.path() / "profile", ignored);
        return ops;
    }

private:
    Json load(const Job& job) {
        const std::shared_ptr<Process> process = m_processes.find(m_key);
        m_processes.settle(job);
        m_process = process;
        return process->ask(m_request, m_mostSeconds, job);
    }

    Json ask(Json request, const Job& job) {
        // Another trial may have taken the process down.
        if (const auto process = m_process.lock(); !process || !process->worker.isAlive()) {
            load(job);
        }
        m_processes.settle(job);
        request["trial"] = m_number;
        const double mostSeconds = (m_mostSeconds * request.at("passes").get<double>()) + request.value("seconds", 0.0);
        return m_process.lock()->ask(std::move(request), mostSeconds, job);
    }

    Processes& m_processes;
    ProcessKey m_key;
    int m_number;
    TemporaryFolder m_folder;
    Json m_request;
    double m_mostSeconds = 0;
    std::weak_ptr<Process> m_process;
};

class TensorFlowBench final : public Bench {
public:
    explicit TensorFlowBench(fs::path python) : m_processes(std::move(python)) {}

    Host host(const Prediction& prediction, const Job& job) override {
        if (!m_gpu) {
            m_gpu = Processes::describe(*m_processes.find(keyOf(prediction)), job).at("gpu");
        }
        const bool wantsGpu = prediction.settings.target == Target::Gpu;
        const Json found = Processes::describe(*m_processes.find(keyOf(prediction)), job);
        if (wantsGpu && m_gpu->empty()) {
            throw Error(Error::Kind::Usage,
                        concat("the target is a GPU, but TensorFlow in ", found.at("python").get<std::string>(),
                               " finds none; --target cpu measures on the CPU"));
        }
        return {.python = found.at("python"),
                .tensorflowVersion = found.at("version"),
                .device = wantsGpu ? concat("GPU, ", *m_gpu) : concat("CPU, ", counted(found.at("cores"), "core")),
                .hasGpu = !m_gpu->empty(),
                .onednn =
                    found.at("onednn").is_boolean() ? std::optional(found.at("onednn").get<bool>()) : std::nullopt};
    }

    void warmUp(const Prediction& prediction) override { m_processes.find(keyOf(prediction)); }

    std::unique_ptr<Trial> start(const Prediction& prediction, const std::shared_ptr<const Requests>& requests,
                                 const TrialOptions& options, const Job& job) override {
        requireRunnable(prediction);
        host(prediction, job);
        auto trial = std::make_unique<LoadedTrial>(m_processes, keyOf(prediction), ++m_trials);
        trial->begin(prediction, *requests, options, job);
        return trial;
    }

    Replay replay(const Prediction& prediction, const std::shared_ptr<const Requests>& requests,
                  const ReplayRequest& request, const Job& job) override {
        host(prediction, job);
        const TemporaryFolder folder;
        Json order = writeForLoading(prediction, storedEditsOf(prediction, request.recording, job), folder.path());
        order.update({{"do", "replay"},
                      {"requests", writeRequests(prediction.entry, *requests, folder.path())},
                      {"strips_xla", true},
                      {"folder", request.folder.native()},
                      {"record", request.record.native()},
                      {"request", request.request}});
        const Json answer = m_processes.find(keyOf(prediction))->ask(std::move(order), TrialOptions().mostSeconds, job);
        return {readAnswer(answer.at("plain")), readAnswer(answer.at("compiled"))};
    }

    [[nodiscard]] double seconds() const override { return m_clock.seconds(); }

private:
    [[nodiscard]] ProcessKey keyOf(const Prediction& prediction) const {
        const bool hidesGpu = m_gpu && !m_gpu->empty() && prediction.settings.target == Target::Cpu;
        return {environmentFor(prediction, hidesGpu), optionsFor(prediction.settings)};
    }

    Processes m_processes;
    /// Its name, or empty for none. Unset until a worker has said.
    std::optional<std::string> m_gpu;
    int m_trials = 0;
    Stopwatch m_clock;
};

} // namespace

std::unique_ptr<Bench> tensorFlowBench(std::filesystem::path python) {
    return std::make_unique<TensorFlowBench>(std::move(python));
}

} // namespace jitscope::live
