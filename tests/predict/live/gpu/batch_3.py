"""The third batch of models that were new to the GPU's rules."""
import numpy as np
import tensorflow as tf
from gpu.building import L, classifying, conv_norm, in_float16, inference, keras, registry, spec, training, weights

BUILDERS, model = registry()
legacy = keras.optimizers.legacy


def shuffled_units():
    image = L.Input((16, 16, 3))
    x = conv_norm(image, 8, strides=2)
    left, right = tf.split(x, 2, -1)
    right = conv_norm(L.BatchNormalization()(L.DepthwiseConv2D(3, padding="same")(conv_norm(right, 4, 1))), 4, 1)
    x = L.Reshape((8, 8, 8))(L.Permute((1, 2, 4, 3))(L.Reshape((8, 8, 2, 4))(L.Concatenate()([left, right]))))
    return keras.Model(image, L.Dense(5, dtype="float32")(L.GlobalAveragePooling2D()(conv_norm(x, 8, 1))))


@model
def shufflenet_sgd():
    return classifying(shuffled_units(), legacy.SGD(momentum=0.9, nesterov=True), None)


@model
def shufflenet_float16():
    in_float16()
    return inference(shuffled_units(), None)


@model
def super_resolution_adam():
    image = L.Input((8, 8, 3))
    first = x = L.Conv2D(8, 3, padding="same")(image)
    for _ in range(2):
        x = x + 0.1 * L.Conv2D(8, 3, padding="same")(L.Conv2D(8, 3, padding="same", activation="relu")(x))
    net = keras.Model(image, tf.nn.depth_to_space(L.Conv2D(12, 3, padding="same")(x + first), 2))
    return training(net, legacy.Adam(amsgrad=True), loss=keras.losses.mean_absolute_error)


@model
def yolo_heads():
    image = L.Input((32, 32, 3))
    x = conv_norm(tf.nn.space_to_depth(image, 2), 8, activation="mish")
    x = conv_norm(L.Concatenate()([x, *(L.MaxPooling2D(size, 1, "same")(x) for size in (3, 5))]), 8, 1)
    raw = L.Reshape((16, 16, 2, 6))(L.Conv2D(12, 1)(x))
    grid = np.stack(np.meshgrid(range(16), range(16)), -1)[:, :, None].astype("float32")
    boxes = tf.concat([(tf.sigmoid(raw[..., :2]) + grid) * 2, tf.exp(raw[..., 2:4]) * [[3, 4], [8, 6]]], -1)
    return inference(keras.Model(image, [L.Reshape((-1, 4))(boxes), tf.sigmoid(raw[..., 4:])]), None)


@model
def siamese_contrastive():
    tower = keras.Sequential([L.Input((8, 8, 1)), L.Conv2D(4, 3, activation="tanh"), L.AveragePooling2D(), L.Flatten(),
                              L.Dense(4), L.UnitNormalization()])
    left, right = L.Input((8, 8, 1)), L.Input((8, 8, 1))
    net = keras.Model([left, right], L.Dot(1)([tower(left), tower(right)]))
    return training(net, keras.optimizers.RMSprop(jit_compile=False), 4, keras.losses.hinge)


@model
def volume_unet():
    volume = L.Input((8, 8, 8, 1))
    top = L.ReLU()(L.BatchNormalization()(L.Conv3D(4, 3, padding="same")(volume)))
    bottom = L.Conv3D(8, 3, padding="same", activation="relu")(L.AveragePooling3D()(top))
    x = L.Concatenate()([L.Conv3DTranspose(4, 2, 2)(bottom), top])
    return inference(keras.Model(volume, L.Conv3D(2, 1, activation="softmax")(x)), None)


