#include "engine/predict/anchors/following.h"

#include "engine/graph/basics/text.h"
#include "engine/predict/anchors/name_tree.h"
#include "engine/scopes/paths.h"

#include <algorithm>

namespace jitscope {
namespace {

/// Walks the paths of a project through the names of a graph.
class Walker {
public:
    Walker(const Project& project, const OpenedGraph& graph)
        : m_names(graph.names()), m_shift(pathShift(*graph.written(), project)) {
        for (const std::string_view part : split(m_shift.inGraph, '/')) {
            m_start = part.empty() ? m_start : m_names.child(m_start, part);
        }
    }

    /// Calls `step(parent, key, part)` for each part, which returns the entry that the part stands for. `key` is the
    /// path up to and with the part. Returns the path in the graph's names, without marks.
    template <typename Step> std::string walk(std::string_view path, bool isPrefix, const Step& step) const {
        const auto [marks, rest] = splitMarks(path);
        if (!rest.starts_with(m_shift.inProject)) {
            return std::string(rest);
        }
        std::vector<std::string> parts;
        NameId at = m_start;
        std::size_t end = marks.size() + m_shift.inProject.size();
        for (const std::string_view part : split(path.substr(end), '/')) {
            end += part.size();
            // "dense" without its slash is meant to hold "dense_1" too, so it names no one thing.
            const bool isOpenEnded = isPrefix && end == path.size() && (part.empty() || part.back() > '9');
            at = isOpenEnded ? NameId() : step(at, path.substr(0, end), part);
            parts.emplace_back(at ? m_names.partOf(at) : part);
            ++end;
        }
        return m_shift.inProject + join(parts, "/");
    }

private:
    const NameTree& m_names;
    PathShift m_shift;
    NameId m_start = NameTree::root;
};

/// More than any stranded path has, so that those of two earlier models stay apart.
std::string unusedMarks(const Project& project) {
    std::size_t count = 0;
    for (const auto& [path, anchor] : project.anchors) {
        count = std::max(count, splitMarks(path).first.size());
    }
    return std::string(count + 1, strandedMark);
}

bool hasStrandedPath(const Project& project) {
    const auto first = project.anchors.lower_bound(std::string_view(&strandedMark, 1));
    return first != project.anchors.end() && first->first.starts_with(strandedMark);
}

} // namespace

void anchorEdits(Project& project, const OpenedGraph& graph) {
    std::optional<Walker> walker;
    forEachPathAndPrefix(project, [&](std::string_view path, bool isPrefix) {
        if (path.empty() || path.starts_with(strandedMark) || project.anchors.contains(path)) {
            return;
        }
        const NameTree& names = graph.names();
        (walker ? *walker : walker.emplace(project, graph))
            .walk(path, isPrefix, [&](NameId parent, std::string_view key, std::string_view part) {
                const NameId id = names.child(parent, part);
                if (id && !project.anchors.contains(key)) {
                    project.anchors.emplace(key, names.anchorOf(id));
                }
                return id;
            });
    });
    project.anchoredModel = project.anchors.empty() ? "" : graph.fingerprint();
}

std::optional<Notice> followModel(Project& project, const OpenedGraph& graph) {
    const bool isSameModel = project.anchors.empty() || project.anchoredModel == graph.fingerprint();
    if (isSameModel && !hasStrandedPath(project)) {
        return std::nullopt;
    }
    const NameTree& names = graph.names();
    const Walker walker(project, graph);
    const std::string newMarks = unusedMarks(project);
    const auto earlier = project.anchors;
    std::erase_if(project.anchors, [&](const auto& entry) { return !isSameModel || entry.first[0] == strandedMark; });

    std::size_t renamed = 0;
    std::string example;
    renamePaths(project, [&](std::string_view path, bool isPrefix) {
        const auto [marks, plain] = splitMarks(path);
        if (isSameModel && marks.empty()) {
            return std::string(path);
        }
        std::vector<decltype(earlier.begin())> used;
        bool isCertain = true;
        std::string now = walker.walk(path, isPrefix, [&](NameId parent, std::string_view key, std::string_view part) {
            const auto anchor = earlier.find(key);
            if (anchor == earlier.end()) {
                return names.child(parent, part);
            }
            used.push_back(anchor);
            const NameId id = names.recognise(parent, anchor->second);
            isCertain = isCertain && id;
            return id;
        });
        if (!isCertain || (used.empty() && !marks.empty())) {
            const std::string added = marks.empty() ? newMarks : "";
            for (const auto& anchor : used) {
                project.anchors.emplace(added + anchor->first, anchor->second);
            }
            return concat(added, path);
        }
        if (now != plain && renamed++ == 0) {
            example = concat('\'', plain, "' is now '", now, '\'');
        }
        return now;
    });
    anchorEdits(project, graph);
    if (renamed == 0) {
        return std::nullopt;
    }
    return Notice{.code = codes::editsFollowed,
                  .severity = Severity::Remark,
                  .message = concat("The model has changed, and ",
                                    counted(renamed, "edit follows its node", "edits follow their nodes"),
                                    " to another name: ", example, '.')};
}

void trustNames(Project& project) {
    renamePaths(project, [](std::string_view path, bool) { return std::string(splitMarks(path).second); });
    std::erase_if(project.anchors, [](const auto& entry) { return entry.first.starts_with(strandedMark); });
}

} // namespace jitscope
