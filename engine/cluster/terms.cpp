#include "engine/cluster/terms.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace jitscope::cluster {
namespace {

using Kind = Term::Kind;
using TermSet = absl::flat_hash_set<std::int32_t>;

/// An operation nested this deeply in others is taken literally.
constexpr int depthLimit = 8;
constexpr std::size_t shortList = 64;
/// A branch's term lists those around it, so the terms of nested branches are together quadratic in their depth.
constexpr std::size_t maxLongWork = 50'000'000;

Kind opposite(Kind kind) { return kind == Kind::All ? Kind::Any : Kind::All; }

class Phrasing {
public:
    Phrasing(const Terms& terms, const std::function<std::string(NodeId)>& name) : m_terms(terms), m_name(name) {}

    std::string of(TermId id, bool isNested) {
        const Term& term = m_terms[id];
        if (--m_budget < 0) {
            return "…";
        }
        switch (term.kind) {
        case Kind::All:
        case Kind::Any:
            return listed(term, isNested);
        case Kind::Not:
            return negated(term.operands[0]);
        case Kind::Value:
            return tensorOf(term) + " is true";
        case Kind::Equals:
            return concat(tensorOf(term), " is ", term.number);
        case Kind::Alive:
            return tensorOf(term) + " has a value";
        case Kind::Loop:
            break;
        }
        const std::string start = isAlways(term.operands[0]) ? "" : ", once " + of(term.operands[0], true);
        return concat("the loop goes on (while ", of(term.operands[1], false), start, ")");
    }

    [[nodiscard]] bool isAlways(TermId id) const { return m_terms[id] == Term{}; }

private:
    std::string listed(const Term& term, bool isNested) {
        if (term.operands.empty()) {
            return term.kind == Kind::All ? "true" : "false";
        }
        std::vector<std::string> parts;
        for (const TermId operand : term.operands) {
            if (m_budget >= 0) {
                parts.push_back(of(operand, true));
            }
        }
        const std::string text = join(parts, term.kind == Kind::All ? " and " : " or ");
        return isNested && parts.size() > 1 ? concat('(', text, ')') : text;
    }

    std::string negated(TermId id) {
        const Term& term = m_terms[id];
        if (term.kind == Kind::Value) {
            return tensorOf(term) + " is false";
        }
        return term.kind == Kind::Equals ? concat(tensorOf(term), " is not ", term.number)
                                         : concat("not (", of(id, false), ')');
    }

    [[nodiscard]] std::string tensorOf(const Term& term) const {
        const std::string node = term.tensor.node ? m_name(term.tensor.node) : "a missing input";
        return term.tensor.port == 0 ? node : concat(node, ':', term.tensor.port);
    }

    const Terms& m_terms;
    const std::function<std::string(NodeId)>& m_name;
    /// Terms share their parts, so one written out in full can be exponentially long.
    int m_budget = 24;
};

} // namespace

TermId Terms::make(Term term) {
    const auto [place, isNew] = m_ids.try_emplace(std::move(term));
    if (isNew) {
        place->second = m_terms.add({.term = &place->first});
    }
    return place->second;
}

TermId Terms::makeSorted(Kind kind, std::vector<TermId> operands) {
    std::ranges::sort(operands);
    return make({.kind = kind, .operands = std::move(operands)});
}

TermId Terms::allOf(std::span<const TermId> terms) {
    if (terms.empty() || std::ranges::count(terms, terms[0]) != std::ssize(terms)) {
        return combine(Kind::All, terms);
    }
    if (!m_terms[terms[0]].alone) {
        const TermId result = combine(Kind::All, terms);
        m_terms[terms[0]].alone = result;
    }
    return m_terms[terms[0]].alone;
}

TermId Terms::negate(TermId id) {
    if (m_terms[id].negation) {
        return m_terms[id].negation;
    }
    const Term& term = (*this)[id];
    const bool simplifies = ++m_depth < depthLimit;
    TermId result;
    if (simplifies && term.kind == Kind::Not) {
        result = term.operands[0];
    } else if (simplifies && (term.kind == Kind::All || term.kind == Kind::Any)) {
        std::vector<TermId> negations;
        for (const TermId operand : term.operands) {
            negations.push_back(negate(operand));
        }
        result = combine(opposite(term.kind), negations);
    } else {
        result = make({.kind = Kind::Not, .operands = {id}});
    }
    --m_depth;
    if (!m_terms[id].negation) {
        m_terms[id].negation = result;
    }
    return result;
}

