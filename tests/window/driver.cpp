#include "tests/window/driver.h"

#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/details_view.h"
#include "ui/panels/widgets/panel.h"
#include "ui/window/banners.h"
#include "ui/window/workspace.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QDockWidget>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScrollArea>
#include <QTimer>
#include <QToolButton>

namespace jitscope::test {
namespace {

constexpr int patienceMs = 60'000;

[[noreturn]] void giveUp(const QString& what) { throw std::runtime_error(("not found: " + what).toStdString()); }

std::string opText(const std::string& name, const std::string& op, const std::string& input) {
    return concat("node { name: '", name, "' op: '", op, "' input: '", input, op == "Softmax" ? "" : "' input: 'x",
                  "' attr { key: 'T' value { type: DT_FLOAT } } }\n");
}

constexpr std::string_view inputText =
    "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }"
    " attr { key: 'shape' value { shape { dim { size: 2 } dim { size: 3 } } } } }\n";
constexpr std::array opCycle{"Sub", "Maximum", "Mul", "Minimum", "Sub"};

QAction* findAction(const QWidget& holder, const QString& text) {
    for (QAction* action : holder.actions()) {
        if (action->iconText().startsWith(text) && action->isEnabled()) {
            return action;
        }
    }
    giveUp("enabled menu entry " + text);
}

void scrollIntoView(QWidget& widget) {
    for (QWidget* outer = widget.parentWidget(); outer != nullptr; outer = outer->parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(outer)) {
            area->ensureWidgetVisible(&widget);
        }
    }
}

} // namespace

void waitFor(const char* what, const std::function<bool()>& condition) {
    if (!QTest::qWaitFor(condition, patienceMs)) {
        giveUp(what);
    }
}

std::string chainModel(const std::string& head) {
    std::string text(inputText);
    std::string last = "x";
    const auto add = [&](const std::string& name, const char* op) {
        text += opText(name, op, std::exchange(last, name));
    };
    for (const std::string& scope : {std::string("encoder"), head}) {
        for (char name = 'a'; const char* op : opCycle) {
            add(concat(scope, "/", name++), op);
        }
        if (scope == "encoder") {
            add("middle/softmax", "Softmax");
        }
    }
    return text;
}

std::string callModel(bool mustCompile) {
    const auto call = [](const char* name, const char* input, const char* function) {
        return concat("name: '", name, "' op: 'PartitionedCall' input: '", input,
                      "' attr { key: 'f' value { func { name: '", function,
                      "' } } } attr { key: 'Tin' value { list { type: DT_FLOAT } } }"
                      " attr { key: 'Tout' value { list { type: DT_FLOAT } } }");
    };
    const auto function = [](const char* name, const std::string& node, const char* result) {
        return concat("function { signature { name: '", name, "' input_arg { name: 'a' type: DT_FLOAT }",
                      " output_arg { name: 'r' type: DT_FLOAT } } node_def { ", node, " } ret { key: 'r' value: '",
                      result, "' } }\n");
    };
    return concat(inputText, "node { ", call("call", "x", "outer"),
                  mustCompile ? " attr { key: '_XlaMustCompile' value { b: true } }" : "", " }\nlibrary { ",
                  function("outer", call("nested", "a", "inner"), "nested:output:0"),
                  function("inner",
                           "name: 'log' op: 'MatrixLogarithm' input: 'a' attr { key: 'T' value { type: DT_FLOAT } }",
                           "log:output:0"),
                  "}");
}

std::string longModel(int ops) {
    std::string text(inputText);
    std::string last = "x";
    for (int index = 0; index < ops; ++index) {
        const std::string name = concat("block_", index / 100, "/op_", index % 100);
        text += opText(name, opCycle.at(std::size_t(index) % opCycle.size()), std::exchange(last, name));
    }
    return text;
}

Driver::Driver(const Preferences& preferences, const QString& preferencesFile) : window(preferences, preferencesFile) {
    // A benchmark would measure the testers.
    if (QTest::currentTestFunction() != nullptr) {
        for (RowView* list : window.findChildren<RowView*>()) {
            new QAbstractItemModelTester(&list->rowModel(), list);
        }
    }
    window.resize(1400, 900);
    window.show();
    settle();
}

QString Driver::write(const QString& name, const std::string& content) const {
    writeFileAtomically(pathFromQt(path(name)), content);
    return path(name);
}

