"""The ops that expose XLA's own operations. TensorFlow compiles each when it runs it on the CPU."""
import numpy as np
import tensorflow as tf
from tensorflow.compiler.xla import xla_data_pb2

from recorder import FLOAT, INF, NAN, TYPE, Typed, given, raw, some

MOVED = ["float32", "int64", "bfloat16", "complex64"]
SUMMED = ["float32", "float64", "bfloat16", "int32"]


def message(kind, **fields):
    return getattr(xla_data_pb2, f"{kind}DimensionNumbers")(**fields).SerializeToString()


def scalars(function, *types):
    """A function of scalars. None stands for the type under test."""
    return Typed(lambda c: tf.function(function, autograph=False).get_concrete_function(
        *(tf.TensorSpec([], dtype or c.dtype) for dtype in types or (None, None))))


def compiled(op, *inputs, **attrs):
    """For the ops that only a compiled function can have. Gives a case and its `like`."""
    def build(c, compiles):
        function = tf.function(lambda x: raw(op, x, *inputs[1:], **attrs), jit_compile=True, autograph=False)
        x = c.resolve(inputs[0])
        return function(x) if compiles else raw(op, x, *inputs[1:], **attrs)
    return lambda c: build(c, False), lambda c: build(c, True)


def arrays(s):
    for name, start in (("", [1, 2]), ("clamped", [-2, 9])):
        types = FLOAT if name else MOVED
        s.op("XlaDynamicSlice", some(4, 5), given(start, "int32"), [2, 3], case=name, types=types)
        s.op("XlaDynamicUpdateSlice", some(4, 5), some(2, 2), given(start, "int64"), case=name, types=types)
    s.op("XlaDynamicSlice", some(4), [0], [5], case="too_long", types=FLOAT, fails="does not fit the shape")
    s.op("XlaPad", some(2, 3), some(), [1, 0], [0, 2], [2, 1], types=MOVED)
    s.op("XlaPad", some(4, 3), some(), [-4, 1], [-1, -2], [2, 0], case="negative", types=FLOAT)
    s.op("XlaBroadcastHelper", some(2, 3, 4), some(2, 4), [0, 2], types=FLOAT)
    s.op("XlaBroadcastHelper", some(), some(2), np.zeros(0, np.int32), case="scalar", types=FLOAT)
    s.op("XlaSort", some(2, 7), types=["float32", "bfloat16", "int32", "uint8"])
    s.op("XlaSort", given([NAN, 1, -INF, INF, -2]), case="edges", types=FLOAT)
    s.op("XlaKeyValueSort", given([[3, -1, 2], [0, 5, 4]]), some(2, 3, dtype="int32"), types=FLOAT)
    for exponent, mantissa in ((5, 10), (8, 2), (3, 0)):
        s.op("XlaReducePrecision", given([1.125, -1.375, 3.14159, 70000, 3e-5, 0, 0.2]), exponent_bits=exponent,
             mantissa_bits=mantissa, case=f"{exponent}_{mantissa}", types=["float32", "float64"], floor=0)
    s.op("XlaSharding", some(2, 3), types=FLOAT)
    s.op("XlaOptimizationBarrier", (some(2), some(3, dtype="int32")), types=FLOAT)
    for types, op, *inputs in ((FLOAT, "XlaSetDynamicDimensionSize", some(2, 4), 1, 3),
                               (["int32"], "XlaSetBound", given(3), 5)):
        build, like = compiled(op, *inputs)
        s.graph(op, types, like=like)(build)


def indexing(s):
    add = scalars(lambda a, b: a + b)
    rows = {"collapsed_slice_dims": [0], "start_index_map": [0]}
    for name, indices, sizes, numbers in (
        ("rows", [[2, 0], [7, -1]], [1, 4, 2], {"offset_dims": [2, 3], "index_vector_dim": 2, **rows}),
        ("windows", [[1, 0, 2], [2, 1, 0]], [2, 2, 1], {"offset_dims": [0, 2], "collapsed_slice_dims": [2],
                                                        "start_index_map": [1, 0], "index_vector_dim": 0}),
        ("batches", [[1], [3], [0]], [1, 1, 2], {"offset_dims": [1], "collapsed_slice_dims": [1],
                                                 "start_index_map": [1], "index_vector_dim": 1,
                                                 "operand_batching_dims": [0], "start_indices_batching_dims": [0]}),
    ):
        s.op("XlaGather", some(3, 4, 2), given(indices, "int32"), sizes, dimension_numbers=message("Gather", **numbers),
             indices_are_sorted=False, case=name, types=MOVED if name == "rows" else FLOAT)
    by_rows = message("Scatter", update_window_dims=[1], inserted_window_dims=[0], scatter_dims_to_operand_dims=[0],
                      index_vector_dim=1)
    for name, function in (("", add), ("assign", scalars(lambda a, b: b)), ("ordered", scalars(lambda a,
                                                                                               b: 2 * a - b))):
        s.op("XlaScatter", some(3, 2), given([2, 0, 3, 2, -1, 2], "int32"), some(6, 2), update_computation=function,
             dimension_numbers=by_rows, indices_are_sorted=False, case=name, types=FLOAT if name else SUMMED)
    s.op("XlaScatter", some(4, 4), given([[0, 1], [1, 2], [2, 3]], "int64"), some(2, 3, 2), update_computation=add,
         dimension_numbers=message("Scatter", update_window_dims=[0, 2], scatter_dims_to_operand_dims=[0, 1],
                                   index_vector_dim=1), indices_are_sorted=False, case="windows", types=FLOAT)


