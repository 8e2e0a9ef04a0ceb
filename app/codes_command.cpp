#include "app/columns.h"
#include "app/command.h"
#include "app/finding_output.h"
#include "app/output.h"
#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <nlohmann/json.hpp>

namespace jitscope {
namespace {

std::vector<std::string_view> codeNames() {
    std::vector<std::string_view> names;
    for (const CodeSection& section : codeSections()) {
        std::ranges::transform(section.entries, std::back_inserter(names), &CodeEntry::code);
    }
    return names;
}

const CodeEntry& entryNamed(std::string_view name) {
    if (const CodeEntry* entry = findCode(name)) {
        return *entry;
    }
    const std::string_view nearest = nearestName(name, codeNames());
    throw Error(Error::Kind::Usage,
                concat('\'', name, "' is no code", nearest.empty() ? "" : concat("; did you mean ", nearest, '?')));
}

Json entryJson(const CodeEntry& entry) {
    return {{"code", entry.code},
            {"title", entry.title},
            {"meaning", asSentence(reasonOf({entry.code}))},
            {"example", entry.example},
            {"remedy", remedyOf({entry.code})}};
}

class CodesCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.add("CODE", m_code, "The code to describe. Without it, all are listed");
        const std::vector<std::string_view> names = codeNames();
        arguments.suggest("CODE", {names.begin(), names.end()});
        arguments.add("--markdown", m_markdown, "Print the manual's page of codes");
    }

    ExitStatus run(bool json) override {
        if (json) {
            printJson(m_code ? entryJson(entryNamed(*m_code)) : allJson());
        } else if (m_markdown) {
            const std::string text = m_code ? manualEntry(entryNamed(*m_code)) : manualPage();
            std::ranges::for_each(split(trimmed(text), '\n'), printLine);
        } else if (m_code) {
            printEntry(entryNamed(*m_code));
        } else {
            printList();
        }
        return ExitStatus::Done;
    }

private:
    static Json allJson() {
        Json list = Json::array();
        for (const CodeSection& section : codeSections()) {
            std::ranges::transform(section.entries, std::back_inserter(list), entryJson);
        }
        return {{"codes", list}};
    }

    static void printEntry(const CodeEntry& entry) {
        printHeading(concat(entry.code, ": ", entry.title));
        printField("meaning", asSentence(reasonOf({entry.code})));
        printField("example", entry.example);
        if (!entry.remedy.empty()) {
            printField("remedy", remedyOf({entry.code}));
        }
    }

    static void printList() {
        constexpr std::size_t titleColumn = 28;
        for (const CodeSection& section : codeSections()) {
            printHeading(section.heading);
            for (const CodeEntry& entry : section.entries) {
                printLine(concat("  ", padded(entry.code, titleColumn), entry.title));
            }
        }
    }

    std::optional<std::string> m_code;
    bool m_markdown = false;
};

const bool registered = registerCommand<CodesCommand>("codes", "Describe the code of a finding");

} // namespace
} // namespace jitscope
