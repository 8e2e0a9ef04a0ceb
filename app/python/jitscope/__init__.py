"""See what TensorFlow's XLA JIT will do to a model: will it compile, is it faster, is it the same?

A `model` is a Keras model, a tf.function, any other callable, or the path of a model file. A function is traced with
the arguments that follow it, and is never run. A Keras model gives its forward pass for `x` alone, and its training
step for `x, y`, where `y` may be None. For a path, they are values for its inputs. `options` are words for the command
line of the jitscope program, which does the work.

Importing this does not import TensorFlow, and no call changes a model.
"""
from ._program import Error
from ._questions import assert_compiles, bisect, explain, tune
from ._results import Bisection, Cluster, Culprit, Finding, Report, Source, Tuning

__all__ = ["Bisection", "Cluster", "Culprit", "Error", "Finding", "Report", "Source", "Tuning", "assert_compiles",
           "bisect", "explain", "tune"]
