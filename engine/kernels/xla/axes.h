#pragma once

#include "engine/graph/geometry/padding.h"
#include "engine/graph/tensors/tensor.h"

/// What the kernels of the Xla ops share. All of it throws an Error for arguments that do not fit.
namespace jitscope::kernels::xla {

/// The axes below `rank` that are not in the list, which must name none twice.
Dims otherAxes(const Dims& axes, int rank);
Dims sizesOf(const Dims& dims, const Dims& axes);
/// The inverse of transpose(): axis i of `x` becomes axis `places[i]`.
Tensor placeAxes(const Tensor& x, const Dims& places);

/// The columns of a matrix with a row for each axis. Unlike TensorFlow's, XLA's paddings may be negative.
geometry::Margins signedMargins(const Tensor& matrix, int rank);
/// Puts the elements `steps` apart and adds margins, of which a negative one cuts. The scalar fills what is new.
Tensor spreadOut(const Tensor& x, const Dims& steps, const geometry::Margins& margins, const Tensor& filler);

} // namespace jitscope::kernels::xla
