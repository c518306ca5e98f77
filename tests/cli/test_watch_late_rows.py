"""Logs that are written when a request ends, and files that come through standard input."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb

UNIT = tb.Bounded(0, 1)
LINE = "watch --column hung --low 0 --high 1 --by arm --split baseline=90,canary=10 --require-below 0.01"
DESIGN = {"by": "arm", "split": {"baseline": 90, "canary": 10}}
HUNG = tb.Mean("hung", UNIT, require_below=0.01)


def access_log(n=30_000, tick=0.002, seconds=60):
    """Requests, in the order in which they end. One in twenty of the canary's hangs for 30 seconds."""
    rng = np.random.default_rng(0)
    start, arm = np.arange(n) * seconds / n, rng.choice(["baseline", "canary"], n, p=[0.9, 0.1])
    hung = rng.random(n) < np.where(arm == "canary", 0.05, 0.001)
    end = start + np.where(hung, 30, rng.lognormal(-3, 0.5, n))
    table = {"start": (start / tick + 1e-6) // 1 * tick, "end": end, "arm": arm, "hung": hung.astype(int)}
    return part(table, end.argsort())


def part(table, rows):
    return {name: values[rows] for name, values in table.items()}


def as_dates(table):
    epoch = np.datetime64("2027-01-04")
    return table | {name: epoch + (1000 * table[name]).round().astype("m8[ms]") for name in ("start", "end")}


def limits(readout):
    return readout.n, [(entry.result.low, entry.result.high) for entry in readout]


@pytest.mark.parametrize("written", [as_dates, dict])
def test_slow_requests_that_are_logged_last_pass_no_gate(shell, written):
    shell.csv(**(table := written(access_log())))
    # The first half of the log has no slow request at all.
    head = "".join(Path("data.csv").read_text().splitlines(keepends=True)[:14_000])
    for line, text in [(f"{LINE} data.csv", None), (LINE, head), (f"{LINE} --independent", head)]:
        assert "--time start --settle" in shell.error(line, text)
    with pytest.raises(tb.AssumptionViolated, match="'start' are out of order"):
        tb.watch(table, HUNG, **DESIGN)
    assert "logged within 35 seconds of its 'start'" in shell(f"{LINE} data.csv --time start --settle 35s", 1).stdout
    assert tb.watch(table, HUNG, **DESIGN, time="start", settle="35s").passed is False


def test_the_time_of_the_end_is_no_remedy():
    with pytest.raises(tb.AssumptionViolated, match="'start' are out of order"):
        tb.watch(as_dates(access_log()), HUNG, **DESIGN, time="end")


def test_a_log_in_order_of_start_may_have_its_ends_out_of_order():
    table = access_log()
    assert tb.watch(as_dates(part(table, table["start"].argsort())), HUNG, **DESIGN).passed is False


def test_a_column_may_be_ignored():
    assert tb.watch(access_log(), tb.Mean("hung", UNIT), drift=True, ignore="start").n == 30_000


def test_a_row_that_comes_too_late_is_refused_even_after_the_stop(shell):
    shell.csv(**access_log())
    message = shell.error(f"{LINE} data.csv --time start --settle 5s --state state.json")
    assert "rows are counted after 5" in message
    assert tb.load("state.json").n == 0


def test_settled_rows_count_in_order_and_the_others_do_not():
    table, metric = access_log(), tb.Mean("hung", UNIT)
    in_order = part(table, table["start"].argsort())
    settled = part(in_order, in_order["start"] < table["start"].max() - 35)
    watched = tb.watch(table, metric, **DESIGN, time="start", settle=35)
    assert limits(watched) == limits(tb.watch(settled, metric, **DESIGN))
    assert f"the last {30_000 - watched.n:,} rows" in repr(watched)


def test_a_rotated_log_is_not_judged_by_the_slow_rows_from_before_its_start():
    table = access_log(seconds=150)
    rotated, metric = part(table, table["end"] > 50), tb.Mean("hung", UNIT, require_below=0.05)
    watched = tb.watch(rotated, metric, drift=True, time="start", settle=30.5)
    assert "begins in the middle of the traffic" in repr(watched)
    assert watched.passed
    assert "begins in the middle" not in repr(tb.watch(table, metric, drift=True, time="start", settle=30.5))


def test_equal_times_are_one_batch():
    """Within each second, the slow rows are logged last."""
    rng = np.random.default_rng(1)
    table = {"second": np.arange(60).repeat(70), "ms": np.sort(rng.random((60, 70)), axis=1).ravel()}
    shuffled = part(table, np.lexsort((rng.random(4200), table["second"])))
    first, second = (tb.watch(each, tb.Mean("ms", UNIT), time="second", margin=0.04) for each in (table, shuffled))
    assert limits(first) == limits(second)
    assert (first.n % 70, first.ending) == (0, "stopped")
    assert first.get().low < 0.5 < first.get().high


@pytest.mark.parametrize("cuts", [(5000, 16_000), (20_000, 25_000)])
@pytest.mark.parametrize("replay", [False, True])
def test_rows_that_wait_to_settle_survive_a_restart(tmp_path, cuts, replay):
    table, metrics = access_log(tick=0.1), [tb.Mean("hung", UNIT), tb.Quantile("end", 0.5)]
    options = DESIGN | {"time": "start", "settle": "31s"}
    for start, stop in zip((0, *cuts), (*cuts, None), strict=True):
        rows = part(table, slice(0 if replay else start, stop))
        watched = tb.watch(rows, metrics, **options, state=tmp_path / "s", replay=replay)
    assert limits(watched) == limits(tb.watch(table, metrics, **options))


def test_rows_that_wait_pass_no_gate_after_a_gap_that_took_their_slow_neighbours(tmp_path):
    table = access_log(75_000, seconds=150)
    options = DESIGN | {"time": "start", "settle": 35, "state": tmp_path / "s", "replay": False}
    tb.watch(part(table, table["end"] < 29), HUNG, **options)
    watched = tb.watch(part(table, table["end"] > 70), HUNG, **options)
    assert watched.passed is False
    assert "the log has a gap" in repr(watched)


def test_rows_that_were_counted_too_soon_are_not_vouched_for_by_a_longer_wait(tmp_path):
    table, options = access_log(), DESIGN | {"time": "start", "state": tmp_path / "s", "replay": False}
    tb.watch(part(table, table["end"] < 25), tb.Mean("hung", UNIT), **options, settle=1)
    with pytest.raises(tb.TailboundError, match="another settle"):
        tb.watch(part(table, table["end"] >= 25), HUNG, **options, settle=35)


def test_rows_that_got_their_arms_before_a_ramp_are_not_counted_with_the_new_split(tmp_path):
    rng, start = np.random.default_rng(0), np.arange(4000) / 10
    arm = np.where(rng.random(4000) < np.where(start < 200, 0.1, 0.5), "canary", "baseline")
    table, metric = {"start": start, "arm": arm, "x": rng.random(4000)}, tb.Mean("x", UNIT)
    options = DESIGN | {"time": "start", "settle": 60, "state": tmp_path / "s"}
    tb.watch(part(table, start < 200), metric, **options)
    options["split"] = {"baseline": 50, "canary": 50}
    with pytest.raises(tb.TailboundError, match="old split"):
        tb.watch(table, metric, **options, replay=True)
    watched = tb.watch(part(table, start >= 200), metric, **options, replay=False)
    assert watched.n == np.count_nonzero((start < start[1999] - 60) | ((start > 260) & (start < start[-1] - 60)))


def test_a_ramp_that_is_taken_back_before_any_row_has_settled_is_noticed(tmp_path):
    rng, start = np.random.default_rng(0), np.arange(4000) / 10
    arm = np.where(rng.random(4000) < np.where((start >= 100) & (start < 200), 0.5, 0.1), "canary", "baseline")
    table, metric = {"start": start, "arm": arm, "x": rng.random(4000)}, tb.Mean("x", UNIT)
    options = {"by": "arm", "time": "start", "settle": 60, "state": tmp_path / "s", "replay": False}
    for rows, canary in [(slice(1000), 10), (slice(1000, 2000), 50), (slice(2000, None), 10)]:
        watched = tb.watch(part(table, rows), metric, **options, split={"baseline": 100 - canary, "canary": canary})
    assert watched.n == np.count_nonzero((start < start[999] - 60) | ((start > 260) & (start < start[-1] - 60)))


def test_milliseconds_since_the_start_of_a_test_are_not_taken_for_seconds(shell):
    table = access_log(3000, seconds=60)
    shell.csv(start_ms=1000 * table.pop("start"), **table)
    assert "start_ms / 1000" in shell.error(f"{LINE} data.csv --time start_ms --settle 5m")
    shell(f"{LINE} data.csv --time 'start_ms / 1000' --settle 5m", 3)


@pytest.mark.parametrize("settle", ["35s", "1s"])
def test_an_input_that_overlaps_the_earlier_one_is_refused(shell, settle):
    shell.csv(**access_log(2000, seconds=20))
    header, *lines = Path("data.csv").read_text().splitlines(keepends=True)
    line = f"{LINE} --time start --settle {settle} --state state.json"
    shell(line, 3, "".join([header, *lines[:1000]]))
    assert "overlaps" in shell.error(line, "".join([header, *lines[500:1500]]))


@pytest.mark.parametrize("name", ["response_time", "bytes_sent", "cold_start_ms"])
def test_an_outcome_with_a_trend_is_not_taken_for_a_clock(name):
    rising = np.random.default_rng(0).lognormal(0, 0.2, 2000) * np.linspace(50, 200, 2000)
    assert tb.watch({name: rising}, tb.Mean(f"{name} > 150", UNIT, require_below=0.01), drift=True).passed is False


@pytest.mark.parametrize(("name", "origin"), [("request_time", 1.8e9), ("request_start_time", 0), ("sent_at", 0)])
def test_a_clock_is_known_by_its_name_or_its_dates(name, origin):
    table = access_log(3000, seconds=6)
    table[name] = origin + table.pop("start")
    with pytest.raises(tb.AssumptionViolated, match=f"'{name}' are out of order"):
        tb.watch(table, HUNG, **DESIGN)


def test_a_row_with_no_time_is_a_missing_value(shell):
    table = access_log(1000)
    table["start"][50] = np.nan
    shell.csv(**table)
    line = f"{LINE} data.csv --time start --settle 35s"
    assert "--omit-missing" in shell.error(line)
    settled = np.count_nonzero(table["start"] < np.nanmax(table["start"]) - 35)
    assert json.loads(shell(f"{line} --omit-missing --json", 3).stdout)["rows"] == settled


def test_a_repeat_of_rows_that_still_wait_is_noticed(shell):
    shell.csv(**access_log(1000))
    line = f"{LINE} --time start --settle 5m --state state.json"
    assert json.loads(shell(f"{line} --json", 3, Path("data.csv").read_text()).stdout)["rows"] == 0
    assert "already holds" in shell.error(line, Path("data.csv").read_text())


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--settle 5s", "--time"), ("--time start --settle soon", "duration"), ("--time 'start + 1.8e12'", ") / 1000")],
)
def test_bad_times_are_refused(shell, flags, message):
    shell.csv(**access_log(100))
    assert message in shell.error(f"{LINE} data.csv {flags}")


def test_a_redirected_file_is_checked_to_its_end_and_is_a_pipe_to_the_state(shell):
    rng = np.random.default_rng(11)
    shell.csv(ms=np.r_[rng.exponential(10, 30_000), rng.exponential(60, 15_000)].round(1))
    flags = "watch --low 0 --tail subweibull:gamma=1,sigma=80 --require-below 20 --state state.json"
    shell(flags, stdin="ms\n" + "".join(f"{value}\n" for value in rng.exponential(10, 20)), code=3)
    with Path("data.csv").open() as file:
        done = subprocess.run([sys.executable, "-m", "tailbound", *flags.split()], stdin=file, capture_output=True)
    assert (done.returncode, b"are alike" in done.stderr, b"The input adds" in done.stderr) == (2, True, True)


def test_a_value_out_of_range_after_the_stop_refutes_the_assumption(shell):
    shell.csv(x=[*np.random.default_rng(0).random(500), 7])
    assert "is 7" in shell.error("watch data.csv --low 0 --high 1 --require-below 0.9")
