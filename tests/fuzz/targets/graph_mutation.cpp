#include "tests/fuzz/targets/graph_mutation.h"

#include "engine/formats/writing/value_encoder.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_registry.h"
#include "tests/fuzz/targets/random_attrs.h"
#include "tests/fuzz/targets/target.h"

#include <jitscope/graph.pb.h>

#include <algorithm>

namespace jitscope::fuzz {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

/// Lowering and clustering treat these apart, so they come more often than their share of the table.
const Inputs& structuralOps() {
    static const Inputs ops = wordsIn(
        "Switch Merge Enter Exit NextIteration LoopCond ControlTrigger RefSwitch _SwitchN Identity IdentityN NoOp "
        "Const "
        "Placeholder PlaceholderWithDefault If While Case PartitionedCall StatefulPartitionedCall SymbolicGradient "
        "_Arg "
        "_Retval _Recv VarHandleOp ReadVariableOp AssignVariableOp VariableV2 Assign XlaClusterOutput Shape Reshape "
        "StridedSlice ConcatV2 Pack AddN AddV2 Mul Transpose Conv2D MatMul BiasAdd FusedBatchNormV3 Relu");
    return ops;
}

template <typename Repeated> void eraseAny(Repeated& items, Random& random) {
    if (!items.empty()) {
        items.erase(items.begin() + random.below(items.size()));
    }
}

/// Edits the top-level graph or one function.
class BodyMutator {
public:
    BodyMutator(proto::GraphDef& graph, Random& random) : m_random(random) {
        auto& functions = *graph.mutable_library()->mutable_function();
        if (!functions.empty() && !random.oneIn(3)) {
            m_function = &random.among(functions);
        }
        m_nodes = m_function != nullptr ? m_function->mutable_node_def() : graph.mutable_node();
        for (const proto::FunctionDef& function : functions) {
            m_functionNames.push_back(function.signature().name());
        }
    }

    void mutate() {
        if (m_nodes->empty() || m_random.oneIn(4)) {
            insertNode();
        } else if (m_function != nullptr && m_random.oneIn(8)) {
            changeSignature();
        } else if (m_random.oneIn(2)) {
            changeAttrs(m_random.among(*m_nodes));
        } else if (m_random.oneIn(2)) {
            changeInputs(m_random.among(*m_nodes));
        } else {
            changeNode(m_random.among(*m_nodes));
        }
    }

private:
    [[nodiscard]] std::string outputOf(const proto::NodeDef& node) const {
        const std::int64_t port = m_random.oneIn(5) ? m_random.number() : 0;
        if (m_function == nullptr) {
            return concat(node.name(), ':', port);
        }
        const OpDef* def = findBuiltinOp(node.op());
        const bool isKnown = def != nullptr && !def->outputs.empty();
        return concat(node.name(), ':', isKnown ? m_random.among(def->outputs).name : "output", ':', port);
    }

    /// Mostly one that is in use, because that exists.
    [[nodiscard]] std::string anyTensor() const {
        if (m_function != nullptr && m_function->signature().input_arg_size() > 0 && m_random.oneIn(4)) {
            return m_random.among(m_function->signature().input_arg()).name();
        }
        const proto::NodeDef& node = m_random.among(*m_nodes);
        return node.input_size() > 0 && m_random.oneIn(2) ? m_random.among(node.input()) : outputOf(node);
    }

    [[nodiscard]] std::string anyOp() const {
        if (!m_functionNames.empty() && m_random.oneIn(12)) {
            return m_random.among(m_functionNames);
        }
        if (m_random.oneIn(3)) {
            return m_random.among(structuralOps());
        }
        // Most of the ops that have rules are ones that XLA knows.
        const std::span names = builtinOpNames();
        std::string_view op;
        do {
            op = m_random.among(names);
        } while (!findBuiltinOp(op)->isKnownToXla && !m_random.oneIn(8));
        return std::string(op);
    }

    void setAttr(proto::NodeDef& node, std::string_view name, std::string_view type) const {
        const auto found = std::ranges::find(*node.mutable_attr(), name, &proto::AttrEntry::key);
        proto::AttrEntry& entry = found != node.mutable_attr()->end() ? *found : *node.add_attr();
        entry.set_key(std::string(name));
        AttrValue value = randomAttr(type, m_functionNames, m_random);
        if (name == "_class") {
            value = AttrValue::ofList({.strings = {"loc:@" + m_random.among(*m_nodes).name()}});
        }
        encodeAttrValue(value, *entry.mutable_value());
    }

    proto::NodeDef& addNode(const std::string& op) {
        const std::string device = m_nodes->empty() ? "" : m_random.among(*m_nodes).device();
        proto::NodeDef& node = *m_nodes->Add();
        node.set_name(concat(m_random.oneOf({"n", "n", "a/b/n", "gradients/n"}), m_random.below(1000)));
        node.set_op(op);
        node.set_device(device);
        return node;
    }

    /// A constant, since most rules look at values or need a known shape.
    std::string addConstant() {
        proto::NodeDef& node = addNode("Const");
        const AttrValue value = randomAttr("tensor", {}, m_random);
        for (const Attr& attr : {Attr{"value", value}, Attr{"dtype", AttrValue::ofType(value.asTensor().type)}}) {
            proto::AttrEntry& entry = *node.add_attr();
            entry.set_key(attr.name);
            encodeAttrValue(attr.value, *entry.mutable_value());
        }
        return node.name() + (m_function != nullptr ? ":output:0" : "");
    }

