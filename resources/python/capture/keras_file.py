"""Turns a Keras file into a SavedModel with its forward pass and, where it has a loss, its training step."""
from __future__ import annotations

import importlib
import importlib.util
import os
import re
import shutil
import sys
from typing import Any

import tensorflow as tf

from .events import Events
from .keras_archive import Archive, Refusal, is_keras_3, read_archive
from .keras_compiling import compile_as_saved
from .keras_operations import name_operations
from .keras_steps import forward_step, inputs_of, labels_for, output_names_of, spec_of, training_step
from .keras_trust import OwnNames, entries_in, files_named_in, needs_of
from .origins import watch_tracing
from .patches import Patches
from .saved_model import SavedModelWriter
from .saving import add_step, names_in
from .user_code import is_users

GIVE_CUSTOM = "name the Python file or module that defines {} with --custom-objects"
USE_KERAS_2 = "install tf_keras in that Python, which is then used for this file"
USE_OWN_RELEASE = "name a Python with the release that saved it, or capture its script"
LACKS_OBJECT = re.compile("Unknown |Could not (locate|interpret)")
# Keras 3 saves a lambda outside a Lambda layer as bare code, without the class name that its loader goes by.
BARE_LAMBDA = re.compile(r"Could not interpret (\w+).* identifier: \{'value':")
DROPPED_LAYER = re.compile("CuDNN|LocallyConnected")


def suits_tf_keras(archive: Archive) -> bool:
    if archive.is_keras_3:
        return False
    if archive.is_zip:
        # It does not find the weights of the first archives.
        return not re.match(r"2\.1[0-3]\.", archive.keras_version)
    # It gives arguments that early files lack, such as the reset_after of a GRU, other defaults.
    return not re.fullmatch(r"2\.[0-2]\.\d+", archive.keras_version) or any(
        DROPPED_LAYER.match(str(entry.get("class_name"))) for entry in entries_in(archive.model))


def keras_for(archive: Archive) -> Any:
    if archive.keras_version.startswith("1"):
        raise Refusal(f"this file is from Keras {archive.keras_version}; load it with Keras 2.2 and save it again")
    if suits_tf_keras(archive) and importlib.util.find_spec("tf_keras"):
        return importlib.import_module("tf_keras")
    keras = importlib.import_module("keras")
    if archive.is_keras_3 and not is_keras_3(keras):
        raise Refusal(f"this file is from Keras {archive.keras_version}, and {sys.executable} has Keras "
                      f"{keras.__version__}; name a Python that has Keras 3 with --python")
    return keras


def import_custom(name: str) -> Any:
    if not name.endswith(".py"):
        # As python -m would find it. Any other time, a folder of downloads has no place on the path.
        package = name.partition(".")[0]
        if os.path.isdir(package) or os.path.isfile(package + ".py"):
            sys.path.insert(0, os.getcwd())
        return importlib.import_module(name)
    sys.path.insert(0, os.path.dirname(name))
    spec = importlib.util.spec_from_file_location(os.path.basename(name)[:-3], name)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return module


def custom_objects(names: list[str], keras: Any) -> dict[str, Any]:
    """What those modules define or register. What they merely import from Keras or elsewhere is left out."""
    found = {}
    for name in names:
        try:
            module = import_custom(name)
        except Exception as error:
            raise Refusal(f"--custom-objects {name} cannot be imported ({error!r})") from error
        for key, value in vars(module).items():
            home = getattr(value, "__module__", None) or ""
            is_layer = isinstance(value, type) and hasattr(value, "from_config") and "keras." not in home
            if callable(value) and (is_layer or home.partition(".")[0] == module.__name__.partition(".")[0]):
                found[key] = value
    registered = keras.utils.get_custom_objects()
    return {**found, **registered}


def listed(items: list[str]) -> str:
    return ", ".join(items[:3]) + (f" and {len(items) - 3} more" if len(items) > 3 else "")


def brief(error: BaseException) -> str:
    """Keras nests its errors, and each repeats the whole configuration."""
    while (cause := error.__cause__ or error.__context__) and "onfig" in str(error):
        error = cause
    # AutoGraph puts a traceback before the message.
    message = getattr(getattr(error, "ag_error_metadata", None), "cause_message", error)
    text = re.sub(r"\x1b\[\d+m", "", str(message)).split("Full object config")[0]
    return " ".join(text.split())[:300] or type(error).__name__


def other_keras_for(archive: Archive, keras: Any) -> str:
    return USE_KERAS_2 if is_keras_3(keras) and suits_tf_keras(archive) else USE_OWN_RELEASE


def check(configuration: Any, archive: Archive, keras: Any, custom: dict[str, Any], is_trusted: bool) -> None:
    needs = needs_of(configuration, OwnNames(keras), custom)
    if archive.hazards + needs.trust and not is_trusted:
        raise Refusal(listed(archive.hazards + needs.trust), "needs_trust")
    if needs.missing:
        if is_keras_3(keras) and DROPPED_LAYER.match(needs.missing[0]):
            raise Refusal(f"Keras 3 has no {needs.missing[0]} layer; {other_keras_for(archive, keras)}")
        raise Refusal(f"it needs {listed(needs.missing)}, which Keras does not have; "
                      + GIVE_CUSTOM.format("them" if needs.missing[1:] else "it"), "needs_objects")


