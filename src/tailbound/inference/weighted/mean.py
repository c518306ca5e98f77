"""An interval for a weighted sum of the means of independent samples. Proof: docs/proofs/weighted.md."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import NanPolicy, as_column, drop_missing
from ...core.checks import Side
from ...core.errors import FALSE_ALARM, AssumptionViolated, Remedy, TailboundError
from ...core.text import counted
from ...guards.across_strata import alike_across_strata
from ...guards.order.trace import check_order
from ..capping import capped_sample, with_cuts
from ..fitting.contradiction import checked_summary
from ..summaries.summary import Summary
from .box import Term
from .interval import WeightedInterval, interval_of_terms, with_own_ceilings
from .sums import support_of

# This only trades the power of a check for time.
_ROWS_TO_MATCH = 2000
_PREMISE = (
    "all {row}s are independent, those of each sample share one mean, "
    "and the sample sizes and weights were fixed in advance"
)


def weighted_mean(
    samples: Any,
    weights: Any,
    tail: Tail | Sequence[Tail] | Mapping[Any, Tail],
    delta: float = 0.05,
    *,
    side: Side = "two-sided",
    nan_policy: NanPolicy = "raise",
    independent: bool = False,
) -> WeightedInterval:
    """An interval for Σ weight·mean over independent samples, valid at every sample size.

    Weights that add up to 1 give a stratified mean, and weights of both signs a contrast, such as a difference in
    differences. It rests on Gaffke's test (docs/proofs/weighted.md).

    Parameters
    ----------
    samples : list or dict
        An array-like or a `Summary` for each sample.
    weights : list or dict
        A number for each sample, in the same order or under the same keys. They are used as given, and not rescaled.
        Choose them before you see the values.
    tail : Tail, or a list or dict of them
        The assumption on the values: one for all the samples, or one for each.
    delta : float
        The most probability that the interval misses.
    side : {"two-sided", "upper", "lower"}
        Which limits are wanted. One alone gets all of `delta`.
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error, or is dropped and counted.
    independent : bool
        True skips the checks on the order of the rows, for independent rows that were rearranged afterwards.

    Returns
    -------
    MeanInterval
        With `low`, `high`, `estimate` and `n`.

    Raises
    ------
    AssumptionViolated
        If a sample contradicts its assumption, or the order of the rows shows that they are dependent, within a sample
        or between samples of one length.
    TailboundError
        If a sample is empty or is given twice, or the weights or assumptions do not match the samples.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> tasks = {"code": rng.random(164) < 0.4, "maths": rng.random(800) < 0.7}
    >>> result = tb.weighted_mean(tasks, {"code": 0.5, "maths": 0.5}, tb.Bounded(0, 1))
    >>> round(result.low, 2), round(result.high, 2)
    (0.48, 0.56)
    """
    checks.log_level(delta, side)
    given = _by_key(samples)
    names = [f"sample {key!r}" for key in given]
    factors = [_weight(each, name) for each, name in zip(_matched(weights, "weights", samples), names, strict=True)]
    if not any(factors):
        raise TailboundError("Every weight is 0, so there is nothing to estimate.")
    stated = _matched(tail, "tail", samples) if isinstance(tail, Mapping | list | tuple) else [tail] * len(given)
    tails = [require_tail(each, open_ends=True) for each in stated]
    capped, cuts = zip(*map(capped_sample, given.values(), tails, names), strict=True)
    check = partial(_checked, nan_policy=nan_policy, independent=independent, false_alarm=FALSE_ALARM / len(given))
    summaries = list(map(check, capped, tails, names))
    if not independent:
        _check_unmatched(capped, factors)
    terms = list(map(Term, summaries, factors, tails))
    result = with_own_ceilings(_interval(terms, delta, side), partial(_in_range, terms), tails, summaries)
    return with_cuts(replace(result, _names=tuple(names)), *cuts)


def _interval(terms: Sequence[Term], delta: float, side: Side) -> WeightedInterval:
    subject, sources = "the weighted sum of the means", f" in {counted(len(terms), 'sample')}"
    return interval_of_terms(terms, support_of(terms), delta, side, subject=subject, premise=_PREMISE, sources=sources)


def _in_range(terms: Sequence[Term], delta: float, side: Side, tail: Tail) -> WeightedInterval:
    return _interval([term._replace(tail=tail) for term in terms], delta, side)


def _by_key(samples: Any) -> dict[Hashable, Any]:
    if not isinstance(samples, Mapping | list | tuple) or not samples:
        checks.refuse("samples", samples, "a list or a dict with one or more samples")
    given = dict(samples if isinstance(samples, Mapping) else enumerate(samples))
    first_keys: dict[int, Hashable] = {}
    for key, sample in given.items():
        if (first := first_keys.setdefault(id(sample), key)) != key and hasattr(sample, "__len__"):
            raise TailboundError(
                f"Samples {first!r} and {key!r} are the same object, so they are not independent.",
                Remedy("Give it once, with the sum of its weights"),
            )
    return given


def _matched(values: Any, name: str, samples: Any) -> list[Any]:
    """One of `values` for each sample, in the samples' order."""
    # A pandas series has keys too, and its order may be another.
    if isinstance(values, Mapping) or (isinstance(samples, Mapping) and hasattr(values, "keys")):
        keys, values = list(samples if isinstance(samples, Mapping) else range(len(samples))), dict(values)
        if lacking := [key for key in keys if key not in values]:
            raise TailboundError(f"{name} has nothing for sample {lacking[0]!r}.", Remedy("Give one for each"))
        if extra := values.keys() - keys:
            raise TailboundError(f"{name} names {min(extra, key=repr)!r}, but there is no such sample.")
        return [values[key] for key in keys]
    try:
        listed = list(values)
    except TypeError:
        listed = []
    if isinstance(values, str | Set) or len(listed) != len(samples):
        checks.refuse(name, values, f"a list or a dict with one entry for each of the {len(samples):,} samples")
    return listed


