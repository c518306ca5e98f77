"""`bench` on suites: a tool's files through the command, and simulated machines for the chances of error."""

import csv
import math
import sys
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb
from tailbound.analysis.benchmark import schedule
from tailbound.analysis.benchmark.medians import Levels
from tailbound.analysis.benchmark.suite_runs import Suite, SuiteRun
from tailbound.tables.layout import Layout
from tests import tool_files as files

COPIES = "bench 'cp old {out}' 'cp new {out}'"
GATED = f"{COPIES} --require-below 5%"
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell")
LAYOUT = Layout(
    tool="a tool",
    measures=("seconds",),
    kinds=("benchmark",),
    times=frozenset({"seconds"}),
    shorter_runs="--quick",
)


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(schedule, "_LEAST_SECONDS", 0)


@pytest.fixture
def simulate(monkeypatch):
    """`values(side)` gives each benchmark's time in one run."""

    def run(values, *limits, **options):
        def one_run(suite):
            times = {(f"b{place}",): np.array(time, float, ndmin=1) for place, time in enumerate(values(suite._name))}
            return SuiteRun(LAYOUT, {"seconds": times}, dict.fromkeys(times, False))

        monkeypatch.setattr(Suite, "run", one_run)
        return tb.bench("{out}", "{out}", *limits, **options)

    return run


def drifting(seed, factors, noise=0.01):
    """A machine whose speed wanders, and on which each process has a speed of its own."""
    rng, load = np.random.default_rng(seed), [0.0]

    def values(side):
        load[0] += 0.02 * rng.normal()
        speeds = np.exp(load[0] + 0.02 * rng.normal() + noise * rng.normal(size=len(factors)))
        return speeds * (factors if side == "new" else 1)

    return values


WRITERS = {
    "pytest-benchmark": lambda name, a, b: files.pytest_benchmark(name, {"a": [a] * 3, "b": [b, b, b, 9]}),
    "Google Benchmark": lambda name, a, b: files.google(name, {"a": [a], "b": [b]}, "s"),
    "go test": lambda name, a, b: files.write(name, files.go({"A": [a * 1e9], "B": [b * 1e9]})),
    "hyperfine": lambda name, a, b: files.hyperfine(name, {"a": [a], "b": [b]}),
    "JMH": lambda name, a, b: files.jmh(name, ("a", "avgt", "s/op", [[a]]), ("b", "thrpt", "ops/s", [[1 / b]])),
    "pyperf": lambda name, a, b: files.write(
        name,
        {"benchmarks": [{"metadata": {"name": key}, "runs": [{"values": [x]}]} for key, x in (("a", a), ("b", b))]},
    ),
}


@needs_posix
@pytest.mark.parametrize("tool", WRITERS)
def test_a_slow_benchmark_of_any_tool_fails_and_is_named(shell, tool):
    WRITERS[tool]("old", 1, 2)
    WRITERS[tool]("new", 1, 2.6)
    record = shell.json(GATED, 1)
    assert [result["gate"] for result in record["results"]] == ["passed", "failed"]
    assert record["geometric_means"][0]["relative"]["estimate"] == pytest.approx(math.sqrt(1.3) - 1)


@needs_posix
def test_the_comment_has_the_worst_first_and_folds_the_rest(shell):
    files.write("old", files.go({"Same": [65.5], "Fast": [2e6], "Slow|1": [1000], "Slower": [1000]}))
    files.write("new", files.go({"Same": [65.5], "Fast": [1e6], "Slow|1": [1300], "Slower": [2000], "Added": [1]}))
    output = shell(f"{GATED} --out comment.md --pairs-file pairs.csv", 1)
    shown, folded = Path("comment.md").read_text().split("<details><summary>1 with no clear change</summary>")
    names = [line.split(" | ")[0] for line in shown.splitlines() if line.startswith("| ")][2:]
    assert names == ["| BenchmarkSlower-8", r"| BenchmarkSlow\|1-8", "| BenchmarkFast-8", "| geometric mean"]
    assert "| 1.00 µs | 1.30 µs | +30.0% | +30.0% to +30.0% | slower, failed |" in shown
    assert "| BenchmarkSame-8 | 65.5 ns | 65.5 ns |" in folded
    assert "BenchmarkAdded-8. It is not in old." in folded
    assert "3 pairs, 4 results" in output.stderr
    first = next(csv.DictReader(Path("pairs.csv").read_text().splitlines()))
    assert (first["benchmark"], first["old"]) == ("BenchmarkSame-8", "6.55e-08")


@needs_posix
def test_a_new_benchmark_holds_up_no_gate_and_one_that_vanished_does(shell):
    files.google("old", {"a": [1]})
    files.google("new", {"a": [1], "b": [1]})
    shell(GATED)
    readout = tb.bench(["cp", "new", "{out}"], ["cp", "old", "{out}"], "5%")
    assert isinstance(readout, tb.Readout)
    assert (readout.passed, readout.get(segment="a").n_a, readout.gaps[0].segment) == (None, 8, ("b",))


@needs_posix
def test_other_measures_know_which_way_is_worse(shell):
    for name, allocations, rate in (("old", 0, 10), ("new", 3, 5)):
        lines = [f"BenchmarkA 9 1 ns/op {allocations} allocs/op {rate} qps", f"BenchmarkB 9 1 ns/op {rate} MB/s 0 B/op"]
        files.write(name, "\n".join(lines))
    text = shell(f"{GATED} --column allocs/op", 1).stdout
    assert "up from 0" in text
    assert "Not compared in 'allocs/op', which they do not report: 'BenchmarkB'" in text
    shell(f"{GATED} --column B/op --column seconds")
    shell(f"{GATED} --column MB/s", 1)
    assert "--require-above -5%" in shell.error(f"{GATED} --column qps").replace("=", " ")
    shell(f"{COPIES} --column qps --require-above=-5%", 1)


