"""`rank` and `select` read and check their items as `analyze` does its pairs."""

import numpy as np
import pandas as pd
import pytest

import tailbound as tb
from tailbound.guards.across_strata import alike_across_strata
from tests.laws import at_most

UNIT = tb.Bounded(0, 1)
LONG = {"by": "model", "pair_on": "id"}


def long(a, b, **labels):
    wide = pd.DataFrame({"a": a, "b": b, "id": range(len(a)), **labels})
    return wide.melt(["id", *labels], var_name="model", value_name="score")


def options_offered(call):
    """None if the rows are accepted."""
    try:
        call()
    except tb.AssumptionViolated as error:
        return [remedy.options for remedy in error.remedies]
    return None


def designs():
    rng = np.random.default_rng(0)
    a, noise, wave = rng.random(600) / 2, rng.random(600) / 4, (1 + np.sin(np.arange(600) / 5)) / 8
    passage, task = rng.permutation(600) % 30, np.repeat(["x", "y"], 300)
    by_passage, by_task = long(a, noise + rng.random(30)[passage] / 2, passage=passage), noise + (task == "x") / 2
    yield "independent", long(a, a + noise), {}, False
    yield "autocorrelated", long(a, a + noise + wave), {}, True
    yield "vouched for", long(a, a + noise + wave), {"independent": True}, False
    yield "clustered", by_passage, {}, True
    yield "ignored", by_passage, {"ignore": "passage"}, False
    yield "pooled", tb.read(by_passage, unit="passage"), {}, False
    yield "sorted by task", long(a, by_task, task=task), {}, True
    yield "in strata", long(a, by_task, task=task), {"strata": "task"}, False
    yield (
        "autocorrelated in a stratum",
        long(a, by_task + 2 * wave * (task == "y"), task=task),
        {"strata": "task"},
        True,
    )
    yield (
        "units in two strata",
        tb.read(long(a, noise, passage=passage, task=task), unit="passage"),
        {"strata": "task"},
        True,
    )


@pytest.mark.parametrize(
    ("table", "options", "is_refused"), [pytest.param(*rest, id=name) for name, *rest in designs()]
)
@pytest.mark.parametrize("judge", [tb.rank, tb.select])
def test_the_same_pairs_get_the_same_refusals_and_remedies(judge, table, options, is_refused):
    metric = tb.Mean("score", UNIT, per_unit="mean")
    theirs = options_offered(lambda: tb.analyze(table, metric, baseline="a", **LONG, **options))
    ours = options_offered(lambda: judge(table, UNIT, column="score", **LONG, **options))
    assert (theirs is not None, ours is not None) == (is_refused, is_refused)
    if is_refused:
        usable = [each for each in theirs if not each.keys() & {"drift", "scale"} and each.get("per_unit") != "sum"]
        assert [each for each in ours if each in usable or "strata" not in each] == usable


def test_wide_and_long_tables_give_one_ranking_over_strata():
    rng, task = np.random.default_rng(0), np.tile([1, 2, 2, 2], 100)
    a, b = (rng.random(400) < np.where(task == 1, 0.9, level) for level in (0.2, 0.5))
    options = {"goal": "max", "strata": "task", "weights": {1: 3, 2: 1}}
    wide = tb.rank({"a": a, "b": b, "task": task}, UNIT, **options)
    assert wide.intervals["a"].estimate == pytest.approx(0.75 * a[task == 1].mean() + 0.25 * a[task == 2].mean())
    assert tb.rank(long(a, b, task=task), UNIT, **LONG, **options).to_records() == wide.to_records()
    with pytest.raises(tb.TailboundError, match="Weights are for strata"):
        tb.rank({"a": a, "b": b}, UNIT, weights="equal")
    with pytest.raises(tb.TailboundError, match="array has no names"):
        tb.rank(np.column_stack([a, b]), UNIT, strata="task")


def test_tries_are_counted():
    tries = np.random.default_rng(0).random((2, 400)) < 0.3
    table = long(*tries).assign(id=lambda rows: rows.id // 4)
    ranking = tb.rank(table, per_unit="pass@4", **LONG)
    assert ranking.intervals["a"].estimate == pytest.approx(tries[0].reshape(-1, 4).any(axis=1).mean())
    with pytest.raises(tb.TailboundError, match=r"(?s)'b' has 4 tries and 'a' has 3.*pass@3"):
        tb.rank(table[1:], UNIT, per_unit="max", **LONG)
    with pytest.raises(tb.TailboundError, match="no column names the items"):
        tb.rank(dict(zip("ab", tries, strict=True)), per_unit="pass@4")


def test_a_cap_is_the_same_as_capping_by_hand():
    rng = np.random.default_rng(0)
    costs, history = ({"a": rng.exponential(1, 500), "b": rng.exponential(2, 500)} for _ in range(2))
    by_hand = {model: np.minimum(each, 4) for model, each in costs.items()}
    ranking = tb.rank(costs, tb.Capped(4, low=0))
    assert ranking.to_records() == tb.rank(by_hand, tb.Bounded(0, 4)).to_records()
    assert ranking.intervals["b"].cuts[0].above == np.sum(costs["b"] > 4)
    assert "guaranteed, capped at 4" in str(ranking)
    for choose in (tb.select, tb.select_model):
        assert choose(costs, tb.Capped(4, low=0)).means == tb.select(by_hand, tb.Bounded(0, 4)).means
    cap = tb.rank(costs, tb.Capped(q=0.9, low=0, history=history)).cuts[0].cap
    assert np.mean(np.concatenate([*history.values()]) <= cap) == pytest.approx(0.9, abs=0.002)
    with pytest.raises(tb.TailboundError, match="under test"):
        tb.rank(costs, tb.Capped(q=0.9, low=0, history=costs))
    with pytest.raises(tb.TailboundError, match="the same one"):
        tb.rank(costs, {"a": tb.Capped(4, low=0), "b": tb.Capped(9, low=0)})


def test_numbers_that_start_again_in_unlike_strata_are_seldom_refused():
    rng, sizes, runs = np.random.default_rng(0), [20, 60, 300], 200
    keys = np.concatenate([np.arange(1, size + 1, dtype=np.uint64) for size in sizes])
    strata = np.arange(3, dtype=np.int32).repeat(sizes)
    tables = ((rng.random(len(keys)) < np.array([0.95, 0.9, 0.1])[strata]) * 1.0 for _ in range(runs))
    assert sum(alike_across_strata(keys, values, strata) for values in tables) <= at_most(runs, 1e-3)
