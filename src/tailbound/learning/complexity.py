"""Rademacher complexity, Rad = E sup (1/n)·Σ εᵢ·loss(a, Zᵢ) over models a, for independent random signs εᵢ.

Proofs: docs/proofs/rademacher.md.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import checks
from ..core.arrays import Floats, NanPolicy, as_floats, drop_missing
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import confidence, counted, exact, round_up
from ..numerics.margins import nudged_up

_CELLS_PER_BLOCK = 1 << 20
_NORMS = ("l2", "l1")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Rademacher(Result):
    """The result of `rademacher` and `linear_rademacher`. Give it to `erm_bound(rademacher=)`.

    Attributes
    ----------
    value : float
        An upper bound on the empirical Rademacher complexity.
    estimate : float
        The same without the simulation's error.
    error_scale : float
        The sub-Gaussian scale of that error. A closed form has none, and a `delta` of 0.
    n, omitted : int
        The examples that were used, and those dropped on request for a missing value.
    trivial : bool
        Whether the bound says no more than the range of each example's losses does.

    Examples
    --------
    >>> rademacher([[0, 1], [1, 0]], draws=3, rng=0).trivial
    True
    """

    value: float
    estimate: float
    error_scale: float
    n: int
    omitted: int
    trivial: bool = False
    _premise: str
    _losses: Floats | None = None

    @property
    def losses(self) -> Floats | None:
        """The table that was measured, if there was one."""
        return self._losses

    def claim(self) -> str:
        """The bound, and whether it is trivial."""
        opening = f"With probability at least {confidence(self.delta)}, the" if self.delta else "The"
        omitted = f" ({self.omitted:,} more had missing values)" if self.omitted else ""
        return (
            f"{opening} empirical Rademacher complexity on {counted(self.n, 'example')}{omitted} "
            f"is at most {round_up(self.value)}."
            + (" That is no more than the range of the losses shows." if self.trivial else "")
        )

    def premise(self) -> str:
        """What the class must be."""
        return self._premise


def rademacher(
    losses: Any, *, delta: float = 0.05, draws: int = 1000, rng: Any = None, nan_policy: NanPolicy = "raise"
) -> Rademacher:
    """Simulates the empirical Rademacher complexity of a table of losses.

    Parameters
    ----------
    losses : array or data frame
        A row for each example, and a column for each model of the class.
    delta : float
        The probability that the simulation leaves `.value` too low.
    draws : int
        The number of vectors of random signs.
    rng : int or numpy.random.Generator, optional
        The source of those signs.
    nan_policy : {"raise", "omit"}
        "omit" drops and counts the rows with a missing value.

    Returns
    -------
    Rademacher

    Raises
    ------
    TailboundError
        If `losses` is not a table of finite numbers.

    Examples
    --------
    >>> result = rademacher([[0, 1], [1, 0]], draws=100_000, rng=0)
    >>> round(result.estimate, 2), result.value >= 0.25
    (0.25, True)
    """
    delta, draws, generator = checks.probability("delta", delta), checks.count("draws", draws), checks.generator(rng)
    table, omitted = _as_table(losses, "losses", "models", nan_policy)
    n = len(table)
    # A constant in one row adds 0 on average, so taking out the row's midrange removes only simulation error.
    centred = table - (table.max(axis=1, keepdims=True) + table.min(axis=1, keepdims=True)) / 2
    # Square blocks of signs: a threaded BLAS stalls on long, thin products when the cores are busy.
    block = max(_CELLS_PER_BLOCK // max(table.shape[1], 1024), 32)
    total = 0.0
    for done in range(0, draws, block):
        total += float(_signed_sums(centred, min(block, draws - done), generator).max(axis=1).sum())
    estimate = max(total / (draws * n), 0.0)
    reaches = np.abs(centred).max(axis=1, keepdims=True)
    error_scale = nudged_up(_longest_column(reaches) / (n * math.sqrt(draws)))
    value = estimate + error_scale * math.sqrt(-2 * math.log(delta))
    return Rademacher(
        value=value,
        trivial=value > float(reaches.mean()),
        estimate=estimate,
        error_scale=error_scale,
        n=n,
        omitted=omitted,
        delta=delta,
        tail=None,
        method="simulation",
        _premise="the table's columns are the whole class, chosen without a look at its rows",
        _losses=table.copy(),
    )


def _signed_sums(table: Floats, draws: int, generator: np.random.Generator) -> Floats:
    """Each column's sum under each of `draws` vectors of signs, in bounded memory."""
    sums = np.zeros((draws, table.shape[1]))
    for rows in np.array_split(table, math.ceil(draws * len(table) / _CELLS_PER_BLOCK)):
        sums += (2.0 * generator.integers(2, size=(draws, len(rows)), dtype=np.bool_) - 1) @ rows
    return sums


