#include "engine/cluster/hazards.h"

#include <algorithm>

namespace jitscope::cluster {

WriteSet::WriteSet(int write) : m_runs(std::make_shared<std::vector<Run>>(1, Run{write, write + 1})) {}

bool WriteSet::intersects(const WriteSet& other) const {
    if (!m_runs || !other.m_runs) {
        return false;
    }
    const bool isShorter = m_runs->size() < other.m_runs->size();
    const std::vector<Run>& many = isShorter ? *other.m_runs : *m_runs;
    return std::ranges::any_of(isShorter ? *m_runs : *other.m_runs, [&](Run run) {
        const auto next = std::ranges::upper_bound(many, run.first, {}, &Run::end);
        return next != many.end() && next->first < run.end;
    });
}

void WriteSet::add(const WriteSet& other) {
    if (!other.m_runs || other.m_runs == m_runs) {
        return;
    }
    if (!m_runs) {
        m_runs = other.m_runs;
        return;
    }
    std::vector<Run> runs(m_runs->size() + other.m_runs->size());
    std::ranges::merge(*m_runs, *other.m_runs, runs.begin(), {}, &Run::first, &Run::first);
    std::size_t last = 0;
    for (const Run run : runs) {
        if (run.first <= runs[last].end) {
            runs[last].end = std::max(runs[last].end, run.end);
        } else {
            runs[++last] = run;
        }
    }
    runs.resize(last + 1);
    m_runs = std::make_shared<std::vector<Run>>(std::move(runs));
}

ResourceAccess accessOf(const Node& node, const Device& device) {
    if (!device.type.xlaKernels || device.type.isXlaDevice) {
        return ResourceAccess::None;
    }
    if (node.def->access != ResourceAccess::None) {
        return node.def->access;
    }
    const bool mayCall = node.is(OpFamily::FunctionCall) || std::ranges::any_of(node.attrs, [](const Attr& attr) {
                             return attr.value.kind() == AttrValue::Kind::Function;
                         });
    return mayCall ? ResourceAccess::Modify : ResourceAccess::None;
}

ResourceOrder::ResourceOrder(const Topology& topology, const PerVertex<ResourceAccess>& access)
    : m_useOf(topology.size()) {
    if (std::ranges::none_of(access, writes)) {
        return;
    }

    // Walking back from each read visits only what can matter, and numbers each chain of writes in one run.
    struct Visit {
        VertexId id;
        std::size_t nextEdge = 0;
    };
    PerVertex<WriteSet> handedOn(topology.size());
    PerVertex<bool> seen(topology.size());
    std::vector<Visit> stack;
    int writeCount = 0;
    const auto enter = [&](VertexId id) {
        if (!seen[id]) {
            seen[id] = true;
            stack.push_back({.id = id});
        }
    };
    for (std::size_t number = topology.size(); number-- > 0;) {
        if (reads(access[VertexId(number)])) {
            enter(VertexId(number));
        }
        while (!stack.empty()) {
            const VertexId id = stack.back().id;
            const std::span<const Edge> incoming = topology.incoming(id);
            if (stack.back().nextEdge < incoming.size()) {
                if (const Edge& edge = incoming[stack.back().nextEdge++]; !topology.isBackEdge(edge)) {
                    enter(edge.from);
                }
                continue;
            }
            stack.pop_back();
            for (const Edge& edge : incoming) {
                if (!topology.isBackEdge(edge)) {
                    handedOn[id].add(handedOn[edge.from]);
                }
            }
            if (access[id] != ResourceAccess::None) {
                m_useOf[id] = m_uses.add({.writes = writes(access[id]) ? WriteSet(writeCount++) : WriteSet(),
                                          .awaited = reads(access[id]) ? handedOn[id] : WriteSet()});
                handedOn[id].add(m_uses[m_useOf[id]].writes);
            }
        }
    }
}

bool ResourceOrder::mustPrecede(VertexId producer, VertexId consumer) const {
    const UseId first = m_useOf[producer];
    const UseId second = m_useOf[consumer];
    return first && second && m_uses[first].writes.intersects(m_uses[second].awaited);
}

void ResourceOrder::join(VertexId home, VertexId lost) {
    const UseId added = std::exchange(m_useOf[lost], {});
    UseId& kept = m_useOf[home];
    if (!kept) {
        kept = added;
    } else if (added) {
        const Use use = std::exchange(m_uses[added], {});
        m_uses[kept].writes.add(use.writes);
        m_uses[kept].awaited.add(use.awaited);
    }
}

} // namespace jitscope::cluster
