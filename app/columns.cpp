#include "app/columns.h"

#include "app/output.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {

std::size_t displayWidth(std::string_view text) {
    const auto startsCharacter = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
    return static_cast<std::size_t>(std::ranges::count_if(text, startsCharacter));
}

std::string padded(std::string_view text, std::size_t width) {
    return concat(text, std::string(std::max(width, displayWidth(text) + 1) - displayWidth(text), ' '));
}

void printTable(std::span<const std::vector<std::string>> lines) {
    std::vector<std::size_t> widths(lines.front().size());
    for (const std::vector<std::string>& cells : lines) {
        for (std::size_t column = 0; column < cells.size(); ++column) {
            widths[column] = std::max(widths[column], displayWidth(cells[column]));
        }
    }
    for (const std::vector<std::string>& cells : lines) {
        std::string line = cells.front() + std::string(widths.front() - displayWidth(cells.front()), ' ');
        for (std::size_t column = 1; column + 1 < cells.size(); ++column) {
            line += std::string(2 + widths[column] - displayWidth(cells[column]), ' ') + cells[column];
        }
        printLine(concat(line, "  ", cells.back()));
    }
}

} // namespace jitscope
