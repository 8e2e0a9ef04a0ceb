#include "engine/prepare/entry.h"

#include "engine/formats/capture_marks.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/functions/instantiate.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/natural_outputs.h"

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(Error::Kind::Usage, message); }

[[noreturn]] void refuseName(std::string_view kind, std::string_view name,
                             const std::vector<std::string_view>& choices) {
    constexpr std::size_t maxListed = 8;
    std::string message = concat("there is no ", kind, " '", name, "'");
    if (const std::string_view nearest = nearestName(name, choices); !nearest.empty()) {
        message += concat("; did you mean '", nearest, "'?");
    } else if (!choices.empty() && choices.size() <= maxListed) {
        message += "; the model has " + join(std::vector<std::string>(choices.begin(), choices.end()), ", ");
    }
    refuse(message);
}

std::string tensorName(const Graph& graph, Endpoint tensor) {
    return tensor.node ? concat(graph[tensor.node].name, ':', tensor.port) : std::string();
}

Entry::Tensor describeTensor(const Graph& graph, std::string name, Endpoint tensor) {
    const Node& node = graph[tensor.node];
    const std::vector<Shape>& recorded = node.attrs["_output_shapes"].asList().shapes;
    const auto port = static_cast<std::size_t>(tensor.port);
    return {.name = std::move(name),
            .tensor = tensorName(graph, tensor),
            .type = node.is(OpFamily::Retval) ? node.attr("T").asType() : baseType(outputType(node, tensor.port)),
            .shape = port < recorded.size()       ? recorded[port]
                     : node.is(traits::feedPoint) ? node.attr("shape").asShape()
                                                  : Shape()};
}

/// Finds the tensors and nodes that the user names in one graph.
class Names {
public:
    explicit Names(const Graph& graph, const Signature* signature = nullptr)
        : m_graph(graph), m_index(graph), m_signature(signature) {}

    [[nodiscard]] Endpoint find(std::string_view name) const { return m_index.findTensor(name); }

    [[nodiscard]] NodeId node(std::string_view name) const {
        const NodeId id = find(name).node;
        if (!id) {
            std::vector<std::string_view> choices;
            if (m_signature != nullptr) {
                for (const auto* tensors : {&m_signature->inputs, &m_signature->outputs}) {
                    std::ranges::transform(*tensors, std::back_inserter(choices), &SignatureTensor::key);
                }
            }
            std::ranges::transform(m_graph, std::back_inserter(choices), &Node::name);
            refuseName(m_signature != nullptr ? "signature key or node" : "node", TensorName::parse(name).node,
                       choices);
        }
        return id;
    }

    [[nodiscard]] Endpoint tensor(std::string_view name) const {
        const Node& producer = m_graph[node(name)];
        const Endpoint found = find(name);
        const int count = producer.is(OpFamily::Retval) ? 1 : outputCount(producer);
        if (found.port < 0 || (producer.def->isRegistered && found.port >= count)) {
            refuse(concat("there is no tensor '", name, "': the node has ",
                          counted(static_cast<std::size_t>(count), "output"),
                          count == 0 ? ", so it can only be run, with --run" : ""));
        }
        return found;
    }

private:
    const Graph& m_graph;
    NameIndex m_index;
    const Signature* m_signature;
};

const Signature* chooseSignature(const StoredGraph& stored, const std::string& wanted) {
    std::vector<std::string_view> names;
    const Signature* chosen = nullptr;
    for (const Signature& signature : stored.signatures) {
        if (!wanted.empty() && signature.name == wanted) {
            return &signature;
        }
        if (!signature.name.starts_with("__saved_model_") && !signature.outputs.empty()) {
            names.emplace_back(signature.name);
            chosen = chosen == nullptr || signature.name == "serving_default" ? &signature : chosen;
        }
    }
    if (!wanted.empty()) {
        // A conversion says why it left a signature out.
        for (const NoticeAbout<StoredId>& notice : stored.notices) {
            if (notice.message.find(concat("signature '", wanted, '\'')) != std::string::npos) {
                refuse(notice.message);
            }
        }
        refuseName("signature", wanted, names);
    }
    return chosen;
}

