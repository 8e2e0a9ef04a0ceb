#pragma once

#include "engine/formats/model.h"

#include <string_view>

namespace jitscope {

/// The OpList in which a MetaGraph declares the ops that it uses.
std::string_view opListOf(std::string_view metaGraph);

/// Fills in the tags, signatures, saver, initializers and assets. The assets' files are only names so far.
void decodeMetaGraph(std::string_view metaGraph, StoredGraph& stored);

} // namespace jitscope
