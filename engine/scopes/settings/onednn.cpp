#include "engine/scopes/settings/onednn.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace jitscope {
namespace {

std::string firstProcessor() {
    std::ifstream file("/proc/cpuinfo");
    std::string entry;
    for (std::string line; std::getline(file, line) && !line.empty();) {
        entry += line + '\n';
    }
    return entry;
}

std::string_view fieldOf(std::string_view entry, std::string_view name) {
    for (const std::string_view line : split(entry, '\n')) {
        if (const std::size_t colon = line.find(':'); trimmed(line.substr(0, colon)) == name) {
            return trimmed(line.substr(colon + 1));
        }
    }
    return {};
}

} // namespace

std::optional<bool> requestedOnednn(const Settings& settings) {
    const char* variable = std::getenv("TF_ENABLE_ONEDNN_OPTS");
    const std::string value = lowered(variable == nullptr ? "" : variable);
    // TensorFlow takes any other value for none.
    if (settings.onednn || !isOneOf(value, {"0", "false", "1", "true"})) {
        return settings.onednn;
    }
    return isOneOf(value, {"1", "true"});
}

bool usesOnednn(const Settings& settings) {
    if (const std::optional<bool> requested = requestedOnednn(settings)) {
        return *requested;
    }
    static const bool byDefault = processorGetsOnednn(firstProcessor());
    return byDefault;
}

bool processorGetsOnednn(std::string_view entry) {
    const bool isNeoverseV1 = fieldOf(entry, "CPU implementer") == "0x41" && fieldOf(entry, "CPU part") == "0xd40";
    return isNeoverseV1 || std::ranges::any_of(split(fieldOf(entry, "flags"), ' '), [](std::string_view flag) {
               return isOneOf(flag, {"avx512_vnni", "avx512_bf16", "avx_vnni", "amx_tile", "amx_int8", "amx_bf16"});
           });
}

} // namespace jitscope
