#include "engine/graph/basics/text.h"
#include "engine/predict/stages/stages.h"
#include "engine/prepare/codes.h"

#include <algorithm>

namespace jitscope::stages {
namespace {

/// The reader's ids are those of the top-level graph, which is not there when a function is the entry.
std::vector<Notice> readerNotices(const Prediction& prediction) {
    std::vector<Notice> notices;
    for (const NoticeAbout<StoredId>& read : prediction.stored->notices) {
        Notice notice{.code = read.code, .severity = read.severity, .message = read.message};
        if (prediction.entry.function.empty()) {
            notice.node = sameIdIn<WrittenId>(read.node);
            std::ranges::transform(read.related, std::back_inserter(notice.related), sameIdIn<WrittenId>);
            std::ranges::transform(read.path, std::back_inserter(notice.path), sameIdIn<WrittenId>);
        }
        notices.push_back(std::move(notice));
    }
    return notices;
}

std::optional<Notice> deviceCaveat(const Prediction& prediction) {
    const GraphOf<WrittenId>& graph = prediction.written->graph;
    const auto firstOn = [&](const auto& isWanted) {
        const auto found = std::ranges::find_if(graph, [&](const Node& node) {
            return !node.device.empty() && isWanted(Machine().deviceNamed(node.device));
        });
        return found == graph.end() ? WrittenId() : found->origin.written;
    };
    const bool isForGpu = prediction.settings.target == Target::Gpu;
    if (!isForGpu && !firstOn([](const DeviceType& device) { return device.hasGpuKernels(); })) {
        return std::nullopt;
    }
    const WrittenId asker = firstOn([](const DeviceType& device) { return device.kind == DeviceType::Kind::Gpu; });
    if (asker && !isForGpu && prediction.passes.lower) {
        return Notice{.code = codes::gpuNotUsed,
                      .severity = Severity::Remark,
                      .message = "The model asks for a GPU. This is for a machine without one, where soft placement "
                                 "moves its nodes to the CPU.",
                      .node = asker};
    }
    return Notice{.code = codes::gpuSimulated,
                  .severity = Severity::Remark,
                  .message = "GPU answers were compared with TensorFlow 2.14 on a mock driver for an A100, and not "
                             "with a physical GPU."};
}

} // namespace

std::vector<Notice> caveatsOf(const Prediction& prediction) {
    std::vector<Notice> notices = readerNotices(prediction);
    if (prediction.entry.isAssumed) {
        notices.push_back(
            {.code = codes::entryAssumed,
             .severity = Severity::Remark,
             .message = concat("The file has no signature, so this is for ", prediction.entry.description, '.')});
    }
    const EntryRequest& request = prediction.project.settings.entry;
    if (!prediction.passes.lower && !prediction.passes.optimize && request != EntryRequest{.graph = request.graph}) {
        notices.push_back({.code = codes::entryAssumed,
                           .message = "Without the pass 'lower', the choice of what to run has no effect: "
                                      "this is for the top-level graph as stored."});
    }
    const bool isForGpu = prediction.settings.target == Target::Gpu;
    if (prediction.settings.mixedPrecision && !isForGpu) {
        notices.push_back({.code = codes::mixedPrecisionNotPredicted,
                           .message =
                               "The casts to bfloat16 that auto_mixed_precision adds on a CPU are not predicted. They "
                               "have no scope, so they can split these clusters."});
    } else if (isForGpu && !prediction.settings.mixedPrecision) {
        if (std::vector<WrittenId> nodes = preservedContractions(prediction); !nodes.empty()) {
            notices.push_back(
                {.code = codes::paintStopsMixedPrecision,
                 .message = concat(
                     "If your program uses auto_mixed_precision, it will pass over ",
                     counted(nodes.size(), "painted product or convolution", "painted products or convolutions"), '.'),
                 .node = nodes.front(),
                 .related = {nodes.begin() + 1, nodes.end()}});
        }
    }
    if (std::optional<Notice> notice = prediction.passes.mark ? deviceCaveat(prediction) : std::nullopt) {
        notices.push_back(std::move(*notice));
    }
    return notices;
}

} // namespace jitscope::stages
