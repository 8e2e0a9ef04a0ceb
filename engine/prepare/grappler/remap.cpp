#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/gpu/gpu_rewrites.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <tuple>

namespace jitscope {

void sortDepthFirst(Draft& draft) {
    struct Step {
        DraftId id;
        bool isLeaving = false;
    };
    const std::vector<DraftId> nodes = draft.nodes();

    std::vector<Step> stack;
    for (const DraftId id : nodes) {
        if (draft.inputCount(id) + draft.controlInputCount(id) == 0) {
            stack.push_back({id});
        }
    }
    std::vector<bool> seen(draft.idLimit());
    std::vector<DraftId> order;
    order.reserve(nodes.size());
    std::vector<std::tuple<int, std::size_t, DraftId>> consumers;
    while (!stack.empty()) {
        const Step step = stack.back();
        stack.pop_back();
        if (step.isLeaving) {
            order.push_back(step.id);
        } else if (!seen[step.id.index()]) {
            seen[step.id.index()] = true;
            stack.push_back({.id = step.id, .isLeaving = true});
            if (const std::span<const Draft::Use> uses = draft.uses(step.id); uses.size() == 1) {
                if (!draft.isBackEdge(step.id, uses.front().consumer)) {
                    stack.push_back({uses.front().consumer});
                }
                continue;
            }
            consumers.clear();
            for (const Draft::Use use : draft.uses(step.id)) {
                if (!seen[use.consumer.index()] && !draft.isBackEdge(step.id, use.consumer)) {
                    consumers.emplace_back(draft.portOf(use), draft.positionOf(use.consumer), use.consumer);
                }
            }
            std::ranges::sort(consumers);
            for (const auto& [port, position, consumer] : consumers) {
                stack.push_back({consumer});
            }
        }
    }
    if (order.size() == nodes.size()) {
        std::ranges::reverse(order);
        draft.setOrder(std::move(order));
    }
}

namespace {

bool canEndFusion(const Draft& draft, DraftId id) {
    const OpType op = draft.def(id).type;
    return traits::batchNorm.holdsFor(op) || op == ops::BiasAdd || traits::fusibleActivation.holdsFor(op) ||
           (traits::sum.holdsFor(op) && draft.deviceOf(id).fuses(Fusion::Sums)) ||
           (op == ops::Maximum && draft.deviceOf(id).fuses(Fusion::Layers)) ||
           (isOneOf(op, {ops::Mul, ops::Tanh, ops::Sigmoid}) && draft.deviceOf(id).fuses(Fusion::MoreActivations));
}

} // namespace

void remap(Draft& draft, const PrepareOptions& options) {
    sortDepthFirst(draft);
    std::vector<DraftId> nodes = draft.nodes();
    // Consumers first, so that the longest chain is found.
    std::ranges::reverse(nodes);
    for (const DraftId id : nodes) {
        if (draft.op(id) == ops::StringToHashBucketFast && draft.has(id) && !draft.marks(id).fed) {
            fuseHashing(draft, id);
        }
        if (!draft.has(id) || !canEndFusion(draft, id) || draft.marks(id).fed) {
            continue;
        }
        const DeviceType::Kind kind = draft.deviceOf(id).kind;
        if (options.jitIsOn && options.remapperSeesCpuJit && kind == DeviceType::Kind::Cpu) {
            continue;
        }
        if (kind == DeviceType::Kind::Gpu
                ? !fuseOnGpu(draft, id, options.jitIsOn)
                : !fuseContraction(draft, id) && !fuseForOnednn(draft, id) && !fuseLayerForOnednn(draft, id)) {
            splitBatchNorm(draft, id);
        }
    }
    draft.fillGaps();
}

} // namespace jitscope
