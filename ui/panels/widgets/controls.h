#pragma once

#include <QKeySequence>
#include <QLabel>

#include <functional>
#include <string>
#include <vector>

class QAction;
class QLineEdit;
class QMenu;
class QToolBar;
class QToolButton;

/// Small widgets that several panels need. Each gets an accessible name, and none reads its text as markup.
namespace jitscope {

/// Its object name is its text without mnemonic and ellipsis. `iconName` may be empty.
QAction* makeAction(QObject* owner, const QString& text, const std::function<void()>& run,
                    const QKeySequence& shortcut = {}, const QString& iconName = {});
/// The same with a check mark. `run` gets the new state, and only when the user changed it.
QAction* makeToggle(QObject* owner, const QString& text, const std::function<void(bool)>& run);
/// Makes its tooltip its text and shortcut, then the explanation.
void describeAction(QAction* action, const QString& explanation = {});

/// Sets the accessible name and the object name.
template <typename Widget> Widget* named(Widget* widget, const QString& name) {
    widget->setObjectName(name);
    widget->setAccessibleName(name);
    return widget;
}

/// What F1 opens while the focus is in the widget: a page of the manual, such as "window.md#search".
void setManualPage(QWidget& widget, const QString& page);
/// That of the widget, or of the nearest one around it that has any.
QString manualPageOf(const QWidget* widget);

QLabel* plainLabel(const QString& text = {});
QLabel* faintLabel(const QString& text = {});
/// Turns a faint label red, or back.
void showAsMistake(QLabel& label, bool isMistake);
QLineEdit* filterField(const QString& name);
/// Shows them with spaces between, unless the user is changing the field.
void showWords(QLineEdit& field, const std::vector<std::string>& words);
/// The words in a field, which then counts as unchanged.
std::vector<std::string> takeWords(QLineEdit& field);
QToolBar* panelToolBar(const QString& name);
QToolButton* menuButton(const QString& name, QMenu* menu);

/// One line of plain text that gives way when there is no room, and then shows itself whole in its tooltip.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(QWidget* parent = nullptr);
    [[nodiscard]] QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
};

} // namespace jitscope
