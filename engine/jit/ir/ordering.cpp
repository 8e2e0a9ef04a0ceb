#include "engine/jit/ir/ordering.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

enum class Side : std::uint8_t { Before, At, After };

/// Where a stage runs, by the place of a stage that stays.
struct Place {
    std::size_t anchor = 0;
    Side side = Side::At;
    std::size_t own = 0;
    auto operator<=>(const Place&) const = default;
};

bool expands(const Module& module, const Op& op) {
    return (op.opcode == Opcode::Product || op.opcode == Opcode::FilterGradient) &&
           module.values[op.outputs[0]].dims.count() > op.inputs[0].dims.count() + op.inputs[1].dims.count();
}

void hoistStores(const Module& module, const std::vector<Stage>& stages, std::vector<Place>& places) {
    // The stage that made a value, or the last one that used a handle.
    IdVector<ValueId, std::size_t> lastTouch(module.values.size());
    std::size_t lastUnknownAccess = 0;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        for (const std::size_t index : stages[stage].ops) {
            const Op& op = module.ops[index];
            if (op.isDeferredStore) {
                places[stage] = {
                    std::max({lastUnknownAccess, lastTouch[op.inputs[0].value], lastTouch[op.inputs[1].value]}),
                    Side::After, stage};
            }
            lastUnknownAccess = op.opcode == Opcode::Control ? stage : lastUnknownAccess;
            for (const Operand& input : op.inputs) {
                if (module.typeOf(input) == DataType::Resource) {
                    (module.values[input.value].kind == Value::Kind::Argument ? lastTouch[input.value]
                                                                              : lastUnknownAccess) = stage;
                }
            }
            for (const ValueId output : op.outputs) {
                lastTouch[output] = stage;
            }
        }
    }
}

void sinkProducts(const Module& module, const std::vector<Stage>& stages, std::vector<Place>& places) {
    IdVector<ValueId, std::optional<std::size_t>> firstRead(module.values.size());
    for (std::size_t stage = stages.size(); stage-- > 0;) {
        const Op& last = module.ops[stages[stage].ops.back()];
        if (expands(module, last)) {
            places[stage] = {firstRead[last.outputs[0]].value_or(stage), Side::Before, stage};
        }
        for (const std::size_t index : stages[stage].ops) {
            for (const Operand& input : module.ops[index].inputs) {
                firstRead[input.value] = std::min(firstRead[input.value].value_or(stages.size()), places[stage].anchor);
            }
        }
    }
}

} // namespace

std::vector<Stage> shortenLifetimes(const Module& module, std::vector<Stage> stages) {
    std::vector<Place> places;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        places.push_back({stage, Side::At, stage});
    }
    hoistStores(module, stages, places);
    sinkProducts(module, stages, places);
    std::ranges::sort(places);
    std::vector<Stage> ordered;
    std::ranges::transform(places, std::back_inserter(ordered),
                           [&](const Place& place) { return std::move(stages[place.own]); });
    return ordered;
}

} // namespace jitscope::jit
