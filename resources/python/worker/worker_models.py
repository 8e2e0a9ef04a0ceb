"""Loads a model in the two ways that TensorFlow has: by a SavedModel's signature, and into a session."""
from __future__ import annotations

import uuid
import zlib
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.eager import context

XLA_MARKS = ("_XlaMustCompile", "_XlaCompile", "_XlaScope", "_XlaCluster", "_xla_compile_id")


def all_nodes(graph: Any) -> Iterator[Any]:
    yield from graph.node
    for function in graph.library.function:
        yield from function.node_def


def adapt(graph: Any, strips_xla: bool) -> bool:
    """Keeps trials apart, with the same random numbers, and frees a baseline of XLA. Returns whether it changed."""
    changed = strips_xla
    for node in all_nodes(graph):
        if is_unseeded(node):
            node.attr["seed"].i = 1 + zlib.crc32(node.name.encode())
            changed = True
    # Grappler chooses among all the functions of a process that share this name, and would take another trial's.
    trial = uuid.uuid4().hex.encode()
    for function in graph.library.function:
        if "api_implements" in function.attr:
            function.attr["api_implements"].s += trial
            changed = True
    if strips_xla:
        open_regions(graph)
    for holder in [*all_nodes(graph), *graph.library.function] if strips_xla else []:
        for mark in XLA_MARKS:
            if mark in holder.attr:
                del holder.attr[mark]
    return changed


def open_regions(graph: Any) -> None:
    """XlaClusterOutput has no kernel. A function names a tensor after its op's output, which changes with the op."""
    for function in graph.library.function:
        renamed = {f"{node.name}:outputs:0": f"{node.name}:output:0" for node in function.node_def
                   if node.op == "XlaClusterOutput"}
        for node in function.node_def if renamed else []:
            node.input[:] = [renamed.get(name, name) for name in node.input]
        for result, name in list(function.ret.items()):
            function.ret[result] = renamed.get(name, name)
    for node in all_nodes(graph):
        if node.op == "XlaClusterOutput":
            node.op = "Snapshot"


def is_unseeded(node: Any) -> bool:
    """A saved model leaves out the attributes that have their default."""
    draws = "seed2" in node.attr or node.op in (
        "RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal", "RandomShuffle", "Multinomial",
        "ParameterizedTruncatedNormal", "RandomGamma", "RandomPoissonV2")
    return draws and not any(key in node.attr and node.attr[key].i for key in ("seed", "seed2"))


def configure(config: Any, options: Any) -> Any:
    config.allow_soft_placement = True
    if options["set_jit"]:
        config.graph_options.optimizer_options.global_jit_level = config.graph_options.optimizer_options.ON_1
    rewrites = config.graph_options.rewrite_options
    for name in options["disabled_optimizers"]:
        if name in ("meta_optimizer", "model_pruning"):
            setattr(rewrites, "disable_" + name, True)
        else:
            setattr(rewrites, name, rewrites.OFF)
    if options["mixed_precision"]:
        setattr(rewrites, options["mixed_precision"], rewrites.ON)
    return config


def read_array(file: str, dtype: Any) -> Any:
    # Jitscope has checked the user's value and written this file itself.
    given = np.load(file, allow_pickle=True)
    return given if dtype == tf.string else given.astype(dtype.as_numpy_dtype)


