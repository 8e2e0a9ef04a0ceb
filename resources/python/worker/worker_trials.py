"""What the worker does for each request. It measures; Jitscope judges."""
from __future__ import annotations

import base64
import gc
import itertools
import os
import re
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import reproduce
from worker_models import SessionModel, SignatureModel

MOST_RECORDED_BYTES = 1 << 30
MOST_REPLAYS = 1000
COMPILED = re.compile(rb"\] Compilation of XLA executable time: ([\d.]+) (us|ms|s|min|h)\b|\] Compilation failed:")
FUNCTION_NAMES = re.compile(r"\{\{function_node [^}]*\}\}|\[Op:[^]]*\]")
MILLISECONDS_IN = {b"us": 1e-3, b"ms": 1.0, b"s": 1e3, b"min": 6e4, b"h": 3.6e6}


def save_arrays(values: dict[str, Any], stem: Path) -> list[dict[str, str]]:
    """In forms that Jitscope reads. The type stays beside each, since NumPy's files have no bfloat16."""
    saved = []
    for number, (name, value) in enumerate(values.items()):
        array = np.asarray(value, dtype=object if isinstance(value, bytes) else None)
        file = f"{stem}_{number}.npy"
        np.save(file, array.astype(np.float32) if array.dtype.name == "bfloat16" else array)
        saved.append({"name": name, "file": file, "type": array.dtype.name})
    return saved


