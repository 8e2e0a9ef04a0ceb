#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/scopes/project.h"

#include <optional>
#include <string_view>
#include <vector>

/// The attributes of a jit scope, and how TensorFlow hands them on to gradient ops.
namespace jitscope {

struct ScopeAttrs {
    std::optional<bool> compile;
    /// Of the kind None when absent.
    AttrValue scope;
    std::optional<bool> separateGradients;

    static ScopeAttrs of(const Node& node);
    [[nodiscard]] bool empty() const { return !compile && !scope && !separateGradients; }
    /// Nothing without _XlaCompile.
    [[nodiscard]] std::optional<FilePaint> asFilePaint() const;
    /// What the gradient ops of a node with these attributes get; empty if nothing.
    [[nodiscard]] ScopeAttrs forGradient(std::string_view computation) const;
    bool operator==(const ScopeAttrs&) const = default;
};

struct GradientOp {
    WrittenId node;
    WrittenId forward;
    /// The name scope of the gradient computation. It points into the graph.
    std::string_view computation;
    /// It is in the body of a call that is a gradient op, where TensorFlow's own scopes do not reach.
    bool isInCall = false;

    /// Whether its attributes in the file are just those that follow from its forward op's.
    [[nodiscard]] bool followsInFile(const GraphOf<WrittenId>& graph) const;
};

bool mayBeGradientOp(const Node& node);
/// The nodes named G/F_grad/..., where F is a node of the same body. One that is a forward op too comes first.
std::vector<GradientOp> findGradientOps(const WrittenGraph& written);

} // namespace jitscope
