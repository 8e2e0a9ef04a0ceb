"""Small independent computations, each of which meets or just misses one of Grappler's rewrites.

Each takes a [2, 4, 4, 4] image and a [4, 4] matrix.
"""
import keras
import numpy as np
import tensorflow as tf

ACTIVATIONS = {
    "none": lambda x: x, "relu": tf.nn.relu, "relu6": tf.nn.relu6, "elu": tf.nn.elu, "leaky": tf.nn.leaky_relu,
    "tanh": tf.tanh, "sigmoid": tf.sigmoid, "selu": tf.nn.selu, "swish": lambda x: x * tf.sigmoid(x),
    "mish": lambda x: x * tf.tanh(tf.nn.softplus(x)), "gelu": tf.nn.gelu, "keras_gelu": keras.ops.gelu,
    "gelu_tanh": lambda x: tf.nn.gelu(x, True), "hard_swish": lambda x: x * tf.nn.relu6(x + 3.0) * (1 / 6),
    "gelu_erf": lambda x: 0.5 * x * (1.0 + tf.math.erf(x / 1.4142135623730951)),
}


def fusions(weight):
    """`weight(*shape)` gives a new variable."""
    def batch_norm(x):
        return tf.compat.v1.nn.fused_batch_norm(x, *(weight(4) for _ in range(4)), is_training=False)[0]

    def normalized(x, axes, *shape):
        mean, variance = tf.nn.moments(x, axes, keepdims=True)
        return tf.nn.batch_normalization(x, mean, variance, weight(*shape), weight(*shape), 1e-3)

    contractions = {
        "matmul": lambda image, matrix: tf.matmul(matrix, weight(4, 4)),
        "conv": lambda image, matrix: tf.nn.conv2d(image, weight(1, 1, 4, 4), 1, "SAME"),
        "conv3d": lambda image, matrix: tf.nn.conv3d(image[None], weight(1, 1, 1, 4, 4), [1] * 5, "SAME"),
        "depthwise": lambda image, matrix: tf.nn.depthwise_conv2d(image, weight(1, 1, 4, 1), [1] * 4, "SAME"),
        "batch": lambda image, matrix: tf.matmul(image, weight(2, 4, 4, 4)),
    }
    tails = {
        "alone": lambda x: x, "bias": lambda x: tf.nn.bias_add(x, weight(4)), "add": lambda x: x + weight(4),
        "radd": lambda x: weight(4) + x, "row": lambda x: x + weight(*[1] * (x.shape.rank - 1), 4),
        "full": lambda x: x + weight(*x.shape), "skip": lambda x: tf.nn.bias_add(x, weight(4)) + weight(*x.shape),
        "addn": lambda x: tf.add_n([weight(*x.shape), tf.nn.bias_add(x, weight(4))]), "scale": lambda x: x * 0.3,
        "scale_add": lambda x: x * 0.3 + weight(*x.shape), "norm": lambda x: batch_norm(x) if len(x.shape) == 4 else x,
    }
    found = {}
    for first, contract in contractions.items():
        for second, tail in tails.items():
            for third, activate in ACTIVATIONS.items():
                # With oneDNN, TensorFlow 2.19.1 spoils these and then runs the whole graph without Grappler.
                if second in ("skip", "addn") and (first == "depthwise" or (first == "matmul" and third != "none")):
                    continue
                if second == "bias" or third in ("none", "relu") or (first in ("matmul", "conv") and second in (
                        "alone", "add", "skip", "norm")):
                    found[f"{first}_{second}_{third}"] = (
                        lambda *inputs, f=contract, g=tail, h=activate: h(g(f(*inputs))))
    for name, activate in ACTIVATIONS.items():
        found[name] = lambda image, matrix, h=activate: h(image * weight(4))
    return found | {
        "batch_norm_relu": lambda image, matrix: tf.nn.relu(batch_norm(image)),
        "layer_norm": lambda image, matrix: normalized(image * weight(4), [3], 4),
        "layer_norm_matrix": lambda image, matrix: normalized(matrix * weight(4), [1], 4),
        "instance_norm": lambda image, matrix: normalized(image * weight(4), [1, 2], 1, 1, 1, 4),
        "padded_conv": lambda image, matrix: tf.nn.conv2d(
            tf.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]]), weight(3, 3, 4, 4), 1, "VALID"),
        "max_leaky": lambda image, matrix: (lambda x: tf.maximum(x * 0.2, x))(image * weight(4)),
    }


