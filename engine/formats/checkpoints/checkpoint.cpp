#include "engine/formats/checkpoints/checkpoint.h"

#include "engine/formats/checkpoints/sorted_table.h"
#include "engine/formats/checkpoints/tensor_slice.h"
#include "engine/formats/disk/crc32c.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/wire/fields.h"
#include "engine/formats/wire/value_decoder.h"
#include "engine/graph/basics/text.h"

#include <jitscope/checkpoint.pb.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

constexpr int maxShards = 99'999;

/// Where a tensor or one part of it lies.
struct Part {
    Slice slice;
    std::size_t shard = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint32_t checksum = 0;
};

std::string fiveDigits(int number) {
    const std::string digits = std::to_string(number);
    return std::string(5 - digits.size(), '0') + digits;
}

/// Returns the bytes for filling, and gives `bytes` their ownership.
std::span<char> allocateAligned(std::size_t size, Bytes& bytes) {
    static constexpr std::align_val_t alignment{64};
    auto* data = static_cast<char*>(::operator new(size, alignment));
    bytes = {{data, size}, std::shared_ptr<void>(data, [](void* memory) { ::operator delete(memory, alignment); })};
    return {data, size};
}

/// The lengths as varints, a checksum of them, then the bytes. The checksum of all takes the lengths as 32-bit words.
bool unpackStrings(std::string_view stored, std::size_t count, std::uint32_t checksum, std::vector<std::string>& out) {
    std::vector<std::uint32_t> lengths;
    while (lengths.size() < count) {
        const auto length = wire::takeVarint(stored);
        if (!length) {
            return false;
        }
        lengths.push_back(static_cast<std::uint32_t>(*length));
    }
    const std::uint32_t ofLengths = crc32c({reinterpret_cast<const char*>(lengths.data()), 4 * lengths.size()});
    if (maskedCrc(crc32c(stored, ofLengths)) != checksum || !wire::takeFixed(stored, 4)) {
        return false;
    }
    for (const std::uint32_t length : lengths) {
        stored.remove_prefix(out.emplace_back(stored.substr(0, length)).size());
    }
    return true;
}

} // namespace

struct Checkpoint::Index {
    fs::path prefix;
    fs::path file;
    std::vector<fs::path> shards;
    std::vector<fs::path> incompleteShards;
    std::vector<Entry> entries;
    /// Beside `entries`.
    std::vector<std::vector<Part>> parts;

    void require(bool sound, std::string_view key) const {
        if (!sound) {
            throw fileError(file, concat("the entry of '", key, "' is damaged"));
        }
    }

    void readHeader(const std::string* bytes) {
        proto::BundleHeaderProto header;
        if (bytes == nullptr || !parseInto(header, *bytes) || header.num_shards() < 1 ||
            header.num_shards() > maxShards) {
            throw fileError(file, "it is not the index of a checkpoint");
        }
        if (header.endianness() != proto::BundleHeaderProto::LITTLE) {
            throw fileError(file, "the checkpoint comes from a big-endian machine; load and save it with TensorFlow");
        }
        for (int shard = 0; shard < header.num_shards(); ++shard) {
            shards.emplace_back(
                concat(prefix.native(), ".data-", fiveDigits(shard), "-of-", fiveDigits(header.num_shards())));
        }
    }

    /// The sizes are checked here, so that a tiny index cannot make a read allocate more than its shards hold.
    [[nodiscard]] Part locate(const Entry& entry, const proto::BundleEntryProto& stored, const Slice& slice) const {
        const std::optional<Slice> resolved = resolveSlice(slice, entry.shape);
        require(resolved && stored.shard_id() >= 0 && stored.shard_id() < std::ssize(shards) && stored.offset() >= 0 &&
                    stored.size() >= 0,
                entry.key);
        const auto size = static_cast<std::uint64_t>(stored.size());
        const auto count = static_cast<std::uint64_t>(shapeOf(*resolved).elementCount().value_or(0));
        const std::size_t width = byteSize(entry.type);
        require(width == 0 ? count <= size : size % width == 0 && size / width == count, entry.key);
        return {*resolved, static_cast<std::size_t>(stored.shard_id()), static_cast<std::uint64_t>(stored.offset()),
                size, stored.crc32c()};
    }

