#include "engine/graph/ops/op_def.h"

#include <utility>

namespace jitscope {

OpFamily familyOf(OpType op) {
    using enum OpFamily;
    static constexpr auto families = std::to_array<std::pair<OpType, OpFamily>>({
        {ops::Switch, Switch},
        {ops::RefSwitch, Switch},
        {ops::_SwitchN, Switch},
        {ops::Merge, Merge},
        {ops::RefMerge, Merge},
        {ops::_XlaMerge, Merge},
        {ops::Enter, Enter},
        {ops::RefEnter, Enter},
        {ops::Exit, Exit},
        {ops::RefExit, Exit},
        {ops::NextIteration, NextIteration},
        {ops::RefNextIteration, NextIteration},
        {ops::Identity, Identity},
        {ops::RefIdentity, Identity},
        {ops::Const, Constant},
        {ops::HostConst, Constant},
        {ops::_Recv, Receive},
        {ops::_HostRecv, Receive},
        {ops::If, If},
        {ops::StatelessIf, If},
        {ops::While, While},
        {ops::StatelessWhile, While},
        {ops::Case, Case},
        {ops::StatelessCase, Case},
        {ops::PartitionedCall, PartitionedCall},
        {ops::StatefulPartitionedCall, PartitionedCall},
        {ops::SymbolicGradient, SymbolicGradient},
        {ops::_Arg, Arg},
        {ops::_DeviceArg, Arg},
        {ops::_Retval, Retval},
        {ops::_DeviceRetval, Retval},
    });
    for (const auto& [type, family] : families) {
        if (type == op) {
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
