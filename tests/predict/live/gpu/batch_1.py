"""The first batch of models that were new to the GPU's rules."""
import numpy as np
import tensorflow as tf
from gpu.building import L, classifying, conv_norm, in_float16, inference, keras, registry, spec, training, weights

BUILDERS, model = registry()
legacy = keras.optimizers.legacy


def dense_blocks():
    image = L.Input((16, 16, 3))
    x = L.Conv2D(8, 3, padding="same")(image)
    for _ in range(2):
        x = L.Concatenate()([x, L.Conv2D(4, 3, padding="same")(L.ReLU()(L.BatchNormalization()(x)))])
    x = L.AveragePooling2D()(conv_norm(x, 8, 1))
    return keras.Model(image, L.Dense(5)(L.GlobalAveragePooling2D()(x)))


@model
def densenet_sgd():
    return classifying(dense_blocks(), legacy.SGD(momentum=0.9), None)


@model
def densenet_float16_scaled():
    in_float16()
    return classifying(dense_blocks(), keras.mixed_precision.LossScaleOptimizer(legacy.SGD()))


@model
def inception_rmsprop():
    image = L.Input((16, 16, 3))
    x = L.Lambda(tf.nn.local_response_normalization)(L.Conv2D(8, 3, activation="relu")(image))
    towers = [L.Conv2D(4, size, padding="same", activation="relu")(x) for size in (1, 3, (1, 5))]
    x = L.Concatenate()([*towers, L.MaxPooling2D(3, 1, "same")(x)])
    net = keras.Model(image, L.Dense(5)(L.Dropout(0.3)(L.Flatten()(L.MaxPooling2D()(x)))))
    return classifying(net, legacy.RMSprop())


@model
def dcgan_generator():
    return inference(keras.Sequential([
        L.Input((8,)), L.Dense(4 * 4 * 8), L.Reshape((4, 4, 8)), L.Conv2DTranspose(8, 4, 2, "same"),
        L.BatchNormalization(), L.LeakyReLU(), L.Conv2DTranspose(4, 4, 2, "same"), L.BatchNormalization(), L.ReLU(),
        L.Conv2D(3, 3, padding="same", activation="tanh")]), None)


@model
def style_transfer():
    def normalized(x):
        mean, variance = tf.nn.moments(x, [1, 2], keepdims=True)
        return (x - mean) * tf.math.rsqrt(variance + 1e-5) * np.linspace(1, 2, 8, dtype="float32")

    def reflected(x):
        return tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")

    image = L.Input((None, None, 3))
    x = tf.nn.relu(normalized(L.Conv2D(8, 3, 2)(reflected(image))))
    x = x + normalized(L.Conv2D(8, 3)(reflected(x)))
    x = L.Conv2DTranspose(12, 3, 2, "same")(x)
    return inference(keras.Model(image, tf.nn.depth_to_space(x, 2)[:, 1:-1, 1:-1, :] * 127.5), 1)


@model
def video_3d_adam():
    net = keras.Sequential([
        L.Input((6, 8, 8, 2)), L.Conv3D(4, 3, padding="same", activation="relu"), L.BatchNormalization(),
        L.MaxPooling3D(), L.ZeroPadding3D(), L.Conv3D(4, 3, activation="elu"), L.GlobalAveragePooling3D(), L.Dense(3)])
    return classifying(net, legacy.Adam())


@model
def wavenet_adagrad():
    sound = L.Input((32, 1))
    x = L.Conv1D(4, 2, padding="causal")(sound)
    for rate in (1, 2):
        gate = L.Conv1D(4, 2, padding="causal", dilation_rate=rate, activation="sigmoid")(x)
        x = x + L.Conv1D(4, 1)(gate * L.Conv1D(4, 2, padding="causal", dilation_rate=rate, activation="tanh")(x))
    return training(keras.Model(sound, L.Conv1D(1, 1)(x)), legacy.Adagrad())


@model
def conv_lstm():
    return inference(keras.Sequential([L.Input((3, 8, 8, 2)), L.ConvLSTM2D(4, 3, padding="same"),
                                       L.Conv2DTranspose(2, 2, 2, activation="sigmoid")]))


@model
def channels_first():
    first = {"data_format": "channels_first"}
    return inference(keras.Sequential([
        L.Input((3, 16, 16)), L.ZeroPadding2D(**first), L.Conv2D(8, 3, **first), L.BatchNormalization(1), L.ReLU(),
        L.MaxPooling2D(**first), L.Conv2D(8, 3, activation="relu", **first), L.GlobalAveragePooling2D(**first),
        L.Dense(4)]))


@model
def vision_transformer():
    image = L.Input((16, 16, 3))
    x = L.Reshape((16, 8))(L.Conv2D(8, 4, 4)(image)) + L.Embedding(16, 8)(tf.range(16))
    y = L.LayerNormalization()(x)
    x = x + L.MultiHeadAttention(2, 4)(y, y)
    x = x + L.Dense(8)(L.Dense(16, "gelu")(L.LayerNormalization()(x)))
    return inference(keras.Model(image, L.Dense(4, "softmax")(x[:, 0])), None)


@model
def spectrogram():
    net = keras.Sequential([L.Input((None, 8, 1)), L.Conv2D(4, 3, activation="relu"), L.GlobalMaxPooling2D(),
                            L.Dense(3)])

    def classify(sound):
        power = tf.abs(tf.signal.stft(sound, 32, 16))
        mel = tf.tensordot(power, tf.signal.linear_to_mel_weight_matrix(8, 17), 1)
        return {"out": net(tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mel + 1e-6))[..., None])}

    return [net], classify, [spec("sound", [None, 256])]


