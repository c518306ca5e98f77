"""Splits, drift, pairs and missing values, each together with the other options."""

import numpy as np
import pytest

import tailbound as tb
from tailbound.guards.check import Findings
from tailbound.guards.ramp import RampByPosition
from tailbound.guards.rows import Cell, Rows, Setting

UNIT = tb.Bounded(0, 1)
RNG = np.random.default_rng(0)
N = 4000
ARM, X, Y = RNG.choice(["A", "B"], N), RNG.random(N), RNG.random(N)
USER = np.arange(N) // 4
ROWS = {"arm": ARM, "x": X, "y": Y, "country": RNG.choice(["DE", "US"], N)}
COMPARED = {"by": "arm", "baseline": "A"}
SPLIT = COMPARED | {"split": {"A": 1, "B": 1}}
# The rate rises from 0.2 to 0.6 halfway, in both arms.
RISING = RNG.random(N) < np.repeat([0.2, 0.6], N // 2)


def test_a_ramp_is_refused_though_the_totals_fit_the_split():
    ramped = np.where(RNG.random(N) < np.repeat([0.1, 0.5], N // 2), "B", "A")
    table, design = {"arm": ramped, "won": RISING}, COMPARED | {"split": {"A": 70, "B": 30}}
    with pytest.raises(tb.AssumptionViolated, match="ramped"):
        tb.analyze(table, tb.Mean("won", UNIT), **design)
    # What the refusal prevents: there is no effect.
    assert tb.analyze(table, tb.Mean("won", UNIT), **design, independent=True).get().verdict == "higher"


def test_one_split_excuses_the_order_of_arrival():
    assert tb.analyze({"arm": ARM, "won": RISING}, tb.Mean("won", UNIT), **SPLIT).get().verdict == "undecided"


@pytest.mark.parametrize("days", [10, 1], ids=["by day and arm", "by arm"])
def test_arms_in_long_runs_are_excused_only_by_the_user(days):
    order = np.lexsort([ARM, np.arange(N) * days // N])
    table = {"arm": ARM[order], "won": RISING[order], "x": X}
    with pytest.raises(tb.AssumptionViolated, match=r"(?s)long runs.*independent=True"):
        tb.analyze(table, tb.Mean("won", UNIT), **SPLIT)
    assert tb.analyze(table, tb.Mean("won", UNIT), **SPLIT, independent=True).get().verdict == "undecided"
    assert tb.analyze(table, tb.Mean("x", UNIT), **SPLIT).get().verdict == "undecided"


def test_a_rare_arm_at_the_end_is_no_ramp():
    table = {"arm": ["A"] * 480 + ["B"] * 5, "x": X[:485]}
    assert tb.analyze(table, tb.Mean("x", UNIT), **COMPARED, split={"A": 99, "B": 1}).get().n_b == 5


def test_an_effect_in_a_table_sorted_by_the_metric_is_no_ramp():
    x = np.where(ARM == "B", np.sqrt(X), X)
    order = np.argsort(x)
    assert tb.analyze({"arm": ARM[order], "x": x[order]}, tb.Mean("x", UNIT), **SPLIT).get().verdict == "higher"


@pytest.mark.parametrize(
    "metric", [tb.Mean("x", UNIT, covariate="time"), tb.Mean("zero", UNIT), tb.Mean("gaps", UNIT, nan_policy="omit")]
)
def test_a_ramp_is_refused_beside_a_column_that_only_seems_sorted_by_the_metric(metric):
    time = np.arange(N) / N
    table = {"arm": np.where(time > Y, "B", "A"), "x": X, "time": time, "zero": 0 * X}
    with pytest.raises(tb.AssumptionViolated, match="ramped"):
        tb.analyze(table | {"gaps": np.where(np.arange(N) % 2, X, np.nan)}, metric, **SPLIT)


def test_an_arm_that_adds_rows_to_its_units_is_no_ramp():
    rng, users, metric = np.random.default_rng(1), 100_000, tb.Mean("x", UNIT, per_unit="mean")

    def analyze(is_b, shuffle):
        user = shuffle(np.arange(users).repeat(1 + rng.poisson(2 + 0.35 * is_b)))
        table = {"user": user, "arm": np.where(is_b[user], "B", "A"), "x": rng.random(len(user))}
        return tb.analyze(tb.read(table, unit="user"), metric, **SPLIT)

    assert analyze(rng.random(users) < 0.5, rng.permutation).get().verdict == "undecided"
    with pytest.raises(tb.AssumptionViolated, match="ramped"):
        analyze(rng.random(users) < np.linspace(0.35, 0.65, users), np.sort)


@pytest.mark.parametrize("size", [N, 333, 1])
def test_a_ramp_is_named_alike_however_the_rows_are_cut(size):
    arms = np.append(np.zeros(200), np.arange(N - 200) % 2).astype(np.int32)
    ramp = RampByPosition(Setting(shares=lambda stratum, groups: {"A": 0.5, "B": 0.5}))
    for part in np.split(arms, range(size, N, size)):
        ramp.add(Rows({"x": np.zeros(len(part))}, cells=[Cell(group=("A",)), Cell(group=("B",))], codes=part))
    with pytest.raises(tb.AssumptionViolated, match="The first 64 units contradict the split: 64 in 'A', 0 in 'B'"):
        ramp.check(Findings())


@pytest.mark.parametrize(
    "design", [COMPARED | {"split": {"A": 6, "B": 4}}, SPLIT | {"segment": "arm = 'A' or x < 0.5"}]
)
def test_counts_that_refute_the_split_are_refused(design):
    with pytest.raises(tb.AssumptionViolated, match="sizes contradict the split"):
        tb.analyze(ROWS, tb.Mean("x", UNIT), **design)


def test_values_that_one_arm_lost_are_pointed_out():
    def remarks(lost):
        table = ROWS | {"x": np.where(lost, np.nan, X)}
        return " ".join(tb.analyze(table, tb.Mean("x", UNIT, nan_policy="omit"), **SPLIT).remarks)

    assert "missing more often in one group" in remarks((ARM == "B") & (Y < 0.3))
    assert "missing more often" not in remarks(Y < 0.3)


def test_units_with_no_value_are_counted():
    table = tb.read({"user": USER, "usd": np.where(USER % 10, X, np.nan)}, unit="user")
    readout = tb.analyze(table, tb.Mean("usd", tb.Bounded(0, 4), per_unit="sum", nan_policy="omit"))
    assert "no value at all: 100 units" in repr(readout)


@pytest.mark.parametrize("is_alone", [True, False])
@pytest.mark.parametrize(("unit", "key"), [("user", "item"), (None, "user")])
def test_a_paired_ratio_drops_the_denominator_of_a_missing_numerator(unit, key, is_alone):
    present = np.tile(np.where(X < 0.5, np.nan, 1), 2)
    table = {"arm": np.repeat(["A", "B"], N), "item": np.tile(np.arange(N), 2), "user": np.tile(USER, 2)}
    table |= {"errors": present * np.repeat([1, 2], N), "words": np.ones(2 * N)}
    tail = tb.Bounded(0, 8)
    metrics = {"rate": tb.Ratio("errors", "words", tail, denominator_tail=tail, per_unit="sum", nan_policy="omit")}
    metrics |= {} if is_alone else {"words": tb.Mean("words", tail, per_unit="sum")}
    readout = tb.analyze(tb.read(table, unit=unit), metrics, **COMPARED, pair_on=key)
    assert (readout.get("rate").estimate_a, readout.get("rate").estimate_b) == (1, 2)
    assert is_alone or readout.get("words").estimate_a == 4


def test_a_metrics_blocks_do_not_depend_on_the_other_metrics():
    table = tb.read(ROWS | {"x": np.where(Y < 0.4, np.nan, X)}, block=4)
    result = tb.analyze(table, [tb.Mean("x", UNIT, nan_policy="omit"), tb.Mean("y", UNIT)]).get("x")
    assert result.n == np.count_nonzero(Y >= 0.4) // 4


@pytest.mark.parametrize(
    ("metric", "design"),
    [
        (tb.Mean("x", UNIT), {"by": "arm"}),
        (tb.Mean("x", UNIT), {"by": "arm", "split": SPLIT["split"]}),
        (tb.Mean("x", UNIT), SPLIT | {"segment": "country"}),
        (tb.Mean(("x", "y"), UNIT), {"by": "arm"}),
        (tb.Quantile("x", 0.9, require_below=0.99), {"by": "arm"}),
    ],
)
def test_every_rendering_says_that_drifting_results_are_about_the_period(metric, design):
    readout = tb.analyze(ROWS, metric, **design, drift=True)
    for text in (repr(readout), readout.to_markdown(), readout._repr_html_(), readout.to_pandas()["quantity"][0]):
        assert "over the period observed" in text


def test_a_drifting_quantile_assumes_no_range():
    readout = tb.analyze({"ms": 100 * X}, tb.Quantile("ms", 0.9, require_below=99), drift=True)
    assert readout.passed
    assert "between 0 and 1." not in repr(readout)


def test_under_drift_delta_is_divided_over_metrics_and_segments():
    metrics = [tb.Mean("x", UNIT), tb.Mean("y", UNIT)]
    result = tb.analyze(ROWS, metrics, **SPLIT, segment="country", drift=True).get("x", segment="DE")
    monitor, kept = tb.ExperimentMonitor(UNIT, SPLIT["split"], 0.05 / 8), ROWS["country"] == "DE"
    monitor.update(X[kept], ARM[kept])
    assert (result.low, result.high) == pytest.approx((monitor.comparisons["B"].low, monitor.comparisons["B"].high))


def test_drift_allows_repeated_ids_unless_rows_are_said_to_be_randomised():
    table = {"session": USER, "x": X[USER], "arm": ARM[USER]}
    assert tb.analyze(table, tb.Mean("x", UNIT), drift=True).get().n == N
    with pytest.raises(tb.AssumptionViolated, match="'session' repeat"):
        tb.analyze(table, tb.Mean("x", UNIT), **SPLIT, drift=True)


def test_under_drift_a_history_without_arms_counts_once():
    metric = tb.Mean("x", tb.Fitted(low=0, history={"x": Y}))
    assert tb.analyze(ROWS, metric, **SPLIT, drift=True).get().tail == tb.fit_tail(Y, low=0)


def test_under_drift_a_segment_that_cannot_be_fitted_is_a_gap():
    table = ROWS | {"country": np.where(np.arange(N) < 12, "LI", "US")}
    readout = tb.analyze(table, tb.Mean("x", tb.Fitted(low=0)), **SPLIT, segment="country", drift=True)
    assert [gap.segment for gap in readout.gaps] == [("LI",)]


@pytest.mark.parametrize(
    ("side", "gate", "passed"),
    [
        ("upper", {"require_below": "9%"}, True),
        ("upper", {"require_above": "9%"}, False),
        ("upper", {"require_above": "-9%"}, None),
        ("lower", {"require_above": -0.05}, True),
        ("lower", {"require_below": -0.05}, False),
        ("lower", {"require_below": 0.05}, None),
    ],
)
def test_a_one_sided_readout_says_when_it_cannot_pass_a_gate(side, gate, passed):
    readout = tb.analyze(ROWS, tb.Mean("x", UNIT, **gate), **COMPARED, side=side)
    assert (readout.passed, "side='two-sided'" in repr(readout)) == (passed, passed is None)


def test_a_percentage_is_of_the_baselines_size():
    table = ROWS | {"x": X - np.where(ARM == "A", 2.5, 1.5)}
    gates = [{"require_above": "40%", "require_below": "60%"}, {"require_below": "0%"}]
    passed = [tb.analyze(table, tb.Mean("x", tb.Bounded(-3, 0), **gate), **COMPARED).passed for gate in gates]
    assert passed == [True, False]


def test_a_percentage_of_a_baseline_that_may_be_zero_is_undecided():
    table = ROWS | {"x": X - 0.5}
    assert tb.analyze(table, tb.Mean("x", tb.Bounded(-1, 1), require_below="500%"), **COMPARED).passed is None


@pytest.mark.parametrize(
    ("reading", "metric", "design", "message"),
    [
        ({"block": 5}, {}, SPLIT, "blocks were not"),
        ({}, {}, COMPARED | {"shared_units": "omit"}, "unit="),
        ({}, {}, COMPARED | {"unmatched": "omit"}, "pair_on="),
        ({}, {}, {"overall": False}, "segment="),
        ({}, {}, COMPARED | {"split": {"A": 1, "B": 1, "a": 1}}, "twice"),
        ({}, {}, {"independent": "false"}, "true or false"),
        ({}, {"scale": "relative"}, {}, "needs a baseline"),
        ({}, {"covariate": "y", "covariate_per_unit": "sum"}, COMPARED, "unit="),
        ({}, {"covariate": "y", "covariate_tail": tb.Fitted(low=0.5)}, COMPARED, "floor of 0.5"),
    ],
)
def test_no_option_is_passed_over_in_silence(reading, metric, design, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.analyze(tb.read(ROWS, **reading), tb.Mean("x", tb.Fitted(), **metric), **design)


def test_a_second_history_is_not_passed_over():
    metric = tb.Ratio("x", "y", tb.Fitted(history=ROWS), denominator_tail=tb.Fitted(history=dict(ROWS)))
    with pytest.raises(tb.TailboundError, match="two histories"):
        tb.analyze(ROWS, metric)


def test_a_history_without_arms_still_keeps_the_segments_apart():
    scale = np.where(ROWS["country"] == "US", 100, 1)
    metric = tb.Mean("x", tb.Fitted(low=0, history={"country": ROWS["country"], "x": Y * scale}))
    readout = tb.analyze(ROWS | {"x": X * scale}, metric, **SPLIT, segment="country", overall=False)
    assert readout.get(segment="DE").tail == tb.fit_tail(Y[scale == 1], low=0)


def test_drifting_pairs_leave_a_tenth_of_delta_for_the_baseline():
    result = tb.analyze(ROWS, tb.Mean(("x", "y"), UNIT), drift=True).get()
    alone = tb.mean_interval(Y - X, tb.Bounded(-1, 1), 0.9 * 0.05, drift=True)
    assert (result.low, result.high) == pytest.approx((alone.low, alone.high), rel=3e-3)
