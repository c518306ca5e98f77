import collections
import itertools

import pytest
from scipy import stats

import tailbound as tb
from tailbound.learning.shuffle import Shuffle

UNIT = tb.Bounded(0, 1)
TIE = {"a": 0.5, "b": 0.5}


def test_every_order_is_equally_likely():
    counts = collections.Counter(tuple(Shuffle(4, str(seed)).indices()) for seed in range(4800))
    assert set(counts) == set(itertools.permutations(range(4)))
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_each_monitor_has_a_fresh_order():
    first, second = (list(tb.RankMonitor(TIE, UNIT, population=50).order()) for _ in range(2))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(50))


def test_a_file_that_opens_with_the_losers_best_items_misleads_only_in_its_own_order():
    scores = [{"a": index >= 100, "b": index < 100} for index in range(500)]
    in_file_order, shuffled = (tb.RankMonitor(TIE, UNIT, 1e-6, goal="max", population=500) for _ in range(2))
    in_file_order.update(scores[:100])
    for index in shuffled.order():
        shuffled.update(scores[index])
    assert (in_file_order.contenders, shuffled.contenders) == (["b"], ["a"])
    assert shuffled.n < 300
    assert not list(shuffled.order())


def test_a_saved_monitor_goes_on_with_the_first_item_that_it_has_not_had(tmp_path):
    monitor = tb.RankMonitor(TIE, UNIT, population=30)
    handed_out = list(itertools.islice(monitor.order(), 12))
    monitor.update([TIE] * 10)
    monitor.metadata = {"run": 7}
    tb.save(monitor, tmp_path / "state.json")
    loaded = tb.load(tmp_path / "state.json")
    rest = list(loaded.order())
    assert (rest[:2], rest, loaded.metadata) == (handed_out[10:], list(monitor.order()), {"run": 7})
    assert sorted(handed_out[:10] + rest) == list(range(30))


def test_without_a_population_the_items_are_stated_and_omitted_ones_are_not_repeated():
    monitor = tb.RankMonitor(TIE, UNIT)
    with pytest.raises(tb.TailboundError, match=r"items=\.\.\."):
        monitor.order()
    order = list(monitor.order(items=9))
    monitor.update([TIE, {"a": float("nan"), "b": 1}], nan_policy="omit")
    assert list(monitor.order()) == order[2:]
    with pytest.raises(tb.TailboundError, match="must be 9"):
        monitor.order(items=10)


def test_items_that_came_in_another_order_are_not_counted_twice():
    monitor = tb.RankMonitor(TIE, UNIT, population=30)
    monitor.update(TIE)
    with pytest.raises(tb.TailboundError, match="would repeat"):
        monitor.order()
