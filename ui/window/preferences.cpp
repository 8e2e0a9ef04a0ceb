#include "ui/window/preferences.h"

#include <QSettings>
#include <QStandardPaths>

namespace jitscope {
namespace {

QStringList appearanceNames() { return {"system", "light", "dark"}; }

bool isNewer(const QSettings& stored) { return stored.value("version").toInt() > Preferences::version; }

} // namespace

QString Preferences::usualFile() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/jitscope/window.ini";
}

Preferences Preferences::load(const QString& file) {
    Preferences result;
    if (file.isEmpty()) {
        return result;
    }
    const QSettings stored(file, QSettings::IniFormat);
    if (isNewer(stored)) {
        return result;
    }
    result.appearance = Appearance(std::max<qsizetype>(appearanceNames().indexOf(stored.value("theme").toString()), 0));
    result.panelsAreLocked = stored.value("panels_locked", result.panelsAreLocked).toBool();
    result.measuresGains = stored.value("measure_gains", result.measuresGains).toBool();
    result.recentFiles = stored.value("recent_files").toStringList().mid(0, maxRecentFiles);
    result.python = stored.value("python", result.python).toString();
    result.editor = stored.value("editor").toString();
    result.geometry = QByteArray::fromBase64(stored.value("geometry").toByteArray());
    result.layout = QByteArray::fromBase64(stored.value("layout").toByteArray());
    return result;
}

void Preferences::save(const QString& file) const {
    if (file.isEmpty()) {
        return;
    }
    QSettings stored(file, QSettings::IniFormat);
    if (isNewer(stored)) {
        return;
    }
    stored.setValue("version", version);
    stored.setValue("theme", appearanceNames()[int(appearance)]);
    stored.setValue("panels_locked", panelsAreLocked);
    stored.setValue("measure_gains", measuresGains);
    stored.setValue("recent_files", recentFiles);
    stored.setValue("python", python);
    stored.setValue("editor", editor);
    stored.setValue("geometry", QString(geometry.toBase64()));
    stored.setValue("layout", QString(layout.toBase64()));
}

void Preferences::addRecentFile(const QString& path) {
    recentFiles.removeAll(path);
    recentFiles.prepend(path);
    recentFiles = recentFiles.mid(0, maxRecentFiles);
}

} // namespace jitscope
