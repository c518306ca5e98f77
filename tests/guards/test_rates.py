"""How often each check refuses sound rows, and unsound ones."""

import numpy as np
import pytest

import tailbound as tb
from tailbound.guards.balance import imbalance
from tailbound.guards.clusters import are_too_even
from tailbound.guards.dispersion import overdispersion
from tailbound.guards.mixing import lie_in_one_arm
from tests import designs

SHARE = tb.Bounded(0, 1)
EVEN = {"by": "variant", "baseline": "A", "split": {"A": 1, "B": 1}}


def is_refused(table, column, **design):
    try:
        tb.analyze(table, tb.Mean(column, SHARE), **design)
    except tb.AssumptionViolated:
        return True
    return False


def test_columns_that_predict_the_metric_are_seldom_taken_for_clusters():
    # At a true rate of 0.3%, more than 3 of 120 has a chance of 5 in 10,000.
    rng, designs_tried = np.random.default_rng(0), [{}, {"by": "variant", "baseline": "A"}, EVEN]
    tables = [designs.honest(rng, n) for n in [200, 2000] * 20]
    assert sum(is_refused(table, "bought", **design) for table in tables for design in designs_tried) <= 3


@pytest.mark.parametrize(
    ("make", "column", "design"),
    [(designs.stores, "bought", EVEN), (designs.passages, "correct", {}), (designs.switchback, "bought", EVEN)],
)
def test_clustered_designs_are_nearly_always_refused(make, column, design):
    rng = np.random.default_rng(1)
    assert sum(is_refused(make(rng), column, **design) for _ in range(6)) == 6


@pytest.mark.parametrize(("values", "rows"), [(10, 30), (10, 5000), (300, 400), (5000, 1000)])
def test_independent_draws_are_neither_too_even_nor_in_one_arm(values, rows):
    # At a true rate of one in a thousand, more than 4 of 600 has a chance of 4 in 10,000.
    rng = np.random.default_rng(2)
    keys = rng.integers(1, values + 1, (600, rows)).astype(np.uint64)
    assert sum(map(are_too_even, keys)) <= 4
    assert sum(lie_in_one_arm(each, (rng.random(rows) < 0.1).astype(np.int32)) for each in keys) <= 4


@pytest.mark.parametrize("share", [0.5, 0.05])
@pytest.mark.parametrize("law", ["heavy", "mostly zeros", "rare"])
def test_the_test_of_balance_keeps_its_level(share, law):
    # At a true rate of 1%, more than 22 of 1,000 has a chance of 3 in 10,000.
    rng = np.random.default_rng(3)
    values = rng.lognormal(0, 2, 1000) * (rng.random(1000) < {"heavy": 1, "mostly zeros": 0.1, "rare": 0.01}[law])
    assert sum(imbalance(values, (rng.random(1000) < share).astype(np.int32))[0] < 0.01 for _ in range(1000)) <= 22


def test_balance_is_judged_within_strata():
    rng = np.random.default_rng(4)
    phase = rng.integers(2, size=4000, dtype=np.int32)
    values, arms = phase + rng.random(4000), (rng.random(4000) < np.where(phase, 0.5, 0.1)).astype(np.int32)
    assert imbalance(values, arms)[0] < 1e-9 < 1e-3 < imbalance(values, arms, phase)[0]


@pytest.mark.parametrize(("trials", "rate"), [(1000, 0.3), (3, 0.01), (50, 0.001)])
def test_the_test_of_dispersion_keeps_its_level(trials, rate):
    rng = np.random.default_rng(5)
    sizes, groups = rng.integers(1, 2 * trials, 200).astype(float), np.zeros(200, np.intp)
    chances = [overdispersion(groups, rng.binomial(sizes.astype(int), rate) / sizes, sizes)[1] for _ in range(1000)]
    assert sum(p < 0.01 for p in chances) <= 22
