#include "engine/runtime/gradient_rules.h"

#include "engine/graph/structure/signature.h"
#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"

#include <map>
#include <numbers>

namespace jitscope::runtime {
namespace {

using D = const Differentiated&;
using Rules = std::map<std::string_view, GradientRule>;

AttrMap oneAttr(const char* name, AttrValue value) { return AttrMap({{name, std::move(value)}}); }

Symbol constant(Symbol beside, const Tensor& value) {
    Graph& graph = *beside.graph;
    const AttrMap attrs(
        {{"dtype", AttrValue::ofType(value.type())}, {"value", AttrValue::ofTensor(value.toLiteral())}});
    return {&graph, {graph.add({.name = concat("gradient/Const_", graph.size()), .op = "Const", .attrs = attrs})}};
}

Symbol number(Symbol like, double value) { return constant(like, kernels::scalarOf(like.type(), value)); }
Symbol index(Symbol beside, std::int32_t value) { return constant(beside, Tensor::scalar(value)); }
Symbol castTo(DataType type, Symbol x) { return addOp("Cast", {x}, oneAttr("DstT", AttrValue::ofType(type))); }
Symbol shape(Symbol x) { return addOp("Shape", {x}); }
Symbol zerosLike(Symbol x) { return addOp("ZerosLike", {x}); }
Symbol square(Symbol x) { return addOp("Square", {x}); }
Symbol sumKeepingDims(Symbol x, Symbol axes) {
    return addOp("Sum", {x, axes}, oneAttr("keep_dims", AttrValue::ofBool(true)));
}

Symbol operator-(Symbol x) { return addOp("Neg", {x}); }
Symbol operator+(Symbol a, Symbol b) { return addOp("AddV2", {a, b}); }
Symbol operator-(Symbol a, Symbol b) { return addOp("Sub", {a, b}); }
Symbol operator*(Symbol a, Symbol b) { return addOp("Mul", {a, b}); }
Symbol operator/(Symbol a, Symbol b) { return addOp("RealDiv", {a, b}); }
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
    const Symbol axes = addOp("BroadcastGradientArgs", {firstShape, secondShape});
    return {addOp("Reshape", {addOp("Sum", {first, axes}), firstShape}),
            addOp("Reshape", {addOp("Sum", {second, axes.output(1)}), secondShape})};
}

/// Sums `gradient` down to the shape of `operand`.
Symbol sumTo(Symbol operand, Symbol gradient) {
    const Symbol axes = addOp("BroadcastGradientArgs", {shape(operand), shape(gradient)});
    return addOp("Reshape", {addOp("Sum", {gradient, axes}), shape(operand)});
}

Symbols chosenBy(D d, const char* comparison) {
    const Symbol first = dy(d) * castTo(y(d).type(), addOp(comparison, d.inputs));
    return unbroadcast(d, first, dy(d) - first);
}

Symbols powGradient(D d) {
    const Symbol exponent = d.inputs[1];
    const Symbol zeros = zerosLike(x(d));
    const Symbol log = addOp("Select", {addOp("Greater", {x(d), zeros}), addOp("Log", {x(d)}), zeros});
    return unbroadcast(d, dy(d) * exponent * addOp("Pow", {x(d), exponent + -1}), dy(d) * y(d) * log);
}

void addElementwise(Rules& rules) {
    rules["Identity"] = rules["IdentityN"] = rules["Snapshot"] = rules["ReadVariableOp"] = rules["CheckNumerics"] =
        rules["EnsureShape"] = [](D d) { return d.gradients; };
    for (const char* op : {"StopGradient", "ZerosLike", "OnesLike", "Sign", "Floor", "Ceil", "Round", "Rint"}) {
        rules[op] = [](D) { return Symbols(); };
    }
    rules["Cast"] = [](D d) -> Symbols { return {castTo(x(d).type(), dy(d))}; };
    rules["Neg"] = [](D d) -> Symbols { return {-dy(d)}; };
    rules["Abs"] = [](D d) -> Symbols { return {dy(d) * addOp("Sign", {x(d)})}; };
    rules["Square"] = [](D d) -> Symbols { return {dy(d) * x(d) * 2}; };
    rules["Exp"] = [](D d) -> Symbols { return {dy(d) * y(d)}; };
    rules["Expm1"] = [](D d) -> Symbols { return {dy(d) * addOp("Exp", {x(d)})}; };
    rules["Log"] = [](D d) -> Symbols { return {dy(d) / x(d)}; };
    rules["Log1p"] = [](D d) -> Symbols { return {dy(d) / (x(d) + 1)}; };
    rules["Sin"] = [](D d) -> Symbols { return {dy(d) * addOp("Cos", {x(d)})}; };
    rules["Cos"] = [](D d) -> Symbols { return {-dy(d) * addOp("Sin", {x(d)})}; };
    rules["Tan"] = [](D d) -> Symbols { return {dy(d) / square(addOp("Cos", {x(d)}))}; };
    rules["Sinh"] = [](D d) -> Symbols { return {dy(d) * addOp("Cosh", {x(d)})}; };
    rules["Cosh"] = [](D d) -> Symbols { return {dy(d) * addOp("Sinh", {x(d)})}; };
    rules["Asin"] = [](D d) -> Symbols { return {dy(d) * addOp("Rsqrt", {oneMinusSquare(d)})}; };
    rules["Acos"] = [](D d) -> Symbols { return {-dy(d) * addOp("Rsqrt", {oneMinusSquare(d)})}; };
    rules["Atan"] = [](D d) -> Symbols { return {dy(d) / (square(x(d)) + 1)}; };
    rules["Asinh"] = [](D d) -> Symbols { return {dy(d) / addOp("Cosh", {y(d)})}; };
    rules["Acosh"] = [](D d) -> Symbols { return {dy(d) / addOp("Sinh", {y(d)})}; };
    rules["Atanh"] = [](D d) -> Symbols { return {dy(d) / oneMinusSquare(d)}; };
    rules["Erf"] = [](D d) -> Symbols {
        return {dy(d) * addOp("Exp", {-square(x(d))}) * (2 * std::numbers::inv_sqrtpi)};
    };
    for (const char* op : {"Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Reciprocal", "Inv"}) {
        rules[op] = [](D d) -> Symbols {
            return {addOp(d.node.op == "Inv" ? "ReciprocalGrad" : d.node.op + "Grad", {y(d), dy(d)})};
        };
    }
    for (const char* op : {"Relu", "Relu6", "LeakyRelu", "Softplus", "Softsign"}) {
        rules[op] = [](D d) -> Symbols { return {addOp(d.node.op + "Grad", {dy(d), x(d)}, d.node.attrs)}; };
    }
    rules["Elu"] = rules["Selu"] = [](D d) -> Symbols { return {addOp(d.node.op + "Grad", {dy(d), y(d)})}; };

    rules["Add"] = rules["AddV2"] = [](D d) { return unbroadcast(d, dy(d), dy(d)); };
    rules["AddN"] = [](D d) { return Symbols(d.inputs.size(), dy(d)); };
    rules["Sub"] = [](D d) { return unbroadcast(d, dy(d), -dy(d)); };
    rules["Mul"] = [](D d) { return unbroadcast(d, dy(d) * d.inputs[1], dy(d) * x(d)); };
    rules["Div"] = rules["RealDiv"] = rules["DivNoNan"] = [](D d) {
        const Symbol quotient = addOp(d.node.op, {dy(d), d.inputs[1]});
        return unbroadcast(d, quotient, -quotient * y(d));
    };
    rules["SquaredDifference"] = [](D d) {
        const Symbol first = dy(d) * (x(d) - d.inputs[1]) * 2;
        return unbroadcast(d, first, -first);
    };
    rules["Maximum"] = [](D d) { return chosenBy(d, "GreaterEqual"); };
    rules["Minimum"] = [](D d) { return chosenBy(d, "LessEqual"); };
    rules["Pow"] = powGradient;
    rules["Select"] = rules["SelectV2"] = [](D d) -> Symbols {
        const Symbol zeros = zerosLike(dy(d));
        return {{},
                sumTo(d.inputs[1], addOp(d.node.op, {x(d), dy(d), zeros})),
                sumTo(d.inputs[2], addOp(d.node.op, {x(d), zeros, dy(d)}))};
    };
}

/// A result of a reduction, with its reduced axes put back as axes of size 1.
Symbol withKeptDims(D d, Symbol reduced) {
    return addOp("Reshape", {reduced, shape(sumKeepingDims(x(d), d.inputs[1]))});
}
Symbol spread(D d, Symbol reduced) { return addOp("BroadcastTo", {withKeptDims(d, reduced), shape(x(d))}); }

/// Equal extremes share the gradient.
Symbols extremeGradient(D d) {
    const Symbol isExtreme = castTo(x(d).type(), addOp("Equal", {x(d), withKeptDims(d, y(d))}));
    return {isExtreme * withKeptDims(d, dy(d)) / sumKeepingDims(isExtreme, d.inputs[1])};
}

Symbols productGradient(D d) {
    const bool isBatch = d.node.op != "MatMul";
    const char* const leftFlag = isBatch ? "adj_x" : "transpose_a";
    const char* const rightFlag = isBatch ? "adj_y" : "transpose_b";
    const auto product = [&](Symbol left, bool flipLeft, Symbol right, bool flipRight) {
        return addOp(isBatch ? "BatchMatMulV2" : "MatMul", {left, right},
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
    rules["Sum"] = [](D d) -> Symbols { return {spread(d, dy(d))}; };
    rules["Mean"] = [](D d) -> Symbols {
        const auto size = [](Symbol of) { return castTo(of.type(), addOp("Size", {of})); };
        return {spread(d, dy(d) * size(y(d)) / size(x(d)))};
    };
    rules["Max"] = rules["Min"] = extremeGradient;
    rules["L2Loss"] = [](D d) -> Symbols { return {dy(d) * x(d)}; };
    rules["MatMul"] = rules["BatchMatMul"] = rules["BatchMatMulV2"] = productGradient;
    rules["BiasAdd"] = [](D d) -> Symbols { return {dy(d), addOp("BiasAddGrad", {dy(d)}, d.node.attrs)}; };
    rules["Softmax"] = [](D d) -> Symbols { return {(dy(d) - sumKeepingDims(dy(d) * y(d), index(x(d), -1))) * y(d)}; };
    rules["LogSoftmax"] = [](D d) -> Symbols {
        return {dy(d) - sumKeepingDims(dy(d), index(x(d), -1)) * addOp("Exp", {y(d)})};
    };
    rules["Conv2D"] = rules["DepthwiseConv2dNative"] = [](D d) -> Symbols {
        const Symbol filter = d.inputs[1];
        return {addOp(d.node.op + "BackpropInput", {shape(x(d)), filter, dy(d)}, d.node.attrs),
                addOp(d.node.op + "BackpropFilter", {x(d), shape(filter), dy(d)}, d.node.attrs)};
    };
    rules["MaxPool"] = [](D d) -> Symbols { return {addOp("MaxPoolGrad", {x(d), y(d), dy(d)}, d.node.attrs)}; };
    rules["AvgPool"] = [](D d) -> Symbols { return {addOp("AvgPoolGrad", {shape(x(d)), dy(d)}, d.node.attrs)}; };
}

Symbols concatGradient(D d) {
    const bool axisIsFirst = d.node.op == "Concat";
    const Symbols parts(d.inputs.begin() + (axisIsFirst ? 1 : 0), d.inputs.end() - (axisIsFirst ? 0 : 1));
    Symbols shapes{castTo(DataType::Int32, axisIsFirst ? d.inputs.front() : d.inputs.back())};
    for (const Symbol part : parts) {
        shapes.push_back(shape(part));
    }
    const Symbol offsets = addOp("ConcatOffset", shapes);
    Symbols gradients(axisIsFirst ? 1 : 0);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        gradients.push_back(addOp("Slice", {dy(d), offsets.output(int(i)), shapes[i + 1]}));
    }
    return gradients;
}

Symbol concatenated(Symbols parts, Symbol axis) {
    parts.push_back(axis);
    return parts.size() == 2 ? parts[0] : addOp("ConcatV2", parts);
}

void addMovement(Rules& rules) {
    rules["Reshape"] = rules["Squeeze"] =
        rules["ExpandDims"] = [](D d) -> Symbols { return {addOp("Reshape", {dy(d), shape(x(d))})}; };
    rules["BroadcastTo"] = [](D d) -> Symbols { return {sumTo(x(d), dy(d))}; };
    rules["Fill"] = [](D d) -> Symbols { return {{}, sumTo(d.inputs[1], dy(d))}; };
    rules["Transpose"] = [](D d) -> Symbols {
        return {addOp("Transpose", {dy(d), addOp("InvertPermutation", {d.inputs[1]})})};
    };
    rules["Reverse"] = rules["ReverseV2"] = [](D d) -> Symbols { return {addOp(d.node.op, {dy(d), d.inputs[1]})}; };
    rules["Concat"] = rules["ConcatV2"] = concatGradient;
    rules["Split"] = [](D d) -> Symbols { return {{}, concatenated(d.gradients, d.inputs[0])}; };
    rules["SplitV"] = [](D d) -> Symbols { return {concatenated(d.gradients, d.inputs[2])}; };
    rules["Unpack"] = [](D d) -> Symbols { return {addOp("Pack", d.gradients, oneAttr("axis", d.node.attr("axis")))}; };
    rules["Pack"] = [](D d) {
        const Symbol parts =
            addOp("Unpack", {dy(d)}, AttrMap({{"num", d.node.attr("N")}, {"axis", d.node.attr("axis")}}));
        Symbols gradients;
        for (std::size_t i = 0; i < d.inputs.size(); ++i) {
            gradients.push_back(parts.output(int(i)));
        }
        return gradients;
    };
    rules["Slice"] = [](D d) -> Symbols {
        const Symbol before = castTo(DataType::Int32, d.inputs[1]);
        const Symbol after = shape(x(d)) - shape(dy(d)) - before;
        return {addOp("Pad", {dy(d), addOp("Pack", {before, after}, oneAttr("axis", AttrValue::ofInt(1)))})};
    };
    rules["StridedSlice"] = [](D d) -> Symbols {
        const Symbol sizes = castTo(d.inputs[1].type(), shape(x(d)));
        return {addOp("StridedSliceGrad", {sizes, d.inputs[1], d.inputs[2], d.inputs[3], dy(d)}, d.node.attrs)};
    };
    rules["GatherNd"] = [](D d) -> Symbols {
        return {addOp("ScatterNd", {d.inputs[1], dy(d), castTo(d.inputs[1].type(), shape(x(d)))})};
    };
}

} // namespace

DataType Symbol::type() const { return baseType(outputType((*graph)[tensor.node], tensor.port)); }

Symbol addOp(std::string op, const Symbols& inputs, AttrMap attrs) {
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
    Node node{.name = concat("gradient/", op, '_', graph.size()), .op = std::move(op), .attrs = std::move(attrs)};
    for (const Symbol input : inputs) {
        node.inputs.push_back(input.tensor);
    }
    return {&graph, {graph.add(std::move(node))}};
}

GradientRule findGradientRule(std::string_view op) {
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
