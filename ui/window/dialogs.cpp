#include "ui/window/dialogs.h"

#include "ui/panels/widgets/icons.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>

namespace jitscope {
namespace {

/// "pb" for "GraphDef (*.pb *.pb.gz)", and empty for "SavedModel (*)".
QString suffixOf(const QString& filter) { return filter.section("(*.", 1).section(' ', 0, 0).remove(')'); }

void followFilter(QFileDialog& dialog, const QString& filter) {
    const QString suffix = suffixOf(filter);
    const QFileInfo typed(dialog.selectedFiles().value(0));
    dialog.setDefaultSuffix(suffix);
    if (!typed.isDir()) {
        dialog.selectFile(typed.completeBaseName() + (suffix.isEmpty() ? "" : "." + suffix));
    }
}

} // namespace

void ask(QWidget& parent, const QString& question, const QString& consequence, const std::vector<Reply>& answers) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, "Jitscope", {}, QMessageBox::Cancel, &parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setIconPixmap(severityIcon(Severity::Warning).pixmap({36, 36}, parent.devicePixelRatioF()));
    box->setTextFormat(Qt::PlainText);
    box->setText(question + "\n\n" + consequence);
    for (const Reply& answer : answers) {
        const bool isFirst = &answer == answers.data();
        QPushButton* button =
            box->addButton(answer.label, isFirst ? QMessageBox::AcceptRole : QMessageBox::DestructiveRole);
        button->setObjectName(QString(answer.label).remove('&'));
        QObject::connect(button, &QPushButton::clicked, &parent, answer.run, Qt::QueuedConnection);
        if (isFirst) {
            box->setDefaultButton(button);
        }
    }
    box->open();
}

void askForFile(QWidget& parent, const FileQuestion& question, const std::function<void(const QString&)>& chosen) {
    auto* dialog = new QFileDialog(&parent, question.title, question.start);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->resize(820, 520);
    switch (question.kind) {
    case FileQuestion::Kind::OpenFile:
        dialog->setFileMode(QFileDialog::ExistingFile);
        dialog->setNameFilters(question.filters);
        break;
    case FileQuestion::Kind::OpenFolder:
        dialog->setFileMode(QFileDialog::Directory);
        break;
    case FileQuestion::Kind::Save:
    case FileQuestion::Kind::Export:
        dialog->setOption(QFileDialog::DontConfirmOverwrite, question.kind == FileQuestion::Kind::Export);
        dialog->setAcceptMode(QFileDialog::AcceptSave);
        dialog->setNameFilters(question.filters);
        dialog->setDefaultSuffix(suffixOf(question.filters.value(0)));
        QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                         [dialog](const QString& filter) { followFilter(*dialog, filter); });
        break;
    }
    QObject::connect(dialog, &QFileDialog::fileSelected, &parent, chosen, Qt::QueuedConnection);
    dialog->open();
}

} // namespace jitscope
