#pragma once

#include "engine/graph/basics/job.h"
#include "engine/graph/basics/notice.h"
#include "engine/graph/graph.h"

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace jitscope {

class Checkpoint;
/// The file's own message, kept so that an export changes nothing but the user's edits.
class StoredMessage;

/// One input or output of a signature.
struct SignatureTensor {
    std::string key;
    /// A tensor of the top-level graph.
    std::string tensor;
    DataType type = DataType::Invalid;
    Shape shape;
};

struct Signature {
    std::string name;
    /// Sorted by key.
    std::vector<SignatureTensor> inputs;
    std::vector<SignatureTensor> outputs;
};

/// A file that a tensor of the top-level graph names when the model is loaded, such as a vocabulary.
struct Asset {
    std::string tensor;
    std::filesystem::path file;
};

/// One of the graphs in a file, as stored.
struct StoredGraph {
    /// Tells it from the file's other graphs: its tags, or where in a log or a dump folder it is.
    std::string label;
    GraphOf<StoredId> graph;
    int producer = 0;
    std::vector<Signature> signatures;
    /// Saved by TensorFlow 2 with its Python objects, so tf.saved_model.load calls its functions directly.
    bool hasObjectGraph = false;
    /// The node that restores the variables and the tensor to feed it the checkpoint's prefix; empty without a saver.
    std::string restoreNode;
    std::string checkpointPrefixTensor;
    /// To run once after restoring.
    std::vector<std::string> initNodes;
    std::vector<Asset> assets;
    /// Ops that are neither TensorFlow's, nor functions, nor in ReadOptions::opsFile. Sorted.
    std::vector<std::string> unknownOps;
    /// A MetaGraph's tags and the TensorFlow release that wrote it.
    std::vector<std::string> tags;
    std::string tensorflowVersion;
    /// In a dump folder, the graph that records this one's clusters; empty if there is none.
    std::string recordedLabel;
    /// What is imperfect about it, with ids of `graph`.
    std::vector<NoticeAbout<StoredId>> notices;
    std::shared_ptr<const StoredMessage> message;
};

/// A model file as stored. Immutable, and shared between threads.
struct Model {
    std::filesystem::path path;
    /// "graphdef", "metagraph" or "saved_model", each perhaps with "_text", or "events".
    std::string format;
    /// Never empty. The one that users most likely mean comes first.
    std::vector<StoredGraph> graphs;
    /// Null without variables.
    std::shared_ptr<const Checkpoint> checkpoint;
    /// The files that the graphs came from.
    std::vector<std::filesystem::path> files;
    /// Empty unless it is a SavedModel.
    std::filesystem::path savedModelFolder;
    double readSeconds = 0;
};

struct ReadOptions {
    /// An OpList of custom ops; may be empty.
    std::filesystem::path opsFile;
};

/// Reads a file or a folder, recognised by its content. Throws a File error that names it and the cause.
std::shared_ptr<const Model> readModel(const std::filesystem::path& path, const ReadOptions& options = {},
                                       const Job& job = {});

/// A GraphDef in text form, without a file.
std::shared_ptr<const Model> parseModel(std::string_view graphDefText, const ReadOptions& options = {});

/// Whether a top-level graph needs values that it does not hold.
bool hasVariables(const Graph& graph);

/// The graph with that label, or the first for an empty label. Throws a Usage error that lists the labels.
const StoredGraph& chooseGraph(const Model& model, std::string_view label);

} // namespace jitscope
