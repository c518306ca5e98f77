import itertools
import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.weighted import changes
from tailbound.inference.weighted.proxy import ProxyRows, compare_paired_proxies, proxy_mean
from tailbound.inference.weighted.strata import compare_paired_strata, compare_strata, stratified_mean, terms_of
from tailbound.inference.weighted.sums import WeightedSum
from tests.laws import at_most

UNIT = tb.Bounded(0, 1)
BOTH, HALVES = (UNIT, UNIT), [0.5, 0.5]


def ones(count, n, sign=1):
    return tb.summarize([sign] * count + [0] * (n - count))


def misses(result, a, b):
    return not (result.low <= b - a <= result.high and result.relative.low <= (b - a) / abs(a) <= result.relative.high)


def paired(columns, tails=BOTH, delta=0.05, relative=False, **options):
    strata = [tuple(map(tb.summarize, (a, b, b - a))) for a, b in columns]
    return compare_paired_strata(strata, HALVES, tails, delta, columns=columns if relative else None, **options)


@pytest.mark.parametrize("scale", ["absolute", "relative"])
def test_both_scales_hold_at_once_by_enumeration(scale):
    # The second stratum is constant, which keeps the outcomes few.
    fixed, outcomes = tb.summarize([0.5] * 400), list(itertools.product(range(10), range(13)))
    results = [
        compare_strata([ones(i, 9), fixed], [ones(j, 12), fixed], [0.8, 0.2], BOTH, 0.4, scale=scale)
        for i, j in outcomes
    ]
    for p, q in itertools.product(np.linspace(0.01, 0.99, 15), repeat=2):
        mass = stats.binom.pmf(outcomes, [9, 12], [p, q]).prod(axis=1)
        assert mass @ [misses(each, 0.8 * p + 0.1, 0.8 * q + 0.1) for each in results] <= 0.4


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("ratio", [0.5, 0.97, 2.5])
def test_the_relative_limits_are_near_fiellers(sign, ratio):
    sizes, means = np.array([[18_000, 10_000], [2000, 10_000]]), np.outer([1, ratio], [0.1, 0.15])
    a, b = ([ones(round(p * n), n, sign) for p, n in zip(*arm, strict=True)] for arm in zip(means, sizes, strict=True))
    result = compare_strata(a, b, HALVES, (UNIT.scaled(sign),) * 2, 0.05, scale="relative")
    (mean_a, mean_b), (of_a, of_b) = means.mean(axis=1), (means * (1 - means) / sizes).sum(axis=1) / 4
    tested = 1 + sign * np.array([result.relative.low, result.relative.high])
    assert 1.96 < np.mean(np.abs(mean_b - tested * mean_a) / np.sqrt(of_b + tested**2 * of_a)) < 1.96 * 1.1
    assert result.relative.low < sign * (ratio - 1) < result.relative.high
    assert result.low < sign * (mean_b - mean_a) < result.high


@pytest.mark.parametrize("options", [{}, {"relative": True}, {"relative": True, "difference_tail": UNIT}])
def test_pairs_hold_both_scales_at_once(options):
    rng, runs, wrong = np.random.default_rng(0), 40, 0
    for _ in range(runs):
        draws = rng.random(200), rng.random(500)
        columns = [(1.0 * (u < p), 1.0 * (u < q)) for u, p, q in zip(draws, (0.2, 0.6), (0.5, 0.62), strict=True)]
        wrong += misses(paired(columns, delta=0.2, **options), 0.4, 0.56)
    assert wrong <= at_most(runs, 0.2)


def test_the_relative_scale_cancels_what_pairs_share():
    rng = np.random.default_rng(0)
    columns = [(a, 1.5 * a) for a in rng.random((2, 3000)) * 0.6]
    absolute, relative = paired(columns).relative, paired(columns, relative=True).relative
    assert relative.low < 0.5 < relative.high < relative.low + (absolute.high - absolute.low) / 3


