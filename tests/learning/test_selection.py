import numpy as np
import pandas as pd
import polars as pl
import pytest

import tailbound as tb
from tailbound.inference.fixed.mean_above import MeanAbove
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


def test_few_limits_are_solved_for_many_models(monkeypatch):
    calls, limit = [], MeanAbove.limit
    monkeypatch.setattr(MeanAbove, "limit", lambda *arguments: calls.append(1) or limit(*arguments))
    losses = (np.random.default_rng(0).random((100, 150)) < np.linspace(0.3, 0.7, 150)).astype(float)
    result = tb.select_model(losses, UNIT)
    assert len(calls) < 10
    gaps = np.delete(losses[:, [result.best]] - losses, result.best, axis=1)
    highs = [tb.mean_interval(gap, tb.Bounded(-1, 1), 0.05 / 149, side="upper").high for gap in gaps.T]
    assert result.excess_risk == pytest.approx(max(highs), abs=1e-6)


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


def test_rows_are_matched_by_their_index():
    rng = np.random.default_rng(0)
    a = pd.Series(0.9 * rng.random(400))
    b = (a + 0.05 * rng.random(400)).sample(frac=1, random_state=0)
    assert tb.select_model({"a": a, "b": b}, UNIT).contenders == ["a"]
    assert tb.select_model({"a": a.to_numpy(), "b": b.to_numpy()}, UNIT).contenders == ["a", "b"]
    for columns, message in [
        ({"a": a, "b": b.set_axis(b.index + 1)}, "index of model 'b' lacks 1 of .* such as 0"),
        ({"a": a, "b": b.set_axis(b.index // 2)}, "index of model 'b' repeats"),
        ({"a": a, "b": b, "c": a.to_numpy()}, "'c' has none"),
    ]:
        with pytest.raises(tb.TailboundError, match=message):
            tb.select_model(columns, UNIT)


def test_only_dependence_in_the_differences_is_refused():
    rng = np.random.default_rng(0)
    wave = 0.2 * (1 + np.sin(np.arange(1000) / 30))
    a, b = wave + 0.3 * rng.random(1000), wave + 0.5 * rng.random(1000)
    assert tb.select_model({"a": a, "b": b}, UNIT).best == "a"
    with pytest.raises(tb.AssumptionViolated, match="model 'c' minus 'a' are alike"):
        tb.select_model({"a": a, "c": b - wave + 0.3}, UNIT)
    assert tb.select_model({"a": a, "c": b - wave + 0.3}, UNIT, independent=True).best == "a"


def test_a_model_that_cannot_be_fitted_stays_a_contender():
    rng = np.random.default_rng(0)
    losses = {"a": rng.exponential(1, 3000), "b": rng.exponential(3, 3000), "flat": np.zeros(3000)}
    result = tb.select_model(losses, tb.Fitted(low=0))
    assert (result.best, result.contenders, result.guaranteed) == ("a", ["a", "flat"], False)
    assert (result.excess_risk, result.fitted_excess_risk) == (np.inf, 0)
    assert "No assumption could be fitted for 'flat'" in result.statement()


def test_one_loose_assumption_does_not_widen_the_others():
    rng = np.random.default_rng(0)
    losses = {"a": rng.random(200), "b": 0.3 + rng.random(200), "c": 0.3 + rng.random(200)}
    tails = {"a": UNIT, "b": tb.Bounded(0, 2), "c": tb.Bounded(-1000, 2)}
    assert tb.select_model(losses, tails).contenders == ["a", "c"]


@pytest.mark.parametrize("pairs_at_once", [40, 1000])
def test_a_rival_rules_out_models_that_a_noisy_leader_cannot(monkeypatch, pairs_at_once):
    monkeypatch.setattr("tailbound.learning.selection._PAIRS_AT_ONCE", pairs_at_once)
    rng = np.random.default_rng(0)
    steady = 0.4 + 0.1 * rng.random((400, 1)) + np.append(np.full(10, 0.04), 0)
    result = tb.select_model(np.column_stack([rng.permutation(400) < 178, steady]), UNIT)
    assert (result.best, result.contenders) == (0, [0, 11])


def test_too_many_models_are_refused_before_any_is_read():
    with pytest.raises(tb.TailboundError, match="20,000 models, and at most 10,000"):
        tb.select_model(dict.fromkeys(range(20_000), "not numbers"), UNIT)
