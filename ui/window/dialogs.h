#pragma once

#include <QStringList>

#include <cstdint>
#include <functional>
#include <vector>

class QWidget;

/// Dialogs that answer through a callback, so that no event loop runs inside another.
namespace jitscope {

struct Reply {
    QString label;
    std::function<void()> run;
};

/// The first answer is the default. Cancel is added, and does nothing. Both texts are plain.
void ask(QWidget& parent, const QString& question, const QString& consequence, const std::vector<Reply>& answers);

struct FileQuestion {
    /// Save asks before it takes the name of an existing file. Export leaves that to the caller.
    enum class Kind : std::uint8_t { OpenFile, OpenFolder, Save, Export };

    Kind kind = Kind::OpenFile;
    QString title;
    /// The folder to start in or, for saving, the suggested file.
    QString start;
    /// As QFileDialog takes them. A name that is saved without an extension gets that of the chosen filter.
    QStringList filters;
};

void askForFile(QWidget& parent, const FileQuestion& question, const std::function<void(const QString&)>& chosen);

} // namespace jitscope
