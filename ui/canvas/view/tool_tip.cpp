#include "ui/canvas/view/tool_tip.h"

#include "engine/analysis/analysis.h"
#include "engine/explain/findings/catalog.h"
#include "engine/graph/basics/text.h"
#include "ui/canvas/drawing/badges.h"
#include "ui/canvas/scene/labels.h"
#include "ui/document/qt_text.h"

#include <QObject>

namespace jitscope {
namespace {

constexpr std::size_t maxListed = 5;

QString kindText(const Outline& outline, const Item& item) {
    switch (item.kind) {
    case ItemKind::Call: {
        const WrittenGraph& written = *outline.shown().written();
        const WrittenId call = outline.shown().paintedOf(item.node);
        return QObject::tr("%1 of %2")
            .arg(displayText(written.graph[call].op.name()),
                 displayText(written.bodies[written.firstBodyOf[call]].function.name));
    }
    case ItemKind::Series:
        return QObject::tr("A series of %1 with like names").arg(item.children.size());
    case ItemKind::Repeat:
        return QObject::tr("%1 blocks of the same ops").arg(item.children.size());
    case ItemKind::Section:
        return QObject::tr("A stretch of %1 boxes").arg(item.children.size());
    case ItemKind::Cluster:
        return QObject::tr("A cluster");
    default:
        return QObject::tr("A group");
    }
}

QStringList describeGroup(const Picture& picture, ItemId id) {
    const Outline& outline = picture.scene->outline();
    const Item& item = outline[id];
    const Tone& tone = (*picture.colouring)[id];
    QStringList figures{toQt(counted(tone.ops, "op")), shareText(picture, id)};
    figures.removeAll(QString());
    QStringList lines{fullNameOf(outline, id),
                      kindText(outline, item) + QStringLiteral(": ") + figures.join(QStringLiteral(", "))};
    std::vector<Share> shares = tone.mix.empty() ? std::vector{Share{tone.main, 1}} : tone.mix;
    std::ranges::stable_sort(shares, std::greater(), &Share::fraction);
    for (const Share& share : std::span(shares).first(std::min(shares.size(), maxListed))) {
        const double fraction = tone.mix.empty() ? 1 : std::min(double(share.fraction), 0.999);
        lines << percentOf(fraction) + u' ' + (*picture.colouring)[share.category].label;
    }
    return lines;
}

} // namespace

QString describeNode(const Picture& picture, ShownId shown) {
    const ShownGraph& graph = picture.scene->outline().shown();
    const Node& node = graph.graph()[shown];
    QStringList lines{displayText(node.name), displayText(node.op.name())};
    if (picture.shapes && (*picture.shapes)[{shown, 0}].type != DataType::Invalid) {
        lines.back() += QStringLiteral(" → ") + displayText((*picture.shapes)[{shown, 0}].toString());
    }
    const Colouring& colouring = *picture.colouring;
    lines << colouring[colouring.categoryOf(shown)].label;
    const IdVector<WrittenId, Fate>& fates = colouring.source().analysis->prediction->fates;
    if (const WrittenId painted = graph.paintedOf(shown); fates.contains(painted) && fates[painted].reason) {
        if (const QString reason = toQt(titleOf(fates[painted].reason)); reason != lines.back()) {
            lines.back() += QStringLiteral(": ") + reason;
        }
    }
    return lines.join(u'\n');
}

QString describeItem(const Picture& picture, ItemId id) {
    const Outline& outline = picture.scene->outline();
    const Tone& tone = (*picture.colouring)[id];
    QStringList lines =
        outline[id].isGroup() ? describeGroup(picture, id) : QStringList{describeNode(picture, outline[id].node)};
    const auto count = [&](std::size_t number, std::string_view one, std::string_view many) {
        if (number > 0) {
            lines << toQt(counted(number, one, many));
        }
    };
    if (const ColourMode mode = picture.colouring->source().mode; tone.seconds != 0) {
        lines << sourceOfTimes(mode) + QStringLiteral(": ") + durationText(tone.seconds, mode);
    }
    if (const QString share = shareText(picture, id); !outline[id].isGroup() && !share.isEmpty()) {
        lines << share;
    }
    const Badges badges = badgesOf(picture, id);
    if (const std::size_t twins = picture.scene->twinsOf(id).size(); twins > 1) {
        lines << QObject::tr("The first of %1, one in each block; an edit applies to all").arg(twins);
    }
    if (badges.differs) {
        lines << QObject::tr("The blocks differ here in clusters, findings or paint; unfold them to see how");
    }
    count(badges.errors, "node stops compilation", "nodes stop compilation");
    count(badges.warnings, "node splits a cluster or has a warning", "nodes split clusters or have warnings");
    count(outline.tuckedInto(id).size(), "constant, variable or shape node is tucked in",
          "constant, variable and shape nodes are tucked in");
    const Box& box = picture.scene->boxShowing(id);
    count(box.linksInAside + box.linksOutAside, "edge is set aside; select this to see it",
          "edges are set aside; select this to see them");
    return lines.join(u'\n');
}

} // namespace jitscope
