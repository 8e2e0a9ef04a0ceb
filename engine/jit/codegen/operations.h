#pragma once

#include "engine/jit/codegen/vector_code.h"
#include "engine/jit/ir/module.h"

#include <span>

namespace jitscope::jit {

/// Writes one elementwise operation. `type` is that of its result.
Vector emitOperation(VectorCode& code, Opcode opcode, DataType type, std::span<const Vector> operands);
/// The element that a reduction starts from.
Vector neutralElement(const VectorCode& code, Opcode combiner, DataType type);
/// Exp to Erfc, for float32. They are right for NaN, infinities, zeros and large arguments.
Vector emitTranscendental(VectorCode& code, Opcode opcode, const Vector& x);

} // namespace jitscope::jit
