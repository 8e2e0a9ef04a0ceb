import itertools

import tensorflow as tf

from recorder import COMPLEX, FLOAT, FLOATS, NAN, NUMBERS, REALS, TYPE, Typed, given, raw, some

EQUATIONS = {
    "dense": ("abc,cde->abde", (2, 2, 3), (3, 2, 2)),
    "scores": ("aecd,abcd->acbe", (2, 3, 2, 2), (2, 2, 2, 2)),
    "attend": ("acbe,aecd->abcd", (2, 2, 2, 3), (2, 3, 2, 2)),
    "transposed": ("ji,kj->ik", (3, 2), (4, 3)),
    "broadcast": ("...ij,...jk->...ik", (2, 1, 2, 3), (3, 3, 1)),
    "outer": ("i,j->ji", (2,), (3,)),
    "dot": ("i,i->", (4,), (4,)),
    "summed_alone": ("ab,bc->b", (2, 3), (3, 4)),
    "trace": ("bii->b", (2, 3, 3)),
    "permute": ("i...j->j...i", (2, 2, 3)),
    "to_diagonal": ("ij->jij", (2, 3)),
    "empty": ("ij,jk->ik", (2, 0), (0, 3)),
}


def cases(s):
    s.op("MatMul", some(2, 3), some(3, 4), types=NUMBERS, floor=4)
    for a, b in itertools.product((False, True), repeat=2):
        for name, (m, k, n) in {"small": (2, 3, 4), "packed": (5, 17, 18)}.items():
            s.op("MatMul", some(*((k, m) if a else (m, k))), some(*((n, k) if b else (k, n))), transpose_a=a,
                 transpose_b=b, case=f"{name}_{a}_{b}", types=FLOAT if name == "packed" else ["float32", "float64"])
        s.op("BatchMatMulV2", some(2, 3, 3), some(2, 3, 3), adj_x=a, adj_y=b, case=f"{a}_{b}",
             types=["float32", "complex64"])
    s.op("SparseMatMul", some(3, 2), some(3, 4, dtype="float32"), transpose_a=True, types=["float32", "bfloat16"],
         floor=4)
    s.op("MatMul", some(2, 0), some(0, 3), case="no_terms", types=FLOAT)
    s.op("MatMul", some(0, 2), some(2, 3), case="empty", types=FLOAT)
    s.op("MatMul", some(2, 3), some(2, 3), case="misfit", types=FLOAT, fails="Matrix size-incompatible")
    s.op("BatchMatMul", some(2, 2, 3), some(2, 3, 1), types=FLOAT)
    s.op("BatchMatMulV2", some(2, 1, 2, 3), some(3, 3, 2), types=NUMBERS, floor=4)
    s.op("BatchMatMulV2", some(2, 3, 16), some(1, 16, 16), case="shared_weights", types=FLOAT)
    s.op("BatchMatMulV3", some(2, 2, 3), some(3, 2), Tout=TYPE, types=["float32", "int32"])
    s.op("BatchMatMulV3", some(2, 3, low=-99, high=99), some(3, 2, low=-99, high=99), Tout=tf.int32, case="widens",
         types=["int8"])
    for activation in ("", "Relu", "Relu6", "Elu", "LeakyRelu", "Tanh", "Sigmoid"):
        s.op("_FusedMatMul", some(4, 16, low=-1, high=1), some(16, 16, low=-1, high=1), (some(16),), types=FLOAT,
             fused_ops=["BiasAdd"] + activation.split(), leakyrelu_alpha=0.3, case=activation)
    for name, approximate in (("GeluExact", False), ("GeluApproximate", True)):
        s.op("_FusedMatMul", some(2, 3, high=1), some(3, 4, low=-1, high=1), (some(4),), fused_ops=["BiasAdd", name],
             case=name, types=FLOAT, like=lambda a, b, bias, rough=approximate: tf.nn.gelu(a @ b + bias[0], rough))
    s.op("_FusedMatMul", given([[NAN] * 16] + [[1] * 16] * 3), some(16, 16), (some(16),), fused_ops=["BiasAdd", "Relu"],
         case="nan", types=FLOAT)
    s.op("_FusedMatMul", some(2, 3), some(4, 3), (some(4),), fused_ops=["BiasAdd"], transpose_b=True, case="small",
         types=FLOATS, floor=4, like=lambda a, b, bias: raw("MatMul", a, b, transpose_b=True) + bias[0])
    for name, (equation, *shapes) in EQUATIONS.items():
        s.op("Einsum", tuple(some(*shape) for shape in shapes), equation=equation, case=name, floor=4,
             types=NUMBERS if name == "dense" else FLOAT)
    s.op("Einsum", (some(2, 3), some(2, 3)), equation="ij,jk->ik", case="misfit", types=FLOAT, fails="different sizes")
    s.op("Cross", some(2, 3), some(2, 3), types=REALS, floor=4)

    real = Typed(lambda c: c.dtype.real_dtype)
    for suffix, shape in (("", (2, 6)), ("2D", (3, 4)), ("3D", (2, 3, 5))):
        lengths = list(shape[-max(int(suffix[:1] or 1), 1):])
        loose = {"types": COMPLEX, "slack": 4, "floor": 4}
        s.op(f"FFT{suffix}", some(*shape), **loose)
        s.op(f"IFFT{suffix}", some(*shape), **loose)
        signal = Typed(lambda c, shape=shape: c.feed(c.random(shape, dtype=c.dtype.real_dtype)))
        s.op(f"RFFT{suffix}", signal, lengths, Tcomplex=TYPE, **loose)
        spectrum = Typed(lambda c, signal=signal, suffix=suffix, lengths=lengths: raw(
            f"RFFT{suffix}", signal.make(c), lengths, Tcomplex=c.dtype))
        s.op(f"IRFFT{suffix}", spectrum, lengths, Treal=real, **loose)
    s.op("RFFT", some(2, 11), [8], case="cropped", types=FLOAT)
    s.op("IRFFT", some(2, 6), [8], case="cropped", types=["complex64"])
