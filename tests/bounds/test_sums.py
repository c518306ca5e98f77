"""Laws that every assumption and method must obey, and the handling of lists, weights and bad input."""

import json
import math
import subprocess
import sys
from dataclasses import dataclass

import mpmath
import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.bounds import sums


@dataclass(frozen=True, repr=False)
class SurvivalOnly(tb.Tail):
    """The least that a new assumption can supply."""

    scale: float
    kind = "survivalonly"

    @property
    def variance_bound(self):
        return 2 * self.scale**2

    def _log_survival(self, t):
        return -t / self.scale

    def _scaled(self, factor):
        return SurvivalOnly(abs(factor) * self.scale)

    def describe(self):
        return "the noise is exponential"


UPPER_ONLY = tb.LogMGF(lambda lam: lam * lam / 2 if lam > 0 else math.inf)
POISSON = tb.LogMGF(lambda lam: math.expm1(lam) - lam)
TAILS = [
    tb.Bounded(-1, 3),
    tb.BoundedNoise(2),
    tb.SubGaussian(3),
    tb.SubGamma(variance=2, scale=5),
    tb.SubWeibull(gamma=2, sigma=1),
    tb.SubWeibull(gamma=0.5, sigma=2, c=1).within(low=0),
    tb.SubWeibull(gamma=0.05, sigma=1),
    tb.FiniteVariance(4),
    tb.NoHeavierThan(stats.expon()),
    POISSON,
    SurvivalOnly(2),
]
every_tail = pytest.mark.parametrize("tail", TAILS, ids=repr)


@every_tail
@pytest.mark.parametrize("build", [tb.sum_of, tb.max_of])
@pytest.mark.parametrize("n", [1, 50, 10**15])
def test_radius_and_probability_invert_each_other(tail, build, n):
    best = build(tail, n)
    for bound in (best, *(build(tail, n, method) for method in best.radii())):
        for side in ("upper", "lower", "two-sided"):
            deltas = (0.4, 0.05, 1e-300) if side == "upper" else (0.05,)
            radii = [bound.radius(delta, side) for delta in deltas]
            assert radii == sorted(radii)
            for delta, radius in zip(deltas, radii, strict=True):
                assert best.radius(delta, side) <= radius
                assert bound.log_probability(radius, side) <= math.log(delta)
                assert radius == math.inf or bound.log_probability(radius * (1 - 1e-6), side) > math.log(delta)


@every_tail
@pytest.mark.parametrize("factor", [1e-12, -3e12])
def test_the_radius_scales_with_the_unit(tail, factor):
    for n in (1, 40, 10**6):
        expected = abs(factor) * tb.mean_of(tail, n).radius()
        assert tb.mean_of(tail.scaled(factor), n).radius() == pytest.approx(expected, rel=1e-9, abs=0)


@every_tail
def test_more_terms_widen_a_sum_and_narrow_a_large_mean(tail):
    counts = np.array([1, 3, 30, 10**4, 10**9, 10**15])
    radii = np.array([tb.sum_of(tail, n).radius() for n in counts])
    assert np.all(np.diff(radii) > 0)
    assert tb.mean_of(tail, counts[-1]).radius() == pytest.approx(radii[-1] / counts[-1], rel=1e-12, abs=0)
    assert radii[-1] / counts[-1] < radii[-2] / counts[-2]


@every_tail
def test_n_copies_equal_a_list_of_n_and_equal_weights(tail):
    expected = tb.mean_of(tail, 30).radii()
    assert tb.mean_of([tail] * 30).radii() == pytest.approx(expected, rel=1e-12)
    assert tb.mean_of(tail, weights=[7] * 30).radii() == pytest.approx(expected, rel=1e-12)


def test_unlike_terms_lie_between_their_lightest_and_heaviest():
    sigmas = np.linspace(1, 2, 400)
    by_list = tb.sum_of([tb.SubWeibull(gamma=1, sigma=sigma) for sigma in sigmas]).radius()
    by_weights = tb.sum_of(tb.SubWeibull(gamma=1, sigma=1), weights=sigmas).radius()
    alike = tb.sum_of(tb.SubWeibull(gamma=1, sigma=math.sqrt(np.mean(sigmas**2))), 400).radius()
    assert by_list == pytest.approx(by_weights, rel=1e-9)
    assert alike < by_list < 1.07 * alike


