#include "engine/report/html_text.h"

#include "engine/graph/basics/text.h"

#include <absl/strings/str_cat.h>

namespace jitscope::markup {
namespace {

std::string classOf(std::string_view style) { return style.empty() ? "" : concat(" class='", style, '\''); }

} // namespace

std::string escapedHtml(std::string_view text) {
    std::string html;
    for (const char each : printable(text)) {
        if (each == '<' || each == '>' || each == '&' || each == '"' || each == '\'') {
            html += concat("&#", static_cast<int>(each), ';');
        } else {
            html += each;
        }
    }
    return html;
}

std::string element(std::string_view tag, std::string_view text, std::string_view style) {
    return concat('<', tag, classOf(style), '>', escapedHtml(text), "</", tag, '>');
}

std::string definition(std::string_view term, std::string_view html, std::string_view style) {
    return concat(element("dt", term), "<dd", classOf(style), '>', html, "</dd>\n");
}

std::string link(std::string_view kind, std::string_view target, std::string_view text) {
    return concat("<a data-kind='", kind, "' data-target='", escapedHtml(target), "'>", escapedHtml(text), "</a>");
}

std::string table(std::string_view label, std::initializer_list<Column> columns, std::string_view rows) {
    std::string html =
        concat("<div class='table' role='region' tabindex='0' aria-label='", label, "'><table><thead><tr>");
    for (const Column& column : columns) {
        html += element("th", column.title, column.isNumber ? "number" : "");
    }
    return concat(html, "</tr></thead><tbody>\n", rows, "</tbody></table></div>\n");
}

std::string numberCell(double value, std::string_view text) {
    return concat("<td class='number' data-value='", absl::StrCat(value), "'>", escapedHtml(text), "</td>");
}

} // namespace jitscope::markup
