#include "ui/canvas/colours/categories.h"

#include "engine/analysis/analysis.h"
#include "engine/explain/facts/whole_entry.h"
#include "engine/explain/figures/comparison.h"
#include "engine/explain/findings/catalog.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/device.h"
#include "ui/canvas/colours/cluster_palette.h"
#include "ui/canvas/colours/op_kinds.h"
#include "ui/canvas/colours/theme.h"
#include "ui/document/qt_text.h"

#include <QObject>

#include <unordered_map>

namespace jitscope {
namespace {

using Look = Category::Look;
using Kind = Fate::Kind;

constexpr QRgb optimisedAwayColour = 0x6b7280;
constexpr int heatSteps = 5;
/// Each step of the heat scale is this many times cooler than the one above.
constexpr double heatRatio = 4;
/// From the most won to the most lost. Blue and orange stay apart under colour blindness.
constexpr std::array<QRgb, 6> gainColours{0x0b5cad, 0x3f97d9, 0x9cc9e8, 0xf0c98a, 0xee8a2b, 0xc4331a};

class Categoriser {
public:
    Categoriser(const ShownGraph& shown, const ColourSource& source)
        : m_shown(shown), m_source(source), m_prediction(*source.analysis->prediction) {}

    Categories run() {
        if (m_source.mode == ColourMode::Moved && m_source.baseline) {
            findMoves();
        } else if (m_source.seconds) {
            gatherSeconds();
        }
        // In the order of ColourMode.
        static constexpr std::array rules{&Categoriser::byCluster, &Categoriser::byFate,   &Categoriser::byScope,
                                          &Categoriser::byReason,  &Categoriser::byDevice, &Categoriser::byOpKind,
                                          &Categoriser::byMove,    &Categoriser::byTime,   &Categoriser::byTime,
                                          &Categoriser::byTimeWon, &Categoriser::byTime};
        const auto rule = rules[std::size_t(m_source.mode)];
        for (const ShownId id : m_shown.graph().ids()) {
            m_result.of.add((this->*rule)(id));
        }
        if (m_source.mode == ColourMode::Cluster) {
            // A cluster may hold nothing but nodes that TensorFlow made, which the written view lacks.
            for (const ClusterId id : m_prediction.clustering.clusters.ids()) {
                cluster(id);
            }
        }
        return std::move(m_result);
    }

private:
    enum class Move : std::uint8_t { None, Entered, Left, Changed, Split, Joined, New };

    /// The key only has to live as long as this object.
    template <typename Make> CategoryId category(std::string_view key, const Make& make) {
        const auto [entry, isNew] = m_byKey.try_emplace(key);
        if (isNew) {
            entry->second = m_result.all.add(make());
        }
        return entry->second;
    }
    CategoryId coloured(std::string_view label, std::size_t colour, int order = 0) {
        return category(label, [&] { return Category{toQt(label), Look::Coloured, categoryColour(colour), order}; });
    }
    CategoryId plain(std::string_view label) {
        return category(label, [&] { return Category{.label = toQt(label), .look = Look::Plain, .order = 100}; });
    }
    CategoryId ghost(std::string_view label, const QColor& fill = {}) {
        return category(label, [&] { return Category{toQt(label), Look::Ghost, fill, 101}; });
    }
    CategoryId gone(const Fate& fate) {
        return fate.kind == Kind::Pruned ? ghost("Never runs") : ghost("Optimised away", optimisedAwayColour);
    }

    [[nodiscard]] Fate fateOf(ShownId id) const {
        const WrittenId painted = m_shown.paintedOf(id);
        const Fate written = m_prediction.fates.contains(painted) ? m_prediction.fates[painted] : Fate{Kind::LeftOut};
        if (m_shown.mode() == ViewMode::Written) {
            return written;
        }
        const Clustering& clustering = m_prediction.clustering;
        const RewrittenId node = m_shown.rewrittenOf(id);
        if (clustering.clusterOf.contains(node) && clustering.clusterOf[node]) {
            return {Kind::Clustered, node, clustering.clusterOf[node]};
        }
        return {written.kind == Kind::MustCompile ? Kind::MustCompile : Kind::LeftOut, node, ClusterId(),
                clustering.reasonOf.contains(node) ? clustering.reasonOf[node] : Code()};
    }
    static bool runs(const Fate& fate) {
        return fate.kind == Kind::Clustered || fate.kind == Kind::LeftOut || fate.kind == Kind::MustCompile ||
               fate.kind == Kind::Fused || fate.kind == Kind::Merged;
    }

    CategoryId byCluster(ShownId id) {
        const Fate fate = fateOf(id);
        if (fate.kind == Kind::MustCompile) {
            return category("must", [&] {
                return Category{compilesWholeEntry(m_prediction) ? "jit_compile" : "Must compile", Look::Coloured,
                                mustCompileColour, -1};
            });
        }
        if (!runs(fate)) {
            return gone(fate);
        }
        return fate.cluster ? cluster(fate.cluster)
                            : plain(compilesWholeEntry(m_prediction) ? "Boundary" : "Not clustered");
    }

