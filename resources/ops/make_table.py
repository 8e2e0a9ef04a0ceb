#!/usr/bin/env python3
"""Writes the op table and its categories from a dump of TensorFlow's registry.

    make_table.py REGISTRY.json.gz

The table has one line per op, sorted, so that the program can decode an op when it first meets it.
"""
import base64
import gzip
import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# In the order of TensorFlow's numbers, from 1. Kernels list thousands of types, so they are stored by number.
TYPES = """FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 BFLOAT16 QINT16 QUINT16
UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ
FLOAT8_E5M2FNUZ INT4 UINT4""".split()
TYPE_NUMBERS = {f"DT_{name}": number for number, name in enumerate(TYPES, 1)}


def without_empty(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


def dimensions(shape: Json) -> list[int]:
    return [int(dim["size"]) for dim in shape.get("dim", [])]


def default_value(stored: Json) -> object:
    (kind, value), = stored.items()
    if kind == "s":
        return base64.b64decode(value).decode()
    if kind == "i":
        return int(value)
    if kind == "list":
        return [int(item) for item in value.get("i", [])] + value.get("f", [])
    if kind == "shape":
        return "unknown" if value.get("unknown_rank") else dimensions(value)
    if kind == "tensor":
        return {"type": value["dtype"], "shape": dimensions(value["tensor_shape"]), "values": value["int_val"]}
    return value


def attr_row(attr: Json) -> Json:
    default = {"default": default_value(attr["default_value"])} if "default_value" in attr else {}
    return {"name": attr["name"], "type": attr["type"], **default}


def kernel_row(kernel: Json) -> Json:
    # Five ordinary CPU kernels also constrain other attributes. No XLA kernel does, so only types are kept.
    types = {attr: sorted(TYPE_NUMBERS[name] for name in names) for attr, names in kernel["constraints"].items()
             if all(name in TYPE_NUMBERS for name in names)}
    return without_empty({"types": types, "label": kernel.get("label"), "host_memory": kernel.get("host_memory")})


def op_row(op: Json) -> Json:
    signature = op["signature"]
    return without_empty({
        "inputs": signature.get("input_arg"),
        "outputs": signature.get("output_arg"),
        "attrs": [attr_row(attr) for attr in signature.get("attr", [])],
        "stateful": signature.get("is_stateful"),
        "commutative": signature.get("is_commutative"),
        "removed_in": signature.get("deprecation", {}).get("version"),
        "removal_reason": signature.get("deprecation", {}).get("explanation"),
        "xla": op.get("xla_registered"),
        "metadata": op.get("metadata_op"),
        "gradient": op.get("symbolic_gradient") == "function",
        "constant_inputs": op.get("compile_time_constant_inputs"),
        "resource": op.get("resource_op", {}).get("resource"),
        "access": op.get("resource_op", {}).get("kind"),
        "kernels": {table: [kernel_row(kernel) for kernel in kernels] for table, kernels in op["kernels"].items()},
    })


def main() -> None:
    registry = json.loads(gzip.decompress(Path(sys.argv[1]).read_bytes()))
    folder = Path(__file__).parent
    ops = sorted(registry["ops"].items())
    rows = [f"{name}\t{json.dumps(op_row(op), separators=(',', ':'))}\n" for name, op in ops]
    (folder / "ops.tsv").write_text("".join(rows))
    categories = [" ".join([name, *members]) + "\n" for name, members in sorted(registry["allowlist"].items())]
    (folder / "categories.txt").write_text("".join(categories))


if __name__ == "__main__":
    main()
