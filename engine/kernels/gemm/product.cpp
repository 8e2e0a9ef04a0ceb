#include "engine/kernels/gemm/product.h"

#include "engine/graph/geometry/checks.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/gemm/lanes.h"
#include "engine/kernels/gemm/tiles.h"
#include "engine/kernels/gemm/workspace.h"

#include <algorithm>

namespace jitscope::kernels::gemm {
namespace {

using geometry::divideRoundingUp;

/// A block of either factor takes about a quarter of the second cache.
constexpr std::int64_t blockRows = 24 * tileRows;
constexpr std::int64_t blockColumns = 512;
constexpr std::int64_t multiplicationsPerOperation = 8;

/// The size of the fewest equal parts that are no larger than `most`.
std::int64_t evenShare(std::int64_t count, std::int64_t most) {
    return divideRoundingUp(count, divideRoundingUp(count, most));
}

/// The first part of a long sum brings in the bias and the residual, and the last one rectifies.
Result partOfSum(Result result, bool isFirst, bool isLast) {
    result.bias = isFirst ? result.bias : nullptr;
    result.residual = isFirst ? result.residual : result.first;
    result.isRectified = result.isRectified && isLast;
    return result;
}

/// With 16 registers a strip must stay in the first cache. The larger tiles of AVX-512 can be fed from the second.
std::int64_t stripDepth(std::int64_t depth) { return evenShare(depth, laneCount() == 16 ? 256 : 4096 / stripWidth()); }

/// The rows and columns of the right factor that one strip takes.
struct Part {
    std::int64_t row = 0;
    std::int64_t rows = 0;
    std::int64_t column = 0;
    /// 0 once all have been taken.
    std::int64_t columns = 0;
    /// The rows of the left factor.
    std::int64_t firstLeft = 0;
    std::int64_t leftRows = 0;
};

/// The order in which one thread takes the strips of a product: by blocks of columns, blocks of rows, then depth.
class Walk {
public:
    Walk(const Matrix& a, std::int64_t columns, std::int64_t mostRows)
        : m_a(a), m_columns(columns), m_depth(stripDepth(a.columns)),
          m_rows(evenShare(divideRoundingUp(a.rows, tileRows), mostRows / tileRows) * tileRows) {}

