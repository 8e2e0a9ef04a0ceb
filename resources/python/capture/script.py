"""Runs a script as Python would, and records the functions that it traces."""
from __future__ import annotations

import importlib.util
import os
import runpy
import sys
import traceback
import types
from typing import Any

from . import user_code
from .events import Events
from .origins import LAYER_MODULES, watch_layers, watch_tracing
from .patches import ImportWatcher, Patches


def watch(folder: str, events: Events, keeps_data: bool, stop_after: int) -> None:
    patches = Patches()

    def watch_tensorflow(module: types.ModuleType) -> None:
        from .calls import CallWatcher
        from .recorder import Recorder
        events.write("tensorflow", version=module.__version__)
        watch_tracing(patches)
        CallWatcher(Recorder(folder, events, keeps_data, stop_after)).install(patches)

    def watch_keras(module: types.ModuleType) -> None:
        watch_layers(patches, module.Layer)

    callbacks = {"tensorflow": watch_tensorflow, **dict.fromkeys(LAYER_MODULES, watch_keras)}
    sys.meta_path.insert(0, ImportWatcher(callbacks))


def run_module(name: str) -> None:
    sys.path.insert(0, os.getcwd())
    package = importlib.util.find_spec(name.partition(".")[0])
    if package is not None:
        folders = [folder + os.sep for folder in package.submodule_search_locations or []]
        user_code.program_paths += folders or [str(package.origin)]
    runpy.run_module(name, run_name="__main__", alter_sys=True)


def run_file(path: str) -> None:
    path = os.path.abspath(path)
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    user_code.program_paths.append(path)
    # Unlike runpy, this leaves the module in place for the script's threads and exit handlers.
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = path
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(main))


def print_without_our_frames(error: BaseException) -> None:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(user_code.OWN_FOLDER)]
    sys.stderr.write("".join(report.format()))


def main(request: dict[str, Any], events: Events) -> int:
    if importlib.util.find_spec("tensorflow") is None:
        events.write("no_tensorflow", message="No module named 'tensorflow'")
        return 1
    watch(request["folder"], events, request["keeps_data"], request["stop_after"])
    is_module = request["arguments"][0] == "-m"
    sys.argv = request["arguments"][is_module:]
    try:
        (run_module if is_module else run_file)(sys.argv[0])
    except KeyboardInterrupt:
        events.write("stop")
    except Exception as error:
        print_without_our_frames(error)
        events.write("crash", message=type(error).__name__)
        return 1
    return 0
