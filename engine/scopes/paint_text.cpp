// Says in words which edit painted a node.

#include "engine/graph/basics/text.h"
#include "engine/graph/xla_marks.h"
#include "engine/scopes/painting.h"

namespace jitscope {

std::string describePaint(const Painting& painting, const Project& project, WrittenId node) {
    if (!painting.paints.contains(node)) {
        return {};
    }
    const GraphOf<WrittenId>& graph = painting.painted->graph;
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
    case PaintRule::Plumbing:
        return concat("Left unmarked in ", scopeName, ", because it would form a cluster that computes nothing.");
    case PaintRule::Override:
        return concat(verdict, " by an override on it or on a call around it.");
    }
    return {};
}

} // namespace jitscope
