#pragma once

#include "engine/graph/values/data_type.h"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace jitscope::jit {

/// A vector in LLVM's text form: a register or a constant.
struct Vector {
    std::string text;
    DataType type = DataType::Invalid;

    explicit operator bool() const { return !text.empty(); }
    [[nodiscard]] bool isConstant() const { return !text.starts_with('%'); }
};

/// Writes the body of one LLVM function. All its vectors have the same number of lanes. Indices are i64 registers or
/// numbers, as text.
class VectorCode {
public:
    using Carried = std::vector<Vector>;

    explicit VectorCode(int width) : m_width(width) {}

    [[nodiscard]] int width() const { return m_width; }
    [[nodiscard]] std::string text() const;
    /// "float", "i1". A type that LLVM does not compute in is an integer of its size.
    static std::string scalarType(DataType type);
    [[nodiscard]] std::string vectorType(DataType type) const;
    /// "<8 x float> %3"
    [[nodiscard]] std::string typed(const Vector& vector) const;

    void statement(std::string line) { m_lines.push_back("  " + std::move(line)); }
    /// Returns the register that holds the result.
    std::string instruction(const std::string& line);
    /// "OPERATION a, b", with the type of `a` unless another is given.
    Vector binary(std::string_view operation, const Vector& a, const Vector& b, DataType result = DataType::Invalid);
    Vector cast(std::string_view operation, const Vector& x, DataType type);
    Vector intrinsic(std::string_view name, std::initializer_list<Vector> arguments);
    Vector select(const Vector& condition, const Vector& ifTrue, const Vector& ifFalse);
    /// Lane i of the result is lane `from(i)` of `x`.
    Vector shuffle(const Vector& x, const std::function<int(int)>& from);

    [[nodiscard]] Vector literal(DataType type, std::uint64_t bits) const;
    [[nodiscard]] Vector number(DataType type, double value) const;
    /// True in the first `count` lanes.
    [[nodiscard]] Vector firstLanes(int count) const;

    /// The address of element `index * stride`.
    std::string advance(const std::string& address, DataType type, const std::string& index, std::int64_t stride);
    /// Lanes lie `stride` elements apart, and only the first `count` touch memory.
    Vector load(const std::string& address, DataType type, std::int64_t stride, int count);
    void store(const std::string& address, Vector value, std::int64_t stride, int count);

    /// Runs `body(index)` for index = begin, begin + step, ... below end. The body may change `carried`.
    void loop(const std::string& begin, const std::string& end, std::int64_t step, Carried& carried,
              const std::function<void(const std::string&)>& body);

private:
    [[nodiscard]] std::string listOf(std::string_view type, const std::function<std::int64_t(int)>& lane) const;
    std::string laneAddresses(const std::string& address, DataType type, std::int64_t stride);

    int m_width;
    std::vector<std::string> m_lines{"entry:"};
    std::string m_block = "entry";
    int m_names = 0;
};

} // namespace jitscope::jit
