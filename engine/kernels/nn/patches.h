#pragma once

#include "engine/graph/geometry/window.h"
#include "engine/graph/tensors/tensor.h"

/// The pixels under a window, written out, for what oneDNN does not take.
namespace jitscope::kernels {

using geometry::Window;

/// For each output position and each tap of the kernel, the pixel under it, counted through the whole batch. Padding
/// is the number after the last pixel.
Tensor patchPixels(const Window& window);
/// [positions, taps, channels], with the scalar `padding`, or zeros, outside the images.
Tensor extractPatches(const Window& window, const Tensor& images, const Tensor& padding = {});
/// The transpose of extractPatches(): adds each entry to the pixel that it stands for.
Tensor sumPatches(const Window& window, const Tensor& patches);

/// A maximum pool as TensorFlow computes it. It passes over NaN, and the padding is the lowest finite number. So is the
/// least result, except for volumes, where minus infinity stays.
Tensor maximaOfPatches(const Window& window, const Tensor& images);

} // namespace jitscope::kernels
