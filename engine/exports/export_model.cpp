#include "engine/exports/export_model.h"

#include "engine/exports/python_script.h"
#include "engine/exports/saved_model_folder.h"
#include "engine/exports/stored_edits.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/disk/replacement.h"
#include "engine/formats/notice_codes.h"
#include "engine/formats/reading/message_reader.h"
#include "engine/formats/reading/model_source.h"
#include "engine/formats/writing/message_writer.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"

#include <algorithm>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

bool namesFolder(const fs::path& path) { return !path.has_extension() || isFolder(path); }

/// The extension that says what the content is, which is the one before any ".gz".
std::string contentExtension(const fs::path& path) {
    return extensionOf(extensionOf(path) == ".gz" ? path.stem() : path);
}

/// Whether TensorFlow reads this file when it loads the folder around it. It prefers the binary one.
bool isLoadedWithItsFolder(const fs::path& path) {
    return path.filename() == "saved_model.pb" ||
           (path.filename() == "saved_model.pbtxt" && !isFile(path.parent_path() / "saved_model.pb"));
}

/// What the entry feeds and fetches, for a graph that has no signature to be loaded by.
std::optional<Signature> signatureOf(const Prediction& prediction) {
    const Entry& entry = prediction.entry;
    if (!entry.function.empty() || entry.fetches.empty()) {
        return std::nullopt;
    }
    const Graph& graph = prediction.stored->graph;
    const NameIndex names(graph);
    const auto convert = [&](const Entry::Tensor& tensor) {
        const TensorName name = TensorName::parse(tensor.tensor);
        const NodeId node = names.find(name.node);
        const std::string_view key = tensor.name.empty() ? tensor.tensor : tensor.name;
        return SignatureTensor{std::string(key.ends_with(":0") ? key.substr(0, key.size() - 2) : key),
                               concat(name.node, ':', name.port),
                               node ? outputType(graph[node], name.port) : tensor.type, tensor.shape};
    };
    Signature signature{.name = "serving_default"};
    std::ranges::transform(entry.feeds, std::back_inserter(signature.inputs), convert);
    std::ranges::transform(entry.fetches, std::back_inserter(signature.outputs), convert);
    return signature;
}

class ModelExporter {
public:
    ModelExporter(const Prediction& prediction, const ExportOptions& options, const Job& job)
        : m_prediction(prediction), m_model(*prediction.model), m_stored(*prediction.stored), m_job(job),
          m_edits(storedEditsOf(prediction, options.recordClusters, job)) {
        m_result.changedNodes = m_edits.topLevel.changedNodes();
        for (const auto& [function, variants] : m_edits.functions) {
            for (const auto& [name, edit] : variants) {
                m_result.changedNodes += edit.changedNodes();
                m_result.copiedFunctions += name == function ? 0 : 1;
            }
        }
        warnOf({codes::editMatchesNothing, codes::paintLost});
        if (prediction.failure) {
            m_result.warnings.push_back(
                concat("TensorFlow will not run this model: ", split(prediction.failure->message, '\n').front()));
        }
        if (options.recordClusters) {
            m_result.warnings.emplace_back("TensorFlow would compile the recorded clusters as they stand, without "
                                           "checking them, so use this file only for viewing.");
        }
    }

    ExportResult writeFolder(const fs::path& folder) {
        const bool isText = m_model.format == formatName(MessageKind::SavedModel, true);
        const std::string message = serialize({MessageKind::SavedModel, isText, signatureOf(m_prediction)});
        writeSavedModel(m_model, m_stored, {message, isText, m_edits.empty()}, folder, m_job);
        warnOf({codes::missingVariables, codes::missingAsset});
        if (m_stored.signatures.empty() && !m_prediction.entry.targets.empty()) {
            m_result.warnings.push_back(
                concat("A signature only fetches tensors, so it leaves out ",
                       counted(m_prediction.entry.targets.size(), "node"),
                       " that the prediction runs for their effects; its clusters may differ."));
        }
        if (!m_model.checkpoint && m_stored.message->kind == MessageKind::GraphDef && hasVariables(m_stored.graph)) {
            m_result.warnings.emplace_back("The graph came without values for its variables, so the export has none.");
        }
        return m_result;
    }

    ExportResult writeOneFile(const fs::path& path) {
        const std::string extension = contentExtension(path);
        // Loaders take whatever has this name for a SavedModel.
        const MessageKind kind = extension == ".meta"                                 ? MessageKind::MetaGraph
                                 : withoutExtension(path).filename() == "saved_model" ? MessageKind::SavedModel
                                                                                      : MessageKind::GraphDef;
        const bool isLoaded = isLoadedWithItsFolder(path);
        if (isLoaded) {
            refuseOtherVariables(path.parent_path());
        }
        const std::string content = serialize({kind, extension == ".pbtxt", signatureOf(m_prediction)});
        Replacement together;
        if (m_model.checkpoint && kind == MessageKind::MetaGraph) {
            placeCheckpoint(withoutExtension(path), together);
        }
        together.add(path, [&](const fs::path& fresh) {
            writeFile(fresh, extensionOf(path) == ".gz" ? gzip(content) : content);
        });
        together.commit();
        if (isLoaded && !(m_edits.empty() && wouldOverwriteInput(m_model, path))) {
            std::error_code absent;
            fs::remove(path.parent_path() / "fingerprint.pb", absent);
        }
        if (kind == MessageKind::GraphDef && !m_stored.signatures.empty()) {
            m_result.warnings.emplace_back("A GraphDef has no signatures and is run by a session, so its clusters may "
                                           "differ from those predicted for the model.");
        }
        if (m_model.checkpoint && kind != MessageKind::MetaGraph && hasVariables(m_stored.graph) &&
            !wouldOverwriteInput(m_model, path)) {
            m_result.warnings.emplace_back(
                "This file holds no values of variables; export to a folder for a SavedModel that does.");
        }
        return m_result;
    }

private:
    void warnOf(std::initializer_list<Code> wanted) {
        constexpr std::size_t mostWarnings = 10;
        for (const Notice& notice : m_prediction.notices) {
            if (std::ranges::count(wanted, notice.code) > 0 && m_result.warnings.size() < mostWarnings) {
                m_result.warnings.push_back(notice.message);
            }
        }
    }

