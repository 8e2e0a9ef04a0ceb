#include "engine/kernels/onednn/primitive.h"

#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/elementwise.h"

#include <map>
#include <mutex>

namespace jitscope::kernels::onednn {

using WeightsKey = std::pair<ContentKey, ContentKey>;

struct PackedWeights {
    WeightsKey key;
    Descriptor from;
    Descriptor to;
    Tensor block;
};

namespace {

const dnnl::stream& stream() {
    thread_local const dnnl::stream own(engine());
    return own;
}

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
} // namespace

const dnnl::engine& engine() {
    static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
    return cpu;
}

Sizes sizesOf(const Dims& dims) { return {dims.begin(), dims.end()}; }

/// oneDNN lists the channels second, wherever they are in memory.
Descriptor imagesOf(const Dims& dims) {
    using Tag = dnnl::memory::format_tag;
    const Dims listed = Dims{dims[0], dims.back()} + dims.slice(1, dims.rank() - 1);
    return {sizesOf(listed), f32, dims.rank() == 3 ? Tag::nwc : (dims.rank() == 4 ? Tag::nhwc : Tag::ndhwc)};
}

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

Descriptor inAnyLayout(const Descriptor& plain) { return {dimsOf(plain), f32, dnnl::memory::format_tag::any}; }

dnnl::primitive_attr withOwnScratch() {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attributes;
}

Tensor blockFor(const Descriptor& layout) { return {DataType::UInt8, {static_cast<std::int64_t>(layout.get_size())}}; }

dnnl::algorithm algorithmOf(Pooling::Kind kind) {
    return kind == Pooling::Kind::Maximum ? dnnl::algorithm::pooling_max : dnnl::algorithm::pooling_avg_exclude_padding;
}

void failOn(const Window& window, const dnnl::error& error) {
    fail("oneDNN cannot slide a window of ", window.kernel, " over ", window.input, ": ", error.what());
}

dnnl::convolution_forward::primitive_desc describeConvolution(const Window& window, const Descriptor& images,
                                                              const Descriptor& weights, const Descriptor& result,
                                                              bool hasBias, const dnnl::primitive_attr& attributes) {
    const Geometry geometry(window);
    const Descriptor bias = hasBias ? Descriptor({dimsOf(result)[1]}, f32, dnnl::memory::format_tag::a) : Descriptor();
    return describe<dnnl::convolution_forward>(
        attributes, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, images,
        inAnyLayout(weights), bias, result, geometry.strides, geometry.gaps, geometry.before, geometry.after);
}

PoolingForward::primitive_desc describePooling(const Window& window, Pooling::Kind kind, dnnl::prop_kind use,
                                               const Descriptor& images) {
    const Geometry geometry(window);
    const Descriptor plain = imagesOf(window.outputDims(window.channels()));
    return describe<PoolingForward>(withOwnScratch(), use, algorithmOf(kind), images,
                                    images == imagesOf(window.input) ? plain : inAnyLayout(plain), geometry.strides,
                                    sizesOf(window.kernel), geometry.gaps, geometry.before, geometry.after);
}

void Call::run(std::initializer_list<std::pair<int, const Tensor*>> arguments) {
    for (const auto& [argument, tensor] : arguments) {
        point(argument, tensor->bytes());
    }
    Tensor scratch = blockFor(m_description.scratchpad_desc());
    runOn({}, scratch.empty() ? nullptr : scratch.mutableBytes());
}

void Call::runOn(std::initializer_list<std::pair<int, const std::byte*>> arguments, std::byte* scratch) {
    for (const auto& [argument, address] : arguments) {
        point(argument, address);
    }
    point(DNNL_ARG_SCRATCHPAD, scratch);
    m_primitive.execute(stream(), m_arguments);
}

void Call::point(int argument, const std::byte* address) {
    if (address == nullptr) {
        return;
    }
    dnnl::memory& memory = m_arguments[argument];
    if (!memory) {
        memory = dnnl::memory(layoutOf(argument), engine(), DNNL_MEMORY_NONE);
    }
    memory.set_data_handle(const_cast<std::byte*>(address));
}

Call reorderOf(const Descriptor& from, const Descriptor& to) {
    return Call(dnnl::reorder::primitive_desc(engine(), from, engine(), to, withOwnScratch()));
}

const Tensor& WeightPacker::packed(const Filter& given, Call& reorder) {
    static SharedWeights shared;
    const WeightsKey key{ContentKey(given.weights), ContentKey(given.scale)};
    if (m_packed && m_packed->key == key) {
        return m_packed->block;
    }
    const Descriptor from = reorder.layoutOf(DNNL_ARG_FROM);
    const Descriptor to = reorder.layoutOf(DNNL_ARG_TO);
    m_packed = shared.find(key, from, to);
    if (!m_packed) {
        const Tensor scaled = given.scale ? given.weights * given.scale : given.weights;
        m_packed = std::make_shared<const PackedWeights>(PackedWeights{key, from, to, blockFor(to)});
        reorder.run({{DNNL_ARG_FROM, &scaled}, {DNNL_ARG_TO, &m_packed->block}});
        shared.add(m_packed);
    }
    return m_packed->block;
}

} // namespace jitscope::kernels::onednn
