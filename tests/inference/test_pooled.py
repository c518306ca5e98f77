import itertools
import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import tailbound as tb
from tailbound.inference.comparison.pooled.clipping import mean_clips
from tailbound.inference.comparison.pooled.limits import share_for_box
from tailbound.inference.comparison.pooled.region import Boundary, least_over
from tests.laws import race, worst_two_point

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)
both_scales = pytest.mark.parametrize("scale", ["absolute", "relative"])


def misses(result, a, b):
    return not (result.low <= b - a <= result.high and result.relative.low <= (b - a) / abs(a) <= result.relative.high)


def exact_p(a, b, m_a, m_b, weight, clips):
    """The pooled p-value, written from the proof."""
    terms, depths = [], []
    for x, m, w, (clipping, floor) in ((b, m_b, 1 / len(b), clips[0]), (-a, -m_a, weight / len(a), clips[1])):
        level, bias = (m - floor, 0) if m - floor <= clipping.reach else clipping[:2]
        terms.append(w * (np.maximum(x - m, -level) - bias))
        depths.append(w * (level + bias))
    return race(np.concatenate([*terms, [-max(depths)]]))


def cases():
    rng = np.random.default_rng(0)
    return {
        "coins": (1.0 * (rng.random(15) < 0.5), 1.0 * (rng.random(40) < 0.7), UNIT),
        "clipped": (3 + rng.exponential(size=40), 3 + rng.exponential(size=50), EXPONENTIAL),
        "floor in reach": (*rng.exponential(size=(2, 20)), tb.SubWeibull(gamma=0.5, sigma=0.2).within(low=0)),
        "negative rows": (*rng.uniform(-0.6, 2, (2, 60)), tb.Bounded(-0.6, 2)),
    }


@both_scales
@pytest.mark.parametrize("delta", [0.05, 0.4])
@pytest.mark.parametrize("case", cases())
def test_the_limit_is_where_the_exact_p_value_reaches_its_share_of_delta(case, delta, scale):
    a, b, tail = cases()[case]
    share = share_for_box(len(a), len(b))
    alpha = delta / 2 * (1 - share)
    clips = mean_clips((tail, tail.mirrored), (len(b), len(a)), math.log(alpha))
    box_a, box_b = (tb.mean_interval(x, tail, delta * share / 2) for x in (a, b))
    result = tb.compare(a, b, tail, delta, scale=scale)
    ratio, offset = (1, result.low) if scale == "absolute" else (1 + result.relative.low, 0)
    line = np.linspace(max(box_b.low, ratio * box_a.low + offset), min(box_b.high, ratio * box_a.high + offset), 15)
    highest = max(exact_p(a, b, (m_b - offset) / ratio, m_b, ratio, clips) for m_b in line)
    is_far = scale == "absolute" and tail.support[0] >= 0 and result.low > max(box_a.low, 0) / 2
    assert (0.4 if is_far else 0.85) * alpha < highest <= alpha


def test_the_edges_of_the_box_take_their_share_of_delta():
    a, b = np.arange(300) < 90, np.arange(300) < 200
    result = tb.compare(a, b, UNIT)
    # The least relative change is the least difference over a's upper limit.
    edge = stats.beta.sf(result.low / result.relative.low, 91, 210)
    assert 0.6 < edge / (0.05 * share_for_box(300, 300) / 4) <= 1


def survives(a, b, m_a, m_b, low, delta):
    """The rule for a pair of means on the absolute scale, written from the proof, for rows that are `low` or 1."""
    tail, share = tb.Bounded(low, 1), share_for_box(len(a), len(b))
    alpha, reach = delta / 2 * (1 - share), 8 * (1 - low) / 2 / math.sqrt(len(a))

    def p_values(x, m):
        ones, chance = (x == 1).sum(), (m - low) / (1 - low)
        return special.bdtrc(ones - 1, len(x), chance), special.bdtr(ones, len(x), chance)

    far = np.sign(m_b - m_a) if abs(m_b - m_a) > abs(m_a) / 2 and abs(m_a) < reach and low >= 0 else 0
    closer = p_values(a, m_a)[0] > alpha / 2
    if min(*p_values(a, m_a), *p_values(b, m_b)) <= delta * share / 4 or (far and not closer):
        return False
    return all(
        exact_p(s * a, s * b, s * m_a, s * m_b, 1, mean_clips((tail.scaled(s), tail.scaled(-s)), (len(b), len(a)), -3))
        > (alpha / 2 if far == s else alpha)
        for s in (1, -1)
    )


