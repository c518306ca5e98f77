import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.pooled.clipping import RatioTails, ratio_clip
from tailbound.inference.comparison.pooled.limits import share_for_box
from tailbound.inference.comparison.ratio.empty_units import without_empty_units
from tailbound.inference.comparison.ratio.intervals import compare_ratios, ratio_interval
from tailbound.inference.comparison.ratio.sample import checked_sample
from tests.inference.test_pooled import both_scales, misses
from tests.laws import race, worst_two_point

TAILS = tb.SubWeibull(gamma=1, sigma=2.5), tb.SubWeibull(gamma=1, sigma=1.5)


def orders(rng, n, rate=2):
    d = 1.0 + rng.poisson(rate, n)
    return rng.gamma(d), d


def variance(n, d):
    return np.var(n - n.mean() / d.mean() * d) / len(n) / d.mean() ** 2


def exact_terms(n, d, r, tails, rows, log_alpha):
    """The coefficients and the depth, written from the proof."""
    level, bias = (base + r * (down if r < 0 else up) for base, down, up in ratio_clip(tails, rows, log_alpha))
    return np.maximum(n - r * d, -level) - bias, level + bias


def test_a_denominator_of_one_gives_clopper_pearson():
    result = ratio_interval(np.arange(200) < 30, np.ones(200), tb.Bounded(0, 1), tb.Bounded(1 - 1e-9, 1))
    assert 0 <= stats.beta.ppf(0.025, 30, 171) - result.low < 5e-4
    assert 0 <= result.high - stats.beta.isf(0.025, 31, 170) < 5e-4


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("size", [14, 150])
def test_every_ratio_below_the_limit_is_rejected(sign, size):
    n, d = orders(np.random.default_rng(0), size)
    result = ratio_interval(sign * n, d, *TAILS, side="lower")
    found = []
    for r in result.low - np.array([0, 0.1, 1, 10, 1e4]):
        terms, depth = exact_terms(sign * n, d, r, RatioTails(*TAILS), size, math.log(0.05))
        found.append(race(np.append(terms, -depth)))
    assert 0.04 < found[0] == max(found) <= 0.05


def test_a_denominator_that_may_have_mean_zero_gives_no_limit():
    result = ratio_interval(np.full(40, 50.0), np.full(40, 0.01), TAILS[0].within(low=0), TAILS[1])
    assert result.high == math.inf
    assert result.low > 10


@both_scales
def test_the_limit_is_where_the_exact_pooled_p_value_reaches_its_share_of_delta(scale):
    rng, tails = np.random.default_rng(1), RatioTails(tb.Bounded(0, 6), tb.Bounded(1, 6))
    d_a, d_b = rng.integers(1, 4, 70), rng.integers(3, 7, 50)
    a, b = (1.0 * rng.binomial(d_a, 0.5), d_a), (1.0 * rng.binomial(d_b, 0.6), d_b)
    result, share = compare_ratios(a, b, *tails[:2], scale=scale), 3 * share_for_box(70, 50)
    alpha, edge = 0.025 * (1 - share), 0.05 * share / 8
    box_a, box_b = (checked_sample(x, tails, "", 1e-6).ratio.box(math.log(edge)) for x in (a, b))
    change = tb.compare(d_a, d_b, tails.denominator, 4 * edge, scale="relative").relative
    ratio, offset = (1, result.low) if scale == "absolute" else (1 + result.relative.low, 0)
    found = []
    for r_b in np.linspace(max(box_b[0], ratio * box_a[0] + offset), min(box_b[1], ratio * box_a[1] + offset), 7):
        of_b = exact_terms(*b, r_b, tails, 50, math.log(alpha))
        of_a = exact_terms(-a[0], d_a, (offset - r_b) / ratio, tails.negated(), 70, math.log(alpha))
        for weight in ratio * 50 / 70 * np.linspace(1 + change.low, 1 + change.high, 4):
            found.append(race(np.concatenate([of_b[0], weight * of_a[0], [-max(of_b[1], weight * of_a[1])]])))
    assert 0.8 * alpha < max(found) <= alpha


@both_scales
def test_exact_coverage_with_denominators_that_differ_between_the_groups(scale):
    units_a, units_b, sizes, delta = np.array([[0, 1], [2, 2]]), np.array([[0, 8], [5, 5]]), (7, 5), 0.5
    tails = (tb.Bounded(0, 2), tb.Bounded(0, 5)), (tb.Bounded(1, 2), tb.Bounded(5, 8))
    results = [
        compare_ratios(
            tuple(units_a.repeat([sizes[0] - i, i], axis=0).T),
            tuple(units_b.repeat([sizes[1] - j, j], axis=0).T),
            *tails,
            delta,
            side="lower",
            scale=scale,
        )
        for i, j in np.ndindex(sizes[0] + 1, sizes[1] + 1)
    ]
    worst = 0
    for p, q in np.random.default_rng(0).random((300, 2)):
        a, b = (np.divide(*([1 - chance, chance] @ units)) for chance, units in ((p, units_a), (q, units_b)))
        chances = np.outer(*(stats.binom.pmf(range(n + 1), n, chance) for n, chance in zip(sizes, (p, q), strict=True)))
        worst = max(worst, chances.ravel() @ [misses(each, a, b) for each in results])
    assert delta / 8 < worst <= delta


