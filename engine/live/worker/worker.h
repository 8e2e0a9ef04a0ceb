#pragma once

#include "engine/formats/disk/files.h"
#include "engine/live/python/python.h"

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <optional>
#include <string>

namespace jitscope::live {

/// A Model error that costs one trial: TensorFlow refused it, crashed, ran out of memory or took too long.
class TrialFailure : public Error {
public:
    explicit TrialFailure(const std::string& message) : Error(Kind::Model, message) {}
};

using Variables = std::map<std::string, std::optional<std::string>>;

/// A long-lived Python process with TensorFlow loaded. resources/python/worker has its side. For one thread at a time.
class Worker {
public:
    /// Returns at once, while TensorFlow loads. Throws a Usage error when that Python cannot be started.
    Worker(const std::filesystem::path& python, const Variables& environment);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    /// Throws a TrialFailure, Cancelled, or a Usage error for a program that is no Python with TensorFlow. Only an
    /// error that TensorFlow reported leaves the process alive.
    nlohmann::json ask(const nlohmann::json& request, double mostSeconds, const Job& job);
    [[nodiscard]] bool isAlive() const { return m_child.has_value(); }

private:
    std::string end();
    [[noreturn]] void reportEnd();

    std::filesystem::path m_python;
    TemporaryFolder m_folder;
    std::optional<Child> m_child;
    bool m_hasAnswered = false;
};

/// The start of an error of TensorFlow's on one line, without the Python stack between its place and its cause.
std::string withoutStack(std::string_view message);

} // namespace jitscope::live
