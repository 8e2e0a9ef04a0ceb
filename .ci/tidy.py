#!/usr/bin/env python3
"""Runs clang-tidy on the project's sources, passing over those it has already accepted.

    .ci/tidy.py [PATH...]     only sources at or below these paths

A source counts as changed when it, a project header it includes, or the checks have changed. Build first: tests and
readers include generated files.
"""
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/release"
ACCEPTED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "jitscope-tidy"
TIDY = "clang-tidy-19"


@cache
def included_by(path: Path) -> list[Path]:
    names = re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    public = re.findall(r"^#include <(jitscope/[^>]+)>", path.read_text(), re.MULTILINE)
    names += [f"engine/api/include/{name}" for name in public]
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def fingerprint(source: Path) -> str:
    seen, pending = {source, ROOT / ".clang-tidy"}, [source]
    while pending:
        new = set(included_by(pending.pop())) - seen
        seen |= new
        pending += new
    return hashlib.sha256(TIDY.encode() + b"".join(path.read_bytes() for path in sorted(seen))).hexdigest()


def clang_flags(command: str) -> list[str]:
    """Only what parsing needs: clang cannot read GCC's precompiled headers, and the compiler has done the warnings."""
    words = shlex.split(command)
    flags = ["-w", "-fPIC", "-fdelayed-template-parsing"]
    for word, following in zip(words, words[1:]):
        if word == "-isystem":
            flags += [word, following]
        elif word.startswith(("-I", "-D", "-std=", "-m", "-fopenmp")):
            flags.append(word)
    return flags


def passes(source: Path, command: str) -> bool:
    stamp = ACCEPTED / fingerprint(source)
    if not stamp.exists():
        done = subprocess.run([TIDY, "--quiet", str(source), "--", *clang_flags(command)],
                              cwd=BUILD, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
            return False
        stamp.touch()
    return True


def main() -> int:
    wanted = [Path(argument).resolve() for argument in sys.argv[1:]] or [ROOT]
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    sources = [source for source in commands if any(source.is_relative_to(path) for path in wanted)
               and not source.is_relative_to(BUILD.resolve())]
    ACCEPTED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(lambda source: passes(source, commands[source]), sources)).count(False)
    print(f"clang-tidy: {failures} of {len(sources)} sources have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
