#include "ui/window/examples.h"

#include "engine/formats/disk/files.h"
#include "ui/document/qt_text.h"

#include <QDir>
#include <QStandardPaths>

namespace jitscope {

QList<Example> examples() {
    QList<Example> result;
    for (const QFileInfo& entry : QDir(":/examples").entryInfoList({"*.pbtxt"}, QDir::Files, QDir::Name)) {
        QFile file(entry.filePath());
        const QString line = file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readLine()) : QString();
        QString title = entry.completeBaseName().replace('_', ' ');
        title[0] = title[0].toUpper();
        result.append({entry.fileName(), title, line.startsWith('#') ? line.mid(1).trimmed() : QString()});
    }
    std::ranges::stable_partition(result, [](const Example& example) { return example.file == "tour.pbtxt"; });
    return result;
}

QString unpackExample(const Example& example) {
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/jitscope/examples");
    folder.mkpath(".");
    QString opened;
    for (const QString& name : {example.file, QFileInfo(example.file).completeBaseName() + ".jitscope"}) {
        if (QFile builtIn(":/examples/" + name); builtIn.open(QFile::ReadOnly)) {
            opened = folder.filePath(name);
            const QByteArray content = builtIn.readAll();
            // A project there may hold the user's own edits.
            QFile copy(opened);
            if (!copy.open(QFile::ReadOnly) || (name == example.file && copy.readAll() != content)) {
                writeFileAtomically(pathFromQt(opened), content.toStdString());
            }
        }
    }
    return opened;
}

} // namespace jitscope
