#include "engine/prepare/draft.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/look_ahead.h"
#include "engine/graph/xla_marks.h"

#include <algorithm>
#include <limits>

namespace jitscope {
namespace {

/// Each link of a chain of constants inherits the control edges of all before it, so a rewrite's result can be
/// quadratic.
constexpr std::size_t maxLinks = 20'000'000;
constexpr std::size_t maxLinksPerNode = 50;

[[noreturn]] void refuseLinks() {
    throw Error(Error::Kind::Model,
                concat("TensorFlow's rewrites of this graph make more than the limit of ", counted(maxLinks, "edge"),
                       "; --disable-optimizer meta_optimizer leaves them out"));
}

bool isPureOp(const OpDef& def) {
    return def.isRegistered && !def.isStateful && def.family != OpFamily::FunctionCall &&
           std::ranges::none_of(def.inputs, &ArgDef::isRef) && !traits::neverMoved.matches(def.name);
}

} // namespace

const AttrMap& typeAttrs(DataType type) {
    static const auto maps = [] {
        std::array<AttrMap, std::numeric_limits<std::uint8_t>::max() + 1> result;
        for (std::size_t i = 0; i < result.size(); ++i) {
            result[i].set("T", AttrValue::ofType(static_cast<DataType>(i)));
        }
        return result;
    }();
    return maps[static_cast<std::size_t>(type)];
}

Draft::Draft(std::shared_ptr<const Library> library, Machine machine)
    : m_library(std::move(library)), m_machine(machine), m_folded(m_library) {
    m_blocks.push_back(std::make_unique<std::array<State, blockSize>>());
}

void Draft::reserve(std::size_t nodeCount) {
    m_heads.reserve(nodeCount);
    m_facts.reserve(nodeCount);
    m_inputs.reserve(nodeCount);
    m_uses.reserve(nodeCount);
}

std::vector<DraftId> Draft::nodes() const {
    std::vector<DraftId> result = m_order;
    if (m_order.size() != m_size) {
        std::erase(result, DraftId());
    }
    return result;
}

std::size_t Draft::useCount(Endpoint tensor) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(uses(tensor.node), [&](Use use) { return portOf(use) == tensor.port; }));
}

std::vector<DraftId> Draft::consumers(DraftId id) const {
    std::vector<DraftId> result;
    result.reserve(uses(id).size());
    std::ranges::transform(uses(id), std::back_inserter(result), [](Use use) { return use.consumer; });
    std::ranges::sort(result);
    result.erase(std::ranges::unique(result).begin(), result.end());
    return result;
}

bool Draft::joins(DraftId consumer, DraftId producer, bool controlOnly) const {
    // Either end may have a huge number of edges, so look from the one that has fewer.
    if (uses(producer).size() < inputsOf(consumer).size()) {
        return std::ranges::any_of(
            uses(producer), [&](Use use) { return use.consumer == consumer && (use.isControl || !controlOnly); });
    }
    return std::ranges::any_of(controlOnly ? controlInputs(consumer) : inputsOf(consumer).items(),
                               [&](const Input& input) { return input.tensor.node == producer; });
}

const TensorInfo& Draft::info(Endpoint tensor) const {
    static const TensorInfo unknown;
    const std::span<const TensorInfo> outputs = m_facts[placeOf(tensor.node)].outputs;
    const auto port = static_cast<std::size_t>(def(tensor.node).family == OpFamily::Switch ? 0 : tensor.port);
    return port < outputs.size() ? outputs[port] : unknown;
}

void Draft::setShape(DraftId id, DataType type, Shape shape) {
    setOutputs(id, {{.type = type, .shape = std::move(shape)}});
}

void Draft::lookUpOp(DraftId id) {
    State& state = stateOf(id);
    const auto [entry, isNew] = m_ops.try_emplace(state.node.op);
    if (isNew) {
        const OpDef& def = m_library->findOp(state.node.op);
        entry->second = {.def = &def, .pure = isPureOp(def)};
    }
    state.node.def = headOf(id).def = entry->second.def;
    headOf(id).op = state.node.op;
    headOf(id).pure = entry->second.pure;
    lookUpLiteral(id);
}

