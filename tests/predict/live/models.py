"""Models on which predictions are compared with live TensorFlow. Each builder returns what to save.

Weights keep their seeded initial values: only the structure of a model decides its clusters.
"""
import keras
import patterns
import tensorflow as tf
from saving import of_function

L = keras.layers
BUILDERS = {}


def model(builder):
    def saveable():
        keras.utils.set_random_seed(1)
        return of_function(*builder())

    BUILDERS[builder.__name__] = saveable
    return builder


def inference(net, *shape, dtype=tf.float32):
    return [net], lambda x: {"y": net(x, training=False)}, [tf.TensorSpec(shape, dtype, "x")]


def training(net, optimizer, *shape, dtype=tf.float32):
    optimizer.build(net.trainable_variables)

    def step(x, label):
        with tf.GradientTape() as tape:
            logits = net(x, training=True)
            loss = tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(label, logits, from_logits=True))
        optimizer.apply(tape.gradient(loss, net.trainable_variables), net.trainable_variables)
        return {"loss": loss}

    return [net, optimizer], step, [tf.TensorSpec(shape, dtype, "x"), tf.TensorSpec(shape[:1], tf.int32, "label")]


def application(constructor, batch, **options):
    return inference(constructor(weights=None, input_shape=(75, 75, 3), classes=10, **options), batch, 75, 75, 3)


def decoder_network():
    tokens = keras.Input((12,), dtype="int32")
    x = L.Embedding(50, 32)(tokens) + L.Embedding(12, 32)(keras.ops.arange(12))
    for _ in range(3):
        normed = L.LayerNormalization()(x)
        x = x + L.MultiHeadAttention(4, 8, dropout=0.1)(normed, normed, use_causal_mask=True)
        x = x + L.Dense(32)(L.Dense(64, "gelu")(L.LayerNormalization()(x)))
    return keras.Model(tokens, L.Dense(50)(x[:, -1]))


def side_by_side(make_patterns):
    variables, used = [], []

    def weight(*shape):
        if len(used) == len(variables):
            with tf.init_scope():
                variables.append(tf.Variable(tf.ones(shape)))
        used.append(variables[len(used)])
        return used[-1]

    def run(image, matrix):
        used.clear()
        results = {}
        for name, pattern in make_patterns(weight).items():
            with tf.name_scope(name):
                results[name] = tf.reduce_sum(pattern(image, matrix))
        return results

    signature = [tf.TensorSpec([2, 4, 4, 4], name="image"), tf.TensorSpec([4, 4], name="matrix")]
    tf.function(run, autograph=False).get_concrete_function(*signature)
    return variables, run, signature


@model
def fusions():
    return side_by_side(patterns.fusions)


@model
def simplifications():
    return side_by_side(patterns.simplifications)


@model
def mobilenet_v3():
    return application(keras.applications.MobileNetV3Small, None)


@model
def efficientnet_b0():
    return application(keras.applications.EfficientNetB0, 1)


@model
def unet():
    x = image = keras.Input((32, 32, 3))
    skips = []
    for width in (8, 16):
        x = L.Conv2D(width, 3, padding="same", activation="relu")(x)
        x = L.LeakyReLU()(L.BatchNormalization()(L.Conv2D(width, 3, padding="same")(x)))
        skips.append(x)
        x = L.MaxPooling2D()(x)
    for skip in reversed(skips):
        x = L.Concatenate()([L.Conv2DTranspose(8, 2, 2)(x), L.UpSampling2D()(x)[..., :4], skip])
        x = L.Conv2D(8, 3, padding="same", activation="elu")(L.SeparableConv2D(8, 3, padding="same")(x))
    return inference(keras.Model(image, L.Conv2D(1, 1, activation="sigmoid")(x)), None, 32, 32, 3)


@model
def recurrent():
    net = keras.Sequential([keras.Input((10,), dtype="int32"), L.Embedding(50, 16),
                            L.Conv1D(16, 3, activation="relu"), L.Bidirectional(L.GRU(16, return_sequences=True)),
                            L.LSTM(16), L.Dense(16, "relu"), L.Dense(4, "softmax")])
    return inference(net, None, 10, dtype=tf.int32)


