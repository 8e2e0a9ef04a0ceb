#include "engine/scopes/settings/host_memory.h"

#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"

#include <algorithm>

namespace jitscope {

bool isInHostMemory(const Node& node, Side side, int position, DataType type, const DeviceType& device) {
    if (baseType(type) == DataType::String || type == DataType::Resource) {
        return true;
    }
    const auto& listed = node.attrs[side == Side::Input ? "_input_hostmem" : "_output_hostmem"].asList().ints;
    if (std::ranges::find(listed, position) != listed.end()) {
        return true;
    }
    const bool runsFunction = node.is(OpFamily::PartitionedCall) || node.is(OpFamily::FunctionCall) ||
                              node.is(OpFamily::SymbolicGradient) || node.is(OpFamily::While);
    const KernelDef* kernel = runsFunction ? nullptr : device.kernelFor(node);
    if (kernel == nullptr) {
        return type == DataType::Int32 && !node.attrs[paintAttrs::mustCompile].isTrue();
    }
    return std::ranges::any_of(kernel->hostMemory, [&](const std::string& name) {
        return portsOf(node, side == Side::Input ? node.def->inputs : node.def->outputs, name).contains(position);
    });
}

} // namespace jitscope
