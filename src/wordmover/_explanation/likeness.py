"""Which words of two texts are near each other, whatever the flow does."""

import numpy as np

from wordmover._differences.written_text import unit
from wordmover._support.arrays import Floats
from wordmover._transport.plan import Piles


def likeness(source: Piles | None, target: Piles | None, reach: float, is_centred: bool) -> Floats:
    """Return the similarity of each pair of words: 1 at equal directions, and 0 where 1 − cos ≥ `reach`.

    A pair with the same spelling scores slightly above 1, so that it always wins.
    """
    if source is None or target is None:
        return np.zeros((len(source or ()), len(target or ())))
    alike = _directions(source, is_centred) @ _directions(target, is_centred).T
    alike -= 1 - reach  # in place, since two long texts make a large matrix
    alike /= max(reach, 1e-9)
    np.clip(alike, 0, 1, out=alike)
    numbers: dict[str, int] = {}
    a, b = (
        [numbers.setdefault(str(name).casefold(), len(numbers)) for name in p.labels or ()]
        for p in (source, target)
    )
    same = np.equal.outer(a, b)
    alike[same] = 1.001 + 0.001 * alike[same]
    return alike


def _directions(piles: Piles, is_centred: bool) -> Floats:
    directions = unit(piles.points)
    return unit(directions - directions.mean(axis=0)) if is_centred and len(piles) > 2 else directions
