#include "ui/canvas/exports/dot_export.h"

#include "engine/graph/basics/text.h"
#include "ui/canvas/scene/labels.h"

#include <map>

namespace jitscope {
namespace {

/// Dot gives a meaning to backslashes and to HTML entities even in plain labels.
std::string dotString(QString text) {
    text.replace(u'\\', QStringLiteral("\\\\"))
        .replace(u'"', QStringLiteral("\\\""))
        .replace(u'&', QStringLiteral("&amp;"))
        .replace(u'\n', QStringLiteral("\\n"));
    return concat('"', text.toStdString(), '"');
}

std::string nodeLine(const Picture& picture, ItemId id) {
    const Outline& outline = picture.scene->outline();
    const Theme& theme = Theme::light();
    const Tone& tone = (*picture.colouring)[id];
    const Category& category = (*picture.colouring)[tone.main];
    const bool isColoured = category.look == Category::Look::Coloured && tone.mix.empty();
    const BoxText text = textOf(outline, id);
    QStringList lines{text.title, text.detail, outline[id].isGroup() ? picture.colouring->noteOn(id) : QString()};
    lines.removeAll(QString());
    const QColor border = tone.errors > 0 ? theme.error : isColoured ? category.colour : theme.outline;
    return concat('n', id.value(), " [label=", dotString(lines.join(u'\n')),
                  ", tooltip=", dotString(fullNameOf(outline, id)), ", color=", dotString(border.name()),
                  ", fillcolor=", dotString((isColoured ? theme.tint(category.colour) : theme.plain).name()),
                  category.look == Category::Look::Ghost ? ", style=\"rounded,dashed\"" : "",
                  outline[id].isGroup() ? ", peripheries=2" : "", "];\n");
}

/// Dot can route edges through the borders of its clusters, so these join the very boxes.
std::string edgeLines(const Picture& picture, const IdVector<ItemId, bool>& isWritten) {
    const Scene& scene = *picture.scene;
    const Outline& outline = scene.outline();
    std::map<std::tuple<ItemId, ItemId, EdgeKind>, std::set<Endpoint>> bundles;
    for (const ShownEdge& edge : outline.edges().all()) {
        const ItemId from = scene.boxShowing(outline.itemOf(edge.from.node)).item;
        const ItemId to = scene.boxShowing(outline.itemOf(edge.to)).item;
        if (from != to && isWritten[from] && isWritten[to] &&
            (edge.kind != EdgeKind::Control || scene.options().showsControlEdges)) {
            bundles[{from, to, edge.kind}].insert(edge.from);
        }
    }
    std::string text;
    for (const auto& [key, tensors] : bundles) {
        const auto& [from, to, kind] = key;
        const Link link{from, to, kind, *tensors.begin(), std::uint32_t(tensors.size())};
        text +=
            concat("  n", from.value(), " -> n", to.value(), " [label=", dotString(labelOf(link, picture.shapes.get())),
                   kind == EdgeKind::Control    ? ", style=dotted"
                   : kind == EdgeKind::LoopBack ? ", style=dashed, constraint=false"
                                                : "",
                   "];\n");
    }
    return text;
}

} // namespace

std::string toDot(const Frame& frame) {
    const Scene& scene = *frame.picture.scene;
    const Outline& outline = scene.outline();
    std::string text =
        "digraph model {\n"
        "  graph [fontname=\"sans-serif\", fontsize=12, style=rounded, color=\"#a9b1bf\", labeljust=l];\n"
        "  node [fontname=\"sans-serif\", fontsize=11, shape=box, style=\"rounded,filled\"];\n"
        "  edge [fontname=\"sans-serif\", fontsize=9, color=\"#8690a2\"];\n";
    IdVector<ItemId, bool> isWritten(outline.size());
    // A null entry closes a subgraph.
    for (std::vector<const Box*> pending{&scene[Scene::root]}; !pending.empty();) {
        const Box* box = pending.back();
        pending.pop_back();
        if (box == nullptr) {
            text += "  }\n";
            continue;
        }
        if (!box->rect.intersects(frame.camera.visible())) {
            continue;
        }
        const bool isRoot = box->item == Outline::root;
        if (box->isOpen() && !isRoot) {
            text += concat("  subgraph cluster_", box->item.value(),
                           " {\n  label=", dotString(textOf(outline, box->item).title), ";\n");
            pending.push_back(nullptr);
        } else if (!isRoot) {
            isWritten[box->item] = true;
            text += "  " + nodeLine(frame.picture, box->item);
        }
        for (std::size_t i = box->childCount; i-- > 0;) {
            pending.push_back(&scene.childrenOf(*box)[i]);
        }
    }
    return concat(text, edgeLines(frame.picture, isWritten), "}\n");
}

} // namespace jitscope