    CategoryId cluster(ClusterId id) {
        const std::string& name = m_prediction.clustering.clusters[id].name;
        return category(name, [&] {
            const std::string_view number = std::string_view(name).substr(name.find_last_not_of("0123456789") + 1);
            const bool isShort = !number.empty() && number.size() <= 5;
            return Category{.label = toQt(printable(name)),
                            .colour = m_source.palette->colourOf(id),
                            .isCluster = true,
                            .mark = toQt(isShort ? concat('#', number) : concat('#', id.value()))};
        });
    }

    CategoryId byFate(ShownId id) {
        const Fate fate = fateOf(id);
        switch (fate.kind) {
        case Kind::Clustered:
            return coloured("Clustered", 2, 0);
        case Kind::MustCompile:
            return coloured("Must compile", 0, 1);
        case Kind::LeftOut:
            return coloured("Left out", 5, 2);
        case Kind::Fused:
            return coloured("Fused", 1, 3);
        case Kind::Folded:
            return coloured("Folded to a constant", 4, 4);
        case Kind::Merged:
            return coloured("Merged with a duplicate", 3, 5);
        case Kind::Bypassed:
        case Kind::Inlined:
            return plain("Bypassed or inlined");
        case Kind::Pruned:
            break;
        }
        return gone(fate);
    }

    CategoryId byScope(ShownId id) {
        const WrittenId painted = m_shown.paintedOf(id);
        const IdVector<WrittenId, Paint>& paints = m_prediction.painting.paints;
        const Paint paint = paints.contains(painted) ? paints[painted] : Paint();
        if (paint.compile == false) {
            return category("\nnever", [] { return Category{"Never compiled", Look::Coloured, QColor(0x6b7280), 99}; });
        }
        if (const Scope* scope = paint.scope ? m_prediction.project.findScope(paint.scope) : nullptr) {
            return category(scope->name, [&] {
                return Category{.label = toQt(printable(scope->name)), .colour = QColor(toQt(scope->colour))};
            });
        }
        if (paint.compile == true) {
            const std::string& name = m_prediction.painting.painted->graph[painted].attr(paintAttrs::scope).asString();
            return category(name, [&] {
                return Category{.label = name.empty() ? "Always compiled" : toQt(printable(name)),
                                .colour = categoryColour(m_result.all.size())};
            });
        }
        return plain("In no scope");
    }

    CategoryId byReason(ShownId id) {
        const Fate fate = fateOf(id);
        if (!runs(fate)) {
            return gone(fate);
        }
        if (fate.cluster || fate.kind == Kind::MustCompile) {
            return plain("Compiled");
        }
        return category(fate.reason.name, [&] {
            return Category{.label = fate.reason ? toQt(titleOf(fate.reason)) : "Not clustered",
                            .colour = categoryColour(m_coloursUsed++)};
        });
    }

    CategoryId byDevice(ShownId id) {
        const Fate fate = fateOf(id);
        const std::string& device = fate.node ? m_prediction.graph[fate.node].device : m_shown.graph()[id].device;
        if (device.empty()) {
            return runs(fate) ? plain("No device") : gone(fate);
        }
        const auto [entry, isNew] = m_shortDevices.try_emplace(device, printable(device));
        if (const auto name = isNew ? DeviceName::parse(device) : std::nullopt;
            name && name->type && name->job.value_or("localhost") == "localhost") {
            entry->second = concat(printable(*name->type), ':', name->index.value_or(0));
        }
        return category(entry->second, [&] {
            return Category{.label = toQt(entry->second), .colour = categoryColour(m_coloursUsed++)};
        });
    }

    CategoryId byOpKind(ShownId id) {
        const Node& node = m_shown.graph()[id];
        const auto [entry, isNew] = m_kindOfOp.try_emplace(node.op.name());
        if (isNew) {
            const OpKind kind = kindOf(node);
            entry->second = kind == OpKind::Other ? plain(titleOf(kind)) : coloured(titleOf(kind), std::size_t(kind));
        }
        return entry->second;
    }

    void findMoves() {
        const Comparison comparison = compare(*m_source.baseline->prediction, m_prediction);
        std::unordered_map<std::string_view, Move> regrouped;
        for (const Comparison::Regrouping& regrouping : comparison.split) {
            for (const std::string& part : regrouping.parts) {
                regrouped[part] = Move::Split;
            }
        }
        for (const Comparison::Regrouping& regrouping : comparison.joined) {
            regrouped[regrouping.whole] = Move::Joined;
        }
        for (const Fate& fate : m_prediction.fates) {
            const auto found =
                fate.cluster ? regrouped.find(m_prediction.clustering.clusters[fate.cluster].name) : regrouped.end();
            m_moves.add(found == regrouped.end() ? Move::None : found->second);
        }
        for (const Comparison::Move& move : comparison.moved) {
            m_moves[move.after] = move.from.empty() ? Move::Entered : move.to.empty() ? Move::Left : Move::Changed;
        }
        for (const WrittenId id : comparison.onlyAfter) {
            m_moves[id] = Move::New;
        }
    }

