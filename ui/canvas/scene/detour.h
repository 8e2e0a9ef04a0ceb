#pragma once

#include "ui/canvas/scene/scene.h"

namespace jitscope {

/// As Scene::routeBetween, but it bends around other boxes and the titles of open groups. Where too many are in the
/// way, it goes through them after all.
Route routeAround(const Scene& scene, const Box& from, const Box& to);

/// Between the end of a wire at the border of an open group, and a box anywhere within. It goes around the others.
Route routeOfLead(const Scene& scene, const Wire& wire, const Box& box, bool leadsIn);

/// From the very box to the very box, along the wire between their groups if there is one. Without `takesCare`, it
/// searches for no way around the boxes within those groups.
Route routeEndToEnd(const Scene& scene, const Box& from, const Box& to, bool takesCare);

} // namespace jitscope