@model
def recommender_ftrl():
    user, item = L.Input((), dtype="int64"), L.Input((), dtype="int32")
    product = L.Embedding(50, 4)(L.Hashing(50)(user)) * L.Embedding(40, 4)(item)
    net = keras.Model([user, item], L.Dense(1)(L.Dense(8, "relu")(product)))
    return training(net, legacy.Ftrl(), None)


@model
def text_vectorizer():
    vectorize = L.TextVectorization(vocabulary=list("abcdef"), output_sequence_length=6)
    net = keras.Sequential([L.Input((6,), dtype="int64"), L.Embedding(8, 4), L.Conv1D(4, 3, activation="relu"),
                            L.GlobalMaxPooling1D(), L.Dense(2, "softmax")])
    table = vectorize._lookup_layer.lookup_table
    return [net, table], lambda text: {"out": net(vectorize(text))}, [spec("text", [None], tf.string)]


@model
def beam_search():
    table, cell, head = weights(12, 8), weights(8, 8), weights(8, 12)

    def body(step, tokens, scores, state):
        state = tf.tanh(tf.gather(table, tokens[:, -1]) + state @ cell)
        total = tf.reshape(scores[:, None] + tf.nn.log_softmax(state @ head), [-1])
        scores, best = tf.math.top_k(total, 3)
        tokens = tf.concat([tf.gather(tokens, best // 12), (best % 12)[:, None]], 1)
        return step + 1, tokens, scores, tf.gather(state, best // 12)

    def search(state):
        start = tf.constant(0), tf.zeros([3, 1], tf.int32), tf.zeros([3]), state
        shapes = [], [3, None], [3], [3, 8]
        _, tokens, scores, _ = tf.while_loop(
            lambda step, tokens, *_: (step < 8) & tf.reduce_any(tokens[:, -1] != 1), body, start,
            tuple(map(tf.TensorShape, shapes)))
        return {"tokens": tokens, "scores": tf.exp(scores)}

    return [table, cell, head], search, [spec("state", [3, 8])]


@model
def gaussian_process():
    points, values = weights(6, 2), weights(6, 1)

    def kernel(a, b):
        return tf.exp(-0.5 * tf.reduce_sum(tf.square(a[:, None] - b[None]), -1))

    def predict(x):
        factor = tf.linalg.cholesky(kernel(points, points) + 0.1 * tf.eye(6))
        solved = tf.linalg.triangular_solve(factor, kernel(points, x))
        mean = tf.matmul(solved, tf.linalg.triangular_solve(factor, values), transpose_a=True)
        spread = tf.linalg.sqrtm(kernel(x, x) - tf.matmul(solved, solved, transpose_a=True))
        return {"mean": mean, "sample": mean + spread @ tf.random.normal([4, 1]), "size": tf.linalg.slogdet(spread)[1]}

    return [points, values], predict, [spec("x", [4, 2])]


@model
def gated_gradient():
    first, second = weights(8, 8), weights(8, 8)

    def step(x):
        with tf.GradientTape() as tape:
            h = tf.tanh(x @ first)
            h = tf.cond(tf.reduce_mean(h) > 0, lambda: tf.sigmoid(h @ second) * h, lambda: tf.nn.relu(h) * 2.0 + 1.0)
            loss = tf.reduce_mean(tf.square(h - x))
        for variable, gradient in zip((first, second), tape.gradient(loss, [first, second])):
            variable.assign_sub(0.1 * gradient)
        return {"loss": loss}

    return [first, second], step, [spec("x", [4, 8])]


@model
def simple_rnn_adam_saved_on_gpu():
    net = keras.Sequential([L.Input((5,), dtype="int32"), L.Embedding(20, 4), L.SimpleRNN(8), L.Dense(3)])
    return classifying(net, legacy.Adam())


@model
def augmented_sgd():
    net = keras.Sequential([L.Input((16, 16, 3)), L.RandomFlip(), L.RandomRotation(0.1), L.RandomCrop(12, 12),
                            L.Rescaling(1 / 255), L.SeparableConv2D(8, 3, activation="relu"), L.Flatten(), L.Dense(3)])
    return classifying(net, keras.optimizers.SGD(jit_compile=False))


@model
def graph_network():
    first, second = weights(8, 8), weights(16, 4)

    def propagate(features, edges):
        count = tf.shape(features)[0]
        messages = tf.nn.relu(tf.gather(features, edges[:, 0]) @ first)
        pooled = tf.math.unsorted_segment_mean(messages, edges[:, 1], count)
        degree = tf.cast(tf.math.bincount(edges[:, 1], minlength=count, maxlength=count), tf.float32)
        return {"out": tf.nn.softmax(tf.concat([features, pooled * tf.math.rsqrt(degree[:, None] + 1)], 1) @ second)}

    return [first, second], propagate, [spec("features", [None, 8]), spec("edges", [None, 2], tf.int32)]


@model
def frozen_norms():
    def constant(*shape):
        return tf.constant(np.random.rand(*shape), tf.float32)

    def classify(x):
        for activation in (tf.nn.relu, tf.nn.relu6, tf.nn.relu):
            y = tf.nn.conv2d(x, constant(3, 3, 4, 4), 1, "SAME")
            y = tf.compat.v1.nn.fused_batch_norm(y, *(constant(4) for _ in range(4)), is_training=False)[0]
            x = activation(y + x if activation is tf.nn.relu6 else y)
        x = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, constant(3, 3, 4, 4), 1, "VALID"), constant(4)))
        return {"out": tf.nn.softmax(tf.reduce_mean(x, [1, 2]))}

    return [], classify, [spec("x", [1, 8, 8, 4])]
