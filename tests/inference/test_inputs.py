"""Awkward inputs for one mean."""

import dataclasses
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailbound as tb
from tests.laws import every_tail

UNIT, WIDE = tb.Bounded(0, 1), tb.SubGaussian(1)


@every_tail
@pytest.mark.parametrize("n", [1, 12])
def test_constant_data_get_a_finite_interval_of_positive_width(tail, n):
    result = tb.mean_interval([2.0] * n, tail)
    assert -np.inf < result.low < 2 < result.high < np.inf


@pytest.mark.parametrize(
    "x",
    [
        [1, 1, np.nan],
        [1, 1, None],
        np.ma.array([1, 1, 0], mask=[0, 0, 1]),
        pd.Series([1, 1, None], dtype="Int64"),
        pd.Series([True, True, None], dtype="boolean"),
        pl.Series([1, 1, None]),
        pa.array([1, 1, None]),
    ],
)
def test_missing_values_are_named_or_counted(x):
    with pytest.raises(tb.TailboundError, match=r"row 2 .* is missing"):
        tb.mean_interval(x, UNIT)
    result = tb.mean_interval(x, UNIT, nan_policy="omit")
    assert (result.n, result.omitted, result.estimate) == (2, 1, 1)
    assert "1 missing dropped" in str(result)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([], "no values"),
        ([1, np.inf], r"row 1 .* is inf"),
        ([1, "2"], r"row 1 .* '2', which is not a number"),
        ([1j], "not a number"),
        (np.zeros((4, 3)), r"shape is \(4, 3\)"),
        ([[1], [1, 2]], "equal length"),
        (np.array([1], dtype="timedelta64[ms]"), "durations"),
        ({1, 2}, "array of numbers"),
    ],
)
def test_bad_data_get_a_clear_error(x, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.mean_interval(x, WIDE, nan_policy="omit")


@pytest.mark.parametrize("delta", [0, 1, 95, np.nan, "0.05"])
def test_bad_delta(delta):
    with pytest.raises(tb.TailboundError, match=f"delta must be .* {delta!r}"):
        tb.mean_interval([1], UNIT, delta)


def test_a_value_outside_the_support_is_named():
    with pytest.raises(tb.AssumptionViolated, match=r"row 1 .* is 7, above"):
        tb.mean_interval([0.2, 7.0], UNIT)


@pytest.mark.parametrize("tail", [WIDE, tb.FiniteVariance(1), tb.SubWeibull(gamma=1, sigma=1), tb.BoundedNoise(1)])
def test_five_times_the_spread_is_refused_with_a_remedy(tail):
    x = np.random.default_rng(0).normal(0, 5, 400)
    with pytest.raises(tb.AssumptionViolated, match="estimated=True") as refusal:
        tb.mean_interval(x, tail)
    assert not tb.mean_interval(x, refusal.value.suggestion).guaranteed


def test_data_exactly_at_their_bound_pass():
    assert tb.mean_interval(1e9 + np.array([0.1, -0.1] * 500), tb.BoundedNoise(0.1)).width < 0.02


def test_a_far_outlier_never_crosses_the_limits():
    with pytest.raises(tb.AssumptionViolated):
        tb.mean_interval([0] * 99 + [2e7], tb.FiniteVariance(1))
    result = tb.mean_interval([0] * 99 + [2000], tb.FiniteVariance(1))
    assert result.low < result.estimate <= result.high


def test_offset_and_unit_leave_the_width():
    x = np.array([1.0, 2, 3] * 100)
    width = tb.mean_interval(x, WIDE).width
    assert tb.mean_interval(1e9 + x, WIDE).width == pytest.approx(width, abs=1e-6)
    for unit in (1e-12, 1e12):
        assert tb.mean_interval(unit * x, WIDE.scaled(unit)).width == pytest.approx(unit * width, rel=1e-9)


def test_shapes_and_types_are_computed_in_float64():
    x = np.array([1, 0, 1, 1])
    expected = tb.mean_interval(x.astype(float), UNIT)
    for same in (x[:, None], x.astype(bool), x.astype(np.float32), pd.DataFrame({"x": x}), tuple(x)):
        assert tb.mean_interval(same, UNIT) == expected
    assert tb.mean_interval(np.full(9, 2**63 - 1), tb.SubGaussian(1e6)).estimate == 2.0**63


def test_the_target_is_never_a_capped_mean():
    assert tb.mean_interval([0] * 990 + [80] * 10, tb.SubWeibull(gamma=0.5, sigma=3)).estimate == pytest.approx(0.8)


def test_extreme_parameters():
    x = np.random.default_rng(0).random(2000)
    assert 0.1 < tb.mean_interval(x, UNIT, 1e-300).low < 0.4
    assert 1e10 < tb.mean_interval(x, tb.SubWeibull(gamma=0.05, sigma=1)).high < np.inf


def test_a_result_is_frozen_and_says_what_it_assumes():
    result = tb.mean_interval([1, 2, 3] * 30, WIDE.as_estimate(), side="upper")
    record = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert record["low"] is None
    assert record["guaranteed"] is False
    for rendering in (str(result), result._repr_html_(), json.dumps(record)):
        assert "estimated, not guaranteed" in rendering
        assert "independent" in rendering
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.low = 0


def test_an_ordinary_miss_is_not_a_contradiction():
    # The extremes pin the mean at 0, and 61 heads in 100 is among the 5% of samples that Gaffke's test gets wrong.
    x, tail = [1] * 61 + [-1] * 39, tb.BoundedNoise(1)
    assert tb.mean_interval(x, tail).low <= 1e-9
    assert tb.compare([1] * 70 + [-1] * 30, x, tail).width > 0.2


@pytest.mark.parametrize(("x", "radius"), [([0.7, 1.1], 0.2), ([0.4, -0.2], 0.3)])
def test_rounding_does_not_break_a_sure_bound(x, radius):
    fixed, path = tb.mean_interval(x * 10, tb.BoundedNoise(radius)), tb.mean_sequence(x * 10, tb.BoundedNoise(radius))
    assert max(fixed.low, path.low[-1]) < np.mean(x) < min(fixed.high, path.high[-1])


def test_a_light_lower_tail_alone_gives_a_finite_lower_limit():
    tail = tb.LogMGF(lambda lam: lam * lam / 2 if lam <= 0 else np.inf)
    assert -0.5 < tb.mean_interval(np.zeros(40), tail).low < 0


def test_values_over_hundreds_of_decades_still_get_a_useful_limit():
    rng = np.random.default_rng(0)
    x = rng.choice([-1, 1], 4000) * 10 ** rng.uniform(-300, 0, 4000)
    assert 0.002494 <= tb.mean_interval(x, tb.Bounded(-1, 1), 1e-3).high < 0.003
