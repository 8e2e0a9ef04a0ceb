#pragma once

#include "engine/graph/basics/code.h"

#include <span>
#include <string>
#include <string_view>

namespace jitscope {

/// The words for one code. Messages and the manual are both made from these.
struct CodeEntry {
    std::string_view code;
    /// A few words for a legend: "No XLA kernel".
    std::string_view title;
    /// A clause that can follow "because". "{op}" stands for the node's op.
    std::string_view reason;
    std::string_view remedy;
    std::string_view example;
};

struct CodeSection {
    std::string_view heading;
    std::span<const CodeEntry> entries;
};

std::span<const CodeSection> codeSections();
/// Null for a name that is no code.
const CodeEntry* findCode(std::string_view name);

/// The entry's texts, with `op` filled in. A code without an entry stands for itself.
std::string titleOf(Code code);
std::string reasonOf(Code code, std::string_view op = {});
std::string remedyOf(Code code, std::string_view op = {});

/// One entry, and the whole of docs/findings.md, in Markdown.
std::string manualEntry(const CodeEntry& entry);
std::string manualPage();

} // namespace jitscope
