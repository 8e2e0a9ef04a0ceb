"""The second batch of models that were new to the GPU's rules."""
import numpy as np
import tensorflow as tf
from gpu.building import L, classifying, conv_norm, in_float16, inference, keras, registry, spec, training, weights

BUILDERS, model = registry()
legacy = keras.optimizers.legacy


def inverted_residuals():
    image = L.Input((16, 16, 3))
    x = conv_norm(image, 8, strides=2, activation="hard_sigmoid")
    for _ in range(2):
        y = L.ReLU(6.0)(L.BatchNormalization()(L.DepthwiseConv2D(3, padding="same")(conv_norm(x, 16, 1))))
        y = y * L.Conv2D(16, 1, activation="sigmoid")(L.GlobalAveragePooling2D(keepdims=True)(y))
        x = x + L.Dropout(0.2, noise_shape=(None, 1, 1, 1))(conv_norm(y, 8, 1, activation=None))
    return keras.Model(image, L.Dense(5, dtype="float32")(L.GlobalAveragePooling2D()(x)))


@model
def mobile_nadam():
    return classifying(inverted_residuals(), legacy.Nadam())


@model
def mobile_bfloat16():
    keras.mixed_precision.set_global_policy("mixed_bfloat16")
    return inference(inverted_residuals(), None)


@model
def atrous_segmenter_adam():
    image = L.Input((16, 16, 3))
    x = conv_norm(image, 8, strides=2)
    pooled = L.UpSampling2D(8, interpolation="bilinear")(L.Conv2D(4, 1)(L.AveragePooling2D(8)(x)))
    x = L.Concatenate()([pooled, *(conv_norm(x, 4, dilation_rate=rate) for rate in (1, 2))])
    return classifying(keras.Model(image, L.UpSampling2D()(L.Conv2D(3, 1)(x))), legacy.Adam(), None)


@model
def conv_vae_adam():
    image = L.Input((8, 8, 1))
    x = L.Flatten()(L.Conv2D(4, 3, 2, "same", activation="relu")(image))
    mean, spread = L.Dense(2)(x), L.Dense(2)(x)
    code = L.Lambda(lambda both: both[0] + tf.exp(both[1] / 2) * tf.random.normal(tf.shape(both[0])))([mean, spread])
    net = keras.Model(image, L.Conv2DTranspose(1, 3, 2, "same")(L.Reshape((4, 4, 4))(L.Dense(64, "relu")(code))))
    net.add_loss(-0.5 * tf.reduce_mean(1 + spread - tf.square(mean) - tf.exp(spread)))
    return training(net, legacy.Adam(), None, keras.losses.BinaryCrossentropy(from_logits=True))


@model
def gan_penalty():
    critic = keras.Sequential([L.Input((8, 8, 1)), L.Conv2D(4, 3, 2), L.LeakyReLU(), L.Flatten(), L.Dense(1)])
    optimizer = legacy.RMSprop(momentum=0.5)

    def step(real, fake):
        with tf.GradientTape() as outer:
            mixed = real + tf.random.uniform([2, 1, 1, 1]) * (fake - real)
            with tf.GradientTape() as inner:
                inner.watch(mixed)
                score = critic(mixed)
            slope = tf.sqrt(tf.reduce_sum(tf.square(inner.gradient(score, mixed)), [1, 2, 3]))
            loss = tf.reduce_mean(critic(fake) - critic(real)) + 10 * tf.reduce_mean((slope - 1) ** 2)
        optimizer.minimize(loss, critic.trainable_variables, tape=outer)
        return {"loss": loss}

    return [critic, optimizer], step, [spec("real", [2, 8, 8, 1]), spec("fake", [2, 8, 8, 1])]


@model
def diffusion_block():
    image, time = L.Input((8, 8, 4)), L.Input(())
    angles = time[:, None] * np.geomspace(1, 100, 4, dtype="float32")
    shift = L.Dense(8, "swish")(tf.concat([tf.sin(angles), tf.cos(angles)], -1))
    x = L.Conv2D(8, 3, padding="same")(L.Activation("swish")(L.GroupNormalization(2)(image))) + shift[:, None, None]
    flat = L.Reshape((64, 8))(x)
    x = x + L.Reshape((8, 8, 8))(L.Attention()([flat, flat]))
    return inference(keras.Model([image, time], L.Conv2DTranspose(4, 3, 2, "same")(x)), None)


@model
def convnext_float16():
    in_float16()
    image = L.Input((16, 16, 3))
    x = L.LayerNormalization(epsilon=1e-3)(L.Conv2D(8, 4, 4)(image))
    y = L.LayerNormalization()(L.Conv2D(8, 3, padding="same", groups=8)(x))
    x = x + L.Dense(8)(L.Dense(32, "gelu")(y))
    return inference(keras.Model(image, L.Dense(4)(L.GlobalAveragePooling2D()(x))))


