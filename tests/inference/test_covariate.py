"""Comparisons that are adjusted by a covariate."""

import itertools
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.covariate import comparison
from tailbound.inference.comparison.covariate.adjusted_arms import AdjustedArms
from tailbound.inference.comparison.covariate.adjustment import Adjustment, CovariateRows
from tailbound.inference.comparison.covariate.change import Change, Span, narrowed_on_grid
from tailbound.inference.comparison.covariate.comparison import compare_adjusted_arms
from tailbound.inference.comparison.covariate.pilot import pick_pilots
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


def rows_of(columns):
    return CovariateRows(*np.array(columns, dtype=float))


def arms_of(a, b, **options):
    return AdjustedArms.of([rows_of(a)], [rows_of(b)], **options)


def compare(a, b, tail, delta=0.05, *, side="two-sided", scale="absolute", **options):
    return compare_adjusted_arms(arms_of(a, b, **options), tail, delta, side=side, scale=scale)


def picks(rows, seed=0):
    return pick_pilots([rows], [0.2], np.random.default_rng(seed)).places[0]


@both_scales
@pytest.mark.parametrize("misleading", [-3, 0.8])
def test_exact_coverage_where_the_covariate_is_the_opposite_in_the_other_arm(scale, misleading):
    """In a, y = x. In b, y = 1 − x, so that no slope suits both."""
    n, delta, results = 4, 0.5, []
    for k_a, k_b in itertools.product(range(n + 1), repeat=2):
        x_a, x_b = (np.arange(n) < k_a) * 1.0, (np.arange(n) < k_b) * 1.0
        result = compare((x_a, x_a), (1 - x_b, x_b), UNIT, delta, slope=misleading, covariate_tail=UNIT, scale=scale)
        results.append((k_a, k_b, result))
    for p in np.linspace(0.02, 0.98, 49):
        chance = stats.binom.pmf(range(n + 1), n, p)
        assert sum(chance[i] * chance[j] * is_wrong(result, p, 1 - p) for i, j, result in results) <= delta


@pytest.mark.parametrize("seed", [0, 1])
def test_exact_coverage_under_one_seed_where_few_data_sets_are_likely(seed):
    """One arm is nearly always constant, so a handful of picks decide the coverage."""
    n, counts = 20, np.arange(21)
    binary = [((np.arange(n) < k) * 1.0, np.zeros(n)) for k in counts]
    from_ones = np.array([compare(binary[n], b, UNIT, side="lower", seed=seed).low for b in binary])
    to_zeros = np.array([compare(a, binary[0], UNIT, side="lower", seed=seed).low for a in binary])
    for p in np.linspace(0, 1, 501):
        chance = stats.binom.pmf(counts, n, p)
        assert max(chance @ (from_ones > p - 1), chance @ (to_zeros > -p)) <= 0.05


@pytest.mark.parametrize("counts", [[7], [1, 1], [1, 50], [3, 4, 30], [1] * 12])
def test_the_chance_of_a_seed_is_at_least_the_multinomial_one(counts):
    y = np.repeat(np.arange(len(counts), dtype=float), counts)
    exact = stats.multinomial.pmf(counts, len(y), np.array(counts) / len(y))
    bound = pick_pilots([CovariateRows(y, y)], [0.2], np.random.default_rng(0)).chance_of_seed
    assert exact * (1 - 1e-12) <= bound <= 3 * exact


@pytest.mark.parametrize("name", ["subweibull", "twosided"])
@pytest.mark.parametrize("given", [None, 4.0], ids=["useless", "misleading"])
def test_coverage_with_a_rare_far_value_and_a_covariate_that_has_no_mean(name, given):
    rng, runs, delta, n, tail = np.random.default_rng(0), 25, 0.1, 100, ASSUMPTIONS[name][0]
    rare, common = worst_two_point(name, 0.01, 1)

    def draw():
        return 5 + np.where(rng.random(n) < 0.01, rare, common), rng.standard_cauchy(n)

    results = [compare(draw(), draw(), tail, delta, slope=given) for _ in range(runs)]
    assert sum(is_wrong(each, 5, 5) for each in results) <= at_most(runs, delta)


def test_tables_that_are_sorted_by_a_binary_metric_give_few_false_verdicts():
    rng, runs = np.random.default_rng(12), 200

    def draw():
        x = rng.random(60)
        y = rng.random(60) < 0.1 + 0.8 * x
        return np.array([y, x])[:, y.argsort()]

    assert sum(compare(draw(), draw(), UNIT).verdict != "undecided" for _ in range(runs)) <= at_most(runs, 0.05)


