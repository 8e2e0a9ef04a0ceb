#include "engine/kernels/onednn/planned.h"

#include "engine/graph/tensors/tensor_memory.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/vectorize.h"
#include "engine/kernels/onednn/primitive.h"

#include <cmath>

namespace jitscope::kernels::onednn {
namespace {

std::size_t aligned(std::size_t bytes) {
    return (bytes + tensorMemory::alignment - 1) & ~(tensorMemory::alignment - 1);
}

/// oneDNN wakes every thread for the smallest job, which then takes longer than the job does.
class ThreadsForWork {
public:
    explicit ThreadsForWork(double multiplications) {
        constexpr double smallestShared = 300'000;
        setThreadCount(multiplications < smallestShared ? 1 : m_usual);
    }
    ThreadsForWork(const ThreadsForWork&) = delete;
    ThreadsForWork& operator=(const ThreadsForWork&) = delete;
    ~ThreadsForWork() { setThreadCount(m_usual); }

private:
    int m_usual = threadCount();
};

dnnl::primitive_attr attributesFor(const PlannedWindow::Request& request) {
    dnnl::post_ops epilogue;
    if (request.residual) {
        epilogue.append_sum();
    }
    if (request.isRectified) {
        const bool isCapped = std::isfinite(request.ceiling);
        appendEltwise(epilogue, isCapped ? dnnl::algorithm::eltwise_clip : dnnl::algorithm::eltwise_relu, 0,
                      isCapped ? request.ceiling : 0);
    }
    dnnl::primitive_attr attributes = withOwnScratch();
    attributes.set_post_ops(epilogue);
    return attributes;
}

void copyImages(const Descriptor& fromLayout, const std::byte* from, const Descriptor& toLayout, std::byte* to) {
    Call reorder = reorderOf(fromLayout, toLayout);
    Tensor scratch(DataType::UInt8, {static_cast<std::int64_t>(reorder.scratchBytes())});
    reorder.runOn({{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}, scratch.empty() ? nullptr : scratch.mutableBytes());
}

/// oneDNN has a general implementation for everything, and it is many times slower than its generated ones.
bool isGeneric(const dnnl::primitive_desc_base& description) {
    const std::string_view name = description.impl_info_str();
    return name.starts_with("ref") || name.find("gemm:") != std::string_view::npos;
}

/// Keeps the images in the layout that they come in, unless they are plain and oneDNN would rather have another.
dnnl::convolution_forward::primitive_desc chooseConvolution(const PlannedWindow::Request& request,
                                                            const Descriptor& input, const Descriptor& weights,
                                                            const Descriptor& plainResult) {
    const auto describe = [&](const Descriptor& images, const Descriptor& result) {
        return describeConvolution(request.window, images, weights, result, true, attributesFor(request));
    };
    const bool comesPlain = request.input == ImageLayout();
    if (!comesPlain || request.isProduct || request.needsPlainResult || vectorLevel() == VectorLevel::Avx512) {
        auto kept = describe(input, comesPlain ? plainResult : inAnyLayout(plainResult));
        if (!isGeneric(kept) || request.isProduct) {
            return kept;
        }
    }
    return describe(inAnyLayout(input), inAnyLayout(plainResult));
}

} // namespace

struct ImageLayout::Blocked {
    Descriptor descriptor;
};

std::size_t ImageLayout::bytes() const { return m_blocked ? m_blocked->descriptor.get_size() : 0; }

bool ImageLayout::operator==(const ImageLayout& other) const {
    return m_blocked && other.m_blocked ? m_blocked->descriptor == other.m_blocked->descriptor
                                        : m_blocked == other.m_blocked;
}

Tensor ImageLayout::read(const Dims& dims, const std::byte* from) const {
    Tensor images(DataType::Float32, dims);
    copyImages(m_blocked ? m_blocked->descriptor : imagesOf(dims), from, imagesOf(dims), images.mutableBytes());
    return images;
}

void ImageLayout::write(const Tensor& images, std::byte* to) const {
    const Descriptor plain = imagesOf(images.dims());
    copyImages(plain, images.bytes(), m_blocked ? m_blocked->descriptor : plain, to);
}

struct PlannedWindow::State {
    Request request;
    Call main;
    /// The reorders around it, each unset where it is not needed.
    Call intoInput;
    Call intoResidual;
    Call intoPlain;
    Call intoWeights;
    WeightPacker packer;
    Tensor weights;
    Tensor bias;
    ImageLayout resultLayout;
    double multiplications = 0;
    /// The scratch space holds the reordered input, the result before its reorder, then what the primitives need.
    std::size_t resultOffset = 0;
    std::size_t workOffset = 0;
    std::size_t scratchBytes = 0;
};

PlannedWindow::PlannedWindow(const Request& request) : m_state(std::make_shared<State>()) {
    const Window& window = request.window;
    const bool pools = request.filter.rank() == 0;
    const Descriptor plainResult = imagesOf(window.outputDims(pools ? window.channels() : request.filter.back()));
    const Descriptor input = request.input.m_blocked ? request.input.m_blocked->descriptor : imagesOf(window.input);
    State& state = *m_state;
    state.request = request;
    const std::int64_t perPosition = pools ? window.kernel.count() * window.channels() : request.filter.count();
    state.multiplications = static_cast<double>(window.outputDims(1).count()) * static_cast<double>(perPosition);
    const ThreadsForWork threads(state.multiplications);
    try {
        if (pools) {
            state.main = Call(describePooling(window, request.pooling, dnnl::prop_kind::forward_inference, input));
        } else {
            const Descriptor weights = weightsOf(window, request.filter, false);
            state.main = Call(chooseConvolution(request, input, weights, plainResult));
            state.intoWeights = reorderOf(weights, state.main.layoutOf(DNNL_ARG_WEIGHTS));
        }
        if (const Descriptor wanted = state.main.layoutOf(DNNL_ARG_SRC); wanted != input) {
            state.intoInput = reorderOf(input, wanted);
            state.resultOffset = state.workOffset = aligned(wanted.get_size());
        }
        const Descriptor result = state.main.layoutOf(DNNL_ARG_DST);
        if (result != plainResult && request.needsPlainResult) {
            state.intoPlain = reorderOf(result, plainResult);
            state.workOffset += aligned(result.get_size());
        } else if (result != plainResult) {
            state.resultLayout.m_blocked = std::make_shared<ImageLayout::Blocked>(ImageLayout::Blocked{result});
        }
        if (request.residual) {
            const auto& blocked = request.residual->m_blocked;
            state.intoResidual = reorderOf(blocked ? blocked->descriptor : plainResult, result);
        }
    } catch (const dnnl::error& error) {
        failOn(window, error);
    }
    state.scratchBytes =
        state.workOffset + std::max({state.main.scratchBytes(), state.intoInput.scratchBytes(),
                                     state.intoResidual.scratchBytes(), state.intoPlain.scratchBytes()});
}

const PlannedWindow::Request& PlannedWindow::request() const { return m_state->request; }

const ImageLayout& PlannedWindow::resultLayout() const { return m_state->resultLayout; }
std::size_t PlannedWindow::scratchBytes() const { return m_state->scratchBytes; }

void PlannedWindow::pack(const Filter& filter) {
    const ThreadsForWork threads(m_state->multiplications);
    m_state->weights = m_state->packer.packed(filter, m_state->intoWeights);
    m_state->bias = filter.bias;
}

void PlannedWindow::run(const std::byte* input, const std::byte* residual, std::byte* result, std::byte* scratch) {
    State& state = *m_state;
    const ThreadsForWork threads(state.multiplications);
    std::byte* const work = scratch + state.workOffset;
    std::byte* const computed = state.intoPlain ? scratch + state.resultOffset : result;
    const auto reorder = [&](Call& call, const std::byte* from, std::byte* to) {
        if (call && from != to) {
            call.runOn({{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}, work);
        }
    };
    reorder(state.intoInput, input, scratch);
    reorder(state.intoResidual, residual, computed);
    state.main.runOn({{DNNL_ARG_SRC, state.intoInput ? scratch : input},
                      {DNNL_ARG_WEIGHTS, state.weights.bytes()},
                      {DNNL_ARG_BIAS, state.bias.bytes()},
                      {DNNL_ARG_DST, computed}},
                     work);
    reorder(state.intoPlain, computed, result);
}

} // namespace jitscope::kernels::onednn
