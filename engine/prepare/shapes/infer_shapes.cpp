#include "engine/prepare/shapes/infer_shapes.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/load_order.h"
#include "engine/graph/structure/look_ahead.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>
#include <map>

namespace jitscope {
namespace {

using shapes::Element;

/// Loop variables that have not settled after this many rounds keep only their types.
constexpr int maxRounds = 6;
/// Bodies nested deeper keep only their types, which bounds the recursion.
constexpr int maxNesting = 100;

const TensorInfo& outputIn(const PerNode<std::vector<TensorInfo>>& outputs, Endpoint tensor) {
    static const TensorInfo nothing;
    const bool exists =
        outputs.contains(tensor.node) && tensor.port >= 0 && tensor.port < std::ssize(outputs[tensor.node]);
    return exists ? outputs[tensor.node][static_cast<std::size_t>(tensor.port)] : nothing;
}

/// What holds for a tensor that is one of two.
TensorInfo eitherOf(const TensorInfo& a, const TensorInfo& b) {
    TensorInfo result{.type = a.type,
                      .shape = shapes::common(a.shape, b.shape),
                      .heldType = a.heldType == b.heldType ? a.heldType : DataType::Invalid,
                      .heldShape = shapes::common(a.heldShape, b.heldShape)};
    if (a.elements && b.elements && a.shape == b.shape) {
        result.elements = a.elements;
        std::ranges::transform(*a.elements, *b.elements, result.elements->begin(),
                               [](Element x, Element y) { return x == y ? x : std::nullopt; });
    }
    return result;
}

bool fits(std::int64_t value, DataType type) {
    const std::size_t bits = 8 * byteSize(type) - (isUnsigned(type) ? 0 : 1);
    const bool isLow = isUnsigned(type) ? value < 0 : bits < 63 && value < -(std::int64_t{1} << bits);
    return !isLow && (bits >= 63 || value < (std::int64_t{1} << bits));
}

/// Drops what a rule cannot be sure of, so that known elements always fill a known shape and fit their type.
void tidy(TensorInfo& tensor) {
    for (Shape* shape : {&tensor.shape, &tensor.heldShape}) {
        if (shape->rank() > shapes::maxRank) {
            *shape = {};
        }
        std::ranges::replace_if(shape->dims, [](shapes::Dim dim) { return dim < 0; }, shapes::unknown);
    }
    if (!tensor.elements) {
        return;
    }
    if ((!isInteger(tensor.type) && tensor.type != DataType::Bool) ||
        tensor.shape.elementCount() != std::ssize(*tensor.elements)) {
        tensor.elements.reset();
        return;
    }
    for (Element& element : *tensor.elements) {
        element = element && fits(*element, tensor.type) ? element : std::nullopt;
    }
    if (!tensor.elements->empty() && std::ranges::none_of(*tensor.elements, &Element::has_value)) {
        tensor.elements.reset();
    }
}

/// Goes through the graph in rounds, until what it assumes of each loop variable holds after the loop's body too.
class Inference {
public:
    Inference(const Graph& graph, const WrittenGraph* written, const ShapeOptions& options, const Job& job)
        : m_graph(graph), m_written(written), m_options(options), m_job(job), m_outputs(graph.size()),
          m_isUnknown(graph.size()), m_order(written == nullptr ? 1 : written->bodies.size()) {
        for (const NodeId id : loadOrder(graph)) {
            m_order[written == nullptr ? WrittenGraph::entry : written->bodyOf[id]].push_back(id);
        }
        for (const NodeId id : options.unknown) {
            m_isUnknown[id] = true;
        }
        for (const NodeId id : graph.ids()) {
            m_outputs[id].resize(static_cast<std::size_t>(outputCount(graph[id])));
            for (int port = 0; TensorInfo & output : m_outputs[id]) {
                output.type = baseType(outputType(graph[id], port++));
            }
        }
    }

    Shapes run() {
        do {
            m_hasSettled = true;
            inferBody(WrittenGraph::entry, m_options.arguments, 0);
            for (const NodeId merge : std::exchange(m_loopMerges, {})) {
                for (const Endpoint input : m_graph[merge].inputs) {
                    widen({merge, 0}, at(input));
                }
            }
        } while (!m_hasSettled && ++m_round <= maxRounds);
        return Shapes(std::move(m_outputs));
    }

private:
    [[nodiscard]] const TensorInfo& at(Endpoint tensor) const { return outputIn(m_outputs, tensor); }

