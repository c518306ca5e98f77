"""Any number of values as weights on fixed points. Proof: docs/proofs/drift.md.

A value is shared between the two points around it so that its mean is kept. That can only lower the sum of a concave
function, and only raise that of a convex one. Weights add, and reversing them negates the values.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Floats

Indices = NDArray[np.intp]

# The points are the floats with two bits after the binary point, from _FINEST on, less _FINEST: four to an octave.
_FINEST = 2.0**-20
_DROPPED_BITS = 50
_FIRST_CODE = int(np.float64(_FINEST).view(np.int64)) >> _DROPPED_BITS
_STEPS = 70 * 4
_MAGNITUDES = ((_FIRST_CODE + np.arange(_STEPS + 1, dtype=np.int64)) << _DROPPED_BITS).view(np.float64) - _FINEST

POINTS: Floats = np.concatenate([-_MAGNITUDES[:0:-1], _MAGNITUDES])
#: A value that is further out counts as this far out.
FURTHEST = float(_MAGNITUDES[-2])


def spread(values: Floats, groups: Indices | int = 0, group_count: int = 1) -> Floats:
    """For each group, the weights of its values on `POINTS`."""
    bits = (np.minimum(np.abs(values), FURTHEST) + _FINEST).view(np.int64)
    outward = (bits & ((1 << _DROPPED_BITS) - 1)) * 2.0**-_DROPPED_BITS
    cells = (bits >> _DROPPED_BITS) - _FIRST_CODE + (2 * groups + (values < 0)) * (_STEPS + 1)
    shape = (group_count, 2, _STEPS + 1)
    moved = np.bincount(cells, outward, minlength=math.prod(shape)).reshape(shape)
    weights = np.bincount(cells, minlength=math.prod(shape)).reshape(shape) - moved
    weights[..., 1:] += moved[..., :-1]
    positive, negative = weights[:, 0], weights[:, 1]
    positive[:, 0] += negative[:, 0]
    return np.concatenate([negative[:, :0:-1], positive], axis=1)
