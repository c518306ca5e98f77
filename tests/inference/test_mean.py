import itertools
import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.fixed.dirichlet import clipping_for
from tests.laws import ASSUMPTIONS, at_most, every_name, exact_lower_limit, t_width, worst_two_point

UNIT = tb.Bounded(0, 1)
SHAPES = {
    "uniform": lambda rng, n: rng.random(n),
    "sparse": lambda rng, n: rng.random(n) * (rng.random(n) < 0.05),
    "tight": lambda rng, n: 0.5 + 1e-4 * rng.normal(size=n),
    "many decades": lambda rng, n: 10 ** (-20 * rng.random(n)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 2, 7, 60, 350])
def test_bounded_data_agree_with_the_exact_recursion(shape, n):
    x = SHAPES[shape](np.random.default_rng(n), n)
    result = tb.mean_interval(x, UNIT)
    assert -1e-13 <= exact_lower_limit(x, 0.025, floor=0) - result.low <= 1e-6
    assert -1e-13 <= result.high + exact_lower_limit(-x, 0.025, floor=-1) <= 1e-6


@pytest.mark.parametrize("n", [80, 300])
def test_clipped_data_agree_with_the_exact_recursion(n):
    x, tail = np.random.default_rng(n).laplace(size=n), tb.SubWeibull(gamma=1, sigma=1, c=1)
    x[0] = -9
    level, bias, _ = clipping_for(tail, n, math.log(0.05))
    assert bias == pytest.approx(math.exp(-level))
    exact = exact_lower_limit(x, 0.05, level=level, bias=bias)
    assert 0 <= exact - tb.mean_interval(x, tail, side="lower").low <= 1e-5


@pytest.mark.parametrize(("k", "n"), [(0, 40), (0, 4000), (1, 4000), (17, 50), (50, 50), (3, 10**6), (40_000, 10**5)])
def test_zeros_and_ones_give_clopper_pearson(k, n):
    result = tb.mean_interval(np.arange(n) < k, UNIT)
    low = stats.beta.ppf(0.025, k, n - k + 1) if k else 0
    high = stats.beta.isf(0.025, k + 1, n - k) if k < n else 1
    assert low * (1 - 1e-7) <= result.low <= low
    assert high <= result.high <= high * (1 + 1e-7)


def limits_by_count(values, n, tail, method="best"):
    """The interval for each way of splitting n rows among the values; a refusal counts as a miss."""
    counts = [
        (*some, n - sum(some)) for some in itertools.product(range(n + 1), repeat=len(values) - 1) if sum(some) <= n
    ]
    limits = []
    for each in counts:
        try:
            result = tb.mean_interval(np.repeat(values, each), tail, method=method)
            limits.append((result.low, result.high))
        except tb.AssumptionViolated:
            limits.append((math.inf, -math.inf))
    return np.array(counts), *np.array(limits).T


@pytest.mark.parametrize(("values", "n"), [((0.2, 1), 25), ((0, 0.3, 1), 12), ((0.1, 0.9, 1), 5)])
def test_exact_coverage_on_two_and_three_point_laws(values, n):
    counts, low, high = limits_by_count(values, n, UNIT)
    laws = np.random.default_rng(0).dirichlet([0.5] * len(values), 600)
    chances = np.array([stats.multinomial.pmf(counts, n, law) for law in laws])
    means = (laws @ values)[:, None]

    def worst(missed):
        return (chances * missed).sum(axis=1).max()

    assert worst(means < low) <= 0.025
    assert worst(means > high) <= 0.025
    shrink = 0.2 * (high - low)
    assert worst((means < low + shrink) | (means > high - shrink)) > 0.05


@every_name
@pytest.mark.parametrize(("n", "chance"), [(1, 0.024), (6, 0.3), (70, 0.04), (70, 0.01)])
@pytest.mark.parametrize("sign", [1, -1])
def test_exact_coverage_on_the_worst_two_point_laws(name, n, chance, sign):
    rare, common = worst_two_point(name, chance, sign)
    covered = 0.0
    for k in range(min(n, 14) + 1):
        try:
            result = tb.mean_interval([rare] * k + [common] * (n - k), ASSUMPTIONS[name][0])
        except tb.AssumptionViolated:
            continue
        covered += stats.binom.pmf(k, n, chance) * (result.low <= 0 <= result.high)
    assert covered >= 0.95


@pytest.mark.parametrize("gamma", [2, 1, 0.5])
def test_coverage_where_all_of_the_tail_is_on_one_side(gamma):
    # The heaviest allowed quantiles on a fifth of the mass, and an atom that centres them.
    rng, runs = np.random.default_rng(1), 300
    grid = np.log(2 / ((np.arange(200_000) + 1) / 10**6)) ** (1 / gamma)
    common = -grid.mean() / 4
    assert -common <= (math.log(2 / 0.2)) ** (1 / gamma)
    population = np.concatenate([grid, np.full(800_000, common)])
    tail = tb.SubWeibull(gamma=gamma, sigma=1, c=max(2, math.exp((-common) ** gamma)))
    results = [tb.mean_interval(rng.choice(population, 150), tail) for _ in range(runs)]
    assert sum(not each.low <= 0 <= each.high for each in results) <= at_most(runs, 0.05)
    assert sum(abs(each.estimate) > each.width / 6 for each in results) > at_most(runs, 0.05)


@pytest.mark.parametrize(
    ("draw", "tail", "ratios"),
    [
        (lambda rng, n: rng.normal(size=n), tb.SubWeibull(gamma=2, sigma=1.41), (1.07, 1.03)),
        (lambda rng, n: rng.exponential(size=n), tb.SubWeibull(gamma=1, sigma=1), (1.16, 1.06)),
        (lambda rng, n: rng.weibull(0.5, n), tb.SubWeibull(gamma=0.5, sigma=1.28), (1.50, 1.21)),
        (lambda rng, n: rng.random(n), UNIT, (1.03, 1.01)),
    ],
)
def test_nearly_as_narrow_as_student(draw, tail, ratios):
    rng = np.random.default_rng(2)
    for n, ratio in zip((1000, 10_000), ratios, strict=True):
        samples = [draw(rng, n) for _ in range(60)]
        assert 1 < np.mean([tb.mean_interval(x, tail).width / t_width(x) for x in samples]) <= 1.02 * ratio


def test_one_side_spends_all_of_delta():
    x = np.random.default_rng(3).random(50)
    upper, both = tb.mean_interval(x, UNIT, 0.05, side="upper"), tb.mean_interval(x, UNIT, 0.1)
    assert (upper.low, upper.high) == (0, both.high)


def test_a_one_sided_psi_gives_a_one_sided_limit():
    tail = tb.LogMGF(lambda lam: lam * lam / 2 if lam > 0 else math.inf)
    result = tb.mean_interval(np.zeros(400), tail)
    assert result.low == pytest.approx(-math.sqrt(2 * math.log(40) / 400), rel=1e-3)
    assert 0 < result.high < 0.1


def test_very_few_rows_use_the_radius_of_a_mean():
    assert tb.mean_interval([4.0], tb.SubGaussian(1)).high == pytest.approx(
        4 + tb.mean_of(tb.SubGaussian(1), 1).radius(0.025, "upper")
    )
