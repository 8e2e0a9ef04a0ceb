"""No file gets code run without trust. The code in these files would only write `ran` into the working directory.

They are converted in this one process, under whichever Keras it has.
"""
import io
import json
import os
import sys
import unittest
import zipfile
from importlib.util import find_spec
from pathlib import Path

import h5py
import keras
import numpy as np

from jitscope._capture.events import Events
from jitscope._capture.keras_archive import Refusal
from jitscope._capture.keras_file import convert

layers = keras.layers
MARKER = Path("ran")
Path("marking.py").write_text("open('ran', 'w').close()\ndef mark(x): return x\n")
Path("subclasses.py").write_text("import keras\nclass Twice(keras.layers.Lambda): pass\n")
sys.path.insert(0, os.getcwd())


def saved(name, *parts):
    model = keras.Sequential([keras.Input((2, 3), name="x"), *parts])
    model.compile("sgd", "mse")
    model.save(name)
    return name


def marking_lambda():
    return layers.Lambda(lambda x: (open("ran", "w").close(), x)[1], output_shape=lambda shape: shape)


def changed(change, members=None):
    """A copy of a plain model, whose last layer's entry is changed."""
    with zipfile.ZipFile(PLAIN) as source, zipfile.ZipFile("changed.keras", "w") as target:
        config = json.loads(source.read("config.json"))
        change(config["config"]["layers"][-1])
        contents = {name: source.read(name) for name in source.namelist()}
        for name, content in {**contents, "config.json": json.dumps(config), **(members or {})}.items():
            if content is not None:
                target.writestr(name, content)
    return "changed.keras"


def with_entry(**entry):
    """As the whole model, which Keras resolves with the fewest checks."""
    return changed(lambda layer: None, {"config.json": json.dumps(entry)})


def of_keras_2(kind, config):
    first = {"class_name": "InputLayer", "name": "x", "inbound_nodes": [],
             "config": {"name": "x", "batch_input_shape": [None, 3], "dtype": "float32"}}
    last = {"class_name": kind, "name": "last", "config": {"name": "last", **config},
            "inbound_nodes": [[["x", 0, 0, {}]]]}
    model = {"class_name": "Functional", "config": {"name": "model", "layers": [first, last],
                                                    "input_layers": [["x", 0, 0]], "output_layers": [["last", 0, 0]]}}
    with h5py.File("old.h5", "w") as file:
        file.attrs.update(keras_version="2.9.0", model_config=json.dumps(model))
        file.create_group("model_weights").attrs["layer_names"] = []
    return "old.h5"


def with_weights_elsewhere(store):
    saved("linked.h5", layers.Dense(2))
    with h5py.File("linked.h5", "a") as file:
        store(file["model_weights"])
    return "linked.h5"


def open_file(name, is_trusted=False, custom=()):
    convert({"arguments": [name], "scratch": ".", "folder": "converted", "is_trusted": is_trusted,
             "custom_objects": list(custom)}, Events("events"))


PLAIN = saved("plain.keras", layers.Dense(2))


class TrustChecks(unittest.TestCase):
    def refused(self, name, kind="needs_trust", custom=()):
        MARKER.unlink(missing_ok=True)
        sys.modules.pop("marking", None)
        with self.assertRaises(Refusal) as refusal:
            open_file(name, custom=custom)
        self.assertFalse(MARKER.exists())
        self.assertEqual(refusal.exception.kind, kind, refusal.exception)

    def test_a_lambda_at_any_depth(self):
        for wrap in (lambda inner: inner, layers.TimeDistributed, lambda inner: keras.Sequential([inner])):
            for name in ("lambda.keras", "lambda.h5"):
                with self.subTest(name):
                    self.refused(saved(name, wrap(marking_lambda())))
        open_file("lambda.h5", is_trusted=True)
        self.assertTrue(MARKER.exists())

    def test_a_lambda_under_another_name(self):
        self.refused(changed(lambda layer: layer.update(class_name="Custom>Lambda", registered_name="Lambda")))
        self.refused(changed(lambda layer: layer.update(class_name="Twice", registered_name="Twice")),
                     custom=[os.path.abspath("subclasses.py")])

    def test_layers_that_load_other_files(self):
        for kind in ("TFSMLayer", "TorchModuleWrapper", "KerasLayer"):
            self.refused(changed(lambda layer: layer.update(class_name=kind)))
        self.refused(of_keras_2("StringLookup", {"vocabulary": "marking.py"}))

    def test_a_module_that_is_named(self):
        for kind in ("mark", "Dense", "__tuple__", "TensorShape", "__slice__", "__typespec__"):
            with self.subTest(kind):
                self.refused(with_entry(class_name=kind, module="marking", registered_name="mark", config={},
                                        spec_name="TensorSpec"), "needs_objects")
        self.refused(with_entry(class_name="function", module="marking", config="relu", registered_name="mark"),
                     "needs_objects")

    def test_a_function_behind_a_harmless_name(self):
        self.refused(with_entry(class_name="Dense", module="keras.src.utils.generic_utils", config={},
                                registered_name="func_load"), "needs_objects")
        for name in ("relu", "experimental", "nn"):
            self.refused(with_entry(class_name="function", module="builtins", config=name, registered_name="exec"),
                         "needs_objects")

    def test_calls_of_tensorflow(self):
        open_file(of_keras_2("TFOpLambda", {"function": "math.abs"}))
        for function in ("io.write_file", "py_function", "load_op_library", "_os.system"):
            self.refused(of_keras_2("TFOpLambda", {"function": function}))
        for op in ("WriteFile", "ReadFile", "DebugIdentity", "ImmutableConst"):
            self.refused(of_keras_2("TensorFlowOpLayer", {"node_def": {"name": "op", "op": op}, "constants": {}}))

    @unittest.skipIf(keras.__version__ < "3" or find_spec("tf_keras"), "only our rebuilding for Keras 3 unwraps it")
    def test_a_call_within_a_wrapper(self):
        self.refused(of_keras_2("TFOpLambda", {"function": "math.abs", "type": "ndarray",
                                               "value": {"name": "last", "function": "io.write_file"}}))

    def test_a_pickle(self):
        class Marks:
            def __reduce__(self):
                return open, ("ran", "w")

        np.savez(buffer := io.BytesIO(), __root__=np.array(Marks(), object))
        self.refused(changed(lambda layer: None, {"model.weights.h5": None, "model.weights.npz": buffer.getvalue()}))

    def test_weights_in_other_files(self):
        def virtual(group):
            layout = h5py.VirtualLayout((1,), "f4")
            layout[:] = h5py.VirtualSource("other.h5", "data", (1,))
            group.create_virtual_dataset("more", layout)

        for store in (lambda group: group.update(more=h5py.ExternalLink("other.h5", "/")), virtual,
                      lambda group: group.create_dataset("more", (1,), "u1", external=[("marking.py", 0, 1)])):
            self.refused(with_weights_elsewhere(store))
            self.refused(changed(lambda layer: None, {"model.weights.h5": Path("linked.h5").read_bytes()}))

    def test_weights_at_a_round_offset_do_not_make_it_an_hdf5_file(self):
        with zipfile.ZipFile(PLAIN) as source, zipfile.ZipFile("round.keras", "w") as target:
            target.writestr("padding", bytes(512 - 2 * 30 - len("padding" + "model.weights.h5")))
            for name in sorted(source.namelist(), reverse=True):
                target.writestr(name, source.read(name))
        self.assertTrue(h5py.is_hdf5("round.keras"))
        open_file("round.keras")


if __name__ == "__main__":
    unittest.main()
