import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.weighted import sums
from tailbound.inference.weighted.bets import BetTest
from tailbound.inference.weighted.box import Box, Term
from tailbound.inference.weighted.plan import clipping_levels, pooled_clipping_levels
from tailbound.inference.weighted.weights import stratum_weights
from tests.laws import ASSUMPTIONS, every_name, every_tail, mild, race, worst_two_point

UNIT = tb.Bounded(0, 1)
CHANCES = np.array([0.001, 0.02, *np.linspace(0.05, 0.95, 13), 0.98, 0.999])


def two_point(count, n, rare=1.0, common=0.0):
    return tb.summarize([rare] * count + [common] * (n - count))


def limits(samples, weights, tail, delta, **options):
    result = tb.weighted_mean(samples, weights, tail, delta, independent=True, **options)
    return result.low, result.high


@pytest.mark.parametrize(
    ("sizes", "weights"),
    [((12, 20), (1, 1)), ((25, 9), (0.7, -0.2)), ((1, 6, 14), (0.1, -0.4, 1)), ((3, 4, 5), (1, 1, 1))],
)
def test_holds_by_enumeration_whatever_the_means(sizes, weights):
    outcomes = itertools.product(*(range(n + 1) for n in sizes))
    low, high = np.array([limits(list(map(two_point, counts, sizes)), weights, UNIT, 0.4) for counts in outcomes]).T
    masses = [stats.binom.pmf(np.arange(n + 1), n, CHANCES[:, None]) for n in sizes]
    worst = worst_if_halved = 0.0
    for places in itertools.product(range(len(CHANCES)), repeat=len(sizes)):
        mass = math.prod(np.ix_(*(each[place] for each, place in zip(masses, places, strict=True)))).ravel()
        truth = CHANCES[list(places)] @ weights
        worst = max(worst, mass @ ((truth < low) | (truth > high)))
        worst_if_halved = max(worst_if_halved, mass @ (np.abs(truth - (low + high) / 2) > (high - low) / 4))
    assert worst <= 0.4 < worst_if_halved


@every_name
@pytest.mark.parametrize("chance", [0.002, 0.03])
def test_holds_by_enumeration_with_rare_far_values(name, chance):
    tail, sizes, weights, covered = ASSUMPTIONS[name][0], (40, 70), (1, -0.6), 0.0
    # Both samples mislead the same way while their far values are missing.
    laws = worst_two_point(name, chance, -1), worst_two_point(name, chance, 1)
    for counts in itertools.product(range(4), range(6)):
        samples = [two_point(count, n, *law) for count, n, law in zip(counts, sizes, laws, strict=True)]
        if (mass := stats.binom.pmf(counts, sizes, chance).prod()) > 1e-3:
            covered += mass * (limits(samples, weights, tail, 0.15, side="lower")[0] <= 0)
    assert covered >= 0.85


def exact_terms(x, mean, tail, level, bias):
    """The coefficients and the depth of one sample, as the proof defines them."""
    if mean - tail.support[0] <= level + bias:
        return x - mean, mean - tail.support[0]
    return np.maximum(x - mean, -level) - bias, level + bias


