#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/state/variants.h"

#include <algorithm>
#include <cmath>

namespace jitscope::kernels {
namespace {

/// Gives the same buffer every time, which lets its readers keep what they derive from it.
class Constant final : public Kernel {
public:
    explicit Constant(const Node& /*node*/) {}

    void compute(Context& context) override {
        if (!m_value) {
            m_value = Tensor::fromLiteral(context.attr("value").asTensor());
        }
        context.setOutput(0, m_value);
    }

private:
    Tensor m_value;
};

void passThrough(Context& context) {
    for (int i = 0; i < context.outputCount(); ++i) {
        context.setOutput(i, context.take(i));
    }
}

void ensureShape(Context& context) {
    const Shape& shape = context.attr("shape").asShape();
    if (!context.input(0).dims().fits(shape)) {
        fail("the shape ", context.input(0).dims(), " is not compatible with the expected shape ", shape.toString());
    }
    passThrough(context);
}

void shapes(Context& context) {
    for (int i = 0; i < context.outputCount(); ++i) {
        context.setOutput(i, integerVector(context.attr("out_type").asType(), context.input(i).dims()));
    }
}

void reshape(Context& context) {
    const Tensor x = context.take(0);
    Dims dims = context.input(1).toDims();
    if (const auto* open = std::ranges::find(dims, -1); open != dims.end()) {
        const auto axis = static_cast<int>(open - dims.begin());
        require(std::ranges::count(dims, -1) == 1, "only one size of ", dims, " may be -1");
        // When the wanted shape has a zero, the zeros on both sides are left out of the division.
        const bool ignoresZeros = std::ranges::count(dims, 0) > 0;
        const auto countOf = [ignoresZeros](Dims sizes) {
            for (int i = 0; i < sizes.rank(); ++i) {
                sizes[i] = ignoresZeros && sizes[i] == 0 ? 1 : sizes[i];
            }
            return sizes.count();
        };
        const std::int64_t known = countOf(dims.with(axis, 1));
        require(ignoresZeros || x.size() % known == 0, "cannot reshape ", x.dims(), " to ", dims);
        dims[axis] = countOf(x.dims()) / known;
    }
    context.setOutput(0, x.reshaped(dims));
}

void expandDims(Context& context) {
    Dims dims = context.input(0).dims();
    dims.insert(normalizeAxis(context.input(1).toInteger(), dims.rank() + 1), 1);
    context.setOutput(0, context.take(0).reshaped(dims));
}

void squeeze(Context& context) {
    const Tensor x = context.take(0);
    const std::vector<std::int64_t>& axes = context.attr("squeeze_dims").asList().ints;
    Dims isChosen = Dims::filled(x.rank(), axes.empty() ? 1 : 0);
    for (const std::int64_t entry : axes) {
        const int axis = normalizeAxis(entry, x.rank());
        require(x.dim(axis) == 1, "cannot squeeze axis ", axis, " of the shape ", x.dims());
        isChosen[axis] = 1;
    }
    Dims dims;
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (isChosen[axis] == 0 || x.dim(axis) != 1) {
            dims.append(x.dim(axis));
        }
    }
    context.setOutput(0, x.reshaped(dims));
}

void bitcast(Context& context) {
    const Tensor x = context.take(0);
    const DataType type = context.attr("type").asType();
    const auto from = static_cast<std::int64_t>(byteSize(x.type()));
    const auto to = static_cast<std::int64_t>(byteSize(type));
    require(from > 0 && to > 0 && type != DataType::Bool, "cannot bitcast ", x.type(), " to ", type);
    Dims dims = x.dims();
    if (from > to) {
        dims.append(from / to);
    } else if (from < to) {
        require(x.rank() > 0 && dims.back() == to / from, "cannot bitcast ", x.type(), " ", dims, " to ", type);
        dims.erase(dims.rank() - 1);
    }
    context.setOutput(0, x.reinterpreted(type, dims));
}

void zerosLike(Context& context) {
    const Tensor& x = context.input(0);
    context.setOutput(0, x.type() == DataType::Variant ? zerosLikeVariant(x) : Tensor::zeros(x.type(), x.dims()));
}

template <typename T> std::int64_t rangeLength(T start, T limit, T delta) {
    require(delta != 0, "Requires delta != 0");
    require(delta > 0 ? start <= limit : start >= limit, "the limit of the range lies on the wrong side of its start");
    if constexpr (std::is_integral_v<T>) {
        const auto distance = static_cast<std::uint64_t>(std::max(start, limit)) - std::min(start, limit);
        const auto step = delta > 0 ? static_cast<std::uint64_t>(delta) : -static_cast<std::uint64_t>(delta);
        const std::uint64_t length = distance == 0 ? 0 : ((distance - 1) / step) + 1;
        require(length < std::uint64_t{1} << 62U, "the range is too long");
        return static_cast<std::int64_t>(length);
    } else {
        const T length = std::ceil(std::abs((limit - start) / delta));
        require(length < T{0x1p62}, "the range is too long");
        return static_cast<std::int64_t>(length);
    }
}

void range(Context& context) {
    const Tensor start = widened(context.input(0).reshaped({}));
    const Tensor limit = widened(context.input(1));
    const Tensor delta = widened(context.input(2).reshaped({}));
    std::int64_t length = 0;
    dispatchReal(start.type(),
                 [&]<typename T>() { length = rangeLength(start.item<T>(), limit.item<T>(), delta.item<T>()); });
    context.setOutput(0, cast((cast(positionsUpTo(length), start.type()) * delta) + start, context.input(0).type()));
}

void linSpace(Context& context) {
    const Tensor start = widened(context.input(0, 0));
    const Tensor stop = widened(context.input(1, 0));
    const std::int64_t steps = context.input(2, 0).toInteger() - 1;
    require(steps >= 0, "Requires num > 0");
    const Tensor step = binary(BinaryOp::Div, stop - start, static_cast<double>(steps));
    // The two ends are exact, whatever the step is.
    const std::int64_t first = std::min<std::int64_t>(steps, 1);
    const Tensor between = (cast(positionsUpTo(steps).rows(first, steps - first), start.type()) * step) + start;
    const std::array parts{start.reshaped({1}), between, stop.reshaped({1}).rows(0, first)};
    context.setOutput(0, cast(concatenate(parts, 0), context.input(0).type()));
}

void broadcastArgs(Context& context) {
    const Dims dims = broadcastDims(context.input(0, 1).toDims(), context.input(1, 1).toDims());
    context.setOutput(0, integerVector(context.input(0).type(), dims));
}

/// For each operand, the axes over which its gradient must be summed.
void broadcastGradientArgs(Context& context) {
    const std::array operands{context.input(0, 1).toDims(), context.input(1, 1).toDims()};
    for (int i = 0; i < 2; ++i) {
        const Dims axes = geometry::stretchedAxes(operands[i], operands[1 - i]);
        context.setOutput(i, integerVector(context.input(0).type(), axes));
    }
}

void deviceIndex(Context& context) {
    const std::vector<std::string>& names = context.attr("device_names").asList().strings;
    context.setOutput(0, integerScalar(DataType::Int32, std::ranges::find(names, "CPU") - names.begin()));
}

void collectiveAssignGroup(Context& context) {
    const Tensor& groups = context.input(0, 2);
    const std::vector<std::int64_t> devices = groups.toIntegers();
    const std::int64_t device = context.input(1, 0).toInteger();
    const auto found = std::ranges::find(devices, device);
    require(found != devices.end(), "device ", device, " is in no group");
    const std::int64_t key = context.input(2, 0).toInteger() + ((found - devices.begin()) / groups.dim(1));
    require(key != 0, "the group key 0 is reserved");
    context.setOutput(0, integerScalar(DataType::Int32, groups.dim(1)));
    context.setOutput(1, integerScalar(DataType::Int32, key));
}

void collectiveReduce(Context& context) {
    const std::int64_t members = context.input(1).toInteger();
    require(members == 1, "the collective waits for ", members, " devices, but a model runs on one");
    passThrough(context);
}

} // namespace

