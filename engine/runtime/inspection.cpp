#include "engine/runtime/inspection.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/runtime/calls.h"

#include <algorithm>
#include <set>

namespace jitscope::runtime {
namespace {

bool hasAny(kernels::UnaryOp test, const Tensor& tensor, bool outcome) {
    const Tensor outcomes = kernels::unary(test, tensor);
    return std::ranges::find(outcomes.values<bool>(), outcome) != outcomes.values<bool>().end();
}

std::size_t bytesOf(const std::vector<Tensor>& tensors) {
    std::size_t bytes = 0;
    for (const Tensor& tensor : tensors) {
        bytes += tensor ? tensor.byteCount() : 0;
    }
    return bytes;
}

} // namespace

WrittenId WrittenObserver::find(const Node& node) {
    if (m_calls.empty()) {
        return node.origin.written;
    }
    if (!m_names) {
        m_names.emplace(m_written->graph);
    }
    return m_names->find(m_calls.back().prefix + node.name);
}

void WrittenObserver::nodeRan(const Node& node, std::span<const Tensor> outputs, double seconds) {
    const bool isCall = std::exchange(m_hasJustReturned, false);
    const WrittenId found = find(node);
    const WrittenId id = found || m_calls.empty() ? found : m_calls.back().written;
    if (id) {
        observe({.written = id,
                 .isItself = found && (node.op == m_written->graph[id].op || node.is(OpFamily::Arg)),
                 .outputs = outputs,
                 .seconds = isCall ? 0 : seconds});
    }
}

void WrittenObserver::enterCall(const Node& call, std::string_view role) {
    const WrittenId found = find(call);
    Call entered{.written = found || m_calls.empty() ? found : m_calls.back().written};
    if (found) {
        // The nodes of a compile region keep the names that they had beside it.
        const bool isRegion = call.is(OpFamily::Other);
        entered.prefix = isRegion ? "" : concat(m_written->graph[found].name, '/', role, role.empty() ? "" : "/");
    } else if (!m_calls.empty()) {
        entered.prefix = m_calls.back().prefix + call.name + '/';
    }
    m_calls.push_back(std::move(entered));
    m_hasJustReturned = false;
}

void WrittenObserver::leaveCall() {
    m_calls.pop_back();
    m_hasJustReturned = true;
}

Profiler::Profiler(const std::shared_ptr<const WrittenGraph>& written)
    : WrittenObserver(written), m_seconds(written->graph.size(), 0.0) {}

void Profiler::observe(const Event& event) { m_seconds[event.written] += event.seconds; }

std::vector<WrittenId> Profiler::slowest(std::size_t count) const {
    std::vector<WrittenId> ids = m_seconds.ids().toVector();
    std::erase_if(ids, [&](WrittenId id) { return m_seconds[id] == 0; });
    const auto end = ids.begin() + std::ptrdiff_t(std::min(count, ids.size()));
    std::partial_sort(ids.begin(), end, ids.end(),
                      [&](WrittenId a, WrittenId b) { return m_seconds[a] > m_seconds[b]; });
    ids.erase(end, ids.end());
    return ids;
}

Tracer::Tracer(const std::shared_ptr<const WrittenGraph>& written, std::size_t budgetBytes, WrittenId wanted)
    : WrittenObserver(written), m_bytesLeft(budgetBytes) {
    for (int port = 0; wanted && port < std::max(outputCount(written->graph[wanted]), 1); ++port) {
        for (const Endpoint source : withSources({wanted, port})) {
            m_outputs.try_emplace(source.node);
        }
    }
}

void Tracer::observe(const Event& event) {
    if (!event.isItself) {
        return;
    }
    const bool computes = isComputeOp(written().graph[event.written]);
    std::vector<Tensor> values;
    for (const Tensor& output : event.outputs) {
        const Tensor& value = values.emplace_back(output.isReference() ? output.cell().value : output);
        if (!m_firstNonFinite && isFloating(value.type()) &&
            (computes ? hasAny(kernels::UnaryOp::IsFinite, value, false)
                      : hasAny(kernels::UnaryOp::IsNan, value, true))) {
            m_firstNonFinite = {event.written, value};
        }
        // Holding on to a tensor list would make every change copy it.
        if (value.type() == DataType::Variant && value.size() == 1 && value.payload()) {
            values.back() = Tensor::scalar(value.payload()->describe());
        }
    }
    // What a node that computes nothing passes on is in memory anyway.
    const std::size_t bytes = computes ? bytesOf(values) : 0;
    if (const auto kept = m_outputs.find(event.written); kept != m_outputs.end()) {
        kept->second = std::move(values);
    } else if (bytes <= m_bytesLeft && !m_isPartial) {
        m_bytesLeft -= bytes;
        m_outputs.emplace(event.written, std::move(values));
    } else {
        m_isPartial = true;
    }
}

std::vector<Endpoint> Tracer::sourcesOf(Endpoint tensor) const {
    const WrittenGraph& all = written();
    const Node& node = all.graph[tensor.node];
    if (node.is(OpFamily::Retval) || node.op == ops::XlaClusterOutput) {
        return node.inputs;
    }
    std::vector<Endpoint> sources;
    if (const Body& body = all.bodies[all.bodyOf[tensor.node]]; node.is(OpFamily::Arg) && body.call) {
        const Node& call = all.graph[body.call];
        const auto position = std::size_t(body.firstInput + node.attrs["index"].asInt());
        if (position < call.inputs.size() && !isLoop(call)) {
            sources.push_back(call.inputs[position]);
        }
    }
    for (const BodyId id : all.bodiesOf(tensor.node)) {
        if (const Body& body = all.bodies[id]; body.role != "cond" && std::size_t(tensor.port) < body.results.size()) {
            sources.push_back({.node = body.results[std::size_t(tensor.port)]});
        }
    }
    return sources;
}

std::vector<Endpoint> Tracer::withSources(Endpoint tensor) const {
    std::vector<Endpoint> all{tensor};
    std::set<Endpoint> seen{tensor};
    for (std::size_t next = 0; next < all.size(); ++next) {
        for (const Endpoint source : sourcesOf(all[next])) {
            if (source.node && seen.insert(source).second) {
                all.push_back(source);
            }
        }
    }
    return all;
}

std::vector<Tensor> Tracer::outputsOf(WrittenId id) const {
    const Node& node = written().graph[id];
    std::vector<Tensor> values(std::size_t(node.is(OpFamily::Retval) ? 1 : outputCount(node)));
    for (std::size_t port = 0; port < values.size(); ++port) {
        for (const Endpoint source : withSources({id, int(port)})) {
            const auto kept = m_outputs.find(source.node);
            if (!values[port] && kept != m_outputs.end() && std::size_t(source.port) < kept->second.size()) {
                values[port] = kept->second[std::size_t(source.port)];
            }
        }
    }
    return values;
}

} // namespace jitscope::runtime
