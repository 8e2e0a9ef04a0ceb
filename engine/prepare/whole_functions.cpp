#include "engine/prepare/whole_functions.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"
#include "engine/prepare/lower/lowering.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr std::string_view callAttr = "_jitscope_call";

/// A function as an entry of its own.
struct Detached {
    WrittenGraph written;
    /// The node of the whole written graph that each node is. Empty for a function that is not in that graph.
    IdVector<WrittenId, WrittenId> sources;
};

Detached detach(const WrittenGraph& whole, BodyId root) {
    Detached part{.written = {.graph = GraphOf<WrittenId>(whole.graph.sharedLibrary())}};
    std::unordered_map<WrittenId, WrittenId> copies;
    const auto copied = [&](WrittenId id) { return copies.contains(id) ? copies.at(id) : WrittenId(); };
    std::vector<BodyId> queue{root};
    for (std::size_t next = 0; next < queue.size(); ++next) {
        Body body = whole.bodies[queue[next]];
        const std::vector<WrittenId> nodes = std::exchange(body.nodes, {});
        body.call = copied(body.call);
        body.prefix.erase(0, whole.bodies[root].prefix.size());
        const BodyId id = part.written.bodies.add(std::move(body));
        for (const WrittenId source : nodes) {
            Node node = whole.graph[source];
            node.name = whole.localName(source);
            const WrittenId copy = copies[source] = part.written.add(id, std::move(node));
            part.sources.add(source);
            if (whole.firstBodyOf[source]) {
                part.written.firstBodyOf[copy] = BodyId(queue.size());
                std::ranges::copy(whole.bodiesOf(source), std::back_inserter(queue));
            }
        }
    }
    const auto renumber = [&](auto& id) { id = copied(id); };
    for (const WrittenId id : part.written.graph.ids()) {
        std::ranges::for_each(part.written.graph[id].inputs, renumber, &Endpoint::node);
        std::ranges::for_each(part.written.graph[id].controlInputs, renumber);
    }
    for (Body& body : part.written.bodies) {
        for (std::vector<WrittenId>* ids : {&body.args, &body.results, &body.controlResults}) {
            std::ranges::for_each(*ids, renumber);
        }
    }
    return part;
}

/// Keras registers a recurrent layer once for each kind of device. Empty if the called function is the one to run.
std::string variantFor(const Library& library, const std::string& called, std::string_view device) {
    const AttrMap& attrs = library.findFunction(called)->attrs;
    const auto playsSameRole = [&](const AttrMap& other) {
        return std::ranges::all_of(std::array{"forward_function_name", "backward_function_name"},
                                   [&](const char* name) { return bool(attrs[name]) == bool(other[name]); });
    };
    if (attrs["api_implements"] && attrs["api_preferred_device"].asString() != device) {
        for (const auto& [name, function] : library.functions()) {
            if (function->attrs["api_implements"] == attrs["api_implements"] && playsSameRole(function->attrs) &&
                function->attrs["api_preferred_device"].asString() == device) {
                return name;
            }
        }
    }
    return {};
}

class FunctionAdder {
public:
    FunctionAdder(const WrittenGraph& written, PrepareOptions options, Prepared& prepared, const Job& job)
        : m_written(written), m_options(std::move(options)), m_prepared(prepared), m_job(job) {
        m_options.compilesEntry = false;
    }

    [[nodiscard]] bool isWholeCall(RewrittenId id) const {
        const Node& node = m_prepared.graph[id];
        const WrittenId origin = node.origin.written;
        return node.is(OpFamily::PartitionedCall) && !mustCompile(node) && !node.attrs[paintAttrs::region] && origin &&
               m_written.firstBodyOf[origin] && m_prepared.outcomes[origin].node == id;
    }

    void add(RewrittenId call) {
        const Node& node = m_prepared.graph[call];
        const BodyId body = m_written.firstBodyOf[node.origin.written];
        const std::string& called = m_written.bodies[body].function.name;
        const std::string variant =
            rewrites("implementation_selector")
                ? variantFor(m_written.graph.library(), called, m_options.machine.deviceNamed(node.device).name)
                : "";
        Detached function =
            variant.empty() ? detach(m_written, body) : Detached{.written = openCalls(m_written.graph, variant, m_job)};
        if (rewrites("function_optimization") &&
            !m_written.graph.library().findFunction(called)->attrs["_nospecialize"].isTrue()) {
            specialize(function.written, call);
        }
        const Entry entry{.loader = Loader::Function, .function = variant.empty() ? called : variant};
        Prepared inner = prepare(function.written, entry, m_options, m_job);
        if (inner.failure) {
            return;
        }
        if (!variant.empty()) {
            for (const WrittenId id : detach(m_written, body).sources) {
                m_prepared.outcomes[id] = {.kind = Outcome::Kind::Pruned, .rewrite = codes::selectImplementation};
            }
        }
        append(std::move(inner), function.sources, call);
    }

private:
    [[nodiscard]] bool rewrites(const char* optimizer) const {
        return m_options.optimize && !m_options.disabledOptimizers.contains("meta_optimizer") &&
               !m_options.disabledOptimizers.contains(optimizer);
    }

