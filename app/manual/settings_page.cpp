// The manual's table of settings: jitscope settings-page > docs/settings.md

#include "app/command.h"
#include "app/output.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/settings/setting_table.h"

namespace jitscope {
namespace {

std::string optionsOf(const Setting& setting) {
    std::vector<std::string> options;
    for (const std::string_view option : {setting.option, setting.offOption}) {
        const bool hasChoices = setting.kind == Setting::Kind::Choice;
        if (!option.empty()) {
            options.push_back(concat('`', option, hasChoices ? ' ' + join(setting.choices, "\\|") : "", '`'));
        }
    }
    return concat(join(options, ", "), setting.option.empty() ? " turns it off" : "");
}

std::string_view jsonFormOf(Setting::Kind kind) {
    using enum Setting::Kind;
    switch (kind) {
    case Switch:
        return "`true` or `false`";
    case Text:
    case Choice:
        return "a string";
    case Path:
        return "a path";
    case Fetches:
        return "a list of `{tensor, name}`";
    default:
        return "a list of strings";
    }
}

class SettingsPageCommand : public Command {
public:
    void declare(Arguments& /*arguments*/) override {}

    ExitStatus run(bool /*json*/) override {
        using enum Setting::Group;
        for (const std::string_view line :
             {"# Settings", "",
              "Every command takes these options, which overrule the keys of a [project file](project-file.md).",
              "The window has them in its Flags panel and its Model menu. A missing or `null` key has its default.",
              "[Prediction](prediction.md) and [scopes](scopes.md) say what they do to the answer."}) {
            printLine(line);
        }
        for (const Setting::Group group : {Entry, TensorFlow, Prediction}) {
            printLine();
            printLine(concat("## ", titleOf(group)));
            printLine();
            printLine("| Option | Key | Meaning | Default |");
            printLine("|---|---|---|---|");
            for (const Setting& setting : settingTable()) {
                if (setting.group == group) {
                    const bool isOff = setting.kind == Setting::Kind::Switch && setting.fallback.empty();
                    printLine(concat("| ", optionsOf(setting), " | `", setting.key, "`: ", jsonFormOf(setting.kind),
                                     " | ", setting.help, " | ", isOff ? "off" : setting.fallback, " |"));
                }
            }
        }
        return ExitStatus::Done;
    }
};

const bool registered = registerCommand<SettingsPageCommand>("settings-page", "");

} // namespace
} // namespace jitscope
