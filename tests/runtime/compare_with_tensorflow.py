#!/usr/bin/env python3
"""Runs whole models in TensorFlow and in Jitscope, and compares their outputs.

    compare_with_tensorflow.py [--jitscope PATH] [--jit WAY] [--public DIR] [--keep DIR] [NAME...]

The Keras models are built here with random weights. --public names a folder that holds half_plus_two_pbtxt,
kws_ds_cnn_s.pb, kws_lstm_s.pb and mtcnn.pb. --keep stores TensorFlow's side, so that a second run needs none of it.
"""
import argparse
import functools
import io
import json
import os
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np

os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0")
TOLERANCE = 1e-4


def store(folder, model, options, feeds, outputs):
    for i, (name, value) in enumerate(feeds.items()):
        path = folder / (f"input{i}.bin" if isinstance(value, bytes) else f"input{i}.npy")
        path.write_bytes(value) if isinstance(value, bytes) else np.save(path, value)
        options += ["--feed", f"{name}={path}"]
    np.savez(folder / "expected.npz", **outputs)
    (folder / "arguments.json").write_text(json.dumps([str(model), *options]))


def frozen_case(path, feeds, fetches, folder):
    import tensorflow as tf
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(path.read_bytes()), name="")
        outputs = session.run({name: name + ":0" for name in fetches}, {k + ":0": v for k, v in feeds.items()})
    store(folder, path, [word for name in fetches for word in ("--fetch", name)], feeds, outputs)


def saved_model_case(path, signature, feeds, folder):
    import tensorflow as tf
    loaded = tf.saved_model.load(str(path))
    outputs = loaded.signatures[signature](**{name: tf.constant(value) for name, value in feeds.items()})
    store(folder, path, ["--signature", signature], feeds, outputs)


def public_cases(public):
    random = np.random.default_rng(1)
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(random.integers(-9000, 9000, 16000, np.int16).tobytes())
    photo = np.kron(random.uniform(0, 255, (12, 16, 3)), np.ones((8, 8, 1))).astype(np.float32)
    faces = {"input": photo, "min_size": np.float32(20), "factor": np.float32(0.7),
             "thresholds": np.float32([0.01, 0.0001, 0.00001])}
    half = public / "half_plus_two_pbtxt"

    def examples(folder):
        import tensorflow as tf
        features = [{"x": tf.train.Feature(float_list=tf.train.FloatList(value=[x]))} for x in (1.1, -7.3)]
        records = [tf.train.Example(features=tf.train.Features(feature=f)).SerializeToString() for f in features]
        saved_model_case(half, "regress_x_to_y", {"inputs": np.array(records)}, folder)

    partial = functools.partial
    return {
        "half_plus_two": partial(saved_model_case, half, "serving_default", {"x": np.float32([[1], [5]])}),
        "half_plus_two_examples": examples,
        **{name: partial(frozen_case, public / f"{name}.pb", {"wav_data": sound.getvalue()}, ["labels_softmax", "Mfcc"])
           for name in ("kws_ds_cnn_s", "kws_lstm_s")},
        "mtcnn": partial(frozen_case, public / "mtcnn.pb", faces, ["prob", "landmarks", "box"]),
    }


def unet(keras, x):
    layers = keras.layers
    skip = layers.GroupNormalization(4)(layers.Conv2D(8, 3, padding="same", activation="elu")(x))
    low = layers.SeparableConv2D(16, 3, padding="same", dilation_rate=2, activation="swish")(layers.MaxPool2D()(skip))
    up = layers.Conv2DTranspose(8, 3, strides=2, padding="same")(low)
    joined = layers.Concatenate()([skip, up, layers.UpSampling2D(interpolation="bilinear")(low)])
    return layers.Conv2D(3, 1, activation="softmax")(layers.PReLU()(joined))


def recurrent(keras, x):
    layers = keras.layers
    y = layers.Bidirectional(layers.GRU(12, return_sequences=True))(layers.Embedding(50, 16, mask_zero=True)(x))
    return layers.Dense(5)(layers.SimpleRNN(8)(y))


