"""Tells the user's own code from that of libraries."""
from __future__ import annotations

import functools
import inspect
import os
import sys
import sysconfig
from types import FrameType
from typing import Any, NamedTuple

OWN_FOLDER = os.path.dirname(__file__) + os.sep
# Code that only leads here: run_capture.py, or the jitscope package.
OUTER_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
LIBRARY_MARKS = ("/site-packages/", "/dist-packages/", "/tensorflow/python/", "keras/src/", "/__autograph_generated")

# Where the program lies. It is the user's even if it is installed.
program_paths: list[str] = []


class Frame(NamedTuple):
    file: str
    line: int
    function: str


@functools.lru_cache(maxsize=None)
def is_users(file: str) -> bool:
    if file.startswith(tuple(program_paths)):
        return True
    libraries = (OUTER_FOLDER, sysconfig.get_path("stdlib") + os.sep, "<frozen", "<embedded")
    return not file.startswith(libraries) and not any(mark in file for mark in LIBRARY_MARKS)


def users_line() -> Frame | None:
    """The innermost line of the user's that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return Frame(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name) if frame else None


def definition_of(function: Any) -> Frame | None:
    """Where a Python function starts, whoever wrote it. A callable object has no such place."""
    function = inspect.unwrap(function)
    if isinstance(function, functools.partial):
        return definition_of(function.func)
    code = getattr(function, "__code__", None)
    return Frame(code.co_filename, code.co_firstlineno, code.co_name) if code else None
