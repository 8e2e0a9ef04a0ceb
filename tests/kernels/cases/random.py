import numpy as np
import tensorflow as tf

from cases.variables import Variable
from recorder import FLOAT, FLOATS, INDICES, TYPE, given, raw, some

KEYED = [given([2 ** 63 + 5], "uint64"), given([2 ** 64 - 2, 7], "uint64"), 1]


def cases(s):
    def stateful(op, *inputs, types, **attrs):
        """The third step shows that the stream moves on as TensorFlow's does."""
        for name, steps in ((op, 1), (op + "_third_step", 3)):
            @s.graph(name, types if steps == 1 else types[:2], steps=steps, slack=4)
            def _(c):
                return raw(op,
                           *map(c.resolve, inputs),
                           seed=87654321,
                           seed2=-3,
                           **{k: c.resolve(v)
                              for k, v in attrs.items()})

    for op, stateless in (("RandomUniform", "RandomUniform"), ("RandomStandardNormal", "RandomNormal"),
                          ("TruncatedNormal", "TruncatedNormal")):
        stateful(op, [7, 9], dtype=TYPE, types=FLOATS)
        s.op(f"Stateless{stateless}", [11], [-1, 2], dtype=TYPE, types=FLOATS, slack=4)
        s.op(f"Stateless{stateless}V2", [11], *KEYED, dtype=TYPE, types=FLOATS, slack=4)

    @s.graph("RandomUniform_across_threads")
    def _(c):
        return raw("RandomUniform", [200001], dtype=c.dtype, seed=1, seed2=2)[::20000]

    limits = [given(-5), given(1000)]
    stateful("RandomUniformInt", [9], *limits, types=INDICES)
    s.op("RandomUniformInt", [1], given(3), given(3), case="no_range", types=["int32"], fails="less than maxval")
    s.op("StatelessRandomUniformInt", [9], [1, 2], *limits, types=INDICES)
    s.op("StatelessRandomUniformIntV2", [9], *KEYED, *limits, types=INDICES)
    s.op("StatelessRandomUniformFullInt", [5], [1, 2], dtype=TYPE, types=INDICES + ["uint32", "uint64"])
    s.op("StatelessRandomUniformFullIntV2", [5], *KEYED, dtype=TYPE, types=INDICES + ["uint32", "uint64"])
    stateful("Multinomial", some(2, 5, low=-1, high=1), 7, types=["float32", "float64", "float16"])
    s.op("StatelessMultinomial", given([[0, -np.inf, 1], [1, 1, 0]]), 6, [3, 4], output_dtype=tf.int32, types=FLOAT)
    stateful("RandomShuffle", some(11, 2), types=["float32", "string"])
    s.op("StatelessShuffle", some(9), *KEYED, types=FLOAT)
    s.op("StatelessRandomGetKeyCounter", given([5, -6]), types=INDICES)
    s.op("StatelessRandomGetKeyCounterAlg", given([5, 6]), types=["int64"])
    s.op("StatelessRandomGetAlg", types=["int32"])

    for op, types in (("RngReadAndSkip", ("int32", "uint64")), ("RngSkip", ("int64", "int64"))):
        @s.graph(op, ["int64"])
        def _(c):
            state = Variable(True, c.resolve(given([-100, 4, 9])))
            return [state.apply(op, tf.constant(1, types[0]), tf.constant(3, types[1])), state.read()]

    # With a parameter that is not finite they get no variants, some of which TensorFlow would never finish.
    alphas, rates = [0.25, 1, 3.5, np.inf], [-np.inf, 0.5, 7, 10, 300]
    stateful("RandomGamma", [2, 3], given(alphas), types=FLOATS)
    s.op("StatelessRandomGammaV2", [6, 4], [1, 2], given(alphas), types=FLOAT)
    s.op("StatelessRandomGammaV3", [6, 4], *KEYED, given(alphas), types=FLOATS)
    s.op("StatelessRandomGammaV2", [4, 6], [1, 2], given(alphas), case="misfit", types=FLOAT, fails="does not end with")
    stateful("RandomPoissonV2", [7], given(rates), dtype=tf.int32, types=["float32", "float64"])
    s.op("StatelessRandomPoisson", [7, 5], [1, 2], given(rates), dtype=TYPE, types=["float32", "float64"])
