#pragma once

#include "engine/graph/tensors/tensor_dims.h"
#include "engine/graph/tensors/tensor_elements.h"
#include "engine/graph/values/literal.h"

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jitscope {

struct TensorCell;

/// A value at run time: a type, sizes, and row-major elements in a shared buffer. Copies and views share the buffer,
/// so write only to a tensor that you have just made or that isExclusive(). Every misuse that a model can cause (a
/// wrong type, rank or size, too much memory) throws an Error.
class Tensor {
public:
    /// No value: an unset output or an uninitialised variable.
    Tensor() = default;
    /// Numbers are left uninitialised. Strings are empty and payloads null.
    Tensor(DataType type, const Dims& dims);
    static Tensor zeros(DataType type, const Dims& dims);
    /// Shares the literal's bytes where they are complete and aligned.
    static Tensor fromLiteral(const Literal& literal);
    /// Of any integer type, or bool.
    static Tensor ofIntegers(DataType type, const Dims& dims, std::span<const std::int64_t> values);
    /// A scalar resource or variant.
    static Tensor ofPayload(DataType type, PayloadPtr payload);
    /// The output of an old-style variable. It has a reference type and no elements of its own.
    static Tensor ofReference(DataType valueType, std::shared_ptr<TensorCell> cell);
    template <typename T> static Tensor scalar(T value) {
        Tensor tensor(dataTypeOf<T>, {});
        *tensor.mutableData<T>() = std::move(value);
        return tensor;
    }

    explicit operator bool() const { return m_type != DataType::Invalid; }
    [[nodiscard]] DataType type() const { return m_type; }
    [[nodiscard]] const Dims& dims() const { return m_dims; }
    [[nodiscard]] int rank() const { return m_dims.rank(); }
    [[nodiscard]] std::int64_t dim(int axis) const { return m_dims[axis]; }
    /// The number of elements.
    [[nodiscard]] std::int64_t size() const { return m_size; }
    [[nodiscard]] bool empty() const { return m_size == 0; }
    [[nodiscard]] std::size_t byteCount() const;

    /// The elements, after a check that T is their type.
    template <typename T> [[nodiscard]] const T* data() const {
        return static_cast<const T*>(checkedData(dataTypeOf<T>));
    }
    template <typename T> [[nodiscard]] T* mutableData() { return static_cast<T*>(checkedMutableData(dataTypeOf<T>)); }
    template <typename T> [[nodiscard]] std::span<const T> values() const {
        return {data<T>(), static_cast<std::size_t>(m_size)};
    }
    template <typename T> [[nodiscard]] std::span<T> mutableValues() {
        return {mutableData<T>(), static_cast<std::size_t>(m_size)};
    }
    /// The only element.
    template <typename T> [[nodiscard]] const T& item() const {
        requireOneElement();
        return *data<T>();
    }
    [[nodiscard]] const std::byte* bytes() const { return m_data; }
    [[nodiscard]] std::byte* mutableBytes() { return static_cast<std::byte*>(checkedMutableData(m_type)); }

    /// The only element of a tensor of any integer type, or bool.
    [[nodiscard]] std::int64_t toInteger() const;
    [[nodiscard]] std::vector<std::int64_t> toIntegers() const;
    /// The elements of an integer scalar or vector, such as a shape or a list of axes.
    [[nodiscard]] Dims toDims() const;
    /// An element of any real or boolean type.
    [[nodiscard]] double numberAt(std::int64_t index) const;
    /// The only element of a resource or variant tensor; perhaps null.
    [[nodiscard]] const PayloadPtr& payload() const;
    [[nodiscard]] std::span<const PayloadPtr> payloads() const;
    [[nodiscard]] std::span<PayloadPtr> mutablePayloads();

    [[nodiscard]] bool isReference() const { return jitscope::isReference(m_type); }
    /// The variable behind a reference.
    [[nodiscard]] TensorCell& cell() const;

    /// Views of the same buffer. rows() takes a range of the first axis, and row() also drops that axis.
    [[nodiscard]] Tensor reshaped(const Dims& dims) const;
    [[nodiscard]] Tensor rows(std::int64_t first, std::int64_t count) const;
    [[nodiscard]] Tensor row(std::int64_t index) const;
    [[nodiscard]] Tensor reinterpreted(DataType type, const Dims& dims) const;

    [[nodiscard]] Tensor clone() const;
    /// Whether nobody else can see the buffer, so that it may be overwritten.
    [[nodiscard]] bool isExclusive() const;
    /// Copies the buffer unless it is exclusive already.
    void makeExclusive();
    /// Changes whenever write access to the buffer is taken, and is never used for two buffers. With bytes() and
    /// dims() it identifies the contents, so a cache of packed weights need not hold on to the tensor.
    [[nodiscard]] std::uint64_t contentStamp() const;

    /// Shares the buffer. Resources and variants give a literal with no contents.
    [[nodiscard]] Literal toLiteral() const;
    /// "float32 [2,3]"
    [[nodiscard]] std::string describe() const;

private:
    struct Buffer;

    [[nodiscard]] const void* checkedData(DataType wanted) const;
    [[nodiscard]] void* checkedMutableData(DataType wanted);
    void requireOneElement() const;

    std::shared_ptr<Buffer> m_buffer;
    std::byte* m_data = nullptr;
    std::int64_t m_size = 0;
    Dims m_dims;
    DataType m_type = DataType::Invalid;
};

/// A place that holds a tensor from one step to the next: a variable of either kind.
struct TensorCell : Payload {
    /// Has no value until it is initialised.
    Tensor value;
    std::string name;

    [[nodiscard]] std::string describe() const override;
};

} // namespace jitscope
