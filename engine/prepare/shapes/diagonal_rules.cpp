#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>
#include <utility>

namespace jitscope::shapes {
namespace {

/// The diagonals from `lowest` to `highest`, where 0 is the main one and those above it are positive.
struct Band {
    Dim lowest = 0;
    Dim highest = 0;
};

/// The first version of each op takes no band.
std::optional<Band> bandOf(const Site& site) {
    const std::optional<Dims> given = site.inputCount() > 1 ? site.values(1) : Dims{0};
    if (!given || given->empty() || !std::ranges::all_of(*given, std::in_range<std::int32_t, Dim>)) {
        return std::nullopt;
    }
    return Band{given->front(), given->back()};
}

void takeDiagonals(Site& site) {
    if (const std::optional<Band> band = bandOf(site)) {
        const Dim length = std::min(plus(dimAt(site.shape(0), -2), std::min<Dim>(band->highest, 0)),
                                    plus(dimAt(site.shape(0), -1), -std::max<Dim>(band->lowest, 0)));
        const Dim count = band->highest - band->lowest + 1;
        site.out().shape =
            joined(part(site.shape(0), 0, -2), count == 1 ? vectorOf(length) : Shape::of({count, length}));
    }
}

void makeMatrices(Site& site) {
    const std::optional<Band> band = bandOf(site);
    if (!band) {
        return;
    }
    // A side of -1 is as short as the diagonals allow, and two such sides are equal.
    const Element rows = site.inputCount() > 1 ? site.scalar(2) : -1;
    const Element columns = site.inputCount() > 1 ? site.scalar(3) : -1;
    const Dim fewestRows = plus(dimAt(site.shape(0), -1), -std::min<Dim>(band->highest, 0));
    const Dim fewestColumns = plus(dimAt(site.shape(0), -1), std::max<Dim>(band->lowest, 0));
    Dims sides(2, unknown);
    if (rows == -1 && columns == -1) {
        sides.assign(2, std::max(fewestRows, fewestColumns));
    } else if (rows && columns) {
        sides = {rows == -1 ? fewestRows : *rows, columns == -1 ? fewestColumns : *columns};
    }
    site.out().shape = joined(part(site.shape(0), 0, band->lowest == band->highest ? -1 : -2), Shape::of(sides));
}

} // namespace

void addDiagonalRules(RuleTable& table) {
    table.add("Diag", [](Site& site) { site.out().shape = joined(site.shape(0), site.shape(0)); });
    table.add("DiagPart", [](Site& site) { site.out().shape = part(site.shape(0), 0, site.shape(0).rank() / 2); });
    table.add("MatrixDiag MatrixDiagV2 MatrixDiagV3", makeMatrices);
    table.add("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", takeDiagonals);
    table.add("MatrixBandPart MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", shapedLike<0>);
}

} // namespace jitscope::shapes
