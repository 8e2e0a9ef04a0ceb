"""Finds what in a model's configuration would run code of the file's choosing.

Keras's safe mode is not relied on: depending on its release, it does not cover HDF5 files, and lets a configuration
import any module. Here everything must be known to be harmless before Keras sees it.
"""
from __future__ import annotations

import dataclasses
import importlib
import inspect
import re
from typing import Any, Iterator

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from .keras_archive import is_keras_3

CODE_HOLDERS = {
    "Lambda": "the Lambda layer",
    "TorchModuleWrapper": "a pickle in the layer",
    "TFSMLayer": "a SavedModel loaded by the layer",
    "KerasLayer": "a SavedModel loaded by the layer",
    "JaxLayer": "a function named by the layer",
    "FlaxLayer": "a module named by the layer",
}
# Keras 2 wraps plain TensorFlow calls in these, by the name of the function or the method.
OP_HOLDERS = ("TFOpLambda", "SlicingOpLambda")
METHOD_HOLDERS = ("ClassMethod", "InstanceMethod", "InstanceProperty")
PLAIN_VALUES = {"__keras_tensor__", "__tensor__", "__numpy__", "__tuple__", "__bytes__", "__slice__", "__ellipsis__",
                "TensorShape", "TypeSpec"}
TYPE_SPECS = ("TensorSpec", "RaggedTensorSpec", "SparseTensorSpec")
TYPE_SPEC_MODULE = re.compile(r"tensorflow\.python\.(framework\.(sparse_)?tensor(_spec)?|ops\.ragged\.ragged_tensor)")
KERAS_MODULE = re.compile(r"(tf_keras|keras|tensorflow\.python\.keras)(\.\w+)*")
BASE_CLASSES = ("Operation", "layers.Layer", "initializers.Initializer", "regularizers.Regularizer",
                "constraints.Constraint", "losses.Loss", "metrics.Metric", "optimizers.Optimizer",
                "optimizers.schedules.LearningRateSchedule", "mixed_precision.Policy")
FUNCTION_MODULES = ("activations", "losses", "metrics", "ops")
FUNCTION_MODULE = re.compile(rf"(tf_)?keras(\.src)?\.({'|'.join(FUNCTION_MODULES)})(\.\w+)*|builtins")
TENSOR_OP = re.compile(r"(compat\.v1\.)?"
                       r"((math|nn|linalg|image|signal|strings|bitwise|random|sparse|ragged|__operators__)\.)?\w+")
# Functions and ops that call Python, end the process, or reach a file or the network.
OUTWARD_FUNCTION = re.compile("file|[Pp]rint|py_func|unigram")
OUTWARD_OP = re.compile("File|Debug|Immutable|PyFunc|Abort|Remapping|Proto|Dataset|^Copy(Host)?$")
# The keys under which a layer names a file that it reads.
FILE_KEYS = ("vocabulary", "filepath", "handle")


@dataclasses.dataclass
class Needs:
    """Of one configuration."""
    # Each as a phrase.
    trust: list[str] = dataclasses.field(default_factory=list)
    # Classes and functions that are neither Keras's nor given by the user.
    missing: list[str] = dataclasses.field(default_factory=list)


def attribute_at(root: Any, path: str) -> Any:
    for part in path.split("."):
        root = getattr(root, part, None)
    return root


class OwnNames:
    """The classes and functions that Keras builds models from."""

    def __init__(self, keras: Any) -> None:
        if is_keras_3(keras):
            importlib.import_module("keras.src.legacy.layers")
        self._classes = {"Policy", "FloatDTypePolicy", "TensorFlowOpLayer", "Feature", "Cross", *OP_HOLDERS}
        self._functions = set()
        classes = [base for path in BASE_CLASSES if (base := attribute_at(keras, path))]
        while classes:
            each = classes.pop()
            classes += type.__subclasses__(each)
            if KERAS_MODULE.fullmatch(each.__module__):
                self._classes.add(each.__name__)
        for path in ("layers", "initializers", "regularizers", "constraints", "dtype_policies", *FUNCTION_MODULES):
            module = attribute_at(keras, path)
            for name in (name for name in dir(module) if not name.startswith("_")):
                value = getattr(module, name)
                if isinstance(value, type):
                    self._classes.add(name)
                elif path in FUNCTION_MODULES and inspect.isfunction(value) and not re.search("^get$|serialize", name):
                    self._functions.add(name)

    def has(self, name: str, module: Any) -> bool:
        """Keras takes whatever has the name in the module, and its utilities share names such as copy with its ops."""
        if name in self._classes:
            return not module or bool(KERAS_MODULE.fullmatch(str(module)))
        return name in self._functions and (not module or bool(FUNCTION_MODULE.fullmatch(str(module))))


