#!/usr/bin/env python3
"""Times clustering beside TensorFlow's own, and checks that both give the same clusters.

    clustering.py pass ORACLE GRAPH... [--times N]   the pass and reading: N times as fast (10), in less memory
    clustering.py whole ORACLE GRAPH... [--times N]  preparing and the pass: N times as fast (20) as TensorFlow's pass
                                                     alone. Of the first prediction's time, a stroke takes at most
                                                     0.9 and a change of colour 0.1; that needs benchmark_stroke
                                                     beside the program
    clustering.py growth ORACLE SMALL LARGE...       pairs of graphs, the second with ten times the nodes: at most
                                                     15 times the time and 12 times the memory
    clustering.py process PYTHON SAVED_MODEL         from the file to clusters, whole processes: 20 times as fast

ORACLE is a program whose `cluster` command runs TensorFlow's pass and prints its clusters and times. PYTHON has
TensorFlow. Times are the best of --runs. Needs GNU time and an idle machine. Exits with 1 on a missed target.
"""
import argparse
import sys
import tempfile
from pathlib import Path

from processes import AUTO_CLUSTERING, run

# Compiling waits until a later call, so TensorFlow does no more than it needs to choose the clusters.
LIVE_FLAGS = f"{AUTO_CLUSTERING} --tf_xla_clustering_debug --tf_xla_always_defer_compilation"
CALL_ONCE = """
import sys
import tensorflow as tf
model = tf.saved_model.load(sys.argv[1])
function = model.signatures["serving_default"]
specs = function.structured_input_signature[1]
function(**{name: tf.zeros([size or 1 for size in spec.shape], spec.dtype) for name, spec in specs.items()})
"""
PASS_ONLY = ("--passes", "mark")
ALL_PASSES = ("--passes", "lower,optimize,clone,scope,mark,decluster", "--no-onednn")
MOST_FOR_STROKE = 0.9
MOST_FOR_COLOUR = 0.1


def cluster(options, graph, *more):
    return run(options.jitscope, "cluster", graph, "--xla-flags", AUTO_CLUSTERING, "--quick", "--json", *more)


def ask_oracle(options, graph, repeat):
    return run(options.peer, "cluster", graph, "--xla-flags", AUTO_CLUSTERING, "--repeat", repeat, limit=options.limit)


def report(name, figures, holds, agrees):
    verdict = {True: "same clusters", False: "THE CLUSTERS DIFFER", None: "no answer from TensorFlow"}[agrees]
    print(f"{name:38} {figures}   {verdict}{'' if holds else '   MISSES ITS TARGET'}", flush=True)
    return holds and agrees is not False


def time_pass(options):
    for graph in options.paths:
        theirs = ask_oracle(options, graph, options.runs)
        if theirs is None:
            yield report(graph.name, "", False, None)
            continue
        runs = [cluster(options, graph, *PASS_ONLY) for _ in range(options.runs)]
        passing, reading = (min(each.answer[key] for each in runs) for key in ("pass_seconds", "read_seconds"))
        their_passing = theirs.answer["pass_seconds"]
        their_reading = theirs.answer["read_seconds"] + theirs.answer["import_seconds"]
        figures = (f"pass {1000 * their_passing:7.1f} / {1000 * passing:5.1f} ms = {their_passing / passing:5.1f}   "
                   f"reading {1000 * their_reading:6.0f} / {1000 * reading:4.0f} ms = {their_reading / reading:4.1f}   "
                   f"peak {theirs.peak_megabytes:4.0f} / {runs[0].peak_megabytes:3.0f} MB")
        holds = their_passing >= (options.times or 10) * passing and runs[0].peak_megabytes < theirs.peak_megabytes
        yield report(graph.name, figures, holds, runs[0].partition == theirs.partition)