@needs_posix
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("true {out}", "wrote nothing"),
        ("echo a,b > {out}; echo 1,2 >> {out}", "does not hold the results"),
        ("echo no such test > {out}; false", "It said: no such test"),
        ("echo a test failed; cp old {out}; false", "It said: a test failed"),
        ("cat old crash > {out}", "'app, BenchmarkC-8' failed"),
        ("sed s/-8/-48/ old > {out}", "different numbers of cores (8 against 48)"),
        ("cp flaky {out}; grep -v BenchmarkB old > flaky", "do not all report"),
    ],
)
def test_a_run_that_cannot_be_trusted_is_refused(shell, line, message):
    for name in ("old", "flaky"):
        files.write(name, files.go({"A": [1], "B": [1]}))
    files.write("crash", "BenchmarkC-8 \t")
    assert message in shell.error(f"bench 'cp old {{out}}' '{line}'")


@needs_posix
def test_hyperfines_one_command_may_differ(shell):
    files.hyperfine("old", {"../base/app": [1]})
    files.hyperfine("new", {"./app": [2]})
    assert "new is slower: +100%" in shell(GATED, 1).stdout


def test_identical_suites_on_a_drifting_machine_do_not_fail(simulate):
    outcomes = [simulate(drifting(seed, np.ones(5)), "5%", rng=seed).passed for seed in range(30)]
    assert outcomes == [True] * 30


def test_a_suite_with_one_benchmark_at_the_limit_seldom_passes_or_fails(simulate):
    # Each has a chance of at most 0.025, so more than 5 of 50 has one of 2 in 1,000.
    suites = (drifting(seed, np.array([1.05, 0.5, 0.5])) for seed in range(50))
    outcomes = [simulate(values, "5%", max_pairs=60, rng=seed).passed for seed, values in enumerate(suites)]
    assert max(outcomes.count(True), outcomes.count(False)) <= 5


def test_a_joint_pass_costs_no_more_pairs_for_more_benchmarks_and_cuts_the_intervals(simulate):
    readout = simulate(lambda side: np.ones(200), "5%")
    result = readout.get(segment="b7")
    assert (readout.passed, result.n_a, result.relative.low) == (True, 8, -1)
    assert result.relative.high == math.nextafter(0.05, 0)


def test_the_intervals_and_the_geometric_mean_divide_what_the_pass_leaves(simulate):
    readout = simulate(lambda side: np.ones(20) * (2 if side == "new" else 1), "5%")
    (mean, _), deltas = readout.geometric_means["seconds"], [entry.result.delta for entry in readout]
    assert sum(deltas) + mean.delta + Levels.of(0.05, 21, None).passing == pytest.approx(0.05)
    assert (readout.passed, mean.n_a, mean.relative.low) == (False, 14, pytest.approx(1))
    ungated = simulate(lambda side: np.ones(20))
    assert 21 * ungated.get(segment="b0").delta == pytest.approx(0.05)
    assert (ungated.get(segment="b0").n_a, ungated.get(segment="b0").relative.high) == (20, 0)


@pytest.mark.parametrize("runs", [[1, 1, 1, 1, 10], [[1, 1, 1, 1, 10] * 4]])
def test_rare_slow_runs_or_rounds_of_one_benchmark_hold_up_the_suite(simulate, runs):
    times = iter(runs * 200)
    readout = simulate(lambda side: [1, next(times) if side == "new" else 1], "5%")
    assert (readout.passed, readout.stopped) == (None, "slow runs")
    assert "b1: The median is within the limit" in readout.remarks[0]


@pytest.mark.parametrize("rounds", [[1, 1, 10], [1] * 95 + [10] * 5])
def test_slow_rounds_that_are_too_few_to_outlast_the_cap_hold_up_the_suite(simulate, rounds):
    readout = simulate(lambda side: [1, rounds if side == "new" else [1] * len(rounds)], "5%", max_pairs=30)
    assert readout.passed is None
    assert "b1: The median is within the limit" in readout.remarks[0]


def test_interruptions_on_both_sides_and_one_stall_hold_up_nothing(simulate):
    stalls = iter([[1, 1, 500]])

    def values(side):
        return [[1, 1, 4], [1, 1, 1]] if side == "old" else [[1, 1, 6], next(stalls, [1, 1, 1])]

    readout = simulate(values, "5%")
    assert (readout.passed, readout.entries[0].result.n_a) == (True, 8)


@pytest.mark.parametrize(("old", "new", "limit"), [(5, 6, "20%"), (20, 23, "15%"), (10, 11, "10%")])
def test_a_count_that_is_exactly_at_the_limit_is_not_below_it(simulate, old, new, limit):
    assert simulate(lambda side: [new if side == "new" else old], limit).passed is False


def test_a_suite_has_no_lead_in_and_its_premise_says_so(simulate):
    assert "no run affects the timings of the next" in str(simulate(lambda side: [1], max_pairs=1))


def test_a_time_limit_that_is_too_short_is_named_after_the_first_pair(simulate, monkeypatch):
    ticks, seen = iter(range(0, 10_000, 100)), []
    monkeypatch.setattr(schedule, "time", type("Clock", (), {"monotonic": lambda: next(ticks)}))
    readout = simulate(lambda side: [1, 1], "5%", progress=seen.append)
    assert "limit of 600 seconds is too short. Shorten the runs by giving a tool --quick." in str(seen[0])
    assert (readout.passed, readout.stopped, len(seen)) == (None, "time", 6)
