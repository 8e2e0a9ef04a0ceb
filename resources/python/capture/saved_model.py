"""Writes traced functions as the signatures of a SavedModel.

tf.saved_model.save cannot do that in the middle of a program: it traces again, refuses a function whose variables no
object tracks, and always stores their values. This writes the same format, which TensorFlow promises to keep reading.
"""
from __future__ import annotations

import dataclasses
import os
import uuid
from typing import Any, NamedTuple, Sequence

import tensorflow as tf
from tensorflow.core.framework import graph_debug_info_pb2
from tensorflow.core.protobuf import saved_model_pb2, trackable_object_graph_pb2
from tensorflow.python.eager import context, record
from tensorflow.python.framework import meta_graph
from tensorflow.python.ops import handle_data_util
from tensorflow.python.saved_model import nested_structure_coder
from tensorflow.python.util import nest

from . import stand_ins
from .calls import Call
from .origins import Origins, called_functions
from .protos import Body, Names, Nodes, identifier
from .structure import Value, structural_values
from .user_code import Frame

# Jitscope knows these two by their names.
STAND_INS_FUNCTION = "jitscope_stand_ins"
FOR_XLA_SUFFIX = "_for_xla"


class Port(NamedTuple):
    """An input or an output of a signature."""
    key: str
    # Among the inputs or the outputs of the traced function.
    position: int
    spec: Any


@dataclasses.dataclass(eq=False)
class Resource:
    """A variable, whose `shape` is set, or a lookup table."""
    node: str
    object_id: int
    dtype: Any
    # None where only the graph is known.
    handle: Any
    shape: Any = None
    key_dtype: Any = None


def is_value(tensor: Any) -> bool:
    return isinstance(tensor, tf.__internal__.EagerTensor)


def spec_of(tensor: Any, name: str) -> Any:
    return tf.TensorSpec(tensor.shape, tensor.dtype, name)


def current_device() -> str:
    """Where a function that is called now runs."""
    chosen = tf.DeviceSpec.from_string(context.context().device_name)
    kind = chosen.device_type or ("GPU" if tf.config.list_logical_devices("GPU") else "CPU")
    return f"/device:{kind}:{chosen.device_index or 0}"


def other_device_of(handle: Any) -> str:
    """Empty for a variable that is where the function runs. Compiled code cannot reach any other."""
    if handle is None:
        return ""
    own = tf.DeviceSpec.from_string(handle.device)
    name = f"/device:{own.device_type}:{own.device_index}"
    return "" if name == current_device() else name


def output_names(concrete: Any) -> list[str]:
    paths = nest.flatten_with_tuple_paths(concrete.structured_outputs, expand_composites=True)
    return ["_".join(map(str, path)) if any(isinstance(part, str) for part in path) else f"output_{index}"
            for index, path in enumerate(path for path, value in paths if value is not None)]


def table_types(library: dict[str, Any], function: str, position: int) -> tuple[Any, Any] | None:
    """Those of the keys and the values, if that argument of the function is a table that is looked up."""
    argument = library[function].signature.input_arg[position].name
    for node in (node for node in library[function].node_def if argument in node.input):
        if node.op == "LookupTableFindV2":
            return tf.as_dtype(node.attr["Tin"].type), tf.as_dtype(node.attr["Tout"].type)
        inner = list(node.input).index(argument) - node.op.endswith(("If", "Case"))
        for callee in called_functions(node):
            if types := table_types(library, callee, inner):
                return types
    return None


