#include "engine/formats/reading/message_reader.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/disk/text_encoding.h"
#include "engine/formats/notice_codes.h"
#include "engine/formats/reading/graph_decoder.h"
#include "engine/formats/wire/text_format.h"
#include "engine/formats/wire/text_scanner.h"
#include "engine/graph/basics/text.h"

#include <jitscope/saved_model.pb.h>

#include <algorithm>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view notAGraph =
    "this is not a TensorFlow graph (a GraphDef, MetaGraph, SavedModel or event file)";

bool isIdentifier(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) { return c > ' ' && c < 0x7F; });
}

/// Most bytes parse as some message, so it takes a node with an op, or a named function, to make a graph.
bool startsLikeGraph(std::string_view bytes) {
    const std::string_view node = wire::child(bytes, proto::GraphDef::kNodeFieldNumber);
    const std::string_view function = wire::child(wire::child(bytes, proto::GraphDef::kLibraryFieldNumber),
                                                  proto::FunctionDefLibrary::kFunctionFieldNumber);
    const std::string_view signature = wire::child(function, proto::FunctionDef::kSignatureFieldNumber);
    return isIdentifier(wire::child(node, proto::NodeDef::kOpFieldNumber)) ||
           (node.empty() && isIdentifier(wire::child(signature, proto::OpDef::kNameFieldNumber)));
}

bool startsLikeMetaGraph(std::string_view bytes) {
    using Info = proto::MetaGraphDef::MetaInfoDef;
    const std::string_view ops =
        wire::child(wire::child(bytes, proto::MetaGraphDef::kMetaInfoDefFieldNumber), Info::kStrippedOpListFieldNumber);
    return startsLikeGraph(wire::child(bytes, proto::MetaGraphDef::kGraphDefFieldNumber)) ||
           isIdentifier(wire::child(wire::child(ops, proto::OpList::kOpFieldNumber), proto::OpDef::kNameFieldNumber));
}

std::optional<MessageKind> textKindOf(std::string_view firstField) {
    for (const MessageKind kind : {MessageKind::GraphDef, MessageKind::MetaGraph, MessageKind::SavedModel}) {
        if (wire::schemaOf(schemaNameOf(kind)).find(firstField) != nullptr) {
            return kind;
        }
    }
    return std::nullopt;
}

wire::Transcoded transcode(std::string_view schema, std::string_view text, const fs::path& path, const Job& job) {
    try {
        return wire::parseText(wire::schemaOf(schema), text, job);
    } catch (const wire::SyntaxError& error) {
        throw fileError(path, error.what());
    }
}

/// TensorFlow dumps a function as a FunctionDef on its own.
Message parseLoneFunction(std::string_view text, const fs::path& path, const Job& job) {
    wire::Transcoded function = transcode("FunctionDef", text, path, job);
    std::string library;
    std::string graph;
    wire::appendDelimited(library, proto::FunctionDefLibrary::kFunctionFieldNumber, function.output);
    wire::appendDelimited(graph, proto::GraphDef::kLibraryFieldNumber, library);
    return {Bytes::owning(std::move(graph)), MessageKind::GraphDef, true, function.unknownFields,
            std::move(function.firstUnknown)};
}

Message parseAnyText(std::string_view text, const fs::path& path, const Job& job) {
    wire::TextScanner scanner(text);
    if (scanner.atEnd()) {
        throw fileError(path, "the file is empty but for spaces and comments");
    }
    const std::string_view firstField = scanner.takeWord();
    if (const auto kind = textKindOf(firstField)) {
        return parseTextMessage(text, *kind, path, job);
    }
    if (firstField == "signature") {
        return parseLoneFunction(text, path, job);
    }
    // The first field may be a newer TensorFlow's, or a slip of the hand in what is a graph further down.
    for (const auto& [mark, kind] :
         {std::pair("\nmeta_graphs {", MessageKind::SavedModel), std::pair("\ngraph_def {", MessageKind::MetaGraph),
          std::pair("\nnode {", MessageKind::GraphDef)}) {
        if (text.find(mark) != std::string_view::npos) {
            return parseTextMessage(text, kind, path, job);
        }
    }
    const std::size_t start = wire::TextScanner(text).position();
    throw fileError(path, concat(scanner.locate(start), ": ", notAGraph, "; its text starts with '",
                                 printable(trimmed(split(text.substr(start, 30), '\n').front())), "'"));
}

StoredGraph graphOf(const Message& message, std::string_view part, const std::vector<OpDef>& customOps, const Job& job,
                    const fs::path& debugInfoFile) {
    auto stored = std::make_shared<StoredMessage>();
    stored->whole = message.bytes;
    stored->kind = message.kind;
    stored->metaGraph = message.kind == MessageKind::GraphDef ? "" : part;
    stored->graphDef =
        message.kind == MessageKind::GraphDef ? part : wire::child(part, proto::MetaGraphDef::kGraphDefFieldNumber);
    stored->hasVerbatimText = message.wasText && message.unknownFields > 0;
    stored->debugInfoFile = debugInfoFile;

    StoredGraph graph = decodeGraph(std::move(stored), customOps, job);
    graph.label = graph.tags.empty() ? "graph" : join(graph.tags, ",");
    if (message.unknownFields > 0) {
        graph.notices.push_back(
            {.code = codes::unknownFields,
             .message =
                 concat("TensorFlow 2.19 does not know ", counted(message.unknownFields, "field"),
                        " of the file, starting with ", message.firstUnknown, ". Such fields are kept but not read.")});
    }
    return graph;
}

} // namespace

