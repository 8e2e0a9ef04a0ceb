"""Traces a model in this process, and saves it as `jitscope capture` would. Only this module imports TensorFlow."""
from __future__ import annotations

import dataclasses
import inspect
import threading
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager.def_function import Function
from tensorflow.python.eager.function import ConcreteFunction

from ._capture import user_code
from ._capture.calls import Call, CallWatcher, Listener, captures_of
from ._capture.keras_steps import forward_step, training_step
from ._capture.origins import watch_tracing
from ._capture.patches import Patches
from ._capture.protos import identifier
from ._capture.saving import save_step
from ._capture.steps import Step
from ._untouched import untouched

# The patches are on classes, which all threads share.
patching = threading.RLock()


class Copying(Listener):
    """Has copies of the user's tf.functions traced, so that theirs keep no trace of ours."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._copies: dict[Any, Any] = {}

    def copy_of(self, function: Any) -> Any:
        if function not in self._copies:
            copy = self._copies[function] = function._clone(None)
            self._copies[copy] = copy
        return self._copies[function]

    def starting(self, call: Call) -> None:
        if threading.get_ident() == self._thread and type(call.function) is Function:
            call.function = self.copy_of(call.function)


def is_keras_model(model: Any) -> bool:
    return all(hasattr(model, name) for name in ("train_step", "compile", "layers"))


def as_tensors(value: Any, float_type: Any = None) -> Any:
    def convert(leaf: Any) -> Any:
        if not isinstance(leaf, (np.ndarray, np.generic)):
            return leaf
        return tf.convert_to_tensor(leaf, float_type if leaf.dtype.kind == "f" else None)

    return tf.nest.map_structure(convert, value)


def as_arrays(value: Any) -> Any:
    """Keras also takes plain lists of numbers, and tables such as those of pandas."""
    if isinstance(value, list) and all(isinstance(each, (int, float, str)) for each in tf.nest.flatten(value)):
        return np.asarray(value)
    if isinstance(value, dict):
        return {key: as_arrays(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(as_arrays, value))
    return np.asarray(value) if hasattr(value, "__array__") and not tf.is_tensor(value) else value


def batch_of(x: Any, y: Any = None, sample_weight: Any = None) -> Any:
    """As model.fit hands it to train_step."""
    if sample_weight is not None:
        return x, y, sample_weight
    if y is not None:
        return x, y
    return (x,) if isinstance(x, (list, tuple)) else x


def keras_step(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step:
    if len(args) == 1 and isinstance(args[0], tf.data.Dataset):
        batch = next(iter(args[0]))
        args = batch if isinstance(batch, tuple) else (batch,)
    parts = {**dict(zip(("x", "y", "sample_weight"), args)), **kwargs}
    if "x" not in parts or len(args) > 3 or parts.keys() - {"x", "y", "sample_weight"}:
        raise TypeError("a Keras model takes one batch: x for its forward pass, or x, y for its training step")
    # model.fit does the same.
    parts = as_tensors(as_arrays(parts), tf.float32)
    if len(parts) == 1:
        return forward_step(model, parts["x"])._replace(keras_model=model)
    if getattr(model, "optimizer", None) is None:
        raise ValueError("the training step needs a loss and an optimizer: call model.compile() first")
    step = training_step(model, batch_of(**parts), jit_compile=model.jit_compile is True or None)
    return step._replace(keras_model=model)


def name_of(function: Any) -> str:
    if isinstance(function, ConcreteFunction):
        return str(function.graph.name)
    return str(getattr(function, "__name__", None) or getattr(function, "name", type(function).__name__))


def function_call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    args, kwargs = as_tensors((args, kwargs))
    concrete = function.get_concrete_function(*args, **kwargs)
    return Call(function, args, kwargs, concrete=concrete, captures=captures_of(concrete))


def with_values(call: Call) -> Call:
    """The call as it would be run, if its arguments have values."""
    try:
        given = inspect.signature(call.function.python_function).bind(*call.args, **call.kwargs).arguments
    except (TypeError, ValueError):
        return call
    tensors = [each.handle if isinstance(each, tf.Variable) else each
               for each in tf.nest.flatten(list(given.values()), expand_composites=True) if tf.is_tensor(each)]
    placeholders = call.concrete.graph.inputs[:len(call.concrete.graph.inputs) - len(call.captures)]
    if len(tensors) != len(placeholders):
        return call
    # An input_signature may ask for another type.
    typed = [tf.cast(each, wanted.dtype) if each.dtype != wanted.dtype else each
             for each, wanted in zip(tensors, placeholders)]
    return dataclasses.replace(call, arguments=typed)


def save_call(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any], parent: Path,
              keeps_data: bool) -> tuple[str, Path, bool]:
    """Gives the name of the step, its folder, and whether that has its inputs."""
    patches, copying = Patches(), Copying()
    with patching, untouched(model, args, kwargs):
        try:
            watch_tracing(patches)
            CallWatcher(copying).install(patches)
            if is_keras_model(model):
                step = keras_step(model, args, kwargs)
            else:
                function = copying.copy_of(model) if type(model) is Function else tf.function(model)
                if isinstance(model, ConcreteFunction) and not args and not kwargs:
                    args, kwargs = model.structured_input_signature
                step = Step(name_of(model), function_call(function, args, kwargs))
            folder = parent / identifier(step.name)
            step = step._replace(call=with_values(step.call))
            return step.name, folder, save_step(step, str(folder), user_code.users_line(), keeps_data)
        finally:
            patches.undo()
