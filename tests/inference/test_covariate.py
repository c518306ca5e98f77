"""Comparisons that are adjusted by a covariate."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.covariate import adjusted as covariate
from tailbound.inference.comparison.covariate import slope
from tailbound.inference.comparison.covariate.adjusted import compare_adjusted
from tailbound.inference.comparison.covariate.change import Change, Span, narrowed_on_grid
from tests.laws import ASSUMPTIONS, at_most, worst_two_point

UNIT = tb.Bounded(0, 1)
EXPONENTIAL = tb.SubWeibull(gamma=1, sigma=1)
WIDE = tb.SubWeibull(gamma=1, sigma=1.5).within(low=0)
both_scales = pytest.mark.parametrize("scale", ["absolute", "relative"])


def arm(rng, n, factor=1.0):
    """Unit exponentials that correlate at 0.7."""
    shared = rng.gamma(0.7, size=n)
    return factor * (shared + rng.gamma(0.3, size=n)), shared + rng.gamma(0.3, size=n)


def is_wrong(result, mean_a, mean_b):
    difference, relative = mean_b - mean_a, result.relative
    return not (result.low <= difference <= result.high and relative.low <= difference / abs(mean_a) <= relative.high)


def welch_width(a, b):
    return 2 * 1.96 * math.sqrt(a.var() / len(a) + b.var() / len(b))


@both_scales
@pytest.mark.parametrize("misleading", [-3, 0.8])
def test_exact_coverage_where_the_covariate_is_the_opposite_in_the_other_arm(scale, misleading):
    """In a, y = x. In b, y = 1 − x, so that no slope suits both."""
    n, delta, wrong = 4, 0.5, []
    for k_a, k_b in itertools.product(range(n + 1), repeat=2):
        x_a, x_b = (np.arange(n) < k_a) * 1.0, (np.arange(n) < k_b) * 1.0
        result = compare_adjusted((x_a, x_a), (1 - x_b, x_b), UNIT, UNIT, delta, slope=misleading, scale=scale)
        wrong.append((k_a, k_b, result))
    for p in np.linspace(0.02, 0.98, 49):
        chance = stats.binom.pmf(range(n + 1), n, p)
        assert sum(chance[i] * chance[j] * is_wrong(result, p, 1 - p) for i, j, result in wrong) <= delta


@pytest.mark.parametrize("name", ["subweibull", "twosided"])
@pytest.mark.parametrize("given", [None, 4.0], ids=["useless", "misleading"])
def test_coverage_with_a_rare_far_value_in_each_column(name, given):
    rng, runs, delta, n, tail = np.random.default_rng(0), 50, 0.2, 100, ASSUMPTIONS[name][0]
    rare, common = worst_two_point(name, 0.01, 1)

    def draw():
        return np.where(rng.random(n) < 0.01, rare, common)

    results = [
        compare_adjusted((5 + np.zeros(n), draw()), (5 + draw(), draw()), tail, tail, delta, slope=given)
        for _ in range(runs)
    ]
    assert sum(is_wrong(each, 5, 5) for each in results) <= at_most(runs, delta)


@both_scales
def test_both_intervals_hold_at_once_for_a_large_change(scale):
    rng, runs, delta = np.random.default_rng(1), 20, 0.3
    results = [
        compare_adjusted(arm(rng, 2000), arm(rng, 2000, 1.4), WIDE, WIDE, delta, scale=scale) for _ in range(runs)
    ]
    assert sum(is_wrong(each, 1, 1.4) for each in results) <= at_most(runs, delta)


def test_a_good_covariate_beats_welch_and_a_useless_one_costs_little():
    rng = np.random.default_rng(2)
    a, b = arm(rng, 50_000), arm(rng, 50_000)
    result = compare_adjusted(a, b, EXPONENTIAL, EXPONENTIAL)
    assert result.guaranteed
    assert result.width < 0.82 * welch_width(a[0], b[0])
    useless = compare_adjusted((a[0], b[1]), (b[0], rng.permutation(a[1])), EXPONENTIAL, EXPONENTIAL)
    assert useless.width < 1.04 * tb.compare(a[0], b[0], EXPONENTIAL).width


def test_the_estimate_is_cupeds_and_the_scale_picks_what_is_narrowest():
    rng = np.random.default_rng(3)
    a, b = arm(rng, 20_000), arm(rng, 20_000, 1.2)
    y, x = np.concatenate([a, b], axis=1)
    fitted = np.linalg.lstsq(np.column_stack([np.ones(40_000), np.repeat([0, 1], 20_000), x]), y)[0]
    absolute, relative = (
        compare_adjusted(a, b, WIDE, None, fit=tb.fit_tail, scale=scale) for scale in ("absolute", "relative")
    )
    assert absolute.estimate == pytest.approx(fitted[1]) == absolute.estimate_b - absolute.estimate_a
    assert absolute.width < relative.width
    assert relative.relative.high - relative.relative.low < 0.95 * (absolute.relative.high - absolute.relative.low)
    assert "estimated, not guaranteed" in absolute.statement()


@both_scales
def test_negative_means_and_one_side(scale):
    rng = np.random.default_rng(4)
    a, b = arm(rng, 5000), arm(rng, 5000, 1.3)
    rising = compare_adjusted(a, b, WIDE, WIDE, side="lower", scale=scale, slope=0.7)
    falling = compare_adjusted((-a[0], a[1]), (-b[0], b[1]), WIDE.mirrored, WIDE, side="upper", scale=scale, slope=-0.7)
    assert 0 < rising.relative.low < 0.3 < rising.relative.high == rising.high == math.inf
    assert (-falling.high, -falling.relative.high) == pytest.approx((rising.low, rising.relative.low), rel=0.01)


@pytest.mark.parametrize(("scale", "shares"), [("absolute", {0.96}), ("relative", {0.01, 0.95})])
def test_delta_is_divided(monkeypatch, scale, shares):
    spent, rng = [], np.random.default_rng(5)
    for name, place in (("compare", 3), ("mean_interval", 2)):
        real = getattr(covariate, name)
        monkeypatch.setattr(
            covariate, name, lambda *args, real=real, place=place, **kw: spent.append(args[place]) or real(*args, **kw)
        )
    compare_adjusted(arm(rng, 500), arm(rng, 500), WIDE, WIDE, 0.1, scale=scale)
    assert {round(each / 0.1, 9) for each in spent} == shares | {0.04}


def test_the_limits_never_see_the_rows_that_gave_the_slope(monkeypatch):
    rng, seen = np.random.default_rng(6), SimpleNamespace()
    a, b = slope.CovariateRows(*arm(rng, 400)), slope.CovariateRows(*arm(rng, 900))
    found, (rest_a, rest_b) = slope.slope_from_pilot([a, b], np.random.default_rng(0))
    assert (len(rest_a.y), len(rest_b.y)) == (360, 840)
    changed = slope.CovariateRows(np.where(np.isin(a.y, rest_a.y), 0, a.y), a.x)
    assert slope.slope_from_pilot([changed, b], np.random.default_rng(0))[0] == found

    monkeypatch.setattr(
        covariate, "compare", lambda *args, **kw: setattr(seen, "b", args[1]) or tb.compare(*args, **kw)
    )
    compare_adjusted(a, b, WIDE, WIDE)
    assert (seen.b.n, seen.b.mean) == (840, pytest.approx(rest_b.adjusted(found).mean()))


@pytest.mark.parametrize("design", [{}, {"independent": True}, {"split": {"A": 1, "B": 1}}])
def test_the_picks_depend_on_the_data_only_where_the_order_is_not_checked(monkeypatch, design):
    rng, draws = np.random.default_rng(11), set()
    monkeypatch.setattr(
        covariate, "slope_from_pilot", lambda arms, picker: draws.add(picker.random()) or (0.0, list(arms))
    )
    for _ in range(2):
        table = {"arm": ["A", "B"] * 50, "y": rng.random(100), "x": rng.random(100)}
        tb.analyze(table, tb.Mean("y", UNIT, covariate="x"), by="arm", baseline="A", **design)
    assert len(draws) == (2 if design else 1)


def test_one_seed_leaves_out_every_rank_of_sorted_rows_equally_often():
    rng, runs, n = np.random.default_rng(9), 400, 45
    left_out = np.zeros(n)
    for _ in range(runs):
        rows = slope.CovariateRows(np.sort(rng.random(n)), rng.random(n))
        _, (rest,) = slope.slope_from_pilot([rows], slope.reseeded(np.random.default_rng(0), [rows]))
        left_out += ~np.isin(rows.y, rest.y)
    # Five standard errors: by chance, 1 in 30,000.
    assert left_out / runs == pytest.approx(np.full(n, 0.2), abs=0.1)


def test_the_result_names_the_covariates_assumption_and_calls_no_adjusted_mean_observed():
    rng = np.random.default_rng(10)
    text = str(compare_adjusted(arm(rng, 200), arm(rng, 200), WIDE, WIDE, slope=0.7))
    assert f"the covariate of b alike, {WIDE.describe()}" in text
    assert "Adjusted for the covariate: " in text
    assert "Observed" not in text


@pytest.mark.parametrize("mean_a", [2.0, -0.5])
@pytest.mark.parametrize("ratio", [-3, 0.05, 0.9, 1, 1.0202, 1.3, 40])
def test_the_grid_keeps_the_truth_if_only_its_own_cell_is_right(mean_a, ratio):
    mean_b, asked = ratio * mean_a, []

    def exact_gap(factor):
        asked.append(factor)
        return Span(mean_b - factor * mean_a - 1e-9, mean_b - factor * mean_a + 1e-9)

    baseline = Span(mean_a - 0.2, mean_a + 0.1)
    narrowed_on_grid(Change(Span(), Span()), baseline, 10_000, exact_gap)
    own = min(asked, key=lambda factor: abs(math.log(factor / max(ratio, 1e-9))))
    found = narrowed_on_grid(
        Change(Span(), Span()), baseline, 10_000, lambda factor: exact_gap(factor) if factor == own else Span(1e9, 1e9)
    )
    assert found.quotient.low <= ratio - 1 <= found.quotient.high
    assert found.difference.low <= mean_b - mean_a <= found.difference.high
    assert math.isfinite(found.difference.high - found.difference.low)


@pytest.mark.parametrize("stated", [WIDE, None])
def test_a_covariate_that_the_treatment_moved_is_refused(stated):
    rng = np.random.default_rng(7)
    a, b = arm(rng, 20_000), arm(rng, 20_000)
    with pytest.raises(tb.AssumptionViolated, match="covariate's mean differs"):
        compare_adjusted(a, (b[0], 1.2 * b[1]), WIDE, stated, fit=None if stated else tb.fit_tail)


def test_a_drifting_covariate_is_refused_unless_the_check_is_skipped():
    rng = np.random.default_rng(8)
    a, b = ((rng.random(3000), np.sin(np.arange(3000) / 200) ** 2) for _ in "ab")
    with pytest.raises(tb.AssumptionViolated, match="less its covariate"):
        compare_adjusted(a, b, UNIT, UNIT, slope=1)
    assert compare_adjusted(a, b, UNIT, UNIT, slope=1, independent=True).verdict == "undecided"


def test_missing_values_constant_covariates_and_single_rows():
    y, x = [0.1, 0.5, np.nan, 0.9], [0.3, np.nan, 0.3, 0.3]
    result = compare_adjusted((y, x), ([0.4], [0.3]), UNIT, UNIT, nan_policy="omit", scale="relative")
    assert (result.n_a, result.n_b, result.omitted, result.estimate) == (2, 1, 2, pytest.approx(-0.1))
    assert slope.covariate_slope(np.arange(7), [0.1] * 7) == 0


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (([0, 1], [0]), {}, "has 2 rows and the covariate of a has 1"),
        (([], []), {}, "a has no rows"),
        (([0, 1], [0, 2]), {}, "covariate of a: row 1 .* above the stated ceiling"),
        (([0, 1], [0, np.nan]), {}, "covariate of a: row 1 .* missing"),
        ([0, 1, 1], {}, "a pair of columns"),
        (([0], [0]), {"slope": math.nan}, "slope must be"),
        (([0], [0]), {"covariate_tail": None}, "covariate needs an assumption"),
    ],
)
def test_bad_input_is_named(a, options, message):
    with pytest.raises(tb.TailboundError, match=message):
        compare_adjusted(a, ([0, 1], [0, 1]), **{"tail": UNIT, "covariate_tail": UNIT} | options)
