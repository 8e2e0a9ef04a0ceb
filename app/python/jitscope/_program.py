"""Runs the jitscope program. It is always a process of its own, so its libraries never meet TensorFlow's."""
from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, Sequence

BUNDLE = Path(__file__).parent / "_program_files"
# Other packages, such as OpenCV, point these at the plugins of their own Qt.
FOREIGN_QT = ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")


class Error(Exception):
    """The program could not give its answer. The message names the cause."""


def program() -> str:
    # The package's own comes first, since JITSCOPE may name the very command that calls this.
    bundled = BUNDLE / "bin" / "jitscope"
    found = str(bundled) if bundled.exists() else os.environ.get("JITSCOPE") or shutil.which("jitscope")
    if not found:
        raise Error("the jitscope program is neither in this package nor on PATH; set JITSCOPE to its path")
    return found


def environment_for(arguments: Sequence[str]) -> dict[str, str]:
    environment = {"JITSCOPE_PYTHON": sys.executable, **os.environ}
    fonts = BUNDLE / "share" / "fonts" / "fonts.conf"
    # A captured script inherits the environment, and draws nothing with our libraries.
    if fonts.exists() and list(arguments[:1]) != ["capture"]:
        environment = {name: value for name, value in environment.items() if name not in FOREIGN_QT}
        environment.update(FONTCONFIG_FILE=str(fonts), XLOCALEDIR=str(BUNDLE / "share" / "X11" / "locale"))
    return environment


def ask(command: str, *arguments: str, shows_progress: bool = False) -> dict[str, Any]:
    """The JSON of a command. After Ctrl-C it has the chance to answer with what it has found so far."""
    words = [command, "--json", *arguments]
    # In a session of its own, it gets the one interrupt that we send, from a terminal and from a notebook alike.
    with subprocess.Popen([program(), *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=None if shows_progress else subprocess.PIPE, env=environment_for(words),
                          start_new_session=True, encoding="utf-8", errors="replace") as process:
        try:
            output, errors = process.communicate()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate()
            if not output:
                raise
        finally:
            process.terminate()
    try:
        answer: dict[str, Any] = json.loads(output)
    except ValueError:
        raise Error(f"jitscope {command} ended with status {process.returncode}: {(errors or '').strip()}") from None
    if "error" in answer:
        raise Error(answer["error"])
    return answer


def open_window(arguments: Sequence[str], keep: object) -> None:
    """Returns once it has started. Python does not exit before it is closed, and `keep` lives that long."""
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise Error("there is no display for the window; in a notebook, the report itself shows the graph")
    process = subprocess.Popen([program(), *arguments], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                               env=environment_for(arguments), encoding="utf-8", errors="replace")
    try:
        _, errors = process.communicate(timeout=1)
    except subprocess.TimeoutExpired:
        threading.Thread(target=lambda: (process.communicate(), keep), name="jitscope window").start()
        return
    if process.returncode != 0:
        raise Error(errors.strip())


def main() -> None:
    """The `jitscope` command."""
    path = program()
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execve(path, [path, *sys.argv[1:]], environment_for(sys.argv[1:]))