@pytest.mark.parametrize("kind", ["continuous", "ties", "offset", "outliers"])
def test_the_result_is_the_same_in_any_order(kind):
    rng = np.random.default_rng(13)
    arms = np.array([arm(rng, 300), arm(rng, 300)])
    arms = {"ties": arms.round(), "offset": 1e9 + arms}.get(kind, arms)
    if kind == "outliers":
        # These leave all other rows with one key.
        arms[:, :, 0] = -1e12
    tail = tb.Bounded(arms.min(), arms.max())
    first, *others = (compare(*(rng.permutation(each, axis=1) for each in arms), tail).to_dict() for _ in range(3))
    assert others == [first, first]


def test_the_pick_follows_the_seed_and_the_data_but_not_their_units_or_last_bits():
    rng = np.random.default_rng(14)
    y, x = np.round(arm(rng, 2000), 6)
    places = picks(CovariateRows(y, x))
    assert len(set(places)) == 400
    assert np.array_equal(picks(CovariateRows(100 * y, (x + 0.1) - 0.1)), places)
    assert len(set(picks(CovariateRows(y, x), seed=1)) & set(places)) < 120
    assert len(set(picks(CovariateRows(y, np.append(x[:-1], 1)))) & set(places)) < 120


@pytest.mark.parametrize("offset", [0, 1e9])
def test_one_seed_leaves_out_every_rank_of_sorted_rows_equally_often(offset):
    rng, runs, n = np.random.default_rng(9), 400, 45
    picked = [picks(CovariateRows(offset + np.sort(rng.random(n)), offset + rng.random(n))) for _ in range(runs)]
    # Five standard errors: by chance, 1 in 30,000.
    assert np.bincount(np.ravel(picked)) / runs == pytest.approx(np.full(n, 0.2), abs=0.1)


def test_the_pick_is_uniform_among_rows_with_ties():
    rows = rows_of(np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [20, 5, 10, 15], axis=1))
    kinds = np.array(
        [np.bincount((2 * rows.y + rows.x)[picks(rows, seed)].astype(int), minlength=4) for seed in range(400)]
    )
    law = stats.multivariate_hypergeom([20, 5, 10, 15], 10)
    assert kinds.mean(axis=0) == pytest.approx(law.mean(), abs=0.3)
    assert kinds.var(axis=0) == pytest.approx(law.var(), rel=0.3)


@pytest.mark.parametrize("given", [None, 0.7])
def test_the_limits_never_see_the_rows_that_gave_the_adjustment(given):
    rng = np.random.default_rng(6)
    a, b = rows_of(arm(rng, 400)), rows_of(arm(rng, 900))
    arms = arms_of(a, b, slope=given)
    places = pick_pilots([a, b], [2 / 20, 2 / 30], np.random.default_rng(0)).places
    pilots = [rows_of(np.array(rows)[:, at]) for rows, at in zip((a, b), places, strict=True)]
    assert arms.adjustment == Adjustment.learned_from(pilots, given)
    y, x = np.delete(b, places[1], axis=1)
    assert (arms.a[0].adjusted().n, arms.b[0].adjusted().n) == (360, 840)
    assert arms.b[0].adjusted().mean == pytest.approx((y - arms.adjustment.of(x)).mean())


def test_a_history_or_a_slope_with_known_ends_costs_no_rows():
    rng = np.random.default_rng(15)
    a, b, (y, x) = arm(rng, 400), arm(rng, 400), arm(rng, 20_000)
    x[0] = 1e9
    learned = arms_of(a, b, history=CovariateRows(y, x))
    assert learned.adjustment.slope == pytest.approx(0.7, abs=0.03)
    assert learned.adjustment.high < 10
    stated = arms_of(a, b, slope=0.5, covariate_tail=tb.Bounded(0, 20))
    assert stated.adjustment == (0.5, 0, 20)
    assert learned.a[0].adjusted().n == stated.a[0].adjusted().n == 400
    for not_known in (WIDE, tb.Bounded(0, 20).as_estimate()):
        assert arms_of(a, b, slope=0.5, covariate_tail=not_known).a[0].adjusted().n == 360


