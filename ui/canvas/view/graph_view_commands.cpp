// What the keys, clicks and actions of the graph view do to its selection, groups and marks.

#include "ui/canvas/outline/selection.h"
#include "ui/canvas/view/graph_view_parts.h"
#include "ui/canvas/view/view_actions.h"

#include <QAction>

#include <algorithm>
#include <set>

namespace jitscope {

void GraphView::Parts::pick(const std::vector<ItemId>& items, Qt::KeyboardModifiers modifiers) {
    if (outline() == nullptr) {
        return;
    }
    std::vector<ItemId> chosen;
    if (modifiers & (Qt::ShiftModifier | Qt::ControlModifier)) {
        const std::set<ItemId> named(items.begin(), items.end());
        std::ranges::copy_if(selectedItems(), std::back_inserter(chosen),
                             [&](ItemId id) { return !named.contains(id); });
    }
    const bool removes = (modifiers & Qt::ControlModifier) && chosen.size() + items.size() == selectedItems().size();
    if (!removes) {
        chosen.insert(chosen.end(), items.begin(), items.end());
    }
    select(chosen, paintedNodesOf(*outline(), chosen));
}

void GraphView::Parts::select(const std::vector<ItemId>& items, std::vector<WrittenId> nodes) {
    canvas->changeOverlay().selected = items;
    isPicked = true;
    walker.letGo();
    updateDescription();
    updateTrail();
    updateActions();
    if (nodes != selection) {
        selection = nodes;
        emit view.selectionChanged(nodes);
    }
}

void GraphView::Parts::openSelection() {
    std::vector<ItemId> closed;
    for (const ItemId id : selectedItems()) {
        if (const Box& box = canvas->scene()->boxShowing(id); !box.isOpen() && (*outline())[box.item].isGroup()) {
            closed.push_back(box.item);
        }
    }
    if (!closed.empty()) {
        navigator.setOpen(closed, true);
    } else if (const Box& group = canvas->scene()->boxShowing(selectedItems().back()); group.isOpen()) {
        const Box& first = *std::ranges::min_element(canvas->scene()->childrenOf(group), {},
                                                     [](const Box& box) { return box.rect.left() + box.rect.top(); });
        pick({first.item}, {});
        canvas->steer(canvas->camera().including(first.rect));
    }
}

void GraphView::Parts::closeSelection() {
    std::set<ItemId> groups;
    for (const ItemId id : selectedItems()) {
        const Box& box = canvas->scene()->boxShowing(id);
        groups.insert(box.isOpen() ? box.item : canvas->scene()->boxShowing((*outline())[box.item].parent).item);
    }
    groups.erase(Outline::root);
    if (const std::vector<ItemId> closing(groups.begin(), groups.end()); !closing.empty()) {
        pick(closing, {});
        navigator.setOpen(closing, false);
    }
}

void GraphView::Parts::highlightCategory(CategoryId category) {
    const Colouring& colouring = *canvas->picture().colouring;
    std::vector<ShownId> shown = outline()->shown().ids().toVector();
    std::erase_if(shown, [&](ShownId id) { return colouring.categoryOf(id) != category || outline()->isTucked(id); });
    std::vector<WrittenId> nodes = outline()->shown().allPaintedOf(shown);
    view.setHighlight(nodes == highlight ? std::vector<WrittenId>() : std::move(nodes));
}

void GraphView::Parts::clearMarks() {
    view.setHighlight({});
    view.showPath({});
}

ItemId GraphView::Parts::repeatInHand() const {
    const auto isRepeat = [&](ItemId id) { return (*outline())[id].kind == ItemKind::Repeat; };
    if (outline() == nullptr) {
        return {};
    }
    if (selectedItems().empty()) {
        const IdVector<BoxId, Box>& boxes = canvas->scene()->boxes();
        const auto found = std::ranges::find_if(boxes, isRepeat, &Box::item);
        return found == boxes.end() ? ItemId() : found->item;
    }
    ItemId id = canvas->scene()->boxShowing(selectedItems().back()).item;
    while (id && !isRepeat(id)) {
        id = (*outline())[id].parent;
    }
    return id;
}

void GraphView::Parts::focusOnSelection() {
    const ItemId item = selectedItems().front();
    const WrittenId subject = outline()->shown().paintedOf((*outline())[item].node);
    std::vector<WrittenId> tucked;
    for (const ShownId node : outline()->tuckedInto(item)) {
        tucked.push_back(outline()->shown().paintedOf(node));
    }
    view.focusOn({.subject = subject, .related = std::move(tucked), .showsNeighbours = true});
}

void GraphView::Parts::showFocusInPlace() {
    if (const std::shared_ptr<const Focus> focus = source.request.focus) {
        std::vector<WrittenId> nodes = focus->path;
        if (focus->subject) {
            nodes.push_back(focus->subject);
        }
        view.reveal(nodes.empty() ? focus->related : nodes);
    }
}

void GraphView::Parts::escape() {
    if (walker.isFollowing()) {
        walker.letGo();
    } else if (navigator.isInFocus()) {
        actions.history[viewAction::LeaveFocus]->trigger();
    } else if (!highlight.empty() || !path.empty()) {
        actions.tracing[viewAction::ClearMarks]->trigger();
    } else {
        pick({}, {});
    }
}

} // namespace jitscope
