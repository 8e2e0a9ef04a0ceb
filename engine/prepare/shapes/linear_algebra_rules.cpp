#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>

namespace jitscope::shapes {
namespace {

/// The first input, as matrices.
struct Matrices {
    explicit Matrices(const Site& site)
        : batch(part(site.shape(0), 0, -2)), rows(dimAt(site.shape(0), -2)), columns(dimAt(site.shape(0), -1)) {}

    [[nodiscard]] Shape of(Dims dims) const { return joined(batch, Shape::of(std::move(dims))); }
    /// Of a square matrix.
    [[nodiscard]] Dim side() const { return std::max(rows, columns); }
    [[nodiscard]] Dim shorterSide() const { return std::min(rows, columns); }

    Shape batch;
    Dim rows;
    Dim columns;
};

/// The solutions have a row for each column of the matrix.
void solve(Site& site) {
    const Matrices a(site);
    const Shape batch = part(site.shape(1), 0, -2);
    const bool isSquare = site.node.op != ops::MatrixSolveLs;
    const bool broadcasts = isOneOf(site.node.op, {ops::MatrixTriangularSolve, ops::BandedTriangularSolve});
    const Dim rows = isSquare ? std::max(a.columns, dimAt(site.shape(1), -2)) : a.columns;
    site.out().shape = joined(broadcasts ? broadcastShapes(a.batch, batch) : refined(a.batch, batch),
                              Shape::of({rows, dimAt(site.shape(1), -1)}));
}

void qr(Site& site) {
    const Matrices a(site);
    const Dim inner = site.flag("full_matrices") ? a.rows : a.shorterSide();
    site.out(0).shape = a.of({a.rows, inner});
    site.out(1).shape = a.of({inner, a.columns});
}

void svd(Site& site) {
    const Matrices a(site);
    site.out(0).shape = a.of({a.shorterSide()});
    for (int output = 1; const Dim side : {a.rows, a.columns}) {
        site.out(output++).shape =
            site.flag("compute_uv") ? a.of({side, site.flag("full_matrices") ? side : a.shorterSide()}) : vectorOf(0);
    }
}

void eigenvalues(Site& site) {
    const Matrices a(site);
    site.out(0).shape = a.of({a.side()});
    site.out(1).shape = site.flag("compute_v") ? a.of({a.side(), a.side()}) : vectorOf(0);
}

} // namespace

void addLinearAlgebraRules(RuleTable& table) {
    table.add("CholeskyGrad MatrixSquareRoot MatrixLogarithm Lu", [](Site& site) {
        const Matrices a(site);
        site.out(0).shape = a.of({a.side(), a.side()});
        site.out(1).shape = a.of({a.side()});
    });
    table.add("MatrixDeterminant LogMatrixDeterminant",
              [](Site& site) { site.out(0).shape = site.out(1).shape = Matrices(site).batch; });
    table.add("MatrixSolve MatrixSolveLs MatrixTriangularSolve BandedTriangularSolve", solve);
    table.add("TridiagonalSolve", shapedLike<1>);
    table.add("TridiagonalMatMul", shapedLike<3>);
    table.add("Qr", qr);
    table.add("Svd", svd);
    table.add("Eig SelfAdjointEigV2", eigenvalues);
}

} // namespace jitscope::shapes
