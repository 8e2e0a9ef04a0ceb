#pragma once

#include "engine/graph/tensors/tensor_elements.h"

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace jitscope::kernels {

/// What a session keeps between steps, by name: variables, tables, the state of random ops. Safe from any thread.
class Resources {
public:
    virtual ~Resources() = default;

    /// Null when there is none.
    [[nodiscard]] PayloadPtr find(std::string_view name) const;
    PayloadPtr findOrCreate(std::string_view name, const std::function<PayloadPtr()>& create);
    void erase(std::string_view name);

private:
    mutable std::mutex m_mutex;
    std::map<std::string, PayloadPtr, std::less<>> m_byName;
};

} // namespace jitscope::kernels
