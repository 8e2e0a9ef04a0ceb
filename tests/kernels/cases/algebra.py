"""Linear algebra. Where the signs of vectors are arbitrary, a case compares what they multiply to."""
import itertools

import numpy as np
import tensorflow as tf

from cases.control_flow import with_gradients
from recorder import COMPLEX, FLOAT, Typed, given, raw, some

TYPES = ["float32", "float64"] + COMPLEX
LOOSE = {"slack": 16}
SINGULAR = given([[1, 2], [2, 4]])


def regular(*shape):
    """Far from singular, and in need of pivoting."""
    return Typed(lambda c: c.feed(c.array(c.random(shape, -1, 1) + 4 * np.roll(np.eye(shape[-1]), 1, 0))))


def dominant(*shape):
    return Typed(lambda c: c.feed(c.array(c.random(shape, -1, 1) + 4 * np.eye(shape[-1]))))


def positive(*shape):
    def make(c):
        root = c.random(shape, -1, 1)
        return c.feed(c.array(root @ np.conj(np.swapaxes(root, -1, -2)) + np.eye(shape[-1])))
    return Typed(make)


def solvers(s):
    for adjoint in (False, True):
        s.op("MatrixInverse", regular(2, 3, 3), adjoint=adjoint, case=str(adjoint), types=TYPES, **LOOSE)
        s.op("MatrixSolve", regular(2, 3, 3), some(2, 3, 2), adjoint=adjoint, case=str(adjoint), types=TYPES, **LOOSE)
    s.op("MatrixInverse", some(2, 0, 0), case="empty", types=FLOAT)
    s.op("MatrixInverse", SINGULAR, case="singular", types=FLOAT, fails="not invertible")
    s.op("MatrixInverse", some(2, 3), case="oblong", types=FLOAT, fails="must be square")
    s.op("MatrixSolve", SINGULAR, some(2, 1), case="singular", types=FLOAT, fails="not invertible")
    s.op("MatrixSolve", regular(3, 3), some(2, 1), case="misfit", types=FLOAT, fails="do not fit 3 equations")
    for lower, adjoint in itertools.product((False, True), repeat=2):
        options = {"lower": lower, "adjoint": adjoint, "case": f"{lower}_{adjoint}", "types": TYPES[::3], **LOOSE}
        s.op("MatrixTriangularSolve", dominant(2, 1, 3, 3), some(2, 3, 2), **options)
        s.op("BandedTriangularSolve", some(2, 3, 5, low=1, high=2), some(5, 2), **options)
    s.op("BandedTriangularSolve", given([[1, 0]]), some(2, 1), case="singular", types=FLOAT, fails="not invertible")
    s.op("MatrixTriangularSolve", given([[1, 0], [1, 0]]), given([[1], [2]]), case="singular", types=FLOAT)
    for fast, (name, shape) in itertools.product((False, True), {"tall": (4, 3), "wide": (3, 4)}.items()):
        s.op("MatrixSolveLs", some(*shape), some(shape[0], 2), np.float64(0.5), fast=fast,
             case=f"{name}_{fast}", types=TYPES[::3], slack=64)
    s.op("MatrixSolveLs", SINGULAR, some(2, 1), np.float64(0), fast=False, case="singular", types=FLOAT, **LOOSE)
    s.op("TridiagonalSolve", some(2, 3, 5), some(2, 5, 2), types=TYPES, slack=256)
    s.op("TridiagonalSolve", given([[1, 2, 9], [4, 5, 6], [9, 1, 2]]), some(3, 1), partial_pivoting=False,
         case="no_pivoting", types=FLOAT)
    s.op("TridiagonalSolve", given([[1, 0], [1, 1], [0, 1]]), some(2, 1), case="singular", types=FLOAT)
    s.op("TridiagonalMatMul", some(2, 1, 4), some(2, 1, 4), some(2, 1, 4), some(2, 4, 3), types=TYPES, floor=4)
    for op in ("MatrixDeterminant", "LogMatrixDeterminant"):
        s.op(op, regular(2, 4, 4), types=TYPES, **LOOSE)
        s.op(op, SINGULAR, case="singular", types=FLOAT)
        s.op(op, some(2, 0, 0), case="empty", types=FLOAT)
    s.op("Lu", regular(2, 4, 4), types=TYPES, **LOOSE)


