#include "engine/jit/ir/builder.h"

#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/geometry/data_format.h"
#include "engine/kernels/core/cast.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

bool isNativeFloat(DataType type) { return type == DataType::Float32 || type == DataType::Float64; }
bool isNumber(DataType type) { return isNativeFloat(type) || isInteger(type); }

/// Whether generated code has this operation for operands of the type.
bool supports(Opcode opcode, DataType type) {
    using enum Opcode;
    if (opcode == Copy || opcode == Select) {
        return byteSize(type) > 0 && byteSize(type) <= sizeof(std::int64_t);
    }
    if (opcode >= Exp && opcode <= Erfc) {
        return type == DataType::Float32;
    }
    if ((opcode >= Floor && opcode <= Sqrt) || opcode == Divide) {
        return isNativeFloat(type);
    }
    if (opcode >= And && opcode <= Xor) {
        return isInteger(type) || type == DataType::Bool;
    }
    return isNumber(type) || (type == DataType::Bool && (opcode == Convert || opcode >= Maximum));
}

/// Whether a BLAS can read the matrices in place: one axis is dense, and the other steps over it.
bool hasDenseAxis(const Operand& matrices) {
    const int rows = matrices.rank() - 2;
    const auto isDense = [&](int inner, int outer) {
        return (matrices.dims[inner] == 1 || matrices.strides[inner] == 1) &&
               (matrices.dims[outer] == 1 || matrices.strides[outer] >= matrices.dims[inner]);
    };
    return isDense(rows + 1, rows) || isDense(rows, rows + 1);
}

/// A large reduction down columns would cross memory once for each vector, and one to a few numbers would keep one
/// thread busy. So they reduce their inner axes first, to these sizes.
Dims firstStageOf(const Dims& from, const Dims& to) {
    constexpr std::int64_t fewestElements = 32'768;
    constexpr std::int64_t fewRows = 8;
    const bool goesDownColumns = to.rank() > 0 && to.back() > 1;
    if (from.count() < fewestElements || (!goesDownColumns && to.count() >= fewRows)) {
        return to;
    }
    const std::int64_t enough = goesDownColumns ? 24 : 1024;
    Dims partial = from;
    for (int axis = from.rank() - 1; axis >= 0 && from.count() / partial.count() < enough; --axis) {
        partial[axis] = to[axis];
    }
    return partial;
}

} // namespace

Operand Builder::addValue(Value::Kind kind, TensorInfo info) {
    Value value{.kind = kind, .info = std::move(info)};
    const Shape& shape = value.info.shape;
    value.isFixed = byteSize(value.info.type) > 0 && shape.rank() <= Dims::maxRank && shape.elementCount() > 0;
    value.dims = value.isFixed ? Dims(shape.dims) : Dims();
    const Dims dims = value.dims;
    return Operand::whole(m_module.values.add(std::move(value)), dims);
}

Operand Builder::addKnown(Value::Kind kind, Tensor tensor) {
    Operand* shared = nullptr;
    if (kind == Value::Kind::Constant && tensor.rank() == 0 && !holdsObjects(tensor.type())) {
        shared = &m_scalars[{tensor.type(), std::string(tensor.toLiteral().content.view)}];
        if (shared->value) {
            return *shared;
        }
    }
    const Operand operand = addValue(kind, {.type = tensor.type(), .shape = tensor.dims().toShape()});
    m_module.values[operand.value].known = std::move(tensor);
    return shared == nullptr ? operand : *shared = operand;
}

Operand Builder::number(DataType type, double value) {
    return addKnown(Value::Kind::Constant, kernels::scalarOf(type, value));
}

void Builder::add(Op op) {
    op.sites = {m_site};
    m_module.ops.push_back(std::move(op));
}

Operand Builder::add(Op op, DataType type, const Dims& dims) {
    expect(dims.count() > 0);
    const Operand result = addValue(Value::Kind::Computed, {.type = type, .shape = dims.toShape()});
    op.outputs = {result.value};
    add(std::move(op));
    return result;
}

Operand Builder::addOnce(Op op, DataType type, const Dims& dims) {
    std::vector key{std::int64_t(op.opcode), std::int64_t(op.combiner), std::int64_t(type), std::int64_t(dims.rank())};
    key.insert(key.end(), dims.begin(), dims.end());
    for (const Operand& input : op.inputs) {
        key.insert(key.end(), {input.value.value(), input.offset});
        key.insert(key.end(), input.dims.begin(), input.dims.end());
        key.insert(key.end(), input.strides.begin(), input.strides.end());
    }
    Operand& result = m_computed[key];
    if (!result.value) {
        result = add(std::move(op), type, dims);
    }
    return result;
}

Operand Builder::apply(Opcode opcode, std::initializer_list<Operand> operands) {
    const DataType type = typeOf(*(operands.end() - 1));
    expect(supports(opcode, type));
    Dims dims;
    for (const Operand& operand : operands) {
        const bool isCondition = opcode == Opcode::Select && &operand == operands.begin();
        expect(typeOf(operand) == (isCondition ? DataType::Bool : type));
        dims = geometry::broadcastDims(dims, operand.dims);
    }
    Op op{.opcode = opcode};
    for (const Operand& operand : operands) {
        op.inputs.push_back(operand.broadcastTo(dims));
    }
    const std::optional<double> last = m_module.uniformNumber(op.inputs.back());
    if ((opcode == Opcode::Multiply || opcode == Opcode::Divide) && last == 1) {
        return op.inputs[0];
    }
    const bool rectifies = (opcode == Opcode::Maximum && last >= 0) ||
                           (opcode == Opcode::Minimum && last >= 0 && isRectified(op.inputs[0]));
    const bool compares = opcode >= Opcode::Equal && opcode <= Opcode::LessEqual;
    const Operand result = addOnce(std::move(op), compares ? DataType::Bool : type, dims);
    m_isRectified[result.value] = rectifies;
    return result;
}

