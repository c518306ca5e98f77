"""Weights of a quantile that blocks or drift cannot use."""

import numpy as np
import pytest

import tailbound as tb

RNG = np.random.default_rng(0)
UNITS = np.arange(600) // 2
ROWS = {"user": UNITS, "ms": RNG.exponential(10, 600), "weight": RNG.uniform(1, 2, 600) * (UNITS != 7)}


@pytest.mark.parametrize(("block", "drift"), [(5, False), (None, True)])
def test_a_unit_with_no_weight_cannot_count_the_same(block, drift):
    metric = tb.Quantile("ms", 0.5, per_unit="one", row_weight="weight", require_below=30)
    with pytest.raises(tb.TailboundError, match="weights are all 0"):
        tb.analyze(tb.read(ROWS, unit="user", block=block), metric, drift=drift)


def test_the_total_of_a_block_is_not_fitted_on_the_means_of_a_history():
    metric = tb.Quantile("ms", 0.5, row_weight="weight", size_tail=tb.Fitted(low=0, history=dict(ROWS)))
    with pytest.raises(tb.TailboundError, match="a block's total"):
        tb.analyze(tb.read(ROWS, block=2), metric)


def test_sizes_that_cannot_be_fitted_ask_for_size_tail():
    with pytest.raises(tb.TailboundError, match=r"(?s)no spread.*size_tail="):
        tb.analyze(tb.read(ROWS, unit="user"), tb.Quantile("ms", 0.5, per_unit="all"))


def test_units_of_one_size_are_offered_the_guaranteed_quantile():
    table = tb.read({"user": np.arange(3000) // 10, "ms": np.random.default_rng(0).exponential(size=3000)}, unit="user")
    with pytest.raises(tb.TailboundError, match="If every unit has 10 rows by design"):
        tb.analyze(table, tb.Quantile("ms", 0.9, per_unit="all"))
    assert tb.analyze(table, tb.Quantile("ms", 0.9, per_unit="one")).guaranteed
