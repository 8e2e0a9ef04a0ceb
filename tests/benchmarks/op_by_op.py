#!/usr/bin/env python3
"""Times SavedModels op by op in Jitscope and in plain TensorFlow, and prints TensorFlow's time divided by ours.

    op_by_op.py [--jitscope PATH] [--seconds S] FOLDER...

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


def time_tensorflow(folder, inputs, seconds):
    """The median in milliseconds, and the number of steps. None if TensorFlow cannot call the signature."""
    import numpy as np
    import tensorflow as tf
    loaded = tf.saved_model.load(str(folder / "saved_model"))
    feeds = {file.stem: tf.constant(np.load(file)) for file in inputs}
    times = []
    while len(times) < WARM_UP_STEPS + 5 or sum(times[WARM_UP_STEPS:]) < seconds:
        start = time.perf_counter()
        try:
            loaded.signatures["serving_default"](**feeds)
        except tf.errors.OpError:
            return None, 0
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARM_UP_STEPS:]), len(times)


def time_jitscope(jitscope, folder, inputs, steps):
    feeds = [word for file in inputs for word in ("--feed", f"{file.stem}={file}")]
    command = [jitscope, "run", folder / "saved_model", *feeds, "--jit", "off", "--steps", str(steps), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["median_ms"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    parser.add_argument("--seconds", type=float, default=1.0)
    options = parser.parse_args()
    ratios = []
    for folder in options.folders:
        inputs = sorted((folder / "inputs").glob("*.npy"))
        theirs, steps = time_tensorflow(folder, inputs, options.seconds)
        if theirs is None:
            print(f"{folder.name:18} TensorFlow cannot run it")
            continue
        ours = time_jitscope(options.jitscope, folder, inputs, steps)
        ratios.append(theirs / ours)
        print(f"{folder.name:18} TensorFlow {theirs:8.3f} ms   Jitscope {ours:8.3f} ms   {ratios[-1]:5.2f}x",
              flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean: {mean:.2f}x")
    return mean < 1


if __name__ == "__main__":
    sys.exit(main())
