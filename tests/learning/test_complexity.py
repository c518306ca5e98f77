import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest

from tailbound import TailboundError
from tailbound.learning.complexity import expected_linear_rademacher, linear_rademacher, rademacher

SIGNS = np.array(list(itertools.product([-1, 1], repeat=10)))
TABLE = np.random.default_rng(0).exponential(size=(10, 6))
FEATURES = np.random.default_rng(1).normal(size=(10, 2))


def enumerated(table):
    return (SIGNS @ table).max(axis=1).mean() / 10


def test_the_estimate_converges_to_the_enumerated_value():
    result = rademacher(TABLE, draws=400_000, delta=1e-6, rng=0)
    assert enumerated(TABLE) <= result.value <= 1.02 * enumerated(TABLE)


@pytest.mark.parametrize("draws", [1, 30])
def test_the_simulation_error_is_counted(draws):
    # One model that differs from the other in two rows: the supremum is as variable as it can be.
    table = np.zeros((10, 2))
    table[:2, 1] = 1
    results = [rademacher(table, draws=draws, rng=seed) for seed in range(400)]
    # At a true rate of 5%, more than 38 failures in 400 runs would have a chance below 1e-4.
    assert sum(result.value < enumerated(table) for result in results) <= 38
    assert sum(result.estimate < enumerated(table) for result in results) > 38


def test_a_long_table_is_summed_in_blocks():
    # For the columns 0 and 1, Rad is half of the mean distance of a random walk from 0, divided by n.
    n = 40_000
    result = rademacher(np.tile([0, 1], (n, 1)), draws=300, delta=1e-6, rng=0)
    truth = math.sqrt(2 / (math.pi * n)) / 2
    assert truth <= result.value <= 1.7 * truth


def test_a_constant_in_each_row_changes_nothing():
    shifted = rademacher(TABLE + 1e6 * np.arange(10)[:, None], rng=0)
    assert shifted.value == pytest.approx(rademacher(TABLE, rng=0).value)
    assert rademacher(TABLE[:, :1], rng=0).value == 0


def test_missing_rows_are_dropped_only_on_request_and_counted():
    frame = pd.DataFrame(np.vstack([TABLE, np.full(6, np.nan)]))
    with pytest.raises(TailboundError, match="row 10"):
        rademacher(frame)
    record = rademacher(frame, rng=0, nan_policy="omit").to_dict()
    assert (record["n"], record["omitted"]) == (10, 1)
    assert json.loads(json.dumps(record, allow_nan=False))["value"] == pytest.approx(rademacher(TABLE, rng=0).value)


@pytest.mark.parametrize(("norm", "order"), [("l2", 2), ("l1", 1)])
@pytest.mark.parametrize("loss", [lambda z: 3 * z, lambda z: 3 * np.abs(z - 0.3), lambda z: 3 * np.logaddexp(0, z)])
def test_the_linear_form_is_above_the_enumerated_value(norm, order, loss):
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    directions = np.array([np.cos(angles), np.sin(angles)])
    weights = 2 * directions / np.linalg.norm(directions, order, axis=0)
    bound = linear_rademacher(FEATURES, weight_norm=2, lipschitz=3, norm=norm).value
    assert enumerated(loss(FEATURES @ weights)) <= bound <= 1.8 * enumerated(3 * FEATURES @ weights)


def test_the_euclidean_form_is_exact_on_orthogonal_examples():
    exact = 2 * np.linalg.norm(SIGNS @ np.eye(10), axis=1).mean() / 10
    assert exact <= linear_rademacher(np.eye(10), weight_norm=2).value <= exact * (1 + 1e-9)


@pytest.mark.parametrize(("norm", "feature_norm"), [("l2", 5), ("l1", 1)])
def test_the_expected_form_agrees_where_every_example_is_as_large_as_allowed(norm, feature_norm):
    expected = expected_linear_rademacher(100, weight_norm=2, feature_norm=feature_norm, norm=norm, dimension=25)
    assert expected == pytest.approx(linear_rademacher(np.ones((100, 25)), weight_norm=2, norm=norm).value)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rademacher([1, 2, 3]), "examples by models"),
        (lambda: rademacher(np.empty((0, 3))), "no complete row"),
        (lambda: rademacher([[1, math.inf]]), "row 0"),
        (lambda: rademacher(TABLE, draws=0), "draws"),
        (lambda: rademacher(TABLE, rng="seed"), "rng"),
        (lambda: linear_rademacher(FEATURES, weight_norm=-1), "weight_norm"),
        (lambda: linear_rademacher(FEATURES, weight_norm=1, norm="max"), "l2"),
        (lambda: expected_linear_rademacher(10, weight_norm=1, feature_norm=1, norm="l1"), "dimension="),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(TailboundError, match=message):
        call()


def test_tiny_values_scale_the_complexity():
    table = np.random.default_rng(0).normal(size=(20, 3))
    for measure in (
        lambda values: rademacher(values, rng=0),
        lambda values: linear_rademacher(values, weight_norm=1),
        lambda values: linear_rademacher(values, weight_norm=1, norm="l1"),
    ):
        assert measure(table * 1e-170).value * 1e170 == pytest.approx(measure(table).value)
        assert measure(table * 0).value == 0