class SignatureModel:
    def __init__(self, request: Any) -> None:
        self.warnings: list[str] = []
        file = Path(request["model"], "saved_model.pb")
        saved = saved_model_pb2.SavedModel.FromString(file.read_bytes())
        if any([adapt(meta.graph_def, request["strips_xla"]) for meta in saved.meta_graphs]):
            file.write_bytes(saved.SerializeToString())
        self._root = tf.saved_model.load(request["model"], tags=request["tags"])
        self._signature = self._root.signatures[request["signature"]]
        # A worker serves one set of options, so they can stay.
        calls = context.context().function_call_options
        calls.config_proto_serialized = configure(
            tf.compat.v1.ConfigProto.FromString(calls.config_proto_serialized), request["options"])
        self._variables = {f"{variable.name} ({position})": variable
                           for position, variable in enumerate(self._signature.variables)}

    def inputs_of(self, feeds: Any) -> Any:
        files = {feed["name"]: feed["file"] for feed in feeds}
        return {name: tf.constant(read_array(files[name], spec.dtype), spec.dtype)
                for name, spec in self._signature.structured_input_signature[1].items() if name in files}

    def step(self, inputs: Any) -> dict[str, Any]:
        outputs = {f"{name}/{index}" if index else name: part.numpy()
                   for name, output in self._signature(**inputs).items()
                   for index, part in enumerate(tf.nest.flatten(output, expand_composites=True))}
        if not outputs:
            # There is no value to wait for, and a GPU would still be at work.
            tf.test.experimental.sync_devices()
        return outputs

    def variables(self) -> dict[str, Any]:
        return {name: np.array(variable.numpy()) for name, variable in self._variables.items()}

    def assign(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            self._variables[name].assign(value)


class SessionModel:
    def __init__(self, request: Any) -> None:
        self.warnings: list[str] = []
        self._wanted = [request["fetches"], request["targets"]]
        graph_def = tf.compat.v1.GraphDef.FromString(Path(request["model"]).read_bytes())
        adapt(graph_def, request["strips_xla"])
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(graph_def, name="")
            stored = graph.get_operations()
            self._access = {op.name: self._access_to(op) for op in stored
                            if op.type in ("Variable", "VariableV2", "VarHandleOp")}
        self._session = tf.compat.v1.Session(graph=graph,
                                             config=configure(tf.compat.v1.ConfigProto(), request["options"]))
        if request["restore"]:
            self._session.run(request["restore"]["node"], {**request["assets"], **request["restore"]["feed"]})
        else:
            self._initialize(stored)
        for node in request["init"]:
            self._session.run(node, request["assets"])
        has_value = self._session.run({name: access["has_value"] for name, access in self._access.items()})
        self._access = {name: access for name, access in self._access.items() if has_value[name]}

    @staticmethod
    def _access_to(op: Any) -> dict[str, Any]:
        handle, dtype = op.outputs[0], op.get_attr("dtype")
        new = tf.compat.v1.placeholder(dtype)
        if op.type == "VarHandleOp":
            return {"has_value": tf.raw_ops.VarIsInitializedOp(resource=handle), "new": new,
                    "read": tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype),
                    "assign": tf.raw_ops.AssignVariableOp(resource=handle, value=new)}
        return {"has_value": tf.raw_ops.IsVariableInitialized(ref=handle), "new": new, "read": handle,
                "assign": tf.raw_ops.Assign(ref=handle, value=new, validate_shape=False).op}

    def _initialize(self, ops: list[Any]) -> None:
        initializers = [op for op in ops if op.type in ("Assign", "AssignVariableOp")
                        and op.name == op.inputs[0].op.name + "/Assign"]
        for op in initializers:
            self._session.run(op)
        if initializers:
            self.warnings.append("The variables have no saved values, so their initializers were run.")

    def inputs_of(self, feeds: Any) -> Any:
        tensors = [self._session.graph.get_tensor_by_name(feed["tensor"]) for feed in feeds]
        return {tensor: read_array(feed["file"], tensor.dtype.base_dtype) for tensor, feed in zip(tensors, feeds)}

    def step(self, inputs: Any) -> dict[str, Any]:
        return dict(self._session.run(self._wanted, inputs)[0])

    def variables(self) -> dict[str, Any]:
        values = self._session.run({name: access["read"] for name, access in self._access.items()})
        return {name: np.array(value) for name, value in values.items()}

    def assign(self, values: dict[str, Any]) -> None:
        self._session.run([self._access[name]["assign"] for name in values],
                          {self._access[name]["new"]: value for name, value in values.items()})
