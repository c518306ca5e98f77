"""Laws that every method on data obeys, under every assumption."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tailbound as tb
from tailbound.inference.fixed.mean import _LOWER_LIMITS
from tests.laws import every_tail, mild


def monitored(x, tail, delta=0.05):
    monitor = tb.Monitor(tail, delta)
    monitor.update(x)
    return monitor.interval


def fixed(method):
    return lambda x, tail, delta=0.05: tb.mean_interval(x, tail, delta, method=method)


FIXED = {method: fixed(method) for method in _LOWER_LIMITS}
every_method = pytest.mark.parametrize("interval", [*FIXED.values(), monitored], ids=[*FIXED, "monitor"])
samples = st.builds(
    lambda seed, n: mild(np.random.default_rng(seed), n), st.integers(0, 999), st.sampled_from([3, 90, 400])
)
few = settings(max_examples=4)


@every_tail
@every_method
@few
@given(x=samples, factor=st.sampled_from([-1, 1e-12, -7.3, 1e12]))
def test_scale_and_reflection(tail, interval, x, factor):
    plain, scaled = interval(x, tail), interval(factor * x, tail.scaled(factor))
    expected = sorted([factor * plain.low, factor * plain.high])
    assert [scaled.low, scaled.high] == pytest.approx(expected, abs=1e-6 * scaled.width)


@every_tail
@every_method
@few
@given(x=samples, shift=st.floats(-1e4, 1e4))
def test_shift(tail, interval, x, shift):
    low, high = np.add(tail.support, shift)
    moved = tb.Bounded(low, high) if tail.kind == "bounded" else getattr(tail, "noise", tail).within(low, high)
    plain, shifted = interval(x, tail), interval(x + shift, moved)
    assert [shifted.low - shift, shifted.high - shift] == pytest.approx([plain.low, plain.high], abs=1e-5 * plain.width)


@every_tail
@every_method
@few
@given(x=samples)
def test_wider_with_smaller_delta_and_fewer_rows(tail, interval, x):
    usual, cautious = interval(x, tail), interval(x, tail, 1e-4)
    assert tail.support[0] <= cautious.low <= usual.low <= x.mean() <= usual.high <= cautious.high <= tail.support[1]
    assert interval(np.tile(x, 4), tail).width < usual.width


@every_tail
@pytest.mark.parametrize("method", FIXED)
@few
@given(x=samples)
def test_order_of_rows_and_summaries(tail, method, x):
    results = [
        FIXED[method](each, tail) for each in (x, np.sort(x), x[::-1], tb.summarize(x[1:]) + tb.summarize(x[:1]))
    ]
    assert len({(each.low, each.high) for each in results}) == 1


@every_tail
@pytest.mark.parametrize("paired", [False, True])
def test_swapping_the_samples_negates_a_comparison(tail, paired):
    rng = np.random.default_rng(0)
    a, b = mild(rng, 150), mild(rng, 150) + 0.1
    forward, backward = tb.compare(a, b, tail, paired=paired), tb.compare(b, a, tail, paired=paired)
    assert forward.low < b.mean() - a.mean() < forward.high
    assert [-backward.high, -backward.low] == pytest.approx([forward.low, forward.high], abs=0.01 * forward.width)
