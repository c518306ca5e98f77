"""Results with an unknown end, and their table of ceilings."""

import itertools
import math
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.ceiling_grid import CeilingGrid
from tailbound.inference.ceilings import Ceilings

FLOOR, NO_END = tb.Bounded(0, math.inf), tb.Bounded(-math.inf, math.inf)
DELTA = 0.2


def samples_of(values, chances, n):
    """Every sorted sample that is not negligible, with its chance."""
    for counts in itertools.product(range(n + 1), repeat=len(values) - 1):
        counts = (n - sum(counts), *counts)
        if counts[0] >= 0 and (chance := stats.multinomial.pmf(counts, n, chances)) > 2e-4:
            yield tuple(np.repeat(values, counts)), chance


def some_true_row_is_wrong(ceilings, farthest, truth):
    least_true = ceilings.at(max(farthest, ceilings.largest))
    rows = [(row.low, row.high) for row in ceilings.rows if row.ceiling >= farthest]
    return any(not low <= truth <= high for low, high in [*rows, (least_true.low, least_true.high)])


@pytest.mark.parametrize(
    ("values", "chances", "tail"),
    [
        ((0, 50), (0.89, 0.11), FLOOR),  # missing it has a chance just under delta/2
        ((0, 50), (0.995, 0.005), FLOOR),
        ((0, 0.003), (0.88, 0.12), FLOOR),
        ((0, 1, 100), (0.6, 0.29, 0.11), FLOOR),
        ((1, 2, 430), (0.5, 0.47, 0.03), FLOOR),
        ((1, 2, -200), (0.5, 0.39, 0.11), NO_END),
        ((0, -20, 20), (0.78, 0.11, 0.11), NO_END),
        ((-5, -1, 2), (0.5, 0.38, 0.12), tb.Bounded(-5, math.inf)),
    ],
)
def test_every_true_row_of_a_mean_is_right_at_once(values, chances, tail):
    mean, farthest = np.dot(values, chances), max(values) if tail is not NO_END else max(map(abs, values))
    right = 0.0
    for x, chance in samples_of(values, chances, 20):
        result = tb.mean_interval(x, tail, DELTA)
        if result.low <= mean and not some_true_row_is_wrong(result.ceilings, farthest, mean):
            right += chance
    assert right >= 1 - DELTA


def test_a_row_whose_ceiling_is_false_can_be_wrong():
    """The enumeration can fail: here the largest value seen is taken for the ceiling."""
    wrong = sum(
        chance
        for x, chance in samples_of((1, 430), (0.97, 0.03), 20)
        if tb.mean_interval(x, FLOOR, DELTA).ceilings.rows[0].high < 0.97 + 0.03 * 430
    )
    assert wrong > 0.5


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [
        (((1, 50), (0.93, 0.07)), ((0, 5), (0.1, 0.9))),
        (((0, 1, 20), (0.85, 0.05, 0.1)), ((0, 2), (0.02, 0.98))),
    ],
)
def test_every_true_row_of_a_comparison_is_right_at_once(of_a, of_b):
    difference, farthest = np.dot(*of_b) - np.dot(*of_a), max(*of_a[0], *of_b[0])
    right = 0.0
    for (a, chance_a), (b, chance_b) in itertools.product(samples_of(*of_a, 16), samples_of(*of_b, 16)):
        if chance_a * chance_b > 1e-3:
            ceilings = tb.compare(a, b, FLOOR, DELTA).ceilings
            right += 0 if some_true_row_is_wrong(ceilings, farthest, difference) else chance_a * chance_b
    assert right >= 1 - DELTA


def test_a_floor_alone_gives_the_lower_limit_of_clopper_and_pearson():
    x = [0] * 30 + [7] * 10
    result = tb.mean_interval(x, FLOOR)
    assert result.low == pytest.approx(7 * stats.beta.ppf(0.025, 10, 31), rel=1e-6)
    assert (result.high, result.guaranteed) == (math.inf, True)
    assert tb.mean_interval(x, FLOOR, side="lower").low == pytest.approx(7 * stats.beta.ppf(0.05, 10, 31), rel=1e-6)
    mirrored = tb.mean_interval(np.negative(x), FLOOR.scaled(-1))
    assert (mirrored.low, mirrored.high) == (-math.inf, -result.low)
    assert "no value can be below -10" in mirrored.statement()


def test_a_row_holds_every_earlier_one_even_if_the_method_is_not_monotone():
    base = tb.compare([0, 1] * 200, [1, 1, 1, 0] * 100, tb.Bounded(0, 1))
    lows = {1: 0.2, 2: -0.1, 5: 0.2, 10: 0.2}

    def solve(tail):
        return replace(base, low=lows[tail.high], verdict="higher" if lows[tail.high] > 0 else "undecided")

    ceilings = Ceilings(CeilingGrid(0, math.inf, 0, 1), solve)
    assert [row.low for row in ceilings.rows] == [0.2, -0.1, -0.1, -0.1]
    assert (ceilings.holds_up_to, ceilings.at(10).verdict) == (1, "undecided")


