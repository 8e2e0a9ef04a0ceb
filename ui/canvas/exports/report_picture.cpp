#include "ui/canvas/exports/report_picture.h"

#include "engine/analysis/analysis.h"
#include "engine/prepare/shapes/infer_shapes.h"
#include "engine/report/listed_findings.h"
#include "ui/canvas/colours/cluster_palette.h"
#include "ui/canvas/exports/sheet_svg.h"
#include "ui/canvas/scene/labels.h"
#include "ui/canvas/scene/picture_request.h"
#include "ui/layout/layout_cache.h"

#include <algorithm>

namespace jitscope {
namespace {

/// About the size of the report's stage on a laptop.
constexpr QSizeF room(1180, 640);
/// A sheet shows a further level of groups while that gives no more boxes than this.
constexpr std::size_t boxesOnASheet = 24;
/// Each round of sheets lays out those before it again. This bounds the sum, as a multiple of the limit of boxes.
constexpr std::size_t mostRepeats = 10;
constexpr std::size_t mostCategoriesOfAGroup = 6;

class ViewMaker {
public:
    ViewMaker(const PictureRequest& request, std::size_t mostBoxes, LayoutCache& cache, const Job& job)
        : m_picture(withShapes(buildPicture(request, {}, cache, job), request)), m_outline(m_picture.scene->outline()),
          m_analysis(*request.colours.analysis), m_mostBoxes(mostBoxes), m_cache(cache), m_job(job),
          m_boxOf(m_outline.size()), m_nodeOf(m_outline.shown().graph().size()) {}

    ReportView make(std::string key, std::string label) {
        m_view = {.key = std::move(key), .label = std::move(label)};
        addCategories();
        addSheets();
        addNodes();
        return std::move(m_view);
    }

private:
    void addCategories() {
        const Colouring& colouring = *m_picture.colouring;
        m_categoryOf.resize(colouring.legend().size());
        for (const CategoryId id : colouring.legend()) {
            m_categoryOf[id] = m_view.categories.add(reportCategory(colouring[id]));
        }
    }

    /// A scene lays out each group by itself, so one scene gives all the sheets that are equally far from the first.
    void addSheets() {
        OpenGroups open = *m_picture.scene->options().open;
        addBox(Outline::root, {});
        std::size_t laidOut = 0;
        for (std::vector<ItemId> owners{Outline::root}; !owners.empty();) {
            std::vector<ItemId> closed;
            for (const ItemId owner : owners) {
                m_job.throwIfStopped();
                addSheet(owner, closed);
            }
            laidOut += m_picture.scene->boxes().size();
            owners.clear();
            std::size_t planned = m_view.boxes.size();
            for (const ItemId group : closed) {
                if (planned < m_mostBoxes && laidOut < mostRepeats * m_mostBoxes) {
                    planned += openSheet(group, open);
                    owners.push_back(group);
                }
            }
            m_view.isCut = m_view.isCut || owners.size() < closed.size();
            if (!owners.empty()) {
                m_picture.scene = std::make_shared<const Scene>(
                    m_picture.scene->sharedOutline(),
                    Scene::Options{.open = std::make_shared<const OpenGroups>(open), .hasLeads = true}, m_cache, m_job);
            }
        }
    }

    /// Opens the group and the levels below it that fit on its sheet, and gives the number of boxes there.
    std::size_t openSheet(ItemId group, OpenGroups& open) const {
        std::size_t boxes = 0;
        for (std::vector<ItemId> level{group}; !level.empty();) {
            std::vector<ItemId> inner;
            for (const ItemId id : level) {
                inner.insert(inner.end(), m_outline[id].children.begin(), m_outline[id].children.end());
            }
            if (boxes > 1 && boxes + inner.size() > boxesOnASheet) {
                break;
            }
            for (const ItemId id : level) {
                open.insert(m_outline[id].key);
            }
            boxes += inner.size();
            std::erase_if(inner, [&](ItemId id) { return !m_outline[id].isGroup(); });
            level = std::move(inner);
        }
        return boxes;
    }

    void addSheet(ItemId owner, std::vector<ItemId>& closed) {
        const Scene& scene = *m_picture.scene;
        std::vector<const Box*> groups{&scene.boxShowing(owner)};
        for (std::size_t i = 0; i < groups.size(); ++i) {
            for (const Box& box : scene.childrenOf(*groups[i])) {
                addBox(box.item, owner);
                if (box.isOpen()) {
                    groups.push_back(&box);
                } else if (m_outline[box.item].isGroup()) {
                    closed.push_back(box.item);
                }
            }
        }
        m_view.boxes[m_boxOf[owner]].sheet = sheetOf(m_picture, groups, m_boxOf);
    }

