import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tailbound as tb
from tailbound.learning.pair_bets import PairBets
from tests.laws import at_most

UNIT = tb.Bounded(0, 1)
BOTH = np.arange(2)


def wealth_after(rows, tails, population):
    bets = PairBets(tails, "max", -math.inf, population)
    bets.update(BOTH, np.array(rows, dtype=float).T)
    return np.exp(bets._log_wealth[0, 1])


def test_each_bet_on_a_tied_population_is_fair_over_every_order():
    items = [(1, 0), (0, 0.25), (0, 0.75), (0.5, 0.5), (1, 1)]
    for n in (1, 2, 4):
        orders = itertools.permutations(items, n)
        assert np.mean([wealth_after(order, [UNIT, UNIT], 5) for order in orders], axis=0) == pytest.approx(1)


def test_bets_are_fair_on_a_tied_population_of_unlike_ranges():
    items, tails = [(3, -2), (1, 2), (1, 4), (1.5, 2.5)], [tb.Bounded(1, 3), tb.Bounded(-2, 4)]
    wealths = []
    for order in itertools.permutations(items, 3):
        bets = PairBets(tails, "min", -math.inf, 4)
        for item in order:
            bets.update(BOTH, np.array(item, dtype=float)[:, None])
        wealths.append(np.exp(bets._log_wealth[[0, 1], [1, 0]]))
    assert np.mean(wealths, axis=0) == pytest.approx(1)


@pytest.mark.parametrize("chance", [0.3, 0.02, 1e-4])
def test_no_bet_gains_on_a_tie_that_hides_in_a_rare_loss(chance):
    # The first model is constant, and the second has the same mean and as far a rare value as its variance allows.
    tail, far = tb.FiniteVariance(1), math.sqrt((1 - chance) / chance)
    usual, rare = (wealth_after([(0, value)], [tail, tail], None) for value in (-1 / far, far))
    assert np.all((1 - chance) * usual + chance * rare <= 1 + 1e-12)
    assert rare.min() >= 0.1 - 1e-9


@pytest.mark.parametrize("population", [None, 150])
def test_all_holds_at_every_time_with_ties(population):
    rng, runs, wrong, wrong_by_z = np.random.default_rng(0), 40, 0, 0
    means = [0.5, 0.5, 0.5, 76 / 150]
    for _ in range(runs):
        items = np.arange(150)[:, None] < np.multiply(means, 150).round()
        rows = rng.permuted(items, axis=0) if population else rng.random((150, 4)) < means
        monitor, missed = tb.RankMonitor(range(4), UNIT, 0.1, goal="max", population=population), False
        for batch in np.split(rows, 5):
            monitor.update(batch)
            result = monitor.ranking
            missed |= any(not each.low <= means[model] <= each.high for model, each in result.intervals.items())
            missed |= any(means[a] <= means[b] for a, beaten in result.better_than.items() for b in beaten)
        wrong += missed
        leads = (rows[:, :3, None] * 1 - rows[:, None, :3]).cumsum(axis=0)[4:]
        wrong_by_z += np.any(leads > 1.64 * np.sqrt(np.arange(5, 151) / 2)[:, None, None])
    assert wrong <= at_most(runs, 0.1) < wrong_by_z


def test_delta_is_divided_among_pairs_and_intervals():
    def wins_needed(bets):
        return next(n for n in range(1, 99) if bets.update(BOTH, np.array([[1.0], [0.0]])) or bets.shown[0, 1])

    monitor = tb.RankMonitor(range(5), UNIT, goal="max")
    while len(monitor.contenders) > 1:
        monitor.update([1, 0, 0, 0, 0])
    assert monitor.n == wins_needed(PairBets([UNIT] * 2, "max", math.log(0.9 * 0.05 / 20), None))
    assert monitor.n > wins_needed(PairBets([UNIT] * 2, "max", math.log(0.05 / 5), None))
    assert monitor._bets._log_alpha == pytest.approx(math.log(0.9 * 0.05 / 20))
    assert monitor.ranking.intervals[0].delta == pytest.approx(0.05 / 10 / 5)


