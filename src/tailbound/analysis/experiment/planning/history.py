"""A metric's earlier values as a population, and the cap that they suggest. Method: docs/proofs/planning.md."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....assumptions import Capped, Tail
from ....core.arrays import Floats
from ....core.text import with_commas
from ....inference.fitting.contradiction import checked_summary
from ....inference.planning.typical_arms import Population
from ....inference.summaries.summary import Summary
from ...design import Design
from ...metrics.assumed import Assumed, Fitted, is_open
from ...samples.needs import COVARIATE, DENOMINATOR, VALUE, Needs
from ...samples.reading import read_samples

#: The cap that is suggested leaves at least this share of the values above the floor as they are.
_UNCAPPED = 0.999


class History(NamedTuple):
    units: Population
    remarks: list[str]
    notes: list[str]


def read_history(design: Design, name: str, needs: Needs) -> History:
    """The table's rows all together, before any cap. The guard refuses those that are not one for each unit."""
    samples = read_samples(design, {name: replace(needs, cap=None, history=None)})
    (sample,) = samples.groups[name][()].samples.values()
    if not needs.held:
        return History(Population.of(sample[VALUE].summary), samples.remarks, samples.notes)
    others = (sample[column].array if column in sample else None for column in (COVARIATE, DENOMINATOR))
    return History(population_of(sample[VALUE].array, *others), samples.remarks, samples.notes)


def population_of(values: Floats, covariates: Floats | None, denominators: Floats | None) -> Population:
    if covariates is None and denominators is None:
        return Population.of(Summary.of_checked(values))
    return Population(values, np.ones(len(values)), covariates, denominators)


def check_tail(history: Population, assumed: Assumed) -> None:
    """Refuses an assumption that the history contradicts, and a fit that it cannot give."""
    if isinstance(assumed, Fitted):
        assumed.tail_for(history.summary())
    elif isinstance(assumed, Capped):
        checked_summary(history._replace(values=np.minimum(history.values, assumed.high)).summary(), assumed, "history")
    elif not is_open(assumed):
        checked_summary(history.summary(), assumed, "history")


def round_cap(history: Population, assumed: Assumed) -> float | None:
    """The first of 1, 2, 5, 10, … that cuts few values; None if there is no floor to go with it, or no need for one."""
    low, high = _floor(history, assumed), assumed.support[1]
    is_above = history.values > max(low, 0)
    if not math.isfinite(low) or not is_above.any() or (math.isfinite(high) and not isinstance(assumed, Capped)):
        return None
    far = np.quantile(history.values[is_above], _UNCAPPED, weights=history.weights[is_above], method="inverted_cdf")
    power = math.floor(math.log10(far))
    return next(cap for digit in (1, 2, 5, 10) if (cap := float(f"{digit}e{power}")) >= far)


def _floor(history: Population, assumed: Assumed) -> float:
    """The stated one; or else 0, if no value is negative."""
    low = assumed.support[0]
    return 0.0 if low == -math.inf and history.values.min() >= 0 else low


def suggested_tail(history: Population, assumed: Assumed) -> Tail | None:
    cap = round_cap(history, assumed)
    return None if cap is None else Capped(cap, low=_floor(history, assumed))


def cap_remark(name: str, history: Population, assumed: Assumed) -> list[str]:
    """What the metric's own cap would have cut, and what the suggested one would."""

    def cut(cap: float) -> str:
        share = history.mean_of(np.maximum(history.values - cap, 0)) / history.mean_of(np.abs(history.values))
        return f"{100 * share:.2g}%" if share >= 5e-5 else "under 0.01%" if share else "nothing"

    if (cap := round_cap(history, assumed)) is None:
        return []
    suggestion = f"The suggested cap for {name} is {with_commas(cap)}, which cuts {cut(cap)} of the history's total"
    if not isinstance(assumed, Capped):
        return [f"{suggestion}. With a cap and a floor, the result is guaranteed."]
    return [
        f"{suggestion}."
        if assumed.high == cap
        else f"{suggestion}; its own, {with_commas(assumed.high)}, cuts {cut(assumed.high)}."
    ]
