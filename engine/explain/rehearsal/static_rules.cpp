#include "engine/explain/rehearsal/static_rules.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/graph/basics/error.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

enum class View : std::uint8_t {
    Sure,      ///< Stand-ins are unknown.
    Guessed,   ///< They count as they are.
    Stretched, ///< So do they, and every bound is larger.
};

shapes::Element seen(const Cell& cell, View view) {
    // Keeps what divides a size.
    constexpr std::int64_t stretch = 7;
    if (cell.isUnknown() || (cell.gap && view == View::Sure)) {
        return std::nullopt;
    }
    return view == View::Stretched && cell.isBounded() ? std::max<std::int64_t>(cell.number(), 1) * stretch
                                                       : cell.number();
}

Shape shapeOf(const Value& value, View view) {
    Shape shape{.hasRank = value.hasRank};
    for (int axis = 0; axis < value.rank(); ++axis) {
        shape.dims.push_back(seen(value.dim(axis), view).value_or(Shape::unknownDim));
    }
    return shape;
}

TensorInfo infoOf(const Value& value, View view) {
    TensorInfo info{.type = value.type, .shape = shapeOf(value, view)};
    if (value.content) {
        info.heldShape = shapeOf(*value.content, view);
    }
    if (isInteger(value.type) || value.type == DataType::Bool) {
        const Cells cells = value.elements();
        if (info.shape.elementCount() == std::ssize(cells)) {
            info.elements.emplace();
            std::ranges::transform(cells, std::back_inserter(*info.elements),
                                   [&](const Cell& cell) { return seen(cell, view); });
        }
    }
    return info;
}

std::vector<TensorInfo> infosOf(const Step& step, View view) {
    std::vector<TensorInfo> infos;
    infos.reserve(step.inputs.size());
    for (const Value* input : step.inputs) {
        infos.push_back(infoOf(*input, view));
    }
    return infos;
}

/// With `asIntegers`, the rule follows the elements of any type.
std::vector<TensorInfo> applyRule(const Step& step, const std::vector<TensorInfo>& infos, bool asIntegers = false) {
    std::vector<TensorInfo> outputs;
    for (const Value& output : step.outputs) {
        outputs.push_back({.type = asIntegers ? DataType::Int64 : output.type});
    }
    if (const shapes::Rule rule = shapes::allRules().find(step.node.op)) {
        std::vector<const TensorInfo*> inputs;
        std::ranges::transform(infos, std::back_inserter(inputs), [](const TensorInfo& info) { return &info; });
        shapes::Site site{.node = step.node, .inputs = inputs, .outputs = outputs};
        try {
            rule(site);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the node is malformed, so its shapes stay unknown.
        }
    }
    return outputs;
}

/// What the sizes of the outputs can rest on: those of the inputs, and the elements that XLA takes as constants.
Cells basisOf(const Step& step) {
    Cells basis;
    for (const Value* input : step.inputs) {
        const Cells& dims = input->content ? input->content->dims : input->dims;
        basis.insert(basis.end(), dims.begin(), dims.end());
    }
    for (const ConstantInput& constant : constantInputsOf(step.node)) {
        const Value& input = step.in(constant.position);
        basis.insert(basis.end(), input.cells.begin(), input.cells.end());
        basis.push_back(input.whole);
    }
    for (Cell& cell : basis) {
        cell = cell.isUnknown() ? Cell::standIn({Gap::Kind::EarlierFault}, cell.high, Source::Compiler) : cell;
    }
    return basis;
}

/// The first cell that fits, where one with that number counts first.
template <typename Test> const Cell* likeliest(const Cells& basis, std::int64_t number, const Test& fits) {
    auto found = std::ranges::find_if(basis, [&](const Cell& cell) { return fits(cell) && cell.number() == number; });
    found = found == basis.end() ? std::ranges::find_if(basis, fits) : found;
    return found == basis.end() ? nullptr : &*found;
}

} // namespace

