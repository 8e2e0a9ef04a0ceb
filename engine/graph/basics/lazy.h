#pragma once

#include <mutex>
#include <optional>

namespace jitscope {

/// A value that is made on first use, by whichever thread asks first.
template <typename T> class Lazy {
public:
    template <typename Make> const T& get(const Make& make) const {
        const std::scoped_lock lock(m_mutex);
        if (!m_value) {
            m_value.emplace(make());
        }
        return *m_value;
    }

private:
    mutable std::mutex m_mutex;
    mutable std::optional<T> m_value;
};

} // namespace jitscope
