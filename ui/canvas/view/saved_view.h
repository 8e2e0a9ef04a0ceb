#pragma once

#include "ui/canvas/scene/scene.h"

#include <QJsonObject>
#include <QMap>

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

/// How a model was being looked at, in terms that outlast the session and small changes to the model.
namespace jitscope {

/// A camera, told by the boxes around it.
struct Viewpoint {
    /// A box and the groups around it from the inside out, each with the offset of the camera from its header. Empty
    /// when everything is in view.
    std::vector<std::pair<ItemKey, QPointF>> anchors;
    /// 0 for the camera of the first view.
    double zoom = 0;
};

struct Bookmark {
    /// Null for the first view.
    std::shared_ptr<const OpenGroups> open;
    Viewpoint viewpoint;
};

/// By ViewMode. Unset for a view that was never shown.
using Bookmarks = std::array<std::optional<Bookmark>, 3>;

struct SavedView {
    ViewMode mode = ViewMode::Written;
    ColourMode colours = ColourMode::Cluster;
    /// By the names of their actions.
    QMap<QString, bool> toggles;
    Bookmarks bookmarks;
};

QJsonObject toJson(const SavedView& view);
/// Nothing for what is no saved view. A part that makes no sense has its default.
std::optional<SavedView> savedViewFrom(const QJsonObject& json);

} // namespace jitscope
