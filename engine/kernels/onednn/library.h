#pragma once

#include "engine/graph/geometry/window.h"
#include "engine/graph/tensors/tensor.h"

#include <memory>

/// All that is asked of oneDNN. Tensors are float32 with the channels last, their shapes have been checked, and the
/// window suits(). Each object keeps the primitive of its last call, and what it packed for it.
namespace jitscope::kernels::onednn {

using geometry::Window;

/// oneDNN computes offsets in 32 bits, and takes no empty tensors.
bool suits(const Window& window);

/// The sizes of c = a b, where c is rows x columns and the sum has `depth` terms. A transposed operand is stored so.
struct ProductShape {
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t depth;
    bool transposesA;
    bool transposesB;
    bool operator==(const ProductShape&) const = default;
};

/// A matrix inside a larger buffer. Along one axis its elements are neighbours.
struct Matrix {
    const float* first;
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t rowStep;
    std::int64_t columnStep;
};
void multiply(const Matrix& a, const Matrix& b, float* c);

/// The weights of a convolution. With fewer input channels than the images have, the channels form groups.
struct Filter {
    /// [spatial axes..., input channels, output channels]
    Tensor weights;
    /// Optional, with an entry for each output channel: output = convolution * scale + bias.
    Tensor scale;
    Tensor bias;
    /// The elements are stored with the last two axes swapped.
    bool isTransposed = false;
};

struct Plan;

class BatchProduct {
public:
    /// Both operands hold `batch` matrices.
    Tensor multiply(std::int64_t batch, const ProductShape& shape, const Tensor& a, const Tensor& b);

private:
    struct Kept;
    std::shared_ptr<Kept> m_kept;
};

class Convolution {
public:
    Tensor forward(const Window& window, const Tensor& images, const Filter& filter);
    Tensor inputGradient(const Window& window, const Tensor& weights, const Tensor& gradient);
    Tensor filterGradient(const Window& window, const Tensor& images, const Dims& filter, const Tensor& gradient);

private:
    std::shared_ptr<Plan> m_plan;
};

class Pooling {
public:
    /// An average leaves the padding out of its count.
    enum class Kind : std::uint8_t { Maximum, Average };

    explicit Pooling(Kind kind) : m_kind(kind) {}
    Tensor forward(const Window& window, const Tensor& images);
    /// An average needs no images.
    Tensor inputGradient(const Window& window, const Tensor& images, const Tensor& gradient);

private:
    Kind m_kind;
    std::shared_ptr<Plan> m_plan;
};

} // namespace jitscope::kernels::onednn
