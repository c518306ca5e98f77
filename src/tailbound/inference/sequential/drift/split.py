"""A test, valid at every time, of whether the arms' sizes fit a split that may ramp. Proof: docs/proofs/drift.md."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from ....core.arrays import Floats
from ....core.errors import AssumptionViolated
from ..stream import CHECK_SHARE

# Each bet is that an arm's odds are e^tilt times what was stated. These tune the power only.
_SIZES = 2.0 ** np.arange(3, -13, -0.5)
_TILTS = np.concatenate([_SIZES, -_SIZES])


def check_running_split(counts: Floats, chances: Floats, labels: Sequence[Hashable]) -> None:
    """`chances` holds, for each arm, the sum over all rows of the chance that it had."""
    n = float(counts.sum())
    log_wealths = np.outer(counts, _TILTS) - n * np.log1p(np.outer(chances / n, np.expm1(_TILTS)))
    if log_wealths.max() >= math.log(log_wealths.size / CHECK_SHARE):
        arm = int(log_wealths.max(axis=1).argmax())
        raise AssumptionViolated(
            f"The arms' sizes contradict the split: {labels[arm]!r} has {counts[arm]:,.0f} of the first {n:,.0f}, "
            f"where random assignment gives about {chances[arm]:,.0f}. Units must come in time order, with all arms "
            "mixed. If they do, some were lost or assigned unevenly, which can bias every result: check the assignment "
            "and the logging, and state the split again whenever it changes."
        )