    /// Grappler makes a copy of the function for this call, with its constant arguments and only the results it reads.
    void specialize(WrittenGraph& function, RewrittenId call) {
        noteReadResults();
        const Node& caller = m_prepared.graph[call];
        Body& body = function.bodies[WrittenGraph::entry];
        std::vector<WrittenId> args;
        for (std::size_t i = 0; i < body.args.size(); ++i) {
            const RewrittenId source = i < caller.inputs.size() ? caller.inputs[i].node : NodeId();
            // It does so before it folds.
            if (source && m_prepared.graph[source].op == ops::Const && !m_prepared.graph[source].origin.rewrite) {
                function.graph.setOp(body.args[i], ops::Const);
                function.graph[body.args[i]].attrs = m_prepared.graph[source].attrs;
            } else {
                args.push_back(body.args[i]);
            }
        }
        body.args = std::move(args);
        std::vector<WrittenId> results;
        for (int port = 0; const WrittenId result : body.results) {
            // Another variant may have more results, which its own gradient reads.
            if (m_readResults.contains({call, port}) || port >= outputCount(caller)) {
                results.push_back(result);
            }
            ++port;
        }
        body.results = std::move(results);
    }

    void noteReadResults() {
        for (; m_searched < m_prepared.graph.size(); ++m_searched) {
            for (const Endpoint input : m_prepared.graph[RewrittenId(m_searched)].inputs) {
                if (input.node && m_prepared.graph[input.node].is(OpFamily::PartitionedCall)) {
                    m_readResults.insert(input);
                }
            }
        }
    }

    void append(Prepared inner, const IdVector<WrittenId, WrittenId>& sources, RewrittenId call) {
        const std::string prefix = m_prepared.graph[call].name + '/';
        const WrittenId writtenCall = m_prepared.graph[call].origin.written;
        const auto sourceOf = [&](WrittenId id) { return sources.contains(id) ? sources[id] : writtenCall; };
        const auto shifted = [](NodeId id, std::size_t offset) { return id ? NodeId(id.index() + offset) : id; };
        const auto moved = [&](Node node, std::size_t offset) {
            node.name.insert(0, prefix);
            node.origin = {sourceOf(node.origin.written),
                           sources.empty() ? codes::selectImplementation : node.origin.rewrite};
            std::ranges::for_each(node.inputs, [&](Endpoint& input) { input.node = shifted(input.node, offset); });
            std::ranges::for_each(node.controlInputs, [&](NodeId& id) { id = shifted(id, offset); });
            return node;
        };
        const std::size_t firstFolded = m_prepared.folded.size();
        for (const FoldedId id : inner.folded.ids()) {
            m_prepared.folded.add(moved(std::move(inner.folded[id]), firstFolded));
        }
        const std::size_t first = m_prepared.graph.size();
        for (const RewrittenId id : inner.graph.ids()) {
            Node node = moved(std::move(inner.graph[id]), first);
            if (const AttrValue& recipe = node.attrs[foldedAttr]) {
                node.attrs.set(foldedAttr, AttrValue::ofInt(recipe.asInt() + static_cast<std::int64_t>(firstFolded)));
            }
            if (node.is(OpFamily::Enter)) {
                node.attrs.set("frame_name", AttrValue::ofString(prefix + node.attr("frame_name").asString()));
            }
            node.attrs.set(callAttr, AttrValue::ofInt(call.value()));
            m_prepared.graph.add(std::move(node));
        }
        for (const WrittenId id : sources.ids()) {
            Outcome& outcome = m_prepared.outcomes[sources[id]] = inner.outcomes[id];
            outcome.node = shifted(outcome.node, first);
        }
        for (Notice& notice : inner.notices) {
            notice.node = notice.node ? sourceOf(notice.node) : notice.node;
            std::ranges::transform(notice.related, notice.related.begin(), sourceOf);
            std::ranges::transform(notice.path, notice.path.begin(), sourceOf);
            m_prepared.notices.push_back(std::move(notice));
        }
    }

    const WrittenGraph& m_written;
    PrepareOptions m_options;
    Prepared& m_prepared;
    const Job& m_job;
    std::set<Endpoint> m_readResults;
    std::size_t m_searched = 0;
};

} // namespace

void addWholeFunctions(const WrittenGraph& written, const PrepareOptions& options, std::span<const WrittenId> compiled,
                       Prepared& prepared, const Job& job) {
    FunctionAdder adder(written, options, prepared, job);
    // The graph grows, and what is added may hold such calls too.
    for (std::size_t index = 0; index < prepared.graph.size(); ++index) {
        const RewrittenId id(index);
        if (adder.isWholeCall(id) && std::ranges::find(compiled, prepared.graph[id].origin.written) == compiled.end()) {
            adder.add(id);
        }
    }
}

RewrittenId wholeCallAround(const Node& node) {
    const AttrValue& call = node.attrs[callAttr];
    return call ? RewrittenId(call.asInt()) : RewrittenId();
}

std::string_view nameInOwnGraph(const GraphOf<RewrittenId>& graph, RewrittenId id) {
    const RewrittenId call = wholeCallAround(graph[id]);
    const std::string_view name = graph[id].name;
    return call && name.starts_with(graph[call].name + '/') ? name.substr(graph[call].name.size() + 1) : name;
}

} // namespace jitscope
