#pragma once

#include "engine/predict/prediction.h"

#include <string>
#include <vector>

namespace jitscope {

/// Everything besides the model that TensorFlow needs in order to form the predicted clusters.
struct Recipe {
    struct Variable {
        std::string name;
        std::string value;
        /// TensorFlow chooses this value by itself on this machine, and the user has asked for none.
        bool isDefault = false;
    };

    /// To be set before TensorFlow is imported.
    std::vector<Variable> environment;
    /// Lines of Python over `tf`, to be run before the model.
    std::vector<std::string> python;
    /// The rest, in words: "on the CPU".
    std::vector<std::string> conditions;

    /// The variables, as a shell takes them in front of a command.
    [[nodiscard]] std::string shell() const;
    /// All of it, as what follows "Run it with".
    [[nodiscard]] std::string sentence() const;
};

Recipe recipeOf(const Prediction& prediction);

/// The field of TensorFlow's RewriterConfig that turns mixed precision on.
std::string_view mixedPrecisionOptimizer(Target target);

} // namespace jitscope