def items_needed(rows, population):
    bets = PairBets([UNIT] * 2, "max", math.log(0.9 * 0.05 / 2), population)
    for batch in np.split(rows, 100):
        bets.update(BOTH, batch.T)
        if bets.shown.any():
            break
    return bets.n


def test_a_population_saves_a_quarter_of_the_items():
    rng, items = np.random.default_rng(0), np.repeat([[1.0, 0], [0, 1], [1, 1]], [130, 70, 1800], axis=0)
    orders = [rng.permutation(items) for _ in range(41)]
    fixed, fresh = (np.median([items_needed(order, population) for order in orders]) for population in (2000, None))
    assert fixed <= 0.75 * fresh


def test_a_whole_population_gives_the_exact_order_and_keeps_ties():
    monitor = tb.RankMonitor(["a", "b", "c"], UNIT, population=3)
    monitor.update({"a": [0.1, 0.2, 0], "b": [0.3, 0, 0], "c": [0.3, 0, 1e-6]})
    assert monitor.ranking.ranks == {"a": (1, 2), "b": (1, 2), "c": (3, 3)}
    assert monitor.done
    assert "these 3 items" in monitor.ranking.statement()
    with pytest.raises(tb.TailboundError, match="population of 3"):
        monitor.update([0, 0, 0])


def test_one_wide_range_does_not_make_the_others_tie():
    rows = np.random.default_rng(0).random((500, 3)) * [1e-3, 5e-4, 1e12]
    monitor = tb.RankMonitor(["a", "b", "c"], [tb.Bounded(0, 1e-3)] * 2 + [tb.Bounded(0, 1e12)], population=500)
    monitor.update(rows)
    assert monitor.contenders == ["b"]


def test_a_whole_population_is_shown_to_six_digits():
    monitor = tb.RankMonitor(["a", "b"], UNIT, population=3)
    monitor.update({"a": [0, 0, 1], "b": [0.1, 0.9, 1]})
    assert [line.split()[2:] for line in str(monitor).splitlines()[3:5]] == [
        ["0.333333", "exact", "guaranteed"],
        ["0.666667", "exact", "guaranteed"],
    ]


def test_the_whole_population_overrules_an_unlucky_start():
    monitor = tb.RankMonitor(["a", "b"], UNIT, goal="max", population=41)
    monitor.update([[1, 0]] * 15)
    assert monitor.contenders == ["a"]
    monitor.update([[0, 1]] * 26)
    assert monitor.contenders == ["b"]


def three_models(rows=600):
    return (np.random.default_rng(0).random((rows, 3)) < [0.8, 0.78, 0.2]).astype(float)


@pytest.mark.parametrize("population", [None, 1000])
def test_a_dropped_model_keeps_what_was_shown(population):
    rows, monitor = three_models(), tb.RankMonitor(["a", "b", "c"], UNIT, goal="max", population=population)
    with pytest.raises(tb.TailboundError, match="no score for 'c'"):
        monitor.update({"a": 1, "b": 1})
    monitor.update(rows[:100])
    assert monitor.contenders == ["a", "b"]
    before = monitor.ranking.intervals["c"]
    monitor.update({"b": rows[100:200, 1], "a": rows[100:200, 0]})
    monitor.update(rows[200:])
    result = monitor.ranking
    assert (result.intervals["c"], result.ranks["c"], result.n) == (before, (3, 3), 600)
    assert result.intervals["a"].estimate == pytest.approx(rows[:, 0].mean())
    assert str(result).splitlines()[5].split()[-2] == "100"


def test_every_form_of_rows_and_any_batching_give_one_result():
    rows, names = three_models(120), ["a", "b", "c"]
    frame = pd.DataFrame(rows, columns=names)[["c", "a", "b"]]
    forms = [[rows], list(rows), [frame], [pl.DataFrame(dict(frame.items()))], [row for _, row in frame.iterrows()]]
    results = []
    for batches in forms:
        monitor = tb.RankMonitor(names, UNIT, goal="max")
        for batch in batches:
            monitor.update(batch)
        results.append(str(monitor.ranking))
    assert len(set(results)) == 1


