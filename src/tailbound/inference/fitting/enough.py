"""Refusing a fit on a sample that has not shown its tail. Method: docs/assumptions.md."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ..summaries.bins import Bins

LEAST_ROWS = 30
_REMEDIES = (
    Remedy("Collect more rows, or fit on a longer history of the same kind"),
    Remedy("If you know a floor and a ceiling", low=..., high=...),
)


def require_enough(samples: Sequence[Bins], centres: Sequence[float]) -> None:
    """Refuses too few rows in all, and distances from each sample's centre that rest on too few values."""
    n = int(sum(bins.counts.sum() for bins in samples))
    if n < LEAST_ROWS:
        raise TailboundError(f"A fit needs at least {LEAST_ROWS} rows, but there are {n}.", *_REMEDIES)
    effective = _effective_count(samples, centres)
    if not effective:
        raise TailboundError(f"The {n:,} values show no spread, so they say nothing of the tail.", *_REMEDIES)
    if effective < (needed := min(max(round(math.sqrt(n) / 3), 10), 30)):
        raise TailboundError(
            f"The sample shows too little of its tail: its spread comes from about {counted(int(effective), 'value')} "
            f"of {n:,}, and a fit needs {needed}.",
            *_REMEDIES,
        )


def _effective_count(samples: Sequence[Bins], centres: Sequence[float]) -> float:
    """(Σd)²/Σd², for the distances d from the centres."""
    offsets = [(bins.lows - centre) + bins.sums / bins.counts for bins, centre in zip(samples, centres, strict=True)]
    distances, counts = np.abs(np.concatenate(offsets)), np.concatenate([bins.counts for bins in samples])
    if not distances.any():
        return 0.0
    distances /= distances.max()
    return float((counts @ distances) ** 2 / (counts @ distances**2))
