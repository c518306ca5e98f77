"""What the `to_state` and `from_state` of every savable class are written with. Format: docs/saved-state.md."""

import base64
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .arrays import Floats
from .errors import TailboundError

#: Strict JSON: no infinity and no NaN, which `pack` can hold.
Record = dict[str, Any]


def require(holds: object, what: str) -> None:
    """Refuses a record that breaks what an engine relies on. `load` reports the file as damaged."""
    if not holds:
        raise ValueError(f"inconsistent {what}")


def pack(values: ArrayLike) -> str:
    """Numbers as text, exactly, and flattened."""
    return base64.b64encode(np.asarray(values, dtype="<f8").tobytes()).decode()


def unpack(text: str, largest: float = checks.LARGEST) -> Floats:
    """The numbers that `pack` was given. None may be NaN or above `largest` in size."""
    values = np.frombuffer(base64.b64decode(text, validate=True), dtype="<f8").astype(np.float64)
    require(np.all(np.abs(values) <= largest), "numbers")
    return values


def pack_label(label: Hashable) -> Any:
    """The label of an arm or a model, in JSON's types."""
    if isinstance(label, tuple):
        return [pack_label(part) for part in label]
    if type(label) not in (str, int, bool, type(None)) and not (type(label) is float and math.isfinite(label)):
        raise TailboundError(f"The label {label!r:.60} cannot be saved. Use strings, numbers or tuples of them.")
    return label


def unpack_label(record: Any) -> Any:
    """The label that `pack_label` was given."""
    return tuple(map(unpack_label, record)) if isinstance(record, list) else record
