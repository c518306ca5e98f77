"""Small files as each tool writes them."""

import json
import zipfile
from pathlib import Path

import numpy as np

DATE = "2025-03-01T10-00-00.123456"


def noisy(centre, count, seed=0):
    return (centre * (1 + 0.005 * np.random.default_rng(seed).standard_normal(count))).tolist()


def write(name, document):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(document if isinstance(document, str) else json.dumps(document, indent=1))
    return str(path)


def hyperfine(name, commands, codes=None):
    results = [
        {"command": command, "mean": 9.0, "times": times, "exit_codes": (codes or {}).get(command, [0] * len(times))}
        for command, times in commands.items()
    ]
    return write(name, {"results": results})


def pytest_benchmark(name, benchmarks):
    listed = [
        {"name": "test", "fullname": key, "stats": {"mean": 9.0, "data": data}} for key, data in benchmarks.items()
    ]
    return write(name, {"machine_info": {}, "benchmarks": listed})


def google(name, benchmarks, unit="ns", extra=()):
    rows = []
    for key, times in benchmarks.items():
        row = {"name": key, "run_name": key, "run_type": "iteration", "iterations": 7, "time_unit": unit}
        rows += [row | {"real_time": time, "cpu_time": time / 2, "items_per_second": 1 / time} for time in times]
        rows.append(row | {"name": f"{key}_mean", "run_type": "aggregate", "real_time": 1e9, "cpu_time": 1e9})
    return write(name, {"context": {}, "benchmarks": [*rows, *extra]})


def pyperf(name, processes):
    runs = [{"warmups": [[1, 9.0]]}, *({"values": values, "warmups": [[8, 9.0]]} for values in processes)]
    return write(name, {"benchmarks": [{"runs": runs}], "metadata": {"name": "timeit", "unit": "second"}})


def jmh(name, *entries):
    """Each entry is a name, a mode, a unit and the forks' scores."""
    listed = [
        {
            "benchmark": key,
            "mode": mode,
            "primaryMetric": {"scoreUnit": unit, "rawDataHistogram" if mode == "sample" else "rawData": forks},
        }
        for key, mode, unit, forks in entries
    ]
    return write(name, listed)


def go(benchmarks, package="app"):
    lines = [
        f"Benchmark{key}-8 \t 1000\t {ns} ns/op\t {1000 / ns} MB/s" for key, times in benchmarks.items() for ns in times
    ]
    return "\n".join(["goos: linux", f"pkg: {package}", *lines, "PASS", f"ok  \t{package}\t1.2s", ""])


def harness(folder, task, filters, metric="exact_match", date=DATE, texts=None):
    samples = [
        {
            "doc_id": doc_id,
            "doc": {"text": "?"},
            "doc_hash": texts[doc_id] if texts else f"{task} {doc_id}",
            "filtered_resps": ["4"],
            "filter": key,
            "metrics": [metric],
            metric: each,
        }
        for key, scores in filters.items()
        for doc_id, each in enumerate(scores)
    ]
    write(f"{folder}/results_{date}.json", {"results": {task: {metric: 0.5}}})
    return write(f"{folder}/samples_{task}_{date}.jsonl", "".join(json.dumps(each) + "\n" for each in samples))


def inspect(name, model, grades, task="quiz", status="success"):
    """`grades` has a text for each question, with a letter for each epoch; "!" is an error."""
    header = {"version": 2, "status": status, "eval": {"task": task, "model": model}}
    samples = [
        {"id": number, "epoch": epoch}
        | ({"error": {"message": "timeout"}} if grade == "!" else {"scores": {"match": {"value": grade}}})
        for number, letters in enumerate(grades, 1)
        for epoch, grade in enumerate(letters, 1)
    ]
    if not name.endswith(".eval"):
        return write(name, header | {"samples": samples})
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": header["eval"]}))
        for sample in reversed(samples):
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        if status != "started":
            archive.writestr("header.json", json.dumps(header))
    return name


def scored_log(name, model, values, *, reducer=None, reduce=None, stderr=None, task="quiz", **each_sample):
    """An Inspect log with its results. `values` has a list of epochs for each question, and each of `each_sample` is a
    function of a question's id.
    """
    samples = [
        {"id": number, "epoch": epoch, "input": f"{task} {number}", "scores": {"grade": {"value": value}}}
        | {key: field(number) for key, field in each_sample.items()}
        for number, epochs in enumerate(values, 1)
        for epoch, value in enumerate(epochs, 1)
    ]
    metrics = {"mean": {"params": {}}, "stderr": {"params": stderr or {}}}
    header = {
        "version": 2,
        "status": "success",
        "eval": {"task": task, "model": model, "config": {"epochs_reducer": reducer and [reducer]}},
        "results": {"scores": [{"name": "grade", "scorer": "grade", "reducer": reducer, "metrics": metrics}]},
    }
    scores = [{"sample_id": number, "value": reduce(each)} for number, each in enumerate(values, 1)] if reduce else []
    reductions = [{"scorer": "grade", "reducer": reducer, "samples": scores}]
    if not name.endswith(".eval"):
        return write(name, header | {"samples": samples, "reductions": reductions})
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(name, "w") as archive:
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        archive.writestr("reductions.json", json.dumps(reductions))
        archive.writestr("header.json", json.dumps(header))
    return name
