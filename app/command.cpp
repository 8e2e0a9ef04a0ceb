#include "app/command.h"

#include "app/output.h"
#include "engine/graph/error.h"
#include "engine/graph/text.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>

namespace jitscope {
namespace {

std::vector<CommandEntry>& commands() {
    static std::vector<CommandEntry> entries;
    return entries;
}

const CommandEntry* findCommand(std::string_view name) {
    const auto found = std::ranges::find_if(commands(), [&](const CommandEntry& each) { return each.name == name; });
    return found == commands().end() ? nullptr : &*found;
}

std::string commandList() {
    constexpr std::size_t nameWidth = 10;
    std::vector<std::string> lines;
    for (const CommandEntry& entry : commands()) {
        if (std::string name = entry.name; !name.empty() && *entry.summary != '\0') {
            name.resize(nameWidth, ' ');
            lines.push_back(concat("  ", name, entry.summary));
        }
    }
    std::ranges::sort(lines);
    return concat("Commands (jitscope COMMAND --help tells more):\n", join(lines, "\n"));
}

ExitStatus fail(bool json, const std::string& message, ExitStatus status, Code code = {}) {
    if (!json) {
        printError(message);
    } else if (code) {
        printJson({{"error", message}, {"code", code.name}});
    } else {
        printJson({{"error", message}});
    }
    return status;
}

/// CLI11 takes the word after "--option=" as its value, where users mean an empty one.
std::vector<std::string> withEmptyValuesApart(const std::vector<std::string>& words) {
    std::vector<std::string> result;
    for (const std::string& word : words) {
        const bool isEmptyValue =
            word.starts_with("--") && word.find('=') == word.size() - 1 && !word.starts_with("--tf_");
        result.push_back(word.substr(0, word.size() - (isEmptyValue ? 1 : 0)));
        if (isEmptyValue) {
            result.emplace_back();
        }
    }
    return result;
}

ExitStatus parseAndRun(std::vector<std::string> words) {
    const CommandEntry* entry = words.empty() || words[0].empty() ? nullptr : findCommand(words[0]);
    const bool named = entry != nullptr;
    if (named) {
        words.erase(words.begin());
    } else {
        entry = findCommand("");
    }
    if (entry == nullptr) {
        throw Error(Error::Kind::Usage, concat("this build has no window; name a command\n", commandList()));
    }

    CLI::App app(entry->summary, named ? concat("jitscope ", entry->name) : "jitscope");
    const std::unique_ptr<Command> command = entry->create();
    Arguments arguments(app);
    command->declare(arguments);
    bool json = false;
    app.add_flag("--json", json, "Print the result as JSON");
    if (!named) {
        app.footer(commandList());
        app.set_version_flag("--version", "Jitscope " JITSCOPE_VERSION " (TensorFlow 2.19 rules)");
    }
    try {
        words = withEmptyValuesApart(words);
        std::ranges::reverse(words);
        app.parse(words);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return ExitStatus::Done;
    } catch (const CLI::ParseError& error) {
        throw Error(Error::Kind::Usage, concat(error.what(), " (see ", app.get_name(), " --help)"));
    }
    return command->run(json);
}

} // namespace

void Arguments::add(const std::string& name, bool& flag, const std::string& help) { m_app.add_flag(name, flag, help); }

void Arguments::add(const std::string& name, std::string& value, const std::string& help) {
    m_app.add_option(name, value, help)->required(!name.starts_with('-'));
}

void Arguments::add(const std::string& name, std::optional<std::string>& value, const std::string& help) {
    m_app.add_option_function<std::string>(name, [&value](const std::string& given) { value = given; }, help);
}

void Arguments::add(const std::string& name, std::vector<std::string>& values, const std::string& help) {
    m_app.add_option(name, values, help)->allow_extra_args(!name.starts_with('-'));
}

void Arguments::add(const std::string& name, int& value, const std::string& help) {
    m_app.add_option(name, value, help)->capture_default_str();
}

void Arguments::add(const std::string& name, double& value, const std::string& help) {
    m_app.add_option(name, value, help)->capture_default_str();
}

void Arguments::addChoice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                          const std::string& help) {
    m_app.add_option(name, value, help)->transform(CLI::IsMember(choices, CLI::ignore_case))->capture_default_str();
}

void Arguments::require(const std::string& name) { m_app.get_option(name)->required(); }

bool registerCommand(CommandEntry entry) noexcept {
    commands().push_back(entry);
    return true;
}

int runCommandLine(int argc, char** argv) {
    const std::span all(argv, static_cast<std::size_t>(argc));
    const std::vector<std::string> words(all.begin() + std::min(argc, 1), all.end());
    const bool json = std::ranges::find(words, "--json") != words.end();
    ExitStatus status = ExitStatus::Done;
    try {
        status = parseAndRun(words);
    } catch (const Error& error) {
        const bool inModel = error.kind() == Error::Kind::Model;
        status = fail(json, error.what(), inModel ? ExitStatus::ModelError : ExitStatus::BadInput, error.code());
    } catch (const std::bad_alloc&) {
        status = fail(json, "out of memory", ExitStatus::BadInput);
    } catch (const std::exception& error) {
        status = fail(json, concat("internal error: ", error.what()), ExitStatus::BadInput);
    }
    if (!std::cout.flush()) {
        printError("cannot write to standard output");
        status = ExitStatus::BadInput;
    }
    return static_cast<int>(status);
}

} // namespace jitscope
