#pragma once

#include "engine/scopes/project.h"
#include "ui/document/background_job.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace jitscope {

class CodeField;
class Document;

/// Edits a scope's compile_ops. While the user types, it counts and highlights the matches, or marks the mistake.
class PredicateEditor : public QWidget {
    Q_OBJECT

public:
    explicit PredicateEditor(Document& document);

    /// Call it again whenever the project or the analysis has changed.
    void showScope(const Scope& scope);

private:
    void apply(const QString& text);
    void count();
    void setStatus(const QString& text, bool isMistake);

    Document& m_document;
    ScopeId m_scope;
    QLabel* m_label;
    CodeField* m_field;
    QLabel* m_status;
    QPushButton* m_useSuggestion;
    QString m_suggestion;
    BackgroundJob m_job{this};
    bool m_ownsHighlight = false;
};

} // namespace jitscope
