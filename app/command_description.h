#pragma once

#include <string>
#include <vector>

namespace jitscope {

/// An option or a positional argument, as its command declared it.
struct Parameter {
    /// With their dashes. Empty for a positional argument.
    std::vector<std::string> names;
    /// What stands for the value: "FILE", "cpu|gpu". Empty for a flag.
    std::string value;
    std::string help;
    /// The heading of options that several commands share; empty for a command's own.
    std::string group;
    /// For a shell to offer.
    std::vector<std::string> suggestions;
    bool isRequired = false;
    bool repeats = false;

    [[nodiscard]] bool takesPath() const {
        return value.ends_with("FILE") || value.ends_with("MODEL") || value == "PATH" || value == "DIR";
    }
    [[nodiscard]] bool takesPathAfterEquals() const { return value.ends_with("[=FILE]"); }
};

struct CommandDescription {
    /// Empty for the window.
    std::string name;
    std::string summary;
    std::vector<Parameter> positionals;
    std::vector<Parameter> options;
};

/// The commands that --help lists, by name, read back from the parser. So what is made from them cannot drift.
std::vector<CommandDescription> describeCommands();

/// "Jitscope 1.2.3"
std::string programAndVersion();

} // namespace jitscope
