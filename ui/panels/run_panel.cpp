#include "ui/panels/run_panel.h"

#include "engine/analysis/analysis.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/row_view.h"

#include <QAction>
#include <QFileDialog>
#include <QLineEdit>
#include <QSpinBox>
#include <QSplitter>
#include <QToolBar>
#include <algorithm>

namespace jitscope {
namespace {

using Delivery = BackgroundJob::Delivery;

constexpr double secondsForEachWay = 0.5;

/// The first output that has a value, and a line for each of the others.
ValuePicture pictureOfNode(const QString& name, const std::vector<Tensor>& outputs) {
    ValuePicture picture;
    for (std::size_t port = 0; port < outputs.size(); ++port) {
        if (const Tensor& value = outputs[port]; value && picture.title.isEmpty()) {
            picture = ValuePicture::of(port == 0 ? name : name + ':' + QString::number(port), value);
        } else if (value) {
            picture.details += RunPanel::tr("\nOutput %1: %2").arg(port).arg(toQt(value.describe()));
        }
    }
    if (picture.title.isEmpty()) {
        picture = {.title = name,
                   .details =
                       outputs.empty()
                           ? RunPanel::tr("This node has no output.")
                           : RunPanel::tr("This node did not run: the step does not need it, or did not reach it.")};
    }
    return picture;
}

/// Puts each under the name of its input, and gives the names that are left over.
template <typename Value>
QStringList rename(std::map<std::string, Value>& given, std::span<const runtime::Input> inputs) {
    QStringList unknown;
    for (auto& [name, value] : std::exchange(given, {})) {
        const auto input =
            std::ranges::find_if(inputs, [&name = name](const runtime::Input& each) { return each.isCalled(name); });
        given.emplace(input != inputs.end() ? input->name : name, std::move(value));
        if (input == inputs.end()) {
            unknown.append(displayText(name));
        }
    }
    return unknown;
}

runtime::FeedSources onlyFor(std::span<const runtime::Input> inputs, runtime::FeedSources sources) {
    const auto isUnknown = [&](const auto& entry) {
        return std::ranges::none_of(inputs, [&](const runtime::Input& each) { return each.isCalled(entry.first); });
    };
    std::erase_if(sources.files, isUnknown);
    std::erase_if(sources.shapes, isUnknown);
    std::erase_if(sources.arrays, isUnknown);
    return sources;
}

} // namespace

RunPanel::RunPanel(Document& document)
    : Panel(document),
      m_list(new RowView(tr("Values of the run"),
                         {{.title = tr("Name"), .holdsNames = true}, {tr("Type"), 20}, {tr("Value"), 21}})),
      m_value(new RunValueView), m_status(named(new ElidedLabel, tr("State of the run"))),
      m_seed(named(new QSpinBox, tr("Seed"))), m_shape(named(new QLineEdit, tr("Shape of the input"))) {
    auto* splitter = new QSplitter;
    splitter->addWidget(m_list);
    splitter->addWidget(m_value);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({1000, 1000});
    arrange({.above = makeToolBar(), .body = splitter});

    connect(m_list, &RowView::chosen, this, &RunPanel::showRow);
    connect(m_list, &RowView::currentRowChanged, this, &RunPanel::updateControls);
    connect(m_shape, &QLineEdit::editingFinished, this, &RunPanel::applyShape);
    connect(&m_runJob, &BackgroundJob::runningChanged, this, &RunPanel::updateControls);
    connect(&m_runJob, &BackgroundJob::progressed, this,
            [this](const QString& stage) { m_status->setText(stage + "…"); });
    for (const BackgroundJob* each : {&m_runJob, &m_valueJob, &job()}) {
        connect(each, &BackgroundJob::failed, this, &RunPanel::showProblem);
    }
    connect(&document, &Document::graphChanged, this, &RunPanel::startOver);
    connect(&document, &Document::modelChanged, this, &RunPanel::startOver);
    connect(&document, &Document::analysisChanged, this, [this] {
        const auto& previous = this->document().previousAnalysis();
        if (const auto& now = this->document().analysis();
            now && previous && previous->prediction->entry != now->prediction->entry) {
            startOver();
        }
    });
    connect(&document, &Document::selectionChanged, this, [this] {
        if (const std::vector<WrittenId>& selection = this->document().selection(); selection.size() == 1) {
            showNode(selection[0]);
        }
    });
    startOver();
}

QWidget* RunPanel::makeToolBar() {
    m_run = makeAction(this, tr("&Run"), [this] { run(); }, QKeySequence(Qt::CTRL | Qt::Key_Return), "run");
    describeAction(m_run, tr("Loads the model afresh and runs it op by op in Jitscope's own engine."));
    m_time = makeAction(this, tr("Time the Three Ways"), [this] { timeWays(); });
    m_time->setIconText(tr("Time"));
    describeAction(m_time, tr("Times a step in Jitscope's own engine: op by op, by clusters, and compiled whole."));
    m_stop = makeAction(
        this, tr("Stop"),
        [this] {
            m_runJob.cancel();
            m_status->setText(tr("Stopped."));
        },
        {}, "stop");
    m_feed = makeAction(this, tr("Input from File…"), [this] {
        auto* dialog = new QFileDialog(this, tr("Input from File"), {},
                                       tr("NumPy arrays (*.npy *.npz);;Any file, for a string input (*)"));
        dialog->setFileMode(QFileDialog::ExistingFile);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& file) { feedFrom(pathFromQt(file)); });
        dialog->open();
    });
    m_feed->setIconText(tr("Input…"));
    m_generate = makeAction(this, tr("Generate"), [this] {
        m_sources.files.erase(chosenInput()->name);
        shareSources();
    });
    describeAction(m_generate, tr("Generates the chosen input again instead of reading its file."));
    m_seed->setPrefix(tr("Seed "));
    m_seed->setRange(0, std::numeric_limits<int>::max());
    m_seed->setToolTip(tr("For generated inputs, and for random ops that have no seed"));
    m_shape->setPlaceholderText(tr("Shape, as 8,28,28"));
    m_shape->setToolTip(tr("The shape in which the chosen input is generated"));
    const int digit = fontMetrics().horizontalAdvance('0');
    m_shape->setFixedWidth(17 * digit);
    m_seed->setFixedWidth(12 * digit);
    m_status->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_status->setContentsMargins(12, 0, 0, 0);

    QToolBar* bar = panelToolBar(tr("Running"));
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions({m_run, m_time, m_stop});
    bar->addSeparator();
    bar->addActions({m_feed, m_generate});
    bar->addWidget(m_shape);
    bar->addWidget(m_seed);
    bar->addWidget(m_status);
    return bar;
}

