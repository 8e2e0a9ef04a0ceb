#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <type_traits>
#include <unordered_map>

namespace jitscope {

/// Frees all its lists at once. Short ones lie close together and cost no call of malloc each. Long ones give back
/// what they outgrow, which would otherwise double the memory of a dense graph.
class ListArena {
public:
    void* allocate(std::size_t bytes, std::size_t alignment) {
        if (bytes <= mostShortBytes) {
            return m_short.allocate(bytes, alignment);
        }
        auto block = std::make_unique_for_overwrite<std::byte[]>(bytes);
        void* address = block.get();
        m_long.emplace(address, std::move(block));
        return address;
    }
    void release(void* address, std::size_t bytes) {
        if (bytes > mostShortBytes) {
            m_long.erase(address);
        }
    }

private:
    static constexpr std::size_t mostShortBytes = 256;

    std::pmr::monotonic_buffer_resource m_short;
    std::unordered_map<void*, std::unique_ptr<std::byte[]>> m_long;
};

/// A list of plain values in such an arena.
template <typename T> class ArenaList {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    [[nodiscard]] std::span<T> items() const { return {m_items, m_size}; }
    [[nodiscard]] std::size_t size() const { return m_size; }
    T& operator[](std::size_t index) const { return m_items[index]; }

    void append(T item, ListArena& arena) {
        makeRoom(m_size + 1, arena);
        m_items[m_size++] = item;
    }
    void dropLast() { --m_size; }
    /// Puts `newCount` items, which the caller has to set, in place of the first `oldCount`.
    void resizeFront(std::size_t oldCount, std::size_t newCount, ListArena& arena) {
        const std::size_t size = m_size - oldCount + newCount;
        makeRoom(size, arena);
        if (newCount < oldCount) {
            std::copy(m_items + oldCount, m_items + m_size, m_items + newCount);
        } else if (newCount > oldCount) {
            std::copy_backward(m_items + oldCount, m_items + m_size, m_items + size);
        }
        m_size = static_cast<std::uint32_t>(size);
    }

private:
    void makeRoom(std::size_t size, ListArena& arena) {
        if (size > m_capacity) {
            const std::size_t oldBytes = m_capacity * sizeof(T);
            m_capacity = std::max(static_cast<std::uint32_t>(size), m_capacity + ((m_capacity + 1) / 2));
            T* items = static_cast<T*>(arena.allocate(m_capacity * sizeof(T), alignof(T)));
            std::uninitialized_copy_n(m_items, m_size, items);
            arena.release(m_items, oldBytes);
            m_items = items;
        }
    }

    T* m_items = nullptr;
    std::uint32_t m_size = 0;
    std::uint32_t m_capacity = 0;
};

} // namespace jitscope
