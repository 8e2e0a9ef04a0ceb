#include "engine/jit/codegen/vector_code.h"

#include "engine/graph/basics/text.h"
#include "engine/jit/codegen/llvm_versions.h"

#include <array>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <utility>

namespace jitscope::jit {
namespace {

/// A boolean is one bit in a register and a byte in memory.
DataType inMemory(DataType type) { return type == DataType::Bool ? DataType::UInt8 : type; }

} // namespace

std::string VectorCode::text() const { return join(m_lines, "\n") + '\n'; }

std::string VectorCode::scalarType(DataType type) {
    if (type == DataType::Float32 || type == DataType::Float64) {
        return type == DataType::Float32 ? "float" : "double";
    }
    return concat('i', type == DataType::Bool ? 1 : 8 * byteSize(type));
}

std::string VectorCode::vectorType(DataType type) const { return concat('<', m_width, " x ", scalarType(type), '>'); }

std::string VectorCode::typed(const Vector& vector) const { return concat(vectorType(vector.type), ' ', vector.text); }

std::string VectorCode::instruction(const std::string& line) {
    std::string name = concat("%v", m_names++);
    statement(concat(name, " = ", line));
    return name;
}

Vector VectorCode::binary(std::string_view operation, const Vector& a, const Vector& b, DataType result) {
    return {instruction(concat(operation, ' ', typed(a), ", ", b.text)), result == DataType::Invalid ? a.type : result};
}

Vector VectorCode::cast(std::string_view operation, const Vector& x, DataType type) {
    return {instruction(concat(operation, ' ', typed(x), " to ", vectorType(type))), type};
}

Vector VectorCode::intrinsic(std::string_view name, std::initializer_list<Vector> arguments) {
    std::vector<std::string> texts;
    for (const Vector& argument : arguments) {
        texts.push_back(typed(argument));
    }
    const DataType type = arguments.begin()->type;
    return {instruction(concat("call ", vectorType(type), " @llvm.", name, '(', join(texts, ", "), ')')), type};
}

Vector VectorCode::select(const Vector& condition, const Vector& ifTrue, const Vector& ifFalse) {
    return {instruction(concat("select ", typed(condition), ", ", typed(ifTrue), ", ", typed(ifFalse))), ifTrue.type};
}

std::string VectorCode::listOf(std::string_view type, const std::function<std::int64_t(int)>& lane) const {
    std::vector<std::string> lanes;
    for (int i = 0; i < m_width; ++i) {
        lanes.push_back(concat(type, ' ', lane(i)));
    }
    return concat('<', join(lanes, ", "), '>');
}

Vector VectorCode::shuffle(const Vector& x, const std::function<int(int)>& from) {
    const Vector lanes{listOf("i32", from), DataType::Int32};
    return {instruction(concat("shufflevector ", typed(x), ", ", typed({"poison", x.type}), ", ", typed(lanes))),
            x.type};
}

Vector VectorCode::literal(DataType type, std::uint64_t bits) const {
    std::string text = std::to_string(bits);
    if (type == DataType::Float32 || type == DataType::Float64) {
        // LLVM spells both kinds of float as the bits of a double.
        if (type == DataType::Float32) {
            bits = std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))});
        }
        std::array<char, 20> hex{};
        std::snprintf(hex.data(), hex.size(), "0x%016" PRIX64, bits);
        text = hex.data();
    }
    return {concat("splat (", scalarType(type), ' ', text, ')'), type};
}

Vector VectorCode::number(DataType type, double value) const {
    if (type == DataType::Float32) {
        return literal(type, std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    }
    return literal(type,
                   type == DataType::Float64 ? std::bit_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value));
}

Vector VectorCode::firstLanes(int count) const {
    return {listOf("i1", [&](int lane) { return lane < count ? 1 : 0; }), DataType::Bool};
}

std::string VectorCode::advance(const std::string& address, DataType type, const std::string& index,
                                std::int64_t stride) {
    if (stride == 0) {
        return address;
    }
    const std::string offset = stride == 1 ? index : instruction(concat("mul i64 ", index, ", ", stride));
    return instruction(concat("getelementptr ", scalarType(inMemory(type)), ", ptr ", address, ", i64 ", offset));
}

