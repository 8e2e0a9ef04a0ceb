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
    if (prediction.settings.mixedPrecision) {
        notices.push_back({.code = codes::mixedPrecisionNotPredicted,
                           .message = "The casts that auto_mixed_precision adds are not predicted. They "
                                      "have no scope, so they can split these clusters."});
    } else if (prediction.settings.target == Target::Gpu) {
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
    const auto isOnGpu = [](const Node& node) { return Machine().deviceNamed(node.device).hasGpuKernels(); };
    const GraphOf<StoredId>& stored = prediction.stored->graph;
    if (prediction.passes.mark &&
        (prediction.project.settings.target == Target::Gpu || std::ranges::any_of(stored, isOnGpu))) {
        notices.push_back({.code = codes::gpuSimulated,
                           .severity = Severity::Remark,
                           .message = "GPU answers are simulated: they were not checked on a GPU."});
    }
    return notices;
}

} // namespace jitscope::stages