    void addBox(ItemId id, ItemId owner) {
        const Item& item = m_outline[id];
        ReportView::Box box{.share = (*m_picture.colouring)[id].share};
        if (owner) {
            const BoxText text = textOf(*m_picture.colouring, id);
            box.parent = m_boxOf[item.parent];
            box.owner = m_boxOf[owner];
            box.title = text.title.toStdString();
            box.size = item.isGroup() ? text.detail.toStdString() : "";
        }
        if (item.isGroup()) {
            const Tone& tone = (*m_picture.colouring)[id];
            std::vector<Share> shares = tone.mix.empty() ? std::vector{Share{tone.main, 1}} : tone.mix;
            std::ranges::stable_sort(shares, std::greater(), &Share::fraction);
            for (const Share& share : std::span(shares).first(std::min(shares.size(), mostCategoriesOfAGroup))) {
                if (m_categoryOf.contains(share.category)) {
                    box.categories.push_back(m_categoryOf[share.category]);
                }
            }
        }
        m_boxOf[id] = m_view.boxes.add(std::move(box));
    }

    void addNode(ShownId id) {
        const ShownGraph& shown = m_outline.shown();
        ItemId item = m_outline.itemOf(id);
        const bool hasOwnBox = m_boxOf[item] && !m_outline.isTucked(id);
        while (!m_boxOf[item]) {
            item = m_outline[item].parent;
        }
        const TensorInfo& output = (*m_picture.shapes)[{id, 0}];
        m_nodeOf[id] = m_view.nodes.add({.name = shown.graph()[id].name,
                                         .op = std::string(shown.graph()[id].op.name()),
                                         .type = output.type == DataType::Invalid ? "" : output.toString(),
                                         .box = m_boxOf[item],
                                         .category = m_categoryOf[m_picture.colouring->categoryOf(id)],
                                         .painted = shown.paintedOf(id),
                                         .rewritten = shown.rewrittenOf(id)});
        if (hasOwnBox) {
            m_view.boxes[m_boxOf[item]].node = m_nodeOf[id];
        }
    }

    /// Those in the boxes that are drawn, and whatever else the findings name.
    void addNodes() {
        const ShownGraph& shown = m_outline.shown();
        for (const ShownId id : shown.ids()) {
            if (m_outline.itemOf(id) && m_boxOf[m_outline.itemOf(id)]) {
                addNode(id);
            }
        }
        for (const ListedFinding& listed : listedFindings(m_analysis)) {
            for (const WrittenId painted : nodesNamedBy(*listed.finding)) {
                if (m_outline.itemOfPainted(painted) && !m_nodeOf[shown.shownOf(painted)]) {
                    addNode(shown.shownOf(painted));
                }
            }
        }
        for (const ShownEdge& edge : m_outline.edges().all()) {
            if (edge.kind != EdgeKind::Control && m_nodeOf[edge.from.node] && m_nodeOf[edge.to]) {
                m_view.nodes[m_nodeOf[edge.to]].inputs.push_back(m_nodeOf[edge.from.node]);
            }
        }
        for (const WrittenId painted : shown.written()->graph.ids()) {
            const ShownId id = shown.shownOf(painted);
            m_view.nodeOf.add(m_nodeOf.contains(id) ? m_nodeOf[id] : ReportView::NodeId());
        }
    }

    Picture m_picture;
    const Outline& m_outline;
    const Analysis& m_analysis;
    std::size_t m_mostBoxes;
    LayoutCache& m_cache;
    const Job& m_job;
    ReportView m_view;
    IdVector<ItemId, ReportView::BoxId> m_boxOf;
    IdVector<ShownId, ReportView::NodeId> m_nodeOf;
    IdVector<CategoryId, ReportView::CategoryId> m_categoryOf;
};

} // namespace

ReportPicture reportPicture(std::shared_ptr<const Analysis> analysis, const Job& job, std::size_t mostBoxes) {
    PictureRequest request = PictureRequest::of(std::move(analysis));
    request.viewport = room;
    const Prediction& prediction = *request.colours.analysis->prediction;

    ReportPicture picture;
    for (const ClusterId id : prediction.clustering.clusters.ids()) {
        picture.clusterColours.add(request.colours.palette->colourOf(id).name().toStdString());
    }
    LayoutCache cache;
    if (prediction.written->graph.size() > 0) {
        picture.views.push_back(ViewMaker(request, mostBoxes, cache, job).make("written", "As written"));
    }
    if (!prediction.clustering.clusters.empty()) {
        request.mode = ViewMode::Clusters;
        picture.views.push_back(ViewMaker(request, mostBoxes, cache, job).make("clusters", "Clusters"));
    }
    return picture;
}

} // namespace jitscope
