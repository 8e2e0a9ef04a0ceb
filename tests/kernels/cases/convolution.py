import tensorflow as tf

from recorder import FLOAT, FLOATS, NAN, REALS, compiled, given, raw, some

WIDE = ["float32", "float64"]
# The shapes of the input, the filter and the output, and the attributes.
PLANAR = {
    "": ((2, 4, 3, 2), (2, 2, 2, 3), (2, 3, 2, 3), {"padding": "VALID", "strides": [1, 1, 1, 1]}),
    "same": ((1, 5, 4, 2), (3, 3, 2, 2), (1, 3, 2, 2), {"padding": "SAME", "strides": [1, 2, 2, 1]}),
    "sparse": ((1, 6, 5, 1), (1, 2, 1, 2), (1, 2, 2, 2), {"padding": "VALID", "strides": [1, 3, 2, 1]}),
    "explicit": ((1, 3, 3, 2), (2, 2, 2, 1), (1, 5, 3, 1),
                 {"padding": "EXPLICIT", "strides": [1, 1, 1, 1], "explicit_paddings": [0, 0, 3, 0, 0, 1, 0, 0]}),
    "empty": ((0, 3, 3, 2), (2, 2, 2, 1), (0, 2, 2, 1), {"padding": "VALID", "strides": [1, 1, 1, 1]}),
}
UNIT = {"padding": "SAME", "strides": [1, 1, 1, 1]}


def small(*shape):
    return some(*shape, low=-1, high=1)


def channels_last(x):
    return tf.transpose(x, [0, 2, 3, 1])


def channels_first(x):
    return tf.transpose(x, [0, 3, 1, 2])


def with_gradients(s, ops, image, kernel, output, **settings):
    s.op(ops[0], small(*image), small(*kernel), **settings)
    s.op(ops[1], list(image), small(*kernel), small(*output), **settings)
    s.op(ops[2], small(*image), list(kernel), small(*output), **settings)


def cases(s):
    convolutions(s)
    fused(s)
    pooling(s)
    layers(s)


def convolutions(s):
    for name, (image, kernel, output, attrs) in PLANAR.items():
        with_gradients(s, ("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"), image, kernel, output, case=name,
                       types=WIDE if name else FLOATS + ["int32"], **attrs)
    # Only XLA has the gradients of these on a CPU.
    for name, image, kernel, attrs in (("dilated", (1, 5, 5, 1), (2, 3, 1, 2), {"dilations": [1, 3, 2, 1], **UNIT}),
                                       ("groups", (1, 3, 3, 4), (2, 2, 2, 6), UNIT)):
        output = small(*image[:3], kernel[3])
        settings = {"case": name, "types": WIDE, **attrs}
        s.op("Conv2D", small(*image), small(*kernel), **settings)
        for op, inputs in (("Conv2DBackpropInput", (list(image), small(*kernel), output)),
                           ("Conv2DBackpropFilter", (small(*image), list(kernel), output))):
            s.op(op, *inputs, like=compiled(op, **attrs), **settings)
    s.op("Conv2D", small(1, 2, 4, 3), small(2, 2, 2, 3), data_format="NCHW", padding="SAME", strides=[1, 1, 2, 1],
         case="channels_first", types=FLOAT,
         like=lambda x, w: channels_first(raw("Conv2D", channels_last(x), w, padding="SAME", strides=[1, 2, 1, 1])))
    s.op("Conv2D", small(1, 3, 3, 3), small(2, 2, 2, 2), case="misfit", types=FLOAT, fails="3 channels", **UNIT)
    s.op("Conv2D", small(1, 2, 2, 1), small(5, 5, 1, 1), padding="VALID", strides=[1, 1, 1, 1], case="too_small",
         types=FLOAT, fails="larger than the input")
    s.op("Conv2DBackpropInput", [1, 3, 3, 2], small(2, 2, 2, 1), small(1, 2, 2, 1), case="misfit", types=FLOAT,
         fails="out_backprop must have the shape", **UNIT)
    depthwise = ["DepthwiseConv2dNative" + suffix for suffix in ("", "BackpropInput", "BackpropFilter")]
    with_gradients(s, depthwise, (1, 4, 3, 3), (3, 3, 3, 1), (1, 4, 3, 3), types=FLOATS, **UNIT)
    with_gradients(s, depthwise, (1, 5, 4, 2), (2, 2, 2, 3), (1, 2, 2, 6), case="multiplier", types=WIDE,
                   padding="VALID", strides=[1, 2, 2, 1])
    with_gradients(s, ("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"), (1, 3, 3, 2, 2), (2, 2, 1, 2, 2),
                   (1, 2, 3, 2, 2), types=FLOATS, padding="SAME", strides=[1, 2, 1, 1, 1])
    s.op("ExtractImagePatches", some(1, 4, 4, 2), ksizes=[1, 2, 2, 1], strides=[1, 2, 3, 1], rates=[1, 2, 1, 1],
         padding="SAME", types=["float32", "int32"])
    s.op("ExtractVolumePatches", some(1, 3, 2, 2, 1), ksizes=[1, 2, 2, 1, 1], strides=[1, 1, 1, 1, 1], padding="VALID",
         types=FLOAT)


