#pragma once

#include <QProcess>

namespace jitscope::test {

/// A QProcess for suites that run under ThreadSanitizer. Qt's usual child shares our memory until it starts its
/// program, so the sanitizer takes this process for a forked one, and ends it at its next thread.
class ChildProcess : public QProcess {
public:
    ChildProcess() {
        // With a modifier, Qt makes a real fork.
        setChildProcessModifier([] {});
    }
};

} // namespace jitscope::test
