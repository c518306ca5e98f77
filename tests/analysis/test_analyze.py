import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailbound as tb

TAIL = tb.SubWeibull(gamma=1, sigma=3).within(low=0)
UNIT = tb.Bounded(0, 1)
RNG = np.random.default_rng(0)
N = 6000
ARM = RNG.choice(["A", "B", "C"], N)
COUNTRY = RNG.choice(["DE", "US"], N)
USD = RNG.exponential(np.where(ARM == "B", 1.3, 1))
USERS = {"arm": ARM, "country": COUNTRY, "usd": USD}


def ends(result):
    return pytest.approx([result.low, result.high], rel=1e-6)


def test_every_kind_of_source_gives_one_readout(tmp_path):
    frame = pd.DataFrame(USERS)
    frame.to_csv(tmp_path / "users.csv", index=False)
    frame.to_parquet(tmp_path / "users.parquet")
    sources = [frame, pl.DataFrame(USERS), pa.table(USERS), duckdb.from_df(frame), *tmp_path.iterdir()]
    metrics = {"usd": tb.Mean("usd", TAIL), "big": tb.Mean("usd > 2", UNIT), "p90": tb.Quantile("usd", 0.9)}
    expected = tb.analyze(USERS, metrics, by="arm", baseline="A").to_dict()
    for source in sources:
        assert tb.analyze(source, metrics, by="arm", baseline="A").to_dict() == expected


def test_delta_is_divided_over_metrics_segments_and_variants():
    metrics = {
        "main": tb.Mean("usd", TAIL, delta_share=0.6),
        "a": tb.Mean("usd > 1", UNIT),
        "b": tb.Quantile("usd", 0.5),
    }
    readout = tb.analyze(USERS, metrics, by="arm", baseline="A", segment="country", delta=0.1)
    assert sum(entry.result.delta for entry in readout) == pytest.approx(0.1)
    whole = tb.compare(USD[ARM == "A"], USD[ARM == "B"], TAIL, 0.1 * 0.6 / 2 / 2)
    assert [whole.low, whole.high] == ends(readout.get("main", "B"))
    a, c = (USD[(arm == ARM) & (COUNTRY == "US")] > 1 for arm in "AC")
    part = tb.compare(a, c, UNIT, 0.1 * 0.2 / 2 / 2 / 2)
    assert [part.low, part.high] == ends(readout.get("a", "C", "US"))


def test_segments_alone_get_all_of_delta():
    readout = tb.analyze(USERS, tb.Mean("usd", TAIL), segment="country", overall=False)
    assert [entry.result.delta for entry in readout] == [0.025, 0.025]


@pytest.mark.parametrize("shares", [(0.7, 0.7), (1, None)])
def test_shares_cannot_overspend(shares):
    metrics = {str(place): tb.Mean("usd", TAIL, delta_share=share) for place, share in enumerate(shares)}
    with pytest.raises(tb.TailboundError, match="at most 1"):
        tb.analyze(USERS, metrics)


def test_several_columns_name_a_group():
    readout = tb.analyze(USERS, tb.Mean("usd", TAIL), by=["arm", "country"])
    expected = tb.mean_interval(USD[(ARM == "C") & (COUNTRY == "DE")], TAIL, 0.05 / 6)
    assert [expected.low, expected.high] == ends(readout.get(group=("C", "DE")))
    with pytest.raises(tb.TailboundError, match=r"(?s)6 results match.*group="):
        readout.get()


@pytest.mark.parametrize(("arms", "baseline"), [([0, 1], 0), ([0.0, 1.0], 0), ([False, True], False)])
def test_a_baseline_may_be_a_number_or_a_boolean(arms, baseline):
    table = {"arm": arms * 50, "won": [0, 1] * 50}
    assert tb.analyze(table, tb.Mean("won", UNIT), by="arm", baseline=baseline).get(group=arms[1]).estimate == 1


def test_each_metric_has_its_own_missing_values():
    table = {"x": [0.5, None, 0.25, 0.75], "y": [1, 0, 1, 0]}
    readout = tb.analyze(table, [tb.Mean("x", UNIT, nan_policy="omit"), tb.Mean("y", UNIT)])
    assert [(entry.result.n, entry.result.omitted) for entry in readout] == [(3, 1), (4, 0)]
    with pytest.raises(tb.TailboundError, match="nan_policy='omit'"):
        tb.analyze(table, tb.Mean("x", UNIT))


def test_gates_need_all_to_pass_and_one_to_fail():
    def passed(**gate):
        return tb.analyze(USERS, tb.Mean("usd", TAIL, **gate), by="arm", baseline="A").passed

    assert [passed(require_below=limit) for limit in ("90%", "30%", "5%", None)] == [True, None, False, None]


def test_a_percentage_gate_makes_the_relative_change_narrowest():
    readout = tb.analyze(USERS, tb.Mean("usd", TAIL, require_above="1%"), by="arm", baseline="A")
    assert readout.get(group="B").scale == "relative"


def test_a_segment_that_cannot_be_fitted_leaves_its_gate_undecided():
    table = USERS | {"country": np.where(np.arange(N) < 30, "LI", COUNTRY)}
    metric = tb.Mean("usd", tb.Fitted(low=0), require_above="-90%")
    readout = tb.analyze(table, metric, by="arm", baseline="A", segment="country")
    assert ({gap.segment for gap in readout.gaps}, readout.passed) == ({("LI",)}, None)
    assert "No result for usd in LI" in repr(readout)


