#pragma once

#include <QString>

#include <filesystem>
#include <string_view>

/// Between the engine's text and Qt's. Text from a model must stay text, though Qt guesses at markup.
namespace jitscope {

inline QString toQt(std::string_view text) { return QString::fromUtf8(text.data(), qsizetype(text.size())); }
QString pathToQt(const std::filesystem::path& path);
std::filesystem::path pathFromQt(const QString& path);

/// What users call a model: its file or, for a SavedModel, its folder.
std::string modelName(const std::filesystem::path& path);

/// A name or a message as one line of bounded length, with control characters spelt out.
QString displayText(std::string_view text);
/// For use inside rich text. Control characters are spelt out.
QString escapedHtml(std::string_view text);
/// A tooltip that shows exactly this text, line breaks included.
QString plainToolTip(const QString& text);
/// For a menu entry, a button or a tab, where "&" would mark a key.
QString withoutMnemonics(QString text);

} // namespace jitscope
