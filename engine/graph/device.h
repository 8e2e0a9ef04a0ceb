#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jitscope {

/// A device name such as "/job:worker/device:GPU:1", any part of which may be unset.
struct DeviceName {
    std::optional<std::string> job;
    std::optional<int> replica;
    std::optional<int> task;
    std::optional<std::string> type;
    std::optional<int> index;

    /// Also reads the old spellings "/cpu:0" and "/gpu:0". Nothing for a malformed name.
    static std::optional<DeviceName> parse(std::string_view text);
    /// Device 0 of that type in a single process.
    static DeviceName local(std::string type);

    /// This name, with its unset parts taken from `other`.
    [[nodiscard]] DeviceName completedFrom(const DeviceName& other) const;
    [[nodiscard]] std::string toString() const;
    bool operator==(const DeviceName&) const = default;
};

} // namespace jitscope