void RunPanel::startOver() {
    m_runJob.cancel();
    m_inputs.clear();
    setResults({}, {});
    m_status->clear();
    showText({}, document().isOpen() ? tr("Run the model, then click any node to see its value.") : QString());
    invalidate();
}

void RunPanel::refresh() {
    if (!document().isOpen() || !m_inputs.empty() || m_runJob.isRunning()) {
        return;
    }
    job().start(
        [this, trial = runtime::Trial{document().model(), document().sharedProject(), {}}](const Job& job) -> Delivery {
            return [this, inputs = inputsOf(trial, job)] {
                m_inputs = inputs;
                showSources();
            };
        });
}

void RunPanel::find(const std::function<void(const runtime::Trial&, RunResults&, const Job&)>& work,
                    const std::function<void()>& show) {
    applyShape();
    job().cancel();
    if (std::exchange(m_sources.seed, std::uint64_t(m_seed->value())) != std::uint64_t(m_seed->value())) {
        shareSources();
    }
    m_status->setText(tr("Running…"));
    emit attentionWanted();
    const runtime::Trial trial{document().model(),
                               document().sharedProject(),
                               m_inputs.empty() ? m_sources : onlyFor(m_inputs, m_sources),
                               {.initializeVariables = true, .seed = m_sources.seed}};
    m_runJob.start([=, this, before = m_results, count = nodeCount()](const Job& job) -> Delivery {
        RunResults results = before;
        work(trial, results, job);
        const std::vector<runtime::Input> inputs =
            results.examination ? results.examination->inputs : inputsOf(trial, job);
        return [=, this, rows = RunRows::of(inputs, trial.sources, results, count)] {
            m_inputs = inputs;
            m_status->clear();
            setResults(results, rows);
            show();
        };
    });
}