@pytest.mark.parametrize(
    "tail",
    [tb.Bounded(0, 9), tb.Bounded(0, math.inf), tb.SubGaussian(0.7), tb.SubGaussian(0.5).within(low=0)],
    ids=repr,
)
def test_the_exact_p_value_is_small_at_every_edge_and_wherever_the_sum_is_rejected(tail):
    rng, sizes, weights = np.random.default_rng(1), np.array([60.0, 90, 70]), np.array([0.8, 1, 0.9])
    samples = [np.abs(rng.normal(1.3, 0.7, int(n))) for n in sizes]
    tests = sums.WeightedSum(list(map(Term, map(tb.summarize, samples), weights, [tail] * 3)), math.log(0.05), "lower")
    box, (log_edge, log_alpha), limit = tests._boxes[0], tests._levels, tests.test(1).limit()
    assert 6 * math.exp(log_edge) + math.exp(log_alpha) == pytest.approx(0.05)

    lows, highs = box.origins + box.lows, np.minimum(box.origins + box.highs, 9)
    for x, low, *rule in zip(samples, lows, *clipping_levels(box.tails, tuple(sizes), log_edge), strict=True):
        terms, depth = exact_terms(x, low, tail, *rule)
        assert log_edge - 4 < math.log(race(np.append(terms, -depth))) <= log_edge

    found, rules = [], pooled_clipping_levels(box.tails, sizes, weights, log_alpha)
    for order in map(list, itertools.permutations(range(3))):
        spans, means = (weights * (highs - lows))[order], lows.copy()
        means[order] += np.clip(limit - weights @ lows - spans.cumsum() + spans, 0, spans) / weights[order]
        terms, depths = zip(*map(exact_terms, samples, means, [tail] * 3, *rules), strict=True)
        scaled = np.concatenate([factor * each for factor, each in zip(weights / sizes, terms, strict=True)])
        found.append(math.log(race(np.append(scaled, -max(weights / sizes * depths)))))
    assert log_alpha - 0.8 < max(found) <= log_alpha


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, -0.8, 0.9), (0.05, -3, 1)])
def test_the_wealth_of_the_bets_falls_and_has_a_mean_of_at_most_one_at_the_true_sum(weights):
    sizes, floor, greatest = (2, 3, 4), np.minimum(weights, 0).sum(), 0.0
    outcomes = list(itertools.product(*(range(n + 1) for n in sizes)))
    tests = [BetTest(list(map(Term, map(two_point, each, sizes), weights, [UNIT] * 3)), -1.0) for each in outcomes]
    for means in [(0.5, 0.5, 0.5), (0.05, 0.05, 0.05), (0.02, 0.9, 0.3), (0.9, 0.1, 0.95), (0.97, 0.97, 0.97)]:
        mass, truth = stats.binom.pmf(outcomes, sizes, means).prod(axis=1), np.dot(means, weights)
        share = (truth - floor) / np.abs(weights).sum()
        greatest = max(greatest, mass @ np.exp([test._log_wealth(share) for test in tests]))
        assert mass @ [test.limit() > truth for test in tests] <= math.exp(-1)
    assert 0.9 < greatest <= 1
    for test in tests[::7]:
        assert (np.diff([test._log_wealth(share) for share in CHANCES]) <= 1e-9).all()


def test_many_small_samples_need_no_box_and_each_side_gets_half_of_delta():
    terms = [Term(two_point(k % 4, 4), 1.0, UNIT) for k in range(40)]
    low, high = limits([term.summary for term in terms], np.ones(40), UNIT, 0.05)
    above, below = (BetTest(each, math.log(0.025)) for each in (terms, [term.negated() for term in terms]))
    assert (low, high) == pytest.approx((above.limit(), -below.limit()))
    assert math.log(0.024) < above.log_p(low - 1e-9) <= math.log(0.025)


@pytest.mark.parametrize(("samples", "n"), [(300, 6), (60, 40)])
def test_many_small_samples_of_mostly_zeros_cost_a_bounded_factor(samples, n):
    arms = np.random.default_rng(0).binomial(n, 0.005, (2, samples))
    low, high = limits([two_point(k, n) for k in arms.ravel()], np.repeat([-1, 1], samples) / samples, UNIT, 0.05)
    pooled = tb.compare(*(two_point(each.sum(), samples * n) for each in arms), UNIT)
    assert high - low < 2.3 * pooled.width


def test_spare_bets_share_the_level_with_the_test_over_the_box():
    tests = sums.WeightedSum([Term(two_point(k % 2, 40), (-1) ** k, UNIT) for k in range(60)], math.log(0.05), "lower")
    test = tests.test(1)
    levels = [math.exp(part._log_alpha) for part, _ in test.parts]
    assert (len(levels), sum(levels) + math.exp(tests.log_box_misses)) == (2, pytest.approx(0.05))
    assert test.log_p(test.limit()) == pytest.approx(test.log_alpha, abs=0.05)