    void add(const std::string& key, const std::map<std::string, std::string, std::less<>>& table) {
        const auto storedAt = [&](const std::string& name) {
            proto::BundleEntryProto stored;
            const auto found = table.find(name);
            require(found != table.end() && parseInto(stored, found->second), key);
            return stored;
        };
        const proto::BundleEntryProto stored = storedAt(key);
        Entry entry{.key = key, .type = decodeType(stored.dtype()), .shape = decodeShape(stored.shape())};
        require(entry.shape.elementCount().has_value(), key);
        std::vector<Part>& own = parts.emplace_back();
        for (const proto::TensorSliceProto& storedSlice : stored.slices()) {
            Slice slice;
            for (const proto::TensorSliceProto::Extent& extent : storedSlice.extent()) {
                slice.push_back({extent.start(), extent.has_length() ? extent.length() : Extent::whole});
            }
            own.push_back(locate(entry, storedAt(sliceKey(key, slice)), slice));
        }
        if (own.empty()) {
            own.push_back(locate(entry, stored, Slice(entry.shape.dims.size())));
        }
        // Parts that shared their bytes would let a small file stand for a variable of any size.
        std::ranges::sort(own, {}, [](const Part& part) { return std::tuple(part.shard, part.offset, part.size); });
        const auto overlap = [](const Part& a, const Part& b) {
            return a.shard == b.shard && a.offset + a.size > b.offset;
        };
        require(std::ranges::adjacent_find(own, overlap) == own.end(), key);
        for (const Part& part : own) {
            entry.bytes += part.size;
        }
        entries.push_back(std::move(entry));
    }

    void findIncompleteShards() {
        std::vector<std::uint64_t> needed(shards.size());
        for (const std::vector<Part>& own : parts) {
            for (const Part& part : own) {
                needed[part.shard] = std::max(needed[part.shard], part.offset + part.size);
            }
        }
        for (std::size_t shard = 0; shard < shards.size(); ++shard) {
            std::error_code error;
            if (fs::file_size(shards[shard], error) < needed[shard] || error) {
                incompleteShards.push_back(shards[shard]);
            }
        }
    }

    [[nodiscard]] Literal readPart(const Entry& entry, const Part& part) const {
        const fs::path& path = shards[part.shard];
        const InputFile shard(path);
        if (part.offset + part.size > shard.size()) {
            throw fileError(path, concat("the file is truncated; it ends before the data of '", entry.key, "'"));
        }
        Literal literal{.type = entry.type, .shape = shapeOf(part.slice)};
        bool sound = false;
        if (entry.type == DataType::String) {
            const auto count = static_cast<std::size_t>(literal.shape.elementCount().value_or(0));
            sound = unpackStrings(shard.readUpTo(part.offset, part.size), count, part.checksum, literal.strings);
        } else {
            shard.read(part.offset, allocateAligned(part.size, literal.content));
            sound = maskedCrc(crc32c(literal.content.view)) == part.checksum;
        }
        if (!sound) {
            throw fileError(path, concat("the data of '", entry.key, "' fails its checksum"));
        }
        return literal;
    }

