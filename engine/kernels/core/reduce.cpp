#include "engine/kernels/core/reduce.h"

#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/loops.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/row_reductions.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>
#include <cstring>

namespace jitscope::kernels {
namespace {

constexpr std::int64_t scratchBytes = 16384;

/// Reduces the middle axis of [outer, length, inner] in pieces, to [outer, pieces, inner]. Repeating this sums in a
/// tree, which keeps rounding errors small and gives the same result on any number of threads.
class ReductionPass {
public:
    ReductionPass(BinaryOp op, const Tensor& x)
        : m_op(op), m_x(x), m_loop(binaryLoop(op, x.type())), m_length(x.dim(1)),
          m_element(static_cast<std::int64_t>(elementSize(x.type()))), m_rowBytes(x.dim(2) * m_element),
          m_isWide(m_rowBytes >= 256), m_piece(std::min(m_length, m_isWide ? 128 : scratchBytes / m_rowBytes)) {}

    [[nodiscard]] Tensor run() const {
        const std::int64_t pieces = divideRoundingUp(m_length, m_piece);
        Tensor result(m_x.type(), m_x.dims().with(1, pieces));
        std::byte* out = result.mutableBytes();
        const std::int64_t strips = divideRoundingUp(m_rowBytes, stripBytes);
        const std::int64_t cost = m_piece * std::min(m_rowBytes, stripBytes) / m_element;
        parallelFor(m_x.dim(0) * pieces * strips, cost, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t task = begin; task < end; ++task) {
                const std::int64_t target = task / strips;
                const std::int64_t first = target % pieces * m_piece;
                const std::int64_t skipped = task % strips * stripBytes;
                reducePiece(out + (target * m_rowBytes) + skipped,
                            m_x.bytes() + (((target / pieces * m_length) + first) * m_rowBytes) + skipped,
                            std::min(m_piece, m_length - first), std::min(stripBytes, m_rowBytes - skipped));
            }
        });
        return result;
    }

private:
    static constexpr std::int64_t stripBytes = 4096;

    void reducePiece(std::byte* out, const std::byte* in, std::int64_t rows, std::int64_t bytes) const {
        if (m_isWide) {
            std::copy_n(in, bytes, out);
            for (std::int64_t row = 1; row < rows; ++row) {
                m_loop(out, out, in + (row * m_rowBytes), bytes / m_element);
            }
        } else if (m_x.type() == DataType::Float32 && bytes == m_element &&
                   (m_op == BinaryOp::Add || m_op == BinaryOp::Maximum)) {
            vectorized(
                [to = reinterpret_cast<float*>(out), row = reinterpret_cast<const float*>(in), rows,
                 isSum = m_op == BinaryOp::Add] { *to = isSum ? sumOfRow(row, rows) : maximumOfRow(row, rows); });
        } else {
            reduceByHalving(out, in, rows);
        }
    }

    /// Short rows make long loops when one half of them is combined with the other.
    void reduceByHalving(std::byte* out, const std::byte* in, std::int64_t rows) const {
        alignas(64) std::array<std::byte, scratchBytes> scratch;
        for (; rows > 1; in = scratch.data()) {
            const std::int64_t half = rows / 2;
            rows -= half;
            m_loop(scratch.data(), in, in + (rows * m_rowBytes), half * m_x.dim(2));
            if (rows > half) {
                std::memmove(&scratch[half * m_rowBytes], in + (half * m_rowBytes), m_rowBytes);
            }
        }
        std::copy_n(in, m_rowBytes, out);
    }

    BinaryOp m_op;
    const Tensor& m_x;
    BinaryLoop m_loop;
    std::int64_t m_length;
    std::int64_t m_element;
    std::int64_t m_rowBytes;
    bool m_isWide;
    std::int64_t m_piece;
};

