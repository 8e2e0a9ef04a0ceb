#include "engine/kernels/data/families.h"

namespace jitscope::kernels {

void registerDataKernels(Registry& registry) {
    registerRandom(registry);
    registerStrings(registry);
    registerStringFormats(registry);
    registerExamples(registry);
    registerAudio(registry);
    registerBoxes(registry);
    registerTables(registry);
    registerDiagnostics(registry);
}

} // namespace jitscope::kernels