@cache
def revenue():
    rng = np.random.default_rng(0)
    return tuple((rng.random(4000) < share) * rng.lognormal(3, 0.6, 4000) for share in (0.3, 0.4))


@pytest.mark.parametrize("options", [{}, {"paired": True}, {"paired": True, "scale": "relative"}, {"side": "lower"}])
@pytest.mark.parametrize("tail", [FLOOR, NO_END])
def test_the_verdict_holds_up_to_the_last_ceiling_that_shows_it(tail, options):
    a, b = revenue()
    result = tb.compare(a, b, tail, **options)
    assert (result.low, result.high, result.verdict) == (-math.inf, math.inf, "undecided")
    assert result.ceilings.largest == max(a.max(), b.max())
    *held, lost = result.ceilings.rows
    ranges = [tb.Bounded(max(tail.low, -row.ceiling), row.ceiling) for row in result.ceilings.rows]
    verdicts = [tb.compare(a, b, each, **options).verdict for each in ranges]
    last = verdicts.index("undecided") - 1
    assert held[0].ceiling == 200
    assert result.ceilings.holds_up_to == [*held, lost][last].ceiling
    shown = f"{result.ceilings.holds_up_to:,.0f}"
    premise = f"no value can exceed {shown}" if tail is FLOOR else f"every value is between -{shown} and {shown}"
    assert f"b is higher if {premise}" in result.statement()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_a_fitted_verdict_says_what_it_would_survive_and_an_undecided_one_solves_nothing(monkeypatch):
    a, b = revenue()
    fit = tb.fit_tail(b, low=0)
    fitted = tb.compare(a, b, fit)
    assert fitted.to_dict()["ceilings"]["holds_up_to"] == tb.compare(a, b, FLOOR).ceilings.holds_up_to
    assert tb.compare(a, b, tb.Bounded(0, 500)).ceilings is None
    assert tb.mean_interval(a, tb.SubWeibull(gamma=0.5, sigma=20)).ceilings is None
    undecided = tb.compare(a, a, fit)
    monkeypatch.setattr(undecided.ceilings, "_solve", None)
    assert undecided.to_dict()["ceilings"] is None


def test_a_table_is_not_changed_by_later_changes_to_the_arrays():
    a, b = (x.copy() for x in revenue())
    expected = tb.compare(a, b, FLOOR, paired=True, scale="relative").ceilings.rows
    result = tb.compare(a, b, FLOOR, paired=True, scale="relative")
    b[:] = 0
    assert result.ceilings.rows == expected


def test_a_gate_holds_for_all_ceilings_for_some_or_for_none():
    result = tb.mean_interval(revenue()[0], FLOOR)
    rows = result.ceilings.rows
    assert result.ceilings.about(lambda each: each.low > 1, "it passes").holds_up_to == math.inf
    assert result.ceilings.about(lambda each: each.high <= rows[2].high, "it passes").holds_up_to == rows[2].ceiling
    assert result.ceilings.about(lambda each: each.high < 1, "it passes").holds_up_to is None


@pytest.mark.parametrize(
    ("x", "tail", "first"),
    [
        ([0, 0], FLOOR, [1, 2, 5]),
        ([0, 500], FLOOR, [500, 1000, 2000]),
        ([0, 0.021], FLOOR, [0.05, 0.1, 0.2]),
        ([10, 10], tb.Bounded(10, math.inf), [20, 50, 100]),
        ([-90, -3], tb.Bounded(-100, math.inf), [0.1, 0.2, 0.5]),
        ([-90, 3], NO_END, [100, 200, 500]),
    ],
)
def test_the_grid_starts_at_the_largest_value_seen(x, tail, first):
    assert [row.ceiling for row in tb.mean_interval(x, tail).ceilings.rows[:3]] == first


@pytest.mark.parametrize(
    "use",
    [
        lambda: tb.Monitor(FLOOR),
        lambda: tb.ComparisonMonitor(FLOOR),
        lambda: tb.ExperimentMonitor(FLOOR, {"a": 1, "b": 1}),
        lambda: tb.mean_sequence([1, 2], FLOOR),
        lambda: tb.mean_interval([1, 2], FLOOR, drift=True),
        lambda: tb.mean_interval([1, 2], FLOOR, method="betting"),
        lambda: tb.mean_of(FLOOR, 10),
        lambda: tb.sample_size(FLOOR, 0.1),
        lambda: tb.UCB(3, FLOOR),
        lambda: tb.RankMonitor(["a", "b"], FLOOR, goal="max"),
    ],
)
def test_methods_that_need_both_ends_say_so(use):
    with pytest.raises(tb.TailboundError, match="both ends"):
        use()


