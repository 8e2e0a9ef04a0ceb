#include "app/command.h"
#include "app/model_options.h"
#include "app/output.h"
#include "engine/exports/verify.h"
#include "engine/graph/basics/text.h"
#include "engine/runtime/session.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

namespace jitscope {
namespace {

Json toJson(const Verification::Timing& timing) {
    return {{"first_call_ms", timing.firstCallMs}, {"median_ms", timing.medianMs}};
}

Json toJson(const Verification& result) {
    Json json = {{"tensorflow_version", result.tensorflowVersion},
                 {"xla_flags", result.xlaFlags},
                 {"agrees", result.agrees()},
                 {"agreement", result.agreement},
                 {"clusters", Json::array()},
                 {"predicted_clusters", result.predictedClusters},
                 {"mismatches", Json::array()},
                 {"largest_difference", result.largestDifference},
                 {"outputs_are_close", result.outputsAreClose},
                 {"incomparable", result.incomparable.empty() ? Json() : Json(result.incomparable)},
                 {"without_xla", toJson(result.withoutXla)},
                 {"with_xla", toJson(result.withXla)},
                 {"warnings", result.warnings}};
    for (const Verification::LiveCluster& cluster : result.clusters) {
        json["clusters"].push_back({{"name", cluster.name}, {"nodes", cluster.nodes}});
    }
    for (const Verification::Mismatch& op : result.mismatches) {
        json["mismatches"].push_back({{"node", op.node}, {"predicted", op.predicted}, {"live", op.live}});
    }
    return json;
}

class VerifyCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.add("MODEL", m_path, modelHelp);
        arguments.add("--python PATH", m_python, "A Python that has TensorFlow, or its virtual environment");
        arguments.add("--steps N", m_verify.timedSteps, "How many steps to time");
        m_options.declare(arguments);
    }

    ExitStatus run(bool json) override {
        const OpenedModel opened = m_options.open(m_path);
        m_verify.python = m_python;
        const auto prediction = predict(opened.model, opened.project);
        const std::vector<runtime::Input> inputs = runtime::entryInputs(*prediction);
        for (const ModelOptions::Feed& feed : m_options.feeds()) {
            if (!feed.file.empty()) {
                const runtime::Input& input = runtime::findInput(inputs, feed.name);
                m_verify.feeds[input.name] = runtime::readFeed(input, feed.file);
            }
        }
        const auto progress = [](std::string_view stage, double) {
            if (stage.starts_with("Running")) {
                std::cerr << printable(stage) << '\n';
            }
        };
        const Verification result = verify(*prediction, m_verify, {.progress = progress});
        std::ranges::for_each(result.warnings, printWarning);
        if (json) {
            printJson(toJson(result));
        } else {
            std::ranges::for_each(result.summary(), printLine);
        }
        return result.agrees() ? ExitStatus::Done : ExitStatus::ModelError;
    }

private:
    std::string m_path;
    std::string m_python = "python3";
    VerifyOptions m_verify;
    ModelOptions m_options;
};

const bool registered = registerCommand<VerifyCommand>("verify", "Run the export in your own TensorFlow");

} // namespace
} // namespace jitscope
