#include "engine/kernels/core/checks.h"

#include "engine/graph/tensors/tensor_memory.h"

namespace jitscope::kernels {

void failOnType(DataType type) { fail("the op does not take the type ", type); }

void requireRank(const Tensor& tensor, int rank, std::string_view what) {
    require(tensor.rank() == rank, what, " must have rank ", rank, ", but has the shape ", tensor.dims());
}

void requireMinimumRank(const Tensor& tensor, int rank, std::string_view what) {
    require(tensor.rank() >= rank, what, " must have at least rank ", rank, ", but has the shape ", tensor.dims());
}

void requireDims(const Tensor& tensor, const Dims& dims, std::string_view what) {
    require(tensor.dims() == dims, what, " must have the shape ", dims, ", but has ", tensor.dims());
}

void requireSameType(const Tensor& a, const Tensor& b) {
    require(a.type() == b.type(), "the operands have different types: ", a.type(), " and ", b.type());
}

void requireRoom(std::int64_t count, std::size_t bytesEach, std::string_view what) {
    require(count >= 0, what, " cannot have the size ", count);
    require(bytesEach == 0 || static_cast<std::size_t>(count) <= tensorMemory::limit() / bytesEach, what, " of size ",
            count, " would pass the memory limit of ", tensorMemory::limit(), " bytes");
}

} // namespace jitscope::kernels
