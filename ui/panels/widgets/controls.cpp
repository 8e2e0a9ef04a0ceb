#include "ui/panels/widgets/controls.h"

#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/icons.h"

#include <QAction>
#include <QEvent>
#include <QLineEdit>
#include <QPainter>
#include <QToolBar>
#include <QToolButton>

namespace jitscope {

QAction* makeAction(QObject* owner, const QString& text, const std::function<void()>& run, const QKeySequence& shortcut,
                    const QString& iconName) {
    auto* action = new QAction(text, owner);
    action->setObjectName(action->iconText().remove("…"));
    action->setShortcut(shortcut);
    if (!iconName.isEmpty()) {
        action->setIcon(icon(iconName));
    }
    describeAction(action);
    if (run) {
        QObject::connect(action, &QAction::triggered, owner, run);
    }
    return action;
}

QAction* makeToggle(QObject* owner, const QString& text, const std::function<void(bool)>& run) {
    QAction* action = makeAction(owner, text, {});
    action->setCheckable(true);
    QObject::connect(action, &QAction::triggered, owner, run);
    return action;
}

void describeAction(QAction* action, const QString& explanation) {
    QString text = action->iconText().remove("…");
    if (!action->shortcut().isEmpty()) {
        text += " (" + action->shortcut().toString(QKeySequence::NativeText) + ")";
    }
    action->setToolTip(plainToolTip(explanation.isEmpty() ? text : text + "\n" + explanation));
}

void setManualPage(QWidget& widget, const QString& page) { widget.setProperty("manualPage", page); }

QString manualPageOf(const QWidget* widget) {
    for (; widget != nullptr; widget = widget->parentWidget()) {
        if (QString page = widget->property("manualPage").toString(); !page.isEmpty()) {
            return page;
        }
    }
    return {};
}

QLabel* plainLabel(const QString& text) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    return label;
}

QLabel* faintLabel(const QString& text) {
    QLabel* label = plainLabel(text);
    label->setForegroundRole(QPalette::PlaceholderText);
    return label;
}

void showAsMistake(QLabel& label, bool isMistake) {
    // The application's palettes keep the colour of errors in this role, so it follows the theme.
    label.setForegroundRole(isMistake ? QPalette::BrightText : QPalette::PlaceholderText);
}

QLineEdit* filterField(const QString& name) {
    auto* field = named(new QLineEdit, name);
    field->setPlaceholderText(name);
    field->setClearButtonEnabled(true);
    return field;
}

void showWords(QLineEdit& field, const std::vector<std::string>& words) {
    if (const QString text = toQt(join(words, " ")); !field.isModified() && field.text() != text) {
        field.setText(text);
    }
}

std::vector<std::string> takeWords(QLineEdit& field) {
    field.setModified(false);
    std::vector<std::string> words;
    for (const QString& word : field.text().simplified().split(' ', Qt::SkipEmptyParts)) {
        words.push_back(word.toStdString());
    }
    return words;
}

QToolBar* panelToolBar(const QString& name) {
    auto* bar = named(new QToolBar, name);
    bar->setIconSize({16, 16});
    return bar;
}

QToolButton* menuButton(const QString& name, QMenu* menu) {
    auto* button = named(new QToolButton, name);
    button->setText(name);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setProperty("opensMenu", true);
    return button;
}

ElidedLabel::ElidedLabel(QWidget* parent) : QLabel(parent) { setTextFormat(Qt::PlainText); }

QSize ElidedLabel::minimumSizeHint() const { return {0, QLabel::minimumSizeHint().height()}; }

bool ElidedLabel::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        setToolTip(sizeHint().width() > width() ? plainToolTip(text()) : QString());
    }
    return QLabel::event(event);
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(palette().color(foregroundRole()));
    const QRect room = contentsRect();
    const bool fits = fontMetrics().horizontalAdvance(text()) <= room.width();
    painter.drawText(room, int(alignment()),
                     fits ? text() : fontMetrics().elidedText(text(), Qt::ElideRight, room.width()));
}

} // namespace jitscope
