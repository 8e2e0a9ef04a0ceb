"""Records what real XLA makes of everyday_programs.py, for compare.py. It needs TensorFlow 2.19.

    python probe_everyday.py FOLDER [--only TEXT]

An expression that compiles is also tried with its gradient, and on rows that a mask has chosen. A program is also
tried as a saved model would be: with open first dimensions, and traced without XLA.
"""
import argparse
import logging
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import compilation
import tensorflow as tf
from everyday_programs import KERAS, LIBRARY, PROGRAMS
from inputs import INPUTS
from record import keep

PREAMBLE = """import keras
import tensorflow.experimental.numpy as tnp
from keras import layers
"""
OPERANDS = {"pictures": "tf.sigmoid(x[:, :, None, None] * y[0][:, None] * y[1, :3])",
            "steps": "x[:, :, None] * y[0, :3]", "labels": "tf.one_hot(tf.argmax(x, 1), 6)"}
USES = {"plain": "value(x)",
        "gradient": "gradient(lambda x: tf.abs(tf.nest.flatten(value(x))[0]), x)",
        "masked": "value(tf.boolean_mask(x, x[:, 0] > -9))"}


def source_of(expression: str, use: str) -> str:
    operands = "".join(f"        {name} = {text}\n" for name, text in OPERANDS.items() if name in expression)
    return (f"def program(x, y, ids, n):\n    def value(x):\n{operands}        return {expression}\n"
            f"    return {USES[use]}")


def answer(source: str, is_saved: bool = False) -> Iterator[dict[str, Any]]:
    source = PREAMBLE * bool(re.search(r"keras|layers|tnp", source)) + source
    try:
        compilation.defined(source)(*map(tf.constant, INPUTS.values()))
    except Exception:  # Plain TensorFlow has no such gradient.
        return
    yield from compilation.answer(source, is_saved, is_saved)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", metavar="TEXT")
    options = parser.parse_args()
    logging.disable(logging.ERROR)

    def record_all(probes: dict[str, tuple[str, bool]]) -> Iterator[str]:
        """Yields the names of those that compile."""
        wanted = [name for name, (source, _) in probes.items() if options.only in name + source]
        for name, record in compilation.isolated(wanted, lambda name: answer(*probes[name])):
            if record:
                keep(options.folder, name, record)
                if not record["complaint"]:
                    yield name

    expressions = {f"expression_{number}": text for number, text in enumerate(LIBRARY + KERAS)}
    compiling = list(record_all({name: (source_of(text, "plain"), False) for name, text in expressions.items()}))
    others = {f"{name}_{use}": (source_of(expressions[name], use), False)
              for name in compiling for use in ("gradient", "masked")}
    for name, body in PROGRAMS.items():
        source = (f"def program(x, y, ids, n):\n{textwrap.indent(body.rstrip(), '    ')}\n"
                  "program = tf.autograph.to_graph(program)")
        others |= {name: (source, False), f"{name}_saved": (source, True)}
    list(record_all(others))


if __name__ == "__main__":
    main()
