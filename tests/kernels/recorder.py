"""Runs op cases in TensorFlow and stores each as a small graph together with its results.

A module in cases/ has a function cases(suite) that calls suite.op() and suite.graph(). Its file in expected/ is a
GraphDef in which the nodes of a case are named METHOD/TYPE/..., and:

- a Const with the attribute _fed is a value to feed to a placeholder of that name;
- a Const with the attribute _expected_of holds what TensorFlow gave for that tensor;
- a NoOp with the attribute _spoils is a variant from non_finite.py: that feed holds _with at the positions _at, or
  everywhere if there are none. TensorFlow then gave _results, or else _refuses is set;
- in the first type of a case, _inferred has the shapes that TensorFlow infers for a node from those of the feeds;
- the NoOp METHOD/TYPE/case has the settings: _fails, _steps, _slack and _floor. Its control inputs are the targets.
"""

import gzip
import zlib

import non_finite
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

FLOATS = ["float32", "float64", "float16", "bfloat16"]
COMPLEX = ["complex64", "complex128"]
SIGNED = ["int8", "int16", "int32", "int64"]
INTEGERS = SIGNED + ["uint8", "uint16", "uint32", "uint64"]
INDICES = ["int32", "int64"]
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEX
ALL = NUMBERS + ["bool", "string"]
# One type of each element size is enough for an op that only moves elements.
MOVED = ["float32", "int64", "bfloat16", "bool", "complex128", "string"]
FLOAT = ["float32"]

NAN, INF = float("nan"), float("inf")


class Typed:
    """An argument that depends on the type under test."""

    def __init__(self, make):
        self.make = make


def some(*shape, low=-4, high=4, dtype=None):
    """A fed tensor of seeded random values. Floats are multiples of 1/16, which every type holds exactly."""
    return Typed(lambda case: case.feed(case.random(shape, low, high, dtype)))


def given(values, dtype=None):
    """A fed tensor with these values, of the type under test unless one is named."""
    return Typed(lambda case: case.feed(case.array(values, dtype)))


# The type under test, for an attribute.
TYPE = Typed(lambda case: case.dtype)


def raw(op, *inputs, **attrs):
    """Adds any op, private ones too. The inputs are in the order of its signature."""
    signature = op_def_registry.get(op)
    inferred = {name for arg in signature.input_arg for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)}
    defaults = {attr.name: None for attr in signature.attr if attr.name not in inferred}
    arguments = {arg.name: value for arg, value in zip(signature.input_arg, inputs)}
    return op_def_library.apply_op(op, name=op.lstrip("_"), **arguments, **{**defaults, **attrs})


def compiled(op, **attrs):
    """The op as XLA computes it, for the `like` of a case that TensorFlow's CPU kernels do not take."""
    return tf.function(lambda *inputs: raw(op, *inputs, **attrs), jit_compile=True, autograph=False)


class Case:
    """What a case is built with: its type, its random numbers and its feeds."""

    def __init__(self, name, dtype):
        self.dtype = tf.as_dtype(dtype)
        self.rng = np.random.default_rng(zlib.crc32(name.encode()))
        self.feeds = {}

    def array(self, values, dtype=None):
        dtype = tf.as_dtype(dtype or self.dtype)
        values = np.asarray(values)
        if dtype == tf.string and values.dtype.kind not in "OS":
            return np.char.encode(values.astype(str)).astype(object)
        with np.errstate(all="ignore"):
            return values.astype(dtype.as_numpy_dtype)

    def random(self, shape, low=-4, high=4, dtype=None):
        dtype = tf.as_dtype(dtype or self.dtype)
        steps = 16 if dtype.is_floating or dtype.is_complex else 1
        if dtype.is_unsigned or dtype.is_bool:
            low, high = max(low, 0), 1 if dtype.is_bool else high

        def draw():
            values = self.rng.integers(int(np.ceil(low * steps)), int(high * steps), shape, endpoint=True)
            return values / steps if steps > 1 else values

        return self.array(draw() + 1j * draw() if dtype.is_complex else draw(), dtype)

    def feed(self, value, shaped=False):
        """A placeholder that will be fed this NumPy value. Its shape is unknown, unless it is `shaped`."""
        value = np.asarray(value)
        with tf.control_dependencies(None):  # Feeding would cut an order that leads through the placeholder.
            placeholder = tf.compat.v1.placeholder(tf.as_dtype(value.dtype), value.shape if shaped else None, "in")
        self.feeds[placeholder] = value
        return placeholder

    def resolve(self, argument):
        if isinstance(argument, Typed):
            return argument.make(self)
        if isinstance(argument, tuple):
            return [self.resolve(part) for part in argument]
        return argument


