#pragma once

#include "ui/canvas/outline/outline.h"

/// Between the items of an outline and the painted nodes that the rest of the window speaks of.
namespace jitscope {

/// Whether an item is highlighted, or holds one that is.
using Marks = IdVector<ItemId, bool>;

/// An op stands for its own node, and a group for all the nodes in it.
std::vector<WrittenId> paintedNodesOf(const Outline& outline, std::span<const ItemId> items);
/// The items of the nodes. A group takes the place of its children when it has them all.
std::vector<ItemId> itemsOfPainted(const Outline& outline, std::span<const WrittenId> painted);
/// Null when none of the nodes is shown.
std::shared_ptr<const Marks> marksOf(const Outline& outline, std::span<const WrittenId> painted);

/// What an edit of these items applies to: also their constants and shape arithmetic, and the nodes that were fused
/// into them. Variables that are merely tucked in are left alone, since they belong to every op that reads them.
std::vector<WrittenId> editedNodesOf(const Outline& outline, std::span<const ItemId> items);
/// The nodes, with the rest of each name scope of which they are all that has a box. An edit then names the scope.
std::vector<WrittenId> withWholeGroups(const Outline& outline, std::vector<WrittenId> nodes);

} // namespace jitscope