def test_a_method_that_needs_an_assumption_suggests_one_that_fits_every_group():
    table = USERS | {"usd": USD * np.where(ARM == "C", 100, 1)}
    with pytest.raises(tb.AssumptionViolated, match="No assumption") as caught:
        tb.analyze(table, tb.Mean("usd"), by="arm", drift=True)
    assert not tb.analyze(table, tb.Mean("usd", caught.value.suggestion), by="arm", drift=True).guaranteed


def test_a_history_is_pooled_like_the_data():
    orders = {"user": np.arange(N) // 3, "usd": USD}
    metric = tb.Mean("usd", tb.Fitted(low=0, history=orders), per_unit="sum")
    fitted = tb.analyze(tb.read(orders, unit="user"), metric).get().tail
    assert fitted == tb.fit_tail(USD.reshape(-1, 3).sum(axis=1), low=0)


def test_records_name_the_quantity_the_row_and_each_groups_value():
    orders = {"user": np.arange(N) // 2, "arm": ARM[::2].repeat(2), "usd": USD}
    readout = tb.analyze(tb.read(orders, unit="user"), tb.Mean("usd", TAIL, per_unit="sum"), by="arm", baseline="A")
    record = json.loads(json.dumps(readout.to_dict(), allow_nan=False))["results"][0]
    assert (record["quantity"], record["row"]) == ("the mean of the sum of 'usd' per 'user'", "unit")
    assert record["estimate_a"] == pytest.approx(2 * USD[orders["arm"] == "A"].mean())
    for frame in (readout.to_pandas(), readout.to_polars()):
        assert list(frame["high"]) == [entry.result.high for entry in readout]


@pytest.mark.parametrize(
    ("metric", "design", "message"),
    [
        (tb.Mean("usd", TAIL), {"baseline": "A"}, "by="),
        (tb.Mean("usd", TAIL), {"by": "arm", "baseline": "Z"}, "no group 'Z'"),
        (tb.Mean("usd", TAIL), {"by": "arm", "baseline": "A", "drift": True}, "split="),
        (tb.Mean("usd", TAIL, per_unit="sum"), {}, "unit="),
        (tb.Mean("usd", TAIL, require_below="5%"), {}, "needs a baseline"),
        (tb.Mean("usd", TAIL, covariate="usd"), {}, "covariate"),
        (tb.Quantile("usd", 0.5), {"drift": True}, "require_below="),
        ("usd", {}, "metrics must be"),
    ],
)
def test_arguments_that_do_not_go_together(metric, design, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.analyze(USERS, metric, **design)


def test_a_baseline_among_stacked_sources_needs_no_by():
    table = tb.read(groups={"old": {"x": [0, 1, 0, 0]}, "new": {"x": [1, 1, 0, 1]}})
    assert tb.analyze(table, tb.Mean("x", tb.Bounded(0, 1)), baseline="old").get(group="new").estimate == 0.5


def test_a_day_is_found_by_its_timestamp():
    days = pd.to_datetime(["2024-01-01", "2024-01-02"])
    readout = tb.analyze(pd.DataFrame({"day": days, "x": [0, 1]}), tb.Mean("x", tb.Bounded(0, 1)), by="day")
    assert readout.get(group=days[1]).estimate == 1


def test_a_remedy_says_which_options_are_those_of_read():
    table = {"user": [*range(50)] * 4, "x": [user % 2 for user in range(50)] * 4}
    with pytest.raises(tb.AssumptionViolated, match=r"use read\(source, unit='user'\) and per_unit='mean'"):
        tb.analyze(table, tb.Mean("x", tb.Bounded(0, 1)))


def test_the_drift_remedy_for_a_quantile_names_the_gate_that_it_needs():
    table = {"x": np.random.default_rng(0).normal(size=2000).cumsum()}
    with pytest.raises(tb.RowsDependent, match="drift=True, require_below="):
        tb.analyze(table, tb.Quantile("x", 0.5))


def test_fitted_on_an_array_points_to_fit_tail():
    with pytest.raises(tb.TailboundError, match=r"cannot be Fitted here.*fit_tail\("):
        tb.mean_interval([1, 2, 3], tb.Fitted(low=0))


@pytest.mark.parametrize(("most_values", "most_runs"), [(5000, 256), (10**9, 3)])
def test_groups_that_wait_for_a_summary_keep_their_rows_and_their_order(most_values, most_runs, monkeypatch):
    monkeypatch.setattr("tailbound.tables.part.PIECE_CELLS", 4000)
    monkeypatch.setattr("tailbound.analysis.samples.collector._WORTH_A_SUMMARY", 1000)
    monkeypatch.setattr("tailbound.analysis.samples.collector._MOST_WAITING", most_values)
    monkeypatch.setattr("tailbound.analysis.samples.collector._MOST_WAITING_RUNS", most_runs)
    rng, tail = np.random.default_rng(8), tb.Bounded(0, 2)
    # Group 0 has long runs in some batches and short ones in others.
    group, x = rng.choice(6, 60_000, p=[0.5] + [0.1] * 5), rng.random(60_000)
    readout = tb.analyze({"group": group, "x": x}, tb.Mean("x", tail), by="group")
    for label in range(6):
        ours, direct = readout.get(group=label), tb.mean_interval(x[group == label], tail, 0.05 / 6)
        assert (ours.n, ours.low, ours.high) == pytest.approx((direct.n, direct.low, direct.high), rel=1e-9)
    # A sorted group is accepted only if every row stays in its place.
    x[group == 0] = np.sort(x[group == 0])
    assert tb.analyze({"group": group, "x": x}, tb.Mean("x", tail), by="group").get(group=0).n == (group == 0).sum()
