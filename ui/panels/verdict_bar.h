#pragma once

#include "engine/explain/findings/finding.h"
#include "ui/document/background_job.h"

#include <QWidget>

#include <functional>
#include <optional>
#include <vector>

class QLabel;

namespace jitscope {

class Document;

/// Gets TensorFlow's own word on whether the code compiles: by running it, or from a pasted error.
class VerdictBar : public QWidget {
    Q_OBJECT

public:
    explicit VerdictBar(Document& document);

    /// Confirm, and explain a pasted error.
    [[nodiscard]] const QList<QAction*>& menuActions() const { return m_actions; }
    /// Asked each time that TensorFlow is needed.
    void setPython(std::function<QString()> python) { m_python = std::move(python); }
    [[nodiscard]] BackgroundJob& job() { return m_job; }

    /// What TensorFlow has said of the document's analysis; empty until then.
    [[nodiscard]] const std::vector<Finding>& findings() const { return m_findings; }
    /// Whether those take the place of what the check foresaw.
    [[nodiscard]] bool isConfirmed() const { return m_compiles.has_value(); }
    /// Unset until it is confirmed.
    [[nodiscard]] std::optional<bool> compiles() const { return m_compiles; }

signals:
    void answered();

private:
    void forgetAnswers();
    void confirm();
    void explainClipboard();

    Document& m_document;
    QLabel* m_verdict;
    QList<QAction*> m_actions;
    std::function<QString()> m_python;
    BackgroundJob m_job{this};
    std::vector<Finding> m_findings;
    std::optional<bool> m_compiles;
};

} // namespace jitscope
