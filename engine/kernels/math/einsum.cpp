#include "engine/kernels/math/einsum.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

constexpr std::string_view ellipsis = "...";

/// A tensor with a letter for each axis. The axes under an ellipsis get the codes 1, 2, ... counted from its end.
struct Term {
    std::string labels;
    Tensor value;

    [[nodiscard]] Dims sizesOf(std::string_view wanted) const {
        Dims sizes;
        for (const char label : wanted) {
            sizes.append(value.dim(static_cast<int>(labels.find(label))));
        }
        return sizes;
    }

    [[nodiscard]] Tensor arrangedAs(std::string_view order) const {
        Dims permutation;
        for (const char label : order) {
            permutation.append(static_cast<std::int64_t>(labels.find(label)));
        }
        return transpose(value, permutation);
    }
};

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }
bool isBroadcast(char label) { return label > 0 && label <= Dims::maxRank; }

/// Those of `labels` that are, or are not, in `others`.
std::string filtered(std::string labels, std::string_view others, bool keepsShared) {
    std::erase_if(labels, [&](char label) { return has(others, label) != keepsShared; });
    return labels;
}

int ellipsisRank(std::string_view subscripts, const Tensor& operand) {
    const bool hasEllipsis = subscripts.find(ellipsis) != std::string_view::npos;
    const std::int64_t spare = operand.rank() - std::ssize(subscripts) + (hasEllipsis ? std::ssize(ellipsis) : 0);
    if (spare < 0 || (spare > 0 && !hasEllipsis)) {
        fail("the subscripts ", printable(subscripts), " do not fit the shape ", operand.dims());
    }
    return static_cast<int>(spare);
}

std::string expanded(std::string_view subscripts, int broadcastRank) {
    std::string labels(subscripts);
    require(std::ranges::none_of(labels, isBroadcast), "the equation has a control character");
    if (const std::size_t at = labels.find(ellipsis); at != std::string::npos) {
        labels.erase(at, ellipsis.size());
        for (int code = 1; code <= broadcastRank; ++code) {
            labels.insert(at, 1, static_cast<char>(code));
        }
    }
    return labels;
}

/// The elements at which all axes of one label agree. `distinct` gets each label once.
SliceGeometry diagonalOf(std::string_view labels, const Dims& dims, std::string& distinct) {
    SliceGeometry diagonal;
    const Dims strides = dims.strides();
    for (int axis = 0; axis < dims.rank(); ++axis) {
        if (!has(distinct, labels[axis])) {
            distinct += labels[axis];
            diagonal.box.append(dims[axis]);
            diagonal.layout.strides.append(0);
        }
        const auto place = static_cast<int>(distinct.find(labels[axis]));
        require(diagonal.box[place] == dims[axis], "a repeated label has different sizes in the shape ", dims);
        diagonal.layout.strides[place] += strides[axis];
    }
    diagonal.resultDims = diagonal.box;
    return diagonal;
}

/// Takes diagonals, and sums over the labels that nothing else needs.
Term simplified(const Term& term, std::string_view needed) {
    std::string labels;
    const Tensor value = readSlice(term.value, diagonalOf(term.labels, term.value.dims(), labels));
    Dims summed;
    for (const char label : filtered(labels, needed, false)) {
        summed.append(static_cast<std::int64_t>(labels.find(label)));
    }
    return {filtered(labels, needed, true), summed.rank() > 0 ? reduce(Reduction::Sum, value, summed) : value};
}

Term contracted(const Term& a, const Term& b, std::string_view output, MatrixProduct& product) {
    const std::string shared = filtered(a.labels, b.labels, true);
    for (const char& label : shared) {
        require(isBroadcast(label) || a.sizesOf({&label, 1}) == b.sizesOf({&label, 1}),
                "a label has different sizes in ", a.value.dims(), " and ", b.value.dims());
    }
    const std::string batch = filtered(shared, output, true);
    const std::string summed = filtered(shared, output, false);
    const std::string rows = filtered(a.labels, shared, false);
    const std::string columns = filtered(b.labels, shared, false);
    // An operand that already lies transposed is multiplied as it is, not copied.
    const Transposes transposes{.a = !rows.empty() && !summed.empty() && a.labels == batch + summed + rows,
                                .b = !columns.empty() && !summed.empty() && b.labels.back() == summed.back()};
    const auto matrices = [&](const Term& term, const std::string& first, const std::string& second) {
        const Dims matrix{term.sizesOf(first).count(), term.sizesOf(second).count()};
        return term.arrangedAs(batch + first + second).reshaped(term.sizesOf(batch) + matrix);
    };
    const Tensor result =
        product.multiply(transposes.a ? matrices(a, summed, rows) : matrices(a, rows, summed),
                         transposes.b ? matrices(b, columns, summed) : matrices(b, summed, columns), transposes);
    return {batch + rows + columns,
            result.reshaped(result.dims().slice(0, result.rank() - 2) + a.sizesOf(rows) + b.sizesOf(columns))};
}

/// A label that the output repeats puts the values on a diagonal, among zeros.
Tensor outputOf(const Term& term, const std::string& output) {
    require(filtered(output, term.labels, false).empty(), "the output has a label that no operand has");
    if (output.size() == term.labels.size()) {
        return term.arrangedAs(output);
    }
    Tensor result = Tensor::zeros(term.value.type(), term.sizesOf(output));
    std::string distinct;
    const SliceGeometry diagonal = diagonalOf(output, result.dims(), distinct);
    writeSlice(result, diagonal, term.arrangedAs(distinct));
    return result;
}

} // namespace

Tensor einsum(std::string_view equation, std::span<const Tensor> operands, MatrixProduct& product) {
    const std::size_t arrow = equation.find("->");
    const std::vector<std::string_view> subscripts = split(equation.substr(0, arrow), ',');
    if (arrow == std::string_view::npos || subscripts.size() != operands.size() || operands.size() > 2) {
        fail("the equation ", printable(equation), " does not fit ", counted(operands.size(), "operand"));
    }
    std::vector<Term> terms;
    int broadcastRank = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const int rank = ellipsisRank(subscripts[i], operands[i]);
        broadcastRank = std::max(broadcastRank, rank);
        terms.push_back({expanded(subscripts[i], rank), operands[i]});
    }
    const std::string output = expanded(equation.substr(arrow + 2), broadcastRank);
    require(broadcastRank == 0 || has(output, 1), "the operands have broadcast axes, but the output has no ellipsis");
    if (terms.size() == 1) {
        return outputOf(simplified(terms[0], output), output);
    }
    return outputOf(contracted(simplified(terms[0], output + terms[1].labels),
                               simplified(terms[1], output + terms[0].labels), output, product),
                    output);
}

} // namespace jitscope::kernels
