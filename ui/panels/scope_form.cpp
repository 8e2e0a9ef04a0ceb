#include "ui/panels/scope_form.h"

#include "engine/analysis/analysis.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/panels/predicate_editor.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/drafts.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QLineEdit>

namespace jitscope {

ScopeForm::ScopeForm(Document& document)
    : m_document(document), m_predicate(new PredicateEditor(document)),
      m_prefixes(named(new QLineEdit, tr("Prefixes"))), m_patterns(named(new QLineEdit, tr("Patterns"))),
      m_separateGradients(
          named(new QCheckBox(tr("Compile gradients separately")), tr("Compile gradients separately"))) {
    m_prefixes->setPlaceholderText(tr("none"));
    m_prefixes->setToolTip(plainToolTip(
        tr("The scope also holds every node whose name starts with one of these. Separate them with spaces.")));
    m_patterns->setPlaceholderText(tr("none"));
    m_patterns->setToolTip(plainToolTip(tr("The scope also holds every node whose name contains one of these regular "
                                           "expressions. Separate them with spaces.")));
    m_separateGradients->setToolTip("separate_compiled_gradients");
    auto* layout = new QFormLayout(this);
    layout->setContentsMargins(10, 4, 10, 8);
    layout->setVerticalSpacing(4);
    layout->addRow(m_predicate);
    layout->addRow(tr("Prefixes"), m_prefixes);
    layout->addRow(tr("Patterns"), m_patterns);
    layout->addRow(m_separateGradients);
    setFocusProxy(m_predicate);

    settleWith(document, *m_prefixes);
    settleWith(document, *m_patterns);
    connect(m_prefixes, &QLineEdit::editingFinished, this, &ScopeForm::applyRules);
    connect(m_patterns, &QLineEdit::editingFinished, this, &ScopeForm::applyRules);
    connect(m_separateGradients, &QCheckBox::clicked, this, [this](bool separate) {
        if (const Scope* scope = m_document.project().findScope(m_scope)) {
            m_document.edit(separate ? tr("Compile gradients separately") : tr("Compile gradients with their scope"),
                            {{.kind = Edit::Kind::SeparateGradients, .subject = scope->name, .value = separate}});
        }
    });
}

void ScopeForm::showScope(const Scope& scope) {
    if (std::exchange(m_scope, scope.id) != scope.id) {
        m_prefixes->setModified(false);
        m_patterns->setModified(false);
    }
    m_predicate->showScope(scope);
    showWords(*m_prefixes, scope.prefixes);
    showWords(*m_patterns, scope.patterns);
    m_separateGradients->setChecked(scope.separateGradients);
}

void ScopeForm::applyRules() {
    const Scope* scope = m_document.project().findScope(m_scope);
    if (scope == nullptr || (!m_prefixes->isModified() && !m_patterns->isModified())) {
        return;
    }
    // A field that was not touched may hold a pattern with a space in it.
    const std::vector<std::string> prefixes = m_prefixes->isModified() ? takeWords(*m_prefixes) : scope->prefixes;
    const std::vector<std::string> patterns = m_patterns->isModified() ? takeWords(*m_patterns) : scope->patterns;
    if (!m_document.edit(tr("Set prefixes and patterns"),
                         {{.kind = Edit::Kind::Prefixes, .subject = scope->name, .value = prefixes},
                          {.kind = Edit::Kind::Patterns, .subject = scope->name, .value = patterns}})) {
        showScope(*scope);
    }
}

} // namespace jitscope
