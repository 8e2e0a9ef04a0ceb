"""What the batches of models share. A builder returns what owns its state, a function, and its input signature."""
import tensorflow as tf

keras = tf.keras
L = keras.layers


def registry():
    """A dictionary of builders, and the decorator that fills it."""
    builders = {}
    return builders, lambda builder: builders.setdefault(builder.__name__, builder)


def spec(name, shape, dtype=tf.float32):
    return tf.TensorSpec(shape, dtype, name)


def weights(*shape):
    return tf.Variable(tf.random.normal(shape))


def in_float16():
    keras.mixed_precision.set_global_policy("mixed_float16")


def input_specs(net, batch):
    return [spec(f"x{i}", [batch, *each.shape[1:]], each.dtype) for i, each in enumerate(net.inputs)]


def inference(net, batch=2):
    def serve(*inputs):
        outputs = tf.nest.flatten(net(list(inputs) if len(inputs) > 1 else inputs[0], training=False))
        return {f"out{i}": each for i, each in enumerate(outputs)}

    return [net], serve, input_specs(net, batch)


def state_of(net):
    """Layers that draw random numbers keep their state apart from their weights."""
    generators = [getattr(getattr(layer, "_random_generator", None), "_generator", None) for layer in net.layers]
    return [net, *(each for each in generators if each is not None)]


def training(net, optimizer, batch=2, loss=keras.losses.mean_squared_error, target=None):
    """One step, as Model.fit makes it."""
    def step(y, *inputs):
        with tf.GradientTape() as tape:
            output = tf.cast(net(list(inputs) if len(inputs) > 1 else inputs[0], training=True), tf.float32)
            value = tf.add_n([tf.reduce_mean(loss(y, output)), *(tf.cast(each, tf.float32) for each in net.losses)])
        optimizer.minimize(value, net.trainable_variables, tape=tape)
        return {"loss": value}

    target = target or spec("y", [batch, *net.output.shape[1:]])
    return [*state_of(net), optimizer], step, [target, *input_specs(net, batch)]


def classifying(net, optimizer, batch=2):
    return training(net, optimizer, batch, keras.losses.SparseCategoricalCrossentropy(from_logits=True),
                    spec("y", [batch, *net.output.shape[1:-1]], tf.int32))


def conv_norm(x, filters, size=3, strides=1, activation="relu", **options):
    x = L.BatchNormalization()(L.Conv2D(filters, size, strides, "same", use_bias=False, **options)(x))
    return L.Activation(activation)(x) if activation else x
