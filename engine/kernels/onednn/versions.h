#pragma once

#include <oneapi/dnnl/dnnl.hpp>

/// All that differs between oneDNN 2 and 3.
namespace jitscope::kernels::onednn {

const dnnl::engine& engine();

#if DNNL_VERSION_MAJOR >= 3

using PoolingForward = dnnl::pooling_forward;
using PoolingBackward = dnnl::pooling_backward;

template <typename Primitive, typename... Operation>
Primitive::primitive_desc describe(const dnnl::primitive_attr& attributes, const Operation&... operation) {
    return {engine(), operation..., attributes};
}

template <typename Primitive, typename Forward, typename... Operation>
Primitive::primitive_desc describeGradient(const Forward& forward, const dnnl::primitive_attr& attributes,
                                           const Operation&... operation) {
    return {engine(), operation..., forward, attributes};
}

inline dnnl::memory::dims dimsOf(const dnnl::memory::desc& memory) { return memory.get_dims(); }

inline void appendEltwise(dnnl::post_ops& ops, dnnl::algorithm function, float alpha, float beta) {
    ops.append_eltwise(function, alpha, beta);
}

#else

using PoolingForward = dnnl::pooling_v2_forward;
using PoolingBackward = dnnl::pooling_v2_backward;

template <typename Primitive, typename... Operation>
Primitive::primitive_desc describe(const dnnl::primitive_attr& attributes, const Operation&... operation) {
    return {typename Primitive::desc(operation...), attributes, engine()};
}

template <typename Primitive, typename Forward, typename... Operation>
Primitive::primitive_desc describeGradient(const Forward& forward, const dnnl::primitive_attr& attributes,
                                           const Operation&... operation) {
    return {typename Primitive::desc(operation...), attributes, engine(), forward};
}

inline dnnl::memory::dims dimsOf(const dnnl::memory::desc& memory) { return memory.dims(); }

inline void appendEltwise(dnnl::post_ops& ops, dnnl::algorithm function, float alpha, float beta) {
    ops.append_eltwise(1, function, alpha, beta);
}

#endif

} // namespace jitscope::kernels::onednn
