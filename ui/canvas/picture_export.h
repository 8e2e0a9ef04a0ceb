#pragma once

#include "ui/canvas/overlay.h"
#include "ui/canvas/picture_source.h"

#include <filesystem>

namespace jitscope {

/// The finished picture for a request, made on the calling thread. `levels` opens the groups down to that depth, in
/// place of those of the request.
Picture finishedPicture(PictureRequest request, std::optional<std::uint32_t> levels = {});

/// A camera that shows all of a scene at its natural size.
Camera wholeOf(const Scene& scene);

/// Writes a frame with its legend as .svg, .png, .pdf or .dot, by the extension. The file is replaced whole or not at
/// all. Throws a Usage or File error. Needs a QGuiApplication, but no display.
void exportFrame(const Frame& frame, const Overlay& overlay, const std::filesystem::path& path);

} // namespace jitscope
