#pragma once

#include "engine/prepare/draft.h"

#include <vector>

namespace jitscope {

/// Works out the shapes of a node whose inputs are constants, if they were not known. Its consumers learn nothing.
void inferFromConstants(Draft& draft, DraftId id);

/// The outputs of such a node. Empty unless all are small, so that weights stay unread.
std::vector<Literal> evaluateSmall(const Draft& draft, DraftId id);

} // namespace jitscope
