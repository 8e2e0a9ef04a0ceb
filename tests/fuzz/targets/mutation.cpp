#include "tests/fuzz/targets/mutation.h"

#include "engine/formats/wire/fields.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace jitscope::fuzz {
namespace {

/// Empty unless the bytes are a sound message.
std::vector<wire::Field> fieldsOf(std::string_view bytes) {
    std::vector<wire::Field> fields;
    wire::Reader reader(bytes);
    for (wire::Field field; reader.next(field);) {
        fields.push_back(field);
    }
    return reader.state() == wire::Reader::State::Sound ? fields : std::vector<wire::Field>();
}

/// Half the time by size, so that large parts get their share and small ones are not starved.
const wire::Field& chooseField(const std::vector<wire::Field>& fields, std::string_view message, Random& random) {
    if (random.oneIn(2)) {
        return random.among(fields);
    }
    const char* const byte = &message[random.below(message.size())];
    return *std::ranges::find_if(fields, [&](const wire::Field& field) { return byte < field.raw.end(); });
}

/// The content of some field at some depth: a name, or a whole message.
std::string_view anyPart(std::string_view message, Random& random) {
    for (auto fields = fieldsOf(message); !fields.empty() && !random.oneIn(8); fields = fieldsOf(message)) {
        message = chooseField(fields, message, random).bytes;
    }
    return message;
}

std::string newField(std::string_view whole, Random& random) {
    const int number = 1 + random.below(random.oneIn(3) ? 18 : 8);
    std::string field;
    if (random.oneIn(2)) {
        const wire::Type type =
            random.oneIn(4) ? random.oneOf({wire::Type::Fixed32, wire::Type::Fixed64}) : wire::Type::Varint;
        wire::appendNumber(field, number, type, static_cast<std::uint64_t>(random.number()));
    } else {
        wire::appendDelimited(field, number, random.oneIn(3) ? "" : anyPart(whole, random));
    }
    return field;
}

std::string mutatePart(std::string_view part, std::string_view whole, Random& random, ByteMutator mutateBytes) {
    const std::vector<wire::Field> fields = fieldsOf(part);
    if (fields.empty() || random.oneIn(24)) {
        return random.oneIn(8) ? std::string(anyPart(whole, random)) : mutateBytes(std::string(part), random);
    }
    const wire::Field& field = chooseField(fields, part, random);
    std::string changed;
    if (random.oneIn(5)) {
        // The field goes, or another comes before it.
        if (!random.oneIn(3)) {
            changed = random.oneIn(2) ? std::string(random.among(fields).raw) : newField(whole, random);
            changed += field.raw;
        }
    } else if (field.type == wire::Type::Delimited) {
        wire::appendDelimited(changed, field.number, mutatePart(field.bytes, whole, random, mutateBytes));
    } else {
        const std::uint64_t flipped = field.value ^ (std::uint64_t{1} << random.below(random.oneIn(2) ? 4U : 32U));
        wire::appendNumber(changed, field.number, field.type,
                           random.oneIn(2) ? flipped : static_cast<std::uint64_t>(random.number()));
    }
    return std::string(part).replace(static_cast<std::size_t>(field.raw.data() - part.data()), field.raw.size(),
                                     changed);
}

} // namespace

std::int64_t Random::number() {
    if (!oneIn(3)) {
        return oneIn(4) ? below(34) : below(8) - 2;
    }
    using Limits = std::numeric_limits<std::int64_t>;
    const std::int64_t edge = oneOf<std::int64_t>({127, 255, 65'535, (1LL << 24) - 1, (1LL << 31) - 1, (1LL << 32) - 1,
                                                   (1LL << 40) - 1, (1LL << 62) - 1, Limits::max() - 1});
    const std::int64_t near = edge + below(2);
    return oneIn(4) ? -near - 1 : near;
}

std::string damage(std::string bytes, Random& random) {
    const std::size_t at = random.below(bytes.size());
    switch (random.below(5)) {
    case 0:
        return bytes.substr(0, at);
    case 1:
        return bytes.erase(at, 1 + random.below(8U));
    case 2: {
        const std::size_t from = random.below(bytes.size());
        return bytes.insert(at, bytes.substr(from, 1 + random.below(40U)));
    }
    case 3:
        return bytes.insert(at, std::to_string(random.number()));
    default:
        return bytes.replace(at, 1, 1, static_cast<char>(random.below(256)));
    }
}

std::string mutateMessage(std::string_view message, Random& random, ByteMutator mutateBytes) {
    return mutatePart(message, message, random, mutateBytes);
}

} // namespace jitscope::fuzz
