#include "engine/formats/model.h"

#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/notice_codes.h"
#include "engine/formats/reading/event_log.h"
#include "engine/formats/reading/message_reader.h"
#include "engine/formats/reading/model_source.h"
#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

/// A folder's later files are left for the user to open one by one once this much has been read.
constexpr std::uintmax_t folderBudgetBytes = std::uintmax_t{512} << 20U;

bool isEmpty(const StoredGraph& stored) {
    return stored.graph.size() == 0 && stored.graph.library().functions().empty();
}

bool savesOrRestores(const Graph& graph) {
    return std::ranges::any_of(graph, [](const Node& node) { return isOneOf(node.op, {ops::RestoreV2, ops::SaveV2}); });
}

std::vector<std::string> labelsOf(const Model& model) {
    std::vector<std::string> labels;
    for (const StoredGraph& stored : model.graphs) {
        labels.push_back(concat('\'', stored.label, '\''));
    }
    return labels;
}

/// The dumps before and after marking are numbered apart, so a pair is known by its nodes.
bool isMarkedCopy(const StoredGraph& after, const StoredGraph& before) {
    return after.label.starts_with("mark_for_compilation") && before.label.starts_with("before_") &&
           std::ranges::equal(after.graph, before.graph, {}, &Node::name, &Node::name);
}

class ModelReader {
public:
    ModelReader(const fs::path& path, const ReadOptions& options, const Job& job)
        : m_model{.path = path}, m_job(job),
          m_customOps(options.opsFile.empty() ? std::vector<OpDef>() : readOpList(options.opsFile)) {}

    Model read() {
        m_job.report("Reading");
        const ModelSource source = locateModel(m_model.path);
        if (source.kind == ModelSource::Kind::Message) {
            readMessage(source.files.front(), source.checkpoint);
        } else if (source.kind == ModelSource::Kind::Logs) {
            readLogs(source.files);
        } else {
            readDumps(source.files);
        }
        if (!source.remark.empty()) {
            notify(codes::severalGraphs, source.remark, Severity::Remark);
        }
        if (!source.warning.empty()) {
            notify(codes::partlyRead, source.warning);
        }
        finishLabels();
        return std::move(m_model);
    }

    Model parse(std::string_view text) {
        const Message message = parseTextMessage(text, MessageKind::GraphDef, "text", m_job);
        m_model.format = message.format();
        m_model.graphs = graphsOf(message, "text", m_customOps, m_job);
        return std::move(m_model);
    }

private:
    void notify(Code code, const std::string& message, Severity severity = Severity::Warning) {
        for (StoredGraph& stored : m_model.graphs) {
            stored.notices.push_back({.code = code, .severity = severity, .message = message});
        }
    }

    void addGraphs(const Message& message, const fs::path& file, const std::string& label = {}) {
        const fs::path debugInfo = file.parent_path() / "debug" / "saved_model_debug_info.pb";
        for (StoredGraph& stored :
             graphsOf(message, file, m_customOps, m_job, message.kind == MessageKind::SavedModel ? debugInfo : "")) {
            if (!isEmpty(stored)) {
                stored.label = label.empty() ? stored.label : label;
                m_model.graphs.push_back(std::move(stored));
            }
        }
    }

    void readMessage(const fs::path& file, const fs::path& checkpoint) {
        const Message message = parseMessage(readUnpacked(file, m_job), file, m_job);
        m_model.format = message.format();
        m_model.files = {file};
        addGraphs(message, file);
        if (m_model.graphs.empty()) {
            throw fileError(file, "the file holds no graph, or one without nodes");
        }
        const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
        if (message.kind == MessageKind::SavedModel) {
            m_model.savedModelFolder = folder;
            attachCheckpoint(folder / "variables" / "variables");
            locateAssets(folder / "assets");
        } else if (message.kind == MessageKind::MetaGraph) {
            attachCheckpoint(checkpoint.empty() ? withoutExtension(file) : checkpoint);
            locateAssets(folder / "assets");
        }
    }

