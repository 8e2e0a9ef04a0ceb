#include "ui/layout/graphviz_child.h"

#include "engine/graph/basics/text.h"
#include "engine/process/child_process.h"

#include <QtGlobal>

#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <system_error>
#include <utility>

namespace jitscope {
namespace {

constexpr double pointsPerInch = 72;
constexpr std::size_t maxAnswerBytes = std::size_t{16} << 20U;
constexpr unsigned maxChildSeconds = 30;

/// Not through printf, which writes a decimal comma in some locales.
std::string inches(double points) {
    std::array<char, 32> text{};
    const auto end = std::to_chars(text.begin(), text.end(), points / pointsPerInch, std::chars_format::fixed, 4);
    return {text.begin(), end.ptr};
}

std::string toDot(const LayoutGraph& graph) {
    std::string text = concat("digraph{nodesep=", inches(nodeGap), ";ranksep=", inches(rankGap),
                              ";nslimit=4;nslimit1=4;node[shape=box,fixedsize=true,label=\"\"];edge[dir=none];\n");
    std::string top;
    std::string bottom;
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
        const LayoutNode& node = graph.nodes[i];
        text += concat(i, "[width=", inches(node.size.width()), ",height=", inches(node.size.height()), "];\n");
        if (node.pin != LayoutNode::Pin::None) {
            (node.pin == LayoutNode::Pin::Top ? top : bottom) += concat(i, ';');
        }
    }
    for (const LayoutEdge& edge : graph.edges) {
        text += concat(edge.from, "->", edge.to, ";\n");
    }
    return concat(text, "{rank=source;", top, "}{rank=sink;", bottom, "}}\n");
}

/// The numbers of a line of dot's plain format, after its first word and up to the first that is no number.
std::vector<double> numbersOf(std::string_view line) {
    std::vector<double> numbers;
    const std::vector<std::string_view> words = split(line, ' ');
    for (std::size_t i = 1; i < words.size(); ++i) {
        double number = 0;
        const auto result = std::from_chars(words[i].data(), words[i].data() + words[i].size(), number);
        if (result.ec != std::errc() || !std::isfinite(number) || std::abs(number) > 1e7) {
            break;
        }
        numbers.push_back(number);
    }
    return numbers;
}

std::optional<Layout> fromPlain(std::string_view answer, const LayoutGraph& graph) {
    Layout layout{.centres = std::vector<QPointF>(graph.nodes.size()),
                  .routes = std::vector<Route>(graph.edges.size())};
    std::multimap<LayoutEdge, std::size_t> unrouted;
    for (std::size_t i = 0; i < graph.edges.size(); ++i) {
        unrouted.emplace(graph.edges[i], i);
    }
    std::size_t placed = 0;
    for (const std::string_view line : split(answer, '\n')) {
        const std::vector<double> numbers = numbersOf(line);
        const auto whole = [&](std::size_t i) { return std::size_t(std::abs(numbers[i])); };
        const auto point = [&](std::size_t i) { return QPointF(numbers[i], -numbers[i + 1]) * pointsPerInch; };
        if (line.starts_with("node ") && numbers.size() >= 3 && whole(0) == placed && placed < graph.nodes.size()) {
            layout.centres[placed++] = point(1);
        } else if (line.starts_with("edge ") && numbers.size() >= 3) {
            const auto edge = unrouted.find({whole(0), whole(1)});
            const std::size_t points = whole(2);
            if (edge == unrouted.end() || points < 4 || points % 3 != 1 || numbers.size() < 3 + 2 * points) {
                return std::nullopt;
            }
            for (std::size_t i = 0; i < points; ++i) {
                layout.routes[edge->second].push_back(point(3 + 2 * i));
            }
            unrouted.erase(edge);
        }
    }
    if (placed != graph.nodes.size() || !unrouted.empty()) {
        return std::nullopt;
    }
    normalise(layout, graph);
    return layout;
}

} // namespace

std::string GraphvizChild::defaultProgram() {
    return qEnvironmentVariable("JITSCOPE_DOT", QStringLiteral("dot")).toStdString();
}

std::optional<Layout> GraphvizChild::layOut(const LayoutGraph& graph, QDeadlineTimer deadline, const Job& job) {
    if (m_process < 0 && !start()) {
        return std::nullopt;
    }
    const std::optional<std::string> answer = exchange(toDot(graph), deadline, job);
    std::optional<Layout> layout = answer ? fromPlain(*answer, graph) : std::nullopt;
    if (!layout) {
        stop();
    }
    return layout;
}

bool GraphvizChild::start() {
    try {
        const Child child = startChild({.arguments = {m_program, "-Tplain"}, .cpuSeconds = maxChildSeconds});
        m_process = child.id;
        m_socket = child.socket;
        return true;
    } catch (const std::system_error&) {
        return false;
    }
}

void GraphvizChild::stop() {
    if (m_process >= 0) {
        endChild({std::exchange(m_process, -1), m_socket});
    }
}

std::optional<std::string> GraphvizChild::exchange(std::string_view request, QDeadlineTimer deadline,
                                                   const Job& job) const {
    constexpr std::string_view lastLine = "\nstop\n";
    std::string answer;
    const auto collect = [&](std::string_view output) {
        answer += output;
        return answer.ends_with(lastLine) || answer.size() > maxAnswerBytes;
    };
    const ChildDeadline end =
        deadline.isForever() ? ChildDeadline::max() : ChildDeadline::clock::now() + deadline.remainingTimeAsDuration();
    exchangeWith({m_process, m_socket}, request, collect, end, job);
    return answer.ends_with(lastLine) ? std::optional(std::move(answer)) : std::nullopt;
}

} // namespace jitscope
