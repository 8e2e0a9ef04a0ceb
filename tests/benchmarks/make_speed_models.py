#!/usr/bin/env python3
"""Builds full-size models with random weights, for run_speed.py.

    make_speed_models.py tuning|held_out FOLDER [NAME...]

The engine may be profiled and tuned on the first set. The second is only ever timed, so that its figure says what to
expect of a new model. Needs TensorFlow 2.19, tf-keras and transformers 4. Nothing is downloaded.
"""
import argparse
import os
from pathlib import Path

import numpy as np

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
import keras  # noqa: E402
import tensorflow as tf  # noqa: E402
import tf_keras  # noqa: E402

SETS = {"tuning": {}, "held_out": {}}
rng = np.random.default_rng(1)


def member_of(name):
    """A builder returns a function and its inputs."""
    return lambda builder: SETS[name].setdefault(builder.__name__, builder)


def images(*shape):
    return rng.random(shape, np.float32)


def integers(limit, *shape):
    return rng.integers(1, limit, shape, np.int32)


def inference(network, x):
    return lambda x: network(x, training=False), {"x": x}


def decoder(network, tokens):
    network(tokens[:1, :2])
    return lambda x: network(x, use_cache=False, training=False).logits, {"x": tokens}


def training(network, optimizer, x, labels, logits_of=lambda result: result):
    def step(x, labels):
        with tf.GradientTape() as tape:
            logits = logits_of(network(x, training=True))
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        optimizer.apply_gradients(zip(tape.gradient(loss, network.trainable_variables), network.trainable_variables))
        return loss

    network(x[:1])
    optimizer.build(network.trainable_variables)
    return step, {"x": x, "labels": labels}


def with_statistics(network, x):
    """Fits the batch normalisations to the input. Without that, nothing of it reaches the end of a deep network."""
    for layer in network.layers:
        if hasattr(layer, "moving_mean"):
            layer.momentum = 0.0
    network(np.concatenate([x, x[:, ::-1] * 0.5]), training=True)
    return network


@member_of("tuning")
def gpt2():
    import transformers
    return decoder(transformers.TFGPT2LMHeadModel(transformers.GPT2Config()), integers(50000, 1, 64))


@member_of("tuning")
def unet():
    """As Ronneberger et al. drew it, with padding."""
    layers = tf_keras.layers

    def block(x, channels):
        for _ in range(2):
            x = layers.Conv2D(channels, 3, padding="same", activation="relu", kernel_initializer="he_normal")(x)
        return x

    x = source = layers.Input((128, 128, 3))
    skips = []
    for channels in (64, 128, 256, 512):
        skips.append(block(x, channels))
        x = layers.MaxPool2D()(skips[-1])
    x = block(x, 1024)
    for skip in reversed(skips):
        x = block(layers.Concatenate()([skip, layers.Conv2DTranspose(skip.shape[-1], 2, 2)(x)]), skip.shape[-1])
    return inference(tf_keras.Model(source, layers.Conv2D(2, 1)(x)), images(1, 128, 128, 3))


@member_of("tuning")
def gru_language_model():
    layers = tf_keras.layers
    network = tf_keras.Sequential([layers.Input((64,), dtype="int32"), layers.Embedding(256, 256),
                                   layers.GRU(512, return_sequences=True), layers.GRU(512, return_sequences=True),
                                   layers.Dense(256)])
    return inference(network, integers(256, 8, 64))


@member_of("tuning")
def efficientnet_b0():
    x = 255 * images(1, 224, 224, 3)
    return inference(with_statistics(tf_keras.applications.EfficientNetB0(weights=None), x), x)