@pytest.mark.parametrize(
    ("ones_a", "ones_b", "low", "delta"),
    [
        (5, 6, 0, 0.05),
        (11, 6, 0, 0.05),
        (3, 17, 0, 0.05),
        (16, 3, 0, 0.3),
        (4, 17, -1, 0.05),
        (15, 2, -1, 0.6),
    ],
)
def test_the_limits_are_those_of_the_pairs_that_survive_with_far_changes(ones_a, ones_b, low, delta):
    a, b = (np.where(np.arange(20) < ones, 1.0, low) for ones in (ones_a, ones_b))
    result = tb.compare(a, b, tb.Bounded(low, 1), delta)
    grid = low + (1 - low) * np.linspace(0.004, 0.995, 300)
    for limit in (result, result.relative):
        for sign, end in ((1, limit.low), (-1, limit.high)):
            if math.isfinite(end):
                # Along the limit's own line, and a little inside it.
                unit = 1 if limit is result else np.abs(grid)
                beyond, within = (grid + (end + sign * step) * unit for step in (0, 0.03 + 0.15 * abs(end)))
                found = [
                    any(low < y < 1 and survives(a, b, x, y, low, delta) for x, y in zip(grid, ys, strict=True))
                    for ys in (beyond, within)
                ]
                assert found == [False, True], (limit, sign)


def test_a_far_change_divides_by_a_closer_limit_of_the_baseline():
    result = tb.compare(np.arange(500) < 10, np.arange(500) < 12, UNIT)
    edge = stats.beta.cdf(result.high / result.relative.high, 10, 491)
    assert 0.7 < edge / (0.025 * (1 - share_for_box(500, 500)) / 2) <= 1


def enumerated(values, n):
    counts = [each for each in np.ndindex(*[n + 1] * len(values)) if sum(each) == n]
    return counts, [tb.summarize(np.repeat(values, each)) for each in counts]


@both_scales
@pytest.mark.parametrize(
    ("values_a", "n_a", "values_b", "n_b", "delta", "side"),
    [
        ([0, 1], 7, [0, 1], 7, 0.05, "lower"),
        ([0, 1], 3, [0, 1], 14, 0.5, "two-sided"),
        ([0, 0.3, 1], 4, [0, 1], 6, 0.3, "upper"),
        ([-1, 1], 6, [-1, 0.2, 1], 3, 0.7, "lower"),
    ],
)
def test_exact_coverage_of_both_scales_at_once(values_a, n_a, values_b, n_b, delta, side, scale):
    (counts_a, samples_a), (counts_b, samples_b) = enumerated(values_a, n_a), enumerated(values_b, n_b)
    tail, rng, worst = tb.Bounded(min(values_a), 1), np.random.default_rng(0), 0
    results = [tb.compare(a, b, tail, delta, side=side, scale=scale) for a in samples_a for b in samples_b]
    for _ in range(200):
        p, q = (rng.dirichlet(np.full(len(values), 0.7)) for values in (values_a, values_b))
        chances = np.outer(stats.multinomial.pmf(counts_a, n_a, p), stats.multinomial.pmf(counts_b, n_b, q))
        worst = max(worst, chances.ravel() @ [misses(each, p @ values_a, q @ values_b) for each in results])
    assert delta / 4 < worst <= delta


@both_scales
@pytest.mark.parametrize("name", ["subweibull", "finitevariance", "twosided"])
def test_exact_coverage_where_a_far_value_is_usually_unseen(name, scale):
    tail = {"subweibull": tb.SubWeibull(gamma=0.5, sigma=1), "finitevariance": tb.FiniteVariance(1)}.get(name)
    tail = tail or tb.TwoSided(below=1, below_scale=0.01, above=0.6, above_scale=0.8)
    sizes, delta = (40, 90), 0.2
    laws = [np.array(worst_two_point(name, 1.2 / n, sign)) + 30 for n, sign in zip(sizes, (-1, 1), strict=True)]
    missed = narrower = 0
    for counts in itertools.product(range(5), repeat=2):
        a, b = (law.repeat([k, n - k]) for law, k, n in zip(laws, counts, sizes, strict=True))
        result, chance = (
            tb.compare(a, b, tail, delta, side="upper", scale=scale),
            stats.binom.pmf(counts, sizes, 1.2 / np.array(sizes)).prod(),
        )
        missed += chance * misses(result, 30, 30)
        narrower += chance * (result.estimate + (result.high - result.estimate) / 8 < 0)
    unlisted = 1 - stats.binom.cdf(4, sizes, 1.2 / np.array(sizes)).prod()
    assert missed + unlisted <= delta
    assert narrower > 0.08


