#pragma once

#include "app/model_options.h"

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// One kind of file that the export command writes, besides the model formats of engine/exports.
struct Exporter {
    /// In lower case with its dot.
    const char* extension;
    /// For the list of formats: "a report for the browser".
    const char* description;
    /// Writes `path` or throws an Error. The command passes a temporary path with the same extension and moves the
    /// file into place afterwards, by the rules for outputs.
    void (*write)(const OpenedModel& opened, const std::filesystem::path& path);
    /// Adds the options that this format has, and that `write` reads; may be null.
    void (*declare)(Arguments& arguments) = nullptr;
};

/// A source file adds a format with one line:
///     const bool html = registerExporter({".html", "a report for the browser", writeHtml});
bool registerExporter(Exporter exporter) noexcept;

/// Sorted by extension.
std::vector<Exporter> exporters();

} // namespace jitscope
