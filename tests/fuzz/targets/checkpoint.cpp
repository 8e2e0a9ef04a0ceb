// An input is a message with the parts of a checkpoint. The files are put together from them with checksums that fit,
// because otherwise no change would get past those.

#include "engine/formats/checkpoints/checkpoint.h"

#include "engine/formats/checkpoints/sorted_table.h"
#include "engine/formats/checkpoints/tensor_slice.h"
#include "engine/formats/disk/crc32c.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/wire/fields.h"
#include "engine/graph/basics/text.h"
#include "tests/fuzz/targets/target.h"

#include <jitscope/checkpoint.pb.h>

namespace jitscope::fuzz {
namespace {

namespace fs = std::filesystem;

namespace field {
/// Repeated, with a key and a value.
constexpr int entry = 1;
constexpr int key = 1;
constexpr int value = 2;
/// Repeated: the content of a data file.
constexpr int shard = 2;
/// Repeated: a part to ask of each variable.
constexpr int slice = 3;
/// These stand in for the table's block of entries, for its list of blocks, and for all of it.
constexpr int rawEntries = 4;
constexpr int rawBlockList = 5;
constexpr int rawTable = 6;
} // namespace field

std::string withDataChecksum(std::string_view value, const std::vector<std::string_view>& shards) {
    proto::BundleEntryProto entry;
    if (!entry.ParseFromString(std::string(value)) || std::size_t(entry.shard_id()) >= shards.size() ||
        std::size_t(entry.offset()) > shards[std::size_t(entry.shard_id())].size() || entry.crc32c() == 0) {
        return std::string(value);
    }
    std::string_view data =
        shards[std::size_t(entry.shard_id())].substr(std::size_t(entry.offset()), std::size_t(entry.size()));
    std::uint64_t strings = entry.dtype() == proto::DT_STRING ? 1 : 0;
    for (const auto& dim : entry.shape().dim()) {
        strings *= std::uint64_t(dim.size());
    }
    std::uint32_t checksum = 0;
    for (std::optional<std::uint64_t> length; strings-- > 0 && (length = wire::takeVarint(data));) {
        checksum = crc32c({reinterpret_cast<const char*>(&*length), 4}, checksum);
    }
    entry.set_crc32c(maskedCrc(crc32c(data, checksum)));
    return entry.SerializeAsString();
}

std::string tableEntry(std::string_view key, std::string_view value) {
    std::string lengths(1, '\0');
    wire::appendVarint(lengths, key.size());
    wire::appendVarint(lengths, value.size());
    return concat(lengths, key, value);
}

std::string blockOf(const std::string& entries) { return entries + std::string("\0\0\0\0\1\0\0\0", 8); }

/// Returns the block's handle.
std::string appendBlock(std::string& table, std::string_view block) {
    std::string handle;
    wire::appendVarint(handle, table.size());
    wire::appendVarint(handle, block.size());
    const std::string uncompressed = concat(block, '\0');
    table += uncompressed + checksumOf(uncompressed);
    return handle;
}

std::string tableOf(std::string_view input, const std::vector<std::string_view>& shards) {
    std::string entries;
    wire::forEach(input, field::entry, [&](std::string_view entry) {
        entries +=
            tableEntry(wire::child(entry, field::key), withDataChecksum(wire::child(entry, field::value), shards));
    });
    std::string table;
    const std::string handle = appendBlock(table, wire::find(input, field::rawEntries).value_or(blockOf(entries)));
    std::string footer(2, '\0');
    footer += appendBlock(table, wire::find(input, field::rawBlockList).value_or(blockOf(tableEntry("~", handle))));
    footer.resize(40);
    return concat(table, footer, "\x57\xFB\x80\x8B\x24\x75\x47\xDB");
}

fs::path unpack(std::string_view input, const fs::path& folder) {
    constexpr std::size_t mostShards = 3;
    std::vector<std::string_view> shards;
    wire::forEach(input, field::shard, [&](std::string_view shard) { shards.push_back(shard); });
    shards.resize(std::min(shards.size(), mostShards));
    for (std::size_t i = 0; i < shards.size(); ++i) {
        put(folder / concat("model.data-0000", i, "-of-0000", shards.size()), shards[i]);
    }
    put(folder / "model.index", wire::find(input, field::rawTable).value_or(tableOf(input, shards)));
    return folder / "model";
}

void checkWhole(const Literal& literal) {
    require(literal.storedCount() == literal.shape.elementCount(), "a variable has all its elements");
}

void run(std::string_view input) {
    const auto checkpoint = Checkpoint::open(unpack(input, emptyFolder()));
    for (const Checkpoint::Entry& entry : checkpoint->entries()) {
        require(checkpoint->find(entry.key) == &entry, "an entry is found by its key");
        attempt([&] { checkWhole(checkpoint->read(entry.key)); });
        wire::forEach(input, field::slice, [&](std::string_view slice) {
            std::string request;
            for (const std::int64_t size : entry.shape.dims) {
                request += concat(size, ' ');
            }
            attempt([&] { checkWhole(checkpoint->read(entry.key, concat(request, slice))); });
        });
    }
}

Inputs seeds(const fs::path& sourceDir) {
    Inputs inputs;
    for (const fs::path& index : filesBelow(sourceDir / "tests", {".index"})) {
        std::string data;
        for (const fs::path& file : Checkpoint::open(fs::path(index).replace_extension())->files()) {
            if (file != index) {
                wire::appendDelimited(data, field::shard, readFile(file));
            }
        }
        for (const char* slice : {"0,1", "1,2:-", "-:0,1"}) {
            wire::appendDelimited(data, field::slice, slice);
        }
        std::string parts;
        std::string block;
        for (const auto& [key, value] : readSortedTable(index)) {
            wire::appendDelimited(parts, field::entry,
                                  wire::replaced(wire::replaced("", field::key, key), field::value, value));
            block += tableEntry(key, value);
        }
        inputs.push_back(data + parts);
        inputs.push_back(wire::replaced(data, field::rawEntries, blockOf(block)));
        inputs.push_back(wire::replaced(data, field::rawTable, readFile(index)));
        std::string unused;
        inputs.push_back(wire::replaced(inputs[inputs.size() - 2], field::rawBlockList,
                                        blockOf(tableEntry("~", appendBlock(unused, blockOf(block))))));
    }
    return inputs;
}

Inputs dictionary() {
    Inputs words = wordsIn("-:- 0,0 :0,1 9223372036854775807,1 \xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F");
    words.push_back(sliceKey("a", {{0, 1}, {}}));
    return words;
}

} // namespace

constinit const Target targets::checkpoint{"checkpoint", run, seeds, dictionary, mutateMessage, unpack};

} // namespace jitscope::fuzz