def _weight(value: object, sample: str) -> float:
    name = f"the weight of {sample}"
    if weight := checks.finite(name, value):
        checks.scale(f"the size of {name}", abs(weight))
    return weight


def _checked(x: Any, tail: Tail, name: str, nan_policy: NanPolicy, independent: bool, false_alarm: float) -> Summary:
    if not isinstance(x, Summary):
        x = as_column(x, name)
        if not independent:
            check_order(drop_missing(x, name, nan_policy), name, false_alarm=false_alarm)
    return checked_summary(x, tail, name, nan_policy, false_alarm)


def _check_unmatched(samples: Sequence[Any], weights: Sequence[float]) -> None:
    """Refuses columns of the same items whose errors would add up. Only samples of one length can be that."""
    keys, values = [], []
    for sample, weight in zip(samples, weights, strict=True):
        if weight and not isinstance(sample, Summary):
            column = as_column(sample, "a sample")
            first = np.sign(weight) * column[:_ROWS_TO_MATCH]
            # Samples that were each sorted are alike for that reason alone.
            if ((steps := np.diff(first)) > 0).any() and (steps < 0).any():
                keys.append(len(column) * _ROWS_TO_MATCH + np.arange(len(first), dtype=np.uint64))
                values.append(first)
    owners = np.arange(len(keys), dtype=np.int32).repeat([len(each) for each in keys])
    if keys and alike_across_strata(np.concatenate(keys), np.concatenate(values), owners):
        raise AssumptionViolated(
            "The samples are correlated row by row, as columns measured on the same items are, so they are not "
            "independent.",
            Remedy("Take the weighted sum on each row, and give that one column to mean_interval"),
            Remedy("If the rows were drawn independently and only rearranged afterwards", independent=True),
        )
