#include "app/command.h"
#include "app/manual/generators.h"

#include <iostream>

namespace jitscope {
namespace {

class GenerateCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.addChoice("WHAT", m_what, {"man", "bash", "zsh", "fish"}, "The manual page, or a shell's completion");
        arguments.require("WHAT");
    }

    ExitStatus run(bool /*json*/) override {
        const auto generate = m_what == "man"    ? manPage
                              : m_what == "bash" ? bashCompletion
                              : m_what == "zsh"  ? zshCompletion
                                                 : fishCompletion;
        std::cout << generate(describeCommands());
        return ExitStatus::Done;
    }

private:
    std::string m_what;
};

// Only the build runs it, so it has no summary and is listed nowhere.
const bool registered = registerCommand<GenerateCommand>("__generate", "");

} // namespace
} // namespace jitscope