def products(s):
    plain = {"precision_config": "", "floor": 8}
    batched = message("Dot", lhs_batch_dimensions=[1], rhs_batch_dimensions=[2], lhs_contracting_dimensions=[3, 0],
                      rhs_contracting_dimensions=[0, 1])
    s.op("XlaDot", some(2, 3, 4, 5), some(5, 2, 3, 2), dimension_numbers=batched, types=SUMMED, **plain)
    simple = message("Dot", lhs_contracting_dimensions=[1], rhs_contracting_dimensions=[0])
    s.op("XlaDotV2", some(2, 3, low=-99, high=99), some(3, 2, low=-99, high=99), dimension_numbers=simple,
         preferred_element_type=tf.int32, case="widens", types=["int8"], **plain)
    s.op("XlaDotV2", some(2, 3), some(3), dimension_numbers=simple, preferred_element_type=TYPE, types=FLOAT, **plain)
    s.op("XlaDot", some(2, 3), some(2, 3), dimension_numbers=simple, case="misfit", types=FLOAT,
         fails="different sizes",
         **plain)
    s.op("XlaEinsum", some(2, 3), some(4, 3), equation="ab,cb->ca", types=FLOAT, floor=8)

    def axes(images, weights, spatial):
        return message("Convolution", input_batch_dimension=images[0], input_feature_dimension=images[1],
                       output_batch_dimension=images[0], output_feature_dimension=images[1],
                       input_spatial_dimensions=spatial[0], output_spatial_dimensions=spatial[0],
                       kernel_input_feature_dimension=weights[0], kernel_output_feature_dimension=weights[1],
                       kernel_spatial_dimensions=spatial[1])

    last = axes((0, 3), (2, 3), ([1, 2], [0, 1]))
    s.op("XlaConv", some(2, 5, 4, 2), some(3, 2, 2, 3), [2, 1], [[1, 1], [0, 1]], [1, 1], [1, 2], 1,
         dimension_numbers=last, types=["float32", "float64"], **plain)
    plain["preferred_element_type"] = TYPE
    s.op("XlaConvV2", some(2, 4, 5), some(6, 2, 3), [1], [[2, -1]], [2], [1], 2, case="transposed_groups",
         dimension_numbers=axes((0, 1), (1, 0), ([2], [2])), types=FLOAT, **plain)
    s.op("XlaConvV2", some(4, 3, 3, 2), some(2, 2, 2, 4), [1, 1], [[0, 0], [0, 0]], [1, 1], [1, 1], 1,
         batch_group_count=2, dimension_numbers=last, case="batch_groups", types=FLOAT, **plain)


def first_maximum(value, index, other, other_index):
    keeps = (value > other) | ((value == other) & (index < other_index))
    return tf.where(keeps, value, other), tf.where(keeps, index, other_index)


def functions(s):
    add, larger = scalars(lambda a, b: a + b), scalars(lambda a, b: tf.maximum(a, b))
    zero = Typed(lambda c: c.array(0))
    s.op("XlaReduce", some(3, 2, 5), zero, dimensions_to_reduce=[2, 0], reducer=add, types=SUMMED, floor=8)
    s.op("XlaReduce", some(0, 2), zero, dimensions_to_reduce=[0], reducer=add, case="empty", types=FLOAT)
    inner = tf.function(lambda a, b: tf.reduce_sum(tf.stack([tf.broadcast_to(a, []), b])), autograph=False)
    s.op("XlaReduce", some(3, 4), zero, dimensions_to_reduce=[1], reducer=scalars(lambda a, b: inner(a, b)),
         case="not_elementwise", types=FLOAT)
    s.op("XlaVariadicReduce", (some(2, 5), some(2, 5)), (zero, zero), dimensions_to_reduce=[1], types=FLOAT,
         reducer=scalars(lambda a, b, c, d: (a + c, b + d), None, None, None, None))
    s.op("XlaVariadicReduceV2", (some(2, 9, low=0, high=3), np.tile(np.arange(9, dtype=np.int32), (2, 1))), (zero, 99),
         dimensions_to_reduce=[1], reducer=scalars(first_maximum, None, tf.int32, None, tf.int32), types=["int64"])
    s.op("XlaReduceWindow", some(4, 6), zero, [2, 3], [2, 1], [1, 1], [1, 1], [[0, 1], [2, 0]], computation=add,
         types=SUMMED, floor=8)
    s.op("XlaReduceWindow", some(4, 6), -INF, [2, 2], [1, 2], [2, 1], [1, 3], [[1, 0], [0, 0]], computation=larger,
         case="dilated", types=FLOAT)
    s.op("XlaSelectAndScatter", some(4, 5), [2, 3], [2, 1], [[0, 0], [1, 1]], some(2, 5), zero,
         select=scalars(lambda a, b: a >= b), scatter=add, types=["float32", "int32"])
    s.op("XlaVariadicSort", (some(13, 2, low=0, high=4), some(13, 2, dtype="float32")), 0, is_stable=True,
         comparator=scalars(lambda a, b, c, d: a > b, None, None, tf.float32, tf.float32), types=["int32"])

    @s.graph("XlaWhile")
    def _(c):
        specs = tf.TensorSpec([], tf.int32), tf.TensorSpec([2], c.dtype)
        cond, body = (tf.function(each, autograph=False).get_concrete_function(*specs)
                      for each in (lambda i, x: tf.reshape((i >= 0) & (i < 3), []), lambda i, x: (i + 1, x + x)))
        return raw("XlaWhile", [0, c.resolve(some(2))], cond=cond, body=body)


def cases(s):
    for group in (arrays, indexing, products, functions):
        group(s)
