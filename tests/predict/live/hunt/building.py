"""Helpers for the batches. The models are small and their weights random; nothing is downloaded."""
import os

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # For transformers and TensorFlow Probability; `keras` is still Keras 3.

import keras as keras3  # noqa: E402
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
import tensorflow_probability as tfp  # noqa: E402
import tf_keras as keras2  # noqa: E402
import transformers  # noqa: E402
from saving import Saveable, of_function  # noqa: E402

# Loaded once here, and not in each fork.
PRELOADED = (transformers.TFPreTrainedModel, tfp.distributions.Normal)
WORDS = 64
ENCODER = dict(vocab_size=WORDS, hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=48)
VISION = dict(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=48, image_size=16,
              patch_size=4)
TRANSLATOR = dict(vocab_size=WORDS, d_model=32, encoder_layers=1, decoder_layers=1, encoder_attention_heads=2,
                  decoder_attention_heads=2, encoder_ffn_dim=48, decoder_ffn_dim=48, pad_token_id=0, bos_token_id=1,
                  eos_token_id=2, decoder_start_token_id=1)
random = np.random.default_rng(7)


def registry():
    """A batch's table of builders, and the decorator that fills it."""
    builders = {}

    def model(builder):
        def seeded():
            keras2.utils.set_random_seed(7)
            keras3.utils.set_random_seed(7)
            return builder()

        builders[builder.__name__] = seeded
        return builder

    return builders, model


def floats(*shape):
    return random.standard_normal(shape, np.float32)


def ids(*shape, low=3, high=WORDS):
    return random.integers(low, high, shape, np.int32)


def text(length=8):
    tokens = ids(2, length)
    tokens[1, -2:] = 0
    return dict(input_ids=tokens, attention_mask=(tokens > 0).astype(np.int32))


def program(function, owners=(), open_axes=0, **inputs):
    """The first `open_axes` sizes of each input are left open. `function` takes the inputs by name."""
    specs = [tf.TensorSpec([None] * min(open_axes, array.ndim) + list(array.shape[open_axes:]),
                           tf.as_dtype(array.dtype), key) for key, array in inputs.items()]

    def serve(*tensors):
        return {f"out_{i}": each for i, each in enumerate(tf.nest.flatten(function(**dict(zip(inputs, tensors)))))}

    return of_function(owners, serve, specs, inputs, autograph=True)


def hugging_face(class_name, inputs, open_axes=0, **config):
    network = pretrained_class(class_name, inputs, **config)
    return program(lambda **tensors: network(**tensors, training=False)[0], [network], open_axes, **inputs)


def pretrained_class(class_name, inputs, **config):
    kind = getattr(transformers, class_name)
    network = kind(kind.config_class(**config))
    network(**{key: tf.constant(array) for key, array in inputs.items()})
    return network


def exported(keras, network, x):
    """Saved by the library's own method."""
    save = network.export if keras is keras3 else lambda path: network.save(path, save_format="tf")
    return Saveable({network.inputs[0].name.split(":")[0]: x}, save)


def stack(keras, x, layers, fixed_batch=False, shape=None):
    """A chain of layers, or of functions that apply layers."""
    y = source = keras.Input(shape or x.shape[1:], len(x) if fixed_batch else None, dtype=str(x.dtype), name="x")
    for layer in layers:
        y = layer(y)
    return keras.Model(source, y)


def chain(keras, x, *layers, **options):
    return exported(keras, stack(keras, x, layers, **options), x)


def class_loss(y, logits):
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, tf.cast(logits, tf.float32)))


def square_loss(y, result):
    return tf.reduce_mean(tf.square(result - y))


def training(network, optimizer, x, y, loss=class_loss, open_axes=0):
    network(tf.constant(x))
    weights = network.trainable_variables
    optimizer.build(weights)

    def step(x, y):
        with tf.GradientTape() as tape:
            value = loss(y, network(x, training=True))
        optimizer.apply_gradients([pair for pair in zip(tape.gradient(value, weights), weights) if pair[0] is not None])
        return value

    return program(step, [network, optimizer], open_axes, x=x, y=y)
