#include "engine/formats/reading/debug_info.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/stored_message.h"
#include "engine/formats/wire/fields.h"
#include "engine/formats/wire/value_decoder.h"
#include "engine/graph/basics/text.h"

#include <jitscope/graph.pb.h>

#include <algorithm>
#include <unordered_map>

namespace jitscope {

/// Older releases store a stack for each node; newer ones share stacks and frames by number.
class DebugIndex {
public:
    explicit DebugIndex(std::string_view bytes) {
        parseInto(m_info, bytes);
        for (const auto& entry : m_info.frames_by_id()) {
            m_frames.emplace(entry.key(), &entry.value());
        }
        std::unordered_map<std::uint64_t, const Trace*> tracesById;
        for (const auto& entry : m_info.traces_by_id()) {
            tracesById.emplace(entry.key(), &entry.value());
        }
        for (const auto& entry : m_info.name_to_trace_id()) {
            if (const auto found = tracesById.find(entry.value()); found != tracesById.end()) {
                m_traces.emplace(entry.key(), found->second);
            }
        }
        for (const auto& entry : m_info.traces()) {
            m_traces.emplace(entry.key(), &entry.value());
        }
    }

    [[nodiscard]] std::vector<SourceFrame> framesOf(std::string_view key) const {
        std::vector<SourceFrame> frames;
        const auto found = m_traces.find(key);
        if (found == m_traces.end()) {
            return frames;
        }
        for (const Frame& frame : found->second->file_line_cols()) {
            frames.push_back(decode(frame));
        }
        for (const std::uint64_t id : found->second->frame_id()) {
            if (const auto frame = m_frames.find(id); frame != m_frames.end()) {
                frames.push_back(decode(*frame->second));
            }
        }
        return frames;
    }

private:
    using Frame = proto::GraphDebugInfo::FileLineCol;
    using Trace = proto::GraphDebugInfo::StackTrace;

    [[nodiscard]] SourceFrame decode(const Frame& frame) const {
        const bool hasFile = frame.file_index() >= 0 && frame.file_index() < m_info.files_size();
        return {hasFile ? m_info.files(frame.file_index()) : "", frame.line(), frame.func(), frame.code()};
    }

    proto::GraphDebugInfo m_info;
    std::unordered_map<std::uint64_t, const Frame*> m_frames;
    std::unordered_map<std::string_view, const Trace*> m_traces;
};

namespace {

std::string debugInfoOf(const StoredMessage& message) {
    if (isFile(message.debugInfoFile)) {
        try {
            return readFile(message.debugInfoFile);
        } catch (const Error&) {
            // Stacks only add to an answer, so an unreadable file is as good as none.
            return {};
        }
    }
    return std::string(wire::child(message.graphDef, proto::GraphDef::kDebugInfoFieldNumber));
}

} // namespace

bool SourceFrame::isUserCode() const {
    const auto has = [&](std::string_view part) { return file.find(part) != std::string::npos; };
    return !file.empty() && !file.starts_with("<frozen") && !has("site-packages") && !has("dist-packages") &&
           !has("tensorflow/python/") && !has("keras/src/") && !has("/lib/python") && !has("__autograph_generated");
}

std::vector<SourceFrame> sourceFramesOf(const StoredGraph& stored, std::string_view function, std::string_view node) {
    if (!stored.message) {
        return {};
    }
    const StoredMessage& message = *stored.message;
    std::call_once(message.debugIndexOnce,
                   [&] { message.debugIndex = std::make_shared<const DebugIndex>(debugInfoOf(message)); });
    std::vector<SourceFrame> frames = message.debugIndex->framesOf(concat(node, '@', function));
    return frames.empty() && function.empty() ? message.debugIndex->framesOf(node) : frames;
}

} // namespace jitscope