void Draft::lookUpLiteral(DraftId id) {
    const Node& node = (*this)[id];
    const AttrValue* value = node.is(OpFamily::Constant) && !node.attrs[foldedAttr] ? &node.attrs["value"] : nullptr;
    Facts& facts = m_facts[placeOf(id)];
    facts = {.outputs = facts.outputs,
             .literal = value != nullptr && value->kind() == AttrValue::Kind::Tensor ? &value->asTensor() : nullptr};
}

DraftId Draft::add(Node node) {
    const DraftId id(m_idLimit++);
    if (m_idLimit % blockSize == 0) {
        m_blocks.push_back(std::make_unique<std::array<State, blockSize>>());
    }
    std::vector<Endpoint> inputs = std::exchange(node.inputs, {});
    const std::vector<DraftId> controls = idsAs<DraftId>(std::exchange(node.controlInputs, {}));
    State& state = stateOf(id);
    state.node = std::move(node);
    m_heads.push_back({.position = static_cast<std::uint32_t>(m_order.size()),
                       .alive = true,
                       .marks = {.preserved = state.node.attrs[paintAttrs::preserve].isTrue()}});
    m_facts.emplace_back();
    m_inputs.emplace_back();
    m_uses.emplace_back();
    lookUpOp(id);
    setInputs(id, std::move(inputs));
    setControls(id, controls);

    m_order.push_back(id);
    m_isSorted = false;
    ++m_size;
    return id;
}

DraftId Draft::derive(DraftId source, Code rewrite, std::string name, OpType op, std::vector<Endpoint> inputs,
                      AttrMap attrs) {
    return add({.name = std::move(name),
                .op = op,
                .device = (*this)[source].device,
                .inputs = std::move(inputs),
                .attrs = std::move(attrs),
                .origin = {.written = (*this)[source].origin.written, .rewrite = rewrite}});
}

void Draft::become(DraftId id, Code rewrite, OpType op, AttrMap attrs) {
    State& state = stateOf(id);
    state.node.op = op;
    state.node.attrs = std::move(attrs);
    state.node.origin.rewrite = rewrite;
    lookUpOp(id);
}

void Draft::setAttr(DraftId id, std::string_view name, AttrValue value) {
    stateOf(id).node.attrs.set(name, std::move(value));
    lookUpLiteral(id);
}

void Draft::addFunction(Function function) {
    if (!m_ownLibrary) {
        m_library = m_ownLibrary = std::make_shared<Library>(*m_library);
    }
    m_ownLibrary->addFunction(std::move(function));
}

std::uint32_t Draft::link(DraftId producer, DraftId consumer, std::size_t input, bool isControl) {
    m_isSorted = false;
    if (!producer) {
        ++m_missingInputs;
        return 0;
    }
    if (++m_linksMade > maxLinks + (maxLinksPerNode * m_idLimit)) {
        refuseLinks();
    }
    ArenaList<Use>& uses = m_uses[placeOf(producer)];
    constexpr std::uint32_t inputMask = std::numeric_limits<std::uint32_t>::max() >> 1U;
    uses.append({.consumer = consumer, .input = static_cast<std::uint32_t>(input) & inputMask, .isControl = isControl},
                m_edgeArena);
    headOf(producer).controlUses += isControl ? 1 : 0;
    return static_cast<std::uint32_t>(uses.size() - 1);
}

void Draft::unlink(const Input& input) {
    m_isSorted = false;
    const auto [tensor, slot] = input;
    if (!tensor.node) {
        --m_missingInputs;
        return;
    }
    ArenaList<Use>& uses = m_uses[placeOf(tensor.node)];
    headOf(tensor.node).controlUses -= uses[slot].isControl ? 1 : 0;
    const Use last = uses[slot] = uses[uses.size() - 1];
    uses.dropLast();
    inputsOf(last.consumer)[last.input + (last.isControl ? inputCount(last.consumer) : 0)].slot = slot;
}