/// `kept` is the sizes of `x` with 1 for each reduced axis. Neighbouring axes are reduced together.
Tensor reduceAxes(BinaryOp op, Tensor x, const Dims& kept) {
    const Dims dims = x.dims();
    for (int end = dims.rank(); end > 0; --end) {
        int first = end;
        while (first > 0 && kept[first - 1] == 1) {
            --first;
        }
        x = x.reshaped({dims.slice(0, first).count(), dims.slice(first, end).count(), kept.slice(end).count()});
        while (x.dim(1) > 1) {
            x = ReductionPass(op, x).run();
        }
        end = first;
    }
    return x;
}

double largestFinite(DataType type) {
    switch (type) {
    case DataType::Float16:
        return 65504;
    case DataType::BFloat16:
        return 0x1.FEp127;
    case DataType::Float32:
        return std::numeric_limits<float>::max();
    default:
        return std::numeric_limits<double>::max();
    }
}

Tensor extremeOf(DataType type, bool highest) {
    if (!isInteger(type)) {
        return scalarOf(type, (highest ? 1 : -1) * std::numeric_limits<double>::infinity());
    }
    const std::uint64_t top = ~std::uint64_t{0} >> (64 - (8 * byteSize(type)) + (isUnsigned(type) ? 0 : 1));
    const auto value = static_cast<std::int64_t>(highest ? top : ~top);
    return Tensor::ofIntegers(type, {}, {&value, 1});
}

} // namespace

Tensor reduce(Reduction reduction, const Tensor& x, const Dims& axes, bool keepDims) {
    Dims isReduced = Dims::filled(x.rank(), 0);
    for (const std::int64_t axis : axes) {
        require(isReduced[normalizeAxis(axis, x.rank())]++ == 0, "the axes ", axes, " contain a duplicate");
    }
    Dims kept;
    Dims dims;
    for (int axis = 0; axis < x.rank(); ++axis) {
        kept.append(isReduced[axis] != 0 ? 1 : x.dim(axis));
        if (keepDims || isReduced[axis] == 0) {
            dims.append(kept.back());
        }
    }
    if (x.empty()) {
        return broadcastTo(identityOf(reduction, x.type()), dims);
    }
    const bool isMean = reduction == Reduction::Mean;
    // The sum behind a mean of integers must not wrap.
    const bool needsRoom = isMean && isInteger(x.type()) && x.type() != DataType::UInt64;
    Tensor result = reduceAxes(combinerOf(reduction), needsRoom ? cast(x, DataType::Int64) : inLoopType(x), kept);
    if (isMean) {
        const std::int64_t count = x.size() / result.size();
        result = binary(BinaryOp::Div, std::move(result), static_cast<double>(count));
    }
    return cast(result.reshaped(dims), x.type());
}

BinaryOp combinerOf(Reduction reduction) {
    switch (reduction) {
    case Reduction::Prod:
        return BinaryOp::Mul;
    case Reduction::Max:
        return BinaryOp::Maximum;
    case Reduction::Min:
        return BinaryOp::Minimum;
    case Reduction::All:
        return BinaryOp::LogicalAnd;
    case Reduction::Any:
        return BinaryOp::LogicalOr;
    default:
        return BinaryOp::Add;
    }
}

Tensor identityOf(Reduction reduction, DataType type) {
    switch (reduction) {
    case Reduction::Prod:
    case Reduction::All:
        return scalarOf(type, 1);
    case Reduction::Max:
    case Reduction::Min:
        return extremeOf(type, reduction == Reduction::Min);
    case Reduction::Mean:
        return scalarOf(type, isInteger(type) ? 0 : std::numeric_limits<double>::quiet_NaN());
    default:
        return Tensor::zeros(type, {});
    }
}

Tensor finiteIdentityOf(Reduction reduction, DataType type) {
    if (!isFloating(type) || (reduction != Reduction::Max && reduction != Reduction::Min)) {
        return identityOf(reduction, type);
    }
    return scalarOf(type, (reduction == Reduction::Max ? -1 : 1) * largestFinite(type));
}

} // namespace jitscope::kernels