def _constant(graph_def, name, value, dtype):
    node = graph_def.node.add(name=name, op="Const")
    node.attr["dtype"].type = dtype.base_dtype.as_datatype_enum
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, dtype.base_dtype))
    return node


def _strip_defaults(node):
    for attr in getattr(op_def_registry.get(node.op), "attr", []):
        if attr.HasField("default_value") and node.attr.get(attr.name) == attr.default_value:
            del node.attr[attr.name]


def _is_about_the_type(error):
    return any(text in str(error) for text in ("No OpKernel", "not in list of allowed", "not in the list of allowed"))


def _run(graph, fetches, each_feeds, steps):
    """For each set of feeds, the results of the last step from a fresh state, or TensorFlow's error."""
    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    has_state = any(op.op_def.is_stateful for op in graph.get_operations())
    outcomes = []
    for group in [[feeds] for feeds in each_feeds] if has_state else [each_feeds]:
        with tf.compat.v1.Session(graph=graph, config=config) as session:
            for feeds in group:
                try:
                    outcomes.append([session.run(fetches, feeds) for _ in range(steps)][-1])
                except tf.errors.OpError as error:
                    outcomes.append(error)
    return outcomes


def _add_inferred_shapes(graph_def, fed):
    shaped = tf.compat.v1.GraphDef()
    shaped.CopyFrom(graph_def)
    for node in shaped.node:
        if node.name in fed:
            node.attr["shape"].shape.CopyFrom(tf.TensorShape(fed[node.name][0].shape).as_proto())
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(shaped, name="")
        except ValueError:  # A few of its shape functions refuse what their kernels take.
            return
    for node in graph_def.node:
        if node.op not in ("Const", "Placeholder"):
            outputs = graph.get_operation_by_name(node.name).outputs
            node.attr["_inferred"].list.shape.extend(output.shape.as_proto() for output in outputs)


