#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <type_traits>

namespace jitscope {

/// A list of plain values in an arena that frees all its lists at once. Many short lists then lie close together, and
/// cost no call of malloc each.
template <typename T> class ArenaList {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    [[nodiscard]] std::span<T> items() const { return {m_items, m_size}; }
    [[nodiscard]] std::size_t size() const { return m_size; }
    T& operator[](std::size_t index) const { return m_items[index]; }

    void append(T item, std::pmr::monotonic_buffer_resource& arena) {
        makeRoom(m_size + 1, arena);
        m_items[m_size++] = item;
    }
    void dropLast() { --m_size; }
    /// Puts `newCount` items, which the caller has to set, in place of the first `oldCount`.
    void resizeFront(std::size_t oldCount, std::size_t newCount, std::pmr::monotonic_buffer_resource& arena) {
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
    void makeRoom(std::size_t size, std::pmr::monotonic_buffer_resource& arena) {
        if (size > m_capacity) {
            m_capacity = std::max(static_cast<std::uint32_t>(size), 2 * m_capacity);
            T* items = static_cast<T*>(arena.allocate(m_capacity * sizeof(T), alignof(T)));
            std::uninitialized_copy_n(m_items, m_size, items);
            m_items = items;
        }
    }

    T* m_items = nullptr;
    std::uint32_t m_size = 0;
    std::uint32_t m_capacity = 0;
};

} // namespace jitscope
