#include "engine/explain/blockers/argument_demand.h"

#include "engine/explain/findings/remedies.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope {
namespace {

bool isInControlFlow(const WrittenGraph& painted, const CompiledCode& code, WrittenId id) {
    for (WrittenId call = painted.enclosingCall(id); call && code.unitOf[call] >= 0;
         call = painted.enclosingCall(call)) {
        if (painted.graph[call].is(traits::functionalControl)) {
            return true;
        }
    }
    return false;
}

} // namespace

ArgumentDemand::ArgumentDemand(const Prediction& prediction, const CompiledCode& code, const Shapes& shapes,
                               ValueFlow& flow)
    : m_prediction(prediction), m_painted(*prediction.painting.painted), m_isDemanded(m_painted.graph.size()) {
    for (const WrittenId id : code.nodes) {
        const Node& node = m_painted.graph[id];
        for (const ConstantInput& input : constantInputsOf(node)) {
            add({.tensor = inputAt(node, input.position), .consumer = id, .input = input});
        }
    }
    for (int position = 0; position < std::ssize(m_links); ++position) {
        follow(position, code, shapes, flow);
    }
}

void ArgumentDemand::add(Link link) {
    if (link.tensor.node && !m_painted.graph[link.tensor.node].is(OpFamily::Constant) &&
        m_seen.insert(link.tensor).second) {
        m_isDemanded[link.tensor.node] = true;
        m_links.push_back(link);
    }
}

void ArgumentDemand::follow(int position, const CompiledCode& code, const Shapes& shapes, ValueFlow& flow) {
    Link link = m_links[static_cast<std::size_t>(position)];
    const Endpoint tensor = link.tensor;
    const Node& node = m_painted.graph[tensor.node];
    link.next = position;
    link.isOutside = link.isOutside || code.unitOf[tensor.node] != code.unitOf[link.consumer];
    const auto lead = [&](Endpoint from) {
        link.tensor = from;
        add(link);
    };
    if (node.def->isMetadataOp || (link.isOutside && hasKnownValue(shapes[tensor]))) {
        return;
    }
    if (const Endpoint from = flow.passedFrom(tensor); from.node) {
        lead(from);
        // TensorFlow does not look into a call to see which of its inputs a result comes from.
        if (!link.isOutside && flow.isPlainCall(tensor.node)) {
            std::ranges::for_each(node.inputs, lead);
        }
    } else if (flow.isLoopCarried(tensor.node) || node.is(traits::feed)) {
        const bool isArgument = link.isOutside || !m_painted.enclosingCall(tensor.node);
        if (isArgument && !hasOutputOfType(node, DataType::Resource)) {
            m_sources.push_back(position);
        }
    } else if (node.def->isStateful && !m_painted.firstBodyOf[tensor.node] && node.op != ops::CheckNumerics) {
        const bool readsArgument = node.is(traits::variableRead) && !isInControlFlow(m_painted, code, tensor.node);
        for (Endpoint handle = readsArgument ? inputAt(node, 0) : Endpoint(); handle.node && !m_isDemanded[handle.node];
             handle = flow.passedFrom(handle)) {
            m_isDemanded[handle.node] = true;
        }
        if (readsArgument || (link.isOutside && !node.is(traits::variable))) {
            m_sources.push_back(position);
        }
    } else {
        std::ranges::for_each(node.inputs, lead);
    }
}

Finding ArgumentDemand::word(int position) const {
    const Link& link = m_links[static_cast<std::size_t>(position)];
    const WrittenId source = link.tensor.node;
    const Node& consumer = m_painted.graph[link.consumer];
    Finding finding = findingAt(m_prediction, codes::willRecompile, Severity::Warning, source);
    finding.message = concat("Each new value of ", quotedName(m_prediction, source),
                             " compiles the code again. XLA takes it as a constant for input ", link.input.position,
                             " (", link.input.name, ") of ", nameAndOp(m_prediction, link.consumer), '.');
    const bool isOffset = isOneOf(link.input.name, {"begin"});
    finding.remedy =
        m_painted.graph[source].is(traits::variableRead)
            ? "Keep the variable to a few values, or make it a Python constant."
        : isOffset && consumer.op != ops::StridedSliceGrad
            ? adviceOf(isOneOf(consumer.op, {ops::Slice, ops::StridedSlice}) ? "gather-window" : "scatter-row")
            : adviceOf("mask-size");
    for (; position >= 0; position = m_links[static_cast<std::size_t>(position)].next) {
        finding.path.push_back(m_links[static_cast<std::size_t>(position)].tensor.node);
    }
    finding.path.push_back(link.consumer);
    finding.related = {link.consumer};
    return finding;
}

void ArgumentDemand::addFindings(FindingGroups& groups, const std::function<bool(WrittenId)>& isPassedOn) const {
    for (const int position : m_sources) {
        if (!isPassedOn(m_links[static_cast<std::size_t>(position)].consumer)) {
            continue;
        }
        const WrittenId source = m_links[static_cast<std::size_t>(position)].tensor.node;
        groups.add(concat("recompile ", m_painted.graph[source].is(traits::variableRead)), source,
                   [this, position] { return word(position); });
    }
}

} // namespace jitscope