void RunPanel::run() {
    find(
        [](const runtime::Trial& trial, RunResults& results, const Job& job) {
            results = {.trial = trial,
                       .examination = std::make_shared<const runtime::Examination>(examine(trial, job))};
        },
        [this] { showExamination(); });
}

void RunPanel::timeWays() {
    find(
        [](const runtime::Trial& trial, RunResults& results, const Job& job) {
            using enum measure::Way;
            results.timings = std::make_shared<const std::vector<measure::Timing>>(
                measure::benchmark(trial, {Off, Clusters, Whole}, secondsForEachWay, job));
        },
        [this] { choose(RunRows::waysKey); });
}

void RunPanel::setResults(RunResults results, RunRows rows) {
    if (m_results.examination && m_results.examination != results.examination) {
        emit timesChanged({});
    }
    releaseInBackground(std::make_shared<const RunResults>(std::exchange(m_results, std::move(results))));
    m_pictures = std::move(rows.pictures);
    m_list->setRows(std::move(rows.tree));
    m_list->expandToDepth(0);
    m_list->scrollToTop();
    updateControls();
}

void RunPanel::showExamination() {
    const runtime::Examination& result = *m_results.examination;
    if (result.failure) {
        showProblem(toQt(result.failure->message));
        return;
    }
    IdVector<WrittenId, double> seconds = result.profile->seconds();
    seconds.resize(nodeCount());

    emit timesChanged(seconds);
    m_status->setText(tr("%1 a step, op by op in Jitscope's engine").arg(millisecondsText(result.stepSeconds)));
    if (result.values->firstNonFinite() || !result.outputs.empty()) {
        showPicture(m_pictures.front());
    } else {
        showText({}, tr("The step has no outputs. Click any node to see its value."));
    }
}

void RunPanel::choose(const QString& key) { m_list->chooseRow(*std::ranges::find(m_list->rows(), key, &Row::key)); }

void RunPanel::setSources(runtime::FeedSources sources) {
    m_sources = std::move(sources);
    m_seed->setValue(int(std::min<std::uint64_t>(m_sources.seed, std::uint64_t(m_seed->maximum()))));
    showSources();
}

void RunPanel::shareSources() {
    showSources();
    emit sourcesChanged(m_sources);
}

void RunPanel::showSources() {
    // What was computed from other inputs would only mislead.
    if (!m_pictures.empty()) {
        m_status->setText(tr("The inputs changed."));
        showText({}, {});
    }
    const QStringList unknown =
        rename(m_sources.files, m_inputs) + rename(m_sources.shapes, m_inputs) + rename(m_sources.arrays, m_inputs);
    if (!unknown.isEmpty() && !m_inputs.empty()) {
        m_status->setText(tr("No input here is named %1.").arg(unknown.join(", ")));
    }
    setResults({}, RunRows::of(m_inputs, m_sources, {}, 0));
}

void RunPanel::showRow(const Row& row) {
    if (row.spotlight.node || !row.spotlight.related.empty()) {
        document().reveal(row.spotlight);
    }
    if (row.item >= 0) {
        showPicture(m_pictures[std::size_t(row.item)]);
    } else if (row.spotlight.node) {
        showNode(row.spotlight.node);
    }
}

