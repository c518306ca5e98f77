"""Points and gradients as checked float64 vectors."""

import math
from typing import Any

import numpy as np

from ..core import checks
from ..core.arrays import Floats, as_floats
from ..core.errors import TailboundError


def as_vector(data: Any, name: str, dimension: int | None = None) -> Floats:
    """A finite vector, which may share memory with `data`. A single number has one coordinate."""
    vector = np.atleast_1d(as_floats(data, name))
    if vector.ndim == 2 and 1 in vector.shape:
        vector = vector.ravel()
    if vector.ndim != 1 or vector.size == 0:
        raise TailboundError(f"{name} must be a vector, but its shape is {vector.shape}. Flatten it to one dimension.")
    if dimension is not None and len(vector) != dimension:
        raise TailboundError(
            f"{name} has {len(vector)} coordinates, but the domain has {dimension}. Give both the same number."
        )
    if not (usable := np.abs(vector) <= checks.LARGEST).all():
        index = int(usable.argmin())
        raise TailboundError(
            f"{name}: coordinate {index} (counting from 0) is {vector[index]}. "
            f"Every coordinate must be finite and at most {checks.LARGEST:g} in size."
        )
    return vector


def frozen(vector: Floats) -> Floats:
    """A copy that cannot be written to."""
    vector = vector.copy()
    vector.flags.writeable = False
    return vector


def length(vector: Floats) -> float:
    # Unlike dot, vdot overflows to infinity without a warning.
    return math.sqrt(np.vdot(vector, vector))


def squared_lengths(rows: Floats) -> Floats:
    """For one vector, or for each row of a table."""
    return (rows[..., None, :] @ rows[..., :, None])[..., 0, 0]
