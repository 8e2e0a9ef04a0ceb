#include "engine/graph/geometry/checks.h"
#include "engine/graph/geometry/padding.h"
#include "engine/graph/geometry/slicing.h"
#include "engine/jit/lowering/rule.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

using geometry::normalizeAxis;

int axisFrom(const Lowering& at, int input, const Operand& of) {
    return normalizeAxis(at.constant(input).toInteger(), of.rank());
}

void reshape(Lowering& at) {
    const Dims dims = at.expectedDims();
    if (at.node.op == ops::Reshape) {
        expect(std::ranges::none_of(at.constant(1).toDims(), [](std::int64_t size) { return size < -1; }));
    }
    for (const std::int64_t axis : at.attr("squeeze_dims").asList().ints) {
        normalizeAxis(axis, at.in(0).rank());
    }
    at.give(at.ir.reshape(at.in(0), dims));
}

void slice(Lowering& at) {
    Operand x = at.in(0);
    const Dims begin = at.constant(1).toDims();
    const Dims sizes = at.expectedDims();
    for (int axis = 0; axis < x.rank(); ++axis) {
        x = x.sliced(axis, begin[axis], sizes[axis]);
    }
    at.give(x);
}

void stridedSlice(Lowering& at) {
    const Operand x = at.in(0).isRowMajor() ? at.in(0) : at.ir.packed(at.in(0));
    const geometry::SliceGeometry taken =
        geometry::stridedSliceGeometry(at.node, x.dims, at.constant(1), at.constant(2), at.constant(3));
    expect(taken.box.count() > 0);
    const Operand box{x.value, taken.box, taken.layout.strides, x.offset + taken.layout.offset};
    at.give(at.ir.reshape(box.normalized(), taken.resultDims));
}

void split(Lowering& at, const Operand& x, int axis) {
    std::int64_t first = 0;
    for (int i = 0; i < std::ssize(at.expected); ++i) {
        at.give(x.sliced(axis, first, at.expectedDims(i)[axis]));
        first += at.outputs.back().dims[axis];
    }
    expect(first == x.dims[axis]);
}

void unpack(Lowering& at) {
    const int axis = normalizeAxis(at.attr("axis").asInt(), at.in(0).rank());
    expect(at.in(0).dims[axis] == std::ssize(at.expected));
    for (int i = 0; i < std::ssize(at.expected); ++i) {
        at.give(at.ir.reshape(at.in(0).sliced(axis, i, 1), at.expectedDims(i)));
    }
}

void concatenate(Lowering& at, int first, int axisInput) {
    std::vector<Operand> parts;
    for (int i = first; i < first + at.inputCount() - 1; ++i) {
        parts.push_back(at.in(i));
    }
    at.give(at.ir.concatenate(parts, axisFrom(at, axisInput, at.in(first))));
}

void pack(Lowering& at) {
    const int axis = normalizeAxis(at.attr("axis").asInt(), at.in(0).rank() + 1);
    std::vector<Operand> parts;
    for (int i = 0; i < at.inputCount(); ++i) {
        Operand& part = parts.emplace_back(at.in(i));
        part.dims.insert(axis, 1);
        part.strides.insert(axis, 0);
    }
    at.give(at.ir.concatenate(parts, axis));
}

void pad(Lowering& at) {
    const Operand& x = at.in(0);
    const geometry::Margins margins = geometry::marginsOf(at.constant(1), x.rank());
    const Operand filler = at.inputCount() > 2 ? at.in(2) : at.like(x, 0);
    expect(filler.rank() == 0);
    at.give(at.ir.pad({x, margins}, filler));
}

/// Each axis gets one before it that repeats it.
void tile(Lowering& at) {
    const Operand& x = at.in(0);
    const Dims multiples = at.constant(1).toDims();
    const Dims dims = at.expectedDims();
    expect(multiples.rank() == x.rank());
    Operand repeated{.value = x.value, .offset = x.offset};
    for (int axis = 0; axis < x.rank(); ++axis) {
        repeated.dims = repeated.dims + Dims{multiples[axis], x.dims[axis]};
        repeated.strides = repeated.strides + Dims{0, x.strides[axis]};
    }
    at.give(at.ir.reshape(repeated, dims));
}

void reverse(Lowering& at) {
    const Operand& x = at.in(0);
    const geometry::Layout backwards = geometry::reversed({x.offset, x.strides}, x.dims, at.constant(1).toDims());
    at.give({x.value, x.dims, backwards.strides, backwards.offset});
}

} // namespace

void addArrayRules(RuleTable& rules) {
    rules.add("StopGradient PreventGradient Snapshot GuaranteeConst PlaceholderWithDefault",
              [](Lowering& at) { at.give(at.in(0)); });
    rules.add("EnsureShape", [](Lowering& at) {
        expect(at.in(0).dims.fits(at.attr("shape").asShape()));
        at.give(at.in(0));
    });
    rules.add("Reshape ExpandDims Squeeze", reshape);
    rules.add("Transpose", [](Lowering& at) { at.give(at.in(0).permuted(at.constant(1).toDims())); });
    rules.add("BroadcastTo", [](Lowering& at) { at.give(at.in(0).broadcastTo(at.expectedDims())); });
    rules.add("Fill", [](Lowering& at) {
        expect(at.in(1).rank() == 0);
        at.give(at.in(1).broadcastTo(at.expectedDims()));
    });
    rules.add("ZerosLike", [](Lowering& at) { at.give(at.like(at.in(0), 0).broadcastTo(at.in(0).dims)); });
    rules.add("OnesLike", [](Lowering& at) { at.give(at.like(at.in(0), 1).broadcastTo(at.in(0).dims)); });
    rules.add("Slice", slice);
    rules.add("StridedSlice", stridedSlice);
    rules.add("Split", [](Lowering& at) { split(at, at.in(1), axisFrom(at, 0, at.in(1))); });
    rules.add("SplitV", [](Lowering& at) { split(at, at.in(0), axisFrom(at, 2, at.in(0))); });
    rules.add("Unpack", unpack);
    rules.add("Concat", [](Lowering& at) { concatenate(at, 1, 0); });
    rules.add("ConcatV2", [](Lowering& at) { concatenate(at, 0, at.inputCount() - 1); });
    rules.add("Pack", pack);
    rules.add("Pad PadV2", pad);
    rules.add("Tile", tile);
    rules.add("ReverseV2", reverse);
}

} // namespace jitscope::jit
