"""Gives the layers that were rebuilt from a Keras 2 file their weights."""
from __future__ import annotations

import os
import re
import tempfile
import zipfile
from typing import Any, Iterable

import h5py
import keras
import numpy as np

from .keras_archive import text_of

# Releases have stored the layers of a model under each of these.
LAYER_LISTS = ("layers", "_layer_checkpoint_dependencies", "_self_tracked_trackables")


def names_in(group: Any, key: str) -> list[str]:
    """A long list is stored in numbered parts."""
    parts = [key] if key in group.attrs else [f"{key}{index}" for index in range(len(group.attrs))]
    return [text_of(name) for part in parts if part in group.attrs for name in group.attrs[part]]


def set_weights(layer: Any, group: Any) -> None:
    variables = layer.trainable_weights + layer.non_trainable_weights
    values = [group[name][()] for name in names_in(group, "weight_names")]
    if [tuple(each.shape) for each in variables] != [np.shape(each) for each in values]:
        raise ValueError(f"the weights of the layer {layer.name} do not fit it")
    for variable, value in zip(variables, values):
        variable.assign(value)
    for each in layer._flatten_layers():
        if hasattr(each, "finalize_state"):
            each.finalize_state()


def load_hdf5(path: str, layers: dict[str, Any]) -> None:
    with h5py.File(path, "r") as file:
        for name, layer in layers.items():
            if layer.weights:
                set_weights(layer, file["model_weights"][name])


def read_tree(path: str) -> dict[str, Any]:
    """Nested dictionaries, with the arrays of each layer under "vars" and the bytes of its files under "assets"."""
    tree: dict[str, Any] = {}

    def place_of(name: str) -> tuple[dict[str, Any], str]:
        # On Windows, Keras 2 joined the names with backslashes.
        *parents, last = re.split(r"[/\\]", name)
        group = tree
        for parent in parents:
            group = group.setdefault(parent, {})
        return group, last

    def add(name: str, item: Any) -> None:
        group, last = place_of(name)
        group.setdefault(last, item[()] if isinstance(item, h5py.Dataset) else {})

    with zipfile.ZipFile(path) as archive:
        with archive.open("model.weights.h5") as member, h5py.File(member, "r") as weights:
            weights.visititems(add)
        for name in archive.namelist():
            if name.startswith("assets/") and not name.endswith("/"):
                group, last = place_of(name.partition("/")[2])
                group.setdefault("assets", {})[last] = archive.read(name)
    return tree


def groups_of(kind: str, groups: dict[str, Any]) -> list[Any]:
    """They are named after the class, and numbered in order, in some releases with gaps."""
    matches = (re.fullmatch(r"(.*?)(?:_(\d+))?", name) for name in groups)
    numbered = [(int(each[2] or 0), each[0]) for each in matches if each and each[1].replace("_", "") == kind.lower()]
    return [groups[name] for _, name in sorted(numbered)]


class ArchiveLoader:
    """Keras 3's own loader orders and numbers the layers of a model differently."""

    def __init__(self, orders: dict[Any, list[Any]]) -> None:
        self._orders = orders
        self._loaded: set[Any] = set()

    def load(self, path: str, model: Any) -> None:
        self._load_layer(model, read_tree(path))
        for layer in model._flatten_layers():
            if layer not in self._loaded and layer._trainable_variables + layer._non_trainable_variables:
                raise ValueError(f"it has no weights for the layer {layer.name}")

    def _load_layer(self, layer: Any, group: dict[str, Any]) -> None:
        self._loaded.add(layer)
        layer.load_own_variables(group.get("vars", {}))
        if "assets" in group:
            with tempfile.TemporaryDirectory() as folder:
                for name, content in group["assets"].items():
                    with open(os.path.join(folder, name), "wb") as file:
                        file.write(content)
                layer.load_assets(folder)
        for name in group.keys() - {"vars", "assets"}:
            part = self._orders[layer] if layer in self._orders and name in LAYER_LISTS else getattr(layer, name, None)
            if isinstance(part, keras.layers.Layer):
                self._load_layer(part, group[name])
            elif isinstance(part, (list, tuple, dict)):
                self._load_layers(part.values() if isinstance(part, dict) else part, group[name])

    def _load_layers(self, parts: Iterable[Any], groups: dict[str, Any]) -> None:
        layers = [each for each in parts if isinstance(each, keras.layers.Layer)]
        for kind in {type(each).__name__ for each in layers}:
            alike, stored = [each for each in layers if type(each).__name__ == kind], groups_of(kind, groups)
            if len(alike) == len(stored):
                for layer, group in zip(alike, stored):
                    self._load_layer(layer, group)
