"""Builds the model of a Keras 2 file in Keras 3, whose own loader refuses many of them and changes a few.

The configuration has been examined by then, as plain() gives it, so whatever it names may be called.
"""
from __future__ import annotations

import base64
import importlib
import inspect
import marshal
import types
from typing import Any, Callable, Iterator

import keras
import numpy as np
import tensorflow as tf
from google.protobuf import json_format  # type: ignore
from keras.src.legacy import backend as old_backend
from keras.src.legacy import layers as old_layers

from .keras_2_weights import ArchiveLoader, load_hdf5
from .keras_trust import attribute_at

# Arguments that Keras 3 no longer has, with the value that made no difference. Any other value is left to fail.
IDLE_VALUES = {"groups": 1, "time_major": False, "renorm": False, "renorm_clipping": None, "virtual_batch_size": None,
               "adjustment": None, "dynamic": False, "noise_shape": None}
NEVER_MATTER = ("implementation", "fused", "renorm_momentum", "input_length", "batch_input_shape", "query_shape",
                "key_shape", "value_shape", "kernel_initializer", "kernel_regularizer", "kernel_constraint")
INNER_LAYERS = ("layer", "backward_layer", "cell", "cells")
MODELS = ("Model", "Functional", "Sequential")
# A lambda is stored without the modules that it uses.
USUAL_MODULES = {"tf": tf, "keras": keras, "np": np, "K": old_backend, "backend": old_backend}


def old_hard_sigmoid(x: Any) -> Any:
    """Keras 3 gave the name to a function with another slope."""
    return tf.clip_by_value(0.2 * x + 0.5, 0.0, 1.0)


