import json
import math

import numpy as np
import pytest

import tailbound as tb
from tailbound.inference.weighted.box import Term
from tailbound.inference.weighted.sums import SumAbove
from tailbound.learning.scores import Scores
from tailbound.learning.step_down import rank_scores
from tests.laws import at_most

UNIT = tb.Bounded(0, 1)


def drawn(rng, means, sizes, weights="equal"):
    """0/1 scores with a row of `means` for each model, and a column for each task."""
    tasks = np.repeat(np.arange(len(sizes)), sizes)
    values = rng.random((len(means), len(tasks))) < np.asarray(means)[:, tasks]
    return Scores.of(list(range(len(means))), values.astype(float), "raise").in_strata(tasks, weights)


def test_the_weights_decide_who_wins():
    means, sizes = [[0.9, 0.5], [0.3, 0.7]], [200, 3000]
    equal, by_size = (drawn(np.random.default_rng(0), means, sizes, weights) for weights in ("equal", "size"))
    result = rank_scores(equal, UNIT, 0.05, "max")
    assert (result.contenders, rank_scores(by_size, UNIT, 0.05, "max").contenders) == ([0], [1])
    assert (tb.select_model(equal, UNIT, goal="max").contenders, tb.select_model(equal, UNIT).contenders) == ([0], [1])
    tasks = np.split(equal.values[0], [200])
    assert result.stratum_means[0] == pytest.approx({0: tasks[0].mean(), 1: tasks[1].mean()})
    assert (result.weights, result.stratum_sizes, result.n) == ({0: 0.5, 1: 0.5}, {0: 200, 1: 3000}, 3200)
    own = tb.weighted_mean(tasks, [0.5, 0.5], UNIT, 0.05 / 10 / 2)
    assert (result.intervals[0].low, result.intervals[0].high) == pytest.approx((own.low, own.high))
    assert "in 2 strata, weighted equally" in result.statement()
    assert "one distribution for each stratum" in json.dumps(result.to_dict(), allow_nan=False)


def test_models_that_tie_on_average_and_differ_on_every_task_are_not_separated():
    rng, runs = np.random.default_rng(0), 60
    scores = (drawn(rng, [[0.9, 0.1, 0.5], [0.1, 0.6, 0.8]], [40, 150, 300]) for _ in range(runs))
    assert sum(rank_scores(each, UNIT, 0.2, "max").separated for each in scores) <= at_most(runs, 0.2)


def test_a_p_value_pays_for_the_box():
    far_ahead = [Term(tb.summarize(np.ones(n)), 0.5, UNIT) for n in (50, 60)]
    test = SumAbove(far_ahead, math.log(0.01))
    assert math.log(0.01 * 0.005) <= test.log_p(0.1) < math.log(0.01)
    assert test.log_p(test.limit()) == pytest.approx(math.log(0.01), abs=0.05)


def test_each_stratum_is_checked_apart():
    scores = drawn(np.random.default_rng(0), [[0.1, 0.9], [0.2, 0.8]], [1000, 1000])
    table = dict(zip("ab", scores.values, strict=True))
    tb.rank(table | {"task": ["x"] * 1000 + ["y"] * 1000}, UNIT, strata="task")
    with pytest.raises(tb.AssumptionViolated, match="in 'both'"):
        tb.rank(table | {"task": ["both"] * 1900 + ["rest"] * 100}, UNIT, strata="task")
    # Only the strata's own noise has to meet the assumption.
    apart = Scores.of([0, 1], np.array([[0.0, 100.0] * 50, [1.0, 101.0] * 50]), "raise").in_strata([0, 1] * 50)
    assert rank_scores(apart, tb.BoundedNoise(0.1), 0.05, "max").contenders == [1]


def test_missing_items_keep_their_strata_in_step():
    values = np.array([[np.nan, 1, 0, 0, 1], [1, 1, 0, 1, 1]])
    scores = Scores.of(["a", "b"], values, "omit")
    result = rank_scores(scores.in_strata("xyzzy", {"x": 0, "y": 1, "z": 3}), UNIT, 0.05, "max")
    assert result.stratum_means == {"a": {"y": 1, "z": 0}, "b": {"y": 1, "z": 0.5}}
    assert result.intervals["b"].estimate == 0.625
    with pytest.raises(tb.TailboundError, match="No item of the stratum 'x'"):
        scores.in_strata("xyzzy", "equal")
    with pytest.raises(tb.TailboundError, match="has no stratum"):
        scores.in_strata([1, 1, None, 2, 2])
    with pytest.raises(tb.TailboundError, match="blocks or strata"):
        scores.in_strata("yyzzy").in_blocks(2)
