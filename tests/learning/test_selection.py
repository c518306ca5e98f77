import numpy as np
import pandas as pd
import polars as pl
import pytest

import tailbound as tb
from tests.laws import at_most

UNIT = tb.Bounded(0, 1)


def test_agrees_with_every_paired_limit():
    rng = np.random.default_rng(0)
    losses = 0.5 * rng.random((400, 1)) + 0.4 * rng.random((400, 6)) + np.array([0, 0.005, 0.01, 0.03, 0.06, 0.1])
    upper = np.array(
        [[tb.mean_interval(k - j, tb.Bounded(-1, 1), 0.05 / 5, side="upper").high for j in losses.T] for k in losses.T]
    )
    result = tb.select_model(losses, UNIT)
    assert result.excess_risk == pytest.approx(np.delete(upper[result.best], result.best).max(), abs=1e-6)
    assert sorted(result.contenders) == [k for k in range(6) if upper[:, k].min() >= 0]
    assert 1 < len(result.contenders) < 6


def test_rarely_wrong_when_the_rivals_losses_hide_in_rare_values():
    rng, runs, wrong, overconfident = np.random.default_rng(1), 150, 0, 0
    for _ in range(runs):
        # The first model is the best, by 0.01.
        result = tb.select_model(np.column_stack([np.full(80, 0.02), rng.random((80, 4)) < 0.03]), UNIT)
        excess = 0.01 * (result.best != 0)
        wrong += excess > result.excess_risk or 0 not in result.contenders
        overconfident += excess > result.excess_risk / 10
    assert wrong <= at_most(runs, 0.05) < overconfident


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_scores_and_names(frame):
    result = tb.select_model(frame({"<b>": [1, 1] * 40, "low": [0, 1] * 40}), UNIT, goal="max")
    assert (result.best, result.contenders, result.excess_risk) == ("<b>", ["<b>"], 0)
    assert "&lt;b&gt;" in result._repr_html_()


def test_one_model_and_missing_values():
    assert tb.select_model([[0.3], [0.1]], UNIT).excess_risk == 0
    with pytest.raises(tb.TailboundError, match="row 1"):
        tb.select_model([[0, 1], [0, np.nan]], UNIT)
    assert tb.select_model([[0, 1], [0, np.nan]], UNIT, nan_policy="omit").omitted == 1
    with pytest.raises(tb.AssumptionViolated, match="model 1: row 0"):
        tb.select_model([[0, 2]], UNIT)
