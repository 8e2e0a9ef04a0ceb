#include "engine/runtime/session.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/data/random.h"
#include "engine/predict/prediction.h"
#include "engine/runtime/backend.h"
#include "engine/runtime/model_loader.h"

#include <algorithm>

namespace jitscope::runtime {
namespace {

/// Up to this graph version, a placeholder with the shape of a scalar took any shape.
constexpr int lastVersionWithAmbiguousScalars = 21;

Input asDeclared(Input input, const StoredGraph& stored) {
    if (stored.producer <= lastVersionWithAmbiguousScalars && input.shape.rank() == 0) {
        input.shape = {};
    }
    return input;
}

/// The graph is to be the one that plain TensorFlow runs on the CPU, whatever the project predicts for.
Project forRunning(Project project, bool optimize) {
    Settings& settings = project.settings;
    settings.passes = Passes{.lower = true, .optimize = optimize && (!settings.passes || settings.passes->optimize)};
    settings.xlaFlags = "";
    settings.setJit = settings.showRecordedClusters = false;
    settings.onednn = false;
    settings.target = Target::Cpu;
    return project;
}

Program programOf(const std::shared_ptr<const Prediction>& prediction) {
    if (const std::optional<Notice>& failure = prediction->failure) {
        throw Error(Error::Kind::Model, failure->message, failure->code);
    }
    Program program{.graph = {prediction, &prediction->graph},
                    .ports = {.targets = prediction->boundary.targets},
                    .folded = {prediction, &prediction->folded},
                    .written = prediction->painting.painted};
    for (const NodeId arg : prediction->boundary.args) {
        program.ports.feeds.push_back({.node = arg});
    }
    for (const NodeId result : prediction->boundary.results) {
        program.ports.fetches.push_back({.node = result});
    }
    return program;
}

} // namespace

std::vector<Input> entryInputs(const Prediction& prediction) {
    std::vector<Input> inputs;
    for (const Entry::Tensor& feed : prediction.entry.feeds) {
        inputs.push_back(asDeclared({feed.name, feed.tensor, baseType(feed.type), feed.shape}, *prediction.stored));
    }
    return inputs;
}

class Session::Stages {
public:
    Stages(const std::shared_ptr<const Model>& model, const Project& project, const SessionOptions& options,
           const Job& job) {
        kernels::setSessionSeed(m_resources, options.seed);
        Project running = forRunning(project, options.optimize);
        if (options.backend) {
            Project compiled = running;
            compiled.settings = options.backend->settingsFor(project.settings, running.settings);
            m_step = plan(predict(model, compiled, job), options.backend.get());
        } else {
            m_step = plan(predict(model, running, job));
        }
        for (const std::vector<std::string>* nodes : {&options.initNodes, &options.runNodes}) {
            if (!nodes->empty()) {
                running.settings.entry = {.graph = project.settings.entry.graph,
                                          .loader = Loader::Session,
                                          .feeds = fedTensors(),
                                          .targets = *nodes};
                m_beforeFirstStep.push_back(plan(predict(model, running, job, m_step.prediction.get())));
            }
        }
        m_loader.emplace(model, *m_step.prediction->stored, m_captureNames, options.initializeVariables, m_resources);

        MissingKernels missing = m_loader->missingKernels();
        missing.merge(MissingKernels(m_step.executable->missingKernels()));
        for (const Stage& stage : m_beforeFirstStep) {
            missing.merge(MissingKernels(stage.executable->missingKernels()));
        }
        requireKernels(missing);
    }

    [[nodiscard]] const Prediction& prediction() const { return *m_step.prediction; }
    [[nodiscard]] const std::vector<Input>& inputs() const { return m_inputs; }
    [[nodiscard]] std::size_t computeNodeCount() const { return m_step.executable->computeNodeCount(); }

    void load(const Feeds& feeds, const Job& job) {
        if (!m_loader) {
            return;
        }
        const std::vector<Tensor> values = checked(feeds);
        m_captures = m_loader->run(job);
        for (const Stage& stage : m_beforeFirstStep) {
            run(stage, values, job, nullptr);
        }
        m_loader.reset();
        m_beforeFirstStep.clear();
    }

    std::vector<Output> step(const Feeds& feeds, const Job& job, Observer* observer) {
        load(feeds, job);
        std::vector<Output> outputs;
        for (Tensor& value : run(m_step, checked(feeds), job, observer)) {
            outputs.push_back({prediction().entry.fetches[outputs.size()].name, std::move(value)});
        }
        return outputs;
    }

private:
    /// Where the value of an argument comes from: a position in the inputs or in the captures.
    struct Source {
        bool isCapture = false;
        std::size_t index = 0;
    };

