#pragma once

#include "engine/kernels/core/content_key.h"
#include "engine/kernels/onednn/library.h"
#include "engine/kernels/onednn/versions.h"

/// What the sources that call oneDNN share. Nothing else includes this.
namespace jitscope::kernels::onednn {

using Descriptor = dnnl::memory::desc;
using Sizes = dnnl::memory::dims;
constexpr auto f32 = dnnl::memory::data_type::f32;

Sizes sizesOf(const Dims& dims);
/// Images with their channels last.
Descriptor imagesOf(const Dims& dims);
/// Weights as TensorFlow stores them.
Descriptor weightsOf(const Window& window, const Dims& filter, bool isTransposed);
Descriptor inAnyLayout(const Descriptor& plain);
/// Scratch memory that is ours lets a primitive run on another thread than the one that made it.
dnnl::primitive_attr withOwnScratch();
Tensor blockFor(const Descriptor& layout);
dnnl::algorithm algorithmOf(Pooling::Kind kind);
[[noreturn]] void failOn(const Window& window, const dnnl::error& error);

/// What every convolution and pooling takes after its tensors.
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

/// These throw dnnl::error for what oneDNN cannot do.
dnnl::convolution_forward::primitive_desc describeConvolution(const Window& window, const Descriptor& images,
                                                              const Descriptor& weights, const Descriptor& result,
                                                              bool hasBias, const dnnl::primitive_attr& attributes);
PoolingForward::primitive_desc describePooling(const Window& window, Pooling::Kind kind, dnnl::prop_kind use,
                                               const Descriptor& images);

/// A primitive with its arguments, which are described once and pointed at new buffers for each call.
class Call {
public:
    Call() = default;
    explicit Call(const dnnl::primitive_desc_base& description)
        : m_description(description), m_primitive(description.get()) {}

    explicit operator bool() const { return static_cast<bool>(m_primitive); }
    [[nodiscard]] Descriptor layoutOf(int argument) const {
        return m_description.query_md(dnnl::query::exec_arg_md, argument);
    }
    [[nodiscard]] std::size_t scratchBytes() const { return *this ? m_description.scratchpad_desc().get_size() : 0; }

    void run(std::initializer_list<std::pair<int, const Tensor*>> arguments);
    /// Null addresses are left out.
    void runOn(std::initializer_list<std::pair<int, const std::byte*>> arguments, std::byte* scratch);

private:
    void point(int argument, const std::byte* address);

    dnnl::primitive_desc_base m_description;
    dnnl::primitive m_primitive;
    std::unordered_map<int, dnnl::memory> m_arguments;
};

Call reorderOf(const Descriptor& from, const Descriptor& to);

struct PackedWeights;

/// Keeps a filter's weights, times its scale, in the layout that a primitive wants.
class WeightPacker {
public:
    /// `reorder` goes from the stored layout to that one.
    const Tensor& packed(const Filter& given, Call& reorder);

private:
    std::shared_ptr<const PackedWeights> m_packed;
};

} // namespace jitscope::kernels::onednn