    CategoryId byMove(ShownId id) {
        static constexpr std::array<std::pair<std::string_view, std::size_t>, 6> looks{{{"Newly compiled", 2},
                                                                                        {"No longer compiled", 5},
                                                                                        {"In another cluster", 3},
                                                                                        {"In a split cluster", 1},
                                                                                        {"In a joined cluster", 4},
                                                                                        {"Not in the baseline", 6}}};
        const WrittenId painted = m_shown.paintedOf(id);
        if (!m_moves.contains(painted) || m_moves[painted] == Move::None) {
            return plain(m_source.baseline ? "As in the baseline" : "No baseline is pinned");
        }
        const std::size_t index = std::size_t(m_moves[painted]) - 1;
        return coloured(looks[index].first, looks[index].second, int(index));
    }

    void gatherSeconds() {
        m_result.seconds.resize(m_shown.graph().size());
        for (const WrittenId painted : m_source.seconds->ids()) {
            if (const ShownId id = nodeShowing(m_shown, m_prediction, painted)) {
                m_result.seconds[id] += (*m_source.seconds)[painted];
            }
        }
        for (const double seconds : m_result.seconds) {
            m_hottest = std::max(m_hottest, std::abs(seconds));
        }
    }

    /// 0 for the largest times.
    [[nodiscard]] int stepOf(double seconds, int steps) const {
        return int(std::min(std::log(m_hottest / std::abs(seconds)) / std::log(heatRatio), steps - 1.0));
    }

    CategoryId timeCategory(int order, double bound, const QColor& colour) {
        return category(std::string_view("012345").substr(std::size_t(order), 1), [&] {
            return Category{.label = QObject::tr("up to %1").arg(durationText(bound, m_source.mode)),
                            .colour = colour,
                            .order = order};
        });
    }

    CategoryId byTime(ShownId id) {
        if (m_result.seconds.empty() || !(m_result.seconds[id] > 0)) {
            return plain("Not timed");
        }
        const int step = stepOf(m_result.seconds[id], heatSteps);
        return timeCategory(step, m_hottest / std::pow(heatRatio, step), heatColour(1 - step / (heatSteps - 1.0)));
    }

    CategoryId byTimeWon(ShownId id) {
        const double won = m_result.seconds.empty() ? 0 : m_result.seconds[id];
        if (!(std::abs(won) > 0)) {
            return plain("No change");
        }
        constexpr int count = gainColours.size();
        const int step = stepOf(won, count / 2);
        const int order = won > 0 ? step : count - 1 - step;
        return timeCategory(order, std::copysign(m_hottest / std::pow(heatRatio, step), won),
                            gainColours[std::size_t(order)]);
    }

    const ShownGraph& m_shown;
    const ColourSource& m_source;
    const Prediction& m_prediction;
    Categories m_result;
    std::unordered_map<std::string_view, CategoryId> m_byKey;
    std::unordered_map<std::string_view, CategoryId> m_kindOfOp;
    std::unordered_map<std::string_view, std::string> m_shortDevices;
    std::size_t m_coloursUsed = 0;
    IdVector<WrittenId, Move> m_moves;
    double m_hottest = 0;
};

} // namespace

ShownId nodeShowing(const ShownGraph& shown, const Prediction& prediction, WrittenId painted) {
    const WrittenGraph& graph = *prediction.painting.painted;
    while (graph.bodyOf.contains(painted) && !shown.shownOf(painted)) {
        painted = graph.enclosingCall(painted);
    }
    return shown.shownOf(painted);
}

Categories categorise(const ShownGraph& shown, const ColourSource& source) { return Categoriser(shown, source).run(); }

QString sourceOfTimes(ColourMode mode) {
    switch (mode) {
    case ColourMode::EngineTime:
        return QObject::tr("Jitscope's engine, not XLA");
    case ColourMode::MeasuredTime:
        return QObject::tr("TensorFlow without XLA");
    case ColourMode::TimeWon:
        return QObject::tr("TensorFlow with XLA");
    case ColourMode::ProfileTime:
        return QObject::tr("The profile, in all");
    default:
        return {};
    }
}

QString durationText(double seconds, ColourMode mode) {
    const double size = std::abs(seconds);
    const auto [scale, unit] = size >= 1      ? std::pair(1.0, "s")
                               : size >= 1e-3 ? std::pair(1e3, "ms")
                                              : std::pair(1e6, "µs");
    const QString text = QString::number(size * scale, 'f', size * scale < 10 ? 1 : 0) + u' ' + QString::fromUtf8(unit);
    return mode != ColourMode::TimeWon ? text
                                       : (seconds < 0 ? QObject::tr("%1 lost") : QObject::tr("%1 won")).arg(text);
}

} // namespace jitscope
