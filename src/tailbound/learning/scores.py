"""Every model's score on every item, from the arrays and frames in which users keep them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..assumptions import Capped
from ..core import checks
from ..core.arrays import Floats, NanPolicy, as_column, as_floats, present_rows
from ..core.errors import TailboundError
from ..inference.capping import Cut, cap_values
from ..inference.weighted.weights import Weights
from .strata import Strata

_NO_BLOCKS_IN_STRATA = "A leaderboard can have blocks or strata, but not both."


@dataclass(frozen=True)
class Scores:
    """`values` has a line for each of `models` and a column for each item, with NaN where one is missing."""

    models: list[Hashable]
    values: Floats
    #: The items that have a score from every model, in the same shape.
    complete: Floats
    #: Which of the items that were read those are.
    kept: NDArray[np.bool_]
    #: What the values are, and what one item is, in the user's words.
    quantity: str | None = None
    row: str | None = None
    #: If each of `complete` is the mean of a block of items: their number, and those items.
    block: int = 1
    unblocked: Floats | None = None
    omitted: int = 0
    strata: Strata = field(default_factory=Strata.none)
    strata_columns: tuple[str, ...] = ()
    #: What a cap took from each model, if there is one.
    cuts: tuple[Cut, ...] = ()

    @classmethod
    def of(cls, models: list[Hashable], values: Floats, nan_policy: NanPolicy) -> "Scores":
        """Checks for missing and infinite values."""
        values, kept = np.ascontiguousarray(values), np.ones(values.shape[1], dtype=bool)
        for model, line in zip(models, values, strict=True):
            if (present := present_rows(line, about_model(model), nan_policy)) is not None:
                kept &= present
        if not kept.any():
            raise TailboundError("No item has a value from every model, so there is nothing to compare them on.")
        complete = values if kept.all() else np.ascontiguousarray(values[:, kept])
        return cls(models, values, complete, kept, omitted=int((~kept).sum()))

    @property
    def n(self) -> int:
        return self.complete.shape[1]

    def in_strata(self, labels: Iterable[Hashable], weights: Weights = "size") -> "Scores":
        """The same scores, to be averaged over strata. `labels` has one for each column of `values`."""
        if self.unblocked is not None:
            raise TailboundError(_NO_BLOCKS_IN_STRATA)
        return replace(self, strata=Strata.of(labels, weights, self.kept))

    def in_blocks(self, block: int) -> "Scores":
        """The means of each full run of `block` items."""
        if self.strata.labels:
            raise TailboundError(_NO_BLOCKS_IN_STRATA)
        if block > self.n:
            raise TailboundError(f"A block of {block:,} is longer than the {self.n:,} rows that there are.")
        runs = self.complete[:, : self.n // block * block].reshape(len(self.models), -1, block)
        # Rounding must not take a mean outside the range of its values.
        means = runs.mean(axis=2).clip(runs.min(axis=2), runs.max(axis=2))
        return replace(self, values=means, complete=means, block=block, unblocked=self.complete, row="block")

    def capped(self, tails: Sequence[object]) -> "Scores":
        """As these assumptions, one for each model, want them: capped if they are a cap, and otherwise untouched."""
        caps = {tail.high if isinstance(tail, Capped) else None for tail in tails}
        if len(caps) > 1:
            raise TailboundError("A cap changes what is measured, so every model must have the same one.")
        if (cap := caps.pop()) is None or self.cuts:
            return self
        lines, cuts = zip(*(cap_values(line, cap) for line in self.complete), strict=True)
        return replace(self, values=np.minimum(self.values, cap), complete=np.array(lines), cuts=cuts)

    def about_strata(self) -> dict[str, Any]:
        """The fields in which a result describes the strata."""
        labels, places = self.strata.labels, self.strata.places
        if not labels:
            return {}
        means = self.strata.means(self.complete).tolist()
        return {
            "strata": self.strata_columns,
            "weights": dict(zip(labels, self.strata.weights, strict=True)),
            "stratum_sizes": {label: self.complete[0, each].size for label, each in zip(labels, places, strict=True)},
            "stratum_means": {
                model: dict(zip(labels, row, strict=True)) for model, row in zip(self.models, means, strict=True)
            },
        }


def about_model(model: Hashable) -> str:
    return f"model {model!r}"


def check_model_count(count: int, most: int) -> None:
    if count > most:
        raise TailboundError(
            f"There are {count:,} models, and at most {most:,} can be compared. If the table has a row for each "
            "model, transpose it; otherwise make a shortlist on other items first."
        )


def as_scores(data: Any, name: str, most: int, names: Sequence[Hashable] | None, nan_policy: NanPolicy) -> Scores:
    """From a table with a column for each of at most `most` models. `Scores` pass through."""
    if isinstance(data, Scores):
        check_model_count(len(data.models), most)
        return data
    found, values = named_lines(data, name, most)
    models = checks.labels("names", (found or range(len(values))) if names is None else names)
    if len(models) != len(values):
        checks.refuse("names", models, f"{len(values)} distinct names, one for each column")
    return Scores.of(models, values, nan_policy)


def column_labels(data: Any) -> list[Hashable]:
    """The names of a table's columns; none for a plain array."""
    return list(data if isinstance(data, Mapping) else getattr(data, "column_names", getattr(data, "columns", ())))


def named_lines(data: Any, name: str, most: int) -> tuple[list[Hashable], Floats]:
    """The names of the columns, if they have any, and the values with a line for each."""
    found = column_labels(data)
    check_model_count(len(found), most)
    if isinstance(data, Mapping):
        lines = [as_column(column, about_model(model)) for model, column in matched_by_index(data).items()]
        if len({len(line) for line in lines}) > 1:
            raise TailboundError("Every model needs a value for each item, but the columns differ in length.")
        values = np.array(lines)
    else:
        values = as_floats(data, name).T
    if values.ndim != 2 or not len(values):
        raise TailboundError(
            f"{name} must have a row for each item and a column for each model, but its shape is {values.T.shape}."
        )
    check_model_count(len(values), most)
    return found, values


def matched_by_index(columns: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """The columns, with those that have a pandas index put in the order of the first such index."""
    indexed = {model: column for model, column in columns.items() if hasattr(column, "reindex")}
    if not indexed:
        return columns
    first, index = next((model, column.index) for model, column in indexed.items())
    differing = [model for model, column in indexed.items() if not column.index.equals(index)]
    if differing and len(indexed) < len(columns):
        bare = next(model for model in columns if model not in indexed)
        raise TailboundError(
            f"The models {first!r} and {differing[0]!r} have different indexes and {bare!r} has none, so its rows "
            "cannot be matched with theirs. Give every column an index that names its items."
        )
    for model in differing:
        _check_same_items(first, index, model, indexed[model].index)
    return {**columns, **{model: indexed[model].reindex(index) for model in differing}}


def _check_same_items(first: Hashable, index: Any, model: Hashable, other: Any) -> None:
    for owner, own in ((first, index), (model, other)):
        if not own.is_unique:
            raise TailboundError(
                f"The index of {about_model(owner)} repeats {own[own.duplicated()].tolist()[0]!r}, so its rows cannot "
                "be matched. Average each item's repeats first, as with .groupby(level=0).mean()."
            )
    for owner, own, theirs in ((model, other, index), (first, index, other)):
        if lacking := theirs[~theirs.isin(own)].tolist():
            raise TailboundError(
                f"The index of {about_model(owner)} lacks {len(lacking):,} of the other models' items, such as "
                f"{lacking[0]!r}. Score them, or join the columns on the items that all share."
            )
