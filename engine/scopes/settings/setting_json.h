#pragma once

#include "engine/scopes/settings/setting_table.h"

#include <nlohmann/json_fwd.hpp>

namespace jitscope {

/// Null for no value.
nlohmann::json toJson(const SettingValue& value);
/// Every setting, under the keys of a project file.
nlohmann::json toJson(const Settings& settings);

} // namespace jitscope
