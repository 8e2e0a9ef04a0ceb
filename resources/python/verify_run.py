"""Runs one model in the user's TensorFlow for `jitscope verify`.

    python verify_run.py REQUEST.json

Everything about the model arrives in the request, as data. Lines on stdout that start with STAGE report progress, and
the answer, or {"error": ..., "kind": ...}, goes to the file that the request names.
"""
import json
import os
import statistics
import sys
import threading
import time
import zlib
from typing import Any, Callable

STAGE = "jitscope-stage: "
Step = Callable[[], "dict[str, Any]"]


def stage(name: str) -> None:
    print(STAGE + name, flush=True)


def exit_with_parent() -> None:
    """Jitscope holds our stdin open for as long as it wants the answer."""
    os.read(0, 1)
    os._exit(1)


def uses_onednn() -> "bool | None":
    """None where this TensorFlow does not say."""
    port = sys.modules.get("tensorflow.python.util._pywrap_util_port")
    return bool(port.IsMklEnabled()) if port else None


class Runner:
    def __init__(self, request: Any, tf: Any, np: Any) -> None:
        self.request, self.tf, self.np = request, tf, np
        self.warnings: list[str] = []

    def value_for(self, feed: Any, dtype: Any, shape: Any) -> Any:
        np = self.np
        if feed.get("file"):
            # Jitscope has checked the user's value and written this file itself.
            given = np.load(feed["file"], allow_pickle=True)
            return given if dtype == self.tf.string else given.astype(dtype.as_numpy_dtype)
        dims = [1 if dim is None else dim for dim in shape.as_list()] if shape.rank is not None else []
        random = np.random.RandomState(zlib.crc32(feed["name"].encode()))
        if dtype == self.tf.string:
            return np.full(dims, b"", dtype=object)
        # Zeros and ones suit masks, indices and labels alike.
        values = random.random_sample(dims) if dtype.is_floating or dtype.is_complex else random.randint(0, 2, dims)
        return np.asarray(values).astype(dtype.as_numpy_dtype)

    def configure(self, config: Any) -> Any:
        config.allow_soft_placement = True
        if self.request["set_jit"]:
            config.graph_options.optimizer_options.global_jit_level = config.graph_options.optimizer_options.ON_1
        rewrites = config.graph_options.rewrite_options
        for name in self.request["disabled_optimizers"]:
            if name.endswith(("meta_optimizer", "model_pruning")):
                setattr(rewrites, name if name.startswith("disable_") else "disable_" + name, True)
            else:
                setattr(rewrites, name, rewrites.OFF)
        if self.request["mixed_precision"]:
            setattr(rewrites, self.request["mixed_precision"], rewrites.ON)
        return config

    def load_signature(self) -> Step:
        tf, request = self.tf, self.request
        if request["set_jit"]:
            tf.config.optimizer.set_jit(True)
        model = tf.saved_model.load(request["model"], tags=request["tags"])
        if request["disabled_optimizers"] or request["mixed_precision"]:
            from tensorflow.python.eager import context
            options = context.context().function_call_options
            options.config_proto_serialized = self.configure(
                tf.compat.v1.ConfigProto.FromString(options.config_proto_serialized))
        feeds = {feed["name"]: feed for feed in request["feeds"]}
        specs = model.signatures[request["signature"]].structured_input_signature[1]
        inputs = {name: tf.constant(self.value_for(feeds.get(name, {"name": name}), spec.dtype, spec.shape), spec.dtype)
                  for name, spec in specs.items()}

        def step() -> "dict[str, Any]":
            outputs = model.signatures[request["signature"]](**inputs)
            return {f"{name}/{index}" if index else name: part.numpy() for name, output in outputs.items()
                    for index, part in enumerate(tf.nest.flatten(output, expand_composites=True))}
        return step

    def load_session(self) -> Step:
        tf, request = self.tf, self.request
        with open(request["model"], "rb") as file:
            graph_def = tf.compat.v1.GraphDef.FromString(file.read())
        for node in graph_def.node:
            # Both runs have to draw the same numbers.
            if "seed2" in node.attr and not node.attr["seed"].i and not node.attr["seed2"].i:
                node.attr["seed"].i = 1 + zlib.crc32(node.name.encode())
        graph = tf.Graph()
        with graph.as_default():
            tf.import_graph_def(graph_def, name="")
        session = tf.compat.v1.Session(graph=graph, config=self.configure(tf.compat.v1.ConfigProto()))
        if request["restore"]:
            session.run(request["restore"]["node"], {**request["assets"], **request["restore"]["feed"]})
        else:
            self.initialize(session)
        for node in request["init"]:
            session.run(node, request["assets"])
        inputs = {}
        for feed in request["feeds"]:
            tensor = graph.get_tensor_by_name(feed["tensor"])
            inputs[tensor] = self.value_for(feed, tensor.dtype.base_dtype, tensor.shape)
        return lambda: dict(session.run([request["fetches"], request["targets"]], inputs)[0])

    def initialize(self, session: Any) -> None:
        initializers = [op for op in session.graph.get_operations() if op.type in ("Assign", "AssignVariableOp")
                        and op.name == op.inputs[0].op.name + "/Assign"]
        for op in initializers:
            session.run(op)
        if initializers:
            self.warnings.append("The variables have no saved values, so their initializers were run.")

    def compare(self, outputs: "dict[str, Any]") -> "dict[str, Any]":
        np = self.np
        reference = np.load(self.request["outputs"], allow_pickle=False)
        largest, close = 0.0, True
        incomparable = "" if any(np.size(output) for output in outputs.values()) else "the entry gives no values"
        for index, name in enumerate(sorted(outputs)):
            want, got = reference[f"arr_{index}"], self.storable(outputs[name])
            if want.shape != got.shape or want.dtype.kind not in "biufc":
                same = bool(np.array_equal(want, got))
                largest, close = largest if same else float("inf"), close and same
                continue
            exact = want.dtype.kind in "biu"
            narrow = np.asarray(outputs[name]).dtype.itemsize <= 2 or self.request["mixed_precision"]
            tolerance = 0.0 if exact else 3e-2 if narrow else 1e-3
            want, got = want.astype(np.complex128), got.astype(np.complex128)
            finite = np.isfinite(want)
            if want.size and not finite.any():
                kind = "NaN" if np.isnan(want).all() else "infinite or NaN"
                incomparable = f"'{name}' is all {kind}, with and without XLA (--feed gives other inputs)"
            scale = float(np.sqrt(np.mean(np.abs(want[finite]) ** 2))) if finite.any() else 0.0
            with np.errstate(invalid="ignore"):
                differences = np.where((want == got) | (np.isnan(want) & np.isnan(got)), 0, np.abs(want - got))
            largest = max(largest, float(np.nan_to_num(differences, nan=np.inf, posinf=np.inf).max(initial=0)))
            close = close and bool(np.allclose(got, want, tolerance, tolerance * scale, equal_nan=True))
        return {"largest_difference": largest if largest < float("inf") else None, "close": close,
                "incomparable": incomparable if close else ""}

    def storable(self, value: Any) -> Any:
        """As an array that NumPy saves without pickling."""
        array = self.np.asarray(value, dtype=object if isinstance(value, bytes) else None)
        if array.dtype.kind == "O":
            # Such an array would drop the zero bytes that a string ends in.
            return self.np.array([text + b"." for text in array.flat], dtype=bytes).reshape(array.shape)
        return array.astype(self.np.float32) if array.dtype.name == "bfloat16" else array

    def run(self) -> "dict[str, Any]":
        request = self.request
        stage("loading")
        step = self.load_signature() if request["signature"] else self.load_session()

        def timed() -> "tuple[float, dict[str, Any]]":
            start = time.perf_counter()
            outputs = step()
            return (time.perf_counter() - start) * 1000, outputs

        stage("first call")
        if request["dumps"]:
            os.environ["TF_DUMP_GRAPH_PREFIX"] = request["dumps"]
        first_ms, _ = timed()
        os.environ.pop("TF_DUMP_GRAPH_PREFIX", None)
        # TensorFlow may put compiling off until a cluster has run twice, so a later step is the one to compare.
        for _ in range(request["warm_up_steps"]):
            _, outputs = timed()
        stage("timing")
        times = [timed()[0] for _ in range(request["timed_steps"])]
        answer = {"version": self.tf.__version__, "first_call_ms": first_ms, "median_ms": statistics.median(times),
                  "warnings": self.warnings, "onednn": uses_onednn()}
        if request["compare"]:
            return {**answer, **self.compare(outputs)}
        self.np.savez(request["outputs"], *[self.storable(outputs[name]) for name in sorted(outputs)])
        return answer


def answer_to(request: Any) -> "dict[str, Any]":
    os.environ.pop("TF_DUMP_GRAPH_PREFIX", None)
    os.environ.update(request["environment"])
    stage("starting TensorFlow")
    try:
        import numpy
        import tensorflow
    except Exception as error:
        return {"kind": "no-tensorflow", "error": f"{type(error).__name__}: {error}"}
    try:
        return Runner(request, tensorflow, numpy).run()
    except Exception as error:
        return {"kind": "model", "error": str(getattr(error, "message", None) or f"{type(error).__name__}: {error}")}


def main() -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    answer = answer_to(request)
    with open(request["answer"], "w", encoding="utf-8") as file:
        json.dump(answer, file)
    # Taking TensorFlow down in good order is slow and gains nothing.
    os._exit(0)


if __name__ == "__main__":
    main()
