#!/usr/bin/env python3
"""Times SavedModels in Jitscope and in TensorFlow, and prints TensorFlow's time divided by ours.

    run_speed.py [--jitscope PATH] [--seconds S] [--jit off|whole] [--wait] FOLDER...

Op by op, the peer is plain TensorFlow. Compiled whole, it is the fastest of plain, auto-clustered and jit_compile=True.
Either way it is the faster of oneDNN off and on. The outputs of two steps must agree with plain TensorFlow's.

Run it with a Python that has TensorFlow, on an idle machine. Each FOLDER holds saved_model/ and inputs/KEY.npy for each
input of serving_default; make_speed_models.py makes some. Exits with 1 when a model fails.
"""
import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CHECKED_STEPS = 2
FEWEST_STEPS = 7
# Of the largest expected value.
TOLERANCE = 1e-3


class TensorFlow:
    """Lives in a process of its own, because oneDNN is chosen when TensorFlow is imported."""

    def __init__(self, onednn):
        os.environ.update(TF_ENABLE_ONEDNN_OPTS=str(int(onednn)), TF_XLA_FLAGS="--tf_xla_cpu_global_jit",
                          TF_CPP_MIN_LOG_LEVEL="3")
        self.steps = {}

    def load(self, folder, modes):
        """Warms up each mode that TensorFlow can run, and gives the outputs of the first plain steps."""
        import tensorflow as tf
        loaded = tf.saved_model.load(str(folder / "saved_model"))
        feeds = {file.stem: tf.constant(np.load(file)) for file in inputs_of(folder)}
        signature = loaded.signatures["serving_default"]
        outputs = {}
        for mode in modes:
            function = signature
            if mode == "jit_compile":
                function = tf.function(lambda **given: signature(**given), jit_compile=True, autograph=False)
                function = function.get_concrete_function(**feeds)

            def step(function=function, mode=mode, owner=loaded):
                if bool(tf.config.optimizer.get_jit()) != (mode == "clustered"):
                    tf.config.optimizer.set_jit(mode == "clustered")
                return function(**feeds)

            try:
                outputs[mode] = [{key: value.numpy() for key, value in step().items()} for _ in range(CHECKED_STEPS)]
                self.steps.setdefault(folder, {})[mode] = step
            except tf.errors.OpError:
                pass
        return outputs.get("plain")

    def time(self, folder, seconds):
        """The median of each mode, in milliseconds. A mode that is far behind gets only two steps."""
        medians = {}
        for mode, step in self.steps[folder].items():
            times = []
            while len(times) < FEWEST_STEPS or sum(times) < 1000 * seconds:
                start = time.perf_counter()
                step()
                times.append(1000 * (time.perf_counter() - start))
                if len(times) >= 2 and min(times) > 2 * min(medians.values(), default=float("inf")):
                    break
            medians[mode] = statistics.median(times)
        return medians


def start_worker(onednn):
    global worker
    worker = TensorFlow(onednn)


def ask_worker(method, *arguments):
    return getattr(worker, method)(*arguments)


def inputs_of(folder):
    return sorted((folder / "inputs").glob("*.npy"))


def run_jitscope(options, folder, *arguments):
    feeds = [word for file in inputs_of(folder) for word in ("--feed", f"{file.stem}={file}")]
    command = [options.jitscope, "run", folder / "saved_model", *feeds, "--jit", options.jit, "--json", *arguments]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout or '{"error": "it crashed"}')


def problem_of(options, folder, expected):
    if expected is None:
        return "TensorFlow cannot run it"
    with tempfile.TemporaryDirectory() as out:
        if error := run_jitscope(options, folder, "--steps", str(CHECKED_STEPS), "--out", out).get("error"):
            return error
        for step, outputs in enumerate(expected, 1):
            for key, wanted in outputs.items():
                got = np.load(Path(out, f"step{step}" if step > 1 else "", f"{key}.npy"))
                if got.shape != wanted.shape or not np.allclose(got, wanted, 0, TOLERANCE * np.abs(wanted).max()):
                    return f"{key} differs in step {step}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--jit", choices=["off", "whole"], default="off")
    parser.add_argument("--wait", action="store_true", help="wait for Enter once all is loaded, before the timing")
    options = parser.parse_args()
    modes = ["plain"] + (["clustered", "jit_compile"] if options.jit == "whole" else [])
    with multiprocessing.Pool(1, start_worker, [False]) as off, multiprocessing.Pool(1, start_worker, [True]) as on:
        expected = {}
        for folder in options.folders:
            for pool in (on, off):
                expected[folder] = pool.apply(ask_worker, ["load", folder, modes])
        if options.wait:
            input("Ready.\n")
        ratios = []
        for folder in options.folders:
            if problem := problem_of(options, folder, expected[folder]):
                print(f"{folder.name:20} FAILS: {problem}", flush=True)
                continue
            theirs = {mode + suffix: median for pool, suffix in ((off, ""), (on, "+oneDNN"))
                      for mode, median in pool.apply(ask_worker, ["time", folder, options.seconds]).items()}
            best = min(theirs.values())
            steps = max(FEWEST_STEPS, int(1000 * options.seconds / best)) + CHECKED_STEPS
            ours = run_jitscope(options, folder, "--steps", str(steps))["median_ms"]
            ratios.append(best / ours)
            print(f"{folder.name:20} {ratios[-1]:5.2f}x   Jitscope {ours:.3f} ms   TensorFlow",
                  *(f"{mode} {median:.3f}" for mode, median in theirs.items()), flush=True)
    if ratios:
        print(f"geometric mean of {len(ratios)} of {len(options.folders)}: {statistics.geometric_mean(ratios):.2f}x")
    return len(ratios) < len(options.folders)


if __name__ == "__main__":
    sys.exit(main())
