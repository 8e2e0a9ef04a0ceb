#pragma once

#include "engine/formats/disk/files.h"
#include "tests/support/program.h"

namespace jitscope::test {

/// This build, installed and then moved, so that nothing in it can rely on the prefix.
class Installation {
public:
    Installation();

    [[nodiscard]] std::filesystem::path prefix() const { return m_folder.path() / "moved prefix"; }
    /// Runs a line of sh in a scratch folder, with $prefix set. `input` goes to its stdin.
    ProgramResult run(const std::string& script, const std::string& input = {}) const;

private:
    TemporaryFolder m_folder;
};

} // namespace jitscope::test