@model
def decoder():
    return inference(decoder_network(), None, 12, dtype=tf.int32)


@model
def greedy_search():
    table, mix = tf.Variable(tf.random.normal([20, 8])), tf.Variable(tf.random.normal([8, 20]))
    bias = tf.Variable(tf.zeros([20]))

    def advance(i, token, tokens):
        logits = tf.nn.bias_add(tf.matmul(tf.tanh(tf.gather(table, token) * 2.0 + 1.0), mix), bias)
        logits = tf.cond(i % 2 == 0, lambda: tf.nn.log_softmax(logits / 0.7 - 1.0) * 3.0,
                         lambda: tf.sigmoid(tf.abs(logits) + 2.0) - bias)
        token = tf.argmax(logits, -1, tf.int32)
        return i + 1, token, tokens.write(i, token)

    def search(x):
        tokens = tf.while_loop(lambda i, *_: i < 6, advance, (0, x, tf.TensorArray(tf.int32, 6)))[2].stack()
        scores = tf.cast(tokens, tf.float32)
        branches = [lambda: tf.exp(scores * 0.1 + 1.0) - scores, lambda: tf.sqrt(scores + 1.0) * scores / 3.0]
        return {"y": tf.switch_case(x[0], branches), "tokens": tokens}

    return [table, mix, bias], search, [tf.TensorSpec([2], tf.int32, "x")]


@model
def convnet_training():
    net = keras.Sequential([keras.Input((16, 16, 3)), L.Conv2D(8, 3), L.BatchNormalization(), L.ReLU(),
                            L.MaxPooling2D(), L.Conv2D(8, 3, activation="relu"), L.Flatten(), L.Dropout(0.2),
                            L.Dense(16, "relu"), L.Dense(4)])
    return training(net, keras.optimizers.SGD(momentum=0.9), 4, 16, 16, 3)


@model
def decoder_training():
    return training(decoder_network(), keras.optimizers.AdamW(global_clipnorm=1.0), 2, 12, dtype=tf.int32)


@model
def recurrent_training():
    net = keras.Sequential([keras.Input((6, 4)), L.LSTM(8), L.Dense(3)])
    return training(net, keras.optimizers.RMSprop(), 2, 6, 4)


@model
def xception():
    return application(keras.applications.Xception, None, include_top=False)


@model
def convnext_blocks():
    image = keras.Input((16, 16, 3))
    x = L.LayerNormalization()(L.Conv2D(8, 4, 4)(L.Rescaling(1 / 255)(image)))
    for _ in range(2):
        inner = L.LayerNormalization()(L.Conv2D(8, 3, padding="same", groups=8)(x))
        x = x + L.Dense(8)(L.Dense(32, "gelu")(inner))
    x = L.GroupNormalization(2)(x)
    return inference(keras.Model(image, L.Dense(5, "softmax")(L.GlobalAveragePooling2D()(x))), None, 16, 16, 3)


@model
def masked_tagger():
    net = keras.Sequential([keras.Input((None,), dtype="int32"), L.Embedding(30, 8, mask_zero=True),
                            L.Bidirectional(L.LSTM(8, return_sequences=True)), L.SimpleRNN(8, return_sequences=True),
                            L.Dense(4, "softmax")])
    return inference(net, None, None, dtype=tf.int32)


@model
def any_batch_training():
    image = keras.Input((8, 8, 3))
    x = L.Conv2D(8, 3, padding="same", activation="relu")(image)
    x = L.ReLU()(x + L.BatchNormalization()(L.Conv2D(8, 3, padding="same")(x)))
    x = L.LayerNormalization()(L.Dense(16, "tanh")(L.Dropout(0.1)(L.GlobalAveragePooling2D()(x))))
    return training(keras.Model(image, L.Dense(4)(x)), keras.optimizers.Adam(), None, 8, 8, 3)


@model
def any_batch_recurrent_training():
    net = keras.Sequential([keras.Input((5,), dtype="int32"), L.Embedding(20, 8), L.GRU(8), L.Dense(8, "relu"),
                            L.Dense(3)])
    return training(net, keras.optimizers.Adagrad(), None, 5, dtype=tf.int32)
