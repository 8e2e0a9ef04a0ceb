#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace jitscope::markup {

/// Keeps the page quick to open; the JSON report has everything.
inline constexpr std::size_t mostRows = 1000;

/// Text that stays text in an element or a quoted attribute.
std::string escapedHtml(std::string_view text);
/// `style` is its class, and may be empty.
std::string element(std::string_view tag, std::string_view text, std::string_view style = {});
/// A row of a <dl>, of plain text and of markup.
std::string definition(std::string_view term, std::string_view html, std::string_view style = {});

/// Text that the script turns into a link: `kind` is "section" for an id of the page, or else a key of an address in
/// the graph. It has no href until then, because in a notebook's frame that would lead away from the report.
std::string link(std::string_view kind, std::string_view target, std::string_view text);

struct Column {
    std::string_view title;
    bool isNumber = false;
};
/// A table that the script can sort. `rows` is markup.
std::string table(std::string_view label, std::initializer_list<Column> columns, std::string_view rows);
/// A cell that sorts by `value`.
std::string numberCell(double value, std::string_view text);

} // namespace jitscope::markup