    void attachCheckpoint(const fs::path& prefix) {
        const auto warn = [&](std::string_view cause) {
            notify(codes::missingVariables, concat("The model can be analysed but not run, because its variables ",
                                                   "cannot be read: ", cause, "."));
        };
        if (!isFile(concat(prefix.native(), ".index")) &&
            std::ranges::none_of(m_model.graphs, hasVariables, &StoredGraph::graph)) {
            return;
        }
        try {
            m_model.checkpoint = Checkpoint::open(prefix);
            if (const auto& incomplete = m_model.checkpoint->incompleteShards(); !incomplete.empty()) {
                warn(concat(incomplete.front().native(), " is missing or truncated"));
            }
        } catch (const Error& error) {
            warn(isFile(prefix) ? concat(prefix.native(), " is in the checkpoint format from before TensorFlow 1.0")
                                : error.what());
        }
    }

    void locateAssets(const fs::path& folder) {
        for (StoredGraph& stored : m_model.graphs) {
            for (Asset& asset : stored.assets) {
                // A name from the file must not lead out of the model's folder.
                const fs::path name = asset.file.lexically_normal();
                const fs::path last = name.filename() == ".." ? "" : name.filename();
                asset.file = folder / (name.is_absolute() || name.native().starts_with("..") ? last : name);
                if (!isFile(asset.file) && !isFolder(asset.file)) {
                    stored.notices.push_back({.code = codes::missingAsset,
                                              .message = concat("The asset ", asset.file.native(), " is missing.")});
                }
            }
        }
    }

    /// One bad file among several costs only its own graphs.
    template <typename Read> void readEach(const std::vector<fs::path>& files, Read read) {
        std::size_t done = 0;
        for (; done < files.size() && m_model.graphs.size() < maxGraphs &&
               std::max<std::uintmax_t>(m_bytesRead, m_bytesUnpacked) < folderBudgetBytes;
             ++done) {
            m_job.report("Reading", static_cast<double>(done) / static_cast<double>(files.size()));
            try {
                read(files[done]);
                m_model.files.push_back(files[done]);
            } catch (const Error& error) {
                m_flaws.emplace_back(error.what());
            }
        }
        if (done < files.size()) {
            m_flaws.push_back(concat("the limit for a folder was reached before ", files[done].native(), " and ",
                                     counted(files.size() - done - 1, "other file"), "; open them one by one"));
        }
        if (!m_flaws.empty()) {
            notify(codes::partlyRead,
                   concat("Not everything could be read: ", m_flaws.front(),
                          m_flaws.size() > 1 ? concat(" (and ", m_flaws.size() - 1, " more).") : "."));
        }
    }

    void readLogs(const std::vector<fs::path>& files) {
        m_model.format = "events";
        bool hasKerasDiagram = false;
        readEach(files, [&](const fs::path& file) {
            const EventLog log = readEventLog(file, m_job, &m_bytesUnpacked);
            hasKerasDiagram |= log.hasKerasDiagram;
            if (!log.flaw.empty()) {
                m_flaws.push_back(concat(file.native(), ": ", log.flaw));
            }
            const fs::path run = file.parent_path().lexically_relative(m_model.path);
            for (const LoggedGraph& logged : log.graphs) {
                const auto isSame = [&](const StoredGraph& each) { return each.message->whole == logged.bytes; };
                if (std::ranges::none_of(m_model.graphs, isSame)) {
                    m_bytesRead += logged.bytes.view.size();
                    addGraphs(parseBinaryMessage(logged.bytes, logged.kind, file), file,
                              files.size() == 1 || run == "." ? logged.label : concat(run.native(), '/', logged.label));
                }
            }
        });
        if (m_model.graphs.empty()) {
            throw fileError(m_model.path,
                            concat("this log holds no graph", hasKerasDiagram ? ", only Keras's diagram of layers" : "",
                                   m_flaws.empty() ? "" : concat(" as far as it can be read (", m_flaws.front(), ")"),
                                   "; record one with tf.summary.trace_on and trace_export, or open the model itself"));
        }
    }

