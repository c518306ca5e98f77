"""Any source of scores, as items: an array, a table, or a tool's logs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import TailboundError
from ...learning.scores import Scores, as_scores, column_labels
from ...tables.table import Table
from ..layouts import arrange_ranking
from .scores import Items, ScoreReader
from .sources import model_table


def arranged(source: Any, reader: ScoreReader, like: Table | None = None) -> tuple[Table | None, ScoreReader]:
    """The source's table, or None for an array, and the reader as a tool's layout completes it."""
    if _is_array(source):
        return None, reader
    table = model_table(source)
    if like is not None:
        table = table.replace(unit=table.unit or like.unit, block=table.block or like.block)
    return (table, reader) if table.layout is None else arrange_ranking(table, reader)


def _is_array(source: Any) -> bool:
    is_rows = isinstance(source, list | tuple) and all(isinstance(row, list | tuple | np.ndarray) for row in source)
    return is_rows or (isinstance(source, np.ndarray) and source.dtype.names is None)


def read_items(source: Any, table: Table | None, reader: ScoreReader) -> Items:
    if table is None:
        names = reader.columns or reader.by or reader.pair_on or reader.strata or reader.ignore
        if names or reader.weights != "size" or reader.per_unit not in (None, "mean", "one"):
            raise TailboundError(
                "An array has no names for column, by or pair_on, nor for strata or tries. Give a data frame or a dict."
            )
        return Items(as_scores(source, "table", reader.most_models, None, reader.nan_policy), None, {})
    items = reader.read(table)
    # A table's names are text, and the user's may not be.
    labels = column_labels(source) if isinstance(source, Mapping) or hasattr(source, "iloc") else []
    own = {} if reader.by else {str(label): label for label in labels}
    models = [own.get(str(model), model) for model in items.scores.models]
    return items._replace(scores=replace(items.scores, models=models))


def read_history(source: Any, reader: ScoreReader, like: Table | None) -> Scores:
    """Earlier scores, pooled `like` the table, since the assumption describes the same units or blocks."""
    lenient = replace(reader, independent=True, unmatched="omit", weights="size", ignore=())
    return read_items(source, *arranged(source, lenient, like)).scores
