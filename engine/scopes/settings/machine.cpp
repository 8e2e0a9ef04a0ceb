#include "engine/scopes/settings/machine.h"

#include "engine/graph/device.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

namespace jitscope {
namespace {

using enum Fusion;
using Kind = DeviceType::Kind;

constexpr unsigned bitsOf(std::initializer_list<Fusion> fusions) {
    unsigned bits = 0;
    for (const Fusion fusion : fusions) {
        bits |= 1U << static_cast<unsigned>(fusion);
    }
    return bits;
}

constexpr DeviceType cpu{
    .name = "CPU",
    .kind = Kind::Cpu,
    .kernels = KernelTable::Cpu,
    .xlaKernels = KernelTable::XlaCpuJit,
    .fusions = bitsOf({MatrixProduct, Convolution, AnyEnding, BatchNorm, AroundSqueeze, UnaryChains, Cube})};

constexpr DeviceType cpuWithOnednn = [] {
    DeviceType device = cpu;
    device.fusions |= bitsOf({AnyContraction, Sums, MoreActivations});
    return device;
}();

/// The op table comes from a build without a GPU, so it lists no ordinary kernels for one.
constexpr DeviceType gpu{
    .name = "GPU", .kind = Kind::Gpu, .xlaKernels = KernelTable::XlaGpuJit, .fusions = bitsOf({Convolution})};

constexpr DeviceType xlaCpu{
    .name = "XLA_CPU", .xlaKernels = KernelTable::XlaCpuJit, .isXlaDevice = true, .fusions = gpu.fusions};
constexpr DeviceType xlaGpu{
    .name = "XLA_GPU", .xlaKernels = KernelTable::XlaGpuJit, .isXlaDevice = true, .fusions = gpu.fusions};
constexpr DeviceType unknown{.fusions = gpu.fusions};

} // namespace

const KernelDef* DeviceType::kernelFor(const Node& node) const {
    const KernelDef* own = kernels ? findKernel(node, *kernels) : nullptr;
    return own != nullptr ? own : findKernel(node, KernelTable::Default);
}

bool DeviceType::canRun(const Node& node) const {
    if (kind != Kind::Gpu) {
        return true;
    }
    if (hasInputOfType(node, DataType::String) || hasOutputOfType(node, DataType::String)) {
        return !node.is(OpFamily::Other) || node.op == ops::Assert;
    }
    return !node.is(traits::hostOnly);
}

const DeviceType& Machine::defaultDevice() const { return target == Target::Gpu ? gpu : host(); }

const DeviceType& Machine::host() const { return onednn ? cpuWithOnednn : cpu; }

const DeviceType& Machine::deviceOfType(std::string_view type) const {
    for (const DeviceType* device : {&host(), &gpu, &xlaCpu, &xlaGpu}) {
        if (device->name == type) {
            return *device;
        }
    }
    return unknown;
}

const DeviceType& Machine::deviceNamed(std::string_view name) const {
    // Nearly every node of a graph has one of these two.
    if (name.empty() || name.ends_with("/device:CPU:0")) {
        return name.empty() ? defaultDevice() : host();
    }
    const std::optional<DeviceName> parsed = DeviceName::parse(name);
    return !parsed ? unknown : parsed->type ? deviceOfType(*parsed->type) : defaultDevice();
}

} // namespace jitscope
