#include "engine/api/plain_values.h"
#include "engine/api/states.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/builder.h"
#include "engine/graph/library.h"
#include "engine/graph/structure/name_index.h"

#include <jitscope/graph_builder.h>

#include <list>

namespace jitscope::api {
namespace {

/// The GraphDef version that TensorFlow 2.19 writes.
constexpr int producer = 2129;

/// TensorFlow's rule. It also keeps ':' and '^' out, which tensor names need for themselves.
const std::string& checkedName(const std::string& name) {
    constexpr std::string_view allowed = "_-/>.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (name.find_first_not_of(allowed) != std::string::npos || name.find_first_of("_-/>") == 0) {
        throw Error(Error::Kind::Usage, concat('\'', printable(name), "' is not a valid name"));
    }
    return name;
}

} // namespace

struct GraphBuilder::State {
    struct OpenBlock {
        std::size_t number;
        jitscope::GraphBuilder::Block block;
    };

    jitscope::GraphBuilder builder;
    std::unordered_map<std::string, NodeId> ids;
    /// The innermost is last.
    std::list<OpenBlock> blocks;
    std::size_t blockCount = 0;

    void open(jitscope::GraphBuilder::Block block) { blocks.push_back({++blockCount, std::move(block)}); }

    void close(std::size_t number) {
        const bool isOpen = std::find_if(blocks.rbegin(), blocks.rend(),
                                         [&](const OpenBlock& each) { return each.number == number; }) != blocks.rend();
        while (isOpen && !blocks.empty() && blocks.back().number >= number) {
            blocks.pop_back();
        }
    }

    std::string remember(NodeId id) { return ids.emplace(builder.graph()[id].name, id).first->first; }

    [[nodiscard]] NodeId nodeNamed(std::string_view name) const {
        const auto found = ids.find(std::string(name));
        if (found == ids.end()) {
            throw Error(Error::Kind::Usage, concat("there is no node '", printable(name), '\''));
        }
        return found->second;
    }
};

GraphBuilder::Scope::Scope(const std::shared_ptr<State>& state) : m_state(state), m_number(state->blockCount) {}
GraphBuilder::Scope::~Scope() { m_state->close(m_number); }

GraphBuilder::GraphBuilder() : m_state(std::make_shared<State>()) {}
GraphBuilder::~GraphBuilder() = default;

GraphBuilder::Scope GraphBuilder::nameScope(const std::string& name) {
    m_state->open(m_state->builder.nameScope(checkedName(name)));
    return Scope(m_state);
}

GraphBuilder::Scope GraphBuilder::deviceScope(const std::string& device) {
    m_state->open(withPublicErrors([&] { return m_state->builder.deviceScope(device); }));
    return Scope(m_state);
}

GraphBuilder::Scope GraphBuilder::jitScope(bool compileOps, bool separateCompiledGradients) {
    m_state->open(m_state->builder.jitScope(compileOps, separateCompiledGradients));
    return Scope(m_state);
}

GraphBuilder::Scope GraphBuilder::jitScopeWhere(Predicate compileOps, bool separateCompiledGradients) {
    if (!compileOps) {
        throw Error(Error::Kind::Usage, "jitScopeWhere() was given no predicate");
    }
    m_state->open(m_state->builder.jitScopeWhere(
        [decide = std::move(compileOps)](const Node& node) { return decide(node.name, node.op.name()); },
        separateCompiledGradients));
    return Scope(m_state);
}

std::string GraphBuilder::placeholder(const std::string& name, const std::string& type,
                                      const std::vector<std::int64_t>& shape) {
    return m_state->remember(withPublicErrors(
        [&] { return m_state->builder.placeholder(checkedName(name), typeNamed(type), shapeWithDims(shape)).node; }));
}

std::string GraphBuilder::constant(const std::string& name, const std::string& type,
                                   const std::vector<std::int64_t>& shape, const std::vector<double>& values) {
    return m_state->remember(withPublicErrors([&] {
        Literal value = literalFromNumbers(typeNamed(type), shapeWithDims(shape), values);
        return m_state->builder.constant(std::move(value), checkedName(name)).node;
    }));
}

std::string GraphBuilder::op(const std::string& op, const std::vector<std::string>& inputs, const std::string& name,
                             const Attributes& attributes) {
    return m_state->remember(withPublicErrors([&] {
        std::vector<Endpoint> tensors;
        std::vector<NodeId> controls;
        for (const std::string& input : inputs) {
            const TensorName tensor = TensorName::parse(input);
            if (tensor.port == TensorName::controlPort) {
                controls.push_back(m_state->nodeNamed(tensor.node));
            } else {
                tensors.push_back({m_state->nodeNamed(tensor.node), tensor.port});
            }
        }
        // The builder has the better message for an op that does not exist.
        std::vector<Attr> attrs;
        if (const OpDef& def = m_state->builder.graph().library().findOp(op); def.isRegistered) {
            for (const auto& [key, text] : attributes) {
                attrs.push_back({key, attrFromText(def, key, text)});
            }
        }
        const auto after = m_state->builder.controlDependencies(controls);
        return m_state->builder.add(op, std::move(tensors), checkedName(name), std::move(attrs));
    }));
}

Model GraphBuilder::model() const {
    auto model = std::make_shared<jitscope::Model>();
    model->format = "graphdef";
    model->graphs.push_back({.graph = GraphOf<StoredId>(m_state->builder.graph()), .producer = producer});
    return Model(Model::State{{.model = std::move(model)}});
}

} // namespace jitscope::api
