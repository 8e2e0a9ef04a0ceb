#include "engine/graph/geometry/einsum.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/geometry/checks.h"

#include <algorithm>

namespace jitscope::geometry {
namespace {

constexpr std::string_view ellipsis = "...";

int ellipsisRank(std::string_view labels, int rank) {
    const std::int64_t spare = rank - std::ssize(labels) + (hasEllipsis(labels) ? std::ssize(ellipsis) : 0);
    if (spare < 0 || spare > (hasEllipsis(labels) ? Dims::maxRank : 0)) {
        fail("the subscripts ", printable(labels), " do not fit an operand of rank ", rank);
    }
    return static_cast<int>(spare);
}

std::string expanded(std::string labels, int broadcastRank) {
    require(std::ranges::none_of(labels, isBroadcastLabel), "the equation has a control character");
    if (const std::size_t at = labels.find(ellipsis); at != std::string::npos) {
        labels.erase(at, ellipsis.size());
        for (int code = 1; code <= broadcastRank; ++code) {
            labels.insert(at, 1, static_cast<char>(code));
        }
    }
    return labels;
}

} // namespace

Equation Equation::parse(std::string_view text, std::size_t operandCount) {
    const std::size_t arrow = text.find("->");
    const std::vector<std::string_view> operands = split(text.substr(0, arrow), ',');
    if (arrow == std::string_view::npos || operands.size() != operandCount || operandCount > 2) {
        fail("the equation ", printable(text), " does not fit ", counted(operandCount, "operand"));
    }
    return {{operands.begin(), operands.end()}, std::string(text.substr(arrow + 2))};
}

Equation Equation::spelledOut(std::span<const int> ranks) const {
    Equation result;
    int broadcastRank = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const int rank = ellipsisRank(operands[i], ranks[i]);
        broadcastRank = std::max(broadcastRank, rank);
        result.operands.push_back(expanded(operands[i], rank));
    }
    require(broadcastRank == 0 || hasEllipsis(output),
            "the operands have broadcast axes, but the output has no ellipsis");
    result.output = expanded(output, broadcastRank);
    return result;
}

bool hasEllipsis(std::string_view labels) { return labels.find(ellipsis) != std::string_view::npos; }

bool isBroadcastLabel(char label) { return label > 0 && label <= Dims::maxRank; }

Dims axesLabelled(std::string_view labels, std::string_view wanted) {
    Dims axes;
    for (const char label : wanted) {
        require(hasLabel(labels, label), "the output has a label that no operand has");
        axes.append(static_cast<std::int64_t>(labels.find(label)));
    }
    return axes;
}

Dims sizesLabelled(std::string_view labels, const Dims& dims, std::string_view wanted) {
    Dims sizes;
    for (const std::int64_t axis : axesLabelled(labels, wanted)) {
        sizes.append(dims[static_cast<int>(axis)]);
    }
    return sizes;
}

Contraction::Contraction(std::string_view a, std::string_view b, std::string_view output, std::string_view order) {
    for (const char label : order) {
        std::string& kept = !hasLabel(a, label) ? columns : hasLabel(b, label) ? batch : rows;
        if (std::string& group = hasLabel(output, label) ? kept : summed; !hasLabel(group, label)) {
            group += label;
        }
    }
}

} // namespace jitscope::geometry
