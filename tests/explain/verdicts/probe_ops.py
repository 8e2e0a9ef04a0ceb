"""Records what real XLA accepts of each op, for compare.py: every type, every dimension and pair of them bounded, and
every integer input bounded or unknown. The rules in engine/explain/rehearsal come from this. It needs TensorFlow 2.19.

    python probe_ops.py FOLDER [--only OP,OP]
"""
import argparse
import ast
import inspect
import itertools
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import compilation
import tensorflow as tf
from op_calls import CALLS
from record import keep

TENSOR = re.compile(r"\b([AFIB])\(([\d,]*)\)")
TYPES = "float32 float64 float16 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool complex64 complex128"
PREAMBLE = """def program(x, y, ids, n):
    KEY, COUNTER = tf.constant([1], tf.uint64), tf.constant([1, 2], tf.uint64)
    def bounded(value, axis):
        return tf.gather(value, tf.where(filled(x, [value.shape[axis]], tf.bool))[:, 0], axis=axis)
    def first_is(value, first):
        flat = tf.reshape(value, [-1])
        return tf.reshape(tf.concat([[first], flat[1:]], 0), tf.shape(value))
    def counted(most):
        return tf.shape(tf.where(filled(x, [most], tf.bool)))[0]
"""
TABLE = Path(__file__).parents[3] / "resources/ops/ops.tsv"
OPS = {name: json.loads(text) for name, text in (line.split("\t") for line in TABLE.read_text().splitlines())}


def call_text(op: str, inputs: list[str], attributes: str, dtype: str, bounded: tuple[int, ...] = (-1,)) -> str:
    """`bounded` is the number of a tensor, and then its axes."""
    numbers = iter(range(99))

    def tensor(match: re.Match[str]) -> str:
        kind = {"A": dtype, "F": "float32", "I": "int32", "B": "bool"}[match[1]]
        text = f"filled({'x * 0' if match[1] == 'I' else 'x'}, [{match[2]}], tf.{kind})"
        for axis in bounded[1:] if next(numbers) == bounded[0] else ():
            text = f"bounded({text}, {axis})"
        return text

    names = inspect.signature(getattr(tf.raw_ops, op)).parameters
    arguments = ", ".join([f"{name}={value}" for name, value in zip(names, inputs)] + [attributes] * bool(attributes))
    return re.sub(r"\bT\b", f"tf.{dtype}", f"tf.raw_ops.{op}({TENSOR.sub(tensor, arguments)})")


def program(calls: list[str]) -> str:
    return PREAMBLE + "    return " + ", ".join(f"tf.nest.flatten({call})" for call in calls)


def types_of(op: str, row: str) -> list[str]:
    """Those that a kernel of the op is registered for."""
    kernels = OPS[op]["kernels"]["XLA_CPU_JIT"]
    known = {number for kernel in kernels for numbers in kernel.get("types", {}).values() for number in numbers}
    fitting = [name for name in TYPES.split() if tf.as_dtype(name).as_datatype_enum in known]
    return fitting if re.search(r"\bA\(|\bT\b", row) else ["float32"]


def traces(call: str) -> bool:
    import generator  # See compilation.defined().
    names = generator.compiled_namespace()
    exec(program([call]), names)
    try:
        with tf.Graph().as_default():
            names["program"](tf.ones([4, 6]), None, None, None)
    except (TypeError, ValueError):
        return False
    return True


def answer_calls(calls: list[str]) -> Iterator[dict[str, Any]]:
    if valid := [call for call in calls if len(calls) == 1 or traces(call)]:
        yield from compilation.answer(program(valid))


def variants(op: str, inputs: list[str], attributes: str, dtype: str) -> Iterator[tuple[str, str]]:
    tensors = TENSOR.findall(" ".join(inputs))
    is_elementwise = all(shape == "4,6" for _, shape in tensors) and len(tensors) == len(inputs) > 1
    for number, (_, shape) in enumerate(tensors):
        axes = range(1 if is_elementwise else len(shape.split(",")) if shape else 0)
        for chosen in (*itertools.combinations(axes, 1), *itertools.combinations(axes, 2)):
            name = f"tensor{number}_axis{'_'.join(map(str, chosen))}"
            yield name, call_text(op, inputs, attributes, dtype, (number, *chosen))
    for position, text in enumerate(inputs):
        if re.fullmatch(r"[][\d,]+", text) and not text.startswith("[[2,0]"):  # That is a list of tensors.
            first = int(re.findall(r"\d+", text)[0])
            drawn = f"tf.random.uniform([], {first}, {first + 1}, tf.int32)"
            for name, value in ("bounded", f"counted({first})"), ("drawn", drawn):
                changed = inputs[:position] + [f"first_is({text}, {value})"] + inputs[position + 1:]
                yield f"input{position}_{name}", call_text(op, changed, attributes, dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", metavar="OPS")
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    together: dict[str, dict[str, str]] = {}
    alone: dict[str, str] = {}
    for number, row in enumerate(CALLS.strip().splitlines()):
        ops, _, rest = row.partition(": ")
        given, _, attributes = rest.partition("; ")
        inputs = [ast.unparse(each).replace(", ", ",") for each in ast.parse(f"[{given}]", mode="eval").body.elts]
        for op in ops.split():
            if options.only and op not in options.only.split(","):
                continue
            types = types_of(op, rest)
            together[f"{op}_{number}"] = {dtype: call_text(op, inputs, attributes, dtype) for dtype in types}
            usual = next((dtype for dtype in ("float32", "complex64") if dtype in types), types[0])
            usual = "complex64" if "FFT" in op else usual
            # Plain elementwise ops all pass a bound on.
            if number > 8 or op in ("Tanh", "AddV2", "ZerosLike", "OnesLike"):
                alone |= {f"{op}_{number}_{name}": call for name, call in variants(op, inputs, attributes, usual)}
    # All types of an op are compiled at once, and one by one only if that fails.
    for name, record in compilation.isolated(together, lambda name: answer_calls(list(together[name].values()))):
        if record and not record["complaint"]:
            keep(options.folder, name, record)
        else:
            alone |= {f"{name}_{dtype}": call for dtype, call in together[name].items()}
    for name, record in compilation.isolated(alone, lambda name: answer_calls([alone[name]])):
        if record:
            keep(options.folder, name, record)


if __name__ == "__main__":
    main()
