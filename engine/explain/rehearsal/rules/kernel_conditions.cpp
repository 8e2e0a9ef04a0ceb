// Attributes and types that a kernel is registered for and still refuses. tests/explain/verdicts/probe_ops.py finds
// them, on a CPU.

#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <array>

namespace jitscope::rehearsal {
namespace {

struct Condition {
    std::string_view ops;
    bool (*refuses)(const Node&);
    /// A clause about the kernel.
    std::string_view reason;
    /// A key of a remedy, or empty.
    std::string_view remedy;
    bool isUnimplemented = false;
    bool isLate = false;
};

DataType typeOf(const Node& node) { return node.attr("T").asType(); }
bool onComplex(const Node& node) { return isComplex(typeOf(node)); }
bool onIntegers(const Node& node) { return isInteger(typeOf(node)); }
bool onHalves(const Node& node) { return isFloating(typeOf(node)) && byteSize(typeOf(node)) == 2; }

bool truncatesBadly(const Node& node) {
    const DataType from = node.attr("SrcT").asType();
    const DataType to = node.attr("DstT").asType();
    // By the bits of the mantissa.
    constexpr std::array order{DataType::BFloat16, DataType::Float16, DataType::Float32, DataType::Float64};
    const bool isPlain = from == to || to == DataType::Bool || (isComplex(from) && !isComplex(to));
    return node.attr("Truncate").isTrue() && !isPlain &&
           (!isFloating(from) || !isFloating(to) || std::ranges::find(order, from) <= std::ranges::find(order, to));
}

constexpr auto conditions = std::to_array<Condition>({
    {"Bitcast",
     [](const Node& node) {
         const DataType to = node.attr("type").asType();
         return typeOf(node) != to && (onComplex(node) || isComplex(to));
     },
     "it reinterprets no complex numbers", "stack-parts", true},
    {"Cast", truncatesBadly, "Truncate=True works only from a float type to one with a shorter mantissa", {}, true},
    {"ClipByValue TensorScatterMin TensorScatterMax Unique UniqueV2 LowerBound UpperBound FloorDiv",
     onComplex,
     "complex numbers have no order",
     {},
     true,
     true},
    {"ConjugateTranspose",
     [](const Node& node) { return onHalves(node) || (!isFloating(typeOf(node)) && !onComplex(node)); },
     "it conjugates only float32, float64 and complex numbers; use tf.transpose without conjugate=True"},
    {"Inv Multinomial", onIntegers, "its kernel works only on floats"},
    {"Round", [](const Node& node) { return !isFloating(typeOf(node)); }, "its kernel works only on real floats"},
    {"ApproximateEqual", [](const Node& node) { return isUnsigned(typeOf(node)); },
     "its kernel takes no unsigned type"},
    {"TensorScatterSub", [](const Node& node) { return typeOf(node) == DataType::Bool; },
     "it cannot subtract booleans"},
    {"LRN LRNGrad NonMaxSuppressionV3", onHalves, "its kernel mixes float32 into 16-bit floats; cast to float32 first"},
    {"NonMaxSuppressionV4",
     [](const Node& node) { return onHalves(node) || !node.attr("pad_to_max_output_size").isTrue(); },
     "it needs float32 boxes and pad_to_max_output_size=True",
     {},
     true},
    {"TridiagonalSolve",
     [](const Node& node) { return node.attr("partial_pivoting").isTrue(); },
     "it does not pivot; pass partial_pivoting=False",
     {},
     true},
    {"MaxPool MaxPoolGrad", [](const Node& node) { return node.attr("padding").asString() == "EXPLICIT"; },
     "it pools with no explicit padding", "pad-before-pool", true},
    {"Dequantize",
     [](const Node& node) {
         return node.attr("mode").asString() != "MIN_COMBINED" || node.attr("narrow_range").isTrue() ||
                node.attr("axis").asInt(-1) != -1;
     },
     "it has only the mode MIN_COMBINED, without narrow_range or axis"},
});

const Condition* conditionOf(const Node& node) {
    static const OpRules<const Condition*> byOp = [] {
        OpRules<const Condition*> table;
        for (const Condition& condition : conditions) {
            table.add(condition.ops, &condition);
        }
        return table;
    }();
    const Condition* condition = byOp.find(node.op);
    return condition != nullptr && condition->refuses(node) ? condition : nullptr;
}

} // namespace

bool hasKernelCondition(const Node& node) { return conditionOf(node) != nullptr; }

void checkKernelConditions(Step& step) {
    if (const Condition* condition = conditionOf(step.node)) {
        step.refuse({codes::kernelRefuses, condition->remedy,
                     concat("has an XLA kernel, which refuses this use with ", typeName(step.in(0).type), ": ",
                            condition->reason, '.'),
                     condition->isUnimplemented, condition->isLate});
    }
}

} // namespace jitscope::rehearsal