def fused(s):
    image, kernel = small(1, 3, 3, 2), small(2, 2, 2, 3)
    for activation in ("", "Relu", "Relu6", "Elu", "LeakyRelu"):
        s.op("_FusedConv2D", image, kernel, (some(3, high=7),), [], num_args=1, case=f"bias_{activation}", types=WIDE,
             fused_ops=["BiasAdd"] + activation.split(), leakyrelu_alpha=0.3, **UNIT)
        s.op("_FusedConv2D", image, kernel, (some(3), some(3), some(3), some(3, low=0)), [], num_args=4, epsilon=0.01,
             fused_ops=["FusedBatchNorm"] + activation.split(), case=f"norm_{activation}", types=WIDE, **UNIT)
    s.op("_FusedConv2D", given([[[[NAN], [1]]]]), small(1, 1, 1, 16), (some(16),), [], num_args=1,
         fused_ops=["BiasAdd", "Relu"], case="nan", types=FLOAT, **UNIT)
    s.op("_FusedConv2D", image, kernel, (some(3), some(1, 3, 3, 3)), [], num_args=2, case="residual", types=FLOAT,
         fused_ops=["BiasAdd", "Add", "Relu"], **UNIT,
         like=lambda x, w, args, _: tf.nn.relu(raw("Conv2D", x, w, **UNIT) + args[0] + args[1]))
    s.op("_FusedDepthwiseConv2dNative", image, kernel, (some(6),), fused_ops=["BiasAdd", "Relu6"], types=FLOAT, **UNIT,
         like=lambda x, w, args: tf.nn.relu6(raw("DepthwiseConv2dNative", x, w, **UNIT) + args[0]))
    smooth = {"_MklSwish": tf.sigmoid, "Mish": lambda y: tf.tanh(tf.nn.softplus(y)),
              "_FusedHardSwish": lambda y: tf.nn.relu6(y + 3) / 6}
    for name, gate in smooth.items():
        def gated(x, w, args, _, gate=gate):
            y = raw("Conv2D", x, w, **UNIT) + args[0]
            return y * gate(y)
        s.op("_FusedConv2D", image, kernel, (some(3),), [], num_args=1, fused_ops=["BiasAdd", name], types=FLOAT,
             case=name.lstrip("_"), like=gated, **UNIT)
    cube = {"strides": [1] * 5, "padding": "VALID"}
    s.op("_FusedConv3D", some(1, 3, 3, 3, 2), small(2, 2, 2, 2, 3), (some(3),), fused_ops=["BiasAdd", "Relu"], **cube,
         types=FLOAT, like=lambda x, w, args: tf.nn.relu(raw("Conv3D", x, w, **cube) + args[0]))


