#include "engine/graph/device.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace jitscope {
namespace {

bool readNumber(std::string_view text, std::optional<int>& number) {
    if (text == "*") {
        return true;
    }
    int value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    number = value;
    return error == std::errc() && end == text.end() && value >= 0;
}

bool readWord(std::string_view text, std::optional<std::string>& word) {
    if (text == "*") {
        return true;
    }
    word = text;
    return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
           std::ranges::all_of(text, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

bool readPart(std::string_view part, DeviceName& name) {
    const std::vector<std::string_view> words = split(part, ':');
    const std::string_view key = words[0];
    if (key == "device" && (words.size() == 2 || words.size() == 3)) {
        return readWord(words[1], name.type) && (words.size() == 2 || readNumber(words[2], name.index));
    }
    if (words.size() != 2) {
        return false;
    }
    if (isOneOf(key, {"cpu", "CPU", "gpu", "GPU"})) {
        name.type = lowered(key) == "cpu" ? "CPU" : "GPU";
        return readNumber(words[1], name.index);
    }
    return (key == "job" && readWord(words[1], name.job)) || (key == "replica" && readNumber(words[1], name.replica)) ||
           (key == "task" && readNumber(words[1], name.task));
}

} // namespace

std::optional<DeviceName> DeviceName::parse(std::string_view text) {
    DeviceName name;
    if (text.empty() || text == "/") {
        return name;
    }
    text.remove_prefix(text.starts_with('/') ? 1 : 0);
    for (const std::string_view part : split(text, '/')) {
        if (!readPart(part, name)) {
            return std::nullopt;
        }
    }
    return name;
}

DeviceName DeviceName::local(std::string type) {
    return {.job = "localhost", .replica = 0, .task = 0, .type = std::move(type), .index = 0};
}

DeviceName DeviceName::completedFrom(const DeviceName& other) const {
    return {.job = job ? job : other.job,
            .replica = replica ? replica : other.replica,
            .task = task ? task : other.task,
            .type = type ? type : other.type,
            .index = index ? index : other.index};
}

std::string DeviceName::toString() const {
    std::string text = job ? concat("/job:", *job) : "";
    text += replica ? concat("/replica:", *replica) : "";
    text += task ? concat("/task:", *task) : "";
    if (type || index) {
        text += concat("/device:", type.value_or("*"), ':', index ? std::to_string(*index) : "*");
    }
    return text;
}

} // namespace jitscope
