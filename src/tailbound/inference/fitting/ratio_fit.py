"""One fit for a ratio's columns in all the arms. Method: docs/assumptions.md."""

from collections.abc import Sequence

import numpy as np

from ...assumptions import Tail
from ...core.arrays import Floats
from ...core.errors import TailboundError
from ..comparison.pooled.clipping import RatioTails
from ..summaries.summary import Summary
from .covering_tail import covering_tail
from .fit import fit_arms


def fit_ratio(arms: Sequence[tuple[Floats, Floats]], low: float | None = None, high: float | None = None) -> RatioTails:
    """From each arm's numerators and denominators, the tails of both and of the numerator less the ratio times it.

    `low` and `high` are the numerator's known ends. If empty units are to be left out, leave them out first. The
    limits rest on the last of the three fits, so only that one can be refused: every order may have one item.
    """
    arms = [(n, d) for n, d in arms if d.sum() > 0]
    if not arms:
        raise TailboundError("There is no ratio to fit, because the denominator is 0 in every row.")
    residual = fit_arms([Summary.of_checked(n - n.sum() / d.sum() * d) for n, d in arms])
    numerator, denominator = (_covering(columns) for columns in zip(*arms, strict=True))
    return RatioTails(numerator.within(low, high), denominator.within(low=0), residual)


def _covering(columns: Sequence[Floats]) -> Tail:
    tail = covering_tail(*(Summary.of_checked(column).bins for column in columns))
    # A constant column is fitted as if one value had been 1% larger, or 1 where all are 0.
    tail = tail or covering_tail(*(Summary.of_checked(np.append(x, 1.01 * x[0] or 1.0)).bins for x in columns))
    if tail is None:
        raise TailboundError("The values are too large or too small to fit a tail to. Change their unit.")
    return tail
