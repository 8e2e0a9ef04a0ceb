#include "ui/canvas/outline/selection.h"

#include "engine/predict/prediction.h"
#include "engine/scopes/groups.h"
#include "ui/canvas/outline/tucking.h"

#include <algorithm>

namespace jitscope {

std::vector<WrittenId> paintedNodesOf(const Outline& outline, std::span<const ItemId> items) {
    if (items.size() == 1 && !outline[items.front()].isGroup()) {
        const WrittenId painted = outline.shown().paintedOf(outline[items.front()].node);
        return painted ? std::vector{painted} : std::vector<WrittenId>();
    }
    std::vector<ShownId> shown;
    for (const ItemId id : items) {
        const std::span<const ShownId> nodes = outline.nodesOf(id);
        shown.insert(shown.end(), nodes.begin(), outline[id].isGroup() ? nodes.end() : nodes.begin() + 1);
    }
    return outline.shown().allPaintedOf(shown);
}

std::vector<ItemId> itemsOfPainted(const Outline& outline, std::span<const WrittenId> painted) {
    std::vector<ItemId> items;
    IdVector<ItemId, bool> isChosen(outline.size());
    IdVector<ItemId, std::uint32_t> chosenChildren(painted.size() > 1 ? outline.size() : 0);
    for (const WrittenId node : painted) {
        for (ItemId id = outline.itemOfPainted(node); id && id != Outline::root && !isChosen[id];) {
            isChosen[id] = true;
            items.push_back(id);
            const ItemId parent = outline[id].parent;
            const bool isComplete = painted.size() > 1 && ++chosenChildren[parent] == outline[parent].children.size();
            id = isComplete ? parent : ItemId();
        }
    }
    std::erase_if(items, [&](ItemId id) { return bool(isChosen[outline[id].parent]); });
    return items;
}

std::shared_ptr<const Marks> marksOf(const Outline& outline, std::span<const WrittenId> painted) {
    auto marks = std::make_shared<Marks>(outline.size());
    for (const WrittenId node : painted) {
        for (ItemId id = outline.itemOfPainted(node); id && !(*marks)[id]; id = outline[id].parent) {
            (*marks)[id] = true;
        }
    }
    return (*marks)[Outline::root] ? marks : nullptr;
}

std::vector<WrittenId> editedNodesOf(const Outline& outline, std::span<const ItemId> items) {
    std::vector<ShownId> shown;
    for (const ItemId id : items) {
        for (const ShownId node : outline.nodesOf(id)) {
            if (!outline.isTucked(node) || !isVariableHandle(outline.shown().graph()[node])) {
                shown.push_back(node);
            }
        }
    }
    return outline.shown().allPaintedOf(shown);
}

std::vector<WrittenId> withWholeGroups(const Outline& outline, std::vector<WrittenId> nodes) {
    const ShownGraph& shown = outline.shown();
    const WrittenGraph& written = *shown.written();
    const auto hasBox = [&](WrittenId id) {
        const ShownId node = shown.shownOf(id);
        return node && !outline.isTucked(node) &&
               (shown.paintedOf(node) == id || shown.prediction()->fates[id].kind == Fate::Kind::Fused);
    };
    if (const std::vector<std::string_view> groups = groupsFilledBy(written, nodes, hasBox); !groups.empty()) {
        for (const WrittenId id : written.graph.ids()) {
            if (!groupAround(groups, written.graph[id].name).empty()) {
                nodes.push_back(id);
            }
        }
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    return nodes;
}

} // namespace jitscope
