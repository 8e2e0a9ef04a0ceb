#pragma once

#include "engine/kernels/registry.h"

namespace jitscope::kernels {

void registerVariables(Registry& registry);
void registerOptimizers(Registry& registry);
void registerModelFiles(Registry& registry);
void registerTensorLists(Registry& registry);
void registerTensorArrays(Registry& registry);

} // namespace jitscope::kernels
