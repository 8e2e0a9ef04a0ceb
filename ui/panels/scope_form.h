#pragma once

#include "engine/scopes/project.h"

#include <QWidget>

class QCheckBox;
class QLineEdit;

namespace jitscope {

class Document;
class PredicateEditor;

/// The properties of one scope: its predicate, its prefixes and patterns, and how it treats gradients.
class ScopeForm : public QWidget {
    Q_OBJECT

public:
    explicit ScopeForm(Document& document);

    /// Call it again whenever the project or the analysis has changed.
    void showScope(const Scope& scope);

private:
    void applyRules();

    Document& m_document;
    ScopeId m_scope;
    PredicateEditor* m_predicate;
    QLineEdit* m_prefixes;
    QLineEdit* m_patterns;
    QCheckBox* m_separateGradients;
};

} // namespace jitscope
