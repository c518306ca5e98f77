"""Minimisation over a free parameter of a bound, where every value of the parameter is valid."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats

_COARSE = 4.0 ** np.arange(-50, 51)
_ZOOMS = [4.0 ** (np.linspace(-1, 1, 33) / 16**depth) for depth in range(6)]


@np.errstate(all="ignore")
def least_value(function: Callable[[Floats], Floats], anchor: float) -> float:
    """The least value seen of a function on x > 0 with one dip, searching on a grid that scales with `anchor`."""
    centre, least = anchor, np.inf
    for grid in (_COARSE, *_ZOOMS):
        points = centre * grid
        values = np.fmin(function(points), np.inf)
        index = values.argmin()
        centre, least = points[index], min(least, values[index])
        if np.isinf(least):
            break
    return float(least)
