#pragma once

#include "ui/window/preferences.h"

#include <QMainWindow>

#include <filesystem>
#include <memory>

namespace jitscope {

class Document;
class GraphView;
class Measurements;
struct OpenRequest;

/// Puts the document, the graph view, the panels and the actions together.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// Changed preferences are stored in `preferencesFile`, and views and unsaved edits beside it. With an empty name
    /// the window leaves no trace.
    explicit MainWindow(const Preferences& preferences = {}, const QString& preferencesFile = {});
    ~MainWindow() override;

    /// Asks about unsaved edits first.
    void open(const OpenRequest& request);
    /// Beside the model that is open.
    void openProfile(const std::filesystem::path& file);
    [[nodiscard]] Document& document() const;
    [[nodiscard]] GraphView& view() const;
    [[nodiscard]] Measurements& measurements() const;
    /// Whether the picture and every panel on screen show the newest analysis, and no work is under way.
    [[nodiscard]] bool isSettled() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    struct Parts;
    void addPanels();
    void connectPanels();
    void addMenus();
    void addHelpMenu();
    void addViewMenu();
    void addWindowMenu();
    void addMainToolBar();
    void showContextMenu(const QPoint& position);
    void showPage();
    void showTitle();
    void showAbout();
    void storePreferences();

    std::unique_ptr<Parts> m_parts;
    bool m_mayClose = false;
};

} // namespace jitscope
