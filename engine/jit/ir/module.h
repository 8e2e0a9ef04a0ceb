#pragma once

#include "engine/graph/geometry/padding.h"
#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"
#include "engine/jit/ir/operand.h"
#include "engine/kernels/onednn/library.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <deque>
#include <limits>
#include <memory>
#include <string>
#include <vector>

/// The compiler's own form of a unit, for one set of shapes and constants.
namespace jitscope::jit {

enum class Opcode : std::uint8_t {
    // Element by element. The operands have the result's sizes.
    Copy,
    Convert,
    Abs,
    Negate,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Tanh,
    Erf,
    Erfc,
    Add,
    Subtract,
    Multiply,
    Divide,
    Maximum,
    Minimum,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Select,

    Reduce,      ///< Over the axes that the result has with size 1.
    Assemble,    ///< Copies each input to its place in the result, in order.
    Convolution, ///< Of images, with the filter as the second input and perhaps a residual as the third.
    Pool,
    FilterGradient, ///< Of a convolution by Winograd's algorithm, from its images and the gradient of its result.
    Product,        ///< Of [batch..., rows, depth] and [batch..., depth, columns].
    Kernel,         ///< Calls the op's own kernel.
    Control,        ///< A loop or a branch, whose functions are units of their own.

};

inline bool isElementwise(Opcode opcode) { return opcode <= Opcode::Select; }
std::string_view nameOf(Opcode opcode);

struct Value {
    enum class Kind : std::uint8_t {
        Argument,
        Constant,
        Weight,   ///< Follows from variables that are only read, or what a loop leaves unchanged. Computed again with
                  ///< them.
        Computed, ///< By generated code or a library call.
        Returned, ///< By a kernel, a loop or a branch.
    };

    Kind kind = Kind::Computed;
    TensorInfo info;
    /// Whether it has plain elements, at least one, and sizes that are known now: `dims`.
    bool isFixed = false;
    Dims dims;
    /// Its sizes are those that a variable or the first element of a list had when the unit was compiled.
    bool isAssumed = false;
    /// Of a constant or a weight.
    Tensor known;
};

using SiteId = Id<struct SiteTag>;

/// A node in the place where it runs.
struct Site {
    const Node* node = nullptr;
    /// The inlined call around it.
    SiteId caller;

    std::string_view function;
};

/// What a convolution does to its result before storing it: `affine` in order, then the residual, then the clamp.
struct Epilogue {
    struct Affine {
        /// Add, Subtract or Multiply.
        Opcode opcode;
        /// Known, with an element for each channel.
        Operand perChannel;
    };
    std::vector<Affine> affine;
    bool isRectified = false;
    float ceiling = std::numeric_limits<float>::infinity();
};

struct WindowOp {
    geometry::Window window;
    kernels::onednn::Pooling::Kind pooling = kernels::onednn::Pooling::Kind::Maximum;
    /// A matrix product, run as a convolution so that its weights can be packed.
    bool isProduct = false;
    /// It is the gradient of a convolution by its input, which multiplies no padding.
    bool isGradient = false;
    Epilogue epilogue;

    /// A Pad whose zeros are part of the window's padding, and the window as it slides over the padded images.
    struct AbsorbedPad {
        geometry::Margins margins;
        geometry::Window window;
    };
    std::optional<AbsorbedPad> absorbedPad;
};

struct Op {
    Opcode opcode = Opcode::Copy;
    std::vector<Operand> inputs;
    std::vector<ValueId> outputs;
    /// More than one once it has absorbed other ops.
    std::vector<SiteId> sites;

    /// Of Reduce.
    Opcode combiner = Opcode::Add;
    /// Of Assemble: where each input goes.
    std::vector<Operand> places;
    std::shared_ptr<WindowOp> windowed;
    /// Of Kernel and Control.
    const Node* node = nullptr;
    /// It runs even if nothing reads it.
    bool hasEffects = false;
    /// It gives a variable its new value, and may run as soon as that is known.
    bool isDeferredStore = false;
};

struct Module {
    struct Variable {
        /// The position among the arguments of its handle, or of the value itself.
        std::size_t argument = 0;
        ValueId value;
    };

    std::shared_ptr<const Library> library;
    IdVector<ValueId, Value> values;
    IdVector<SiteId, Site> sites;
    std::vector<ValueId> arguments;
    std::vector<Op> ops;
    /// Each covers its value in order.
    std::vector<Operand> results;

    /// The weights: those that come from the arguments, and the kernel calls that derive the others.
    std::vector<Variable> variables;
    std::vector<Op> derivations;
    /// Nodes that lowering made up.
    std::deque<Node> madeNodes;

    /// The compute ops that became generated code, library calls or constants, and those left to their kernels.
    std::vector<const Node*> compiledNodes;
    std::vector<const Node*> interpretedNodes;

    [[nodiscard]] DataType typeOf(const Operand& operand) const { return values[operand.value].info.type; }
    [[nodiscard]] bool isKnown(const Operand& operand) const { return !!values[operand.value].known; }
    [[nodiscard]] bool isConstant(const Operand& operand) const {
        return values[operand.value].kind == Value::Kind::Constant;
    }
    /// Whether it reads all of its value in order, perhaps under other sizes.
    [[nodiscard]] bool covers(const Operand& operand) const;
    /// The elements that it reads of a tensor that holds its value.
    [[nodiscard]] Tensor read(const Operand& operand, Tensor whole) const;
    [[nodiscard]] Tensor knownTensor(const Operand& operand) const {
        return read(operand, values[operand.value].known);
    }
    /// The number that a constant repeats.
    [[nodiscard]] std::optional<double> uniformNumber(const Operand& operand) const;

    [[nodiscard]] std::string toString() const;
};

/// "convolution with scale, bias, relu"
std::string describe(const Op& op);

} // namespace jitscope::jit