TermId Terms::combine(Kind kind, std::span<const TermId> terms) {
    const TermId result =
        ++m_depth < depthLimit ? simplify(kind, terms) : makeSorted(kind, {terms.begin(), terms.end()});
    --m_depth;
    return result;
}

TermId Terms::simplify(Kind kind, std::span<const TermId> terms) {
    TermSet present;
    std::vector<TermId> list;
    for (const TermId term : terms) {
        if (!present.insert(term.value()).second) {
            continue;
        }
        if ((*this)[term].kind != kind) {
            list.push_back(term);
            continue;
        }
        std::ranges::copy_if((*this)[term].operands, std::back_inserter(list),
                             [&](TermId operand) { return present.insert(operand.value()).second; });
    }
    if (list.size() == 1) {
        return list[0];
    }

    const bool isLong = list.size() > shortList;
    if (isLong && (m_longWork += list.size()) > maxLongWork) {
        throw Error(Error::Kind::Model,
                    "the graph's branches are past the limit on their nesting and number, which is some thousands; "
                    "the flag --tf_xla_disable_deadness_safety_checks_for_debugging leaves their analysis out");
    }
    std::vector<TermId> negations;
    TermSet negated;
    for (const TermId term : list) {
        if (isLong ? negated.contains(term.value()) : std::ranges::find(negations, term) != negations.end()) {
            return truth(kind == Kind::Any);
        }
        const Term& negation = (*this)[negations.emplace_back(negate(term))];
        if (isLong) {
            negated.insert(negations.back().value());
        }
        if (negation.kind == kind &&
            std::ranges::all_of(negation.operands, [&](TermId operand) { return present.contains(operand.value()); })) {
            return truth(kind == Kind::Any);
        }
    }
    if (kind == Kind::All) {
        leaveLoops(list, negations);
    }
    const TermId factored = factor(kind, list);
    return factored ? factored : makeSorted(kind, std::move(list));
}

/// A loop that is running and whose step has just failed is alive whenever its start was.
void Terms::leaveLoops(std::vector<TermId>& list, std::span<const TermId> negations) {
    std::vector<TermId> struck;
    std::vector<TermId> starts;
    for (const TermId id : list) {
        const Term& term = (*this)[id];
        if (term.kind == Kind::Loop && std::ranges::find(negations, term.operands[1]) != negations.end()) {
            struck.insert(struck.end(), {id, negate(term.operands[1])});
            starts.push_back(term.operands[0]);
        }
    }
    std::erase_if(list, [&](TermId id) { return std::ranges::find(struck, id) != struck.end(); });
    list.insert(list.end(), starts.begin(), starts.end());
}

/// Invalid unless every term is of the opposite kind and all share an operand.
TermId Terms::factor(Kind kind, std::span<const TermId> list) {
    const auto isOpposite = [&](TermId id) { return (*this)[id].kind == opposite(kind); };
    if (list.empty() || !std::ranges::all_of(list, isOpposite)) {
        return {};
    }
    std::vector<TermId> common = (*this)[list.back()].operands;
    for (const TermId id : list) {
        std::erase_if(common, [&](TermId shared) { return !std::ranges::binary_search((*this)[id].operands, shared); });
    }
    if (common.empty()) {
        return {};
    }
    std::vector<TermId> remainders;
    for (const TermId id : list) {
        std::vector<TermId> own = (*this)[id].operands;
        std::erase_if(own, [&](TermId operand) { return std::ranges::binary_search(common, operand); });
        remainders.push_back(combine(opposite(kind), own));
    }
    common.insert(common.begin(), combine(kind, remainders));
    return combine(opposite(kind), common);
}

bool Terms::mentions(TermId whole, TermId part) const {
    TermSet seen;
    for (std::vector<TermId> pending{whole}; !pending.empty();) {
        const TermId id = pending.back();
        pending.pop_back();
        if (id == part) {
            return true;
        }
        // A term is younger than its operands.
        if (id > part && seen.insert(id.value()).second) {
            pending.insert(pending.end(), (*this)[id].operands.begin(), (*this)[id].operands.end());
        }
    }
    return false;
}

std::string Terms::inWords(TermId id, const std::function<std::string(NodeId)>& name) const {
    Phrasing phrasing(*this, name);
    const Term& term = (*this)[id];
    if (phrasing.isAlways(id)) {
        return "always";
    }
    if (term.kind == Kind::All && term.operands.size() == 1 && phrasing.isAlways(term.operands[0])) {
        return "once its loop has ended";
    }
    return term.kind == Kind::Any && term.operands.empty() ? "never" : "when " + phrasing.of(id, false);
}

} // namespace jitscope::cluster
