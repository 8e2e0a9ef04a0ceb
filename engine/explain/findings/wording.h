#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What every maker of findings needs: a finding's location, and the user's names for nodes.
namespace jitscope {

/// A finding with its stack, its source line and the catalog's remedy. `painted` may be invalid.
Finding findingAt(const Prediction& prediction, Code code, Severity severity, WrittenId painted);
/// The same for one entry that stands for several nodes, which are not empty.
Finding findingAt(const Prediction& prediction, Code code, Severity severity, std::vector<WrittenId> instances);

/// Gives a finding a path of the rewritten graph, and the same path in the user's nodes.
void setRewrittenPath(Finding& finding, const Prediction& prediction, std::vector<RewrittenId> path);
/// The user's nodes behind nodes of the rewritten graph, each once.
std::vector<WrittenId> originsOf(const Prediction& prediction, std::span<const RewrittenId> rewritten);

/// The graph that has the user's name for a node. Painting renames the top-level nodes of a compile region.
const WrittenGraph& namingGraph(const Prediction& prediction, WrittenId painted);
const std::string& pathOf(const Prediction& prediction, WrittenId painted);
std::string_view localNameOf(const Prediction& prediction, WrittenId painted);
/// The node's name in the file, in quotes.
std::string quotedName(const Prediction& prediction, WrittenId painted);
/// "'hits' (Where)"
std::string nameAndOp(const Prediction& prediction, WrittenId painted);
/// The same for a node of the rewritten graph, by the name of its origin.
std::string quotedOrigin(const Prediction& prediction, RewrittenId rewritten);
std::string originAndOp(const Prediction& prediction, RewrittenId rewritten);

/// The length of the name scopes that two names start with, the last "/" included.
std::size_t sharedScope(std::string_view first, std::string_view second);
/// Where the innermost name scope of a name starts.
std::size_t lastTwoParts(std::string_view name);

/// With a full stop, and with a capital unless it starts with a name.
std::string asSentence(std::string text);
/// "a", "a and b", "a, b and c", and past `limit` items "a, b, c and 4 more".
std::string listed(std::vector<std::string> items, std::size_t limit = 4);
/// " and 3 other ops"; empty when `total` is 1.
std::string andOthers(std::size_t total, std::string_view noun);

/// The reason of a node of the rewritten graph that is left out. Where that is no-xla-kernel because of a fusion or
/// of lowering, it is the fusion or control-flow.
Code causeOf(const Prediction& prediction, RewrittenId rewritten);

} // namespace jitscope
