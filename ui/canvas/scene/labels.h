#pragma once

#include "ui/canvas/outline/outline.h"

#include <QFont>
#include <QSizeF>
#include <QString>
#include <QStringList>

/// The words in boxes, and the room that they need. Usable from any thread.
namespace jitscope {

class Colouring;
class Shapes;
struct Picture;

/// Not the desktop's font, because the sizes of boxes follow from it.
inline constexpr const char* fontFamily = "DejaVu Sans";

enum class Face : std::uint8_t { Title, Detail, Small };

QFont fontOf(Face face);
/// From a table of advances, because asking the font would take seconds for a big graph.
double widthOf(QStringView text, Face face);
/// Cuts from the middle, and keeps more of the end, which is what tells names apart.
QString elided(const QString& text, Face face, double width);

/// An input or an output, which goes by its name and not by its op.
bool isBoundary(const Node& node);

struct BoxText {
    QString title;
    /// Empty where it would only repeat the title.
    QString detail;
};
/// The detail of a group counts all that was written in it, and is only good for measuring the box.
BoxText textOf(const Outline& outline, ItemId id);
/// As it is shown: the detail of a group counts the ops that run, as a Summary does.
BoxText textOf(const Colouring& colouring, ItemId id);
/// Of a box, with the twins that it stands for.
double shareOf(const Picture& picture, ItemId id);
/// The bar of a closed group is the thicker, the more the group weighs.
double barHeightFor(double share);
/// A share as "34% of work"; empty where nothing runs, and while the colours show times.
QString shareText(const Picture& picture, ItemId id);
/// "conv2/block1/Relu" for an op or a scope; the label for a group that the model does not name.
QString fullNameOf(const Outline& outline, ItemId id);
/// "[1,56,56,64]" or "3 tensors"; empty when there is nothing to say.
QString labelOf(const Link& link, const Shapes* shapes);

/// A line for each of the first few tensors on these edges: "float32 [?,64] · dense/Relu → add".
QStringList describeEdges(const Outline& outline, std::span<const ShownEdge> edges, const Shapes* shapes);

inline constexpr double textInset = 11;
/// The width of the part of a group's title row that opens and closes it.
inline constexpr double toggleWidth = 24;
/// Of the button beside it, which unfolds or folds the blocks of a Repeat.
inline constexpr double folderWidth = 52;
inline constexpr double headerHeight = 30;

/// Of an op or a closed group. It does not depend on the analysis, so that painting moves nothing.
QSizeF closedSizeOf(const Outline& outline, ItemId id);

} // namespace jitscope
