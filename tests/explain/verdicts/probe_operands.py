"""Records what real XLA makes of each expression of the generator, for operands that random programs seldom give it:
empty ones, those with a bound of 1, and those with several dynamic sizes. For compare.py; it needs TensorFlow 2.19.

    python probe_operands.py FOLDER [--only OPERAND,OPERAND]
"""
import argparse
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import compilation
import expressions
from record import keep

ROWS = "tf.boolean_mask(x, x[:, 0] > 0)"
OPERANDS = {
    "empty": "tf.TensorArray(tf.float32, 0, dynamic_size=True).write(0, x[0]).write(1, x[2]).stack()",
    "one_element": "tf.unique(x[0, :1]).y",
    "one_row": "tf.boolean_mask(x[:1], x[0, :1] > 0)",
    "one_column": "x[:, :1][:, :tf.cumsum(ids)[0]]",
    "columns": "x[:, :tf.cumsum(ids)[1] + 1]",
    "both": f"{ROWS}[:, :tf.cumsum(ids)[1] + 1]",
    "joined": "tf.cond(n > 1, lambda: x, lambda: tf.transpose(y))",
    "middle": f"tf.stack([{ROWS}] * 2)",
}


def answer(operand: str, form: str) -> Iterator[dict[str, Any]]:
    import generator  # See compilation.defined().
    maker = generator.Generator(len(form))
    maker.values["a"] = eval(operand, maker.values)
    for _ in range(4):
        try:
            expression = maker.fill(form, "a", ["a"])
            eval(expression, maker.values)
        except generator.UNFIT:
            continue
        yield from compilation.answer(f"def program(x, y, ids, n):\n    a = {operand}\n    return {expression}")
        return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default=",".join(OPERANDS), metavar="OPERANDS")
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    # The functions of tf.math treat their operands alike, and an op without a kernel always fails.
    forms = [form for kind, _ in expressions.KINDS if kind is not expressions.WITHOUT_KERNEL
             for form in dict.fromkeys(kind)
             if kind is not expressions.ELEMENTWISE or not form.startswith("tf.math.") or ".add(" in form]
    probes = {f"{name}_{number}": (OPERANDS[name], form)
              for name in options.only.split(",") for number, form in enumerate(forms)}
    for name, record in compilation.isolated(probes, lambda name: answer(*probes[name])):
        if record:
            keep(options.folder, name, record)


if __name__ == "__main__":
    main()
