#!/usr/bin/env python3
"""Writes the table of a GPU's ordinary kernels, from those that a CUDA build of TensorFlow registers.

    make_gpu_kernels.py KERNELS.txt.gz REGISTRY.json.gz

KERNELS has lines of the form `DEVICE OP [ATTR=TYPE,...]... [host:ARG,...] [label:TEXT] [priority:N]`. REGISTRY is what
the op table was made from. A line of the result is `OP [ATTR=NUMBER,...]... [host:ARG,...] [label:TEXT] [second]`. They
are sorted by op, and an op's first line that fits a node counts. `second` says that the CPU's kernel is preferred.
"""
import gzip
import json
import sys
from pathlib import Path

from make_table import TYPE_NUMBERS, Json


def kernel_line(op: str, words: list[str], known: Json) -> str:
    host_priority = max((kernel.get("priority", 0) for kernel in known["kernels"].get("CPU", [])), default=0)
    priority = 0
    parts = [op]
    for word in words:
        attr, is_constraint, types = word.partition("=")
        if is_constraint and not types:
            continue  # The dump does not have the values of an attribute that is no type.
        if is_constraint:
            parts.append(f"{attr}={','.join(str(TYPE_NUMBERS[f'DT_{name.upper()}']) for name in types.split(','))}")
        elif word.startswith("priority:"):
            priority = int(word.removeprefix("priority:"))
        else:
            parts.append(word)
    return " ".join(parts + ["second"] * (priority < host_priority))


def main() -> None:
    ops = json.loads(gzip.decompress(Path(sys.argv[2]).read_bytes()))["ops"]
    rows = [line.split() for line in gzip.decompress(Path(sys.argv[1]).read_bytes()).decode().splitlines()]
    # A CUDA build has kernels for any device that a CPU build lacks. They come after the GPU's own.
    lines = [kernel_line(op, words, ops[op]) for wanted in ("GPU", "DEFAULT") for device, op, *words in rows
             if device == wanted and op in ops]
    ordered = sorted(dict.fromkeys(lines), key=lambda line: line.split()[0])
    Path(__file__).with_name("gpu_kernels.txt").write_text("".join(f"{line}\n" for line in ordered))


if __name__ == "__main__":
    main()
