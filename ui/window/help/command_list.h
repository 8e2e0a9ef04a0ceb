#pragma once

#include <QDialog>
#include <QPointer>

class QLineEdit;
class QMenuBar;

namespace jitscope {

class RowView;

/// The commands of the menus with their keys. Typing narrows the list, and Enter runs one.
class CommandList : public QDialog {
    Q_OBJECT

public:
    enum class Extent : std::uint8_t { All, WithKeys };

    /// It deletes itself when it is closed.
    CommandList(const QMenuBar& menus, Extent extent, QWidget* parent);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Command {
        QPointer<QAction> action;
        QString menu;
    };

    void gather(const QList<QAction*>& actions, const QString& menu, Extent extent);
    void narrow();
    void runCurrent();

    std::vector<Command> m_commands;
    QLineEdit* m_field;
    RowView* m_list;
};

} // namespace jitscope
