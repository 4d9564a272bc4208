"""Array operations that both `find` and `search` use."""

import numpy as np
from numpy.typing import NDArray


def changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return a mask of the values that differ from the one before them. The first always does."""
    differs = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs
