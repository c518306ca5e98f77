"""Comparing two recordings of a benchmark tool, through the command and through Python."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb
from tests import tool_files as files
from tests.tool_files import noisy

GATE = "--require-below 5% --steady"


def go(name, *benchmarks, runs=12, head="", cores=8):
    """Each benchmark is its name, its time in ns, and what Go prints around that."""
    lines = [
        f"Benchmark{key}-{cores} \t{before}    2000\t {time:.2f} ns/op{after}"
        for key, ns, before, after in benchmarks
        for time in noisy(ns, runs, seed=len(name) + ord(name[0]))
    ]
    files.write(name, "\n".join([head, *lines, "PASS", ""]))


def plain(key, ns):
    return key, ns, "", ""


@pytest.fixture
def gate(shell):
    """Checks one exit code of the command, and the same verdict or refusal in Python. Returns the command's output."""

    def check(code, column="seconds", steady=True, **limits):
        limits = limits or {"require_below": "5%"}
        flags = " ".join(f"--{name.replace('_', '-')}={limit}" for name, limit in limits.items())
        output = shell(f"compare old new --column {column} {flags} {'--steady' if steady else ''}", code)
        table, metric = tb.read(groups={"old": "old", "new": "new"}), tb.Shift(column, **limits)
        if code == 2:
            with pytest.raises(tb.TailboundError):
                tb.analyze(table, metric, baseline="old", steady=steady)
        else:
            assert tb.analyze(table, metric, baseline="old", steady=steady).passed is {0: True, 1: False, 3: None}[code]
        return output

    return check


@pytest.mark.parametrize(("before", "after"), [("", "\t NaN hits/miss"), ("..", "\t ")])
def test_a_slow_go_benchmark_is_not_lost_among_odd_output(gate, before, after):
    for name, ns in (("old", 100), ("new", 300)):
        go(name, plain("A", 100), ("B", ns, before, after), head="=== RUN TestX\n" * 9000)
    assert "BenchmarkB-8 is slower: +" in gate(1).stdout


@pytest.mark.parametrize("commands", [("./app", "./app"), ("base/app -n {}", "./app -n {}")])
def test_hyperfine_is_matched_by_its_parameters(gate, commands):
    for name, command, sizes in (("old", commands[0], {100: 1, 1000: 10}), ("new", commands[1], {1000: 1, 100: 2})):
        results = [
            {"command": command.format(size), "times": noisy(time, 10), "parameters": {"size": str(size)}}
            for size, time in sizes.items()
        ]
        files.write(name, {"results": results})
    assert "size=100 is slower: +100%" in gate(1).stdout


def test_googles_counters_and_namesakes_do_not_mislead_a_gate(shell, gate):
    for name, second in (("old", 90), ("new", 180)):
        row = {"name": "A", "run_type": "iteration", "time_unit": "ns", "cpu_time": 1, "seconds": 42.0}
        rows = [
            row | {"family_index": family, "real_time": time}
            for family, centre in enumerate((3, second))
            for time in noisy(centre, 10)
        ]
        files.write(name, {"benchmarks": rows})
    assert "A #2 is slower: +100%" in gate(1).stdout
    assert shell.json("quantile old --q 0.5")["groups"]["A"]["estimate"] == pytest.approx(3e-9, rel=0.01, abs=0)


@pytest.mark.parametrize("measure", ["qps", "errors/s"])
def test_a_gate_on_a_measure_of_unknown_direction_is_refused_until_it_has_one(shell, gate, measure):
    go("old", ("A", 100, "", f"\t 1000 {measure}"))
    go("new", ("A", 100, "", f"\t 500 {measure}"))
    message = gate(2, measure).stderr.replace("=", " ")
    assert "more is worse, in place of that limit, use --require-below +5%" in message
    assert "less is worse, in place of that limit, use --require-above -5%" in message
    gate(0, measure, require_below="+5%")
    gate(1, measure, require_above="-5%")
    gate(2, measure, require_below="-10%")
    gate(0, measure, require_below="-10%", require_above="-101%")
    for options in (f"--q 0.5 --column {measure}", "--column 1/seconds"):
        assert "more or less" in shell.error(f"compare old new {options} {GATE}")


