#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace jitscope::kernels {
namespace {

void nextAfter(Context& context) {
    const Dims dims = broadcastDims(context.input(0).dims(), context.input(1).dims());
    const Tensor from = broadcastTo(context.input(0), dims);
    const Tensor towards = broadcastTo(context.input(1), dims);
    dispatchFloat(from.type(), [&]<typename T>() {
        std::ranges::transform(from.values<T>(), towards.values<T>(),
                               context.allocate(0, from.type(), dims).mutableData<T>(),
                               [](T a, T b) { return std::nextafter(a, b); });
    });
}

void populationCount(Context& context) {
    const Tensor& x = context.input(0);
    const std::span bytes(x.bytes(), x.byteCount());
    Tensor counts = Tensor::zeros(DataType::UInt8, x.dims());
    auto* const countOf = counts.mutableData<std::uint8_t>();
    const std::size_t width = byteSize(x.type());
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        countOf[i / width] += static_cast<std::uint8_t>(std::popcount(std::to_integer<std::uint8_t>(bytes[i])));
    }
    context.setOutput(0, std::move(counts));
}

} // namespace

void registerBitOps(Registry& registry) {
    registry.beginFamily("Elementwise");
    registry.add("NextAfter", {DataType::Float32, DataType::Float64}, nextAfter);
    registry.add("PopulationCount", types::integers, populationCount);
}

} // namespace jitscope::kernels
