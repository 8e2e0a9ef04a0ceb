#pragma once

#include "ui/canvas/outline/outline.h"

/// The two steps that give an outline its groups.
namespace jitscope {

using ItemTree = IdVector<ItemId, Item>;

/// An item for every node without a host, within its cluster, calls and name scopes. A scope with a single child is
/// left out and lends the child its name.
ItemTree buildNameTree(const ShownGraph& shown, const IdVector<ShownId, ShownId>& hosts);

/// Joins repeated blocks, adds prefix groups, series and sections wherever a group has too many children, and moves
/// the links to suit.
void foldCrowdedGroups(ItemTree& items, const ShownGraph& shown, const Job& job);

} // namespace jitscope