@pytest.mark.parametrize(("old", "new", "code"), [(0, 3, 1), (0, 0, 0), (3, 3, 0), (3, 4, 1), (3, 0, 0)])
def test_counts_of_allocations_are_exact(shell, gate, old, new, code):
    for name, count in (("old", old), ("new", new)):
        go(name, ("A", 100, "", f"\t 0 B/op\t {count} allocs/op"))
    gate(code, "allocs/op")
    shell(f"compare old new --column allocs/op --q 0.5 {GATE}", code)


def test_a_limit_on_a_change_in_time_needs_a_unit(shell, gate):
    go("old", plain("A", 100))
    go("new", plain("A", 200))
    message = gate(2, require_below=0.05).stderr
    assert "--require-below 5%" in message
    assert "--require-below 0.05s" in message
    assert "required: a difference below 0.05s" in gate(0, require_below="0.05s").stdout
    gate(1, require_below="50ns")
    shell("compare old new --q 0.5 --require-below 0.05 --steady", 2)
    shell("compare old new --q 0.5 --require-below 0.2us --steady")
    shell("quantile new --q 0.5 --require-below 150ns", 1)
    shell.csv(ms=range(50))
    assert "has a unit of time" in shell.error("quantile data.csv --q 0.5 --require-below 500ms")
    go("old", ("A", 100, "", "\t 5 MB/s"))
    assert "is a time" in shell.error("quantile old --q 0.5 --column MB/s --require-below 1s")


def test_different_counts_of_cores_are_named(gate):
    go("old", plain("A", 100), cores=4)
    go("new", plain("A", 100), cores=48)
    assert "different numbers of cores (4 against 48)" in gate(2).stderr


def test_without_steady_nothing_is_guaranteed_and_a_gate_is_refused_after_the_table(shell, gate):
    go("old", plain("A", 65.5), plain("B", 100))
    go("new", plain("A", 65.5), plain("B", 100))
    output = gate(2, steady=False)
    assert "BenchmarkB-8" in output.stdout
    assert "passed" not in output.stdout
    suite = "go test -bench . -benchmem > {out}"
    assert f'`tailbound bench "cd ../base && {suite}" "{suite}" --require-below=5%`' in output.stderr
    gate(0)
    for options in ("", "--q 0.5", "--low 0 --high 1"):
        for steady in (True, False):
            record = shell.json(f"compare old new {options} {'--steady' if steady else ''}")
            assert {each["guaranteed"] for each in (record, *record["results"], *record["geometric_means"])} == {steady}
    assert "pool different benchmarks" in shell.error("compare old new --explore package")
    assert "estimated tail" not in shell("compare old new --low 0 --high 1").stdout


def test_recordings_from_two_machines_are_not_steady(gate):
    go("old", plain("A", 100), head="cpu: Xeon")
    go("new", plain("A", 100), head="cpu: EPYC")
    message = gate(2).stderr
    assert "different machines ('Xeon', 'EPYC')" in message
    assert "--steady" not in message


def test_a_gate_that_could_never_fail_is_refused_with_the_runs_that_it_needs(gate):
    def record(runs):
        go("old", *(plain(f"A{each}", 100) for each in range(20)), runs=runs)
        go("new", *(plain(f"A{each}", 100 if each else 700) for each in range(20)), runs=runs)

    record(6)
    output = gate(2)
    assert "giving go test -count=7" in output.stderr
    assert "no limits" in output.stdout
    record(7)
    gate(1)


def test_one_run_gives_the_estimates(shell):
    go("old", plain("A", 100), runs=1)
    go("new", plain("A", 700), runs=1)
    assert shell.json("compare old new")["results"][0]["relative"]["estimate"] == pytest.approx(6, abs=0.1)
    assert "needs 4" in shell("compare old new").stdout


def test_an_added_benchmark_holds_up_no_gate_and_one_that_vanished_does(gate):
    go("old", plain("A", 100))
    go("new", plain("A", 100), plain("B", 100))
    assert "Not compared: BenchmarkB-8. It is not in old." in gate(0).stdout
    go("old", plain("A", 100), plain("C", 100))
    assert "BenchmarkC-8. It is not in new. That leaves the gate undecided." in gate(3).stdout


