#pragma once

#include "engine/live/judging/node_times.h"

namespace jitscope::live {

/// A profile that the user took, laid on a prediction. Its steps are not known, so times are sums over all of it.
struct ProfiledRun {
    struct Part {
        /// A node, or a cluster, as the profile names it.
        std::string name;
        /// Empty for compiled code.
        std::string op;
        /// Empty where the model has no such part.
        std::vector<WrittenId> nodes;
        double runs = 0;
        double milliseconds = 0;
        std::vector<ProfiledCompilation> compilations;
    };

    /// Clusters and jit_compile calls, and then the ops that ran on their own. Each list starts with the slowest.
    std::vector<Part> compiled;
    std::vector<Part> ops;
    /// Compiled code shares its time among its nodes by their work. Compiling is left out.
    NodeTimes times;
    /// What does not fit the prediction, in whole sentences.
    std::vector<std::string> warnings;

    static ProfiledRun of(const Prediction& prediction, const Profile& profile);
};

} // namespace jitscope::live
