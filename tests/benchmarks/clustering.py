#!/usr/bin/env python3
"""Times the clustering pass beside TensorFlow's own, and checks that both give the same clusters.

    clustering.py [--jitscope PATH] ORACLE GRAPH...

ORACLE is a program whose `cluster` command runs TensorFlow's pass and prints its time. Each figure is the best of three
runs. Use an idle machine. Exits with 1 unless every graph is clustered alike and at least ten times faster.
"""
import argparse
import json
import subprocess
import sys
from pathlib import Path

FLAGS = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit"
RUNS = 3


def answer(*command):
    return json.loads(subprocess.run([*command, "--xla-flags", FLAGS], stdout=subprocess.PIPE, check=True).stdout)


def partition(result):
    return {frozenset(cluster["nodes"]) for cluster in result["clusters"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("oracle")
    parser.add_argument("graphs", nargs="+", type=Path, metavar="GRAPH")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    options = parser.parse_args()
    holds = True
    for graph in options.graphs:
        theirs = answer(options.oracle, "cluster", graph, "--repeat", str(RUNS))
        command = [options.jitscope, "cluster", graph, "--passes", "mark", "--quick", "--json"]
        runs = [answer(*command) for _ in range(RUNS)]
        ours = min(run["pass_seconds"] for run in runs)
        agrees = partition(runs[0]) == partition(theirs)
        ratio = theirs["pass_seconds"] / ours
        holds = holds and agrees and ratio >= 10
        print(f"{graph.name:40} TensorFlow {1000 * theirs['pass_seconds']:8.1f} ms   Jitscope {1000 * ours:7.1f} ms   "
              f"{ratio:6.1f}x{'' if agrees else '   the clusters differ'}", flush=True)
    return not holds


if __name__ == "__main__":
    sys.exit(main())
