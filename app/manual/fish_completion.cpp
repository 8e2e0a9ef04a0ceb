#include "app/manual/generators.h"
#include "engine/graph/basics/text.h"

namespace jitscope {
namespace {

std::string quoted(const std::string& text) { return concat('\'', backslashed(text, "\\'"), '\''); }

std::string offer(const Parameter& parameter) {
    return parameter.takesPath() || parameter.takesPathAfterEquals() ? " -F"
           : parameter.suggestions.empty()                           ? " -f"
                                           : concat(" -f -a ", quoted(join(parameter.suggestions, " ")));
}

std::string rulesOf(const CommandDescription& command) {
    const std::string start = concat("complete -c jitscope -n '__jitscope_command_is \"", command.name, "\"'");
    std::string rules = command.positionals.empty() ? "" : concat(start, offer(command.positionals.front()), '\n');
    for (const Parameter& option : command.options) {
        rules += start;
        for (const std::string& name : option.names) {
            rules += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
        }
        rules += concat(option.value.empty() ? "" : " -r" + offer(option), " -d ", quoted(option.help), '\n');
    }
    return rules;
}

} // namespace

std::string fishCompletion(std::span<const CommandDescription> commands) {
    std::string names;
    std::string rules;
    for (const CommandDescription& command : commands) {
        rules += '\n';
        if (!command.name.empty()) {
            names += ' ' + command.name;
            rules += concat("complete -c jitscope -n 'test (count (commandline -opc)) = 1' -a ", command.name, " -d ",
                            quoted(command.summary), '\n');
        }
        rules += rulesOf(command);
    }
    return concat("# The window's command is the empty one.\nfunction __jitscope_command_is\n",
                  "    set -l word (commandline -opc)[2]\n    contains -- \"$word\"", names, "; or set word ''\n",
                  "    test \"$word\" = \"$argv[1]\"\nend\n", rules);
}

} // namespace jitscope
