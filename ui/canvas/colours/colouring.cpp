#include "ui/canvas/colours/colouring.h"

#include "engine/analysis/analysis.h"
#include "engine/explain/findings/summary.h"
#include "engine/graph/basics/stable_hash.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"

#include <QObject>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr std::size_t maxShares = 64;

/// Joins neighbours, each run under its largest member, so that the bar keeps its proportions.
std::vector<Share> thinned(const std::vector<Share>& shares) {
    std::vector<Share> kept;
    float largest = 0;
    for (const Share& share : shares) {
        if (kept.empty() || kept.back().fraction + share.fraction > 1.0F / maxShares) {
            kept.push_back(share);
            largest = share.fraction;
            continue;
        }
        kept.back().fraction += share.fraction;
        if (share.fraction > largest) {
            kept.back().category = share.category;
            largest = share.fraction;
        }
    }
    return kept;
}

} // namespace

Colouring::Colouring(std::shared_ptr<const Outline> outline, ColourSource source)
    : m_outline(std::move(outline)), m_source(std::move(source)),
      m_categories(categorise(m_outline->shown(), m_source)), m_sizes(m_categories.all.size()),
      m_shares(m_categories.all.size()), m_opsOf(m_categories.of.size()), m_shareOf(m_categories.of.size()),
      m_legend(m_categories.all.ids().toVector()), m_tones(m_outline->size()) {
    weighNodes();
    makeLegend();
    IdVector<CategoryId, double> weights(m_categories.all.size());
    for (const ItemId id : m_outline->items()) {
        if (const Item& item = (*m_outline)[id]; item.isGroup()) {
            mixGroup(id, weights);
        } else if (item.node) {
            Tone& tone = m_tones[id];
            tone.main = m_categories.of[item.node];
            tone.seconds = m_categories.seconds.empty() ? 0 : float(m_categories.seconds[item.node]);
            for (const ShownId node : m_outline->nodesOf(id)) {
                tone.ops += m_opsOf[node];
                tone.share += float(m_shareOf[node]);
            }
        }
    }
    markPaint();
    countFindings();
    findPatterns();
}

/// Goes by the ops that a Summary counts, so that the figures agree with it in every view.
void Colouring::weighNodes() {
    const Prediction& prediction = *m_source.analysis->prediction;
    const ShownGraph& shown = m_outline->shown();
    IdVector<ShownId, double> work(m_shareOf.size());
    IdVector<ShownId, double> time(m_shareOf.size());
    IdVector<ShownId, double> ops(m_shareOf.size());
    for (const WrittenId painted : prediction.fates.ids()) {
        if (const ShownId id = isCountedOp(prediction, painted) ? nodeShowing(shown, prediction, painted) : ShownId()) {
            ops[id] = ++m_opsOf[id];
            work[id] += workOf(prediction, painted);
            time[id] += m_source.measured && m_source.measured->contains(painted) ? (*m_source.measured)[painted] : 0;
        }
    }
    for (const auto& [weights, measure] : {std::pair(&time, QObject::tr("time")), std::pair(&work, QObject::tr("work")),
                                           std::pair(&ops, QObject::tr("ops"))}) {
        m_measure = measure;
        if (const double total = std::accumulate(weights->begin(), weights->end(), 0.0); std::isnormal(total)) {
            std::ranges::transform(*weights, m_shareOf.begin(), [&](double weight) { return weight / total; });
            return;
        }
    }
}

void Colouring::makeLegend() {
    for (const ShownId id : m_shareOf.ids()) {
        m_sizes[m_categories.of[id]] += m_opsOf[id];
        m_shares[m_categories.of[id]] += m_shareOf[id];
    }
    std::ranges::sort(m_legend, {}, [&](CategoryId id) {
        return std::tuple((*this)[id].order, -m_shares[id], -std::ptrdiff_t(m_sizes[id]), id);
    });
    constexpr int letters = 26;
    int marked = 0;
    for (const CategoryId id : m_legend) {
        if (Category& category = m_categories.all[id];
            category.look == Category::Look::Coloured && !category.isCluster) {
            category.mark = marked < letters ? QString(QChar('A' + marked)) : QString::number(marked + 1);
            ++marked;
        }
    }
}

/// `weights` is scratch space, all zero before and after.
void Colouring::mixGroup(ItemId id, IdVector<CategoryId, double>& weights) {
    Tone& tone = m_tones[id];
    const Item& item = (*m_outline)[id];
    // The box of a cluster may have nodes tucked in that are no part of it.
    const auto isOwn = [&](ShownId node) {
        return item.kind != ItemKind::Cluster ||
               m_outline->shown().prediction()->clustering.clusterOf[m_outline->shown().rewrittenOf(node)] ==
                   item.cluster;
    };
    double total = 0;
    const auto weigh = [&](const auto& weightOf) {
        for (const ShownId node : m_outline->nodesOf(id)) {
            const CategoryId category = m_categories.of[node];
            if (const double weight = isOwn(node) ? weightOf(node) : 0; weight > 0) {
                if (weights[category] == 0) {
                    tone.mix.push_back({category});
                }
                weights[category] += weight;
                total += weight;
            }
        }
        return total > 0;
    };
    double share = 0;
    for (const ShownId node : m_outline->nodesOf(id)) {
        tone.ops += isOwn(node) ? m_opsOf[node] : 0;
        share += isOwn(node) ? m_shareOf[node] : 0;
    }
    tone.share = float(share);
    // An op without work still weighs a trace, so that a group is of one colour only if all its ops are. A group in
    // which nothing runs shows whatever else it has.
    constexpr double trace = 1e-18;
    if (!m_categories.seconds.empty() && weigh([&](ShownId node) { return std::abs(m_categories.seconds[node]); })) {
        std::ranges::for_each(m_outline->nodesOf(id),
                              [&](ShownId node) { tone.seconds += float(m_categories.seconds[node]); });
    } else if (!weigh([&](ShownId node) { return m_shareOf[node] + trace * m_opsOf[node]; }) &&
               !weigh([&](ShownId node) { return m_outline->isCounted(node); })) {
        weigh([](ShownId) { return true; });
    }
    for (Share& part : tone.mix) {
        part.fraction = float(std::exchange(weights[part.category], 0) / total);
        tone.clusters += (*this)[part.category].isCluster ? 1 : 0;
    }
    tone.main = std::ranges::max(tone.mix, {}, &Share::fraction).category;
    // What has no colour goes last, so that the coloured part reads as a proportion.
    std::ranges::stable_sort(tone.mix, {}, [&](const Share& part) { return (*this)[part.category].order; });
    tone.mix = tone.mix.size() > maxShares ? thinned(tone.mix) : tone.mix.size() > 1 ? tone.mix : std::vector<Share>();
}

