import itertools
import json
import math

import numpy as np
import pytest

import tailbound as tb
from tailbound.inference.sequential.population import PopulationSequence
from tailbound.inference.sequential.population_bets import PopulationBets
from tests.laws import at_most

UNIT = tb.Bounded(0, 1)


def after(values, population, tail=UNIT):
    return PopulationSequence.start(tail, population).extended(values, "x")


@pytest.mark.parametrize("items", [[0, 0, 0, 0, 0, 1], [1, 1, 1, 1, 0, 0], [0.1, 0.2, 0.3, 0.9, 0.9, 1]])
def test_each_bet_is_nearly_fair_over_every_order(items):
    orders = np.array(list(itertools.permutations(items)), dtype=float)
    previous = 1.0
    for n in range(1, len(items) + 1):
        bets = [PopulationBets.start().extended(order[:n], 0, len(items)) for order in orders]
        wealth = np.mean([np.exp(each.gains - np.mean(items) * each.exposures) for each in bets], axis=0)
        assert np.all(wealth <= previous + 1e-12)
        assert wealth[-1] > 1 - 1e-6
        previous = wealth


@pytest.mark.parametrize("ones", [3, 60, 117])
def test_holds_at_every_time_and_would_not_if_narrower(ones):
    rng, runs, wrong, wrong_if_narrower = np.random.default_rng(ones), 100, 0, 0
    items, truth = np.arange(120) < ones, ones / 120
    for _ in range(runs):
        sequence, path = PopulationSequence.start(UNIT, 120), []
        for batch in np.split(rng.permutation(items), 15):
            sequence = sequence.extended(batch, "x")
            path.append((*sequence.limits(math.log(0.1)), sequence.mean))
        low, high, mean = np.array(path).T
        wrong += np.any((low > truth) | (high < truth))
        wrong_if_narrower += np.any(((low + 2 * mean) / 3 > truth + 1e-9) | ((high + 2 * mean) / 3 < truth - 1e-9))
    assert wrong <= at_most(runs, 0.2) < wrong_if_narrower


def test_two_sides_share_delta():
    sequence = after(np.random.default_rng(0).random(300), 1000)
    both = sequence.interval(0.1)
    assert (both.low, 1) == (sequence.interval(0.05, "lower").low, sequence.interval(0.05, "lower").high)
    assert (0, both.high) == (sequence.interval(0.05, "upper").low, sequence.interval(0.05, "upper").high)


def test_closes_to_a_point_in_any_order():
    scores = np.arange(1319) < 800
    result = after(scores, 1319).interval(0.05)
    assert result.low == result.high == scores.mean()
    assert "these 1,319 items" in result.statement()
    values = 1e6 + np.random.default_rng(0).random(1000)
    result = after(values, 1000, tb.Bounded(1e6, 1e6 + 1)).interval(0.05)
    assert result.low <= math.fsum(values) / 1000 <= result.high < result.low + 1e-8
    assert f"items is {values.mean():.5f}." in result.statement()


def test_half_of_the_items_save_over_a_quarter_of_the_width():
    values = np.random.default_rng(0).random(1000) < 0.7
    assert (
        after(values, 2000).interval(0.05).width
        < 0.75 * tb.mean_sequence(values, UNIT).high[-1] - 0.75 * (tb.mean_sequence(values, UNIT).low[-1])
    )


def test_batches_and_saving_change_nothing():
    values = np.random.default_rng(1).random(300)
    sequence = PopulationSequence.start(UNIT, 400)
    for batch in np.array_split(values, 37):
        record = json.loads(json.dumps(sequence.to_state(), allow_nan=False))
        sequence = PopulationSequence.from_state(record, UNIT).extended(batch, "x")
    assert sequence.limits(-3) == pytest.approx(after(values, 400).limits(-3), abs=1e-7)


@pytest.mark.parametrize(
    ("values", "population", "tail", "message"),
    [
        ([0, 1, 1], 2, UNIT, "3 values from a population of 2"),
        ([0, np.nan], 5, UNIT, "row 1 .* needs a value for every item"),
        ([2], 5, UNIT, "above the stated ceiling"),
        ([1], 5, tb.SubWeibull(gamma=1, sigma=1).within(low=0), "known floor and ceiling"),
        (np.arange(600) > 200, 1000, UNIT, "not in a random order"),
    ],
)
def test_refusals(values, population, tail, message):
    with pytest.raises(tb.TailboundError, match=message):
        after(values, population, tail)
