"""Finds the user's line behind each op.

TensorFlow keeps the stack that made an op. That is not enough for a gradient, whose stack ends at tape.gradient, nor
for one of Keras's own layers under model.fit, whose stack has no line of the model. For those, the ops that a graph
gains meanwhile are noted with the forward op, or with the line that made the layer.
"""
from __future__ import annotations

import re
import sys
import weakref
from typing import Any, NamedTuple

from .patches import AnyFunction, Patches
from .user_code import OWN_FOLDER, Frame, is_users, users_line

# Keras 3, Keras 2 as its own package, and Keras 2 up to TensorFlow 2.15.
LAYER_MODULES = ("keras.src.layers.layer", "tf_keras.src.engine.base_layer", "keras.src.engine.base_layer")
CALLED_FUNCTIONS = ("f", "body", "cond", "then_branch", "else_branch", "branches")

# By file, the origin of each line that AutoGraph has generated.
generated_files: dict[str, dict[int, Frame]] = {}


class Stretch(NamedTuple):
    """Ops of one graph, by the order in which they were made. A graph's version is the number of its ops."""
    start: int
    end: int
    forward_op: Any
    layer_line: Frame | None


class AttributesOf(tuple):  # type: ignore[type-arg]
    """A tape keeps an op's attributes for its gradient function, but not the op."""
    op: Any


def graph_being_traced() -> Any:
    tf = sys.modules["tensorflow"]
    return None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()


def note_stretch(graph: Any, start: int, forward_op: Any = None, layer_line: Frame | None = None) -> None:
    if not hasattr(graph, "_jitscope_stretches"):
        graph._jitscope_stretches = []
    graph._jitscope_stretches.append(Stretch(start, graph.version, forward_op, layer_line))


def watch_tracing(patches: Patches) -> None:
    watch_autograph(patches)
    watch_gradients(patches)


def watch_autograph(patches: Patches) -> None:
    """TensorFlow maps generated lines back only in the thread that converted them, and each replica has its own."""
    from tensorflow.python.autograph.impl import api

    def noting(original: AnyFunction) -> AnyFunction:
        def convert(*args: Any, **kwargs: Any) -> Any:
            converted = original(*args, **kwargs)
            if converted.__code__.co_filename not in generated_files:
                generated_files[converted.__code__.co_filename] = {
                    place.lineno: Frame(origin.loc.filename, origin.loc.lineno, origin.function_name)
                    for place, origin in converted.ag_source_map.items()}
            return converted
        return convert

    patches.wrap(api, "_convert_actual", noting)


def watch_gradients(patches: Patches) -> None:
    from tensorflow.python.eager import execute
    from tensorflow.python.framework import ops

    def recording(original: AnyFunction) -> AnyFunction:
        def record_gradient(name: str, inputs: Any, attrs: Any, outputs: Any) -> Any:
            if outputs and isinstance(attrs, tuple) and graph_being_traced() is not None:
                attrs = AttributesOf(attrs)
                attrs.op = getattr(outputs[0], "op", None)
            return original(name, inputs, attrs, outputs)
        return record_gradient

    def looking_up(original: AnyFunction) -> AnyFunction:
        def lookup(registry: Any, name: str) -> Any:
            found = original(registry, name)
            if registry is not ops._gradient_registry or found is None or graph_being_traced() is None:
                return found

            def noted_gradient(op: Any, *gradients: Any) -> Any:
                graph = graph_being_traced()
                start = graph.version
                result = found(op, *gradients)
                note_stretch(graph, start, op if isinstance(op, ops.Operation) else getattr(op.attrs, "op", None))
                return result
            return noted_gradient
        return lookup

    patches.wrap(execute, "record_gradient", recording)
    patches.wrap(type(ops._gradient_registry), "lookup", looking_up)


