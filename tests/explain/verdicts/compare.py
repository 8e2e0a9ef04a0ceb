"""Compares `jitscope check` with the verdicts that record.py or probe_ops.py kept. It needs no TensorFlow.

    python3 compare.py FOLDER... --jitscope build/release/jitscope [--without-inputs] [--show wrong,unsure,shapes]
"""
import argparse
import collections
import gzip
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

INPUTS = Path(__file__).parent / "inputs"


def check(jitscope: Path, graph: Path, with_inputs: bool = True) -> dict[str, Any]:
    # The variable holds what n does. A graph has it only if the program uses it.
    uses_count = b"\n\x05count\x12\x0bVarHandleOp" in gzip.decompress(graph.read_bytes())
    files = {name: name for name in ("x", "y", "ids", "n")} | ({"count": "n"} if uses_count else {})
    feeds = [f"--feed={name}={INPUTS / file}.npy" for name, file in files.items() if with_inputs]
    run = subprocess.run([jitscope.resolve(), "check", graph, "--json", *feeds], capture_output=True, text=True)
    if run.returncode not in (0, 1):
        sys.exit(f"{graph}: {run.stdout}{run.stderr}")
    return json.loads(run.stdout)


def outcome_of(record: dict[str, Any], answer: dict[str, Any]) -> str:
    if answer["verdict"] == "cannot tell":
        return "cannot tell"
    if (answer["verdict"] == "fails") == bool(record["complaint"]):
        return "equal"
    return "false green light" if record["complaint"] else "false alarm"


def describe(graph: Path, outcome: str, record: dict[str, Any], answer: dict[str, Any]) -> str:
    ours = [finding["message"] for finding in answer["findings"]
            if finding["severity"] == "error" or finding["code"] == "cannot-tell"]
    theirs = record["complaint"].partition("tf2xla conversion")[0][:330] or record.get("results", "compiles")
    traits = " ".join(key for key in ("open_rows", "traced_apart") if record[key])
    return (f"== {graph}: {outcome} {traits}\n{record['source']}\n  TensorFlow: {theirs}\n"
            f"  Jitscope: {ours[0][:300] if ours else answer['result_shapes']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--jitscope", type=Path, required=True)
    parser.add_argument("--without-inputs", action="store_true", help="judge from the file alone, without --feed")
    parser.add_argument("--show", default="", help="print the programs: wrong, unsure, shapes")
    options = parser.parse_args()
    counts: collections.Counter[str] = collections.Counter()
    failing = 0
    for folder in options.folders:
        for record in map(json.loads, (folder / "answers.jsonl").read_text().splitlines()):
            graph = folder / f"{record['name']}.pb.gz"
            answer = check(options.jitscope, graph, not options.without_inputs)
            outcome = outcome_of(record, answer)
            counts[outcome] += 1
            failing += bool(record["complaint"])
            ours = answer["result_shapes"][0]
            has_other_shapes = "?" not in "".join(ours) and record.get("results", ours)[:len(ours)] != ours
            kind = {"equal": "shapes" if has_other_shapes else "", "cannot tell": "unsure"}.get(outcome, "wrong")
            if kind and kind in options.show:
                print(describe(graph, outcome, record, answer))
    total = sum(counts.values())
    print(f"{total} programs, of which {failing} fail in TensorFlow")
    for outcome in "equal", "false green light", "false alarm", "cannot tell":
        print(f"{outcome:18}{counts[outcome]:6}{100 * counts[outcome] / total:7.2f}%")


if __name__ == "__main__":
    main()
