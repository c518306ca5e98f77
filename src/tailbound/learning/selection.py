"""Choosing among models from their losses on the same examples. Proof: docs/proofs/selection.md."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ..assumptions import Difference, Tail, require_tail
from ..core import checks
from ..core.arrays import Floats, NanPolicy, as_column, as_floats, present_rows
from ..core.checks import Goal
from ..core.errors import FALSE_ALARM, TailboundError
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from ..inference.diagnostics.contradiction import check_support, checked_summary
from ..inference.fixed.mean_above import MeanAbove
from ..inference.summaries.summary import summarize

MOST_MODELS = 10_000
_MOST_RIVALS = 5


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(Result):
    """The mean of `best` is within `excess_risk` of the truly best model's, and that model is among `contenders`."""

    best: Hashable
    excess_risk: float
    contenders: list[Hashable]
    means: dict[Hashable, float]
    n: int
    omitted: int
    goal: Goal

    def claim(self) -> str:
        source = counted(self.n, "example") + (
            f"; {self.omitted:,} with missing values dropped" if self.omitted else ""
        )
        opening = f"With {confidence(self.delta)} confidence, model {self.best!r} is"
        if self.excess_risk == 0:
            return f"{opening} the best of {len(self.means):,} (from {source})."
        shown = ", ".join(map(repr, self.contenders[:10])) + (", ..." if len(self.contenders) > 10 else "")
        return (
            f"{opening} within {round_up(self.excess_risk, 3)} of the best of {len(self.means):,}, "
            f"and the best is among {shown} (from {source})."
        )

    def premise(self) -> str:
        return "the examples are independent draws from one distribution, and played no part in building the models"


def select_model(
    losses: Any,
    tail: Tail,
    delta: float = 0.05,
    *,
    goal: Goal = "min",
    names: Sequence[Hashable] | None = None,
    nan_policy: NanPolicy = "raise",
) -> Selection:
    """The model with the best mean, a bound on its excess risk, and the models that cannot be ruled out.

    `losses` has a row for each example and a column for each model: an array, a data frame, or a mapping from names
    to columns. `tail` describes each model's loss. With `goal="max"` the entries are scores.

    >>> import tailbound as tb
    >>> tb.select_model({"small": [1, 0] * 50, "large": [0, 0] * 50}, tb.Bounded(0, 1)).contenders
    ['large']
    """
    tail, delta = require_tail(tail), checks.probability("delta", delta)
    sign = 1 if checks.one_of("goal", goal, checks.GOALS) == "min" else -1
    table, labels = _table_and_labels(losses, names)
    present = present_rows(table, "losses", nan_policy)
    columns = np.array(table.T, order="C")
    means = np.empty(len(labels))
    for place, label in enumerate(labels):
        check_support(columns[place], tail, f"model {label!r}")
        kept = columns[place] if present is None else columns[place][present]
        means[place] = checked_summary(kept, tail, f"model {label!r}", false_alarm=FALSE_ALARM / len(labels)).mean
    columns = sign * (columns if present is None else columns[:, present])
    log_alpha, noise = math.log(delta) - math.log(max(len(labels) - 1, 1)), Difference(tail, tail)

    def least_lag(model: int, rival: int) -> float:
        """A lower limit for how much worse `model` is than `rival`."""
        lag = summarize(columns[model] - columns[rival])
        return min(MeanAbove(lag.bins, noise, log_alpha).limit(), lag.mean)

    best, *others = np.argsort(sign * means, kind="stable").tolist()
    lags = {model: least_lag(model, best) for model in others}
    standing = [best, *(model for model in others if lags[model] <= 0)]
    rivals = _strongest_rivals(columns[standing], log_alpha)
    contenders = [
        model
        for model, challengers in zip(standing, rivals, strict=True)
        if not any(least_lag(model, standing[place]) > 0 for place in challengers if place)
    ]
    return Selection(
        best=labels[best],
        excess_risk=max([0.0, *(-lag for lag in lags.values())]),
        contenders=[labels[model] for model in contenders],
        means=dict(zip(labels, means.tolist(), strict=True)),
        n=columns.shape[1],
        omitted=len(table) - columns.shape[1],
        goal=goal,
        delta=delta,
        tail=tail,
        method="best",
    )


def _strongest_rivals(columns: Floats, log_alpha: float) -> list[list[int]]:
    """For each model, the few that come near to beating it by a z-test. Skipping the rest only keeps contenders."""
    means = columns.mean(axis=1)
    centred = columns - means[:, None]
    covariance = centred @ centred.T
    squares = np.diag(covariance)
    with np.errstate(all="ignore"):
        errors = np.sqrt(np.maximum(squares[:, None] + squares - 2 * covariance, 0)) / columns.shape[1]
        scores = np.nan_to_num((means[:, None] - means) / errors)
    cutoff = max(-0.7 * float(special.ndtri_exp(log_alpha)), 0)
    return [[place for place in np.argsort(-row)[:_MOST_RIVALS].tolist() if row[place] > cutoff] for row in scores]


def _table_and_labels(losses: Any, names: Sequence[Hashable] | None) -> tuple[Floats, list[Hashable]]:
    if isinstance(losses, Mapping):
        columns = [as_column(column, f"model {name!r}") for name, column in losses.items()]
        if len({len(column) for column in columns}) != 1:
            raise TailboundError("Every model needs a loss for each example, but the columns differ in length.")
        table, found = np.array(columns).T, list(losses)
    else:
        table = as_floats(losses, "losses")
        found = list(getattr(losses, "column_names", getattr(losses, "columns", ())))
    if table.ndim != 2 or 0 in table.shape or table.shape[1] > MOST_MODELS:
        raise TailboundError(
            f"losses must have a row for each example and a column for each of at most {MOST_MODELS:,} models, "
            f"but its shape is {table.shape}."
        )
    labels = checks.labels("names", (found or range(table.shape[1])) if names is None else names)
    if len(labels) != table.shape[1]:
        checks.refuse("names", labels, f"{table.shape[1]} distinct names, one for each column")
    return table, labels
