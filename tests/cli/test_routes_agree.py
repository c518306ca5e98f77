"""Arrays, `analyze`, the commands and a finished watch give the same numbers, and refuse the same rows."""

import numpy as np
import pytest

import tailbound as tb
from tailbound.analysis.watch.planned_looks import planned_looks
from tailbound.inference.comparison.ratio.intervals import ratio_interval
from tests import designs

UNIT, RANGE = tb.Bounded(0, 1), "--low 0 --high 1"
ARMS, EVEN = "--by variant --split A=50,B=50", {"by": "variant", "baseline": "A", "split": {"A": 50, "B": 50}}
RNG = np.random.default_rng(0)
N = planned_looks(3000)[-1].rows
#: The level of a watch's last planned look in these rows.
LEVEL = 0.05 * planned_looks(N)[-1].share
X, Y, VARIANT = RNG.random(N), 1 + RNG.random(N), designs.arms(RNG, N)
A, B = X[VARIANT == "A"], X[VARIANT == "B"]


def limits(result):
    return (result["low"], result["high"]) if isinstance(result, dict) else (result.low, result.high)


def drifting_arms():
    monitor = tb.ExperimentMonitor(UNIT, EVEN["split"])
    monitor.update(X, VARIANT)
    return monitor.comparisons["B"]


@pytest.mark.parametrize(
    ("arrays", "metric", "design", "command", "flags", "delta"),
    [
        (
            lambda: tb.mean_interval(X, UNIT, drift=True),
            tb.Mean("x", UNIT),
            {"drift": True},
            "mean",
            f"{RANGE} --drift",
            0.05,
        ),
        (
            lambda: tb.mean_interval(X, tb.Capped(0.5, low=0), drift=True),
            tb.Mean("x", tb.Capped(0.5, low=0)),
            {"drift": True},
            "mean",
            "--cap 0.5 --low 0 --drift",
            0.05,
        ),
        (drifting_arms, tb.Mean("x", UNIT), EVEN | {"drift": True}, "compare", f"{RANGE} {ARMS} --drift", 0.05),
        (
            lambda: tb.compare_quantiles(A, B, 0.9, LEVEL),
            tb.Quantile("x", 0.9),
            EVEN,
            "compare",
            f"--q 0.9 {ARMS}",
            LEVEL,
        ),
        (
            lambda: ratio_interval(X, Y, UNIT, tb.Bounded(1, 2), LEVEL),
            tb.Ratio("x", "y", UNIT, denominator_tail=tb.Bounded(1, 2)),
            {},
            "mean",
            f"{RANGE} --per y --denominator-tail bounded:low=1,high=2",
            LEVEL,
        ),
    ],
    ids=["drift", "cap", "arms", "quantiles", "ratio"],
)
def test_one_method_gives_one_answer(shell, arrays, metric, design, command, flags, delta):
    shell.csv(**(table := {"x": X, "y": Y, "variant": VARIANT}))
    found = [
        tb.analyze(table, metric, delta=delta, **design).get(),
        shell.json(f"{command} data.csv --column x {flags} --delta {delta}"),
        tb.watch(table, metric, **design).get(),
        shell.json(f"watch data.csv --column x {flags}"),
    ]
    assert list(map(limits, found)) == [pytest.approx(limits(arrays()), rel=1e-9)] * 4


def lost_users():
    # The p-value is about 1e-4: beyond the analysts' level, and within that of a monitor's own test.
    return {"variant": RNG.permutation(["A"] * 5195 + ["B"] * 4805), "x": RNG.random(10_000)}


def alike_in_pairs():
    """The first column is sorted, which hides nothing: the differences are autocorrelated."""
    old = np.sort(RNG.random(2000)) / 2
    return {"old": old, "new": old + RNG.random(100).repeat(20) / 2}


def slow_spells():
    """Only the rows beyond p99 come together."""
    x = RNG.random(20_000)
    x[(RNG.choice(1000, 10, replace=False) * 20)[:, None] + np.arange(20)] += 1
    return {"x": x}


def heavy_tail():
    """The far values come after a monitor's last own check, and are within its allowance for the range."""
    x = RNG.normal(size=7100)
    x[4200::100] = RNG.choice([-6, 6], 29)
    return {"x": x}


