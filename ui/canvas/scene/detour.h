#pragma once

#include "ui/canvas/scene/scene.h"

namespace jitscope {

/// As Scene::routeBetween, but it bends around other boxes and the titles of open groups. Where too many are in the
/// way, it goes through them after all.
Route routeAround(const Scene& scene, const Box& from, const Box& to);

} // namespace jitscope
