#include "engine/graph/ops/op_def.h"

#include <utility>

namespace jitscope {

OpFamily familyOf(std::string_view op) {
    using enum OpFamily;
    static constexpr auto families = std::to_array<std::pair<std::string_view, OpFamily>>({
        {"Switch", Switch},
        {"RefSwitch", Switch},
        {"_SwitchN", Switch},
        {"Merge", Merge},
        {"RefMerge", Merge},
        {"_XlaMerge", Merge},
        {"Enter", Enter},
        {"RefEnter", Enter},
        {"Exit", Exit},
        {"RefExit", Exit},
        {"NextIteration", NextIteration},
        {"RefNextIteration", NextIteration},
        {"Identity", Identity},
        {"RefIdentity", Identity},
        {"Const", Constant},
        {"HostConst", Constant},
        {"_Recv", Receive},
        {"_HostRecv", Receive},
        {"If", If},
        {"StatelessIf", If},
        {"While", While},
        {"StatelessWhile", While},
        {"Case", Case},
        {"StatelessCase", Case},
        {"PartitionedCall", PartitionedCall},
        {"StatefulPartitionedCall", PartitionedCall},
        {"SymbolicGradient", SymbolicGradient},
        {"_Arg", Arg},
        {"_DeviceArg", Arg},
        {"_Retval", Retval},
        {"_DeviceRetval", Retval},
    });
    for (const auto& [name, family] : families) {
        if (name == op) {
            return family;
        }
    }
    return Other;
}

const OpDef& OpDef::unknown() {
    static const OpDef definition{.isRegistered = false};
    return definition;
}

} // namespace jitscope
