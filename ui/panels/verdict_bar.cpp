#include "ui/panels/verdict_bar.h"

#include "engine/analysis/analysis.h"
#include "engine/explain/blockers/blockers.h"
#include "engine/explain/pasted/pasted_error.h"
#include "engine/graph/basics/text.h"
#include "engine/live/confirm/confirm.h"
#include "engine/live/tensorflow/tensorflow_bench.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"

#include "engine/explain/rehearsal/fault.h"
#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QToolBar>
#include <QVBoxLayout>
#include <algorithm>

namespace jitscope {

VerdictBar::VerdictBar(Document& document)
    : m_document(document), m_verdict(named(plainLabel(), tr("Verdict of real XLA"))),
      m_actions{makeAction(
                    this, tr("&Confirm in Real XLA"), [this] { confirm(); }, {}, "verify"),
                makeAction(
                    this, tr("Explain Pasted &Error"), [this] { explainClipboard(); }, QKeySequence::Paste, "error")},
      m_python([] { return toQt(live::defaultPython()); }) {
    named(this, tr("Verdict"));
    describeAction(m_actions[0], tr("Compiles the code in your TensorFlow, and lists all that it refuses."));
    describeAction(m_actions[1], tr("Finds the node of the TensorFlow error that is on the clipboard."));
    m_verdict->setWordWrap(true);
    m_verdict->setContentsMargins(12, 2, 8, 6);
    m_verdict->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QToolBar* bar = panelToolBar(tr("Asking TensorFlow"));
    bar->setToolButtonStyle(Qt::ToolButtonTextOnly);
    bar->addActions(m_actions);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(bar);
    layout->addWidget(m_verdict);
    connect(&document, &Document::projectChanged, &m_job, &BackgroundJob::cancel);
    connect(&document, &Document::analysisChanged, this, &VerdictBar::forgetAnswers);
    connect(&m_job, &BackgroundJob::failed, &document, &Document::editRefused);
    forgetAnswers();
}

void VerdictBar::forgetAnswers() {
    m_job.cancel();
    m_findings.clear();
    m_compiles.reset();
    m_verdict->hide();
    for (QAction* action : std::as_const(m_actions)) {
        action->setEnabled(m_document.isOpen());
    }
}

void VerdictBar::confirm() {
    if (!m_document.isAnalysisCurrent()) {
        emit m_document.editRefused(tr("Wait for the analysis of the last edit, then confirm."));
        return;
    }
    m_job.start([this, prediction = m_document.analysis()->prediction,
                 python = pathFromQt(m_python())](const Job& job) -> BackgroundJob::Delivery {
        live::requireRunnable(*prediction);
        const Blockers foreseen =
            findBlockers(*prediction, {.check = mustCompileOptions(*prediction), .orWholeEntry = true}, job);
        const live::Confirmation real = live::confirm(*prediction, foreseen.findings, *live::tensorFlowBench(python),
                                                      live::gatherRequests(*prediction, {}, job), job);
        return [this, real] {
            m_findings = real.findings;
            const bool isInDoubt = std::ranges::count(real.findings, codes::cannotTell, &Finding::code) > 0;
            m_compiles = isInDoubt ? std::nullopt : std::optional(real.compiles);
            m_verdict->show();
            m_verdict->setText(displayText(concat(real.sentence(), "; ", real.inputs)));
            emit answered();
        };
    });
}

void VerdictBar::explainClipboard() {
    m_job.start([this, prediction = m_document.analysis()->prediction,
                 text = QGuiApplication::clipboard()->text().toStdString()](const Job& job) -> BackgroundJob::Delivery {
        return [this, finding = explainError(prediction, text, job)] {
            m_findings.insert(m_findings.begin(), finding);
            emit answered();
        };
    });
}

} // namespace jitscope