std::string VectorCode::laneAddresses(const std::string& address, DataType type, std::int64_t stride) {
    const Vector offsets{listOf("i64", [&](int lane) { return lane * stride; }), DataType::Int64};
    return concat('<', m_width, " x ptr> ",
                  instruction(concat("getelementptr ", scalarType(type), ", ptr ", address, ", ", typed(offsets))));
}

Vector VectorCode::load(const std::string& address, DataType type, std::int64_t stride, int count) {
    Vector value{.type = inMemory(type)};
    const std::string scalar = scalarType(value.type);
    const std::string vector = vectorType(value.type);
    if (stride == 0) {
        const std::string element = instruction(concat("load ", scalar, ", ptr ", address, ", align 1"));
        value.text = instruction(concat("insertelement ", vector, " poison, ", scalar, ' ', element, ", i32 0"));
        value = shuffle(value, [](int) { return 0; });
    } else if (stride == 1 && count == m_width) {
        value.text = instruction(concat("load ", vector, ", ptr ", address, ", align 1"));
    } else {
        const std::string source =
            stride == 1 ? "load(ptr " + address : "gather(" + laneAddresses(address, value.type, stride);
        value.text = instruction(concat("call ", vector, " @llvm.masked.", source, maskedAlignment, ", ",
                                        typed(firstLanes(count)), ", ", vector, " zeroinitializer)"));
    }
    return type == DataType::Bool ? binary("icmp ne", value, literal(value.type, 0), type) : value;
}

void VectorCode::store(const std::string& address, Vector value, std::int64_t stride, int count) {
    if (value.type == DataType::Bool) {
        value = cast("zext", value, inMemory(value.type));
    }
    if (stride == 0) {
        const std::string element = instruction(concat("extractelement ", typed(value), ", i32 0"));
        statement(concat("store ", scalarType(value.type), ' ', element, ", ptr ", address, ", align 1"));
    } else if (stride == 1 && count == m_width) {
        statement(concat("store ", typed(value), ", ptr ", address, ", align 1"));
    } else {
        const std::string target = stride == 1 ? "ptr " + address : laneAddresses(address, value.type, stride);
        statement(concat("call void @llvm.masked.", stride == 1 ? "store(" : "scatter(", typed(value), ", ", target,
                         maskedAlignment, ", ", typed(firstLanes(count)), ')'));
    }
}

void VectorCode::loop(const std::string& begin, const std::string& end, std::int64_t step, Carried& carried,
                      const std::function<void(const std::string&)>& body) {
    const std::string name = concat("loop", m_names++);
    const std::string before = std::exchange(m_block, name);
    const Carried initial = carried;
    const std::string enters = instruction(concat("icmp slt i64 ", begin, ", ", end));
    statement(concat("br i1 ", enters, ", label %", name, ", label %", name, ".end"));
    m_lines.push_back(name + ':');

    // What comes round the loop is known only after its body, so the lines of the phis are finished then.
    const std::size_t firstPhi = m_lines.size();
    const std::string index = instruction(concat("phi i64 [", begin, ", %", before, "], "));
    for (Vector& value : carried) {
        value.text = instruction(concat("phi ", vectorType(value.type), " [", value.text, ", %", before, "], "));
    }
    body(index);
    const std::string next = instruction(concat("add nsw i64 ", index, ", ", step));
    const std::string repeats = instruction(concat("icmp slt i64 ", next, ", ", end));
    statement(concat("br i1 ", repeats, ", label %", name, ", label %", name, ".end"));

    const std::string last = std::exchange(m_block, name + ".end");
    m_lines.push_back(m_block + ':');
    m_lines[firstPhi] += concat('[', next, ", %", last, ']');
    for (std::size_t i = 0; i < carried.size(); ++i) {
        const std::string fromBody = concat('[', carried[i].text, ", %", last, ']');
        m_lines[firstPhi + 1 + i] += fromBody;
        carried[i].text = instruction(
            concat("phi ", vectorType(carried[i].type), " [", initial[i].text, ", %", before, "], ", fromBody));
    }
}

} // namespace jitscope::jit
