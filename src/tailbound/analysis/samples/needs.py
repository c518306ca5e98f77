"""What a metric asks of a table, and the names of its columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy
from ...tables.batch import Column
from ..gates import Gate

VALUE, DENOMINATOR, COVARIATE = "value", "denominator", "covariate"
PROXY, TRIALS, WEIGHT = "proxy", "trials", "weight"
#: Pairs also have the baseline's columns, as `old(name)`, and the value less the baseline's.
DIFFERENCE = "difference"
#: Each row's place in the table.
PLACE = "place"

Arrays = Mapping[str, Floats]


def old(name: str) -> str:
    return f"old {name}"


def remedies_for_means(unit: Any) -> list[Remedy]:
    pooling = [
        Remedy("For the mean over units, each counting the same", unit=unit, per_unit="mean"),
        Remedy("For a total per unit, such as revenue per user", unit=unit, per_unit="sum"),
    ]
    return (
        pooling if unit is ... else [*pooling, Remedy("If its values are all that matter, not a sample", strata=unit)]
    )


@dataclass(frozen=True, kw_only=True)
class Needs:
    """Plain data, from which the reading, the guard and the readout serve any metric."""

    columns: Mapping[str, Column]
    #: What a result is about, in the user's words.
    quantity: str = ""
    #: What the assumption describes, in the same words.
    described: str = ""
    #: What the result counts, if not the design's rows.
    row: str | None = None
    #: Whether the values must be held, because a summary of each column is not enough.
    held: bool = False
    with_places: bool = False
    #: Values above it count as it.
    cap: float | None = None
    #: Columns that a row may lack and still count. It needs all the others.
    optional: tuple[str, ...] = ()
    #: The columns whose independence the result rests on. For pairs, `VALUE` stands for the difference.
    examined: tuple[str, ...] = (VALUE,)
    #: If the result is a ratio to this column, the first of `examined` is judged less that multiple of it.
    per: str | None = None
    #: If the result is this quantile, the order of the rows beyond it is checked too.
    q: float | None = None
    #: The ways to take together the rows that share a column's value, each with the question that it answers.
    pooling: Callable[[Any], list[Remedy]] = remedies_for_means
    #: The options that would make drift an answer to dependent rows, if any would.
    drift: Mapping[str, Any] | None = None
    #: In place of the metric's own gate, where the result is on another scale.
    gate: Gate | None = None
    #: Earlier data to fit an assumption on.
    history: Any = None
    #: What the result assumes beyond the engine's own premise, as clauses with {row} for what is counted.
    assumes: tuple[str, ...] = ()
    #: Whether units that arrive independently and get their arms at random are all that the engine needs.
    follows_from_assignment: bool = False

    @property
    def drops_whole_rows(self) -> bool:
        """Whether a gap in one column must take the row out of the others too."""
        required = [column for name, column in self.columns.items() if name not in self.optional]
        return len(required) > 1 and any(column.nan_policy == "omit" for column in required)

    def decisive(self, arrays: Arrays) -> Floats:
        """The values that the result rests on most, from its columns."""
        if TRIALS in arrays:
            return arrays[VALUE] / np.maximum(arrays[TRIALS], 1)
        name = self.examined[0] if self.examined else VALUE
        if self.per == old(name):
            return residuals(arrays[name], arrays[old(name)])
        values = arrays[name] - arrays[old(name)] if old(name) in arrays else arrays[name]
        return values if self.per is None else residuals(values, arrays[self.per])


def residuals(numerator: Floats, denominator: Floats) -> Floats:
    """What is left of each row once the ratio of the totals is taken out."""
    total = np.nansum(denominator)
    return numerator - denominator * (np.nansum(numerator) / total if total else 1)
