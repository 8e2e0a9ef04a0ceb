#pragma once

#include "engine/analysis/analysis.h"
#include "tests/support/test.h"
#include "ui/document/document.h"
#include "ui/panels/widgets/row_view.h"
#include "ui/window/main_window.h"

#include <QTemporaryDir>

class QMenu;

namespace jitscope::test {

/// Runs the event loop until the condition holds. Throws when it never does.
void waitFor(const char* what, const std::function<bool()>& condition);

/// A GraphDef in which `encoder/` and `head/` each hold five ops, with `middle/softmax` between them.
std::string chainModel(const std::string& head = "head");
/// A call of the function `outer`, which calls `inner`, which holds an op that XLA cannot compile.
std::string callModel(bool mustCompile);
/// A chain of that many ops, in name scopes of a hundred.
std::string longModel(int ops);

/// A window that is used as a person would use it: with the mouse and the keys. Each step waits for its effects, and
/// throws when what it needs is not on screen.
class Driver {
public:
    explicit Driver(const Preferences& preferences = {.measuresGains = false}, const QString& preferencesFile = {});

    /// A path in a temporary folder.
    [[nodiscard]] QString path(const QString& name) const { return m_folder.filePath(name); }
    QString write(const QString& name, const std::string& content) const;
    /// As a command line argument does.
    void open(const QString& file);
    void openChain() { open(write("chain.pbtxt", chainModel())); }
    void openExample(const char* name);
    void settle();

    [[nodiscard]] Document& document() const { return window.document(); }
    [[nodiscard]] const Project& project() const { return document().project(); }
    [[nodiscard]] const Prediction& prediction() const { return *document().analysis()->prediction; }
    [[nodiscard]] std::size_t clusterCount() const { return document().analysis()->summary.clusters; }
    [[nodiscard]] WrittenId node(const std::string& name) const;
    [[nodiscard]] QStringList selectedNames() const;

    /// The visible widget of that accessible name.
    template <typename Widget> Widget& find(const QString& name) {
        return *static_cast<Widget*>(findWidget(Widget::staticMetaObject, name));
    }
    [[nodiscard]] QString banner(const QString& topic) const;
    QString label(const QString& name);
    /// The text of a button, such as an answer of the header.
    QString caption(const QString& button);
    /// Whether the dock with that id is in front.
    [[nodiscard]] bool isInFront(const char* id) const;
    QString details(const QString& name);
    /// The first cells of the outermost rows.
    QStringList rows(const QString& list);

    /// Such as "Ctrl+Z".
    void press(const QString& keys);
    /// Into the widget with the focus.
    void type(const QString& text);
    void fill(const QString& field, const QString& text, bool pressEnter = true);
    void click(const QString& button);
    /// Such as {"File", "Export", "Export Model"}. Each entry is found by how its text starts.
    void chooseMenu(const QStringList& entries);
    void chooseFromButton(const QString& button, const QStringList& entries);
    void showPanel(const QString& title) { chooseMenu({"Window", title}); }
    /// The row of which a cell starts with that text.
    void clickRow(const QString& list, const QString& text, bool onCheckBox = false);
    void clickLink(const QString& view, const QString& text);
    void chooseFile(const QString& file);
    /// Does not wait.
    void drop(const QString& file);
    /// Through the search field.
    void select(const QString& pattern);
    /// One drag, to and fro over all of the graph.
    void scribble();

    MainWindow window;

private:
    QWidget* findWidget(const QMetaObject& type, const QString& name);
    void bringUp(const QString& name);
    void chooseIn(QMenu* menu, const QStringList& entries);

    QTemporaryDir m_folder;
};

} // namespace jitscope::test
