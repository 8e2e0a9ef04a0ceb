#include "tests/kernels/op_case.h"

#include "engine/formats/model.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/kernels/core/cast.h"
#include "tests/support/test.h"

#include <set>

namespace jitscope::test {
namespace {

/// "tensor_lists.pb.gz" holds the class "TensorLists".
std::string classOf(const std::filesystem::path& file) {
    const std::string stem = file.stem().stem().string();
    std::string name;
    for (const std::string_view word : split(stem, '_')) {
        name += concat(static_cast<char>(std::toupper(word.front())), word.substr(1));
    }
    return name;
}

/// The node's name ends in FEED/VALUE/PLACE.
OpCase::Variant variantOf(const Node& node, std::size_t feed) {
    const std::vector<std::string_view> path = split(node.name, '/');
    const auto last = path.rbegin();
    return {.name = concat(last[1], '@', last[0], ':', last[2]),
            .feed = feed,
            .value = node.attr("_with").asFloat(),
            .positions = node.attr("_at").asList().ints,
            .results = node.attr("_refuses") ? std::nullopt : std::optional(node.attr("_results").asList().tensors)};
}

/// The nodes of a case lie together in the file, and its marker is the last of them.
OpCase extractCase(const Graph& stored, const NameIndex& names, const std::vector<NodeId>& members) {
    const Node& marker = stored[members.back()];
    const std::vector<std::string_view> path = split(marker.name, '/');
    OpCase result{.name = std::string(path[0]),
                  .type = parseDataType(path[1]).value(),
                  .graph = Graph(stored.sharedLibrary()),

                  .steps = marker.attr("_steps").asInt(),
                  .slack = marker.attr("_slack").asFloat(),
                  .floor = marker.attr("_floor").asFloat()};
    if (const std::string& failure = marker.attr("_fails").asString(); !failure.empty()) {
        result.failure = failure;
    }
    std::vector<OpCase::Variant> variants;
    const auto local = [&](NodeId id) { return NodeId(std::ranges::find(members, id) - members.begin()); };
    for (const NodeId id : std::span(members).first(members.size() - 1)) {
        Node node = stored[id];
        const Literal value = node.attr("value").asTensor();
        if (const AttrValue& tensor = node.attr("_expected_of")) {
            const Endpoint source = names.findTensor(tensor.asString());
            result.expected.push_back({{local(source.node), source.port}, value});
            continue;
        }
        if (const AttrValue& feed = node.attr("_spoils")) {
            const auto found = std::ranges::find(
                result.feeds, Endpoint{local(names.findTensor(feed.asString()).node), 0}, &OpCase::Value::tensor);
            variants.push_back(variantOf(node, found - result.feeds.begin()));
            continue;
        }
        if (node.attr("_fed").isTrue()) {
            node = {.name = node.name, .op = ops::Placeholder, .attrs = AttrMap({{"dtype", node.attr("dtype")}})};
            result.feeds.push_back({{local(id), 0}, value});
        }
        for (Endpoint& input : node.inputs) {
            input.node = local(input.node);
        }
        std::ranges::transform(node.controlInputs, node.controlInputs.begin(), local);
        result.graph.add(std::move(node));
    }
    result.variants = std::make_shared<const std::vector<OpCase::Variant>>(std::move(variants));
    std::ranges::transform(marker.controlInputs, std::back_inserter(result.targets), local);
    return result;
}

std::vector<OpCase> readCases() {
    const std::set<std::filesystem::path> files(
        std::filesystem::directory_iterator(sourcePath("tests/kernels/expected")), {});
    std::vector<OpCase> cases;
    for (const std::filesystem::path& file : files) {
        const std::shared_ptr<const Model> model = readModel(file);
        const Graph& stored = model->graphs.front().graph;
        const NameIndex names(stored);
        std::vector<NodeId> members;
        for (const NodeId id : stored.ids()) {
            members.push_back(id);
            if (stored[id].attr("_steps")) {
                cases.push_back(extractCase(stored, names, std::exchange(members, {})));
                cases.back().name.insert(0, classOf(file) + '.');
            }
        }
    }
    return cases;
}

} // namespace

OpCase OpCase::changedTo(const Variant& variant) const {
    OpCase changed = *this;
    Literal& literal = changed.feeds.at(variant.feed).literal;
    Tensor fed = kernels::cast(Tensor::fromLiteral(literal), DataType::Float64).clone();
    const std::span elements = fed.mutableValues<double>();
    if (variant.positions.empty()) {
        std::ranges::fill(elements, variant.value);
    }
    for (const std::int64_t position : variant.positions) {
        elements[position] = variant.value;
    }
    literal = kernels::cast(fed, literal.type).toLiteral();
    for (std::size_t i = 0; i < expected.size() && variant.results; ++i) {
        changed.expected[i].literal = variant.results->at(i);
    }
    if (!variant.results) {
        changed.failure = "";
    }
    return changed;
}

OpCase OpCase::withConstantsFrom(std::size_t feed) const {
    OpCase changed = *this;
    for (; changed.feeds.size() > feed; changed.feeds.pop_back()) {
        const auto& [tensor, literal] = changed.feeds.back();
        changed.graph.setOp(tensor.node, ops::Const);
        changed.graph[tensor.node].attrs.set("value", AttrValue::ofTensor(literal));
    }
    return changed;
}

const std::vector<OpCase>& opCases() {
    static const std::vector<OpCase> cases = readCases();
    return cases;
}

} // namespace jitscope::test
