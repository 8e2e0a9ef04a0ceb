"""Saves the models of models.py and records how TensorFlow clusters each under both loaders.

    python record.py FOLDER [NAME...]

Needs TensorFlow 2.19. Writes FOLDER/NAME/saved_model and, beside it, TensorFlow's own dump of the clustered graph as
function.pbtxt.gz and session.pbtxt.gz. With TF_ENABLE_ONEDNN_OPTS=1 their names end in _onednn. The folder `recorded`
holds copies of such .gz files.
"""
import contextlib
import gzip
import os
import re
import sys
import tempfile
from pathlib import Path

# Deferring compilation saves time; it takes effect after the clusters are chosen.
os.environ["TF_XLA_FLAGS"] = ("--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_clustering_debug "
                              "--tf_xla_always_defer_compilation")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import keras  # noqa: E402
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from models import BUILDERS  # noqa: E402


def write_packed(path, content):
    path.write_bytes(gzip.compress(content, mtime=0))


def save(name, path):
    keras.backend.clear_session()
    keras.utils.set_random_seed(1)
    owners, function, signature = BUILDERS[name]()
    root = tf.Module()
    root.state = [each if isinstance(each, tf.Variable) else [v.value for v in each.variables] for each in owners]
    root.serve = tf.function(function, input_signature=signature, autograph=False)
    tf.saved_model.save(root, str(path), root.serve.get_concrete_function(),
                        tf.saved_model.SaveOptions(experimental_custom_gradients=False))
    write_packed(path.with_name("saved_model.pb.gz"), (path / "saved_model.pb").read_bytes())


def ones(shape, dtype):
    return np.ones([size or 2 for size in tf.TensorShape(shape)], tf.as_dtype(dtype).as_numpy_dtype)


def capture(run, destination):
    """Keeps the largest graph that TensorFlow clusters during `run`."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TF_DUMP_GRAPH_PREFIX"] = folder
        # With oneDNN, TensorFlow makes some fusions that it then has no kernel for. The dump is written by then.
        with contextlib.suppress(tf.errors.UnimplementedError):
            run()
        del os.environ["TF_DUMP_GRAPH_PREFIX"]
        dumps = [path.read_text() for path in Path(folder).glob("mark_for_compilation*") if "annot" not in path.name]
    largest = max(dumps, key=lambda text: text.count("\nnode {"))
    write_packed(destination, re.sub(r"^(debug_info|library) \{\n.*?^\}\n", "", largest, flags=re.M | re.S).encode())


def record_function(path, destination):
    loaded = tf.saved_model.load(str(path))
    function = loaded.signatures["serving_default"]
    inputs = {key: tf.constant(ones(spec.shape, spec.dtype))
              for key, spec in function.structured_input_signature[1].items()}
    capture(lambda: function(**inputs), destination)


def record_session(path, destination):
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(path)).signature_def["serving_default"]
        feeds = {tensor.name: ones(tensor.tensor_shape, tensor.dtype) for tensor in signature.inputs.values()}
        capture(lambda: session.run([tensor.name for tensor in signature.outputs.values()], feeds), destination)


def main(folder, *names):
    suffix = "_onednn" if os.environ["TF_ENABLE_ONEDNN_OPTS"] == "1" else ""
    for name in names or BUILDERS:
        path = Path(folder, name, "saved_model")
        if not path.exists():
            save(name, path)
        record_function(path, path.with_name(f"function{suffix}.pbtxt.gz"))
        record_session(path, path.with_name(f"session{suffix}.pbtxt.gz"))
        print(name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