    [[nodiscard]] const TensorInfo& resultOf(BodyId body, std::size_t index) const {
        const std::vector<WrittenId>& results = m_written->bodies[body].results;
        const bool exists = index < results.size() && !m_graph[results[index]].inputs.empty();
        return at(exists ? m_graph[results[index]].inputs[0] : Endpoint());
    }

    /// Adds a value that a loop variable takes, and returns what is now assumed of it.
    const TensorInfo& widen(Endpoint variable, const TensorInfo& value) {
        const auto [place, isNew] = m_assumed.try_emplace(variable, value);
        TensorInfo widened = m_round < maxRounds ? eitherOf(place->second, value) : TensorInfo{.type = value.type};
        tidy(widened);
        m_hasSettled = m_hasSettled && (isNew || widened == place->second);
        return place->second = std::move(widened);
    }

    void inferBody(BodyId body, std::span<const TensorInfo* const> args, int nesting) {
        std::vector<const TensorInfo*> inputs;
        std::vector<TensorInfo> outputs;
        visitLookingAhead(m_graph, m_order[body], [&](NodeId id) {
            m_job.throwIfStopped();
            const Node& node = m_graph[id];
            inputs.clear();
            for (const Endpoint input : node.inputs) {
                inputs.push_back(&at(input));
            }
            outputs.clear();
            for (const TensorInfo& earlier : m_outputs[id]) {
                outputs.push_back({.type = earlier.type});
            }
            shapes::Site site{.node = node, .inputs = inputs, .outputs = outputs};
            inferNode(id, site, args, nesting);
            if (m_options.trustRecordedShapes) {
                addRecorded(node, outputs);
            }
            for (std::size_t i = 0; i < outputs.size(); ++i) {
                // A rule may have copied an input whose type is not known.
                const DataType type = i < m_outputs[id].size() ? m_outputs[id][i].type : DataType::Invalid;
                outputs[i] = m_isUnknown[id] ? TensorInfo() : std::move(outputs[i]);
                outputs[i].type = type;
                tidy(outputs[i]);
            }
            m_outputs[id].assign(std::move_iterator(outputs.begin()), std::move_iterator(outputs.end()));
        });
    }

    static void addRecorded(const Node& node, std::vector<TensorInfo>& outputs) {
        const std::vector<Shape>& recorded = node.attrs["_output_shapes"].asList().shapes;
        if (!node.def->isRegistered) {
            outputs.resize(recorded.size());
        }
        for (std::size_t i = 0; i < std::min(outputs.size(), recorded.size()); ++i) {
            // A handle's entry is sometimes the shape of what it holds.
            if (outputs[i].type != DataType::Resource) {
                outputs[i].shape = shapes::refined(outputs[i].shape, recorded[i]);
            }
        }
    }

    void inferNode(NodeId id, shapes::Site& site, std::span<const TensorInfo* const> args, int nesting) {
        const Node& node = site.node;
        if (node.is(OpFamily::Arg)) {
            inferArg(site, args);
        } else if (node.is(OpFamily::Switch)) {
            std::ranges::fill(site.outputs, site.in(0));
        } else if (node.is(OpFamily::Merge)) {
            inferMerge(id, site);
        } else if (m_written != nullptr && m_written->firstBodyOf[id] && nesting < maxNesting) {
            inferCall(id, site, nesting);
        } else if (const shapes::Rule rule =
                       node.is(OpFamily::FunctionCall) ? nullptr : shapes::allRules().find(node.op)) {
            try {
                rule(site);
            } catch (const Error&) { // NOLINT(bugprone-empty-catch): the node is malformed, so its shapes stay unknown.
            }
        }
        if (node.is(OpFamily::If) || node.is(OpFamily::Case) || node.is(OpFamily::While)) {
            const std::vector<Shape>& promised = node.attr("output_shapes").asList().shapes;
            for (std::size_t i = 0; i < std::min(site.outputs.size(), promised.size()); ++i) {
                site.outputs[i].shape = shapes::refined(site.outputs[i].shape, promised[i]);
            }
        }
    }

    static void inferArg(shapes::Site& site, std::span<const TensorInfo* const> args) {
        const AttrMap& attrs = site.node.attrs;
        if (const std::int64_t index = attrs["index"].asInt(-1); index >= 0 && index < std::ssize(args)) {
            site.out() = *args[static_cast<std::size_t>(index)];
        }
        const auto& heldShapes = attrs["_handle_shapes"].asList().shapes;
        if (const auto& heldTypes = attrs["_handle_dtypes"].asList().types; !heldTypes.empty() && !heldShapes.empty()) {
            site.out().shape = Shape::scalar();
            site.out().heldType = heldTypes[0];
            site.out().heldShape = shapes::refined(site.out().heldShape, heldShapes[0]);
        }
    }

