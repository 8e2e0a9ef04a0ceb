#include "engine/explain/findings/catalog.h"

#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"

#include <map>
#include <stdexcept>

namespace jitscope {
namespace embedded {
std::string_view codeTable();
}
namespace {

/// resources/findings/codes.txt, parsed. Every text points into the embedded file.
class Catalog {
public:
    Catalog() {
        for (const std::string_view line : split(embedded::codeTable(), '\n')) {
            if (line.starts_with("== ")) {
                m_sections.push_back({.heading = line.substr(3)});
                m_entries.emplace_back();
            } else if (!line.empty() && !line.starts_with('#')) {
                read(line);
            }
        }
        for (std::size_t i = 0; i < m_sections.size(); ++i) {
            m_sections[i].entries = m_entries[i];
            for (const CodeEntry& entry : m_entries[i]) {
                m_byCode.emplace(entry.code, &entry);
            }
        }
    }

    [[nodiscard]] std::span<const CodeSection> sections() const { return m_sections; }
    [[nodiscard]] const CodeEntry* find(std::string_view code) const {
        const auto found = m_byCode.find(code);
        return found == m_byCode.end() ? nullptr : found->second;
    }

private:
    void read(std::string_view line) {
        const std::size_t colon = line.find(": ");
        const std::string_view key = line.substr(0, colon);
        const std::string_view text = line.substr(colon + 2);
        std::vector<CodeEntry>& entries = m_entries.back();
        if (!key.starts_with(' ')) {
            entries.push_back({.code = key, .title = text});
        } else if (key == "  because") {
            entries.back().reason = text;
        } else if (key == "  remedy") {
            entries.back().remedy = text;
        } else if (key == "  example") {
            entries.back().example = text;
        } else {
            throw std::logic_error(concat("malformed line in the table of codes: ", line));
        }
    }

    std::vector<std::vector<CodeEntry>> m_entries;
    std::vector<CodeSection> m_sections;
    std::map<std::string_view, const CodeEntry*> m_byCode;
};

const Catalog& catalog() {
    static const Catalog instance;
    return instance;
}

std::string withOp(std::string_view text, std::string_view op) {
    constexpr std::string_view slot = "{op}";
    std::string result;
    for (std::size_t at = text.find(slot); at != std::string_view::npos; at = text.find(slot)) {
        result += concat(text.substr(0, at), op.empty() ? "the op" : op);
        text.remove_prefix(at + slot.size());
    }
    return concat(result, text);
}

/// Flags, attributes and Python names hold underscores, which Markdown would read as emphasis.
std::string markdownText(std::string_view text) {
    std::vector<std::string> words;
    for (const std::string_view word : split(text, ' ')) {
        const std::size_t end = word.find_last_not_of(".,;:") + 1;
        const bool isCode =
            word.find('_') != std::string_view::npos || word.starts_with("--") || word.starts_with("tf.");
        words.push_back(isCode ? concat('`', word.substr(0, end), '`', word.substr(end)) : std::string(word));
    }
    return join(words, " ");
}

} // namespace

std::span<const CodeSection> codeSections() { return catalog().sections(); }

const CodeEntry* findCode(std::string_view name) { return catalog().find(name); }

std::string titleOf(Code code) {
    const CodeEntry* entry = findCode(code.name);
    return std::string(entry ? entry->title : code.name);
}

std::string reasonOf(Code code, std::string_view op) {
    const CodeEntry* entry = findCode(code.name);
    return entry ? withOp(entry->reason, op) : concat("of the rule ", code.name);
}

std::string remedyOf(Code code, std::string_view op) {
    const CodeEntry* entry = findCode(code.name);
    return entry ? withOp(entry->remedy, op) : std::string();
}

std::string manualEntry(const CodeEntry& entry) {
    std::string text = concat("### ", entry.code, "\n\n**", entry.title, ".** ",
                              markdownText(asSentence(withOp(entry.reason, {}))), "\n\n    ", entry.example, '\n');
    if (!entry.remedy.empty()) {
        text += concat('\n', markdownText(withOp(entry.remedy, {})), '\n');
    }
    return text;
}

std::string manualPage() {
    std::string page = "# Codes\n\n"
                       "Every finding, every node that is left out and every rewrite has a code. Each entry says what "
                       "the code\nmeans, gives an example, and says what to do where there is something to do. "
                       "`jitscope codes CODE` prints one.\n[explanations.md](explanations.md) describes the "
                       "findings themselves.\n\n"
                       "This page is made from `resources/findings/codes.txt`, which also words the messages:\n\n"
                       "    jitscope codes --markdown > docs/findings.md\n";
    for (const CodeSection& section : codeSections()) {
        page += concat("\n## ", section.heading, '\n');
        for (const CodeEntry& entry : section.entries) {
            page += '\n' + manualEntry(entry);
        }
    }
    return page;
}

} // namespace jitscope
