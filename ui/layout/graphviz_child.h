#pragma once

#include "engine/graph/basics/job.h"
#include "ui/layout/layout.h"

#include <QDeadlineTimer>

#include <optional>
#include <string>

namespace jitscope {

/// Graphviz's dot in a child process, because its library can neither be cancelled nor shared between threads, and
/// may exit. The child starts on first use and is killed with this object. It sees sizes and numbers, never names.
class GraphvizChild {
public:
    /// The program that JITSCOPE_DOT names, or else dot.
    static std::string defaultProgram();

    explicit GraphvizChild(std::string program) : m_program(std::move(program)) {}
    GraphvizChild(const GraphvizChild&) = delete;
    GraphvizChild& operator=(const GraphvizChild&) = delete;
    ~GraphvizChild() { stop(); }

    /// Lays out an acyclic graph. Nothing when the child cannot start, dies, talks nonsense or misses the deadline;
    /// it is killed then, and the next call starts another. Throws only when cancelled.
    std::optional<Layout> layOut(const LayoutGraph& graph, QDeadlineTimer deadline, const Job& job);

private:
    bool start();
    void stop();
    std::optional<std::string> exchange(std::string_view request, QDeadlineTimer deadline, const Job& job) const;

    std::string m_program;
    int m_process = -1;
    int m_socket = -1;
};

} // namespace jitscope
