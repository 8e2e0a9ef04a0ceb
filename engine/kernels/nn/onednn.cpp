#include "engine/kernels/nn/onednn.h"

#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/content_key.h"
#include "engine/kernels/core/elementwise.h"

#include <dnnl.hpp>

#include <map>
#include <mutex>

namespace jitscope::kernels::onednn {
namespace {

using Descriptor = dnnl::memory::desc;
using Sizes = dnnl::memory::dims;
constexpr auto f32 = dnnl::memory::data_type::f32;

const dnnl::engine& engine() {
    static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
    return cpu;
}

const dnnl::stream& stream() {
    thread_local const dnnl::stream own(engine());
    return own;
}

Sizes sizesOf(const Dims& dims) { return {dims.begin(), dims.end()}; }

/// oneDNN lists the channels second, wherever they are in memory.
Descriptor imagesOf(const Dims& dims) {
    using Tag = dnnl::memory::format_tag;
    const Dims listed = Dims{dims[0], dims.back()} + dims.slice(1, dims.rank() - 1);
    return {sizesOf(listed), f32, dims.rank() == 3 ? Tag::nwc : (dims.rank() == 4 ? Tag::nhwc : Tag::ndhwc)};
}

/// Weights as TensorFlow stores them.
Descriptor weightsOf(const Window& window, const Dims& filter, bool isTransposed) {
    const int spatial = filter.rank() - 2;
    const std::int64_t inputs = filter[spatial];
    const std::int64_t outputs = filter.back();
    const std::int64_t groups = window.channels() / inputs;
    Dims sizes = Dims{outputs / groups, inputs} + filter.slice(0, spatial);
    Dims strides = (isTransposed ? Dims{inputs, 1} : Dims{1, outputs}) + filter.strides().slice(0, spatial);
    if (groups > 1) {
        sizes.insert(0, groups);
        strides.insert(0, outputs / groups * strides[0]);
    }
    return {sizesOf(sizes), f32, sizesOf(strides)};
}

Descriptor inAnyLayout(const Descriptor& plain) { return {plain.dims(), f32, dnnl::memory::format_tag::any}; }

/// Scratch memory that is ours lets a primitive run on another thread than the one that made it.
dnnl::primitive_attr withOwnScratch() {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attributes;
}

Tensor blockFor(const Descriptor& layout) { return {DataType::UInt8, {static_cast<std::int64_t>(layout.get_size())}}; }

/// A primitive with its arguments, which are described once and pointed at new buffers for each call.
class Call {
public:
    Call() = default;
    explicit Call(const dnnl::primitive_desc_base& description)
        : m_description(description), m_primitive(description.get()) {}

    [[nodiscard]] Descriptor layoutOf(int argument) const {
        return m_description.query_md(dnnl::query::exec_arg_md, argument);
    }

    void run(std::initializer_list<std::pair<int, const Tensor*>> arguments) {
        for (const auto& [argument, tensor] : arguments) {
            if (*tensor) {
                point(argument, *tensor);
            }
        }
        const Tensor scratch = blockFor(m_description.scratchpad_desc());
        if (!scratch.empty()) {
            point(DNNL_ARG_SCRATCHPAD, scratch);
        }
        m_primitive.execute(stream(), m_arguments);
    }

private:
    void point(int argument, const Tensor& tensor) {
        dnnl::memory& memory = m_arguments[argument];
        if (!memory) {
            memory = dnnl::memory(layoutOf(argument), engine(), DNNL_MEMORY_NONE);
        }
        memory.set_data_handle(const_cast<std::byte*>(tensor.bytes()));
    }

    dnnl::primitive_desc_base m_description;
    dnnl::primitive m_primitive;
    std::unordered_map<int, dnnl::memory> m_arguments;
};

Call reorderOf(const Descriptor& from, const Descriptor& to) {
    return Call(dnnl::reorder::primitive_desc(engine(), from, engine(), to, withOwnScratch()));
}

using WeightsKey = std::pair<ContentKey, ContentKey>;

struct PackedWeights {
    WeightsKey key;
    Descriptor from;
    Descriptor to;
    Tensor block;
};

/// The nodes of an unrolled loop read the same weights. One packed copy for all of them stays in the CPU's cache.
class SharedWeights {
public:
    std::shared_ptr<const PackedWeights> find(const WeightsKey& key, const Descriptor& from, const Descriptor& to) {
        const std::scoped_lock lock(m_mutex);
        for (auto [entry, end] = m_byKey.equal_range(key); entry != end; ++entry) {
            if (auto packed = entry->second.lock(); packed && packed->from == from && packed->to == to) {
                return packed;
            }
        }
        return nullptr;
    }