def time_whole(options):
    for graph in options.paths:
        # The two take turns, so that a slow spell of the machine hits both.
        turns = [(ask_oracle(options, graph, 1), cluster(options, graph, *ALL_PASSES).answer)
                 for _ in range(options.runs)]
        asked, answers = zip(*turns)
        if None in asked:
            yield report(graph.name, "", False, None)
            continue
        theirs = min(asked, key=lambda each: each.answer["pass_seconds"])
        their_passing = theirs.answer["pass_seconds"]
        whole = min(answer["prepare_seconds"] + answer["pass_seconds"] for answer in answers)
        edits = [run(Path(options.jitscope).with_name("benchmark_stroke"), graph).answer for _ in range(options.runs)]
        # All three from one process, the one with the median ratio, since the machine's speed changes between them.
        typical = sorted(edits, key=lambda each: each["stroke_seconds"] / each["first_seconds"])[len(edits) // 2]
        first, stroke, colour = (typical[f"{key}_seconds"] for key in ("first", "stroke", "colour"))
        figures = (f"whole {1000 * their_passing:7.1f} / {1000 * whole:5.1f} ms = {their_passing / whole:5.1f}   "
                   f"stroke {1000 * stroke:5.1f} / {1000 * first:5.1f} ms = {stroke / first:4.2f}   "
                   f"colour {1000 * colour:4.1f} ms = {colour / first:4.2f}")
        holds = (their_passing >= (options.times or 20) * whole and stroke <= MOST_FOR_STROKE * first
                 and colour <= MOST_FOR_COLOUR * first)
        # The oracle runs no Grappler, so only the pass alone can be compared with it.
        yield report(graph.name, figures, holds, cluster(options, graph, *PASS_ONLY).partition == theirs.partition)


def growth_of(options, pair, more):
    """The figures of both sizes. Their runs take turns, so that a slow spell of the machine hits both."""
    figures = [{}, {}]
    for _ in range(options.runs):
        for best, graph in zip(figures, pair):
            result = cluster(options, graph, *more)
            found = {"process": result.seconds, "user": result.user_seconds, "MB": result.peak_megabytes}
            if more:
                found["pass"] = result.answer["pass_seconds"]
            best.update({key: min(value, best.get(key, value)) for key, value in found.items()})
    return figures


def time_growth(options):
    for pair in zip(options.paths[::2], options.paths[1::2], strict=True):
        for label, more in ("mark", PASS_ONLY), ("all passes", ()):
            small, large = growth_of(options, pair, more)
            figures = "   ".join(f"{key} {small[key]:.3g} to {large[key]:.4g} = {large[key] / small[key]:.1f}"
                                 for key in small)
            holds = all(large[key] <= (12 if key == "MB" else 15) * small[key] for key in small)
            print(f"{pair[1].name + ', ' + label:38} {figures}{'' if holds else '   MISSES ITS TARGET'}", flush=True)
            yield holds
        for graph in pair if options.limit > 0 else ():
            theirs = ask_oracle(options, graph, 1)
            figures = f"TensorFlow's pass {theirs.answer['pass_seconds']:.3g} s" if theirs else ""
            yield report(graph.name, figures, True,
                         theirs and theirs.partition == cluster(options, graph, *PASS_ONLY).partition)


def time_process(options):
    for model in options.paths:
        def call_once(**more):
            return run(options.peer, "-c", CALL_ONCE, model, TF_XLA_FLAGS=LIVE_FLAGS, TF_ENABLE_ONEDNN_OPTS="0", **more)

        # Writing dumps is slow, so the run that gives the clusters is not one of those that are timed.
        with tempfile.TemporaryDirectory() as dumps:
            call_once(TF_DUMP_GRAPH_PREFIX=dumps)
            marked = Path(dumps).glob("mark_for_compilation_[0-9]*.pbtxt")
            after = max(marked, key=lambda path: path.stat().st_size)
            changes = run(options.jitscope, "diff", model, after, "--json").answer
        theirs = min(call_once().seconds for _ in range(options.runs))
        ours = min(run(options.jitscope, "cluster", model, "--json").seconds for _ in range(options.runs))
        agrees = changes["common_ops"] > 0 and not (changes["moved"] or changes["split"] or changes["joined"])
        figures = f"process {theirs:.2f} / {ours:.3f} s = {theirs / ours:.1f}"
        yield report(model.name, figures, theirs >= 20 * ours, agrees)


def main():
    kinds = {"pass": time_pass, "whole": time_whole, "growth": time_growth, "process": time_process}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("peer", metavar="ORACLE_OR_PYTHON")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--times", type=float)
    parser.add_argument("--limit", type=float, default=120, help="seconds for the oracle; with 0, growth does not ask")
    options = parser.parse_args()
    if options.kind == "growth" and len(options.paths) % 2 != 0:
        parser.error("growth takes pairs of graphs")
    return not all(list(kinds[options.kind](options)))


if __name__ == "__main__":
    sys.exit(main())