@model
def translator_float16_adam():
    in_float16()
    source, target = L.Input((5,), dtype="int32"), L.Input((4,), dtype="int32")
    memory, x = L.Embedding(20, 8, mask_zero=True)(source), L.Embedding(20, 8)(target)
    x = L.LayerNormalization()(x + L.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    x = x + L.Dropout(0.1)(L.MultiHeadAttention(2, 4)(x, memory))
    net = keras.Model([source, target], L.Dense(20, dtype="float32")(x))
    return classifying(net, keras.mixed_precision.LossScaleOptimizer(legacy.Adam()))


@model
def optical_flow():
    encoder = keras.Sequential([L.Input((16, 16, 3)), L.Conv2D(4, 3, 2, "same"), L.LeakyReLU(0.1)])
    decoder = keras.Sequential([L.Input((8, 8, 13)), L.Conv2D(8, 3, padding="same", activation="selu"),
                                L.Conv2DTranspose(2, 4, 2, "same")])

    def estimate(before, after):
        first, second = encoder(before), tf.pad(encoder(after), [[0, 0], [1, 1], [1, 1], [0, 0]])
        costs = [tf.reduce_mean(first * second[:, y:y + 8, x:x + 8, :], -1, keepdims=True)
                 for y in range(3) for x in range(3)]
        flow = decoder(tf.concat([first, *costs], -1))
        return {"flow": tf.image.resize(flow, [32, 32], "nearest") * 2, "roughness": tf.image.total_variation(flow)}

    return [encoder, decoder], estimate, [spec("before", [1, 16, 16, 3]), spec("after", [1, 16, 16, 3])]


@model
def radiance_field():
    net = keras.Sequential([L.Input((None, 12)), L.Dense(8, "relu"), L.Dense(8, "relu"), L.Dense(4)])

    def render(origins, directions):
        depths = tf.linspace(2.0, 6.0, 8) + tf.random.uniform([tf.shape(origins)[0], 8]) / 2
        points = origins[:, None] + directions[:, None] * depths[..., None]
        raw = net(tf.concat([wave(points * scale) for scale in (1.0, 2.0) for wave in (tf.sin, tf.cos)], -1))
        alpha = 1 - tf.exp(-tf.nn.relu(raw[..., 3]) / 2)
        shares = alpha * tf.math.cumprod(1 - alpha + 1e-10, -1, exclusive=True)
        finer = tf.searchsorted(tf.cumsum(shares, -1), tf.random.uniform(tf.shape(shares)))
        return {"colour": tf.reduce_sum(shares[..., None] * tf.sigmoid(raw[..., :3]), 1), "finer": finer}

    return [net], render, [spec("origins", [None, 3]), spec("directions", [None, 3])]


@model
def two_tower_retrieval():
    names = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list("abcd"), np.arange(1, 5)), 0)
    users, items, tower = weights(5, 8), weights(30, 4), L.Dense(4)

    def retrieve(user, seen):
        query = tf.nn.l2_normalize(tower(tf.gather(users, names.lookup(user))), -1)
        scores = tf.matmul(query, tf.nn.l2_normalize(items, -1), transpose_b=True)
        scores, best = tf.math.top_k(scores - 1e9 * tf.reduce_max(tf.one_hot(seen, 30), 1), 5)
        return {"scores": tf.nn.softmax(scores * 10), "titles": tf.strings.join(["item ", tf.as_string(best + 1)])}

    return [names, users, items, tower], retrieve, [spec("user", [None], tf.string),
                                                    spec("seen", [None, 3], tf.int32)]


@model
def word_vectors_sampled():
    vectors, outputs, biases, optimizer = weights(50, 8), weights(50, 8), weights(50), legacy.Adagrad()

    def step(word, context):
        with tf.GradientTape() as tape:
            embedded = tf.nn.embedding_lookup(vectors, word)
            loss = tf.reduce_mean(tf.nn.nce_loss(outputs, biases, context, embedded, 5, 50))
        optimizer.minimize(loss, [vectors, outputs, biases], tape=tape)
        return {"loss": loss}

    return [vectors, outputs, biases, optimizer], step, [spec("word", [8], tf.int64), spec("context", [8, 1], tf.int64)]


@model
def viterbi_tagger():
    net, transitions = keras.Sequential([L.Input((None, 4)), L.Dense(8, "tanh"), L.Dense(3)]), weights(3, 3)

    def decode(x):
        scores = tf.transpose(net(x), [1, 0, 2])

        def forward(state, emission):
            paths = state[0][:, :, None] + transitions
            return tf.reduce_max(paths, 1) + emission, tf.argmax(paths, 1, tf.int32)

        totals, pointers = tf.scan(forward, scores[1:], (scores[0], tf.zeros([2, 3], tf.int32)))
        tags = tf.scan(lambda tag, back: tf.gather(back, tag, batch_dims=1), pointers,
                       tf.argmax(totals[-1], -1, tf.int32), reverse=True)
        return {"tags": tf.transpose(tags), "score": tf.reduce_logsumexp(totals[-1], -1)}

    return [net, transitions], decode, [spec("x", [2, None, 4])]


@model
def physics_informed():
    net = keras.Sequential([L.Input((2,), dtype="float64"), L.Dense(8, "tanh", dtype="float64"),
                            L.Dense(1, dtype="float64")])
    optimizer = legacy.Adam()

    def step(points):
        with tf.GradientTape() as tape:
            u = net(points)
            slope = tf.gradients(u, points)[0]
            residual = slope[:, :1] + u * slope[:, 1:] - 0.01 * tf.gradients(slope[:, 1], points)[0][:, 1:]
            loss = tf.reduce_mean(tf.square(residual))
        optimizer.minimize(loss, net.trainable_variables, tape=tape)
        return {"loss": loss}

    return [net, optimizer], step, [spec("points", [16, 2], tf.float64)]


@model
def vector_quantizer():
    encoder, decoder = L.Conv2D(4, 4, 2, "same", activation="relu"), L.Conv2DTranspose(3, 4, 2, "same")
    book = weights(8, 4)

    def compress(image):
        z = encoder(image)
        flat = tf.reshape(z, [-1, 4])
        codes = tf.argmin(tf.reduce_sum(flat ** 2, 1, keepdims=True) - 2 * flat @ tf.transpose(book)
                          + tf.reduce_sum(book ** 2, 1), 1)
        restored = decoder(z + tf.stop_gradient(tf.reshape(tf.gather(book, codes), tf.shape(z)) - z))
        pixels = tf.image.convert_image_dtype(tf.clip_by_value(restored, 0, 1), tf.uint8)
        return {"png": tf.io.encode_png(pixels[0]), "quality": tf.image.psnr(image, restored, 1.0)}

    return [encoder, decoder, book], compress, [spec("image", [None, 8, 8, 3])]


