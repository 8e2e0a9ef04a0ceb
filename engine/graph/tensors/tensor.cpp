#include "engine/graph/tensors/tensor.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/tensors/tensor_memory.h"
#include "engine/graph/tensors/text_size.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

namespace jitscope {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(Error::Kind::Model, message); }

template <typename T> T load(const std::byte* elements, std::int64_t index) {
    return reinterpret_cast<const T*>(elements)[index];
}

std::int64_t integerAt(const Tensor& tensor, std::int64_t index) {
    switch (tensor.type()) {
    case DataType::Int32:
        return load<std::int32_t>(tensor.bytes(), index);
    case DataType::Int64:
    case DataType::UInt64:
        return load<std::int64_t>(tensor.bytes(), index);
    case DataType::Int16:
        return load<std::int16_t>(tensor.bytes(), index);
    case DataType::Int8:
        return static_cast<std::int64_t>(load<std::int8_t>(tensor.bytes(), index));
    case DataType::UInt32:
        return load<std::uint32_t>(tensor.bytes(), index);
    case DataType::UInt16:
        return load<std::uint16_t>(tensor.bytes(), index);
    case DataType::UInt8:
    case DataType::Bool:
        return load<std::uint8_t>(tensor.bytes(), index);
    default:
        refuse(concat("expected integers, but got ", tensor.describe()));
    }
}

/// Fills a tensor of plain elements with those stored, repeating the last.
void expand(Tensor& tensor, std::string_view stored) {
    const std::size_t element = elementSize(tensor.type());
    const std::size_t total = tensor.byteCount();
    std::byte* out = tensor.mutableBytes();
    std::size_t filled = std::min(stored.size() / element * element, total);
    if (filled == 0) {
        std::memset(out, 0, total);
        return;
    }
    std::memcpy(out, stored.data(), filled);
    const std::size_t last = filled - element;
    while (filled < total) {
        const std::size_t more = std::min(filled - last, total - filled);
        std::memcpy(out + filled, out + last, more);
        filled += more;
    }
    if (tensor.type() == DataType::Bool) {
        std::transform(out, out + total, out, [](std::byte b) { return static_cast<std::byte>(b != std::byte{0}); });
    }
}

} // namespace

struct Tensor::Buffer {
    /// Refers to memory that is someone else's, and read-only.
    explicit Buffer(std::shared_ptr<const void> owner) : lender(std::move(owner)), isBorrowed(true) {}

    Buffer(DataType elementType, std::int64_t elements) : type(elementType), count(elements) {
        const std::size_t wanted = static_cast<std::size_t>(count) * elementSize(type);
        if (wanted > small.size()) {
            memory = tensorMemory::allocate(wanted);
            pooledBytes = wanted;
        }
        if (type == DataType::String) {
            std::uninitialized_default_construct_n(static_cast<std::string*>(memory), count);
        } else if (holdsObjects(type)) {
            std::uninitialized_default_construct_n(static_cast<PayloadPtr*>(memory), count);
        }
    }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    ~Buffer() {
        if (type == DataType::String) {
            std::destroy_n(static_cast<std::string*>(memory), count);
        } else if (holdsObjects(type)) {
            std::destroy_n(static_cast<PayloadPtr*>(memory), count);
        }
        if (pooledBytes > 0) {
            tensorMemory::release(memory, pooledBytes);
        }
    }

    /// Scalars and shapes are most of the tensors of a step, and need no block of their own.
    alignas(16) std::array<std::byte, 48> small{};
    void* memory = small.data();
    std::size_t pooledBytes = 0;
    DataType type = DataType::Invalid;
    std::int64_t count = 0;
    std::shared_ptr<const void> lender;
    bool isBorrowed = false;
    std::shared_ptr<TensorCell> cell;
    /// Zero until someone asks for it.
    std::atomic<std::uint64_t> stamp = 0;
};

Tensor::Tensor(DataType type, const Dims& dims) : m_size(dims.count()), m_dims(dims), m_type(type) {
    if (jitscope::isReference(type) || elementSize(type) == 0) {
        refuse(concat("a tensor cannot have the type ", typeName(type)));
    }
    m_buffer = std::make_shared<Buffer>(type, m_size);
    m_data = static_cast<std::byte*>(m_buffer->memory);
}

Tensor Tensor::zeros(DataType type, const Dims& dims) {
    Tensor tensor(type, dims);
    if (!holdsObjects(type)) {
        std::memset(tensor.m_data, 0, tensor.byteCount());
    }
    return tensor;
}

