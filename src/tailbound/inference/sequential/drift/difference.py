"""The assumption on a difference of two columns that drift. Proof: docs/proofs/comparison.md."""

from dataclasses import replace

import numpy as np

from ....assumptions import Difference, Tail
from ....assumptions.difference import Bound
from ....assumptions.within import Within
from ....core.arrays import Floats


def about_a_centre(tail: Tail) -> Tail:
    """A difference keeps only what its columns' survival bounds imply, since their variances need not hold."""
    if isinstance(tail, Within):
        return replace(tail, noise=about_a_centre(tail.noise))
    if isinstance(tail, Difference):
        return _DifferenceOfDrifting(about_a_centre(tail.a), about_a_centre(tail.b))
    return tail


class _DifferenceOfDrifting(Difference):
    @property
    def variance_bound(self) -> float:
        """Large enough that Chebyshev's inequality says no more than the columns' survival bounds."""
        return 8 * super().variance_bound

    def _log_survival(self, t: Floats) -> Floats:
        return np.logaddexp(self._log_survival_below(t), self.mirrored._log_survival_below(t))

    def _log_survival_below(self, t: Floats) -> Floats:
        return self._best_split(_held(self.a.mirrored), _held(self.b), t, np.logaddexp)


def _held(tail: Tail) -> Bound:
    span = tail.support[1] - tail.support[0]
    return lambda t: tail.log_survival_below(np.where(t <= span, np.minimum(t, span / 2), t))