def test_a_mixed_list_keeps_only_the_methods_that_hold_for_all():
    bound = tb.sum_of([tb.Bounded(0, 1), tb.FiniteVariance(2), tb.SubGaussian(1)], weights=[2, 1, 0])
    assert set(bound.radii()) == {"bentkus", "union", "chebyshev", "cantelli"}
    assert bound.radii(0.03)["chebyshev"] == pytest.approx(10)


def test_each_side_uses_its_own_half_of_psi():
    bound = tb.sum_of(UPPER_ONLY, 100)
    assert bound.radius(0.05, "upper") == pytest.approx(math.sqrt(200 * math.log(20)))
    assert bound.radius(0.05, "lower") == bound.radius(0.05) == math.inf
    assert bound.probability(1e9, "lower") == 1
    assert tb.sum_of(UPPER_ONLY, weights=[-1] * 100).radius(0.05, "lower") == bound.radius(0.05, "upper")
    assert json.loads(json.dumps(bound.to_dict(), allow_nan=False))["radius"] is None


def test_one_term_gets_its_own_quantile_or_cantelli():
    assert tb.sum_of(tb.SubWeibull(gamma=1, sigma=1), 1).radius(0.05) == pytest.approx(math.log(40))
    assert tb.sum_of(tb.FiniteVariance(1), 1).radius(0.05, "upper") == pytest.approx(math.sqrt(19))


@pytest.mark.parametrize("n", [10, 10**15])
def test_bennett_and_bernstein_match_their_formulas(n):
    tail = tb.FiniteVariance(0.01).within(0, 2)
    with mpmath.workdps(50):
        variance = mpmath.mpf(n) / 100
        u = 2 * mpmath.mpf(tb.sum_of(tail, n, "bennett").radius(0.01, "upper")) / variance
        assert float(variance / 4 * ((1 + u) * mpmath.log1p(u) - u)) == pytest.approx(math.log(100), rel=1e-9)
    expected = math.sqrt(2 * n / 100 * math.log(100)) + 2 / 3 * math.log(100)
    assert tb.sum_of(tail, n, "bernstein").radius(0.01, "upper") == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("method", ["best", *sums.METHODS])
def test_probability_stays_in_range_at_every_t(method):
    bound = tb.mean_of(tb.Bounded(0, 1), 50, method)
    chances = [bound.probability(t) for t in (-math.inf, -1, 0, 5e-324, 0.05, 0.3, 2, 1e308, math.inf)]
    assert chances[:5] == [1] * 5
    assert chances == sorted(chances, reverse=True)
    assert chances[-1] == 0


def test_hoeffding_needs_4612_values_for_a_margin_of_two_points():
    radii = [tb.mean_of(tb.Bounded(0, 1), n, "hoeffding").radius() for n in (4611, 4612)]
    assert radii[0] > 0.02 >= radii[1]


def test_a_bound_prints_its_claim_and_carries_the_estimate_flag():
    bound = tb.mean_of(tb.Bounded(0, 1), 100, "hoeffding")
    assert "95%, the mean of 100 terms is within 0.1359 of its expectation" in repr(bound)
    assert "99%, the mean of 100 terms is at most 0.1518 below" in repr(bound.at(0.01, "lower"))
    assert bound.guaranteed
    assert not tb.sum_of([tb.SubGaussian(1), tb.SubGaussian(1).as_estimate()]).guaranteed


