"""Makes a small TensorFlow program from a seed. Each statement is run as it is drawn, so the program is valid."""
import random
import re
from collections.abc import Callable
from typing import Any

import tensorflow as tf

import expressions
from inputs import INPUTS
from programs import Block, Program, Statement, block_lines

WEIGHTS = tf.Variable(tf.ones([6, 3]), name="weights")
STATE = tf.Variable(tf.ones([4, 6]), name="state")
COUNT = tf.Variable(2, name="count")


def promised(value: tf.Tensor, shape: list[int]) -> tf.Tensor:
    value = tf.identity(value)
    value.set_shape(shape)
    return value


def square(value: tf.Tensor) -> tf.Tensor:
    product = tf.matmul(value, value, adjoint_a=True)
    return product + tf.eye(tf.shape(product)[-1], dtype=value.dtype)


def namespace() -> dict[str, Any]:
    """What the text of a program can name."""
    return {"tf": tf, "WEIGHTS": WEIGHTS, "STATE": STATE, "COUNT": COUNT, "promised": promised, "square": square,
            "total": lambda value: tf.reduce_sum(tf.cast(value, tf.float32)),
            "first": lambda value: value[(slice(None),) + (0,) * (value.shape.rank - 1)],
            "image": lambda value: value[None, :, :, None] if value.shape.rank == 2 else value[:, :, :, None],
            "filled": lambda x, shape, dtype: tf.cast(tf.broadcast_to(x[0, 0], shape), dtype),
            "loose": lambda value: tf.TensorShape([None] * value.shape.rank),
            "call": lambda function: tf.function(function, autograph=False), "vectorized_map": tf.vectorized_map}


def gradient(function: Callable[[tf.Tensor], tf.Tensor], value: tf.Tensor, source: Any = None) -> tf.Tensor:
    with tf.GradientTape() as tape:
        tape.watch(value)
        loss = tf.reduce_sum(tf.square(tf.cast(function(value), tf.float32)))
    return tf.convert_to_tensor(tape.gradient(loss, value if source is None else source, unconnected_gradients="zero"))


def compiled_namespace() -> dict[str, Any]:
    return namespace() | {"gradient": gradient}


class Unfit(Exception):
    """What was drawn does not suit the operands."""


UNFIT = (Unfit, tf.errors.OpError, ValueError, TypeError, IndexError, AttributeError, LookupError)


