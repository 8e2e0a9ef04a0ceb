import numpy as np
import tensorflow as tf

from recorder import FLOAT, FLOATS, INDICES, MOVED, NUMBERS, TYPE, compiled, given, raw, some


def cases(s):
    values(s)
    layout(s)
    strided_slices(s)
    blocks(s)


def values(s):
    s.graph("Const", MOVED)(lambda c: [tf.constant(c.random((2, 3))), tf.constant(c.array([1]), shape=[3, 2]),
                                       tf.constant(c.random((0, 2)))])
    s.op("HostConst", value=tf.make_tensor_proto([1, 2]), dtype=tf.int32, types=["int32"])
    for op in ("Identity", "Snapshot", "StopGradient", "PreventGradient", "GuaranteeConst", "DeepCopy", "_EagerConst",
               "DebugGradientIdentity", "Shape", "Size", "Rank"):
        s.op(op, some(2, 3), types=["float32", "int64"])
    s.op("XlaClusterOutput", some(2), like=tf.identity, types=FLOAT)
    s.op("IdentityN", (some(2), some(3, dtype="int32")), types=MOVED)
    s.op("PlaceholderWithDefault", some(2), shape=[2], types=FLOAT)
    s.op("NoOp", types=FLOAT)
    s.op("EnsureShape", some(2, 3), shape=[None, 3], types=FLOAT)
    s.op("EnsureShape", some(2, 3), shape=[None, 4], case="misfit", types=FLOAT, fails="not compatible")
    s.op("ShapeN", (some(2, 0), some()), out_type=tf.int64, types=FLOAT)
    s.op("Reshape", some(2, 3, 2), [3, -1], types=MOVED)
    s.op("Reshape", some(0, 6), [0, -1, 2], case="empty", types=FLOAT)
    s.op("Reshape", some(2, 3), [4, -1], case="misfit", types=FLOAT, fails="cannot reshape")
    s.op("ExpandDims", some(2, 3), -2, types=FLOAT)
    s.op("Squeeze", some(1, 2, 1), types=FLOAT)
    s.op("Squeeze", some(1, 2, 1), squeeze_dims=[-1], case="axis", types=FLOAT)
    s.op("Squeeze", some(1, 2), squeeze_dims=[1], case="misfit", types=FLOAT, fails="cannot squeeze")
    s.op("Fill", [2, 19], some())
    s.op("Fill", given([2, -1], "int32"), some(), case="negative", types=FLOAT, fails="negative size")
    s.op("Empty", [2, 3], dtype=TYPE, init=True, types=MOVED)
    s.op("ZerosLike", some(2, 3))
    s.op("OnesLike", some(2, 3))
    s.op("Range", given(2), given(13), given(3), types=FLOATS + INDICES)
    s.op("Range", given(1.0), given(-0.3), given(-0.1), case="down", types=["float32", "float64"])
    s.op("Range", given(2), given(2), given(1), case="empty", types=INDICES)
    s.op("Range", given(2), given(5), given(0), case="no_step", types=INDICES, fails="delta != 0")
    s.op("LinSpace", given(1), given(4), 5, types=FLOATS)
    s.op("LinSpace", given(1), given(4), 1, case="one", types=FLOAT)
    s.op("BroadcastArgs", given([2, 1, 3]), given([4, 1]), types=INDICES)
    s.op("BroadcastGradientArgs", given([2, 1, 1, 3]), given([4, 1, 1]), types=INDICES)
    s.op("BroadcastGradientArgs", given([1, 3]), given([1, 3]), case="equal", types=INDICES)
    s.op("DeviceIndex", device_names=["GPU", "CPU"], types=["int32"])
    s.op("CollectiveAssignGroupV2", given([[0, 3], [2, 1]]), given(1), given(10), types=["int32"])
    s.op("CollectiveReduceV2", some(3), 1, 1, 1, [], merge_op="Add", final_op="Div", types=FLOAT)


