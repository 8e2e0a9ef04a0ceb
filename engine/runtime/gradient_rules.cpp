#include "engine/runtime/gradient_rules.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/cast.h"

#include <numbers>
#include <unordered_map>

namespace jitscope::runtime {
namespace {

using D = const Differentiated&;
using Rules = std::unordered_map<OpType, GradientRule>;

OpType withSuffix(D d, std::string_view suffix) { return OpType(concat(d.node.op, suffix)); }

AttrMap oneAttr(const char* name, AttrValue value) { return AttrMap({{name, std::move(value)}}); }

Symbol constant(Symbol beside, const Tensor& value) {
    Graph& graph = *beside.graph;
    const AttrMap attrs(
        {{"dtype", AttrValue::ofType(value.type())}, {"value", AttrValue::ofTensor(value.toLiteral())}});
    return {&graph, {graph.add({.name = concat("gradient/Const_", graph.size()), .op = ops::Const, .attrs = attrs})}};
}

Symbol number(Symbol like, double value) { return constant(like, kernels::scalarOf(like.type(), value)); }
Symbol index(Symbol beside, std::int32_t value) { return constant(beside, Tensor::scalar(value)); }
Symbol castTo(DataType type, Symbol x) { return addOp(ops::Cast, {x}, oneAttr("DstT", AttrValue::ofType(type))); }
Symbol shape(Symbol x) { return addOp(ops::Shape, {x}); }
Symbol zerosLike(Symbol x) { return addOp(ops::ZerosLike, {x}); }
Symbol square(Symbol x) { return addOp(ops::Square, {x}); }
Symbol sumKeepingDims(Symbol x, Symbol axes) {
    return addOp(ops::Sum, {x, axes}, oneAttr("keep_dims", AttrValue::ofBool(true)));
}

Symbol operator-(Symbol x) { return addOp(ops::Neg, {x}); }
Symbol operator+(Symbol a, Symbol b) { return addOp(ops::AddV2, {a, b}); }
Symbol operator-(Symbol a, Symbol b) { return addOp(ops::Sub, {a, b}); }
Symbol operator*(Symbol a, Symbol b) { return addOp(ops::Mul, {a, b}); }
Symbol operator/(Symbol a, Symbol b) { return addOp(ops::RealDiv, {a, b}); }
Symbol operator+(Symbol a, double b) { return a + number(a, b); }
Symbol operator*(Symbol a, double b) { return a * number(a, b); }

Symbol x(D d) { return d.inputs[0]; }
Symbol y(D d) { return d.outputs[0]; }
Symbol dy(D d) { return d.gradients[0]; }
Symbol oneMinusSquare(D d) { return -square(x(d)) + 1; }

/// Sums the gradients of two operands over the axes along which each was broadcast.
Symbols unbroadcast(D d, Symbol first, Symbol second) {
    const Symbol firstShape = shape(d.inputs[0]);
    const Symbol secondShape = shape(d.inputs[1]);
    const Symbol axes = addOp(ops::BroadcastGradientArgs, {firstShape, secondShape});
    return {addOp(ops::Reshape, {addOp(ops::Sum, {first, axes}), firstShape}),
            addOp(ops::Reshape, {addOp(ops::Sum, {second, axes.output(1)}), secondShape})};
}

/// Sums `gradient` down to the shape of `operand`.
Symbol sumTo(Symbol operand, Symbol gradient) {
    const Symbol axes = addOp(ops::BroadcastGradientArgs, {shape(operand), shape(gradient)});
    return addOp(ops::Reshape, {addOp(ops::Sum, {gradient, axes}), shape(operand)});
}

Symbols chosenBy(D d, OpType comparison) {
    const Symbol first = dy(d) * castTo(y(d).type(), addOp(comparison, d.inputs));
    return unbroadcast(d, first, dy(d) - first);
}

Symbols powGradient(D d) {
    const Symbol exponent = d.inputs[1];
    const Symbol zeros = zerosLike(x(d));
    const Symbol log = addOp(ops::Select, {addOp(ops::Greater, {x(d), zeros}), addOp(ops::Log, {x(d)}), zeros});
    return unbroadcast(d, dy(d) * exponent * addOp(ops::Pow, {x(d), exponent + -1}), dy(d) * y(d) * log);
}

void addElementwise(Rules& rules) {
    rules[ops::Identity] = rules[ops::IdentityN] = rules[ops::Snapshot] = rules[ops::ReadVariableOp] =
        rules[ops::CheckNumerics] = rules[ops::EnsureShape] = [](D d) { return d.gradients; };
    for (const OpType op :
         {ops::StopGradient, ops::ZerosLike, ops::OnesLike, ops::Sign, ops::Floor, ops::Ceil, ops::Round, ops::Rint}) {
        rules[op] = [](D) { return Symbols(); };
    }
    rules[ops::Cast] = [](D d) -> Symbols { return {castTo(x(d).type(), dy(d))}; };
    rules[ops::Neg] = [](D d) -> Symbols { return {-dy(d)}; };
    rules[ops::Abs] = [](D d) -> Symbols { return {dy(d) * addOp(ops::Sign, {x(d)})}; };
    rules[ops::Square] = [](D d) -> Symbols { return {dy(d) * x(d) * 2}; };
    rules[ops::Exp] = [](D d) -> Symbols { return {dy(d) * y(d)}; };
    rules[ops::Expm1] = [](D d) -> Symbols { return {dy(d) * addOp(ops::Exp, {x(d)})}; };
    rules[ops::Log] = [](D d) -> Symbols { return {dy(d) / x(d)}; };
    rules[ops::Log1p] = [](D d) -> Symbols { return {dy(d) / (x(d) + 1)}; };
    rules[ops::Sin] = [](D d) -> Symbols { return {dy(d) * addOp(ops::Cos, {x(d)})}; };
    rules[ops::Cos] = [](D d) -> Symbols { return {-dy(d) * addOp(ops::Sin, {x(d)})}; };
    rules[ops::Tan] = [](D d) -> Symbols { return {dy(d) / square(addOp(ops::Cos, {x(d)}))}; };
    rules[ops::Sinh] = [](D d) -> Symbols { return {dy(d) * addOp(ops::Cosh, {x(d)})}; };
    rules[ops::Cosh] = [](D d) -> Symbols { return {dy(d) * addOp(ops::Sinh, {x(d)})}; };
    rules[ops::Asin] = [](D d) -> Symbols { return {dy(d) * addOp(ops::Rsqrt, {oneMinusSquare(d)})}; };
    rules[ops::Acos] = [](D d) -> Symbols { return {-dy(d) * addOp(ops::Rsqrt, {oneMinusSquare(d)})}; };
    rules[ops::Atan] = [](D d) -> Symbols { return {dy(d) / (square(x(d)) + 1)}; };
    rules[ops::Asinh] = [](D d) -> Symbols { return {dy(d) / addOp(ops::Cosh, {y(d)})}; };
    rules[ops::Acosh] = [](D d) -> Symbols { return {dy(d) / addOp(ops::Sinh, {y(d)})}; };
    rules[ops::Atanh] = [](D d) -> Symbols { return {dy(d) / oneMinusSquare(d)}; };
    rules[ops::Erf] = [](D d) -> Symbols {
        return {dy(d) * addOp(ops::Exp, {-square(x(d))}) * (2 * std::numbers::inv_sqrtpi)};
    };
    for (const OpType op : {ops::Tanh, ops::Sigmoid, ops::Sqrt, ops::Rsqrt, ops::Reciprocal, ops::Inv}) {
        rules[op] = [](D d) -> Symbols {
            return {addOp(d.node.op == ops::Inv ? OpType(ops::ReciprocalGrad) : withSuffix(d, "Grad"), {y(d), dy(d)})};
        };
    }
    for (const OpType op : {ops::Relu, ops::Relu6, ops::LeakyRelu, ops::Softplus, ops::Softsign}) {
        rules[op] = [](D d) -> Symbols { return {addOp(withSuffix(d, "Grad"), {dy(d), x(d)}, d.node.attrs)}; };
    }
    rules[ops::Elu] = rules[ops::Selu] = [](D d) -> Symbols { return {addOp(withSuffix(d, "Grad"), {dy(d), y(d)})}; };

    rules[ops::Add] = rules[ops::AddV2] = [](D d) { return unbroadcast(d, dy(d), dy(d)); };
    rules[ops::AddN] = [](D d) { return Symbols(d.inputs.size(), dy(d)); };
    rules[ops::Sub] = [](D d) { return unbroadcast(d, dy(d), -dy(d)); };
    rules[ops::Mul] = [](D d) { return unbroadcast(d, dy(d) * d.inputs[1], dy(d) * x(d)); };
    rules[ops::Div] = rules[ops::RealDiv] = rules[ops::DivNoNan] = [](D d) {
        const Symbol quotient = addOp(d.node.op, {dy(d), d.inputs[1]});
        return unbroadcast(d, quotient, -quotient * y(d));
    };
    rules[ops::SquaredDifference] = [](D d) {
        const Symbol first = dy(d) * (x(d) - d.inputs[1]) * 2;
        return unbroadcast(d, first, -first);
    };
    rules[ops::Maximum] = [](D d) { return chosenBy(d, ops::GreaterEqual); };
    rules[ops::Minimum] = [](D d) { return chosenBy(d, ops::LessEqual); };
    rules[ops::Pow] = powGradient;
    rules[ops::Select] = rules[ops::SelectV2] = [](D d) -> Symbols {
        const Symbol zeros = zerosLike(dy(d));
        return {{},
                sumTo(d.inputs[1], addOp(d.node.op, {x(d), dy(d), zeros})),
                sumTo(d.inputs[2], addOp(d.node.op, {x(d), zeros, dy(d)}))};
    };
}

/// A result of a reduction, with its reduced axes put back as axes of size 1.
Symbol withKeptDims(D d, Symbol reduced) {
    return addOp(ops::Reshape, {reduced, shape(sumKeepingDims(x(d), d.inputs[1]))});
}
Symbol spread(D d, Symbol reduced) { return addOp(ops::BroadcastTo, {withKeptDims(d, reduced), shape(x(d))}); }

/// Equal extremes share the gradient.
Symbols extremeGradient(D d) {
    const Symbol isExtreme = castTo(x(d).type(), addOp(ops::Equal, {x(d), withKeptDims(d, y(d))}));
    return {isExtreme * withKeptDims(d, dy(d)) / sumKeepingDims(isExtreme, d.inputs[1])};
}

Symbols productGradient(D d) {
    const bool isBatch = d.node.op != ops::MatMul;
    const char* const leftFlag = isBatch ? "adj_x" : "transpose_a";
    const char* const rightFlag = isBatch ? "adj_y" : "transpose_b";
    const auto product = [&](Symbol left, bool flipLeft, Symbol right, bool flipRight) {
        return addOp(isBatch ? ops::BatchMatMulV2 : ops::MatMul, {left, right},
                     AttrMap({{leftFlag, AttrValue::ofBool(flipLeft)}, {rightFlag, AttrValue::ofBool(flipRight)}}));
    };
    const Symbol a = d.inputs[0];
    const Symbol b = d.inputs[1];
    const bool flipA = d.node.attr(leftFlag).isTrue();
    const bool flipB = d.node.attr(rightFlag).isTrue();
    return {sumTo(a, flipA ? product(b, flipB, dy(d), true) : product(dy(d), false, b, !flipB)),
            sumTo(b, flipB ? product(dy(d), true, a, flipA) : product(a, !flipA, dy(d), false))};
}

void addNetwork(Rules& rules) {
    rules[ops::Sum] = [](D d) -> Symbols { return {spread(d, dy(d))}; };
    rules[ops::Mean] = [](D d) -> Symbols {
        const auto size = [](Symbol of) { return castTo(of.type(), addOp(ops::Size, {of})); };
        return {spread(d, dy(d) * size(y(d)) / size(x(d)))};
    };
    rules[ops::Max] = rules[ops::Min] = extremeGradient;
    rules[ops::L2Loss] = [](D d) -> Symbols { return {dy(d) * x(d)}; };
    rules[ops::MatMul] = rules[ops::BatchMatMul] = rules[ops::BatchMatMulV2] = productGradient;
    rules[ops::BiasAdd] = [](D d) -> Symbols { return {dy(d), addOp(ops::BiasAddGrad, {dy(d)}, d.node.attrs)}; };
    rules[ops::Softmax] = [](D d) -> Symbols {
        return {(dy(d) - sumKeepingDims(dy(d) * y(d), index(x(d), -1))) * y(d)};
    };
    rules[ops::LogSoftmax] = [](D d) -> Symbols {
        return {dy(d) - sumKeepingDims(dy(d), index(x(d), -1)) * addOp(ops::Exp, {y(d)})};
    };
    rules[ops::Conv2D] = rules[ops::DepthwiseConv2dNative] = [](D d) -> Symbols {
        const Symbol filter = d.inputs[1];
        return {addOp(withSuffix(d, "BackpropInput"), {shape(x(d)), filter, dy(d)}, d.node.attrs),
                addOp(withSuffix(d, "BackpropFilter"), {x(d), shape(filter), dy(d)}, d.node.attrs)};
    };
    rules[ops::MaxPool] = [](D d) -> Symbols { return {addOp(ops::MaxPoolGrad, {x(d), y(d), dy(d)}, d.node.attrs)}; };
    rules[ops::AvgPool] = [](D d) -> Symbols { return {addOp(ops::AvgPoolGrad, {shape(x(d)), dy(d)}, d.node.attrs)}; };
}

Symbols concatGradient(D d) {
    const bool axisIsFirst = d.node.op == ops::Concat;
    const Symbols parts(d.inputs.begin() + (axisIsFirst ? 1 : 0), d.inputs.end() - (axisIsFirst ? 0 : 1));
    Symbols shapes{castTo(DataType::Int32, axisIsFirst ? d.inputs.front() : d.inputs.back())};
    for (const Symbol part : parts) {
        shapes.push_back(shape(part));
    }
    const Symbol offsets = addOp(ops::ConcatOffset, shapes);
    Symbols gradients(axisIsFirst ? 1 : 0);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        gradients.push_back(addOp(ops::Slice, {dy(d), offsets.output(int(i)), shapes[i + 1]}));
    }
    return gradients;
}

Symbol concatenated(Symbols parts, Symbol axis) {
    parts.push_back(axis);
    return parts.size() == 2 ? parts[0] : addOp(ops::ConcatV2, parts);
}

void addMovement(Rules& rules) {
    rules[ops::Reshape] = rules[ops::Squeeze] =
        rules[ops::ExpandDims] = [](D d) -> Symbols { return {addOp(ops::Reshape, {dy(d), shape(x(d))})}; };
    rules[ops::BroadcastTo] = [](D d) -> Symbols { return {sumTo(x(d), dy(d))}; };
    rules[ops::Fill] = [](D d) -> Symbols { return {{}, sumTo(d.inputs[1], dy(d))}; };
    rules[ops::Transpose] = [](D d) -> Symbols {
        return {addOp(ops::Transpose, {dy(d), addOp(ops::InvertPermutation, {d.inputs[1]})})};
    };
    rules[ops::Reverse] =
        rules[ops::ReverseV2] = [](D d) -> Symbols { return {addOp(d.node.op, {dy(d), d.inputs[1]})}; };
    rules[ops::Concat] = rules[ops::ConcatV2] = concatGradient;
    rules[ops::Split] = [](D d) -> Symbols { return {{}, concatenated(d.gradients, d.inputs[0])}; };
    rules[ops::SplitV] = [](D d) -> Symbols { return {concatenated(d.gradients, d.inputs[2])}; };
    rules[ops::Unpack] = [](D d) -> Symbols {
        return {addOp(ops::Pack, d.gradients, oneAttr("axis", d.node.attr("axis")))};
    };
    rules[ops::Pack] = [](D d) {
        const Symbol parts =
            addOp(ops::Unpack, {dy(d)}, AttrMap({{"num", d.node.attr("N")}, {"axis", d.node.attr("axis")}}));
        Symbols gradients;
        for (std::size_t i = 0; i < d.inputs.size(); ++i) {
            gradients.push_back(parts.output(int(i)));
        }
        return gradients;
    };
    rules[ops::Slice] = [](D d) -> Symbols {
        const Symbol before = castTo(DataType::Int32, d.inputs[1]);
        const Symbol after = shape(x(d)) - shape(dy(d)) - before;
        return {addOp(ops::Pad, {dy(d), addOp(ops::Pack, {before, after}, oneAttr("axis", AttrValue::ofInt(1)))})};
    };
    rules[ops::StridedSlice] = [](D d) -> Symbols {
        const Symbol sizes = castTo(d.inputs[1].type(), shape(x(d)));
        return {addOp(ops::StridedSliceGrad, {sizes, d.inputs[1], d.inputs[2], d.inputs[3], dy(d)}, d.node.attrs)};
    };
    rules[ops::GatherNd] = [](D d) -> Symbols {
        return {addOp(ops::ScatterNd, {d.inputs[1], dy(d), castTo(d.inputs[1].type(), shape(x(d)))})};
    };
}

} // namespace

