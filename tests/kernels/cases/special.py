from recorder import FLOAT, given, raw, some

TYPES = ["float32", "float64"]


def cases(s):
    for name in ("I0", "I0e", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e", "Y0", "Y1"):
        s.op(f"Bessel{name}", given([-1.5, 0.25, 2, 7, 11]), types=TYPES)
    for op in ("Igamma", "Igammac", "IgammaGradA", "RandomGammaGrad"):
        s.op(op, some(3, 1, low=0.25, high=6), some(4, low=0.25, high=9), types=TYPES, slack=4)
    s.op("Igamma", given([0, -1, 2, 2]), given([1, 1, 0, -1]), case="edges", types=FLOAT)
    # The step is far below the tolerance of a comparison of the results themselves.
    s.graph("NextAfter", TYPES, floor=0)(lambda c: (lambda x: raw("NextAfter", x, c.resolve(some(4))) - x)(
        c.resolve(some(3, 1, low=1))))
    s.op("Zeta", some(3, 1, low=1.25), some(4, low=0.25), types=TYPES)
    s.op("Polygamma", given([[0], [1], [3], [0.5]]), some(4, low=0.25), types=TYPES)
    s.op("Betainc", some(6, low=0.25), some(low=0.25), some(6, low=0, high=1), types=TYPES, slack=4)