def layout(s):
    s.op("Concat", 0, (some(2, 3), some(0, 3), some(1, 3)), types=FLOAT)
    s.op("ConcatV2", (some(2, 3, 2), some(2, 1, 2)), -2)
    s.op("ConcatV2", (some(2, 3), some(3, 3)), 1, case="misfit", types=FLOAT, fails="cannot join")
    s.op("ConcatOffset", 1, (given([2, 3]), given([2, 5]), given([2, 1])), types=INDICES)
    s.op("Pack", (some(2, 3), some(2, 3)), axis=-1, types=MOVED)
    s.op("Pack", (some(), some(), some()), case="scalars", types=INDICES)
    s.op("Unpack", some(2, 3, 2), num=3, axis=1, types=MOVED)
    s.op("Split", 1, some(2, 6), num_split=3, types=MOVED)
    s.op("Split", 0, some(5), num_split=3, case="uneven", types=FLOAT, fails="does not split evenly")
    s.op("SplitV", some(6, 2), [1, -1, 0, 2], 0, num_split=4, types=MOVED)
    s.op("Slice", some(3, 4, 2), [1, 1, 0], [2, -1, 1], types=MOVED)
    s.op("Slice", some(3, 4), [1, 2], [1, 3], case="outside", types=FLOAT, fails="does not lie inside")
    s.op("Tile", some(2, 1, 2), [2, 3, 2], types=MOVED)
    s.op("Tile", some(2, 3), [0, 2], case="empty", types=FLOAT)
    s.op("BroadcastTo", some(3, 1), [2, 3, 2], types=MOVED)
    s.op("BroadcastTo", some(3), [2], case="misfit", types=FLOAT, fails="cannot broadcast")
    s.op("Pad", some(2, 3, 1), [[1, 0], [2, 1], [0, 1]], types=MOVED)
    s.op("Pad", some(0, 2), [[1, 1], [0, 0]], case="empty", types=FLOAT)
    s.op("Pad", some(2), given([[-1, 0]], "int32"), case="negative", types=FLOAT, fails="must not be negative")
    s.op("PadV2", some(2, 3), [[0, 1], [2, 0]], some(), types=MOVED)
    for mode in ("REFLECT", "SYMMETRIC"):
        s.op("MirrorPad", some(3, 4), [[1, 2], [3, 0]], mode=mode, case=mode, types=MOVED)
        s.op("MirrorPadGrad", some(6, 7), [[1, 2], [3, 0]], mode=mode, case=mode, types=["float32", "int32"])
    s.op("MirrorPad", some(3), [[3, 0]], mode="REFLECT", case="too_wide", types=FLOAT, fails="too large")
    s.op("Transpose", some(2, 3, 4), [2, 0, 1])
    s.op("Transpose", some(2, 3), [0, 0], case="repeated", types=FLOAT, fails="not a permutation")
    s.op("ConjugateTranspose", some(2, 3), [1, 0], types=["float32", "complex64"])
    s.op("Reverse", some(2, 3, 2), [True, False, True], types=FLOAT)
    s.op("ReverseV2", some(2, 3, 2), [-1, 1], types=MOVED)
    s.op("ReverseSequence", some(4, 3, 2), [2, 0, 4], seq_dim=0, batch_dim=1, types=MOVED)
    s.op("ReverseSequence", some(1, 3), [4], seq_dim=1, case="too_long", types=FLOAT, fails="is not in [0, 3]")
    s.op("Roll", some(3, 4), [1, -6, 1], [0, 1, -2], types=MOVED)


def strided_slices(s):
    slices = {
        "ranges": np.s_[1:, :-1, 1:9:2], "backwards": np.s_[::-1, 3:0:-2, -1:-9:-1], "indices": np.s_[-1, :, 2],
        "ellipsis": np.s_[None, ..., None, 1], "rows": np.s_[1:3], "empty": np.s_[2:1, 9:], "far": np.s_[::99, -99:99],
    }
    for name, where in slices.items():
        s.graph(f"StridedSlice_{name}", MOVED if name == "ranges" else FLOAT)(
            lambda c, where=where: c.feed(c.random((3, 4, 5)))[where])
    s.graph("StridedSlice_outside", fails="out of bounds")(lambda c: c.feed(c.random((3,)))[3])
    s.op("StridedSlice", some(3), [0], [2], given([0], "int32"), case="no_step", types=FLOAT, fails="must not be zero")
    s.op("StridedSliceGrad", [3, 5], [1, 4], [0, 0], [1, -2], some(2), shrink_axis_mask=1, types=NUMBERS)
    s.op("TensorStridedSliceUpdate", some(3, 4), [0, 1], [3, 3], [2, 1], some(2, 2), types=MOVED)


def blocks(s):
    s.op("SpaceToBatch", some(2, 3, 4, 2), [[1, 0], [0, 2]], block_size=2, types=FLOAT)
    s.op("BatchToSpace", some(8, 2, 3, 1), [[1, 0], [0, 2]], block_size=2, types=FLOAT)
    s.op("SpaceToBatchND", some(2, 5, 2, 2), [3], [[0, 1]], types=MOVED)
    s.op("BatchToSpaceND", some(6, 2, 2, 2), [3, 2], [[1, 1], [0, 1]], types=MOVED)
    s.op("SpaceToBatchND", some(1, 5, 1), [3], [[0, 0]], case="misfit", types=FLOAT, fails="not divisible")
    s.op("SpaceToDepth", some(1, 4, 2, 3), block_size=2, types=MOVED)
    s.op("DepthToSpace", some(1, 2, 1, 8), block_size=2, types=MOVED)
    s.op("DepthToSpace", some(1, 8, 2, 1), block_size=2, data_format="NCHW", case="channels_first", types=FLOAT,
         like=lambda x: tf.transpose(raw("DepthToSpace", tf.transpose(x, [0, 2, 3, 1]), block_size=2), [0, 3, 1, 2]))

    split = {"N": 4, "num_splits": [2, 2], "paddings": [1, 0]}
    s.op("XlaSplitND", some(3, 4), like=compiled("XlaSplitND", **split), types=["float32", "int32"], **split)
    join = {"num_concats": [2, 2], "paddings": [0, 1]}
    s.op("XlaConcatND", (some(2, 2),) * 4, like=compiled("XlaConcatND", **join), types=["float32", "int32"], **join)
