"""Reads what a Keras file says about its model, without Keras."""
from __future__ import annotations

import dataclasses
import json
import zipfile
from typing import Any, Iterator

import h5py


class Refusal(Exception):
    """Why a file cannot be opened, with the way forward. `kind` is the event that the program gets."""

    def __init__(self, message: str, kind: str = "refusal") -> None:
        super().__init__(message)
        self.kind = kind


@dataclasses.dataclass
class Archive:
    is_zip: bool
    keras_version: str
    model: Any
    # The arguments of compile(); None for a model that was not compiled.
    training: Any
    # What in its weights would run code or read other files.
    hazards: list[str]

    @property
    def is_keras_3(self) -> bool:
        return not self.keras_version.startswith(("1", "2"))


def is_keras_3(keras: Any) -> bool:
    return hasattr(keras, "Operation")


def links_in(group: Any, seen: set[Any]) -> Iterator[str]:
    for name in group:
        link = group.get(name, getlink=True)
        if isinstance(link, h5py.ExternalLink):
            yield f"the weights '{name}', which are a link to another file"
        elif isinstance(link, h5py.HardLink):
            item = group[name]
            if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual):
                yield f"the weights '{name}', which are read from another file"
            elif isinstance(item, h5py.Group) and item.id not in seen:
                seen.add(item.id)
                yield from links_in(item, seen)


def hazards_in(archive: zipfile.ZipFile) -> Iterator[str]:
    for name in archive.namelist():
        if name.endswith(".h5"):
            with archive.open(name) as member, h5py.File(member, "r") as weights:
                yield from links_in(weights, set())
        elif name.endswith(".npz"):
            # Keras stores each layer there as a dictionary, which NumPy pickles.
            yield f"a pickle in {name}"


def text_of(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def read_zip(path: str) -> Archive:
    with zipfile.ZipFile(path) as archive:
        if "config.json" not in archive.namelist():
            raise Refusal("this zip archive has no config.json, so it is no Keras model; unpack it and open the model")
        model = json.loads(archive.read("config.json"))
        metadata = json.loads(archive.read("metadata.json")) if "metadata.json" in archive.namelist() else {}
        training = model.pop("compile_config", None) or None
        return Archive(True, str(metadata.get("keras_version", "3")), model, training, list(hazards_in(archive)))


def read_hdf5(path: str) -> Archive:
    with h5py.File(path, "r") as file:
        if "model_config" not in file.attrs:
            raise Refusal("this HDF5 file holds no model, at most its weights; build the model in Python and pass it "
                          "to jitscope.explain(), or run its script with jitscope capture")
        training = json.loads(text_of(file.attrs["training_config"])) if "training_config" in file.attrs else None
        return Archive(False, text_of(file.attrs.get("keras_version", "2")),
                       json.loads(text_of(file.attrs["model_config"])), training, list(links_in(file, set())))


def read_archive(path: str) -> Archive:
    try:
        # h5py.is_hdf5() would also accept a zip archive whose weights happen to start at a round offset.
        with open(path, "rb") as file:
            is_zip = file.read(2) == b"PK"
        return read_zip(path) if is_zip else read_hdf5(path)
    except (OSError, ValueError, KeyError, AttributeError, RuntimeError, zipfile.BadZipFile) as error:
        raise Refusal(f"this Keras file is damaged or incomplete ({error})") from error
