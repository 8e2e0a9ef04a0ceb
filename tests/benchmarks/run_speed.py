#!/usr/bin/env python3
"""Times SavedModels in Jitscope and in TensorFlow, and prints TensorFlow's time divided by ours.

    run_speed.py [--jitscope PATH] [--seconds S] [--jit off|whole] FOLDER...

Op by op, the peer is plain TensorFlow. Compiled whole, it is the faster of that and jit_compile=True.

Run it with a Python that has TensorFlow, on an idle machine. Each FOLDER holds saved_model/ and inputs/KEY.npy for each
input of serving_default. TF_ENABLE_ONEDNN_OPTS chooses TensorFlow's kernels, as it always does. Exits with 1 when the
geometric mean is below 1.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
WARM_UP_STEPS = 3


def time_tensorflow(folder, inputs, seconds, compiles=False):
    """The median in milliseconds, and the number of steps. None if TensorFlow cannot call the signature."""
    import numpy as np
    import tensorflow as tf
    loaded = tf.saved_model.load(str(folder / "saved_model"))
    feeds = {file.stem: tf.constant(np.load(file)) for file in inputs}
    step = signature = loaded.signatures["serving_default"]
    if compiles:
        step = tf.function(lambda **given: signature(**given), jit_compile=True).get_concrete_function(**feeds)
    times = []
    while len(times) < WARM_UP_STEPS + 5 or sum(times[WARM_UP_STEPS:]) < seconds:
        start = time.perf_counter()
        try:
            step(**feeds)
        except tf.errors.OpError:
            return None, 0
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARM_UP_STEPS:]), len(times)


def time_jitscope(jitscope, folder, inputs, steps, jit):
    feeds = [word for file in inputs for word in ("--feed", f"{file.stem}={file}")]
    command = [jitscope, "run", folder / "saved_model", *feeds, "--jit", jit, "--steps", str(steps), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["median_ms"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--jit", choices=["off", "whole"], default="off")
    options = parser.parse_args()
    ratios = []
    for folder in options.folders:
        inputs = sorted((folder / "inputs").glob("*.npy"))
        theirs, steps = time_tensorflow(folder, inputs, options.seconds)
        if theirs is None:
            print(f"{folder.name:18} TensorFlow cannot run it")
            continue
        if options.jit == "whole":
            theirs = min(theirs, time_tensorflow(folder, inputs, options.seconds, compiles=True)[0] or theirs)
        ours = time_jitscope(options.jitscope, folder, inputs, steps, options.jit)
        ratios.append(theirs / ours)
        print(f"{folder.name:18} TensorFlow {theirs:8.3f} ms   Jitscope {ours:8.3f} ms   {ratios[-1]:5.2f}x",
              flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean: {mean:.2f}x")
    return mean < 1


if __name__ == "__main__":
    sys.exit(main())
