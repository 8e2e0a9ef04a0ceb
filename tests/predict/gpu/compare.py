#!/usr/bin/env python3
"""Compares Jitscope's predictions with what record.py wrote, and prints a Markdown table.

    compare.py FOLDER [NAME...] [--jitscope PATH]

A run is right when it has TensorFlow's number of clusters, 99% pair agreement and 80% of the names. It is exact when
both sides have the same compute ops in the same clusters. Fails unless every run is right at both stages.
"""
import argparse
import gzip
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from runs import RUNS

PLUMBING = {"Const", "Identity", "NoOp", "_Arg", "_Retval", "ReadVariableOp"}
PASSES = {"marked": "lower,optimize,clone,scope,mark", "final": "lower,optimize,clone,scope,mark,decluster"}


def plain(name):
    """Inlining and cloning draw their numbers from counters that the whole graph shares."""
    return re.sub(r"(?<=/)(clone)?_\d+(?=/|$)", r"\1_", name)


def live_nodes(dump):
    """(name, op, cluster or None) for each node."""
    for body in re.findall(r"^node \{\n(.*?)^\}", gzip.decompress(dump.read_bytes()).decode(), re.M | re.S):
        name, op = re.match(r'  name: "(.*)"\n  op: "(.*)"', body).groups()
        cluster = re.search(r'key: "_XlaCluster"\s+value \{\s+s: "(.*)"', body)
        yield plain(name), op, cluster and cluster[1]


def predict(jitscope, model, run, stage):
    """The cluster of each node, or None, and the number of clusters."""
    command = [jitscope, "cluster", model, "--target", "gpu", "--no-onednn", "--loader", run.loader, "--json",
               "--passes", PASSES[stage], "--xla-flags", run.flags, *["--mixed-precision"] * run.mixed_precision]
    answer = json.loads(subprocess.run(command, capture_output=True).stdout or "{}")
    if "clusters" not in answer:
        return {}, 0
    clustered = {plain(node): cluster["name"] for cluster in answer["clusters"] for node in cluster["nodes"]}
    return dict.fromkeys(map(plain, answer["unclustered"])) | clustered, len(answer["clusters"])


def count_pairs(keys):
    return sum(size * (size - 1) // 2 for size in Counter(keys).values())


def pair_agreement(clusters):
    """Of the pairs of ops that share a cluster on either side, the part that does on both."""
    common = count_pairs(both for both in clusters if None not in both)
    either = sum(count_pairs(both[side] for both in clusters if both[side]) for side in (0, 1)) - common
    return common / either if either else 1.0


def judge(predicted, ours, live):
    """Whether it is right, whether it is exact, and a cell for the table."""
    ops = [(name, cluster) for name, op, cluster in live if op not in PLUMBING]
    shared = [(predicted[name], cluster) for name, cluster in ops if name in predicted]
    theirs = len({cluster for *_, cluster in live} - {None})
    agreement, found = pair_agreement(shared), len(shared) / max(len(ops), 1)
    # The answer names no ops, so a node that only we have counts unless it is one of the rewrites' own constants.
    extra = [name for name in predicted.keys() - {name for name, *_ in live}
             if not re.search(r"clone_$|PermConst|ReshapeConst|DataFormat|^Func/|^ConstantFolding|^GroupCross", name)]
    is_right = ours == theirs and agreement >= 0.99 and found >= 0.8
    is_exact = is_right and agreement == found == 1 and not extra and all((a is None) == (b is None) for a, b in shared)
    verdict = "exact" if is_exact else "right" if is_right else "WRONG"
    return is_right, is_exact, f"{verdict}: {ours} and {theirs} clusters, {agreement:.1%} pairs, {found:.1%} names"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    options = parser.parse_intermixed_args()
    print("| Model | Run | After marking | After declustering |\n|---|---|---|---|")
    verdicts = {stage: [] for stage in PASSES}
    for marked in sorted(options.folder.glob("*/*.marked.pbtxt.gz")):
        folder, run = marked.parent, marked.name.split(".")[0]
        if options.names and folder.name not in options.names:
            continue
        model = next(folder.glob("saved_model*"))
        for stage, results in verdicts.items():
            live = list(live_nodes(folder / f"{run}.{stage}.pbtxt.gz"))
            results.append(judge(*predict(options.jitscope, model, RUNS[run], stage), live))
        print(f"| {folder.name} | {run} | {verdicts['marked'][-1][2]} | {verdicts['final'][-1][2]} |", flush=True)
    for stage, results in verdicts.items():
        right, exact = (sum(result[column] for result in results) for column in (0, 1))
        print(f"\n{stage}: {right} of {len(results)} runs are right, {exact} exact.", end="")
    print()
    return not all(results and all(result[0] for result in results) for results in verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
