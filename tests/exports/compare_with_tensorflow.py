"""Checks that an export without edits equals its input, as TensorFlow's own message classes read the two.

    PYTHON_WITH_TENSORFLOW compare_with_tensorflow.py JITSCOPE MODEL...

Every model is written in its own format, and as a binary and a text GraphDef.
"""
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

v1 = tf.compat.v1


def read(path, kind):
    if path.is_dir():
        path = next(path.glob("saved_model.pb*"))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return text_format.Parse(data, kind()) if ".pbtxt" in path.suffixes else kind.FromString(data)


def first_logged_graph(path):
    for event in v1.train.summary_iterator(str(path)):
        if event.graph_def:
            return v1.GraphDef.FromString(event.graph_def)
        for value in event.summary.value:
            if value.metadata.plugin_data.plugin_name.startswith("graph_run_metadata"):
                return v1.RunMetadata.FromString(value.tensor.string_val[0]).function_graphs[0].pre_optimization_graph


def expected_exports(path, form):
    if form == "saved_model":
        whole = read(path, SavedModel)
        exports = {"out": whole, "out.meta": whole.meta_graphs[0]}
    else:
        exports = {"out.meta": read(path, v1.MetaGraphDef)} if form == "metagraph" else {}
    graph = (exports["out.meta"].graph_def if exports else
             first_logged_graph(path) if form == "events" else read(path, v1.GraphDef))
    return {**exports, "out.pb": graph, "out.pbtxt": graph}


def main(program, *models):
    def run(*arguments):
        return json.loads(subprocess.run([program, *arguments, "--json"], capture_output=True, check=True).stdout)

    failures = 0
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            form = run("info", model)["format"].removesuffix("_text")
            for name, expected in expected_exports(Path(model), form).items():
                run("export", model, "-o", Path(folder, name))
                if read(Path(folder, name), type(expected)) != expected:
                    failures += 1
                    print(f"{model}: {name} differs")
    print(f"{len(models)} models, {failures} exports differ")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
