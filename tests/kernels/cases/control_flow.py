"""What the executor does itself: branches, loops, calls and SymbolicGradient."""
import contextlib

import tensorflow as tf

from recorder import raw, some

v1 = tf.compat.v1


@contextlib.contextmanager
def frames():
    """Switch and Merge nodes in place of If and While."""
    v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


def shaped(c, *shape, **limits):
    return tf.ensure_shape(c.resolve(some(*shape, **limits)), shape)


def with_gradients(y, *xs):
    return [y, [tf.convert_to_tensor(g) for g in tf.gradients(y, xs)]]


def branches(c):
    x = shaped(c, 3)
    picked = [
        tf.cond(tf.constant(p), lambda: tf.sin(x) * x, lambda: tf.cond(x[0] > 0, lambda: -x, lambda: x * x))
        for p in (True, False)
    ]
    return with_gradients(tf.add_n(picked), x)


def choices(c):
    x = shaped(c, 2)
    return [tf.switch_case(tf.constant(i), [lambda: x + 1, lambda: x * 2, lambda: -x]) for i in (0, 1, 7, -1)]


def nested_loops(c):
    x, w = shaped(c, 2, 2, low=-1, high=1), shaped(c, 2, 2, low=-1, high=1)

    def outer(i, y):
        y = tf.while_loop(lambda j, _: j < i, lambda j, z: (j + 1, tf.tanh(z @ w)), [0, y])[1]
        return i + 1, tf.cond(i % 2 > 0, lambda: y * x, lambda: y + x)

    return with_gradients(tf.while_loop(lambda i, _: i < 4, outer, [0, x])[1], x, w)


def scanning(c):
    x = shaped(c, 4, 2)
    return with_gradients(tf.scan(lambda a, b: tf.sin(a) + b, x), x)


def choice_gradients(c):
    x = shaped(c, 2)
    branches = [lambda: tf.sin(x) * x, lambda: tf.gather(x, [1, 1]), lambda: tf.ones(2)]
    return with_gradients(tf.add_n([tf.switch_case(tf.constant(i), branches) for i in range(3)]), x)


def recurrence(c):
    """A loop that looks up rows, branches, and fills an array that grows."""
    table = shaped(c, 3, 2, low=-1, high=1)

    def step(i, state, outputs):
        state = tf.cond(i > 0, lambda: tf.tanh(state * tf.gather(table, i % 3)), lambda: state + table[2])
        return i + 1, state, outputs.write(i, state)

    outputs = tf.TensorArray(c.dtype, 0, dynamic_size=True, element_shape=[2])
    return with_gradients(tf.while_loop(lambda i, *_: i < 4, step, [0, table[0], outputs])[2].concat(), table)


def second_gradients(c):
    x = shaped(c, 3, low=-1, high=1)
    y = tf.while_loop(lambda i, _: i < 3, lambda i, z: (i + 1, tf.cond(i > 0, lambda: tf.sin(z) * x, lambda: z * z)),
                      [0, x])[1]
    return with_gradients(tf.square(tf.gradients(tf.map_fn(tf.tanh, y), x)[0]), x)


def cases(s):
    s.graph("functional_second_gradients", slack=16)(second_gradients)
    for build in (branches, choices, nested_loops, scanning, choice_gradients, recurrence):
        s.graph(f"functional_{build.__name__}", slack=16)(build)
        with frames():
            s.graph(f"frames_{build.__name__}", slack=16)(build)

    @s.graph("PartitionedCall")
    def _(c):
        inner = tf.function(lambda a, b: (a * b, a - b), autograph=False)
        x = shaped(c, 2)
        return with_gradients(tf.function(lambda a: tf.add(*inner(a, tf.exp(a))), autograph=False)(x), x)

    gradients(s)


def gradients(s):
    def differentiate(name, function, *shapes, low=-2, high=2):
        def build(c, is_symbolic):
            xs = [shaped(c, *shape, low=low, high=high) for shape in shapes]
            traced = tf.function(function, autograph=False).get_concrete_function(*xs)
            dy = shaped(c, *traced.outputs[0].shape)
            if not is_symbolic:
                return [
                    tf.convert_to_tensor(g) for g in tf.gradients(function(*xs), xs, dy, unconnected_gradients="zero")
                ]
            traced.add_to_graph()
            f = v1.NameAttrList(name=traced.name)
            return raw("SymbolicGradient", [*xs, dy], Tout=[c.dtype] * len(xs), f=f)

        s.graph("SymbolicGradient_" + name, slack=16, like=lambda c: build(c, False))(lambda c: build(c, True))

    def each_of(*ops):
        return lambda *xs: tf.stack([raw(op, *xs) for op in ops])

    differentiate(
        "unary",
        each_of("Neg", "Abs", "Square", "Exp", "Expm1", "Sin", "Cos", "Sinh", "Cosh", "Atan", "Asinh", "Erf", "Tanh",
                "Sigmoid", "Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign", "Softmax", "LogSoftmax",
                "StopGradient", "Sign"), (2, 3))
    differentiate("fractions",
                  each_of("Log", "Log1p", "Sqrt", "Rsqrt", "Reciprocal", "Tan", "Asin", "Acos", "Atanh"), (3, ),
                  low=0.25,
                  high=0.75)
    differentiate("binary",
                  each_of("AddV2", "Sub", "Mul", "RealDiv", "DivNoNan", "Pow", "Maximum", "Minimum",
                          "SquaredDifference"), (2, 1), (3, ),
                  low=0.5)
    differentiate("reductions",
                  lambda x: tf.stack([raw(op, x, [0, -1]) for op in ("Sum", "Mean", "Max", "Min")]) * tf.nn.l2_loss(x),
                  (2, 3, 2))
    differentiate(
        "products", lambda a, b: tf.add_n(
            [tf.matmul(a, b, *flips) for flips in ((False, False), (True, False), (False, True), (True, True))]),
        (2, 2), (2, 2))
    differentiate("batch_product", lambda a, b: tf.matmul(a, b, adjoint_b=True), (2, 2, 3), (4, 3))
    differentiate(
        "convolution", lambda x, w, b: tf.nn.avg_pool2d(
            tf.nn.max_pool2d(tf.nn.bias_add(tf.nn.conv2d(x, w, 1, "SAME"), b), 2, 1, "VALID"), 2, 2, "SAME"),
        (1, 4, 4, 2), (3, 3, 2, 2), (2, ))
    differentiate(
        "joining",
        lambda a, b: tf.concat([*tf.split(a, 2)[::-1],
                                tf.stack(tf.unstack(b)[::-1], 1),
                                tf.split(b, [1, 1])[0]], 0), (2, 2), (2, 2))
    differentiate(
        "moving", lambda x: tf.reverse(tf.transpose(x, [2, 0, 1]), [0])[::2, 1] * tf.reshape(
            tf.slice(x, [0, 1, 1], [1, 1, 2]), [2, 1]), (2, 2, 3))
    differentiate(
        "choosing", lambda a, b: tf.where(a > b, tf.fill([2, 2],
                                                         tf.gather_nd(a, [[1, 0]])[0]), tf.broadcast_to(b, [2, 2])),
        (2, 2), (2, ))
    differentiate(
        "nested",
        lambda x, unused: tf.function(lambda y: tf.cast(tf.cast(y, tf.float64) * 3, tf.float32) * y, autograph=False)
        (tf.sin(x)), (2, ), (3, ))