@member_of("tuning")
def train_resnet18():
    layers = tf_keras.layers

    def normalized(x, channels, size, stride):
        return layers.BatchNormalization()(layers.Conv2D(channels, size, stride, "same", use_bias=False)(x))

    source = layers.Input((32, 32, 3))
    x = layers.ReLU()(normalized(source, 64, 3, 1))
    for channels, stride in ((64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)):
        shortcut = x if stride == 1 else normalized(x, channels, 1, stride)
        x = layers.ReLU()(shortcut + normalized(layers.ReLU()(normalized(x, channels, 3, stride)), channels, 3, 1))
    network = tf_keras.Model(source, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))
    return training(network, tf_keras.optimizers.SGD(1e-4, 0.9), images(8, 32, 32, 3), integers(10, 8))


@member_of("tuning")
def train_transformer():
    layers = keras.layers
    source = layers.Input((64,), dtype="int32")
    x = layers.Embedding(8000, 384)(source)
    for _ in range(4):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(6, 64)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(384)(layers.Dense(1536, "gelu")(x)))
    network = keras.Model(source, layers.Dense(4)(layers.GlobalAveragePooling1D()(x)))
    return training(network, keras.optimizers.Adam(1e-5), integers(8000, 4, 64), integers(4, 4))


@member_of("held_out")
def opt_125m():
    import transformers
    return decoder(transformers.TFOPTForCausalLM(transformers.OPTConfig()), integers(50000, 2, 24))


@member_of("held_out")
def residual_unet():
    """With batch normalisation, strided convolutions and bilinear upsampling."""
    layers = keras.layers

    def block(x, channels, stride=1):
        shortcut = layers.Conv2D(channels, 1, stride)(x)
        for step in (stride, 1):
            x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(channels, 3, step, "same")(x)))
        return x + shortcut

    source = layers.Input((192, 192, 3))
    skips = [block(source, 32)]
    for channels in (64, 128, 256, 512):
        skips.append(block(skips[-1], channels, 2))
    x = skips.pop()
    for skip in reversed(skips):
        x = block(layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear")(x), skip]), skip.shape[-1])
    given = images(1, 192, 192, 3)
    return inference(with_statistics(keras.Model(source, layers.Conv2D(21, 1, activation="softmax")(x)), given), given)


@member_of("held_out")
def bidirectional_gru():
    layers = keras.layers
    network = keras.Sequential([layers.Input((100,), dtype="int32"), layers.Embedding(20000, 300),
                                layers.Bidirectional(layers.GRU(256, return_sequences=True)),
                                layers.Bidirectional(layers.GRU(256)), layers.Dense(5)])
    return inference(network, integers(20000, 16, 100))


@member_of("held_out")
def efficientnet_v2_b1():
    x = 255 * images(1, 240, 240, 3)
    return inference(with_statistics(keras.applications.EfficientNetV2B1(weights=None), x), x)


@member_of("held_out")
def train_distilbert():
    import transformers
    config = transformers.DistilBertConfig(dropout=0, attention_dropout=0, seq_classif_dropout=0)
    return training(transformers.TFDistilBertForSequenceClassification(config), tf_keras.optimizers.Adam(1e-6),
                    integers(30000, 4, 32), integers(2, 4), lambda result: result.logits)


def save(folder, function, inputs):
    specs = [tf.TensorSpec(value.shape, value.dtype, key) for key, value in inputs.items()]
    root = tf.Module()
    root.serve = tf.function(lambda *values: {"y": function(*values)}, input_signature=specs, autograph=False)
    signature = root.serve.get_concrete_function()
    root.state = list(signature.variables)
    tf.saved_model.save(root, str(folder / "saved_model"), signature,
                        tf.saved_model.SaveOptions(experimental_custom_gradients=False))
    (folder / "inputs").mkdir(exist_ok=True)
    for key, value in inputs.items():
        np.save(folder / "inputs" / key, value)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    for name in options.names or SETS[options.set]:
        keras.utils.set_random_seed(1)
        tf_keras.utils.set_random_seed(1)
        save(options.folder / name, *SETS[options.set][name]())
        print(name, flush=True)


if __name__ == "__main__":
    main()