def load(path: str, archive: Archive, keras: Any, custom: dict[str, Any], is_trusted: bool) -> Any:
    is_upgraded = not archive.is_keras_3 and is_keras_3(keras)
    check(archive.model, archive, keras, custom, is_trusted)
    try:
        if is_upgraded and archive.model["class_name"] in ("Model", "Functional", "Sequential"):
            from .keras_2_models import load_model, plain
            unwrapped = plain(archive.model)
            # A wrapper may hold something other than it seemed to.
            check(unwrapped, archive, keras, custom, is_trusted)
            return load_model(path, unwrapped, archive.is_zip, custom)
        if is_trusted and is_keras_3(keras):
            # Keras 3 gives a stored lambda the globals of this module, where those that it uses are missing.
            from .keras_2_models import USUAL_MODULES
            vars(importlib.import_module("keras.src.utils.python_utils")).update(USUAL_MODULES, ops=keras.ops)
        if archive.is_keras_3 and not archive.is_zip:
            custom = {**custom, **name_operations(path, archive.model, keras)}
        return keras.models.load_model(path, custom_objects=custom, compile=False, safe_mode=not is_trusted)
    except Refusal:
        raise
    except Exception as error:
        cause = brief(error)
        if bare := BARE_LAMBDA.search(cause):
            raise Refusal(f"a layer has a lambda as its {bare[1]}, which Keras cannot load; save the model with a "
                          "named function there, or capture its script") from error
        if LACKS_OBJECT.search(cause):
            raise Refusal(f"Keras lacks a part of it ({cause}); {GIVE_CUSTOM.format('it')}", "needs_objects") from error
        raise Refusal(f"Keras {keras.__version__} cannot load this file of Keras {archive.keras_version} ({cause}); "
                      f"{other_keras_for(archive, keras)}") from error


def input_specs(model: Any, archive: Archive) -> tuple[Any, list[str]]:
    inputs = inputs_of(model)
    if inputs is not None:
        names = [name for each in tf.nest.flatten(inputs) for name in names_in(each.name, spec_of(each))]
        return tf.nest.map_structure(spec_of, inputs), names

    def specs(shapes: Any) -> Any:
        if isinstance(shapes, dict):
            return {key: specs(each) for key, each in shapes.items()}
        is_shape = all(each is None or isinstance(each, int) for each in shapes)
        return tf.TensorSpec([None, *shapes[1:]]) if is_shape else [specs(each) for each in shapes]

    shapes = (archive.model.get("build_config") or {}).get("input_shape")
    if not shapes:
        raise Refusal("the file does not say what inputs its model takes; load it in Python, and pass it with an input "
                      "to jitscope.explain()")
    return specs(shapes), list(names_in("inputs", specs(shapes)))


def label_names(model: Any, labels: Any) -> list[str]:
    outputs = output_names_of(model, labels)
    return [f"labels_{name}" for name in outputs] if len(outputs) > 1 else list(names_in("labels", labels))


def why_no_training(error: Exception) -> str:
    if isinstance(error, Refusal):
        return f"{error} needs --trust-model" if error.kind == "needs_trust" else str(error)
    cause = brief(error)
    return f"{cause}; {GIVE_CUSTOM.format('it')}" if LACKS_OBJECT.search(cause) else cause


def files_used(archive: Archive, keras: Any, custom: dict[str, Any]) -> list[str]:
    """Besides the model's own. The folder of the packages changes whenever one is installed."""
    files = {name: str(vars(module).get("__file__") or "") for name, module in list(sys.modules.items())
             if hasattr(module, "__dict__")}
    homes = {value.__module__ for value in custom.values()}
    own = [file for name, file in files.items() if os.path.isabs(file) and name != "__main__"
           and (is_users(file) or name in homes)]
    return sorted({tf.__file__, keras.__file__, os.path.dirname(os.path.dirname(tf.__file__)), *own,
                   *(os.path.abspath(file) for file in files_named_in(archive.model))})


def convert(request: dict[str, Any], events: Events) -> None:
    # What is examined is what is loaded, whatever happens to the file meanwhile.
    copy = shutil.copyfile(request["arguments"][0], os.path.join(request["scratch"], "model"))
    archive = read_archive(copy)
    # Keras goes by the extension, and Keras 2 wrote HDF5 under any.
    path = shutil.move(copy, copy + (".keras" if archive.is_zip else ".h5"))
    keras = keras_for(archive)
    custom = custom_objects(request["custom_objects"], keras)
    is_trusted = request["is_trusted"]
    model = load(path, archive, keras, custom, is_trusted)

    watch_tracing(Patches())
    writer = SavedModelWriter(keeps_data=True)
    specs, names = input_specs(model, archive)
    try:
        add_step(writer, "serving_default", forward_step(model, specs), names, None)
    except Exception as error:
        raise Refusal(f"its model cannot be traced ({brief(error)})") from error

    if archive.training and archive.training.get("loss"):
        try:
            check(archive.training, archive, keras, custom, is_trusted)
            compile_as_saved(model, archive, keras, custom)
            outputs = tf.function(lambda x: model(x)).get_concrete_function(specs).structured_outputs
            labels = labels_for(model, outputs)
            add_step(writer, "train_step", training_step(model, (specs, labels)),
                     names + label_names(model, labels), None)
        except Exception as error:
            events.write("no_training", message=why_no_training(error))
    writer.write(request["folder"])
    events.write("converted", saved_by=archive.keras_version, read_by=keras.__version__,
                 depends_on=files_used(archive, keras, custom))
