#pragma once

#include "engine/graph/basics/code.h"

/// What a reader reports about an imperfect file, besides missing-input and duplicate-name.
namespace jitscope::codes {

/// One for each op name, at its first top-level node if it has one.
inline constexpr Code unknownOp{"unknown-op"};
inline constexpr Code removedOp{"removed-op"};
/// An attribute that has no default is absent.
inline constexpr Code missingAttribute{"missing-attribute"};
inline constexpr Code strippedDefaults{"stripped-default-attrs"};
inline constexpr Code oldProducer{"old-producer"};
inline constexpr Code newerProducer{"newer-producer"};
inline constexpr Code unknownFields{"unknown-fields"};
inline constexpr Code missingVariables{"missing-variables"};
inline constexpr Code missingAsset{"missing-asset"};
/// Part of a log or a folder could not be read.
inline constexpr Code partlyRead{"partly-read"};
/// The file holds other graphs than the one that was chosen.
inline constexpr Code severalGraphs{"several-graphs"};

} // namespace jitscope::codes
