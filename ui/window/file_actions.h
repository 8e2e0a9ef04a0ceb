#pragma once

#include "ui/document/document.h"
#include "ui/window/examples.h"
#include "ui/window/window_context.h"

class QAction;
class QMenu;

namespace jitscope {

/// Opens, saves, reloads and closes, and sees to it that no edit is lost on the way.
class FileActions : public QObject {
    Q_OBJECT

public:
    explicit FileActions(const WindowContext& context);

    void open(const OpenRequest& request);
    void openExample(const Example& example);
    /// Runs `next` once unsaved edits are saved or given up, and never if the user cancels.
    void whenEditsAreSafe(const std::function<void()>& next);

    void addOpeningTo(QMenu& menu);
    void addSavingTo(QMenu& menu);
    /// A file, then a folder.
    [[nodiscard]] QList<QAction*> openActions() const { return {m_open, m_openFolder}; }
    [[nodiscard]] QAction* saveAction() const { return m_save; }
    [[nodiscard]] QAction* openProfileAction() const { return m_openProfile; }
    [[nodiscard]] const QStringList& recentFiles() const;

signals:
    void recentFilesChanged();
    /// In the place of opening it as a model.
    void profileChosen(const std::filesystem::path& file);

private:
    void chooseFile(bool isFolder);
    void chooseProfile();
    void save(const std::function<void()>& next = {});
    void saveAs(const std::function<void()>& next = {});
    void write(const std::filesystem::path& file, Document::IfChanged ifChanged, const std::function<void()>& next);
    void offerWayForward(const KerasQuestion& question);
    void askToOverwrite(const QString& file);
    /// A stroke counts as an edit only once a worker has applied it.
    void afterPendingEdits(const std::function<void()>& next);
    void keepEditsWhileOpening();
    void modelChanged();
    void rememberFile();
    void fillRecentMenu(QMenu& menu);

    WindowContext m_context;
    QAction* m_open;
    QAction* m_openFolder;
    QAction* m_save;
    QAction* m_openProfile;
    QList<QAction*> m_needModel;
    /// The open job reads another file, and is no reload.
    bool m_isOpening = false;
    std::function<void()> m_afterSave;
    std::function<void()> m_afterEdits;
};

/// The folder and the name without extensions that files made from the open model are offered under.
QString suggestedStem(const Document& document);

} // namespace jitscope
