"""Refuses the first value that is missing, not finite, or outside the range that was stated."""

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats
from ...core.checks import LARGEST
from ...core.errors import Remedy
from ...inference.fitting.contradiction import outside_support
from ..batch import Column
from ..part import CellError, CellViolation, is_mixed

OMIT = Remedy("For an answer about the rows that have one", nan_policy="omit")


def checked(line: Floats, column: Column, name: str, cells: pa.Array | None) -> Floats:
    """`cells` are what the values were read from, or None if an expression gave them."""
    low, high = max(column.support[0], -LARGEST), min(column.support[1], LARGEST)
    if line.min() >= low and line.max() <= high:
        return line
    if cells is not None and pa.types.is_float32(cells.type):
        # The nearest that 32 bits come to a bound of 0.1 is a little above it.
        with np.errstate(over="ignore"):
            for bound in (each for each in (low, high) if np.isfinite(np.float32(each))):
                line = np.where(line == float(np.float32(bound)), bound, line)
    refused = (line < low) | (line > high) | (np.isnan(line) & (column.nan_policy == "raise"))
    if not refused.any():
        return line
    index = int(refused.argmax())
    if np.isnan(value := line[index]):
        raise CellError(index, f"{name!r} is {_shown(cells, index)}, a missing value.", OMIT)
    if abs(value) > LARGEST:
        raise CellError(index, f"{name!r} is {value}. Values must be finite and at most {LARGEST:g} in size.")
    raise CellViolation(index, outside_support(repr(name), value, column.support).problem)


def _shown(cells: pa.Array | None, index: int) -> str:
    if cells is None:
        return "null or not a number"
    cell = (cells.field("text") if is_mixed(cells) else cells)[index].as_py()
    return "empty" if cell is None or not str(cell).strip() else repr(cell)
