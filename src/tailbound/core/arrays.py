"""Users' array-likes as float64 arrays, with an error that names the first bad row."""

import decimal
import numbers
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import checks
from .errors import TailboundError

Floats = NDArray[np.float64]
NanPolicy = Literal["raise", "omit"]


def as_floats(data: Any, name: str) -> Floats:
    """Numbers of any shape in float64, with NaN for each missing value. Text is refused, never parsed."""
    if np.ma.isMaskedArray(data):
        return np.where(np.ma.getmaskarray(data), np.nan, as_floats(data.data, name))
    try:
        array = np.asarray(data)
    except (TypeError, ValueError) as error:
        raise TailboundError(f"{name} must be an array of numbers with rows of equal length.") from error
    if array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    if array.dtype.kind in "mM":
        raise TailboundError(f"{name} holds dates or durations. Convert them to numbers in the unit that you want.")
    if array.ndim == 0:
        checks.refuse(name, data, "a number or an array of numbers")
    cells = np.asarray(data, dtype=object)
    width = cells[0].size if cells.ndim > 1 and len(cells) else 1
    floats = [_cell_as_float(cell, name, index // width) for index, cell in enumerate(cells.flat)]
    return np.array(floats, dtype=np.float64).reshape(cells.shape)


def _cell_as_float(cell: object, name: str, row: int) -> float:
    if cell is None or type(cell).__name__ in ("NAType", "MaskedConstant"):
        return np.nan
    if not isinstance(cell, numbers.Real | decimal.Decimal | np.bool_):
        raise TailboundError(f"{locate(name, row)} is {cell!r:.60}, which is not a number. Convert or remove it.")
    try:
        return float(cell)
    except OverflowError:
        return np.inf


def locate(name: str, row: int) -> str:
    return f"{name}: row {row} (counting from 0)"


def as_column(data: Any, name: str) -> Floats:
    """One-dimensional float64 data, not yet checked for missing values."""
    array = as_floats(data, name)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise TailboundError(f"{name} must be one column of numbers, but its shape is {array.shape}. Pass one column.")
    return array


def as_batch(data: Any, name: str) -> Floats:
    """`as_column`, where one number also counts as a column."""
    return as_column(np.atleast_1d(as_floats(data, name)), name)


def present_rows(array: Floats, name: str, nan_policy: NanPolicy | None = None) -> NDArray[np.bool_] | None:
    """Which rows have no missing value, or None if all do. Refuses infinite and oversized values.

    `nan_policy` is None where the caller has no such option.
    """
    checks.one_of("nan_policy", nan_policy or "raise", ("raise", "omit"))
    if array.size == 0 or (array.min() >= -checks.LARGEST and array.max() <= checks.LARGEST):
        return None
    rows = array.reshape(len(array), -1)
    missing = np.isnan(rows)
    refused = (np.abs(rows) > checks.LARGEST) | (missing & (nan_policy != "omit"))
    if refused.any():
        row, column = np.unravel_index(refused.argmax(), rows.shape)
        if missing[row, column]:
            option = '; nan_policy="omit" drops such rows' if nan_policy else ""
            problem = f"is missing (NaN or null). Fill it in or remove it{option}."
        else:
            problem = f"is {rows[row, column]}. Values must be finite and at most {checks.LARGEST:g} in size."
        raise TailboundError(f"{locate(name, int(row))} {problem}")
    return np.asarray(~missing.any(axis=1))


def drop_missing(array: Floats, name: str, nan_policy: NanPolicy | None = None) -> Floats:
    present = present_rows(array, name, nan_policy)
    return array if present is None else array[present]
