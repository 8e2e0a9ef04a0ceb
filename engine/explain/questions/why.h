#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/explain/questions/node_search.h"
#include "engine/predict/prediction.h"

#include <string>

/// Answers about nodes that the user picks. Each costs at most a few searches of the graph.
namespace jitscope {

/// A few words for a heading or a tooltip: "In cluster_3", "Not clustered", "Fused into conv1/Relu". Constant time.
std::string fateLabel(const Prediction& prediction, WrittenId painted);

/// What became of a node of the painted graph, and why.
Finding explainNode(const Prediction& prediction, WrittenId painted);
/// The same for a node of the rewritten graph, which may be one that TensorFlow made.
Finding explainRewrittenNode(const Prediction& prediction, RewrittenId rewritten);

/// Why two nodes of the painted graph are not compiled together, or that they are.
Finding explainApart(const Prediction& prediction, WrittenId first, WrittenId second);
/// The same where either may be a node that TensorFlow made.
Finding explainApart(const Prediction& prediction, const NamedNode& first, const NamedNode& second);

/// Why the cluster or group of a painted node ends where it does: one finding for each reason that kept a neighbour
/// out.
std::vector<Finding> explainBoundary(const Prediction& prediction, WrittenId painted);

} // namespace jitscope
