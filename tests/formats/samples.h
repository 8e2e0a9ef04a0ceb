#pragma once

#include "engine/formats/disk/files.h"
#include "engine/formats/model.h"
#include "engine/formats/stored_message.h"
#include "tests/support/test.h"
#include "tests/support/text_checks.h"

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace jitscope::test {

std::filesystem::path fixture(const std::filesystem::path& name);

/// Two nodes, "x" and "y", as GraphDef text.
extern const std::string tinyGraph;

std::string binaryOf(std::string_view text, std::string_view schema = "GraphDef");
/// One record of an event file.
std::string recordOf(std::string_view event);
/// A record whose event has one field.
std::string eventWith(int field, std::string_view content);

class Scratch : public TemporaryFolder {
public:
    /// Creates the folders on the way, and returns the file's path.
    std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;
    std::filesystem::path copyOfFixture(const std::filesystem::path& name) const;
};

/// The message of the File error that it throws, or "no error".
std::string fileErrorOf(const std::function<void()>& action);
std::string readingError(const std::filesystem::path& path);
/// The codes of a graph's notices, with spaces between them.
std::string noticeCodes(const StoredGraph& stored);

} // namespace jitscope::test