@model
def text_recognizer_float16():
    in_float16()
    image = L.Input((8, 16, 1))
    x = L.MaxPooling2D((2, 1))(conv_norm(image, 8))
    x = L.Bidirectional(L.GRU(4, return_sequences=True))(L.Reshape((16, 32))(L.Permute((2, 1, 3))(x)))
    return inference(keras.Model(image, L.Dense(6, "softmax")(L.Dense(8, "relu")(x))), None)


@model
def policy_gradient_saved_on_gpu():
    body = keras.Sequential([L.Input((8, 8, 2)), L.Conv2D(4, 3, 2, activation="relu"), L.Flatten(), L.Dense(4)])
    optimizer = legacy.Adam(keras.optimizers.schedules.PiecewiseConstantDecay([100], [1e-3, 1e-4]), clipnorm=0.5)

    def step(frames, action, advantage, before):
        with tf.GradientTape() as tape:
            out = body(tf.cast(frames, tf.float32) / 255)
            ratio = tf.exp(-tf.nn.sparse_softmax_cross_entropy_with_logits(action, out[:, :3]) - before)
            gain = tf.minimum(ratio * advantage, tf.clip_by_value(ratio, 0.8, 1.2) * advantage)
            loss = tf.reduce_mean(0.5 * tf.square(out[:, 3] - advantage) - gain)
        optimizer.minimize(loss, body.trainable_variables, tape=tape)
        return {"loss": loss}

    return [body, optimizer], step, [spec("frames", [4, 8, 8, 2], tf.uint8), spec("action", [4], tf.int32),
                                     spec("advantage", [4]), spec("before", [4])]


@model
def class_activation_map():
    image = L.Input((16, 16, 3))
    features = conv_norm(L.MaxPooling2D()(conv_norm(image, 8)), 8)
    net = keras.Model(image, [features, L.Dense(5)(L.GlobalAveragePooling2D()(conv_norm(features, 8)))])

    def explain(x):
        with tf.GradientTape() as tape:
            maps, logits = net(x, training=False)
            best = tf.reduce_max(logits, -1)
        heat = tf.nn.relu(tf.reduce_sum(maps * tf.reduce_mean(tape.gradient(best, maps), [1, 2], True), -1, True))
        return {"heat": tf.image.resize(heat / tf.reduce_max(heat), [16, 16], "lanczos3")}

    return [net], explain, [spec("x", [1, 16, 16, 3])]


@model
def clustering_step():
    centres, rounds = weights(4, 3), tf.Variable(0)

    def step(points):
        nearest = tf.argmin(tf.norm(points[:, None] - centres, axis=-1), 1, tf.int32)
        order = tf.argsort(nearest)
        means = tf.math.segment_mean(tf.gather(points, order), tf.gather(nearest, order))
        centres.scatter_nd_update(tf.range(tf.shape(means)[0])[:, None], means)
        axes = tf.linalg.svd(points - tf.reduce_mean(points, 0))[2]
        return {"rounds": rounds.assign_add(1) * 2, "projected": tf.tanh(centres @ axes[:, :2]) * 0.5 + 0.5}

    return [centres, rounds], step, [spec("points", [None, 3])]


@model
def pose_heatmaps():
    image = L.Input((16, 16, 3))
    skip = conv_norm(image, 8)
    x = skip + L.UpSampling2D()(conv_norm(L.MaxPooling2D()(skip), 8))
    net = keras.Model(image, L.Conv2D(4, 1, activation="sigmoid")(conv_norm(x, 8)))

    def locate(x):
        heat = net(x)
        peaks = tf.where(tf.equal(heat, tf.nn.max_pool2d(heat, 3, 1, "SAME")) & (heat > 0.1))
        return {"points": tf.cast(peaks[:, 1:3], tf.float32) * 4 + 2, "scores": tf.gather_nd(heat, peaks)}

    return [net], locate, [spec("x", [None, 16, 16, 3])]


@model
def accumulated_gradients():
    net = keras.Sequential([L.Input((8, 2)), L.Conv1D(4, 3), L.BatchNormalization(), L.ReLU(), L.MaxPooling1D(),
                            L.Flatten(), L.Dense(1)])
    sums, count = [tf.Variable(tf.zeros_like(each)) for each in net.trainable_variables], tf.Variable(0, dtype=tf.int64)

    def apply():
        for variable, total in zip(net.trainable_variables, sums):
            variable.assign_sub(0.01 * total)
            total.assign(tf.zeros_like(total))

    def step(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(keras.losses.log_cosh(y, net(x, training=True)))
        for total, gradient in zip(sums, tape.gradient(loss, net.trainable_variables)):
            total.assign_add(gradient / 4)
        tf.cond(count.assign_add(1) % 4 == 0, apply, lambda: None)
        return {"loss": loss}

    return [net, sums, count], step, [spec("x", [4, 8, 2]), spec("y", [4, 1])]
