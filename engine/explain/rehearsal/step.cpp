#include "engine/explain/rehearsal/step.h"

#include <algorithm>

namespace jitscope::rehearsal {

const Value& Step::in(int index) const {
    static const Value nothing = valueOfShape(DataType::Invalid, {}, {Gap::Kind::EarlierFault});
    return index >= 0 && index < inputCount() ? *inputs[static_cast<std::size_t>(index)] : nothing;
}

Value& Step::out(int index) { return index < std::ssize(outputs) ? outputs[static_cast<std::size_t>(index)] : spare; }

bool Step::hasRanks() const { return std::ranges::all_of(inputs, &Value::hasRank); }

const Cell* Step::boundedDim() const {
    for (const Value* input : inputs) {
        if (const Cell* dim = input->boundedDim()) {
            return dim;
        }
    }
    return nullptr;
}

Cell Step::uncomputed() const { return Cell::standIn({Gap::Kind::Rule, id()}, Value::standInValue); }

Cell Step::dynamicSize(const Cell& bound) {
    record.hasDynamicSizes = true;
    record.sizeSources.push_back(id());
    return {.source = Source::DynamicSize, .gap = bound.gap, .high = bound.high};
}

void Step::refuse(Objection objection, const Cell& cause) {
    record.faults.push_back({.node = id(), .objection = std::move(objection), .cause = cause});
}

void Step::doubt(Objection objection, Gap gap, const Cell& cause) {
    if (gap.kind != Gap::Kind::EarlierFault) {
        record.faults.push_back(
            {.kind = Fault::Kind::Doubt, .node = id(), .objection = std::move(objection), .cause = cause, .gap = gap});
    }
}

bool Step::require(bool holds, const Cell& basis, const std::function<Objection()>& objection) {
    const Cell* bounded = basis.isStatic() ? boundedDim() : &basis;
    const bool mayBeABound = basis.isPadded || (basis.gap.kind != Gap::Kind::Shape && record.hasDynamicSizes);
    if (!basis.gap) {
        if (!holds) {
            refuse(objection(), bounded != nullptr ? *bounded : basis);
        }
    } else if (basis.isBounded() || record.branchDepth > 0 || (!holds && mayBeABound)) {
        doubt(objection(), basis.gap, basis);
    }
    return holds;
}

bool Step::requireEqual(const Cell& a, const Cell& b, const std::function<Objection()>& objection) {
    const bool areEqual = a.number() == b.number();
    // Equal stand-ins are the same size, unless they are the bounds of different inputs' sizes.
    if (areEqual && a.gap && b.gap && (a.gap == b.gap || (a.isStatic() && b.isStatic()))) {
        return true;
    }
    return require(areEqual, a.restingOn(b), objection);
}

bool Step::requireEqual(std::span<const Cell> a, std::span<const Cell> b, const std::function<Objection()>& objection) {
    if (a.size() != b.size()) {
        return require(false, productOf(a).restingOn(productOf(b)), objection);
    }
    return std::ranges::equal(a, b, [&](const Cell& x, const Cell& y) { return requireEqual(x, y, objection); });
}

Objection Step::misfit(std::string text) const {
    const auto hasBound = [](const Value* input) { return input->boundedDim() != nullptr || input->whole.isBounded(); };
    if (std::ranges::any_of(inputs, hasBound)) {
        return {codes::dynamicSize, "fixed-count", text + " XLA works with the upper bounds of dynamic sizes."};
    }
    if (record.branchDepth > 0) {
        return {codes::shapeMismatch, "python-branch",
                text + " XLA compiles every branch, even one that is not taken."};
    }
    return {codes::shapeMismatch, {}, std::move(text)};
}

} // namespace jitscope::rehearsal
