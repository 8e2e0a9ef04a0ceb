#pragma once

#include <exception>
#include <functional>
#include <stop_token>
#include <string_view>

namespace jitscope {

class Cancelled : public std::exception {
public:
    [[nodiscard]] const char* what() const noexcept override { return "cancelled"; }
};

/// Lets the caller of long work stop it and watch it. A default job never stops and reports nothing.
struct Job {
    std::stop_token stop;
    /// Called on the working thread. The fraction is from 0 to 1, or negative when unknown.
    std::function<void(std::string_view stage, double fraction)> progress;

    void throwIfStopped() const {
        if (stop.stop_requested()) {
            throw Cancelled();
        }
    }
    void report(std::string_view stage, double fraction = -1) const {
        throwIfStopped();
        if (progress) {
            progress(stage, fraction);
        }
    }
};

} // namespace jitscope