    void readDumps(std::vector<fs::path> files) {
        std::map<fs::path, std::uintmax_t> sizes;
        for (const fs::path& file : files) {
            std::error_code unreadable;
            sizes[file] = fs::file_size(file, unreadable);
        }
        std::ranges::stable_sort(files, std::greater(), [&](const fs::path& file) { return sizes[file]; });
        readEach(files, [&](const fs::path& file) {
            std::string content = readUnpacked(file, m_job, &m_bytesUnpacked);
            m_bytesRead += content.size();
            const Message message = parseMessage(std::move(content), file, m_job);
            addGraphs(message, file, withoutExtension(file).filename());
            m_model.format = m_model.format.empty() ? message.format() : m_model.format;
        });
        if (m_model.graphs.empty()) {
            throw fileError(m_model.path, concat("this folder holds no graph that can be read",
                                                 m_flaws.empty() ? "" : concat(" (", m_flaws.front(), ")")));
        }
        // Users mean the largest graph that is not about saving or restoring, as the clustering pass received it.
        std::map<std::string, std::tuple<bool, bool, std::ptrdiff_t>> ranks;
        for (StoredGraph& stored : m_model.graphs) {
            ranks[stored.label] = {savesOrRestores(stored.graph), !stored.label.starts_with("before_"),
                                   -std::ssize(stored.graph)};
            const auto marked = std::ranges::find_if(
                m_model.graphs, [&](const StoredGraph& other) { return isMarkedCopy(other, stored); });
            stored.recordedLabel = marked != m_model.graphs.end() ? marked->label : "";
        }
        std::ranges::stable_sort(m_model.graphs, {}, [&](const StoredGraph& stored) { return ranks[stored.label]; });
    }

    void finishLabels() {
        std::set<std::string> taken;
        for (StoredGraph& stored : m_model.graphs) {
            const std::string plain = stored.label;
            for (int number = 2; !taken.insert(stored.label).second; ++number) {
                stored.label = concat(plain, ' ', number);
            }
        }
        if (m_model.graphs.size() > 1) {
            StoredGraph& first = m_model.graphs.front();
            first.notices.push_back(
                {.code = codes::severalGraphs,
                 .severity = Severity::Remark,
                 .message = concat("Of ", counted(m_model.graphs.size(), "graph"), ", this is '", first.label,
                                   "'. info lists the others, and --graph picks one.")});
        }
    }

    Model m_model;
    const Job& m_job;
    std::vector<OpDef> m_customOps;
    std::vector<std::string> m_flaws;
    std::uintmax_t m_bytesRead = 0;
    /// Of refused files too, or each bomb in a folder would be unpacked up to the limit.
    std::size_t m_bytesUnpacked = 0;
};

} // namespace

std::shared_ptr<const Model> readModel(const fs::path& path, const ReadOptions& options, const Job& job) {
    const Stopwatch stopwatch;
    auto model = std::make_shared<Model>(ModelReader(path, options, job).read());
    model->readSeconds = stopwatch.seconds();
    return model;
}

std::shared_ptr<const Model> parseModel(std::string_view graphDefText, const ReadOptions& options) {
    const Job job;
    return std::make_shared<const Model>(ModelReader({}, options, job).parse(graphDefText));
}

bool hasVariables(const Graph& graph) {
    return std::ranges::any_of(graph, [](const Node& node) { return node.is(traits::variable); });
}

const StoredGraph& chooseGraph(const Model& model, std::string_view label) {
    const auto found = std::ranges::find(model.graphs, label, &StoredGraph::label);
    if (found == model.graphs.end() && !label.empty()) {
        throw Error(Error::Kind::Usage, concat(model.path.native(), " has no graph '", label, "'; its graphs are ",
                                               join(labelsOf(model), ", ")));
    }
    return label.empty() ? model.graphs.front() : *found;
}

} // namespace jitscope
