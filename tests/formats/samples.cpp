#include "tests/formats/samples.h"

#include "engine/formats/disk/crc32c.h"
#include "engine/formats/wire/text_format.h"
#include "engine/graph/basics/text.h"

namespace jitscope::test {

namespace fs = std::filesystem;

const std::string tinyGraph = R"(node {
  name: "x"
  op: "Placeholder"
  attr {
    key: "dtype"
    value {
      type: DT_FLOAT
    }
  }
}
node {
  name: "y"
  op: "Neg"
  input: "x"
  attr {
    key: "T"
    value {
      type: DT_FLOAT
    }
  }
}
)";

fs::path fixture(const fs::path& name) { return sourcePath("tests/formats/fixtures" / name); }

std::string binaryOf(std::string_view text, std::string_view schema) {
    return wire::parseText(wire::schemaOf(schema), text).output;
}

std::string recordOf(std::string_view event) {
    const auto bytesOf = [](auto number) { return std::string(reinterpret_cast<const char*>(&number), sizeof number); };
    const std::string length = bytesOf(std::uint64_t{event.size()});
    return concat(length, bytesOf(maskedCrc(crc32c(length))), event, bytesOf(maskedCrc(crc32c(event))));
}

std::string eventWith(int field, std::string_view content) { return recordOf(wire::replaced("", field, content)); }

fs::path Scratch::write(const fs::path& name, std::string_view content) const {
    fs::create_directories((path() / name).parent_path());
    writeFile(path() / name, content);
    return path() / name;
}

fs::path Scratch::copyOfFixture(const fs::path& name) const {
    fs::copy(fixture(name), path() / name, fs::copy_options::recursive);
    return path() / name;
}

std::string fileErrorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.kind() == Error::Kind::File ? error.what() : "another kind of error";
    }
    return "no error";
}

std::string readingError(const fs::path& path) {
    return fileErrorOf([&] { readModel(path); });
}

std::string noticeCodes(const StoredGraph& stored) {
    std::vector<std::string> codes;
    for (const NoticeAbout<StoredId>& notice : stored.notices) {
        codes.emplace_back(notice.code.name);
    }
    return join(codes, " ");
}

} // namespace jitscope::test
