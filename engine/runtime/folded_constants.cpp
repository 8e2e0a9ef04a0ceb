#include "engine/runtime/folded_constants.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/registry.h"
#include "engine/prepare/prepare.h"

namespace jitscope::runtime {

FoldedConstants::FoldedConstants(std::shared_ptr<const GraphOf<FoldedId>> graph, std::span<const FoldedId> wanted)
    : m_graph(std::move(graph)), m_values(m_graph ? m_graph->size() : 0) {
    const auto addReader = [&](FoldedId id) {
        kernels::require(m_values.contains(id), "a folded constant refers to nothing");
        if (m_values[id].readersLeft++ == 0) {
            m_needed.push_back(id);
        }
    };
    for (const FoldedId id : wanted) {
        addReader(id);
    }
    for (std::size_t next = 0; next < m_needed.size(); ++next) {
        for (const Endpoint input : (*m_graph)[m_needed[next]].inputs) {
            addReader(input.node);
        }
    }
}

Tensor FoldedConstants::constantOf(const Node& node, kernels::Resources& resources, const Job& job) {
    if (const AttrValue& folded = node.attrs[foldedAttr]) {
        return valueOf(FoldedId(folded.asInt()), resources, job);
    }
    return Tensor::fromLiteral(node.attrs["value"].asTensor());
}

Tensor FoldedConstants::valueOf(FoldedId id, kernels::Resources& resources, const Job& job) {
    std::vector<FoldedId> pending{id};
    while (!pending.empty()) {
        const FoldedId top = pending.back();
        if (m_values[top].isComputed) {
            pending.pop_back();
            continue;
        }
        for (const Endpoint input : (*m_graph)[top].inputs) {
            if (!m_values[input.node].isComputed) {
                pending.push_back(input.node);
            }
        }
        if (pending.back() == top) {
            compute(top, resources, job);
        }
    }
    return m_values[id].outputs.at(0);
}

void FoldedConstants::compute(FoldedId id, kernels::Resources& resources, const Job& job) {
    job.throwIfStopped();
    const Node& node = (*m_graph)[id];
    std::vector<Tensor> inputs;
    for (const Endpoint input : node.inputs) {
        inputs.push_back(m_values[input.node].outputs.at(static_cast<std::size_t>(input.port)));
    }
    std::vector<Tensor> outputs(static_cast<std::size_t>(outputCount(node)));
    kernels::Context context{node, inputs, outputs, resources, job};
    try {
        kernels::Registry::builtin().create(node, m_graph->sharedLibrary())->compute(context);
    } catch (const Error& error) {
        // The node that is running is only the last of those that were folded together.
        kernels::fail("it is folded from '", node.name, "' (", node.op.name(), "): ", error.what());
    }

    m_values[id].outputs = std::move(outputs);
    m_values[id].isComputed = true;
    for (const Endpoint input : node.inputs) {
        if (Value& producer = m_values[input.node]; --producer.readersLeft == 0) {
            producer.outputs.clear();
        }
    }
}

} // namespace jitscope::runtime
