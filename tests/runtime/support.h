#pragma once

#include "engine/formats/model.h"
#include "engine/graph/builder.h"
#include "engine/runtime/executable.h"
#include "tests/support/test.h"
#include "tests/support/text_checks.h"

namespace jitscope::test {

std::filesystem::path fixture(const std::string& name);

Tensor floats(const std::vector<float>& values);
/// "float32 [2] 1 2"
std::string show(const Tensor& tensor);
std::string show(const std::vector<Tensor>& tensors);

/// A graph builder with short forms, whose graph can be run as it is or loaded as a model.
class Sketch : public GraphBuilder {
public:
    Endpoint number(float value);
    Endpoint integer(int value);
    Endpoint input(std::string_view name = "x") { return placeholder(name, DataType::Float32, {}); }
    /// A TF1 loop with one variable.
    Endpoint loop(const std::string& frame, Endpoint start, const std::function<Endpoint(Endpoint)>& condition,
                  const std::function<Endpoint(Endpoint)>& body);
    Endpoint invariant(const std::string& frame, Endpoint value);

    /// With the back edges of the loops.
    [[nodiscard]] Graph finished() const;
    [[nodiscard]] std::shared_ptr<const Model> model() const;
    runtime::Executable plan(const runtime::Ports& ports);
    /// The values of the placeholders follow in the order in which they are needed.
    std::string run(const std::vector<Endpoint>& fetches, std::vector<Tensor> placeholders = {}, const Job& job = {});

private:
    Endpoint enter(const std::string& frame, Endpoint value, bool isConstant);

    std::vector<std::pair<NodeId, Endpoint>> m_backEdges;
    kernels::Resources m_resources;
};

} // namespace jitscope::test

#define COMPARE_TEXT(actual, expected) QCOMPARE(std::string(actual), std::string(expected))
#define VERIFY_FAILS(expression, part) VERIFY_CONTAINS(errorOf([&] { (void)(expression); }), part)