def test_pairs_with_a_known_range_of_differences_need_no_ceiling():
    a = revenue()[0]
    b = a + np.random.default_rng(1).random(len(a))
    result = tb.compare(a, b, FLOOR, paired=True, difference_tail=tb.Bounded(-1, 1))
    expected = tb.mean_interval(b - a, tb.Bounded(-1, 1), 0.049)
    assert (result.low, result.high, result.ceilings) == (
        pytest.approx(expected.low),
        pytest.approx(expected.high),
        None,
    )
    assert 0 <= result.relative.low < result.relative.estimate < result.relative.high < math.inf


def test_the_rows_of_a_fit_end_at_a_known_upper_end_and_no_row_stands_for_a_larger_ceiling():
    a, b = revenue()
    ceilings = tb.compare(a, b, tb.fit_tail(b, low=0, high=300)).ceilings
    assert ([row.ceiling for row in ceilings.rows], ceilings.holds_up_to) == ([200, 300], math.inf)
    assert ceilings.at(1e6).low == ceilings.rows[-1].low
    with pytest.raises(tb.TailboundError, match="at most 5e"):
        tb.mean_interval([1e138], FLOOR).ceilings.at(1e200)


def test_the_ends_of_an_estimated_range_are_not_taken_as_known():
    a, b = [0] * 300 + [40] * 100, [0] * 200 + [40] * 200
    ceilings = tb.compare(a, b, tb.Bounded(0, 40, estimated=True)).ceilings
    assert ceilings.holds_up_to == tb.compare(a, b, NO_END).ceilings.holds_up_to < math.inf
    of_mean = tb.mean_interval(b, tb.Bounded(0, 40, estimated=True)).ceilings
    assert of_mean.about(lambda each: each.low > 1, "it passes").holds_up_to < math.inf
    with pytest.raises(tb.TailboundError, match="needs both ends"):
        tb.Bounded(0, math.inf, estimated=True)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_weighted_sum_has_one_limit_from_its_known_end_and_half_of_delta_for_the_other(sign):
    rng = np.random.default_rng(0)
    samples, weights = [rng.exponential(1, n) for n in (30, 10)], [sign / 2] * 2
    result = tb.weighted_mean(samples, weights, FLOOR)
    for row in result.ceilings.rows:
        side = "upper" if sign > 0 else "lower"
        other = tb.weighted_mean(samples, weights, tb.Bounded(0, row.ceiling), 0.025, side=side)
        assert (row.low, row.high) == ((result.low, other.high) if sign > 0 else (other.low, result.high))


@pytest.mark.parametrize(
    ("values", "chances", "tail"),
    [((0, 50), (0.8, 0.2), FLOOR), ((1, 430), (0.85, 0.15), FLOOR), ((1, -200), (0.8, 0.2), NO_END)],
)
def test_every_true_row_of_a_weighted_mean_is_right_at_once(values, chances, tail):
    mean, farthest, right = np.dot(values, chances), max(map(abs, values)), 0.0
    for (x, of_x), (y, of_y) in itertools.product(samples_of(values, chances, 8), samples_of(values, chances, 3)):
        result = tb.weighted_mean([x, list(y)], [0.7, 0.3], tail, DELTA, independent=True)
        if result.low <= mean and not some_true_row_is_wrong(result.ceilings, farthest, mean):
            right += of_x * of_y
    assert right >= 1 - DELTA


def test_a_lower_limit_from_a_floor_says_nothing_of_ceilings():
    result = tb.mean_interval([0, 7] * 20, FLOOR, side="lower")
    assert "exceed" not in result.statement()
    assert "exceed" in tb.mean_interval([0, 7] * 20, FLOOR, side="upper").statement()


def test_a_gate_that_fails_says_up_to_which_ceiling():
    table = {"x": np.random.default_rng(0).exponential(1, 2000)}
    readout = tb.analyze(table, tb.Mean("x", FLOOR, require_above=1.5))
    ceilings = readout.get().ceilings
    assert ceilings.at(ceilings.holds_up_to).high <= 1.5 < ceilings.rows[-1].high
    assert "the gate fails if no value of 'x' can exceed" in str(readout)
    assert "the gate fails, whatever the ceiling" in str(tb.analyze(table, tb.Mean("x", FLOOR, require_below=0.5)))


def test_a_ceiling_on_units_or_blocks_is_not_worded_as_one_on_rows():
    rng = np.random.default_rng(0)
    user = rng.integers(2000, size=8000)
    rows = {"user": user, "arm": user % 2, "x": rng.exponential(1 + user % 2)}
    per_user = tb.Mean("x", tb.Fitted(low=0), per_unit="sum")
    readout = tb.analyze(tb.read(rows, unit="user"), per_user, by="arm", baseline=0)
    assert "if no value of a whole unit can exceed" in str(readout)
    blocks = tb.analyze(tb.read({"x": rows["x"]}, block=50), tb.Mean("x", FLOOR))
    assert "a block's mean of 'x' can exceed" in str(blocks)
