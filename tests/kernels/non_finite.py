"""Derives from a case its variants with NaN or an infinity in one of its fed floating tensors."""
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

NAN, INF = float("nan"), float("inf")
PATTERNS = [(NAN, "first"), (NAN, "one"), (NAN, "all"), (INF, "ends"), (INF, "one"), (-INF, "one"), (-INF, "all")]
# These types are computed as float32, so only what depends on their range needs a case.
NARROW_PATTERNS = [(NAN, "one"), (-INF, "all")]
PATTERNS_OF = {"float32": PATTERNS, "float64": PATTERNS, "float16": NARROW_PATTERNS, "bfloat16": NARROW_PATTERNS}


class Variant(NamedTuple):
    feed: int
    value: float
    place: str
    # Positions in row-major order.
    at: tuple[int, ...]

    def applied_to(self, feeds: list[np.ndarray]) -> list[np.ndarray]:
        changed = feeds[self.feed].copy()
        changed.flat[list(self.at)] = self.value
        return [changed if index == self.feed else feed for index, feed in enumerate(feeds)]


def variants(feeds: list[np.ndarray], rng: np.random.Generator) -> Iterator[Variant]:
    for index, feed in enumerate(feeds):
        if feed.dtype.name not in PATTERNS_OF or feed.size == 0 or not np.isfinite(feed).all():
            continue
        seen = set()
        for value, place in PATTERNS_OF[feed.dtype.name]:
            places = {"first": [0], "one": [int(rng.integers(feed.size))], "ends": {0, feed.size - 1},
                      "all": range(feed.size)}
            at = tuple(sorted(places[place]))
            if (str(value), at) not in seen:
                seen.add((str(value), at))
                yield Variant(index, value, place, at)
