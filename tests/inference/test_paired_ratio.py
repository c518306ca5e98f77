"""Two ratios on the same units."""

import numpy as np
import pytest

import tailbound as tb
from tailbound.inference.comparison.paired.ratios import compare_paired_ratios
from tailbound.inference.comparison.ratio.intervals import ratio_interval

TAIL, LENGTH = tb.Bounded(0, 10), tb.Bounded(1, 10)


def compared(old, new, lengths, delta=0.05, **options):
    return compare_paired_ratios((old, lengths), (new, lengths), (TAIL, TAIL), LENGTH, delta, **options)


@pytest.mark.parametrize(("scale", "share"), [("absolute", 0.9), ("relative", 0.1)])
def test_the_two_scales_share_delta(scale, share):
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 11, 300)
    old, new = rng.binomial(lengths, [[0.3], [0.5]]).astype(float)
    result = compared(old, new, lengths.astype(float), scale=scale)
    difference = ratio_interval(new - old, lengths, tb.Bounded(-10, 10), LENGTH, 0.05 * share)
    change = tb.compare(old, new, TAIL, 0.05 * (1 - share), paired=True, scale="relative").relative
    assert (result.low, result.high) == pytest.approx((difference.low, difference.high), rel=1e-3)
    assert (result.relative.low, result.relative.high) == pytest.approx((change.low, change.high))
    assert result.estimate == pytest.approx(result.estimate_b - result.estimate_a)


def test_it_covers_when_a_rare_long_unit_reverses_the_change():
    # One unit in 30 is long and loses all; the rest gain a little. At a miss rate of 0.2, 14 misses in 30 have a
    # chance of 1e-3. An interval that trusted the sample would miss in the 60% of samples with no long unit.
    rng, rare = np.random.default_rng(0), 1 / 30
    mean_old, mean_new, mean_length = 0.5 + rare * 9.5, (1 - rare) * 0.6, 1 + rare * 9
    misses = 0
    for _ in range(30):
        is_long = rng.random(15) < rare
        result = compared(*(np.where(is_long, *ends) for ends in ((10, 0.5), (0, 0.6), (10, 1.0))), delta=0.2)
        misses += not (
            result.low <= (mean_new - mean_old) / mean_length <= result.high
            and result.relative.low <= mean_new / mean_old - 1 <= result.relative.high
        )
    assert misses < 14


def test_pairs_with_two_denominators_are_refused():
    table = {"model": list("aabb"), "id": [1, 2, 1, 2], "nats": [1, 2, 3, 4], "tokens": [5, 6, 5, 7]}
    with pytest.raises(tb.TailboundError, match="1 of the 2 pairs have two"):
        tb.analyze(
            table, tb.Ratio("nats", "tokens", TAIL, denominator_tail=LENGTH), by="model", baseline="a", pair_on="id"
        )
