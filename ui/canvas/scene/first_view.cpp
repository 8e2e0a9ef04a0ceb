#include "ui/canvas/scene/first_view.h"

#include "engine/predict/prediction.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr double readableZoom = 0.72;
/// Worth putting up with for the group that is most of the model.
constexpr double legibleZoom = 0.58;
constexpr std::size_t maxBoxes = 72;
constexpr std::size_t fewBoxes = 7;

class FirstView {
public:
    FirstView(const std::shared_ptr<const Outline>& outline, const Prediction& prediction, FirstViewOptions options,
              LayoutCache& cache, const Job& job)
        : m_outline(outline), m_cache(cache), m_job(job), m_viewport(options.viewport),
          m_showsBlocksOnce(options.showsBlocksOnce), m_shown((*outline)[Outline::root].children),
          m_weights(outline->size()) {
        const bool knowsFates = outline->shown().mode() == ViewMode::Written && !prediction.failure;
        for (std::size_t i = outline->size(); i-- > 1;) {
            const ItemId id = outline->items()[i];
            const Item& item = (*outline)[id];
            if (!item.isGroup() &&
                (!knowsFates || prediction.fates[outline->shown().paintedOf(item.node)].kind != Fate::Kind::Pruned)) {
                m_weights[id] = 1;
            }
            m_weights[item.parent] += m_weights[id];
        }
    }

    OpenGroups choose() {
        while (openMore()) {
        }
        return m_open;
    }

private:
    bool openMore() {
        const Outline& outline = *m_outline;
        std::vector<ItemId> closed = m_shown;
        std::erase_if(closed, [&](ItemId id) {
            return !outline[id].isGroup() || outline[id].kind == ItemKind::Cluster ||
                   (m_weights[id] == 0 && m_shown.size() > 1);
        });
        if (closed.empty()) {
            return false;
        }
        const std::vector largest{std::ranges::max(closed, {}, [&](ItemId id) { return m_weights[id]; })};
        const double share = double(m_weights[largest.front()]) / std::max(1.0, double(m_weights[Outline::root]));
        if (m_shown.size() == 1 || (share > 0.85 && m_shown.size() < 3 * fewBoxes)) {
            return tryToOpen(largest, m_shown.size() <= fewBoxes ? 0 : legibleZoom);
        }
        return tryToOpen(closed, readableZoom) ||
               ((share > 0.4 || m_shown.size() < fewBoxes) && tryToOpen(largest, legibleZoom));
    }

    bool tryToOpen(const std::vector<ItemId>& groups, double minZoom) {
        auto open = std::make_shared<OpenGroups>(m_open);
        std::vector<ItemId> shown;
        const std::set<ItemId> opened(groups.begin(), groups.end());
        for (const ItemId id : m_shown) {
            if (!opened.contains(id)) {
                shown.push_back(id);
                continue;
            }
            const Item& item = (*m_outline)[id];
            const bool showsOne = item.kind == ItemKind::Repeat && m_showsBlocksOnce;
            open->insert(showsOne ? onceKeyOf(item.key) : item.key);
            const std::vector<ItemId>& children =
                showsOne ? (*m_outline)[item.children.front()].children : item.children;
            shown.insert(shown.end(), children.begin(), children.end());
        }
        if (minZoom > 0 && (shown.size() > maxBoxes || zoomFor(open) < minZoom)) {
            return false;
        }
        m_open = *open;
        m_shown = std::move(shown);
        return true;
    }

    [[nodiscard]] double zoomFor(std::shared_ptr<const OpenGroups> open) const {
        const QSizeF size = Scene(m_outline, {.open = std::move(open)}, m_cache, m_job).bounds().size();
        return std::min(m_viewport.width() / size.width(), m_viewport.height() / size.height());
    }

    const std::shared_ptr<const Outline>& m_outline;
    LayoutCache& m_cache;
    const Job& m_job;
    QSizeF m_viewport;
    bool m_showsBlocksOnce;
    OpenGroups m_open;
    /// The ops and closed groups.
    std::vector<ItemId> m_shown;
    /// The ops in each item that TensorFlow does not prune.
    IdVector<ItemId, std::size_t> m_weights;
};

} // namespace

OpenGroups groupsToDepth(const Outline& outline, std::uint32_t depth) {
    OpenGroups open;
    for (const ItemId id : outline.items()) {
        if (const Item& item = outline[id]; item.isGroup() && item.parent && item.depth <= depth) {
            open.insert(item.key);
        }
    }
    return open;
}

OpenGroups chooseFirstView(const std::shared_ptr<const Outline>& outline, const Prediction& prediction,
                           FirstViewOptions options, LayoutCache& cache, const Job& job) {
    // A view that is not on screen yet has no size to go by.
    options.viewport = options.viewport.expandedTo({800, 520});
    return FirstView(outline, prediction, options, cache, job).choose();
}

} // namespace jitscope
