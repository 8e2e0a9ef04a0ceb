#include "engine/graph/ops/op_registry.h"

#include "engine/graph/basics/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>
#include <mutex>

namespace jitscope {
namespace embedded {
std::string_view opTable();
std::string_view opCategoryTable();
} // namespace embedded

namespace {

using Json = nlohmann::json;

const Json& member(const Json& object, std::string_view key) {
    static const Json absent;
    const auto found = object.find(key);
    return found == object.end() ? absent : *found;
}

std::string textOf(const Json& object, std::string_view key) {
    const Json& value = member(object, key);
    return value.is_string() ? value.get<std::string>() : "";
}

bool flagOf(const Json& object, std::string_view key) { return member(object, key) == true; }

std::vector<std::string> textsOf(const Json& object, std::string_view key) {
    const Json& value = member(object, key);
    return {value.begin(), value.end()};
}

DataType typeOf(std::string_view name) { return parseDataType(name).value_or(DataType::Invalid); }

float floatOf(const Json& value) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    if (value.is_string()) {
        return value == "Infinity" ? infinity : -infinity;
    }
    return value.get<float>();
}

AttrValue decodeDefault(std::string_view type, const Json& value) {
    using Integers = std::vector<std::int64_t>;
    if (value.is_null()) {
        return {};
    }
    if (type.starts_with("list")) {
        AttrList list;
        for (const Json& item : value) {
            if (type == "list(float)") {
                list.floats.push_back(floatOf(item));
            } else {
                list.ints.push_back(item.get<std::int64_t>());
            }
        }
        return AttrValue::ofList(std::move(list));
    }
    if (type == "string") {
        return AttrValue::ofString(value.get<std::string>());
    }
    if (type == "type") {
        return AttrValue::ofType(typeOf(value.get<std::string>()));
    }
    if (type == "float") {
        return AttrValue::ofFloat(floatOf(value));
    }
    if (type == "shape") {
        return AttrValue::ofShape(value.is_array() ? Shape::of(value.get<Integers>()) : Shape());
    }
    if (type == "tensor") {
        return AttrValue::ofTensor(Literal::ofIntegers(typeOf(textOf(value, "type")),
                                                       Shape::of(member(value, "shape").get<Integers>()),
                                                       member(value, "values").get<Integers>()));
    }
    return value.is_boolean() ? AttrValue::ofBool(value.get<bool>()) : AttrValue::ofInt(value.get<std::int64_t>());
}

std::vector<ArgDef> decodeArgs(const Json& args) {
    std::vector<ArgDef> result;
    for (const Json& arg : args) {
        result.push_back({.name = textOf(arg, "name"),
                          .type = typeOf(textOf(arg, "type")),
                          .typeAttr = textOf(arg, "type_attr"),
                          .numberAttr = textOf(arg, "number_attr"),
                          .typeListAttr = textOf(arg, "type_list_attr"),
                          .isRef = flagOf(arg, "is_ref")});
    }
    return result;
}

std::vector<KernelDef> decodeKernels(const Json& kernels) {
    std::vector<KernelDef> result;
    for (const Json& kernel : kernels) {
        KernelDef& def = result.emplace_back();
        def.label = textOf(kernel, "label");
        def.hostMemory = textsOf(kernel, "host_memory");
        for (const auto& [attr, numbers] : member(kernel, "types").items()) {
            def.constraints.push_back({.attr = attr, .allowed = numbers.get<std::vector<DataType>>()});
        }
    }
    return result;
}

template <typename Enum> Enum choice(std::string_view text, std::initializer_list<std::string_view> names) {
    return static_cast<Enum>(std::ranges::find(names, text) - names.begin());
}

OpDef decodeOp(OpType builtin, std::string_view line) {
    const Json op = Json::parse(line);
    const Json& kernels = member(op, "kernels");
    OpDef def{.name = builtin.name(),
              .type = builtin,
              .inputs = decodeArgs(member(op, "inputs")),
              .outputs = decodeArgs(member(op, "outputs")),
              .family = familyOf(builtin),
              .isStateful = flagOf(op, "stateful"),
              .isCommutative = flagOf(op, "commutative"),
              .removedInVersion = op.value("removed_in", 0),
              .removalReason = textOf(op, "removal_reason"),
              .kernelTables = {decodeKernels(member(kernels, "CPU")), decodeKernels(member(kernels, "DEFAULT")),
                               decodeKernels(member(kernels, "XLA_CPU_JIT")),
                               decodeKernels(member(kernels, "XLA_GPU_JIT"))},
              .isKnownToXla = flagOf(op, "xla"),
              .isMetadataOp = flagOf(op, "metadata"),
              .hasBuiltinGradient = flagOf(op, "gradient"),
              .constantInputs = textsOf(op, "constant_inputs"),
              .resource = choice<ResourceKind>(textOf(op, "resource"), {"", "variable", "stack", "tensor_array"}),
              .access = choice<ResourceAccess>(textOf(op, "access"), {"", "read", "write", "modify"})};
    for (const Json& attr : member(op, "attrs")) {
        const std::string type = textOf(attr, "type");
        def.attrs.push_back(
            {.name = textOf(attr, "name"), .type = type, .defaultValue = decodeDefault(type, member(attr, "default"))});
    }
    return def;
}

/// The table has one line per op, sorted: its name, a tab and a JSON object.
struct OpTable {
    struct Row {
        std::string_view json;
        std::once_flag decoded;
        std::unique_ptr<const OpDef> def;
    };
    std::vector<Row> rows = std::vector<Row>(builtinOpCount);

    OpTable() {
        const std::vector<std::string_view> lines = split(trimmed(embedded::opTable()), '\n');
        for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i].json = lines[i].substr(lines[i].find('\t') + 1);
        }
    }
};

OpTable& table() {
    static OpTable instance;
    return instance;
}

} // namespace

const OpDef* findBuiltinOp(std::string_view name) { return findBuiltinOp(OpType::builtin(name).value_or(OpType())); }

const OpDef* findBuiltinOp(OpType op) {
    if (!op.isBuiltin()) {
        return nullptr;
    }
    OpTable::Row& row = table().rows[op.index()];
    std::call_once(row.decoded, [&] { row.def = std::make_unique<const OpDef>(decodeOp(op, row.json)); });
    return row.def.get();
}

const std::map<std::string, std::vector<std::string>, std::less<>>& opCategories() {
    static const auto categories = [] {
        std::map<std::string, std::vector<std::string>, std::less<>> result;
        for (const std::string_view line : split(trimmed(embedded::opCategoryTable()), '\n')) {
            const std::vector<std::string_view> words = split(line, ' ');
            result[std::string(words.front())].assign(words.begin() + 1, words.end());
        }
        return result;
    }();
    return categories;
}

} // namespace jitscope
