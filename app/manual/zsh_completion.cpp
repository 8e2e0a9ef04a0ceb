#include "app/manual/generators.h"
#include "engine/graph/basics/text.h"

namespace jitscope {
namespace {

std::string quoted(const std::string& text) { return concat('"', backslashed(text, "\\\"$`"), '"'); }
std::string label(std::string_view text) { return backslashed(text, "\\[]:"); }

/// ":message:action", as _arguments takes it.
std::string valueSpec(const Parameter& parameter) {
    const std::string action = parameter.takesPath()              ? "_files"
                               : parameter.takesPathAfterEquals() ? "{compset -P 1 '*=' && _files}"
                               : parameter.suggestions.empty()    ? " "
                                                                  : concat('(', join(parameter.suggestions, " "), ')');
    return concat(':', label(parameter.value), ':', action);
}

std::string argumentsCall(const CommandDescription& command) {
    std::vector<std::string> specs;
    for (const Parameter& option : command.options) {
        for (const std::string& name : option.names) {
            const bool isFlag = option.value.empty();
            specs.push_back(quoted(concat(option.repeats ? "*" : "", name, !isFlag && name.starts_with("--") ? "=" : "",
                                          '[', label(option.help), ']', isFlag ? "" : valueSpec(option))));
        }
    }
    for (const Parameter& positional : command.positionals) {
        specs.push_back(quoted(valueSpec(positional)));
    }
    return concat("    _arguments \\\n        ", join(specs, " \\\n        "), '\n');
}

} // namespace

std::string zshCompletion(std::span<const CommandDescription> commands) {
    std::string list;
    std::string branches;
    std::string window;
    for (const CommandDescription& command : commands) {
        if (command.name.empty()) {
            window = argumentsCall(command);
        } else {
            list += concat("    ", quoted(concat(command.name, ':', command.summary)), '\n');
            branches += concat("?*:", command.name, ")\n    shift words\n    (( CURRENT-- ))\n", argumentsCall(command),
                               "    ;;\n");
        }
    }
    return concat("#compdef jitscope\n\nlocal -a subcommands=(\n", list,
                  ")\n\n# The first word is a command once the cursor has left it.\n",
                  "case ${${CURRENT:#2}}:$words[2] in\n", branches, "*)\n    local -i before=$compstate[nmatches]\n",
                  "    (( CURRENT == 2 )) && _describe command subcommands\n", window,
                  "    (( compstate[nmatches] > before ))\n    ;;\nesac\n");
}

} // namespace jitscope
