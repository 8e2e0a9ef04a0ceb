#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/core/row_reductions.h"
#include "engine/kernels/core/vectorize.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <utility>

namespace jitscope::kernels {
namespace {

enum class Form : std::uint8_t { Probabilities, Logarithms };

/// `out` may be `in`, except for logarithms.
template <typename T> void softmaxOfRow(Form form, T* out, const T* in, std::int64_t length) {
    const T largest = maximumOfRow(in, length);
#pragma omp simd
    for (std::int64_t i = 0; i < length; ++i) {
        out[i] = math::exp(in[i] - largest);
    }
    // Summing in blocks keeps the error small for a vocabulary of any size.
    constexpr std::int64_t block = 4096;
    double total = 0;
    for (std::int64_t first = 0; first < length; first += block) {
        total += sumOfRow(out + first, std::min(block, length - first));
    }
    if (form == Form::Logarithms) {
        const auto logarithm = static_cast<T>(std::log(total));
#pragma omp simd
        for (std::int64_t i = 0; i < length; ++i) {
            out[i] = (in[i] - largest) - logarithm;
        }
    } else {
        const T inverse = 1 / static_cast<T>(total);
#pragma omp simd
        for (std::int64_t i = 0; i < length; ++i) {
            out[i] *= inverse;
        }
    }
}

/// Along the last axis of float32 or float64 logits.
Tensor softmax(Form form, const Tensor& logits, bool mayOverwrite = false) {
    requireMinimumRank(logits, 1, "the logits");
    Tensor result = mayOverwrite && form == Form::Probabilities ? logits : Tensor(logits.type(), logits.dims());
    const std::int64_t length = logits.dims().back();
    dispatchFloat(logits.type(), [&]<typename T>() {
        T* out = result.mutableData<T>();
        parallelFor(length > 0 ? logits.size() / length : 0, 8 * length, [&](std::int64_t begin, std::int64_t end) {
            const auto rows = [=, in = logits.data<T>()] {
                for (std::int64_t row = begin; row < end; ++row) {
                    softmaxOfRow(form, out + (row * length), in + (row * length), length);
                }
            };
            if constexpr (std::is_same_v<T, float>) {
                vectorized(rows);
            } else {
                rows();
            }
        });
    });
    return result;
}

template <Form Wanted> void softmaxOp(Context& context) {
    const DataType type = context.input(0).type();
    const Tensor logits = widened(context.take(0));
    context.setOutput(0, cast(softmax(Wanted, logits, logits.isExclusive()), type));
}

void crossEntropy(Context& context) {
    const DataType type = context.input(0).type();
    const Dims dims = broadcastDims(context.input(0).dims(), context.input(1).dims());
    require(dims.rank() == 2, "logits and labels must be matrices, but have the shape ", dims);
    const Tensor labels = widened(context.input(1));
    const Tensor logarithms = softmax(Form::Logarithms, broadcastTo(widened(context.input(0)), dims));
    context.setOutput(0, cast(unary(UnaryOp::Neg, reduce(Reduction::Sum, logarithms * labels, {1})), type));
    context.setOutput(1, cast(unary(UnaryOp::Exp, logarithms) - labels, type));
}

void sparseCrossEntropy(Context& context) {
    const Tensor& logits = context.input(0, 2);
    const std::int64_t classes = logits.dim(1);
    require(classes > 0, "there must be at least one class");
    requireDims(context.input(1), {logits.dim(0)}, "the labels");
    Tensor positions = cast(context.input(1), DataType::Int64).clone();
    std::int64_t rowStart = 0;
    for (std::int64_t& label : positions.mutableValues<std::int64_t>()) {
        require(label >= 0 && label < classes, "Received a label value of ", label,
                " which is outside the valid range of [0, ", classes, ")");
        label += std::exchange(rowStart, rowStart + classes);
    }
    Tensor logarithms = softmax(Form::Logarithms, widened(logits)).reshaped({logits.size()});
    context.setOutput(0, cast(unary(UnaryOp::Neg, gather(logarithms, positions)), logits.type()));
    Tensor gradient = unary(UnaryOp::Exp, std::move(logarithms));
    scatterRows(ScatterOp::Sub, gradient, positions, scalarOf(gradient.type(), 1));
    context.setOutput(1, cast(gradient.reshaped(logits.dims()), logits.type()));
}

} // namespace

void registerSoftmaxOps(Registry& registry) {
    registry.beginFamily("Softmax and cross entropy");
    registry.add("Softmax", types::floats, softmaxOp<Form::Probabilities>);
    registry.add("LogSoftmax", types::floats, softmaxOp<Form::Logarithms>);
    registry.add("SoftmaxCrossEntropyWithLogits", types::floats, crossEntropy);
    registry.add("SparseSoftmaxCrossEntropyWithLogits", types::floats, sparseCrossEntropy);
}

} // namespace jitscope::kernels