def decompositions(s):
    s.op("Cholesky", positive(2, 3, 3), types=TYPES, **LOOSE)
    # TensorFlow leaves the upper triangle of the first result unset.
    s.graph("Cholesky_indefinite")(
        lambda c: tf.linalg.band_part(raw("Cholesky", c.resolve(given([[[1, 2], [2, 1]], [[4, 9], [2, 5]]]))), -1, 0))
    s.op("CholeskyGrad", dominant(2, 3, 3), some(2, 3, 3), types=TYPES[:2], **LOOSE)
    s.op("MatrixSquareRoot", dominant(2, 4, 4), types=TYPES, **LOOSE)
    s.op("MatrixLogarithm", dominant(2, 4, 4), types=["complex64", "complex128"], **LOOSE)
    for full, (name, shape) in itertools.product((False, True), {"tall": (2, 4, 3), "wide": (2, 3)}.items()):
        s.op("Qr", some(*shape), full_matrices=full, case=f"{name}_{full}", types=TYPES[::3], **LOOSE)

        @s.graph(f"Svd_{name}_{full}", TYPES[::3], **LOOSE)
        def _(c):
            return svd_products(*raw("Svd", c.resolve(some(*shape)), full_matrices=full))

    s.op("Svd", some(2, 3, 3), compute_uv=False, outputs=1, case="values", types=TYPES, **LOOSE)
    s.graph("XlaSvd", slack=64)(lambda c: svd_products(
        *raw("XlaSvd", c.resolve(some(3, 2)), max_iter=100, epsilon=1e-7, precision_config="")))
    s.graph("SelfAdjointEigV2", TYPES, **LOOSE)(
        lambda c: eigen_products(*raw("SelfAdjointEigV2", c.resolve(some(2, 3, 3)))))
    s.op("SelfAdjointEigV2", some(3, 3), compute_v=False, outputs=1, case="values", types=FLOAT, **LOOSE)
    for lower in (False, True):
        s.graph(f"XlaSelfAdjointEig_{lower}", slack=64)(lambda c: eigen_products(
            *raw("XlaSelfAdjointEig", c.resolve(some(3, 3)), lower=lower, max_iter=100, epsilon=1e-7)))

    @s.graph("Eig", TYPES, slack=64)
    def _(c):
        values, vectors = raw("Eig", c.resolve(some(4, 4)), Tout=tf.complex64 if c.dtype.real_dtype == tf.float32
                              else tf.complex128)
        # The order of the values is not defined.
        return tf.sort(tf.abs(values)), (vectors * values) @ tf.linalg.inv(vectors)


def svd_products(values, u, v):
    count = tf.shape(values)[-1]
    return [values, tf.matmul(u[..., :count] * values[..., None, :], v[..., :count], adjoint_b=True),
            tf.matmul(u, u, adjoint_b=True), tf.matmul(v, v, adjoint_b=True)]


def eigen_products(values, vectors):
    return values, tf.matmul(vectors * values[..., None, :], vectors, adjoint_b=True)


def cases(s):
    solvers(s)
    decompositions(s)
    for name, function in {
        "likelihood": lambda a: tf.linalg.cholesky_solve(tf.linalg.cholesky(a), a * a) + tf.linalg.logdet(a),
        "inverse": lambda a: tf.linalg.inv(a) * tf.linalg.det(a) + tf.linalg.solve(a, a * a) * tf.linalg.slogdet(a)[1],
        "spectra": lambda a: tf.linalg.eigvalsh(a) * tf.linalg.svd(a, compute_uv=False) + tf.linalg.qr(a)[1],
        "exponential": lambda a: tf.linalg.sqrtm(a) + tf.linalg.expm(-a),
    }.items():
        @s.graph(f"gradient_of_{name}", ["float64"], slack=1000)
        def _(c):
            a = tf.ensure_shape(c.resolve(positive(3, 3)), (3, 3))
            return with_gradients(function(a), a)
