#pragma once

#include "engine/predict/prediction.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <memory>

namespace jitscope {

/// The static shapes of a prediction's two graphs, each worked out on first use. That takes as long as a pass, so
/// the first call belongs on a worker. Safe to use from any thread; copies share the results.
class LazyShapes {
public:
    LazyShapes() = default;

    explicit LazyShapes(std::shared_ptr<const Prediction> prediction);

    /// By the ids of `Prediction::written`, which are the first of the painted graph.
    [[nodiscard]] const Shapes& written() const;
    /// By the ids of `Prediction::graph`.
    [[nodiscard]] const Shapes& rewritten() const;

private:
    struct Slot;
    std::shared_ptr<const Prediction> m_prediction;

    std::shared_ptr<Slot> m_rewritten;
};

} // namespace jitscope