Tensor Tensor::fromLiteral(const Literal& literal) {
    if (!literal.shape.isFullyKnown()) {
        refuse(concat("a constant has the incomplete shape ", literal.shape.toString()));
    }
    const Dims dims(literal.shape.dims);
    const std::size_t element = byteSize(literal.type);
    const std::string_view stored = literal.content.view;
    if (element > 0 && literal.type != DataType::Bool && !jitscope::isReference(literal.type) && dims.count() > 0 &&
        literal.storedCount() >= dims.count() && literal.content.owner &&
        reinterpret_cast<std::uintptr_t>(stored.data()) % element == 0) {
        Tensor shared;
        shared.m_buffer = std::make_shared<Buffer>(literal.content.owner);
        shared.m_data = reinterpret_cast<std::byte*>(const_cast<char*>(stored.data()));
        shared.m_size = dims.count();
        shared.m_dims = dims;
        shared.m_type = literal.type;
        return shared;
    }
    if (!literal.strings.empty()) {
        checkTextBytes(static_cast<double>(literal.strings.back().size()) *
                       static_cast<double>(dims.count() - std::ssize(literal.strings)));
    }
    Tensor tensor(literal.type, dims);
    if (element > 0) {
        expand(tensor, stored);
    } else if (literal.type == DataType::String && !literal.strings.empty()) {
        std::size_t next = 0;
        for (std::string& text : tensor.mutableValues<std::string>()) {
            text = literal.strings[std::min(next++, literal.strings.size() - 1)];
        }
    }
    return tensor;
}

Tensor Tensor::ofIntegers(DataType type, const Dims& dims, std::span<const std::int64_t> values) {
    Tensor tensor(type, dims);
    if ((!isInteger(type) && type != DataType::Bool) || std::ssize(values) != tensor.m_size) {
        refuse(concat("cannot make ", tensor.describe(), " from ", counted(values.size(), "integer")));
    }
    const std::size_t element = byteSize(type);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::int64_t value = type == DataType::Bool ? static_cast<std::int64_t>(values[i] != 0) : values[i];
        std::memcpy(tensor.m_data + (i * element), &value, element);
    }
    return tensor;
}

Tensor Tensor::ofPayload(DataType type, PayloadPtr payload) {
    Tensor tensor(type, {});
    tensor.mutablePayloads()[0] = std::move(payload);
    return tensor;
}

Tensor Tensor::ofReference(DataType valueType, std::shared_ptr<TensorCell> cell) {
    Tensor tensor;
    tensor.m_buffer = std::make_shared<Buffer>(nullptr);
    tensor.m_buffer->cell = std::move(cell);
    tensor.m_type = referenceTo(valueType);
    return tensor;
}

std::size_t Tensor::byteCount() const { return static_cast<std::size_t>(m_size) * elementSize(m_type); }

std::int64_t Tensor::toInteger() const {
    requireOneElement();
    return integerAt(*this, 0);
}

std::vector<std::int64_t> Tensor::toIntegers() const {
    std::vector<std::int64_t> integers(static_cast<std::size_t>(m_size));
    for (std::int64_t i = 0; i < m_size; ++i) {
        integers[static_cast<std::size_t>(i)] = integerAt(*this, i);
    }
    return integers;
}

Dims Tensor::toDims() const {
    if (rank() > 1) {
        refuse(concat("expected a list of integers, but got ", describe()));
    }
    Dims dims;
    for (std::int64_t i = 0; i < m_size; ++i) {
        dims.append(integerAt(*this, i));
    }
    return dims;
}

double Tensor::numberAt(std::int64_t index) const {
    if (index < 0 || index >= m_size) {
        refuse(concat(describe(), " has no element ", index));
    }
    switch (m_type) {
    case DataType::Float32:
        return load<float>(m_data, index);
    case DataType::Float64:
        return load<double>(m_data, index);
    case DataType::Float16:
        return load<Float16>(m_data, index).toFloat();
    case DataType::BFloat16:
        return load<BFloat16>(m_data, index).toFloat();
    case DataType::UInt64:
        return static_cast<double>(load<std::uint64_t>(m_data, index));
    default:
        return static_cast<double>(integerAt(*this, index));
    }
}

const PayloadPtr& Tensor::payload() const {
    requireOneElement();
    return payloads()[0];
}