void Draft::setInput(DraftId id, std::size_t index, Endpoint tensor) {
    unlink(inputsOf(id)[index]);
    stateOf(id).node.inputs[index] = tensor;
    inputsOf(id)[index] = {.tensor = tensor, .slot = link(tensor.node, id, index, false)};
}

void Draft::setInputs(DraftId id, std::vector<Endpoint> inputs) {
    for (const Input& input : dataInputs(id)) {
        unlink(input);
    }
    m_inputs[placeOf(id)].resizeFront(inputCount(id), inputs.size(), m_edgeArena);
    headOf(id).inputs = static_cast<std::uint32_t>(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        inputsOf(id)[i] = {.tensor = inputs[i], .slot = link(inputs[i].node, id, i, false)};
    }
    stateOf(id).node.inputs = std::move(inputs);
}

void Draft::appendControl(DraftId id, DraftId producer) {
    m_inputs[placeOf(id)].append({.tensor = {producer}, .slot = link(producer, id, controlInputCount(id), true)},
                                 m_edgeArena);
    stateOf(id).node.controlInputs.push_back(producer);
}

void Draft::addControl(DraftId id, DraftId producer) {
    if (producer && !joins(id, producer, true)) {
        appendControl(id, producer);
    }
}

void Draft::addControls(DraftId id, std::span<const DraftId> producers) {
    constexpr std::size_t few = 32;
    if (producers.size() <= few || producers.size() * few < controlInputCount(id)) {
        std::ranges::for_each(producers, [&](DraftId producer) { addControl(id, producer); });
        return;
    }
    std::vector<bool>& isControl = m_scratchFlags;
    isControl.resize(m_idLimit);
    const std::vector<NodeId>& controls = (*this)[id].controlInputs;
    std::ranges::for_each(controls, [&](DraftId control) { isControl[control.index()] = true; });
    for (const DraftId producer : producers) {
        if (producer && !isControl[producer.index()]) {
            isControl[producer.index()] = true;
            appendControl(id, producer);
        }
    }
    std::ranges::for_each(controls, [&](DraftId control) { isControl[control.index()] = false; });
}

void Draft::removeControlAt(DraftId id, std::size_t index) {
    std::vector<NodeId>& controls = stateOf(id).node.controlInputs;
    const std::span<Input> edges = inputsOf(id).items().subspan(inputCount(id));
    unlink(edges[index]);
    const DraftId last = controls.back();
    if (index + 1 < controls.size()) {
        unlink(edges.back());
        controls[index] = last;
        edges[index] = {.tensor = {last}, .slot = link(last, id, index, true)};
    }
    controls.pop_back();
    m_inputs[placeOf(id)].dropLast();
}

void Draft::setControls(DraftId id, const std::vector<DraftId>& controls) {
    while (controlInputCount(id) > 0) {
        removeControlAt(id, controlInputCount(id) - 1);
    }
    addControls(id, controls);
}

void Draft::dropRepeatedControls() {
    for (const DraftId id : m_order) {
        dropRepeatedControls(id);
    }
}

void Draft::dropRepeatedControls(DraftId id) {
    if (controlInputCount(id) == 0 || inputCount(id) == 0) {
        return;
    }
    std::vector<DraftId>& sorted = m_scratchIds;
    sorted.clear();
    std::ranges::transform(dataInputs(id), std::back_inserter(sorted),
                           [](const Input& input) { return input.tensor.node; });
    std::ranges::sort(sorted);
    for (std::size_t i = 0; i < controlInputCount(id);) {
        if (std::ranges::binary_search(sorted, controlInputs(id)[i].tensor.node)) {
            removeControlAt(id, i);
        } else {
            ++i;
        }
    }
}

void Draft::moveDataUses(DraftId from, std::span<const Endpoint> byPort) {
    for (const Use use : std::vector(uses(from).begin(), uses(from).end())) {
        if (!use.isControl) {
            const auto port = static_cast<std::size_t>(portOf(use));
            setInput(use.consumer, use.input, port < byPort.size() ? byPort[port] : Endpoint());
        }
    }
}

