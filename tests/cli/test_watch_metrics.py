"""Several metrics in one watch, and the planned looks of those that have no sequence."""

import math
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb
from tailbound.analysis.watch import planned_looks as looks
from tailbound.analysis.watch.scrambling import one_row_of_each

UNIT, RANGE = tb.Bounded(0, 1), "--low 0 --high 1"
EVEN = {"by": "arm", "split": {"baseline": 50, "canary": 50}}
CANARY = """
by = "arm"
split = { baseline = 50, canary = 50 }
metrics.p99 = { column = "ms", q = 0.99, require_below = "20%" }
metrics.errors = { column = "failed", low = 0, high = 1, require_below = 0.01 }
"""
RATIO = tb.Ratio("x", "y", UNIT, denominator_tail=tb.Bounded(1, 2))


def traffic(seed, n, slow=0.003):
    """Requests with a daily cycle, of which the share `slow` of the canary's take a slow path."""
    rng = np.random.default_rng(seed)
    arm, busy = rng.choice(["baseline", "canary"], n), 1 + 0.5 * np.sin(np.arange(n) / 1500)
    slow_path = rng.uniform(400, 900, n) * (rng.random(n) < np.where(arm == "canary", slow, 0.003))
    ms = (busy * rng.lognormal(3, 0.4, n) + slow_path).round(1)
    return {"arm": arm, "ms": ms, "failed": (rng.random(n) < 0.004 * busy).astype(int)}


def uniform(n, seed=0):
    rng = np.random.default_rng(seed)
    return {"x": rng.random(n), "y": 1 + rng.random(n), "z": rng.random(n)}


def part(table, rows):
    return {name: values[rows] for name, values in table.items()}


def limits(readout):
    return [(entry.result.low, entry.result.high) for entry in readout]


@pytest.mark.parametrize(("slow", "code", "gates"), [(0.03, 1, {"p99": "failed"}), (0.003, 0, {"errors": "passed"})])
def test_one_command_guards_a_canary(shell, slow, code, gates):
    Path("canary.toml").write_text(CANARY)
    shell.csv(**traffic(0, 60_000, slow))
    record = shell.json("watch --file canary.toml", code, Path("data.csv").read_text())
    assert {each["metric"]: each["gate"] for each in record["results"]}.items() >= gates.items()
    assert (record["ending"], record["rows"]) == ("stopped", tb.watch_file("canary.toml", "data.csv").n)


def test_the_looks_share_delta():
    assert [look.rows for look in looks.planned_looks(600)] == [100, 150, 225, 337, 505]
    assert 0.95 < sum(look.share for look in looks.planned_looks(10**8)) < 1
    planned = looks.planned_looks(10**8, horizon=10**7)
    assert planned[-1] == (10**7, 0.8)
    assert 0.99 < sum(look.share for look in planned) < 1


def test_planned_looks_cover_at_all_looks_together():
    """At the level 0.5, the seven looks' shares add up to 0.44."""
    metric, missed = tb.Quantile("ms", 0.5, require_above=0), 0
    for seed in range(60):
        missed += tb.watch(traffic(seed, 1200), metric, delta=0.5, **EVEN).passed is not None
    # With a rate of 0.44, more than 38 of 60 has a chance of 1e-3.
    assert missed <= 38


def test_stopping_adds_no_look():
    table = uniform(700)
    assert limits(tb.watch(table, RATIO)) == limits(tb.watch(part(table, slice(505)), RATIO))
    assert "planned look at 505 rows; the next is at 757" in repr(tb.watch(table, RATIO))
    assert "first look is at 100 rows" in repr(tb.watch(part(table, slice(99)), RATIO))


def test_a_horizon_is_the_last_look():
    table = uniform(700)
    watched, expected = tb.watch(table, RATIO, horizon=600), tb.analyze(part(table, slice(600)), RATIO, delta=0.04)
    assert (watched.n, watched.get().delta) == (600, pytest.approx(0.05))
    assert limits(watched)[0] == pytest.approx(limits(expected)[0])


def test_the_metrics_share_delta():
    table = uniform(505)
    watched = tb.watch(table, [RATIO, tb.Mean("z", UNIT, delta_share=0.5), tb.Quantile("x", 0.5)])
    alone = [tb.watch(table, RATIO, delta=0.0125), tb.watch(table, tb.Mean("z", UNIT), delta=0.025)]
    alone.append(tb.watch(table, tb.Quantile("x", 0.5), delta=0.0125))
    assert np.allclose(limits(watched), [limits(each)[0] for each in alone], rtol=1e-9)


def test_many_gates_pass_together_at_half_of_delta():
    rng = np.random.default_rng(1)
    table = {f"x{each}": rng.random(3000) for each in range(8)}
    watched = tb.watch(table, [tb.Mean(name, UNIT, require_below=0.56) for name in table])

    def first_pass(delta):
        highs = [tb.mean_sequence(values, UNIT, delta, side="upper").high for values in table.values()]
        return int(np.argmax(np.max(highs, axis=0) < 0.56)) + 1

    assert watched.passed
    assert first_pass(0.05) < watched.n == first_pass(0.025) < first_pass(0.05 / 16)
    assert all(entry.result.high <= 0.56 and entry.result.delta == pytest.approx(0.025 / 8) for entry in watched)


def test_gates_on_means_that_move_divide_delta():
    table = uniform(3000)
    watched = tb.watch(table, [tb.Mean(name, tb.Bounded(0, 2), require_below=1.6) for name in table], drift=True)
    assert [(entry.passed_jointly, entry.result.delta) for entry in watched] == [(False, pytest.approx(0.05 / 3))] * 3


