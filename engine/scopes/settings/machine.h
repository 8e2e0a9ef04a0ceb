#pragma once

#include "engine/graph/graph.h"
#include "engine/scopes/settings.h"

#include <optional>
#include <string_view>

namespace jitscope {

/// What Grappler makes of several ops where a device has a kernel for it.
enum class Fusion : std::uint8_t {
    MatrixProduct,   ///< A float32 MatMul and its bias.
    Convolution,     ///< A Conv2D in the device's layout, and its bias.
    AnyContraction,  ///< Any float32 contraction in any layout.
    BatchNorm,       ///< In place of the bias.
    AroundSqueeze,   ///< The bias of a one-dimensional convolution.
    Sums,            ///< A bias that is written as a sum, and a residual.
    MoreActivations, ///< Tanh, Sigmoid, and those that take several ops, with or without a contraction.
    Layers,          ///< The scores of attention, and layer and instance norms.
    UnaryChains,     ///< _UnaryOpsComposition.
    Cube,            ///< Pow(x, 3) as two products.
};

/// What passes may ask of a type of device. machine.cpp has the facts.
struct DeviceType {
    enum class Kind : std::uint8_t { Cpu, Gpu, Other };

    /// As in a device name.
    std::string_view name;
    Kind kind = Kind::Other;
    /// Its own ordinary kernels. Those for any device serve too.
    std::optional<KernelTable> kernels;
    /// Unset when XLA cannot compile for it.
    std::optional<KernelTable> xlaKernels;
    /// XLA_CPU and XLA_GPU, which are there to run compiled code.
    bool isXlaDevice = false;
    /// The data_format in which it runs convolutions.
    std::string_view layout = "NHWC";
    /// A bit for each Fusion.
    unsigned fusions = 0;

    [[nodiscard]] bool fuses(Fusion fusion) const { return (fusions >> static_cast<unsigned>(fusion) & 1U) != 0; }
    [[nodiscard]] bool hasGpuKernels() const { return xlaKernels == KernelTable::XlaGpuJit; }
    /// Null when the tables have none.
    [[nodiscard]] const KernelDef* kernelFor(const Node& node) const;
    /// False when placement has to move the node from the GPU to the CPU, or the other way.
    [[nodiscard]] bool canRun(const Node& node) const;
    /// Whether the node goes to the host unless it asks for this device.
    [[nodiscard]] bool isSecondChoiceFor(const Node& node) const;
};

/// The devices that a prediction is for.
struct Machine {
    Target target = Target::Cpu;
    bool onednn = false;

    /// Where nodes without a device go.
    [[nodiscard]] const DeviceType& defaultDevice() const;
    [[nodiscard]] const DeviceType& host() const;
    /// Of "CPU" or "XLA_GPU". A type that is not known has no kernels.
    [[nodiscard]] const DeviceType& deviceOfType(std::string_view type) const;
    /// Of a whole or partial name.
    [[nodiscard]] const DeviceType& deviceNamed(std::string_view name) const;
    bool operator==(const Machine&) const = default;
};

} // namespace jitscope
