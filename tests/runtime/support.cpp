#include "tests/runtime/support.h"

#include "engine/graph/basics/text.h"
#include "engine/runtime/statistics.h"

namespace jitscope::test {

std::filesystem::path fixture(const std::string& name) { return sourcePath("tests/runtime/fixtures") / name; }

Tensor floats(const std::vector<float>& values) {
    return Tensor::fromLiteral(Literal::ofFloats(Shape::of({std::ssize(values)}), values)).clone();
}

std::string show(const Tensor& tensor) {
    return tensor ? concat(tensor.describe(), ' ', runtime::firstElements(tensor, tensor.size())) : "nothing";
}

std::string show(const std::vector<Tensor>& tensors) {
    std::vector<std::string> parts;
    for (const Tensor& tensor : tensors) {
        parts.push_back(tensor ? runtime::firstElements(tensor, tensor.size()) : "nothing");
    }
    return join(parts, "; ");
}

Endpoint Sketch::number(float value) { return constant(Literal::ofFloats(Shape::scalar(), {value})); }
Endpoint Sketch::integer(int value) { return constant(Literal::ofIntegers(DataType::Int32, Shape::scalar(), {value})); }

Endpoint Sketch::enter(const std::string& frame, Endpoint value, bool isConstant) {
    return op("Enter", {value}, {},
              {{"frame_name", AttrValue::ofString(frame)}, {"is_constant", AttrValue::ofBool(isConstant)}});
}

Endpoint Sketch::invariant(const std::string& frame, Endpoint value) { return enter(frame, value, true); }

Endpoint Sketch::loop(const std::string& frame, Endpoint start, const std::function<Endpoint(Endpoint)>& condition,
                      const std::function<Endpoint(Endpoint)>& body) {
    const Endpoint entered = enter(frame, start, false);
    const Endpoint merge = op("Merge", {entered, entered});
    const NodeId fork = add("Switch", {merge, op("LoopCond", {condition(merge)})});
    m_backEdges.emplace_back(merge.node, op("NextIteration", {body(op("Identity", {{fork, 1}}))}));
    return op("Exit", {{fork, 0}});
}

Graph Sketch::finished() const {
    Graph copy = graph();
    for (const auto& [merge, next] : m_backEdges) {
        copy[merge].inputs[1] = next;
    }
    return copy;
}

std::shared_ptr<const Model> Sketch::model() const {
    return std::make_shared<const Model>(Model{.graphs = {{.graph = GraphOf<StoredId>(finished()), .producer = 2129}}});
}

runtime::Executable Sketch::plan(const runtime::Ports& ports) {
    return {{.graph = std::make_shared<const Graph>(finished()), .ports = ports}, m_resources};
}

std::string Sketch::run(const std::vector<Endpoint>& fetches, std::vector<Tensor> placeholders, const Job& job) {
    return show(plan({.fetches = fetches}).run(std::move(placeholders), job));
}

} // namespace jitscope::test