std::span<const PayloadPtr> Tensor::payloads() const {
    const void* elements = checkedData(m_type == DataType::Variant ? m_type : DataType::Resource);
    return {static_cast<const PayloadPtr*>(elements), static_cast<std::size_t>(m_size)};
}

std::span<PayloadPtr> Tensor::mutablePayloads() {
    void* elements = checkedMutableData(m_type == DataType::Variant ? m_type : DataType::Resource);
    return {static_cast<PayloadPtr*>(elements), static_cast<std::size_t>(m_size)};
}

TensorCell& Tensor::cell() const {
    if (!m_buffer || !m_buffer->cell) {
        refuse(concat("expected a reference to a variable, but got ", describe()));
    }
    return *m_buffer->cell;
}

Tensor Tensor::reshaped(const Dims& dims) const {
    if (dims.count() != m_size) {
        refuse(concat("cannot reshape ", describe(), " to ", dims.toString()));
    }
    Tensor view = *this;
    view.m_dims = dims;
    return view;
}

Tensor Tensor::rows(std::int64_t first, std::int64_t count) const {
    const std::int64_t all = dim(0);
    if (first < 0 || count < 0 || first > all || count > all - first) {
        refuse(concat("cannot take ", count, " rows from row ", first, " of ", describe()));
    }
    const std::int64_t rowSize = all > 0 ? m_size / all : 0;
    Tensor view = *this;
    view.m_dims[0] = count;
    view.m_size = count * rowSize;
    view.m_data += static_cast<std::size_t>(first * rowSize) * elementSize(m_type);
    return view;
}

Tensor Tensor::row(std::int64_t index) const {
    Tensor view = rows(index, 1);
    view.m_dims.erase(0);
    return view;
}

Tensor Tensor::reinterpreted(DataType type, const Dims& dims) const {
    const std::size_t element = byteSize(type);
    if (element == 0 || byteSize(m_type) == 0 || static_cast<std::size_t>(dims.count()) * element != byteCount()) {
        refuse(concat("cannot read the bytes of ", describe(), " as ", typeName(type), ' ', dims.toString()));
    }
    Tensor view = reinterpret_cast<std::uintptr_t>(m_data) % element == 0 ? *this : clone();
    view.m_type = type;
    view.m_dims = dims;
    view.m_size = dims.count();
    return view;
}

Tensor Tensor::clone() const {
    if (!*this || isReference()) {
        return *this;
    }
    Tensor copy(m_type, m_dims);
    copyElements(m_type, copy.m_data, m_data, m_size);
    return copy;
}

bool Tensor::isExclusive() const { return m_buffer.use_count() == 1 && !m_buffer->isBorrowed; }

void Tensor::makeExclusive() {
    if (!isExclusive()) {
        *this = clone();
    }
}

std::uint64_t Tensor::contentStamp() const {
    static std::atomic<std::uint64_t> lastStamp = 0;
    if (!m_buffer) {
        return 0;
    }
    if (std::uint64_t unset = 0; m_buffer->stamp == unset) {
        m_buffer->stamp.compare_exchange_strong(unset, ++lastStamp);
    }
    return m_buffer->stamp;
}

Literal Tensor::toLiteral() const {
    Literal literal{.type = m_type, .shape = m_dims.toShape()};
    if (m_type == DataType::String) {
        literal.strings.assign(data<std::string>(), data<std::string>() + m_size);
    } else if (!holdsObjects(m_type)) {
        literal.content = {.view = {reinterpret_cast<const char*>(m_data), byteCount()}, .owner = m_buffer};
    }
    return literal;
}

std::string Tensor::describe() const { return *this ? concat(typeName(m_type), ' ', m_dims.toString()) : "no value"; }

const void* Tensor::checkedData(DataType wanted) const {
    if (wanted != m_type) {
        refuse(concat("expected a tensor of ", typeName(wanted), ", but got ", describe()));
    }
    return m_data;
}

void* Tensor::checkedMutableData(DataType wanted) {
    if (m_buffer) {
        m_buffer->stamp.store(0, std::memory_order_relaxed);
    }
    return const_cast<void*>(checkedData(wanted));
}

void Tensor::requireOneElement() const {
    if (m_size != 1) {
        refuse(concat("expected a single value, but got ", describe()));
    }
}

std::string TensorCell::describe() const {
    return concat("variable ", printable(name), ": ", value ? value.describe() : "not initialised");
}

} // namespace jitscope