def test_a_benchmark_that_lacks_the_measure_is_listed(gate):
    for name in ("old", "new"):
        go(name, ("A", 100, "", "\t 5.00 MB/s"), plain("B", 100))
    text = gate(0, "MB/s").stdout
    assert "do not report 'MB/s': 'BenchmarkB-8'" in text
    assert "Left out: 24 rows with no 'MB/s'." in text


def test_messages_on_a_missing_measure_quote_only_the_users_condition(shell):
    for name in ("old", "new"):
        go(name, ("A", 100, "", "\t 5.00 MB/s"), plain("B", 100), ("C", 100, "", "\t 5.00 MB/s"))
    text = shell("compare old new --column MB/s --where \"benchmark <> 'BenchmarkC-8'\"").stdout
    assert "48 rows with no 'MB/s', or for which the condition \"benchmark <> 'BenchmarkC-8'\" is false." in text
    assert "has a value of 'MB/s'" in shell.error(
        "compare old new --column MB/s --where \"benchmark = 'BenchmarkB-8'\""
    )
    text = shell("compare old new --column seconds --column MB/s --omit-missing").stdout
    assert "Not compared: BenchmarkB-8. It has no 'MB/s' in old or new." in text


@pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell")
@pytest.mark.parametrize("command", ["compare old new", "bench 'cp old {out}' 'cp new {out}'"])
def test_gos_own_names_for_measures_get_a_remedy(shell, command):
    go("old", ("A", 100, "", "\t 8 B/op\t 1 allocs/op"))
    go("new", plain("A", 100))
    assert "use --column seconds" in shell.error(f"{command} --column ns/op")
    assert "Run go test with -benchmem" in shell.error(f"{command} --column allocs/op")


def test_a_failed_pytest_benchmark_is_refused(gate):
    for name in ("old", "new"):
        listed = [{"name": "f", "has_error": name == "new", "stats": {"data": noisy(1, 10)}}]
        files.write(name, {"machine_info": {}, "benchmarks": listed})
    assert "runs failed" in gate(2).stderr


def wandering(centre, count, seed):
    return (centre * np.exp(0.01 * np.sin(np.arange(count) / 15 + seed) + np.array(noisy(0.1, count, seed)))).tolist()


def test_long_series_count_by_batches_and_short_dependent_ones_have_only_estimates(shell, gate):
    files.pytest_benchmark("old", {"f": wandering(1, 3000, 0)})
    files.pytest_benchmark("new", {"f": wandering(2, 1500, 1)})
    gate(1)
    (result,) = shell.json("compare old new")["results"]
    assert (result["n_a"], result["n_b"]) == (40, 20)
    files.pytest_benchmark("new", {"f": wandering(2, 150, 1)})
    assert "slow spells" in gate(2).stderr
    (result,) = shell.json("compare old new --steady")["results"]
    assert (result["relative"]["high"], result["guaranteed"], round(result["relative"]["estimate"])) == (None, False, 1)


@pytest.mark.parametrize("runs", [30, 3000])
def test_one_slow_run_in_five_does_not_pass_and_one_interruption_does(gate, runs):
    files.hyperfine("old", {"app": noisy(1, runs)})
    files.hyperfine("new", {"app": [time * (1 if place % 5 else 10) for place, time in enumerate(noisy(1, runs, 1))]})
    assert "far from the rest" in gate(3).stdout
    files.hyperfine("new", {"app": [*noisy(1, runs, 1), 50]})
    gate(0)


def test_a_process_counts_once_by_its_median(shell):
    files.pyperf("old", [[each, each, 99] for each in noisy(1, 5)])
    files.pyperf("new", [[each, each, 9, each] for each in noisy(2, 6)])
    (result,) = shell.json("compare old new")["results"]
    assert (result["n_a"], result["n_b"], round(result["relative"]["low"], 1)) == (5, 6, 1)


