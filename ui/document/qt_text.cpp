#include "ui/document/qt_text.h"

#include "engine/graph/text.h"

#include <QFile>

namespace jitscope {

QString pathToQt(const std::filesystem::path& path) { return QFile::decodeName(path.c_str()); }

std::filesystem::path pathFromQt(const QString& path) { return QFile::encodeName(path).toStdString(); }

QString escapedHtml(std::string_view text) { return toQt(printable(text)).toHtmlEscaped(); }

QString plainToolTip(const QString& text) {
    return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString withoutMnemonics(QString text) { return text.replace('&', "&&"); }

} // namespace jitscope