def watch_layers(patches: Patches, layer_class: type) -> None:
    lines: weakref.WeakKeyDictionary[Any, Frame | None] = weakref.WeakKeyDictionary()

    def initializing(original: AnyFunction) -> AnyFunction:
        def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
            original(self, *args, **kwargs)
            if type(self).__hash__ is not None:
                lines[self] = users_line()
        return __init__

    def calling(original: AnyFunction) -> AnyFunction:
        def __call__(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            graph = graph_being_traced() if "tensorflow" in sys.modules else None
            if graph is None or type(self).__hash__ is None:
                return original(self, *args, **kwargs)
            start = graph.version
            result = original(self, *args, **kwargs)
            note_stretch(graph, start, layer_line=lines.get(self))
            return result
        return __call__

    patches.wrap(layer_class, "__init__", initializing)
    patches.wrap(layer_class, "__call__", calling)


def called_functions(node: Any) -> list[str]:
    attributes = [node.attr[name] for name in CALLED_FUNCTIONS if name in node.attr]
    return [function.name for each in attributes for function in (each.func, *each.list.func) if function.name]


class Origins:
    """The user's frames, from the outside in, for the nodes of one traced function and of those that it calls."""

    def __init__(self, graphs: dict[str, Any]) -> None:
        self._graphs = graphs
        self._ops: dict[str, dict[str, Any]] = {}
        self._stretches: dict[int, dict[str, Stretch]] = {}

    def of_nodes(self, library: dict[str, Any], entry: str, call: list[Frame]) -> dict[tuple[str, str], list[Frame]]:
        """By function and node. A node without a line of its own has that of its caller, and at last `call`."""
        found: dict[tuple[str, str], list[Frame]] = {}
        waiting, seen = [(entry, call)], {entry}
        while waiting:
            function, callers = waiting.pop()
            for node in library[function].node_def:
                # A node is renamed in the function if an argument has its name.
                names = (*node.experimental_debug_info.original_node_names, node.name)
                frames = found[function, node.name] = self._of_op(self._op_named(function, names[0])) or callers
                for callee in set(called_functions(node)) & library.keys() - seen:
                    seen.add(callee)
                    waiting.append((callee, frames))
        return found

    def _op_named(self, function: str, name: str) -> Any:
        # A gradient makes TensorFlow read a branch or a loop back from its definition, which has no stacks.
        for candidate in (re.sub("(_rewritten)+$", "", function), function):
            if candidate in self._graphs:
                if candidate not in self._ops:
                    self._ops[candidate] = {op.name: op for op in self._graphs[candidate].get_operations()}
                if name in self._ops[candidate]:
                    return self._ops[candidate][name]
        return None

    def _stretch_of(self, op: Any) -> Stretch | None:
        graph = op.graph
        if id(graph) not in self._stretches:
            ops = graph.get_operations()
            # The inner of two ends first.
            self._stretches[id(graph)] = {
                each.name: stretch for stretch in reversed(getattr(graph, "_jitscope_stretches", []))
                if stretch.forward_op is not None or stretch.layer_line for each in ops[stretch.start:stretch.end]}
        return self._stretches[id(graph)].get(op.name)

    def _of_op(self, op: Any) -> list[Frame]:
        if op is None:
            return []
        traced, in_gradient = frames_of(op)
        stretch = self._stretch_of(op)
        forward = stretch.forward_op if stretch else op._original_op
        if forward is not None:
            written = self._op_named(getattr(forward.graph, "name", ""), forward.name)
            return (self._of_op(forward if written is None else written) or traced) + in_gradient
        return traced + in_gradient or ([stretch.layer_line] if stretch and stretch.layer_line else [])


def frames_of(op: Any) -> tuple[list[Frame], list[Frame]]:
    """The user's frames within the traced function, and apart from them those within a gradient function."""
    outside: list[Frame] = []
    traced: list[Frame] = []
    in_gradient: list[Frame] = []
    frames = outside
    is_unwatched = True
    for each in op.traceback.get_user_frames() if op.traceback else ():
        frame = generated_files.get(each.filename, {}).get(each.lineno, Frame(each.filename, each.lineno, each.name))
        if is_users(frame.file):
            frames.append(frame)
        elif frame.file.startswith(OWN_FOLDER) and frame.function == "watched_call" and frames is outside:
            frames, is_unwatched = traced, False
        elif frame.file.startswith(OWN_FOLDER) and frame.function == "noted_gradient":
            frames = in_gradient
    return outside if is_unwatched else traced, in_gradient