@pytest.mark.parametrize("slope", [-2.0, 0.0, 0.3])
def test_the_adjusted_values_fill_their_assumed_range(slope):
    adjustment = Adjustment.within(slope, 10, 14)
    adjusted = np.array([[0], [1]]) - adjustment.of(np.array([-1e9, 1e9]))
    assert adjustment.tail_after(UNIT).support == (adjusted.min(), adjusted.max())


@pytest.mark.parametrize("name", ["subweibull", "twosided"])
@pytest.mark.parametrize("chance", [0.3, 0.01, 1e-4])
def test_the_bias_of_clipping_is_covered_where_the_adjustment_and_a_rare_low_value_come_together(name, chance):
    tail, levels = ASSUMPTIONS[name][0], np.linspace(0, 20, 81)
    adjusted, (rare, _) = Adjustment(1, 0, 2).tail_after(tail), worst_two_point(name, chance, -1)
    assert np.all(adjusted.shortfall(levels) >= chance * np.maximum(2 * (1 - chance) - rare - levels, 0))
    assert np.all(adjusted.shortfall(levels + 2.001) <= tail.shortfall(levels))


@both_scales
def test_both_intervals_hold_at_once_for_a_large_change(scale):
    rng, runs, delta = np.random.default_rng(1), 20, 0.3
    results = [compare(arm(rng, 2000), arm(rng, 2000, 1.4), WIDE, delta, scale=scale) for _ in range(runs)]
    assert sum(is_wrong(each, 1, 1.4) for each in results) <= at_most(runs, delta)


def test_a_good_covariate_nears_cuped_and_a_useless_one_costs_little():
    rng, cap = np.random.default_rng(2), tb.Bounded(0, 6)
    a, b = np.minimum([arm(rng, 10_000), arm(rng, 10_000)], 6)
    result, slope = compare(a, b, cap), np.polyfit(a[1], a[0], 1)[0]
    assert result.guaranteed
    assert 1 < result.width / welch_width(a[0] - slope * a[1], b[0] - slope * b[1]) < 1.08
    useless = compare((a[0], b[1]), (b[0], rng.permutation(a[1])), cap)
    assert useless.width < 1.04 * tb.compare(a[0], b[0], cap).width


def test_the_estimate_is_cupeds_and_the_scale_picks_what_is_narrowest():
    rng = np.random.default_rng(3)
    a, b = arm(rng, 20_000), arm(rng, 20_000, 1.2)
    y, x = np.concatenate([a, b], axis=1)
    fitted = np.linalg.lstsq(np.column_stack([np.ones(40_000), np.repeat([0, 1], 20_000), x]), y)[0]
    absolute, relative = (compare(a, b, WIDE, scale=scale) for scale in ("absolute", "relative"))
    assert absolute.estimate == pytest.approx(fitted[1]) == absolute.estimate_b - absolute.estimate_a
    assert absolute.width < relative.width
    assert relative.relative.high - relative.relative.low < 0.95 * (absolute.relative.high - absolute.relative.low)


@both_scales
def test_negative_means_and_one_side(scale):
    rng, ends = np.random.default_rng(4), tb.Bounded(0, 6)
    a, b = arm(rng, 5000), arm(rng, 5000, 1.3)
    rising = compare(a, b, WIDE, side="lower", scale=scale, slope=0.7, covariate_tail=ends)
    a, b = (-a[0], a[1]), (-b[0], b[1])
    falling = compare(a, b, WIDE.mirrored, side="upper", scale=scale, slope=-0.7, covariate_tail=ends)
    assert 0 < rising.relative.low < 0.3 < rising.relative.high == rising.high == math.inf
    assert (-falling.high, -falling.relative.high) == pytest.approx((rising.low, rising.relative.low), rel=0.01)


@pytest.mark.parametrize(("scale", "shares"), [("absolute", {0.96}), ("relative", {0.01, 0.95})])
@pytest.mark.parametrize("strata", [1, 2])
def test_delta_is_divided(monkeypatch, scale, shares, strata):
    spent, rng = [], np.random.default_rng(5)
    for name, place in (("limits_of_means", 3), ("limits_of_sum", 2)):
        real = getattr(comparison, name)
        monkeypatch.setattr(
            comparison, name, lambda *args, real=real, place=place, **kw: spent.append(args[place]) or real(*args, **kw)
        )
    a, b = ([rows_of(arm(rng, 500)) for _ in range(strata)] for _ in "ab")
    compare_adjusted_arms(AdjustedArms.of(a, b, [1 / strata] * strata), WIDE, 0.1, scale=scale)
    assert {round(each / 0.1, 9) for each in spent} == shares | {0.04}


