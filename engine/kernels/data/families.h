#pragma once

#include "engine/kernels/registry.h"

namespace jitscope::kernels {

void registerRandom(Registry& registry);
void registerStrings(Registry& registry);
void registerStringFormats(Registry& registry);
void registerExamples(Registry& registry);
void registerAudio(Registry& registry);
void registerBoxes(Registry& registry);
void registerTables(Registry& registry);
void registerDiagnostics(Registry& registry);

} // namespace jitscope::kernels
