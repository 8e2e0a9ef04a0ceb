"""Small graphs that each show some rules of placement, layout, fusion or mixed precision. They are no blind test."""
import tensorflow as tf
from gpu.building import registry, spec, weights

BUILDERS, model = registry()


def each_after(convolve, kernel, shape, followers):
    """Every follower stands between two convolutions of its own, so that no rewrite joins them."""
    kernels = {name: weights(*kernel) for name in followers}

    def run(x, other):
        # Without a gradient in float32, the channels would stay last.
        outputs = {"spread": tf.nn.conv2d_transpose(other, kernels_2d, [2, 4, 4, 4], 1)}
        return outputs | {name: follow(convolve(x, kernels[name])) for name, follow in followers.items()}

    kernels_2d = weights(3, 3, 4, 4)
    return [kernels, kernels_2d], run, [spec("x", shape), spec("other", [2, 4, 4, 4])]


def convolve_image(x, kernel):
    return tf.nn.conv2d(x, kernel, 1, "VALID")


def followers(rank):
    spatial = list(range(1, rank - 1))
    return {
        "unary": tf.nn.softplus, "unknown": tf.nn.softsign, "scalar": lambda x: x * 3.0,
        "vector": lambda x: x - [1.0, 2.0, 3.0, 4.0], "matrix": lambda x: x * tf.constant([[1.0, 2.0, 3.0, 4.0]]),
        "sum": lambda x: tf.add_n([x, tf.sin(x), tf.cos(x)]), "concat": lambda x: tf.concat([x, tf.exp(x)], -1),
        "pad": lambda x: tf.pad(x, [[0, 0], [1, 2]] + [[0, 1]] * (rank - 2)),
        "tile": lambda x: tf.tile(x, [1, 2] + [1] * (rank - 2)), "reverse": lambda x: tf.reverse(x, [1]),
        "mean": lambda x: tf.tanh(tf.reduce_mean(x, spatial)), "row": lambda x: tf.reduce_sum(x, [1]),
        "kept": lambda x: tf.reduce_max(x, 1, keepdims=True), "channels": lambda x: tf.reduce_min(x, [-1]),
        "squeeze": lambda x: tf.squeeze(tf.reduce_max(x, spatial, keepdims=True), spatial),
        "slice": lambda x: tf.slice(x, [0] * (rank - 1) + [1], [-1] * (rank - 1) + [2]),
        "strided": lambda x: x[(slice(None), slice(1, None)) + (slice(None),) * (rank - 2)],
        "short": lambda x: x[:, 1:],
        "split": lambda x: tf.multiply(*tf.split(x, 2, -1)), "splits": lambda x: tf.multiply(*tf.split(x, [1, 3], -1)),
        "select": lambda x: tf.where(x > 0.5, x, tf.exp(x)), "fill": lambda x: tf.fill(tf.shape(x), 2.0),
        "gradient": lambda x: tf.raw_ops.TanhGrad(y=x, dy=tf.exp(x)),
        "pool": lambda x: tf.nn.max_pool(x, 2, 2, "VALID"), "average": lambda x: tf.nn.avg_pool(x, 2, 2, "VALID"),
        "branch": lambda x: tf.cond(tf.reduce_sum(x) > 0, lambda: tf.sin(x), lambda: tf.cos(x)),
    }


@model
def image_layouts():
    return each_after(convolve_image, (3, 3, 4, 4), [None, 8, 6, 4], followers(4))


@model
def volume_layouts():
    return each_after(lambda x, kernel: tf.nn.conv3d(x, kernel, [1] * 5, "VALID"), (3, 3, 3, 4, 4), [None, 8, 6, 4, 4],
                      followers(5))


@model
def looping_layout():
    def repeat(x):
        return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.tanh(tf.nn.max_pool(y, 2, 1, "SAME"))),
                             (0, x))[1]

    return each_after(convolve_image, (3, 3, 4, 4), [2, 8, 6, 4], {"loop": repeat})


@model
def gpu_fusions():
    kernels = {}

    def fuse(x):
        outputs = {}
        for dtype in (tf.float32, tf.float16, tf.bfloat16, tf.float64):
            y = tf.cast(x, dtype)
            for name, size, activation in cases:
                kernel, bias, statistic = kernels[name]
                z = tf.nn.conv2d(y, tf.cast(kernel, dtype), 1, "SAME")
                outputs[f"{name}_{dtype.name}"] = tf.exp(activation(tf.nn.bias_add(z, tf.cast(bias, dtype))))
            if dtype != tf.float64:
                for is_training in (False, True):
                    z = tf.compat.v1.nn.fused_batch_norm(y, *[statistic] * 4, is_training=is_training)[0]
                    outputs[f"norm_{is_training}_{dtype.name}"] = tf.nn.relu(z + y)
            product = tf.reshape(y, [-1, 8]) @ tf.cast(kernel[0, 0], dtype)
            outputs[f"product_{dtype.name}"] = tf.nn.relu(tf.nn.bias_add(product, tf.cast(bias, dtype)))
        return outputs

    cases = [("relu", (3, 3), tf.nn.relu), ("point", (1, 1), tf.nn.relu), ("row", (1, 3), tf.nn.relu),
             ("elu", (3, 3), tf.nn.elu), ("none", (3, 3), tf.identity)]
    kernels.update({name: (weights(*size, 8, 8), weights(8), weights(8)) for name, size, _ in cases})
    return [kernels], fuse, [spec("x", [2, 4, 4, 8])]


@model
def placements():
    count, table, head = tf.Variable(0), weights(8, 4), weights(4, 4)

    def serve(ids, words):
        with tf.device("/CPU:0"):
            rows = tf.gather(table, ids) * 2.0
        texts = tf.map_fn(lambda word: word + "s", words)
        h = tf.tanh(rows @ head) + tf.cast(count.assign_add(1) + tf.size(texts), tf.float32)
        big = tf.image.resize(h[None, :, :, None], [8, 8], "bicubic")
        return {"out": tf.exp(big * 0.5 + 1.0), "size": tf.shape(big) * 2, "pairs": ids[None] @ ids[:, None] + 1}

    return [count, table, head], serve, [spec("ids", [None], tf.int32), spec("words", [None], tf.string)]


@model
def cudnn_saved_on_gpu():
    lift, head, lstm, gru = weights(3, 4), weights(4, 2), weights(160), weights(120)

    def step(x, lengths):
        with tf.GradientTape() as tape:
            h, start = tf.tanh(x @ lift), tf.zeros([1, 2, 4])
            h = tf.raw_ops.CudnnRNN(input=h, input_h=start, input_c=start, params=lstm * 0.5)[0]
            h = tf.raw_ops.CudnnRNNV3(input=tf.nn.relu(h), input_h=start, input_c=0.0, params=gru, rnn_mode="gru",
                                      sequence_lengths=tf.minimum(lengths, 5))[0]
            loss = tf.reduce_mean(tf.square(tf.reshape(h, [tf.shape(h)[0] * 2, 4]) @ head))
        for variable, gradient in zip((lift, head, lstm, gru), tape.gradient(loss, [lift, head, lstm, gru])):
            variable.assign_sub(0.1 * gradient)
        return {"loss": loss}

    return [lift, head, lstm, gru], step, [spec("x", [5, 2, 3]), spec("lengths", [2], tf.int32)]
