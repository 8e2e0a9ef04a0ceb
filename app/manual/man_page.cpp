#include "app/manual/generators.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {
namespace embedded {
std::string_view manTemplate();
}
namespace {

std::string roff(std::string_view text) { return "\\&" + backslashed(text, "\\-"); }
std::string bold(std::string_view text) { return concat("\\fB", roff(text), "\\fR"); }
std::string italic(std::string_view text) { return concat("\\fI", roff(text), "\\fR"); }

std::string spelling(const Parameter& parameter) {
    const std::string names = parameter.names.empty() ? "" : bold(join(parameter.names, ", "));
    return concat(names, names.empty() || parameter.value.empty() ? "" : " ",
                  parameter.value.empty() ? "" : italic(parameter.value));
}

std::string entry(const Parameter& parameter) {
    return concat(".TP\n", spelling(parameter), '\n', roff(parameter.help), ".\n");
}

std::string title(const CommandDescription& command) { return std::string(trimmed("jitscope " + command.name)); }

std::string usage(const CommandDescription& command) {
    std::string line = concat(bold(title(command)), " [", italic("OPTION"), "]...");
    for (const Parameter& positional : command.positionals) {
        line += positional.isRequired ? concat(' ', spelling(positional)) : concat(" [", spelling(positional), ']');
    }
    for (const Parameter& option : command.options) {
        line += option.isRequired ? concat(' ', bold(option.names.front()), ' ', italic(option.value)) : "";
    }
    return line + "\n.br\n";
}

std::string ownParameters(const CommandDescription& command) {
    std::string text = concat(".SS ", title(command), '\n', roff(command.summary), ".\n");
    for (const auto* parameters : {&command.positionals, &command.options}) {
        for (const Parameter& parameter : *parameters) {
            text += parameter.group.empty() ? entry(parameter) : "";
        }
    }
    return text;
}

/// Each group once, with the commands that take it.
std::string sharedOptions(std::span<const CommandDescription> commands) {
    struct Group {
        std::string heading;
        std::string entries;
        std::vector<std::string> users;
    };
    std::vector<Group> groups;
    for (const CommandDescription& command : commands) {
        const std::string user = command.name.empty() ? "the window" : bold(command.name);
        for (const Parameter& option : command.options) {
            auto group = std::ranges::find(groups, option.group, &Group::heading);
            if (group == groups.end()) {
                group = groups.insert(group, {.heading = option.group});
            }
            if (group->users.empty() || group->users.back() != user) {
                group->users.push_back(user);
            }
            group->entries += group->users.size() == 1 ? entry(option) : "";
        }
    }
    std::string text;
    for (const auto& [heading, entries, users] : groups) {
        text += heading.empty() ? "" : concat(".SS ", heading, "\nFor ", join(users, ", "), ".\n", entries);
    }
    return text;
}

} // namespace

std::string manPage(std::span<const CommandDescription> commands) {
    std::string synopsis;
    std::string sections;
    for (const CommandDescription& command : commands) {
        synopsis += usage(command);
        sections += ownParameters(command);
    }
    std::string page(embedded::manTemplate());
    const auto fill = [&](std::string_view mark, const std::string& text) {
        page.replace(page.find(mark), mark.size(), text);
    };
    fill("@VERSION@", programAndVersion());
    fill("@SYNOPSIS@\n", synopsis);
    fill("@COMMANDS@\n", sections);
    fill("@SHARED@\n", sharedOptions(commands));
    return page;
}

} // namespace jitscope
