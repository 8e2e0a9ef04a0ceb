#include "engine/live/tune/pieces.h"

#include "engine/explain/findings/wording.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>
#include <cmath>

namespace jitscope::live {
namespace {

// Shares of a step.
constexpr double leastToTry = 0.005;
constexpr double leastToCut = 0.04;
constexpr std::size_t mostAtOnce = 32;

} // namespace

Pieces::Pieces(const Prediction& plain, const Stretches& stretches, const StepProfile& profile)
    : m_written(*plain.written), m_layout(stretches), m_times(profile.times), m_runs(profile.runs) {
    // A body's nodes come after its call.
    for (std::size_t index = m_times.size(); index-- > 0;) {
        const WrittenId id(index);
        (m_written.enclosingCall(id) ? m_times[m_written.enclosingCall(id)] : m_step) += m_times[id];
    }
    std::vector<Piece> roots = piecesOf(stretches.all());
    std::ranges::stable_sort(roots, std::greater(), &Piece::plain);
    for (Piece& root : roots) {
        if (root.plain >= leastToTry * m_step && m_roots.size() < mostAtOnce) {
            m_roots.push_back(m_pieces.add(std::move(root)));
        }
    }
}

std::span<const Link> Pieces::linksOf(const Piece& piece) const {
    return std::span(m_stretches[piece.stretch]).subspan(piece.begin, piece.end - piece.begin);
}

double Pieces::timeOf(std::span<const Link> links) const {
    double time = 0;
    std::ranges::for_each(live::partOf(links), [&](WrittenId id) { time += m_times[id]; });
    return time;
}

Part Pieces::partOf(PieceId piece) const { return live::partOf(linksOf(m_pieces[piece])); }

void Pieces::setCompiledTime(PieceId piece, double milliseconds) { m_pieces[piece].compiled = milliseconds; }

Pieces::Piece Pieces::pieceOf(std::size_t stretch, std::size_t begin, std::size_t end) const {
    Piece piece{stretch, begin, end};
    while (piece.end > begin && !m_layout.computes(linksOf(piece).last(1))) {
        --piece.end;
    }
    piece.plain = timeOf(linksOf(piece));
    return piece;
}

std::vector<Pieces::Piece> Pieces::piecesOf(std::vector<Stretch> stretches) {
    std::vector<Piece> pieces;
    for (Stretch& stretch : stretches) {
        m_stretches.push_back(std::move(stretch));
        pieces.push_back(pieceOf(m_stretches.size() - 1, 0, m_stretches.back().size()));
    }
    return pieces;
}

Pieces::Weight Pieces::weightOf(const Link& link, double around) const {
    constexpr double leastShareOfWhole = 0.1;
    constexpr double leastShareOfHeavy = 0.05;
    constexpr double leastHeavyMilliseconds = 0.04;
    const double time = timeOf({&link, 1});
    if (std::ranges::any_of(link, [&](WrittenId id) { return bool(m_written.firstBodyOf[id]); })) {
        return time >= leastShareOfWhole * around ? Weight::Whole : Weight::Light;
    }
    const double once = time / std::max(m_runs[link.front()], 1.0);
    return once >= leastHeavyMilliseconds &&
                   (m_written.graph[link.front()].is(traits::heavy) || time >= leastShareOfHeavy * around)
               ? Weight::Heavy
               : Weight::Light;
}

/// Where a new piece starts: around each large call or loop, and around each long run of light ops.
std::vector<std::size_t> Pieces::cutsByWeight(const Piece& piece) const {
    constexpr double leastShareOfLightRun = 0.1;
    struct Run {
        Weight weight;
        std::size_t begin;
        double time = 0;
    };
    const Stretch& stretch = m_stretches[piece.stretch];
    std::vector<Run> runs;
    // Reads of variables and the like go with the op after them.
    for (std::size_t at = piece.begin, begin = at; at < piece.end; ++at) {
        if (m_layout.computes({&stretch[at], 1})) {
            const Weight weight = weightOf(stretch[at], piece.plain);
            if (runs.empty() || weight != runs.back().weight || weight == Weight::Whole) {
                runs.push_back({weight, begin});
            }
            runs.back().time += timeOf(std::span(stretch).subspan(begin, at + 1 - begin));
            begin = at + 1;
        }
    }
    const auto standsAlone = [&](const Run& run) {
        return run.weight == Weight::Whole ||
               (run.weight == Weight::Light && run.time >= leastShareOfLightRun * piece.plain);
    };
    std::vector<std::size_t> cuts;
    for (std::size_t i = 1; i < runs.size(); ++i) {
        if (standsAlone(runs[i - 1]) || standsAlone(runs[i])) {
            cuts.push_back(runs[i].begin);
        }
    }
    return cuts;
}

/// Into thirds, each time where the nearest outer name scope ends.
std::vector<std::size_t> Pieces::cutsByTime(const Piece& piece) const {
    constexpr int shares = 3;
    constexpr double leeway = 0.4;
    const Stretch& stretch = m_stretches[piece.stretch];
    std::map<int, std::pair<std::tuple<bool, std::ptrdiff_t, double>, std::size_t>> bestAt;
    double elapsed = 0;
    for (std::size_t at = piece.begin + 1; at < piece.end; ++at) {
        elapsed += timeOf({&stretch[at - 1], 1});
        const double place = shares * elapsed / piece.plain;
        const int mark = std::clamp(static_cast<int>(std::lround(place)), 1, shares - 1);
        const std::string_view before = m_written.localName(stretch[at - 1].back());
        const auto depth =
            std::ranges::count(before.substr(0, sharedScope(before, m_written.localName(stretch[at].front()))), '/');
        const bool isFar = std::abs(place - mark) > leeway;
        const std::pair offer(std::tuple(isFar, isFar ? 0 : depth, std::abs(place - mark)), at);
        if (m_layout.computes({&stretch[at - 1], 1})) {
            auto& known = bestAt.try_emplace(mark, offer).first->second;
            known = std::min(known, offer);
        }
    }
    std::vector<std::size_t> cuts;
    std::ranges::transform(bestAt, std::back_inserter(cuts), [](const auto& entry) { return entry.second.second; });
    return cuts;
}

std::vector<Pieces::Piece> Pieces::split(const Piece& piece) {
    std::vector<std::size_t> cuts = cutsByWeight(piece);
    cuts = cuts.empty() ? cutsByTime(piece) : cuts;
    std::vector<Piece> pieces;
    if (cuts.empty()) {
        for (const WrittenId id : live::partOf(linksOf(piece))) {
            std::ranges::move(piecesOf(m_layout.inside(id)), std::back_inserter(pieces));
        }
        // All of a call's body is the call once more. All of a loop's is not, since TensorFlow then runs the loop.
        const auto isLoop = [&](WrittenId id) { return m_written.graph[id].is(traits::functionalControl); };
        const bool isSame = pieces.size() == 1 && std::ranges::none_of(live::partOf(linksOf(piece)), isLoop);
        return isSame ? split(pieces.front()) : pieces;
    }
    cuts.push_back(piece.end);
    for (std::size_t begin = piece.begin; const std::size_t end : cuts) {
        pieces.push_back(pieceOf(piece.stretch, std::exchange(begin, end), end));
    }
    return pieces;
}

std::vector<PieceId> Pieces::cut(std::span<const PieceId> pieces) {
    const auto stake = [&](PieceId id) {
        return std::min(m_pieces[id].plain, m_pieces[id].compiled.value_or(HUGE_VAL));
    };
    std::vector<PieceId> parents(pieces.begin(), pieces.end());
    std::ranges::stable_sort(parents, std::greater(), stake);
    std::vector<PieceId> fresh;
    for (const PieceId parent : parents) {
        if (m_step <= 0 || stake(parent) < leastToCut * m_step || fresh.size() >= mostAtOnce) {
            break;
        }
        for (Piece& child : split(Piece(m_pieces[parent]))) {
            if (child.plain >= leastToTry * m_step) {
                fresh.push_back(m_pieces.add(std::move(child)));
                m_pieces[parent].children.push_back(fresh.back());
            }
        }
    }
    return fresh;
}

double Pieces::choose(PieceId id, std::vector<Piece>& chosen) const {
    // A smaller saving may be noise, and more parts have to earn their keep.
    constexpr double margin = 0.1;
    const Piece& piece = m_pieces[id];
    const std::size_t before = chosen.size();
    double inParts = 0;
    std::ranges::for_each(piece.children, [&](PieceId child) { inParts += choose(child, chosen); });
    if (!piece.compiled || *piece.compiled > (1 - margin) * piece.plain ||
        piece.plain - inParts < (1 - margin) * *piece.compiled) {
        return inParts;
    }
    chosen.resize(before);
    chosen.push_back(piece);
    return piece.plain - *piece.compiled;
}

Pieces::Choice Pieces::best(bool joins) const {
    std::vector<Piece> chosen;
    Choice choice;
    std::ranges::for_each(m_roots, [&](PieceId root) { choice.expectedSaving += choose(root, chosen) / m_step; });
    std::ranges::sort(chosen, {}, [](const Piece& piece) { return std::pair(piece.stretch, piece.begin); });
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        Piece joined = chosen[i];
        while (joins && i + 1 < chosen.size() && chosen[i + 1].stretch == joined.stretch &&
               timeOf(linksOf({joined.stretch, joined.end, chosen[i + 1].begin})) < 2 * leastToTry * m_step) {
            joined.end = chosen[++i].end;
        }
        choice.parts.push_back(live::partOf(linksOf(joined)));
    }
    return choice;
}

} // namespace jitscope::live
