#include "engine/scopes/settings/machine.h"

#include "engine/graph/device.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/settings/gpu_kernels.h"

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

constexpr DeviceType cpu{.name = "CPU",
                         .kind = Kind::Cpu,
                         .kernels = KernelTable::Cpu,
                         .xlaKernels = KernelTable::XlaCpuJit,
                         .fusions = bitsOf({MatrixProduct, Convolution, BatchNorm, AroundSqueeze, UnaryChains, Cube})};

constexpr DeviceType cpuWithOnednn = [] {
    DeviceType device = cpu;
    device.fusions |= bitsOf({AnyContraction, Sums, MoreActivations, Layers});
    return device;
}();

/// Its ordinary kernels have a table of their own, and its fusions are those of fuseOnGpu().
constexpr DeviceType gpu{.name = "GPU", .kind = Kind::Gpu, .xlaKernels = KernelTable::XlaGpuJit};

constexpr DeviceType xlaCpu{.name = "XLA_CPU", .xlaKernels = KernelTable::XlaCpuJit, .isXlaDevice = true};
constexpr DeviceType xlaGpu{.name = "XLA_GPU", .xlaKernels = KernelTable::XlaGpuJit, .isXlaDevice = true};
constexpr DeviceType unknown;

} // namespace

const KernelDef* DeviceType::kernelFor(const Node& node) const {
    if (const GpuKernel* kernel = kind == Kind::Gpu ? findGpuKernel(node) : nullptr) {
        return &kernel->def;
    }
    const KernelDef* own = kernels ? findKernel(node, *kernels) : nullptr;
    return own != nullptr ? own : findKernel(node, KernelTable::Default);
}

bool DeviceType::canRun(const Node& node) const {
    if (kind == Kind::Other || node.is(OpFamily::FunctionCall) || kernelFor(node) != nullptr) {
        return true;
    }
    if (!node.op.isBuiltin()) {
        // No table has the kernels of a custom op, so its name and its types have to tell.
        return kind == Kind::Cpu || (!node.is(traits::hostOnly) && !hasInputOfType(node, DataType::String) &&
                                     !hasOutputOfType(node, DataType::String));
    }
    // An op that neither table has is for XLA alone, or is newer than the GPU's table and has only a GPU kernel.
    return (kind == Kind::Gpu ? cpu : gpu).kernelFor(node) == nullptr;
}

bool DeviceType::isSecondChoiceFor(const Node& node) const {
    const GpuKernel* kernel = kind == Kind::Gpu ? findGpuKernel(node) : nullptr;
    return kernel != nullptr && kernel->isSecondChoice;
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