DataType Symbol::type() const { return baseType(outputType((*graph)[tensor.node], tensor.port)); }

Symbol addOp(OpType op, const Symbols& inputs, AttrMap attrs) {
    Graph& graph = *inputs.at(0).graph;
    const OpDef& def = graph.library().findOp(op);
    std::size_t position = 0;
    for (const ArgDef& arg : def.inputs) {
        // No op that a rule uses has more than one list among its inputs.
        const bool isList = !arg.numberAttr.empty() || !arg.typeListAttr.empty();
        const std::size_t count = isList ? inputs.size() + 1 - def.inputs.size() : 1;
        if (!arg.numberAttr.empty()) {
            attrs.set(arg.numberAttr, AttrValue::ofInt(std::int64_t(count)));
        }
        if (!arg.typeAttr.empty()) {
            attrs.set(arg.typeAttr, AttrValue::ofType(inputs.at(position).type()));
        }
        if (!arg.typeListAttr.empty()) {
            AttrList list;
            for (std::size_t i = 0; i < count; ++i) {
                list.types.push_back(inputs[position + i].type());
            }
            attrs.set(arg.typeListAttr, AttrValue::ofList(std::move(list)));
        }
        position += count;
    }
    Node node{.name = concat("gradient/", op, '_', graph.size()), .op = op, .attrs = std::move(attrs)};
    for (const Symbol input : inputs) {
        node.inputs.push_back(input.tensor);
    }
    return {&graph, {graph.add(std::move(node))}};
}

GradientRule findGradientRule(OpType op) {
    static const Rules rules = [] {
        Rules all;
        addElementwise(all);
        addNetwork(all);
        addMovement(all);
        return all;
    }();
    const auto found = rules.find(op);
    return found == rules.end() ? nullptr : found->second;
}

} // namespace jitscope::runtime
