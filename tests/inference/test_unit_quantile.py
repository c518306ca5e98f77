"""Quantiles of rows that come in units, or have weights."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.quantile import units
from tailbound.inference.comparison.quantile.units import compare_unit_quantiles
from tailbound.inference.fixed import share_test, unit_quantile
from tailbound.inference.fixed.share_test import QuantileAbove, Weighing
from tailbound.inference.fixed.unit_quantile import unit_quantile_interval
from tailbound.inference.fixed.unit_rows import UnitRows
from tests.laws import at_most

SIZES = tb.Bounded(1, 8)
LIGHT_SIZES = tb.SubWeibull(gamma=1, sigma=3).within(low=1)


def of_units(each_unit):
    return UnitRows(np.concatenate(each_unit).astype(float), np.array([len(unit) for unit in each_unit]))


def correlated(rng, n, size, correlation=0.1):
    shared, own = rng.normal(size=(n, 1)), rng.normal(size=(n, size))
    return UnitRows((math.sqrt(correlation) * shared + math.sqrt(1 - correlation) * own).ravel(), np.full(n, size))


def uneven(rng, n, *, weighted=False):
    """Larger units are slower, and values have ties."""
    sizes = rng.integers(1, 9, n)
    values = (np.repeat(sizes, sizes) + 3 * rng.exponential(size=sizes.sum())).round(1)
    return UnitRows(values, sizes, rng.random(len(values)) if weighted else None)


def quantile_of_law(kinds, chances, q, *, every_row):
    weights = [
        chance / (1 if every_row else len(unit)) for unit, chance in zip(kinds, chances, strict=True) for _ in unit
    ]
    return np.quantile(np.concatenate(kinds), q, weights=weights, method="inverted_cdf")


def samples_of(kinds, n):
    """Every sample of n units of two kinds, by its count of the second."""
    return [of_units([kinds[0]] * (n - count) + [kinds[1]] * count) for count in range(n + 1)]


TWO_KINDS = [([1], [2]), ([1], [2] * 8), ([1] * 8, [2]), ([1, 2, 3], [2, 3, 3, 4]), ([1, 4], [2] * 7 + [3])]


@pytest.mark.parametrize("kinds", TWO_KINDS, ids=str)
@pytest.mark.parametrize("size_tail", [None, SIZES])
@pytest.mark.parametrize(("q", "side"), [(0.5, "two-sided"), (0.8, "lower"), (0.8, "upper")])
def test_exact_coverage_of_one_sample(kinds, size_tail, q, side):
    n, delta = 55, 0.2
    results = [unit_quantile_interval(rows, q, delta, side=side, size_tail=size_tail) for rows in samples_of(kinds, n)]
    assert any(math.isfinite(each.high if side == "upper" else each.low) for each in results)
    for p in np.linspace(0.003, 0.997, 150):
        truth = quantile_of_law(kinds, (1 - p, p), q, every_row=size_tail is not None)
        assert stats.binom.pmf(range(n + 1), n, p) @ [not r.low <= truth <= r.high for r in results] <= delta


@pytest.mark.parametrize(("kinds", "size_tail"), [(TWO_KINDS[0], None), (TWO_KINDS[3], None), (TWO_KINDS[1], SIZES)])
def test_exact_coverage_of_a_comparison(kinds, size_tail):
    n, delta, q = 10, 0.3, 0.5
    samples = samples_of(kinds, n)
    results = [compare_unit_quantiles(a, b, q, delta, size_tail=size_tail) for a in samples for b in samples]
    low, high, least, most = np.transpose([(r.low, r.high, r.relative.low, r.relative.high) for r in results])
    assert (high - low).min() == 0
    laws = [
        (quantile_of_law(kinds, (1 - p, p), q, every_row=size_tail is not None), stats.binom.pmf(range(n + 1), n, p))
        for p in np.linspace(0.005, 0.995, 60)
    ]
    for (a, chances_a), (b, chances_b) in itertools.product(laws, repeat=2):
        is_wrong = (low > b - a) | (high < b - a) | (least > b / a - 1) | (most < b / a - 1)
        assert np.outer(chances_a, chances_b).ravel() @ is_wrong <= delta


@pytest.mark.parametrize("negated", [False, True])
@pytest.mark.parametrize("size_tail", [None, SIZES])
def test_the_p_value_is_gaffkes_on_each_units_surplus(size_tail, negated):
    rng, q = np.random.default_rng(0), 0.7
    rows = uneven(rng, 30, weighted=True)
    size_tail = size_tail and tb.Bounded(0, 8)
    weighing = Weighing.of(rows, size_tail, 0.05)
    test = QuantileAbove(weighing, q, weighing.estimate(q), math.log(0.1), negated=negated)
    values, share = (-rows.values, q) if negated else (rows.values, 1 - q)
    starts = rows.sizes.cumsum() - rows.sizes
    above, whole = (np.add.reduceat(each, starts) for each in (rows.weights * (values >= test.limit), rows.weights))
    terms = (
        np.append(above / whole - share, -share) if size_tail is None else np.append(above - share * whole, -8 * share)
    )
    simulated = np.mean(rng.exponential(size=(100_000, 31)) @ terms <= 0)
    assert math.exp(test.log_p(test.limit)) == pytest.approx(simulated, abs=0.004)
    assert test.log_p(test.limit) <= math.log(0.1) < test.log_p(values[values > test.limit].min())


@pytest.mark.parametrize("size_tail", [None, SIZES])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_least_pair_that_survives(size_tail, seed):
    rng, q = np.random.default_rng(seed), 0.6
    a, b = uneven(rng, 60), uneven(rng, 90)
    radius = 2.358  # Just inside the root of Φ(−r) + exp(−r²/2)/4 = 0.025.
    assert stats.norm.sf(radius) + math.exp(-(radius**2) / 2) / 4 == pytest.approx(0.025, rel=0.02)
    scored = []
    for rows, negated in ((b, False), (a, True)):
        weighing = Weighing.of(rows, size_tail, 0.05)
        test = QuantileAbove(weighing, q, weighing.estimate(q), math.log(1e-4), negated=negated)
        scored.append((test.candidates, np.append([test.score(x) for x in test.candidates[1:]], 0)))
    (b_values, b_scores), (negated_a, a_scores) = scored
    survives = np.add.outer(b_scores, a_scores) <= radius**2
    result = compare_unit_quantiles(a, b, q, 0.05, size_tail=size_tail)
    assert result.low == pytest.approx(np.add.outer(b_values, negated_a)[survives].min(), abs=0.03)
    assert result.relative.low == pytest.approx(np.divide.outer(b_values, -negated_a)[survives].min() - 1, abs=0.003)


@pytest.mark.parametrize(("n", "q"), [(5, 0.5), (40, 0.9), (300, 0.25), (2000, 0.99)])
def test_single_rows_give_the_binomial_interval(n, q):
    values = np.random.default_rng(n).normal(size=n)
    plain = tb.quantile_interval(values, q)
    for rows, size_tail in (
        (UnitRows(values, np.ones(n, dtype=int)), None),
        (UnitRows(values.repeat(3), np.full(n, 3)), None),
        (UnitRows.weighted(values, np.full(n, 2.0)), tb.Bounded(0, 2)),
    ):
        found = unit_quantile_interval(rows, q, 0.05, size_tail=size_tail)
        assert (found.low, found.estimate, found.high, found.n) == (plain.low, plain.estimate, plain.high, n)
        assert found.rows_needed == plain.rows_needed


def test_shares_are_narrower_than_one_row_of_each_unit_and_cost_little_on_single_rows():
    rng, widths = np.random.default_rng(1), []
    for _ in range(25):
        a, b = correlated(rng, 200, 10), correlated(rng, 200, 10)
        firsts = [UnitRows(rows.values[::10], np.ones(200, dtype=int)) for rows in (a, b)]
        results = (
            unit_quantile_interval(a, 0.5, 0.05),
            tb.quantile_interval(firsts[0].values, 0.5),
            compare_unit_quantiles(a, b, 0.5, 0.05),
            compare_unit_quantiles(*firsts, 0.5, 0.05),
            tb.compare_quantiles(firsts[0].values, firsts[1].values, 0.5),
        )
        widths.append([each.width for each in results])
    alone, alone_by_one_row, between, between_single_rows, between_by_one_row = np.median(widths, axis=0)
    assert alone < 0.6 * alone_by_one_row
    assert between < 0.6 * between_by_one_row
    assert between_by_one_row <= between_single_rows < 1.15 * between_by_one_row


def test_a_cold_first_run_in_every_unit_does_not_bias_the_median():
    rng, runs = np.random.default_rng(2), 40
    tables = (UnitRows(rng.normal(np.tile([200, 100], 740), 10), np.full(740, 2)) for _ in range(runs))
    results = [unit_quantile_interval(rows, 0.5, 0.05) for rows in tables]
    assert sum(not each.low <= 150 <= each.high for each in results) <= at_most(runs, 0.05)


def test_coverage_where_unbounded_weights_rise_with_the_values():
    """Unit exponentials that are weighted by themselves have the gamma law of shape 2."""
    rng, runs, tail, truth = np.random.default_rng(3), 150, tb.SubWeibull(gamma=1, sigma=1), stats.gamma.ppf(0.8, 2)
    samples = (rng.exponential(size=400) for _ in range(runs))
    results = [unit_quantile_interval(UnitRows.weighted(x, x), 0.8, 0.2, size_tail=tail) for x in samples]
    assert sum(not each.low <= truth <= each.high for each in results) <= at_most(runs, 0.2)
    assert np.median([each.width for each in results]) < 1.5


def test_the_cap_on_unbounded_weights_leaves_out_no_more_than_its_excess():
    x = np.random.default_rng(4).exponential(size=400)
    level, excess = Weighing.of(UnitRows.weighted(x, x), tb.SubWeibull(gamma=1, sigma=1), 0.05).cap
    assert math.exp(-level) <= excess < 0.1


def test_only_counting_every_row_shows_that_busy_users_were_slowed():
    rng = np.random.default_rng(5)

    def requests(slowing):
        sizes = np.minimum(1 + rng.negative_binomial(0.1, 0.02, 10_000), 300)
        return UnitRows(
            rng.lognormal(3.9, 0.5, sizes.sum()) * np.repeat(np.where(sizes > 40, slowing, 1), sizes), sizes
        )

    a, b = requests(1), requests(1.6)
    assert compare_unit_quantiles(a, b, 0.95, 0.05).relative.high < 0.1
    assert compare_unit_quantiles(a, b, 0.95, 0.05, size_tail=tb.Bounded(1, 300)).relative.low > 0.1


@pytest.mark.parametrize(("size_tail", "shares"), [(None, 0), (SIZES, 0), (LIGHT_SIZES, 0.01)])
def test_delta_is_divided(monkeypatch, size_tail, shares):
    rng, seen = np.random.default_rng(6), {"MeanAbove": [], "QuantileAbove": [], "joint_radius": []}
    for module, name in zip((share_test, unit_quantile, units), seen, strict=True):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *args, real=real, name=name, **kw: seen[name].append(args[-1]) or real(*args, **kw)
        )
    unit_quantile_interval(uneven(rng, 100), 0.5, 0.1, size_tail=size_tail)
    compare_unit_quantiles(uneven(rng, 100), uneven(rng, 100), 0.5, 0.1, size_tail=size_tail)
    for_weights, alone, between = (np.exp(levels) / 0.1 for levels in seen.values())
    assert for_weights == pytest.approx([shares] * 3 if shares else [])
    assert alone == pytest.approx([(1 - shares) / 2] * 2)
    assert between == pytest.approx([(1 - 2 * shares) / 2])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("size_tail", [None, tb.SubWeibull(gamma=1, sigma=3)])
def test_no_order_of_rows_or_units_changes_the_result(weighted, size_tail):
    rng = np.random.default_rng(7)
    a, b = uneven(rng, 200, weighted=weighted), uneven(rng, 150, weighted=weighted)

    def shuffled(rows):
        places, order = np.split(np.arange(len(rows.values)), rows.sizes.cumsum()[:-1]), rng.permutation(rows.n)
        moved = np.concatenate([rng.permutation(places[unit]) for unit in order])
        return UnitRows(rows.values[moved], rows.sizes[order], rows.weights[moved] if weighted else None)

    def records(a, b):
        alone = unit_quantile_interval(a, 0.75, 0.05, size_tail=size_tail)
        return alone.to_dict(), compare_unit_quantiles(a, b, 0.75, 0.05, size_tail=size_tail).to_dict()

    assert records(shuffled(a), shuffled(b)) == records(a, b)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("q", [0.013, 0.51, 0.953])
def test_the_estimates_are_numpys_weighted_quantiles(weighted, q):
    rows = uneven(np.random.default_rng(8), 101, weighted=weighted)
    weights = rows.weights if weighted else np.ones(len(rows.values))
    shares = weights / np.add.reduceat(weights, rows.sizes.cumsum() - rows.sizes).repeat(rows.sizes)
    assert rows.quantile_of_rows(q) == np.quantile(rows.values, q, weights=weights, method="inverted_cdf")
    assert rows.quantile_of_units(q) == np.quantile(rows.values, q, weights=shares, method="inverted_cdf")


def test_one_side_gets_all_of_delta():
    rng = np.random.default_rng(9)
    a, b = uneven(rng, 200), uneven(rng, 200)
    both = compare_unit_quantiles(a, b, 0.5, 0.1)
    lower, upper = (compare_unit_quantiles(a, b, 0.5, 0.05, side=side) for side in ("lower", "upper"))
    assert (lower.low, lower.high, upper.low, upper.high) == (both.low, math.inf, -math.inf, both.high)
    assert lower.relative.low == pytest.approx(both.relative.low)


def test_too_few_units_give_no_limit_and_say_how_many_would():
    def constant(n):
        return UnitRows(np.ones(2 * n), np.full(n, 2))

    for size_tail in (None, SIZES):
        for result_of in (
            unit_quantile_interval,
            lambda rows, *args, **kw: compare_unit_quantiles(rows, rows, *args, **kw),
        ):
            needed = int(result_of(constant(3), 0.9, 0.05, size_tail=size_tail).rows_needed)
            assert result_of(constant(needed - 2), 0.9, 0.05, size_tail=size_tail).high == math.inf
            assert result_of(constant(needed + 1), 0.9, 0.05, size_tail=size_tail).width == 0


def test_the_result_says_what_the_assumption_describes():
    rows = uneven(np.random.default_rng(10), 50)
    assert "a unit's number of rows, every value lies between 1 and 8" in str(
        unit_quantile_interval(rows, 0.5, 0.05, size_tail=SIZES)
    )
    assert not compare_unit_quantiles(rows, rows, 0.5, 0.05, size_tail=tb.fit_tail(rows.totals, low=1)).guaranteed


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -1], "cannot be negative"), ([0, 0], "every row's weight is 0"), ([1, 9], "above the stated ceiling of 8")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(tb.TailboundError, match=message):
        unit_quantile_interval(
            UnitRows.weighted(np.ones(2), np.array(weights, dtype=float)), 0.5, 0.05, size_tail=SIZES
        )
