#include "engine/graph/geometry/data_format.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/math/epilogue.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>

namespace jitscope::kernels {
namespace {

/// Where the channels of a tensor lie, and so how to apply and to gather one value for each.
class Channels {
public:
    Channels(const Context& context, const Tensor& x) {
        requireMinimumRank(x, 2, "the input");
        const int axis = geometry::DataFormat(context.node).channelAxis(x.rank());
        m_dims = Dims::filled(x.rank(), 1).with(axis, x.dim(axis));
        for (int other = 0; other < x.rank(); ++other) {
            if (other != axis) {
                m_otherAxes.append(other);
            }
        }
    }

    /// A vector, shaped to broadcast against the tensor.
    [[nodiscard]] Tensor spread(const Tensor& vector, std::string_view what) const {
        requireDims(vector, {m_dims.count()}, what);
        return vector.reshaped(m_dims);
    }
    [[nodiscard]] Tensor sum(const Tensor& x) const { return reduce(Reduction::Sum, x, m_otherAxes, true); }
    [[nodiscard]] Tensor mean(const Tensor& x) const { return reduce(Reduction::Mean, x, m_otherAxes, true); }

private:
    Dims m_dims;
    Dims m_otherAxes;
};

Tensor flat(const Tensor& x) { return x.reshaped({x.size()}); }

void biasAdd(Context& context) {
    Tensor bias = Channels(context, context.input(0)).spread(context.input(1), "the bias");
    context.setOutput(0, context.take(0) + std::move(bias));
}

void biasAddGrad(Context& context) {
    context.setOutput(0, flat(Channels(context, context.input(0)).sum(context.input(0))));
}

Tensor inverseDeviation(const Context& context, const Tensor& variance) {
    return unary(UnaryOp::Rsqrt, binary(BinaryOp::Add, variance, context.attr("epsilon").asFloat()));
}

/// The running statistic that a training step leaves.
Tensor updatedStatistic(const Context& context, int input, const Tensor& ofBatch) {
    const float weight = context.attr("exponential_avg_factor").asFloat(1);
    if (weight == 1) {
        return flat(ofBatch);
    }
    requireDims(context.input(input), {ofBatch.size()}, "the running statistics");
    return binary(BinaryOp::Mul, context.input(input), 1 - weight) + binary(BinaryOp::Mul, flat(ofBatch), weight);
}

void batchNorm(Context& context) {
    const DataType type = context.input(0).type();
    Tensor x = widened(context.take(0));
    const Channels channels(context, x);
    const Tensor scale = channels.spread(context.input(1), "the scale");
    Tensor offset = channels.spread(context.input(2), "the offset");
    Tensor mean;
    Tensor variance;
    Tensor factor;
    if (context.attr("is_training").isTrue()) {
        mean = channels.mean(x);
        x = std::move(x) - mean;
        variance = channels.mean(unary(UnaryOp::Square, x));
        factor = scale * inverseDeviation(context, variance);
        // The running variance is the unbiased estimate.
        const double count =
            static_cast<double>(x.size()) / static_cast<double>(std::max<std::int64_t>(mean.size(), 1));
        context.setOutput(1, updatedStatistic(context, 3, mean));
        context.setOutput(
            2, updatedStatistic(context, 4, binary(BinaryOp::Mul, variance, count / std::max(count - 1, 1.0))));
    } else {
        mean = channels.spread(context.input(3), "the mean");
        variance = channels.spread(context.input(4), "the variance");
        factor = scale * inverseDeviation(context, variance);
        if (isAllFinite(factor)) {
            offset = offset - (mean * factor);
        } else {
            x = std::move(x) - mean;
        }
        context.setOutput(1, flat(mean));
        context.setOutput(2, flat(variance));
    }
    x = (std::move(x) * factor) + offset;
    for (int side = 5; side < context.inputCount(); ++side) {
        requireDims(context.input(side), x.dims(), "the side input");
        x = std::move(x) + widened(context.input(side));
    }
    context.setOutput(0, cast(activate(context.attr("activation_mode").asString(), std::move(x)), type));
    context.setOutput(3, flat(mean));
    context.setOutput(4, flat(variance));
    if (context.outputCount() > 5) {
        context.setOutput(5, Tensor::zeros(mean.type(), {}));
    }
}

void batchNormGrad(Context& context) {
    Tensor gradient = widened(context.input(0));
    requireDims(context.input(1), gradient.dims(), "x");
    const Channels channels(context, gradient);
    const Tensor inverse = inverseDeviation(context, channels.spread(context.input(4), "the variance"));
    Tensor centred = widened(context.input(1)) - channels.spread(context.input(3), "the mean");
    const Tensor offsetGradient = channels.sum(gradient);
    const Tensor scaleGradient = channels.sum(gradient * centred) * inverse;
    if (context.attr("is_training").isTrue() && !gradient.empty()) {
        // The statistics of the batch depend on x too.
        const double share = static_cast<double>(inverse.size()) / static_cast<double>(gradient.size());
        Tensor throughStatistics = (std::move(centred) * binary(BinaryOp::Mul, scaleGradient * inverse, share)) +
                                   binary(BinaryOp::Mul, offsetGradient, share);
        gradient = std::move(gradient) - std::move(throughStatistics);
    }
    gradient = std::move(gradient) * (channels.spread(context.input(2), "the scale") * inverse);
    context.setOutput(0, cast(std::move(gradient), context.input(0).type()));
    context.setOutput(1, flat(scaleGradient));
    context.setOutput(2, flat(offsetGradient));
    context.allocate(3, inverse.type(), {0});
    context.allocate(4, inverse.type(), {0});
}

/// For each channel, the sum over the other channels within depth_radius of it.
Tensor neighbourSums(const Context& context, const Tensor& x) {
    const std::int64_t depth = x.dim(3);
    require(context.attr("depth_radius").asInt() >= 0, "depth_radius must not be negative");
    const std::int64_t radius = std::min(context.attr("depth_radius").asInt(), depth);
    const Tensor padded = pad(x, {0, 0, 0, radius}, {0, 0, 0, radius});
    Tensor sums = Tensor::zeros(x.type(), x.dims());
    for (std::int64_t shift = 1; shift <= radius && !x.empty(); ++shift) {
        context.job.throwIfStopped();
        sums =
            std::move(sums) + sliceAxis(padded, 3, radius - shift, depth) + sliceAxis(padded, 3, radius + shift, depth);
    }
    return sums;
}

Tensor responseNorm(const Context& context, const Tensor& x) {
    const Tensor squares = unary(UnaryOp::Square, x);
    Tensor scaled = binary(BinaryOp::Mul, neighbourSums(context, squares) + squares, context.attr("alpha").asFloat());
    return binary(BinaryOp::Add, std::move(scaled), context.attr("bias").asFloat());
}

Tensor damping(const Context& context, Tensor norm) {
    return unary(UnaryOp::Exp,
                 binary(BinaryOp::Mul, unary(UnaryOp::Log, std::move(norm)), -context.attr("beta").asFloat()));
}

void localResponseNorm(Context& context) {
    const Tensor x = widened(context.input(0, 4));
    Tensor result = damping(context, responseNorm(context, x)) * x;
    if (!isAllFinite(x)) {
        // TensorFlow sums with a band matrix, whose zeros turn such a value into NaN for the channels outside its
        // reach.
        const Tensor flags = cast(unary(UnaryOp::LogicalNot, unary(UnaryOp::IsFinite, x)), x.type());
        const Tensor isSpoiled =
            binary(BinaryOp::Less, neighbourSums(context, flags) + flags, reduce(Reduction::Sum, flags, {3}, true));
        result = select(isSpoiled, scalarOf(x.type(), NAN), result);
    }
    context.setOutput(0, cast(std::move(result), context.input(0).type()));
}

void localResponseNormGrad(Context& context) {
    const Tensor gradient = widened(context.input(0, 4));
    requireDims(context.input(1), gradient.dims(), "input_image");
    requireDims(context.input(2), gradient.dims(), "output_image");
    const Tensor x = widened(context.input(1));
    const Tensor norm = responseNorm(context, x);
    const Tensor share = widened(context.input(2)) / norm;
    const Tensor slope =
        binary(BinaryOp::Mul, x, 2.0 * context.attr("alpha").asFloat() * context.attr("beta").asFloat());
    const Tensor result =
        ((damping(context, norm) - (slope * share)) * gradient) - (slope * neighbourSums(context, gradient * share));
    context.setOutput(0, cast(result, context.input(0).type()));
}

/// In the order of the ops that Grappler has joined. The scale and the offset broadcast.
Tensor normalized(const Context& context, const Dims& axes) {
    const Tensor& x = context.input(0);
    const Tensor mean = reduce(Reduction::Mean, x, axes, true);
    const Tensor variance = reduce(Reduction::Mean, unary(UnaryOp::Square, x - mean), axes, true);
    const Tensor factor =
        unary(UnaryOp::Rsqrt, binary(BinaryOp::Add, variance, context.attr("epsilon").asFloat())) * context.input(1);
    return (x * factor) + (context.input(2) - (mean * factor));
}

void layerNorm(Context& context) {
    requireMinimumRank(context.input(0), 1, "the input");
    context.setOutput(0, normalized(context, {context.input(0).rank() - 1}));
}

void instanceNorm(Context& context) {
    const Dims axes(context.attr("reduction_axes").asList().ints);
    Tensor result = normalized(context, axes);
    for (const std::string& activation : context.attr("fused_ops").asList().strings) {
        result = activate(activation, std::move(result), context.attr("leakyrelu_alpha").asFloat());
    }
    context.setOutput(0, std::move(result));
}

} // namespace

void registerNormalizationOps(Registry& registry) {
    registry.beginFamily("Biases and normalisation");
    constexpr TypeSet narrowFloats = types::floats - TypeSet{DataType::Float64};
    registry.add("BiasAdd", types::numbers, biasAdd);
    registry.add("BiasAddV1", types::numbers, biasAdd);
    registry.add("BiasAddGrad", types::numbers, biasAddGrad);
    registry.add("FusedBatchNorm", types::float32, batchNorm);
    for (const char* op : {"FusedBatchNormV2", "FusedBatchNormV3", "_FusedBatchNormEx"}) {
        registry.add(op, narrowFloats, batchNorm);
    }
    registry.add("FusedBatchNormGrad", types::float32, batchNormGrad);
    registry.add("FusedBatchNormGradV2", narrowFloats, batchNormGrad);
    registry.add("FusedBatchNormGradV3", narrowFloats, batchNormGrad);
    registry.add("_MklLayerNorm", types::float32, layerNorm);
    registry.add("_MklFusedInstanceNorm", types::float32, instanceNorm);
    registry.add("LRN", narrowFloats, localResponseNorm);
    registry.add("LRNGrad", narrowFloats, localResponseNormGrad);
}

} // namespace jitscope::kernels
