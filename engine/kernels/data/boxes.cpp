#include "engine/kernels/core/cast.h"
#include "engine/kernels/data/families.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace jitscope::kernels {
namespace {

/// Unlike std::minmax, this gives a first side of NaN twice, as TensorFlow does.
std::pair<float, float> sidesOf(const float* box, int axis) {
    return {std::min(box[axis], box[axis + 2]), std::max(box[axis], box[axis + 2])};
}

/// Intersection over union of two boxes, each given by two opposite corners.
float overlap(const float* a, const float* b) {
    float areaA = 1;
    float areaB = 1;
    float shared = 1;
    for (int axis = 0; axis < 2; ++axis) {
        const auto [lowA, highA] = sidesOf(a, axis);
        const auto [lowB, highB] = sidesOf(b, axis);
        areaA *= highA - lowA;
        areaB *= highB - lowB;
        shared *= std::max(std::min(highA, highB) - std::max(lowA, lowB), 0.0F);
    }
    return areaA <= 0 || areaB <= 0 ? 0 : shared / (areaA + areaB - shared);
}

struct Candidate {
    float score = 0;
    std::int64_t index = 0;
    /// How many of the chosen boxes have lowered its score already.
    std::size_t compared = 0;

    bool operator<(const Candidate& other) const {
        return score < other.score || (score == other.score && index > other.index);
    }
};

struct Suppression {
    std::int64_t maxCount = 0;
    float overlapLimit = 0;
    float scoreLimit = -HUGE_VALF;
    /// Above 0, an overlap lowers a score instead of removing the box.
    float sigma = 0;

    [[nodiscard]] std::vector<Candidate> choose(const Tensor& boxes, const Tensor& scores, const Job& job) const {
        std::priority_queue<Candidate> queue;
        for (std::int64_t i = 0; i < scores.size(); ++i) {
            if (const float score = scores.data<float>()[i]; score > scoreLimit) {
                queue.push({score, i});
            }
        }
        const auto* const corners = boxes.data<float>();
        std::vector<Candidate> chosen;
        while (std::ssize(chosen) < maxCount && !queue.empty()) {
            job.throwIfStopped();
            Candidate best = queue.top();
            queue.pop();
            const float score = best.score;
            for (std::size_t i = chosen.size(); i > best.compared && best.score > scoreLimit; --i) {
                const float shared = overlap(corners + 4 * best.index, corners + 4 * chosen[i - 1].index);
                if (sigma > 0) {
                    best.score *= std::exp(-0.5F / sigma * shared * shared);
                } else if (shared > overlapLimit) {
                    best.score = -HUGE_VALF;
                } else if (std::isnan(shared)) {
                    best.score *= 0;
                }
            }
            best.compared = chosen.size();
            if (best.score == score) {
                chosen.push_back(best);
            } else if (best.score > scoreLimit) {
                queue.push(best);
            }
        }
        return chosen;
    }
};

/// Each version of the op adds inputs and outputs to the one before.
void suppress(Context& context) {
    const Tensor scores = cast(context.input(1, 1), DataType::Float32);
    requireDims(context.input(0), {scores.size(), 4}, "the boxes");
    const auto setting = [&](int input, float fallback) {
        return input < context.inputCount() ? float(context.input(input, 0).numberAt(0)) : fallback;
    };
    const Suppression suppression{.maxCount = context.input(2).toInteger(),
                                  .overlapLimit = setting(3, context.attr("iou_threshold").asFloat()),
                                  .scoreLimit = setting(4, -HUGE_VALF),
                                  .sigma = setting(5, 0)};
    require(suppression.overlapLimit >= 0 && suppression.overlapLimit <= 1, "iou_threshold must be in [0, 1]");
    require(suppression.sigma >= 0, "soft_nms_sigma must not be negative");
    const std::vector<Candidate> chosen =
        suppression.choose(cast(context.input(0), DataType::Float32), scores, context.job);

    const Dims dims{context.attr("pad_to_max_output_size").isTrue() ? suppression.maxCount : std::ssize(chosen)};
    Tensor indices = Tensor::zeros(DataType::Int32, dims);
    Tensor finalScores = Tensor::zeros(DataType::Float32, dims);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        indices.mutableData<std::int32_t>()[i] = static_cast<std::int32_t>(chosen[i].index);
        finalScores.mutableData<float>()[i] = chosen[i].score;
    }
    context.setOutput(0, std::move(indices));
    if (context.outputCount() > 2) {
        context.setOutput(1, cast(std::move(finalScores), context.input(1).type()));
    }
    if (context.outputCount() > 1) {
        context.setOutput(context.outputCount() - 1, Tensor::scalar(static_cast<std::int32_t>(chosen.size())));
    }
}

} // namespace

void registerBoxes(Registry& registry) {
    registry.beginFamily("Bounding boxes");
    for (const char* op : {"NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3", "NonMaxSuppressionV4",
                           "NonMaxSuppressionV5"}) {
        registry.add(op, {DataType::Float16, DataType::Float32}, suppress);
    }
}

} // namespace jitscope::kernels