    /// Calls visit(part, next part).
    template <typename Visit> void run(std::int64_t mostColumns, const Visit& visit) const {
        const std::int64_t width = stripWidth();
        Part last;
        for (std::int64_t block = 0; block < m_columns; block += mostColumns) {
            const std::int64_t end = std::min(block + mostColumns, m_columns);
            for (std::int64_t row = 0; row < m_a.rows; row += m_rows) {
                for (std::int64_t k = 0; k < m_a.columns; k += m_depth) {
                    for (std::int64_t column = block; column < end; column += width) {
                        const Part part{k,   std::min(m_depth, m_a.columns - k), column, std::min(width, end - column),
                                        row, std::min(m_rows, m_a.rows - row)};
                        if (last.columns > 0) {
                            visit(last, part);
                        }
                        last = part;
                    }
                }
            }
        }
        visit(last, Part());
    }

private:
    Matrix m_a;
    std::int64_t m_columns;
    std::int64_t m_depth;
    std::int64_t m_rows;
};

Matrix leftOf(const Matrix& a, const Part& part) {
    return a.rowRange(part.firstLeft, part.leftRows).columnRange(part.row, part.rows);
}

Result resultOf(const Result& whole, std::int64_t depth, const Part& part) {
    return partOfSum(whole.from(part.firstLeft, part.column), part.row == 0, part.row + part.rows == depth);
}

void multiplyPackedAlone(const Matrix& a, const float* panels, std::int64_t columns, const Result& result,
                         const float* following) {
    const std::int64_t width = panelWidth();
    const std::int64_t panelStep = a.columns * width;
    const auto runsOf = [&](const float* first, const Part& part) {
        return Runs{first + (part.column * a.columns) + (part.row * width), divideRoundingUp(part.columns, width),
                    part.rows * width, panelStep};
    };
    const Part opening{.rows = stripDepth(a.columns), .columns = std::min(columns, stripWidth())};
    Walk(a, columns, blockRows).run(blockColumns, [&](const Part& part, const Part& next) {
        multiplyStrip({leftOf(a, part), runsOf(panels, part).first, panelStep, part.columns,
                       resultOf(result, a.columns, part),
                       next.columns > 0 ? runsOf(panels, next) : runsOf(following ? following : panels, opening)});
    });
}

/// Turns four rows and eight columns at a time in registers. The columns of `from` are dense, and so are the rows of
/// `to`.
void copyTransposed(const Matrix& from, float* to, std::int64_t toStep) {
    using Half = Lanes<4>;
    using L = Lanes<8>;
    const std::int64_t rows = from.rows / 4 * 4;
    const std::int64_t columns = from.columns / 8 * 8;
    const std::int64_t step = from.columnStep;
    vectorized([=, first = from.first] {
        for (std::int64_t column = 0; column < columns; column += 8) {
            for (std::int64_t row = 0; row < rows; row += 4) {
                const float* in = first + row + (column * step);
                float* out = to + (row * toStep) + column;
                // Four rounds cover one cache line of each of the next eight columns.
                __builtin_prefetch(in + ((8 + (row / 4 % 4)) * step), 0, 2);
                __builtin_prefetch(in + ((12 + (row / 4 % 4)) * step), 0, 2);
                const auto interleave = [step](const float* a, L::Vector& low, L::Vector& high) {
                    const L::Vector x =
                        __builtin_shufflevector(Half::at(a), Half::at(a + (4 * step)), 0, 1, 2, 3, 4, 5, 6, 7);
                    const L::Vector y =
                        __builtin_shufflevector(Half::at(a + step), Half::at(a + (5 * step)), 0, 1, 2, 3, 4, 5, 6, 7);
                    low = __builtin_shufflevector(x, y, 0, 8, 1, 9, 4, 12, 5, 13);
                    high = __builtin_shufflevector(x, y, 2, 10, 3, 11, 6, 14, 7, 15);
                };
                L::Vector low;
                L::Vector high;
                L::Vector otherLow;
                L::Vector otherHigh;
                interleave(in, low, high);
                interleave(in + (2 * step), otherLow, otherHigh);
                L::at(out) = __builtin_shufflevector(low, otherLow, 0, 1, 8, 9, 4, 5, 12, 13);
                L::at(out + toStep) = __builtin_shufflevector(low, otherLow, 2, 3, 10, 11, 6, 7, 14, 15);
                L::at(out + (2 * toStep)) = __builtin_shufflevector(high, otherHigh, 0, 1, 8, 9, 4, 5, 12, 13);
                L::at(out + (3 * toStep)) = __builtin_shufflevector(high, otherHigh, 2, 3, 10, 11, 6, 7, 14, 15);
            }
        }
    });
    for (std::int64_t row = columns < from.columns ? 0 : rows; row < from.rows; ++row) {
        for (std::int64_t column = row < rows ? columns : 0; column < from.columns; ++column) {
            to[(row * toStep) + column] = from.first[row + (column * step)];
        }
    }
}

void copyMatrix(const Matrix& from, float* to, std::int64_t toStep) {
    if (from.rowStep == 1) {
        copyTransposed(from, to, toStep);
        return;
    }
    for (std::int64_t row = 0; row < from.rows; ++row) {
        for (std::int64_t column = 0; column < from.columns; ++column) {
            to[(row * toStep) + column] = from.first[(row * from.rowStep) + (column * from.columnStep)];
        }
    }
}

/// Packs whole panels of a matrix with dense rows, and gives the number of their columns.
std::int64_t packDenseRows(const Matrix& b, float* to, std::int64_t panelStep) {
    const std::int64_t panels = b.columnStep == 1 ? b.columns / panelWidth() : 0;
    withLanes([&]<int Width>() {
        using L = Lanes<Width>;
        L::run([=] {
            constexpr std::int64_t rowsAhead = 8;
            for (std::int64_t row = 0; row < b.rows; ++row) {
                for (std::int64_t panel = 0; panel < panels; ++panel) {
                    const float* in = b.first + (row * b.rowStep) + (panel * 2 * Width);
                    float* out = to + (panel * panelStep) + (row * 2 * Width);
                    __builtin_prefetch(in + (rowsAhead * b.rowStep));
                    L::at(out) = L::at(in);
                    L::at(out + Width) = L::at(in + Width);
                }
            }
        });
    });
    return panels * panelWidth();
}

Runs runsOf(const Matrix& matrix) {
    return matrix.columnStep == 1 ? Runs{matrix.first, matrix.rows, matrix.columns, matrix.rowStep}
                                  : Runs{matrix.first, matrix.columns, matrix.rows, matrix.columnStep};
}

/// Packs one strip at a time, and fetches the next one's elements while it multiplies.
void multiplyAlone(const Matrix& a, const Matrix& b, const Result& result) {
    thread_local Workspace panelSpace;
    thread_local Workspace rowSpace;
    const std::int64_t depth = stripDepth(a.columns);
    // Panels that lie a power of two apart would push each other out of the cache while they are written.
    const std::int64_t panelStep = (depth + 1) * panelWidth();
    float* panels = panelSpace.take(packedSize(depth + 1, stripWidth()));
    const auto rightOf = [&](const Part& part) {
        return b.rowRange(part.row, part.rows).columnRange(part.column, part.columns);
    };
    Matrix left;
    Walk(a, b.columns, 2 * blockRows).run(b.columns, [&](const Part& part, const Part& next) {
        if (part.column == 0) {
            left = leftOf(a, part);
        }
        if (left.columnStep != 1 && left.columns > 1) {
            const std::int64_t step = depth + (panelWidth() / 2);
            float* copy = rowSpace.take(left.rows * step);
            copyMatrix(left, copy, step);
            left = {copy, left.rows, left.columns, step};
        }
        pack(rightOf(part), nullptr, panels, panelStep);
        multiplyStrip(
            {left, panels, panelStep, part.columns, resultOf(result, a.columns, part), runsOf(rightOf(next))});
    });
}

/// Calls part(rows of a, first column, columns, result). Each thread reads all of the smaller factor.
template <typename Share> void share(const Matrix& a, std::int64_t columns, const Result& result, const Share& part) {
    const bool byRows = a.rows > columns;
    const std::int64_t unit = byRows ? tileRows : panelWidth();
    const std::int64_t size = byRows ? a.rows : columns;
    const std::int64_t cost =
        unit * a.columns * std::max(byRows ? columns : a.rows, tileRows) / multiplicationsPerOperation;
    parallelFor(divideRoundingUp(size, unit), cost, [&](std::int64_t begin, std::int64_t end) {
        const std::int64_t first = begin * unit;
        const std::int64_t count = std::min(end * unit, size) - first;
        if (byRows) {
            part(a.rowRange(first, count), 0, columns, result.from(first, 0));
        } else {
            part(a, first, count, result.from(0, first));
        }
    });
}

} // namespace

Result Result::from(std::int64_t row, std::int64_t column) const {
    const std::int64_t offset = (row * rowStep) + column;
    return {first + offset,
            rowStep,
            bias != nullptr ? bias + column : nullptr,
            residual != nullptr ? residual + offset : nullptr,
            isRectified,
            ceiling};
}

std::int64_t panelWidth() { return std::int64_t{2} * laneCount(); }

std::int64_t packedSize(std::int64_t rows, std::int64_t columns) {
    return rows * divideRoundingUp(columns, panelWidth()) * panelWidth();
}

void pack(const Matrix& b, const float* scale, float* to, std::int64_t panelStep) {
    const std::int64_t width = panelWidth();
    const std::int64_t done = packDenseRows(b, to, panelStep);
    for (std::int64_t column = scale != nullptr ? 0 : done; column < b.columns; column += width) {
        float* panel = to + (column / width * panelStep);
        const std::int64_t count = std::min(width, b.columns - column);
        if (column >= done) {
            std::fill_n(panel, count < width ? b.rows * width : 0, 0.F);
            copyMatrix(b.columnRange(column, count), panel, width);
        }
        for (float* row = panel; scale != nullptr && row < panel + (b.rows * width); row += width) {
#pragma omp simd
            for (std::int64_t i = 0; i < count; ++i) {
                row[i] *= scale[column + i];
            }
        }
    }
}

void multiplyPacked(const Matrix& a, const float* panels, std::int64_t columns, const Result& result,
                    const float* following) {
    share(a, columns, result, [&](const Matrix& rows, std::int64_t first, std::int64_t count, const Result& part) {
        multiplyPackedAlone(rows, panels + (first * a.columns), count, part, following);
    });
}

void multiply(const Matrix& a, const Matrix& b, const Result& result) {
    share(a, b.columns, result, [&](const Matrix& rows, std::int64_t first, std::int64_t count, const Result& part) {
        multiplyAlone(rows, b.columnRange(first, count), part);
    });
}

} // namespace jitscope::kernels::gemm
