"""Turns what the user passes into a model on disk, which is what the program reads."""
from __future__ import annotations

import dataclasses
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, Mapping, Sequence

from ._program import ask


class Scratch:
    """A private folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="jitscope-"))
        weakref.finalize(self, remove_own, self.path, os.getpid())


def remove_own(folder: Path, process: int) -> None:
    # A forked worker that exits must leave it to its parent.
    if os.getpid() == process:
        shutil.rmtree(folder, ignore_errors=True)


@dataclasses.dataclass(frozen=True)
class Subject:
    name: str
    path: Path
    options: tuple[str, ...]
    # The options that give a run its inputs.
    inputs: tuple[str, ...]
    scratch: Scratch

    @property
    def arguments(self) -> tuple[str, ...]:
        return (str(self.path), *self.options)

    @property
    def is_traced_here(self) -> bool:
        return self.scratch.path in self.path.parents

    @property
    def opening(self) -> list[str]:
        """Those of the options that a project file cannot hold."""
        named = [word for pair in zip(self.options, self.options[1:]) if pair[0] in ("--python", "--custom-objects")
                 for word in pair]
        return named + [word for word in self.options
                        if word.startswith(("--trust-model", "--python=", "--custom-objects="))]


def feeds_for(path: Path, options: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any],
              folder: Path) -> list[str]:
    values = dict(kwargs)
    if len(args) == 1 and isinstance(args[0], Mapping):
        values.update(args[0])
    elif args:
        signatures = ask("info", str(path), *options)["signatures"]
        chosen = dict(zip(options, options[1:])).get("--signature", "serving_default")
        names = list(signatures.get(chosen, {}).get("inputs", {}))
        if len(args) > 1 or len(names) != 1:
            raise TypeError(f"give the inputs of {path} by their names" + (f": {', '.join(names)}" if names else ""))
        values[names[0]] = args[0]
    words = []
    for index, (name, value) in enumerate(values.items()):
        import numpy as np
        array = np.asarray(value)
        np.save(folder / f"{index}.npy", array.astype(bytes) if array.dtype == object else array)
        words += ["--feed", f"{name}={folder / f'{index}.npy'}"]
    return words


def subject_of(model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], options: Sequence[str],
               keeps_data: bool) -> Subject:
    if isinstance(options, str):
        raise TypeError('options is a list of words, such as ["--target", "gpu"]')
    scratch = Scratch()
    if isinstance(model, (str, os.PathLike)):
        path = Path(model).absolute()
        feeds = feeds_for(path, options, args, kwargs, scratch.path)
        return Subject(os.fspath(model), path, (*options, *feeds), (), scratch)
    if not callable(model):
        raise TypeError(f"a model is a Keras model, a function or a path, not {type(model).__name__!r}")

    from ._tracing import save_call
    name, path, has_inputs = save_call(model, tuple(args), dict(kwargs), scratch.path, keeps_data)
    inputs = ("--requests", str(path / "requests")) if has_inputs else ()
    return Subject(name, path, tuple(options), inputs, scratch)
