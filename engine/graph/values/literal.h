#pragma once

#include "engine/graph/values/data_type.h"
#include "engine/graph/values/shape.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// Read-only bytes that keep their storage alive, so that weights are shared and never copied.
struct Bytes {
    std::string_view view;
    std::shared_ptr<const void> owner;

    static Bytes owning(std::string content);
    bool operator==(const Bytes& other) const { return view == other.view; }
};

/// A tensor as a file stores it. It may hold fewer elements than its shape: the last one then repeats, and with
/// none all are zero. So a tiny file that declares a huge tensor costs nothing until it is run.
struct Literal {
    DataType type = DataType::Invalid;
    Shape shape;
    /// Little-endian elements of `type`. For a variant or a resource, an opaque encoding.
    Bytes content;
    std::vector<std::string> strings;

    static Literal ofIntegers(DataType type, Shape shape, const std::vector<std::int64_t>& values);
    static Literal ofFloats(Shape shape, const std::vector<float>& values);

    [[nodiscard]] std::int64_t storedCount() const;
    /// An element of an integer or boolean tensor; nothing for other types.
    [[nodiscard]] std::optional<std::int64_t> integerAt(std::int64_t index) const;
    /// An element of an integer, boolean, float16, bfloat16, float32 or float64 tensor.
    [[nodiscard]] std::optional<double> numberAt(std::int64_t index) const;
    /// Every element of an integer or boolean tensor that has at most `limit`.
    [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(std::int64_t limit = 1024) const;
    /// "float32 [2] {1, 2}", with long contents cut short.
    [[nodiscard]] std::string toString() const;
    /// Compares the stored form: a repeated element differs from the same values written out.
    bool operator==(const Literal&) const = default;
};

} // namespace jitscope