void Colouring::markPaint() {
    const Prediction& prediction = *m_source.analysis->prediction;
    std::unordered_map<ScopeId, QRgb> colours;
    for (const Scope& scope : prediction.project.scopes) {
        colours[scope.id] = QColor(toQt(scope.colour)).rgb();
    }
    struct Counts {
        std::uint32_t all = 0;
        std::uint32_t inScope = 0;
        std::uint32_t never = 0;
    };
    IdVector<ItemId, Counts> counts(m_outline->size());
    const std::span<const ItemId> items = m_outline->items();
    for (std::size_t i = items.size(); i-- > 1;) {
        const Item& item = (*m_outline)[items[i]];
        Tone& tone = m_tones[items[i]];
        Counts own = counts[items[i]];
        const WrittenId painted = item.kind == ItemKind::Op ? m_outline->shown().paintedOf(item.node) : WrittenId();
        if (prediction.painting.paints.contains(painted)) {
            const Paint& paint = prediction.painting.paints[painted];
            tone.scope = paint.scope ? colours[paint.scope] : 0;
            own = {1, tone.scope != 0 ? 1U : 0U, paint.compile == false ? 1U : 0U};
        }
        tone.scopeShare = own.all > 0 ? float(own.inScope) / float(own.all) : 0;
        tone.isNeverCompiled = own.never > 0 && own.never == own.all;
        if (item.isGroup() || m_outline->isCounted(item.node)) {
            Counts& outer = counts[item.parent];
            outer = {outer.all + own.all, outer.inScope + own.inScope, outer.never + own.never};
            m_tones[item.parent].scope = tone.scope != 0 ? tone.scope : m_tones[item.parent].scope;
        }
    }
}

void Colouring::countFindings() {
    std::unordered_map<WrittenId, bool> isError;
    for (const Finding& finding : m_source.analysis->findings) {
        if (finding.severity == Severity::Remark && finding.code != codes::splitsCluster) {
            continue;
        }
        const std::span nodes = finding.instances.empty() ? std::span(&finding.node, 1) : std::span(finding.instances);
        for (const WrittenId node : nodes) {
            isError[node] |= finding.severity == Severity::Error;
        }
    }
    for (const auto& [node, error] : isError) {
        for (ItemId id = m_outline->itemOfPainted(node); id; id = (*m_outline)[id].parent) {
            ++(error ? m_tones[id].errors : m_tones[id].warnings);
        }
    }
}

void Colouring::findPatterns() {
    const std::span<const ItemId> items = m_outline->items();
    for (std::size_t i = items.size(); i-- > 1;) {
        Tone& tone = m_tones[items[i]];
        const bool goesByColour = !(*m_outline)[items[i]].isGroup() && !(*this)[tone.main].isCluster;
        for (const std::uint64_t part :
             std::initializer_list<std::uint64_t>{goesByColour ? tone.main.index() + 1 : 0, tone.clusters, tone.errors,
                                                  tone.warnings, tone.scope != 0, tone.isNeverCompiled}) {
            tone.pattern = stableHash(tone.pattern, part);
        }
        std::uint64_t& outer = m_tones[(*m_outline)[items[i]].parent].pattern;
        outer = stableHash(outer, tone.pattern);
    }
}

bool Colouring::hasUnlikeBlocks(ItemId id) const {
    const Item& item = (*m_outline)[id];
    return item.kind == ItemKind::Repeat && std::ranges::any_of(item.children, [&](ItemId block) {
               return m_tones[block].pattern != m_tones[item.children.front()].pattern;
           });
}

QString percentOf(double share) { return toQt(percentText(share)); }

QString Colouring::noteOn(ItemId id) const {
    const Tone& tone = m_tones[id];
    if (tone.seconds != 0) {
        return durationText(tone.seconds, m_source.mode);
    }
    if (m_source.mode != ColourMode::Cluster || (*m_outline)[id].kind == ItemKind::Cluster) {
        return {};
    }
    if (tone.mix.empty()) {
        return (*this)[tone.main].isCluster ? (*this)[tone.main].label : (*this)[tone.main].label.toLower();
    }
    return tone.clusters > 0 ? toQt(counted(tone.clusters, "cluster")) : QString();
}

} // namespace jitscope
