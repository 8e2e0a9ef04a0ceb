#pragma once

#include "engine/explain/rehearsal/step.h"

/// What XLA's kernels accept, and what sizes they give. tests/explain/verdicts established it, with TensorFlow 2.19.
namespace jitscope::rehearsal {

/// Judges a node that runs no function, and fills in its outputs. TensorFlow computes one that `isFolded` itself.
void rehearseOp(Step& step, bool isFolded);

/// Whether a kernel may refuse the node for an attribute or a type that its registration allows.
bool hasKernelCondition(const Node& node);
void checkKernelConditions(Step& step);
/// For a node that has an input with a bounded size.
void checkBoundedInputs(Step& step);
/// The same for two bounded sizes of one input.
void checkBoundedPairs(Step& step);

/// Follows a rule for sizes. Notes where the dynamic sizes of the outputs come from, and objects where XLA loses one.
void trackSizes(Step& step);
/// Whether the dynamic sizes of the node's results are new ones.
bool setsSizes(const Step& step);
/// Whether its shape is [<=1].
bool isShortVector(const Value& value);
void requireTrackedSize(Step& step, const Value& value);
/// For a value that XLA tries to evaluate while compiling, though it does not need to know it.
void requireEvaluable(Step& step, const Value& value);

// These say all about their outputs, and cope with inputs that have no rank.
void addPlumbingRules(RuleTable& table);
void addListRules(RuleTable& table);
void addArrayRules(RuleTable& table);

// These give only sizes, and are called only when every input has a rank.
void addMatchingRules(RuleTable& table);
void addSizeRules(RuleTable& table);
void addSliceRules(RuleTable& table);

/// Objects unless XLA knows every element of the input or, with `takesBound`, an upper bound of it.
bool requireConstant(Step& step, int position, bool takesBound);
/// Of a tensor list or an array, and of what is put into it.
void requireSameElements(Step& step, const Value& held, const Value& given);
bool requireEqualParts(Step& step, const Value& lengths);
/// The sizes of an elementwise result, as XLA broadcasts. Only a binary op `adjustsBounds` that differ.
Cells broadcast(Step& step, const Value& a, const Value& b, bool adjustsBounds = true);
/// Sizes that must be equal. One that is bounded on either side is bounded in the result.
Cells matched(Step& step, std::span<const Cell> a, std::span<const Cell> b, std::string_view what);
/// A place in 0 to rank - 1 from an axis that may count from the end, or -1.
int axisOf(const Cell& axis, int rank);

} // namespace jitscope::rehearsal