    void add(const std::shared_ptr<const PackedWeights>& packed) {
        const std::scoped_lock lock(m_mutex);
        if (m_byKey.size() >= m_sizeToSweep) {
            std::erase_if(m_byKey, [](const auto& entry) { return entry.second.expired(); });
            m_sizeToSweep = (2 * m_byKey.size()) + 64;
        }
        m_byKey.emplace(packed->key, packed);
    }

private:
    std::mutex m_mutex;
    std::multimap<WeightsKey, std::weak_ptr<const PackedWeights>> m_byKey;
    std::size_t m_sizeToSweep = 0;
};

/// What every convolution descriptor takes after its tensors.
struct Geometry {
    explicit Geometry(const Window& window)
        : strides(sizesOf(window.strides)), gaps(sizesOf(window.dilations)), before(sizesOf(window.before)),
          after(sizesOf(window.after)) {
        for (std::int64_t& gap : gaps) {
            --gap;
        }
    }
    Sizes strides;
    Sizes gaps;
    Sizes before;
    Sizes after;
};

dnnl::convolution_forward::primitive_desc describeForward(const Window& window, const Descriptor& weights,
                                                          std::int64_t depth, bool hasBias) {
    const Geometry geometry(window);
    const Descriptor bias = hasBias ? Descriptor({depth}, f32, dnnl::memory::format_tag::a) : Descriptor();
    const dnnl::convolution_forward::desc operation(dnnl::prop_kind::forward_inference,
                                                    dnnl::algorithm::convolution_direct, imagesOf(window.input),
                                                    inAnyLayout(weights), bias, imagesOf(window.outputDims(depth)),
                                                    geometry.strides, geometry.gaps, geometry.before, geometry.after);
    return {operation, withOwnScratch(), engine()};
}

dnnl::algorithm algorithmOf(Pooling::Kind kind) {
    return kind == Pooling::Kind::Maximum ? dnnl::algorithm::pooling_max : dnnl::algorithm::pooling_avg_exclude_padding;
}

dnnl::pooling_forward::primitive_desc describePooling(const Window& window, Pooling::Kind kind, dnnl::prop_kind use) {
    const Geometry geometry(window);
    const dnnl::pooling_forward::desc operation(use, algorithmOf(kind), imagesOf(window.input),
                                                imagesOf(window.outputDims(window.channels())), geometry.strides,
                                                sizesOf(window.kernel), geometry.before, geometry.after);
    return {operation, withOwnScratch(), engine()};
}

} // namespace

struct Plan {
    Window window;
    Dims filter;
    bool hasBias = false;
    Call main;
    /// Reorders the weights of a convolution, or finds the maxima for a pooling's gradient.
    Call helper;
    std::shared_ptr<const PackedWeights> packed;

    const Tensor& packedWeights(const Filter& given) {
        static SharedWeights shared;
        const WeightsKey key{ContentKey(given.weights), ContentKey(given.scale)};
        if (packed && packed->key == key) {
            return packed->block;
        }
        const Descriptor from = helper.layoutOf(DNNL_ARG_FROM);
        const Descriptor to = helper.layoutOf(DNNL_ARG_TO);
        packed = shared.find(key, from, to);
        if (!packed) {
            const Tensor scaled = given.scale ? given.weights * given.scale : given.weights;
            packed = std::make_shared<const PackedWeights>(PackedWeights{key, from, to, blockFor(to)});
            helper.run({{DNNL_ARG_FROM, &scaled}, {DNNL_ARG_TO, &packed->block}});
            shared.add(packed);
        }
        return packed->block;
    }
};

namespace {

/// The kept plan if it is for the same shapes, or else a new one that `build` completes.
template <typename Build>
Plan& planFor(std::shared_ptr<Plan>& kept, const Window& window, const Dims& filter, bool hasBias, const Build& build) {
    if (!kept || kept->window != window || kept->filter != filter || kept->hasBias != hasBias) {
        auto plan = std::make_shared<Plan>(Plan{.window = window, .filter = filter, .hasBias = hasBias});
        try {
            build(*plan);
        } catch (const dnnl::error& error) {
            fail("oneDNN cannot slide a window of ", window.kernel, " over ", window.input, ": ", error.what());
        }
        kept = std::move(plan);
    }
    return *kept;
}

} // namespace

void multiply(const ProductShape& shape, const float* a, const float* b, float* c) {
    const dnnl_status_t status =
        dnnl_sgemm(shape.transposesA ? 'T' : 'N', shape.transposesB ? 'T' : 'N', shape.rows, shape.columns, shape.depth,
                   1, a, shape.transposesA ? shape.rows : shape.depth, b,
                   shape.transposesB ? shape.depth : shape.columns, 0, c, shape.columns);
    require(status == dnnl_success, "oneDNN could not multiply the matrices");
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
        const dnnl::convolution_backward_data::desc operation(
            dnnl::algorithm::convolution_direct, imagesOf(window.input), inAnyLayout(plain), imagesOf(gradient.dims()),
            geometry.strides, geometry.gaps, geometry.before, geometry.after);
        fresh.main = Call(dnnl::convolution_backward_data::primitive_desc(
            operation, withOwnScratch(), engine(), describeForward(window, plain, weights.dims().back(), false)));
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
        const dnnl::convolution_backward_weights::desc operation(
            dnnl::algorithm::convolution_direct, imagesOf(window.input), inAnyLayout(plain), imagesOf(gradient.dims()),
            geometry.strides, geometry.gaps, geometry.before, geometry.after);
        fresh.main = Call(dnnl::convolution_backward_weights::primitive_desc(
            operation, withOwnScratch(), engine(), describeForward(window, plain, filter.back(), false)));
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
        fresh.main = Call(describePooling(window, m_kind, dnnl::prop_kind::forward_inference));
    });
    plan.main.run({{DNNL_ARG_SRC, &images}, {DNNL_ARG_DST, &result}});
    return result;
}

Tensor Pooling::inputGradient(const Window& window, const Tensor& images, const Tensor& gradient) {
    Tensor result(DataType::Float32, window.input);
    Plan& plan = planFor(m_plan, window, {}, false, [&](Plan& fresh) {
        const Geometry geometry(window);
        const auto training = describePooling(window, m_kind, dnnl::prop_kind::forward_training);
        const dnnl::pooling_backward::desc operation(algorithmOf(m_kind), imagesOf(window.input),
                                                     imagesOf(gradient.dims()), geometry.strides,
                                                     sizesOf(window.kernel), geometry.before, geometry.after);
        fresh.helper = Call(training);
        fresh.main = Call(dnnl::pooling_backward::primitive_desc(operation, withOwnScratch(), engine(), training));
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
