#include "ui/panels/profile_panel.h"

#include "engine/analysis/analysis.h"
#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "engine/live/judging/profiled_run.h"
#include "ui/canvas/colours/categories.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/row_view.h"

#include <QAction>
#include <QToolBar>

#include <algorithm>

namespace jitscope {
namespace {

using Part = live::ProfiledRun::Part;

constexpr std::size_t maxRows = 3000;
constexpr std::size_t maxCompilations = 200;

Cell timeCell(double milliseconds) {
    return {milliseconds > 0 ? durationText(milliseconds / 1000, ColourMode::ProfileTime) : QString(), milliseconds};
}

double compilingTime(const Part& part) {
    double sum = 0;
    std::ranges::for_each(part.compilations, [&](const ProfiledCompilation& each) { sum += each.milliseconds; });
    return sum;
}

Row partRow(const Part& part, double total) {
    const double share = total > 0 ? part.milliseconds / total : 0;
    Row row{.key = toQt(part.name + ':' + part.op),
            .cells = {{displayText(part.name)},
                      {part.op.empty() ? ProfilePanel::tr("compiled") : displayText(part.op)},
                      Cell::count(std::size_t(part.runs)),
                      timeCell(part.milliseconds),
                      {QString("%1%").arg(100 * share, 0, 'f', 1), share},
                      part.compilations.empty() ? Cell{{}, 0} : Cell::count(part.compilations.size()),
                      timeCell(compilingTime(part))},
            .toolTip = displayText(part.nodes.empty() ? part.name + " is not found in the model" : part.name),
            .isFaint = part.nodes.empty(),
            .spotlight =
                part.nodes.size() == 1 ? Spotlight{.node = part.nodes.front()} : Spotlight{.related = part.nodes}};
    for (const ProfiledCompilation& each :
         std::span(part.compilations).first(std::min(part.compilations.size(), maxCompilations))) {
        const QString title = ProfilePanel::tr("Compiled at %1 s").arg(each.startMilliseconds / 1000, 0, 'f', 2);
        row.children.push_back(
            {.key = QString::number(row.children.size()),
             .cells = {{title, each.startMilliseconds}, {}, {}, {}, {}, {}, timeCell(each.milliseconds)},
             .spotlight = row.spotlight});
    }
    return row;
}

struct Overview {
    QString summary;
    std::shared_ptr<const Row> rows;
    GraphView::Seconds seconds;
};

Overview overviewOf(live::ProfiledRun run) {
    std::vector<Part> parts = std::move(run.compiled);
    std::ranges::move(run.ops, std::back_inserter(parts));
    double total = 0;
    double compiling = 0;
    std::size_t compilations = 0;
    for (const Part& part : parts) {
        total += part.milliseconds;
        compiling += compilingTime(part);
        compilations += part.compilations.size();
    }
    std::ranges::stable_sort(parts, std::greater(),
                             [](const Part& part) { return part.milliseconds + compilingTime(part); });
    std::vector<Row> rows;
    for (const Part& part : std::span(parts).first(std::min(parts.size(), maxRows))) {
        rows.push_back(partRow(part, total));
    }
    if (parts.size() > maxRows) {
        rows.push_back(moreRow(parts.size() - maxRows));
    }
    std::ranges::for_each(run.times, [](double& time) { time /= 1000; });
    const QString compiled =
        compilations == 0
            ? ProfilePanel::tr("no compilation")
            : ProfilePanel::tr("%1 in %2").arg(toQt(counted(compilations, "compilation")), timeCell(compiling).text);
    return {
        ProfilePanel::tr("%1 running, %2. %3")
            .arg(durationText(total / 1000, ColourMode::ProfileTime), compiled, displayText(join(run.warnings, " "))),
        rowTree(std::move(rows)), std::make_shared<const live::NodeTimes>(std::move(run.times))};
}

} // namespace

bool isProfileFile(const std::filesystem::path& file) {
    return lowered(file.filename().string()).ends_with(".xplane.pb");
}

ProfilePanel::ProfilePanel(Document& document, GraphView& view)
    : Panel(document), m_view(view), m_summary(named(new ElidedLabel, tr("Summary of the profile"))),
      m_list(new RowView(tr("Profile"), {{.title = tr("Name"), .holdsNames = true},
                                         {tr("Op"), 16},
                                         {tr("Runs"), 6, true},
                                         {tr("Time"), 8, true},
                                         {tr("Share"), 6, true},
                                         {tr("Compilations"), 11, true},
                                         {tr("Compiling"), 9, true}})),
      m_close(makeAction(this, tr("Close Profile"), [this] { closeProfile(); }, {}, "close")) {
    m_list->setSortingEnabled(true);
    m_list->setEmptyText(tr("File › Open Profile reads the .xplane.pb file that TensorFlow's profiler writes."));
    m_summary->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_summary->setContentsMargins(8, 0, 8, 0);
    m_close->setEnabled(false);
    QToolBar* bar = panelToolBar(tr("Profiling"));
    bar->addWidget(m_summary);
    bar->addAction(m_close);
    arrange({.above = bar, .body = m_list});
    setFocusProxy(m_list);
    connect(m_list, &RowView::chosen, this, [this](const Row& row) { selectAndReveal(row.spotlight); });
    connect(&document, &Document::modelChanged, this, [this] {
        if (!this->document().previousAnalysis()) {
            closeProfile();
        }
    });
    connect(&document, &Document::graphChanged, this, [this] { m_list->setRows(nullptr); });
    connect(&document, &Document::analysisChanged, this, &ProfilePanel::lay);
}

void ProfilePanel::open(const std::filesystem::path& file) {
    m_readJob.start([this, file](const Job& job) -> BackgroundJob::Delivery {
        auto profile = std::make_shared<const Profile>(parseProfile(readFile(file, job)));
        if (profile->ops.empty() && profile->compilations.empty()) {
            throw fileError(file, "it records no op. It is not a .xplane.pb file of TensorFlow's profiler, or nothing "
                                  "ran while it was taken");
        }
        return [this, file, profile] {
            releaseInBackground(std::exchange(m_profile, profile));
            m_fileName = displayText(file.filename().string());
            m_isNew = true;
            m_close->setEnabled(true);
            emit attentionWanted();
            lay();
        };
    });
}

void ProfilePanel::closeProfile() {
    m_readJob.cancel();
    m_layJob.cancel();
    if (m_profile) {
        releaseInBackground(std::exchange(m_profile, nullptr));
        m_view.setSeconds(ColourMode::ProfileTime, nullptr);
    }
    m_list->setRows(nullptr);
    m_summary->clear();
    m_close->setEnabled(false);
}

void ProfilePanel::lay() {
    if (!m_profile || !document().isOpen()) {
        return;
    }
    m_layJob.start([this, profile = m_profile,
                    prediction = document().analysis()->prediction](const Job&) -> BackgroundJob::Delivery {
        return [this, overview = overviewOf(live::ProfiledRun::of(*prediction, *profile))] {
            m_summary->setText(m_fileName + ": " + overview.summary);
            m_list->setRows(overview.rows);
            m_view.setSeconds(ColourMode::ProfileTime, overview.seconds);
            if (std::exchange(m_isNew, false)) {
                m_view.setColourMode(ColourMode::ProfileTime);
            }
        };
    });
}

} // namespace jitscope
