#include "engine/scopes/settings/setting_json.h"

#include "engine/graph/basics/text.h"

#include <nlohmann/json.hpp>

namespace jitscope {
namespace {

using Json = nlohmann::json;

Json fetchesJson(const SettingValue& value) {
    Json list = Json::array();
    for (const std::string& word : std::get<std::vector<std::string>>(value)) {
        const Fetch fetch = parseFetch(word);
        list.push_back({{"tensor", fetch.tensor}});
        if (!fetch.name.empty()) {
            list.back()["name"] = fetch.name;
        }
    }
    return list;
}

} // namespace

Json toJson(const SettingValue& value) {
    return std::visit(
        []<typename T>(const T& held) {
            if constexpr (std::is_same_v<T, std::monostate>) {
                return Json();
            } else {
                return Json(held);
            }
        },
        value);
}

Json toJson(const Settings& settings) {
    Json json;
    for (const Setting& setting : settingTable()) {
        Json* place = &json;
        for (const std::string_view part : split(setting.key, '.')) {
            place = &(*place)[std::string(part)];
        }
        const SettingValue value = setting.get(settings);
        *place = setting.kind == Setting::Kind::Fetches ? fetchesJson(value) : toJson(value);
    }
    return json;
}

} // namespace jitscope