@pytest.mark.parametrize("population", [None, 1000])
@pytest.mark.parametrize("bad", [[[1, 1, 1], [1, 1, 2]], [1, 1, np.nan], [1, 1], {"a": 1, "b": 1, "c": 1, "d": 1}])
def test_a_refused_update_changes_nothing(bad, population):
    monitor = tb.RankMonitor(["a", "b", "c"], UNIT, population=population)
    monitor.update(three_models(3))
    before = monitor.to_state()
    with pytest.raises(tb.TailboundError):
        monitor.update(bad)
    assert monitor.to_state() == before


def test_missing_rows_are_dropped_on_request():
    monitor = tb.RankMonitor(["a", "b"], UNIT)
    assert "any model may have" in str(monitor)
    monitor.update({"a": [], "b": []})
    monitor.update([[1, 0], [None, 0], [1, 1]], nan_policy="omit")
    assert (monitor.n, monitor.ranking.omitted, monitor.ranking.intervals["b"].estimate) == (2, 1, 0.5)


def test_the_kind_of_items_kept_does_not_change_when_a_model_is_ruled_out():
    # "c" fails on the hard items, which are the ones that "b" wins.
    easy_and_hard = np.tile([[1, 0.6, 0], [0, 1, np.nan]], (50, 1))
    monitor = tb.RankMonitor(["a", "b", "c"], UNIT, goal="max")
    for _ in range(4):
        monitor.update(easy_and_hard, nan_policy="omit")
    assert (monitor.n, monitor.contenders, monitor.ranking.intervals["a"].estimate) == (200, ["a"], 1)
    with pytest.raises(tb.TailboundError, match="but not both"):
        monitor.update({"a": 0, "b": 1})

    monitor = tb.RankMonitor(["a", "b", "c"], UNIT, goal="max")
    monitor.update([[1, 1, 0]] * 50)
    monitor.update({"a": 1, "b": 1}, nan_policy="omit")
    with pytest.raises(tb.TailboundError, match="but not both"):
        monitor.update({"a": 1, "b": np.nan}, nan_policy="omit")


def test_a_dropped_model_is_listed_above_a_baseline_that_it_beat():
    monitor = tb.RankMonitor(["best", "dropped", "baseline"], UNIT, goal="max")
    monitor.update([[1, 0.5, 0]] * 50)
    monitor.update({"best": 1, "baseline": 0})
    assert list(monitor.ranking.ranks.values()) == [(1, 1), (2, 2), (3, 3)]


def test_unbounded_losses_are_ranked():
    losses = np.random.default_rng(0).exponential([1, 1.5], (1500, 2))
    monitor = tb.RankMonitor(["a", "b"], {"a": tb.SubWeibull(gamma=1, sigma=1), "b": tb.SubWeibull(gamma=1, sigma=2)})
    monitor.update(losses)
    assert monitor.contenders == ["a"]


@pytest.mark.parametrize("population", [None, 1000])
def test_a_saved_monitor_goes_on_as_the_original(population, tmp_path):
    rows, monitor = three_models(), tb.RankMonitor(["a", ("b", 2), 3], UNIT, goal="max", population=population)
    monitor.update(rows[:200])
    monitor.update({"a": 1, ("b", 2): 0})
    tb.save(monitor, tmp_path / "state.json")
    copies = [tb.load(tmp_path / "state.json"), pickle.loads(pickle.dumps(monitor))]
    for each in (monitor, *copies):
        each.update(rows[200:])
    assert all(each.to_state() == monitor.to_state() for each in copies)


def test_threads_lose_no_rows():
    rows, monitor = three_models(400), tb.RankMonitor(["a", "b", "c"], UNIT, population=400)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(monitor.update, rows))
    assert [monitor.ranking.intervals[model].low for model in "abc"] == rows.mean(axis=0).tolist()
