#pragma once

#include <QPlainTextEdit>

namespace jitscope {

/// A few wrapped lines for one expression. Enter, or leaving it, offers the text; Escape brings back the stored one.
class CodeField : public QPlainTextEdit {
    Q_OBJECT

public:
    CodeField(const QString& name, int lines, QWidget* parent = nullptr);

    /// What the project holds. It replaces the user's typing only when it differs from the stored text before.
    void setStoredText(const QString& text);
    [[nodiscard]] bool isEdited() const { return toPlainText() != m_stored; }
    void revert();
    /// The draft has become this part of the project. Undo no longer brings back what was typed on the way.
    void accept(const QString& text);

    /// Both count characters, the column from 1. A length of 0 takes the mark away.
    void markMistake(int column, int length);
    /// Does nothing without a mark.
    void replaceMarked(const QString& text);

signals:
    void offered(const QString& text);
    void focusChanged();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    bool event(QEvent* event) override;

private:
    QString m_stored;
};

} // namespace jitscope
