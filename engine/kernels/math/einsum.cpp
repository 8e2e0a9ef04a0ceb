#include "engine/kernels/math/einsum.h"

#include "engine/graph/geometry/einsum.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

using geometry::hasLabel;

/// A tensor with a label for each axis.
struct Term {
    std::string labels;
    Tensor value;

    [[nodiscard]] Dims sizesOf(std::string_view wanted) const {
        return geometry::sizesLabelled(labels, value.dims(), wanted);
    }
    [[nodiscard]] Tensor arrangedAs(std::string_view order) const {
        return transpose(value, geometry::axesLabelled(labels, order));
    }
};

/// Those of `labels` that are, or are not, in `others`.
std::string filtered(std::string labels, std::string_view others, bool keepsShared) {
    std::erase_if(labels, [&](char label) { return hasLabel(others, label) != keepsShared; });
    return labels;
}

/// The elements at which all axes of one label agree. `distinct` gets each label once.
SliceGeometry diagonalOf(std::string_view labels, const Dims& dims, std::string& distinct) {
    SliceGeometry diagonal;
    const Dims strides = dims.strides();
    for (int axis = 0; axis < dims.rank(); ++axis) {
        if (!hasLabel(distinct, labels[axis])) {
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
    const Dims summed = geometry::axesLabelled(labels, filtered(labels, needed, false));
    return {filtered(labels, needed, true), summed.rank() > 0 ? reduce(Reduction::Sum, value, summed) : value};
}

Term contracted(const Term& a, const Term& b, std::string_view output, MatrixProduct& product) {
    for (const char& label : filtered(a.labels, b.labels, true)) {
        require(geometry::isBroadcastLabel(label) || a.sizesOf({&label, 1}) == b.sizesOf({&label, 1}),
                "a label has different sizes in ", a.value.dims(), " and ", b.value.dims());
    }
    const geometry::Contraction groups(a.labels, b.labels, output, a.labels + b.labels);
    const auto& [batch, rows, summed, columns] = groups;
    // An operand that already lies transposed is multiplied as it is, not copied.
    const Transposes transposes{.a = !rows.empty() && !summed.empty() && a.labels == batch + summed + rows,
                                .b = !columns.empty() && !summed.empty() && b.labels.back() == summed.back()};
    const auto matrices = [&](const Term& term, const std::string& first, const std::string& second) {
        const Dims matrix{term.sizesOf(first).count(), term.sizesOf(second).count()};
        return term.arrangedAs(groups.batch + first + second).reshaped(term.sizesOf(groups.batch) + matrix);
    };
    const Tensor result =
        product.multiply(transposes.a ? matrices(a, summed, rows) : matrices(a, rows, summed),
                         transposes.b ? matrices(b, columns, summed) : matrices(b, summed, columns), transposes);
    return {batch + rows + columns,
            result.reshaped(result.dims().slice(0, result.rank() - 2) + a.sizesOf(rows) + b.sizesOf(columns))};
}

/// A label that the output repeats puts the values on a diagonal, among zeros.
Tensor outputOf(const Term& term, const std::string& output) {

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
    std::vector<int> ranks;
    std::ranges::transform(operands, std::back_inserter(ranks), &Tensor::rank);
    const auto [labels, output] = geometry::Equation::parse(equation, operands.size()).spelledOut(ranks);
    std::vector<Term> terms;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        terms.push_back({labels[i], operands[i]});
    }
    if (terms.size() == 1) {
        return outputOf(simplified(terms[0], output), output);
    }
    return outputOf(contracted(simplified(terms[0], output + terms[1].labels),
                               simplified(terms[1], output + terms[0].labels), output, product),
                    output);
}

} // namespace jitscope::kernels
