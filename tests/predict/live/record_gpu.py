#!/usr/bin/env python3
"""Saves models and records how TensorFlow clusters them on a GPU. Needs a Python with a CUDA TensorFlow and Keras 2.

    record_gpu.py FOLDER [--batch MODULE] [--runs RUN,...] [NAME...]

Each model of the batch that FOLDER lacks is saved as FOLDER/NAME/saved_model. Without a batch, the SavedModels that are
there already are taken. A run writes TensorFlow's graph after marking and after declustering, as RUN.pbtxt.gz
and RUN.final.pbtxt.gz. No model is executed, so a driver whose kernels compute nothing will do.
"""
import argparse
import contextlib
import gzip
import importlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import RECORDING_FLAGS, RUNS, STAGES


def save(build, folder):
    tf.keras.backend.clear_session()
    tf.keras.mixed_precision.set_global_policy("float32")
    tf.keras.utils.set_random_seed(1)
    state, function, signature = build()
    root = tf.Module()
    root.serve = tf.function(function, input_signature=signature, autograph=False)
    concrete = root.serve.get_concrete_function()
    # A layer that is tracked itself would have all its call functions saved too.
    root.state = [list(each.variables) if isinstance(each, tf.keras.layers.Layer) else each for each in state]
    tf.saved_model.save(root, str(folder), concrete, tf.saved_model.SaveOptions(experimental_custom_gradients=False))


@contextlib.contextmanager
def dumping_into(folder):
    os.environ["TF_DUMP_GRAPH_PREFIX"] = folder
    try:
        yield
    finally:
        del os.environ["TF_DUMP_GRAPH_PREFIX"]


def prepare_function(model, run, dumps):
    from tensorflow.python.eager import cancellation
    tf.config.optimizer.set_experimental_options({"auto_mixed_precision": run.mixed_precision})
    loaded = tf.saved_model.load(str(model))
    function = loaded.signatures["serving_default"]
    inputs = {key: tf.constant({tf.string: "a", tf.bool: True}.get(spec.dtype, 1), spec.dtype,
                               [size or 2 for size in spec.shape])
              for key, spec in function.structured_input_signature[1].items()}
    # A call that is cancelled beforehand still has its graph prepared.
    manager = cancellation.CancellationManager()
    manager.start_cancel()
    with dumping_into(dumps), contextlib.suppress(tf.errors.CancelledError):
        manager.get_cancelable_function(function)(**inputs)


def prepare_session(model, run, dumps):
    from tensorflow.core.protobuf import config_pb2
    config = config_pb2.ConfigProto(allow_soft_placement=True)
    with tf.compat.v1.Session(graph=tf.Graph(), config=config) as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(model)).signature_def["serving_default"]
        ends = config_pb2.CallableOptions(feed=sorted(each.name for each in signature.inputs.values()),
                                          fetch=sorted(each.name for each in signature.outputs.values()))
        with dumping_into(dumps):
            session._make_callable_from_options(ends)


def first_dump(folder, prefix):
    """That of the entry, without the library and the source lines. Functions that stay whole come later."""
    numbered = [(int(match[1] or 0), path) for path in Path(folder).iterdir()
                if (match := re.fullmatch(prefix + r"(?:_(\d+))?\.pbtxt", path.name))]
    return "".join(re.findall(r"^node \{\n.*?^\}\n", min(numbered)[1].read_text(), re.M | re.S))


def record(folder, name):
    run = RUNS[name]
    with tempfile.TemporaryDirectory() as dumps:
        (prepare_session if run.loader == "session" else prepare_function)(folder / "saved_model", run, dumps)
        for stage, prefix in STAGES.items():
            packed = gzip.compress(first_dump(dumps, prefix).encode(), mtime=0)
            (folder / f"{name}{stage}.pbtxt.gz").write_bytes(packed)


def attempt(what, action, *arguments):
    try:
        action(*arguments)
    except Exception as error:
        print(f"{what} failed: {type(error).__name__}: {str(error)[-300:]}", flush=True)


def work(options):
    builders = importlib.import_module(options.batch).BUILDERS if options.batch else {}
    names = options.names or list(builders) or sorted(path.parent.name for path in options.folder.glob("*/saved_model"))
    assert bool(tf.config.list_physical_devices("GPU")) != (options.step == "save"), "this needs a GPU, or a mock"
    for name in names:
        folder = options.folder / name
        is_saved = (folder / "saved_model").exists()
        if not is_saved and name in builders and name.endswith("_saved_on_gpu") != (options.step == "save"):
            attempt(f"saving {name}", save, builders[name], folder / "saved_model")
        for run in options.runs.split(","):
            if RUNS[run].flags == options.step and (folder / "saved_model").exists():
                attempt(f"{name} {run}", record, folder, run)


def main():
    """TensorFlow reads its flags and looks for GPUs once, so each step has a process."""
    steps = ["save"] * bool(arguments.batch) + sorted({RUNS[run].flags for run in arguments.runs.split(",")})
    for step in steps:
        changes = ({"CUDA_VISIBLE_DEVICES": ""} if step == "save" else
                   {"TF_XLA_FLAGS": step + RECORDING_FLAGS, "TF_CPP_VMODULE": "encapsulate_subgraphs_pass=1"})
        subprocess.run([sys.executable, *sys.argv, f"--step={step}"], check=True,
                       env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0", **changes})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--batch", help="a module such as gpu.batch_1")
    parser.add_argument("--runs", default="gpu", help="those of runs.py for a GPU")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if arguments.step:
        import tensorflow as tf
        work(arguments)
    else:
        main()
