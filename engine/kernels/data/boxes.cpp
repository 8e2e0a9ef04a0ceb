#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/movement.h"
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
    /// Otherwise an overlap of NaN makes the score 0.
    bool keepsUnmeasured = false;

    [[nodiscard]] std::vector<Candidate> choose(const Tensor& boxes, const Tensor& scores, const Job& job) const {
        const auto* const corners = boxes.data<float>();
        return chooseBy([&](std::int64_t a, std::int64_t b) { return overlap(corners + (4 * a), corners + (4 * b)); },
                        scores, job);
    }

    template <typename Overlap>
    [[nodiscard]] std::vector<Candidate> chooseBy(const Overlap& overlapOf, const Tensor& scores,
                                                  const Job& job) const {
        std::priority_queue<Candidate> queue;
        for (std::int64_t i = 0; i < scores.size(); ++i) {
            if (const float score = scores.data<float>()[i]; score > scoreLimit) {
                queue.push({score, i});
            }
        }
        std::vector<Candidate> chosen;
        while (std::ssize(chosen) < maxCount && !queue.empty()) {
            job.throwIfStopped();
            Candidate best = queue.top();
            queue.pop();
            const float score = best.score;
            for (std::size_t i = chosen.size(); i > best.compared && best.score > scoreLimit; --i) {
                const float shared = overlapOf(best.index, chosen[i - 1].index);
                if (sigma > 0) {
                    best.score *= std::exp(-0.5F / sigma * shared * shared);
                } else if (shared > overlapLimit || std::isinf(shared)) {
                    best.score = -HUGE_VALF;
                } else if (std::isnan(shared) && !keepsUnmeasured) {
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

void suppressByOverlaps(Context& context) {
    const Tensor& scores = context.input(1, 1);
    requireDims(context.input(0), {scores.size(), scores.size()}, "the overlaps");
    const Suppression suppression{.maxCount = context.input(2).toInteger(),
                                  .overlapLimit = context.input(3).item<float>(),
                                  .scoreLimit = context.input(4).item<float>()};
    const auto* const overlaps = context.input(0).data<float>();
    const std::vector<Candidate> chosen = suppression.chooseBy(
        [&](std::int64_t a, std::int64_t b) { return overlaps[(a * scores.size()) + b]; }, scores, context.job);
    std::ranges::transform(chosen,
                           context.allocate(0, DataType::Int32, {std::ssize(chosen)}).mutableData<std::int32_t>(),
                           [](const Candidate& each) { return static_cast<std::int32_t>(each.index); });
}

struct Detection {
    float score = 0;
    std::int64_t label = 0;
    Tensor box;
};

/// The best first. The boxes are [boxes, 1 or classes, 4] and the scores [boxes, classes].
std::vector<Detection> detect(const Suppression& suppression, const Tensor& boxes, const Tensor& scores,
                              const Job& job) {
    const Tensor boxesByClass = transpose(boxes, {1, 0, 2});
    const Tensor scoresByClass = transpose(scores, {1, 0});
    std::vector<Detection> detections;
    for (std::int64_t label = 0; label < scores.dim(1) && !scores.empty(); ++label) {
        const Tensor own = boxesByClass.row(boxes.dim(1) > 1 ? label : 0);
        for (const Candidate& chosen : suppression.choose(own, scoresByClass.row(label), job)) {
            detections.push_back({chosen.score, label, own.row(chosen.index)});
        }
    }
    std::ranges::stable_sort(detections, std::greater(), &Detection::score);
    return detections;
}

/// For each image, suppresses within each class, and keeps the best of all classes.
void suppressCombined(Context& context) {
    const Tensor& boxes = context.input(0, 4);
    const Tensor& scores = context.input(1, 3);
    const std::int64_t images = scores.dim(0);
    requireDims(boxes, {images, scores.dim(1), boxes.dim(2) == 1 ? 1 : scores.dim(2), 4}, "the boxes");
    const Suppression suppression{.maxCount = context.input(2).toInteger(),
                                  .overlapLimit = context.input(4).item<float>(),
                                  .scoreLimit = context.input(5).item<float>(),
                                  .keepsUnmeasured = true};
    std::int64_t kept = context.input(3).toInteger();
    require(suppression.maxCount > 0 && kept > 0, "max_output_size_per_class and max_total_size must be positive");
    require(suppression.overlapLimit >= 0 && suppression.overlapLimit <= 1, "iou_threshold must be in [0, 1]");
    if (context.attr("pad_per_class").isTrue()) {
        kept = std::min(kept, checkedProduct(suppression.maxCount, scores.dim(2)));
    }
    const auto zeros = [&](int output, const Dims& dims) {
        context.setOutput(output, Tensor::zeros(DataType::Float32, dims));
        return context.outputs[output].mutableData<float>();
    };
    float* keptBoxes = zeros(0, {images, kept, 4});
    float* keptScores = zeros(1, {images, kept});
    float* keptLabels = zeros(2, {images, kept});
    auto* counts = context.allocate(3, DataType::Int32, {images}).mutableData<std::int32_t>();
    const bool clips = context.attr("clip_boxes").isTrue();
    for (std::int64_t image = 0; image < images; ++image) {
        const std::vector<Detection> found = detect(suppression, boxes.row(image), scores.row(image), context.job);
        counts[image] = static_cast<std::int32_t>(std::min(kept, std::ssize(found)));
        for (std::int64_t i = 0; i < counts[image]; ++i) {
            const std::int64_t place = (image * kept) + i;
            std::ranges::transform(found[i].box.values<float>(), keptBoxes + (4 * place),
                                   [&](float edge) { return clips ? std::clamp(edge, 0.F, 1.F) : edge; });
            keptScores[place] = found[i].score;
            keptLabels[place] = static_cast<float>(found[i].label);
        }
    }
}

} // namespace

void registerBoxes(Registry& registry) {
    registry.beginFamily("Bounding boxes");
    for (const char* op : {"NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3", "NonMaxSuppressionV4",
                           "NonMaxSuppressionV5"}) {
        registry.add(op, {DataType::Float16, DataType::Float32}, suppress);
    }
    registry.add("NonMaxSuppressionWithOverlaps", types::float32, suppressByOverlaps);
    registry.add("CombinedNonMaxSuppression", types::float32, suppressCombined);
}

} // namespace jitscope::kernels
