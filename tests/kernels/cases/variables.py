import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from recorder import ALL, FLOAT, FLOATS, INDICES, MOVED, TYPE, raw, some

ARITHMETIC = ["float32", "float16", "int32", "complex128"]


def after(dependency):
    return tf.control_dependencies(tf.nest.flatten(dependency))


class Variable:
    """A variable of either kind, whose ops run in the order in which they are added."""

    def __init__(self, is_resource, value):
        self.is_resource, self.dtype = is_resource, value.dtype
        graph = tf.compat.v1.get_default_graph()
        if is_resource:
            self.handle = raw("VarHandleOp", dtype=self.dtype, shape=None, shared_name=graph.unique_name("v"))
            self.last = raw("AssignVariableOp", self.handle, value)
        else:
            self.handle = raw("VariableV2", dtype=self.dtype, shape=None)
            self.last = raw("Assign", self.handle, value, validate_shape=False)

    def apply(self, op, *inputs, **attrs):
        with after(self.last):
            self.last = raw(op, self.handle, *inputs, **attrs)
        return self.last

    def read(self):
        with after(self.last):
            return raw("ReadVariableOp", self.handle, dtype=self.dtype) if self.is_resource else tf.identity(
                self.handle)


def update(s, op, start, *inputs, case="", types=FLOAT, fails=None, **attrs):
    """Applies one op to a variable, and compares its outputs and the variable."""
    @s.graph(f"{op}_{case}" if case else op, types, fails=fails)
    def _(c):
        variable = Variable("Resource" in op or op.endswith(("Op", "Shape", "OnRead")), c.resolve(start))
        result = variable.apply(op, *map(c.resolve, inputs), **{k: c.resolve(v) for k, v in attrs.items()})
        return [result, variable.read()]


def cases(s):
    assigning(s)
    scattering(s)
    others(s)
    optimizers(s)


def assigning(s):
    update(s, "AssignVariableOp", some(2), some(3, 1), types=ALL)
    update(s, "Assign", some(2, 2), some(2, 2), types=MOVED)
    update(s, "Assign", some(2), some(3), case="other_shape", fails="cannot be given a value of [3]")
    for op in ("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp"):
        update(s, op, some(2, 3), some(2, 3), types=ARITHMETIC)
    update(s, "AssignAddVariableOp", some(2), some(), case="other_shape", fails="the update")
    for op in ("StridedSliceAssign", "ResourceStridedSliceAssign"):
        update(s, op, some(3, 4), [2, 0], [0, 4], [-1, 2], some(2, 2), types=["float32", "int64"])


def scattering(s):
    for prefix in ("", "Resource"):
        for name in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
            indices = [2, 0, 1 if name == "Update" else 2]
            update(s, f"{prefix}Scatter{name}", some(4, 2), indices, some(3, 2, low=1), types=["float32", "int32"])
        for name in ("Update", "Add", "Sub", "Min", "Max"):
            update(s, f"{prefix}ScatterNd{name}", some(3, 2, 2), [[2, 0], [0, 1]], some(2, 2))
        update(s, f"{prefix}ScatterAdd", some(2), [2], some(1), case="outside", fails="not in [0, 2)")


