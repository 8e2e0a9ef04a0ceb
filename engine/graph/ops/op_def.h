#pragma once

#include "engine/graph/ops/op_type.h"
#include "engine/graph/values/attr.h"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// Ops that TensorFlow's passes treat alike, such as Switch, RefSwitch and _SwitchN.
enum class OpFamily : std::uint8_t {
    Other,
    Switch,
    Merge,
    Enter,
    Exit,
    NextIteration,
    Identity, ///< Identity and RefIdentity, not IdentityN.
    Constant,
    Receive,
    If,
    While,
    Case,
    PartitionedCall,
    SymbolicGradient,
    FunctionCall, ///< The op is the name of a library function.
    Arg,
    Retval,
};

OpFamily familyOf(OpType op);

/// One named input or output, which may stand for several tensors.
struct ArgDef {
    std::string name;
    DataType type = DataType::Invalid;
    std::string typeAttr;
    std::string numberAttr;
    std::string typeListAttr;
    bool isRef = false;
};

struct AttrDef {
    std::string name;
    /// As TensorFlow spells it: "int", "list(type)".
    std::string type;
    AttrValue defaultValue;
};

/// One of TensorFlow's kernel registrations.
struct KernelDef {
    struct Constraint {
        std::string attr;
        std::vector<DataType> allowed;
    };
    std::string label;
    std::vector<Constraint> constraints;
    /// Names of the arguments that live in host memory.
    std::vector<std::string> hostMemory;
};

enum class KernelTable : std::uint8_t { Cpu, Default, XlaCpuJit, XlaGpuJit };
enum class ResourceKind : std::uint8_t { None, Variable, Stack, TensorArray };
enum class ResourceAccess : std::uint8_t { None, Read, Write, Modify };

/// The signature of an op or a function, and what TensorFlow's tables say about it.
struct OpDef {
    std::string name;
    /// Set for TensorFlow's own ops.
    OpType type;
    std::vector<ArgDef> inputs;
    std::vector<ArgDef> outputs;
    std::vector<AttrDef> attrs;
    OpFamily family = OpFamily::Other;
    /// False only for unknown().
    bool isRegistered = true;
    bool isStateful = false;
    bool isCommutative = false;
    /// The graph version that removed the op, or 0, and what to use instead.
    int removedInVersion = 0;
    std::string removalReason;

    std::array<std::vector<KernelDef>, 4> kernelTables;
    bool isKnownToXla = false;
    /// XLA needs only the shapes of its inputs.
    bool isMetadataOp = false;
    bool hasBuiltinGradient = false;
    /// Names of the inputs whose values XLA needs when it compiles.
    std::vector<std::string> constantInputs;
    ResourceKind resource = ResourceKind::None;
    ResourceAccess access = ResourceAccess::None;

    /// Stands for every op that is in no table.
    static const OpDef& unknown();
    [[nodiscard]] const std::vector<KernelDef>& kernels(KernelTable table) const {
        return kernelTables[static_cast<std::size_t>(table)];
    }
};

} // namespace jitscope
