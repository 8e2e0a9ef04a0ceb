"""Writes Keras files into the working directory. NAME.npz has inputs for NAME, and NAME.npy the output for them.

The files of Keras 2 are written out as its releases wrote them, and their outputs are worked out with NumPy.
"""
import io
import json
import zipfile

import h5py
import keras
import numpy as np

from own_layers import Shrink

layers = keras.layers
rng = np.random.default_rng(0)


def random(*shape):
    return rng.normal(size=shape).astype(np.float32)


def own_loss(labels, outputs):
    return abs(labels - outputs)


def save(name, model, **inputs):
    model.save(name)
    np.savez(f"{name}.npz", **inputs)
    np.save(f"{name}.npy", model.predict(inputs if len(inputs) > 1 else next(iter(inputs.values())), verbose=0))


price, word = keras.Input((4,), name="price"), keras.Input((1,), dtype="int64", name="word")
features = [layers.Normalization(mean=[1, 2, 3, 4], variance=[1, 4, 9, 16])(price),
            layers.Flatten()(layers.Embedding(3, 2)(layers.IntegerLookup(vocabulary=[3, 7])(word)))]
model = keras.Model({"price": price, "word": word}, layers.Dense(3)(layers.Concatenate()(features)))
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
save("two_inputs.keras", model, price=random(2, 4), word=np.array([[7], [5]]))

model = keras.Sequential([keras.Input((4, 4, 1), name="images"), layers.Conv2D(1, 1), Shrink()])
model.compile("sgd", "mse")
model.save("custom.keras")
model.save_weights("only.weights.h5")

model = keras.Sequential([keras.Input((3,), name="x"), layers.Dense(2)])
model.compile("sgd", "mse")
save("plain.h5", model, x=random(2, 3))
model.save("plain.keras")

model.compile("sgd", own_loss)
model.save("own_loss.h5")

tokens = keras.Input((3,), dtype="int32", name="tokens")
mean = layers.GlobalAveragePooling1D()(layers.Embedding(4, 2, mask_zero=True)(tokens))
model = keras.Model(tokens, layers.Multiply()([mean * 2.0, keras.ops.sum(mean, axis=1, keepdims=True) + mean]))
model.compile("sgd", "mse")
save("operations.h5", model, tokens=np.array([[1, 2, 0], [3, 0, 0]], np.int32))

model = keras.Model(tokens, [layers.Dense(3, name="kind")(mean), layers.Dense(1, name="cost")(mean)])
model.compile("sgd", ["sparse_categorical_crossentropy", "mse"])
model.save("two_outputs.keras")

model = keras.Sequential([keras.Input((3,)), layers.Lambda(lambda x: (open("ran", "w").close(), x)[1], name="marks")])
for name in ("lambda.keras", "lambda.h5"):
    model.save(name)


def changed_copy(name, change):
    with zipfile.ZipFile("plain.keras") as source, zipfile.ZipFile(name, "w") as copy:
        members = {each: source.read(each) for each in source.namelist()}
        change(members)
        for each, content in members.items():
            copy.writestr(each, content)


def with_pickle(members):
    del members["model.weights.h5"]
    np.savez(buffer := io.BytesIO(), layers=np.array({"dense": None}, object))
    members["model.weights.npz"] = buffer.getvalue()


def with_import(members):
    config = json.loads(members["config.json"])
    config["config"]["layers"][1]["module"] = "own_layers"
    members["config.json"] = json.dumps(config)


changed_copy("pickle.keras", with_pickle)
changed_copy("import.keras", with_import)


def save_old(name, version, config, weights, training, output, **inputs):
    with h5py.File(name, "w") as file:
        file.attrs.update(keras_version=np.bytes_(version), model_config=np.bytes_(json.dumps(config)),
                          training_config=np.bytes_(json.dumps(training)))
        for layer, values in weights.items():
            group = file.require_group(f"model_weights/{layer}")
            group.attrs["weight_names"] = [np.bytes_(f"{layer}/w{index}:0") for index in range(len(values))]
            for index, value in enumerate(values):
                group[f"{layer}/w{index}:0"] = value
    np.savez(f"{name}.npz", **inputs)
    np.save(f"{name}.npy", output)


def entry(kind, name, nodes=(), **config):
    return {"class_name": kind, "name": name, "config": {"name": name, **config}, "inbound_nodes": list(nodes)}


def hard_sigmoid(x):
    return np.clip(0.2 * x + 0.5, 0, 1)


x, kernel, recurrent, bias = random(2, 3, 2), random(2, 3), random(1, 3), random(3)
state = np.zeros((2, 1), np.float32)
for step in range(3):
    inner = x[:, step] @ kernel + bias
    update, reset = (hard_sigmoid(inner[:, [i]] + state @ recurrent[:, [i]]) for i in (0, 1))
    state = update * state + (1 - update) * np.tanh(inner[:, [2]] + (reset * state) @ recurrent[:, [2]])