def entries_in(value: Any) -> Iterator[dict[str, Any]]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
        if isinstance(value, (dict, list, tuple)):
            waiting += reversed(list(value.values() if isinstance(value, dict) else value))


def is_tensor_op(name: Any) -> bool:
    """Only what works on tensors takes part in TensorFlow's dispatch. A few of those read or write files."""
    return (isinstance(name, str) and bool(TENSOR_OP.fullmatch(name)) and not OUTWARD_FUNCTION.search(name)
            and hasattr(attribute_at(tf, name), "_tf_fallback_dispatchers"))


def only_computes(node: Any) -> bool:
    op = op_def_registry.get(str(node.get("op"))) if isinstance(node, dict) else None
    return op is not None and (not op.is_stateful or op.name.startswith("Random")) and not OUTWARD_OP.search(op.name)


def hazard_of(kind: str, config: dict[str, Any]) -> str:
    name = f"'{config.get('name', '')}'"
    if kind in CODE_HOLDERS:
        return f"{CODE_HOLDERS[kind]} {name}"
    if kind == "__lambda__":
        return "a Python lambda"
    if kind in METHOD_HOLDERS or (kind in OP_HOLDERS and not is_tensor_op(config.get("function"))):
        return f"a call of Python in the layer {name}"
    if kind == "TensorFlowOpLayer" and not only_computes(config.get("node_def")):
        return f"an op with side effects in the layer {name}"
    if any(key.endswith("_type") and value == "lambda" for key, value in config.items()):
        return f"a Python lambda in the layer {name}"
    if isinstance(config.get("vocabulary"), str):
        return f"the layer {name}, which reads the file {config['vocabulary']}"
    return ""


def files_named_in(configuration: Any) -> list[str]:
    return [entry[key] for entry in entries_in(configuration) for key in FILE_KEYS if isinstance(entry.get(key), str)]


def is_plain(entry: dict[str, Any]) -> bool:
    """A release of Keras that does not know a kind of value imports its module, as it would that of a class."""
    if entry["class_name"] == "__typespec__":
        return (entry.get("spec_name") in TYPE_SPECS and entry.get("registered_name") in (None, entry["spec_name"])
                and bool(TYPE_SPEC_MODULE.fullmatch(str(entry.get("module")))))
    return str(entry["class_name"]) in PLAIN_VALUES and not entry.get("module")


def without_package(name: Any) -> str:
    """Keras 2 registers some of its own classes as a user would."""
    return re.sub("^Custom>", "", str(name))


def unknown_name_in(entry: dict[str, Any], own: OwnNames) -> str:
    """Empty for one of Keras's own."""
    kind = without_package(entry["class_name"])
    name = str(entry.get("config")) if kind == "function" else kind
    if not own.has(name, entry.get("module")):
        return name or "a part without a name"
    # Where the module has nothing of that name, Keras 2 takes whatever it has under this one.
    registered = without_package(entry.get("registered_name") or name)
    return "" if registered in (name, kind) else str(entry["registered_name"])


def needs_of(configuration: Any, own: OwnNames, custom: dict[str, Any]) -> Needs:
    needs = Needs()
    for entry in (each for each in entries_in(configuration) if "class_name" in each):
        kind, config = str(entry["class_name"]), entry.get("config")
        # Keras looks an entry with a module up by its registered name, and imports the module if it finds nothing.
        key = config if kind == "function" else entry.get("registered_name") if entry.get("module") else kind
        given = None if kind == "__typespec__" else custom.get(str(key))
        kinds = [without_package(kind), *(base.__name__ for base in getattr(given, "__mro__", ()))]
        hazards = [hazard for each in kinds if (hazard := hazard_of(each, config if isinstance(config, dict) else {}))]
        if hazards:
            needs.trust.append(hazards[0])
        elif given is None and not is_plain(entry) and (unknown := unknown_name_in(entry, own)):
            needs.missing.append(unknown)
    if any("Lambda layer" in each for each in needs.trust):
        needs.trust = [each for each in needs.trust if each != "a Python lambda"]
    return Needs(list(dict.fromkeys(needs.trust)), list(dict.fromkeys(needs.missing)))