class SavedModelWriter:
    """Without `keeps_data`, variables, tables and constants get stand-ins for their values."""

    def __init__(self, keeps_data: bool) -> None:
        self._keeps_data = keeps_data
        self._saved = saved_model_pb2.SavedModel(saved_model_schema_version=1)
        self._meta = self._saved.meta_graphs.add()
        self._top = Nodes(self._meta.graph_def.node)
        self._library: dict[str, Any] = {}
        self._resources: dict[int, Resource] = {}
        self._frames: dict[tuple[str, str], list[Frame]] = {}
        self._root = self._add_object(None, "", "_generic_user_object")
        self._signatures = self._add_object(self._root, "signatures", "signature_map")
        self._variables = self._add_object(self._root, "variables", "trackable_list_wrapper")
        self._stand_ins = stand_ins.StandIns()
        self._structural: set[Value] = set()
        self._has_stand_ins = False

    def add_signature(self, key: str, name: str, call: Call, input_names: Sequence[str], site: Frame | None,
                      is_for_xla: bool = False) -> dict[str, Any]:
        """Gives the value of each input, or None where the call does not have it."""
        concrete = call.concrete
        placeholders = concrete.graph.inputs
        count = len(placeholders) - len(call.captures)
        function = self._add_functions(concrete, count, [site] if site else [])
        if is_for_xla:
            # The program does not ask for it, so it is up to whoever opens the model.
            for mark in ("_XlaMustCompile", "_noinline"):
                function.attr.pop(mark, None)
        values = [*(call.arguments or [None] * count), *call.captures]
        variable_names = {id(variable._handle): variable.name.split(":")[0] for variable in concrete.graph.variables
                          if hasattr(variable, "_handle")}

        keys = Names()
        inputs: list[Port] = []
        bound: dict[int, Resource] = {}
        constants: dict[int, Any] = {}
        for position, (placeholder, value) in enumerate(zip(placeholders, values)):
            wish = input_names[position] if position < min(count, len(input_names)) else "captured"
            if placeholder.dtype == tf.resource:
                resource = self._resource(function, position, placeholder, value, variable_names.get(id(value), wish))
                if resource is not None:
                    bound[position] = resource
                    continue
            elif position >= count and is_value(value) and self._is_constant(value, function, position):
                constants[position] = value
                continue
            input_key = keys.new(identifier(wish))
            inputs.append(Port(input_key, position, spec_of(placeholder, input_key)))
        inputs.sort()

        keys = Names()
        names = output_names(concrete)
        outputs = []
        for position, tensor in enumerate(concrete.graph.outputs[:len(function.signature.output_arg)]):
            output_key = keys.new(identifier(names[position] if position < len(names) else f"output_{position}"))
            outputs.append(Port(output_key, position, spec_of(tensor, output_key)))
        outputs = sorted(outputs) or [Port("done", -1, tf.TensorSpec([], tf.bool, "done"))]

        wrapper = wrapper_of(f"__inference_signature_wrapper_{identifier(key)}_0", name, function, inputs, outputs,
                             bound, constants)
        self._frames[wrapper.signature.name, wrapper.node_def[len(constants)].name] = [site] if site else []
        self._add_function_object(self._signatures, key, wrapper, list(bound.values()), inputs, outputs)
        self._add_signature_def(key, wrapper, inputs, outputs, list(bound.values()))
        return {port.key: values[port.position] if is_value(values[port.position]) else None for port in inputs}

    def write(self, folder: str) -> None:
        for part in ("variables", "debug"):
            os.makedirs(os.path.join(folder, part), exist_ok=True)
        variables = [each for each in self._resources.values() if each.shape is not None]
        kept = [each for each in variables if self._keeps_data and each.handle is not None]
        missing = [each for each in variables if not self._keeps_data or each.handle is None]
        initializers = [self._add_table(each) for each in self._resources.values() if each.shape is None]
        if self._has_stand_ins or missing:
            initializers.append(self._add_stand_ins(missing))
        done = self._top.add("NoOp", "init", [f"^{node.name}" for node in initializers])
        self._meta.signature_def["__saved_model_init_op"].outputs["__saved_model_init_op"].name = done.name
        self._write_checkpoint(os.path.join(folder, "variables", "variables"), kept)

        self._meta.graph_def.library.function.extend(self._library.values())
        self._meta.graph_def.versions.producer = tf.version.GRAPH_DEF_VERSION
        info = self._meta.meta_info_def
        info.tags.append("serve")
        info.tensorflow_version = tf.version.VERSION
        # It brings the signatures of custom ops along.
        info.stripped_op_list.CopyFrom(meta_graph.stripped_op_list_for_graph(self._meta.graph_def))
        with open(os.path.join(folder, "debug", "saved_model_debug_info.pb"), "wb") as file:
            file.write(debug_info_of(self._frames).SerializeToString(deterministic=True))
        with open(os.path.join(folder, "saved_model.pb"), "wb") as file:
            file.write(self._saved.SerializeToString(deterministic=True))

    def _is_constant(self, captured: Any, function: Any, position: int) -> bool:
        """A captured tensor that may be data becomes an input. Shapes and axes must stay known."""
        argument = Value(function.signature.name, function.signature.input_arg[position].name)
        return bool(captured.dtype.is_numpy_compatible) and (self._keeps_data or (
            argument in self._structural and stand_ins.may_be_kept(captured.dtype, captured.shape)))

    def _add_functions(self, concrete: Any, argument_count: int, call: list[Frame]) -> Any:
        graph = tf.Graph()
        concrete.add_to_graph(graph)
        functions = {each.signature.name: each for each in graph.as_graph_def(add_shapes=True).library.function}
        entry = tf.compat.as_str(concrete.name)
        new = [each for name, each in functions.items() if name not in self._library]
        if not self._keeps_data:
            arguments = functions[entry].signature.input_arg[:argument_count]
            self._structural |= structural_values(functions, [Value(entry, each.name) for each in arguments])
            for each in new:
                self._has_stand_ins |= self._stand_ins.replace(each, self._structural)
        self._library.update((each.signature.name, each) for each in new)
        graphs = {tf.compat.as_str(name): each.graph for name, each in graph._functions.items()
                  if hasattr(each, "graph")}
        self._frames.update(Origins(graphs).of_nodes(functions, entry, call))
        return self._library[entry]

    def _resource(self, function: Any, position: int, placeholder: Any, handle: Any, name: str) -> Resource | None:
        """None for what is neither a variable nor a table, such as an iterator."""
        identity = id(placeholder if handle is None else handle)
        if identity in self._resources:
            return self._resources[identity]
        handle = handle if is_value(handle) else None
        contents = handle_data_util.get_resource_handle_data(placeholder).shape_and_type
        shared_name = uuid.uuid4().hex
        if types := table_types(self._library, function.signature.name, position):
            node = self._top.add("HashTableV2", "table", key_dtype=types[0], value_dtype=types[1],
                                 shared_name=shared_name)
            resource = Resource(node.name, self._add_object(self._root, node.name), types[1], handle, None, types[0])
        elif len(contents) == 1 and tf.as_dtype(contents[0].dtype).is_numpy_compatible:
            dtype, shape = tf.as_dtype(contents[0].dtype), tf.TensorShape(contents[0].shape)
            node = self._top.add("VarHandleOp", "/".join(map(identifier, name.split("/"))), dtype=dtype, shape=shape)
            node.attr["shared_name"].s = node.name.encode()
            index = len(self._objects[self._variables].children)
            resource = Resource(node.name, self._add_object(self._variables, str(index)), dtype, handle, shape)
            variable = self._objects[resource.object_id].variable
            variable.dtype, variable.name, variable.trainable = dtype.as_datatype_enum, node.name, True
            variable.shape.CopyFrom(shape.as_proto())
            variable.device = node.device = other_device_of(handle)
        else:
            return None
        self._resources[identity] = resource
        return resource

    @property
    def _objects(self) -> Any:
        return self._meta.object_graph_def.nodes

    def _add_object(self, parent: int | None, name: str, kind: str = "") -> int:
        added = self._objects.add()
        if kind:
            added.user_object.identifier = kind
            added.user_object.version.producer = added.user_object.version.min_consumer = 1
        if parent is not None:
            self._objects[parent].children.add(local_name=name, node_id=len(self._objects) - 1)
        return len(self._objects) - 1

    def _add_function_object(self, parent: int, name: str, function: Any, bound: list[Resource],
                             inputs: Sequence[Port] = (), outputs: Sequence[Port] | None = None) -> None:
        self._library[function.signature.name] = function
        bare = self._objects[self._add_object(parent, name)].bare_concrete_function
        bare.concrete_function_name = function.signature.name
        bare.argument_keywords.extend(port.key for port in inputs)
        bare.allowed_positional_arguments = len(inputs)
        saved = self._meta.object_graph_def.concrete_functions[function.signature.name]
        saved.bound_inputs.extend(each.object_id for each in bound)
        encode = nested_structure_coder.encode_structure
        saved.canonicalized_input_signature.CopyFrom(encode(((), {port.key: port.spec for port in inputs})))
        results = [tf.TensorSpec([], tf.as_dtype(arg.type)) for arg in function.signature.output_arg]
        saved.output_signature.CopyFrom(encode(
            {port.key: port.spec for port in outputs} if outputs is not None else results[0] if results else None))

    def _add_signature_def(self, key: str, wrapper: Any, inputs: list[Port], outputs: list[Port],
                           bound: list[Resource]) -> None:
        feeds = [self._top.value("Placeholder", f"{identifier(key)}_{port.key}", dtype=port.spec.dtype,
                                 shape=port.spec.shape) for port in inputs]
        call = self._top.call("StatefulPartitionedCall", wrapper, feeds + [each.node for each in bound])
        signature = self._meta.signature_def[key]
        signature.method_name = "tensorflow/serving/predict"
        fetches = [self._top.output(call, index) for index in range(len(outputs))]
        for side, ports, tensors in ((signature.inputs, inputs, feeds), (signature.outputs, outputs, fetches)):
            for port, tensor in zip(ports, tensors):
                side[port.key].name, side[port.key].dtype = tensor, port.spec.dtype.as_datatype_enum
                side[port.key].tensor_shape.CopyFrom(port.spec.shape.as_proto())

    def _add_initializer(self, owner: int, body: Body, bound: list[Resource]) -> Any:
        """tf.saved_model.load initializes each resource object, and a session runs the node that this gives."""
        self._objects[owner].resource.SetInParent()
        self._add_function_object(owner, "_initialize", body.function, bound)
        return self._top.call("initialize", body.function, [each.node for each in bound])

    def _add_table(self, table: Resource) -> Any:
        creator = Body(f"__inference_create_{table.node}_0")
        node = creator.add("HashTableV2", "table", key_dtype=table.key_dtype, value_dtype=table.dtype,
                           shared_name=uuid.uuid4().hex)
        creator.result("handle", creator.output(node), tf.resource)
        self._add_function_object(table.object_id, "_create_resource", creator.function, [])

        # TensorFlow refuses an empty table.
        keys, values = (tf.zeros([1], dtype).numpy() for dtype in (table.key_dtype, table.dtype))
        if self._keeps_data and table.handle is not None:
            keys, values = (each.numpy() for each in tf.raw_ops.LookupTableExportV2(
                table_handle=table.handle, Tkeys=table.key_dtype, Tvalues=table.dtype))
        else:
            self._has_stand_ins = True
        body = Body(f"__inference_fill_{table.node}_0")
        inputs = [body.argument("table", tf.resource), body.constant("keys", keys, table.key_dtype),
                  body.constant("values", values, table.dtype)]
        body.must_run(body.add("LookupTableImportV2", "import", inputs, Tin=table.key_dtype, Tout=table.dtype))
        return self._add_initializer(table.object_id, body, [table])

    def _add_stand_ins(self, variables: list[Resource]) -> Any:
        body = Body(STAND_INS_FUNCTION)
        handles = [body.argument("variable", tf.resource) for _ in variables]
        for seed, (handle, variable) in enumerate(zip(handles, variables)):
            stand_ins.fill_variable(body, handle, variable.dtype, variable.shape, seed)
        return self._add_initializer(self._add_object(self._root, "stand_ins"), body, variables)

    def _write_checkpoint(self, prefix: str, variables: list[Resource]) -> None:
        objects = trackable_object_graph_pb2.TrackableObjectGraph()
        for saved in self._objects:
            objects.nodes.add().children.extend(saved.children)
        keys = [f"variables/{each.node}/.ATTRIBUTES/VARIABLE_VALUE" for each in variables]
        for key, each in zip(keys, variables):
            objects.nodes[each.object_id].attributes.add(name="VARIABLE_VALUE", full_name=each.node, checkpoint_key=key)
        # The user's tape must not see these reads.
        with record.stop_recording():
            values = [tf.raw_ops.ReadVariableOp(resource=each.handle, dtype=each.dtype) for each in variables]
        with tf.device("CPU"):
            tf.raw_ops.SaveV2(prefix=prefix, tensor_names=[*keys, "_CHECKPOINTABLE_OBJECT_GRAPH"],
                              shape_and_slices=[""] * (len(keys) + 1),
                              tensors=[*values, tf.constant(objects.SerializeToString())])
        if variables:
            self._add_saver(keys, variables)

    def _add_saver(self, keys: list[str], variables: list[Resource]) -> None:
        top, dtypes = self._top, [each.dtype for each in variables]
        prefix = top.value("Placeholder", "saver_filename", dtype=tf.string, shape=tf.TensorShape([]))
        inputs = [prefix, top.constant("saver/keys", keys, tf.string),
                  top.constant("saver/slices", [""] * len(keys), tf.string)]
        restored = top.add("RestoreV2", "saver/restore", inputs, dtypes=dtypes)
        assigned = [top.add("AssignVariableOp", "saver/assign", [each.node, top.output(restored, index)],
                            dtype=each.dtype) for index, each in enumerate(variables)]
        read = [top.value("ReadVariableOp", "saver/read", [each.node], dtype=each.dtype) for each in variables]
        saved = top.add("SaveV2", "saver/save", inputs + read, dtypes=dtypes)
        saver = self._meta.saver_def
        saver.filename_tensor_name, saver.version = prefix, saver.V2
        saver.save_tensor_name = top.value("Identity", "saver/saved", [prefix, f"^{saved.name}"], T=tf.string)
        saver.restore_op_name = top.add("NoOp", "saver/restored", [f"^{node.name}" for node in assigned]).name