class Generator:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.count = 0
        # Tracing is slow, and these two give the same values without it.
        self.values = compiled_namespace() | {name: tf.constant(value) for name, value in INPUTS.items()} | {
            "call": lambda function: function,
            "vectorized_map": lambda function, rows: tf.stack([function(row) for row in rows])}
        self.counters: list[str] = []

    def program(self) -> Program:
        statements = self.statements(["ids", "y", "x"], self.random.choice([4, 4, 5, 5, 6, 7]), 0)
        return Program(statements, self.random.random() < 0.25, self.random.random() < 0.15)

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def statements(self, visible: list[str], count: int, depth: int) -> list[Statement]:
        made: list[Statement] = []
        for _ in range(count):
            made.append(self.statement(visible + [each.name for each in made], depth))
        return made

    def statement(self, visible: list[str], depth: int) -> Statement:
        compounds = [self.branch, self.branch, self.case, self.loop, self.loop, self.collect, self.collect, self.mapped,
                     self.scanned, self.vectorized, self.gradient, self.gradient, self.gradient, self.gradient,
                     self.call]
        is_compound = self.random.random() < [0.25, 0.14, 0][depth]
        kind = self.random.choices(*zip(*expressions.KINDS))[0]
        for attempt in range(200):
            a = visible[-1] if self.random.random() < 0.8 - attempt / 20 else self.random.choice(visible)
            statement = Statement(self.fresh("v"), "")
            try:
                if is_compound and attempt < 4:
                    self.random.choice(compounds)(statement, a, visible, depth + 1)
                else:
                    statement.expression = self.fill(self.random.choice(kind), a, visible)
                exec("\n".join(statement.lines()), self.values)
                value = self.values[statement.name] = tf.convert_to_tensor(self.values[statement.name])
                if 0 < value.shape.num_elements() <= 600 and value.shape.rank <= 4:
                    statement.stand_in = f"filled(x, {value.shape.as_list()}, tf.{value.dtype.name})"
                    return statement
            except UNFIT:
                continue
        raise Unfit

    def size(self, a: str, visible: list[str]) -> str:
        for _ in range(20):
            if self.counters and self.random.random() < 0.3:
                return self.random.choice(["{}", "({} + 1)"]).format(self.random.choice(self.counters))
            text = self.fill(self.random.choice(expressions.SIZES), a, visible)
            if 1 <= int(eval(text, self.values)) <= 8:
                return f"({text})" if text == "n + 1" else text
        raise Unfit

    def partner(self, a: str, visible: list[str]) -> str:
        value = self.values[a]
        alike = [name for name in visible if self.values[name].shape == value.shape and name != a]
        choice = self.random.random()
        if alike and choice < 0.5:
            other = self.random.choice(alike)
            return other if self.values[other].dtype == value.dtype else f"tf.cast({other}, tf.{value.dtype.name})"
        return a if choice < 0.75 else f"filled(x, {value.shape.as_list()}, tf.{value.dtype.name})"

    def fill(self, form: str, a: str, visible: list[str]) -> str:
        shape = self.values[a].shape.as_list()
        others = max(len(shape) - 1, 0)
        axis = self.random.randrange(max(len(shape), 1))
        makers: dict[str, Callable[[], object]] = {
            "a": lambda: a, "b": lambda: self.partner(a, visible), "o": lambda: self.random.choice(visible[-3:]),
            "k": lambda: self.size(a, visible), "j": lambda: self.size(a, visible),
            "c": lambda: self.random.randint(1, 3), "t": lambda: self.random.choice(expressions.TYPES),
            "axis": lambda: axis, "shape": lambda: shape, "length": lambda: shape[0],
            "zeros": lambda: [0] * others, "ones": lambda: [1] * others, "rest": lambda: [-1] * others,
            "unpadded": lambda: [[0, 0]] * others,
            "twice": lambda: [1 + (i == axis) for i in range(len(shape))],
            "margins": lambda: [[int(i == axis)] * 2 for i in range(len(shape))]}
        return form.format(**{key: makers[key]() for key in dict.fromkeys(re.findall(r"{(\w+)}", form))})

    def block(self, statement: Statement, bound: dict[str, Any], visible: list[str], depth: int,
              fewest: int = 1) -> Block:
        """A function of the `bound` names. Its result is its last value."""
        self.values |= bound
        inner = self.statements(visible, self.random.randint(fewest, 2), depth)
        block = Block(self.fresh("f"), ", ".join(bound), inner, inner[-1].name if inner else visible[-1])
        statement.blocks.append(block)
        return block

    def branches(self, statement: Statement, count: int, a: str, visible: list[str], depth: int) -> str:
        blocks = [self.block(statement, {}, visible + [a], depth, int(i == 0)) for i in range(count)]
        results = [self.values[block.result] for block in blocks]
        keeps = len({result.shape.rank for result in results}) == 1 or self.random.random() < 0.15
        for block, result in zip(blocks, results):
            if not keeps:
                block.result = f"total({block.result})"
            elif result.dtype != results[0].dtype:
                block.result = f"tf.cast({block.result}, tf.{results[0].dtype.name})"
        return ", ".join(block.name for block in blocks)

    def branch(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        condition = self.fill(self.random.choice(expressions.CONDITIONS), a, visible)
        statement.expression = f"tf.cond({condition}, {self.branches(statement, 2, a, visible, depth)})"

    def case(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        names = self.branches(statement, self.random.randint(2, 3), a, visible, depth)
        statement.expression = f"tf.switch_case({self.size(a, visible)}, [{names}])"

    def loop_body(self, statement: Statement, state: str, start: Any, visible: list[str], depth: int) -> Block:
        counter = self.fresh("i")
        self.counters.append(counter)
        try:
            return self.block(statement, {counter: tf.constant(1), state: start}, visible, depth)
        finally:
            self.counters.pop()

    def loop_text(self, block: Block, limit: str, start: str, extra: str = "") -> str:
        block.result = f"{block.parameters.split(',')[0]} + 1, {block.result}"
        most = self.random.choice(["", ", maximum_iterations=8", f", maximum_iterations={limit}"])
        return f"tf.while_loop(lambda i, _: i < {limit}, {block.name}, (0, {start}){most}{extra})[1]"

    def loop(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        state, start = self.fresh("s"), self.values[a]
        block = self.loop_body(statement, state, start, visible + [state], depth)
        result = self.values[block.result]
        extra = ""
        if result.shape.rank == start.shape.rank and result.dtype == start.dtype and (
                result.shape == start.shape or self.random.random() < 0.5):
            extra = f", shape_invariants=(tf.TensorShape([]), loose({a}))"
        else:
            block.result = f"{state} + tf.cast(total({block.result}), {state}.dtype)"
        statement.expression = self.loop_text(block, self.random.choice(["2", self.size(a, visible)]), a, extra)

    def collect(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        state = self.fresh("s")
        block = self.loop_body(statement, state, None, visible + [a], depth)
        result = self.values[block.result]
        block.result = f"{state}.write({block.parameters.split(',')[0]}, {block.result})"
        limit = self.random.choice(["2", self.size(a, visible)])
        size = self.random.choice([limit, limit, limit, "0, dynamic_size=True"])
        shape = self.random.choice(["", "", ", infer_shape=False", f", element_shape={result.shape.as_list()}"])
        array = f"tf.TensorArray(tf.{result.dtype.name}, {size}{shape})"
        statement.expression = self.loop_text(block, limit, array) + self.random.choice(
            [".stack()", ".stack()", ".concat()", ".read(0)"])

    def row_body(self, statement: Statement, a: str, visible: list[str], depth: int) -> Block:
        row = self.fresh("r")
        return self.block(statement, {row: self.values[a][0]}, visible + [row], depth)

    def mapped(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        block = self.row_body(statement, a, visible, depth)
        dtype = self.values[block.result].dtype.name
        statement.expression = f"tf.map_fn({block.name}, {a}, fn_output_signature=tf.{dtype})"

    def vectorized(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        statement.expression = f"vectorized_map({self.row_body(statement, a, visible, depth).name}, {a})"

    def scanned(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        block = self.row_body(statement, a, visible, depth)
        state = self.fresh("s")
        block.parameters = f"{state}, {block.parameters}"
        block.result = f"{state} * tf.cast(total({block.result}), {state}.dtype)"
        statement.expression = f"tf.{self.random.choice(['scan', 'foldl'])}({block.name}, {a})"

    def gradient(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        if not self.values[a].dtype.is_floating:
            raise Unfit
        source = self.fresh("g")
        block = self.block(statement, {source: self.values[a]}, visible + [source], depth)
        uses_weights = any("WEIGHTS" in line for line in block_lines(block))
        statement.expression = f"gradient({block.name}, {a}{', WEIGHTS' * uses_weights})"

    def call(self, statement: Statement, a: str, visible: list[str], depth: int) -> None:
        argument = self.fresh("p")
        block = self.block(statement, {argument: self.values[a]}, visible + [argument], depth)
        statement.expression = f"call({block.name})({a})"


def generate(seed: int) -> Program:
    STATE.assign(tf.ones([4, 6]))
    return Generator(seed).program()
