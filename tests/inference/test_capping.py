"""Caps, in the array functions and the monitors."""

import json

import numpy as np
import pytest

import tailbound as tb

CAP, RANGE = tb.Capped(50, low=0), tb.Bounded(0, 50)
A, B = np.random.default_rng(0).lognormal(3, 1, (2, 600))


def cut_of(x):
    return int((x > 50).sum()), pytest.approx(1 - np.minimum(x, 50).sum() / x.sum())


def cuts(result):
    return [(cut.above, cut.share) for cut in result.cuts]


def limits(result):
    return result.estimate, result.low, result.high


@pytest.mark.parametrize("options", [{}, {"drift": True}, {"method": "betting"}])
def test_a_capped_mean_is_that_of_the_capped_values(options):
    result = tb.mean_interval(A, CAP, **options)
    assert limits(result) == limits(tb.mean_interval(np.minimum(A, 50), RANGE, **options))
    assert result.guaranteed
    assert cuts(result) == [cut_of(A)]
    assert "capped at 50" in result.statement()
    assert result.to_dict()["cuts"][0]["above"] == (A > 50).sum()


@pytest.mark.parametrize("options", [{}, {"paired": True}, {"paired": True, "scale": "relative"}])
def test_a_capped_comparison_gives_each_groups_cut(options):
    result = tb.compare(A, B, CAP, **options)
    assert limits(result) == limits(tb.compare(np.minimum(A, 50), np.minimum(B, 50), RANGE, **options))
    assert cuts(result) == [cut_of(A), cut_of(B)]


def test_a_summary_is_capped_exactly_or_refused():
    result = tb.mean_interval(tb.summarize(A), CAP)
    assert limits(result) == pytest.approx(limits(tb.mean_interval(A, CAP)))
    assert cuts(result) == [cut_of(A)]
    pooled = tb.summarize(np.linspace(0, 100, 100_000))
    with pytest.raises(tb.TailboundError, match="cannot be capped exactly"):
        tb.mean_interval(pooled, tb.Capped(50.03, low=0))


def test_a_cap_hides_no_bad_value():
    for bad, message in ((np.inf, "must be finite"), (np.nan, "missing"), (-1, "below the stated floor")):
        with pytest.raises(tb.TailboundError, match=message):
            tb.mean_interval([1, 90, bad], CAP)
    assert cuts(tb.mean_interval([10, 90, None], CAP, nan_policy="omit")) == [(1, 0.4)]


def test_a_quantile_is_of_the_historys_values_above_the_floor():
    assert tb.Capped(q=0.9, low=0, history=[0] * 1000 + list(range(1, 101))) == tb.Capped(90, low=0)
    with pytest.raises(tb.TailboundError, match="only analyze reads"):
        tb.mean_interval(A, tb.Capped(q=0.9, low=0, history="earlier.csv"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cap": 5}, "needs a floor"),
        ({"cap": 0, "low": 0}, "above low"),
        ({"q": 0.99, "low": 0}, "needs a history"),
        ({"cap": 5, "q": 0.99, "low": 0}, "not both"),
        ({"q": 0.99, "low": 0, "history": [0, 0]}, "no value above the floor"),
    ],
)
def test_a_cap_that_cannot_be_guaranteed_is_refused(options, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.Capped(**options)


def test_sequences_take_a_cap():
    path = tb.mean_sequence(A, CAP)
    assert np.array_equal(path.high, tb.mean_sequence(np.minimum(A, 50), RANGE).high)
    assert cuts(path) == [cut_of(A)]
    result = tb.estimate_mean(lambda count: np.full(count, 80.0), CAP, 5)
    assert result.estimate == 50
    assert result.cuts[0].above == result.n


def feed_one(monitor, a, b):
    monitor.update(a)
    return monitor.interval


def feed_two(monitor, a, b):
    monitor.update(a=a, b=b)
    return monitor.interval


def feed_labelled(monitor, a, b):
    if np.ndim(a):
        monitor.update(np.column_stack([a, b]).ravel(), ["a", "b"] * len(a))
    else:
        monitor.update(a, "a")
        monitor.update(b, "b")
    return monitor.comparisons["b"]


@pytest.mark.parametrize(
    ("make", "feed"),
    [
        (tb.Monitor, feed_one),
        (lambda tail: tb.Monitor(tail, horizon=400), feed_one),
        (lambda tail: tb.Monitor(tail, drift=True), feed_one),
        (lambda tail: tb.Monitor(tail, population=1000), feed_one),
        (lambda tail: tb.ComparisonMonitor(tail, horizon=800), feed_two),
        (lambda tail: tb.ComparisonMonitor(tail, split={"a": 1, "b": 1}), feed_two),
        (lambda tail: tb.ExperimentMonitor(tail, {"a": 1, "b": 1}), feed_labelled),
    ],
)
def test_a_monitor_caps_counts_and_is_saved_whole(make, feed, tmp_path):
    capped, plain, path = make(CAP), make(RANGE), tmp_path / "state.json"
    for rows in (*range(12), slice(12, 300), slice(300, None)):
        a, b = (x[rows].tolist() for x in (A, B))
        result, expected = feed(capped, a, b), feed(plain, np.minimum(a, 50).tolist(), np.minimum(b, 50).tolist())
        with pytest.raises(tb.TailboundError, match="floor"):
            feed(capped, [900.0, -1.0], [900.0, 1.0])
        tb.save(capped, path)
        capped = tb.load(path)
    assert limits(result) == pytest.approx(limits(expected))
    assert cuts(result) == [cut_of(A), cut_of(B)][: len(result.cuts)] != []
    # A release that knows no caps refuses this kind of assumption, and so cannot overlook it.
    assert '"kind": "capped"' in json.dumps(capped.to_state())