/// The function that a SavedModel without signatures is most likely called through: Keras's own, or the biggest.
std::string likeliestFunction(const Library& library) {
    std::pair<bool, std::size_t> best;
    std::string chosen;
    for (const auto& [name, function] : library.functions()) {
        const std::pair score(name.find("_wrapped_model_") != std::string::npos, function->nodes.size());
        if (name.find("_traced_") == std::string::npos && function->signature.attrs.empty() && score > best) {
            best = score;
            chosen = name;
        }
    }
    return chosen;
}

std::string runsAs(Loader loader) {
    return loader == Loader::Function ? ", as tf.saved_model.load runs it" : ", as a session runs it";
}

Entry functionEntry(const StoredGraph& stored, const std::string& name, const EntryRequest& request) {
    const Library& library = stored.graph.library();
    if (library.findFunction(name) == nullptr) {
        std::vector<std::string_view> names;
        for (const auto& [each, function] : library.functions()) {
            names.emplace_back(each);
        }
        refuseName("function", name, names);
    }
    if (request.loader == Loader::Session) {
        refuse(concat("a session cannot call the function '", name, "' directly; use --loader function"));
    }
    const Instance instance = instantiate(stored.graph.sharedLibrary(), {.name = name});
    const Graph& graph = instance.graph;
    const Names names(graph);
    Entry entry{.loader = Loader::Function, .function = name, .description = "function " + name};
    for (const NodeId arg : instance.args) {
        if (graph[arg].attr("T").asType() != DataType::Resource) {
            entry.feeds.push_back(describeTensor(graph, graph[arg].name, {arg}));
        }
    }
    for (const std::string& feed : request.feeds) {
        if (!graph[names.node(feed)].is(OpFamily::Arg)) {
            refuse(concat("'", feed, "' is not an argument of the function '", name, "', so it cannot be fed"));
        }
    }
    for (const Fetch& fetch : request.fetches) {
        entry.fetches.push_back(
            describeTensor(graph, fetch.name.empty() ? fetch.tensor : fetch.name, names.tensor(fetch.tensor)));
    }
    for (const NodeId result : request.fetches.empty() ? instance.results : std::vector<NodeId>()) {
        const std::string& node = graph[result].name;
        entry.fetches.push_back(describeTensor(graph, node.substr(0, node.rfind("_RetVal")), {result}));
    }
    for (const std::string& target : request.targets) {
        entry.targets.push_back(graph[names.node(target)].name);
    }
    return entry;
}

/// Chooses what runs of the top-level graph.
class SessionChooser {
public:
    SessionChooser(const StoredGraph& stored, const EntryRequest& request, const Signature* signature)
        : m_graph(stored.graph), m_request(request), m_signature(signature), m_names(stored.graph, signature),
          m_hasStandIns(hasStandIns(stored)) {}

    Entry choose(Loader loader) {
        m_entry.loader = loader;
        chooseResults();
        chooseFeeds();
        m_entry.description += runsAs(loader) + (m_hasStandIns ? ", with stand-ins for your data" : "");
        return m_entry;
    }