def decoder(keras, x):
    layers = keras.layers
    y = layers.Embedding(50, 32)(x)
    y = layers.LayerNormalization()(y + layers.MultiHeadAttention(4, 8)(y, y, use_causal_mask=True))
    return layers.Dense(50)(layers.LayerNormalization()(y + layers.Dense(32)(layers.Dense(64, "gelu")(y))))


def video(keras, x):
    layers = keras.layers
    y = layers.MaxPool3D((1, 2, 2))(layers.BatchNormalization()(layers.Conv3D(4, 3, padding="same")(x)))
    return layers.Dense(3)(layers.GlobalAveragePooling2D()(layers.ConvLSTM2D(4, 3)(layers.LeakyReLU()(y))))


def wavenet(keras, x):
    layers = keras.layers
    y = layers.Conv1D(8, 1)(x)
    for rate in (1, 2, 4):
        gates = [
            layers.Conv1D(8, 2, padding="causal", dilation_rate=rate, activation=a)(y) for a in ("tanh", "sigmoid")
        ]
        y = y + gates[0] * gates[1]
    return layers.Dense(4)(layers.Flatten()(layers.AveragePooling1D(4)(y)))


def mobilenet_v3(keras, x):
    return keras.applications.MobileNetV3Small(input_shape=x.shape[1:], weights=None, include_top=False)(x)


def efficientnet_b0(keras, x):
    return keras.applications.EfficientNetB0(input_shape=x.shape[1:], weights=None, include_top=False)(x)


def keras_case(build, shape, dtype, folder):
    import keras
    import tensorflow as tf
    keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    value = (random.integers(0, 50, shape) if dtype == "int32" else random.normal(size=shape)).astype(dtype)
    x = keras.Input(shape[1:], dtype=dtype)
    model = keras.Model(x, build(keras, x))
    # With their initial statistics, deep networks give outputs that hardly depend on the input.
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(value, training=True)
    module = tf.Module()
    module.kept = [variable.value for variable in model.variables]
    serve = tf.function(lambda x: {"y": model(x)}, input_signature=[tf.TensorSpec([None, *shape[1:]], dtype, "x")])
    tf.saved_model.save(module, str(folder / "model"), signatures=serve)
    store(folder, folder / "model", [], {"x": value}, serve(value))


def keras_cases():
    return {build.__name__: functools.partial(keras_case, build, shape, dtype) for build, shape, dtype in [
        (unet, (2, 32, 32, 3), "float32"), (recurrent, (3, 20), "int32"), (decoder, (2, 16), "int32"),
        (video, (2, 4, 12, 12, 1), "float32"), (wavenet, (2, 64, 2), "float32"),
        (mobilenet_v3, (4, 96, 96, 3), "float32"), (efficientnet_b0, (4, 96, 96, 3), "float32")]}


def compare(jitscope, way, folder):
    """Whether every output agrees, and a line on them. An error counts relative to the largest expected value."""
    arguments = json.loads((folder / "arguments.json").read_text())
    command = [jitscope, "run", *arguments, "--jit", way, "--out", folder / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return False, done.stderr.strip()
    errors = {}
    for name, expected in np.load(folder / "expected.npz").items():
        got = np.load(folder / "out" / f"{name}.npy")
        if (got.shape, got.dtype) != (expected.shape, expected.dtype) or not got.size:
            return False, f"{name}: {got.dtype} {got.shape}, expected {expected.dtype} {expected.shape} and not empty"
        errors[f"{name} {list(got.shape)}"] = np.abs(got - expected).max() / np.abs(expected).max()
    return all(e <= TOLERANCE for e in errors.values()), ", ".join(f"{k} {e:.0e}" for k, e in errors.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--jitscope", default="build/release/jitscope")
    parser.add_argument("--jit", default="off")
    parser.add_argument("--public", type=Path)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    cases = {**(public_cases(options.public.resolve()) if options.public else {}), **keras_cases()}
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names or cases:
            folder = (options.keep or Path(scratch)).resolve() / name
            if not (folder / "arguments.json").exists():
                folder.mkdir(parents=True, exist_ok=True)
                cases[name](folder)
            agrees, line = compare(options.jitscope, options.jit, folder)
            print(f"{'ok    ' if agrees else 'FAILED'} {name}: {line}", flush=True)
            failed += not agrees
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