def test_each_scale_is_narrowest_on_itself_and_near_its_asymptotic_method():
    a, b = np.random.default_rng(0).exponential([[1], [2]], (2, 10_000))
    tails = EXPONENTIAL, EXPONENTIAL.scaled(2)
    absolute, relative = (tb.compare(a, b, tails, scale=scale) for scale in ("absolute", "relative"))
    fieller = 2 * 1.96 * 2 * math.sqrt(2 / 10_000)
    assert absolute.width < relative.width
    assert fieller < relative.relative.high - relative.relative.low < 1.08 * fieller
    assert absolute.relative.high - absolute.relative.low > 1.2 * fieller


@both_scales
def test_negating_both_samples_mirrors_the_result(scale):
    a, b, tail = cases()["floor in reach"]
    result, mirrored = tb.compare(a, b, tail, scale=scale), tb.compare(-a, -b, tail.mirrored, scale=scale)
    assert (result.low, result.relative.low) == pytest.approx((-mirrored.high, -mirrored.relative.high), rel=1e-3)


@both_scales
@pytest.mark.parametrize("unit", [1e-130, 1e130])
def test_units_do_not_matter(unit, scale):
    a, b, tail = cases()["clipped"]
    result, scaled = tb.compare(a, b, tail, scale=scale), tb.compare(a * unit, b * unit, tail.scaled(unit), scale=scale)
    assert (scaled.low / unit, scaled.relative.high) == pytest.approx((result.low, result.relative.high), rel=1e-3)


def test_a_baseline_without_successes_still_gives_a_least_ratio():
    result = tb.compare(np.zeros(1000), np.arange(1000) < 50, UNIT, scale="relative")
    assert 8 < result.relative.low < 14
    assert result.relative.high == math.inf


def test_a_variant_that_is_surely_zero_has_fallen_by_everything():
    a = np.random.default_rng(0).exponential(size=45)
    result = tb.compare(a, np.zeros(100), (EXPONENTIAL.within(low=0), tb.BoundedNoise(0)), scale="relative")
    assert (result.relative.low, result.relative.high) == pytest.approx((-1, -1))


def test_sure_limits_are_kept_where_they_exclude_the_sample_mean():
    x = np.repeat([-0.99, 0.99], [28, 34])
    assert tb.compare(x, x, tb.BoundedNoise(1)).width <= 0.0401


def test_the_corners_of_a_region_bound_all_of_it():
    rng = np.random.default_rng(0)
    for _ in range(200):
        (a_range, b_range), offset = np.sort(rng.integers(-3, 4, (2, 2)) + np.array([0, 0.5])), rng.uniform(-2, 1)
        boundary = Boundary(offset=offset) if rng.random() < 0.5 else Boundary(rng.uniform(0.1, 3), 0.0)
        a, b = np.meshgrid(np.linspace(*a_range, 301), np.linspace(*b_range, 301))
        kept = (b >= boundary.ratio * a + boundary.offset) & (a != 0)
        if kept.sum() > 1000:
            least = least_over(tuple(a_range), tuple(b_range), lambda *signs, boundary=boundary: boundary)
            differences = (b - a)[kept]
            assert 0 <= differences.min() - least.difference < 0.1
            assert least.change <= (differences / np.abs(a[kept])).min()


def test_few_rows_combine_two_p_values():
    # By symmetry, the last pair to survive has the score r²/2 on each side.
    r = optimize.brentq(lambda r: stats.chi2.sf(r * r, 1) / 2 + stats.chi2.sf(r * r, 2) / 4 - 0.025, 1, 5)
    edge = tb.mean_interval([0.0], tb.SubGaussian(1), 2 * stats.norm.sf(r / math.sqrt(2))).high
    result = tb.compare([0.0], [0.0], tb.SubGaussian(1))
    assert 1 <= result.high / (2 * edge) < 1.02