UNIT = tb.SubGaussian(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tb.sum_of(UNIT, 2.5), "n must be a whole number"),
        (lambda: tb.sum_of(UNIT), "n must be"),
        (lambda: tb.sum_of("subgaussian", 3), "tail must be an assumption"),
        (lambda: tb.sum_of([UNIT, 3]), r"tail\[1\] must be"),
        (lambda: tb.sum_of([]), "number of assumptions"),
        (lambda: tb.sum_of([UNIT] * 2, 3), "n is 3 and the number of assumptions is 2"),
        (lambda: tb.sum_of(UNIT, weights=[1, math.nan]), "row 1"),
        (lambda: tb.sum_of(UNIT, weights=[0, 0]), "all 0"),
        (lambda: tb.mean_of(UNIT, weights=[1, -1]), "no negative weights"),
        (lambda: tb.sum_of(UNIT, 3, "hofding"), "method must be one of 'best'"),
        (lambda: tb.sum_of(UNIT, 3, "bennett"), "needs bounded noise.*'hoeffding'"),
        (lambda: tb.sum_of(tb.SubWeibull(gamma=0.5, sigma=1), 3, "chernoff"), "moment generating"),
        (lambda: tb.sum_of(UNIT, 3, "azuma").radius(95), "delta must be a probability"),
        (lambda: tb.sum_of(UNIT, 3, "azuma").radius(0.05, "both"), "side must be"),
        (lambda: tb.sum_of(UNIT, 3, "azuma").probability(math.nan), "t must be a number"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(tb.TailboundError, match=message):
        call()


def test_importing_the_bounds_loads_nothing_heavy():
    code = "import sys, tailbound.bounds; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "tailbound.bounds.sums" in loaded
    assert not {"scipy.stats", "scipy.optimize", "scipy.integrate", "sympy"} & set(loaded)


def test_a_tiny_weight_on_a_huge_term_still_counts():
    tails = [tb.SubGaussian(1e-140), tb.SubGaussian(1e140)]
    assert tb.sum_of(tails, weights=[1, 1e-170]).radius() >= 1.96e-30
    assert tb.sum_of(tails, weights=[1e140, 1e-200]).radius() >= 1.96
    assert tb.sum_of(tails[0], weights=[1e-320]).radius() > 0


@pytest.mark.parametrize(
    ("tail", "n"),
    [
        (tb.FiniteVariance(1e-280).within(0, 1e140), 30),
        (tb.SubGaussian(1).within(0, 1e300), 10**15),
        (tb.LogMGF(lambda lam: 0.0), 30),
    ],
)
def test_scales_far_apart_give_a_bound(tail, n):
    bound = tb.sum_of(tail, n)
    assert all(radius > 0 for radius in bound.radii().values())
    assert bound.probability(max(bound.radius(), 1e-200)) <= 0.05
    assert tb.sum_of(tail, weights=range(1, 30)).radius() > 0
    assert tb.moment_bound(tail, n, p=7) >= 0


def test_a_sure_bound_prints_without_rounding_slack():
    coin = tb.BoundedNoise(1)
    for bound in (tb.max_of(tb.Bounded(0, 1), 5), tb.mean_of(coin, 3), tb.sum_of(coin, 1)):
        assert "within 1 of" in repr(bound)
        assert bound.probability(1) >= 0.25
    assert "within 3 of" in repr(tb.sum_of(coin, 3))
    assert "within 1.001 of" in repr(tb.sum_of(coin, weights=[1, 1e-17]))
    assert "within 2.717 of" in repr(tb.sum_of(coin, 1, "hoeffding"))


@pytest.mark.parametrize(
    ("bound", "shown"),
    [
        (tb.mean_of(tb.Bounded(0, 1), weights=[0.3, 0.1], method="union"), "1"),
        (tb.sum_of(tb.BoundedNoise(0.1), 3), "0.3"),
        (tb.sum_of([tb.BoundedNoise(1), tb.BoundedNoise(2)], weights=[0.5, -0.25]), "1"),
        (tb.max_of(tb.Bounded(0.1, 0.4), 30, "chernoff"), "0.3"),
    ],
)
def test_a_bound_that_is_only_the_sure_one_says_so(bound, shown):
    assert f"within {shown} of its expectation. That says no more than the sure bound of {shown}." in repr(bound)
    assert "no more than the sure bound of 0.2" in repr(tb.mcdiarmid([0.1, 0.1]).at(1e-6))
    assert "sure" not in repr(tb.mean_of(tb.Bounded(0, 1), 100))


def test_variance_proxies_add_and_scale():
    tails = [tb.SubGaussian(2), tb.Bounded(0, 6)]
    assert tb.sum_of(tails, weights=[3, -1]).variance_proxy == pytest.approx(45)
    assert tb.mean_of(tails).to_dict()["variance_proxy"] == pytest.approx(13 / 4)
    assert tb.mcdiarmid([2, 2], sum_of_squares=6).variance_proxy == pytest.approx(1.5)
    assert tb.sum_of(tb.SubWeibull(gamma=1, sigma=1), 5).variance_proxy is None
