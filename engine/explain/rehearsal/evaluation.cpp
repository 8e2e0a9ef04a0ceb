#include "engine/explain/rehearsal/evaluation.h"

#include "engine/kernels/evaluate.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

bool fitsCells(DataType type) {
    return isInteger(type) || type == DataType::Bool || type == DataType::Float32 || type == DataType::Float64;
}

Tensor tensorOf(const Value& value) {
    std::vector<std::int64_t> sizes;
    std::ranges::transform(value.dims, std::back_inserter(sizes), &Cell::number);
    const Dims dims(sizes);
    if (!isFloating(value.type)) {
        std::vector<std::int64_t> numbers;
        std::ranges::transform(value.cells, std::back_inserter(numbers), &Cell::number);
        return Tensor::ofIntegers(value.type, dims, numbers);
    }
    Tensor tensor(value.type, dims);
    if (value.type == DataType::Float32) {
        std::ranges::transform(value.cells, tensor.mutableData<float>(),
                               [](const Cell& cell) { return static_cast<float>(cell.high); });
    } else {
        std::ranges::transform(value.cells, tensor.mutableData<double>(), &Cell::high);
    }
    return tensor;
}

void setFrom(Value& value, const Tensor& tensor, const Cell& basis) {
    Cells dims;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        dims.push_back(basis.with(static_cast<double>(tensor.dim(axis))));
    }
    Cells cells;
    for (std::int64_t i = 0; i < tensor.size(); ++i) {
        cells.push_back(basis.with(tensor.numberAt(i)));
    }
    if (!value.hasRank || productOf(value.dims).gap || value.boundedDim() != nullptr) {
        value.setDims(std::move(dims));
    }
    value.setCells(std::move(cells));
}

} // namespace

bool evaluate(Step& step, Source source) {
    const auto isUsable = [](const Value* input) { return fitsCells(input->type) && input->isExact(); };
    if (step.inputs.empty() || !std::ranges::all_of(step.inputs, isUsable) ||
        !std::ranges::all_of(step.outputs, fitsCells, &Value::type)) {
        return false;
    }
    Cell basis{.source = source};
    std::vector<Tensor> inputs;
    for (const Value* input : step.inputs) {
        basis = basis.restingOn(input->whole);
        inputs.push_back(tensorOf(*input));
    }
    // Our kernel may stop where XLA clamps.
    const std::optional<std::vector<Tensor>> outputs = kernels::evaluate(step.node, std::move(inputs));
    const auto fits = [](const Tensor& each) { return fitsCells(each.type()) && each.size() <= Value::maxCells; };
    if (!outputs || outputs->size() != step.outputs.size() || !std::ranges::all_of(*outputs, fits)) {
        return false;
    }
    for (std::size_t port = 0; port < outputs->size(); ++port) {
        setFrom(step.outputs[port], (*outputs)[port], basis);
    }
    return true;
}

} // namespace jitscope::rehearsal