class Operation(keras.layers.Layer):  # type: ignore[misc]
    """Calls a function of tensors."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        super().__init__(name=name, autocast=False)
        self.function = function

    def call(self, *tensors: Any) -> Any:
        return self.function(*tensors)


def plain(value: Any) -> Any:
    """Without the ways in which releases of Keras 2 have wrapped values."""
    if isinstance(value, list):
        return [plain(each) for each in value]
    if not isinstance(value, dict):
        return value
    kind, config = value.get("class_name"), value.get("config", {})
    if kind == "__tuple__":
        return tuple(plain(value["items"] if "items" in value else config["value"] if "value" in config else config))
    if kind == "__ellipsis__":
        return ...
    if kind in ("TensorShape", "Policy") or value.get("type") == "ndarray":
        return config["name"] if kind == "Policy" else value.get("items", value.get("value"))
    if kind in ("__tensor__", "__numpy__"):
        return np.array(config["value"], config["dtype"])
    if kind is not None and isinstance(config, dict) and hasattr(keras.initializers, kind):
        config.pop("dtype", None)
    left_out = ("module", "shared_object_id") if kind else ()
    return {key: plain(each) for key, each in value.items() if key not in left_out}


def name_of(config: dict[str, Any]) -> Any:
    return config["name"].replace("/", "_") if config.get("name") else None


def is_reference(value: Any) -> bool:
    """To the output of a layer: its name, the number of the call and of the output, and perhaps keyword arguments."""
    return isinstance(value, list) and len(value) in (3, 4) and isinstance(value[0], str) and type(value[1]) is int


def replaced(value: Any, replace: Callable[[list[Any]], Any]) -> Any:
    if is_reference(value):
        return value[2] if value[0] == "_CONSTANT_VALUE" else replace(value)
    if isinstance(value, dict):
        return {key: replaced(each, replace) for key, each in value.items()}
    return type(value)(replaced(each, replace) for each in value) if isinstance(value, (list, tuple)) else value


def references_in(value: Any) -> Iterator[list[Any]]:
    if is_reference(value):
        yield value
        yield from references_in(value[3:])
    elif isinstance(value, (dict, list, tuple)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from references_in(each)


def slices_of(spec: Any) -> Any:
    if isinstance(spec, dict):
        return slice(spec["start"], spec["stop"], spec["step"])
    return tuple(map(slices_of, spec)) if isinstance(spec, (list, tuple)) else spec


def graph_op(config: dict[str, Any], inputs: Any) -> Any:
    node = json_format.ParseDict(config["node_def"], tf.compat.v1.NodeDef())
    tensors = tf.nest.flatten(inputs)
    for position, value in sorted((int(key), value) for key, value in config["constants"].items()):
        tensors.insert(position, tf.constant(value))
    op = tf.compat.v1.get_default_graph().create_op(node.op, tensors, attrs=dict(node.attr))
    attributes = tuple(each for attribute in op.op_def.attr for each in (attribute.name, op.get_attr(attribute.name)))
    tf.__internal__.record_gradient(node.op, op.inputs, attributes, op.outputs)
    return op.outputs[0] if len(op.outputs) == 1 else op.outputs


class Builder:
    def __init__(self, custom: dict[str, Any]) -> None:
        self._custom = custom
        # By the names of the file. A nested model counts as one.
        self.layers: dict[str, Any] = {}
        # The layers of this model and of each nested one, in the order of the file.
        self.orders: dict[Any, list[Any]] = {}

    def model(self, entry: dict[str, Any]) -> Any:
        config = entry["config"]
        config = {"layers": config} if isinstance(config, list) else config
        model = self._sequence(config) if entry["class_name"] == "Sequential" else self._graph(config)
        self.orders[model] = list(self.layers.values())
        return model

    def _sequence(self, config: dict[str, Any]) -> Any:
        entries = config["layers"]
        first = entries[0]["config"]
        while "layers" in first or isinstance(first, list):
            first = (first if isinstance(first, list) else first["layers"])[0]["config"]
        shape = first.get("batch_input_shape") or config.get("build_input_shape")
        is_given = entries[0]["class_name"] == "InputLayer"
        name = name_of(first) if is_given else f"{name_of(first)}_input"
        layers = [keras.Input(batch_shape=shape, dtype=first.get("dtype"), name=name)] if shape else []
        for entry in entries[is_given:]:
            function = self._function(entry)
            layers.append(Operation(function, name_of(entry["config"])) if function else self._part(entry))
        return keras.Sequential(layers, name=name_of(config))

    def _graph(self, config: dict[str, Any]) -> Any:
        outputs: dict[str, list[Any]] = {entry["name"]: [] for entry in config["layers"]}
        waiting = []
        for entry in config["layers"]:
            own = entry["config"]
            if entry["class_name"] == "InputLayer":
                outputs[entry["name"]] = [keras.Input(batch_shape=own["batch_input_shape"], dtype=own.get("dtype"),
                                                      sparse=own.get("sparse"), name=name_of(own))]
            else:
                layer = self._function(entry) or self._part(entry)
                waiting += [(entry, layer, index, node) for index, node in enumerate(entry["inbound_nodes"])]
        # The calls of a nested model are counted from 1 in most releases.
        first_calls: dict[str, int] = {}
        for name, index, *_ in references_in([[each[3] for each in waiting], config["output_layers"]]):
            first_calls[name] = min(index, first_calls.get(name, index))

        def tensor(reference: list[Any]) -> Any:
            name, index, position = reference[:3]
            return tf.nest.flatten(outputs[name][index - first_calls.get(name, 0)])[position]

        def is_ready(name: str, index: int, *_: Any) -> bool:
            return name == "_CONSTANT_VALUE" or index - first_calls[name] < len(outputs[name])

        while waiting:
            later = []
            for entry, layer, index, node in waiting:
                if index == len(outputs[entry["name"]]) and all(is_ready(*each) for each in references_in(node)):
                    outputs[entry["name"]].append(self._call(entry, layer, index, node, tensor))
                else:
                    later.append((entry, layer, index, node))
            if len(later) == len(waiting):
                raise ValueError(f"the inputs of the layer {later[0][0]['name']} are never made")
            waiting = later
        ends = [replaced(config[side], tensor) for side in ("input_layers", "output_layers")]
        return keras.Model(*(each[0] if isinstance(each, list) and len(each) == 1 else each for each in ends),
                           name=name_of(config))

    def _call(self, entry: dict[str, Any], layer: Any, index: int, node: Any, tensor: Callable[..., Any]) -> Any:
        kwargs = next((each[3] for each in references_in(node) if len(each) == 4), None) or {}
        if entry["class_name"] != "TFOpLambda" and isinstance(node, list) and len(node) == 1:
            node = node[0]
        if isinstance(layer, (keras.layers.RNN, keras.layers.Bidirectional)) and not is_reference(node):
            given = {key: value for key, value in kwargs.items() if value is not None}
            node, kwargs = node[0], {**given, "initial_state": node[1:]}
        if isinstance(layer, keras.layers.Layer):
            return layer(replaced(node, tensor), **replaced(kwargs, tensor))
        references: list[Any] = []
        replaced((node, kwargs), references.append)

        def with_tensors(*tensors: Any) -> Any:
            given = iter(tensors)
            inputs, named = replaced((node, kwargs), lambda _: next(given))
            return layer(inputs, **named)

        name = name_of(entry["config"]) + (f"_call_{index}" if index else "")
        return Operation(with_tensors, name)(*map(tensor, references))

    def _function(self, entry: dict[str, Any]) -> Callable[..., Any] | None:
        """For the layers that only wrap one."""
        kind, config = entry["class_name"], entry["config"]
        if kind == "TFOpLambda":
            function: Callable[..., Any] = attribute_at(tf, config["function"])
            return function
        if kind == "SlicingOpLambda":
            return lambda inputs, slice_spec, **_: inputs[slices_of(slice_spec)]
        if kind == "TensorFlowOpLayer":
            return lambda inputs: graph_op(config, inputs)
        if kind != "Lambda":
            return None
        stored = config["function"]
        if isinstance(stored, str):
            python = self._custom.get(stored) or getattr(importlib.import_module(config["module"]), stored)
        else:
            code, defaults, closure = stored["config"]["value"] if isinstance(stored, dict) else stored
            python = types.FunctionType(marshal.loads(base64.b64decode(code)), {**USUAL_MODULES, **self._custom},
                                        None, tuple(defaults or ()), tuple(map(types.CellType, closure or ())))
        return lambda inputs, **_: python(inputs, **config.get("arguments") or {})

    def _part(self, entry: dict[str, Any]) -> Any:
        layer = self._layer(entry)
        self.layers[entry.get("name") or (entry["config"]["name"] if "name" in entry["config"] else layer.name)] = layer
        return layer

    def _layer(self, entry: Any) -> Any:
        if isinstance(entry, list):
            return [self._layer(each) for each in entry]
        kind = entry["class_name"]
        if kind in MODELS:
            inner = Builder(self._custom)
            model = inner.model(entry)
            self.orders.update(inner.orders)
            return model
        config = {**entry["config"], "name": name_of(entry["config"])}
        if function := self._function(entry):
            return Operation(function, config["name"])
        if custom := self._custom.get(entry.get("registered_name")) or self._custom.get(kind):
            config.pop("batch_input_shape", None)
            return custom.from_config(config)

        layer_class = getattr(keras.layers, kind, None) or getattr(old_layers, kind)
        parameters = inspect.signature(layer_class.__init__).parameters
        if "kwargs" not in parameters:
            # Such a layer has no weights.
            config.pop("trainable", None)
        for key in config.keys() - parameters.keys():
            if key in NEVER_MATTER or (key in IDLE_VALUES and config[key] == IDLE_VALUES[key]):
                del config[key]
        if kind in ("GRU", "GRUCell"):
            config.setdefault("reset_after", False)
        for key, value in config.items():
            if key in INNER_LAYERS and value:
                config[key] = self._layer(value)
            elif key.endswith("activation") and isinstance(value, str):
                config[key] = old_hard_sigmoid if value == "hard_sigmoid" else self._custom.get(value, value)
            elif key == "axis" and isinstance(value, list) and len(value) == 1:
                config[key] = value[0]
        return layer_class(**config)


def load_model(path: str, entry: dict[str, Any], is_zip: bool, custom: dict[str, Any]) -> Any:
    builder = Builder(custom)
    with keras.utils.custom_object_scope({**custom, "old_hard_sigmoid": old_hard_sigmoid}):
        model = builder.model(entry)
    if is_zip:
        ArchiveLoader(builder.orders).load(path, model)
    else:
        load_hdf5(path, builder.layers)
    return model
