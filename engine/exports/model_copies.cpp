#include "engine/exports/model_copies.h"

#include "engine/exports/body_difference.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/painting.h"
#include "engine/scopes/regions.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace jitscope {
namespace {

/// Functions that no other function mentions and that the entry does not reach.
std::vector<std::string> otherRoots(const Library& library, const WrittenGraph& written) {
    std::set<std::string_view> used;
    for (const Body& body : written.bodies) {
        used.insert(body.function.name);
    }
    for (const auto& [name, function] : library.functions()) {
        for (const NodeDef& node : function->nodes) {
            used.insert(node.op.name());
            for (const Attr& attr : node.attrs) {
                used.insert(attr.value.asFunction().name);
                for (const FunctionRef& branch : attr.value.asList().functions) {
                    used.insert(branch.name);
                }
            }
        }
    }
    std::vector<std::string> roots;
    for (const auto& [name, function] : library.functions()) {
        if (!used.contains(name)) {
            roots.push_back(name);
        }
    }
    return roots;
}

/// A node's op and its path without the calls that TensorFlow named, since copies differ in how they nest them.
/// Calls after the first in one name scope have a number, and stay unless they lead to a signature from top level.
std::string keyOf(const WrittenGraph& written, WrittenId id, bool skipOuterScope) {
    std::vector<std::string_view> parts = split(written.graph[id].name, '/');
    const bool fromTopLevel = written.bodies[WrittenGraph::entry].function.name.empty();
    std::string key = written.graph[id].op.name();
    for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
        const bool isCall = parts[i].ends_with("PartitionedCall") ||
                            (i == 0 && fromTopLevel && parts[i].find("PartitionedCall_") != std::string_view::npos);
        if (!isCall && !std::exchange(skipOuterScope, false)) {
            key += concat('/', parts[i]);
        }
    }
    return concat(key, '/', parts.back());
}

class CopyPainter {
public:
    CopyPainter(const WrittenGraph& written, const WrittenGraph& painted) : m_written(written), m_painted(painted) {
        for (const WrittenId id : written.graph.ids()) {
            // Keras 2 puts the model's name before the nodes of the signature's copy only.
            for (const bool skipOuterScope : {false, true}) {
                WrittenId& known = m_originals[skipOuterScope ? 1 : 0][keyOf(written, id, skipOuterScope)];
                known = known && written.graph[known].attrs != painted.graph[known].attrs ? known : id;
            }
        }
    }

    /// Nothing when most of its compute ops are not the entry's.
    [[nodiscard]] std::optional<PaintedEntry> paint(WrittenGraph copy) const {
        std::vector<std::string> keys;
        for (const WrittenId id : copy.graph.ids()) {
            keys.push_back(keyOf(copy, id, false));
        }
        for (const auto& originals : m_originals) {
            IdVector<WrittenId, WrittenId> matches(copy.graph.size());
            std::ptrdiff_t balance = 0;
            for (const WrittenId id : copy.graph.ids()) {
                const auto found = originals.find(keys[id.index()]);
                matches[id] = found != originals.end() ? found->second : WrittenId();
                if (isComputeOp(copy.graph[id]) && !copy.firstBodyOf[id]) {
                    balance += matches[id] ? 1 : -1;
                }
            }
            if (balance > 0) {
                WrittenGraph painted = transferPaint(copy, matches);
                return PaintedEntry{std::move(copy), std::move(painted)};
            }
        }
        return std::nullopt;
    }

private:
    [[nodiscard]] WrittenGraph transferPaint(WrittenGraph copy, const IdVector<WrittenId, WrittenId>& matches) const {
        std::map<std::string, std::vector<WrittenId>> regions;
        for (const WrittenId id : matches.ids()) {
            const WrittenId original = matches[id];
            if (!original) {
                continue;
            }
            for (const Attr& attr : attrDifference(m_written.graph[original].attrs, m_painted.graph[original].attrs)) {
                if (attr.name == paintAttrs::region) {
                    regions[attr.value.asString()].push_back(id);
                } else if (attr.value) {
                    copy.graph[id].attrs.set(attr.name, attr.value);
                } else {
                    copy.graph[id].attrs.erase(attr.name);
                }
            }
        }
        std::vector<RegionRequest> requests;
        for (auto& [name, selection] : regions) {
            requests.push_back({std::string(name), std::move(selection)});
        }
        // A copy in which they cannot be one unit goes without the region.
        addRegions(copy, requests, {});
        return copy;
    }

    const WrittenGraph& m_written;
    const WrittenGraph& m_painted;
    std::array<std::unordered_map<std::string, WrittenId>, 2> m_originals;
};

} // namespace

std::vector<PaintedEntry> paintCopies(const Graph& stored, const WrittenGraph& written, const WrittenGraph& painted,
                                      const Job& job) {
    std::vector<PaintedEntry> copies;
    const std::vector<std::string> roots = otherRoots(stored.library(), written);
    if (roots.empty()) {
        return copies;
    }
    const CopyPainter painter(written, painted);
    std::size_t opened = 0;
    for (std::size_t i = 0; i < roots.size() && opened < maxWrittenNodes; ++i) {
        try {
            WrittenGraph candidate = openCalls(stored, roots[i], job);
            opened += candidate.graph.size();
            if (std::optional<PaintedEntry> copy = painter.paint(std::move(candidate))) {
                copies.push_back(std::move(*copy));
            }
        } catch (const Error& error) {
            // A function that needs attributes from a caller starts no copy.
            opened += error.code() == codes::tooManyNodes ? maxWrittenNodes : 0;
        }
    }
    return copies;
}

} // namespace jitscope
