#include "ui/layout/ranking.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace jitscope {
namespace {

/// The positions of each node's outgoing edges.
class Outgoing {
public:
    Outgoing(std::size_t count, std::span<const LayoutEdge> edges) : m_starts(count + 1), m_edges(edges.size()) {
        for (const LayoutEdge& edge : edges) {
            ++m_starts[edge.from];
        }
        std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
        for (std::size_t i = edges.size(); i-- > 0;) {
            m_edges[--m_starts[edges[i].from]] = i;
        }
    }
    std::span<const std::size_t> operator[](std::size_t node) const {
        return std::span(m_edges).subspan(m_starts[node], m_starts[node + 1] - m_starts[node]);
    }

private:
    std::vector<std::size_t> m_starts;
    std::vector<std::size_t> m_edges;
};

std::vector<std::size_t> inDegrees(std::size_t count, std::span<const LayoutEdge> edges) {
    std::vector<std::size_t> degrees(count);
    for (const LayoutEdge& edge : edges) {
        ++degrees[edge.to];
    }
    return degrees;
}

} // namespace

std::vector<bool> breakCycles(std::size_t count, std::vector<LayoutEdge>& edges) {
    enum class State : std::uint8_t { New, OnPath, Done };
    const Outgoing outgoing(count, edges);
    const std::vector<std::size_t> degrees = inDegrees(count, edges);
    std::vector<std::size_t> roots(count);
    std::iota(roots.begin(), roots.end(), 0);
    std::ranges::stable_partition(roots, [&](std::size_t node) { return degrees[node] == 0; });

    std::vector<State> states(count, State::New);
    std::vector<bool> turned(edges.size());
    std::vector<std::pair<std::size_t, std::size_t>> path;
    for (const std::size_t root : roots) {
        if (states[root] == State::New) {
            path.emplace_back(root, 0);
        }
        while (!path.empty()) {
            auto& [node, next] = path.back();
            states[node] = State::OnPath;
            if (next == outgoing[node].size()) {
                states[node] = State::Done;
                path.pop_back();
                continue;
            }
            const std::size_t index = outgoing[node][next++];
            LayoutEdge& edge = edges[index];
            if (states[edge.to] == State::OnPath) {
                std::swap(edge.from, edge.to);
                turned[index] = true;
            } else if (states[edge.to] == State::New) {
                path.emplace_back(edge.to, 0);
            }
        }
    }
    return turned;
}

std::vector<std::size_t> rankNodes(std::size_t count, std::span<const LayoutEdge> edges) {
    const Outgoing outgoing(count, edges);
    const std::vector<std::size_t> degrees = inDegrees(count, edges);
    std::vector<std::size_t> waiting = degrees;
    std::vector<std::size_t> ranks(count);
    std::vector<std::size_t> order;
    for (std::size_t node = 0; node < count; ++node) {
        if (waiting[node] == 0) {
            order.push_back(node);
        }
    }
    for (std::size_t i = 0; i < order.size(); ++i) {
        for (const std::size_t index : outgoing[order[i]]) {
            const std::size_t to = edges[index].to;
            ranks[to] = std::max(ranks[to], ranks[order[i]] + 1);
            if (--waiting[to] == 0) {
                order.push_back(to);
            }
        }
    }
    for (std::size_t i = order.size(); i-- > 0;) {
        const std::size_t node = order[i];
        if (!outgoing[node].empty() && degrees[node] <= outgoing[node].size()) {
            std::size_t nearest = std::numeric_limits<std::size_t>::max();
            for (const std::size_t index : outgoing[node]) {
                nearest = std::min(nearest, ranks[edges[index].to]);
            }
            ranks[node] = nearest - 1;
        }
    }
    return ranks;
}

Components findComponents(std::size_t count, std::span<const LayoutEdge> edges) {
    std::vector<std::size_t> parents(count);
    std::iota(parents.begin(), parents.end(), 0);
    const auto find = [&](std::size_t node) {
        while (parents[node] != node) {
            parents[node] = parents[parents[node]];
            node = parents[node];
        }
        return node;
    };
    for (const LayoutEdge& edge : edges) {
        const std::size_t from = find(edge.from);
        const std::size_t to = find(edge.to);
        parents[std::max(from, to)] = std::min(from, to);
    }
    Components components{.of = std::vector<std::size_t>(count)};
    for (std::size_t node = 0; node < count; ++node) {
        const std::size_t first = find(node);
        components.of[node] = first == node ? components.count++ : components.of[first];
    }
    return components;
}

std::vector<std::size_t> countCrossings(std::size_t places, std::span<const std::size_t> placeOf,
                                        std::span<const LayoutEdge> edges) {
    std::vector<std::size_t> farthest(placeOf.begin(), placeOf.end());
    for (const LayoutEdge& edge : edges) {
        farthest[edge.from] = std::max(farthest[edge.from], placeOf[edge.to]);
    }
    // The differences wrap around below zero, and their sums wrap back.
    std::vector<std::size_t> crossings(places + 1);
    for (std::size_t node = 0; node < placeOf.size(); ++node) {
        ++crossings[placeOf[node] + 1];
        --crossings[farthest[node] + 1];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    crossings.pop_back();
    return crossings;
}

std::vector<std::size_t> chooseCuts(std::span<const double> weights, std::span<const std::size_t> crossings,
                                    std::size_t parts) {
    constexpr double tolerance = 0.45;
    std::vector<std::size_t> cuts;
    double left = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t start = 0; parts > 1 && start + 1 < weights.size(); --parts) {
        const double ideal = left / double(parts);
        std::size_t best = 0;
        double bestCost = 0;
        double bestWeight = 0;
        double weight = 0;
        for (std::size_t place = start + 1; place < weights.size() && weight < ideal * (1 + tolerance); ++place) {
            weight += weights[place - 1];
            const double error = std::abs(weight - ideal) / ideal;
            const double cost = error > tolerance ? 1e9 * error : double(crossings[place]) + 2 * error;
            if (best == 0 || cost < bestCost) {
                best = place;
                bestCost = cost;
                bestWeight = weight;
            }
        }
        if (best == 0) {
            break;
        }
        cuts.push_back(best);
        start = best;
        left -= bestWeight;
    }
    return cuts;
}

} // namespace jitscope
