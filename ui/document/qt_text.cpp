#include "ui/document/qt_text.h"

#include "engine/graph/basics/text.h"

#include <QFile>

namespace jitscope {

QString pathToQt(const std::filesystem::path& path) { return QFile::decodeName(path.c_str()); }

std::filesystem::path pathFromQt(const QString& path) { return QFile::encodeName(path).toStdString(); }

std::string modelName(const std::filesystem::path& path) {
    const bool isNamedByFolder = !path.has_filename() || path.stem() == "saved_model";
    const std::filesystem::path name = isNamedByFolder ? path.parent_path().filename() : path.filename();
    return name.empty() ? path.string() : name.string();
}

QString displayText(std::string_view text) {
    // Laying out a name of a megabyte would stall the window.
    constexpr std::size_t keptAtEachEnd = 1000;
    if (text.size() <= 2 * keptAtEachEnd) {
        return toQt(printable(text));
    }
    return toQt(printable(text.substr(0, keptAtEachEnd))) + "…" +
           toQt(printable(text.substr(text.size() - keptAtEachEnd)));
}

QString escapedHtml(std::string_view text) { return toQt(printable(text)).toHtmlEscaped(); }

QString plainToolTip(const QString& text) {
    return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString withoutMnemonics(QString text) { return text.replace('&', "&&"); }

} // namespace jitscope