    [[nodiscard]] Literal assemble(const Entry& entry, const std::vector<Part>& own, const Slice& wanted) const {
        Literal result{.type = entry.type, .shape = shapeOf(wanted)};
        const auto count = static_cast<std::size_t>(result.shape.elementCount().value_or(0));
        std::vector<std::pair<const Part*, Literal>> pieces;
        std::size_t covered = 0;
        for (const Part& part : own) {
            if (const std::size_t shared = sharedElements(part.slice, wanted); shared > 0 && covered <= count) {
                pieces.emplace_back(&part, readPart(entry, part));
                covered += shared;
            }
        }
        if (covered != count) {
            throw fileError(file, concat("the stored parts of '", entry.key, "' do not make up what is asked for"));
        }
        const std::size_t width = byteSize(entry.type);
        const std::span<char> content = allocateAligned(count * width, result.content);
        std::ranges::fill(content, '\0');
        result.strings.resize(width == 0 ? count : 0);
        for (const auto& [part, literal] : pieces) {
            const Literal& piece = literal;
            forEachSharedRun(part->slice, wanted, [&](std::size_t source, std::size_t target, std::size_t run) {
                if (width == 0) {
                    std::copy_n(&piece.strings[source], run, &result.strings[target]);
                } else {
                    std::memcpy(&content[target * width], &piece.content.view[source * width], run * width);
                }
            });
        }
        return result;
    }
};

std::shared_ptr<const Checkpoint> Checkpoint::open(const fs::path& prefix) {
    auto index = std::make_unique<Index>();
    index->prefix = prefix;
    index->file = concat(prefix.native(), ".index");
    const auto table = readSortedTable(index->file);
    const auto header = table.find("");
    index->readHeader(header == table.end() ? nullptr : &header->second);
    for (const auto& [key, value] : table) {
        // The keys of parts start with a zero byte.
        if (!key.empty() && key.front() != '\0') {
            index->add(key, table);
        }
    }
    index->findIncompleteShards();
    return std::shared_ptr<const Checkpoint>(new Checkpoint(std::move(index)));
}

Checkpoint::Checkpoint(std::unique_ptr<Index> index) : m_index(std::move(index)) {}
Checkpoint::~Checkpoint() = default;

const fs::path& Checkpoint::prefix() const { return m_index->prefix; }
const std::vector<Checkpoint::Entry>& Checkpoint::entries() const { return m_index->entries; }
const std::vector<fs::path>& Checkpoint::incompleteShards() const { return m_index->incompleteShards; }

const Checkpoint::Entry* Checkpoint::find(std::string_view key) const {
    const auto found = std::ranges::lower_bound(entries(), key, std::less<>(), &Entry::key);
    return found != entries().end() && found->key == key ? &*found : nullptr;
}

std::uint64_t Checkpoint::totalBytes() const {
    std::uint64_t total = 0;
    for (const Entry& entry : entries()) {
        total += entry.bytes;
    }
    return total;
}

std::vector<fs::path> Checkpoint::files() const {
    std::vector<fs::path> all = m_index->shards;
    all.insert(all.begin(), m_index->file);
    return all;
}

Literal Checkpoint::read(std::string_view key) const { return read(key, ""); }

Literal Checkpoint::read(std::string_view key, std::string_view shapeAndSlice) const {
    const Entry* entry = find(key);
    if (entry == nullptr) {
        throw fileError(m_index->file, concat("the checkpoint has no variable '", key, "'"));
    }
    if (byteSize(entry->type) == 0 && entry->type != DataType::String) {
        throw fileError(m_index->file, concat('\'', key, "' is of type ", typeName(entry->type),
                                              ", which only TensorFlow can restore"));
    }
    const std::optional<Slice> wanted = shapeAndSlice.empty()
                                            ? resolveSlice(Slice(entry->shape.dims.size()), entry->shape)
                                            : parseSlice(shapeAndSlice, entry->shape);
    if (!wanted) {
        throw fileError(m_index->file, concat('\'', key, "' has the shape ", entry->shape.toString(),
                                              ", which the slice '", shapeAndSlice, "' does not fit"));
    }
    const std::vector<Part>& own = m_index->parts[static_cast<std::size_t>(entry - entries().data())];
    const auto exact = std::ranges::find(own, *wanted, &Part::slice);
    return exact != own.end() ? m_index->readPart(*entry, *exact) : m_index->assemble(*entry, own, *wanted);
}

} // namespace jitscope
