"""The running sums from which a gap is certified. Proof: docs/proofs/gap-certificate.md."""

import math
import sys

import numpy as np

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, AssumptionViolated
from ..core.text import counted
from .domains import TOLERANCE, Domain
from .noise_sums import Allowance, Epochs, stated_allowance
from .observed_noise import ObservedNoise, choose_bets
from .oracle import Oracle
from .vectors import length

# The norm of a shorter vector may be computed as 0.
_UNDERFLOW = 1e-150

# These only tune the width and the speed.
_OBSERVED_SHARE = 0.45
_WORTH_A_SHARE = 0.75
_BUFFERED_NUMBERS = 2**17
_MOST_BUFFERED_ROWS = 256


class Ledger:
    """Sums over checked points and gradients, in memory that does not grow.

    There are at most `horizon` points, if that is not None, and none is farther than `reach` from a minimiser.
    """

    def __init__(
        self, domain: Domain, oracle: Oracle, delta: float, epochs: Epochs, horizon: int | None, reach: float
    ) -> None:
        self._domain, self._oracle, self._epochs = domain, oracle, epochs
        self._leeway = 2 * TOLERANCE * domain.diameter
        self._reach = reach + self._leeway
        #: The gap that holds with no gradient drawn.
        self.trivial_gap = oracle.lipschitz * reach
        self._divide(delta, horizon)
        # Far from 0 the sums would cancel, so there points are measured from the centre.
        self._shifted = length(domain.center) > 100 * domain.diameter
        self._origin = domain.center if self._shifted else np.zeros(domain.dimension)
        self._points, self._gradients = np.zeros(domain.dimension), np.zeros(domain.dimension)
        self._products = self._gradient_squares = self._point_squares = 0.0
        rows = min(max(_BUFFERED_NUMBERS // domain.dimension, 1), _MOST_BUFFERED_ROWS)
        self._new_points, self._new_gradients = np.zeros((2, rows, domain.dimension))
        self._new_squares: list[float] = []
        self._settled, self._room = 0, 1

    def _divide(self, delta: float, horizon: int | None) -> None:
        """Gives the observed noise a share of delta, unless the run is too short for it to help. No data enter."""
        self._stated_delta, self._observed, self._least_observed = delta, None, math.inf
        if self._oracle.is_exact or not math.isfinite(self._oracle.worst_tail.variance_bound):
            return
        bets = choose_bets(self._oracle, delta * _OBSERVED_SHARE, horizon)
        least = 0.0 if horizon is None else self._reach * bets.least_allowance(horizon)
        if horizon is None or least < _WORTH_A_SHARE * self._stated(horizon, delta).size:
            self._stated_delta, self._least_observed = delta * (1 - _OBSERVED_SHARE), least
            self._observed = ObservedNoise(bets, self._domain.dimension)

    @property
    def n(self) -> int:
        return self._settled + len(self._new_squares)

    def add(self, x: Floats, gradient: Floats, squared_norm: float) -> None:
        self.hold_point(x)
        self.add_gradient(gradient, squared_norm)

    def hold_point(self, x: Floats) -> Floats:
        """Copies the point of the next gradient. The copy lasts until the next point is held."""
        held: Floats = self._new_points[len(self._new_squares)]
        held[...] = x
        return held

    def add_gradient(self, gradient: Floats, squared_norm: float) -> None:
        row = len(self._new_squares)
        self._new_gradients[row] = gradient
        self._new_squares.append(squared_norm)
        if row + 1 == self._room:
            self._settle()

    def _settle(self) -> None:
        """Moves the buffered steps into the sums."""
        if (count := len(self._new_squares)) == 0:
            return
        points, gradients, ones = self._new_points[:count], self._new_gradients[:count], np.ones(count)
        total, self._room = ones @ gradients, len(self._new_points)
        if self._observed is not None:
            distances = (self._domain.farthest(points) + self._leeway) / self._reach
            self._observed.add(gradients, total, np.array(self._new_squares), distances)
            self._room = min(self._room, self._observed.room)
        if self._shifted:
            points = points - self._origin
        self._points += ones @ points
        self._gradients += total
        self._products += float(np.vdot(gradients, points))
        self._gradient_squares += sum(self._new_squares)
        if self._oracle.strong_convexity:
            self._point_squares += float(np.vdot(points, points))
        self._settled, self._new_squares = self._settled + count, []

    def average(self) -> Floats:
        self._settle()
        return self._origin + self._points / self.n

    def gap(self) -> float:
        self._settle()
        curvature = self._oracle.strong_convexity
        stated, regret = self._stated(self.n, self._stated_delta), self._regret(curvature)
        total = stated.size + (regret if stated.curvature == curvature else self._regret(stated.curvature))
        if self._observed is not None:
            total = min(total, regret + self._reach * self._observed.allowance())
        if total < 0:
            self._require_plausible()
        return min(max(total / self.n, 0.0), self.trivial_gap)

    def least_allowance(self, n: int) -> float:
        """The least that the certificate could allow for noise, in the sum of n gaps."""
        return min(self._stated(n, self._stated_delta).size, self._least_observed)

    def _stated(self, step: int, delta: float) -> Allowance:
        end, share = self._epochs.at(step)
        return stated_allowance(self._oracle, self._reach, end, delta * share)

    def _require_plausible(self) -> None:
        stated = self._stated(self.n, min(FALSE_ALARM, self._stated_delta))
        # A point that lies just outside the domain may truly be below the minimum.
        if self._regret(stated.curvature) + stated.size + self._leeway * self._norms() < 0:
            shape = "as strongly convex as stated" if self._oracle.strong_convexity else "convex"
            raise AssumptionViolated(
                f"After {counted(self.n, 'step')} the gradients put the iterates below the minimum, by more than noise "
                f"explains. Check that f is {shape} and that each gradient is drawn after its point is chosen, "
                "or widen tail."
            )

    def _norms(self) -> float:
        """At least the sum of the gradients' norms."""
        return math.sqrt(self.n) * math.sqrt(self._gradient_squares)

    def _regret(self, curvature: float) -> float:
        """At least the largest Σ(⟨gᵢ, xᵢ − u⟩ − curvature·‖xᵢ − u‖²/2) over the points u of the domain."""
        domain, n = self._domain, self.n
        center, slope, regret = domain.center - self._origin, self._gradients / n, self._products
        extent, sizes = domain.diameter + length(center), self._norms()
        if curvature:
            # The squares lie above their tangents at any point, and this one is about the best u.
            mean = self._points / n
            step = 1 / max(curvature, length(slope) / (1000 * domain.diameter))
            best = domain.nearest(self._origin + mean - step * slope) - self._origin
            slope = slope + curvature * (best - mean)
            regret -= curvature * (self._point_squares - n * float(best @ best)) / 2
            sizes += 4 * n * curvature * extent
        regret += n * (domain.steepest_drop(slope) - float(slope @ center))
        if slope.any():
            regret += n * extent * _UNDERFLOW
        # Each term passes through at most this many additions, and the average is rounded to where it lies.
        additions = n + min(n, len(self._new_points)) * domain.dimension
        return regret + 4 * sys.float_info.epsilon * (additions * extent + length(domain.center)) * sizes
