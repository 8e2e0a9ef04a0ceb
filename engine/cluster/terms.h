#pragma once

#include "engine/cluster/frames.h"
#include "engine/graph/graph.h"

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace jitscope::cluster {

using TermId = Id<struct TermTag>;

struct Term {
    enum class Kind : std::uint8_t { All, Any, Not, Value, Equals, Alive, Loop };

    Kind kind = Kind::All;
    /// Of Value, Equals and Alive.
    Endpoint tensor;
    /// What Equals compares with.
    int number = 0;
    /// Of Loop.
    FrameId frame;
    /// For All and Any, oldest first. For Loop, its start and its step.
    std::vector<TermId> operands;

    auto operator<=>(const Term&) const = default;
};

/// The conditions under which tensors are alive. Equal terms have one id. They are simplified exactly as far as
/// TensorFlow does it, since both more and less would give other clusters.
class Terms {
public:
    Terms() = default;
    /// Entries point into the map, which a move keeps in place and a copy would not.
    Terms(Terms&&) = default;
    Terms& operator=(Terms&&) = default;

    const Term& operator[](TermId id) const { return *m_terms[id].term; }

    TermId make(Term term);
    TermId truth(bool value) { return make({.kind = value ? Term::Kind::All : Term::Kind::Any}); }
    TermId allOf(std::span<const TermId> terms);
    TermId anyOf(std::span<const TermId> terms) { return combine(Term::Kind::Any, terms); }
    TermId negate(TermId id);

    /// Whether `part` is `whole` or occurs anywhere in it.
    [[nodiscard]] bool mentions(TermId whole, TermId part) const;
    /// "always", "when pred is true". Long terms are cut short.
    [[nodiscard]] std::string inWords(TermId id, const std::function<std::string(NodeId)>& name) const;

private:
    struct Entry {
        const Term* term = nullptr;
        TermId negation;
        /// The AND of this term alone, which most nodes ask for.
        TermId alone;
    };

    TermId combine(Term::Kind kind, std::span<const TermId> terms);
    TermId simplify(Term::Kind kind, std::span<const TermId> terms);
    TermId makeSorted(Term::Kind kind, std::vector<TermId> operands);
    void leaveLoops(std::vector<TermId>& list, std::span<const TermId> negations);
    TermId factor(Term::Kind kind, std::span<const TermId> list);

    std::map<Term, TermId> m_ids;
    IdVector<TermId, Entry> m_terms;
    int m_depth = 0;
    /// The operands of all long lists that were simplified.
    std::size_t m_longWork = 0;
};

} // namespace jitscope::cluster