def test_columns_of_the_same_items_are_refused_where_their_errors_add_up():
    rng = np.random.default_rng(0)
    x = rng.random(300) < 0.5
    y = np.where(rng.random(300) < 0.5, x, rng.random(300) < 0.5)
    for samples, weights in [([x, y], [1, 1]), ([x, [0, 1], ~y], [1, 1, -1])]:
        with pytest.raises(tb.AssumptionViolated, match="row by row"):
            tb.weighted_mean(samples, weights, UNIT)
    for samples, weights in [([x, y], [1, -1]), ([x, rng.permutation(y)], [1, 1]), ([sorted(x), sorted(y)], [1, 1])]:
        assert tb.weighted_mean(samples, weights, UNIT).n == 600


def test_two_sides_share_delta_with_the_box():
    terms = [Term(two_point(5, 30), 1.0, UNIT), Term(two_point(9, 20), -1.0, UNIT)]
    log_edge, log_alpha = sums.WeightedSum(terms, math.log(0.05), "two-sided")._levels
    assert 4 * math.exp(log_edge) + 2 * math.exp(log_alpha) == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("sizes", "delta", "most"),
    [
        ([164, 378, 500, 800], 0.05, 1.18),
        ([164, 378, 500, 800], 2e-5, 1.18),
        (np.geomspace(100, 700, 57).astype(int), 0.05, 1.18),
        ([30] * 20, 0.05, 1.5),
        ([5] * 100, 0.05, 1.8),
        ([30, 800, 800, 800], 0.05, 1.4),
        ([1, 800, 800, 800], 0.05, 1),
    ],
)
def test_is_near_the_stratified_normal_interval(sizes, delta, most):
    sizes, means = np.array(sizes), np.linspace(0.35, 0.85, len(sizes))
    samples = [two_point(round(mean * n), n) for mean, n in zip(means, sizes, strict=True)]
    low, high = limits(samples, np.ones(len(sizes)), UNIT, delta)
    assert high - low < most * 2 * stats.norm.isf(delta / 2) * math.sqrt((means * (1 - means) / sizes).sum())


@every_tail
def test_every_size_gives_finite_limits_that_follow_the_signs_and_the_scale(tail):
    rng = np.random.default_rng(0)
    samples, weights = [mild(rng, n) for n in (1, 4, 200, 300)], np.array([0.01, -0.1, 1, -2])
    low, high = limits(samples, weights, tail, 0.05)
    assert -math.inf < low < sum(map(np.mean, map(np.multiply, samples, weights))) < high < math.inf
    assert limits(samples, -1e90 * weights, tail, 0.05) == pytest.approx((-1e90 * high, -1e90 * low))
    assert limits(samples[::-1], weights[::-1], tail, 0.05) == pytest.approx((low, high))


@pytest.mark.parametrize(("shift", "unit"), [(1e9, 1), (0, 1e-130), (0, 1e130)])
def test_the_origin_and_the_unit_do_not_matter(shift, unit):
    samples = list(np.random.default_rng(0).integers(0, 200, (3, 150)) / 256)
    moved = limits([shift + unit * x for x in samples], [1, 1, -2], tb.Bounded(shift, shift + unit), 0.05)
    assert np.array(moved) / unit == pytest.approx(limits(samples, [1, 1, -2], UNIT, 0.05), abs=1e-3)


@pytest.mark.parametrize("n", [300, 3000])
def test_the_edges_of_skewed_values_against_a_floor_are_near_their_own_limits(n):
    rng, tail = np.random.default_rng(0), tb.Bounded(0, 262)
    samples = list(map(tb.summarize, np.minimum((rng.random((8, n)) < 0.09) * rng.lognormal(3, 1, (8, n)), 262)))
    box, _ = Box.both_ways([Term(each, 1.0, tail) for each in samples], -8.0)
    for each, low, high in zip(samples, box.lows, box.highs, strict=True):
        own = tb.mean_interval(each, tail, 2 * math.exp(-8))
        assert 1 < low / (own.low - each.mean) < 1.3
        assert 1 < high / (own.high - each.mean) < 1.3


