#include "ui/canvas/view/saved_view.h"

#include "ui/canvas/scene/camera.h"

#include <QJsonArray>

#include <algorithm>
#include <cmath>

namespace jitscope {
namespace {

constexpr int version = 1;
/// In the order of the enums.
constexpr std::array viewNames{"written", "running", "clusters"};
constexpr std::array colourNames{"cluster", "fate",        "scope",         "reason",   "device",      "op-family",
                                 "moved",   "engine-time", "measured-time", "time-won", "profile-time"};
static_assert(colourNames.size() == std::size_t(ColourMode::ProfileTime) + 1);
constexpr double farthestZoom = 1e-5;
constexpr double largestOffset = 1e8;

template <typename Enum> Enum enumNamed(std::span<const char* const> names, const QJsonValue& value) {
    const auto found =
        std::ranges::find_if(names, [&](const char* name) { return value.toString() == QLatin1String(name); });
    return found == names.end() ? Enum() : Enum(found - names.begin());
}

/// JSON's numbers are too short for a key.
QString textOfKey(ItemKey key) { return QString::number(key, 16); }

std::optional<ItemKey> keyFrom(const QJsonValue& value) {
    bool isKey = false;
    const ItemKey key = value.toString().toULongLong(&isKey, 16);
    return isKey ? std::optional(key) : std::nullopt;
}

QJsonObject toJson(const Bookmark& bookmark) {
    QJsonArray anchors;
    for (const auto& [key, offset] : bookmark.viewpoint.anchors) {
        anchors.append(QJsonArray{textOfKey(key), offset.x(), offset.y()});
    }
    QJsonObject json{{"zoom", bookmark.viewpoint.zoom}, {"anchors", anchors}};
    if (bookmark.open) {
        QJsonArray open;
        std::ranges::for_each(*bookmark.open, [&](ItemKey key) { open.append(textOfKey(key)); });
        json["open"] = open;
    }
    return json;
}

Bookmark bookmarkFrom(const QJsonObject& json) {
    Bookmark bookmark;
    const QJsonArray keys = json["open"].toArray();
    OpenGroups open;
    for (const auto& value : keys) {
        if (const std::optional<ItemKey> key = keyFrom(value)) {
            open.insert(*key);
        }
    }
    if (!json["open"].isArray() || (open.empty() && !keys.empty())) {
        return bookmark;
    }
    bookmark.open = std::make_shared<const OpenGroups>(std::move(open));
    if (const double zoom = json["zoom"].toDouble(); zoom >= farthestZoom && zoom <= Camera::maxZoom) {
        bookmark.viewpoint.zoom = zoom;
        for (const auto& value : json["anchors"].toArray()) {
            const QJsonArray parts = value.toArray();
            const QPointF offset(parts.at(1).toDouble(), parts.at(2).toDouble());
            if (const std::optional<ItemKey> key = keyFrom(parts.at(0));
                key && offset.manhattanLength() < largestOffset) {
                bookmark.viewpoint.anchors.emplace_back(*key, offset);
            }
        }
    }
    return bookmark;
}

} // namespace

QJsonObject toJson(const SavedView& view) {
    QJsonObject toggles;
    for (const auto& [name, isOn] : view.toggles.asKeyValueRange()) {
        toggles[name] = isOn;
    }
    QJsonObject places;
    for (std::size_t i = 0; i < viewNames.size(); ++i) {
        if (const std::optional<Bookmark>& bookmark = view.bookmarks[i]) {
            places[QLatin1String(viewNames[i])] = toJson(*bookmark);
        }
    }
    return {{"graph_view", version},
            {"view", viewNames[std::size_t(view.mode)]},
            {"colour", colourNames[std::size_t(view.colours)]},
            {"toggles", toggles},
            {"places", places}};
}

std::optional<SavedView> savedViewFrom(const QJsonObject& json) {
    if (json["graph_view"].toInt() != version) {
        return std::nullopt;
    }
    SavedView view{.mode = enumNamed<ViewMode>(viewNames, json["view"]),
                   .colours = enumNamed<ColourMode>(colourNames, json["colour"])};
    const QJsonObject toggles = json["toggles"].toObject();
    for (const QString& name : toggles.keys()) {
        if (toggles[name].isBool()) {
            view.toggles[name] = toggles[name].toBool();
        }
    }
    for (std::size_t i = 0; i < viewNames.size(); ++i) {
        if (const QJsonValue place = json["places"][QLatin1String(viewNames[i])]; place.isObject()) {
            view.bookmarks[i] = bookmarkFrom(place.toObject());
        }
    }
    return view;
}

} // namespace jitscope
