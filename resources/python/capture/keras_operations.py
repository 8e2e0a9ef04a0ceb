"""Keras 3 writes operations, such as `x * 2` or the NotEqual of a mask, into HDF5 files, and cannot read them back."""
from __future__ import annotations

import copy
import json
from typing import Any

import h5py

from .keras_trust import entries_in


def name_operations(path: str, configuration: Any, keras: Any) -> dict[str, Any]:
    """Changes that file so that none is taken for the layer of its name, and gives their classes by the new names."""
    known = {kind.__name__: kind for kind in keras.Operation.__subclasses__()
             if kind.__module__.startswith("keras.src.ops.")}
    renamed = copy.deepcopy(configuration)
    classes = {}
    for entry in entries_in(renamed):
        kind = known.get(str(entry.get("class_name")))
        if kind is not None and "inbound_nodes" in entry and "trainable" not in entry["config"]:
            entry["class_name"] = f"operation>{kind.__name__}"
            classes[entry["class_name"]] = kind
    if classes:
        with h5py.File(path, "r+") as file:
            file.attrs["model_config"] = json.dumps(renamed)
    return classes