    /// Enters the function behind a signature, if all that is fed and fetched is its arguments and results.
    bool enterFunction(Entry& entry) const {
        const StoredId call = entry.fetches.empty() ? StoredId() : m_names.find(entry.fetches.front().tensor).node;
        if (!call || !m_graph[call].is(OpFamily::PartitionedCall) || !entry.targets.empty()) {
            return false;
        }
        const Node& node = m_graph[call];
        const FunctionRef& reference = node.attr("f").asFunction();
        const Function* function = m_graph.library().findFunction(reference.name);
        if (function == nullptr || !function->signature.attrs.empty() ||
            function->signature.inputs.size() != node.inputs.size()) {
            return false;
        }
        Entry inside = entry;
        for (Entry::Tensor& fetch : inside.fetches) {
            const Endpoint tensor = m_names.find(fetch.tensor);
            const auto port = static_cast<std::size_t>(tensor.port);
            if (tensor.node != call || port >= function->signature.outputs.size()) {
                return false;
            }
            fetch.tensor = function->signature.outputs[port].name + "_RetVal:0";
        }
        for (Entry::Tensor& feed : inside.feeds) {
            const auto argument = std::ranges::find(node.inputs, m_names.find(feed.tensor));
            if (argument == node.inputs.end()) {
                return false;
            }
            feed.tensor =
                function->signature.inputs[static_cast<std::size_t>(argument - node.inputs.begin())].name + ":0";
        }
        for (const Endpoint input : node.inputs) {
            inside.arguments.push_back(tensorName(m_graph, input));
        }
        inside.function = reference.name;
        entry = std::move(inside);
        return true;
    }

private:
    using Side = std::vector<SignatureTensor> Signature::*;

    /// `text` is a key of that side of the signature, or a tensor.
    [[nodiscard]] Entry::Tensor resolve(Side side, const std::string& name, const std::string& text) const {
        if (m_signature != nullptr) {
            const std::vector<SignatureTensor>& tensors = m_signature->*side;
            if (const auto found = std::ranges::find(tensors, text, &SignatureTensor::key); found != tensors.end()) {
                return {.name = name,
                        .tensor = tensorName(m_graph, m_names.tensor(found->tensor)),
                        .type = found->type,
                        .shape = found->shape};
            }
        }
        return describeTensor(m_graph, name, m_names.tensor(text));
    }

    void chooseResults() {
        for (const Fetch& fetch : m_request.fetches) {
            m_entry.fetches.push_back(
                resolve(&Signature::outputs, fetch.name.empty() ? fetch.tensor : fetch.name, fetch.tensor));
        }
        for (const std::string& target : m_request.targets) {
            m_entry.targets.push_back(m_graph[m_names.node(target)].name);
        }
        if (!m_request.fetches.empty() || (!m_request.targets.empty() && m_request.signature.empty())) {
            m_entry.description = "what " + listResults() + " needs";
        } else if (m_signature != nullptr) {
            m_entry.signature = m_signature->name;
            m_entry.description = "signature " + m_signature->name;
            for (const SignatureTensor& output : m_signature->outputs) {
                // A sparse or ragged output has no single tensor, and a training signature can name a node.
                const Endpoint tensor = m_names.find(output.tensor);
                if (tensor.node) {
                    addResult(tensor, [&] { return resolve(&Signature::outputs, output.key, output.key); });
                }
            }
        } else {
            for (const StoredId id : naturalOutputs(m_graph)) {
                addResult({id}, [&] { return describeTensor(m_graph, m_graph[id].name, {id}); });
            }
            m_entry.isAssumed = true;
            m_entry.description = concat("the graph's natural outputs (", listResults(), ')');
        }
    }

    template <typename Describe> void addResult(Endpoint tensor, const Describe& describe) {
        const DataType type = outputType(m_graph[tensor.node], tensor.port);
        if (type == DataType::Invalid || type == DataType::Resource || type == DataType::Variant) {
            m_entry.targets.push_back(m_graph[tensor.node].name);
        } else {
            m_entry.fetches.push_back(describe());
        }
    }

    [[nodiscard]] std::string listResults() const {
        constexpr std::size_t maxListed = 3;
        const std::size_t count = m_entry.fetches.size() + m_entry.targets.size();
        std::vector<std::string> names;
        for (std::size_t i = 0; i < std::min(count, maxListed); ++i) {
            const std::size_t fetches = m_entry.fetches.size();
            names.push_back(i < fetches ? m_entry.fetches[i].name : m_entry.targets[i - fetches]);
        }
        return count == 0 ? "none"
                          : join(names, ", ") + (count > maxListed ? concat(" and ", count - maxListed, " more") : "");
    }

