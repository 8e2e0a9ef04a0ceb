"""Asks real XLA about the text of a program."""
import contextlib
import dataclasses
import functools
import linecache
import os
import pickle
import re
import signal
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

# Machine code is not the question, and this halves the time.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true "
                                   "--xla_cpu_parallel_codegen_split_count=1")

import tensorflow as tf  # noqa: E402

from inputs import INPUTS  # noqa: E402

MOST_SECONDS = 15
CRASH = "The process crashed."
Item = TypeVar("Item")
# The shapes of results show a wrong rule long before it gives a wrong verdict. They cost a fifth more time.
WITH_RESULTS = bool(os.environ.get("RECORD_RESULTS"))


@dataclasses.dataclass
class Traced:
    compiled: Any
    graph: bytes

    def complaint(self) -> str:
        """TensorFlow's error, or nothing if the program compiles and runs."""
        try:
            self.compiled(*map(tf.constant, INPUTS.values()))
        except tf.errors.OpError as error:
            text = re.sub(r'(?m)^\s*(File ".*|Stack trace for op.*|The op is created at.*)$', "", error.message)
            return f"{type(error).__name__}: {' '.join(text.split())}"
        return ""

    def compiler_text(self, stage: str) -> str:
        """Compiles without running. Raises ValueError for a refusal."""
        return self.compiled.experimental_get_compiler_ir(*map(tf.constant, INPUTS.values()))(stage=stage)

    def results(self) -> list[str]:
        """The shapes that XLA gives the results, such as "[<=4,6]"."""
        return re.findall(r"\[[^]]*]", re.findall(r"(?m)^ENTRY .*-> (.*)", self.compiler_text("hlo"))[0])


@functools.lru_cache(maxsize=1)
def defined(source: str) -> Callable[..., Any]:
    """The program() that `source` defines."""
    import generator  # Its variables start TensorFlow's threads, which must not happen before a fork.
    kept: dict[int, Any] = {}

    @tf.autograph.experimental.do_not_convert
    def made(make: Callable[[], Any]) -> Any:
        if (line := make.__code__.co_firstlineno if hasattr(make, "__code__") else 0) not in kept:
            with tf.init_scope():
                kept[line] = make()
        return kept[line]

    names = generator.compiled_namespace() | {"made": made, "__name__": "program"}
    file = f"program_{hash(source)}.py"
    linecache.cache[file] = (len(source), None, source.splitlines(True), file)  # AutoGraph reads the source.
    exec(compile(source, file, "exec"), names)
    return names["program"]


def trace(source: str, open_rows: bool = False, traced_apart: bool = False) -> Traced:
    """The graph is a call of the program with jit_compile=True."""
    specs = [tf.TensorSpec([None, *value.shape[1:]] if open_rows and value.ndim else value.shape, value.dtype, name)
             for name, value in INPUTS.items()]
    function = defined(source)
    if traced_apart:
        function = tf.function(function, specs, autograph=False).get_concrete_function()
    compiled = tf.function(lambda x, y, ids, n: function(x, y, ids, n), specs, autograph=False, jit_compile=True)
    caller = tf.function(lambda x, y, ids, n: compiled(x, y, ids, n), specs, autograph=False).get_concrete_function()
    graph = caller.graph.as_graph_def()
    variables = {id(variable.handle): variable for variable in caller.graph.variables}
    captured = {inner.op.name: variables.get(id(outer)) for outer, inner in caller.graph.captures}
    own = {name: variable.name.partition(":")[0] for name, variable in captured.items() if variable is not None}
    renamed = {name: given if list(own.values()).count(given) == 1 else name for name, given in own.items()}
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        if (variable := captured.get(node.name)) is not None:
            node.name, node.op = renamed[node.name], "VarHandleOp"
            node.attr["dtype"].type = variable.dtype.as_datatype_enum
            node.attr["shape"].shape.CopyFrom(variable.shape.as_proto())
    return Traced(compiled, graph.SerializeToString(deterministic=True))


def isolated(items: Iterable[Item], work: Callable[[Item], Iterator[Any]]) -> Iterator[tuple[Item, Any]]:
    """The last thing that `work` yields for each item, in child processes, since XLA can abort or hang."""
    waiting = list(items)
    while waiting:
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            with os.fdopen(writer, "wb", buffering=0) as pipe:
                for item in waiting[:400]:  # TensorFlow keeps what it compiled.
                    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
                    for result in work(item):
                        pipe.write(pickle.dumps((False, result)))
                    pipe.write(pickle.dumps((True, None)))
            os._exit(0)
        os.close(writer)
        result = None
        with os.fdopen(reader, "rb") as pipe:
            while pipe.peek(1):
                is_end, value = pickle.load(pipe)
                if is_end:
                    yield waiting.pop(0), result
                result = value
        if os.waitpid(child, 0)[1] != 0:
            yield waiting.pop(0), result


def answer(source: str, open_rows: bool = False, traced_apart: bool = False) -> Iterator[dict[str, Any]]:
    """For isolated(). Yields nothing for a program that cannot be traced."""
    try:
        traced = trace(source, open_rows, traced_apart)
    except Exception:  # Tracing raises errors of every kind.
        return
    record = {"source": source, "open_rows": open_rows, "traced_apart": traced_apart, "graph": traced.graph}
    yield record | {"complaint": CRASH}
    yield (record := record | {"complaint": traced.complaint()})
    if WITH_RESULTS and not record["complaint"]:
        with contextlib.suppress(ValueError):
            yield record | {"results": traced.results()}


def settled(record: dict[str, Any]) -> dict[str, Any]:
    """A crash is a verdict only if the compiler crashes, and not the compiled code or an earlier program's."""
    def compile_alone(_: None) -> Iterator[str]:
        traced = trace(record["source"], record["open_rows"], record["traced_apart"])
        yield CRASH
        try:
            traced.compiler_text("optimized_hlo")
            yield ""
        except ValueError as error:
            yield " ".join(str(error).split())

    if record["complaint"] != CRASH:
        return record
    [(_, complaint)] = isolated([None], compile_alone)
    return record | {"complaint": complaint}