void RunPanel::showNode(WrittenId id) {
    if (!m_results.examination || id.index() >= nodeCount()) {
        return;
    }
    const QString name = displayText(m_results.examination->written->graph[id].name);
    if (m_results.examination->values->isPartial()) {
        showText(name, tr("Computing…"));
    }
    m_valueJob.start(
        [this, id, name, result = m_results.examination, trial = m_results.trial](const Job& job) -> Delivery {
            std::vector<Tensor> outputs = result->values->outputsOf(id);
            if (result->values->isPartial() && !outputs.empty() && !outputs[0]) {
                outputs = replayFor(id, trial, result->feeds, job);
            }
            return [this, picture = pictureOfNode(name, outputs)] { m_value->setPicture(picture); };
        });
}

void RunPanel::showPicture(const std::function<ValuePicture()>& make) {
    m_valueJob.start(
        [this, make](const Job&) -> Delivery { return [this, picture = make()] { m_value->setPicture(picture); }; });
}

void RunPanel::showText(const QString& title, const QString& text) {
    m_valueJob.cancel();
    m_value->setPicture({.title = title, .details = text});
}

void RunPanel::showProblem(const QString& message) {
    m_status->clear();
    showText(tr("The model cannot run"), toQt(printable(message.toStdString())));
}

void RunPanel::feedFrom(const std::filesystem::path& file) {
    const runtime::Input* chosen = chosenInput();
    m_valueJob.start(
        [this, file, inputs = m_inputs, name = chosen != nullptr ? chosen->name : ""](const Job& job) -> Delivery {
            std::vector<std::string> served;
            for (const auto& [array, value] : extensionOf(file) == ".npz" ? readNpz(file, job) : runtime::Feeds()) {
                for (const runtime::Input& input : inputs) {
                    if (input.isCalled(array)) {
                        served.push_back(input.name);
                    }
                }
            }
            if (served.empty() && name.empty()) {
                throw Error(Error::Kind::Usage, "the file names no input; choose in the list the input that it is for");
            }
            served.resize(std::max<std::size_t>(served.size(), 1), name);
            for (const std::string& input : served) {
                readFeed(findInput(inputs, input), file, job);
            }
            return [this, file, served] {
                for (const std::string& input : served) {
                    m_sources.files[input] = file;
                }
                showText({}, {});
                shareSources();
            };
        });
}

void RunPanel::applyShape() {
    const runtime::Input* input = chosenInput();
    if (input == nullptr || !m_shape->isModified()) {
        return;
    }
    m_shape->setModified(false);
    try {
        if (m_shape->text().trimmed().isEmpty()) {
            m_sources.shapes.erase(input->name);
        } else {
            const Shape shape = runtime::parseShape(m_shape->text().toStdString());
            m_sources.shapes[input->name] = shape;
        }
        shareSources();
    } catch (const Error& error) {
        m_status->setText(displayText(error.what()));
    }
}

void RunPanel::updateControls() {
    const bool isRunning = m_runJob.isRunning();
    const runtime::Input* input = isRunning ? nullptr : chosenInput();
    const bool hasFile = input != nullptr && m_sources.files.contains(input->name);
    for (QAction* action : {m_run, m_time}) {
        action->setEnabled(document().isOpen() && !isRunning);
    }
    m_stop->setEnabled(isRunning);
    m_feed->setEnabled(!m_inputs.empty() && !isRunning);
    m_generate->setEnabled(hasFile);
    const bool hasShape = input != nullptr && m_sources.shapes.contains(input->name);
    m_shape->setText(hasShape ? toQt(m_sources.shapes[input->name].toString()) : QString());
    m_shape->setEnabled(input != nullptr && !hasFile && !input->shape.isFullyKnown());
}

const runtime::Input* RunPanel::chosenInput() const {
    const Row* row = m_list->currentRow();
    if (row != nullptr && row->parent->key == RunRows::inputsKey && row->key.toUInt() < m_inputs.size()) {
        return &m_inputs[row->key.toUInt()];
    }
    return m_inputs.size() == 1 ? m_inputs.data() : nullptr;
}

/// The nodes that a compile region adds follow these, and change with the project.
std::size_t RunPanel::nodeCount() const { return document().analysis()->prediction->written->graph.size(); }

} // namespace jitscope
