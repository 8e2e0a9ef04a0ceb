#pragma once

#include "engine/kernels/onednn/library.h"

namespace jitscope::kernels {

struct Transposes {
    bool a = false;
    bool b = false;
};

/// Multiplies matrices of any number type. Axes before the last two are batches, and are broadcast. The object keeps
/// `b` packed for as long as it does not change, so use one for each node.
class MatrixProduct {
public:
    /// The optional bias has an entry for each column.
    Tensor multiply(const Tensor& a, const Tensor& b, Transposes transposes = {}, const Tensor& bias = {});

private:
    onednn::Convolution m_packed;
    onednn::BatchProduct m_batched;
};

} // namespace jitscope::kernels