void Driver::open(const QString& file) {
    window.open({.path = pathFromQt(file)});
    settle();
}

void Driver::openExample(const char* name) {
    open(pathToQt(sourcePath(concat("resources/examples/", name, ".pbtxt"))));
}

void Driver::settle() {
    QTest::qWait(1);
    waitFor("the end of the work", [this] {
        const QList<BackgroundJob*> jobs = window.findChildren<BackgroundJob*>();
        return window.isSettled() && std::ranges::none_of(jobs, &BackgroundJob::isRunning);
    });
    QCoreApplication::sendPostedEvents();
    if (QApplication::activeModalWidget() == nullptr && QApplication::activePopupWidget() == nullptr &&
        QApplication::activeWindow() != &window && window.isVisible()) {
        // No window manager gives the focus back.
        window.activateWindow();
        waitFor("the focus", [this] { return QApplication::activeWindow() == &window; });
    }
}

WrittenId Driver::node(const std::string& name) const { return prediction().written->graph.find(name); }

QStringList Driver::selectedNames() const {
    QStringList names;
    for (const WrittenId id : document().selection()) {
        names.append(toQt(prediction().painting.painted->graph[id].name));
    }
    return names;
}

QWidget* Driver::findWidget(const QMetaObject& type, const QString& name) {
    bringUp(name);
    for (QWidget* widget : window.findChildren<QWidget*>()) {
        const auto* button = qobject_cast<QToolButton*>(widget);
        const QAction* action = button != nullptr ? button->defaultAction() : nullptr;
        const bool isNamed = widget->objectName() == name || (action != nullptr && action->objectName() == name);
        if (isNamed && widget->metaObject()->inherits(&type) && widget->isVisible()) {
            scrollIntoView(*widget);
            // A dock behind another's tab lies outside the window.
            const QWidget* top = widget->window();
            if (!widget->size().isEmpty() && top->rect().contains(widget->mapTo(top, widget->rect().center()))) {
                return widget;
            }
        }
    }
    giveUp(name);
}

void Driver::bringUp(const QString& name) {
    // The other panels have to come to the front by themselves, or through showPanel().
    for (const char* id : {"problems", "inspector", "scopes", "ops", "changes"}) {
        QWidget* content = window.findChild<QDockWidget*>(id)->widget();
        if (!qobject_cast<Panel*>(content)->isOnScreen() && content->findChild<QObject*>(name) != nullptr &&
            document().isOpen()) {
            window.findChild<Workspace*>()->showPanel(content);
            settle();
        }
    }
}

QString Driver::banner(const QString& topic) const { return window.findChild<Banners*>()->textOf(topic); }

QString Driver::label(const QString& name) { return find<QLabel>(name).text(); }

QString Driver::caption(const QString& button) { return find<QAbstractButton>(button).text(); }

bool Driver::isInFront(const char* id) const {
    return !window.findChild<QDockWidget*>(id)->widget()->visibleRegion().isEmpty();
}

QString Driver::details(const QString& name) { return find<DetailsView>(name).toPlainText(); }

QStringList Driver::rows(const QString& list) {
    const QAbstractItemModel& model = *find<RowView>(list).model();
    QStringList texts;
    for (int row = 0; row < model.rowCount(); ++row) {
        texts.append(model.index(row, 0).data().toString());
    }
    return texts;
}

void Driver::press(const QString& keys) {
    const QKeyCombination key = QKeySequence(keys)[0];
    QTest::keyClick(QApplication::focusWidget() != nullptr ? QApplication::focusWidget() : &window, key.key(),
                    key.keyboardModifiers());
    settle();
}

void Driver::type(const QString& text) {
    QTest::keyClicks(QApplication::focusWidget(), text);
    settle();
}

void Driver::fill(const QString& field, const QString& text, bool pressEnter) {
    auto* widget = qobject_cast<QAbstractScrollArea*>(&find<QWidget>(field));
    QWidget* target = widget != nullptr ? widget : &find<QWidget>(field);
    QTest::mouseClick(widget != nullptr ? widget->viewport() : target, Qt::LeftButton);
    QTest::keyClick(target, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(target, Qt::Key_Backspace);
    QTest::keyClicks(target, text);
    if (pressEnter) {
        QTest::keyClick(target, Qt::Key_Return);
    }
    settle();
}

void Driver::click(const QString& button) {
    auto& target = find<QAbstractButton>(button);
    QTest::mouseClick(&target, Qt::LeftButton, {}, {8, target.height() / 2});
    settle();
}

void Driver::chooseMenu(const QStringList& entries) {
    QMenuBar& bar = *window.menuBar();
    QAction* title = findAction(bar, entries.front());
    QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.actionGeometry(title).center());
    chooseIn(title->menu(), entries.mid(1));
    settle();
}

