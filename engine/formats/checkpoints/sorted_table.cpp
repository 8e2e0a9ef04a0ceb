#include "engine/formats/checkpoints/sorted_table.h"

#include "engine/formats/disk/crc32c.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/wire/fields.h"

namespace jitscope {
namespace {

constexpr std::string_view magic = "\x57\xFB\x80\x8B\x24\x75\x47\xDB";
constexpr std::size_t footerBytes = 48;
/// A byte for the compression and four for the checksum.
constexpr std::size_t blockTrailerBytes = 5;

class TableReader {
public:
    explicit TableReader(const std::filesystem::path& path) : m_path(path), m_bytes(readFile(path)) {}

    std::map<std::string, std::string, std::less<>> readAll() {
        require(m_bytes.size() >= footerBytes && m_bytes.ends_with(magic));
        std::string_view footer = std::string_view(m_bytes).substr(m_bytes.size() - footerBytes);
        // The first handle is that of a block which checkpoints leave empty.
        number(footer);
        number(footer);
        std::map<std::string, std::string, std::less<>> entries;
        const char* unread = m_bytes.data();
        forEachEntry(blockAt(footer), [&](const std::string&, std::string_view handle) {
            const std::string_view block = blockAt(handle);
            require(block.data() >= unread);
            unread = block.data() + block.size();
            forEachEntry(block, [&](const std::string& key, std::string_view value) {
                entries.emplace_hint(entries.end(), key, value);
            });
        });
        return entries;
    }

private:
    void require(bool sound) const {
        if (!sound) {
            throw fileError(m_path, "the checkpoint's index is truncated or damaged");
        }
    }

    std::uint64_t number(std::string_view& bytes) const {
        const auto value = wire::takeVarint(bytes);
        require(value.has_value());
        return *value;
    }

    [[nodiscard]] std::string_view blockAt(std::string_view handle) const {
        const std::uint64_t offset = number(handle);
        const std::uint64_t size = number(handle);
        require(offset < m_bytes.size() && size < m_bytes.size() &&
                offset + size + blockTrailerBytes <= m_bytes.size());
        const std::string_view block = std::string_view(m_bytes).substr(offset, size + blockTrailerBytes);
        std::string_view checksum = block.substr(size + 1);
        require(wire::takeFixed(checksum, 4) == maskedCrc(crc32c(block.substr(0, size + 1))));
        if (block[size] != 0) {
            throw fileError(m_path, "the table is compressed, which TensorFlow's checkpoint indexes never are");
        }
        return block.substr(0, size);
    }

    template <typename Visit> void forEachEntry(std::string_view block, Visit visit) {
        // A block ends with offsets for binary search and their count.
        require(block.size() >= 4);
        std::string_view count = block.substr(block.size() - 4);
        const std::uint64_t tailBytes = 4 * (wire::takeFixed(count, 4).value_or(0) + 1);
        require(tailBytes <= block.size());
        block.remove_suffix(tailBytes);
        std::string key;
        while (!block.empty()) {
            const std::uint64_t shared = number(block);
            const std::uint64_t added = number(block);
            const std::uint64_t valueBytes = number(block);
            require(shared <= key.size() && added <= block.size() && valueBytes <= block.size() - added);
            key.resize(shared);
            key += block.substr(0, added);
            if ((m_keyBytes += key.size()) > maxTableKeyBytes) {
                throw fileError(m_path, "the checkpoint's names are past the limit of 256 MiB");
            }
            visit(key, block.substr(added, valueBytes));
            block.remove_prefix(added + valueBytes);
        }
    }

    const std::filesystem::path& m_path;
    std::string m_bytes;
    std::size_t m_keyBytes = 0;
};

} // namespace

bool isSortedTable(const std::filesystem::path& path) {
    const InputFile file(path);
    return file.size() >= footerBytes && file.readUpTo(file.size() - magic.size(), magic.size()) == magic;
}

std::map<std::string, std::string, std::less<>> readSortedTable(const std::filesystem::path& path) {
    return TableReader(path).readAll();
}

} // namespace jitscope
