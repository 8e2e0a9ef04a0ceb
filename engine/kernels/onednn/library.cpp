#include "engine/kernels/onednn/library.h"

#include "engine/kernels/core/checks.h"
#include "engine/kernels/onednn/primitive.h"

namespace jitscope::kernels::onednn {

struct Plan {
    Window window;
    Dims filter;
    bool hasBias = false;
    Call main;
    /// Reorders the weights of a convolution, or finds the maxima for a pooling's gradient.
    Call helper;
    WeightPacker packer;

    const Tensor& packedWeights(const Filter& given) { return packer.packed(given, helper); }
};

namespace {

dnnl::convolution_forward::primitive_desc describeForward(const Window& window, const Descriptor& weights,
                                                          std::int64_t depth, bool hasBias) {
    return describeConvolution(window, imagesOf(window.input), weights, imagesOf(window.outputDims(depth)), hasBias,
                               withOwnScratch());
}

/// The kept plan if it is for the same shapes, or else a new one that `build` completes.
template <typename Build>
Plan& planFor(std::shared_ptr<Plan>& kept, const Window& window, const Dims& filter, bool hasBias, const Build& build) {
    if (!kept || kept->window != window || kept->filter != filter || kept->hasBias != hasBias) {
        auto plan = std::make_shared<Plan>(Plan{.window = window, .filter = filter, .hasBias = hasBias});
        try {
            build(*plan);
        } catch (const dnnl::error& error) {
            failOn(window, error);
        }
        kept = std::move(plan);
    }
    return *kept;
}

} // namespace

bool suits(const Window& window) {
    constexpr std::int64_t largestStep = 1024;
    const auto isModest = [](const Dims& list) { return std::ranges::max(list) <= largestStep; };
    return window.input.count() > 0 && window.output.count() > 0 &&
           window.kernel.count() <= largestStep * largestStep && isModest(window.strides) &&
           isModest(window.dilations) && isModest(window.before) && isModest(window.after);
}

void multiply(const Matrix& a, const Matrix& b, float* c) {
    // BLAS takes a matrix whose columns are dense as a transposed one.
    const auto layoutOf = [](const Matrix& matrix) {
        const bool isTransposed = matrix.columns > 1 && matrix.columnStep != 1;
        return isTransposed ? std::pair('T', std::max(matrix.columnStep, matrix.rows))
                            : std::pair('N', std::max(matrix.rowStep, matrix.columns));
    };
    const auto [formOfA, stepOfA] = layoutOf(a);
    const auto [formOfB, stepOfB] = layoutOf(b);
    const dnnl_status_t status = dnnl_sgemm(formOfA, formOfB, a.rows, b.columns, a.columns, 1, a.first, stepOfA,
                                            b.first, stepOfB, 0, c, b.columns);
    require(status == dnnl_success, "oneDNN could not multiply the matrices");
}

struct BatchProduct::Kept {
    std::int64_t batch;
    ProductShape shape;
    Call call;
};

Tensor BatchProduct::multiply(std::int64_t batch, const ProductShape& shape, const Tensor& a, const Tensor& b) {
    Tensor result(DataType::Float32, {batch, shape.rows, shape.columns});
    if (!m_kept || m_kept->batch != batch || m_kept->shape != shape) {
        const auto matrices = [batch](std::int64_t rows, std::int64_t columns, bool isTransposed) {
            using Tag = dnnl::memory::format_tag;
            return Descriptor({batch, rows, columns}, f32, isTransposed ? Tag::acb : Tag::abc);
        };
        const Call call(describe<dnnl::matmul>(withOwnScratch(), matrices(shape.rows, shape.depth, shape.transposesA),
                                               matrices(shape.depth, shape.columns, shape.transposesB),
                                               matrices(shape.rows, shape.columns, false)));
        m_kept = std::make_shared<Kept>(Kept{batch, shape, call});
    }
    m_kept->call.run({{DNNL_ARG_SRC, &a}, {DNNL_ARG_WEIGHTS, &b}, {DNNL_ARG_DST, &result}});
    return result;
}

Tensor Convolution::forward(const Window& window, const Tensor& images, const Filter& filter) {
    const Dims& dims = filter.weights.dims();
    Tensor result(DataType::Float32, window.outputDims(dims.back()));
    Plan& plan = planFor(m_plan, window, dims, static_cast<bool>(filter.bias), [&](Plan& fresh) {
        const Descriptor weights = weightsOf(window, dims, filter.isTransposed);
        fresh.main = Call(describeForward(window, weights, dims.back(), fresh.hasBias));
        fresh.helper = reorderOf(weights, fresh.main.layoutOf(DNNL_ARG_WEIGHTS));
    });
    plan.main.run({{DNNL_ARG_SRC, &images},
                   {DNNL_ARG_WEIGHTS, &plan.packedWeights(filter)},
                   {DNNL_ARG_BIAS, &filter.bias},
                   {DNNL_ARG_DST, &result}});
    return result;
}

Tensor Convolution::inputGradient(const Window& window, const Tensor& weights, const Tensor& gradient) {
    Tensor result(DataType::Float32, window.input);
    Plan& plan = planFor(m_plan, window, weights.dims(), false, [&](Plan& fresh) {
        const Geometry geometry(window);
        const Descriptor plain = weightsOf(window, weights.dims(), false);
        fresh.main = Call(describeGradient<dnnl::convolution_backward_data>(
            describeForward(window, plain, weights.dims().back(), false), withOwnScratch(),
            dnnl::algorithm::convolution_direct, imagesOf(window.input), inAnyLayout(plain), imagesOf(gradient.dims()),
            geometry.strides, geometry.gaps, geometry.before, geometry.after));
        fresh.helper = reorderOf(plain, fresh.main.layoutOf(DNNL_ARG_WEIGHTS));
    });
    plan.main.run({{DNNL_ARG_DIFF_DST, &gradient},
                   {DNNL_ARG_WEIGHTS, &plan.packedWeights({.weights = weights})},
                   {DNNL_ARG_DIFF_SRC, &result}});
    return result;
}

Tensor Convolution::filterGradient(const Window& window, const Tensor& images, const Dims& filter,
                                   const Tensor& gradient) {
    Tensor result(DataType::Float32, filter);
    Plan& plan = planFor(m_plan, window, filter, false, [&](Plan& fresh) {
        const Geometry geometry(window);
        const Descriptor plain = weightsOf(window, filter, false);
        fresh.main = Call(describeGradient<dnnl::convolution_backward_weights>(
            describeForward(window, plain, filter.back(), false), withOwnScratch(), dnnl::algorithm::convolution_direct,
            imagesOf(window.input), inAnyLayout(plain), imagesOf(gradient.dims()), geometry.strides, geometry.gaps,
            geometry.before, geometry.after));
        fresh.helper = reorderOf(fresh.main.layoutOf(DNNL_ARG_DIFF_WEIGHTS), plain);
    });
    const Tensor packed = blockFor(plan.main.layoutOf(DNNL_ARG_DIFF_WEIGHTS));
    plan.main.run({{DNNL_ARG_SRC, &images}, {DNNL_ARG_DIFF_DST, &gradient}, {DNNL_ARG_DIFF_WEIGHTS, &packed}});
    plan.helper.run({{DNNL_ARG_FROM, &packed}, {DNNL_ARG_TO, &result}});
    return result;
}

Tensor Pooling::forward(const Window& window, const Tensor& images) {
    Tensor result(DataType::Float32, window.outputDims(window.channels()));
    Plan& plan = planFor(m_plan, window, {}, false, [&](Plan& fresh) {
        fresh.main = Call(describePooling(window, m_kind, dnnl::prop_kind::forward_inference, imagesOf(window.input)));
    });
    plan.main.run({{DNNL_ARG_SRC, &images}, {DNNL_ARG_DST, &result}});
    return result;
}

Tensor Pooling::inputGradient(const Window& window, const Tensor& images, const Tensor& gradient) {
    Tensor result(DataType::Float32, window.input);
    Plan& plan = planFor(m_plan, window, {}, false, [&](Plan& fresh) {
        const Geometry geometry(window);
        const auto training =
            describePooling(window, m_kind, dnnl::prop_kind::forward_training, imagesOf(window.input));
        fresh.main = Call(describeGradient<PoolingBackward>(
            training, withOwnScratch(), algorithmOf(m_kind), imagesOf(window.input), imagesOf(gradient.dims()),
            geometry.strides, sizesOf(window.kernel), geometry.gaps, geometry.before, geometry.after));
        fresh.helper = Call(training);
    });
    Tensor winners;
    if (m_kind == Kind::Maximum) {
        winners = blockFor(plan.helper.layoutOf(DNNL_ARG_WORKSPACE));
        const Tensor maxima(DataType::Float32, gradient.dims());
        plan.helper.run({{DNNL_ARG_SRC, &images}, {DNNL_ARG_DST, &maxima}, {DNNL_ARG_WORKSPACE, &winners}});
    }
    plan.main.run({{DNNL_ARG_DIFF_DST, &gradient}, {DNNL_ARG_WORKSPACE, &winners}, {DNNL_ARG_DIFF_SRC, &result}});
    return result;
}

} // namespace jitscope::kernels::onednn