def others(s):
    update(s, "ResourceGather", some(3, 2), [[2], [0]], dtype=TYPE, types=MOVED)
    update(s, "ResourceGather", some(2, 3), [[2], [0]], dtype=TYPE, batch_dims=1, case="batched")
    update(s, "ResourceGather", some(3), [3], dtype=TYPE, case="outside", fails="not in [0, 3)")
    update(s, "ResourceGatherNd", some(3, 2), [[2, 1]], dtype=TYPE)
    update(s, "VariableShape", some(3, 2))
    update(s, "VarIsInitializedOp", some(1))
    update(s, "IsVariableInitialized", some(1))
    update(s, "DisableCopyOnRead", some(2))
    update(s, "CountUpTo", some(), limit=9, types=INDICES)
    update(s, "ResourceCountUpTo", some(), limit=9, T=TYPE, types=INDICES)
    update(s, "CountUpTo", some(low=2), limit=2, case="limit", types=["int32"], fails="reached the limit of 2")

    @s.graph("DestroyResourceOp")
    def _(c):
        variable = Variable(True, c.resolve(some(2)))
        variable.apply("DestroyResourceOp")
        return variable.apply("VarIsInitializedOp")

    @s.graph("Variable_never_assigned")
    def _(c):
        return raw("IsVariableInitialized", raw("Variable", shape=[], dtype=c.dtype))

    @s.graph("ReadVariablesOp")
    def _(c):
        both = [Variable(True, c.resolve(some(n))) for n in (1, 2)]
        with after([each.last for each in both]):
            return raw("_ReadVariablesOp", [each.handle for each in both], dtypes=[c.dtype] * 2)

    @s.graph("TemporaryVariable")
    def _(c):
        filled = raw("Assign", raw("TemporaryVariable", shape=[2], dtype=c.dtype, var_name="t"), c.resolve(some(2)))
        return raw("DestroyTemporaryVariable", raw("AssignAdd", filled, c.resolve(some(2))), var_name="t")

    @s.graph("Identity_of_a_reference_sees_later_updates")
    def _(c):
        variable = Variable(False, c.resolve(some(2)))
        early = variable.read()
        with after(early):
            added = variable.apply("AssignAdd", c.resolve(some(2)))
        with after(added):
            return tf.negative(early)


SETTINGS = {"alpha": 0.25, "lr": 0.25, "momentum": 0.75, "rho": 0.875, "epsilon": 0.125, "beta1": 0.875, "beta2": 0.75,
            "beta1_power": 0.5, "beta2_power": 0.25, "l1": 0.5, "l2": 0.25, "l2_shrinkage": 0.125, "lr_power": -0.5}
OPTIMIZERS = ["GradientDescent", "ProximalGradientDescent", "Momentum", "KerasMomentum", "Adagrad", "AdagradV2",
              "ProximalAdagrad", "Adadelta", "RMSProp", "CenteredRMSProp", "Adam", "AdamWithAmsgrad", "AdaMax", "Ftrl",
              "FtrlV2"]


def optimizers(s):
    def optimize(op, case="", types=FLOAT, indices=(2, 0, 2), fails=None, **attrs):
        @s.graph(f"{op}_{case}" if case else op, types, slack=8, fails=fails)
        def _(c):
            variables, inputs = [], []
            for arg in op_def_registry.get(op).input_arg:
                if arg.is_ref or arg.type == tf.resource:
                    # The mean gradient must stay below the root of the mean square.
                    value = some(4, 3, low=0.25, high=0.75) if arg.name == "mg" else some(4, 3, low=1)
                    variables.append(Variable(not arg.is_ref, c.resolve(value)))
                    inputs.append(variables[-1].handle)
                elif arg.name in ("grad", "delta"):
                    inputs.append(c.resolve(some(3 if "Sparse" in op else 4, 3)))
                else:
                    inputs.append(list(indices) if arg.name == "indices" else tf.constant(SETTINGS[arg.name], c.dtype))
            with after([each.last for each in variables]):
                applied = raw(op, *inputs, **attrs)
            with after(applied):
                return [each.read() for each in variables]

    for name in OPTIMIZERS:
        for prefix in ("ResourceApply", "Apply", "ResourceSparseApply", "SparseApply"):
            if op_def_registry.get(prefix + name):
                optimize(prefix + name, types=FLOATS if prefix == "ResourceApply" else FLOAT)
    for name in ("Momentum", "KerasMomentum", "Adam"):
        optimize("ResourceApply" + name, "nesterov", use_nesterov=True)
    optimize("ResourceApplyAdagrad", "fixed_slots", update_slots=False)
    optimize("ResourceApplyFtrlV2", "scaled_linear", multiply_linear_by_lr=True)
    optimize("ResourceSparseApplyMomentum", "outside", indices=(0, 1, 4), fails="4 is not in [0, 4)")
