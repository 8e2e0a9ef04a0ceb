#include "engine/explain/rehearsal/value.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <cmath>

namespace jitscope::rehearsal {

Cell Cell::standIn(Gap gap, double number, Source source) {
    return {.source = source, .gap = gap, .low = number, .high = number};
}

std::int64_t Cell::number() const {
    constexpr double largest = 1e15;
    return std::isnan(high) ? 0 : static_cast<std::int64_t>(std::clamp(high, -largest, largest));
}

Cell Cell::with(double number) const {
    Cell cell = *this;
    cell.high = number;
    cell.low = isStatic() ? number : 0;
    return cell;
}

Cell Cell::restingOn(const Cell& other) const {
    Cell cell = *this;
    if (other.source > source) {
        cell.source = other.source;
        cell.trail = other.trail;
    }
    cell.isParameter |= other.isParameter;
    cell.isDoubtful |= other.isDoubtful;
    cell.isPadded |= other.isPadded;
    cell.gap = gap && other.gap.kind != Gap::Kind::EarlierFault ? gap : other.gap;
    return cell;
}

Cell Cell::atBound() const {
    Cell cell = isStatic() ? *this : standIn(gap, high, Source::Compiler);
    cell.isPadded |= !isStatic();
    return cell;
}

std::string Cell::toString() const { return concat(isStatic() ? "" : "<=", gap ? "?" : std::to_string(number())); }

Cell productOf(std::span<const Cell> sizes) {
    Cell product = Cell::exactly(1);
    for (const Cell& size : sizes) {
        product = product.restingOn(size).with(product.high * size.high);
    }
    return product;
}

std::string toString(std::span<const Cell> sizes) {
    std::vector<std::string> texts;
    std::ranges::transform(sizes, std::back_inserter(texts), &Cell::toString);
    return concat('[', join(texts, ","), ']');
}

Cell Value::dim(std::int64_t axis) const {
    if (!hasRank) {
        return dims.front();
    }
    axis += axis < 0 ? rank() : 0;
    return axis >= 0 && axis < rank() ? dims[static_cast<std::size_t>(axis)] : Cell::exactly(1);
}

const Cell* Value::boundedDim() const {
    const auto found = std::ranges::find_if(dims, &Cell::isBounded);
    return found == dims.end() ? nullptr : &*found;
}

Cells Value::elements() const {
    if (!cells.empty() || !hasRank) {
        return cells;
    }
    const std::int64_t count = productOf(dims).number();
    return count > 0 && count <= maxCells ? Cells(static_cast<std::size_t>(count), whole) : Cells();
}

bool Value::isExact() const {
    const Cell count = productOf(dims);
    return hasRank && count.isStatic() && !count.gap && whole.isStatic() && !whole.gap &&
           std::ssize(cells) == count.number();
}

void Value::setDims(Cells sizes) {
    // TensorFlow's own limit.
    constexpr std::size_t maxRank = 254;
    hasRank = sizes.size() <= maxRank;
    dims = hasRank ? std::move(sizes) : Cells{Cell::standIn({Gap::Kind::EarlierFault}, standInValue)};
    for (Cell& size : dims) {
        size.isParameter = size.isDoubtful = size.isRemainder = false;
        if (size.isUnknown()) {
            size = Cell::standIn({Gap::Kind::EarlierFault}, standInValue, Source::Compiler);
        }
        size = size.with(static_cast<double>(std::max<std::int64_t>(size.number(), 0)));
    }
}

void Value::setCells(Cells elements) {
    cells = std::move(elements);
    whole = cells.empty() ? Cell() : cells.front();
    for (const Cell& cell : cells) {
        whole = whole.restingOn(cell);
    }
}

void Value::setWhole(const Cell& cell) {
    cells.clear();
    whole = cell;
}

Value valueOfShape(DataType type, const Shape& shape, Gap gap) {
    // Large enough for any stack of windows, and a multiple of the usual strides and head counts.
    constexpr double rows = 480;
    constexpr double others = 960;
    Value value{.type = type,
                .dims = {Cell::standIn(gap, rows)},
                .whole = Cell::standIn(gap, Value::standInValue, Source::Compiler)};
    if (shape.hasRank) {
        Cells dims;
        for (const std::int64_t size : shape.dims) {
            dims.push_back(size >= 0 ? Cell::exactly(static_cast<double>(size))
                                     : Cell::standIn(gap, dims.empty() ? rows : others));
        }
        value.setDims(std::move(dims));
    }
    return value;
}

TrailId Trails::extended(TrailId trail, WrittenId node) {
    if (trail && m_links[trail].node == node) {
        return trail;
    }
    if (const TrailId last(std::ssize(m_links) - 1);
        last && m_links[last].node == node && m_links[last].previous == trail) {
        return last;
    }
    return m_links.add({node, trail});
}

std::vector<WrittenId> Trails::path(TrailId trail) const {
    std::vector<WrittenId> nodes;
    for (; trail; trail = m_links[trail].previous) {
        if (m_links[trail].node) {
            nodes.push_back(m_links[trail].node);
        }
    }
    std::ranges::reverse(nodes);
    return nodes;
}

} // namespace jitscope::rehearsal