void registerValueOps(Registry& registry) {
    registry.beginFamily("Values and shapes");
    registry.add<Constant>("Const", types::all, "dtype");
    registry.add<Constant>("HostConst", types::all, "dtype");
    for (const char* op : {"Identity", "IdentityN", "Snapshot", "StopGradient", "PreventGradient", "GuaranteeConst",
                           "DeepCopy", "_EagerConst", "XlaClusterOutput", "DebugGradientIdentity"}) {
        registry.add(op, types::all, passThrough);
    }
    registry.add("PlaceholderWithDefault", types::all, passThrough, "dtype");
    registry.add("NoOp", {}, passThrough);
    registry.add("EnsureShape", types::all, ensureShape);
    registry.add("Shape", types::all, shapes);
    registry.add("ShapeN", types::all, shapes);
    registry.add("Size", types::all, [](Context& context) {
        context.setOutput(0, integerScalar(context.attr("out_type").asType(), context.input(0).size()));
    });
    registry.add("Rank", types::all, [](Context& context) {
        context.setOutput(0, integerScalar(DataType::Int32, context.input(0).rank()));
    });
    registry.add("Reshape", types::all, reshape);
    registry.add("ExpandDims", types::all, expandDims);
    registry.add("Squeeze", types::all, squeeze);
    registry.add("Bitcast", types::numbers, bitcast);
    registry.add("Fill", types::all, [](Context& context) {
        context.setOutput(0, broadcastTo(context.input(1).reshaped({}), context.input(0).toDims()));
    });
    const KernelFunction empty = [](Context& context) {
        context.setOutput(0, Tensor::zeros(context.attr("dtype").asType(), context.input(0, 1).toDims()));
    };
    registry.add("Empty", types::plain | types::string, empty, "dtype");
    registry.add("ZerosLike", types::all, zerosLike);
    registry.add("OnesLike", types::plain, [](Context& context) {
        context.setOutput(0, broadcastTo(scalarOf(context.input(0).type(), 1), context.input(0).dims()));
    });
    registry.add("Range", types::floats | types::indices, range, "Tidx");
    registry.add("LinSpace", types::floats, linSpace);
    registry.add("BroadcastArgs", types::indices, broadcastArgs);
    registry.add("BroadcastGradientArgs", types::indices, broadcastGradientArgs);
    registry.add("DeviceIndex", {DataType::Int32}, deviceIndex);
    registry.add("CollectiveAssignGroupV2", {DataType::Int32}, collectiveAssignGroup);
    registry.add("CollectiveReduceV2", types::floats | types::indices, collectiveReduce);
}

} // namespace jitscope::kernels