def wrapper_of(wrapper_name: str, name: str, function: Any, inputs: list[Port], outputs: list[Port],
               bound: dict[int, Resource], constants: dict[int, Any]) -> Any:
    """A signature takes its inputs and gives its outputs in the order of their keys, and takes its resources last."""
    body = Body(wrapper_name)
    tensors = {port.position: body.argument(port.key, port.spec.dtype, port.spec.shape) for port in inputs}
    for position, resource in bound.items():
        tensors[position] = body.argument(resource.node, tf.resource)
        if resource.shape is not None:
            body.function.signature.input_arg[-1].handle_data.add(dtype=resource.dtype.as_datatype_enum,
                                                                  shape=resource.shape.as_proto())
    for position, value in constants.items():
        tensors[position] = body.constant("captured", value.numpy(), value.dtype)
    call = body.call(identifier(name), function, [tensors[position] for position in sorted(tensors)])
    body.must_run(call)
    if any(resource.shape is not None and other_device_of(resource.handle) for resource in bound.values()):
        # A call in a graph would move to its variables, which the script's own call does not do.
        call.device = current_device()
    for port in outputs:
        tensor = body.output(call, port.position) if port.position >= 0 else body.constant("true", True, tf.bool)
        result = body.value("Identity", "Identity", [tensor, f"^{call.name}"], T=port.spec.dtype,
                            _output_shapes=[port.spec.shape])
        body.result(port.key, result, port.spec.dtype)
    return body.function


def debug_info_of(frames: dict[tuple[str, str], list[Frame]]) -> Any:
    info = graph_debug_info_pb2.GraphDebugInfo()
    files: dict[str, int] = {}
    for (function, node), stack in frames.items():
        for frame in stack:
            info.traces[f"{node}@{function}"].file_line_cols.add(
                file_index=files.setdefault(frame.file, len(files)), line=frame.line, func=frame.function)
    info.files.extend(file.encode(errors="replace").decode() for file in files)
    return info
