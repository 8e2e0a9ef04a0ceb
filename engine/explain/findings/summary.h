#pragma once

#include "engine/predict/prediction.h"

#include <cstddef>
#include <span>
#include <string>
#include <tuple>

namespace jitscope {

/// "34%". Only all is "100%" and only none "0%"; next to them are ">99%" and "<1%".
std::string percentText(double share);

/// The figures that say how well a model compiles. Ops are the compute ops that the user wrote and that still run,
/// so a fusion changes how many are compiled but not how many there are. Switch, Merge and their kin are no ops.
struct Summary {
    std::size_t clusters = 0;
    /// jit_compile calls and compile regions.
    std::size_t mustCompileUnits = 0;
    std::size_t ops = 0;
    /// In a cluster or in code that must be compiled, unless XLA refuses that.
    std::size_t compiledOps = 0;
    /// In ops.
    std::size_t largestCluster = 0;
    /// Of the ops, and of the compiled ones, as workOf() estimates it.
    double work = 0;
    double compiledWork = 0;

    /// Of the work or, in a model without any, of the ops. It is 1 only for all ops, and 0 only for none.
    [[nodiscard]] double shareOf(std::size_t someOps, double theirWork) const;
    [[nodiscard]] double compiledShare() const { return shareOf(compiledOps, compiledWork); }
    [[nodiscard]] std::string compiledPercent() const { return percentText(compiledShare()); }
    /// "49 clusters · 79% of work compiled". With `before`, a figure that changed is followed by "(was 52)".
    [[nodiscard]] std::string toString(const Summary* before = nullptr) const;
    /// How many things TensorFlow starts for one run: each cluster, each unit, and each op outside them.
    [[nodiscard]] std::size_t launches() const { return clusters + mustCompileUnits + ops - compiledOps; }
    /// Lower for a better remedy: by the share of work that it leaves outside, in whole percent, then by launches.
    [[nodiscard]] std::tuple<int, std::size_t, std::size_t> rank() const;
    bool operator==(const Summary&) const = default;
};

struct Finding;

/// Which nodes XLA compiles. `faults` holds the findings about the code that must be compiled and about
/// the clusters. `clustering` may be another than the prediction's, and a fault then spoils the cluster it falls into.
IdVector<WrittenId, bool> compiledOps(const Prediction& prediction, const Clustering& clustering,
                                      std::span<const Finding> faults);

Summary summarize(const Prediction& prediction, const Clustering& clustering, std::span<const Finding> faults);

/// What one run of a node of the painted graph adds to Summary::work.
double workOf(const Prediction& prediction, WrittenId id);

/// Whether a node of the painted graph is one of the ops that a Summary counts.
bool isCountedOp(const Prediction& prediction, WrittenId id);

} // namespace jitscope
