#include <jitscope/jitscope.h>

#include <iostream>

int main() {
    jitscope::api::GraphBuilder graph;
    const std::string x = graph.placeholder("x", "float32", {8, 8});
    std::string y;
    {
        const auto jit = graph.jitScope();
        y = graph.op("Tanh", {graph.op("MatMul", {x, x})});
    }
    graph.op("Softmax", {y});

    const jitscope::api::Analysis analysis(graph.model());
    for (const auto& cluster : analysis.clusters()) {
        for (const auto& node : cluster.nodes) {
            std::cout << cluster.name << ": " << node << '\n';
        }
    }
}
