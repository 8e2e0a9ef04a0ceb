#include "engine/prepare/lower/feeds_and_fetches.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"
#include "engine/prepare/codes.h"

#include <algorithm>
#include <bitset>
#include <numeric>

namespace jitscope {
namespace {

/// A session numbers its feeds, and its fetches, in the order of their names.
std::vector<std::size_t> ranksByName(const std::vector<Entry::Tensor>& tensors) {
    std::vector<std::size_t> order(tensors.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) -> const std::string& { return tensors[i].tensor; });
    std::vector<std::size_t> ranks(order.size());
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
        ranks[order[rank]] = rank;
    }
    return ranks;
}

/// The nodes of the entry's own body that its feeds, fetches and targets name; invalid for a name that none has.
std::unordered_map<std::string_view, WrittenId> findNamedNodes(const WrittenGraph& written, const Entry& entry) {
    std::unordered_map<std::string_view, WrittenId> byName;
    for (const std::vector<Entry::Tensor>* tensors : {&entry.feeds, &entry.fetches}) {
        for (const Entry::Tensor& each : *tensors) {
            byName.try_emplace(TensorName::parse(each.tensor).node);
        }
    }
    for (const std::string& target : entry.targets) {
        byName.try_emplace(TensorName::parse(target).node);
    }
    // Most names can be passed over by their length, without reading them.
    std::bitset<256> lengths;
    for (const auto& [name, node] : byName) {
        lengths.set(name.size() % lengths.size());
    }
    for (const WrittenId id : written.bodies[WrittenGraph::entry].nodes) {
        const std::string& name = written.graph[id].name;
        const auto wanted = lengths[name.size() % lengths.size()] ? byName.find(name) : byName.end();
        if (wanted != byName.end() && !wanted->second) {
            wanted->second = id;
        }
    }
    return byName;
}

AttrMap boundaryAttrs(DataType type, std::size_t index) {
    return AttrMap({{"T", AttrValue::ofType(type)}, {"index", AttrValue::ofInt(static_cast<std::int64_t>(index))}});
}

} // namespace

FeedsAndFetches::FeedsAndFetches(Draft& draft, const WrittenGraph& written, const Entry& entry)
    : m_draft(draft), m_entry(entry) {
    const Body& body = written.bodies[WrittenGraph::entry];
    const auto standIn = [&](WrittenId id) { return draft.standInFor(id); };
    std::ranges::transform(body.args, std::back_inserter(m_boundary.args), standIn);
    std::ranges::transform(body.results, std::back_inserter(m_results), standIn);
    std::ranges::transform(body.controlResults, std::back_inserter(m_boundary.targets), standIn);

    const std::unordered_map<std::string_view, WrittenId> byName = findNamedNodes(written, entry);
    const auto find = [&](const std::string& text) {
        const TensorName name = TensorName::parse(text);
        return Endpoint{standIn(byName.at(name.node)), name.port};
    };
    const auto mark = [&](DraftId id, bool Draft::Marks::* flag) {
        if (id) {
            draft.marks(id).preserved = draft.marks(id).*flag = true;
        }
    };
    for (const Entry::Tensor& feed : entry.function.empty() ? entry.feeds : std::vector<Entry::Tensor>()) {
        mark(m_feeds.emplace_back(find(feed.tensor)).node, &Draft::Marks::fed);
    }
    for (const Entry::Tensor& fetch : entry.fetches) {
        mark(m_fetches.emplace_back(find(fetch.tensor)).node, &Draft::Marks::fetched);
    }
    for (const std::string& target : entry.targets) {
        m_boundary.targets.push_back(find(target).node);
    }
    for (const std::vector<DraftId>* ids : {&m_results, &m_boundary.targets}) {
        for (const DraftId id : *ids) {
            mark(id, &Draft::Marks::preserved);
        }
    }
}

