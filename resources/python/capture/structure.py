"""Finds the tensors whose values decide a shape, a branch or an assertion. No other value changes what XLA does."""
from __future__ import annotations

import collections
import re
from typing import Any, Iterable, Iterator, NamedTuple

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from .origins import called_functions

MEASURING_OPS = ("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike")
OPS_DECIDED_BY_VALUES = re.compile(r"Range|Where|Unique\w*|ListDiff|\w*Bincount|InvertPermutation|Assert")
# An integer input says how an op is to work, unless it has the type of the result or one of these names.
VALUE_ARGUMENTS = {"x", "y", "input", "condition", "value", "values", "data", "labels", "targets", "keys", "updates",
                   "components", "default_value", "seed"}
COMPARISONS = re.compile(r"(Not)?Equal|(Less|Greater)(Equal)?")
LOOKUP_OPS = ("Gather", "GatherV2", "ResourceGather", "OneHot")


class Value(NamedTuple):
    function: str
    # Of a node or an argument.
    name: str
    # Only the results of a call are told apart.
    result: int = 0


def typed_inputs(node: Any, op: Any) -> Iterator[tuple[Any, Any]]:
    """The argument and the type of each input."""
    for argument in op.input_arg:
        if argument.type_list_attr:
            types = list(node.attr[argument.type_list_attr].list.type)
        else:
            count = node.attr[argument.number_attr].i if argument.number_attr else 1
            types = [argument.type or node.attr[argument.type_attr].type] * count
        yield from ((argument, tf.as_dtype(each)) for each in types)


def is_operand(argument: Any, op: Any) -> bool:
    return (argument.name in VALUE_ARGUMENTS or (argument.name == "indices" and op.name in LOOKUP_OPS)
            or any(argument.type_attr and each.type_attr == argument.type_attr for each in op.output_arg))


def is_call(node: Any) -> bool:
    return re.fullmatch("(Stateful|Stateless)?(PartitionedCall|If|Case|While)", node.op) is not None


def reached(starts: Iterable[Value], edges: dict[Value, list[Value]]) -> set[Value]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(edges.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


class Flow:
    def __init__(self, library: dict[str, Any]) -> None:
        self._library = library
        self._calls = {(name, node.name) for name, function in library.items() for node in function.node_def
                       if is_call(node)}
        # From, to, and whether data is computed with.
        self.edges: list[tuple[Value, Value, bool]] = []
        self.deciding: list[Value] = []
        self.stateful: list[Value] = []
        for name, function in library.items():
            for node in function.node_def:
                inputs = [self._value(name, each) for each in node.input if not each.startswith("^")]
                (self._add_call if is_call(node) else self._add_op)(name, node, inputs)

    def _value(self, function: str, tensor: str) -> Value:
        name, *output = tensor.split(":")
        return Value(function, name, int(output[-1]) if (function, name) in self._calls else 0)

    def _add_op(self, function: str, node: Any, inputs: list[Value]) -> None:
        op, made = op_def_registry.get(node.op), Value(function, node.name)
        if op is None or op.name in MEASURING_OPS:
            return
        if op.is_stateful:
            self.stateful.append(made)
        # Integers that are compared element by element, as with a list of ids, are data just as floats are.
        shapes = node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else []
        compares_data = bool(COMPARISONS.fullmatch(op.name)) and any(each.dim or each.unknown_rank for each in shapes)
        for value, (argument, dtype) in zip(inputs, typed_inputs(node, op)):
            is_exact = dtype.is_integer or dtype.is_bool
            self.edges.append((value, made, compares_data or not is_exact))
            if OPS_DECIDED_BY_VALUES.fullmatch(op.name) and argument.name != "data":
                self.deciding.append(value)
            elif is_exact and not is_operand(argument, op):
                self.deciding.append(value)

    def _add_call(self, function: str, node: Any, inputs: list[Value]) -> None:
        if node.op.endswith(("If", "Case")):
            self.deciding.append(inputs.pop(0))
        outputs = [Value(function, node.name, index) for index in range(len(inputs))]
        is_loop = node.op.endswith("While")
        if is_loop:
            # Each turn takes what the loop has so far.
            self._link(inputs, outputs)
        for callee in called_functions(node):
            signature, returned = self._library[callee].signature, self._library[callee].ret
            self._link(outputs if is_loop else inputs, [Value(callee, each.name) for each in signature.input_arg])
            results = [self._value(callee, returned[each.name]) for each in signature.output_arg]
            if is_loop and callee == node.attr["cond"].func.name:
                self.deciding += results
            else:
                self._link(results, [Value(function, node.name, index) for index in range(len(results))])

    def _link(self, sources: list[Value], targets: list[Value]) -> None:
        self.edges += [(source, target, False) for source, target in zip(sources, targets)]


def structural_values(library: dict[str, Any], fed: Iterable[Value]) -> set[Value]:
    """`fed` are the arguments that differ from call to call."""
    flow = Flow(library)
    users, sources = collections.defaultdict(list), collections.defaultdict(list)
    for source, target, _ in flow.edges:
        users[source].append(target)
    varying = reached([*fed, *flow.stateful], users)
    for source, target, is_data in flow.edges:
        # A branch on the loss is unknown to the compiler, whatever constants went into that loss.
        if not is_data or target not in varying:
            sources[target].append(source)
    return reached(flow.deciding, sources)
