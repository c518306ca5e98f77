"""Fitting an assumption and planning a sample."""

import json

import numpy as np
import pytest

import tailbound as tb
from tests.laws import at_most, every_tail, t_width

UNIT = tb.Bounded(0, 1)


def test_a_fit_covers_its_sample_and_is_never_a_guarantee():
    x = np.random.default_rng(0).lognormal(size=1000)
    report = tb.tail_report(x, low=0)
    assert np.all(report.observed <= report.allowed)
    assert report.observed == pytest.approx([np.mean(np.abs(x - x.mean()) >= t * (1 - 1e-9)) for t in report.distances])
    assert report.flags.endswith("estimated=true --low 0")
    result = tb.mean_interval(x, tb.fit_tail(x))
    assert not result.guaranteed
    assert result.width < 1.6 * t_width(x)


@pytest.mark.parametrize("share", [1, 0.02])
def test_fitted_intervals_are_rarely_wrong_on_heavy_data(share):
    rng, runs, wrong, student_wrong = np.random.default_rng(1), 300, 0, 0
    truth = share * np.exp(1.5**2 / 2)
    for _ in range(runs):
        x = rng.lognormal(0, 1.5, 100) * (rng.random(100) < share)
        student_wrong += abs(x.mean() - truth) > t_width(x) / 2
        try:
            result = tb.mean_interval(x, tb.fit_tail(x))
        except tb.TailboundError:
            continue
        wrong += not result.low <= truth <= result.high
    assert wrong <= at_most(runs, 0.05) < student_wrong


@pytest.mark.parametrize(
    ("x", "message"),
    [(range(10), "at least 30 rows"), ([3] * 99, "no spread"), ([0] * 995 + [9] * 5, "about 5 values")],
)
def test_a_fit_refuses_too_little_tail(x, message):
    with pytest.raises(tb.TailboundError, match=f"(?s){message}.*Collect more rows"):
        tb.fit_tail(x)


def test_hoeffdings_sample_size_never_falls_with_delta():
    sizes = [tb.sample_size(UNIT, 0.02, delta, method="hoeffding") for delta in (0.1, 0.05, 1e-3, 1e-300)]
    assert sizes == [np.ceil(np.log(2 / delta) / (2 * 0.02**2)) for delta in (0.1, 0.05, 1e-3, 1e-300)]
    assert sizes[1] == 4612


@every_tail
def test_the_planned_size_is_the_first_that_reaches_the_margin(tail):
    n = tb.sample_size(tail, 0.1)
    assert tb.mean_of(tail, n).radius() <= 0.1 < tb.mean_of(tail, n - 1).radius()


def test_a_pilot_gives_an_expectation_that_comes_true():
    tail, rng = tb.SubWeibull(gamma=1, sigma=2), np.random.default_rng(2)
    n = tb.sample_size(tail, 0.05, sd=1)
    assert "expected" in repr(n)
    assert str(n) == json.dumps(n) == str(int(n))
    assert not tb.plan(tail, 0.05, sd=1).guaranteed
    assert np.mean([tb.mean_interval(rng.exponential(size=n), tail).width / 2 for _ in range(20)]) == pytest.approx(
        0.05, rel=0.03
    )


def test_a_hopeless_margin_is_refused():
    with pytest.raises(tb.TailboundError, match="more than 1e"):
        tb.sample_size(UNIT, 1e-12)


def test_a_pilot_at_the_sure_bound_gets_no_windfall():
    assert tb.sample_size(tb.BoundedNoise(1), 0.2, sd=0.9) > (1.96 * 0.9 / 0.2) ** 2
