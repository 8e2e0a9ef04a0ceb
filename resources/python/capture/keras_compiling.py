"""Compiles a model as its file says, whichever release of Keras wrote that."""
from __future__ import annotations

import inspect
import re
from typing import Any

import tensorflow as tf

from .keras_archive import Archive, is_keras_3


def rebuilt(value: Any, module: Any, custom: dict[str, Any]) -> Any:
    """The losses, metrics or optimizer of any release's file, from `module` of this one."""
    if isinstance(value, list):
        return [rebuilt(each, module, custom) for each in value]
    if isinstance(value, str):
        return custom.get(value, value)
    if not isinstance(value, dict):
        return value
    if value.get("class_name") == "__tuple__":
        return rebuilt(value.get("items") or value["config"]["value"], module, custom)
    if "class_name" not in value:
        return {key: rebuilt(each, module, custom) for key, each in value.items()}
    name, config = value["class_name"], value["config"]
    if name.endswith("Wrapper") and re.search("(^|_)acc(uracy)?$", config.get("name", "")):
        # Before the first batch, Keras 2 guesses which accuracy is meant.
        return config["fn"] if config["name"].endswith(str(config["fn"])) else "accuracy"
    if name == "function" or name.endswith("Wrapper") and "fn" in config:
        return rebuilt(config if name == "function" else config["fn"], module, custom)
    if name in custom:
        return custom[name].from_config(config)
    kind = getattr(module, name.rpartition(">")[2])
    config = {("learning_rate" if key == "lr" else key): each for key, each in config.items()}
    kept = inspect.signature(kind.__init__).parameters.keys() - {"dtype", "name"}
    if isinstance(config.get("learning_rate"), dict):
        config["learning_rate"] = rebuilt(config["learning_rate"], module.schedules, custom)
    return kind.from_config({key: each for key, each in config.items() if key in kept and each != "auto"})


def compile_as_saved(model: Any, archive: Archive, keras: Any, custom: dict[str, Any]) -> None:
    training = archive.training
    if archive.is_zip and archive.is_keras_3 == is_keras_3(keras):
        with keras.utils.custom_object_scope(custom):
            model.compile_from_config({**training, "jit_compile": False})
        return
    optimizer = training.get("optimizer_config") or training["optimizer"]
    model.compile(rebuilt(optimizer, keras.optimizers, custom),
                  rebuilt(training["loss"], keras.losses, custom), jit_compile=False,
                  loss_weights=rebuilt(training.get("loss_weights"), None, {}),
                  metrics=for_each_output(rebuilt(training.get("metrics"), keras.metrics, custom), model))


def for_each_output(metrics: Any, model: Any) -> Any:
    """Keras 2 gave a plain list of metrics to every output."""
    count = len(getattr(model, "outputs", None) or [None])
    if not metrics or not isinstance(metrics, list):
        return metrics or None
    if count == 1:
        return tf.nest.flatten(metrics)
    if all(isinstance(each, str) for each in metrics):
        return [metrics] * count
    return [[metric for metric in tf.nest.flatten(each) if metric is not None] for each in metrics]
