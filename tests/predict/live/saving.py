"""What a builder returns to record.py, and the usual ways to make it."""
from dataclasses import dataclass
from typing import Callable

import numpy as np
import tensorflow as tf


@dataclass
class Saveable:
    inputs: dict
    save: Callable


def variables_of(owner):
    if isinstance(owner, (tf.Variable, tf.lookup.StaticHashTable)):
        return [owner]
    listed = owner.variables() if callable(owner.variables) else owner.variables
    rate = getattr(owner, "_learning_rate", None)  # Keras 2 does not list it.
    return [each if isinstance(each, tf.Variable) else each.value for each in listed] + (
        [rate] if isinstance(rate, tf.Variable) else [])


def of_function(owners, function, specs, inputs=None, autograph=False):
    """Without `inputs`, it is run on ones, with 2 for each open size."""
    def save(path):
        root = tf.Module()
        root.serve = tf.function(function, input_signature=specs, autograph=autograph)
        signature = root.serve.get_concrete_function()
        root.state = [variables_of(owner) for owner in owners]
        tf.saved_model.save(root, path, signature, tf.saved_model.SaveOptions(experimental_custom_gradients=False))

    ones = {spec.name: np.ones([size or 2 for size in spec.shape], spec.dtype.as_numpy_dtype) for spec in specs}
    return Saveable(inputs or ones, save)
