#include "ui/window/help/command_list.h"

#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/row_view.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QVBoxLayout>

#include <QRegularExpression>
#include <algorithm>

namespace jitscope {

CommandList::CommandList(const QMenuBar& menus, Extent extent, QWidget* parent)
    : QDialog(parent), m_field(filterField(tr("Find a command"))),
      m_list(new RowView(tr("Commands"), {{tr("Command")}, {tr("Menu"), 20}, {tr("Keys"), 18}})) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(extent == Extent::All ? tr("Commands") : tr("Keys"));
    resize(680, 520);
    gather(menus.actions(), {}, extent);
    m_list->setRootIsDecorated(false);
    m_list->setEmptyText(tr("No command matches."));
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_field);
    column->addWidget(m_list);
    if (extent == Extent::WithKeys) {
        QLabel* note =
            faintLabel(tr("Keys without Ctrl or Alt need the focus in the graph (F6). There, the arrows select, Shift "
                          "adds to the selection, and Ctrl with an arrow pans. Tab goes from control to control."));
        note->setWordWrap(true);
        column->addWidget(note);
    }
    m_field->installEventFilter(this);
    connect(m_field, &QLineEdit::textChanged, this, &CommandList::narrow);
    connect(m_field, &QLineEdit::returnPressed, this, &CommandList::runCurrent);
    connect(m_list, &RowView::doubleClicked, this, &CommandList::runCurrent);
    m_list->setFocusPolicy(Qt::NoFocus);
    narrow();
}

void CommandList::gather(const QList<QAction*>& actions, const QString& menu, Extent extent) {
    for (QAction* action : actions) {
        if (const QMenu* inner = action->menu()) {
            if (action->isEnabled() || extent == Extent::WithKeys) {
                gather(inner->actions(), (menu.isEmpty() ? menu : menu + " › ") + action->iconText(), extent);
            }
        } else if (!action->isSeparator() && (extent == Extent::All || !action->shortcut().isEmpty())) {
            m_commands.push_back({action, menu});
        }
    }
}

void CommandList::narrow() {
    const QStringList words = m_field->text().split(' ', Qt::SkipEmptyParts);
    const auto hasAll = [&](const QString& text) {
        return std::ranges::all_of(words,
                                   [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    };
    std::vector<Row> rows;
    for (std::size_t index = 0; index < m_commands.size(); ++index) {
        const auto& [action, menu] = m_commands[index];
        if (action == nullptr) {
            continue;
        }
        const QString name = action->text().replace(QRegularExpression("&(.)"), "\\1");
        const QString keys = QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText);
        if (hasAll(name + ' ' + menu + ' ' + keys)) {
            rows.push_back({.key = QString::number(index),
                            .cells = {{name}, {menu}, {keys}},
                            .isFaint = !action->isEnabled(),
                            .item = int(index)});
        }
    }
    if (!words.isEmpty()) {
        std::ranges::stable_sort(
            rows, {}, [&](const Row& row) { return std::pair(row.isFaint, !hasAll(row.cells.front().text)); });
    }
    m_list->setRows(rowTree(std::move(rows)));
    m_list->setCurrentRow(m_list->rows().empty() ? nullptr : m_list->rows().data());
}

void CommandList::runCurrent() {
    if (const Row* row = m_list->currentRow(); row != nullptr && !row->isFaint) {
        // Queued, so that the focus is back in the window by then.
        if (QAction* action = m_commands[std::size_t(row->item)].action) {
            QMetaObject::invokeMethod(action, &QAction::trigger, Qt::QueuedConnection);
        }
        accept();
    }
}

bool CommandList::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::KeyPress) {
        const int key = static_cast<QKeyEvent*>(event)->key();
        if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
            return QApplication::sendEvent(m_list, event);
        }
    }
    return QDialog::eventFilter(watched, event);
}

} // namespace jitscope