void inferSizes(Step& step) {
    const Cells basis = basisOf(step);
    const auto hasGap = [](const Cell& cell) { return static_cast<bool>(cell.gap); };
    const bool isBounded = std::ranges::any_of(basis, &Cell::isBounded);
    const bool isPadded = isBounded || std::ranges::any_of(basis, &Cell::isPadded);
    const bool isFolded = std::ranges::all_of(basis, [](const Cell& cell) { return cell.source == Source::Constant; });
    const std::vector<TensorInfo> sure = applyRule(step, infosOf(step, View::Sure));
    const bool isSettled = std::ranges::all_of(sure, [](const TensorInfo& info) { return info.shape.isFullyKnown(); });
    const std::vector<TensorInfo> guessed =
        isSettled || std::ranges::none_of(basis, hasGap) ? sure : applyRule(step, infosOf(step, View::Guessed));
    const std::vector<TensorInfo> stretched = isBounded ? applyRule(step, infosOf(step, View::Stretched)) : guessed;
    const std::vector<Shape>& recorded = step.node.attrs["_output_shapes"].asList().shapes;

    for (std::size_t port = 0; port < step.outputs.size(); ++port) {
        // The file's shapes are those of plain TensorFlow, which a bound need not equal.
        const Shape known = step.record.hasDynamicSizes || port >= recorded.size()
                                ? sure[port].shape
                                : shapes::refined(sure[port].shape, recorded[port]);
        const Shape shape = shapes::refined(known, guessed[port].shape);
        const auto sizeAt = [&](std::int64_t axis) {
            const std::int64_t number = shapes::dimAt(shape, axis);
            Cell size = Cell::exactly(number < 0 ? valueOfShape({}, {}, {}).dim(0).high : static_cast<double>(number));
            size.source = isFolded ? Source::Constant : Source::Compiler;
            if (shapes::dimAt(known, axis) < 0) {
                const Cell* unsure = likeliest(basis, number, hasGap);
                size.gap = unsure != nullptr ? unsure->gap : step.uncomputed().gap;
                size.isPadded = isPadded;
            }
            if (isBounded && (number < 0 || shapes::dimAt(stretched[port].shape, axis) != number)) {
                size.source = Source::DynamicSize;
                size.trail = likeliest(basis, number, std::mem_fn(&Cell::isBounded))->trail;
            }
            return size;
        };
        Value& output = step.outputs[port];
        if (!shape.hasRank || shape.rank() > shapes::maxRank) {
            output.hasRank = false;
            output.dims = {sizeAt(0)};
            continue;
        }
        Cells dims;
        for (int axis = 0; axis < shape.rank(); ++axis) {
            dims.push_back(sizeAt(axis));
        }
        output.setDims(std::move(dims));
    }
}

void moveCells(Step& step, int first, int end) {
    // The rule moves the positions of the cells in this list.
    Cells all;
    Cell choice;
    std::vector<TensorInfo> infos = infosOf(step, View::Guessed);
    for (int i = 0; i < step.inputCount(); ++i) {
        if (i < first || i >= end) {
            choice = choice.restingOn(step.in(i).whole);
            continue;
        }
        TensorInfo& info = infos[static_cast<std::size_t>(i)];
        const Cells cells = step.in(i).elements();
        if (info.shape.elementCount() != std::ssize(cells)) {
            return;
        }
        info.type = DataType::Int64;
        info.elements.emplace();
        for (const Cell& cell : cells) {
            info.elements->emplace_back(std::ssize(all));
            all.push_back(cell);
        }
    }
    const std::vector<TensorInfo> moved = applyRule(step, infos, true);
    for (std::size_t port = 0; port < moved.size() && choice.isStatic(); ++port) {
        const auto& places = moved[port].elements;
        if (places && !places->empty() && std::ssize(*places) == productOf(step.outputs[port].dims).number() &&
            std::ranges::all_of(*places,
                                [&](shapes::Element place) { return place >= 0 && place < std::ssize(all); })) {
            Cells cells;
            for (const shapes::Element place : *places) {
                cells.push_back(all[static_cast<std::size_t>(*place)].restingOn(choice));
            }
            step.outputs[port].setCells(std::move(cells));
        }
    }
}

void computeCells(Step& step) {
    Cell basis;
    for (const Value* input : step.inputs) {
        basis = basis.restingOn(input->whole);
    }
    const std::vector<TensorInfo> computed = applyRule(step, infosOf(step, View::Guessed));
    for (std::size_t port = 0; port < computed.size() && !basis.isUnknown(); ++port) {
        const auto& numbers = computed[port].elements;
        if (numbers && !numbers->empty() && std::ssize(*numbers) == productOf(step.outputs[port].dims).number() &&
            std::ranges::all_of(*numbers, &shapes::Element::has_value)) {
            Cells cells;
            for (const shapes::Element number : *numbers) {
                cells.push_back(basis.atBound().with(static_cast<double>(*number)));
            }
            step.outputs[port].setCells(std::move(cells));
        }
    }
}

} // namespace jitscope::rehearsal
