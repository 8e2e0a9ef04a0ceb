#include "app/manual/generators.h"
#include "engine/graph/basics/text.h"

namespace jitscope {
namespace embedded {
std::string_view bashFunctions();
}
namespace {

std::string offer(const Parameter& parameter) {
    return parameter.takesPath()              ? "<path>"
           : parameter.takesPathAfterEquals() ? "<name=path>"
                                              : join(parameter.suggestions, " ");
}

std::string branch(const CommandDescription& command) {
    std::vector<std::string> names;
    std::string values;
    for (std::size_t i = 0; i < command.positionals.size(); ++i) {
        values += concat("            [", i + 1, "]='", offer(command.positionals[i]), "'\n");
    }
    for (const Parameter& option : command.options) {
        for (const std::string& name : option.names) {
            names.push_back(name);
            values += option.value.empty() ? "" : concat("            [", name, "]='", offer(option), "'\n");
        }
    }
    return concat("    '", command.name, "')\n        options='", join(names, " "), "'\n        values=(\n", values,
                  "        )\n        ;;\n");
}

} // namespace

std::string bashCompletion(std::span<const CommandDescription> commands) {
    std::vector<std::string> names;
    std::string branches;
    for (const CommandDescription& command : commands) {
        if (!command.name.empty()) {
            names.push_back(command.name);
        }
        branches += branch(command);
    }
    return concat(embedded::bashFunctions(), "\n_jitscope_describe() {\n    commands='", join(names, " "),
                  "'\n    case $1 in\n", branches, "    esac\n}\n");
}

} // namespace jitscope