@model
def two_stage_detector():
    image = L.Input((32, 32, 3))
    fine = conv_norm(image, 8, strides=2)
    pyramid = keras.Model(image, fine + L.UpSampling2D()(conv_norm(fine, 8, strides=2)))
    proposer, head = L.Conv2D(5, 3, padding="same"), L.Dense(3)

    def detect(pixels):
        features = pyramid(tf.cast(pixels, tf.float32) / 255)
        raw = tf.sigmoid(tf.reshape(proposer(features), [-1, 5]))
        kept, count = tf.raw_ops.NonMaxSuppressionV4(boxes=raw[:, :4], scores=raw[:, 4], max_output_size=6,
                                                     iou_threshold=0.5, score_threshold=0.1,
                                                     pad_to_max_output_size=True)
        boxes = tf.gather(raw[:, :4], kept[:count])
        crops = tf.image.crop_and_resize(features, boxes, tf.zeros([count], tf.int32), [2, 2])
        return {"boxes": boxes * 32, "classes": tf.argmax(head(tf.reduce_mean(crops, [1, 2])), -1)}

    return [pyramid, proposer, head], detect, [spec("pixels", [1, 32, 32, 3], tf.uint8)]


@model
def speech_ctc():
    net = keras.Sequential([L.Input((12, 4)), L.Conv1D(8, 3, padding="same", activation="relu"),
                            L.LayerNormalization(), L.Dense(5)])

    def transcribe(sound, lengths):
        logits = tf.transpose(tf.nn.log_softmax(net(sound)), [1, 0, 2])
        (best,), score = tf.nn.ctc_greedy_decoder(logits, lengths)
        return {"text": tf.sparse.to_dense(best) + 1,
                "confidence": tf.exp(-score / tf.cast(lengths[:, None], tf.float32))}

    return [net], transcribe, [spec("sound", [None, 12, 4]), spec("lengths", [None], tf.int32)]


@model
def cached_decoder():
    table, projections, head = weights(16, 8), weights(8, 24), weights(8, 16)

    def body(step, token, keys, values, tokens):
        query, key, value = tf.split(tf.gather(table, token) @ projections, 3, -1)
        keys, values = tf.concat([keys, key[:, None]], 1), tf.concat([values, value[:, None]], 1)
        mixed = tf.einsum("bt,btd->bd", tf.nn.softmax(tf.einsum("bd,btd->bt", query, keys) / 8 ** 0.5), values)
        token = tf.random.categorical(mixed @ head / 0.7, 1, tf.int32)[:, 0]
        return step + 1, token, keys, values, tokens.write(step, token)

    def generate(first):
        empty, growing = tf.zeros([2, 0, 8]), tf.TensorShape([2, None, 8])
        result = tf.while_loop(lambda step, *_: step < 6, body, (0, first, empty, empty, tf.TensorArray(tf.int32, 6)),
                               (tf.TensorShape([]), first.shape, growing, growing, tf.TensorShape(None)))
        return {"tokens": tf.transpose(result[-1].stack())}

    return [table, projections, head], generate, [spec("first", [2], tf.int32)]


@model
def mixture_of_experts():
    router, experts = L.Dense(3), [L.Dense(8, "relu") for _ in range(3)]

    def route(x):
        shares = tf.nn.softmax(router(x))
        choice = tf.argmax(shares, -1, tf.int32)
        places = tf.dynamic_partition(tf.range(tf.shape(x)[0]), choice, 3)
        parts = [expert(part) for expert, part in zip(experts, tf.dynamic_partition(x, choice, 3))]
        return {"out": tf.dynamic_stitch(places, parts) * tf.reduce_max(shares, -1, keepdims=True)}

    return [router, *experts], route, [spec("x", [None, 8])]


@model
def wide_and_deep_examples():
    table, wide, deep = weights(20, 4), weights(50, 1), L.Dense(1)

    def score(examples):
        parsed = tf.io.parse_example(examples, {"age": tf.io.FixedLenFeature([1], tf.float32),
                                                "tags": tf.io.VarLenFeature(tf.int64),
                                                "city": tf.io.FixedLenFeature([1], tf.string)})
        band = tf.raw_ops.Bucketize(input=parsed["age"], boundaries=[20, 40, 60])
        crossed = tf.sparse.cross_hashed([tf.as_string(band), parsed["city"]], 50)
        features = tf.concat([tf.nn.embedding_lookup_sparse(table, parsed["tags"], None), tf.one_hot(band[:, 0], 4)], 1)
        return {"out": tf.sigmoid(deep(features) + tf.nn.embedding_lookup_sparse(wide, crossed, None, "sum"))}

    return [table, wide, deep], score, [spec("examples", [None], tf.string)]