class Suite:
    def __init__(self):
        self.stored = tf.compat.v1.GraphDef()
        self.methods = set()
        self.count = 0
        self.variant_count = 0
        self.problems = []

    def op(self, op, *inputs, case="", types=ALL, like=None, outputs=None, fails=None, slack=1, floor=1, **attrs):
        """A case of one op, named OP or OP_CASE. Plain values become constants, and a tuple is a list of tensors.

        like: computes the results from the same inputs with other ops, where TensorFlow's CPU lacks this one.
        outputs: how many of the outputs have a defined value, if not all.
        """
        def build(c, make=None):
            tensors = [c.resolve(argument) for argument in inputs]
            result = make(*tensors) if make else raw(op, *tensors, **{k: c.resolve(v) for k, v in attrs.items()})
            return tf.nest.flatten(result)[:outputs]

        method = op.lstrip("_") + (f"_{case}" if case else "")
        self.graph(method, types, fails=fails, slack=slack, floor=floor,
                   like=like and (lambda c: build(c, like)))(build)

    def graph(self, method, types=FLOAT, fails=None, steps=1, slack=1, floor=1, like=None):
        """Decorates a function of a Case that returns tensors to compare and operations to run.

        The case is recorded for each of the types that TensorFlow has the kernels for.
        fails: TensorFlow must refuse the case, and Jitscope's message must contain this text.
        steps: how often to run it with the same state; the last results count.
        slack, floor: a result may be off by slack * (the precision of its type) * (|expected| + floor).
        """
        def record(build):
            assert method not in self.methods, f"two cases are named {method}"
            self.methods.add(method)
            settings = {"_fails": fails, "_steps": steps, "_slack": slack, "_floor": floor}
            refusals = []
            for dtype in types:
                try:
                    self._record(method, dtype, build, like, settings, is_first=len(refusals) == types.index(dtype))
                except (TypeError, ValueError, AssertionError, tf.errors.OpError) as error:
                    refusals.append(error)
                    if not _is_about_the_type(error) or len(refusals) == len(types):
                        self.problems.append(f"{method} {dtype}: {getattr(error, 'message', str(error))[-200:]}")
                        break
        return record

    def _record(self, method, dtype, build, like, settings, is_first):
        prefix = f"{method}/{dtype}/"

        def built(function):
            case = Case(prefix, dtype)
            with tf.Graph().as_default() as graph, tf.name_scope(prefix):
                return graph, tf.nest.flatten(function(case)), case.feeds

        graph, results, feeds = built(build)
        source, fetches, placeholders = built(like) if like else (graph, results, feeds)
        usual = list(placeholders.values())
        rng = np.random.default_rng(zlib.crc32(prefix.encode()))
        variants = [] if settings["_fails"] else list(non_finite.variants(usual, rng))
        each_feeds = [dict(zip(placeholders, values)) for values in [usual] + [v.applied_to(usual) for v in variants]]
        values, *outcomes = _run(source, fetches, each_feeds, settings["_steps"])
        if isinstance(values, tf.errors.OpError):
            if not settings["_fails"] or _is_about_the_type(values):
                raise values
            values = [None] * len(results)
        else:
            assert not settings["_fails"], "TensorFlow does not refuse it"
        self._store_graph(prefix, graph, feeds, infers=is_first and not settings["_fails"])
        for variant, outcome in zip(variants, outcomes):
            self._store_variant(list(feeds)[variant.feed].op.name, variant, results, outcome)
        self._store_results(prefix, zip(results, values), settings)

    def _store_graph(self, prefix, graph, feeds, infers):
        graph_def = graph.as_graph_def()
        fed = {tensor.op.name: (value, tensor.dtype) for tensor, value in feeds.items()}
        if infers:
            _add_inferred_shapes(graph_def, fed)
        for node in graph_def.node:
            assert node.name.startswith(prefix), f"{node.name} is outside its case"
            _strip_defaults(node)
            if node.name in fed:
                _constant(self.stored, node.name, *fed[node.name]).attr["_fed"].b = True
            else:
                self.stored.node.append(node)
        self.stored.library.function.extend(graph_def.library.function)

    def _store_variant(self, feed, variant, results, outcome):
        node = self.stored.node.add(name=f"{feed}/{variant.value}/{variant.place}", op="NoOp")
        node.attr["_spoils"].s = feed.encode()
        node.attr["_with"].f = variant.value
        node.attr["_at"].list.i.extend(() if variant.place == "all" else variant.at)
        if isinstance(outcome, tf.errors.OpError):
            node.attr["_refuses"].b = True
        else:
            node.attr["_results"].list.tensor.extend(tf.make_tensor_proto(value, result.dtype.base_dtype)
                                                     for result, value in zip(results, outcome) if value is not None)
        self.variant_count += 1

    def _store_results(self, prefix, results, settings):
        targets = []
        for index, (result, value) in enumerate(results):
            if value is None:
                targets.append("^" + getattr(result, "op", result).name)
            else:
                expected = _constant(self.stored, f"{prefix}expected_{index}", value, result.dtype)
                expected.attr["_expected_of"].s = result.name.encode()
        marker = self.stored.node.add(name=prefix + "case", op="NoOp", input=sorted(set(targets)))
        marker.attr["_fails"].s = (settings["_fails"] or "").encode()
        marker.attr["_steps"].i = settings["_steps"]
        marker.attr["_slack"].f = settings["_slack"]
        marker.attr["_floor"].f = settings["_floor"]
        self.count += 1

    def write(self, path):
        self.stored.versions.producer = tf.version.GRAPH_DEF_VERSION
        path.write_bytes(gzip.compress(self.stored.SerializeToString(deterministic=True), mtime=0))
