#include "ui/panels/widgets/drafts.h"

#include "ui/document/document.h"
#include "ui/panels/widgets/code_field.h"

#include <QKeyEvent>
#include <QLineEdit>

namespace jitscope {
namespace {

/// Keeps a field from claiming the keys of undo and redo.
class UndoPassage : public QObject {
public:
    UndoPassage(QWidget& field, std::function<bool()> hasDraft) : QObject(&field), m_hasDraft(std::move(hasDraft)) {
        field.installEventFilter(this);
    }

protected:
    bool eventFilter(QObject* /*field*/, QEvent* event) override {
        if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress) {
            return false;
        }
        const auto& key = *static_cast<QKeyEvent*>(event);
        return (key.matches(QKeySequence::Undo) || key.matches(QKeySequence::Redo)) && !m_hasDraft();
    }

private:
    std::function<bool()> m_hasDraft;
};

} // namespace

void settleWith(Document& document, CodeField& field) {
    new UndoPassage(field, [&field] { return field.isEdited(); });
    QObject::connect(&document, &Document::draftsWanted, &field, [&document, &field] {
        if (field.isEdited()) {
            emit field.offered(field.toPlainText());
        }
        if (field.isEdited()) {
            emit document.editRefused(
                QObject::tr("“%1” has a mistake, so it was not applied.").arg(field.toPlainText()));
            field.revert();
        }
    });
}

void settleWith(Document& document, QLineEdit& field) {
    new UndoPassage(field, [&field] { return field.isModified(); });
    QObject::connect(&document, &Document::draftsWanted, &field, &QLineEdit::editingFinished);
}

} // namespace jitscope
