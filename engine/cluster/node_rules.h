#pragma once

#include "engine/cluster/compilability.h"

#include <string>
#include <unordered_map>

namespace jitscope::cluster {

bool isCall(const Node& node);
/// Shape, Rank or Size.
bool isShapeOp(const Node& node);
bool touchesResource(const Node& node);

/// The checker's rules for one node. The functions of the node are looked at between the two halves.
class NodeRules {
public:
    explicit NodeRules(CheckOptions options) : m_options(options) {}

    [[nodiscard]] Code beforeFunctions(const Graph& graph, const Node& node, bool insideFunction) const;
    [[nodiscard]] Code afterFunctions(const Node& node, bool insideFunction) const;
    /// TensorFlow's words for a code that these rules gave the node.
    [[nodiscard]] std::string wording(Code code, const Node& node) const;

private:
    CheckOptions m_options;
    /// The rule that names each op met so far, so that its name is compared only once.
    mutable std::unordered_map<const OpDef*, Code> m_namedRules;
};

} // namespace jitscope::cluster
