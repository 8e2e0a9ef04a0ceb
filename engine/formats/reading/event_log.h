#pragma once

#include "engine/formats/stored_message.h"
#include "engine/graph/basics/job.h"

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

/// TensorBoard's event files.
namespace jitscope {

struct LoggedGraph {
    /// Where in its event it was.
    std::string label;
    MessageKind kind = MessageKind::GraphDef;
    /// Not yet inspected.
    Bytes bytes;
};

struct EventLog {
    /// In file order, each once.
    std::vector<LoggedGraph> graphs;
    /// Why reading stopped early, if it did. A log that is still being written ends in the middle of a record.
    std::string flaw;
    /// It has Keras's diagram of layers, which is no graph of ops.
    bool hasKerasDiagram = false;
};

bool startsLikeEventLog(std::string_view start);

/// Reads record by record, so a log may have any size. Throws a File error when the file cannot be read.
/// `unpackedBytes` is as for gunzip().
EventLog readEventLog(const std::filesystem::path& path, const Job& job, std::size_t* unpackedBytes = nullptr);

} // namespace jitscope