def ramp(rng, n, lift):
    """b has 10% of the first phase and half of the second, whose users spend twice as much, before and after."""

    def phase(size, level, factor):
        x = rng.random(size)
        return CovariateRows(level * factor * (0.8 * x + 0.2 * rng.random(size)), level * x)

    a, b = [phase(9 * n, 1, 1), phase(5 * n, 2, 1)], [phase(n, 1, 1 + lift), phase(5 * n, 2, 1 + lift)]
    return a, b


@both_scales
def test_coverage_in_a_ramp_whose_covariate_differs_between_the_phases(scale):
    rng, runs, delta = np.random.default_rng(17), 20, 0.1
    arms = (AdjustedArms.of(*ramp(rng, 200, 0.2), [0.25, 0.75]) for _ in range(runs))
    results = [compare_adjusted_arms(each, tb.Bounded(0, 2.4), delta, scale=scale) for each in arms]
    assert sum(is_wrong(each, 0.875, 1.05) for each in results) <= at_most(runs, delta)
    assert {each.verdict for each in results} == {"higher"}
    assert np.mean([(r.estimate_a, r.estimate_b) for r in results], axis=0) == pytest.approx([0.875, 1.05], abs=0.01)
    assert "within each stratum" in results[0].premise()


def test_a_ramp_is_nearly_as_narrow_as_stratified_cuped():
    a, b = ramp(np.random.default_rng(18), 4000, 0)
    result = compare_adjusted_arms(AdjustedArms.of(a, b, [0.5, 0.5]), tb.Bounded(0, 2), 0.05)
    widths = [welch_width(*(rows.y - 0.8 * rows.x for rows in phase)) for phase in zip(a, b, strict=True)]
    assert 1 < result.width / (math.hypot(*widths) / 2) < 1.25


def test_a_stratum_of_one_row_keeps_it():
    rng = np.random.default_rng(19)
    a, b = ([rows_of(rng.random((2, n))) for n in (1, 500)] for _ in "ab")
    arms = AdjustedArms.of(a, b, [0.002, 0.998])
    assert arms.a[0].adjusted().n == 1
    assert compare_adjusted_arms(arms, UNIT, 0.05).width < 0.2


def test_an_unknown_or_fitted_ceiling_gives_the_table_of_ceilings():
    rng = np.random.default_rng(16)
    a, b = arm(rng, 3000), arm(rng, 3000, 1.3)
    unknown, fitted = compare(a, b, tb.Bounded(0, math.inf)), compare(a, b, tb.fit_tail(np.append(a[0], b[0]), low=0))
    ceiling, low, high = unknown.ceilings.rows[0]
    stated = compare(a, b, tb.Bounded(0, ceiling))
    assert (low, high) == (stated.low, stated.high)
    assert (unknown.low, unknown.verdict, fitted.verdict, fitted.guaranteed) == (
        -math.inf,
        "undecided",
        "higher",
        False,
    )
    assert pickle.loads(pickle.dumps(fitted)).ceilings.holds_up_to == unknown.ceilings.holds_up_to > ceiling


def test_the_result_prints_the_premise_and_calls_no_adjusted_mean_observed():
    rng = np.random.default_rng(10)
    text = str(compare(arm(rng, 200), arm(rng, 200), WIDE))
    assert "the covariate has the same distribution in every row of every group" in text
    assert "Adjusted for the covariate: " in text
    assert "Observed" not in text
    assert "history" not in text
    with_history = compare(arm(rng, 200), arm(rng, 200), WIDE, history=rows_of(arm(rng, 200)))
    assert "the history is independent of these rows" in str(with_history)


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


def test_constant_covariates_and_single_rows():
    result = compare(([0.1, 0.9], [0.3, 0.3]), ([0.4], [0.3]), UNIT, scale="relative")
    assert (result.n_a, result.n_b, result.estimate) == (2, 1, pytest.approx(-0.1))
    assert Adjustment.learned_from([rows_of((np.arange(7), [0.1] * 7))]).slope == 0


def test_a_metric_outside_its_assumption_is_refused():
    with pytest.raises(tb.AssumptionViolated, match="above the stated ceiling"):
        compare(([0, 1], [0, 1]), ([0, 2], [0, 1]), UNIT)
