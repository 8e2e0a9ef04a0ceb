"""A comment gives the capture and the ops of that line which stop it from compiling."""
import keras
import numpy as np
import tensorflow as tf

SECRET = 1234.5625
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "secret word"], [1, 2]), -1)
weights = tf.Variable(tf.fill([4, 4], SECRET), name="weights")
closed_over = tf.constant([SECRET, 1.0])
converted = np.linspace(SECRET, 0, 40, dtype=np.float32)


@tf.function
def look_up(words, scale=1.0):
    ids = table.lookup(words)  # look_up: LookupTableFindV2
    return {"ids": ids, "sum": tf.reduce_sum(closed_over * scale) + tf.reduce_sum(converted) + weights[0, 0]}


look_up(tf.constant(["secret word"]))
for scale in range(10):
    look_up(tf.constant(["a"]), float(scale) + 2)
look_up(tf.constant(["a", "b"]))

limit, labels, size = tf.constant(SECRET), tf.constant([7654321, 3]), tf.constant([3, 2])
normalize = keras.layers.Normalization(mean=[SECRET, 0, 1], variance=[1, 2, 3])
normalize.build((None, 3))
discretize = keras.layers.Discretization([0, SECRET])


@tf.function
def reshaped(x, shape):
    return tf.reshape(x, shape * np.array([2, 1], np.int32))


@tf.function
def few_values(x):
    x = normalize(x) + tf.cast(discretize(x), tf.float32)
    for _ in tf.range(2):
        if tf.reduce_sum(x) > limit:
            x = x * np.array([SECRET, 1, 2], np.float32)
    is_right = tf.equal(labels, np.array([2, 7654321], np.int32))
    return {"grid": reshaped(tf.tile(tf.transpose(x, [1, 0]), [1, 2]), size), "is_right": is_right}


few_values(tf.ones([2, 3]))


@tf.function
def enlarge(images):
    return tf.image.resize(images, (4, 4), "bicubic")  # nested: ResizeBicubic ResizeBicubicGrad


@tf.function
def nested(batch):
    with tf.GradientTape() as tape:
        tape.watch(batch["images"])
        loss = tf.reduce_sum(enlarge(batch["images"]) ** 2)
    return tape.gradient(loss, batch["images"])


nested({"images": tf.fill([1, 2, 2, 1], SECRET)})


@tf.function
def loop(images):
    with tf.GradientTape() as tape:
        tape.watch(images)
        result = images
        for step in tf.range(2):
            if step > 0:
                result = tf.image.resize(result, (4, 4), "bicubic")  # loop: ResizeBicubic ResizeBicubicGrad
    return result, tape.gradient(result, images)


loop(tf.ones([1, 4, 4, 1]))


@tf.function(jit_compile=True)
def compiled(x):
    return tf.tanh(x @ weights)


with tf.GradientTape() as outer_tape:
    value = compiled(tf.ones([2, 4]))
assert outer_tape.gradient(value, weights) is not None

for _ in range(2):
    tf.function(lambda x: x + 1)(tf.ones(2))

model = keras.Sequential([
    keras.Input((2, 2, 1)),
    keras.layers.Conv2D(2, 1),
    keras.layers.UpSampling2D(interpolation="bicubic"),  # train_step: ResizeBicubic ResizeBicubicGrad
    keras.layers.Reshape((4, 8)),
    keras.layers.LSTM(2),
])
model.compile("adam", "mse", jit_compile=False)
examples = np.arange(8 * 4, dtype=np.float32).reshape(8, 2, 2, 1)
dataset = tf.data.Dataset.from_tensor_slices((examples, examples[:, 0, :, 0])).batch(2)
text = tf.function(lambda x, y: (tf.strings.to_number(tf.strings.as_string(x)), y))
model.fit(dataset.map(text), epochs=2, shuffle=False, verbose=0)
assert int(model.optimizer.iterations) == 8
model.predict(examples, verbose=0)
