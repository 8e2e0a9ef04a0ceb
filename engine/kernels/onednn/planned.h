#pragma once

#include "engine/kernels/onednn/library.h"

#include <limits>
#include <memory>
#include <optional>

/// oneDNN for compiled code, which plans its own memory and lets images stay in whatever layout suits the CPU.
namespace jitscope::kernels::onednn {

/// How images lie in memory. The default is the plain order, with the channels last.
class ImageLayout {
public:
    /// A blocked layout can be larger than the plain one, which gives 0.
    [[nodiscard]] std::size_t bytes() const;
    bool operator==(const ImageLayout& other) const;

    /// Copies images of these sizes out of this layout, and into it.
    [[nodiscard]] Tensor read(const Dims& dims, const std::byte* from) const;
    void write(const Tensor& images, std::byte* to) const;

private:
    friend class PlannedWindow;
    struct Blocked;
    std::shared_ptr<const Blocked> m_blocked;
};

/// A convolution or a pooling for fixed shapes.
class PlannedWindow {
public:
    struct Request {
        Window window;
        /// Of rank 0 for a pooling, which has no residual and no rectifier.
        Dims filter;
        Pooling::Kind pooling = Pooling::Kind::Maximum;
        ImageLayout input;
        /// Images to add to the result before it is rectified.
        std::optional<ImageLayout> residual;
        /// Unlike the Relu op, this turns NaN into 0.
        bool isRectified = false;
        float ceiling = std::numeric_limits<float>::infinity();
        bool needsPlainResult = false;
        /// A matrix product, whose neighbours are never convolutions.
        bool isProduct = false;
    };

    /// Throws an Error when oneDNN cannot do it.
    explicit PlannedWindow(const Request& request);

    [[nodiscard]] const Request& request() const;
    [[nodiscard]] const ImageLayout& resultLayout() const;
    [[nodiscard]] std::size_t scratchBytes() const;

    /// A convolution needs this before it runs, with a bias.
    void pack(const Filter& filter);
    /// The residual may lie where the result goes, if their layouts are equal.
    void run(const std::byte* input, const std::byte* residual, std::byte* result, std::byte* scratch);

private:
    struct State;
    std::shared_ptr<State> m_state;
};

} // namespace jitscope::kernels::onednn
