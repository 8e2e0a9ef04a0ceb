"""Values that take the place of the user's, in a capture that must not hold their data."""
from __future__ import annotations

import math
from typing import Any

import numpy as np
import tensorflow as tf

from .protos import Body
from .structure import Value

# The most that is kept of a tensor that decides a shape or a branch.
MOST_FLOATS = 8
MOST_INTEGERS = 64
MOST_DRAWS = 20


def may_be_kept(dtype: Any, shape: Any) -> bool:
    size: int = math.prod(shape)
    return size <= (MOST_INTEGERS if dtype.is_integer or dtype.is_bool else 1 if dtype == tf.string else MOST_FLOATS)


def is_uniform(values: Any) -> bool:
    return bool(values.size == 0 or (values == values.flat[0]).all())


def drawn_like(values: Any, random: Any) -> Any:
    if values.dtype.kind in "OS":
        prefix = random.integers(2 ** 32)
        return np.array([f"{prefix}-{index}".encode() for index in range(values.size)], object).reshape(values.shape)
    if values.dtype.kind in "iu":
        # Still in range as indices, not zero as divisors, and sorted as segments.
        drawn = random.integers(int(values.min() > 0), max(int(values.max()), 1), values.size, values.dtype, True)
        is_sorted = (values.flat[1:] >= values.flat[:-1]).all()
        return (np.sort(drawn) if is_sorted else drawn).reshape(values.shape)
    uniform = random.random(values.shape)
    return uniform < 0.5 if values.dtype.kind == "b" else uniform.astype(values.dtype)


class StandIns:
    """Grappler merges equal constants and simplifies with uniform ones, so stand-ins are so only where the data is."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._by_data: dict[bytes, Any] = {}
        self._taken: set[bytes] = set()

    def replace(self, function: Any, structural: set[Value]) -> bool:
        """Gives whether it held data."""
        held_data = False
        for node in function.node_def:
            if node.op == "Bucketize":
                # Keras adapts them to the data.
                boundaries = node.attr["boundaries"].list.f
                boundaries[:] = range(len(boundaries))
                held_data = True
            elif node.op == "Const":
                is_structural = Value(function.signature.name, node.name) in structural
                held_data |= self._replace_tensor(node.attr["value"].tensor, is_structural)
        return held_data

    def _replace_tensor(self, tensor: Any, is_structural: bool) -> bool:
        dtype, shape = tf.as_dtype(tensor.dtype), [dim.size for dim in tensor.tensor_shape.dim]
        if not shape or not dtype.is_numpy_compatible or (is_structural and may_be_kept(dtype, shape)):
            return False
        values = tf.make_ndarray(tensor)
        if is_uniform(values):
            return False
        data = tensor.SerializeToString()
        if data not in self._by_data:
            self._by_data[data] = self._draw(values, dtype)
        tensor.CopyFrom(self._by_data[data])
        return True

    def _draw(self, values: Any, dtype: Any) -> Any:
        # A few small integers leave little choice.
        for _ in range(MOST_DRAWS):
            drawn = drawn_like(values, self._random)
            tensor = tf.make_tensor_proto(drawn, dtype)
            if not is_uniform(drawn) and tensor.SerializeToString() not in self._taken:
                break
        self._taken.add(tensor.SerializeToString())
        return tensor


def fill_variable(body: Body, handle: str, dtype: Any, shape: Any, seed: int) -> None:
    """Every load gets the same values. They are small and positive, so that they also serve as variances and rates."""
    sizes = [size or 0 for size in shape.as_list()] if shape.rank is not None else []
    dims = body.constant("shape", np.array(sizes, np.int64), tf.int64)
    if dtype.is_floating:
        scale = 1 / max(math.prod(sizes[:-1]), 1) if sizes else 0.01
        uniform = body.value("StatelessRandomUniform", "uniform", [dims, body.constant("seed", [seed, 1], tf.int64)],
                             dtype=tf.float32, T=tf.int64, Tseed=tf.int64)
        value = body.value("Mul", "scaled", [uniform, body.constant("scale", scale, tf.float32)], T=tf.float32)
        if dtype != tf.float32:
            value = body.value("Cast", "cast", [value], SrcT=tf.float32, DstT=dtype)
    else:
        zero = body.constant("zero", "" if dtype == tf.string else dtype.as_numpy_dtype(0), dtype)
        value = body.value("Fill", "zeros", [dims, zero], T=dtype, index_type=tf.int64)
    body.must_run(body.add("AssignVariableOp", "assign", [handle, value], dtype=dtype))