    std::string serialize(const MessageRequest& request) {
        m_job.report("Writing");
        m_result.format = formatName(request.kind, request.asText);
        WrittenMessage written = writeMessage(m_stored, m_edits, request);
        if (written.lostFields > 0) {
            m_result.warnings.push_back(concat(counted(written.lostFields, "unknown field"), " had to be left out; ",
                                               request.asText ? "a binary" : "a text", " export keeps them."));
        }
        return std::move(written.content);
    }

    /// An index holds the checksum of every value, so equal indexes stand for equal checkpoints.
    [[nodiscard]] bool isOwnIndex(const fs::path& index) const {
        const fs::path own = m_model.checkpoint ? m_model.checkpoint->files().front() : fs::path();
        return isFile(own) && readFile(index) == readFile(own);
    }

    void refuseOtherVariables(const fs::path& folder) const {
        const fs::path index = folder / "variables" / "variables.index";
        const bool isOwnFolder =
            !m_model.savedModelFolder.empty() && isWithin(index, m_model.savedModelFolder / "variables");
        if (isFile(index) && !isOwnFolder && !isOwnIndex(index)) {
            throw fileError(index.parent_path(),
                            "these variables are another model's, and would not fit the exported graph; "
                            "to replace that model, export to its folder");
        }
    }

    /// Weights are never replaced: the user named only the graph's file.
    void placeCheckpoint(const fs::path& prefix, Replacement& together) {
        const fs::path index = concat(prefix.native(), ".index");
        if (!isFile(index)) {
            copyCheckpoint(*m_model.checkpoint, prefix, together, m_job);
            checkBelongingsAreIntact(m_model, m_stored);
        } else if (!isOwnIndex(index)) {
            m_result.warnings.push_back(concat("Another checkpoint, ", prefix.native(),
                                               ", lies beside the export and was left as it is. The model's own is ",
                                               m_model.checkpoint->prefix().native(), '.'));
        }
    }

    const Prediction& m_prediction;
    const Model& m_model;
    const StoredGraph& m_stored;
    const Job& m_job;
    GraphEdits m_edits;
    ExportResult m_result;
};

} // namespace

bool isModelExportPath(const fs::path& path) {
    return !path.empty() && (namesFolder(path) || extensionOf(path) == ".py" ||
                             isOneOf(contentExtension(path), {".pb", ".pbtxt", ".meta"}));
}

bool wouldOverwriteInput(const Model& model, const fs::path& path) {
    std::vector<fs::path> inputs = model.files;
    if (model.checkpoint) {
        std::ranges::copy(model.checkpoint->files(), std::back_inserter(inputs));
    }
    const auto holdsPath = [&](std::string_view part) {
        return !model.savedModelFolder.empty() && isWithin(path, model.savedModelFolder / part);
    };
    return std::ranges::any_of(inputs, [&](const fs::path& input) { return isWithin(input, path); }) ||
           std::ranges::any_of(savedModelParts, holdsPath) || holdsPath("fingerprint.pb") ||
           (!model.savedModelFolder.empty() && isWithin(model.savedModelFolder, path));
}

void refuseToOverwriteInput(const Model& model, const fs::path& path) {
    if (wouldOverwriteInput(model, path)) {
        throw Error(Error::Kind::Usage, concat(path.native(), ": the model was read from here; choose another name, "
                                                              "or pass --overwrite to replace it"));
    }
}

ExportResult exportModel(const Prediction& prediction, const fs::path& path, const ExportOptions& options,
                         const Job& job) {
    if (!isModelExportPath(path)) {
        throw Error(Error::Kind::Usage,
                    concat(path.native(), ": a model is exported as .pb, .pbtxt, .meta, .py or a folder"));
    }
    if (!options.overwriteInput) {
        refuseToOverwriteInput(*prediction.model, path);
        if (const std::string& ops = prediction.project.settings.opsFile; !ops.empty() && isWithin(ops, path)) {
            throw Error(Error::Kind::Usage,
                        concat(path.native(), ": the custom ops were read from here; choose another "
                                              "name, or pass --overwrite to replace them"));
        }
    }
    job.report("Exporting");
    if (namesFolder(path)) {
        return ModelExporter(prediction, options, job).writeFolder(path);
    }
    if (extensionOf(path) != ".py") {
        return ModelExporter(prediction, options, job).writeOneFile(path);
    }
    ExportResult result{.format = "python"};
    writeFileAtomically(path, pythonScript(prediction, &result.warnings));
    return result;
}

} // namespace jitscope