void Driver::chooseFromButton(const QString& button, const QStringList& entries) {
    auto& target = find<QToolButton>(button);
    // The button waits for its menu.
    QTimer::singleShot(0, &target, [&] { chooseIn(target.menu(), entries); });
    QTest::mouseClick(&target, Qt::LeftButton);
    settle();
}

void Driver::chooseIn(QMenu* menu, const QStringList& entries) {
    for (const QString& entry : entries) {
        waitFor("a menu", [menu] { return menu->isVisible(); });
        QAction* action = findAction(*menu, entry);
        QMenu* submenu = action->menu();
        menu->setActiveAction(action);
        if (submenu == nullptr || !submenu->isVisible()) {
            QTest::keyClick(menu, Qt::Key_Return);
        }
        menu = submenu;
    }
}

void Driver::clickRow(const QString& list, const QString& text, bool onCheckBox) {
    auto& view = find<RowView>(list);
    const QAbstractItemModel& model = *view.model();
    for (int column = 0; column < model.columnCount(); ++column) {
        for (QModelIndex index = model.index(0, 0); index.isValid(); index = view.indexBelow(index)) {
            if (index.siblingAtColumn(column).data().toString().startsWith(text)) {
                view.scrollTo(index);
                const QRect cell = view.visualRect(index);
                QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                                  onCheckBox ? QPoint(cell.left() + 10, cell.center().y()) : cell.center());
                settle();
                return;
            }
        }
    }
    giveUp("row " + text);
}

void Driver::clickLink(const QString& view, const QString& text) {
    auto& page = find<DetailsView>(view);
    for (QTextCursor found = page.document()->find(text); !found.isNull(); found = page.document()->find(text, found)) {
        if (found.charFormat().isAnchor()) {
            found.setPosition(found.selectionStart() + 1);
            page.setTextCursor(found);
            // A button is hit beside its letters.
            const bool isButton = found.currentTable() != nullptr;
            found.movePosition(isButton ? QTextCursor::StartOfBlock : QTextCursor::NoMove);
            QTest::mouseClick(page.viewport(), Qt::LeftButton, {},
                              page.cursorRect(found).center() - QPoint(isButton ? 6 : 0, 0));
            settle();
            return;
        }
    }
    giveUp("link " + text);
}

void Driver::chooseFile(const QString& file) {
    waitFor("a file dialog", [] { return qobject_cast<QFileDialog*>(QApplication::activeModalWidget()) != nullptr; });
    auto* name = QApplication::activeModalWidget()->findChild<QLineEdit*>("fileNameEdit");
    // The dialog asks before it replaces a file, and waits for the answer.
    QTimer confirm;
    QObject::connect(&confirm, &QTimer::timeout, [] {
        auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        if (box != nullptr && box->button(QMessageBox::Yes) != nullptr) {
            QTest::mouseClick(box->button(QMessageBox::Yes), Qt::LeftButton);
        }
    });
    confirm.start(10);
    name->selectAll();
    QTest::keyClicks(name, file);
    QTest::keyClick(name, Qt::Key_Return);
    settle();
}

void Driver::drop(const QString& file) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(file)});
    QDragEnterEvent enter(QPoint(700, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &enter);
    QDropEvent release({700, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &release);
}

void Driver::select(const QString& pattern) {
    chooseMenu({"Go", "Search By", "Pattern"});
    press("Ctrl+F");
    type(pattern);
    press("Alt+Return");
    press("Esc");
}

void Driver::scribble() {
    constexpr int gap = 30;
    QWidget& canvas = window.view().canvas();
    QPoint at(gap, gap);
    QTest::mousePress(&canvas, Qt::LeftButton, {}, at);
    for (; at.y() < canvas.height() - gap; at = {canvas.width() - at.x(), at.y() + gap / 2}) {
        QTest::mouseMove(&canvas, at);
    }
    QTest::mouseRelease(&canvas, Qt::LeftButton, {}, at);
    settle();
}

} // namespace jitscope::test
