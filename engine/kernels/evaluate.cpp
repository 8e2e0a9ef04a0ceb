#include "engine/kernels/evaluate.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

namespace jitscope::kernels {

const Registry& Registry::plain() {
    static const Registry instance = [] {
        Registry registry;
        registerValueOps(registry);
        registerLayoutOps(registry);
        registerBlockOps(registry);
        registerIndexOps(registry);
        registerDiagonalOps(registry);
        registerSearchOps(registry);
        registerSparseOps(registry);
        registerRaggedOps(registry);
        registerElementwiseOps(registry);
        registerBitOps(registry);
        registerQuantizingOps(registry);
        registerReductionOps(registry);
        registerSegmentOps(registry);
        registerFourierOps(registry);
        registerNormalizationOps(registry);
        registerSoftmaxOps(registry);
        registerCtcOps(registry);
        registerResizeOps(registry);
        registerWarpOps(registry);
        registerBoxImageOps(registry);
        registerColourOps(registry);
        registerMorphologyOps(registry);
        registerSpecialOps(registry);
        registerXlaArrayOps(registry);
        return registry;
    }();
    return instance;
}

std::optional<std::vector<Tensor>> evaluate(const Node& node, std::vector<Tensor> inputs) {
    if (!Registry::plain().whatIsMissing(node).empty()) {
        return std::nullopt;
    }
    std::vector<Tensor> outputs(static_cast<std::size_t>(outputCount(node)));
    Resources none;
    const Job job;
    Context context{.node = node, .inputs = inputs, .outputs = outputs, .resources = none, .job = job};
    try {
        Registry::plain().create(node, std::make_shared<const Library>())->compute(context);
    } catch (const Error&) {
        return std::nullopt;
    }
    return outputs;
}

} // namespace jitscope::kernels
