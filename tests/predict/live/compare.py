#!/usr/bin/env python3
"""Compares Jitscope's predictions with the live runs that record.py and record_gpu.py wrote, as a Markdown table.

    compare.py FOLDER... [--jitscope PATH]

A run is right when, both as marked and as declustered, it has the live number of clusters in the entry and in the
functions that stay whole, 80% of the live names and 99% pair agreement. On a GPU only the entry is recorded.
It is exact when it also has every live compute op, by name, in the same cluster. Fails unless every run is right.
"""
import argparse
import gzip
import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from runs import RUNS

PLUMBING = {"Const", "Identity", "NoOp", "_Arg", "_Retval", "ReadVariableOp"}
PASSES = {"": "lower,optimize,clone,scope,mark", ".final": "lower,optimize,clone,scope,mark,decluster"}


def plain(name):
    """Inlining and cloning draw their numbers from counters that the whole graph shares."""
    return re.sub(r"(?<=/)(clone)?_\d+(?=/|$)", r"\1_", name)


def live_nodes(dump):
    """(name, op, cluster or None) for each node."""
    for body in re.findall(r"^node \{\n(.*?)^\}", gzip.decompress(dump.read_bytes()).decode(), re.M | re.S):
        cluster = re.search(r'key: "_XlaCluster"\s+value \{\s+s: "(.*)"', body)
        yield (*re.match(r'  name: "(.*)"\n  op: "(.*)"', body).groups(), cluster and cluster[1])


def count_clusters(nodes):
    return len({cluster for *_, cluster in nodes} - {None})


def predict(jitscope, model, run, passes):
    command = [jitscope, "cluster", model, "--passes", passes, "--json", *RUNS[run].options()]
    return json.loads(subprocess.run(command, capture_output=True).stdout or "{}")


def count_pairs(keys):
    return sum(size * (size - 1) // 2 for size in Counter(keys).values())


def pair_agreement(clusters):
    """Of the pairs of ops that share a cluster on either side, the part that does on both."""
    common = count_pairs(both for both in clusters if None not in both)
    either = sum(count_pairs(both[side] for both in clusters if both[side]) for side in (0, 1)) - common
    return common / either if either else 1.0


@dataclass
class Score:
    names: float
    predicted: tuple
    live: tuple
    agreement: float
    same_ops_compiled: bool

    def is_right(self):
        return self.predicted == self.live and self.names >= 0.8 and self.agreement >= 0.99

    def is_exact(self):
        return self.is_right() and self.names == self.agreement == 1 and self.same_ops_compiled

    def __str__(self):
        counts = (f"{entry}+{inside}" if inside else str(entry) for entry, inside in (self.predicted, self.live))
        return f"{self.names:.1%} | {', '.join(counts)} | {self.agreement:.1%}"


def score(jitscope, folder, run, stage):
    answer = predict(jitscope, next(folder.glob("saved_model*")), run, PASSES[stage])
    live = list(live_nodes(folder / f"{run}{stage}.pbtxt.gz"))
    inside = [path for path in folder.glob(f"{run}.in_*.pbtxt.gz") if (".final" in path.name) == bool(stage)]
    clusters = answer.get("clusters", [])
    predicted = dict.fromkeys(answer.get("unclustered", [])) | {
        node: cluster["name"] for cluster in clusters for node in cluster["nodes"]}
    # A name counts as it is, or else apart from its numbers.
    predicted = {plain(name): cluster for name, cluster in predicted.items()} | predicted
    ops = [(name, cluster) for name, op, cluster in live if op not in PLUMBING]
    if any(name not in predicted for name, _ in ops if name != plain(name)):
        ops = [(plain(name), cluster) for name, cluster in ops]
    shared = [(predicted[name], cluster) for name, cluster in ops if name in predicted]
    in_functions = answer.get("function_clusters", []) if RUNS[run].target == "cpu" else []
    return Score(len(shared) / max(len(ops), 1), (len(clusters), len(in_functions)),
                 (count_clusters(live), sum(count_clusters(live_nodes(path)) for path in inside)),
                 pair_agreement(shared), all((ours is None) == (theirs is None) for ours, theirs in shared))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    options = parser.parse_args()
    print("| Model | Run | Names found | Clusters, predicted and live | Pair agreement "
          "| Declustered: names | Clusters | Pair agreement | Verdict |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    verdicts = {}
    for dump in sorted(path for folder in options.folders for path in folder.glob("*/*.final.pbtxt.gz")):
        run = dump.name.removesuffix(".final.pbtxt.gz")
        if ".in_" not in run:
            scores = [score(options.jitscope, dump.parent, run, stage) for stage in PASSES]
            verdict = ("exact" if all(map(Score.is_exact, scores)) else
                       "right" if all(map(Score.is_right, scores)) else "WRONG")
            verdicts.setdefault(run, Counter())[verdict] += 1
            print(f"| {dump.parent.name} | {run} | {scores[0]} | {scores[1]} | {verdict} |", flush=True)
    print()
    for run, counts in verdicts.items():
        print(f"{run}: {counts['right'] + counts['exact']} of {counts.total()} are right, {counts['exact']} exact.")
    return not verdicts or any(counts["WRONG"] for counts in verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
