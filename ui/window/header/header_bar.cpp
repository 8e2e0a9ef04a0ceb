#include "ui/window/header/header_bar.h"

#include "ui/canvas/colours/colouring.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/panels/problems_panel.h"
#include "ui/panels/verdict_bar.h"
#include "ui/panels/widgets/controls.h"
#include "ui/window/header/answer_button.h"
#include "ui/window/header/standing.h"
#include "ui/window/measure/measure_actions.h"

#include <QAction>
#include <QHBoxLayout>
#include <QProgressBar>
#include <QPushButton>

namespace jitscope {

HeaderBar::HeaderBar(const WindowContext& context, MeasureActions& measure, ProblemsPanel& problems,
                     QAction& exportModel)
    : m_context(context), m_measure(measure), m_problems(problems), m_exportModel(exportModel),
      m_share(named(new QProgressBar, tr("Share that is compiled"))), m_shareText(named(faintLabel(), tr("Compiled"))),
      m_next(named(new QPushButton, tr("Next step"))) {
    named(this, tr("Header"));
    setAttribute(Qt::WA_StyledBackground);
    setManualPage(*this, "window.md#the-three-answers");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(6, 3, 8, 4);
    row->setSpacing(8);
    for (std::size_t index = 0;
         const QString& question : {tr("Will it compile?"), tr("Is it faster?"), tr("Is it the same?")}) {
        AnswerButton* button = m_answers.at(index) = new AnswerButton(question);
        connect(button, &QAbstractButton::clicked, this, [this, isFirst = index++ == 0] {
            emit isFirst && !m_isCompilingMeasured ? m_problems.attentionWanted() : measurePanelWanted();
        });
        row->addWidget(button);
    }
    m_share->setTextVisible(false);
    m_share->setFixedWidth(64);
    row->addStretch();
    row->addWidget(m_share);
    row->addWidget(m_shareText);
    row->addWidget(m_next);

    m_soon.setSingleShot(true);
    connect(&m_soon, &QTimer::timeout, this, &HeaderBar::refresh);
    const auto invalidate = [this] {
        m_job.cancel();
        m_soon.start();
    };
    connect(&context.document, &Document::projectChanged, this, invalidate);
    connect(&context.document, &Document::analysisChanged, this, invalidate);
    connect(&context.view, &GraphView::secondsChanged, this, invalidate);
    connect(&measure.measurements(), &Measurements::changed, this, invalidate);
    connect(&problems.verdictBar(), &VerdictBar::answered, this, invalidate);
    connect(m_next, &QPushButton::clicked, this, [this] {
        if (m_takeStep) {
            m_takeStep();
        }
    });
}

void HeaderBar::refresh() {
    const Document& document = m_context.document;
    if (!document.isOpen()) {
        return;
    }
    m_job.start([this, state = MeasureState::of(document, m_measure.measurements(), m_context.view),
                 confirmed = document.isAnalysisCurrent() ? m_problems.verdictBar().compiles() : std::nullopt,
                 seconds = m_context.view.seconds(ColourMode::MeasuredTime)](const Job&) -> BackgroundJob::Delivery {
        return [this, standing = Standing::of(state.checked(), confirmed, seconds)] { display(standing); };
    });
}

void HeaderBar::display(const Standing& standing) {
    for (std::size_t index = 0; index < m_answers.size(); ++index) {
        m_answers.at(index)->setAnswer(standing.answers.at(index));
    }
    m_isCompilingMeasured = standing.isCompilingMeasured;
    m_share->setValue(qRound(100 * standing.compiledShare.value_or(0)));
    const QString figure = standing.isByTime ? tr("%1 of time compiled") : tr("%1 of work compiled");
    m_shareText->setText(standing.compiledShare ? figure.arg(percentOf(*standing.compiledShare)) : tr("Nothing runs"));
    m_shareText->setToolTip(standing.isByTime ? tr("Of the time that your TensorFlow took without XLA.")
                                              : tr("Of the arithmetic in one run, estimated from the shapes."));

    const auto task = [this](MeasureTask which) { return m_measure.taskActions()[int(which)]; };
    // In the order of Standing::Step.
    const std::array<std::pair<QString, QAction*>, 6> steps{
        {{tr("Show the Blocker"), nullptr},
         {tr("Measure It"), task(MeasureTask::Verify)},
         {tr("Find the Ops That Differ"), task(MeasureTask::Bisect)},
         {tr("Search for the Fastest"), task(MeasureTask::Tune)},
         {tr("Apply the Fastest"), m_measure.applyBestAction()},
         {tr("Export"), &m_exportModel}}};
    const auto& [text, action] = steps.at(std::size_t(standing.next));
    const bool isMeasuring = m_measure.measurements().running().has_value();
    m_next->setText(isMeasuring ? tr("Measuring…") : text);
    m_next->setAccessibleDescription(m_next->text());
    m_next->setEnabled(!isMeasuring);
    m_next->setToolTip(action != nullptr ? action->toolTip() : QString());
    m_takeStep = [this, action = action] { action != nullptr ? action->trigger() : m_problems.showFirst(); };
}

} // namespace jitscope