def renamed(table):
    return {"x" if name in ("bought", "correct") else name: values for name, values in table.items()}


NORMAL, RATIO = tb.SubGaussian(1), "--per y --denominator-tail bounded:low=1,high=2"
REFUSED = {
    "order": ({"x": X[:200].repeat(10)}, tb.Mean("x", UNIT), {}, "mean", RANGE, "alike"),
    "order of a ratio": (
        {"x": X[:200].repeat(10), "y": Y[:2000]},
        tb.Ratio("x", "y", UNIT, denominator_tail=tb.Bounded(1, 2)),
        {},
        "mean",
        f"{RANGE} {RATIO}",
        "alike",
    ),
    "order beyond a quantile": (slow_spells(), tb.Quantile("x", 0.99), {}, "quantile", "--q 0.99", "alike"),
    "stores": (renamed(designs.stores(RNG)), tb.Mean("x", UNIT), EVEN, "compare", f"{RANGE} {ARMS}", "'store'"),
    "passages": (renamed(designs.passages(RNG)), tb.Mean("x", UNIT), {}, "mean", RANGE, "'passage'"),
    "switchback": (renamed(designs.switchback(RNG)), tb.Mean("x", UNIT), EVEN, "compare", f"{RANGE} {ARMS}", "runs"),
    "ramp": (
        renamed(designs.ramp_by_user(RNG)),
        tb.Mean("x", UNIT),
        EVEN | {"split": {"A": 70, "B": 30}},
        "compare",
        f"{RANGE} --by variant --split A=70,B=30",
        "'day'",
    ),
    "split": (lost_users(), tb.Mean("x", UNIT), EVEN, "compare", f"{RANGE} {ARMS}", "Sample ratio mismatch"),
    "split of quantiles": (lost_users(), tb.Quantile("x", 0.5), EVEN, "compare", f"--q 0.5 {ARMS}", "Sample ratio"),
    "tail": (heavy_tail(), tb.Mean("x", NORMAL), {}, "mean", "--tail subgaussian:sigma=1", "contradict"),
    "pairs": (alike_in_pairs(), tb.Mean(("old", "new"), UNIT), {}, "compare", f"{RANGE} --paired old new", "alike"),
}
ARRAYS = {
    "order": lambda table: tb.mean_interval(table["x"], UNIT),
    "order beyond a quantile": lambda table: tb.quantile_interval(table["x"], 0.99),
    "tail": lambda table: tb.mean_interval(table["x"], NORMAL),
    "pairs": lambda table: tb.compare(table["old"], table["new"], UNIT, paired=True),
}


@pytest.mark.parametrize("case", REFUSED)
def test_one_premise_has_one_refusal(shell, case):
    table, metric, design, command, flags, message = REFUSED[case]
    shell.csv(**table)
    for route in (tb.analyze, tb.watch):
        with pytest.raises(tb.AssumptionViolated, match=message):
            route(table, metric, **design)
    if case in ARRAYS:
        with pytest.raises(tb.AssumptionViolated, match=message):
            ARRAYS[case](table)
    flags += " --column x" if "x" in table else ""
    # A gate that the first rows pass must not let a file's other rows go unchecked.
    for line in (command, "watch", "watch --require-below 100"):
        assert message in shell.error(f"{line} data.csv {flags}")


def test_a_monitor_alone_would_let_that_tail_through():
    monitor = tb.Monitor(NORMAL)
    monitor.update(REFUSED["tail"][0]["x"])
    assert monitor.n == 7100


def test_an_ignored_column_is_ignored_on_every_route(shell):
    table, metric, *_ = REFUSED["passages"]
    shell.csv(**table)
    assert tb.analyze(table, metric, ignore="passage").get().n == tb.watch(table, metric, ignore="passage").n == 200
    assert shell.json(f"watch data.csv --column x {RANGE} --ignore passage")["n"] == 200


@pytest.mark.parametrize("seed", range(5))
def test_an_honest_table_is_watched_to_its_end(seed):
    table = designs.honest(np.random.default_rng(seed), 3000)
    assert tb.watch(table, tb.Mean("bought", UNIT)).n == tb.watch(table, tb.Mean("bought", UNIT), **EVEN).n == 3000
