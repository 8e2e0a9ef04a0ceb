#!/usr/bin/env python3
"""Compares Jitscope's predictions with the live runs that record.py wrote, and prints a Markdown table.

    compare.py FOLDER [--jitscope PATH]

Fails unless every run has the live number of clusters and 99% pair agreement.
"""
import argparse
import gzip
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

PLUMBING = {"Const", "Identity", "NoOp", "_Arg", "_Retval", "ReadVariableOp"}


def live_nodes(dump):
    """(name, op, cluster or None) for each node."""
    for body in re.findall(r"^node \{\n(.*?)^\}", gzip.decompress(dump.read_bytes()).decode(), re.M | re.S):
        cluster = re.search(r'key: "_XlaCluster"\s+value \{\s+s: "(.*)"', body)
        yield (*re.match(r'  name: "(.*)"\n  op: "(.*)"', body).groups(), cluster and cluster[1])


def predict(jitscope, model, loader, *variants):
    """The cluster of each node, or None. A dump is taken before declustering, so that pass is left out."""
    command = [jitscope, "cluster", model, "--loader", loader, "--passes", "lower,optimize,clone,scope,mark", "--json",
               "--xla-flags", "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit", *(f"--{name}" for name in variants)]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    clustered = {node: cluster["name"] for cluster in answer["clusters"] for node in cluster["nodes"]}
    return dict.fromkeys(answer["unclustered"]) | clustered


def count_pairs(keys):
    return sum(size * (size - 1) // 2 for size in Counter(keys).values())


def pair_agreement(clusters):
    """Of the pairs of ops that share a cluster on either side, the part that does on both."""
    common = count_pairs(both for both in clusters if None not in both)
    either = sum(count_pairs(both[side] for both in clusters if both[side]) for side in (0, 1)) - common
    return common / either if either else 1.0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jitscope", default="build/release/jitscope")
    options = parser.parse_args()
    print("| Model | Run | Compute ops | Names found | Clusters, predicted and live | Pair agreement |")
    print("|---|---|--:|--:|--:|--:|")
    verdicts = []
    for dump in sorted(options.folder.glob("*/*.pbtxt.gz")):
        run = dump.name.split(".")[0].split("_")
        predicted = predict(options.jitscope, dump.with_name("saved_model.pb.gz"), *run)
        live = list(live_nodes(dump))
        ops = [(name, cluster) for name, op, cluster in live if op not in PLUMBING]
        shared = [(predicted[name], cluster) for name, cluster in ops if name in predicted]
        ours, theirs = len(set(predicted.values()) - {None}), len({cluster for *_, cluster in live} - {None})
        agreement = pair_agreement(shared)
        verdicts.append(ours == theirs and agreement >= 0.99)
        print(f"| {dump.parent.name} | {', '.join(run)} | {len(ops)} | {len(shared) / len(ops):.1%} "
              f"| {ours}, {theirs} | {agreement:.1%} |")
    print(f"\n{sum(verdicts)} of {len(verdicts)} runs agree.")
    return not (verdicts and all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
