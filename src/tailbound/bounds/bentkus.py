"""A Bentkus-type bound for sums of unbounded, skewed terms. Proof: docs/proofs/bentkus.md.

Terms are clipped from above and replaced by a dominating law. Markov's inequality is then applied to exp(λx) and
to (x − h)₊² of their sum. Each choice of level, λ and h is a valid bound. A fixed family of them is tabulated
once, so that `radius` and `log_probability` are exact inverses and cheap to call again.
"""

import math

import numpy as np

from ..core.arrays import Floats
from ..core.checks import Side
from ..numerics.margins import nudged_up
from .classical import total_sd
from .dominating import DominatingLaws, dominating_laws, log_spills
from .inequality import Inequality, log_sides
from .terms import Terms

# Values of log(1/δ) for which (x − h)₊² is tuned; the exponential alone serves far beyond them.
_TUNED_EXPONENTS = (0.7, 1.8, 3.0, 3.7, 4.6, 5.6, 7.2, 9.5, 12.5, 16.0, 21.0, 28.0)
# How far h lies below Chernoff's radius, in units of 1/λ.
_SETBACKS = np.linspace(-1, 7, 49)
_FREQUENCIES = 96
# Room for rounding, relative to the log-MGF and to the sum of the sizes of the quadrature's terms.
_ROUNDING = 1e-9


class Bentkus(Inequality):
    def __init__(self, terms: Terms) -> None:
        laws = dominating_laws(terms)
        self._unit = total_sd(terms)
        self._log_spills = log_spills(terms)[: len(laws[0].atoms)]
        farthest = max(law.atoms[-1] for law in laws)
        self._lams = np.concatenate([np.geomspace(0.5 / (farthest + 64), 2**-6, 48), 2 ** np.arange(-6, 8, 1 / 8)])
        self._log_mgfs = nudged_up(np.asarray(sum(law.log_mgf_table(self._lams) for law in laws)), _ROUNDING)

        levels, shifts, log_moments = [], [], []
        for exponent in _TUNED_EXPONENTS:
            level, lam, radius = self._tune(exponent)
            if math.isfinite(radius):
                levels.append(level)
                shifts.append(radius - _SETBACKS / lam)
                log_moments.append(log_second_moments(laws, level, lam, shifts[-1]))
        self._tuned_levels = np.array(levels, dtype=np.int64)
        self._shifts = np.reshape(shifts, (-1, len(_SETBACKS)))
        self._log_moments = np.reshape(log_moments, self._shifts.shape)

    def _tune(self, exponent: float) -> tuple[int, float, float]:
        """The level, λ and radius of a nearly best Chernoff bound: the highest such level, which serves rarer δ too."""
        radii = self._chernoff_radii(self._log_budgets(-exponent))
        by_level = radii.min(axis=1)
        level = int(np.flatnonzero(by_level <= by_level.min() * 1.0002)[-1])
        return level, float(self._lams[radii[level].argmin()]), float(by_level[level])

    @np.errstate(all="ignore")
    def _log_budgets(self, log_delta: float) -> Floats:
        """What each level leaves of δ, after paying for the chance that a term is clipped."""
        return log_delta + np.log(-np.expm1(np.minimum(self._log_spills - log_delta, 0)))

    def _chernoff_radii(self, log_budgets: Floats) -> Floats:
        return (self._log_mgfs - log_budgets[:, None]) / self._lams

    @np.errstate(all="ignore")
    def radius(self, log_delta: float, side: Side) -> float:
        log_budgets = self._log_budgets(log_delta) - log_sides(side)
        by_square = self._shifts + np.exp((self._log_moments - log_budgets[self._tuned_levels, None]) / 2)
        return self._unit * float(by_square.min(initial=self._chernoff_radii(log_budgets).min()))

    @np.errstate(all="ignore")
    def log_probability(self, t: float, side: Side) -> float:
        t = min(t / self._unit, 1e300)
        by_level = (self._log_mgfs - self._lams * t).min(axis=1)
        by_square = self._log_moments - 2 * np.log(np.maximum(t - self._shifts, 0))
        np.minimum.at(by_level, self._tuned_levels, by_square.min(axis=1))
        return float(np.logaddexp(self._log_spills, by_level + log_sides(side)).min())


def log_second_moments(laws: list[DominatingLaws], level: int, lam: float, shifts: Floats) -> Floats:
    """At least log E(T − h)₊² for each shift h, where T is the sum of the dominating laws at one level.

    The trapezoid rule on the line Re z = λ can only overstate the inverse Laplace transform of 2·E exp(zT)/z³,
    and the frequencies that are left out are bounded in size.
    """
    # The rule's period must clear both the decay of exp(−λx) and the spread of T.
    step = 2 * math.pi / max(16 / lam, 7)
    z = lam + 1j * step * np.arange(_FREQUENCIES + 1)
    log_mgfs = np.sum([law.log_mgf(level, z) for law in laws], axis=0)
    log_scale = float(log_mgfs[0].real)
    # Everything below is in units of exp(log_scale − λh)/λ².
    weights = 2 * step / (math.pi * lam) * (lam / z) ** 3
    weights[0] /= 2
    kept = (np.exp(log_mgfs - log_scale - 1j * shifts[:, None] * z.imag) * weights).real.sum(axis=1)
    left_out = (lam / (step * _FREQUENCIES)) ** 2 / math.pi
    rounding = _ROUNDING * (1 + log_scale) * np.abs(weights).sum()
    return np.log(kept + left_out + rounding) + log_scale - lam * shifts - 2 * math.log(lam)
