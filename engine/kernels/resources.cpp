#include "engine/kernels/resources.h"

namespace jitscope::kernels {

PayloadPtr Resources::find(std::string_view name) const {
    const std::scoped_lock lock(m_mutex);
    const auto found = m_byName.find(name);
    return found != m_byName.end() ? found->second : nullptr;
}

PayloadPtr Resources::findOrCreate(std::string_view name, const std::function<PayloadPtr()>& create) {
    if (PayloadPtr existing = find(name)) {
        return existing;
    }
    // Made outside the lock, so that `create` may look up other resources. The first to arrive wins.
    PayloadPtr created = create();
    const std::scoped_lock lock(m_mutex);
    return m_byName.try_emplace(std::string(name), std::move(created)).first->second;
}

void Resources::erase(std::string_view name) {
    const std::scoped_lock lock(m_mutex);
    if (const auto found = m_byName.find(name); found != m_byName.end()) {
        m_byName.erase(found);
    }
}

} // namespace jitscope::kernels