void Draft::moveUses(Endpoint from, Endpoint to) {
    for (const Use use : std::vector(uses(from.node).begin(), uses(from.node).end())) {
        if (portOf(use) == from.port && use.consumer != to.node) {
            setInput(use.consumer, use.input, to);
        }
    }
}

void Draft::moveControlUses(DraftId from, DraftId to) {
    if (controlUseCount(from) == 0) {
        return;
    }
    // A consumer has one control edge from a node at most, so the positions in this copy hold until they are used.
    for (const Use use : std::vector(uses(from).begin(), uses(from).end())) {
        if (use.isControl && use.consumer != to) {
            addControl(use.consumer, to);
            removeControlAt(use.consumer, use.input);
        }
    }
}

void Draft::supersede(DraftId id, Outcome::Kind kind, Code rewrite, DraftId successor) {
    OutcomeIn<DraftId>& end = stateOf(id).end;
    if (end.kind == Outcome::Kind::Kept) {
        end = {.kind = kind, .node = successor, .rewrite = rewrite};
    }
}

void Draft::remove(DraftId id, Outcome::Kind kind, Code rewrite, DraftId successor) {
    supersede(id, kind, rewrite, successor);
    setInputs(id, {});
    setControls(id, {});
    while (!uses(id).empty()) {
        const Use use = uses(id).back();
        if (use.isControl) {
            removeControlAt(use.consumer, use.input);
        } else {
            setInput(use.consumer, use.input, {});
        }
    }
    headOf(id).alive = false;
    m_order[headOf(id).position] = {};
    --m_size;
}

void Draft::setOrder(std::vector<DraftId> order) {
    m_order = std::move(order);
    for (std::size_t i = 0; i < m_order.size(); ++i) {
        headOf(m_order[i]).position = static_cast<std::uint32_t>(i);
    }
    m_isSorted = false;
}

void Draft::moveToEnd(DraftId id) {
    m_order[std::exchange(headOf(id).position, static_cast<std::uint32_t>(m_order.size()))] = {};
    m_order.push_back(id);
    m_isSorted = false;
}

void Draft::fillGaps() {
    for (std::size_t i = m_order.size(); i-- > 0 && m_order.size() > m_size;) {
        if (!m_order[i]) {
            m_order[i] = m_order.back();
            headOf(m_order[i]).position = static_cast<std::uint32_t>(i);
            m_order.pop_back();
            m_isSorted = false;
        }
    }
}

void Draft::sortByPosition(std::span<DraftId> ids) const {
    // Positions are at hand as plain numbers, and the list turns them into ids again.
    std::ranges::transform(ids, ids.begin(), [&](DraftId id) { return DraftId(positionOf(id)); });
    std::ranges::sort(ids);
    std::ranges::transform(ids, ids.begin(), [&](DraftId position) { return m_order[position.index()]; });
}

bool Draft::sort() {
    if (isSorted()) {
        return true;
    }
    IdVector<DraftId, int> waiting(m_idLimit);
    // Each node is written behind the last that is ready, and stays there if it is ready too. That saves a branch
    // which no processor can foresee.
    std::vector<DraftId> sorted(m_size + 1);
    std::size_t ready = 0;
    for (const DraftId id : m_order) {
        if (!id) {
            continue;
        }
        waiting[id] = static_cast<int>(inputsOf(id).size());
        if (m_missingInputs > 0 || def(id).family == OpFamily::Merge) {
            waiting[id] = 0;
            forEachProducer(id, [&](DraftId from) { waiting[id] += isBackEdge(from, id) ? 0 : 1; });
        }
        sorted[ready] = id;
        ready += waiting[id] == 0 ? 1U : 0U;
    }
    for (std::size_t next = 0; next < ready; ++next) {
        const std::size_t firstReady = ready;
        const DraftId id = sorted[next];
        const bool closesLoop = def(id).family == OpFamily::NextIteration;
        for (const Use use : uses(id)) {
            if (!closesLoop || !isBackEdge(id, use.consumer)) {
                sorted[ready] = use.consumer;
                ready += --waiting[use.consumer] == 0 ? 1U : 0U;
            }
        }
        if (ready - firstReady > 1) {
            sortByPosition(std::span(sorted).subspan(firstReady, ready - firstReady));
        }
    }
    if (ready != m_size) {
        return false;
    }
    sorted.pop_back();
    setOrder(std::move(sorted));
    m_isSorted = true;
    return true;
}

