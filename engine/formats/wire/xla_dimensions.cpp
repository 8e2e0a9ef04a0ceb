#include "engine/formats/wire/xla_dimensions.h"

#include "engine/formats/wire/fields.h"
#include "engine/graph/geometry/checks.h"

namespace jitscope::wire {
namespace {

/// The values of a repeated field, packed or not.
Dims listIn(std::string_view message, int number) {
    Dims list;
    Reader reader(message);
    for (Field field; reader.next(field);) {
        if (field.number == number && field.type == Type::Varint) {
            list.append(static_cast<std::int64_t>(field.value));
        }
        while (field.holds(number) && !field.bytes.empty()) {
            const std::optional<std::uint64_t> value = takeVarint(field.bytes);
            geometry::require(value.has_value(), "dimension_numbers is damaged");
            list.append(static_cast<std::int64_t>(value.value_or(0)));
        }
    }
    geometry::require(reader.state() == Reader::State::Sound, "dimension_numbers is damaged");
    return list;
}

std::int64_t numberIn(std::string_view message, int number) {
    return static_cast<std::int64_t>(findNumber(message, number).value_or(0));
}

} // namespace

DotDimensions DotDimensions::read(std::string_view message) {
    return {.left = {listIn(message, 1), listIn(message, 3)}, .right = {listIn(message, 2), listIn(message, 4)}};
}

ConvolutionDimensions ConvolutionDimensions::read(std::string_view message) {
    const auto one = [&](int number) { return Dims{numberIn(message, number)}; };
    return {.input = one(7) + listIn(message, 11) + one(8),
            .filter = listIn(message, 6) + one(3) + one(4),
            .output = one(9) + listIn(message, 12) + one(10)};
}

IndexingDimensions IndexingDimensions::read(std::string_view message) {
    return {listIn(message, 1),   listIn(message, 2), listIn(message, 3),
            numberIn(message, 4), listIn(message, 5), listIn(message, 6)};
}

} // namespace jitscope::wire
