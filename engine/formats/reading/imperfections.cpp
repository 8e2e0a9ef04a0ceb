#include "engine/formats/reading/imperfections.h"

#include "engine/formats/notice_codes.h"
#include "engine/graph/basics/text.h"

#include <map>
#include <unordered_map>

namespace jitscope {
namespace {

/// The graph version of TensorFlow 1.0.
constexpr int firstStableProducer = 21;

/// The nodes that share one flaw. They get one notice, so that a common flaw does not bury the others.
struct Occurrences {
    std::size_t count = 0;
    StoredId firstTopLevel;
    std::string firstName;

    void add(StoredId id, std::string_view name) {
        if (count++ == 0) {
            firstTopLevel = id;
            firstName = name;
        }
    }
    [[nodiscard]] std::string describe() const {
        return concat('\'', firstName, '\'', count > 1 ? concat(" and ", counted(count - 1, "other node")) : "");
    }
};

class Survey {
public:
    explicit Survey(const std::set<std::string, std::less<>>& declaredOnlyByFile)
        : m_declaredOnlyByFile(declaredOnlyByFile) {}

    /// `id` is invalid for the node of a function.
    void visit(StoredId id, const std::string& name, const std::string& op, const OpDef& def, const AttrMap& attrs) {
        if (!def.isRegistered || m_declaredOnlyByFile.contains(op)) {
            m_unknown[op].add(id, name);
            return;
        }
        if (def.removedInVersion > 0) {
            m_removed[op].add(id, name);
        }
        for (const AttrDef& attr : def.attrs) {
            if (!attr.defaultValue && !attrs[attr.name]) {
                m_missing[{op, attr.name}].add(id, name);
            }
        }
    }

    void report(StoredGraph& stored) const {
        const auto warn = [&](Code code, const Occurrences& where, std::string message) {
            stored.notices.push_back({.code = code, .message = std::move(message), .node = where.firstTopLevel});
        };
        for (const auto& [op, where] : m_unknown) {
            stored.unknownOps.push_back(op);
            warn(codes::unknownOp, where,
                 concat("The op '", op, "' of ", where.describe(), " is not part of TensorFlow 2.19.",
                        m_declaredOnlyByFile.contains(op) ? " Its signature is taken from the file." : ""));
        }
        for (const auto& [op, where] : m_removed) {
            // TensorFlow still runs a removed op in a graph that is older than the removal.
            const OpDef& def = stored.graph.library().findOp(op);
            warn(codes::removedOp, where,
                 concat("The op '", op, "' of ", where.describe(), " was removed in graph version ",
                        def.removedInVersion, " (", def.removalReason, ")."));
            stored.notices.back().severity =
                stored.producer < def.removedInVersion ? Severity::Remark : Severity::Warning;
        }
        for (const auto& [key, where] : m_missing) {
            warn(codes::missingAttribute, where,
                 concat("The attribute '", key.second, "', which ", key.first, " requires, is missing from ",
                        where.describe(), "."));
        }
    }

private:
    const std::set<std::string, std::less<>>& m_declaredOnlyByFile;
    std::map<std::string, Occurrences> m_unknown;
    std::map<std::string, Occurrences> m_removed;
    std::map<std::pair<std::string, std::string>, Occurrences> m_missing;
};

void reportProducer(StoredGraph& stored) {
    // Zero says nothing: freezing a graph and writing one by hand both leave the version out.
    if (stored.producer > 0 && stored.producer < firstStableProducer) {
        stored.notices.push_back({.code = codes::oldProducer,
                                  .message = concat("The graph is older than TensorFlow 1.0 (graph version ",
                                                    stored.producer, "); it is read as TensorFlow 2.19 reads it.")});
    } else if (stored.producer > currentProducer) {
        stored.notices.push_back({.code = codes::newerProducer,
                                  .message = concat("The graph is newer than TensorFlow 2.19 (graph version ",
                                                    stored.producer, "); a newer release may cluster it otherwise.")});
    }
}

} // namespace

void reportImperfections(StoredGraph& stored, const std::set<std::string, std::less<>>& declaredOnlyByFile) {
    Survey survey(declaredOnlyByFile);
    for (const StoredId id : stored.graph.ids()) {
        const Node& node = stored.graph[id];
        survey.visit(id, node.name, node.op.name(), *node.def, node.attrs);
    }
    const Library& library = stored.graph.library();
    std::unordered_map<std::string_view, const OpDef*> definitions;
    for (const auto& [name, function] : library.functions()) {
        for (const NodeDef& node : function->nodes) {
            const OpDef*& def = definitions[node.op.name()];
            def = def != nullptr ? def : &library.findOp(node.op);
            survey.visit({}, node.name, node.op.name(), *def, node.attrs);
        }
    }
    survey.report(stored);
    reportProducer(stored);
}

} // namespace jitscope
