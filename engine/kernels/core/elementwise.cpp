#include "engine/kernels/core/elementwise.h"

#include "engine/graph/tensors/text_size.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/loops.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace jitscope::kernels {
namespace {

/// A repeated operand is written out into a block of this size, which stays in the first-level cache.
constexpr std::size_t blockBytes = 4096;
/// A call of a loop for each row costs too much for rows shorter than this.
constexpr std::int64_t shortRow = 48;

std::int64_t costOf(UnaryOp op) { return op >= UnaryOp::Exp && op != UnaryOp::Relu && op != UnaryOp::Relu6 ? 5 : 1; }
std::int64_t costOf(BinaryOp op) { return op >= BinaryOp::Pow && op <= BinaryOp::Xlog1py ? 10 : 1; }

bool canHold(const Tensor& operand, DataType type, std::int64_t size) {
    return operand.type() == type && operand.size() == size && operand.isExclusive();
}

/// Applies a loop to operands of which at least one is contiguous along the last axis of `box`.
class BroadcastLoop {
public:
    BroadcastLoop(BinaryOp op, Tensor& result, const Tensor& a, const Tensor& b)
        : m_loop(binaryLoop(op, a.type())), m_cost(costOf(op)), m_element(elementSize(a.type())),
          m_resultElement(elementSize(result.type())), m_out(result.mutableBytes()), m_in{a.bytes(), b.bytes()} {}

    void runFlat(std::int64_t count) const {
        parallelFor(count, m_cost, [&](std::int64_t begin, std::int64_t end) {
            m_loop(out(begin), in(0, begin), in(1, begin), end - begin);
        });
    }

    /// For an operand that is one short row, such as a bias. A block full of copies of it makes the rows long.
    void runTiled(std::int64_t count, std::size_t tiled, std::int64_t period) const {
        alignas(64) std::array<std::byte, blockBytes> block;
        const std::int64_t length = std::min(count, blockLength() / period * period);
        for (std::int64_t i = 0; i < length; i += period) {
            std::copy_n(in(tiled, 0), period * m_element, &block[i * m_element]);
        }
        parallelFor(divideRoundingUp(count, length), length * m_cost, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t i = begin * length; i < end * length; i += length) {
                m_loop(out(i), tiled == 0 ? block.data() : in(0, i), tiled == 1 ? block.data() : in(1, i),
                       std::min(length, count - i));
            }
        });
    }

    void runRows(StridedBox<2> box) const {
        const int last = box.sizes.rank() - 1;
        const std::int64_t row = box.sizes[last];
        const std::int64_t piece = std::min(row, blockLength());
        const std::array<bool, 2> repeats{box.strides[0][last] == 0, box.strides[1][last] == 0};
        const std::int64_t piecesPerRow = divideRoundingUp(row, piece);
        box.sizes[last] = piecesPerRow;
        box.strides[0][last] *= piece;
        box.strides[1][last] *= piece;
        parallelFor(box.sizes.count(), piece * m_cost, [&](std::int64_t begin, std::int64_t end) {
            alignas(64) std::array<std::byte, blockBytes> block;
            const std::byte* inBlock = nullptr;
            StridedWalk<2> walk(box, begin);
            std::int64_t done = (begin / piecesPerRow * row) + (walk.position()[last] * piece);
            for (std::int64_t i = begin; i < end; ++i, walk.advance()) {
                std::array<const std::byte*, 2> operands{in(0, walk.offset(0)), in(1, walk.offset(1))};
                if (repeats[0] || repeats[1]) {
                    const std::byte* element = std::exchange(operands[repeats[0] ? 0 : 1], block.data());
                    if (std::exchange(inBlock, element) != element) {
                        fillElements(m_element, block.data(), element, piece);
                    }
                }
                const std::int64_t length = std::min(piece, row - (walk.position()[last] * piece));
                m_loop(out(done), operands[0], operands[1], length);
                done += length;
            }
        });
    }

private:
    [[nodiscard]] std::int64_t blockLength() const { return static_cast<std::int64_t>(blockBytes / m_element); }
    [[nodiscard]] std::byte* out(std::int64_t index) const { return m_out + (index * m_resultElement); }
    [[nodiscard]] const std::byte* in(std::size_t operand, std::int64_t index) const {
        return m_in[operand] + (index * m_element);
    }

    BinaryLoop m_loop;
    std::int64_t m_cost;
    std::size_t m_element;
    std::size_t m_resultElement;
    std::byte* m_out;
    std::array<const std::byte*, 2> m_in;
};

void combine(BinaryOp op, Tensor& result, const Tensor& a, const Tensor& b) {
    const std::int64_t count = result.size();
    if (count == 0 || (a.size() == count && b.size() == count)) {
        BroadcastLoop(op, result, a, b).runFlat(count);
        return;
    }
    const Dims& dims = result.dims();
    const StridedBox<2> box =
        StridedBox<2>{dims, {broadcastStrides(a.dims(), dims), broadcastStrides(b.dims(), dims)}}.merged(1);
    const std::int64_t row = box.sizes.back();
    const bool isPlain = !holdsObjects(a.type());
    const std::size_t smaller = a.size() < b.size() ? 0 : 1;
    if (isPlain && box.sizes.rank() == 2 && box.strides[smaller][0] == 0 && box.strides[1 - smaller][1] == 1 &&
        row * elementSize(a.type()) <= blockBytes / 4) {
        BroadcastLoop(op, result, a, b).runTiled(count, smaller, row);
    } else if (isPlain && (row >= shortRow || box.sizes.rank() == 1)) {
        BroadcastLoop(op, result, a, b).runRows(box);
    } else {
        BroadcastLoop(op, result, broadcastTo(a, dims), broadcastTo(b, dims)).runFlat(count);
    }
}

