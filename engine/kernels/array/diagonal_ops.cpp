#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <utility>

namespace jitscope::kernels {
namespace {

/// The diagonals from `lowest` to `highest` of a batch of matrices. Packed, they are rows of one length, the highest
/// first, and the shorter ones are pushed to the left or the right.
class Band {
public:
    /// The first versions of the ops have no input `k`, and mean the main diagonal.
    Band(const Context& context, int kInput) {
        if (kInput < context.inputCount()) {
            const Dims k = context.input(kInput).toDims();
            require(k.rank() == 1 || k.rank() == 2, "k must have one or two elements");
            lowest = k[0];
            highest = k.back();
            require(lowest <= highest && std::in_range<std::int32_t>(lowest) && std::in_range<std::int32_t>(highest),
                    "the diagonals ", k, " are not in order");
        }
        const std::string& align = context.attr("align").asString();
        m_upperToRight = align.starts_with("RIGHT");
        m_lowerToRight = align.ends_with("RIGHT");
    }

    [[nodiscard]] Dims packedDims(const Dims& matrices) const {
        require(matrices.rank() >= 2, "expected matrices, but got the shape ", matrices);
        const std::int64_t rows = matrices[matrices.rank() - 2];
        require((lowest == 0 || lowest > -rows) && (highest == 0 || highest < matrices.back()), "the diagonals ",
                lowest, " to ", highest, " do not lie in matrices of the shape ", matrices);
        const Dims batch = matrices.slice(0, matrices.rank() - 2);
        const std::int64_t longest = lengthOf(std::clamp<std::int64_t>(0, lowest, highest), rows, matrices.back());
        return lowest == highest ? batch + Dims{longest} : batch + Dims{highest - lowest + 1, longest};
    }

    enum class Direction : std::uint8_t { Pack, Unpack };

    void copy(Direction direction, Tensor& to, const Tensor& from) const {
        const Dims matrices = (direction == Direction::Pack ? from : to).dims();
        const Tensor& packed = direction == Direction::Pack ? to : from;
        requireDims(packed, packedDims(matrices), "the diagonals");
        const std::int64_t rows = matrices[matrices.rank() - 2];
        const std::int64_t columns = matrices.back();
        const std::int64_t longest = packed.dims().back();
        const std::int64_t batch = matrices.slice(0, matrices.rank() - 2).count();
        for (std::int64_t k = lowest; k <= highest && !packed.empty(); ++k) {
            const std::int64_t length = lengthOf(k, rows, columns);
            const std::int64_t gap = (k >= 0 ? m_upperToRight : m_lowerToRight) ? longest - length : 0;
            const Layout inPacked{((highest - k) * longest) + gap, {(highest - lowest + 1) * longest, 1}};
            const Layout inMatrix{k >= 0 ? k : -k * columns, {rows * columns, columns + 1}};
            if (direction == Direction::Pack) {
                copyBox({batch, length}, to, inPacked, from, inMatrix);
            } else {
                copyBox({batch, length}, to, inMatrix, from, inPacked);
            }
        }
    }

    std::int64_t lowest = 0;
    std::int64_t highest = 0;

private:
    static std::int64_t lengthOf(std::int64_t k, std::int64_t rows, std::int64_t columns) {
        return k >= 0 ? std::min(rows, columns - k) : std::min(rows + k, columns);
    }