    void inferMerge(NodeId id, shapes::Site& site) {
        std::optional<TensorInfo> merged;
        bool closesLoop = false;
        for (const Endpoint input : site.node.inputs) {
            if (input.node && m_graph[input.node].is(OpFamily::NextIteration)) {
                closesLoop = true;
            } else {
                merged = merged ? eitherOf(*merged, at(input)) : at(input);
            }
        }
        site.out(0) = merged.value_or(TensorInfo());
        site.out(1).shape = Shape::scalar();
        if (closesLoop) {
            site.out(0) = widen({id, 0}, site.out(0));
            m_loopMerges.push_back(id);
        }
    }

    void inferCall(NodeId id, shapes::Site& site, int nesting) {
        const std::vector<BodyId> bodies = m_written->bodiesOf(id);
        const bool isLoop = site.node.is(OpFamily::While);
        std::vector<const TensorInfo*> args(site.inputs.begin(), site.inputs.end());
        for (std::size_t i = 0; isLoop && i < args.size(); ++i) {
            args[i] = &widen({id, static_cast<int>(i)}, *args[i]);
        }
        for (const BodyId body : bodies) {
            const auto skipped = std::min(static_cast<std::size_t>(m_written->bodies[body].firstInput), args.size());
            inferBody(body, std::span(args).subspan(skipped), nesting + 1);
        }
        for (std::size_t i = 0; i < site.outputs.size() && !bodies.empty(); ++i) {
            if (isLoop) {
                site.outputs[i] = widen({id, static_cast<int>(i)}, resultOf(bodies.back(), i));
                continue;
            }
            site.outputs[i] = resultOf(bodies.front(), i);
            for (const BodyId body : std::span(bodies).subspan(1)) {
                site.outputs[i] = eitherOf(site.outputs[i], resultOf(body, i));
            }
        }
    }

    const Graph& m_graph;
    const WrittenGraph* m_written;
    const ShapeOptions& m_options;
    const Job& m_job;
    PerNode<std::vector<TensorInfo>> m_outputs;
    PerNode<bool> m_isUnknown;
    IdVector<BodyId, std::vector<NodeId>> m_order;
    std::map<Endpoint, TensorInfo> m_assumed;
    std::vector<NodeId> m_loopMerges;
    bool m_hasSettled = true;
    int m_round = 0;
};

} // namespace

const shapes::RuleTable& shapes::allRules() {
    static const RuleTable table = [] {
        RuleTable all;
        for (const auto add :
             {addArrayRules, addDataRules, addDiagonalRules, addGpuRules, addImageRules, addLinearAlgebraRules,
              addMathRules, addNetworkRules, addSliceRules, addSparseRules, addStateRules, addXlaRules}) {
            add(all);
        }
        return all;
    }();
    return table;
}

std::string TensorInfo::toString() const {
    if (heldType != DataType::Invalid) {
        return concat(type == DataType::Variant ? "list" : "resource", " of ", typeName(heldType), ' ',
                      heldShape.toString());
    }
    return type == DataType::Invalid ? shape.toString() : concat(typeName(type), ' ', shape.toString());
}

const TensorInfo& Shapes::operator[](Endpoint tensor) const { return outputIn(m_outputs, tensor); }

Shapes inferShapes(const Graph& graph, const Job& job) { return Inference(graph, nullptr, {}, job).run(); }

Shapes inferShapes(const WrittenGraph& written, const Job& job) { return inferShapes(written, ShapeOptions(), job); }

Shapes inferShapes(const WrittenGraph& written, const ShapeOptions& options, const Job& job) {
    return Inference(written.graph, &written, options, job).run();
}

std::vector<TensorInfo> inferOutputs(const Node& node, std::span<const TensorInfo* const> inputs,
                                     const std::shared_ptr<const Library>& library) {
    Graph graph(library);
    Node alone{.name = node.name, .op = node.op, .def = node.def, .attrs = node.attrs};
    for (const TensorInfo* input : inputs) {
        const AttrMap attrs({{"T", AttrValue::ofType(input->type)}, {"index", AttrValue::ofInt(std::ssize(graph))}});
        alone.inputs.push_back({.node = graph.add({.op = ops::_Arg, .attrs = attrs})});
    }
    const NodeId id = graph.add(std::move(alone));
    const Shapes inferred = inferShapes(openCalls(graph), {.trustRecordedShapes = false, .arguments = inputs});
    return {inferred.outputsOf(id).begin(), inferred.outputsOf(id).end()};
}

} // namespace jitscope
