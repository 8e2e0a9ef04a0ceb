#!/usr/bin/env python3
"""Measures the memory that `jitscope cluster` needs for a SavedModel, against the size of its weights on disk.

    cluster_memory.py SAVED_MODEL [--jitscope PATH]

Needs GNU time. Fails unless the peak resident size, less that of `jitscope cluster --help`, is the smaller one.
"""
import argparse
import subprocess
import sys
from pathlib import Path

MEGABYTE = 1e6


def peak_bytes(*command):
    # A child's peak starts from the size of the process that forked it, so GNU time, which is small, does the forking.
    report = subprocess.run(["time", "--format=%M", *command], capture_output=True, check=True, text=True)
    return int(report.stderr.splitlines()[-1]) * 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("saved_model", type=Path)
    parser.add_argument("--jitscope", default="build/release/jitscope")
    options = parser.parse_args()
    weights = sum(shard.stat().st_size for shard in options.saved_model.glob("variables/*.data-*"))
    if not weights:
        parser.error(f"{options.saved_model} has no variables")
    start_up = peak_bytes(options.jitscope, "cluster", "--help")
    needed = peak_bytes(options.jitscope, "cluster", options.saved_model) - start_up
    print(f"weights {weights / MEGABYTE:.1f} MB, start-up {start_up / MEGABYTE:.1f} MB, "
          f"cluster {needed / MEGABYTE:.1f} MB more: {needed / weights:.2f} of the weights")
    return needed >= weights


if __name__ == "__main__":
    sys.exit(main())
