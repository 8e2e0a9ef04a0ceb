#!/usr/bin/env python3
"""Writes tests/runtime/fixtures with TensorFlow 2.19 and NumPy: small models, their results, and array files.

Name fixtures as arguments to write only those.
"""
import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
import tensorflow as tf

FIXTURES = Path(__file__).resolve().parent / "fixtures"
STEPS = 3


def save_steps(folder, step):
    """Stores each output of each step as NAME_STEP."""
    np.savez(folder / "expected.npz", **{f"{name}_{k}": value for k in range(STEPS) for name, value in step().items()})


def write_tf2_model(folder):
    """Variables that a step changes, a table read from an asset, a must-compile call, and a loop."""
    Path("words.txt").write_text("red\ngreen\nblue\n")
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1), 3)
    module.embedding = tf.Variable(np.arange(8, dtype=np.float32).reshape(4, 2) / 8)
    module.total = tf.Variable([0.5, -0.5])

    @tf.function(jit_compile=True, autograph=False)
    def squash(x):
        return tf.tanh(x * 2, name="squashed")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")], autograph=False)
    def serve(words):
        ids = module.table.lookup(words)
        rows = squash(tf.gather(module.embedding, ids))
        sums = tf.scan(lambda a, b: a + b, rows)
        return {"ids": ids, "total": module.total.assign_add(sums[-1]).read_value()}

    tf.saved_model.save(module, str(folder), signatures=serve)
    (folder / "fingerprint.pb").unlink()
    words = np.array([b"blue", b"pink", b"red"])
    np.save(folder / "words.npy", words)
    loaded = tf.saved_model.load(str(folder))
    save_steps(folder, lambda: loaded.signatures["serving_default"](tf.constant(words)))


def write_keras_model(folder):
    """Keras 3 layers inside a tf.Module, whose saver fills copies of their variables, beside a plain variable."""
    tf.keras.utils.set_random_seed(1)
    module = tf.Module()
    module.layers = [tf.keras.layers.Dense(2, bias_initializer="random_normal") for _ in range(2)]
    module.again = module.layers[0]
    module.scale = tf.Variable(2.0)
    for layer in module.layers:
        layer.build([None, 2])

    @tf.function(input_signature=[tf.TensorSpec([None, 2], tf.float32, "x")], autograph=False)
    def serve(x):
        hidden = module.layers[1](module.layers[0](x)) * module.scale
        module.again.bias.assign_add(tf.reduce_mean(hidden, 0))
        return {"hidden": hidden, "y": module.again(hidden)}

    tf.saved_model.save(module, str(folder), signatures=serve)
    (folder / "fingerprint.pb").unlink()
    value = np.linspace(-1, 2, 6, dtype=np.float32).reshape(3, 2)
    np.save(folder / "x.npy", value)
    loaded = tf.saved_model.load(str(folder))
    save_steps(folder, lambda: loaded.signatures["serving_default"](tf.constant(value)))


def write_tf1_model(folder):
    """A checkpoint with a partitioned variable, old-style variables and a seeded random op."""
    v1 = tf.compat.v1
    folder.mkdir()
    with tf.Graph().as_default(), v1.Session() as session:
        v1.set_random_seed(1)
        x = v1.placeholder(tf.float32, [None, 4], "x")
        w = v1.get_variable("w", [4, 2], partitioner=v1.fixed_size_partitioner(2), use_resource=False)
        calls = v1.Variable(10, name="calls", use_resource=False)
        fetches = {"y": tf.add(tf.matmul(x, w), v1.random_normal([2]), name="y"),
                   "count": tf.identity(v1.assign_add(calls, 1), "count")}
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(folder / "model"), write_state=False, strip_default_attrs=True)
        value = np.linspace(-1, 1, 12, dtype=np.float32).reshape(3, 4)
        np.save(folder / "x.npy", value)
        save_steps(folder, lambda: session.run(fetches, {x: value}))


def write_arrays():
    counting = np.arange(24).reshape(2, 3, 4)
    np.savez_compressed(
        FIXTURES / "arrays.npz", plain=counting.astype("<f4"), big_endian=counting.astype(">f8"),
        fortran=np.asfortranarray(counting.astype("<i2")), fortran_big_endian=np.asfortranarray(counting.astype(">i8")),
        half=counting.astype(">f2"), bfloat16=counting.astype(ml_dtypes.bfloat16), unsigned=counting.astype("u1"),
        complex=np.array([1 + 2j, 3 - 4j], ">c8"), truth=np.array([True, False]), scalar=np.float32(2.5),
        empty=np.zeros((0, 3), np.int32), bytes=np.array([b"a", b"", b"x\0yz"]),
        unicode=np.asfortranarray(np.array([["é", "日本"], ["😀", "a"]], ">U3")))
    np.save(FIXTURES / "objects.npy", np.array([{}], object))
    np.save(FIXTURES / "python_strings.npy", np.array([[b"a\0", b"b", b""], [b"b", "é", b"\0" * 300]], object).T)
    np.save(FIXTURES / "records.npy", np.zeros(2, [("a", "f4")]))


def main():
    models = {"tf2": write_tf2_model, "tf1": write_tf1_model, "keras": write_keras_model}
    FIXTURES.mkdir(exist_ok=True)
    for name in sys.argv[1:] or [*models, "arrays"]:
        if name == "arrays":
            write_arrays()
        else:
            write = models[name]
            shutil.rmtree(FIXTURES / name, ignore_errors=True)
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                write(FIXTURES / name)


if __name__ == "__main__":
    main()
