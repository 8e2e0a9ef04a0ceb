#include "engine/graph/functions/opened_size.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr std::size_t maxEdges = 16'000'000;
constexpr std::size_t maxTensors = 8'000'000;

[[noreturn]] void refuse(const std::string& message) { throw Error(Error::Kind::Model, message, codes::tooManyNodes); }

std::size_t declaredCount(const Node& node, std::span<const ArgDef> args) {
    std::size_t count = 0;
    for (const ArgDef& arg : args) {
        if (arg.numberAttr.empty()) {
            count += arg.typeListAttr.empty() ? 1 : node.attr(arg.typeListAttr).asList().types.size();
            continue;
        }
        const std::int64_t length = std::max<std::int64_t>(node.attr(arg.numberAttr).asInt(), 0);
        if (length > maxListLength) {
            refuse(concat("node '", node.name, "' (", node.op, ") has ", arg.numberAttr, '=', length,
                          ", which is past the limit of ", counted(maxListLength, "tensor"), " in one list"));
        }
        count += static_cast<std::size_t>(length);
    }
    return count;
}

struct Size {
    std::size_t nodes = 0;
    std::size_t edges = 0;
    std::size_t tensors = 0;
    std::size_t nameBytes = 0;
};

void check(const Size& size) {
    const auto refuseAt = [](const std::string& limit) {
        refuse(concat("with its calls opened, the graph is past the limit of ", limit));
    };
    if (size.nodes > maxWrittenNodes) {
        refuseAt(counted(maxWrittenNodes, "node"));
    }
    if (size.edges > maxEdges) {
        refuseAt(counted(maxEdges, "edge"));
    }
    if (size.tensors > maxTensors) {
        refuseAt(counted(maxTensors, "tensor"));
    }
    if (size.nameBytes > maxWrittenNameBytes) {
        refuseAt(concat(maxWrittenNameBytes >> 30U, " GiB of names"));
    }
}

/// Walks the tree of calls that openCalls() would open, and only adds up.
class Census {
public:
    Census(InstanceCache& instances, const Job& job) : m_instances(instances), m_job(job) {}

    void run(const Graph& entry, const std::string& function) {
        m_isOpen[function] = true;
        addBody(outlineOf(entry), 0, 1);
    }

private:
    struct Outline;
    struct Target {
        Callee callee;
        bool* isOpen = nullptr;
        /// Unset until it is needed, and null if the function has no instance.
        std::optional<Outline*> outline;
    };
    struct Call {
        std::size_t nameBytes = 0;
        std::vector<Target> targets;
    };
    struct Outline {
        Size own;
        std::vector<Call> calls;
    };

    Outline& outlineOf(const Graph& graph) {
        const auto [entry, isNew] = m_outlines.try_emplace(&graph);
        Outline& outline = entry->second;
        if (!isNew) {
            return outline;
        }
        m_job.throwIfStopped();
        outline.own.nodes = graph.size();
        for (const Node& node : graph) {
            outline.own.edges +=
                std::max(node.inputs.size(), declaredCount(node, node.def->inputs)) + node.controlInputs.size();
            outline.own.tensors += declaredCount(node, node.def->outputs);
            outline.own.nameBytes += node.name.size() + node.op.name().size() + node.device.size();
            Call call{.nameBytes = node.name.size()};
            for (const Callee& callee : calleesOf(node)) {
                call.targets.push_back({.callee = callee, .isOpen = &m_isOpen[callee.function.name]});
            }
            if (!call.targets.empty()) {
                outline.own.edges += call.targets.size();
                outline.calls.push_back(std::move(call));
            }
        }
        // An instance costs memory even where its call stays closed.
        m_instanceNodes += graph.size();
        check({.nodes = m_instanceNodes});
        return outline;
    }

    bool canOpen(Target& target) {
        if (!*target.isOpen && !target.outline) {
            const Instance* instance = m_instances.find(target.callee.function);
            target.outline = instance == nullptr ? nullptr : &outlineOf(instance->graph);
        }
        return !*target.isOpen && target.outline.value_or(nullptr) != nullptr;
    }

    void addBody(Outline& outline, std::size_t prefixBytes, int depth) {
        m_total.nodes += std::max<std::size_t>(outline.own.nodes, 1);
        m_total.edges += outline.own.edges;
        m_total.tensors += outline.own.tensors;
        m_total.nameBytes += outline.own.nameBytes + (outline.own.nodes * prefixBytes);
        check(m_total);
        if (depth > maxOpenedDepth) {
            return;
        }
        for (Call& call : outline.calls) {
            if (!std::ranges::all_of(call.targets, [&](Target& target) { return canOpen(target); })) {
                continue;
            }
            for (const Target& target : call.targets) {
                const std::size_t roleBytes = target.callee.role.empty() ? 0 : target.callee.role.size() + 1;
                *target.isOpen = true;
                addBody(*target.outline.value_or(nullptr), prefixBytes + call.nameBytes + 1 + roleBytes, depth + 1);
                *target.isOpen = false;
            }
        }
    }

    InstanceCache& m_instances;
    const Job& m_job;
    std::unordered_map<const Graph*, Outline> m_outlines;
    /// By the name of the function.
    std::unordered_map<std::string, bool> m_isOpen;
    Size m_total;
    std::size_t m_instanceNodes = 0;
};

} // namespace

const Instance* InstanceCache::find(const FunctionRef& function) {
    if (m_library->findFunction(function.name) == nullptr) {
        return nullptr;
    }
    const auto [entry, isNew] = m_instances.try_emplace(function.key());
    if (isNew) {
        checkInstanceCount(m_instances.size(), *m_library);
        try {
            entry->second = std::make_unique<Instance>(instantiate(m_library, function));
        } catch (const Error&) {
            // The checker reports the function, with the stack that leads to it.
            return nullptr;
        }
    }
    return entry->second.get();
}

void checkInstanceCount(std::size_t count, const Library& library) {
    // A function can be called both for itself and for its gradient.
    constexpr std::size_t maxExtraInstances = 100'000;
    if (count > (2 * library.functions().size()) + maxExtraInstances) {
        refuse(concat("the functions are called with more than the limit of ",
                      counted(maxExtraInstances, "different set"), " of attributes"));
    }
}

void checkOpenedNodeCount(std::size_t count) { check({.nodes = count}); }

void checkOpenedSize(const Graph& entry, const std::string& entryFunction, InstanceCache& instances, const Job& job) {
    Census(instances, job).run(entry, entryFunction);
}

} // namespace jitscope
