#include "engine/explain/splits/causes.h"

#include "engine/cluster/codes.h"
#include "engine/explain/facts/op_facts.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"

#include <algorithm>
#include <unordered_set>

namespace jitscope {
namespace {

/// For each node outside every group that computes, its next step towards the nearest such group in one direction.
struct Ways {
    IdVector<RewrittenId, RewrittenId> step;
    IdVector<RewrittenId, RewrittenId> end;
};

class CauseSearch {
public:
    explicit CauseSearch(const Prediction& prediction)
        : m_prediction(prediction), m_graph(prediction.graph), m_clustering(prediction.clustering), m_fanout(m_graph),
          m_computes(m_graph.size()) {
        std::unordered_set<GroupId> computing;
        for (const RewrittenId id : m_graph.ids()) {
            if (m_clustering.groupOf[id] && isComputeOp(m_graph[id])) {
                computing.insert(m_clustering.groupOf[id]);
            }
        }
        for (const RewrittenId id : m_graph.ids()) {
            m_computes[id] = computing.contains(m_clustering.groupOf[id]);
        }
    }

    std::vector<Cause> run() {
        const Ways up = findWays(true);
        const Ways down = findWays(false);
        for (const RewrittenId id : m_graph.ids()) {
            const int clarity = up.step[id] && down.step[id] ? clarityOf(up.end[id], down.end[id]) : 0;
            const Code code = causeAt(id, clarity > 0 ? up.end[id] : RewrittenId(), down.end[id]);
            if (!code) {
                continue;
            }
            Cause& cause = causeFor(code, entryOf(code, id));
            cause.nodes.push_back(id);
            if (code != codes::tooSmall &&
                clarity > (cause.splits() ? clarityOf(cause.bridge.front(), cause.bridge.back()) : 0)) {
                std::swap(cause.nodes.front(), cause.nodes.back());
                cause.bridge = bridgeThrough(id, up, down);
            }
        }
        for (const Refusal& refusal : m_clustering.refusals) {
            // A cycle and a change of condition are effects of nodes that are left out.
            if (refusal.code != codes::wouldCreateCycle && refusal.code != codes::deadnessMismatch &&
                m_computes[refusal.producer] && m_computes[refusal.consumer]) {
                Cause& cause = causeFor(refusal.code, {});
                cause.consumer = cause.consumer ? cause.consumer : refusal.consumer;
                cause.nodes.push_back(refusal.producer);
            }
        }
        std::ranges::stable_sort(m_causes, std::greater(), [](const Cause& cause) {
            return std::tuple(cause.splits(), cause.code != codes::tooSmall, cause.nodes.size());
        });
        return std::move(m_causes);
    }

private:
    /// Tells apart the entries of one code. Ops that one change would deal with share an entry.
    [[nodiscard]] std::string_view entryOf(Code code, RewrittenId id) const {
        const Node& node = m_graph[id];
        if (code == codes::noXlaKernel &&
            (hasInputOfType(node, DataType::String) || hasOutputOfType(node, DataType::String))) {
            return "strings";
        }
        if (code == codes::compileAttrFalse) {
            const WrittenId origin = node.origin.written;
            return origin && m_prediction.painting.paints[origin].rule == PaintRule::OpType
                       ? std::string_view(node.op.name())
                       : std::string_view();
        }
        const bool isShared = code == codes::controlFlow || code == codes::fuseContraction ||
                              code == codes::fuseOnednn || code == codes::tooSmall || code == codes::jitNotEnabled ||
                              code == codes::outOfFuel || code == codes::noJitDevice || code == codes::variantTensor ||
                              code == codes::tensorArrayOp || code == codes::stackOp;
        return isShared ? std::string_view() : std::string_view(node.op.name());
    }

    /// How well a way between two compilable nodes shows a split. 0 when their scopes would keep them apart anyway.
    [[nodiscard]] int clarityOf(RewrittenId before, RewrittenId after) const {
        const std::string& first = m_graph[before].attrs[paintAttrs::scope].asString();
        const std::string& second = m_graph[after].attrs[paintAttrs::scope].asString();
        if (!m_clustering.jitIsOn && !first.empty() && !second.empty() && first != second) {
            return 0;
        }
        return 1 + (m_clustering.groupOf[before] != m_clustering.groupOf[after] ? 2 : 0) +
               (isComputeOp(m_graph[before]) && isComputeOp(m_graph[after]) ? 1 : 0);
    }

