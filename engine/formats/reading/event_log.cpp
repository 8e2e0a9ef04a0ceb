#include "engine/formats/reading/event_log.h"

#include "engine/formats/disk/crc32c.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/reading/message_reader.h"
#include "engine/formats/wire/fields.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {
namespace {

/// A record is its length and that length's checksum, then its data and the data's checksum.
constexpr std::size_t headerBytes = 12;
constexpr std::size_t checksumBytes = 4;

/// The fields that lead from an Event to a graph. Nothing else of these messages is read.
namespace field {
constexpr int eventGraphDef = 4;
constexpr int eventSummary = 5;
constexpr int eventTaggedRun = 8;
constexpr int eventMetaGraphDef = 9;
constexpr int taggedRunTag = 1;
constexpr int taggedRunMetadata = 2;
constexpr int summaryValue = 1;
constexpr int valueTag = 1;
constexpr int valueTensor = 8;
constexpr int valueMetadata = 9;
constexpr int metadataPlugin = 1;
constexpr int pluginName = 1;
constexpr int tensorString = 8;
constexpr int runPartitions = 3;
constexpr int runFunctions = 4;
constexpr int functionPartitions = 1;
constexpr int functionBefore = 2;
constexpr int functionAfter = 3;
} // namespace field

bool endsWithItsChecksum(std::string_view bytes) {
    std::string_view checksum = bytes.substr(bytes.size() - checksumBytes);
    return wire::takeFixed(checksum, checksumBytes) == maskedCrc(crc32c(bytes.substr(0, bytes.size() - checksumBytes)));
}

/// A window that slides over a file.
class RecordSource {
public:
    RecordSource(const std::filesystem::path& path, const Job& job, std::size_t* unpackedBytes)
        : m_file(path), m_size(m_file.size()) {
        if (const std::string start = m_file.readUpTo(0, headerBytes); isGzipped(start) && !startsLikeEventLog(start)) {
            m_window = readUnpacked(path, job, unpackedBytes);
            m_size = m_window.size();
        }
    }

    [[nodiscard]] std::uint64_t size() const { return m_size; }

    /// Valid until the next call. Offsets only grow, and the bytes must exist.
    std::string_view at(std::uint64_t offset, std::size_t count) {
        constexpr std::size_t leastRead = std::size_t{1} << 20U;
        if (offset + count > m_start + m_window.size()) {
            m_window = m_file.readUpTo(offset, std::max(count, leastRead));
            m_start = offset;
        }
        return std::string_view(m_window).substr(offset - m_start, count);
    }

private:
    InputFile m_file;
    std::uint64_t m_size;
    std::uint64_t m_start = 0;
    std::string m_window;
};

void addGraph(EventLog& log, std::string label, MessageKind kind, std::string_view bytes) {
    const auto isSame = [&](const LoggedGraph& graph) { return graph.bytes.view == bytes; };
    if (bytes.empty() || std::ranges::any_of(log.graphs, isSame)) {
        return;
    }
    if (log.graphs.size() == maxGraphs) {
        log.flaw = concat("it has more than ", counted(maxGraphs, "graph"));
    } else {
        log.graphs.push_back({std::move(label), kind, Bytes::owning(std::string(bytes))});
    }
}

void addRun(EventLog& log, std::string_view tag, std::string_view run) {
    const auto addEach = [&](std::string_view message, int number, std::string_view stage) {
        wire::forEach(message, number,
                      [&](std::string_view graph) { addGraph(log, concat(tag, stage), MessageKind::GraphDef, graph); });
    };
    wire::forEach(run, field::runFunctions, [&](std::string_view function) {
        addEach(function, field::functionBefore, "");
        addEach(function, field::functionAfter, " optimized");
        addEach(function, field::functionPartitions, " partition");
    });
    addEach(run, field::runPartitions, " partition");
}

void addEvent(EventLog& log, std::string_view event) {
    addGraph(log, "graph_def", MessageKind::GraphDef, wire::child(event, field::eventGraphDef));
    addGraph(log, "meta_graph_def", MessageKind::MetaGraph, wire::child(event, field::eventMetaGraphDef));
    const std::string_view run = wire::child(event, field::eventTaggedRun);
    addRun(log, wire::child(run, field::taggedRunTag), wire::child(run, field::taggedRunMetadata));
    wire::forEach(wire::child(event, field::eventSummary), field::summaryValue, [&](std::string_view value) {
        const std::string_view plugin = wire::child(
            wire::child(wire::child(value, field::valueMetadata), field::metadataPlugin), field::pluginName);
        log.hasKerasDiagram |= plugin == "graph_keras_model";
        if (plugin.starts_with("graph_run_metadata")) {
            addRun(log, wire::child(value, field::valueTag),
                   wire::child(wire::child(value, field::valueTensor), field::tensorString));
        }
    });
}

} // namespace

bool startsLikeEventLog(std::string_view start) {
    return start.size() >= headerBytes && endsWithItsChecksum(start.substr(0, headerBytes));
}

EventLog readEventLog(const std::filesystem::path& path, const Job& job, std::size_t* unpackedBytes) {
    RecordSource source(path, job, unpackedBytes);
    EventLog log;
    for (std::uint64_t offset = 0; offset < source.size() && log.flaw.empty();) {
        job.throwIfStopped();
        const std::uint64_t left = source.size() - offset;
        std::string_view header = source.at(offset, std::min<std::uint64_t>(left, headerBytes));
        const bool soundHeader = startsLikeEventLog(header);
        const std::uint64_t length = wire::takeFixed(header, 8).value_or(0);
        if (left < headerBytes + checksumBytes || (soundHeader && length > left - headerBytes - checksumBytes)) {
            log.flaw = concat("it is truncated in the record at byte ", offset);
            break;
        }
        const std::string_view data =
            soundHeader && length <= maxFileBytes ? source.at(offset + headerBytes, length + checksumBytes) : "";
        if (data.empty() || !endsWithItsChecksum(data)) {
            log.flaw = concat("the record at byte ", offset, " is damaged");
            break;
        }
        addEvent(log, data.substr(0, length));
        offset += headerBytes + data.size();
    }
    return log;
}

} // namespace jitscope
