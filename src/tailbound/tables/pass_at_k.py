"""The chance that at least one of k tries succeeds, from a unit's n tries. Proof: docs/proofs/readout.md."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import Remedy, TailboundError

Counts = NDArray[np.int64]


def pass_at_k(k: int, rates: Floats, tries: Counts, graded: Counts, name_of: Callable[[int], str]) -> Floats:
    """1 − C(n − s, k)/C(n, k) for each unit with s successes in n tries; NaN for one with none.

    `graded` counts each unit's scores that are neither 0 nor 1.

    >>> pass_at_k(2, np.array([0.25, 0.0, 1.0]), np.array([4, 4, 2]), np.zeros(3, int), str).tolist()
    [0.5, 0.0, 1.0]
    """
    if graded.any():
        raise TailboundError(
            f"pass@{k} needs scores of 0 or 1, and the unit {name_of(int(graded.argmax()))!r:.80} has another.",
            Remedy("To count only full marks, with an expression", column="SCORE = 1"),
        )
    if (short := (tries > 0) & (tries < k)).any():
        place = int(short.argmax())
        raise TailboundError(
            f"pass@{k} needs {k:,} tries of every unit, and {name_of(place)!r:.80} has {tries[place]:,}.",
            Remedy("For as many as every unit has", per_unit=f"pass@{tries[tries > 0].min()}"),
        )
    failures, all_fail = tries - np.rint(rates * tries), np.ones(len(tries))
    for drawn in range(k if tries.any() else 0):
        all_fail *= np.maximum(failures - drawn, 0) / np.maximum(tries - drawn, 1)
    return np.where(tries > 0, 1 - all_fail, np.nan)