    void chooseFeeds() {
        std::set<Endpoint> fed;
        const auto feed = [&](Entry::Tensor tensor) {
            if (fed.insert(m_names.find(tensor.tensor)).second) {
                m_entry.feeds.push_back(std::move(tensor));
            }
        };
        for (const std::string& name : m_request.feeds) {
            feed(resolve(&Signature::inputs, name, name));
        }
        const std::vector<bool> needed = m_signature != nullptr ? neededNodes(fed) : std::vector<bool>();
        for (const SignatureTensor& input :
             m_signature != nullptr ? m_signature->inputs : std::vector<SignatureTensor>()) {
            const StoredId id = m_names.find(input.tensor).node;
            if (id && needed[id.index()] && (m_request.feeds.empty() || m_graph[id].op == ops::Placeholder)) {
                feed(resolve(&Signature::inputs, input.key, input.key));
            }
        }
        const std::vector<bool> stillNeeded = neededNodes(fed);
        for (const StoredId id : m_graph.ids()) {
            if (stillNeeded[id.index()] && m_graph[id].is(traits::placeholder)) {
                feed(describeTensor(m_graph, m_graph[id].name, {id}));
            }
        }
    }

    [[nodiscard]] std::vector<bool> neededNodes(const std::set<Endpoint>& fed) const {
        std::vector<bool> needed(m_graph.size());
        std::vector<StoredId> stack;
        const auto need = [&](Endpoint tensor) {
            if (tensor.node && !needed[tensor.node.index()] && !fed.contains(tensor)) {
                needed[tensor.node.index()] = true;
                stack.push_back(tensor.node);
            }
        };
        for (const Entry::Tensor& fetch : m_entry.fetches) {
            need(m_names.find(fetch.tensor));
        }
        for (const std::string& target : m_entry.targets) {
            need({m_names.find(target).node, TensorName::controlPort});
        }
        while (!stack.empty()) {
            const Node& node = m_graph[stack.back()];
            stack.pop_back();
            std::ranges::for_each(node.inputs, need);
            for (const StoredId control : node.controlInputs) {
                need({control, TensorName::controlPort});
            }
        }
        return needed;
    }

    const GraphOf<StoredId>& m_graph;
    const EntryRequest& m_request;
    const Signature* m_signature;
    Names m_names;
    bool m_hasStandIns;
    Entry m_entry;
};

} // namespace

Entry chooseEntry(const StoredGraph& stored, const EntryRequest& request) {
    if (!request.function.empty()) {
        if (!request.signature.empty()) {
            refuse("choose either a signature or a function, not both");
        }
        return functionEntry(stored, request.function, request);
    }
    const Signature* signature = chooseSignature(stored, request.signature);
    const Loader loader = request.loader.value_or(stored.hasObjectGraph ? Loader::Function : Loader::Session);
    const bool namesNothing = request.feeds.empty() && request.fetches.empty() && request.targets.empty();
    if (stored.hasObjectGraph && loader == Loader::Function && signature == nullptr && namesNothing) {
        if (const std::string name = likeliestFunction(stored.graph.library()); !name.empty()) {
            Entry entry = functionEntry(stored, name, request);
            entry.isAssumed = true;
            entry.description += runsAs(loader);
            return entry;
        }
    }
    SessionChooser chooser(stored, request, signature);
    Entry entry = chooser.choose(loader);
    if (loader == Loader::Function && stored.hasObjectGraph && !chooser.enterFunction(entry) && !request.loader) {
        // Only a session can feed and fetch whatever it likes.
        return SessionChooser(stored, request, signature).choose(Loader::Session);
    }
    return entry;
}

} // namespace jitscope