gru = entry("GRU", "rnn/gru", batch_input_shape=[None, 3, 2], dtype="float32", units=1, implementation=1,
            recurrent_activation="hard_sigmoid",
            bias_initializer={"class_name": "Zeros", "config": {"dtype": "float32"}})
training = {"optimizer_config": {"class_name": "Adam", "config": {"lr": 0.001, "decay": 0.0}}, "loss": "mse",
            "metrics": ["mae"], "loss_weights": None}
save_old("keras_2_1.hdf5", "2.1.5", {"class_name": "Sequential", "config": [gru]},
         {"rnn/gru": [kernel, recurrent, bias]}, training, state, rnn_gru_input=x)

x, kernel = random(2, 3), random(3, 3)
shared = entry("Functional", "shared", [[["x", 0, 0, {}]], [["shared", 1, 0, {}]]],
               input_layers=[["in", 0, 0]], output_layers=[["dense", 0, 0]],
               layers=[entry("InputLayer", "in", batch_input_shape=[None, 3], ragged=False),
                       entry("Dense", "dense", [[["in", 0, 0, {}]]], units=3, use_bias=False)])
graph = entry("Functional", "model", input_layers=[["x", 0, 0]], output_layers=[["cut", 0, 0]], layers=[
    entry("InputLayer", "x", batch_input_shape=[None, 3]), shared,
    entry("TFOpLambda", "minus", [["_CONSTANT_VALUE", -1, 1.0, {"y": ["shared", 2, 0]}]], function="math.subtract"),
    entry("TensorFlowOpLayer", "twice", [[["minus", 0, 0, {}]]], constants={"1": 2.0},
          node_def={"name": "mul", "op": "Mul", "attr": {"T": {"type": "DT_FLOAT"}}}),
    entry("SlicingOpLambda", "cut", [["twice", 0, 0, {"slice_spec": {"class_name": "__tuple__", "items": [
        {"class_name": "__ellipsis__"}, {"start": 1, "stop": None, "step": None}]}}]],
        function="__operators__.getitem")])
save_old("keras_2_9.keras", "2.9.0", graph, {"shared": [kernel]}, training, (2 * (1 - x @ kernel @ kernel))[:, 1:], x=x)

graph["config"]["layers"][2]["config"]["function"] = "io.write_file"
save_old("call.h5", "2.9.0", graph, {}, training, x)

x, state, first, second = random(2, 1, 3), random(2, 3), random(3, 3), random(3, 3)
kernel, recurrent = random(3, 3), random(3, 3)
unused = {"initial_state": None, "constants": None}
graph = entry("Functional", "model", input_layers=[["x", 0, 0], ["state", 0, 0]], output_layers=[["b", 0, 0]], layers=[
    entry("InputLayer", "x", batch_input_shape=[None, 1, 3]), entry("InputLayer", "state", batch_input_shape=[None, 3]),
    entry("SpatialDropout1D", "drop", [[["x", 0, 0, {}]]], trainable=True, rate=0.5, noise_shape=None),
    entry("SimpleRNN", "rnn", [[["drop", 0, 0, unused], ["state", 0, 0, unused]]], units=3, use_bias=False),
    entry("Dense", "a", [[["rnn", 0, 0, {}]]], units=3, use_bias=False),
    entry("Dense", "b", [[["a", 0, 0, {}]]], units=3, use_bias=False)])
schedule = {"class_name": "ExponentialDecay",
            "config": {"initial_learning_rate": 0.1, "decay_steps": 10, "decay_rate": 0.9}}
graph["compile_config"] = {"optimizer": {"class_name": "Adam", "config": {"learning_rate": schedule}}, "loss": "mse"}
with h5py.File(buffer := io.BytesIO(), "w") as file:
    # That release numbers the layers of a kind in steps of two.
    for name, value in {"simple_rnn/cell/vars/0": kernel, "simple_rnn/cell/vars/1": recurrent, "dense/vars/0": first,
                        "dense_2/vars/0": second}.items():
        file[f"_layer_checkpoint_dependencies/{name}"] = value
with zipfile.ZipFile("keras_2_13.keras", "w") as archive:
    archive.writestr("metadata.json", json.dumps({"keras_version": "2.13.1"}))
    archive.writestr("config.json", json.dumps(graph))
    archive.writestr("model.weights.h5", buffer.getvalue())
np.savez("keras_2_13.keras.npz", x=x, state=state)
np.save("keras_2_13.keras.npy", np.tanh(x[:, 0] @ kernel + state @ recurrent) @ first @ second)
