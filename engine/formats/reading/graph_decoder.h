#pragma once

#include "engine/formats/model.h"
#include "engine/formats/stored_message.h"

#include <memory>
#include <vector>

namespace jitscope {

/// Counts the nodes of functions too.
inline constexpr std::size_t maxStoredNodes = 4'000'000;

/// Everything that a GraphDef and its MetaGraph say. `customOps` are the user's. Throws a File error, which does not
/// name the file, past the limit on nodes.
StoredGraph decodeGraph(std::shared_ptr<const StoredMessage> message, const std::vector<OpDef>& customOps,
                        const Job& job);

/// The ops of an OpList.
std::vector<OpDef> decodeOpList(std::string_view bytes);

} // namespace jitscope