def linear_rademacher(
    features: Any, *, weight_norm: float, lipschitz: float = 1.0, norm: str = "l2", nan_policy: NanPolicy = "raise"
) -> Rademacher:
    """A closed-form bound on the empirical Rademacher complexity of linear models with bounded weights.

    Parameters
    ----------
    features : array or data frame
        A row for each example. Add a column of ones for an intercept.
    weight_norm : float
        The greatest norm of the weights. For `erm_bound`, fix it before training: a trained model's norm will not do.
    lipschitz : float
        The loss's Lipschitz constant in the prediction ⟨w, x⟩: 1 for the logistic, hinge and absolute losses.
    norm : {"l2", "l1"}
        The norm of the weights.
    nan_policy : {"raise", "omit"}
        "omit" drops and counts the rows with a missing value.

    Returns
    -------
    Rademacher

    Raises
    ------
    TailboundError
        If `features` is not a table of finite numbers, or a parameter is out of range.

    Examples
    --------
    >>> round(linear_rademacher([[3, 0], [0, 4]], weight_norm=2).value, 6)
    5.0
    """
    table, omitted = _as_table(features, "features", "features", nan_policy)
    factor = _linear_factor(weight_norm, lipschitz, norm, table.shape[1])
    value = factor * _longest_column(table.reshape(-1, 1) if norm == "l2" else table) / len(table)
    return Rademacher(
        value=value,
        estimate=value,
        error_scale=0.0,
        n=len(table),
        omitted=omitted,
        delta=0.0,
        tail=None,
        method=f"linear-{norm}",
        _premise=f"the weights have an {norm} norm of at most {exact(weight_norm)}, "
        f"with a loss that is {exact(lipschitz)}-Lipschitz in the prediction",
    )


def expected_linear_rademacher(
    n: int,
    *,
    weight_norm: float,
    feature_norm: float,
    lipschitz: float = 1.0,
    norm: str = "l2",
    dimension: int | None = None,
) -> float:
    """`linear_rademacher` before there is data.

    Parameters
    ----------
    n : int
        The number of examples.
    weight_norm, lipschitz, norm
        As for `linear_rademacher`.
    feature_norm : float
        A bound on an example's Euclidean norm for "l2", and on its largest coordinate in size for "l1". A bound on the
        root mean square is enough.
    dimension : int, optional
        The number of features, which "l1" needs.

    Returns
    -------
    float
        A number for `erm_bound(expected_rademacher=)`.

    Raises
    ------
    TailboundError
        If a parameter is out of range, or "l1" has no `dimension`.

    Examples
    --------
    >>> round(expected_linear_rademacher(10_000, weight_norm=3, feature_norm=1), 6)
    0.03
    """
    if norm == "l1" and dimension is None:
        raise TailboundError('norm="l1" depends on the number of features. Give it as dimension=.')
    factor = _linear_factor(weight_norm, lipschitz, norm, 1 if dimension is None else dimension)
    return factor * checks.scale("feature_norm", feature_norm) / math.sqrt(checks.count("n", n))


def _linear_factor(weight_norm: float, lipschitz: float, norm: str, dimension: int) -> float:
    factor = nudged_up(checks.scale("weight_norm", weight_norm) * checks.scale("lipschitz", lipschitz))
    corners = 2 * checks.count("dimension", dimension)
    return factor if checks.one_of("norm", norm, _NORMS) == "l2" else factor * math.sqrt(2 * math.log(corners))


def _longest_column(table: Floats) -> float:
    """The largest Euclidean norm of a column, computed in a unit in which its squares do not underflow."""
    unit = float(max(table.max(), -table.min())) or 1.0
    scaled = table / unit
    return unit * math.sqrt(np.einsum("ij,ij->j", scaled, scaled).max())


def _as_table(data: Any, name: str, columns: str, nan_policy: NanPolicy) -> tuple[Floats, int]:
    """The complete rows, and the number of others."""
    table = as_floats(data, name)
    if table.ndim != 2:
        raise TailboundError(f"{name} must be a table of examples by {columns}, but its shape is {table.shape}.")
    complete = drop_missing(table, name, nan_policy)
    if complete.size == 0:
        raise TailboundError(f"{name} has no complete row of numbers. Give at least one example.")
    return complete, len(table) - len(complete)
