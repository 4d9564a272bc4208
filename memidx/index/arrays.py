"""What `find` and `search` both need of a sorted array."""

import numpy as np
from numpy.typing import NDArray


def changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Where a value differs from the one before it."""
    differs = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs
