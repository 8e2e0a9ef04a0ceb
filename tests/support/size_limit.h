#pragma once

#include <QScopeGuard>

#include <sys/resource.h>

#include <csignal>

namespace jitscope::test {

/// Calls `action` as if the disk were full once a file has that many bytes. It needs no privilege.
template <typename Action> auto withFileSizeLimit(rlim_t bytes, const Action& action) {
    rlimit usual{};
    ::getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{.rlim_cur = bytes, .rlim_max = usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &tight);
    const auto restore = qScopeGuard([&] { ::setrlimit(RLIMIT_FSIZE, &usual); });
    return action();
}

} // namespace jitscope::test