def test_exact_coverage_where_a_rare_unit_has_a_low_numerator_and_a_high_denominator():
    n, chance, delta, tail = 300, 0.004, 0.3, tb.SubWeibull(gamma=0.5, sigma=1)
    numerators, denominators = (np.array(worst_two_point("subweibull", chance, sign)) for sign in (-1, 1))

    def sample(k, mean_n, mean_d):
        return (mean_n + numerators).repeat([k, n - k]), (mean_d + denominators).repeat([k, n - k])

    chances = stats.binom.pmf(range(7), n, chance)
    alone = [ratio_interval(*sample(k, 20, 10), tail, tail, delta, side="lower") for k in range(7)]
    assert chances @ [each.low <= 2 for each in alone] >= 1 - delta
    # Without the rare unit, which is so three times in ten, half the distance to the limit would not do.
    assert (alone[0].low + alone[0].estimate) / 2 > 2
    steady = np.full(n, 80.0), np.full(n, 40.0)
    both = [compare_ratios(steady, sample(k, 20, 10), tail, tail, delta, side="lower") for k in range(7)]
    assert chances @ [not misses(each, 2, 2) for each in both] >= 1 - delta


@both_scales
def test_width_beside_the_delta_method(scale):
    rng = np.random.default_rng(0)
    a, b = orders(rng, 10_000), orders(rng, 10_000)
    result = compare_ratios(a, b, *TAILS, scale=scale)
    assert 1 < result.width / (2 * 1.96 * math.sqrt(variance(*a) + variance(*b))) < 1.22
    assert (result.estimate_a, result.n_b) == (pytest.approx(a[0].sum() / a[1].sum()), 10_000)


def test_a_residual_tail_narrows_and_is_held_against_the_true_ratio():
    rng = np.random.default_rng(0)
    d = rng.integers(1, 50, 500)
    n, tails = 2 * d + rng.choice([-1, 1], 500), (tb.Bounded(0, 100), tb.Bounded(1, 50))
    tight = ratio_interval(n, d, *tails, residual_tail=tb.Bounded(-1, 1).as_estimate())
    assert tight.low < 2 < tight.high
    assert tight.width < ratio_interval(n, d, *tails).width / 3
    assert "estimated, not guaranteed" in tight.statement()
    with pytest.raises(tb.AssumptionViolated, match="less the ratio"):
        ratio_interval(n, d, *tails, residual_tail=tb.BoundedNoise(0.3))


@pytest.mark.parametrize(
    ("n", "d", "message"),
    [
        ([1, 2], [1], "equally long"),
        ([], [], "no values"),
        ([1, 2], [0, 0], "no ratio"),
        ([1, 2], [2, -1], "row 1 .* cannot be negative"),
        ([1, math.nan], [1, 1], "numerator: row 1"),
    ],
)
def test_bad_columns_are_refused(n, d, message):
    with pytest.raises(tb.TailboundError, match=message):
        ratio_interval(n, d, *TAILS)


def test_few_units_get_each_groups_own_limits_at_half_of_delta():
    rng = np.random.default_rng(0)
    a, b = orders(rng, 15), orders(rng, 500)
    of_a, of_b = (ratio_interval(*each, *TAILS, 0.025) for each in (a, b))
    result = compare_ratios(a, b, *TAILS)
    assert (result.low, result.high) == pytest.approx((of_b.low - of_a.high, of_b.high - of_a.low))
    assert math.isfinite(result.width)


def test_leaving_out_empty_units_keeps_the_coverage():
    """Enumerates the counts of two kinds of buyer among 60 units, of which most are empty."""
    chances, kinds = (0.85, 0.13, 0.02), np.array([[0, 0], [1, 1], [10, 2]], dtype=float)
    ratio, right = np.divide(*(chances @ kinds)), 0.0
    for small, large in np.ndindex(20, 7):
        counts = (60 - small - large, small, large)
        n, d = without_empty_units(*kinds.repeat(counts, axis=0).T)
        assert len(n) == small + large
        result = ratio_interval(n, d, tb.Bounded(0, 10), tb.Bounded(0, 2), 0.2) if len(n) else None
        if result is None or result.low <= ratio <= result.high:
            right += stats.multinomial.pmf(counts, 60, chances)
    assert right >= 0.8
