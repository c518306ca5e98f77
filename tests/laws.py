"""Every assumption, the worst laws that each allows, and exact references."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import tailbound as tb


def poisson_psi(lam):
    return math.expm1(lam) - lam


def two_point_psi_holds(psi, value, chance):
    lams = np.concatenate([-np.geomspace(1e-4, 200, 500), np.geomspace(1e-4, 200, 500)])
    other = -value * chance / (1 - chance)
    truth = np.logaddexp(math.log(chance) + lams * value, math.log1p(-chance) + lams * other)
    return all(true <= psi(lam) for true, lam in zip(truth, lams, strict=True))


def sub_gamma_psi(lam):
    return lam * lam / (2 * (1 - abs(lam) / 2)) if abs(lam) < 2 else math.inf


def below_survival(survival):
    return lambda value, chance: survival(abs(value)) >= chance and survival(abs(value) * chance / (1 - chance)) >= 1


def two_sided_share(value):
    start, scale = (0.6, 0.8) if value > 0 else (1, 0.01)
    return math.exp(math.sqrt(start / scale) - math.sqrt(abs(value) / scale))


# Each assumption, with a test from its definition of whether a centred law with P(Y = value) = chance meets it.
ASSUMPTIONS = {
    "bounded": (tb.Bounded(-1, 3), lambda v, p: -1 <= v <= 3 and -1 <= -v * p / (1 - p) <= 3),
    "boundednoise": (tb.BoundedNoise(2), lambda v, p: abs(v) <= 2),
    "subgaussian": (tb.SubGaussian(1), lambda v, p: two_point_psi_holds(lambda lam: lam * lam / 2, v, p)),
    "subgamma": (tb.SubGamma(variance=1, scale=0.5), lambda v, p: two_point_psi_holds(sub_gamma_psi, v, p)),
    "subweibull": (tb.SubWeibull(gamma=0.5, sigma=1), below_survival(lambda t: 2 * math.exp(-math.sqrt(t)))),
    "finitevariance": (tb.FiniteVariance(1), lambda v, p: v * v * p / (1 - p) <= 1),
    "logmgf": (tb.LogMGF(poisson_psi), lambda v, p: two_point_psi_holds(poisson_psi, v, p)),
    "noheavierthan": (
        tb.NoHeavierThan(stats.binom(8, 0.3)),
        below_survival(
            lambda t: min(1.0, stats.binom(8, 0.3).pmf([k for k in range(9) if abs(k - 2.4) >= t]).sum() + 1e-12)
        ),
    ),
    "twosided": (
        tb.TwoSided(below=1, below_scale=0.01, above=0.6, above_scale=0.8),
        lambda v, p: two_sided_share(v) >= p and two_sided_share(-v * p / (1 - p)) >= 1 - p,
    ),
    "within": (
        tb.SubWeibull(gamma=1, sigma=1).within(low=-2),
        lambda v, p: min(v, -v * p / (1 - p)) >= -2 and below_survival(lambda t: 2 * math.exp(-t))(v, p),
    ),
}
every_tail = pytest.mark.parametrize("tail", [tail for tail, _ in ASSUMPTIONS.values()], ids=list(ASSUMPTIONS))
every_name = pytest.mark.parametrize("name", ASSUMPTIONS)


def worst_two_point(name, chance, sign):
    """(rare value, common value) of the centred law whose rare value is as far out as the assumption allows."""
    allowed = ASSUMPTIONS[name][1]
    far = optimize.bisect(lambda size: 0.5 - allowed(sign * size, chance), 1e-6, 1e4, xtol=1e-9) * (1 - 1e-4)
    assert allowed(sign * far, chance)
    return sign * far, -sign * far * chance / (1 - chance)


def mild(rng, n):
    """Data that every assumption above allows."""
    return rng.uniform(-0.3, 0.3, n)


def race(coefficients):
    """P(Σ aᵢEᵢ ≤ 0) exactly: the negative terms' waits must outlast the positive terms'."""
    a = np.asarray(coefficients, dtype=float)
    up, down = a[a > 0], -a[a < 0]
    if not len(up) or not len(down):
        return float(not len(up))
    # chance[i] is that of a win with i positive waits and (total − i) negative waits left.
    chance = np.zeros(len(up) + 1)
    chance[0] = 1
    for total in range(2, len(up) + len(down) + 1):
        i = np.arange(max(1, total - len(down)), min(len(up), total - 1) + 1)
        u, d = up[i - 1], down[total - i - 1]
        chance[i] = (d * chance[i - 1] + u * chance[i]) / (u + d)
    return chance[-1]


def exact_lower_limit(x, alpha, floor=None, level=None, bias=0.0):
    x = np.asarray(x, dtype=float)

    def excess_p(m):
        if floor is not None:
            return race(np.append(x, floor) - m) - alpha if m > floor else -alpha
        return race(np.append(np.maximum(x - m, -level), -level) - bias) - alpha

    start = floor if floor is not None else x.min() - 100 * level
    return floor if x.max() == floor else optimize.brentq(excess_p, start, x.max(), xtol=1e-14)


def t_width(x, delta=0.05):
    return 2 * stats.t.isf(delta / 2, len(x) - 1) * np.std(x, ddof=1) / math.sqrt(len(x))


def at_most(runs, rate):
    """A count of failures that a true `rate` exceeds in under one seed of 1,000."""
    return stats.binom.isf(1e-3, runs, rate)
