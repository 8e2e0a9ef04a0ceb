#include "engine/formats/wire/xla_dimensions.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/math/matrix_product.h"
#include "engine/kernels/nn/convolver.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/xla/axes.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

/// The operands may be narrower than the result, and the sums are formed in its type.
Tensor operandOf(const Context& context, int index) {
    return widened(cast(context.input(index), outputType(context.node, 0)));
}

class Dot final : public Kernel {
public:
    explicit Dot(const Node& node) : m_axes(wire::DotDimensions::read(node.attr("dimension_numbers").asString())) {}

    void compute(Context& context) override {
        const Tensor a = operandOf(context, 0);
        const Tensor b = operandOf(context, 1);
        const auto& [left, right] = m_axes;
        const Dims batch = xla::sizesOf(a.dims(), left.batch);
        const Dims summed = xla::sizesOf(a.dims(), left.summed);
        require(batch == xla::sizesOf(b.dims(), right.batch) && summed == xla::sizesOf(b.dims(), right.summed),
                "dimension_numbers pairs axes of ", a.dims(), " and ", b.dims(), " that have different sizes");
        const Dims rowAxes = xla::otherAxes(left.batch + left.summed, a.rank());
        const Dims columnAxes = xla::otherAxes(right.batch + right.summed, b.rank());
        const Dims rows = xla::sizesOf(a.dims(), rowAxes);
        const Dims columns = xla::sizesOf(b.dims(), columnAxes);
        const Tensor product = m_product.multiply(
            transpose(a, left.batch + rowAxes + left.summed).reshaped({batch.count(), rows.count(), summed.count()}),
            transpose(b, right.batch + right.summed + columnAxes)
                .reshaped({batch.count(), summed.count(), columns.count()}));
        context.setOutput(0, cast(product.reshaped(batch + rows + columns), outputType(context.node, 0)));
    }

private:
    wire::DotDimensions m_axes;
    MatrixProduct m_product;
};

/// Groups of the batch are groups of channels, once they lie there.
Tensor withBatchGroupsAsChannels(const Tensor& images, std::int64_t groups) {
    require(groups > 0 && images.dim(0) % groups == 0, "a batch of ", images.dim(0), " cannot form ", groups,
            " groups");
    const int last = images.rank() - 1;
    const Dims positions = images.dims().slice(0, last).with(0, images.dim(0) / groups);
    return transpose(images.reshaped({groups, positions.count(), images.dim(last)}), {1, 0, 2})
        .reshaped(positions + Dims{checkedProduct(groups, images.dim(last))});
}

class Convolution final : public Kernel {
public:
    explicit Convolution(const Node& node)
        : m_axes(wire::ConvolutionDimensions::read(node.attr("dimension_numbers").asString())) {}

    void compute(Context& context) override {
        const std::int64_t batchGroups = context.attr("batch_group_count").asInt(1);
        Tensor images = withBatchGroupsAsChannels(transpose(operandOf(context, 0), m_axes.input), batchGroups);
        const Tensor weights = transpose(operandOf(context, 1), m_axes.filter);
        const int spatial = images.rank() - 2;
        const std::int64_t groups = checkedProduct(batchGroups, context.input(6).toInteger());
        require(weights.rank() == images.rank() && spatial >= 1 && spatial <= 3,
                "a convolution needs one to three spatial axes");
        require(!weights.empty() && groups > 0 &&
                    images.dims().back() == checkedProduct(groups, weights.dim(spatial)) &&
                    weights.dims().back() % groups == 0,
                "a filter of the shape ", weights.dims(), " does not fit ", images.dims().back(), " channels in ",
                groups, " groups");

        const auto [before, after] = xla::signedMargins(context.input(3), spatial);
        const auto framed = [](const Dims& list, std::int64_t end) { return Dims{end} + list + Dims{end}; };
        images = xla::spreadOut(images, framed(context.input(4, 1).toDims(), 1), {framed(before, 0), framed(after, 0)},
                                Tensor::zeros(images.type(), {}));
        const geometry::Window window = windowOver(images.dims(), weights.dims().slice(0, spatial), context);
        const Dims dims = window.outputDims(weights.dims().back());
        const Tensor result =
            dims.count() == 0 ? Tensor(images.type(), dims) : m_convolver.forward(window, images, {.weights = weights});
        context.setOutput(0, cast(xla::placeAxes(result, m_axes.output), outputType(context.node, 0)));
    }

private:
    static geometry::Window windowOver(const Dims& images, const Dims& kernel, const Context& context) {
        const Dims none = Dims::filled(kernel.rank(), 0);
        geometry::Window window{images, kernel, context.input(2, 1).toDims(), context.input(5, 1).toDims(), none,
                                none,   {}};
        require(window.strides.rank() == kernel.rank() && window.dilations.rank() == kernel.rank() &&
                    std::ranges::min(window.strides + window.dilations) > 0,
                "each spatial axis needs a positive stride and dilation");
        for (int axis = 0; axis < kernel.rank(); ++axis) {
            const geometry::Slide slide{images[axis + 1], kernel[axis], window.strides[axis], window.dilations[axis]};
            window.output.append(std::max<std::int64_t>(slide.places(0, 0), 0));
        }
        return window;
    }

    wire::ConvolutionDimensions m_axes;
    Convolver m_convolver;
};

} // namespace

void registerXlaProductOps(Registry& registry) {
    registry.beginFamily("XLA's own ops");
    registry.add<Dot>("XlaDot", types::numbers);
    registry.add<Dot>("XlaDotV2", types::numbers, "preferred_element_type");
    registry.add<Convolution>("XlaConv", types::numbers);
    registry.add<Convolution>("XlaConvV2", types::numbers, "preferred_element_type");
}

} // namespace jitscope::kernels