@model
def q_learning_clipped():
    online, frozen = (keras.Sequential([L.Input((4,)), L.Dense(8, "relu"), L.Dense(3)]) for _ in range(2))
    optimizer = keras.optimizers.AdamW(global_clipnorm=1.0, jit_compile=False)

    def step(state, action, reward, after, done):
        goal = reward + 0.99 * tf.where(done, 0.0, tf.reduce_max(frozen(after), 1))
        with tf.GradientTape() as tape:
            loss = keras.losses.huber(goal, tf.gather(online(state), action, batch_dims=1))
        optimizer.minimize(loss, online.trainable_variables, tape=tape)
        for slow, fast in zip(frozen.variables, online.variables):
            slow.assign(0.99 * slow + 0.01 * fast)
        return {"loss": loss}

    return [online, frozen, optimizer], step, [spec("state", [8, 4]), spec("action", [8], tf.int32),
                                               spec("reward", [8]), spec("after", [8, 4]), spec("done", [8], tf.bool)]


@model
def lstm_tagger_adam():
    net = keras.Sequential([L.Input((6,), dtype="int32"), L.Embedding(20, 4), L.LSTM(4, return_sequences=True),
                            L.Dense(3)])
    return classifying(net, legacy.Adam())


@model
def evaluation_metrics():
    net = keras.Sequential([L.Input((8,)), L.Dense(4, "softmax")])
    metrics = [keras.metrics.AUC(10), keras.metrics.MeanIoU(4), keras.metrics.SparseTopKCategoricalAccuracy(2)]

    def evaluate(x, y):
        out = net(x)
        metrics[0].update_state(tf.one_hot(y, 4), out)
        metrics[1].update_state(y, tf.argmax(out, 1))
        metrics[2].update_state(y, out)
        return {f"metric{i}": each.result() for i, each in enumerate(metrics)}

    return [net, *metrics], evaluate, [spec("x", [None, 8]), spec("y", [None], tf.int32)]


@model
def fourier_operator():
    real, imaginary, lift = weights(4, 4, 3), weights(4, 4, 3), L.Dense(4)

    def solve(x):
        x = tf.transpose(lift(x), [0, 2, 1])
        modes = tf.einsum("bim,iom->bom", tf.signal.rfft(x)[..., :3], tf.complex(real, imaginary))
        return {"out": tf.nn.gelu(x + tf.signal.irfft(tf.pad(modes, [[0, 0], [0, 0], [0, 6]])))}

    return [real, imaginary, lift], solve, [spec("x", [None, 16, 2])]


@model
def point_cloud_saved_on_gpu():
    points = L.Input((16, 3))
    distances = tf.reduce_sum(tf.square(points[:, :, None] - points[:, None]), -1)
    neighbours = tf.gather(points, tf.math.top_k(-distances, 4).indices, batch_dims=1)
    x = tf.reduce_max(conv_norm(neighbours - points[:, :, None], 8, 1), 2)
    return classifying(keras.Model(points, L.Dense(3)(L.GlobalMaxPooling1D()(x))), legacy.Adamax())


@model
def quantization_aware():
    def quantized(x):
        return tf.quantization.fake_quant_with_min_max_args(x, -4, 4)

    net = keras.Sequential([L.Input((8, 8, 3)), L.Lambda(quantized), L.Conv2D(4, 3, activation="relu6"),
                            L.Lambda(quantized), L.Cropping2D(1), L.PReLU(shared_axes=[1, 2]), L.Flatten(), L.Dense(3)])
    return classifying(net, legacy.Adadelta())


@model
def kalman_scan():
    motion, sensor = weights(4, 4), weights(2, 4)

    def update(belief, reading):
        mean, spread = motion @ belief[0], motion @ belief[1] @ tf.transpose(motion) + 0.1 * tf.eye(4)
        gain = spread @ tf.transpose(sensor) @ tf.linalg.inv(sensor @ spread @ tf.transpose(sensor) + tf.eye(2))
        return mean + gain @ (reading[:, None] - sensor @ mean), spread - gain @ sensor @ spread

    return ([motion, sensor], lambda readings: {"out": tf.scan(update, readings, (tf.zeros([4, 1]), tf.eye(4)))[0]},
            [spec("readings", [None, 2])])


@model
def sliding_windows():
    net = keras.Sequential([L.Input((4, 3)), L.SeparableConv1D(4, 3, activation="relu"), L.Flatten(), L.Dense(3)])

    def forecast(series):
        def one(start):
            window = tf.slice(series, [0, start, 0], [-1, 4, -1])
            return tf.reduce_mean(tf.abs(net(window) - series[:, start + 4]), -1)

        errors = tf.map_fn(one, tf.range(tf.shape(series)[1] - 4), fn_output_signature=tf.float32)
        return {"worst": tf.sort(errors, 0)[-2:], "total": tf.cumsum(errors)}

    return [net], forecast, [spec("series", [2, None, 3])]
