#pragma once

#include "engine/graph/values/literal.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// The variables of a tensor bundle: PREFIX.index and its PREFIX.data-* shards. Opening reads only the index.
/// Immutable, and safe to use from any thread.
class Checkpoint {
public:
    struct Entry {
        std::string key;
        DataType type = DataType::Invalid;
        Shape shape;
        /// On disk.
        std::uint64_t bytes = 0;
    };

    /// Throws a File error when the index is missing or damaged.
    static std::shared_ptr<const Checkpoint> open(const std::filesystem::path& prefix);

    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;
    ~Checkpoint();

    [[nodiscard]] const std::filesystem::path& prefix() const;
    /// Sorted by key. A partitioned variable is one entry.
    [[nodiscard]] const std::vector<Entry>& entries() const;
    /// Null for an unknown key.
    [[nodiscard]] const Entry* find(std::string_view key) const;
    [[nodiscard]] std::uint64_t totalBytes() const;
    /// The index and the shards, whether they exist or not.
    [[nodiscard]] std::vector<std::filesystem::path> files() const;
    /// Shards that were absent or too short when the index was read.
    [[nodiscard]] const std::vector<std::filesystem::path>& incompleteShards() const;

    /// Reads one whole tensor now, with every element stored and aligned to 64 bytes. Nothing is cached. Throws a
    /// File error for an unknown key and for data that is missing or fails its checksum.
    [[nodiscard]] Literal read(std::string_view key) const;
    /// The part that RestoreV2's `shape_and_slices` names, such as "4 5 0,2:-". Empty means all of it.
    [[nodiscard]] Literal read(std::string_view key, std::string_view shapeAndSlice) const;

private:
    struct Index;
    explicit Checkpoint(std::unique_ptr<Index> index);

    std::unique_ptr<Index> m_index;
};

} // namespace jitscope
