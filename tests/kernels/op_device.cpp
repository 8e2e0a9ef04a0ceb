#include "tests/kernels/op_device.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/jit/compiler.h"

#include <algorithm>

namespace jitscope::test {
namespace {

runtime::Program placedProgram(const std::string& device, const OpCase& opCase) {
    Graph graph = opCase.graph;
    for (const NodeId id : graph.ids()) {
        graph[id].device = concat("/device:", device, ":0");
    }
    runtime::Program program{.graph = std::make_shared<const Graph>(std::move(graph)),
                             .ports = {.targets = opCase.targets}};
    std::ranges::transform(opCase.feeds, std::back_inserter(program.ports.feeds), &OpCase::Value::tensor);
    std::ranges::transform(opCase.expected, std::back_inserter(program.ports.fetches), &OpCase::Value::tensor);
    // A compiler drops what nobody reads, and with it the failure that a case waits for.
    for (const NodeId target : opCase.targets) {
        if (opCase.failure && outputCount(opCase.graph[target]) > 0) {
            program.ports.fetches.push_back({target, 0});
        }
    }
    return program;
}

struct Loaded {
    Loaded(const std::string& device, const runtime::Program& program)
        : executable(device == "CPU" ? program : compiler.compileWhole(program), resources) {}

    kernels::Resources resources;
    jit::Compiler compiler{{.mode = jit::Mode::Whole}};
    runtime::Executable executable;
};

} // namespace

DeviceRun runOnDevice(const std::string& device, const OpCase& opCase, runtime::Observer* observer) {
    if (device != "CPU" && device != "XLA_CPU") {
        throw std::invalid_argument("no device is named " + device);
    }
    const auto loaded = std::make_shared<Loaded>(device, placedProgram(device, opCase));
    auto& [resources, compiler, executable] = *loaded;
    runtime::requireKernels(executable.missingKernels());
    std::vector<Tensor> results;
    for (std::int64_t step = 0; step < opCase.steps; ++step) {
        // Fresh copies may be overwritten, so the kernels take the paths that reuse an input's buffer.
        std::vector<Tensor> feeds;
        for (const OpCase::Value& feed : opCase.feeds) {
            feeds.push_back(Tensor::fromLiteral(feed.literal).clone());
        }
        results = executable.run(std::move(feeds), {}, observer);
    }
    for (const jit::UnitReport& unit : compiler.reports()) {
        if (!unit.fallback.empty()) {
            throw std::runtime_error("ran op by op: " + unit.fallback);
        }
    }
    return {results, loaded};
}

} // namespace jitscope::test
