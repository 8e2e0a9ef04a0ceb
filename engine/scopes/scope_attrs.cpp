#include "engine/scopes/scope_attrs.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/scopes/painting.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr std::string_view gradientMark = "_grad/";
/// Bounds the ways to read one name, which may have thousands of levels.
constexpr int maxComputationDepth = 16;
constexpr int maxGradientOrder = 4;

std::optional<bool> asBool(const AttrValue& value) {
    return value.kind() == AttrValue::Kind::Bool ? std::optional(value.isTrue()) : std::nullopt;
}

/// Both G and F may have several levels, and F is itself a gradient op in a second derivative. The longest F wins.
GradientOp readName(const WrittenGraph& written, const NameIndex& names, WrittenId id, std::string& path) {
    const std::string_view name = written.localName(id);
    const std::string& bodyPrefix = written.bodies[written.bodyOf[id]].prefix;
    std::size_t slash = name.find('/');
    for (int depth = 0; depth < maxComputationDepth && slash != std::string_view::npos; ++depth) {
        std::string_view forward = name.substr(slash + 1);
        for (int order = 0; order < maxGradientOrder; ++order) {
            const std::size_t mark = forward.rfind(gradientMark);
            if (mark == std::string_view::npos) {
                break;
            }
            forward = forward.substr(0, mark);
            if (const WrittenId found = names.find(path.assign(bodyPrefix).append(forward))) {
                return {.node = id, .forward = found, .computation = name.substr(0, slash)};
            }
        }
        slash = name.find('/', slash + 1);
    }
    return {};
}

} // namespace

ScopeAttrs ScopeAttrs::of(const Node& node) {
    ScopeAttrs attrs;
    for (const auto& [name, value] : node.attrs) {
        if (name == paintAttrs::compile) {
            attrs.compile = asBool(value);
        } else if (name == paintAttrs::scope) {
            attrs.scope = value;
        } else if (name == paintAttrs::separateGradients) {
            attrs.separateGradients = asBool(value);
        }
    }
    return attrs;
}

std::optional<FilePaint> ScopeAttrs::asFilePaint() const {
    if (!compile) {
        return std::nullopt;
    }
    return FilePaint{.scope = scope.asString(), .compile = *compile, .separateGradients = separateGradients == true};
}

ScopeAttrs ScopeAttrs::forGradient(std::string_view computation) const {
    // TensorFlow wants all three, which is why a scope does not reach the gradients of its gradients.
    if (compile != true || !scope || !separateGradients) {
        return {};
    }
    if (!*separateGradients) {
        return {.compile = true, .scope = scope};
    }
    std::string suffix(computation);
    std::ranges::replace(suffix, '/', '_');
    return {.compile = true, .scope = AttrValue::ofString(concat(scope.asString(), "_grad_", suffix))};
}

bool GradientOp::followsInFile(const GraphOf<WrittenId>& graph) const {
    const ScopeAttrs stored = ScopeAttrs::of(graph[node]);
    return !isInCall && !stored.empty() && stored == ScopeAttrs::of(graph[forward]).forGradient(computation);
}

bool mayBeGradientOp(const Node& node) { return node.name.find(gradientMark) != std::string::npos; }

std::vector<GradientOp> findGradientOps(const WrittenGraph& written) {
    const GraphOf<WrittenId>& graph = written.graph;
    if (std::none_of(graph.begin(), graph.end(), mayBeGradientOp)) {
        return {};
    }
    const NameIndex names(graph);
    std::vector<GradientOp> ops;
    std::string path;
    for (const WrittenId id : graph.ids()) {
        if (!canPaint(written, id) || !mayBeGradientOp(graph[id])) {
            continue;
        }
        const WrittenId call = written.enclosingCall(id);
        if (const GradientOp op = readName(written, names, id, path); op.node) {
            ops.push_back(op);
        } else if (const auto outer = std::ranges::lower_bound(ops, call, {}, &GradientOp::node);
                   outer != ops.end() && outer->node == call) {
            ops.push_back({.node = id, .forward = outer->forward, .computation = outer->computation, .isInCall = true});
        }
    }
    std::ranges::stable_sort(ops, {}, [&](const GradientOp& op) { return graph[op.node].name.size(); });
    return ops;
}

} // namespace jitscope
