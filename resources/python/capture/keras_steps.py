"""Traces the forward pass and the training step of a Keras model."""
from __future__ import annotations

from typing import Any, Callable

import tensorflow as tf

from .calls import Call, captures_of
from .steps import Step


def traced(name: str, python: Callable[..., Any], *args: Any, jit_compile: bool | None = None) -> Step:
    function = tf.function(python, jit_compile=jit_compile)
    concrete = function.get_concrete_function(*args)
    return Step(name, Call(function, args, concrete=concrete, captures=captures_of(concrete)))


def output_names_of(model: Any, outputs: Any) -> list[str]:
    """Those of the layers that give them. Empty where the outputs have keys, or their layers do not tell them apart."""
    names = list(getattr(model, "output_names", None) or [])
    return names if len(set(names)) == len(tf.nest.flatten(outputs)) and not isinstance(outputs, dict) else []


def forward_step(model: Any, inputs: Any) -> Step:
    def predict_step(x: Any) -> Any:
        outputs = model(x, training=False)
        return dict(zip(output_names_of(model, outputs), tf.nest.flatten(outputs))) or outputs

    return traced("predict_step", predict_step, inputs)


def training_step(model: Any, batch: Any, jit_compile: bool | None = None) -> Step:
    """`batch` has the inputs, and perhaps the labels and their weights."""
    def train_step(data: Any) -> Any:
        return model.train_step(data)

    return traced("train_step", train_step, batch, jit_compile=jit_compile)


def spec_of(tensor: Any) -> Any:
    """Of one of Keras's symbolic tensors."""
    if hasattr(tensor, "type_spec"):
        return tensor.type_spec
    if getattr(tensor, "ragged", False):
        return tf.RaggedTensorSpec(tensor.shape, tensor.dtype)
    return (tf.SparseTensorSpec if tensor.sparse else tf.TensorSpec)(tensor.shape, tensor.dtype)


def inputs_of(model: Any) -> Any:
    """Its symbolic inputs as it is called with them; None for a subclassed model, which has none."""
    for name in ("_inputs_struct", "_nested_inputs"):
        if getattr(model, name, None) is not None:
            return getattr(model, name)
    inputs = getattr(model, "inputs", None)
    return inputs[0] if inputs and len(inputs) == 1 else inputs or None


def labels_for(model: Any, outputs: Any) -> Any:
    """They have the shape of the outputs, except where a loss takes the number of a class."""
    def label(output: Any, loss: Any) -> Any:
        name = loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__)
        if "sparse" in name.lower():
            return tf.TensorSpec(output.shape[:-1], tf.int32)
        return tf.TensorSpec(output.shape, tf.float32 if output.dtype.is_floating else output.dtype)

    flat = tf.nest.flatten(outputs)
    if isinstance(model.loss, dict):
        names = sorted(outputs) if isinstance(outputs, dict) else model.output_names
        losses = [model.loss.get(name) for name in names]
    else:
        losses = list(model.loss) if isinstance(model.loss, (list, tuple)) else [model.loss] * len(flat)
    return tf.nest.pack_sequence_as(outputs, [label(*pair) for pair in zip(flat, losses)])
