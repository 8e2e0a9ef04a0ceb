#include "tests/explain/explain_support.h"

#include "engine/graph/basics/text.h"
#include "engine/predict/apply_edits.h"
#include "tests/support/test.h"

#include <stdexcept>

namespace jitscope::test {

std::shared_ptr<const Model> modelOf(Graph graph) {
    return std::make_shared<Model>(
        Model{.format = "graphdef", .graphs = {{.graph = GraphOf<StoredId>(std::move(graph)), .producer = 2129}}});
}

std::shared_ptr<const Model> storedModel(const std::string& path) {
    return readModel(sourcePath("tests/explain") / path);
}

Project projectWith(std::string_view flags) { return {.settings = {.xlaFlags = std::string(flags)}}; }

Endpoint matrix(GraphBuilder& builder, std::string_view name) {
    return builder.placeholder(name, DataType::Float32, Shape::of({4, 4}));
}

Endpoint integer(GraphBuilder& builder, std::int64_t value) {
    return builder.constant(Literal::ofIntegers(DataType::Int32, Shape::scalar(), {value}));
}

Endpoint randomInteger(GraphBuilder& builder, Endpoint bound, std::string_view name) {
    const Endpoint noSizes = builder.constant(Literal::ofIntegers(DataType::Int32, Shape::of({0}), {}));
    return builder.op("RandomUniformInt", {noSizes, integer(builder, 0), bound}, name);
}

Endpoint stage(GraphBuilder& builder, Endpoint input, std::string_view scope) {
    const auto block = builder.nameScope(scope);
    const Endpoint a = builder.op("Softmax", {input}, "a");
    const Endpoint b = builder.op("Maximum", {a, input}, "b");
    return builder.op("Atan2", {builder.op("Minimum", {b, a}, "c"), b}, "d");
}

Endpoint uncompilable(GraphBuilder& builder, Endpoint input, std::string_view name) {
    return builder.op("BesselJ0", {input}, name);
}

Endpoint denseLayer(GraphBuilder& builder, Endpoint input, std::string_view scope) {
    const auto block = builder.nameScope(scope);
    const Endpoint bias = builder.placeholder("bias", DataType::Float32, Shape::of({4}));
    return builder.op("Relu", {builder.op("BiasAdd", {builder.op("MatMul", {input, matrix(builder, "w")}), bias})});
}

NodeId compiledCall(GraphBuilder& builder, const FunctionRef& function, std::vector<Endpoint> inputs) {
    const auto block = builder.attrScope("_XlaMustCompile", AttrValue::ofBool(true));
    return builder.call(function, std::move(inputs), "compiled");
}

WrittenId nodeNamed(const Analysis& analysis, std::string_view path) {
    const WrittenId id = analysis.prediction->painting.painted->graph.find(path);
    return id ? id : throw std::runtime_error(concat("no node ", path));
}

std::string namesOf(const Prediction& prediction, std::span<const WrittenId> nodes) {
    std::vector<std::string> names;
    for (const WrittenId id : nodes) {
        names.emplace_back(prediction.painting.painted->localName(id));
    }
    return join(names, " ");
}

const Finding& findingOf(std::span<const Finding> findings, std::string_view code) {
    std::string others;
    for (const Finding& finding : findings) {
        if (finding.code.name == code) {
            return finding;
        }
        others += concat('\n', finding.code.name, ": ", finding.message);
    }
    throw std::runtime_error(concat("no finding ", code, " among:", others));
}

std::shared_ptr<const Analysis> afterFix(const Analysis& analysis, const Fix& fix) {
    const Prediction& shown = *analysis.prediction;
    return analyse(shown.model, applyEdits(shown.project, fix.edits, shown));
}

} // namespace jitscope::test
