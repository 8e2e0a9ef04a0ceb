#pragma once

#include "engine/graph/values/data_type.h"
#include "engine/graph/values/literal.h"
#include "engine/graph/values/shape.h"

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

struct AttrList;
struct FunctionRef;

/// An immutable attribute value that is cheap to copy. Reading it as the wrong kind gives an empty value or the
/// fallback, so a malformed graph needs no check at every use.
class AttrValue {
public:
    enum class Kind : std::uint8_t { None, String, Int, Float, Bool, Type, Shape, Tensor, Function, Placeholder, List };

    static AttrValue ofString(std::string value);
    static AttrValue ofInt(std::int64_t value);
    static AttrValue ofFloat(float value);
    static AttrValue ofBool(bool value);
    static AttrValue ofType(DataType value);
    static AttrValue ofShape(Shape value);
    static AttrValue ofTensor(Literal value);
    static AttrValue ofFunction(FunctionRef value);
    /// Stands for an attribute of the enclosing function until that is instantiated.
    static AttrValue ofPlaceholder(std::string name);
    static AttrValue ofList(AttrList value);

    [[nodiscard]] Kind kind() const { return m_kind; }
    explicit operator bool() const { return m_kind != Kind::None; }
    [[nodiscard]] bool isTrue() const { return m_kind == Kind::Bool && m_number != 0; }
    [[nodiscard]] bool isFalse() const { return m_kind == Kind::Bool && m_number == 0; }

    /// The text of a string, or the name of a placeholder.
    [[nodiscard]] const std::string& asString() const;
    [[nodiscard]] std::int64_t asInt(std::int64_t fallback = 0) const;
    [[nodiscard]] float asFloat(float fallback = 0) const;
    [[nodiscard]] DataType asType() const;
    [[nodiscard]] const Shape& asShape() const;
    [[nodiscard]] const Literal& asTensor() const;
    [[nodiscard]] const FunctionRef& asFunction() const;
    [[nodiscard]] const AttrList& asList() const;

    /// A short form for people.
    [[nodiscard]] std::string toString() const;
    bool operator==(const AttrValue& other) const;

private:
    template <typename T> static AttrValue holding(Kind kind, T value);
    template <typename T> const T& held(bool present) const;
    static AttrValue number(Kind kind, std::int64_t value);

    Kind m_kind = Kind::None;
    std::int64_t m_number = 0;
    std::shared_ptr<const void> m_held;
};

struct Attr {
    std::string name;
    AttrValue value;
    bool operator==(const Attr&) const = default;
};

/// Attributes sorted by name. Copies share their storage until one is changed.
class AttrMap {
public:
    AttrMap() = default;
    /// Of two attributes with one name, the later counts.
    explicit AttrMap(std::vector<Attr> attrs);

    /// A value of kind None when absent.
    const AttrValue& operator[](std::string_view name) const;
    void set(std::string_view name, AttrValue value);
    void erase(std::string_view name);

    [[nodiscard]] std::span<const Attr> items() const { return m_items ? *m_items : std::span<const Attr>(); }
    [[nodiscard]] auto begin() const { return items().begin(); }
    [[nodiscard]] auto end() const { return items().end(); }
    [[nodiscard]] bool empty() const { return items().empty(); }
    bool operator==(const AttrMap& other) const;

private:
    std::shared_ptr<const std::vector<Attr>> m_items;
};

/// A function and the attributes to instantiate it with.
struct FunctionRef {
    std::string name;
    AttrMap attrs;

    /// Equal for references to the same instance.
    [[nodiscard]] std::string key() const;
    bool operator==(const FunctionRef&) const = default;
};

/// At most one member is in use.
struct AttrList {
    std::vector<std::string> strings;
    std::vector<std::int64_t> ints;
    std::vector<float> floats;
    std::vector<bool> bools;
    std::vector<DataType> types;
    std::vector<Shape> shapes;
    std::vector<Literal> tensors;
    std::vector<FunctionRef> functions;

    bool operator==(const AttrList&) const = default;
};

} // namespace jitscope
