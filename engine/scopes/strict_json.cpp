#include "engine/scopes/strict_json.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <nlohmann/json.hpp>

#include <set>

namespace jitscope {
namespace {

using Json = nlohmann::json;

constexpr std::size_t maxNesting = 16;

[[noreturn]] void reject(const std::string& problem) { throw Error(Error::Kind::File, problem); }

/// A pass of its own, because the library's parser with a callback is quadratic in the length of a list of objects.
class Checker : public Json::json_sax_t {
public:
    bool start_object(std::size_t /*size*/) override { return open(); }
    bool start_array(std::size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    /// A key that a merge or a slip repeats would silently drop the edits under its first use.
    bool key(std::string& name) override {
        if (!m_keys.back().insert(name).second) {
            reject(concat("the key \"", printable(name), "\" appears twice in one object"));
        }
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
        constexpr std::size_t maxLength = 300;
        const std::string_view message = error.what();
        reject(concat("it is not valid JSON: ", printable(message.substr(message.find(' ') + 1, maxLength))));
    }

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(std::int64_t /*value*/) override { return true; }
    bool number_unsigned(std::uint64_t /*value*/) override { return true; }
    bool number_float(double /*value*/, const std::string& /*spelling*/) override { return true; }
    bool string(std::string& /*value*/) override { return true; }
    bool binary(Json::binary_t& /*value*/) override { return true; }

private:
    bool open() {
        if (m_keys.size() == maxNesting) {
            reject(concat("it is nested more than ", maxNesting, " levels deep"));
        }
        m_keys.emplace_back();
        return true;
    }
    bool close() {
        m_keys.pop_back();
        return true;
    }

    /// Of each object or list that is open.
    std::vector<std::set<std::string>> m_keys;
};

} // namespace

bool hasComments(std::string_view text) { return !Json::accept(text); }

Json parseStrictJson(std::string_view text) {
    if (trimmed(text).empty()) {
        reject("it is empty");
    }
    // The library would take that byte for the end of the text, and drop what follows.
    if (text.find('\0') != std::string_view::npos) {
        reject("it is not valid JSON: it has a zero byte");
    }
    Checker checker;
    Json::sax_parse(text, &checker, Json::input_format_t::json, true, true);
    return Json::parse(text, nullptr, true, true);
}

} // namespace jitscope
