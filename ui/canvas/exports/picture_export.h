#pragma once

#include "ui/canvas/drawing/overlay.h"

#include <filesystem>

namespace jitscope {

/// A camera that shows all of a scene at its natural size.
Camera wholeOf(const Scene& scene);

/// The size of a frame with its legend.
QSizeF pageOf(const Frame& frame);
/// A frame with its legend as the contents of an SVG file.
std::string toSvg(const Frame& frame, const Overlay& overlay = {});

/// Writes a frame with its legend as .svg, .png, .pdf or .dot, by the extension. The file is replaced whole or not at
/// all. Throws a Usage or File error. Needs a QGuiApplication, but no display.
void exportFrame(const Frame& frame, const Overlay& overlay, const std::filesystem::path& path);

} // namespace jitscope