def pooling(s):
    windows = {
        "": ((2, 4, 5, 2), (2, 2, 2, 2), {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}),
        "same": ((1, 5, 4, 2), (1, 3, 4, 2), {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}),
        "3D": ((1, 3, 3, 2, 2), (1, 2, 3, 1, 2),
               {"ksize": [1, 2, 3, 2, 1], "strides": [1, 2, 1, 2, 1], "padding": "SAME"}),
    }
    for name, (image, output, attrs) in windows.items():
        rank = name if name == "3D" else ""
        settings = {"case": "" if rank else name, "types": WIDE if name else REALS, **attrs}
        s.op(f"MaxPool{rank}", some(*image), **settings)
        s.op(f"AvgPool{rank}", some(*image), **settings)
        s.op(f"AvgPool{rank}Grad", list(image), some(*output), **settings)

        @s.graph(f"MaxPool{rank}Grad_{name}", FLOAT if rank else FLOATS)
        def _(c, image=image, output=output, attrs=attrs, rank=rank):
            # Few distinct values make ties.
            x = c.feed(c.array(c.rng.integers(0, 3, image)))
            return raw(f"MaxPool{rank}Grad", x, raw(f"MaxPool{rank}", x, **attrs), c.feed(c.random(output)), **attrs)

    size, strides = [1, 2, 2, 1], [1, 1, 2, 1]
    s.op("MaxPool", some(1, 3, 3, 1), ksize=size, strides=strides, padding="EXPLICIT", case="explicit", types=WIDE,
         explicit_paddings=[0, 0, 1, 1, 0, 1, 0, 0])
    s.op("MaxPool", some(1, 2, 1, 6), ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID", case="channels",
         types=FLOAT)
    s.op("MaxPool", some(0, 3, 3, 1), ksize=size, strides=strides, padding="SAME", case="empty", types=FLOAT)
    s.op("MaxPoolV2", some(1, 3, 4, 2), size, strides, padding="SAME", types=FLOAT)

    for op, shape, ksize in (("MaxPool", (2, 5, 4, 2), [1, 3, 2, 1]), ("MaxPool3D", (1, 3, 4, 3, 2), [1, 2, 3, 2, 1])):
        @s.graph(f"{op}GradGrad")
        def _(c, op=op, shape=shape, ksize=ksize):
            attrs = {"ksize": ksize, "strides": [1] + [2] * (len(ksize) - 2) + [1], "padding": "SAME"}
            x = tf.constant(c.random(shape, -1, 0))
            return raw(f"{op}GradGrad", x, raw(op, x, **attrs), c.resolve(some(*shape)), **attrs)

    @s.graph("MaxPoolGradGradV2")
    def _(c):
        x, window = tf.constant(c.random((1, 4, 4, 2))), ([1, 2, 2, 1], [1, 1, 2, 1])
        return raw("MaxPoolGradGradV2", x, raw("MaxPoolV2", x, *window, padding="VALID"), c.resolve(some(1, 4, 4, 2)),
                   *window, padding="VALID")

    @s.graph("MaxPoolGradV2")
    def _(c):
        x = c.feed(c.random((1, 3, 4, 2)))
        y = raw("MaxPoolV2", x, size, strides, padding="SAME")
        return raw("MaxPoolGradV2", x, y, y, size, strides, padding="SAME")

    for counts_batch in (False, True):
        @s.graph(f"MaxPoolWithArgmax_{counts_batch}", ["float32", "int32"])
        def _(c, counts_batch=counts_batch):
            attrs = {"ksize": size, "strides": strides, "padding": "SAME", "include_batch_in_index": counts_batch}
            x = c.feed(c.random((2, 3, 3, 2)))
            y, where = raw("MaxPoolWithArgmax", x, **attrs)
            return y, where, raw("MaxPoolGradWithArgmax", x, y, where, **attrs)


def layers(s):
    """What the compiler puts into one call of oneDNN."""
    def layer(name, shapes, build):
        s.graph(f"layer_{name}", floor=4)(lambda c: build(*(c.resolve(small(*shape)) for shape in shapes)))

    def padded(x):
        return tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])

    def normalized(x, scale, offset, mean, spread):
        return raw("FusedBatchNormV3", x, scale, offset, mean, tf.square(spread), epsilon=0.5, is_training=False)[0]

    image, kernel, channels = (1, 4, 4, 2), (3, 3, 2, 3), (3,)
    layer("relu", [image, kernel, channels], lambda x, w, b: tf.nn.relu(raw("Conv2D", x, w, **UNIT) + b))
    layer("norm_relu6", [image, kernel] + [channels] * 4,
          lambda x, w, *norm: tf.nn.relu6(normalized(raw("Conv2D", x, w, **UNIT), *norm)))
    layer("scaled", [image, kernel, channels], lambda x, w, scale: raw("Conv2D", x, w, **UNIT) * scale)
    layer("depthwise", [image, (3, 3, 2, 1)], lambda x, w: tf.nn.relu6(raw("DepthwiseConv2dNative", x, w, **UNIT)))
    layer("padded", [image, kernel], lambda x, w: raw("Conv2D", padded(x), w, padding="VALID", strides=[1, 2, 2, 1]))
    layer("dense", [(2, 5), (5, 3), channels], lambda x, w, b: tf.nn.relu(x @ w + b))
    layer("dense_residual", [(2, 5), (5, 3)], lambda x, w: tf.nn.relu(x[:, ::-1] @ w + tf.tanh(x[:, :3])))
    layer("padded_pool", [image], lambda x: tf.nn.max_pool2d(padded(tf.nn.relu(x)), 3, 2, "VALID"))

    def block(x, first, second, third):
        shortcut = raw("Conv2D", x, first, **UNIT)
        inner = tf.nn.relu(raw("Conv2D", shortcut, second, **UNIT))
        summed = tf.nn.relu(raw("Conv2D", inner, third, **UNIT) + shortcut)
        return tf.nn.max_pool2d(padded(summed), 2, 1, "VALID")

    layer("residual_block", [image, (1, 1, 2, 3), (1, 1, 3, 3), (2, 2, 3, 3)], block)
    layer("chain", [image, (1, 1, 2, 1), (1, 1, 1, 2)],
          lambda x, v, w: raw("Conv2D", raw("Conv2D", x, v, **UNIT), w, **UNIT))
