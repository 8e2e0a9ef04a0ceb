// An input is a message with the events of a log. Each becomes a record with checksums that fit.

#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/wire/fields.h"
#include "engine/graph/basics/text.h"
#include "tests/fuzz/targets/model_use.h"
#include "tests/fuzz/targets/target.h"

namespace jitscope::fuzz {
namespace {

namespace fs = std::filesystem;

namespace field {
constexpr int event = 1;
/// Bytes that go into the file as they are.
constexpr int raw = 2;
/// A number: the header of a record of that length, with nothing after it.
constexpr int header = 3;
/// A number: 1 packs the file.
constexpr int isPacked = 4;
} // namespace field

std::string headerFor(std::uint64_t length) {
    const std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
    return bytes + checksumOf(bytes);
}

fs::path unpack(std::string_view input, const fs::path& folder) {
    std::string log;
    wire::Field part;
    for (wire::Reader reader(input); reader.next(part);) {
        if (part.holds(field::event)) {
            log += concat(headerFor(part.bytes.size()), part.bytes, checksumOf(part.bytes));
        } else if (part.holds(field::raw)) {
            log += part.bytes;
        } else if (part.number == field::header) {
            log += headerFor(part.value);
        }
    }
    put(folder / "train/events.out.tfevents.1", wire::findNumber(input, field::isPacked) == 1U ? gzip(log) : log);
    return folder;
}

void run(std::string_view input) { useFully(*readModel(unpack(input, emptyFolder()))); }

/// The content inside fields with those numbers, the innermost first.
std::string wrapped(std::string content, std::initializer_list<int> numbers) {
    for (const int number : numbers) {
        content = wire::replaced("", number, content);
    }
    return content;
}

Inputs seeds(const fs::path& sourceDir) {
    const std::string log = readFile(sourceDir / "tests/formats/fixtures/events.out.tfevents.1");
    std::string events;
    for (std::string_view rest = log; !rest.empty();) {
        const std::uint64_t length = wire::takeFixed(rest, 8).value();
        wire::appendDelimited(events, field::event, rest.substr(4, length));
        rest.remove_prefix(length + 8);
    }
    std::string packed = events;
    wire::appendNumber(packed, field::isPacked, wire::Type::Varint, 1);
    std::string cutShort = events;
    wire::appendNumber(cutShort, field::header, wire::Type::Varint, 9);

    // A graph in each of the other places where an event can hold one.
    const std::string graph = wrapped(wrapped("a", {1}) + wrapped("NoOp", {2}), {1});
    const std::string trace = wrapped(graph, {3}) + wrapped(graph + graph, {2, 4});
    const std::string summary =
        wrapped("step", {1}) + wrapped(trace, {8, 8}) + wrapped("graph_run_metadata", {1, 1, 9});
    return {events,
            packed,
            cutShort,
            wrapped(log, {field::raw}),
            wrapped(graph, {4, field::event}) + wrapped(graph + graph, {2, 9, field::event}),
            wrapped(trace, {2, 8, field::event}),
            wrapped(summary, {1, 5, field::event})};
}

Inputs dictionary() { return wordsIn("graph_keras_model graph_run_metadata_graph Placeholder Const ^a a:1"); }

} // namespace

constinit const Target targets::events{"events", run, seeds, dictionary, mutateMessage, unpack};

} // namespace jitscope::fuzz
