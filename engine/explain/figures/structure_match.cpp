#include "engine/explain/figures/structure_match.h"

#include "engine/graph/basics/stable_hash.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr std::size_t widestRadius = 8;

/// For each radius from 0, a hash of the ops that lie within so many edges of each node.
std::vector<IdVector<WrittenId, std::uint64_t>> surroundingsOf(const WrittenGraph& written) {
    const GraphOf<WrittenId>& graph = written.graph;
    std::vector<IdVector<WrittenId, std::uint64_t>> hashes(widestRadius + 1,
                                                           IdVector<WrittenId, std::uint64_t>(graph.size()));
    for (const WrittenId id : graph.ids()) {
        // The op of a call may be the name of its function.
        hashes[0][id] = graph[id].is(OpFamily::FunctionCall) ? 0 : stableHash(1, graph[id].op.index());
    }
    for (std::size_t radius = 1; radius <= widestRadius; ++radius) {
        const IdVector<WrittenId, std::uint64_t>& inner = hashes[radius - 1];
        IdVector<WrittenId, std::uint64_t>& outer = hashes[radius];
        for (const WrittenId id : graph.ids()) {
            std::uint64_t own = stableHash(0, inner[id]);
            for (const Endpoint input : graph[id].inputs) {
                if (input.node) {
                    own = stableHash(own, inner[input.node]);
                    outer[input.node] += stableHash(2, inner[id]);
                }
            }
            outer[id] += own;
        }
    }
    return hashes;
}

} // namespace

std::vector<std::pair<WrittenId, WrittenId>> matchByStructure(const WrittenGraph& before,
                                                              std::span<const WrittenId> ofBefore,
                                                              const WrittenGraph& after,
                                                              std::span<const WrittenId> ofAfter) {
    std::vector<std::pair<WrittenId, WrittenId>> pairs;
    if (ofBefore.empty() || ofAfter.empty()) {
        return pairs;
    }
    const std::array hashes{surroundingsOf(before), surroundingsOf(after)};
    std::array<std::vector<WrittenId>, 2> free{{{ofBefore.begin(), ofBefore.end()}, {ofAfter.begin(), ofAfter.end()}}};
    for (std::size_t radius = widestRadius + 1; radius-- > 0;) {
        std::unordered_map<std::uint64_t, std::array<std::vector<WrittenId>, 2>> alike;
        for (const std::size_t side : {0, 1}) {
            for (const WrittenId id : free[side]) {
                alike[hashes[side][radius][id]][side].push_back(id);
            }
        }
        for (const std::size_t side : {0, 1}) {
            std::erase_if(free[side], [&](WrittenId id) {
                const auto& sides = alike.at(hashes[side][radius][id]);
                return sides[0].size() == sides[1].size();
            });
        }
        for (const auto& [hash, sides] : alike) {
            for (std::size_t i = 0; sides[0].size() == sides[1].size() && i < sides[0].size(); ++i) {
                pairs.emplace_back(sides[0][i], sides[1][i]);
            }
        }
    }
    return pairs;
}

} // namespace jitscope
