#!/usr/bin/env python3
"""Measures the memory that `jitscope cluster` needs for a SavedModel, against the size of its weights on disk.

    cluster_memory.py SAVED_MODEL [--jitscope PATH]

Needs GNU time. Fails unless the peak resident size, less that of `jitscope cluster --help`, is the smaller one.
"""
import argparse
import sys
from pathlib import Path

from processes import run


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("saved_model", type=Path)
    parser.add_argument("--jitscope", default="build/release/jitscope")
    options = parser.parse_args()
    weights = sum(shard.stat().st_size for shard in options.saved_model.glob("variables/*.data-*")) / 1e6
    if not weights:
        parser.error(f"{options.saved_model} has no variables")
    start_up = run(options.jitscope, "cluster", "--help").peak_megabytes
    needed = run(options.jitscope, "cluster", options.saved_model).peak_megabytes - start_up
    print(f"weights {weights:.1f} MB, start-up {start_up:.1f} MB, "
          f"cluster {needed:.1f} MB more: {needed / weights:.2f} of the weights")
    return needed >= weights


if __name__ == "__main__":
    sys.exit(main())
