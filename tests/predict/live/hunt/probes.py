"""Small programs that each settle one rule of Grappler. They are no part of the blind figure."""
from hunt.building import floats, ids, program, registry, tf

BUILDERS, model = registry()


def side_by_side(patterns, owners=(), open_axes=0, **inputs):
    def serve(**tensors):
        results = []
        for name, pattern in patterns.items():
            with tf.name_scope(name):
                # Each gets inputs of its own, so that no two share a node.
                own = {key: tf.sin(value + len(results)) if value.dtype.is_floating else value + len(results)
                       for key, value in tensors.items()}
                results.append([tf.cast(each, tf.float32) - 7 for each in tf.nest.flatten(pattern(**own))])
        return results

    return program(serve, owners, open_axes, **inputs)


def normalized(x, axes, scale, offset):
    return tf.nn.batch_normalization(x, *tf.nn.moments(x, axes, keepdims=True), offset, scale, 1e-3)


@model
def onednn_layers():
    scale, offset = tf.Variable(floats(4)), tf.Variable(floats(4))
    return side_by_side({
        "constant_layer": lambda x, mask: normalized(x[0], [2], floats(4), floats(4)),
        "constant_layer_of_rank_4": lambda x, mask: normalized(x, [3], floats(4), floats(4)),
        "variable_layer": lambda x, mask: normalized(x[0], [2], scale, offset),
        "instance": lambda x, mask: normalized(x, [1, 2], floats(4), floats(4)),
        "instance_relu": lambda x, mask: tf.nn.relu(normalized(x, [1, 2], floats(4), floats(4))),
        "variable_instance": lambda x, mask: normalized(x, [1, 2], scale, offset),
        "scaled_after": lambda x, mask: tf.matmul(x, x, transpose_b=True) * 0.5 + mask,
        "scaled_before": lambda x, mask: mask + tf.matmul(x * 0.5, x),
        "scaled_right": lambda x, mask: mask + tf.matmul(x, x * 0.5),
        "mask_for_each_head": lambda x, mask: tf.matmul(x, x) * 0.5 + x,
        "no_mask": lambda x, mask: tf.matmul(x, x) * 0.5,
        "leaky": lambda x, mask: (lambda y: tf.maximum(y, y * 0.2))(x),
    }, [scale, offset], x=floats(2, 3, 4, 4), mask=floats(2, 1, 4, 4))


@model
def rare_identities():
    return side_by_side({
        "hoist_concat": lambda x, n: tf.concat([tf.exp(x), tf.exp(x * x)], 0),
        "hoist_split": lambda x, n: [tf.tanh(part) * (i + 2) for i, part in enumerate(tf.split(x, 2, 1))],
        "element_of_pack": lambda x, n: tf.stack([x, x * x])[1],
        "row_of_pack": lambda x, n: tf.stack([x, x * x])[:1],
        "constants_in_concat": lambda x, n: tf.concat([x, floats(1, 4), floats(2, 4)], 0),
        "constants_in_sum": lambda x, n: tf.add_n([tf.reduce_sum(x, 0), floats(4), floats(4)]),
        "size": lambda x, n: tf.reduce_prod(tf.shape(x)),
        "all_axes": lambda x, n: tf.reduce_sum(x, n[:2] * 0 + tf.range(tf.rank(x)) + n[0] - n[0]),
        "quotients": lambda x, n: 3.0 * (x / tf.exp(x)),
        "integer_zero": lambda x, n: n * 0,
        "or_true": lambda x, n: tf.logical_or(x[0] > 0, True),
        "reverse_one": lambda x, n: tf.reverse(x[:, :1], [1]),
        "one_element": lambda x, n: tf.reduce_sum(tf.reshape(x[0, 0], [1, 1]), 0),
        "packed_shape": lambda x, n: tf.reshape(tf.exp(x[:, None] * x), tf.stack([tf.shape(x)[0], tf.shape(x)[0], 4])),
        "own_shape": lambda x, n: (lambda y: tf.reshape(y, tf.shape(y)))(x[:, None] * x),
        "repeated_stack": lambda x, n: tf.stack([tf.stack([x[0]] * 2)] * 3),
        "tile_by_ones": lambda x, n: x[0][:, None] * tf.ones([1, 3]),
        "two_biases": lambda x, n: tf.nn.bias_add(tf.nn.bias_add(x, floats(4)), floats(4)),
        "bias_and_constant": lambda x, n: tf.nn.bias_add(x, floats(4)) + floats(4),
        "upsampling": lambda x, n: tf.reshape(tf.tile(tf.reshape(x[:2], [1, 2, 1, 2, 1, 2]), [1, 1, 2, 1, 2, 1]),
                                              [1, 4, 4, 2]),
    }, open_axes=1, x=floats(3, 4), n=ids(3))


@model
def whole_calls():
    weights = tf.Variable(floats(4, 4))

    def whole(body):
        return tf.function(body, experimental_attributes={"_noinline": True})

    def chain(x):
        return tf.sin(tf.cos(x * 2) + 1) * x

    return side_by_side({
        "text": lambda x: whole(lambda y: chain(tf.strings.to_number(tf.strings.as_string(chain(y)))))(x),
        "variable": lambda x: whole(lambda y: chain(y @ weights))(x),
    }, [weights], x=floats(2, 4))


@model
def whole_control_flow():
    """For --session. Loaded as functions, these calls are in clusters, and run by themselves only once."""
    def whole(body):
        return tf.function(body, experimental_attributes={"_noinline": True})

    def recur(x, kernel, bias):
        def step(i, state):
            return i + 1, tf.tanh(tf.exp(tf.nn.bias_add(state @ kernel, bias) + 2) * x - 1)
        return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]

    def branch(x):
        return tf.cond(x[0, 0] > 0, lambda: tf.sin(tf.cos(x * 2) + 1) * x, lambda: tf.exp(x))

    return side_by_side({
        "loop": lambda x: whole(recur)(x, x * 2, x[0]),
        "branch": lambda x: whole(branch)(x),
        "nested": lambda x: whole(lambda y: tf.abs(tf.function(branch)(y * 3 - 1)) + y)(x),
    }, x=floats(4, 4))
