#!/usr/bin/env python3
"""Clusters a folder of graphs with Jitscope and with TensorFlow's own passes, and prints each disagreement.

    compare_with_tensorflow.py JITSCOPE ORACLE FOLDER [--passes mark|all] [--limit N] [--store]

ORACLE is a program whose `batch` command runs TensorFlow's passes. Each NAME.pbtxt.gz has its flags in NAME.json.
With `all`, graphs with XLA_CPU nodes are left out, since the op table lacks that device's ordinary kernels.
--store writes TensorFlow's answer into NAME.json, where the tests read it.
"""
import argparse
import gzip
import json
import subprocess
import sys
from pathlib import Path


def partition(answer):
    return answer.get("error") or sorted(sorted(cluster["nodes"]) for cluster in answer["clusters"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("jitscope", "oracle", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--passes", choices=["mark", "all"], default="mark")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--store", action="store_true")
    options = parser.parse_args()

    graphs = [path for path in sorted(options.folder.glob("*.pbtxt.gz"))
              if options.passes == "mark" or b"XLA_CPU" not in gzip.decompress(path.read_bytes())][:options.limit]
    cases = [path.with_suffix("").with_suffix(".json") for path in graphs]
    flags = [json.loads(path.read_text())["xla_flags"] for path in cases]
    requests = "".join(f"cluster\t{graph}\t--passes\t{options.passes}\t--xla-flags\t{value}\n"
                       for graph, value in zip(graphs, flags))
    answers = subprocess.run([options.oracle, "batch"], input=requests, text=True, stdout=subprocess.PIPE, check=True)

    passes = "mark" if options.passes == "mark" else "clone,scope,mark,decluster"
    differing = 0
    for graph, case, value, line in zip(graphs, cases, flags, answers.stdout.splitlines(), strict=True):
        theirs = partition(json.loads(line))
        if options.store:
            key = "clusters" if options.passes == "mark" else "clusters_after_all_passes"
            case.write_text(json.dumps({**json.loads(case.read_text()), key: theirs}) + "\n")
        command = [options.jitscope, "cluster", graph, "--passes", passes, "--xla-flags", value, "--quick", "--json"]
        if partition(json.loads(subprocess.run(command, capture_output=True).stdout)) != theirs:
            differing += 1
            print(f"{graph.name} differs under '{value}'")
    print(f"{len(graphs) - differing} of {len(graphs)} agree")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
