#include "engine/graph/basics/text.h"
#include "engine/graph/structure/look_ahead.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <bit>

namespace jitscope {
namespace {

/// The bytes of one element, wherever the stored form has it; empty for zero.
std::string_view elementAt(const Literal& value, std::int64_t index) {
    const std::size_t size = byteSize(value.type);
    const std::int64_t stored = value.storedCount();
    if (stored == 0) {
        return {};
    }
    const std::string_view bytes =
        value.content.view.substr(static_cast<std::size_t>(std::min(index, stored - 1)) * size, size);
    return bytes.find_first_not_of('\0') == std::string_view::npos ? std::string_view() : bytes;
}

bool sameValue(const Literal& first, const Literal& second) {
    if (first.storedCount() == second.storedCount() || byteSize(first.type) == 0) {
        return first == second;
    }
    bool same = first.type == second.type && first.shape == second.shape;
    for (std::int64_t i = 0; same && i < std::max(first.storedCount(), second.storedCount()); ++i) {
        same = elementAt(first, i) == elementAt(second, i);
    }
    return same;
}

bool sameAttrs(const Node& first, const Node& second, bool withShapes) {
    const auto hasAllOf = [&](const Node& one, const Node& other, bool compare) {
        return std::ranges::all_of(one.attrs, [&](const Attr& attr) {
            if ((!withShapes && attr.name == "_output_shapes") || (!compare && other.attrs[attr.name])) {
                return true;
            }
            const AttrValue& value = other.attr(attr.name);
            const bool areTensors = attr.value.kind() == AttrValue::Kind::Tensor && value.kind() == attr.value.kind();
            return areTensors ? sameValue(attr.value.asTensor(), value.asTensor()) : attr.value == value;
        });
    };
    return hasAllOf(first, second, true) && hasAllOf(second, first, false);
}

std::size_t mixed(std::size_t hash, std::size_t value) {
    constexpr std::size_t oddConstant = 0x9e37'79b9'7f4a'7c15;
    return (std::rotl(hash, 23) ^ value) * oddConstant;
}

/// Looks at a few leading elements only, so that weights stay unread.
std::size_t hashOf(const Literal& value) {
    constexpr std::int64_t sampled = 8;
    auto hash = static_cast<std::size_t>(value.type);
    for (const std::int64_t dim : value.shape.dims) {
        hash = mixed(hash, static_cast<std::size_t>(dim));
    }
    const std::int64_t count =
        byteSize(value.type) == 0 ? 0 : std::min(sampled, value.shape.elementCount().value_or(0));
    for (std::int64_t i = 0; i < count; ++i) {
        hash = mixed(hash, std::hash<std::string_view>()(elementAt(value, i)));
    }
    return value.strings.empty() ? hash : mixed(hash, std::hash<std::string>()(value.strings.front()));
}

std::size_t hashOf(const Node& node) {
    std::size_t hash = std::hash<const OpDef*>()(node.def);
    for (const Endpoint input : node.inputs) {
        hash = mixed(mixed(hash, input.node.index()), static_cast<std::size_t>(input.port));
    }
    for (const DraftId control : node.controlInputs) {
        hash = mixed(hash, control.index());
    }
    if (const std::string& scope = node.attrs["_XlaScope"].asString(); !scope.empty()) {
        hash = mixed(hash, std::hash<std::string>()(scope));
    }
    if (node.is(OpFamily::Constant)) {
        hash = mixed(mixed(hash, hashOf(node.attrs["value"].asTensor())),
                     static_cast<std::size_t>(node.attrs[foldedAttr].asInt()));
    }
    return hash;
}

/// Sorts by name the inputs whose order does not matter.
void canonicalize(Draft& draft, DraftId id) {
    const Node& node = draft[id];
    const auto byName = [&](Endpoint left, Endpoint right) {
        return left.node == right.node ? left.port < right.port : draft[left.node].name < draft[right.node].name;
    };
    if ((draft.def(id).isCommutative || isAdd(draft, id)) &&
        !std::ranges::is_sorted(draft.dataInputs(id), byName, &Draft::Input::tensor)) {
        std::vector<Endpoint> inputs = node.inputs;
        std::ranges::sort(inputs, byName);
        draft.setInputs(id, std::move(inputs));
    }
    const auto nameOf = [&](DraftId control) -> const std::string& { return draft[control].name; };
    if (draft.controlInputCount(id) > 1 && !std::ranges::is_sorted(node.controlInputs, {}, nameOf)) {
        std::vector<DraftId> controls = idsAs<DraftId>(node.controlInputs);
        std::ranges::sort(controls, {}, nameOf);
        draft.setControls(id, controls);
    }
}

/// Duplicates share their producers. In a sorted list those have all been merged already, unless an edge points back.
bool mayHaveDuplicate(const Draft& draft, DraftId id) {
    return draft.def(id).family == OpFamily::Merge ||
           std::ranges::all_of(draft.dataInputs(id),
                               [&](const Draft::Input& input) { return draft.dataUseCount(input.tensor.node) > 1; });
}

bool canMerge(const Draft& draft, DraftId id) {
    const Node& node = draft[id];
    const auto isWrittenInPlace = [&](Draft::Use use) { return draft.def(use.consumer).name.starts_with("Inplace"); };
    return !draft.marks(id).preserved && (draft.isPure(id) || isOneOf(draft.def(id).type, {ops::Assert, ops::Print})) &&
           !node.is(OpFamily::Enter) && !node.is(OpFamily::Exit) &&
           !(node.is(OpFamily::Constant) && isStripped(node)) &&
           std::ranges::all_of(node.inputs, [](Endpoint input) { return static_cast<bool>(input.node); }) &&
           std::ranges::none_of(draft.uses(id), isWrittenInPlace);
}

bool areDuplicates(const Draft& draft, DraftId first, DraftId second) {
    const Node& one = draft[first];
    const Node& other = draft[second];
    return one.def == other.def && one.inputs == other.inputs && one.controlInputs == other.controlInputs &&
           draft.marks(first) == draft.marks(second) && one.device == other.device &&
           sameAttrs(one, other, draft.marks(first).recordsShapes);
}

} // namespace

void mergeDuplicates(Draft& draft) {
    // Past this many collisions, a duplicate is let go rather than searched for.
    constexpr int maxComparisons = 256;
    struct Slot {
        std::size_t hash = 0;
        DraftId id;
    };
    draft.sort();
    std::vector<Slot> table(std::bit_ceil(2 * draft.size() + 1));
    visitLookingAhead(draft, draft.nodes(), [&](DraftId id) {
        canonicalize(draft, id);
        if (!mayHaveDuplicate(draft, id) || !canMerge(draft, id)) {
            return;
        }
        const std::size_t hash = mixed(hashOf(draft[id]), 0);
        std::size_t place = (hash >> 32U) & (table.size() - 1);
        int comparisons = 0;
        for (; table[place].id && comparisons < maxComparisons; place = (place + 1) & (table.size() - 1)) {
            if (table[place].hash == hash && areDuplicates(draft, table[place].id, id)) {
                break;
            }
            ++comparisons;
        }
        const DraftId original = table[place].id;
        if (!original) {
            table[place] = {.hash = hash, .id = id};
        } else if (comparisons < maxComparisons) {
            for (const Draft::Use use : std::vector(draft.uses(id).begin(), draft.uses(id).end())) {
                if (!use.isControl) {
                    draft.setInput(use.consumer, use.input, {original, draft.portOf(use)});
                }
            }
            draft.moveControlUses(id, original);
            draft.remove(id, Outcome::Kind::Merged, codes::mergeDuplicates, original);
        }
    });
    draft.fillGaps();
}

} // namespace jitscope
