"""Chooses what is worth saving of a call: the user's functions, and Keras's steps without the loops around them."""
from __future__ import annotations

import dataclasses
import inspect
import re
from typing import Any, Iterator, NamedTuple

import tensorflow as tf
from tensorflow.python.eager import record
from tensorflow.python.saved_model import save_context

from .calls import Call, captures_of
from .user_code import definition_of, is_users

FRAMEWORK_FILE = re.compile(r"/tensorflow/(python|core)/|/(tf_)?keras/src/")
KERAS_LOOP = re.compile(r"\._?make_(?:(train|test|predict)_)?function\.<locals>\.")
DATA_SOURCES = ("IteratorGetNext", "ReduceDataset", "ScanDataset", "MultiDeviceIteratorGetNext")


class KerasStep(NamedTuple):
    model: Any
    # "train_step", "test_step" or "predict_step". Empty for a loop that only calls one.
    name: str


def keras_step_of(function: Any) -> KerasStep | None:
    python = inspect.unwrap(function.python_function) if function is not None else None
    match = KERAS_LOOP.search(getattr(python, "__qualname__", ""))
    if not match or not inspect.isfunction(python) or not FRAMEWORK_FILE.search(python.__code__.co_filename):
        return None
    closure = inspect.getclosurevars(python).nonlocals
    model = closure.get("self", closure.get("model"))
    if match[1]:
        return KerasStep(model, f"{match[1]}_step")
    if "step_function" not in closure:
        return KerasStep(model, "")
    return KerasStep(model, "test_step" if closure["step_function"] == getattr(model, "test_step") else "train_step")


def is_users_function(call: Call) -> bool:
    definition = definition_of(call.function.python_function)
    return definition is not None and is_users(definition.file)


def users_calls_in(call: Call) -> Iterator[Call]:
    for inner in call.inner:
        yield from [inner] if is_users_function(inner) else users_calls_in(inner)


def ops_of(concrete: Any) -> set[str]:
    """The types of its ops, and of those in the functions that it calls."""
    types = {op.type for op in concrete.graph.get_operations()}
    for function in concrete.graph._functions.values():
        # One that is made with Defun, as in tf.nn.ctc_loss, has no graph.
        types |= ({op.type for op in function.graph.get_operations()} if hasattr(function, "graph") else
                  {node.op for node in function.definition.node_def})
    return types


def iterator_in(call: Call) -> Any:
    iterators = (tf.data.Iterator, tf.distribute.DistributedIterator)
    return call.args[0] if call.args and isinstance(call.args[0], iterators) else None


def reads_data(call: Call) -> bool:
    return any(name.startswith(DATA_SOURCES) for name in ops_of(call.concrete))


def keras_step_in(call: Call, step: KerasStep) -> Call:
    for inner in call.within():
        if inner.concrete is not None and keras_step_of(inner.function):
            return inner
    iterator = iterator_in(call)
    if iterator is None:
        return call
    # Keras 2 reads the batch and takes the step in one function.
    function = tf.function(getattr(step.model, step.name))
    concrete = function.get_concrete_function(iterator.element_spec)
    return Call(function, (iterator.element_spec,), concrete=concrete, captures=captures_of(concrete))


class Step(NamedTuple):
    name: str
    call: Call
    keras_model: Any = None


def steps_in(call: Call) -> list[Step]:
    if call.concrete is None:
        return []
    if call.function is None:
        # A tape outside a compiled function compiles the gradient on its own, and that can fail where it does not.
        attributes = call.concrete._attrs
        forward = re.fullmatch(r"__forward_(.*)_\d+", text_of(attributes.get("forward_function_name", "")))
        return [Step(f"{forward[1]}_gradient", call)] if forward and is_compiled(call.concrete) else []
    if loop := keras_step_of(call.function):
        inner = keras_step_in(call, loop)
        return [Step((keras_step_of(inner.function) or loop).name, inner, loop.model)]

    is_for_keras_file = save_context.in_save_context() and "keras/src/" in call.caller_file
    is_asked_for = call.is_outermost and not FRAMEWORK_FILE.search(call.caller_file)
    if is_asked_for or (is_users_function(call) and not is_for_keras_file):
        # No loop over a dataset compiles, so there the functions inside it are what matters.
        inner_steps = [step for inner in users_calls_in(call) for step in steps_in(inner)] if reads_data(call) else []
        return [Step(call.function._name, call), *inner_steps]
    # Such as a function that tf.data maps. XLA sees it only if it asks for that.
    return [Step(inner.function._name, inner) for inner in call.within()
            if inner.concrete is not None and is_compiled(inner.concrete) and is_users_function(inner)
            and not save_context.in_save_context()]


def is_taped(call: Call) -> bool:
    """Whether a tape outside a compiled function is about to record it."""
    tensors = [each for each in (*(call.arguments or ()), *call.captures) if each is not None]
    return call.function is not None and is_compiled(call.concrete) and bool(record.should_record_backprop(tensors))


def taped_step(call: Call) -> Step | None:
    """Under a tape, a loop also gives what its gradient needs. That fails before any gradient is asked for."""
    if not any(name.endswith("While") for name in ops_of(call.concrete)):
        return None

    def gradient(*arguments: Any) -> list[Any]:
        sources = [each for each in arguments if each.dtype.is_floating]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            results = tf.nest.flatten(call.concrete._call_flat(list(arguments), call.captures), expand_composites=True)
        targets = [each for each in results if each is not None and each.dtype.is_floating]
        slopes = tape.gradient(targets, [*sources, *tape.watched_variables()])
        return [each for each in [*results, *slopes] if each is not None]

    function, arguments = tf.function(gradient, autograph=False), tuple(call.arguments or ())
    concrete = function.get_concrete_function(*arguments)
    return Step(f"{call.function._name}_gradient",
                Call(function, arguments, concrete=concrete, arguments=arguments, captures=captures_of(concrete)))


def text_of(attribute: Any) -> str:
    value = getattr(attribute, "s", attribute)
    return value.decode() if isinstance(value, bytes) else str(value)


def is_compiled(concrete: Any) -> bool:
    attribute = concrete._attrs.get("_XlaMustCompile", False)
    return bool(getattr(attribute, "b", attribute))


def traced_for_xla(call: Call) -> Call | None:
    """The call as jit_compile=True would trace it, where that matters.

    Only then are loops given a bound, and the gradient of a branch passed without optionals. So a graph that was
    traced without it can hold blockers that the source does not have.
    """
    types = ops_of(call.concrete)
    has_control_flow = any(name.endswith(("While", "If", "Case")) for name in types)
    has_lists = any("TensorList" in name or name.startswith("Optional") for name in types)
    if call.function is None or is_compiled(call.concrete) or not has_control_flow or not has_lists:
        return None
    function = tf.function(call.function.python_function, input_signature=call.function.input_signature,
                           autograph=call.function._autograph, jit_compile=True)
    args, kwargs = (call.args, call.kwargs) if function.input_signature is None else ((), {})
    # If it does something else when it is traced again, that trace says nothing about this one.
    try:
        concrete = function.get_concrete_function(*args, **kwargs)
    except Exception:
        return None
    if tf.nest.flatten(concrete.output_dtypes) != tf.nest.flatten(call.concrete.output_dtypes):
        return None
    return dataclasses.replace(call, function=function, concrete=concrete, captures=captures_of(concrete))
