#pragma once

#include "ui/layout/graphviz_child.h"

#include <chrono>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace jitscope {

/// Settled layouts by the shape of their graph, so that like layers are laid out once and a group that did not change
/// does not move. Safe to use from any thread.
class LayoutCache {
public:
    [[nodiscard]] std::shared_ptr<const Layout> find(const std::string& key) const;
    void store(std::string key, std::shared_ptr<const Layout> layout);

private:
    mutable std::mutex m_mutex;
    std::unordered_map<std::string, std::shared_ptr<const Layout>> m_layouts;
    std::size_t m_keyBytes = 0;
};

struct LayoutEffort {
    /// How long Graphviz may take over all the graphs of one picture.
    std::chrono::milliseconds time{0};
    /// Whether what is left plain after that stays plain.
    bool isLastTry = false;

    static constexpr LayoutEffort quick() { return {std::chrono::milliseconds(120), false}; }
    static constexpr LayoutEffort thorough() { return {std::chrono::milliseconds(3000), true}; }
};

/// Lays out the connected, acyclic pieces of one picture: with Graphviz while there is time, else plainly.
class Layouter {
public:
    Layouter(LayoutCache& cache, LayoutEffort effort, Job job = {},
             std::string program = GraphvizChild::defaultProgram());

    std::shared_ptr<const Layout> layOut(const LayoutGraph& piece);

    [[nodiscard]] bool isLastTry() const { return m_isLastTry; }
    /// Whether more time would change nothing.
    [[nodiscard]] bool isSettled() const { return m_isSettled; }
    /// Whether Graphviz is missing, died or gave a wrong answer.
    [[nodiscard]] bool hasGraphvizFailed() const { return m_failures > 0; }

private:
    LayoutCache& m_cache;
    bool m_isLastTry;
    QDeadlineTimer m_deadline;
    Job m_job;
    GraphvizChild m_child;
    /// Plain layouts that Graphviz may yet improve on.
    LayoutCache m_drafts;
    int m_failures = 0;
    bool m_isSettled = true;
};

} // namespace jitscope
