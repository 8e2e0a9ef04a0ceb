#include "engine/report/measuring_command.h"

#include "engine/graph/basics/text.h"
#include "engine/scopes/settings/setting_table.h"

#include <algorithm>
#include <cctype>
#include <variant>

namespace jitscope {
namespace {

/// Single quotes, since a prompt gives "!" a meaning even in double ones.
std::string shellWord(std::string_view text) {
    const auto isPlain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view("_-./:,").find(letter) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, isPlain)) {
        return std::string(text);
    }
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? R"('"'"')" : std::string(1, letter);
    }
    return word + '\'';
}

void addOption(std::vector<std::string>& words, const Setting& setting, const SettingValue& value) {
    const std::string option(split(setting.option, ' ').front());
    if (const bool* isOn = std::get_if<bool>(&value)) {
        words.emplace_back(*isOn ? option : setting.offOption);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
        words.insert(words.end(), {option, shellWord(*text)});
    } else if (const auto* list = std::get_if<std::vector<std::string>>(&value)) {
        for (const std::string& each : setting.kind == Setting::Kind::Subset ? std::vector{join(*list, ",")} : *list) {
            words.insert(words.end(), {option, shellWord(each)});
        }
    }
}

} // namespace

bool needsProjectFile(const Project& project) {
    return project != Project{.pathRoot = project.pathRoot,
                              .anchors = project.anchors,
                              .anchoredModel = project.anchoredModel,
                              .settings = project.settings,
                              .tuning = project.tuning};
}

std::string measuringCommand(std::string_view verb, const Prediction& prediction) {
    const std::string model = prediction.model->path.empty() ? "MODEL" : prediction.model->path.string();
    std::vector<std::string> words{"jitscope", std::string(verb),
                                   shellWord(model.starts_with('-') ? "./" + model : model)};
    if (needsProjectFile(prediction.project)) {
        words.push_back(concat("--scopes ", projectPlaceholder));
    }
    for (const Setting& setting : settingTable()) {
        if (const SettingValue value = setting.get(prediction.project.settings); value != setting.get(Settings())) {
            addOption(words, setting, value);
        }
    }
    return join(words, " ");
}

} // namespace jitscope
