"""The terms of a weighted sum, grouped by assumption."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import Tail, require_tail
from ..assumptions.bounded import is_noiseless
from ..core import checks
from ..core.arrays import Floats, as_column, drop_missing
from ..core.errors import TailboundError

_ONE = np.ones(1)
# Raising a weight's size is safe, and the square of this share of the largest does not underflow.
_LEAST_WEIGHT = 1e-150


class Group(NamedTuple):
    """The terms under one assumption: `counts[i]` of them have the weight `weights[i]`."""

    tail: Tail
    weights: Floats
    counts: Floats
    sum_of_sizes: float
    sum_of_squares: float
    largest: float


@dataclass(frozen=True)
class Terms:
    """A sum of `n` terms, in units of its largest weight. Terms of weight 0 are in no group."""

    groups: tuple[Group, ...]
    n: int
    unit: float
    stated: Tail | tuple[Tail, ...]

    @property
    def is_noiseless(self) -> bool:
        return all(is_noiseless(group.tail) for group in self.groups)

    @property
    def variance(self) -> float:
        return sum(group.sum_of_squares * group.tail.variance_bound for group in self.groups)


def collect_terms(tail: Tail | Iterable[Tail], n: int | None, weights: ArrayLike | None) -> Terms:
    if isinstance(tail, Tail | str) or not isinstance(tail, Iterable):
        stated: Tail | tuple[Tail, ...] = require_tail(tail)
    else:
        stated = tuple(require_tail(each, f"tail[{index}]") for index, each in enumerate(tail))
    if isinstance(stated, Tail) and weights is None:
        n = checks.count("n", n)
        return Terms((Group(stated, _ONE, np.array([float(n)]), float(n), float(n), 1.0),), n, 1.0, stated)

    column = None if weights is None else drop_missing(as_column(weights, "weights"), "weights")
    n = _common_length(n, stated, column)
    column = np.ones(n) if column is None else column
    if (unit := float(np.abs(column).max())) == 0:
        raise TailboundError("weights are all 0, so there is nothing to bound. Give at least one other weight.")
    column = np.sign(column) * np.maximum(np.abs(column) / unit, _LEAST_WEIGHT)
    rows: dict[Tail, list[int]] = {}
    for index, each in enumerate([stated] * n if isinstance(stated, Tail) else stated):
        rows.setdefault(each, []).append(index)
    groups = [_group(each, column[indices]) for each, indices in rows.items() if column[indices].any()]
    return Terms(tuple(groups), n, unit, stated)


def _common_length(n: int | None, stated: Tail | tuple[Tail, ...], weights: Floats | None) -> int:
    lengths = {} if n is None else {"n": checks.count("n", n)}
    if isinstance(stated, tuple):
        lengths["the number of assumptions"] = len(stated)
    if weights is not None:
        lengths["the number of weights"] = len(weights)
    if len(set(lengths.values())) > 1:
        found = " and ".join(f"{name} is {length}" for name, length in lengths.items())
        raise TailboundError(f"Give one assumption and one weight for each term: {found}.")
    return checks.count(*lengths.popitem())


def _group(tail: Tail, each_weight: Floats) -> Group:
    weights, counts = np.unique(each_weight[each_weight != 0], return_counts=True)
    sizes = np.abs(weights)
    return Group(
        tail, weights, counts.astype(float), math.fsum(counts * sizes), math.fsum(counts * sizes**2), float(sizes.max())
    )
