#pragma once

#include "engine/graph/tensors/tensor.h"
#include "engine/predict/prediction.h"

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jitscope {

struct VerifyOptions {
    /// A Python that has TensorFlow: a path, a name on PATH, or the folder of a virtual environment.
    std::filesystem::path python = "python3";
    /// By the names of the entry's feeds. Other inputs get seeded values, and 1 for an unknown dimension.
    std::map<std::string, Tensor> feeds;
    int timedSteps = 20;
};

/// What the user's own TensorFlow did with the export, beside the prediction.
struct Verification {
    struct Timing {
        double firstCallMs = 0;
        double medianMs = 0;
    };
    struct LiveCluster {
        std::string name;
        std::vector<std::string> nodes;
    };
    /// A compute op that is not where it was predicted. An empty cluster means left out.
    struct Mismatch {
        std::string node;
        std::string predicted;
        std::string live;
    };

    std::string tensorflowVersion;
    /// The TF_XLA_FLAGS that the export ran under.
    std::string xlaFlags;
    std::vector<LiveCluster> clusters;
    std::size_t predictedClusters = 0;
    /// From 0 to 1: of the pairs of compute ops that share a cluster on either side, those that do on both.
    double agreement = 0;
    std::vector<Mismatch> mismatches;
    /// Between the original without XLA and the export with it, over all outputs. Infinite where they cannot be
    /// compared.
    double largestDifference = 0;
    bool outputsAreClose = false;
    /// Why equal outputs prove nothing: "'y' is all NaN on both sides". Empty when they were compared.
    std::string incomparable;
    Timing withoutXla;
    Timing withXla;
    std::vector<std::string> warnings;

    /// As many clusters as predicted, 99% agreement and close outputs.
    [[nodiscard]] bool agrees() const;
    /// A few lines for people.
    [[nodiscard]] std::vector<std::string> summary() const;
};

/// Exports to a temporary folder, then runs the original and the export in child processes, which end when the job
/// is stopped. Throws a Usage error when that Python or its TensorFlow is missing, and a Model error with
/// TensorFlow's own message when it cannot run the model.
Verification verify(const Prediction& prediction, const VerifyOptions& options, const Job& job = {});

} // namespace jitscope
