#include "engine/exports/export_model.h"

#include "engine/exports/python_script.h"
#include "engine/exports/saved_model_folder.h"
#include "engine/exports/stored_edits.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/notice_codes.h"
#include "engine/formats/reading/message_reader.h"
#include "engine/formats/reading/model_source.h"
#include "engine/formats/writing/message_writer.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "engine/predict/anchors/following.h"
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
    const GraphOf<StoredId>& graph = prediction.stored->graph;
    const NameIndex names(graph);
    const auto convert = [&](const Entry::Tensor& tensor) {
        const TensorName name = TensorName::parse(tensor.tensor);
        const StoredId node = names.find(name.node);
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
          m_rules(outputRulesFor(m_model, prediction.project, options.overwrite, options.inputs)),
          m_edits(storedEditsOf(prediction, options.recordClusters, job)) {
        m_result.changedNodes = m_edits.topLevel.changedNodes();
        for (const auto& [function, variants] : m_edits.functions) {
            for (const auto& [name, edit] : variants) {
                m_result.changedNodes += edit.changedNodes();
                m_result.copiedFunctions += name == function ? 0 : 1;
            }
        }
        warnOf({codes::editMatchesNothing, codes::editsFollowed, codes::paintLost, codes::partlyRead});
        if (options.recordClusters) {
            m_result.warnings.emplace_back("TensorFlow would compile the recorded clusters as they stand, without "
                                           "checking them, so use this file only for viewing.");
        }
    }

    ExportResult writeFolder(const fs::path& folder) {
        const bool isText = m_model.format == formatName(MessageKind::SavedModel, true);
        const std::string message = serialize({MessageKind::SavedModel, isText, signatureOf(m_prediction)});
        writeSavedModel(m_model, m_stored, {message, isText, m_edits.empty()}, folder, m_rules, m_job);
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
        const bool isText = extension == ".pbtxt";
        std::string content = serialize({kind, isText, signatureOf(m_prediction)});
        if (extensionOf(path) == ".gz") {
            content = gzip(content);
        }
        const bool isInPlace = !m_model.files.empty() && isWithin(m_model.files.front(), path);
        if (kind == MessageKind::MetaGraph) {
            writeMetaGraph(m_model, m_stored, content, path, m_rules, m_job);
            warnOf({codes::missingVariables});
        } else if (isLoadedWithItsFolder(path)) {
            writeSavedModelMessage(m_model, {content, isText, m_edits.empty()}, path, m_rules);
        } else {
            writeOutput(path, content, m_rules);
        }
        if (!m_stored.assets.empty() && kind == MessageKind::MetaGraph && !isInPlace) {
            m_result.warnings.emplace_back(
                "The assets are not copied; export to a folder for a SavedModel that has them.");
        }
        if (kind == MessageKind::GraphDef && !m_stored.signatures.empty()) {
            m_result.warnings.emplace_back("A GraphDef has no signatures and is run by a session, so its clusters may "
                                           "differ from those predicted for the model.");
        }
        if (m_model.checkpoint && kind != MessageKind::MetaGraph && hasVariables(m_stored.graph) && !isInPlace) {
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

    const Prediction& m_prediction;
    const Model& m_model;
    const StoredGraph& m_stored;
    const Job& m_job;
    OutputRules m_rules;
    GraphEdits m_edits;
    ExportResult m_result;
};

} // namespace

bool isModelExportPath(const fs::path& path) {
    return !path.empty() && (namesFolder(path) || extensionOf(path) == ".py" ||
                             isOneOf(contentExtension(path), {".pb", ".pbtxt", ".meta"}));
}

OutputRules outputRulesFor(const Model& model, const Project& project, bool overwrite,
                           const std::vector<fs::path>& otherInputs) {
    OutputRules rules{.overwrite = overwrite, .inputs = model.files, .sources = model.files};
    if (model.checkpoint) {
        std::ranges::copy(model.checkpoint->files(), std::back_inserter(rules.inputs));
    }
    if (!model.savedModelFolder.empty()) {
        for (const std::string_view part : savedModelParts) {
            rules.inputs.push_back(model.savedModelFolder / part);
        }
        rules.inputs.push_back(model.savedModelFolder / fingerprintName);
    }
    if (!project.settings.opsFile.empty()) {
        rules.inputs.emplace_back(project.settings.opsFile);
    }
    std::ranges::copy_if(otherInputs, std::back_inserter(rules.inputs), isFile);
    std::erase_if(rules.inputs, [](const fs::path& input) { return !isFile(input) && !isFolder(input); });
    return rules;
}

ExportResult exportModel(const Prediction& prediction, const fs::path& path, const ExportOptions& options,
                         const Job& job) {
    if (!isModelExportPath(path)) {
        throw Error(Error::Kind::Usage,
                    concat(path.native(), ": a model is exported as .pb, .pbtxt, .meta, .py or a folder"));
    }
    job.report("Exporting");
    if (namesFolder(path)) {
        return ModelExporter(prediction, options, job).writeFolder(path);
    }
    if (extensionOf(path) != ".py") {
        return ModelExporter(prediction, options, job).writeOneFile(path);
    }
    ExportResult result{.format = "python"};
    writeOutput(path, pythonScript(prediction, &result.warnings),
                outputRulesFor(*prediction.model, prediction.project, options.overwrite, options.inputs));
    return result;
}

} // namespace jitscope
