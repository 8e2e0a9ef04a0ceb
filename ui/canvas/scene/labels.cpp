#include "ui/canvas/scene/labels.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/prepare/shapes/infer_shapes.h"
#include "ui/canvas/outline/folding.h"
#include "ui/canvas/outline/tucking.h"
#include "ui/canvas/scene/picture.h"
#include "ui/document/qt_text.h"

#include <QFontMetricsF>
#include <QObject>

#include "engine/graph/functions/python_name.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

namespace jitscope {
namespace {

constexpr std::array<int, 3> pixelSizes{12, 11, 10};
constexpr double maxOpText = 170;
constexpr double maxGroupText = 260;
constexpr double minGroupText = 136;
/// Room for " · not clustered".
constexpr double noteWidth = 88;
/// Far more than a box can show.
constexpr std::size_t maxLabelBytes = 400;

QString shownText(std::string_view text) {
    if (text.size() > maxLabelBytes) {
        return toQt(printable(text.substr(0, maxLabelBytes / 2))) + u'…' +
               toQt(printable(text.substr(text.size() - maxLabelBytes / 2)));
    }
    return toQt(printable(text));
}

double advanceOf(QChar character, Face face) {
    using Advances = std::array<std::array<double, 256>, pixelSizes.size()>;
    static const Advances advances = [] {
        Advances table{};
        for (std::size_t i = 0; i < table.size(); ++i) {
            const QFontMetricsF metrics(fontOf(Face(i)));
            for (char16_t code = u' '; code < 256; ++code) {
                const bool isCommon = code < 127 || code == u'·' || code == u'×';
                table[i][code] = isCommon ? metrics.horizontalAdvance(QChar(code)) : 0.8 * pixelSizes[i];
            }
        }
        return table;
    }();
    const auto row = std::size_t(face);
    return character.unicode() < 256 ? advances[row][character.unicode()] : pixelSizes[row];
}

BoxText textOfOp(const Node& node, const std::string& label) {
    if (isBoundary(node)) {
        constexpr std::string_view generated = "_RetVal";
        const bool isGenerated = label.size() > generated.size() && label.ends_with(generated);
        return {shownText(label.substr(0, label.size() - (isGenerated ? generated.size() : 0))),
                node.is(OpFamily::Retval) ? QObject::tr("output")
                : isVariableHandle(node)  ? QObject::tr("variable")
                                          : QObject::tr("input")};
    }
    if (label.starts_with(node.op.name()) && stemOf(label.substr(node.op.name().size())).empty()) {
        return {shownText(label), {}};
    }
    if (label.size() == node.op.name().size() && lowered(label) == lowered(node.op.name())) {
        return {shownText(node.op.name()), {}};
    }
    const std::string ending = '/' + node.op.name();
    std::string_view name = label;
    name.remove_suffix(name.ends_with(ending) ? ending.size() : 0);
    // Of a whole path, the last two steps are all that fits.
    if (const std::size_t last = name.rfind('/'); name.size() > 28 && last != std::string_view::npos && last > 0) {
        name.remove_prefix(name.rfind('/', last - 1) + 1);
    }
    return {shownText(node.op.name()), shownText(name)};
}

/// Each of its two names is shortened on its own.
QString titleOfSection(std::string_view label) {
    const std::size_t middle = label.find(sectionDots);
    const QString first = shownText(label.substr(0, middle));
    if (middle == std::string_view::npos) {
        return first;
    }
    const QString last = shownText(label.substr(middle + sectionDots.size()));
    const QString dots = QStringLiteral(" → ");
    const double room = maxGroupText - toggleWidth - widthOf(dots, Face::Title);
    const QString start = elided(first, Face::Title, std::max(room / 2, room - widthOf(last, Face::Title)));
    return start + dots + elided(last, Face::Title, room - widthOf(start, Face::Title));
}

/// "call" for "__inference_call_1234". A call node's own name is mostly just its op.
std::string titleOfCall(const Outline& outline, const Item& item) {
    const WrittenGraph& written = *outline.shown().written();
    const WrittenId call = outline.shown().paintedOf(item.node);
    const std::string_view function = pythonName(written.bodies[written.firstBodyOf[call]].function.name);
    const std::size_t start = item.label.rfind('/') + 1;
    if (stemOf(item.label.substr(start)) != written.graph[call].op.name() ||
        !written.graph[call].is(OpFamily::PartitionedCall)) {
        return item.label;
    }
    return function.empty() ? item.label : concat(item.label.substr(0, start), function, "()");
}

BoxText textOfGroup(const Outline& outline, const Item& item, std::size_t ops) {
    const std::string size = ops > 0 ? counted(ops, "op") : "no ops";
    if (item.kind == ItemKind::Section) {
        return {titleOfSection(item.label), toQt(size)};
    }
    if (item.kind == ItemKind::Call) {
        const Node& call = outline.shown().graph()[item.node];
        const bool branches = call.is(OpFamily::If) || call.is(OpFamily::Case);
        return {shownText(titleOfCall(outline, item)), toQt(concat(call.is(OpFamily::While) ? "loop of "
                                                                   : branches               ? "branches of "
                                                                                            : "",
                                                                   size))};
    }
    return {shownText(item.label), toQt(size)};
}

/// The last two steps of its path.
QString briefNameOf(const Outline& outline, ShownId node) {
    const std::string_view output = outline.shown().outputNameOf(node);
    const std::string_view name = output.empty() ? std::string_view(outline.shown().graph()[node].name) : output;
    return elided(shownText(name.substr(name.substr(0, name.rfind('/')).rfind('/') + 1)), Face::Detail, 200);
}

} // namespace

bool isBoundary(const Node& node) {
    return node.is(OpFamily::Arg) || node.is(OpFamily::Retval) || node.op == ops::Placeholder;
}

QFont fontOf(Face face) {
    QFont font(QString::fromLatin1(fontFamily));
    font.setPixelSize(pixelSizes[std::size_t(face)]);
    font.setWeight(face == Face::Title ? QFont::DemiBold : QFont::Normal);
    // Widths must scale with the zoom and agree with the table.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setKerning(false);
    return font;
}

double widthOf(QStringView text, Face face) {
    double width = 0;
    for (const QChar character : text) {
        width += advanceOf(character, face);
    }
    return width;
}

QString elided(const QString& text, Face face, double width) {
    if (widthOf(text, face) <= width + 0.01) {
        return text;
    }
    double left = width - advanceOf(u'…', face);
    qsizetype head = 0;
    qsizetype tail = 0;
    while (true) {
        const bool takesHead = 3 * head < 2 * tail;
        left -= advanceOf(takesHead ? text[head] : text[text.size() - 1 - tail], face);
        if (left < 0) {
            break;
        }
        ++(takesHead ? head : tail);
    }
    head -= head > 0 && text[head - 1].isHighSurrogate() ? 1 : 0;
    tail -= tail > 0 && text[text.size() - tail].isLowSurrogate() ? 1 : 0;
    return tail == 0 ? QString() : text.left(head) + u'…' + text.right(tail);
}

BoxText textOf(const Outline& outline, ItemId id) {
    const Item& item = outline[id];
    if (item.kind == ItemKind::Op) {
        return textOfOp(outline.shown().graph()[item.node], item.label);
    }
    return textOfGroup(outline, item, item.ops);
}

BoxText textOf(const Colouring& colouring, ItemId id) {
    const Outline& outline = colouring.outline();
    return outline[id].kind == ItemKind::Op ? textOf(outline, id)
                                            : textOfGroup(outline, outline[id], colouring[id].ops);
}

double shareOf(const Picture& picture, ItemId id) {
    double share = 0;
    for (const ItemId twin : picture.scene->twinsOf(id)) {
        share += (*picture.colouring)[twin].share;
    }
    return share;
}

double barHeightFor(double share) { return 3 + 7 * std::min(1.0, 2 * std::sqrt(share)); }

QString shareText(const Picture& picture, ItemId id) {
    const Colouring& colouring = *picture.colouring;
    const Tone& tone = colouring[id];
    return tone.ops == 0 || colouring.source().seconds
               ? QString()
               : QObject::tr("%1 of %2").arg(percentOf(shareOf(picture, id)), colouring.measure());
}

QString fullNameOf(const Outline& outline, ItemId id) {
    const Item& item = outline[id];
    return shownText(item.node ? outline.shown().graph()[item.node].name : item.label);
}

QSizeF closedSizeOf(const Outline& outline, ItemId id) {
    const BoxText text = textOf(outline, id);
    const double title = widthOf(text.title, Face::Title);
    // Steps of eight make like layers alike, so that they share a layout.
    const auto rounded = [](double width) { return std::ceil((width + 2 * textInset) / 8) * 8; };
    if (outline[id].isGroup()) {
        const double detail = widthOf(text.detail, Face::Detail) + noteWidth;
        return {rounded(std::clamp(std::max(title + toggleWidth - textInset / 2, detail), minGroupText, maxGroupText)),
                54};
    }
    const double width = std::clamp(std::max(title, widthOf(text.detail, Face::Detail)), 40.0, maxOpText);
    return {rounded(width), text.detail.isEmpty() ? 28.0 : 40.0};
}

QString labelOf(const Link& link, const Shapes* shapes) {
    if (link.count > 1) {
        return (link.kind == EdgeKind::Control ? QObject::tr("%1 control edges") : QObject::tr("%1 tensors"))
            .arg(link.count);
    }
    if (link.kind == EdgeKind::Control || shapes == nullptr) {
        return {};
    }
    const Shape& shape = (*shapes)[link.tensor].shape;
    return shape.rank() > 0 ? elided(toQt(shape.toString()), Face::Small, 160) : QString();
}

QStringList describeEdges(const Outline& outline, std::span<const ShownEdge> edges, const Shapes* shapes) {
    constexpr std::size_t maxTensors = 4;
    std::map<Endpoint, std::set<ShownId>> readers;
    for (const ShownEdge& edge : edges) {
        readers[edge.from].insert(edge.to);
    }
    QStringList lines;
    for (const auto& [tensor, users] : readers) {
        if (lines.size() == maxTensors) {
            lines << QObject::tr("and %1 more").arg(readers.size() - maxTensors);
            break;
        }
        const bool isKnown = tensor.port >= 0 && shapes != nullptr && (*shapes)[tensor].type != DataType::Invalid;
        const QString what = tensor.port < 0 ? QObject::tr("control edge")
                             : isKnown       ? elided(shownText((*shapes)[tensor].toString()), Face::Detail, 240)
                                             : QObject::tr("unknown type");
        const QString source =
            briefNameOf(outline, tensor.node) + (tensor.port > 0 ? u':' + QString::number(tensor.port) : QString());
        const QString target =
            users.size() == 1 ? briefNameOf(outline, *users.begin()) : toQt(counted(users.size(), "op"));
        lines << QStringLiteral("%1 · %2 → %3").arg(what, source, target);
    }
    return lines;
}

} // namespace jitscope