def test_a_failure_does_not_wait_for_a_first_error():
    table = traffic(0, 20_000, 0.03) | {"failed": np.zeros(20_000)}
    metrics = [tb.Quantile("ms", 0.99, require_below="20%"), tb.Mean("failed", UNIT, require_below=0.5)]
    watched = tb.watch(table, metrics, **EVEN)
    assert (watched.passed, watched.n < 20_000) == (False, True)


def test_each_metric_leaves_out_its_own_missing_values(shell):
    table = uniform(300)
    shell.csv(x=["", "", *table["x"][2:]], z=["", *table["z"][1:]], y=table["y"])
    record = shell.json(f"watch data.csv --column x --column z {RANGE} --omit-missing")
    assert [(each["n"], each["omitted"]) for each in record["results"]] == [(298, 2), (299, 1)]


def test_a_metric_with_no_values_does_not_hold_up_another():
    table = traffic(0, 20_000, 0.03) | {"rare": np.r_[np.full(19_999, np.nan), 1]}
    metrics = [tb.Quantile(name, 0.99, require_below="20%", nan_policy="omit") for name in ("rare", "ms")]
    watched = tb.watch(table, metrics, **EVEN)
    assert (watched.passed, [gap.metric for gap in watched.gaps]) == (False, ["rare"])


def test_before_the_first_look_a_gate_is_open_and_there_is_no_plot(shell):
    Path("canary.toml").write_text(CANARY)
    shell.csv(**traffic(0, 50))
    assert shell.json("watch data.csv --file canary.toml", 3)["gaps"][0]["gate"] == "undecided"
    assert (
        "no result to plot"
        in shell("watch data.csv --column ms --q 0.5 --by arm --split baseline=1,canary=1 --plot p.png").stderr
    )


def test_planned_looks_hold_rows_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(looks, "MOST_VALUES", 1000)
    watched = tb.watch(uniform(2000), RATIO)
    assert (watched.n, "no more can be held" in repr(watched)) == (337, True)
    with pytest.raises(tb.TailboundError, match="at most 500"):
        tb.watch(uniform(10), RATIO, horizon=501)


def test_a_ratio_is_fitted_on_its_history():
    metric = tb.Ratio("x", "y", tb.Fitted(low=0, history=uniform(2000, 1)))
    watched = tb.watch(uniform(505), metric)
    expected = tb.analyze(uniform(505), metric, delta=0.05 / 30)
    assert not watched.guaranteed
    assert limits(watched)[0] == pytest.approx(limits(expected)[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('unit = "x"\nmetrics.m = { column = "z", q = 0.5 }', "pooled by unit"),
        ('segment = "x"\nmetrics.m = { column = "z", q = 0.5 }', "has segment"),
        ('state = "s.json"\nmetrics.m = { column = "z", q = 0.5 }', "no setting 'state'"),
        ('metrics.m = { numerator = "x", denominator = "y", tail = "fit" }', "before its first row"),
        ('metrics.m = { column = "x", low = 0 }', "before its first row"),
        ('metrics.m = { column = "x", q = 0.5, row_weight = "y" }', "on the weights"),
    ],
)
def test_what_a_stream_cannot_serve_is_refused(shell, settings, message):
    Path("w.toml").write_text(settings)
    shell.csv(**uniform(200))
    assert message in shell.error("watch data.csv --file w.toml")


def test_flags_take_the_place_of_a_files_settings(shell):
    Path("w.toml").write_text('source = "data.csv"\ndelta = 0.2\nhorizon = 50\nmetrics.m = { column = "x", q = 0.5 }')
    shell.csv(**(table := uniform(200)))
    assert [shell.json("watch --file w.toml")[key] for key in ("delta", "n")] == [0.2, 50]
    record = shell.json("watch --file w.toml --delta 0.1 --horizon 900 --where 'z < 0.5'")
    assert (record["delta"], record["n"]) == (0.1, (table["z"] < 0.5).sum())
    assert "--require-below" in shell.error("watch --file w.toml --require-below 1")


def test_a_page_is_written(shell):
    shell.csv(**uniform(200))
    assert "method" in shell(f"watch data.csv --column x --column z {RANGE} --explain --out page.md").stdout
    assert "The input ended." in Path("page.md").read_text()


def test_each_arm_is_observed_at_its_plain_mean(shell):
    table = traffic(0, 5000)
    table["failed"] *= table["arm"] == "canary"
    shell.csv(**table)
    expected = [0, table["failed"][table["arm"] == "canary"].mean()]
    record = shell.json(f"watch data.csv --column failed {RANGE} --by arm --split baseline=1,canary=1")
    result = tb.watch(table, tb.Mean("failed", UNIT), **EVEN).get()
    assert [record["estimate_a"], record["estimate_b"]] == [result.estimate_a, result.estimate_b] == expected
    assert math.isnan(result.relative.estimate)


def test_blocks_of_one_shape_do_not_get_the_same_picks():
    """The first run of each block is cold. A fixed seed would pick the same number of those in every table."""
    rng = np.random.default_rng(0)
    tables = (np.array([200, 100]) + rng.normal(0, 10, (400, 2)) for _ in range(300))
    cold = np.array([(one_row_of_each(blocks, 0) > 150).sum() for blocks in tables])
    # Each is binomial, with mean 200 and standard deviation 10. These limits are five standard errors out.
    assert abs(cold.mean() - 200) < 3
    assert 8 < cold.std() < 12
    assert 150 < (one_row_of_each(np.tile([200.0, 100.0], (400, 1)), 0) > 150).sum() < 250