Operand Builder::convert(const Operand& x, DataType type) {
    if (typeOf(x) == type) {
        return x;
    }
    // What a float too large for a narrow integer becomes is the kernel's to say.
    const bool narrows = isFloating(typeOf(x)) && isInteger(type) && type != DataType::Int32 && type != DataType::Int64;
    expect(supports(Opcode::Convert, typeOf(x)) && supports(Opcode::Convert, type) && !narrows);
    return addOnce({.opcode = Opcode::Convert, .inputs = {x}}, type, x.dims);
}

Operand Builder::reduce(Opcode combiner, const Operand& x, const Dims& axes) {
    expect(supports(combiner, typeOf(x)));
    Dims dims = x.dims;
    for (const std::int64_t axis : axes) {
        dims[static_cast<int>(axis)] = 1;
    }
    if (const std::optional<Operand> product =
            combiner == Opcode::Add && dims != x.dims ? sumOverBatch(x, dims) : std::nullopt) {
        return *product;
    }
    const auto reduced = [&](const Operand& from, const Dims& to) {
        return to == from.dims
                   ? from
                   : addOnce({.opcode = Opcode::Reduce, .inputs = {from}, .combiner = combiner}, typeOf(x), to);
    };
    return reduced(reduced(x, firstStageOf(x.dims, dims)), dims);
}

Operand Builder::multiply(const Operand& a, const Operand& b) {
    const auto readable = [&](const Operand& matrices) {
        Operand distinct = matrices;
        for (int axis = 0; axis < matrices.rank() - 2; ++axis) {
            distinct.dims[axis] = matrices.strides[axis] == 0 ? 1 : matrices.dims[axis];
        }
        return hasDenseAxis(matrices) ? matrices : packed(distinct).broadcastTo(matrices.dims);
    };
    const Operand result = add({.opcode = Opcode::Product, .inputs = {readable(a), readable(b)}}, DataType::Float32,
                               a.dims.with(a.rank() - 1, b.dims.back()));
    m_factors.emplace(result.value, std::pair(a, b));
    return result;
}

/// The sum of a batch of products is one product with a longer depth. That is how the gradient of weights comes.
std::optional<Operand> Builder::sumOverBatch(const Operand& x, const Dims& dims) {
    const auto found = m_factors.find(x.value);
    if (found == m_factors.end() || !m_module.covers(x) || x.dims != m_module.values[x.value].dims) {
        return std::nullopt;
    }
    const auto [a, b] = found->second;
    const int rows = x.rank() - 2;
    const std::int64_t depth = b.dims.count() / b.dims.back();
    const std::optional<Operand> left =
        a.permuted(Dims{rows} + geometry::axesFrom(0, rows) + Dims{rows + 1}).reshaped({a.dims[rows], depth});
    const std::optional<Operand> right = b.reshaped({depth, b.dims.back()});
    if (!left || !right || dims != Dims::filled(rows, 1) + x.dims.slice(rows)) {
        return std::nullopt;
    }
    return reshape(multiply(*left, *right), dims);
}

Operand Builder::packed(const Operand& x) { return m_module.covers(x) ? x : apply(Opcode::Copy, {x}); }

Operand Builder::reshape(const Operand& x, const Dims& dims) {
    const std::optional<Operand> view = x.reshaped(dims);
    return view ? *view : *packed(x).reshaped(dims);
}

Operand Builder::assemble(std::vector<Operand> parts, std::vector<Operand> places, const Dims& dims) {
    const DataType type = typeOf(parts[0]);
    expect(supports(Opcode::Copy, type));
    for (std::size_t i = 0; i < parts.size(); ++i) {
        expect(typeOf(parts[i]) == type && parts[i].dims == places[i].dims);
    }
    return add({.opcode = Opcode::Assemble, .inputs = std::move(parts), .places = std::move(places)}, type, dims);
}

Operand Builder::concatenate(std::span<const Operand> parts, int axis) {
    expect(!parts.empty());
    Dims dims = parts[0].dims.with(axis, 0);
    for (const Operand& part : parts) {
        dims[axis] += part.dims[axis];
    }
    std::vector<Operand> places;
    std::int64_t first = 0;
    for (const Operand& part : parts) {
        places.push_back(Operand::whole({}, dims).sliced(axis, first, part.dims[axis]));
        first += part.dims[axis];
    }
    return parts.size() == 1 ? parts[0] : assemble({parts.begin(), parts.end()}, std::move(places), dims);
}

Operand Builder::pad(const Padding& padding, const Operand& filler) {
    const Dims dims = geometry::paddedDims(padding.inner.dims, padding.margins);
    expect(dims.count() > 0);
    const Operand all = Operand::whole({}, dims);
    Operand middle = all;
    for (int axis = 0; axis < dims.rank(); ++axis) {
        middle = middle.sliced(axis, padding.margins.before[axis], padding.inner.dims[axis]);
    }
    const Operand result = assemble({filler.broadcastTo(dims), padding.inner}, {all, middle}, dims);
    if (m_module.uniformNumber(filler) == 0) {
        m_zeroPaddings.emplace(result.value, padding);
    }
    return result;
}

const Builder::Padding* Builder::zeroPaddingOf(const Operand& x) const {
    const auto found = m_zeroPaddings.find(x.value);
    const bool isSame = x.dims == m_module.values[x.value].dims && m_module.covers(x);
    return found != m_zeroPaddings.end() && isSame ? &found->second : nullptr;
}

bool Builder::isRectified(const Operand& x) const {
    const auto found = m_isRectified.find(x.value);
    return found != m_isRectified.end() && found->second;
}

} // namespace jitscope::jit
