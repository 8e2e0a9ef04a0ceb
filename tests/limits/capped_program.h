#pragma once

#include "engine/formats/disk/files.h"
#include "tests/support/program.h"
#include "tests/support/test.h"
#include "tests/support/text_checks.h"

#include <string>
#include <string_view>
#include <vector>

/// Runs the real program under caps, which end a run that has lost its bounds. They are far above what a run needs.
namespace jitscope::test {

/// Sanitizers need terabytes of address space and larger frames. There, only resident memory and time are capped.
bool isSanitized();

struct Caps {
    std::size_t memoryMebibytes = 1024;
    std::size_t stackKibibytes = 2048;
    std::size_t cpuSeconds = 30;
};

/// Each is a command line in which "MODEL" stands for the model.
using Commands = std::vector<std::string>;
/// `run` in its three modes, and `bench`.
Commands runningCommands();
/// The others that analyse a model, each export and the window among them. They expect a node named "y".
Commands analysingCommands();
/// Both, and `info`.
Commands allCommands();

/// Adds a row of test data whose one column is a QByteArray.
void addTextRow(const char* name, const std::string& text);

/// A temporary folder in which the program runs.
class Sandbox {
public:
    explicit Sandbox(Caps caps = {}) : m_caps(caps) {}

    [[nodiscard]] const std::filesystem::path& path() const { return m_folder.path(); }
    /// Makes the folders on the way.
    void write(const std::filesystem::path& name, std::string_view content) const;
    /// The status is -1 if a signal ended it.
    [[nodiscard]] ProgramResult run(std::string_view command, const std::string& model) const;
    /// Empty if each command ends with that status and prints the text; otherwise what the first other one did.
    [[nodiscard]] std::string surprise(const Commands& commands, const std::string& model, int status,
                                       std::string_view text = {}) const;

private:
    Caps m_caps;
    TemporaryFolder m_folder;
};

} // namespace jitscope::test

#define VERIFY_NO_SURPRISE(surprise)                                                                                   \
    do {                                                                                                               \
        const std::string surpriseText = (surprise);                                                                   \
        QVERIFY2(surpriseText.empty(), surpriseText.c_str());                                                          \
    } while (false)