@pytest.mark.parametrize("relative", [False, True])
def test_the_shares_of_delta_add_up(monkeypatch, relative):
    spent, at_ratios, limits_of_sum = [], set(), changes.limits_of_sum
    monkeypatch.setattr(changes, "limits_of_sum", lambda *given: spent.append(given[2]) or limits_of_sum(*given))
    a, b = terms_of([ones(30, 90)], [1], UNIT), terms_of([ones(50, 90)], [1], UNIT)

    def test_at(ratio, sign, log_delta):
        at_ratios.add(math.exp(log_delta))
        return WeightedSum([a[0]._replace(weight=-ratio), *b], log_delta, "lower").test(sign)

    changes.Contrast(a, b, [a[0].negated(), *b], BOTH).limits(0.05, "lower", test_at if relative else None)
    assert sum(spent) + sum(at_ratios) == pytest.approx(0.05)


def test_a_baseline_that_may_be_zero_leaves_the_change_open():
    tails = (tb.Bounded(-1, 1),) * 2
    for a, each in itertools.product([ones(0, 50), ones(1, 50)], [BOTH, tails]):
        result = compare_strata([a, a], [ones(40, 50)] * 2, HALVES, each, 0.05, scale="relative")
        assert result.verdict == "higher"
        assert result.relative.low > 1
        assert result.relative.high > 100


def test_a_stratified_mean_stays_in_its_range_and_says_what_it_assumes():
    result = stratified_mean([ones(20, 20) for _ in range(10)], [0.1] * 10, UNIT, 0.05)
    assert 0.9 < result.low < result.estimate == result.high == 1
    assert "200 rows in 10 strata" in repr(result)
    assert "those of each stratum share one mean" in repr(result)


def test_an_unknown_end_gives_ceilings():
    a, b, floor = [ones(100, 900), ones(90, 300)], [ones(200, 900), ones(150, 300)], tb.Bounded(0, math.inf)
    result, bounded = (compare_strata(a, b, HALVES, (tail, tail), 0.05) for tail in (floor, UNIT))
    assert (result.low, result.verdict, result.ceilings.rows[0]) == (
        -math.inf,
        "undecided",
        (1, bounded.low, bounded.high),
    )


def judged(rng, accuracy, mean=0.6, labelled=300, others=10_000):
    labels = 1.0 * (rng.random(labelled + others) < mean)
    proxies = np.where(rng.random(len(labels)) < accuracy, labels, 1 - labels)
    labels[labelled:] = np.nan
    return labels, proxies


@pytest.mark.parametrize(("accuracy", "least", "most"), [(0.85, 0.7, 0.8), (0.5, 1.1, 1.35)])
def test_a_good_judge_narrows_the_interval_and_a_useless_one_is_reported(accuracy, least, most):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(12):
        rows = ProxyRows.of(*judged(rng, accuracy))
        rows.check_random("the judge")
        result = proxy_mean(rows, UNIT, 0.05)
        ratios.append(result.width / tb.mean_interval(rows.labels, UNIT).width)
        assert rows.has_helped(result, UNIT) == (most < 1)
    assert least < np.mean(ratios) < most


def test_a_biased_judge_does_not_bias_the_result():
    rng, runs, wrong = np.random.default_rng(0), 60, np.zeros(2)
    for _ in range(runs):
        # The judge is unfair to b.
        (a, of_a), (b, of_b) = judged(rng, 0.9, 0.5, 60, 900), judged(rng, 0.6, 0.9, 60, 900)
        rows = ProxyRows.of(a, of_a), ProxyRows.of(b, of_b), ProxyRows.of(b - a, of_b - of_a)
        alone = proxy_mean(rows[1], UNIT, 0.1)
        wrong += not alone.low <= 0.9 <= alone.high, misses(compare_paired_proxies(*rows, BOTH, 0.1), 0.5, 0.9)
    assert wrong.max() <= at_most(runs, 0.1)


def test_with_every_label_the_mean_is_plain_and_with_none_it_is_refused():
    labels, proxies = judged(np.random.default_rng(0), 0.8)
    first, second = ProxyRows.of(labels[:300], proxies[:300]), ProxyRows.of(labels[300:], proxies[300:])
    assert proxy_mean(first, UNIT, 0.05).low == tb.mean_interval(labels[:300], UNIT).low
    with pytest.raises(tb.TailboundError, match="No row has a label"):
        proxy_mean(second, UNIT, 0.05)


def test_labels_where_the_judge_is_unsure_are_refused_although_the_means_agree():
    proxies = np.random.default_rng(0).random(5000)
    with pytest.raises(tb.AssumptionViolated, match="not a random subset"):
        ProxyRows.of(np.where(np.abs(proxies - 0.5) < 0.03, 1.0, np.nan), proxies).check_random("the judge")
