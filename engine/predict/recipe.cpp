#include "engine/predict/recipe.h"

#include "engine/graph/basics/text.h"
#include "engine/scopes/settings/onednn.h"

namespace jitscope {
namespace {

std::string shellWord(std::string_view value) {
    if (!value.empty() && value.find_first_not_of("0123456789") == std::string_view::npos) {
        return std::string(value);
    }
    std::string word = "\"";
    for (const char letter : value) {
        word += std::string_view("\"\\$`").find(letter) == std::string_view::npos ? "" : "\\";
        word += letter;
    }
    return word + '"';
}

std::vector<std::string> pythonFor(const Settings& settings) {
    constexpr std::string_view withoutKey = "common_subgraph_elimination";
    std::vector<std::string> options;
    for (const std::string& name : settings.disabledOptimizers) {
        if (isOneOf(name, {"meta_optimizer", "model_pruning"})) {
            options.push_back(concat("\"disable_", name, "\": True"));
        } else if (name != withoutKey) {
            options.push_back(concat('"', name, "\": False"));
        }
    }
    if (settings.mixedPrecision) {
        options.push_back(concat('"', mixedPrecisionOptimizer(settings.target), "\": True"));
    }
    std::vector<std::string> lines;
    if (settings.setJit) {
        lines.emplace_back("tf.config.optimizer.set_jit(True)");
    }
    if (!options.empty()) {
        lines.push_back(concat("tf.config.optimizer.set_experimental_options({", join(options, ", "), "})"));
    }
    if (settings.disabledOptimizers.contains(std::string(withoutKey))) {
        // set_experimental_options passes over this name, but every function call starts from the context's config.
        lines.insert(lines.end(), {"from tensorflow.python.eager import context",
                                   "context.context()._config = config = context.context().config",
                                   concat("config.graph_options.rewrite_options.", withoutKey, " = 2"),
                                   "context.context().function_call_options = None"});
    }
    return lines;
}

} // namespace

std::string Recipe::shell() const {
    std::vector<std::string> words;
    for (const Variable& variable : environment) {
        words.push_back(concat(variable.name, '=', shellWord(variable.value)));
    }
    return join(words, " ");
}

std::string Recipe::sentence() const {
    return concat(shell(), python.empty() ? "" : ", then ", join(python, "; "), ", ", join(conditions, ", "));
}

std::string_view mixedPrecisionOptimizer(Target target) {
    return target == Target::Gpu ? "auto_mixed_precision" : "auto_mixed_precision_onednn_bfloat16";
}

Recipe recipeOf(const Prediction& prediction) {
    const Settings& settings = prediction.settings;
    Recipe recipe{.environment = {{"TF_XLA_FLAGS", prediction.flags.selfContained()},
                                  {"TF_ENABLE_ONEDNN_OPTS", *settings.onednn ? "1" : "0",
                                   !requestedOnednn(prediction.project.settings)}},
                  .python = pythonFor(settings),
                  .conditions = {settings.target == Target::Gpu ? "on a GPU" : "on the CPU"}};
    if (prediction.passes.lower) {
        recipe.conditions.emplace_back(settings.entry.loader == Loader::Function ? "loaded by tf.saved_model.load"
                                                                                 : "in a session");
    }
    if (!preservedContractions(prediction).empty()) {
        recipe.conditions.emplace_back("without auto_mixed_precision (if you use that, set --mixed-precision)");
    }
    return recipe;
}

} // namespace jitscope
