#include "ui/canvas/scene/scene.h"

#include "ui/canvas/scene/detour.h"
#include "ui/canvas/scene/labels.h"
#include "ui/layout/arrangement.h"

#include <algorithm>
#include <map>

namespace jitscope {
namespace {

constexpr double groupPadding = 16;
constexpr double screenAspect = 1.6;
/// A box with more links than this on one side is a hub.
constexpr std::uint32_t maxDataLinks = 16;
constexpr std::uint32_t maxControlLinks = 5;
/// Leads are searched for, which takes time, and many of them would hide the wires.
constexpr std::size_t maxBoxesWithLeads = 400;
constexpr std::size_t maxLeadsAtAnEnd = 4;

QRectF boundsOf(const Route& route) {
    const auto [left, right] = std::ranges::minmax(route, {}, &QPointF::x);
    const auto [top, bottom] = std::ranges::minmax(route, {}, &QPointF::y);
    constexpr double arrow = 6;
    return {QPointF(left.x() - arrow, top.y() - arrow), QPointF(right.x() + arrow, bottom.y() + arrow)};
}

} // namespace

bool crosses(const QLineF& line, const QRectF& rect) {
    double enter = 0;
    double leave = 1;
    const auto clip = [&](double start, double step, double low, double high) {
        if (step == 0) {
            return start >= low && start <= high;
        }
        enter = std::max(enter, std::min((low - start) / step, (high - start) / step));
        leave = std::min(leave, std::max((low - start) / step, (high - start) / step));
        return enter <= leave;
    };
    return clip(line.x1(), line.dx(), rect.left(), rect.right()) &&
           clip(line.y1(), line.dy(), rect.top(), rect.bottom());
}

QRectF Box::header() const { return {rect.left(), rect.top(), rect.width(), headerHeight}; }

QRectF Box::toggle() const { return {rect.right() - toggleWidth - 2, rect.top() + 2, toggleWidth, toggleWidth + 2}; }

QRectF Box::folder() const { return {toggle().left() - folderWidth, rect.top() + 6, folderWidth, headerHeight - 12}; }

double Box::stubX() const { return rect.center().x() + std::min(rect.width() / 5, 22.0); }

QPointF Box::dot(std::size_t index) const { return rect.topLeft() + QPointF(9 + 2.5 * dotRadius * double(index), 0); }

Scene::Scene(std::shared_ptr<const Outline> outline, Options options, LayoutCache& cache, const Job& job)
    : m_outline(std::move(outline)), m_options(std::move(options)), m_boxOf(m_outline->size()) {
    m_boxOf[Outline::root] = m_boxes.add({.item = Outline::root});
    for (std::size_t index = 0; index < m_boxes.size(); ++index) {
        const BoxId id(index);
        const Item& item = (*m_outline)[m_boxes[id].item];
        const bool isOpen = item.isGroup() && (id == root || m_options.open->contains(item.key));
        if (isOpen || (item.kind == ItemKind::Repeat && m_options.open->contains(onceKeyOf(item.key)))) {
            m_boxes[id].contents = isOpen ? m_boxes[id].item : item.children.front();
            const std::vector<ItemId>& children = (*m_outline)[m_boxes[id].contents].children;
            m_boxes[id].firstChild = std::uint32_t(m_boxes.size());
            m_boxes[id].childCount = std::uint32_t(children.size());
            for (const ItemId child : children) {
                m_boxOf[child] = m_boxes.add({.item = child});
            }
        }
    }
    for (std::size_t index = m_boxes.size(); index-- > 0;) {
        Box& box = m_boxes[BoxId(index)];
        if (box.isOpen()) {
            layOutGroup(BoxId(index), cache, job);
        } else if (index > 0) {
            box.rect.setSize(closedSizeOf(*m_outline, box.item));
        }
    }
    // Until here, everything is placed within its group.
    for (Box& box : m_boxes) {
        for (std::uint32_t i = 0; i < box.childCount; ++i) {
            m_boxes[BoxId(box.firstChild + i)].rect.translate(box.rect.topLeft());
        }
        for (Wire& wire : box.wires) {
            for (QPointF& point : wire.route) {
                point += box.rect.topLeft();
            }
            wire.bounds = boundsOf(wire.route);
        }
    }
    if (hasLeads()) {
        addLeads(job);
    }
}

bool Scene::hasLeads() const { return m_options.hasLeads && m_boxes.size() <= maxBoxesWithLeads; }

void Scene::addLeads(const Job& job) {
    std::set<std::pair<const Box*, const Box*>> pairs;
    for (const ShownEdge& edge : m_outline->edges().all()) {
        if (const auto ends = endsOf(edge); edge.kind == EdgeKind::Data && ends.first != ends.second) {
            pairs.insert(ends);
        }
    }
    // The boxes within at the start of each wire, and those at its end.
    std::map<const Wire*, std::array<std::set<ItemId>, 2>> inner;
    for (const auto& [from, to] : pairs) {
        if (const Wire* wire = wireBetween(*from, *to)) {
            inner[wire][0].insert(from->item);
            inner[wire][1].insert(to->item);
        }
    }
    for (Box& group : m_boxes) {
        job.throwIfStopped();
        for (Wire& wire : group.wires) {
            for (const bool leadsIn : {false, true}) {
                std::set<ItemId>& items = inner[&wire][leadsIn ? 1 : 0];
                items.erase(leadsIn ? wire.link->to : wire.link->from);
                if (items.size() > maxLeadsAtAnEnd) {
                    continue;
                }
                for (const ItemId item : items) {
                    Box& box = m_boxes[m_boxOf[item]];
                    (leadsIn ? box.isLedInto : box.isLedOutOf) = true;
                    const Route route = routeOfLead(*this, wire, box, leadsIn);
                    wire.leads.push_back({item, leadsIn, route, boundsOf(route)});
                }
            }
        }
    }
}

std::vector<const Link*> Scene::linksToDraw(const Box& group) {
    struct Degrees {
        std::array<std::uint32_t, 2> in{};
        std::array<std::uint32_t, 2> out{};
    };
    std::vector<Degrees> degrees(group.childCount);
    const auto degreesOf = [&](ItemId item) -> Degrees& { return degrees[m_boxOf[item].index() - group.firstChild]; };
    const std::vector<Link>& links = (*m_outline)[group.contents].links;
    for (const Link& link : links) {
        const std::size_t side = link.kind == EdgeKind::Control ? 1 : 0;
        ++degreesOf(link.from).out[side];
        ++degreesOf(link.to).in[side];
    }
    std::vector<const Link*> drawn;
    for (const Link& link : links) {
        const std::size_t side = link.kind == EdgeKind::Control ? 1 : 0;
        const std::uint32_t limit = side == 1 ? maxControlLinks : maxDataLinks;
        if (side == 1 && !m_options.showsControlEdges) {
            continue;
        }
        if (degreesOf(link.from).out[side] > limit) {
            ++m_boxes[m_boxOf[link.from]].linksOutAside;
        } else if (degreesOf(link.to).in[side] > limit) {
            ++m_boxes[m_boxOf[link.to]].linksInAside;
        } else {
            drawn.push_back(&link);
        }
    }
    return drawn;
}

void Scene::layOutGroup(BoxId id, LayoutCache& cache, const Job& job) {
    Box& group = m_boxes[id];
    LayoutGraph graph;
    for (const Box& child : childrenOf(group)) {
        graph.nodes.push_back({.size = child.rect.size()});
    }
    const std::vector<const Link*> links = linksToDraw(group);
    for (const Link* link : links) {
        const std::size_t from = m_boxOf[link->from].index() - group.firstChild;
        const std::size_t to = m_boxOf[link->to].index() - group.firstChild;
        graph.edges.push_back(link->kind == EdgeKind::LoopBack ? LayoutEdge{to, from} : LayoutEdge{from, to});
    }
    Layout layout = arrange(std::move(graph), screenAspect, cache, job);

    const double top = id == root ? groupPadding : headerHeight + groupPadding / 2;
    const double buttonWidth = (*m_outline)[group.item].kind == ItemKind::Repeat ? folderWidth : 0;
    const double titleWidth = id == root ? 0 : closedSizeOf(*m_outline, group.item).width() + buttonWidth;
    group.rect.setSize({std::ceil(std::max(layout.size.width() + 2 * groupPadding, titleWidth)),
                        std::ceil(top + layout.size.height() + groupPadding)});
    const QPointF shift((group.rect.width() - layout.size.width()) / 2, top);
    for (std::uint32_t i = 0; i < group.childCount; ++i) {
        m_boxes[BoxId(group.firstChild + i)].rect.moveCenter(layout.centres[i] + shift);
    }
    for (std::size_t i = 0; i < links.size(); ++i) {
        Route& route = layout.routes[i];
        for (QPointF& point : route) {
            point += shift;
        }
        if (links[i]->kind == EdgeKind::LoopBack) {
            std::ranges::reverse(route);
        }
        group.wires.push_back({.link = links[i], .route = std::move(route)});
    }
}

std::span<const Box> Scene::childrenOf(const Box& box) const {
    return {&m_boxes[BoxId(box.firstChild)], box.childCount};
}

const Box& Scene::boxShowing(ItemId item) const {
    while (!m_boxOf[item]) {
        item = (*m_outline)[item].parent;
    }
    return m_boxes[m_boxOf[item]];
}

std::pair<const Box*, const Box*> Scene::endsOf(const ShownEdge& edge) const {
    const auto endAt = [&](ItemId item, ItemId other) {
        const Box* box = &boxShowing(item);
        while (box->showsOneBlock() && !m_outline->contains(box->item, other) &&
               !m_outline->contains(box->contents, item)) {
            ItemId block = item;
            while ((*m_outline)[block].parent != box->item) {
                block = (*m_outline)[block].parent;
            }
            item = m_outline->twinOf(item, block, box->contents);
            box = &boxShowing(item);
        }
        return box;
    };
    const ItemId from = m_outline->itemOf(edge.from.node);
    const ItemId to = m_outline->itemOf(edge.to);
    return {endAt(from, to), endAt(to, from)};
}

std::vector<ItemId> Scene::twinsOf(ItemId item) const {
    const Outline& outline = *m_outline;
    std::vector<ItemId> twins{item};
    for (ItemId block = item; outline[block].parent; block = outline[block].parent) {
        const BoxId around = m_boxOf[outline[block].parent];
        if (!around || m_boxes[around].contents != block) {
            continue;
        }
        const std::size_t count = twins.size();
        for (const ItemId other : std::span(outline[outline[block].parent].children).subspan(1)) {
            for (std::size_t i = 0; i < count; ++i) {
                twins.push_back(outline.twinOf(twins[i], block, other));
            }
        }
    }
    return twins;
}

const Wire* Scene::wireBetween(const Box& from, const Box& to) const {
    const Outline& outline = *m_outline;
    ItemId start = from.item;
    ItemId end = to.item;
    while (outline[start].parent != outline[end].parent) {
        ItemId& deeper = outline[start].depth > outline[end].depth ? start : end;
        deeper = outline[deeper].parent;
    }
    if (start == end) {
        return nullptr;
    }
    const std::vector<Wire>& wires = boxShowing(outline[start].parent).wires;
    const auto found =
        std::ranges::find_if(wires, [&](const Wire& wire) { return wire.link->from == start && wire.link->to == end; });
    return found == wires.end() ? nullptr : &*found;
}

const Box& Scene::boxAt(QPointF point) const {
    const Box* box = &m_boxes[root];
    while (true) {
        const std::span<const Box> children = childrenOf(*box);
        const auto inner = std::ranges::find_if(
            children, [&](const Box& child) { return child.rect.adjusted(0, -dotRadius, 0, 0).contains(point); });
        if (inner == children.end()) {
            return *box;
        }
        box = &*inner;
    }
}

std::vector<ItemId> Scene::itemsWhere(const std::function<bool(const QRectF&)>& touches) const {
    std::vector<ItemId> items;
    for (std::vector<const Box*> pending{&m_boxes[root]}; !pending.empty();) {
        const Box& group = *pending.back();
        pending.pop_back();
        for (const Box& box : childrenOf(group)) {
            if (touches(box.rect)) {
                box.isOpen() ? pending.push_back(&box) : items.push_back(box.item);
            }
        }
    }
    return items;
}

std::vector<ItemId> Scene::itemsIn(const QRectF& rect) const {
    return itemsWhere([&](const QRectF& box) { return box.intersects(rect); });
}

std::vector<ItemId> Scene::itemsAlong(const QLineF& line, double radius) const {
    return itemsWhere([&](const QRectF& box) { return crosses(line, box.adjusted(-radius, -radius, radius, radius)); });
}

Route Scene::routeBetween(const Box& from, const Box& to) const {
    const Wire* wire = wireBetween(from, to);
    const bool joinsThem = wire != nullptr && wire->link->from == from.item && wire->link->to == to.item;
    return joinsThem ? wire->route : curveBetween(from.rect, to.rect);
}

Route curveBetween(const QRectF& from, const QRectF& to) {
    const auto curve = [](QPointF start, QPointF leaving, QPointF arriving, QPointF end) {
        return Route{start, start + leaving, end + arriving, end};
    };
    const double reach = std::clamp(QLineF(from.center(), to.center()).length() / 3, 24.0, 160.0);
    if (to.top() > from.bottom()) {
        const double bend = std::min(reach, (to.top() - from.bottom()) / 2 + 8);
        return curve({from.center().x(), from.bottom()}, {0, bend}, {0, -bend}, {to.center().x(), to.top()});
    }
    const bool goesLeft = to.right() < from.left();
    const bool goesRight = to.left() > from.right();
    return curve({goesLeft ? from.left() : from.right(), from.center().y()}, {goesLeft ? -reach : reach, 0},
                 {goesRight ? -reach : reach, 0}, {goesRight ? to.left() : to.right(), to.center().y()});
}

} // namespace jitscope
