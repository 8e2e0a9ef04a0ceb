#include "engine/graph/structure/signature.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>

namespace jitscope {
namespace {

int tensorCount(const Node& node, const ArgDef& arg) {
    if (!arg.numberAttr.empty()) {
        // A damaged count must not overflow sums or fill memory before it is refused.
        return static_cast<int>(std::clamp<std::int64_t>(node.attr(arg.numberAttr).asInt(), 0, maxListLength + 1));
    }
    return arg.typeListAttr.empty() ? 1 : static_cast<int>(node.attr(arg.typeListAttr).asList().types.size());
}

DataType tensorType(const Node& node, const ArgDef& arg, int position) {
    DataType type = arg.type;
    if (!arg.typeAttr.empty()) {
        type = node.attr(arg.typeAttr).asType();
    } else if (!arg.typeListAttr.empty()) {
        type = node.attr(arg.typeListAttr).asList().types[static_cast<std::size_t>(position)];
    }
    return arg.isRef ? referenceTo(type) : type;
}

std::vector<DataType> typesOf(const Node& node, std::span<const ArgDef> args) {
    std::vector<DataType> types;
    for (const ArgDef& arg : args) {
        for (int i = 0, count = tensorCount(node, arg); i < count; ++i) {
            types.push_back(tensorType(node, arg, i));
        }
    }
    return types;
}

bool hasType(const Node& node, std::span<const ArgDef> args, DataType type) {
    for (const ArgDef& arg : args) {
        const int count = tensorCount(node, arg);
        for (int i = 0, distinct = arg.typeListAttr.empty() ? std::min(count, 1) : count; i < distinct; ++i) {
            if (tensorType(node, arg, i) == type) {
                return true;
            }
        }
    }
    return false;
}

bool satisfies(const Node& node, const KernelDef::Constraint& constraint) {
    const auto allows = [&](DataType type) {
        return std::ranges::find(constraint.allowed, type) != constraint.allowed.end();
    };
    const AttrValue& value = node.attr(constraint.attr);
    return value.kind() == AttrValue::Kind::List ? std::ranges::all_of(value.asList().types, allows)
                                                 : allows(value.asType());
}

} // namespace

PortRange portsOf(const Node& node, std::span<const ArgDef> args, std::string_view argName) {
    int first = 0;
    for (const ArgDef& arg : args) {
        const int count = tensorCount(node, arg);
        if (arg.name == argName) {
            return {.first = first, .count = count};
        }
        first += count;
    }
    return {};
}

int outputCount(const Node& node) {
    int count = 0;
    for (const ArgDef& arg : node.def->outputs) {
        count += tensorCount(node, arg);
    }
    return count;
}

DataType outputType(const Node& node, int port) {
    for (const ArgDef& arg : node.def->outputs) {
        const int count = tensorCount(node, arg);
        if (port >= 0 && port < count) {
            return tensorType(node, arg, port);
        }
        port -= count;
    }
    return DataType::Invalid;
}

std::vector<DataType> inputTypes(const Node& node) { return typesOf(node, node.def->inputs); }
std::vector<DataType> outputTypes(const Node& node) { return typesOf(node, node.def->outputs); }
bool hasInputOfType(const Node& node, DataType type) { return hasType(node, node.def->inputs, type); }
bool hasOutputOfType(const Node& node, DataType type) { return hasType(node, node.def->outputs, type); }

const KernelDef* findKernel(const Node& node, KernelTable table) {
    const std::string& label = node.attrs["_kernel"].asString();
    for (const KernelDef& kernel : node.def->kernels(table)) {
        if (kernel.label == label &&
            std::ranges::all_of(kernel.constraints, [&](const auto& each) { return satisfies(node, each); })) {
            return &kernel;
        }
    }
    return nullptr;
}

bool isComputeOp(const Node& node) { return !node.is(traits::plumbing); }

} // namespace jitscope
