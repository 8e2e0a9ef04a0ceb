#include "engine/scopes/unmatched_edit.h"

#include "engine/graph/basics/text.h"
#include "engine/scopes/paths.h"
#include "engine/scopes/predicate.h"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace jitscope {
namespace {

using enum UnmatchedEdit::Kind;

constexpr std::size_t maxListed = 5;

/// TensorFlow's and the graph's.
std::vector<std::string_view> opNames(const GraphOf<WrittenId>& graph) {
    std::vector<std::string_view> names(builtinOpNames().begin(), builtinOpNames().end());
    std::unordered_set<OpType> others;
    for (const auto& node : graph) {
        if (!node.op.isBuiltin() && others.insert(node.op).second) {
            names.push_back(node.op.name());
        }
    }
    return names;
}

void addUnknownOps(std::vector<UnmatchedEdit>& edits, const GraphOf<WrittenId>& graph, const Project& project) {
    std::vector<std::string_view> names;
    const auto check = [&](UnmatchedEdit::Kind kind, const std::string& owner, const OpTest& test) {
        if (test.isExact() && graph.library().findOp(test.text).isRegistered) {
            return;
        }
        if (names.empty()) {
            names = opNames(graph);
        }
        if (std::ranges::none_of(names, [&](std::string_view name) { return test.canHoldFor(name); })) {
            const std::string_view nearest = edits.size() < 4 * maxListed ? nearestName(test.text, names) : "";
            edits.push_back({.kind = kind, .owner = owner, .text = test.text, .nearest = test.inItsCase(nearest)});
        }
    };
    for (const std::string& op : project.excludedOps) {
        check(ExcludedOp, {}, {.text = op});
    }
    for (const Scope& scope : project.scopes) {
        for (const OpTest& test : opTestsOf(scope.compileOps)) {
            check(PredicateOp, scope.name, test);
        }
    }
}

/// Corrects a path part by part, so that each part is compared only with the names beside it.
std::string nearestPath(const GraphOf<WrittenId>& graph, std::string_view path) {
    constexpr std::size_t longestPart = 200;
    std::vector<std::string_view> rests;
    std::ranges::transform(graph, std::back_inserter(rests), &jitscope::Node::name);
    const auto firstPart = [](std::string_view name) { return name.substr(0, name.find('/')); };
    std::vector<std::string> corrected;
    for (const std::string_view part : split(path, '/')) {
        std::string_view meant = part;
        if (!part.empty() && std::ranges::find(rests, part, firstPart) == rests.end()) {
            std::vector<std::string_view> siblings;
            std::ranges::transform(rests, std::back_inserter(siblings), firstPart);
            siblings.erase(std::ranges::unique(siblings).begin(), siblings.end());
            meant = part.size() > longestPart ? "" : nearestName(part, siblings);
            if (meant.empty()) {
                return {};
            }
        }
        corrected.emplace_back(meant);
        std::erase_if(rests, [&](std::string_view rest) { return firstPart(rest) != meant; });
        for (std::string_view& rest : rests) {
            rest.remove_prefix(std::min(meant.size() + 1, rest.size()));
        }
    }
    return join(corrected, "/");
}

/// The name of a node or a name scope anywhere in the graph, for a path that leaves out the calls around it.
std::string pathEndingIn(const GraphOf<WrittenId>& graph, std::string_view path) {
    const std::string tail = concat('/', path);
    for (const auto& node : graph) {
        if (const std::size_t at = node.name.find(tail); at != std::string::npos) {
            return node.name.substr(0, at + tail.size());
        }
    }
    return {};
}

} // namespace

bool UnmatchedEdit::isStranded() const {
    return text.starts_with(strandedMark) && kind != Pattern && kind != FileScope && kind < ExcludedOp;
}

void completeUnmatched(std::vector<UnmatchedEdit>& edits, const WrittenGraph& written, const Project& project) {
    const PathShift shift = pathShift(written, project);
    for (UnmatchedEdit& edit : std::span(edits).first(std::min(maxListed, edits.size()))) {
        if (edit.kind == FileScope || edit.isStranded() || !edit.text.starts_with(shift.inProject)) {
            continue;
        }
        const std::string_view own = std::string_view(edit.text).substr(shift.inProject.size());
        std::string nearest = pathEndingIn(written.graph, own);
        nearest = nearest.empty() ? nearestPath(written.graph, concat(shift.inGraph, own)) : nearest;
        if (!nearest.empty() && nearest.starts_with(shift.inGraph)) {
            nearest = shift.inProject + nearest.substr(shift.inGraph.size());
            edit.nearest = nearest == edit.text ? "" : nearest;
        }
    }
    // These come first, so that the many nodes of a lost layer do not hide them.
    std::vector<UnmatchedEdit> ops;
    addUnknownOps(ops, written.graph, project);
    edits.insert(edits.begin(), ops.begin(), ops.end());
}

std::string describe(const UnmatchedEdit& edit) {
    constexpr auto nouns = std::to_array<std::string_view>(
        {"node", "prefix", "pattern", "the model's scope", "the override of", "the erasure of", "node",
         "jit_compile on", "the exception", "the excluded op", "the op"});
    const std::string_view owner = edit.kind == RegionNode    ? " of region '"
                                   : edit.kind == PredicateOp ? " in the predicate of scope '"
                                                              : " of scope '";
    return concat(nouns[static_cast<std::size_t>(edit.kind)], " '",
                  edit.isStranded() ? splitMarks(edit.text).second : edit.text, '\'',
                  edit.owner.empty() ? "" : concat(owner, edit.owner, '\''),
                  edit.isStranded() ? " (made on an earlier model)" : "",
                  edit.nearest.empty() ? "" : concat(" (did you mean '", edit.nearest, "'?)"));
}

Notice noticeOf(std::span<const UnmatchedEdit> edits) {
    std::vector<std::string> listed;
    std::ranges::transform(edits.first(std::min(maxListed, edits.size())), std::back_inserter(listed), describe);
    const bool isStranded = std::ranges::any_of(edits, &UnmatchedEdit::isStranded);
    return {.code = codes::editMatchesNothing,
            .message = concat(counted(edits.size(), "edit matches", "edits match"),
                              " nothing in this graph: ", join(listed, ", "), edits.size() > maxListed ? ", ..." : "",
                              isStranded ? ". The model has changed, and a name may stand for another node now" : "")};
}

} // namespace jitscope