def test_a_radius_alone_bounds_a_sample_of_two():
    assert limits([[0, 0], [0] * 300], [5, 1], tb.BoundedNoise(1), 0.05)[0] > -5.1


def test_one_sample_is_the_interval_for_one_mean():
    x, other = np.random.default_rng(0).random((2, 50))
    own = tb.mean_interval(x, UNIT, side="upper")
    assert limits([x, other], [-2, 0], UNIT, 0.05, side="lower") == pytest.approx((-2 * own.high, 0))


def test_an_unknown_end_gives_no_limit_on_the_side_that_needs_it():
    samples, floor = list(np.random.default_rng(0).exponential(size=(3, 400))), tb.Bounded(0, math.inf)
    result = pickle.loads(pickle.dumps(tb.weighted_mean(samples, [1, 1, 1], floor)))
    assert (2.7 < result.low < 3, result.high) == (True, math.inf)
    assert result.ceilings.at(10).high == pytest.approx(limits(samples, [1, 1, 1], tb.Bounded(0, 10), 0.05)[1], 1e-3)
    assert limits(samples, [-1, -1, -1], floor, 0.05) == (-math.inf, -result.low)
    assert limits(samples, [1, 1, -1], floor, 0.05) == (-math.inf, math.inf)


def test_keys_match_samples_with_their_weights_and_assumptions():
    samples = {"x": [0, 1, None, 1], "y": tb.summarize([5, 30])}
    tails = {"y": tb.Capped(10, low=0), "x": UNIT}
    for weights in ({"y": 1, "x": 3}, pd.Series({"y": 1, "x": 3}), [3, 1]):
        result = tb.weighted_mean(samples, weights, tails, nan_policy="omit")
        assert (result.estimate, result.n, result.omitted, result.cuts[1].above) == (9.5, 5, 1, 1)
    assert "for sample 'x', every value lies between 0 and 1" in repr(result)


@pytest.mark.parametrize(
    ("samples", "weights", "message"),
    [
        ([], [], "one or more samples"),
        ([[0], []], [1, 1], "sample 1 has no values"),
        ([[0], [1]], [1], "one entry for each of the 2"),
        ([[0], [1]], "equal", "one entry for each of the 2"),
        ([[0], [1]], {3, 1}, "one entry for each of the 2"),
        ([[0], [1]], [0, 0], "Every weight is 0"),
        ([[0], [1]], [1, math.nan], "weight of sample 1 must be a number"),
        ({"a": [0]}, {"b": 1}, "nothing for sample 'a'"),
        ({"a": [0]}, {"a": 1, "b": 1}, "no such sample"),
        ([[0, 1]] * 2, [1, 1], "not independent"),
        ([[0], [2]], [1, 1], "sample 1: row 0"),
        ([[0], np.repeat([0, 1, 0, 1], 300)], [1, 1], "sample 1"),
    ],
)
def test_bad_input_is_named(samples, weights, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.weighted_mean(samples, weights, UNIT)


def test_weights_of_strata():
    sizes = {1: 10, 2: 30}
    assert stratum_weights("equal", sizes) == {1: 0.5, 2: 0.5}
    assert stratum_weights({"2": 1e308, 1: 1e308}, sizes) == {1: 0.5, 2: 0.5}
    wrong = {"no such stratum": {1: 1, 2: 1, 3: 1}, "no weight for": {1: 1}, "at least 0": {1: 1, 2: -1}, "'size'": "n"}
    for message, weights in wrong.items():
        with pytest.raises(tb.TailboundError, match=message):
            stratum_weights(weights, sizes)
