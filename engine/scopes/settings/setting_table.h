#pragma once

#include "engine/scopes/settings.h"
#include "engine/scopes/settings/setting_value.h"

#include <span>

namespace jitscope {

/// One member of Settings. The options, the project file, JSON output, the window's form and the manual are all made
/// from the table of these.
struct Setting {
    enum class Kind : std::uint8_t {
        Switch,  ///< A bool.
        Text,    ///< A string.
        Path,    ///< A string that a project file stores relative to its folder.
        Choice,  ///< A string of `choices`.
        Names,   ///< A list, for which the option is repeated.
        Fetches, ///< The same, but a project file stores objects.
        Subset,  ///< A list of `choices`, which the option separates by commas.
        Off,     ///< A list of `choices` that are turned off. The option is repeated, and adds to the project's.
    };
    enum class Group : std::uint8_t { Entry, TensorFlow, Prediction };

    /// In JSON. A project file nests those that start with "entry.".
    std::string_view key;
    Kind kind = Kind::Switch;
    Group group = Group::TensorFlow;
    /// With what stands for its value. For a switch, it turns it on; may be empty.
    std::string_view option;
    /// Turns a switch off; may be empty.
    std::string_view offOption;
    /// In the window's form; empty for one that has a control of its own elsewhere.
    std::string_view label;
    std::string_view help;
    /// What leaving it out means, where that is not plain.
    std::string_view fallback;
    std::vector<std::string> choices;

    SettingValue (*get)(const Settings&) = nullptr;
    /// Takes a value of its kind, or none for the default. Throws a Usage error for a wrong name.
    void (*set)(Settings&, const SettingValue&) = nullptr;
};

std::span<const Setting> settingTable();
/// Throws a logic error for an unknown key.
const Setting& settingNamed(std::string_view key);
std::string_view titleOf(Setting::Group group);

/// The same meaning on any machine: nothing is left to its environment, its processor or a file of flags.
Settings portable(Settings settings);

} // namespace jitscope
