#include "app/command.h"
#include "app/finding_output.h"
#include "app/model_options.h"
#include "app/output.h"
#include "engine/analysis/json_forms.h"
#include "engine/graph/text.h"

#include <nlohmann/json.hpp>

namespace jitscope {
namespace {

class ClusterCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.add("model", m_model, "A model or a project file");
        arguments.add("--all", m_all, "List every cluster, and every node of a finding");
        arguments.add("--quick", m_quick, "Do not cluster again to measure what each remedy would gain");
        m_options.declare(arguments);
    }

    ExitStatus run(bool json) override {
        OpenedModel opened = m_options.open(m_model);
        std::shared_ptr<const Analysis> analysis = analyse(opened.model, std::move(opened.project));
        throwIfFailed(*analysis->prediction);
        if (json) {
            printJson(toJson(*analysis));
        } else {
            printHeading(concat(m_model, ": ", analysis->headline()));
            printSettings(*analysis->prediction);
            printFindings(*analysis->prediction, analysis->findings, m_all);
        }
        return ExitStatus::Done;
    }

private:
    std::string m_model;
    bool m_all = false;
    bool m_quick = false;
    ModelOptions m_options;
};

const bool registered = registerCommand<ClusterCommand>("cluster", "Predict TensorFlow's clusters and explain them");

} // namespace
} // namespace jitscope
