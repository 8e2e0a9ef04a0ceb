#pragma once

#include "engine/scopes/painting.h"
#include "engine/scopes/paths.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace jitscope {

/// How a scope comes to hold a node.
enum class Hold : std::uint8_t { None, File, Rule, Painted };

struct HeldNode {
    WrittenId node;
    Hold hold = Hold::None;
};

/// Works out which nodes the edits of a project apply to, and collects those that apply to none. The graph and the
/// project must outlive it.
class Membership {
public:
    Membership(const WrittenGraph& written, const Project& project, const PathShift& shift);

    /// What its painted nodes, prefixes and patterns bring in, less its exceptions, whatever other scopes hold. Of
    /// the calls around a node, the nearest that is listed counts, and an excepted group yields only to what is listed
    /// within it. An exception is returned with Hold::None. Throws a Usage error for a malformed pattern.
    std::vector<HeldNode> nodesOf(const Scope& scope);
    IdVector<WrittenId, std::optional<bool>> overrides();
    IdVector<WrittenId, bool> erasures();
    /// Without the bodies of calls.
    std::span<const WrittenId> find(const std::string& path, UnmatchedEdit::Kind kind, const std::string& owner = {});

    std::vector<UnmatchedEdit>& unmatched() { return m_unmatched; }

private:
    /// What an exception or an override names: a node, or the nodes of a group.
    [[nodiscard]] std::span<const WrittenId> named(const std::string& path) const;
    std::vector<WrittenId> matching(const std::string& pattern) const;

    const WrittenGraph& m_written;
    const Project& m_project;
    NodeFinder m_finder;
    /// The last call of nodesOf() that decided each node.
    IdVector<WrittenId, std::uint32_t> m_decidedIn;
    std::uint32_t m_round = 0;
    std::vector<UnmatchedEdit> m_unmatched;
};

} // namespace jitscope
