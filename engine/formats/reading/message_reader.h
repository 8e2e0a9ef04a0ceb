#pragma once

#include "engine/formats/model.h"
#include "engine/formats/stored_message.h"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// GraphDefs, MetaGraphs and SavedModels, told apart by their content. Failures are File errors that name `path`.
namespace jitscope {

/// Of a SavedModel, a log or a folder. Logs and folders give their first graphs and say so.
inline constexpr std::size_t maxGraphs = 64;

/// A sound message in the binary format.
struct Message {
    Bytes bytes;
    MessageKind kind = MessageKind::GraphDef;
    bool wasText = false;
    std::size_t unknownFields = 0;
    std::string firstUnknown;

    /// As Model::format.
    [[nodiscard]] std::string format() const;
};

std::string_view schemaNameOf(MessageKind kind);
std::string formatName(MessageKind kind, bool isText);

/// What the first bytes of a binary message show it to be.
std::optional<MessageKind> binaryKindOf(std::string_view start);

Message parseMessage(std::string content, const std::filesystem::path& path, const Job& job);
Message parseBinaryMessage(Bytes bytes, MessageKind kind, const std::filesystem::path& path);
Message parseTextMessage(std::string_view text, MessageKind kind, const std::filesystem::path& path, const Job& job);

/// The graph that is served comes first. `debugInfoFile` may be empty.
std::vector<StoredGraph> graphsOf(const Message& message, const std::filesystem::path& path,
                                  const std::vector<OpDef>& customOps, const Job& job,
                                  const std::filesystem::path& debugInfoFile = {});

/// An OpList file, as text or binary.
std::vector<OpDef> readOpList(const std::filesystem::path& path);

} // namespace jitscope
