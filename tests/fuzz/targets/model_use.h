#pragma once

#include "engine/formats/model.h"

namespace jitscope::fuzz {

/// Reads all that a model leaves for later, and checks that each graph can be written and read back.
void useFully(const Model& model);

} // namespace jitscope::fuzz
