#include "ui/window/measure/measure_panel.h"

#include "engine/analysis/analysis.h"
#include "engine/runtime/session.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"
#include "ui/window/measure/measure_actions.h"
#include "ui/window/measure/set_up_form.h"
#include "ui/window/measure/trial_chart.h"

#include <QAction>
#include <QScrollBar>
#include <QSplitter>
#include <QStackedWidget>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>

namespace jitscope {
namespace {

constexpr int longestConditions = 260;

QVBoxLayout* tightColumn(QWidget* owner) {
    auto* column = new QVBoxLayout(owner);
    column->setContentsMargins({});
    column->setSpacing(0);
    return column;
}

} // namespace

MeasurePanel::MeasurePanel(Document& document, MeasureActions& actions, const GraphView& view)
    : Panel(document), m_actions(actions), m_view(view) {
    Measurements& measurements = actions.measurements();
    connect(&measurements, &Measurements::changed, this, &MeasurePanel::invalidate);
    connect(&view, &GraphView::secondsChanged, this, &MeasurePanel::invalidate);
    connect(&document, &Document::projectChanged, this, &MeasurePanel::invalidate);
    connect(&document, &Document::analysisChanged, this, &MeasurePanel::invalidate);
    connect(&measurements, &Measurements::started, this, [this] {
        m_stage.clear();
        if (m_setUp != nullptr && m_setUp->isChecked()) {
            m_setUp->trigger();
        }
        emit attentionWanted();
    });
    connect(&measurements.job(), &BackgroundJob::failed, this, &Panel::attentionWanted);
    connect(&measurements.job(), &BackgroundJob::progressed, this, [this](const QString& stage) {
        m_stage = stage;
        showStatus();
    });
    connect(&document, &Document::graphChanged, this, [this] {
        if (m_answers != nullptr) {
            m_answers->setParagraphs({});
            showTrials({});
        }
    });
    // The docks are put in their places when the first model shows.
    connect(
        &document, &Document::modelChanged, this,
        [this] {
            if (this->document().project().tuning && !this->document().previousAnalysis()) {
                emit attentionWanted();
            }
        },
        Qt::QueuedConnection);
}

void MeasurePanel::build() {
    m_answers = new DetailsView(tr("Answers"), document());
    m_caption = named(new ElidedLabel, tr("Caption of the trials"));
    m_caption->setContentsMargins(12, 4, 6, 4);
    m_caption->setForegroundRole(QPalette::PlaceholderText);
    m_chart = new TrialChart;
    m_form = new SetUpForm(m_actions.measurements(), document());
    auto* trials = new QWidget;
    QVBoxLayout* column = tightColumn(trials);
    column->addWidget(m_caption);
    column->addWidget(m_chart, 1);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_answers);
    splitter->addWidget(trials);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({5800, 4200});
    trials->hide();
    m_pages = new QStackedWidget;
    m_pages->addWidget(splitter);
    m_pages->addWidget(m_form);
    arrange({.above = makeToolBar(), .body = m_pages, .below = makeFooter()});
    setFocusProxy(m_answers);
    connect(m_chart, &RowView::chosen, this, [this](const Row& row) {
        if (row.item >= 0) {
            m_actions.preview(std::size_t(row.item));
        }
    });
}

QWidget* MeasurePanel::makeToolBar() {
    m_setUp = makeToggle(this, tr("Set-up"), [this](bool on) { m_pages->setCurrentIndex(on ? 1 : 0); });
    describeAction(m_setUp, tr("The Python, the inputs, and Tune's budget."));
    QToolBar* bar = panelToolBar(tr("Measuring"));
    bar->setToolButtonStyle(Qt::ToolButtonTextOnly);
    m_actions.stopAction()->setIconText(tr("Stop"));
    bar->addActions(m_actions.taskActions() + QList{m_actions.stopAction()});
    bar->addSeparator();
    // It only turns this panel's page, so it is no command for the menus.
    auto* turnsPage = new QToolButton;
    turnsPage->setDefaultAction(m_setUp);
    turnsPage->setAutoRaise(true);
    bar->addWidget(named(turnsPage, m_setUp->text()));
    return bar;
}

QWidget* MeasurePanel::makeFooter() {
    m_progress = named(new ElidedLabel, tr("State of the measurement"));
    m_conditions = named(faintLabel(), tr("Measured with"));
    m_conditions->setWordWrap(true);
    m_conditions->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* footer = new QWidget;
    QVBoxLayout* column = tightColumn(footer);
    column->setContentsMargins(12, 5, 8, 6);
    column->addWidget(m_progress);
    column->addWidget(m_conditions);
    return footer;
}

void MeasurePanel::refresh() {
    if (!document().isOpen()) {
        return;
    }
    if (m_pages == nullptr) {
        build();
    }
    showStatus();
    job().start([this, snapshot = MeasureState::of(document(), m_actions.measurements(), m_view),
                 actions = &m_actions](const Job&) -> BackgroundJob::Delivery {
        const MeasureState state = snapshot.checked();
        const Prediction& prediction = *state.analysis->prediction;
        return [this, page = answersPage(state, actions), trials = TrialRows::of(state),
                inputs = prediction.failure ? std::vector<runtime::Input>() : runtime::entryInputs(prediction)] {
            m_answers->setParagraphs(page);
            m_form->showSetUp(inputs);
            showTrials(trials);
        };
    });
}

void MeasurePanel::showStatus() {
    if (m_progress == nullptr) {
        return;
    }
    const Measurements& measurements = m_actions.measurements();
    m_progress->setText(measurements.running()
                            ? (m_stage.isEmpty() ? tr("Starting") : displayText(m_stage.toStdString())) + "…"
                        : measurements.wasStopped() ? tr("Stopped.")
                                                    : QString());
    m_progress->setVisible(!m_progress->text().isEmpty());

    const Measurements::SetUp setUp = measurements.setUp();
    const bool isGiven = !setUp.inputs.given.empty() || !setUp.inputs.folder.empty() || setUp.inputs.arrays;
    const QString host =
        measurements.host() ? displayText(measurements.host()->describe()) : tr("TensorFlow in %1").arg(setUp.python);
    const QString inputs = !measurements.inputsText().empty() ? displayText(measurements.inputsText())
                           : isGiven                          ? tr("as under Set-up")
                                                              : tr("generated, unless you give them under Set-up");
    const QString text = tr("%1.\nInputs: %2.").arg(host, inputs);
    // A label wraps only between words, and would cut a long path off.
    QString shown = text.size() > longestConditions ? text.left(longestConditions) + "…" : text;
    m_conditions->setText(shown.replace('/', QString('/') + QChar(0x200B)));
    m_conditions->setToolTip(plainToolTip(text));
}

void MeasurePanel::showTrials(const TrialRows& trials) {
    const QScrollBar& bar = *m_chart->verticalScrollBar();
    const bool follows = m_actions.measurements().running() == MeasureTask::Tune && bar.value() == bar.maximum();
    m_caption->setText(trials.caption);
    m_chart->setRows(trials.tree);
    m_chart->parentWidget()->setVisible(trials.tree != nullptr);
    if (follows) {
        m_chart->scrollToBottom();
    }
    if (!document().previewed() && !document().isBusy()) {
        m_chart->clearSelection();
    }
}

} // namespace jitscope