    /// Gives a node what its op asks for and it lacks.
    void complete(proto::NodeDef& node) {
        const OpDef* builtin = findBuiltinOp(node.op());
        const OpDef& def = builtin != nullptr ? *builtin : OpDef::unknown();
        for (const AttrDef& attr : def.attrs) {
            if (std::ranges::count(node.attr(), attr.name, &proto::AttrEntry::key) == 0 &&
                (!attr.defaultValue || m_random.oneIn(3))) {
                setAttr(node, attr.name, attr.type);
            }
        }
        for (auto count = std::ssize(def.inputs) + (m_random.oneIn(6) ? 1 : 0); node.input_size() < count;) {
            node.add_input(m_random.oneIn(2) ? addConstant() : anyTensor());
        }
    }

    /// Mostly on an edge, so that it is not pruned.
    void insertNode() {
        proto::NodeDef* user = m_nodes->empty() || m_random.oneIn(4) ? nullptr : &m_random.among(*m_nodes);
        std::string* edge =
            user != nullptr && user->input_size() > 0 ? &m_random.among(*user->mutable_input()) : nullptr;
        proto::NodeDef& node = addNode(anyOp());
        if (edge != nullptr && !m_random.oneIn(3)) {
            node.add_input(*edge);
        }
        complete(node);
        if (edge != nullptr) {
            *edge = outputOf(node);
        }
    }

    void changeInputs(proto::NodeDef& node) {
        auto& inputs = *node.mutable_input();
        if (inputs.empty() || m_random.oneIn(4)) {
            node.add_input(m_random.oneIn(3) ? anyTensor() : '^' + m_random.among(*m_nodes).name());
        } else if (m_random.oneIn(4)) {
            eraseAny(inputs, m_random);
        } else {
            m_random.among(inputs) = m_random.oneIn(2) ? addConstant() : anyTensor();
        }
    }

    void changeAttrs(proto::NodeDef& node) {
        const OpDef* def = findBuiltinOp(node.op());
        if (m_random.oneIn(8)) {
            eraseAny(*node.mutable_attr(), m_random);
            return;
        }
        const bool isDeclared = def != nullptr && !def->attrs.empty() && !m_random.oneIn(3);
        const AttrDef& attr = m_random.among(isDeclared ? def->attrs : internalAttrs());
        setAttr(node, attr.name, m_random.oneIn(12) ? m_random.among(internalAttrs()).type : attr.type);
    }

    void changeNode(proto::NodeDef& node) {
        switch (m_random.below(8)) {
        case 0:
            eraseAny(*m_nodes, m_random);
            break;
        case 1:
            std::swap(node, m_random.among(*m_nodes));
            break;
        case 2:
            node.set_name(m_random.oneIn(4) ? m_random.oneOf({"", "/", "^", "a:1", "_SOURCE", "\xFF<"})
                                            : m_random.among(*m_nodes).name() + m_random.oneOf({"", "/x", "_1"}));
            break;
        case 3:
            node.set_device(m_random.oneOf({"", "/job:localhost/replica:0/task:0/device:CPU:0", "/device:GPU:1",
                                            "/job:a/replica:0/task:0/device:XLA_CPU:0", "/gpu:*", "/device:TPU:0",
                                            "/job:localhost/replica:0/task:0/device:GPU:0", "/task:99999999999", "x"}));
            break;
        case 4: {
            proto::NodeDef& twin = addNode("");
            const std::string name = twin.name();
            twin = node;
            twin.set_name(name);
            m_random.among(*m_nodes).add_input('^' + name);
            break;
        }
        default:
            node.set_op(anyOp());
            if (!m_random.oneIn(4)) {
                complete(node);
            }
        }
    }

    void changeSignature() {
        proto::OpDef& signature = *m_function->mutable_signature();
        auto& args = m_random.oneIn(2) ? *signature.mutable_input_arg() : *signature.mutable_output_arg();
        const int choice = m_random.below(6);
        if (choice == 0) {
            eraseAny(args, m_random);
        } else if (choice == 1 && m_function->ret_size() > 0) {
            m_random.among(*m_function->mutable_ret()).set_value(anyTensor());
        } else if (choice == 2) {
            proto::TextEntry& result = *m_function->add_control_ret();
            result.set_key(m_random.among(*m_nodes).name());
            result.set_value(result.key());
            signature.add_control_output(result.key());
        } else if (choice == 3) {
            proto::NodeDef holder;
            const AttrDef& attr = m_random.among(internalAttrs());
            setAttr(holder, attr.name, attr.type);
            *m_function->add_attr() = holder.attr(0);
        } else if (choice == 4 && !args.empty()) {
            proto::OpDef::ArgDef& arg = m_random.among(args);
            *(m_random.oneIn(2) ? arg.mutable_number_attr() : arg.mutable_type_list_attr()) =
                m_random.oneOf({"N", "T"});
        } else {
            proto::OpDef::ArgDef& arg = *args.Add();
            arg.set_name(concat("arg", args.size()));
            arg.set_type(static_cast<proto::DataType>(randomAttr("type", {}, m_random).asType()));
            proto::TextEntry& result = *m_function->add_ret();
            result.set_key(arg.name());
            result.set_value(anyTensor());
        }
    }

    Random& m_random;
    /// Null for the top-level graph.
    proto::FunctionDef* m_function = nullptr;
    Nodes* m_nodes = nullptr;
    Inputs m_functionNames;
};

} // namespace

std::string mutateGraph(std::string_view graphDef, Random& random) {
    proto::GraphDef graph;
    std::ignore = graph.ParseFromString(std::string(graphDef));
    do {
        BodyMutator(graph, random).mutate();
    } while (random.oneIn(2));
    return graph.SerializeAsString();
}

} // namespace jitscope::fuzz
