"""What the table of each tool's output holds."""

import gzip
import json
import math
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

import tailbound as tb
from tailbound.tables.scan import Column, Scan
from tests import tool_files as files


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def values(source, column=None, by="benchmark", **options):
    found = {}
    for batch in Scan(tb.read(source, **options), [Column(column)], by=by).batches():
        for label, lines in batch.split().items():
            found.setdefault(", ".join(label), []).extend(lines[0])
    return {label: pytest.approx(line, rel=1e-12, abs=0) for label, line in found.items()}


def test_hyperfine_has_no_time_for_a_run_that_failed_or_was_killed():
    name = files.hyperfine("a.json", {"app": [0.2, 0.01, 0.02, 0.3]}, {"app": [0, 1, None, 0]})
    with pytest.raises(tb.TailboundError, match="row 2"):
        values(name)
    assert values(name, where="not failed") == {"app": [0.2, 0.3]}
    assert values(name, "seconds_to_exit") == {"app": [0.2, 0.01, 0.02, 0.3]}


def test_a_command_that_is_timed_twice_is_two_benchmarks():
    results = [{"command": "app", "times": [time]} for time in (1, 2)]
    assert values(files.write("a.json", {"results": results})) == {"app": [1], "app #2": [2]}


def test_google_benchmark_has_seconds_and_no_statistics():
    skipped = {"name": "gpu", "run_name": "gpu", "run_type": "iteration", "skipped": True, "time_unit": "ns"}
    names = [files.google("a.json", {"sum": [1500]}, extra=[skipped]), files.google("b.json", {"sum": [2]}, "us")]
    assert values(names) == {"sum": [1.5e-6, 2e-6]}
    assert values(names[1], "cpu_seconds") == {"sum": [1e-6]}
    assert "'gpu'" in tb.read(names[0]).layout.remarks[0]


def test_pyperf_has_no_warm_ups_and_reads_compressed():
    Path("a.json.gz").write_bytes(gzip.compress(Path(files.pyperf("a.json", [[1, 2], [3]])).read_bytes()))
    assert values("a.json.gz", by="process") == {"2 of a.json.gz": [1, 2], "3 of a.json.gz": [3]}


def test_jmh_has_one_unit_for_rates_and_one_for_times():
    name = files.jmh(
        "a.json",
        ("f", "thrpt", "ops/ms", [[2, 3]]),
        ("f", "avgt", "us/op", [[5], [6]]),
        ("f", "sample", "ms/op", [[[[1, 3], [5, 1]]]]),
    )
    assert values(name, by="mode") == {"thrpt": [2000, 3000], "avgt": [5e-6, 6e-6], "sample": [2e-3]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_go_keeps_packages_apart_and_finds_a_result_after_printed_text(encoding):
    chatty = "pkg: c\nBenchmarkGet-8 \tconnecting\n    1000\t 7 ns/op\n--- FAIL: BenchmarkPut\nFAIL\nFAIL\tc\t1s\n"
    panic = "pkg: d\npanic: boom\nFAIL\td\t1s\n"
    Path("a.txt").write_text(files.go({"Get": [4, 5]}, "a") + files.go({"Get": [6]}, "b") + chatty + panic, encoding)
    assert values("a.txt", by="package", where="not failed") == {"a": [4e-9, 5e-9], "b": [6e-9], "c": [7e-9]}
    assert values("a.txt", "failed", where="failed") == {"BenchmarkPut": [1], "d": [1]}


def test_files_with_only_statistics_or_a_broken_layout_are_refused():
    files.write("a.json", {"machine_info": {}, "benchmarks": [{"name": "f", "stats": {"mean": 1}}]})
    files.google("b.json", {"sum": []})
    files.jmh("c.json", ("f", "avgt", "weeks/op", [[1]]))
    for name, words in (("a.json", "only statistics"), ("b.json", "only statistics"), ("c.json", "output of JMH")):
        with pytest.raises(tb.TailboundError, match=words):
            values(name)


@pytest.mark.parametrize(
    "text",
    ['{"doc_id": 1, "score": 2}\n{"doc_id": 2, "score": 3}\n', "name,ns/op\nBenchmarkGet,3\n", '{"results": [1]}'],
)
def test_other_files_have_no_layout(text):
    assert tb.read(files.write("data", text)).layout is None


def test_a_results_folder_reads_only_its_samples():
    files.harness("results/org__small", "arc_easy", {"none": [1, 0]})
    files.harness("results/large", "arc_easy", {"strict": [0], "loose": [1]})
    files.write("results/summary.csv", "model,exact_match\nall,0.5\n")
    assert values("results", by=["model", "question", "filter"]) == {
        "large, arc_easy/0, strict": [0],
        "large, arc_easy/0, loose": [1],
        "org__small, arc_easy/0, none": [1],
        "org__small, arc_easy/1, none": [0],
    }


def test_old_harness_logs_keep_their_unnamed_filters_apart():
    lines = [{"doc_id": 0, "filtered_resps": [], "exact_match": score} for score in (0, 1)]
    name = files.write("old.jsonl", "\n".join(map(json.dumps, lines)))
    assert values(name, by="filter") == {"number 1": [0], "number 2": [1]}


def test_a_perplexity_is_read_as_its_parts():
    name = files.harness("m", "wiki", {"none": [[-8.0, 4], [-3.0, 1]]}, "bits_per_byte")
    assert values(name, "bits", "task") == {"wiki": [8 / math.log(2), 3 / math.log(2)]}
    assert values(name, "bytes", "task") == {"wiki": [4, 1]}


@pytest.mark.parametrize("name", ["log.json", "log.eval"])
def test_inspect_grades_are_scores_in_order_of_question(name):
    files.inspect(name, "org/model", ["CP", "IN", "C!"])
    assert values(name, by="model", where="not failed") == {"org/model": [1, 0.5, 0, 0, 1]}


def test_an_inspect_archive_may_use_zstandard():
    with (
        zipfile.ZipFile(files.inspect("plain.eval", "m", ["C", "I"])) as plain,
        zipfile.ZipFile("z.eval", "w") as packed,
    ):
        for name in plain.namelist():
            packed.writestr(name, pa.compress(plain.read(name), "zstd", asbytes=True))
            packed.getinfo(name).compress_type = 93
    assert values("z.eval", by="model") == {"m": [1, 0]}


def test_an_archive_that_was_cut_off_is_refused():
    Path("cut.eval").write_bytes(Path(files.inspect("log.eval", "m", ["C"])).read_bytes()[:-40])
    with pytest.raises(tb.TailboundError, match="whole"):
        values("cut.eval")
