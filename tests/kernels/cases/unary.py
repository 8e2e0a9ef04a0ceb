import tensorflow as tf

from recorder import ALL, COMPLEX, FLOAT, FLOATS, INF, INTEGERS, NAN, NUMBERS, REALS, SIGNED, Typed, given, some

ANYWHERE = """Abs Neg Sign Square Ceil Floor Rint Round Exp Expm1 Sin Cos Tan Atan Sinh Cosh Tanh Asinh Erf Erfc Sigmoid
    Relu Relu6 Elu Selu Softplus Softsign LeakyRelu IsFinite IsInf IsNan""".split()
DOMAINS = {
    "Reciprocal": (0.25, 8), "Inv": (0.25, 8), "Sqrt": (0.1, 8), "Rsqrt": (0.1, 8), "Log": (0.1, 8), "Log1p": (-0.9, 8),
    "Asin": (-0.9, 0.9), "Acos": (-0.9, 0.9), "Atanh": (-0.9, 0.9), "Acosh": (1.1, 8), "Erfinv": (-0.9, 0.9),
    "Ndtri": (0.1, 0.9), "Lgamma": (0.1, 8), "Digamma": (0.1, 8),
}
EDGES = [NAN, INF, -INF, 0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 1e-20, -1e-20, 1e-4, 0.9999, 9, -9, 30, -30, 80,
         -80, 200, -200, 1e30, -1e30]


def cases(s):
    for op in ANYWHERE + list(DOMAINS):
        low, high = DOMAINS.get(op, (-7, 7))
        types = FLOATS + COMPLEX if op in DOMAINS or op == "Round" else NUMBERS
        s.op(op, some(2, 5, low=low, high=high), types=types, floor=0.1)
        s.op(op, given(EDGES), case="edges", types=["float32", "float64"], floor=0.01)
    s.op("Exp", some(0, 3), case="empty", types=FLOATS)
    for op in ("Abs", "Neg", "Square"):
        s.op(op, Typed(lambda c: c.feed(c.array([c.dtype.min, c.dtype.max]))), case="wraps", types=SIGNED)
    s.op("LeakyRelu", some(9), alpha=1.5, case="steep", types=FLOATS)
    s.op("Invert", some(6, low=-100, high=100), types=INTEGERS)
    s.op("LogicalNot", some(6), types=["bool"])
    s.op("_UnaryOpsComposition", some(9), op_names=["Abs", "Sqrt", "Neg", "Sigmoid"], types=FLOATS)
    s.op("_MklSwish", some(9, low=-7, high=7), types=FLOAT, like=lambda x: x * tf.sigmoid(x))
    s.op("_MklFusedMish", some(9, low=-7, high=7), types=FLOAT, like=lambda x: x * tf.tanh(tf.nn.softplus(x)))
    s.op("Conj", some(5), types=COMPLEX)
    for op in ("Real", "Imag", "Angle", "ComplexAbs"):
        s.op(op, some(2, 3), Tout=Typed(lambda c: c.dtype.real_dtype), types=COMPLEX)

    for target in NUMBERS + ["bool"]:
        s.op("Cast", some(5, low=0, high=9), DstT=target, case=f"to_{target}", types=ALL[:-1])
    for target in ("int8", "uint8", "int64", "uint64", "float32", "bool"):
        s.op("Cast", given([-129, -1, 0, 256, 2**31 - 1]), DstT=target, case=f"wraps_to_{target}",
             types=["int32", "int64", "uint64"], floor=0)
    rounded = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 1 + 3 * 2**-8, 65519, 65520, 3e-8, 6e-5, -1.9999, NAN, -INF]
    for target in (tf.float16, tf.bfloat16):
        s.op("Cast", given(rounded), DstT=target, case=f"rounds_to_{target.name}", types=FLOAT, slack=0)
    s.op("Cast", given(rounded[:4]), DstT=tf.bfloat16, Truncate=True, case="truncates", types=FLOAT, slack=0)
    for target in ("int32", "int64", "bool"):
        s.op("Cast", given([-2.7, 0.4, NAN, INF, -INF, 1e30]), DstT=target, case=f"edges_to_{target}", types=FLOAT)
    s.op("Bitcast", some(3, 2), type=tf.uint8, types=REALS)
    s.op("Bitcast", some(3, 2), type=tf.int64, case="widens", types=["float32", "int32"])
    s.op("Bitcast", some(3, 3), type=tf.int64, case="misfit", types=FLOAT, fails="cannot bitcast")

    s.op("FakeQuantWithMinMaxArgs", some(12), min=-1.3, max=2.9, num_bits=4, types=FLOAT)
    s.op("FakeQuantWithMinMaxVars", some(12), given(0.3), given(3.1), narrow_range=True, types=FLOAT)
    s.op("FakeQuantWithMinMaxVarsPerChannel", some(5, 2), given([-1.1, -3.2]), given([2.3, -0.4]), types=FLOAT)
    s.op("FakeQuantWithMinMaxArgsGradient", some(12), some(12), min=-1.3, max=2.9, num_bits=4, types=FLOAT)
    for name, low, high in (("", 0.3, 3.1), ("unset", 0., 0.)):
        s.op("FakeQuantWithMinMaxVarsGradient", some(12), some(12), low, high, case=name, types=FLOAT)
    s.op("FakeQuantWithMinMaxVarsPerChannelGradient", some(5, 2), some(5, 2), [-1.1, -3.2], [2.3, -0.4], types=FLOAT)
    s.op("PopulationCount", some(2, 5, low=-100, high=100), types=["int8", "uint16", "int32", "int64"])
