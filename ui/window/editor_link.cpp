#include "ui/window/editor_link.h"

#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"
#include "ui/window/banners.h"
#include "ui/window/preferences.h"

#include <QAction>
#include <QFileInfo>
#include <QInputDialog>
#include <QProcess>
#include <QStandardPaths>

#include <algorithm>

namespace jitscope {
namespace {

void chooseEditor(const WindowContext& context, const std::function<void()>& next) {
    QStringList commands{"code --goto {file}:{line}", "pycharm --line {line} {file}",
                         "subl {file}:{line}",        "kate --line {line} {file}",
                         "gedit +{line} {file}",      "emacsclient --no-wait +{line} {file}",
                         "gvim +{line} {file}"};
    std::ranges::stable_partition(commands, [](const QString& each) {
        return !QStandardPaths::findExecutable(each.section(' ', 0, 0)).isEmpty();
    });
    if (!context.preferences.editor.isEmpty()) {
        commands.prepend(context.preferences.editor);
        commands.removeDuplicates();
    }
    auto* dialog = new QInputDialog(&context.window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Editor"));
    dialog->setLabelText(QObject::tr("The command that opens a source file at a line:"));
    dialog->setComboBoxItems(commands);
    dialog->setComboBoxEditable(true);
    QObject::connect(dialog, &QInputDialog::textValueSelected, dialog, [context, next](const QString& command) {
        context.preferences.editor = command.trimmed();
        if (next && !context.preferences.editor.isEmpty()) {
            next();
        }
    });
    dialog->open();
}

/// The desktop's own way to open a file could run it, and the model chooses the path. So it goes to the editor alone,
/// as one argument that cannot be an option.
void openInEditor(const WindowContext& context, const QString& file, int line) {
    if (const QFileInfo info(file); !info.isAbsolute() || !info.isFile()) {
        context.banners.post({"editor", Severity::Warning,
                              QObject::tr("%1 is not on this machine.").arg(displayText(file.toStdString()))});
        return;
    }
    const auto chooseFirst = [=] { chooseEditor(context, [=] { openInEditor(context, file, line); }); };
    QStringList words = QProcess::splitCommand(context.preferences.editor);
    if (words.isEmpty()) {
        chooseFirst();
        return;
    }
    const QString program = words.takeFirst();
    if (!context.preferences.editor.contains("{file}")) {
        words.append("{file}");
    }
    words.replaceInStrings("{line}", QString::number(line)).replaceInStrings("{file}", file);
    if (!QProcess::startDetached(program, words)) {
        context.banners.post({"editor",
                              Severity::Error,
                              QObject::tr("The editor %1 could not be started.").arg(program),
                              {{QObject::tr("Choose Another…"), chooseFirst}}});
    }
}

} // namespace

QAction* linkEditor(const WindowContext& context) {
    QObject::connect(&context.document, &Document::editorWanted, &context.window,
                     [context](const QString& file, int line) { openInEditor(context, file, line); });
    return makeAction(&context.window, QObject::tr("&Editor…"), [context] { chooseEditor(context, {}); });
}

} // namespace jitscope
