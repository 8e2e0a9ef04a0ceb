#pragma once

#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/ops/op_rules.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

/// What the shape rules of all op families share. A rule may be given any node, however malformed, and leaves unknown
/// what it cannot work out, by returning or by throwing an Error. Grappler's rewrites depend on what TensorFlow infers,
/// so a rule should know no more than that.
namespace jitscope::shapes {

using geometry::broadcastShapes;

using Dim = std::int64_t;
using Dims = std::vector<Dim>;
using Element = std::optional<std::int64_t>;
using Elements = std::vector<Element>;

inline constexpr Dim unknown = Shape::unknownDim;
/// Larger tensors hold data, not shapes, so their elements are not followed.
inline constexpr Dim maxElements = 256;
/// TensorFlow's own limit.
inline constexpr Dim maxRank = 254;

/// One node for its rule to fill in. The outputs start with their types.
struct Site {
    const Node& node;
    std::span<const TensorInfo* const> inputs;
    std::span<TensorInfo> outputs;
    /// Takes the writes to an output that does not exist.
    TensorInfo spare;

    [[nodiscard]] int inputCount() const { return static_cast<int>(inputs.size()); }
    [[nodiscard]] int outputCount() const { return static_cast<int>(outputs.size()); }
    [[nodiscard]] const TensorInfo& in(int index) const;
    [[nodiscard]] const Shape& shape(int index) const { return in(index).shape; }
    TensorInfo& out(int index = 0);

    /// The value of an input of one element.
    [[nodiscard]] Element scalar(int index) const;
    /// The values of an input, if all are known.
    [[nodiscard]] std::optional<Dims> values(int index) const;
    /// An input that is itself a shape, as far as it is known.
    [[nodiscard]] Shape asShape(int index) const;
    [[nodiscard]] const Dims& ints(std::string_view attr) const { return node.attr(attr).asList().ints; }
    [[nodiscard]] bool flag(std::string_view attr) const { return node.attr(attr).isTrue(); }
};

using Rule = void (*)(Site&);
using RuleTable = OpRules<Rule>;

void addArrayRules(RuleTable& table);
void addDataRules(RuleTable& table);
void addDiagonalRules(RuleTable& table);
void addGpuRules(RuleTable& table);
void addImageRules(RuleTable& table);
void addLinearAlgebraRules(RuleTable& table);
void addMathRules(RuleTable& table);
void addNetworkRules(RuleTable& table);
void addSliceRules(RuleTable& table);
void addSparseRules(RuleTable& table);
void addStateRules(RuleTable& table);
void addXlaRules(RuleTable& table);
const RuleTable& allRules();

/// The output has the shape of one input, or the shape that one input holds.
template <int Input> void shapedLike(Site& site) { site.out().shape = site.shape(Input); }
template <int Input> void shapedBy(Site& site) { site.out().shape = site.asShape(Input); }

void allScalars(Site& site);
/// For the output of an op whose shape only its data can tell.
inline void dependsOnData(Site& /*site*/) {}

// Arithmetic on dimensions. Unknown, negative and overflowing results are unknown.
Dim plus(Dim dim, std::int64_t amount);
Dim sum(Dim a, Dim b);
Dim times(Dim a, Dim b);
Dim over(Dim dim, Dim divisor);
Dim productOf(std::span<const Dim> dims);

/// Unknown for an unknown or impossible rank.
Shape unknownOfRank(Dim rank);
inline Shape vectorOf(Dim length) { return Shape::of({length}); }
/// The shape itself if it has that rank, else only the rank.
Shape withRank(const Shape& shape, int rank);
/// The dimension at an index that may count from the end.
Dim dimAt(const Shape& shape, std::int64_t index);
/// A place in 0 to rank - 1, from an index that may count from the end.
std::optional<std::size_t> axisIn(Element axis, int rank);
/// The dimensions from `first` up to `end`, which may count from the end. Unknown if they do not exist.
Shape part(const Shape& shape, std::int64_t first, std::optional<std::int64_t> end = {});
Shape joined(const Shape& front, const Shape& back);
/// All that either says about one tensor. Where they disagree, `preferred` counts.
Shape refined(const Shape& preferred, const Shape& other);
/// What holds for a tensor that has one of two shapes.
Shape common(const Shape& a, const Shape& b);

/// The elements of a small tensor with a known shape, each unknown if nothing is known of them.
std::optional<Elements> elementsOf(const TensorInfo& tensor);
/// Makes the output a vector of these dimensions.
void setDims(TensorInfo& output, const Shape& shape);

} // namespace jitscope::shapes