void Draft::adopt(WrittenId written, DraftId id) {
    if (!m_standIns.contains(written)) {
        m_standIns.resize(written.index() + 1);
    }
    m_standIns[written] = id;
}

DraftId Draft::standInFor(WrittenId written) const {
    return m_standIns.contains(written) ? m_standIns[written] : DraftId();
}

/// The first thing that happened to a node names its outcome, and the last of its successors
/// does its work.
IdVector<DraftId, OutcomeIn<DraftId>> Draft::resolveOutcomes() const {
    IdVector<DraftId, OutcomeIn<DraftId>> outcomes(m_idLimit);
    std::vector<bool> done(m_idLimit);
    std::vector<DraftId> chain;
    for (const DraftId start : outcomes.ids()) {
        for (DraftId id = start; id && !done[id.index()]; id = has(id) ? DraftId() : stateOf(id).end.node) {
            done[id.index()] = true;
            chain.push_back(id);
        }
        for (; !chain.empty(); chain.pop_back()) {
            const State& state = stateOf(chain.back());
            const OutcomeIn<DraftId> after =
                has(chain.back()) || !state.end.node ? state.end : outcomes[state.end.node];
            OutcomeIn<DraftId>& outcome = outcomes[chain.back()];
            outcome = has(chain.back()) || state.change.kind != Outcome::Kind::Kept ? state.change : state.end;
            outcome.node = has(chain.back()) ? chain.back() : after.node;
            const bool needsNode = outcome.kind == Outcome::Kind::Fused || outcome.kind == Outcome::Kind::Merged ||
                                   outcome.kind == Outcome::Kind::Compiled;
            if (needsNode && !outcome.node) {
                outcome = after;
            }
        }
    }
    return outcomes;
}

Prepared Draft::finish(const BoundaryIn<DraftId>& boundary, std::size_t writtenSize) && {
    const std::vector<DraftId> listed = nodes();
    IdVector<DraftId, RewrittenId> newIds(m_idLimit);
    for (std::size_t i = 0; i < listed.size(); ++i) {
        newIds[listed[i]] = RewrittenId(i);
    }
    const auto newIdOf = [&](DraftId id) { return id ? newIds[id] : RewrittenId(); };
    const auto renumber = [&](NodeId& id) { id = newIdOf(id); };

    Prepared prepared{.graph = GraphOf<RewrittenId>(m_library),
                      .folded = std::move(m_folded),
                      .outcomes = IdVector<WrittenId, Outcome>(writtenSize)};
    const IdVector<DraftId, OutcomeIn<DraftId>> outcomes = resolveOutcomes();
    for (const WrittenId written : m_standIns.ids()) {
        if (m_standIns[written]) {
            const OutcomeIn<DraftId>& outcome = outcomes[m_standIns[written]];
            prepared.outcomes[written] = {
                .kind = outcome.kind, .node = newIdOf(outcome.node), .rewrite = outcome.rewrite};
        }
    }
    std::ranges::transform(boundary.args, std::back_inserter(prepared.boundary.args), newIdOf);
    std::ranges::transform(boundary.results, std::back_inserter(prepared.boundary.results), newIdOf);
    std::ranges::transform(boundary.targets, std::back_inserter(prepared.boundary.targets), newIdOf);
    std::erase(prepared.boundary.targets, RewrittenId());
    // Clustering adds copies of constants, and room that is never touched costs nothing.
    prepared.graph.reserve(2 * listed.size());
    visitLookingAhead(*this, listed, [&](DraftId id) {
        Node& node = stateOf(id).node;
        std::ranges::for_each(node.inputs, renumber, &Endpoint::node);
        std::ranges::for_each(node.controlInputs, renumber);
        prepared.graph.add(std::move(node));
    });
    return prepared;
}

} // namespace jitscope
