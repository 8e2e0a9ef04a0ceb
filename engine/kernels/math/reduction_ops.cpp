#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/loops.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jitscope::kernels {
namespace {

Dims axesOf(const Context& context) { return context.input(1).reshaped({context.input(1).size()}).toDims(); }

template <Reduction Kind> void reduceOp(Context& context) {
    context.setOutput(0, reduce(Kind, context.input(0), axesOf(context), context.attr("keep_dims").isTrue()));
}

void euclideanNorm(Context& context) {
    const Tensor x = widened(context.input(0));
    Tensor sums =
        reduce(Reduction::Sum, x * unary(UnaryOp::Conj, x), axesOf(context), context.attr("keep_dims").isTrue());
    if (isInteger(sums.type())) {
        sums = cast(std::move(sums), DataType::Float64);
    }
    context.setOutput(0, cast(unary(UnaryOp::Sqrt, std::move(sums)), context.input(0).type()));
}

void l2Loss(Context& context) {
    const Tensor& x = context.input(0);
    const Tensor sum = reduce(Reduction::Sum, unary(UnaryOp::Square, widened(x)).reshaped({x.size()}), {0});
    context.setOutput(0, cast(binary(BinaryOp::Mul, sum, 0.5), x.type()));
}

/// The running results of `loop` along an axis, computed in the type of `identity`.
void scan(Context& context, BinaryLoop loop, const Tensor& identity) {
    const Tensor x = cast(context.input(0), identity.type());
    const int axis = normalizeAxis(context.input(1, 0).toInteger(), x.rank());
    const std::int64_t length = x.dim(axis);
    const std::int64_t inner = x.dims().slice(axis + 1).count();
    const auto rowBytes = inner * static_cast<std::int64_t>(elementSize(x.type()));
    const bool isExclusive = context.attr("exclusive").isTrue();
    const std::int64_t step = context.attr("reverse").isTrue() ? -rowBytes : rowBytes;
    Tensor result(x.type(), x.dims());
    std::byte* out = result.mutableBytes();
    parallelFor(x.empty() ? 0 : x.size() / length / inner, length * (inner + 4),
                [&](std::int64_t begin, std::int64_t end) {
                    for (std::int64_t line = begin; line < end; ++line) {
                        std::int64_t at = ((line * length) + (step < 0 ? length - 1 : 0)) * rowBytes;
                        if (isExclusive) {
                            fillElements(elementSize(x.type()), out + at, identity.bytes(), inner);
                        } else {
                            std::copy_n(x.bytes() + at, rowBytes, out + at);
                        }
                        for (std::int64_t i = 1; i < length; ++i, at += step) {
                            loop(out + at + step, out + at, x.bytes() + at + (isExclusive ? 0 : step), inner);
                        }
                    }
                });
    context.setOutput(0, cast(std::move(result), context.input(0).type()));
}

template <Reduction Kind> void cumulative(Context& context) {
    const DataType type = loopType(context.input(0).type());
    scan(context, binaryLoop(combinerOf(Kind), type), identityOf(Kind, type));
}

void addLogarithms(void* out, const void* a, const void* b, std::int64_t count) {
    const auto* left = static_cast<const double*>(a);
    std::transform(left, left + count, static_cast<const double*>(b), static_cast<double*>(out),
                   [](double x, double y) {
                       return x == y && std::isinf(x) ? x : std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
                   });
}

} // namespace

void registerReductionOps(Registry& registry) {
    registry.beginFamily("Reductions and scans");
    registry.add("Sum", types::numbers, reduceOp<Reduction::Sum>);
    registry.add("Mean", types::numbers, reduceOp<Reduction::Mean>);
    registry.add("Prod", types::numbers, reduceOp<Reduction::Prod>);
    registry.add("Max", types::reals, reduceOp<Reduction::Max>);
    registry.add("Min", types::reals, reduceOp<Reduction::Min>);
    registry.add("All", types::boolean, reduceOp<Reduction::All>);
    registry.add("Any", types::boolean, reduceOp<Reduction::Any>);
    registry.add("EuclideanNorm", types::numbers, euclideanNorm);
    registry.add("L2Loss", types::floats, l2Loss);
    registry.add("Cumsum", types::numbers, cumulative<Reduction::Sum>);
    registry.add("Cumprod", types::numbers, cumulative<Reduction::Prod>);
    registry.add("CumulativeLogsumexp", types::floats,
                 [](Context& context) { scan(context, addLogarithms, identityOf(Reduction::Max, DataType::Float64)); });
}

} // namespace jitscope::kernels
