"""Saves the models of a module and records how TensorFlow clusters each, with oneDNN off and on.

    record.py FOLDER MODULE [NAME...] [--session]

MODULE is `models` or one of `hunt`, such as hunt.batch_1. It needs TensorFlow 2.19; the hunt also needs tf-keras,
transformers 4 and TensorFlow Probability.

FOLDER/NAME gets saved_model, inputs, outputs and TensorFlow's own dumps. A run is named after its loader, as in
function or session_onednn. RUN.pbtxt.gz is the entry as marked, and RUN.final.pbtxt.gz as declustered; with .in_K
after RUN they are the functions that stayed whole. The folder `recorded` holds copies of such .gz files.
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
import traceback
from pathlib import Path

from runs import CPU, RECORDING_FLAGS, STAGES

RECORDING = {"TF_XLA_FLAGS": CPU.flags + RECORDING_FLAGS, "TF_CPP_VMODULE": "encapsulate_subgraphs_pass=1"}
STEPS = {"save": {"TF_XLA_FLAGS": "", "TF_ENABLE_ONEDNN_OPTS": "0"},
         "record": {**RECORDING, "TF_ENABLE_ONEDNN_OPTS": "0"},
         "record_onednn": {**RECORDING, "TF_ENABLE_ONEDNN_OPTS": "1"}}


def write_packed(path, content):
    path.write_bytes(gzip.compress(content, compresslevel=6, mtime=0))


def write_arrays(folder, arrays):
    folder.mkdir(exist_ok=True)
    for key, array in arrays.items():
        np.save(folder / f"{key}.npy", array.astype(bytes) if array.dtype == object else array)


def inputs_of(folder):
    return {path.stem: np.load(path) for path in (folder / "inputs").glob("*.npy")}


def load_call(folder):
    loaded = tf.saved_model.load(str(folder / "saved_model"))
    tensors = {key: tf.constant(array) for key, array in inputs_of(folder).items()}
    return lambda: loaded.signatures["serving_default"](**tensors)


def save(builder, folder):
    built = builder()
    built.save(str(folder / "saved_model"))
    write_packed(folder / "saved_model.pb.gz", (folder / "saved_model/saved_model.pb").read_bytes())
    write_arrays(folder / "inputs", built.inputs)
    write_arrays(folder / "outputs", {key: np.asarray(value) for key, value in load_call(folder)().items()})


def capture(run, folder, name):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TF_DUMP_GRAPH_PREFIX"] = scratch
        # With oneDNN, TensorFlow makes some fusions that it then has no kernel for. The dump is written by then.
        with contextlib.suppress(tf.errors.OpError):
            run()
        del os.environ["TF_DUMP_GRAPH_PREFIX"]
        for suffix, stem in STAGES.items():
            dumps = [path for path in Path(scratch).glob(f"{stem}*") if "annotated" not in path.name]
            # The entry is clustered first.
            for index, path in enumerate(sorted(dumps, key=lambda path: path.stat().st_mtime_ns)):
                text = re.split(r"^(?:debug_info|library) \{\n", path.read_text(), maxsplit=1, flags=re.M)[0]
                write_packed(folder / f"{name}{f'.in_{index}' if index else ''}{suffix}.pbtxt.gz", text.encode())


def record(folder, suffix, with_session):
    capture(load_call(folder), folder, "function" + suffix)
    if not with_session:
        return
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        meta = tf.compat.v1.saved_model.load(session, ["serve"], str(folder / "saved_model"))
        signature = meta.signature_def["serving_default"]
        feeds = {signature.inputs[key].name: array for key, array in inputs_of(folder).items()}
        fetches = [tensor.name for tensor in signature.outputs.values()]
        capture(lambda: session.run(fetches, feeds), folder, "session" + suffix)


def in_fork(label, work, *arguments):
    """TensorFlow starts fresh for each model, and a crash costs one result."""
    child = os.fork()
    if not child:
        try:
            work(*arguments)
        except Exception:
            traceback.print_exc(limit=-3)
            os._exit(1)
        os._exit(0)
    print(label, "failed" if os.waitpid(child, 0)[1] else "done", flush=True)


def run_step(options):
    global np, tf
    np, tf = importlib.import_module("numpy"), importlib.import_module("tensorflow")
    if options.step == "save":
        builders = importlib.import_module(options.module).BUILDERS
        for name in options.names or builders:
            if not (options.folder / name / "outputs").exists():
                in_fork(f"{name} save", save, builders[name], options.folder / name)
        return
    suffix = options.step.removeprefix("record")
    for folder in sorted(path.parent for path in options.folder.glob("*/outputs")):
        if not (folder / f"{'session' if options.session else 'function'}{suffix}.pbtxt.gz").exists():
            in_fork(f"{folder.name} {options.step}", record, folder, suffix, options.session)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("module")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--session", action="store_true", help="also record as TF Serving loads a model")
    parser.add_argument("--step", choices=STEPS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        return run_step(options)
    # TensorFlow reads these variables once, so each step is a process.
    for step, variables in STEPS.items():
        common = {"TF_CPP_MIN_LOG_LEVEL": "3", "HF_HUB_OFFLINE": "1"}
        subprocess.run([sys.executable, *sys.argv, "--step", step], env=os.environ | common | variables, check=True)


if __name__ == "__main__":
    main()
