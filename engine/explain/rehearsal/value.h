#pragma once

#include "engine/graph/basics/ids.h"
#include "engine/graph/values/data_type.h"
#include "engine/graph/values/shape.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

/// A rehearsal goes through code as XLA's compiler does, with what the compiler knows in place of each tensor.
namespace jitscope::rehearsal {

/// What keeps a number from being a plain constant, from the mildest to the worst.
enum class Source : std::uint8_t {
    Constant, ///< TensorFlow folds it before XLA sees it.
    Compiler, ///< XLA works it out, perhaps from an argument that TensorFlow then passes as a constant.
    /// A size that depends on the data. XLA knows a lower and an upper bound.
    DynamicSize,
    // XLA knows nothing.
    LostBound,
    Evaluation, ///< An op that XLA does not evaluate while compiling.
    TensorList,
    VariableInControlFlow,
    SavedControlFlow, ///< An argument of a loop or a Case that was traced without XLA.
    LoopResult,
    LoopCarried,
    Effect, ///< Any other stateful op.
    Random,
};

/// Something that XLA will know and we do not. A number that rests on it is a stand-in.
struct Gap {
    enum class Kind : std::uint8_t { None, Shape, Value, Variable, Rule, EarlierFault };

    Kind kind = Kind::None;
    /// The input or variable that the file says too little of, or the op that we cannot follow.
    WrittenId node;

    explicit operator bool() const { return kind != Kind::None; }
    auto operator<=>(const Gap&) const = default;
};

using TrailId = Id<struct TrailTag>;

/// One element of a tensor, or one of its sizes.
struct Cell {
    Source source = Source::Constant;
    /// It comes from an argument that no op needs as a constant, so XLA will not be told its value.
    bool isParameter = false;
    /// Whether XLA knows it at all rests on `gap`, as after a choice between a known and an unknown number.
    bool isDoubtful = false;
    /// It is, or comes from, a bound that XLA has taken as a static size, so it may differ from plain TensorFlow's.
    bool isPadded = false;
    /// It is a static number less a dynamic size.
    bool isRemainder = false;
    Gap gap;
    /// The way from its source, unless it is static.
    TrailId trail;
    double low = 0;
    double high = 0;

    static Cell exactly(double number) { return {.low = number, .high = number}; }
    /// A static number that we lack.
    static Cell standIn(Gap gap, double number, Source source = Source::Constant);

    [[nodiscard]] bool isStatic() const { return source < Source::DynamicSize; }
    [[nodiscard]] bool isBounded() const { return source == Source::DynamicSize; }
    [[nodiscard]] bool isUnknown() const { return source > Source::DynamicSize; }
    /// The value or the upper bound, kept small enough that sums cannot overflow.
    [[nodiscard]] std::int64_t number() const;
    /// The same cell with another value, or with the bounds 0 and `number`.
    [[nodiscard]] Cell with(double number) const;
    /// The same numbers, as unsure as the worse of the two cells.
    [[nodiscard]] Cell restingOn(const Cell& other) const;
    /// The same size, which XLA takes as static at its bound.
    [[nodiscard]] Cell atBound() const;
    /// "4", "<=8", or "?" for a stand-in.
    [[nodiscard]] std::string toString() const;
};

using Cells = std::vector<Cell>;

/// The product of sizes, which is bounded if one of them is.
Cell productOf(std::span<const Cell> sizes);
/// "[<=8,1]"
std::string toString(std::span<const Cell> sizes);

struct Value {
    /// Larger tensors hold data, not sizes, so their elements are not followed one by one.
    static constexpr std::int64_t maxCells = 256;
    static constexpr double standInValue = 2;

    DataType type = DataType::Invalid;
    bool hasRank = false;
    /// Of a tensor list, only its length. Without a rank, one cell that stands for every size.
    Cells dims{Cell()};
    /// Row by row, or empty.
    Cells cells;
    /// The worst of the elements. Its number is a stand-in.
    Cell whole;
    /// What a variable or a tensor list holds. Null for a list that has not been given a shape yet.
    std::shared_ptr<const Value> content;
    /// It is a fill, a repetition or the gradient of a slice that has just been given a dynamic size.
    bool isFreshlySized = false;
    /// XLA can work out bounds of its elements: it has its first dynamic size, and only constants were added since.
    bool hasKnownBounds = false;
    /// Its shape says that a size is dynamic, and XLA has lost track of the size. Only returning it is safe.
    bool hasLostSize = false;
    /// It comes from branches whose static shapes differ, by ops that XLA evaluates when it looks for constants.
    bool followsUnevenBranches = false;
    /// The op that last gave it a dynamic size.
    WrittenId sizedBy;
    /// Where a variable enters the code, or where a TensorArray or a stack is made.
    WrittenId variable;

    [[nodiscard]] int rank() const { return hasRank ? static_cast<int>(dims.size()) : -1; }
    /// An axis may count from the end. One that does not exist has the size 1.
    [[nodiscard]] Cell dim(std::int64_t axis) const;
    /// The first bounded size, or null.
    [[nodiscard]] const Cell* boundedDim() const;
    /// Its elements, followed or not. Empty for a tensor that is large or has no rank.
    [[nodiscard]] Cells elements() const;
    /// Its first element.
    [[nodiscard]] Cell scalar() const { return cells.empty() ? whole : cells.front(); }
    /// Whether each element is a static number that we know.
    [[nodiscard]] bool isExact() const;
    void setDims(Cells sizes);
    /// Also sets `whole`.
    void setCells(Cells elements);
    /// Forgets the elements.
    void setWhole(const Cell& cell);
    [[nodiscard]] std::string shapeText() const { return hasRank ? toString(dims) : "?"; }
};

/// A tensor of that static shape. The sizes that the shape leaves open are stand-ins, which rest on `gap`.
Value valueOfShape(DataType type, const Shape& shape, Gap gap);

/// The ways that numbers take from their sources, as a forest.
class Trails {
public:
    TrailId extended(TrailId trail, WrittenId node);
    /// From the source on.
    [[nodiscard]] std::vector<WrittenId> path(TrailId trail) const;

private:
    struct Link {
        WrittenId node;
        TrailId previous;
    };
    IdVector<TrailId, Link> m_links;
};

} // namespace jitscope::rehearsal