def simplifications(weight):
    """`weight(*shape)` gives a new variable."""
    def frozen(*shape):
        return tf.constant(np.random.default_rng(shape).uniform(1, 2, shape), tf.float32)

    @tf.custom_gradient
    def custom(x):
        return tf.exp(x), lambda gradient: gradient

    def function(**attributes):
        return tf.function(lambda x: tf.exp(x * 3.0) + x, autograph=False, experimental_attributes=attributes)

    def convolved(x):
        return tf.nn.conv2d(tf.reshape(x, [1, 2, 2, 4]), frozen(1, 1, 4, 4), 1, "SAME")

    def batch_norm(x):
        return tf.compat.v1.nn.fused_batch_norm(x, *[frozen(4)] * 4, is_training=False)[0]

    patterns = {
        "times_one": lambda x: x * 1.0, "plus_zero": lambda x: 0.0 + x, "times_zero": lambda x: x * 0.0,
        "broadcast": lambda x: x * tf.ones([2, 4, 4]), "zero_minus": lambda x: 0.0 - x, "one_over": lambda x: 1.0 / x,
        "divide": lambda x: x / 3.0, "constants": lambda x: (x * 2.0) * 3.0, "sub_add": lambda x: 2.0 - (x + 3.0),
        "add_sub": lambda x: (x - 3.0) + 2.0, "div_mul": lambda x: (2.0 / x) * 3.0,
        "sub_leaf": lambda x: (x - weight(4, 4)) + 2.0, "sums": lambda x: x + weight(4, 4) + weight(4, 4),
        "mixed_sums": lambda x: x + weight(4) + weight(4, 4) + weight(4) + weight(),
        "products": lambda x: x * weight(4) * weight() * weight(4, 4), "twice": lambda x: x + x,
        "square": lambda x: x * x, "power_two": lambda x: x ** 2.0, "power_three": lambda x: x ** 3.0,
        "power_half": lambda x: x ** 0.5, "power_one": lambda x: x ** 1.0, "power_inverse": lambda x: x ** -1.0,
        "unary": lambda x: tf.tanh(tf.exp(tf.abs(x))), "negated_twice": lambda x: -(-x),
        "add_negated": lambda x: x + (-weight(4)), "sub_negated": lambda x: x - (-weight(4)),
        "over_sqrt": lambda x: x / tf.sqrt(weight(4)), "log1p": lambda x: tf.math.log(1.0 + x),
        "expm1": lambda x: tf.exp(x) - 1.0, "squared_difference": lambda x: tf.square(x - weight(4)),
        "log_softmax": lambda x: tf.math.log(tf.nn.softmax(x)), "argmax": lambda x: tf.argmax(tf.sigmoid(x)),
        "max_monotonic": lambda x: tf.reduce_max(tf.exp(x), 0),
        "pool_relu": lambda x: tf.nn.max_pool2d(tf.nn.relu(tf.reshape(x, [1, 2, 2, 4])), 2, 2, "SAME"),
        "not_less": lambda x: tf.cast(tf.logical_not(tf.equal(x, 2.0)), tf.float32),
        "transposed": lambda x: tf.matmul(tf.transpose(x), weight(4, 4)),
        "transposed_twice": lambda x: tf.transpose(tf.transpose(x)), "same_order": lambda x: tf.transpose(x, [0, 1]),
        "reshaped_twice": lambda x: tf.reshape(tf.reshape(x, [16]), [2, 8]),
        "reshaped_around": lambda x: tf.reshape(tf.exp(tf.reshape(x, [16])), [2, 8]),
        "same_shape": lambda x: tf.reshape(x, [4, 4]), "whole_slice": lambda x: tf.slice(x, [0, 0], [4, -1]),
        "whole_strided": lambda x: x[:, :], "ellipsis": lambda x: x[..., :4], "tile": lambda x: tf.tile(x, [1, 1]),
        "pad": lambda x: tf.pad(x, [[0, 0], [0, 0]]), "squeeze": tf.squeeze, "stack": lambda x: tf.stack([x]),
        "split": lambda x: tf.raw_ops.Split(axis=0, value=x, num_split=1)[0],
        "no_axes": lambda x: tf.reduce_sum(x, []), "unit_axis": lambda x: tf.reduce_mean(x[None], 0, True),
        "same_type": lambda x: tf.raw_ops.Cast(x=x, DstT=tf.float32),
        "cast_first": lambda x: tf.reshape(tf.cast(tf.cast(x, tf.int8), tf.float32), [16]),
        "large_fill": lambda x: x[0, 0] * tf.fill([300, 300], 2.0), "zeros_like": lambda x: tf.zeros_like(x) * 2.0,
        "large_tile": lambda x: x[0, 0] * tf.tile(frozen(3, 3), [100, 100]),
        "unstack": lambda x: x * tf.unstack(frozen(2, 4))[1], "size": lambda x: tf.size(x, tf.int32) + tf.rank(x),
        "shapes": lambda x: tf.reshape(x, tf.shape_n([x, weight(2, 8)])[1]),
        "select": lambda x: tf.where(tf.constant(True), x, weight(4, 4)),
        "nested_concat": lambda x: tf.concat([tf.concat([x, weight(4, 4)], 0), weight(4, 4)], 0),
        "known_branch": lambda x: tf.cond(tf.constant(1) < 2, lambda: tf.exp(x) * x, lambda: tf.sin(x) + x),
        "known_case": lambda x: tf.switch_case(tf.constant(1), [lambda: tf.exp(x) * x, lambda: tf.sin(x) + x]),
        "custom_gradient": custom, "not_inlined": function(_noinline=True),
        "implementation": function(api_implements="a"), "scaled_conv": lambda x: convolved(x) * frozen(4),
        "batch_norm": lambda x: batch_norm(tf.reshape(x, [1, 2, 2, 4])),
        "conv_norm": lambda x: tf.nn.relu(batch_norm(convolved(x))),
        "biases": lambda x: tf.nn.bias_add(tf.nn.bias_add(x, frozen(4)), 2 * frozen(4)),
    }
    return {name: lambda image, matrix, f=pattern: f(tf.matmul(matrix, weight(4, 4)))
            for name, pattern in patterns.items()}
