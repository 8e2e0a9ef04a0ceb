#include "ui/layout/untangling.h"

#include <algorithm>
#include <limits>
#include <random>

namespace jitscope {
namespace {

/// A small graph gets as many fresh starts as make up this many cells.
constexpr std::size_t cellsInAllStarts = 4000;
constexpr std::size_t maxStarts = 16;
constexpr int maxSweeps = 12;
constexpr int maxFruitlessSweeps = 3;
constexpr int maxSwapRounds = 4;

class Untangler {
public:
    explicit Untangler(const Rows& rows) : m_cells(rows.cells), m_order(rows.order), m_places(rows.cells.size()) {}

    std::vector<std::vector<std::size_t>> run(const Job& job) {
        const std::size_t starts = std::clamp<std::size_t>(cellsInAllStarts / m_cells.size(), 2, maxStarts);
        for (std::size_t start = 0; start < starts && m_fewest > 0; ++start) {
            bool downwards = start % 2 == 0;
            // The first two keep to the order of the model, so that simple graphs read as they were written.
            walk(downwards, start >= 2);
            std::size_t fewest = judge();
            for (int sweep = 0, fruitless = 0; sweep < maxSweeps && fruitless < maxFruitlessSweeps && fewest > 0;
                 ++sweep) {
                job.throwIfStopped();
                downwards = !downwards;
                sortRows(downwards);
                for (int round = 0; round < maxSwapRounds && swapNeighbours(round == 0 && sweep % 4 < 2); ++round) {
                }
                const std::size_t crossings = judge();
                fruitless = crossings < fewest ? 0 : fruitless + 1;
                fewest = std::min(fewest, crossings);
            }
        }
        return std::move(m_best);
    }

private:
    [[nodiscard]] const std::vector<std::size_t>& before(std::size_t cell, bool downwards) const {
        return downwards ? m_cells[cell].above : m_cells[cell].below;
    }

    /// Fills the rows depth first, which leaves no crossing in a tree or in nested branches.
    void walk(bool downwards, bool isShuffled) {
        std::ranges::for_each(m_order, [](std::vector<std::size_t>& row) { row.clear(); });
        std::vector<std::size_t> pending;
        // Not std::shuffle, whose result differs between libraries.
        const auto shuffleFrom = [&](std::size_t first) {
            for (std::size_t i = first + 1; isShuffled && i < pending.size(); ++i) {
                std::swap(pending[i], pending[first + m_random() % (i - first + 1)]);
            }
        };
        for (std::size_t cell = m_cells.size(); cell-- > 0;) {
            if (before(cell, downwards).empty()) {
                pending.push_back(cell);
            }
        }
        shuffleFrom(0);
        std::vector<bool> isPlaced(m_cells.size());
        while (!pending.empty()) {
            const std::size_t cell = pending.back();
            pending.pop_back();
            if (!isPlaced[cell]) {
                isPlaced[cell] = true;
                m_places[cell] = m_order[m_cells[cell].row].size();
                m_order[m_cells[cell].row].push_back(cell);
                const std::vector<std::size_t>& next = before(cell, !downwards);
                pending.insert(pending.end(), next.rbegin(), next.rend());
                shuffleFrom(pending.size() - next.size());
            }
        }
    }

    /// By the mean place of each cell's neighbours in the row before. A cell without any stays where it is.
    void sortRows(bool downwards) {
        std::vector<std::tuple<double, std::size_t, std::size_t>> wishes;
        for (std::size_t i = 1; i < m_order.size(); ++i) {
            std::vector<std::size_t>& row = m_order[downwards ? i : m_order.size() - 1 - i];
            wishes.clear();
            for (const std::size_t cell : row) {
                if (const std::vector<std::size_t>& neighbours = before(cell, downwards); !neighbours.empty()) {
                    std::size_t sum = 0;
                    for (const std::size_t neighbour : neighbours) {
                        sum += m_places[neighbour];
                    }
                    wishes.emplace_back(double(sum) / double(neighbours.size()), m_places[cell], cell);
                }
            }
            std::ranges::sort(wishes);
            for (std::size_t place = 0, next = 0; place < row.size(); ++place) {
                if (!before(row[place], downwards).empty()) {
                    row[place] = std::get<2>(wishes[next++]);
                    m_places[row[place]] = place;
                }
            }
        }
    }

    /// Whether two cells are on long edges that pass the next row side by side too.
    [[nodiscard]] bool runTogether(const LayoutCell& left, const LayoutCell& right) const {
        const auto bothAreWaypoints = [&](std::size_t a, std::size_t b) {
            return m_cells[a].isWaypoint && m_cells[b].isWaypoint;
        };
        return left.isWaypoint && right.isWaypoint &&
               (bothAreWaypoints(left.above.front(), right.above.front()) ||
                bothAreWaypoints(left.below.front(), right.below.front()));
    }

    /// Says whether any swap was made. One that gains nothing can still move a crossing to where the next undoes it.
    bool swapNeighbours(bool evenWithoutGain) {
        bool hasSwapped = false;
        for (std::vector<std::size_t>& row : m_order) {
            for (std::size_t place = 1; place < row.size(); ++place) {
                const std::size_t left = row[place - 1];
                const std::size_t right = row[place];
                if (runTogether(m_cells[left], m_cells[right])) {
                    continue;
                }
                std::size_t now = 0;
                std::size_t swapped = 0;
                for (const bool downwards : {false, true}) {
                    for (const std::size_t a : before(left, downwards)) {
                        for (const std::size_t b : before(right, downwards)) {
                            now += m_places[a] > m_places[b] ? 1 : 0;
                            swapped += m_places[a] < m_places[b] ? 1 : 0;
                        }
                    }
                }
                if (swapped < now || (evenWithoutGain && swapped == now && now > 0)) {
                    std::swap(row[place - 1], row[place]);
                    std::swap(m_places[left], m_places[right]);
                    hasSwapped = true;
                }
            }
        }
        return hasSwapped;
    }

    /// Counts the crossings, and keeps the order if it is the best so far.
    std::size_t judge() {
        std::size_t crossings = 0;
        // A Fenwick tree of the edges seen so far, by their place in the lower row from the right.
        std::vector<std::size_t> seen;
        for (std::size_t row = 1; row < m_order.size(); ++row) {
            const std::size_t width = m_order[row].size();
            seen.assign(width + 1, 0);
            for (const std::size_t cell : m_order[row - 1]) {
                for (const std::size_t lower : m_cells[cell].below) {
                    for (std::size_t i = width - m_places[lower] - 1; i > 0; i &= i - 1) {
                        crossings += seen[i];
                    }
                }
                for (const std::size_t lower : m_cells[cell].below) {
                    for (std::size_t i = width - m_places[lower]; i <= width; i += i & (~i + 1)) {
                        ++seen[i];
                    }
                }
            }
        }
        if (crossings < m_fewest) {
            m_fewest = crossings;
            m_best = m_order;
        }
        return crossings;
    }

    const std::vector<LayoutCell>& m_cells;
    std::vector<std::vector<std::size_t>> m_order;
    std::vector<std::size_t> m_places;
    std::vector<std::vector<std::size_t>> m_best;
    std::size_t m_fewest = std::numeric_limits<std::size_t>::max();
    /// Always from the same seed: the picture must not vary.
    std::minstd_rand m_random;
};

} // namespace

void untangle(Rows& rows, const Job& job) { rows.order = Untangler(rows).run(job); }

} // namespace jitscope
