"""What the arms of a future experiment may look like, made from a history. Method: docs/proofs/planning.md."""

import math
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ..summaries.bins import Bins
from ..summaries.summary import Summary
from .margin import least_number

# Stretched further than this, values would only pile up at the ceiling.
_MOST_STRETCH = 16.0


class Population(NamedTuple):
    """Units, each with a weight, which in a history or a sample is its count. At most one more column is given."""

    values: Floats
    weights: Floats
    covariates: Floats | None = None
    denominators: Floats | None = None

    @classmethod
    def of(cls, history: Summary) -> "Population":
        bins = history.bins
        return cls(np.minimum(bins.lows + bins.sums / bins.counts, bins.highs), bins.counts.astype(np.float64))

    @property
    def is_plain(self) -> bool:
        return self.covariates is None and self.denominators is None

    def mean_of(self, column: Floats) -> float:
        return float(np.sum(self.weights * column) / self.weights.sum())

    @property
    def level(self) -> float:
        """What is compared: the mean, or the ratio of the means."""
        return self.mean_of(self.values) / self._mean_denominator

    @property
    def _mean_denominator(self) -> float:
        return 1.0 if self.denominators is None else self.mean_of(self.denominators)

    @property
    def slope(self) -> float:
        """That of least squares, of the values on the covariate."""
        if self.covariates is None or not np.ptp(self.covariates):
            return 0.0
        centred = self.covariates - self.mean_of(self.covariates)
        return self.mean_of(centred * self.values) / self.mean_of(centred**2)

    def influence(self, factor: float = 1.0, slope: float = 0.0) -> Floats:
        """Each unit's part in the error of factor·level, less `slope` times that of the covariate's mean."""
        expected = self.level * (1 if self.denominators is None else self.denominators)
        errors = factor * (self.values - expected) / self._mean_denominator
        return errors if self.covariates is None else errors - slope * (self.covariates - self.mean_of(self.covariates))

    def rows(self, chosen: np.ndarray) -> "Population":
        values, weights, covariates, denominators = (None if column is None else column[chosen] for column in self)
        return Population(values, weights, covariates, denominators)  # type: ignore[arg-type]

    def moved(self, change: float, support: tuple[float, float], *, by_factor: bool) -> "Population | None":
        """With `change` added to the level, and all else as it is; None if the values' range does not allow that."""
        target = self.mean_of(self.values) + change * self._mean_denominator
        if change == 0:
            return self
        least, greatest = self.values.min(), self.values.max()
        if np.all((self.values == least) | (self.values == greatest)):
            return self._replaced(target, greatest if change > 0 else least)
        if support == (-math.inf, math.inf) and not by_factor:
            return self._replace(values=self.values + change * self._mean_denominator)
        return self._stretched(target, support) or self._replaced(target, greatest if change > 0 else least)

    def _stretched(self, target: float, support: tuple[float, float]) -> "Population | None":
        """Each value's distance from the floor, or else from 0, is multiplied by one factor, within the range."""
        origin = support[0] if math.isfinite(support[0]) else 0.0
        sign = math.copysign(1, self.mean_of(self.values) - origin)

        def values_at(factor: float) -> Floats:
            return np.clip(origin + factor * (self.values - origin), *support)

        def reaches(factor: float) -> bool:
            return sign * self.mean_of(values_at(min(factor, _MOST_STRETCH))) >= sign * target

        if reaches(0) or not reaches(_MOST_STRETCH):
            return None
        return self._replace(values=values_at(least_number(reaches)))

    def _replaced(self, target: float, extreme: float) -> "Population | None":
        """Each unit has one chance of taking the extreme value instead of its own, as when more users convert."""
        mean = self.mean_of(self.values)
        if not 0 <= (chance := (target - mean) / (extreme - mean)) <= 1:
            return None
        twice = self.rows(np.tile(np.arange(len(self.values)), 2))
        return twice._replace(
            values=np.concatenate([self.values, np.full(len(self.values), extreme)]),
            weights=np.concatenate([(1 - chance) * self.weights, chance * self.weights]),
        )

    def sample(self, n: int, offset: float) -> "Population":
        """n evenly spaced units, in their order here, that begin at (1 − offset)/n: a sample with no luck in it."""
        running = self.weights.cumsum()
        counts = np.diff(np.minimum(np.floor(n * running / running[-1] + offset), n), prepend=0)
        return self._replace(weights=counts).rows(counts > 0)

    def summary(self) -> Summary:
        """Of a sample's values."""
        values, places = np.unique(self.values, return_inverse=True)
        return Summary(Bins.of_points(values, np.bincount(places, self.weights).astype(np.float64)))


class Arm(NamedTuple):
    """A population, with its units in rising order of their influence on an estimate."""

    population: Population
    influence: Floats

    @classmethod
    def of(cls, population: Population, factor: float, slope: float) -> "Arm":
        influence = population.influence(factor, slope)
        order = influence.argsort()
        return cls(population.rows(order), influence[order])

    @property
    def variance(self) -> float:
        return max(self.population.mean_of(self.influence**2), math.ulp(0))

    def with_luck(self, shift: float) -> Population:
        """What a sample most likely looks like if its estimate is off by `shift`: far values do most of that."""
        tilt = np.maximum(1 + shift / self.variance * self.influence, 0)
        return self.population._replace(weights=self.population.weights * tilt)
