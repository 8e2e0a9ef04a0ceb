#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/painting.h"
#include "engine/scopes/paths.h"
#include "engine/scopes/regions/site.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

namespace jitscope {
namespace {

constexpr std::string_view lowersAttr = "_lower_using_switch_merge";

/// Weights are not worth a copy.
bool isSmallConstant(const Node& node) {
    constexpr std::int64_t maxElements = 1024;
    return node.is(OpFamily::Constant) &&
           node.attrs["value"].asTensor().shape.elementCount().value_or(maxElements + 1) <= maxElements;
}

bool isPlainValue(DataType type) { return type != DataType::Invalid && type != DataType::Resource; }

class RegionBuilder {
public:
    RegionBuilder(regions::Site& site, WrittenGraph& written, const std::string& name,
                  std::span<const WrittenId> members)
        : m_site(site), m_written(written), m_graph(written.graph), m_name(name), m_mark(AttrValue::ofString(name)),
          m_members(members), m_body(written.bodyOf[members.front()]) {
        for (const WrittenId id : site.nodesUnder[{m_body, name}]) {
            m_takenNames.emplace(written.localName(id));
        }
    }

    void build() {
        // Edges that the region itself adds must not count as uses.
        for (const WrittenId id : m_members) {
            const std::span<const Use> uses = m_site.usesOf(id);
            m_usesBefore[id].assign(uses.begin(), uses.end());
        }
        lowerControlFlowAround();
        m_pivot = add({.name = "pivot", .op = ops::NoOp});
        for (const WrittenId id : m_members) {
            connectInputs(id);
            enter(id);
            keepControlFlowWhole(m_written, id);
        }
        m_done = enter(add({.name = "NoOp", .op = ops::NoOp}));
        for (const WrittenId id : m_members) {
            connectOutputs(id);
        }
    }

private:
    [[nodiscard]] bool isInFunction() const { return !m_written.bodies[m_body].function.name.empty(); }
    [[nodiscard]] bool isMember(WrittenId id) const { return std::ranges::binary_search(m_members, id); }

    /// TensorFlow looks for no region in the bodies of a loop or branch that it runs as one op, and the run then fails.
    void lowerControlFlowAround() {
        std::vector<WrittenId> around;
        for (WrittenId call = m_written.bodies[m_body].call; call; call = m_written.enclosingCall(call)) {
            if (m_graph[call].attrs[paintAttrs::mustCompile].isTrue()) {
                return;
            }
            around.push_back(call);
        }
        for (const WrittenId call : around) {
            if (m_graph[call].is(traits::functionalControl)) {
                m_graph[call].attrs.set(lowersAttr, AttrValue::ofBool(true));
            }
        }
    }

    std::string newName(std::string_view wanted) {
        std::string name = concat(m_name, '/', wanted);
        for (int suffix = 1; !m_takenNames.insert(name).second; ++suffix) {
            name = concat(m_name, '/', wanted, '_', suffix);
        }
        return name;
    }

    WrittenId addNamed(Node node) {
        const WrittenId id = m_written.add(m_body, std::move(node));
        m_site.noteNode(id);
        return id;
    }

    void setInput(WrittenId id, int position, Endpoint tensor) {
        m_graph[id].inputs[static_cast<std::size_t>(position)] = tensor;
        m_site.noteInput(id, position);
    }

    WrittenId add(Node node) {
        node.name = newName(node.name);
        return addNamed(std::move(node));
    }

    [[nodiscard]] Node forwarding(std::string name, OpType op, Endpoint input) const {
        const Node& producer = m_graph[input.node];
        return {.name = std::move(name),
                .op = op,
                .device = producer.device,
                .inputs = {input},
                .attrs = AttrMap({{.name = "T", .value = AttrValue::ofType(outputType(producer, input.port))}})};
    }

    /// Control inputs from outside stay, and end up on the launch. Dropping them as xla.compile does would lose an
    /// order that the model relies on.
    WrittenId enter(WrittenId id) {
        Node& node = m_graph[id];
        node.attrs.set(paintAttrs::region, m_mark);
        if (isInFunction()) {
            // A session lets Grappler at a function before its regions are replaced. A node that it fused, folded or
            // bypassed would drop out of the region, and the run would fail.
            node.attrs.set(paintAttrs::preserve, AttrValue::ofBool(true));
        }
        if (node.inputs.empty() &&
            std::ranges::none_of(node.controlInputs, [&](WrittenId each) { return isMember(each); })) {
            node.controlInputs.push_back(m_pivot);
        }
        return id;
    }

    /// XLA needs shapes and axes as constants, and an input of a region never is one. So the region gets a copy of
    /// small constants, and of the integers that follow from those and from shapes.
    bool isWorthCopying(WrittenId id, int depth = 0) {
        constexpr int mostDepth = 32;
        if (const auto known = m_isWorthCopying.find(id); known != m_isWorthCopying.end()) {
            return known->second;
        }
        const Node& node = m_graph[id];
        const auto follows = [&](Endpoint input) {
            if (!input.node || depth == mostDepth) {
                return false;
            }
            const DataType type = outputType(m_graph[input.node], input.port);
            const bool readsShape = node.is(traits::shapeQuery) || node.op == ops::ShapeN;
            return readsShape ? isFloating(type) || isInteger(type) || type == DataType::Bool
                              : node.is(traits::shapeArithmetic) && isWorthCopying(input.node, depth + 1);
        };
        const bool isIndex = outputType(node, 0) == DataType::Int32 || outputType(node, 0) == DataType::Int64;
        const bool isWorthIt = node.inputs.empty() ? isSmallConstant(node)
                                                   : isIndex && !node.attrs[paintAttrs::region] &&
                                                         std::ranges::all_of(node.inputs, follows);
        return m_isWorthCopying[id] = isWorthIt;
    }