/// Models write squares and cubes as powers, and multiplying is many times faster than pow().
std::optional<Tensor> smallPower(Tensor& base, const Tensor& exponent) {
    if (!isFloating(base.type()) || exponent.size() != 1 || exponent.rank() > base.rank()) {
        return std::nullopt;
    }
    if (exponent.numberAt(0) == 2) {
        return unary(UnaryOp::Square, std::move(base));
    }
    if (exponent.numberAt(0) == 3) {
        Tensor square = unary(UnaryOp::Square, base);
        return std::move(square) * std::move(base);
    }
    return std::nullopt;
}

} // namespace

DataType loopType(DataType type) { return type == DataType::Complex64 ? DataType::Complex128 : wideType(type); }

Tensor inLoopType(Tensor tensor) {
    const DataType type = loopType(tensor.type());
    return cast(std::move(tensor), type);
}

Tensor unary(UnaryOp op, Tensor x) {
    const DataType type = x.type();
    const bool givesBool = op >= UnaryOp::IsFinite;
    x = inLoopType(std::move(x));
    const UnaryLoop loop = unaryLoop(op, x.type());
    const DataType resultType = givesBool ? DataType::Bool : x.type();
    Tensor result = canHold(x, resultType, x.size()) ? x : Tensor(resultType, x.dims());
    std::byte* out = result.mutableBytes();
    parallelFor(x.size(), costOf(op), [&](std::int64_t begin, std::int64_t end) {
        loop(out + (begin * elementSize(resultType)), x.bytes() + (begin * elementSize(x.type())), end - begin);
    });
    return givesBool ? result : cast(std::move(result), type);
}

Tensor binary(BinaryOp op, Tensor a, Tensor b) {
    requireSameType(a, b);
    const DataType type = a.type();
    const Dims dims = broadcastDims(a.dims(), b.dims());
    if (loopType(type) != type) {
        a = inLoopType(std::move(a));
        b = inLoopType(std::move(b));
    }
    if (op == BinaryOp::Pow) {
        if (std::optional<Tensor> power = smallPower(a, b)) {
            return cast(std::move(*power), type);
        }
    } else if (op == BinaryOp::LeftShift || op == BinaryOp::RightShift) {
        const auto widest = static_cast<double>((8 * byteSize(type)) - 1);
        b = binary(BinaryOp::Minimum, binary(BinaryOp::Maximum, std::move(b), 0), widest);
    }
    const bool givesBool = op >= BinaryOp::Equal;
    const DataType resultType = givesBool ? DataType::Bool : a.type();
    const std::int64_t size = dims.count();
    if (resultType == DataType::String) {
        checkTextBytes(textBytes(a, size) + textBytes(b, size));
    }
    Tensor result = canHold(a, resultType, size)   ? a.reshaped(dims)
                    : canHold(b, resultType, size) ? b.reshaped(dims)
                                                   : Tensor(resultType, dims);
    combine(op, result, a, b);
    if (givesBool || resultType == type) {
        return result;
    }
    return cast(std::move(result), type);
}

Tensor binary(BinaryOp op, Tensor a, double b) {
    Tensor constant = scalarOf(a.type(), b);
    return binary(op, std::move(a), std::move(constant));
}

Tensor select(const Tensor& condition, const Tensor& whenTrue, const Tensor& whenFalse) {
    requireSameType(whenTrue, whenFalse);
    const Dims dims = broadcastDims(condition.dims(), broadcastDims(whenTrue.dims(), whenFalse.dims()));
    if (condition.size() == 1) {
        return broadcastTo(condition.item<bool>() ? whenTrue : whenFalse, dims);
    }
    const Tensor flags = broadcastTo(condition, dims);
    const Tensor yes = broadcastTo(whenTrue, dims);
    const Tensor no = broadcastTo(whenFalse, dims);
    Tensor result(yes.type(), dims);
    const std::size_t element = elementSize(result.type());
    const auto* chosen = reinterpret_cast<const std::uint8_t*>(flags.data<bool>());
    std::byte* out = result.mutableBytes();
    parallelFor(result.size(), 2, [&](std::int64_t begin, std::int64_t end) {
        if (element == sizeof(float)) {
            vectorized([=, to = reinterpret_cast<float*>(out), a = reinterpret_cast<const float*>(yes.bytes()),
                        b = reinterpret_cast<const float*>(no.bytes())] {
#pragma omp simd
                for (std::int64_t i = begin; i < end; ++i) {
                    const float first = a[i];
                    const float second = b[i];
                    to[i] = chosen[i] != 0 ? first : second;
                }
            });
            return;
        }
        for (std::int64_t i = begin; i < end; ++i) {
            copyElements(yes.type(), out + (i * element), (chosen[i] != 0 ? yes : no).bytes() + (i * element), 1);
        }
    });
    return result;
}

Tensor operator+(Tensor a, Tensor b) { return binary(BinaryOp::Add, std::move(a), std::move(b)); }
Tensor operator-(Tensor a, Tensor b) { return binary(BinaryOp::Sub, std::move(a), std::move(b)); }
Tensor operator*(Tensor a, Tensor b) { return binary(BinaryOp::Mul, std::move(a), std::move(b)); }
Tensor operator/(Tensor a, Tensor b) { return binary(BinaryOp::Div, std::move(a), std::move(b)); }

} // namespace jitscope::kernels
