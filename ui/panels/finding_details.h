#pragma once

#include "engine/analysis/analysis.h"
#include "ui/document/document.h"
#include "ui/panels/widgets/details_view.h"

#include <span>

/// Findings and nodes as paragraphs, for the Problems panel and the inspector. Safe on a worker.
namespace jitscope {

/// A longer list of nodes on a page is cut short.
inline constexpr std::size_t maxListedNodes = 25;

QString nodeName(const Prediction& prediction, WrittenId painted);
/// Shows the node when clicked. The note is its op unless one is given.
Paragraph nodeLink(const Prediction& prediction, WrittenId painted, const QString& note = {});
void addNodeList(Paragraphs& page, const QString& heading, const Prediction& prediction,
                 std::span<const WrittenId> nodes);
/// The calls around the finding's node from the outside in, then the node.
std::vector<WrittenId> callStack(const Prediction& prediction, const Finding& finding);

/// "in train_step" for "__inference_train_step_42".
QString frameText(std::string_view function);
/// A link into the user's editor, and the text of that line as it is on disk now.
void addSourceLine(Paragraphs& page, const SourceLine& source);

/// Its node, with its path drawn on top.
Spotlight spotlightOf(const Finding& finding);
/// One undo step.
void applyFix(Document& document, const Fix& fix);

/// The message and the remedy.
void addExplanation(Paragraphs& page, const Finding& finding);
/// A button for each fix, and what it gains.
void addFixes(Paragraphs& page, std::span<const Fix> fixes, const Summary& now);
/// The stack trace, the path and the related nodes.
void addEvidence(Paragraphs& page, const Finding& finding, const Prediction& prediction);

} // namespace jitscope