    Endpoint inputFor(Endpoint outside, const std::string& device) {
        const bool copies = isWorthCopying(outside.node);
        const auto [entry, isNew] = m_inputs.try_emplace(copies ? Endpoint{outside.node} : outside);
        if (isNew) {
            Node node = copies ? m_graph[outside.node] : forwarding({}, ops::Identity, outside);
            node.name = concat("input_", m_inputs.size() - 1);
            node.device = device;
            node.attrs.erase("_class");
            for (Endpoint& input : copies ? std::span(node.inputs) : std::span<Endpoint>()) {
                input = isMember(input.node) ? input : inputFor(input, device);
            }
            entry->second = enter(add(std::move(node)));
        }
        return {entry->second, copies ? outside.port : 0};
    }

    void connectInputs(WrittenId id) {
        for (std::size_t i = 0; i < m_graph[id].inputs.size(); ++i) {
            const Endpoint input = m_graph[id].inputs[i];
            if (!input.node || isMember(input.node) || !isPlainValue(outputType(m_graph[input.node], input.port))) {
                continue;
            }
            setInput(id, static_cast<int>(i), inputFor(input, std::string(m_graph[id].device)));
        }
    }

    /// The XlaClusterOutput for a tensor.
    Endpoint declareOutput(Endpoint tensor) {
        const int number = m_outputCount++;
        const WrittenId inner = enter(add(forwarding(concat("result_", number), ops::Identity, tensor)));
        return {.node = add(forwarding(concat("output", number), ops::XlaClusterOutput, {.node = inner}))};
    }

    void connectOutputs(WrittenId id) {
        std::map<int, Endpoint> outputs;
        if (const std::optional<int> ports = portsToKeepByName(id)) {
            const WrittenId standIn = addStandIn(id, *ports);
            for (int port = 0; port < *ports; ++port) {
                outputs[port] = {.node = standIn, .port = port};
            }
        }
        for (const Use& use : m_usesBefore.at(id)) {
            if (use.isControl() || isMember(use.consumer)) {
                continue;
            }
            if (!outputs.contains(use.port)) {
                const Endpoint declared = declareOutput({.node = id, .port = use.port});
                Node output = forwarding(concat("output_", m_outputCount - 1), ops::Identity, declared);
                output.controlInputs = {m_done};
                outputs[use.port] = {.node = add(std::move(output))};
            }
            setInput(use.consumer, use.input, outputs[use.port]);
        }
    }

    /// Nothing in a region can be fetched, and the callers of a top-level graph fetch by name.
    [[nodiscard]] std::optional<int> portsToKeepByName(WrittenId id) const {
        if (isInFunction()) {
            return std::nullopt;
        }
        const std::vector<DataType> types = outputTypes(m_graph[id]);
        const auto plain = static_cast<int>(std::ranges::find_if_not(types, isPlainValue) - types.begin());
        const std::span<const Use> uses = m_usesBefore.at(id);
        const auto leaves = [&](const Use& use) { return !use.isControl() && !isMember(use.consumer); };
        if (uses.empty() || (types.size() == 1 && std::ranges::any_of(uses, leaves))) {
            return plain;
        }
        const auto fetched = m_site.fetchedPorts.find(m_graph[id].name);
        return fetched == m_site.fetchedPorts.end() ? std::nullopt : std::optional(std::min(plain, fetched->second));
    }

    WrittenId addStandIn(WrittenId id, int ports) {
        Node standIn{.op = ports == 0   ? ops::NoOp
                           : ports == 1 ? ops::Identity
                                        : ops::IdentityN,
                     .device = m_graph[id].device,
                     .controlInputs = {ports == 0 ? id : m_done}};
        AttrList types;
        for (int port = 0; port < ports; ++port) {
            standIn.inputs.push_back(declareOutput({.node = id, .port = port}));
            types.types.push_back(outputType(m_graph[id], port));
        }
        if (ports > 0) {
            standIn.attrs.set("T", ports == 1 ? AttrValue::ofType(types.types[0]) : AttrValue::ofList(types));
        }
        standIn.name = std::exchange(m_graph[id].name, newName(m_graph[id].name));
        return addNamed(std::move(standIn));
    }

    regions::Site& m_site;
    WrittenGraph& m_written;
    GraphOf<WrittenId>& m_graph;
    const std::string& m_name;
    AttrValue m_mark;
    std::span<const WrittenId> m_members;
    BodyId m_body;
    std::unordered_map<WrittenId, std::vector<Use>> m_usesBefore;
    std::unordered_set<std::string> m_takenNames;

    std::map<Endpoint, WrittenId> m_inputs;
    std::unordered_map<WrittenId, bool> m_isWorthCopying;
    int m_outputCount = 0;
    WrittenId m_pivot;
    WrittenId m_done;
};

} // namespace

void keepControlFlowWhole(WrittenGraph& written, WrittenId node) {
    const auto keep = [&](WrittenId id) {
        written.graph[id].attrs.erase(lowersAttr);
        return true;
    };
    keep(node);
    forEachNodeBelow(written, node, keep);
}

void regions::build(Site& site, WrittenGraph& written, const std::string& name, std::span<const WrittenId> members) {
    RegionBuilder(site, written, name, members).build();
    site.regionNames.insert(name);
}

} // namespace jitscope
