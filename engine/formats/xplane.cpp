#include "engine/formats/xplane.h"

#include "engine/formats/wire/fields.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace jitscope {
namespace {

// Field numbers of XSpace and the messages in it.
constexpr int spacePlanes = 1;
constexpr int planeName = 2;
constexpr int planeLines = 3;
constexpr int planeEventKinds = 4;
constexpr int planeStatKinds = 5;
constexpr int entryKey = 1;
constexpr int entryValue = 2;
constexpr int kindName = 2;
constexpr int lineStartNanoseconds = 3;
constexpr int lineEvents = 4;
constexpr int eventKind = 1;
constexpr int eventOffsetPicoseconds = 2;
constexpr int eventPicoseconds = 3;
constexpr int eventStats = 4;
constexpr int statKind = 1;
constexpr int statText = 5;
constexpr int statSharedText = 7;

using Names = std::unordered_map<std::uint64_t, std::string_view>;

std::uint64_t numberIn(std::string_view message, int field) { return wire::findNumber(message, field).value_or(0); }

Names namesIn(std::string_view plane, int field) {
    Names names;
    wire::forEach(plane, field, [&](std::string_view entry) {
        names[numberIn(entry, entryKey)] = wire::child(wire::child(entry, entryValue), kindName);
    });
    return names;
}

std::string_view statOf(std::string_view event, std::string_view name, Names& statNames) {
    std::string_view text;
    wire::forEach(event, eventStats, [&](std::string_view stat) {
        if (statNames[numberIn(stat, statKind)] == name) {
            text = wire::find(stat, statText).value_or(statNames[numberIn(stat, statSharedText)]);
        }
    });
    return text;
}

} // namespace

bool TraceEvent::isOp() const { return std::ranges::count(name, ':') == 1 && name.find(' ') == std::string_view::npos; }

void forEachThread(std::string_view bytes, const std::function<void(std::span<const TraceEvent>, bool isGpu)>& visit) {
    wire::forEach(bytes, spacePlanes, [&](std::string_view plane) {
        const bool isGpu = wire::child(plane, planeName).starts_with("/device:GPU");
        Names eventNames = namesIn(plane, planeEventKinds);
        Names statNames = namesIn(plane, planeStatKinds);
        wire::forEach(plane, planeLines, [&](std::string_view line) {
            const double start = static_cast<double>(numberIn(line, lineStartNanoseconds)) / 1e6;
            std::vector<TraceEvent> events;
            wire::forEach(line, lineEvents, [&](std::string_view event) {
                events.push_back(
                    {.name = isGpu ? statOf(event, "tf_op", statNames) : eventNames[numberIn(event, eventKind)],
                     .subject = statOf(event, "name", statNames),
                     .startMilliseconds = start + (static_cast<double>(numberIn(event, eventOffsetPicoseconds)) / 1e9),
                     .milliseconds = static_cast<double>(numberIn(event, eventPicoseconds)) / 1e9});
            });
            visit(events, isGpu);
        });
    });
}

} // namespace jitscope
