"""The assumption on a difference of two columns that drift. Proof: docs/proofs/comparison.md."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ....assumptions import Difference, Tail
from ....core.arrays import Floats


def about_a_centre(tail: Tail) -> Tail:
    """A difference keeps only what its columns' survival bounds imply, since their variances need not hold."""
    return _DifferenceOfDrifting(tail.a, tail.b) if isinstance(tail, Difference) else tail


class _DifferenceOfDrifting(Difference):
    @cached_property
    def noise_scale(self) -> float:
        return Difference(self.a, self.b).noise_scale

    @property
    def variance_bound(self) -> float:
        """Large enough that Chebyshev's inequality says no more than `log_survival_below`."""
        return 8 * super().variance_bound

    def log_survival_below(self, t: ArrayLike) -> Floats:
        t = np.maximum(np.asarray(t, dtype=np.float64), 0)
        split = self._best_split(lambda t: _held(self.a.mirrored, t), lambda t: _held(self.b, t), t, np.logaddexp)
        return np.minimum(split, 0)


def _held(tail: Tail, t: Floats) -> Floats:
    span = tail.support[1] - tail.support[0]
    return tail.log_survival_below(np.where(t <= span, np.minimum(t, span / 2), t))
