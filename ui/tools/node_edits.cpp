#include "ui/tools/node_edits.h"

#include "engine/analysis/analysis.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "ui/document/background_job.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"

#include <algorithm>

namespace jitscope {
namespace {

/// An edit of more nodes than this would hold up the window.
constexpr std::size_t maxImmediateNodes = 2000;

QString labelOf(ToolEdit edit, std::size_t count) {
    const QString nodes = toQt(counted(count, "node"));
    return edit == ToolEdit::Paint   ? QObject::tr("Paint %1").arg(nodes)
           : edit == ToolEdit::Erase ? QObject::tr("Erase %1").arg(nodes)
                                     : QObject::tr("Never compile %1").arg(nodes);
}

} // namespace

void editNodes(Document& document, ToolEdit edit, std::vector<WrittenId> nodes) {
    if (nodes.empty() || !document.analysis()) {
        return;
    }
    const std::size_t count = nodes.size();
    Edits edits{edit == ToolEdit::Paint
                    ? Edit{.kind = Edit::Kind::Paint, .subject = document.currentScope(), .value = true}
                : edit == ToolEdit::Erase ? Edit{.kind = Edit::Kind::Erase}
                                          : Edit{.kind = Edit::Kind::Override, .value = false}};
    edits.front().nodes = std::move(nodes);
    // A small edit must not overtake a big one.
    if (count > maxImmediateNodes || document.editJob().isRunning()) {
        document.editInBackground(labelOf(edit, count), std::move(edits));
    } else {
        document.edit(labelOf(edit, count), edits);
    }
}

QColor previewColour(const Document& document, ToolEdit edit) {
    if (edit != ToolEdit::Paint) {
        return edit == ToolEdit::Erase ? QColor(0x9aa3b2) : QColor(0xd12435);
    }
    const std::vector<Scope>& scopes = document.project().scopes;
    if (const auto scope = std::ranges::find(scopes, document.currentScope(), &Scope::name); scope != scopes.end()) {
        return toQt(scope->colour);
    }
    Project blank;
    const ScopeId first = addScope(blank);
    return toQt(blank.findScope(first)->colour);
}

} // namespace jitscope
