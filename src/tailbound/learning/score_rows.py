"""The scores on one item or on a batch, in any of the forms that a monitor takes."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ..core import checks
from ..core.arrays import Floats, as_floats
from ..core.errors import TailboundError
from .model_tails import listed
from .scores import column_labels, named_lines


def lines_by_place(rows: Any, models: Sequence[Hashable], most: int) -> dict[int, Floats]:
    """Each given model's scores, keyed by its place in `models`. At most `most` columns are read."""
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        named = dict.fromkeys(model for row in rows for model in row)
        rows = {model: [row.get(model, np.nan) for row in rows] for model in named}
    elif hasattr(rows, "items") and getattr(rows, "ndim", 1) == 1:
        rows = {model: [score] if np.ndim(score) == 0 else score for model, score in rows.items()}
    elif not column_labels(rows):
        rows = np.atleast_2d(as_floats(rows, "rows"))
    names, values = named_lines(rows, "rows", most)
    if not names and len(values) != len(models):
        raise TailboundError(
            f"rows has {len(values):,} columns for {len(models):,} models. To leave a model out, give a "
            "mapping from names to scores."
        )
    places = {model: place for place, model in enumerate(models)}
    if unknown := [name for name in checks.labels("the columns of rows", names) if name not in places]:
        raise TailboundError(f"There is no model {unknown[0]!r}. The models are {listed(models)}.")
    return {places[name]: line for name, line in zip(names or models, values, strict=True)}