void FeedsAndFetches::attachFeeds() {
    const std::vector<std::size_t> ranks = ranksByName(m_entry.feeds);
    for (std::size_t i = 0; i < m_feeds.size(); ++i) {
        const Endpoint fed = m_feeds[i];
        const Node& node = m_draft[fed.node];
        const Entry::Tensor& feed = m_entry.feeds[i];
        AttrMap attrs = boundaryAttrs(feed.type, i);
        attrs.set("_output_shapes", AttrValue::ofList({.shapes = {feed.shape}}));
        const DraftId arg =
            m_draft.derive(fed.node, codes::pruning, concat("_arg_", node.name, '_', fed.port, '_', ranks[i]),
                           ops::_Arg, {}, std::move(attrs));
        m_boundary.args.push_back(arg);
        if (!fed.node) {
            continue;
        }
        m_draft.moveUses(fed, {arg});
        m_draft.marks(fed.node).preserved = false;
        if (node.is(traits::feedPoint)) {
            m_draft.moveControlUses(fed.node, arg);
            m_draft.adopt(node.origin.written, arg);
            std::ranges::replace(m_boundary.targets, fed.node, arg);
        }
        if (m_draft.marks(fed.node).fetched) {
            std::ranges::replace(m_fetches, fed, Endpoint{arg});
        }
    }
}

void FeedsAndFetches::attach() {
    attachFeeds();
    const std::vector<std::size_t> ranks = ranksByName(m_entry.fetches);
    for (std::size_t i = 0; i < m_fetches.size(); ++i) {
        const Endpoint fetched = m_fetches[i];
        const Node& node = m_draft[fetched.node];
        if (node.is(OpFamily::Retval)) {
            m_boundary.results.push_back(fetched.node);
            continue;
        }
        m_boundary.results.push_back(m_draft.derive(
            fetched.node, codes::pruning, concat("_retval_", node.name, '_', fetched.port, '_', ranks[i]), ops::_Retval,
            {fetched}, boundaryAttrs(m_entry.fetches[i].type, m_results.size() + i)));
        m_draft.marks(m_boundary.results.back()).preserved = true;
    }
}

void FeedsAndFetches::prune() {
    std::vector<bool> needed(m_draft.idLimit());
    std::vector<DraftId> stack;
    const auto need = [&](DraftId id) {
        if (id && !needed[id.index()]) {
            needed[id.index()] = true;
            stack.push_back(id);
        }
    };
    std::ranges::for_each(m_boundary.results, need);
    std::ranges::for_each(m_boundary.targets, need);
    while (!stack.empty()) {
        const DraftId id = stack.back();
        stack.pop_back();
        m_draft.forEachProducer(id, need);
    }
    for (const DraftId id : m_draft.nodes()) {
        if (!needed[id.index()]) {
            m_draft.remove(id, Outcome::Kind::Pruned, codes::pruning);
        }
    }
}

void FeedsAndFetches::compileWhole(const FunctionRef& function) {
    const std::vector<DraftId> nodes = m_draft.nodes();
    const auto isBody = [&](DraftId id) { return !m_draft[id].is(OpFamily::Arg) && !m_draft[id].is(OpFamily::Retval); };
    const auto first = std::ranges::find_if(nodes, isBody);
    const bool fetchesInside = std::ranges::any_of(m_fetches, isBody, &Endpoint::node);
    if (first == nodes.end() || fetchesInside) {
        return;
    }
    const auto typesOf = [&](const std::vector<DraftId>& ids) {
        AttrList list;
        std::ranges::transform(ids, std::back_inserter(list.types),
                               [&](DraftId id) { return m_draft[id].attr("T").asType(); });
        return AttrValue::ofList(std::move(list));
    };
    std::vector<Endpoint> inputs;
    std::ranges::transform(m_boundary.args, std::back_inserter(inputs), [](DraftId id) { return Endpoint{id}; });
    const DraftId call =
        m_draft.derive(*first, codes::keptWhole, function.name, ops::StatefulPartitionedCall, std::move(inputs),
                       AttrMap({{"Tin", typesOf(m_boundary.args)},
                                {"Tout", typesOf(m_results)},
                                {"f", AttrValue::ofFunction(function)},
                                {std::string(paintAttrs::mustCompile), AttrValue::ofBool(true)}}));
    for (std::size_t i = 0; i < m_results.size(); ++i) {
        m_draft.setInputs(m_results[i], {{call, static_cast<int>(i)}});
    }
    for (const DraftId id : nodes) {
        if (isBody(id)) {
            m_draft.remove(id, Outcome::Kind::Compiled, codes::keptWhole, call);
        }
    }
    m_draft.marks(call).preserved = true;
    m_boundary.targets = {call};
}

} // namespace jitscope