    struct Stage {
        std::shared_ptr<const Prediction> prediction;
        std::unique_ptr<Executable> executable;
        std::vector<Source> sources;
    };

    Stage plan(const std::shared_ptr<const Prediction>& prediction, Backend* backend = nullptr) {
        Program program = programOf(prediction);
        if (backend != nullptr) {
            program = backend->compile(prediction, std::move(program));
        }
        Stage stage{prediction, std::make_unique<Executable>(std::move(program), m_resources), {}};
        const Entry& entry = prediction->entry;
        const auto addInput = [&](Input input) {
            stage.sources.push_back({.index = indexOf(asDeclared(std::move(input), *prediction->stored))});
        };
        if (entry.function.empty()) {
            for (const Entry::Tensor& feed : entry.feeds) {
                addInput({feed.name, feed.tensor, baseType(feed.type), feed.shape});
            }
        } else {
            const WrittenGraph& written = *prediction->written;
            for (const NodeId arg : written.bodies[WrittenGraph::entry].args) {
                const Node& node = written.graph[arg];
                const std::size_t position = stage.sources.size();
                const std::string tensor = position < entry.arguments.size() ? entry.arguments[position] : "";
                const auto feed = std::ranges::find_if(entry.feeds, [&](const Entry::Tensor& each) {
                    return TensorName::parse(each.tensor).node == node.name;
                });
                if (feed != entry.feeds.end()) {
                    addInput({feed->name, tensor, feed->type, feed->shape});
                } else if (tensor.empty()) {
                    addInput({.name = node.name, .type = outputType(node, 0)});
                } else {
                    stage.sources.push_back({.isCapture = true, .index = m_captureNames.size()});
                    m_captureNames.push_back(tensor);
                }
            }
        }
        for (const NodeId id : stage.executable->placeholders()) {
            const Node& node = stage.executable->graph()[id];
            addInput({node.name, node.name, outputType(node, 0), node.attr("shape").asShape()});
        }
        return stage;
    }

    /// The stages share their inputs.
    std::size_t indexOf(Input input) {
        const TensorName tensor = TensorName::parse(input.tensor.empty() ? input.name : input.tensor);
        const auto [known, isNew] = m_inputOfTensor.emplace(concat(tensor.node, ':', tensor.port), m_inputs.size());
        if (isNew) {
            m_inputs.push_back(std::move(input));
        }
        return known->second;
    }

    [[nodiscard]] std::vector<std::string> fedTensors() const {
        std::vector<std::string> tensors;
        for (const Input& input : m_inputs) {
            if (!input.tensor.empty()) {
                tensors.push_back(input.tensor);
            }
        }
        return tensors;
    }

    [[nodiscard]] std::vector<Tensor> checked(const Feeds& feeds) const {
        std::vector<Tensor> values;
        for (const Input& input : m_inputs) {
            const auto feed = feeds.find(input.name);
            if (feed == feeds.end()) {
                throw Error(Error::Kind::Usage, concat("the input '", input.name, "' needs a value"), codes::wrongFeed);
            }
            values.push_back(checkedFeed(input, feed->second));
        }
        return values;
    }

    std::vector<Tensor> run(const Stage& stage, const std::vector<Tensor>& inputs, const Job& job, Observer* observer) {
        std::vector<Tensor> arguments;
        arguments.reserve(stage.sources.size());
        for (const Source source : stage.sources) {
            arguments.push_back((source.isCapture ? m_captures : inputs)[source.index]);
        }
        return stage.executable->run(std::move(arguments), job, observer);
    }

    kernels::Resources m_resources;
    std::vector<Input> m_inputs;
    std::map<std::string, std::size_t> m_inputOfTensor;
    std::vector<std::string> m_captureNames;
    std::vector<Tensor> m_captures;
    /// Gone once the model is loaded.
    std::optional<ModelLoader> m_loader;
    std::vector<Stage> m_beforeFirstStep;
    Stage m_step;
};

Session::Session(const std::shared_ptr<const Model>& model, const Project& project, const SessionOptions& options,
                 const Job& job)
    : m_stages(std::make_unique<Stages>(model, project, options, job)) {}

Session::~Session() = default;

const Prediction& Session::prediction() const { return m_stages->prediction(); }
const std::vector<Input>& Session::inputs() const { return m_stages->inputs(); }
std::size_t Session::computeNodeCount() const { return m_stages->computeNodeCount(); }
void Session::load(const Feeds& feeds, const Job& job) { m_stages->load(feeds, job); }

std::vector<Output> Session::step(const Feeds& feeds, const Job& job, Observer* observer) {
    return m_stages->step(feeds, job, observer);
}

} // namespace jitscope::runtime
