#include "ui/panels/widgets/code_field.h"

#include "ui/canvas/colours/theme.h"
#include "ui/panels/widgets/controls.h"

#include <QFontDatabase>
#include <QKeyEvent>

namespace jitscope {
namespace {

/// Qt counts a character beyond the basic plane twice.
int positionAfter(const QString& text, int characters) {
    int position = 0;
    for (; characters > 0 && position < text.size(); --characters) {
        position += text[position].isHighSurrogate() ? 2 : 1;
    }
    return position;
}

} // namespace

CodeField::CodeField(const QString& name, int lines, QWidget* parent) : QPlainTextEdit(parent) {
    named(this, name);
    QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    fixed.setPointSizeF(font().pointSizeF());
    setFont(fixed);
    setTabChangesFocus(true);
    setFixedHeight(lines * fontMetrics().lineSpacing() + 2 * (int(document()->documentMargin()) + frameWidth()) + 2);
}

void CodeField::setStoredText(const QString& text) {
    if (std::exchange(m_stored, text) != text) {
        revert();
    }
}

void CodeField::revert() {
    if (isEdited()) {
        setPlainText(m_stored);
        moveCursor(QTextCursor::End);
    }
}

void CodeField::accept(const QString& text) {
    m_stored = text;
    revert();
    document()->clearUndoRedoStacks();
}

void CodeField::markMistake(int column, int length) {
    const QString text = toPlainText();
    if (length == 0 || text.isEmpty()) {
        setExtraSelections({});
        return;
    }
    // What is missing at the end is marked on the last character.
    const int start = std::min(positionAfter(text, column - 1), int(text.size()) - 1);
    QTextEdit::ExtraSelection mark{QTextCursor(document()), {}};
    mark.cursor.setPosition(start);
    mark.cursor.setPosition(std::max(positionAfter(text, column - 1 + length), start + 1), QTextCursor::KeepAnchor);
    const Theme& theme = Theme::of(palette());
    mark.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    mark.format.setUnderlineColor(theme.error);
    mark.format.setBackground(theme.tint(theme.error));
    setExtraSelections({mark});
}

void CodeField::replaceMarked(const QString& text) {
    for (QTextEdit::ExtraSelection& mark : extraSelections()) {
        mark.cursor.insertText(text);
    }
}

bool CodeField::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && isEdited() &&
        static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape) {
        event->accept();
        return true;
    }
    return QPlainTextEdit::event(event);
}

void CodeField::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        emit offered(toPlainText());
    } else if (event->key() == Qt::Key_Escape) {
        revert();
    } else {
        QPlainTextEdit::keyPressEvent(event);
    }
}

void CodeField::focusInEvent(QFocusEvent* event) {
    QPlainTextEdit::focusInEvent(event);
    emit focusChanged();
}

void CodeField::focusOutEvent(QFocusEvent* event) {
    QPlainTextEdit::focusOutEvent(event);
    if (event->reason() != Qt::ActiveWindowFocusReason && event->reason() != Qt::PopupFocusReason) {
        if (isEdited()) {
            emit offered(toPlainText());
        }
        emit focusChanged();
    }
}

} // namespace jitscope
