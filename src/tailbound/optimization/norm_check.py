"""Refutes an assumption from the gradients' norms: ‖g‖ − lipschitz is at most the norm of the noise."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, AssumptionViolated
from ..core.text import counted
from .domains import TOLERANCE
from .oracle import Oracle

_RATES = 2.0 ** -np.arange(1, 100, 2)


@lru_cache(maxsize=64)
def _thresholds(oracle: Oracle) -> Floats:
    """The norms that a gradient exceeds with probability at most `_RATES`."""
    return (oracle.lipschitz + oracle.worst_tail.inverse_survival(_RATES)) * (1 + TOLERANCE)


class NormCheck:
    """Counts large gradients. A true assumption is ever refused with probability at most `FALSE_ALARM`."""

    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self._thresholds = _thresholds(oracle)
        self._counts = np.zeros(len(_RATES))
        self._seen = 0

    def admit(self, squared_norms: list[float]) -> None:
        """Counts these gradients, or raises and counts none."""
        seen = self._seen + len(squared_norms)
        if (largest := math.sqrt(max(squared_norms))) > self._thresholds[0]:
            self._require_possible(largest, self._seen + 1 + int(np.argmax(squared_norms)))
            norms = np.sort(np.sqrt(squared_norms))
            counts = self._counts + len(norms) - norms.searchsorted(self._thresholds, side="right")
            self._require_plausible(counts, seen)
            self._counts = counts
        self._seen = seen

    def _require_possible(self, norm: float, step: int) -> None:
        limit = self._oracle.lipschitz + self._oracle.worst_tail.noise_radius
        if norm > limit * (1 + TOLERANCE):
            raise AssumptionViolated(
                f"The gradient of step {step:,} has norm {norm:.6g}, but lipschitz and tail allow at most {limit:.6g}. "
                "Raise lipschitz or widen tail."
            )

    def _require_plausible(self, counts: Floats, seen: int) -> None:
        # Chernoff's bound for a binomial count, with the false alarms split over the thresholds and all times.
        share = np.maximum(counts / seen, _RATES)
        surprise = seen * (special.rel_entr(share, _RATES) + special.rel_entr(1 - share, 1 - _RATES))
        worst = surprise.argmax()
        if surprise[worst] > math.log(len(_RATES) * seen * (seen + 1) / FALSE_ALARM):
            raise AssumptionViolated(
                f"{counts[worst]:,.0f} of the first {counted(seen, 'gradient')} had a norm above "
                f"{self._thresholds[worst]:.4g}, but lipschitz and tail allow a share of {_RATES[worst]:.2g}. "
                "Raise lipschitz or widen tail."
            )