    Cause& causeFor(Code code, std::string_view op) {
        const auto [place, isNew] = m_places.emplace(std::pair(code, op), m_causes.size());
        return isNew ? m_causes.emplace_back(Cause{.code = code}) : m_causes[place->second];
    }

    /// `before` and `after` are the compilable nodes that it lies between, if `before` is valid.
    [[nodiscard]] Code causeAt(RewrittenId id, RewrittenId before, RewrittenId after) const {
        const Node& node = m_graph[id];
        const Code reason = m_clustering.reasonOf[id];
        if (!reason || (m_clustering.groupOf[id] && reason != codes::tooSmall)) {
            return {};
        }
        if (reason == codes::jitNotEnabled) {
            // Only a gap in one scope is an accident.
            const bool isGap = before && m_graph[before].attrs[paintAttrs::compile].isTrue() &&
                               m_graph[after].attrs[paintAttrs::compile].isTrue() &&
                               m_graph[before].attrs[paintAttrs::scope] == m_graph[after].attrs[paintAttrs::scope];
            return isGap && !isBoundaryOp(node) ? (node.is(traits::dataflowControl) ? codes::controlFlow : reason)
                                                : Code();
        }
        const WrittenId origin = node.origin.written;
        const bool isCompiledAnyway =
            node.op == ops::XlaLaunch ||
            (m_prediction.fates.contains(origin) && m_prediction.fates[origin].kind == Fate::Kind::MustCompile);
        const bool matters = isComputeOp(node) || (before && !isBoundaryOp(node));
        const bool isDeliberate = reason == codes::compileAttrFalse && !before;
        return matters && !isCompiledAnyway && !isDeliberate ? causeOf(m_prediction, id) : Code();
    }

    [[nodiscard]] Ways findWays(bool upstream) const {
        Ways ways{IdVector<RewrittenId, RewrittenId>(m_graph.size()),
                  IdVector<RewrittenId, RewrittenId>(m_graph.size())};
        std::vector<RewrittenId> queue;
        for (const RewrittenId id : m_graph.ids()) {
            if (m_computes[id]) {
                ways.end[id] = id;
                queue.push_back(id);
            }
        }
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const RewrittenId from = queue[next];
            const auto reach = [&](RewrittenId id) {
                if (!ways.end[id] && !m_graph[upstream ? from : id].is(OpFamily::NextIteration)) {
                    ways.step[id] = from;
                    ways.end[id] = ways.end[from];
                    queue.push_back(id);
                }
            };
            if (upstream) {
                std::ranges::for_each(m_fanout[from], reach, &Use::consumer);
            } else {
                forEachProducer(m_graph[from], reach);
            }
        }
        return ways;
    }

    static std::vector<RewrittenId> bridgeThrough(RewrittenId id, const Ways& up, const Ways& down) {
        std::vector<RewrittenId> path;
        for (RewrittenId each = id; each; each = up.step[each]) {
            path.push_back(each);
        }
        std::ranges::reverse(path);
        for (RewrittenId each = down.step[id]; each; each = down.step[each]) {
            path.push_back(each);
        }
        return path;
    }

    const Prediction& m_prediction;
    const GraphOf<RewrittenId>& m_graph;
    const Clustering& m_clustering;
    Fanout m_fanout;
    IdVector<RewrittenId, bool> m_computes;
    std::map<std::pair<Code, std::string_view>, std::size_t> m_places;
    std::vector<Cause> m_causes;
};

} // namespace

std::vector<Cause> findCauses(const Prediction& prediction) {
    const Clustering& clustering = prediction.clustering;
    const auto isGraphWide = [](Code code) {
        return code == codes::alreadyClustered || code == codes::tpuGraph || code == codes::loopFrameCycle ||
               code == codes::notMarked || code == codes::notRecorded;
    };
    if (prediction.failure || !prediction.passes.mark || std::ranges::any_of(clustering.reasonOf, isGraphWide)) {
        return {};
    }
    return CauseSearch(prediction).run();
}

} // namespace jitscope
