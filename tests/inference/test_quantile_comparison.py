import itertools
import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.quantile.frontier import corners


@pytest.mark.parametrize("alpha", [1e-4, 0.025, 0.4, 0.9])
@pytest.mark.parametrize(
    ("n_a", "n_b", "q"), [(1, 1, 0.5), (9, 9, 0.5), (12, 400, 0.5), (500, 900, 0.99), (70, 30, 0.2)]
)
def test_the_counts_fall_outside_the_corners_with_at_most_the_stated_chance(n_a, n_b, q, alpha):
    covered = np.zeros((n_b + 1, n_a + 1), bool)
    for k, j in zip(*corners((n_b, q), (n_a, 1 - q), alpha), strict=True):
        covered[k:, j:] = True
    missed = stats.binom.pmf(range(n_b + 1), n_b, q) @ ~covered @ stats.binom.pmf(range(n_a + 1), n_a, 1 - q)
    assert missed <= alpha
    assert n_b < 400 or alpha > 0.5 or missed > alpha / 2


@pytest.mark.parametrize("side", ["two-sided", "upper", "lower"])
@pytest.mark.parametrize(("n_a", "n_b", "q", "delta"), [(14, 14, 0.5, 0.05), (8, 25, 0.7, 0.3)])
@pytest.mark.parametrize(("atoms_a", "atoms_b"), [((1, 2), (1, 5)), ((-3, 1), (-1, 2)), ((-4, -1), (0, 3))])
def test_exact_coverage_of_both_intervals_on_two_point_distributions(atoms_a, atoms_b, n_a, n_b, q, delta, side):
    def sample(atoms, n, lows):
        return np.repeat(atoms, [lows, n - lows])

    results = [
        [
            tb.compare_quantiles(sample(atoms_a, n_a, i), sample(atoms_b, n_b, j), q, delta, side=side)
            for j in range(n_b + 1)
        ]
        for i in range(n_a + 1)
    ]
    # With a chance of q for the lower atom, every value between the atoms is a quantile: the worst case.
    chances = np.outer(stats.binom.pmf(range(n_a + 1), n_a, q), stats.binom.pmf(range(n_b + 1), n_b, q))
    for a, b in itertools.product(*(np.interp([0, 0.1, 0.9, 1], [0, 1], atoms) for atoms in (atoms_a, atoms_b))):
        held = [
            [r.low <= b - a <= r.high and r.relative.low <= (b - a) / abs(a) <= r.relative.high for r in row]
            for row in results
        ]
        assert chances[np.array(held)].sum() >= 1 - delta


def test_two_sides_get_half_of_delta_each():
    a, b = np.random.default_rng(0).exponential(size=(2, 3000))
    both, upper = tb.compare_quantiles(a, b, 0.9), tb.compare_quantiles(a, b, 0.9, 0.025, side="upper")
    assert both.high == upper.high > tb.compare_quantiles(a, b, 0.9, side="upper").high
    assert (upper.low, upper.relative.high) == (-math.inf, both.relative.high)


def test_a_slowdown_is_bounded_and_named():
    a, b = np.random.default_rng(1).lognormal(0, 0.1, size=(2, 200))
    result = tb.compare_quantiles(a, 1.2 * b, 0.5, side="lower")
    assert 0.15 < result.relative.low < 0.2
    assert "the 0.5 quantile for b minus that for a is at least" in result.statement()
    assert result.verdict == "higher"


def test_too_few_rows_say_how_many_are_needed():
    assert "need about 7 rows in each" in tb.compare_quantiles(range(6), range(6), 0.5).statement()
    assert tb.compare_quantiles(range(7), range(7), 0.5).width < math.inf


def test_missing_and_dependent_rows():
    waves = np.sin(np.arange(500) / 5)
    with pytest.raises(tb.AssumptionViolated, match="of b are alike"):
        tb.compare_quantiles([1, 2], waves, 0.5)
    assert tb.compare_quantiles([1, None], waves, 0.5, nan_policy="omit", independent=True).omitted == 1
    with pytest.raises(tb.TailboundError, match="a has no values"):
        tb.compare_quantiles([], [1], 0.5)


def test_a_positive_quantile_is_never_said_to_lose_more_than_everything():
    x = np.random.default_rng(0).random(100)
    assert tb.compare_quantiles(x, x, 0.99).relative.low == -1
