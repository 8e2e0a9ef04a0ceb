// Says in words which edit painted a node, and which edits match nothing.

#include "engine/graph/basics/text.h"
#include "engine/graph/xla_marks.h"
#include "engine/scopes/painting.h"

#include <array>

namespace jitscope {

std::string describePaint(const Painting& painting, const Project& project, NodeId node) {
    if (!painting.paints.contains(node)) {
        return {};
    }
    const Graph& graph = painting.painted->graph;
    const Paint& paint = painting.paints[node];
    const Scope* scope = project.findScope(paint.scope);
    const std::string scopeName = concat("scope '", scope == nullptr ? "" : scope->name, '\'');
    const std::string_view verdict = paint.compile == true ? "Marked to compile" : "Marked not to compile";
    switch (paint.rule) {
    case PaintRule::None:
        break;
    case PaintRule::File:
        return paint.compile ? concat(verdict, " in the model's file.") : "Has a scope name in the model's file.";
    case PaintRule::Erased:
        return "The scope that it has in the model's file was erased.";
    case PaintRule::Gradient:
        return concat(verdict, " as a gradient op of '", graph[paint.forward].name, "', in scope '",
                      graph[node].attrs[paintAttrs::scope].asString(), "'.");
    case PaintRule::Scope:
        return concat(verdict, " by ", scopeName, paint.compile == true ? "." : ", which is a hole.");
    case PaintRule::Predicate:
        return concat(verdict, " by the predicate of ", scopeName, ": ", scope == nullptr ? "" : scope->compileOps);
    case PaintRule::OpType:
        return concat(verdict, " because the op type ", graph[node].op, " is unchecked.");
    case PaintRule::Override:
        return concat(verdict, " by an override on it or on a call around it.");
    }
    return {};
}

std::string describe(const UnmatchedEdit& edit) {
    constexpr auto nouns =
        std::to_array<std::string_view>({"node", "prefix", "pattern", "the model's scope", "the override of",
                                         "the erasure of", "node", "jit_compile on"});
    const std::string_view ownerKind = edit.kind == UnmatchedEdit::Kind::RegionNode ? "region" : "scope";
    return concat(nouns[static_cast<std::size_t>(edit.kind)], " '", edit.text, '\'',
                  edit.owner.empty() ? "" : concat(" of ", ownerKind, " '", edit.owner, '\''));
}

} // namespace jitscope