def test_the_comment_and_the_geometric_mean(shell):
    go("old", plain("A", 100), plain("B", 100))
    go("new", plain("A", 100), plain("B", 400))
    record = shell.json("compare old new --out comment.md")
    lows = [1 + result["relative"]["low"] for result in record["results"]]
    assert record["geometric_means"][0]["relative"]["low"] == pytest.approx(math.sqrt(math.prod(lows)) - 1)
    assert Path("comment.md").read_text().startswith("# Benchmarks\n\nBenchmarkB-8 is slower: +")


def test_shift_on_a_plain_table_widens_whole_numbers_and_needs_a_baseline(shell):
    shell.csv(build=["A"] * 6 + ["B"] * 6, ms=[10] * 6 + [20] * 6, signed=[-1] * 12)
    record = shell.json("compare data.csv --by build --column ms --shift")
    assert (record["relative"]["low"], record["relative"]["high"]) == pytest.approx((19.5 / 10.5 - 1, 20.5 / 9.5 - 1))
    assert record["guaranteed"]
    assert "negative" in shell.error("compare data.csv --by build --column signed --shift")
    assert "can be steady" in shell.error("compare data.csv --by build --column ms --q 0.5 --steady")
    assert "--q" in shell.error("compare data.csv --by build --column ms --shift --q 0.5")
    with pytest.raises(tb.TailboundError, match="needs a baseline"):
        tb.analyze("data.csv", tb.Shift("ms"))


def test_rare_slow_runs_of_the_new_side_keep_a_gate_from_passing(gate):
    times = np.array(files.noisy(1, 400, seed=1))
    times[np.random.default_rng(0).choice(400, 20, replace=False)] *= 10
    files.hyperfine("old", {"./app": files.noisy(1, 400)})
    files.hyperfine("new", {"./app": times.tolist()})
    assert "widened to hold the change in the mean" in gate(3).stdout


@pytest.mark.parametrize("name", ["skipped", "error_occurred"])
def test_a_counter_is_not_taken_for_googles_own_mark(gate, name):
    row = {"name": "b", "run_type": "iteration", "time_unit": "ns", "cpu_time": 1, name: 4.0}
    for side, time in (("old", 1), ("new", 3)):
        files.google(side, {"a": files.noisy(1, 10)}, extra=[row | {"real_time": t} for t in files.noisy(time, 10)])
    assert "b is slower" in gate(1).stdout


def test_a_pytest_benchmark_that_is_missing_may_have_failed(shell, gate):
    files.pytest_benchmark("old", {"a": files.noisy(1, 20), "it's": files.noisy(1, 20)})
    files.pytest_benchmark("new", {"a": files.noisy(1, 20, seed=1)})
    assert "failed or was removed" in gate(3).stdout
    passed = shell("""compare old new --require-below 5% --steady --where "benchmark not like '%s'" """)
    assert "pytest exited with 0" in passed.stdout
    assert "pytest exited with 0" in shell("quantile new --q 0.5").stdout
    files.pytest_benchmark("new", {})
    assert "Every test in new failed" in gate(2).stderr


def test_the_suggested_bench_command_has_the_same_gate(shell):
    for side in ("old", "new"):
        files.write(side, files.go({"A": files.noisy(100, 10)}))
    assert "--column=MB/s --require-below=10%`" in shell("compare old new --column MB/s --require-below 10%", 2).stderr


def test_an_expression_keeps_the_rounding_of_gos_times(shell):
    for side in ("old", "new"):
        files.write(side, files.go({"A": [14.2] * 10}))
    (result,) = shell.json("compare old new --column 'seconds * 1e9'")["results"]
    assert result["relative"]["high"] == pytest.approx(14.25 / 14.15 - 1)


@pytest.mark.parametrize("printed", ["3\t5 items", "PASS", "12:00\tINFO\tBenchmarkA\tready"])
def test_a_package_or_a_printed_line_is_not_taken_for_a_benchmark(gate, printed):
    for side, time in (("old", 100), ("new", 300)):
        text = files.go({"A": files.noisy(time, 10)}, package="app/Benchmark")
        files.write(side, text.replace("-8 \t", f"-8 \tready\n{printed}\n"))
    assert "BenchmarkA-8 is slower" in gate(1).stdout
