"""A Jitscope project as Python. Import this file before TensorFlow, then use it in one of two ways.

To paint the same ops as the project, trace or load the model inside painted():

    with painted():
        serve = tf.function(model).get_concrete_function(inputs)

To move a scope into the model's source for good, put its jit_scope around the code that it should hold:

    with SCOPES["NAME"].jit_scope():
        x = encoder(x)
"""
# flake8: noqa: E402 (the flags have to be set before TensorFlow is imported)
import os

# begin project
os.environ["TF_XLA_FLAGS"] = ""
# end project

import contextlib
import re
from typing import Any, Callable, Iterator, NamedTuple, Optional
from unittest import mock

import tensorflow as tf
from tensorflow.python.framework import op_def_registry


class Scope(NamedTuple):
    outermost: str
    predicate: Callable[[Any, bool], Any]
    separate_compiled_gradients: bool

    def compile_ops(self, node_def: Any) -> bool:
        op = op_def_registry.get(node_def.op)
        return bool(self.predicate(node_def, op is not None and op.is_stateful))

    def jit_scope(self) -> Any:
        return tf.xla.experimental.jit_scope(
            compile_ops=self.compile_ops, separate_compiled_gradients=self.separate_compiled_gradients)


# begin project
SCOPES: dict[str, Scope] = {}
MEMBERS: dict[str, str] = {}
OVERRIDES: dict[str, bool] = {}
NEVER_COMPILED: list[str] = []
JIT_COMPILE: dict[str, bool] = {}
PRESERVE = True
LEFT_TO_GRAPPLER: list[str] = []
# end project


def _look_up(table: Any, name: str) -> Any:
    keys = [name] + [name[:slash.end()] for slash in re.finditer("/", name)]
    return next((table[key] for key in keys if key in table), None)


def _mixes_precision() -> bool:
    """Grappler's auto_mixed_precision passes over every preserved op."""
    return any(on for name, on in tf.config.optimizer.get_experimental_options().items() if "mixed_precision" in name)


def _attributes(node_def: Any) -> Any:
    """What jit_scope and jit_compile would set on this op."""
    found: dict[str, Any] = {}
    scope: Optional[Scope] = SCOPES.get(_look_up(MEMBERS, node_def.name))
    if scope:
        found = {"_XlaCompile": scope.compile_ops(node_def), "_XlaScope": scope.outermost,
                 "_XlaSeparateCompiledGradients": scope.separate_compiled_gradients}
    override = _look_up(OVERRIDES, node_def.name)
    if override is not None or node_def.op in NEVER_COMPILED:
        found["_XlaCompile"] = bool(override)
    if found and PRESERVE and node_def.op not in LEFT_TO_GRAPPLER and not _mixes_precision():
        found["_grappler_do_not_remove"] = True
    if "f" in node_def.attr:
        found["_XlaMustCompile"] = JIT_COMPILE.get(re.sub(r"^__inference_|_\d+$", "", node_def.attr["f"].func.name))
    return found


def _attribute(key: str) -> Callable[[Any], Any]:
    def value_for(node_def: Any) -> Any:
        value = _attributes(node_def).get(key)
        if isinstance(value, str):
            return tf.compat.v1.AttrValue(s=value.encode())
        return None if value is None else tf.compat.v1.AttrValue(b=value)
    return value_for


@contextlib.contextmanager
def painted() -> Iterator[None]:
    """Paints the ops that are made inside it.

    It uses the attribute scope that jit_scope is built on. Unlike jit_scope, it chooses ops by name and reaches
    into nested functions, branches and loop bodies.
    """
    scope = {key: _attribute(key) for key in ("_XlaCompile", "_XlaScope", "_XlaSeparateCompiledGradients",
                                              "_XlaMustCompile", "_grappler_do_not_remove")}
    construct = tf.Graph.__init__

    def construct_painted(graph: Any) -> None:
        construct(graph)
        graph._attr_scope_map.update(scope)

    with tf.compat.v1.get_default_graph()._attr_scope(scope), mock.patch.object(
            tf.Graph, "__init__", construct_painted):
        yield


if __name__ == "__main__":
    with painted():
        for each in SCOPES.values():
            with tf.Graph().as_default(), each.jit_scope():
                tf.no_op()
    print(f"TensorFlow {tf.__version__} accepts this project (TF_XLA_FLAGS={os.environ['TF_XLA_FLAGS']!r}).")
    print(__doc__)
