"""No benchmark in a tool's file is dropped, pooled with another, or read from the wrong number."""

import json
from pathlib import Path

import pytest

import tailbound as tb
from tailbound.tables.formats import json_document
from tests import tool_files as files
from tests.tables.test_tools import values

RESULT = "     100\t       7.500 ns/op"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def go(*lines):
    return files.write("a.txt", "\n".join(["goarch: amd64", "pkg: m", *lines, ""]))


@pytest.mark.parametrize(
    "text",
    [
        f"BenchmarkB-8 \t{RESULT}\t  NaN hits/miss\t +Inf far\t 3.000 99th\t -1.5 drop",
        f"BenchmarkB-8 \t..{RESULT}",
        f"7BenchmarkB-8 \t7{RESULT}",
        f"BenchmarkB-8 \tBenchmarkB starting\n 5 12 rows/s\npkg: other\nok then\n{RESULT}",
        f"BenchmarkB\nlog line\n..BenchmarkB-8 \t{RESULT}",
        f"BenchmarkB-8\n{RESULT}",
        f"BenchmarkB-8 \t{RESULT}\t 42 seconds\t 1 benchmark\t 1 failed",
        "BenchmarkB-8 100 7.5 ns/op\r",
    ],
)
def test_go_finds_a_result_among_any_output(text):
    name = go(f"BenchmarkA-8 \t{RESULT}", text, "PASS", "ok  \tm\t1.0s")
    assert values(name, by=["package", "benchmark"]) == {"m, BenchmarkA-8": [7.5e-9], "m, BenchmarkB-8": [7.5e-9]}
    assert not tb.read(name).layout.remarks


@pytest.mark.parametrize(
    "ending",
    [
        ["BenchmarkB-8 \t"],
        ["BenchmarkB-8 \t 100\t 7"],
        ["BenchmarkB-8 100 seven ns/op"],
        ["BenchmarkB-8 \tsignal: killed", f"BenchmarkC-8 \t{RESULT}", "PASS"],
        ["BenchmarkB-8 \tpanic: boom", "FAIL    m  0.1s"],
    ],
)
def test_a_go_benchmark_that_started_and_has_no_result_failed(ending):
    assert values(go(f"BenchmarkA-8 \t{RESULT}", *ending), "failed", where="failed") == {"BenchmarkB-8": [1]}


def test_go_lists_what_was_skipped_and_refuses_a_result_with_no_name():
    late = "BenchmarkLate-8 \t       0\t  NaN ns/op"
    name = go("BenchmarkA", "BenchmarkA/x", f"BenchmarkA/x-8 \t{RESULT}", "--- SKIP: BenchmarkGpu", late, "PASS")
    assert values(name) == {"BenchmarkA/x-8": [7.5e-9]}
    assert tb.read(name).layout.remarks == ("Skipped, or named with no result: 'BenchmarkGpu', 'BenchmarkLate-8'.",)
    with pytest.raises(tb.TailboundError, match="row 3: this result of a benchmark has no name"):
        values(go(RESULT))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("line", ["=== RUN TestX\n", '{"level": "info", "ms": 3}\n', "1,2\n"])
def test_go_is_recognised_after_much_other_output(line, encoding):
    Path("a.txt").write_text(line * (100_000 // len(line)) + f"BenchmarkA-8 \t{RESULT}\n", encoding)
    assert values("a.txt") == {"BenchmarkA-8": [7.5e-9]}


def test_go_takes_directions_from_unit_lines_and_guesses_none():
    measures = "\t 1 qps\t 1 errors/s\t 1 MB/s\t 1 stalls\t 1 score\t 1 allocs/op"
    layout = tb.read(go("Unit qps better=higher", "Unit stalls better=lower", f"BenchmarkA\t{RESULT}{measures}")).layout
    assert (layout.rates, layout.costs) == ({"qps", "MB/s"}, {"seconds", "stalls", "B/op", "allocs/op"})


def google_row(name, time, family, **more):
    row = {"name": name, "run_name": name, "family_index": family, "run_type": "iteration", "time_unit": "ns"}
    return row | {"real_time": time, "cpu_time": time} | more


def test_a_google_counter_replaces_no_column():
    row = json.dumps(google_row("A", 3, 0, seconds=42.0, failed=1.0))[:-1] + ', "real_time": 9.0, "name": 1.0}'
    name = files.write("a.json", f'{{"benchmarks": [{row}]}}')
    assert values(name) == {"A": [3e-9]}
    assert (values(name, "counter_seconds"), values(name, "counter_real_time")) == ({"A": [42]}, {"A": [9]})


def test_google_benchmarks_of_one_name_are_kept_apart_when_interleaved():
    rows = [google_row("A", time, family) for time, family in ((9, 1), (3, 0), (8, 1), (2, 0))]
    assert values(files.write("a.json", {"benchmarks": rows})) == {"A": [3e-9, 2e-9], "A #2": [9e-9, 8e-9]}


def test_a_google_benchmark_with_only_statistics_counts_by_its_median():
    statistics = [
        google_row("B", time, 1, run_type="aggregate", aggregate_name=kind) | {"name": f"B_{kind}"}
        for kind, time in (("mean", 6), ("median", 5))
    ]
    name = files.write("a.json", {"benchmarks": [google_row("A", 3, 0), *statistics]})
    assert values(name) == {"A": [3e-9], "B": [5e-9]}
    assert "only the median of 'B'" in tb.read(name).layout.remarks[0]


def test_pytest_benchmark_is_read_past_the_limit_for_plain_json(monkeypatch):
    monkeypatch.setattr(json_document, "MOST_CHARACTERS", 100)
    assert values(files.pytest_benchmark("a.json", {"f": [1.0] * 99, "g": [2, 3]})) == {"f": [1] * 99, "g": [2, 3]}


@pytest.mark.parametrize(
    "document",
    [
        {"machine_info": {}, "benchmarks": [{"name": "f", "has_error": True, "stats": {"data": [1, 2]}}]},
        {"machine_info": {}, "benchmarks": [{"name": "f", "stats": {"data": []}}]},
        {"results": [{"command": "f", "times": []}]},
        {"benchmarks": [{"metadata": {"name": "f"}, "runs": [{"warmups": [[1, 1.0]]}]}]},
        [{"benchmark": "f", "mode": "avgt", "primaryMetric": {"scoreUnit": "s/op", "rawData": []}}],
    ],
)
def test_a_benchmark_with_an_error_or_no_values_failed(document):
    name = files.write("a.json", document)
    with pytest.raises(tb.TailboundError, match="runs failed or were cut short, for 'f'"):
        tb.analyze(name, tb.Quantile(tb.read(name).default_column(), 0.5))


def test_jmh_has_its_profilers_measures_and_keeps_repeated_entries_apart():
    entry = {
        "benchmark": "f",
        "mode": "thrpt",
        "primaryMetric": {"scoreUnit": "ops/s", "rawData": [[1, 2]]},
        "secondaryMetrics": {"·gc.alloc.rate.norm": {"rawData": [[24, 32]]}, "gc.time": {"rawData": [[5]]}},
    }
    assert values(files.write("a.json", [entry, entry]), "gc.alloc.rate.norm") == {"f": [24, 32], "f #2": [24, 32]}
