#include "ui/panels/predicate_editor.h"

#include "engine/analysis/analysis.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/predicate.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/code_field.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/drafts.h"
#include "ui/panels/widgets/row_model.h"

#include <QGridLayout>
#include <QMenu>
#include <QPushButton>
#include <QToolButton>

namespace jitscope {

PredicateEditor::PredicateEditor(Document& document)
    : m_document(document), m_label(plainLabel(tr("Compile ops where"))), m_field(new CodeField(tr("Predicate"), 2)),
      m_status(named(faintLabel(), tr("Predicate status"))),
      m_useSuggestion(named(new QPushButton, tr("Use suggestion"))) {
    auto* presets = new QMenu(this);
    presets->setToolTipsVisible(true);
    for (const PredicatePreset& preset : predicatePresets()) {
        const QString text = toQt(preset.text);
        QAction* action = makeAction(presets, withoutMnemonics(toQt(preset.title)), [this, text] {
            m_field->setPlainText(text);
            apply(text);
        });
        action->setToolTip(plainToolTip(text));
        presets->addAction(action);
    }
    m_label->setBuddy(m_field);
    m_field->setToolTip(
        plainToolTip(tr("True, False, or a Python expression over node_def (op, name, device, attr) and "
                        "stateful. Enter applies it.")));
    // Mistakes come and go with each key, and must not move the field.
    m_status->setMinimumHeight(2 * fontMetrics().lineSpacing() + 2);
    m_status->setAlignment(Qt::AlignTop);
    m_status->setWordWrap(true);
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    // A click on it must not take the focus, which would offer the text.
    m_useSuggestion->setFocusPolicy(Qt::TabFocus);
    m_useSuggestion->hide();
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_label, 0, 0);
    layout->addWidget(menuButton(tr("Presets"), presets), 0, 1, Qt::AlignRight);
    layout->addWidget(m_field, 1, 0, 1, 2);
    layout->addWidget(m_status, 2, 0, 1, 2);
    layout->addWidget(m_useSuggestion, 0, 0, Qt::AlignLeft);
    layout->setRowMinimumHeight(0, fontMetrics().height() + 14);
    setFocusProxy(m_field);

    connect(m_field, &CodeField::textChanged, this, &PredicateEditor::count);
    connect(m_field, &CodeField::focusChanged, this, &PredicateEditor::count);
    connect(m_field, &CodeField::offered, this, &PredicateEditor::apply);
    settleWith(document, *m_field);
    connect(m_useSuggestion, &QPushButton::clicked, this, [this] {
        m_field->replaceMarked(m_suggestion);
        m_field->setFocus();
    });
    connect(&document, &Document::graphChanged, &m_job, &BackgroundJob::cancel);
}

void PredicateEditor::showScope(const Scope& scope) {
    m_field->setStoredText(toQt(scope.compileOps));
    if (std::exchange(m_scope, scope.id) != scope.id) {
        m_field->revert();
    }
    count();
}

void PredicateEditor::apply(const QString& text) {
    const Scope* scope = m_document.project().findScope(m_scope);
    const std::string predicate = text.trimmed().toStdString();
    try {
        Predicate::parse(predicate);
    } catch (const PredicateError& error) {
        setStatus(displayText(error.what()), true);
        return;
    }
    if (scope != nullptr) {
        m_document.edit(tr("Set predicate"),
                        {{.kind = Edit::Kind::Predicate, .subject = scope->name, .value = predicate}});
        m_field->accept(toQt(predicate));
    }
}

void PredicateEditor::count() {
    if (!m_document.isOpen()) {
        return;
    }
    const bool isDraft = m_field->isEdited();
    m_job.start([this, isDraft, text = m_field->toPlainText().toStdString(), scope = m_scope,
                 prediction = m_document.analysis()->prediction](const Job&) -> BackgroundJob::Delivery {
        const WrittenGraph& written = *prediction->written;
        std::vector<WrittenId> among = prediction->painting.nodesOf(scope);
        std::erase_if(among, [&](WrittenId id) { return id.index() >= written.graph.size(); });
        const bool isEmpty = among.empty();
        if (isEmpty && isDraft) {
            among = written.graph.ids().toVector();
        }
        PredicateMatches matches = matchPredicate(text, written, among);
        QString status =
            tr("%1 of %2 match").arg(Cell::count(matches.matched.size()).text, toQt(counted(among.size(), "node")));
        if (isEmpty) {
            status = isDraft ? tr("%1 in the whole graph").arg(status) : tr("Empty: paint it with the brush (B)");
        }
        // A constant is drawn with its consumer, which would seem to match too.
        const auto works = [&](WrittenId id) { return isComputeOp(written.graph[id]); };
        if (std::ranges::any_of(matches.matched, works)) {
            std::erase_if(matches.matched, std::not_fn(works));
        }
        return [this, matches, status, isDraft] {
            const std::optional<PredicateError>& error = matches.error;
            setStatus(error ? displayText(error->what()) : status, error.has_value());
            m_field->markMistake(error ? error->column() : 0, error ? std::max(error->length(), 1) : 0);
            m_suggestion = error ? toQt(error->suggestion()) : QString();
            m_useSuggestion->setText(withoutMnemonics(tr("Use “%1”").arg(m_suggestion)));
            m_useSuggestion->setVisible(!m_suggestion.isEmpty());
            m_label->setVisible(m_suggestion.isEmpty());
            const bool highlights = isDraft && m_field->hasFocus();
            if (std::exchange(m_ownsHighlight, highlights) || highlights) {
                m_document.setHighlight(highlights ? matches.matched : std::vector<WrittenId>());
            }
        };
    });
}

void PredicateEditor::setStatus(const QString& text, bool isMistake) {
    m_status->setText(text);
    showAsMistake(*m_status, isMistake);
}

} // namespace jitscope