    bool m_upperToRight = false;
    bool m_lowerToRight = false;
};

Tensor filledWithPadding(const Context& context, int paddingInput, const Dims& dims) {
    if (paddingInput >= context.inputCount()) {
        return Tensor::zeros(context.input(0).type(), dims);
    }
    Tensor filled = broadcastTo(context.input(paddingInput).reshaped({}), dims);
    filled.makeExclusive();
    return filled;
}

void matrixDiag(Context& context) {
    const Tensor& packed = context.input(0);
    const Band band(context, 1);
    const int bandAxes = band.lowest == band.highest ? 1 : 2;
    requireMinimumRank(packed, bandAxes, "the diagonals");
    const std::int64_t fewestRows = packed.dims().back() - std::min<std::int64_t>(band.highest, 0);
    const std::int64_t fewestColumns = packed.dims().back() + std::max<std::int64_t>(band.lowest, 0);
    std::int64_t rows = context.inputCount() > 1 ? context.input(2).toInteger() : -1;
    std::int64_t columns = context.inputCount() > 1 ? context.input(3).toInteger() : -1;
    if (rows == -1 && columns == -1) {
        rows = columns = std::max(fewestRows, fewestColumns);
    }
    const Dims matrix{rows == -1 ? fewestRows : rows, columns == -1 ? fewestColumns : columns};
    Tensor result = filledWithPadding(context, 4, packed.dims().slice(0, packed.rank() - bandAxes) + matrix);
    band.copy(Band::Direction::Unpack, result, packed);
    context.setOutput(0, std::move(result));
}

void matrixDiagPart(Context& context) {
    const Band band(context, 1);
    Tensor result = filledWithPadding(context, 2, band.packedDims(context.input(0).dims()));
    band.copy(Band::Direction::Pack, result, context.input(0));
    context.setOutput(0, std::move(result));
}

void matrixSetDiag(Context& context) {
    Tensor result = context.take(0);
    result.makeExclusive();
    Band(context, 2).copy(Band::Direction::Unpack, result, context.input(1));
    context.setOutput(0, std::move(result));
}

void matrixBandPart(Context& context) {
    const Tensor& x = context.input(0);
    requireMinimumRank(x, 2, "the input");
    const std::int64_t rows = x.dim(x.rank() - 2);
    const std::int64_t columns = x.dims().back();
    const std::int64_t below = context.input(1, 0).toInteger();
    const std::int64_t above = context.input(2, 0).toInteger();
    require(below <= rows && above <= columns, "the band is wider than matrices of the shape ", x.dims());
    Tensor inBand = Tensor::zeros(DataType::Bool, {rows, columns});
    bool* flags = inBand.mutableData<bool>();
    for (std::int64_t i = 0; i < inBand.size(); ++i) {
        const std::int64_t k = (i % columns) - (i / columns);
        flags[i] = (below < 0 || -k <= below) && (above < 0 || k <= above);
    }
    context.setOutput(0, select(inBand, x, Tensor::zeros(x.type(), {})));
}

SliceGeometry mainDiagonal(const Dims& dims) { return {{dims.count()}, {0, {dims.count() + 1}}, dims}; }

void diag(Context& context) {
    const Tensor& x = context.input(0);
    requireMinimumRank(x, 1, "the diagonal");
    Tensor result = Tensor::zeros(x.type(), x.dims() + x.dims());
    writeSlice(result, mainDiagonal(x.dims()), x);
    context.setOutput(0, std::move(result));
}

void diagPart(Context& context) {
    const Tensor& x = context.input(0);
    const Dims half = x.dims().slice(x.rank() / 2);
    require(x.rank() > 0 && half + half == x.dims(), "the two halves of the shape ", x.dims(), " must be equal");
    context.setOutput(0, readSlice(x, mainDiagonal(half)));
}

} // namespace

void registerDiagonalOps(Registry& registry) {
    registry.beginFamily("Diagonals");
    registry.add("Diag", types::plain, diag);
    registry.add("DiagPart", types::plain, diagPart);
    registry.add("MatrixBandPart", types::plain, matrixBandPart);
    for (const char* op : {"MatrixDiag", "MatrixDiagV2", "MatrixDiagV3"}) {
        registry.add(op, types::plain, matrixDiag);
    }
    for (const char* op : {"MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3"}) {
        registry.add(op, types::plain, matrixDiagPart);
    }
    for (const char* op : {"MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3"}) {
        registry.add(op, types::plain, matrixSetDiag);
    }
}

} // namespace jitscope::kernels
