#include "tests/fuzz/targets/random_attrs.h"

#include "tests/fuzz/targets/target.h"

#include <algorithm>
#include <cmath>

namespace jitscope::fuzz {
namespace {

DataType randomType(Random& random) {
    using enum DataType;
    if (random.oneIn(6)) {
        const auto type = static_cast<DataType>(random.below(31));
        return random.oneIn(4) ? referenceTo(type) : type;
    }
    return random.oneOf({Float32, Float32, Float32, Int32, Int32, Int64, Bool, Resource, Variant, String});
}

Shape randomShape(Random& random) {
    std::vector<std::int64_t> dims(random.below(6U));
    std::ranges::generate(dims, [&] { return random.oneIn(4) ? random.number() : 1 + random.below(4); });
    return random.oneIn(8) ? Shape() : Shape::of(std::move(dims));
}

Literal randomTensor(Random& random) {
    std::vector<std::int64_t> values(random.oneOf<std::size_t>({0, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8}));
    std::ranges::generate(values, [&] { return random.number(); });
    Shape shape = Shape::of({std::ssize(values)});
    if (random.oneIn(4)) {
        shape = random.oneIn(2) ? randomShape(random) : Shape::of({std::ssize(values) / 2, 2});
    } else if (values.size() == 1 && !random.oneIn(3)) {
        shape = Shape::scalar();
    }
    if (random.oneIn(4)) {
        return Literal::ofFloats(shape, {values.begin(), values.end()});
    }
    Literal literal = Literal::ofIntegers(random.oneIn(2) ? DataType::Int32 : DataType::Int64, shape, values);
    literal.type = random.oneIn(8) ? randomType(random) : literal.type;
    return literal;
}

std::string randomString(Random& random) {
    static const Inputs words = wordsIn("SAME VALID EXPLICIT NHWC NCHW NDHWC NCHW_VECT_C a b loop cluster_0 cluster_-1 "
                                        "jit_scope_0 ab,bc->ac ...a,a...->... a-> -> host BiasAdd Relu ");
    return random.among(words);
}

FunctionRef randomFunction(std::span<const std::string> names, Random& random) {
    FunctionRef function{.name = names.empty() || random.oneIn(12) ? "Neg" : random.among(names)};
    if (random.oneIn(4)) {
        function.attrs.set("T", AttrValue::ofType(randomType(random)));
        function.attrs.set("N", AttrValue::ofInt(random.number()));
    }
    return function;
}

AttrValue randomList(std::string_view type, std::span<const std::string> functionNames, Random& random) {
    AttrList list;
    for (int count = random.oneOf({0, 1, 1, 1, 2, 2, 3, 4, 4, 5, 8}); count > 0; --count) {
        if (type == "list(int)") {
            list.ints.push_back(random.oneIn(2) ? 1 : random.number());
        } else if (type == "list(type)") {
            list.types.push_back(randomType(random));
        } else if (type == "list(shape)") {
            list.shapes.push_back(randomShape(random));
        } else if (type == "list(func)") {
            list.functions.push_back(randomFunction(functionNames, random));
        } else {
            list.strings.push_back(randomString(random));
        }
    }
    return AttrValue::ofList(std::move(list));
}

} // namespace

AttrValue randomAttr(std::string_view type, std::span<const std::string> functionNames, Random& random) {
    if (type == "int") {
        return AttrValue::ofInt(random.oneIn(3) ? 1 + random.below(2) : random.number());
    }
    if (type == "float") {
        return AttrValue::ofFloat(random.oneOf({0.0F, 0.5F, -1.0F, 1e38F, INFINITY, NAN}));
    }
    if (type == "bool") {
        return AttrValue::ofBool(!random.oneIn(3));
    }
    if (type == "type") {
        return random.oneIn(30) ? AttrValue::ofPlaceholder("T") : AttrValue::ofType(randomType(random));
    }
    if (type == "shape") {
        return AttrValue::ofShape(randomShape(random));
    }
    if (type == "tensor") {
        return AttrValue::ofTensor(randomTensor(random));
    }
    if (type == "func") {
        return AttrValue::ofFunction(randomFunction(functionNames, random));
    }
    return type == "string" ? AttrValue::ofString(randomString(random)) : randomList(type, functionNames, random);
}

const std::vector<AttrDef>& internalAttrs() {
    static const std::vector<AttrDef> attrs = {{"_XlaCompile", "bool"},
                                               {"_XlaMustCompile", "bool"},
                                               {"_XlaScope", "string"},
                                               {"_XlaInternalScope", "string"},
                                               {"_XlaCluster", "string"},
                                               {"_XlaAlreadyClustered", "bool"},
                                               {"_XlaSeparateCompiledGradients", "bool"},
                                               {"_XlaCompileTimeConstantInputs", "list(int)"},
                                               {"_xla_compile_id", "string"},
                                               {"_class", "list(string)"},
                                               {"_forward_from", "list(int)"},
                                               {"_grappler_do_not_remove", "bool"},
                                               {"_handle_dtypes", "list(type)"},
                                               {"_handle_shapes", "list(shape)"},
                                               {"_input_hostmem", "list(int)"},
                                               {"_output_hostmem", "list(int)"},
                                               {"_jitscope_folded", "int"},
                                               {"_kernel", "string"},
                                               {"_lower_using_switch_merge", "bool"},
                                               {"_noinline", "bool"},
                                               {"_output_shapes", "list(shape)"},
                                               {"_scoped_allocator", "list(int)"},
                                               {"_tpu_replicate", "string"},
                                               {"N", "int"},
                                               {"T", "type"},
                                               {"f", "func"}};
    return attrs;
}

} // namespace jitscope::fuzz