std::string Message::format() const { return formatName(kind, wasText); }

std::string_view schemaNameOf(MessageKind kind) {
    return kind == MessageKind::GraphDef ? "GraphDef" : kind == MessageKind::MetaGraph ? "MetaGraphDef" : "SavedModel";
}

std::string formatName(MessageKind kind, bool isText) {
    return concat(kind == MessageKind::GraphDef    ? "graphdef"
                  : kind == MessageKind::MetaGraph ? "metagraph"
                                                   : "saved_model",
                  isText ? "_text" : "");
}

std::optional<MessageKind> binaryKindOf(std::string_view start) {
    if (startsLikeGraph(start)) {
        return MessageKind::GraphDef;
    }
    if (startsLikeMetaGraph(wire::child(start, proto::SavedModel::kMetaGraphsFieldNumber))) {
        return MessageKind::SavedModel;
    }
    return startsLikeMetaGraph(start) ? std::optional(MessageKind::MetaGraph) : std::nullopt;
}

Message parseMessage(std::string content, const fs::path& path, const Job& job) {
    if (content.empty()) {
        throw fileError(path, "the file is empty");
    }
    const bool isText = looksLikeText(content);
    if (const auto kind = isText ? std::nullopt : binaryKindOf(content)) {
        return parseBinaryMessage(Bytes::owning(std::move(content)), *kind, path);
    }
    // Text may have raw control characters in its strings.
    if (isText || textKindOf(wire::TextScanner(content).takeWord())) {
        return parseAnyText(decodeText(std::move(content)), path, job);
    }
    refuseUnmarkedWideText(content, path);
    throw fileError(path, concat(notAGraph, ", or its start is damaged"));
}

Message parseBinaryMessage(Bytes bytes, MessageKind kind, const fs::path& path) {
    using Flaw = wire::Inspection::Flaw;
    const std::string_view name = schemaNameOf(kind);
    wire::Inspection inspection = wire::inspect(wire::schemaOf(name), bytes.view);
    if (inspection.flaw == Flaw::TooDeep) {
        throw fileError(path, concat("the ", name, " is nested more than ", wire::maxNesting, " levels deep"));
    }
    if (inspection.flaw == Flaw::Truncated) {
        throw fileError(path, concat("the ", name, " is truncated after ", counted(bytes.view.size(), "byte"),
                                     "; copy or download it again"));
    }
    if (inspection.flaw == Flaw::Malformed) {
        throw fileError(path, concat("the ", name, " is damaged; copy or download it again, as a binary file"));
    }
    return {std::move(bytes), kind, false, inspection.unknownFields, std::move(inspection.firstUnknown)};
}

Message parseTextMessage(std::string_view text, MessageKind kind, const fs::path& path, const Job& job) {
    wire::Transcoded parsed = transcode(schemaNameOf(kind), text, path, job);
    return {Bytes::owning(std::move(parsed.output)), kind, true, parsed.unknownFields, std::move(parsed.firstUnknown)};
}

std::vector<StoredGraph> graphsOf(const Message& message, const fs::path& path, const std::vector<OpDef>& customOps,
                                  const Job& job, const fs::path& debugInfoFile) {
    std::vector<std::string_view> parts;
    if (message.kind == MessageKind::SavedModel) {
        wire::forEach(message.bytes.view, proto::SavedModel::kMetaGraphsFieldNumber,
                      [&](std::string_view part) { parts.push_back(part); });
    } else {
        parts.push_back(message.bytes.view);
    }
    if (parts.size() > maxGraphs) {
        throw fileError(path, concat("the SavedModel is past the limit of ", counted(maxGraphs, "graph")));
    }
    std::vector<StoredGraph> graphs;
    try {
        for (const std::string_view part : parts) {
            graphs.push_back(graphOf(message, part, customOps, job, debugInfoFile));
        }
    } catch (const Error& error) {
        throw fileError(path, error.what());
    }
    std::ranges::stable_sort(graphs, {}, [](const StoredGraph& graph) {
        return std::pair(std::ranges::count(graph.tags, "serve") == 0, graph.tags.size());
    });
    return graphs;
}

std::vector<OpDef> readOpList(const fs::path& path) {
    std::string content = readUnpacked(path);
    refuseUnmarkedWideText(content, path);
    if (looksLikeText(content)) {
        content = transcode("OpList", decodeText(std::move(content)), path, {}).output;
    } else if (wire::inspect(wire::schemaOf("OpList"), content).flaw != wire::Inspection::Flaw::None) {
        content.clear();
    }
    std::vector<OpDef> ops = decodeOpList(content);
    if (ops.empty() || !std::ranges::all_of(ops, isIdentifier, &OpDef::name)) {
        throw fileError(path, "this is not an OpList, whose entries look like op { name: \"MyOp\" ... }");
    }
    return ops;
}

} // namespace jitscope
