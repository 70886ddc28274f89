"""Names for the array types in signatures, and the lengths of padded rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]


def round_up(count: int, multiple: int) -> int:
    return count + -count % multiple
