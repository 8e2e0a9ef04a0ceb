#pragma once

#include "engine/prepare/draft.h"

#include <optional>
#include <string>
#include <vector>

/// What several of Grappler's rewrites ask of a node, or do to it.
namespace jitscope {

bool isAdd(const Node& node);
bool isAdd(const Draft& draft, DraftId id);
bool isBatchNorm(const Node& node);
/// Enter, Exit and NextIteration.
bool changesFrame(const OpDef& op);
/// An Identity, or an IdentityN of one tensor.
bool isPlainIdentity(const Node& node);
bool isUnaryElementwise(const Node& node);
DataType typeAttr(const Node& node);

/// Whether a node can vanish into its one consumer.
bool isLink(const Draft& draft, DraftId id);

/// A Const that is not fed.
bool isConstant(const Draft& draft, DraftId id);
/// Tools that shrink a graph for display leave big constants without contents.
bool isStripped(const Node& node);
/// Null for any other node, and for a folded constant whose value was not computed.
const Literal* valueOf(const Draft& draft, DraftId id);
/// The number that every element is, if there is one. Stops reading at the first that differs.
std::optional<double> uniformValue(const Literal& value);
std::optional<double> uniformValue(const Draft& draft, DraftId id);
std::optional<std::vector<std::int64_t>> integersOf(const Draft& draft, DraftId id);
/// Nothing for a type other than float32, float64, the integers and bool, and for a number that it cannot hold.
std::optional<Literal> uniformLiteral(DataType type, Shape shape, double value);
AttrMap constantAttrs(Literal value);

/// Whether every dimension is known or a symbol; see isSymbol().
bool isSymbolic(const Shape& shape);
/// Whether two tensors are known to have one shape.
bool haveSameShape(const Draft& draft, Endpoint first, Endpoint second);
/// Forgets what was known of an elementwise node whose operands have changed, and works out its shape again.
void refreshShape(Draft& draft, DraftId id);

/// `attrs` and the attributes of `node` that start with an underscore, such as its scope.
AttrMap withInternalAttrs(const Node& node, const AttrMap& attrs);
/// Changes the op of a node that keeps its type and scope.
void changeOp(Draft& draft, DraftId id, Code rewrite, OpType op);
DraftId addConstant(Draft& draft, DraftId source, Code rewrite, std::string name, Literal value);
/// The node to wait for in place of reading a tensor. One output of a switch needs an Identity for that.
DraftId controlAnchor(Draft& draft, Endpoint tensor, Code rewrite);
/// Gives a node new data inputs, and makes it wait for those that it no longer reads.
void keepInputs(Draft& draft, DraftId id, Code rewrite, std::vector<Endpoint> inputs);
void inheritControls(Draft& draft, DraftId id, DraftId from);

/// "scope/ArithmeticOptimizer/STAGE_name", for a node named "scope/name".
std::string arithmeticName(const Node& node, std::string_view stage);

} // namespace jitscope