class CompileLog:
    """TensorFlow tells of its compilations only in its log."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")

    def take(self) -> list[float]:
        """The milliseconds of each compilation since the last call."""
        times = []
        for number, unit in COMPILED.findall(self._file.read()):
            if number:
                times.append(float(number) * MILLISECONDS_IN[unit])
            elif times:
                # TensorFlow times a refusal too, and then runs the cluster op by op.
                times.pop()
        return times


class Trial:
    def __init__(self, request: Any, log: CompileLog) -> None:
        self._folder, self._log = Path(request["folder"]), log
        self.model: SignatureModel | SessionModel = (
            SignatureModel(request) if request["signature"] else SessionModel(request))
        self._requests = [self.model.inputs_of(feeds) for feeds in request["requests"]]
        self._initial: dict[str, Any] = {}

    def _call(self, inputs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        self._log.take()
        outputs, failure = {}, ""
        start = time.perf_counter()
        try:
            outputs = self.model.step(inputs)
        except tf.errors.OpError as error:
            # Functions are numbered anew with each load, and one error should read the same in every trial.
            failure = FUNCTION_NAMES.sub("", error.message) or type(error).__name__
        call = {"ms": 1000 * (time.perf_counter() - start), "compile_ms": self._log.take(), "failure": failure}
        return call, outputs

    def begin(self, request: Any) -> dict[str, Any]:
        """Two passes over the requests. TensorFlow may put compiling off, so the results are those of the second."""
        before = self.model.variables()
        if request["dumps"]:
            os.environ["TF_DUMP_GRAPH_PREFIX"] = request["dumps"]
        first = [self._call(self._requests[0])[0]]
        os.environ.pop("TF_DUMP_GRAPH_PREFIX", None)
        for inputs in self._requests[1:]:
            if sum(sum(call["compile_ms"]) for call in first[1:]) > request["most_recompile_ms"]:
                return {"first": first, "second": [], "warnings": self.model.warnings}
            first.append(self._call(inputs)[0])
        # By their bytes, since NaN is unequal to itself.
        changed = {name: before[name] for name, value in self.model.variables().items()
                   if (value.tolist() != before[name].tolist() if value.dtype == object
                       else value.tobytes() != before[name].tobytes())}
        second = []
        for number, inputs in enumerate(self._requests):
            self.model.assign(changed)
            call, outputs = self._call(inputs)
            call["outputs"] = save_arrays(outputs, self._folder / f"output_{number}")
            state = self.model.variables() if changed and number == 0 else {}
            call["variables"] = save_arrays(state, self._folder / "variable")
            call["variables_before"] = save_arrays(before if state else {}, self._folder / "before")
            second.append(call)
        self._initial = changed
        self._requests = [inputs for inputs, call in zip(self._requests, second) if not call["failure"]]
        return {"first": first, "second": second, "warnings": self.model.warnings}

    def turn(self, seconds: float, least_passes: int) -> list[list[float]]:
        """The milliseconds of each request, for each pass over them."""
        if self._initial:
            self.model.assign(self._initial)
        passes: list[list[float]] = []
        end = time.perf_counter() + seconds
        while len(passes) < least_passes or time.perf_counter() < end:
            passes.append([])
            for inputs in self._requests:
                start = time.perf_counter()
                self.model.step(inputs)
                passes[-1].append(1000 * (time.perf_counter() - start))
        return passes

    def profile(self, passes: int) -> dict[str, Any]:
        folder = self._folder / "profile"
        # Lower levels leave out cheap ops, whose number is what makes many models slow.
        options = tf.profiler.experimental.ProfilerOptions(host_tracer_level=3, python_tracer_level=0)
        with tf.profiler.experimental.Profile(str(folder), options):
            self.turn(0, passes)
        return {"file": str(max(folder.rglob("*.xplane.pb"))), "steps": passes * len(self._requests)}

    def record(self, number: int) -> None:
        """Runs a model that writes values down. Its failure may be the very thing that is looked for."""
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        if before[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_RECORDED_BYTES, before[1]))
        try:
            self._call(self._requests[number])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def replay(request: Any) -> dict[str, Any]:
    """Runs a small graph both ways on each line of recorded inputs, and keeps the line on which they differ most."""
    folder = Path(request["folder"])
    case = reproduce.Case(folder)
    worst: tuple[float, Any, Any, Any] | None = None
    with open(request["record"], "rb") as lines:
        for line in itertools.islice((line for line in lines if line.endswith(b"\n")), MOST_REPLAYS):
            arrays = [np.asarray(tf.io.parse_tensor(base64.urlsafe_b64decode(text), spec["type"]).numpy())
                      for text, spec in zip(line.split(), case.inputs)]
            plain, compiled = case.run(arrays, False), case.run(arrays, True)
            distance = reproduce.distance(plain, compiled)
            if worst is None or distance > worst[0]:
                worst = distance, arrays, plain, compiled
            if distance == np.inf:
                break
    if worst is None:
        raise ValueError("the culprit did not run")
    case.save_inputs(worst[1])
    return {name: {"failure": result} if isinstance(result, str)
            else {"failure": "", "outputs": save_arrays(result, folder / name)}
            for name, result in (("plain", worst[2]), ("compiled", worst[3]))}


class Desk:
    def __init__(self, log: Path) -> None:
        self._log = CompileLog(log)
        self._trials: dict[int, Trial] = {}

    def serve(self, request: Any) -> Any:
        if any([self._trials.pop(number, None) for number in request.get("drop", [])]):
            gc.collect()
        action = request["do"]
        if action == "describe":
            return self._describe()
        if action == "replay":
            Trial(request, self._log).record(request["request"])
            return replay(request)
        if action == "begin":
            trial = self._trials[request["trial"]] = Trial(request, self._log)
            answer = trial.begin(request)
            # A model is a great many objects, and looking through them must not fall into a timed step.
            gc.collect()
            return answer
        trial = self._trials[request["trial"]]
        if action == "profile":
            return trial.profile(request["passes"])
        return {"passes": trial.turn(request["seconds"], request["passes"])}

    @staticmethod
    def _describe() -> dict[str, Any]:
        port = sys.modules.get("tensorflow.python.util._pywrap_util_port")
        gpus = [tf.config.experimental.get_device_details(gpu).get("device_name", gpu.name)
                for gpu in tf.config.list_physical_devices("GPU")]
        return {"python": sys.executable, "version": tf.__version__, "gpu": gpus[0] if gpus else "",
                "cores": len(os.sched_getaffinity(0)), "onednn": bool(port.IsMklEnabled()) if port else None}
