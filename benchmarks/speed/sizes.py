"""Jobs that grow with their metrics, segments, models or benchmarks."""

import json
import shlex
from pathlib import Path

import numpy as np

import tailbound as tb

from ..inputs import FOUR_TASKS, MANY_TASKS, answers, shop_logs
from ..tools import FITTED, UNIT, table
from . import processes
from .routes import HEADER, Job, timed

ARMS, FIT = {"by": "arm", "baseline": 0}, "--by arm --baseline 0 --low 0 --tail fit"
FROM_LOGS = """
baseline = "A"
split = { A = 50, B = 50 }
starts = 2026-03-02
ends = 2026-03-22
explore = ["country"]
assignments = { source = "exposures.parquet", unit = "user", arm = "variant", time = "seen_at" }
events.orders = { source = "orders.parquet", time = "placed_at" }

[metrics]
revenue = { column = "usd", window = "7d", before = "14d", low = 0, cap = 500, require_above = "-2%" }
orders = { window = "7d", before = "14d", cap = 20 }
bought = { per_unit = "any", window = "7d" }
total = { column = "usd", low = 0, cap = 2000 }
basket = { numerator = "usd", window = "7d", low = 0, cap = 500, denominator_tail = "bounded:low=0,high=60" }
"""


def columns(rng: np.random.Generator, rows: int, count: int) -> tuple[str, list[str]]:
    values = {f"x{column}": rng.exponential(size=rows) for column in range(count)}
    return processes.write(f"{rows}x{count}.parquet", values | {"arm": rng.integers(2, size=rows)}), list(values)


def segments(rng: np.random.Generator, count: int) -> Job:
    n = 200 * count
    rows = {"x": rng.lognormal(3, 0.8, n), "arm": rng.integers(2, size=n), "segment": rng.integers(count, size=n)}
    file = processes.write(f"segments{count}.csv", rows)
    return Job(
        lambda: tb.analyze(file, tb.Mean("x", FITTED), segment="segment", **ARMS).to_dict(),
        f"compare {file} --column x --segment segment {FIT}",
    )


def metrics(rng: np.random.Generator, count: int) -> Job:
    file, names = columns(rng, 100_000, count)
    return Job(
        lambda: tb.analyze(file, [tb.Mean(name, FITTED) for name in names], **ARMS).to_dict(),
        " ".join([f"compare {file} {FIT}", *(f"--column {name}" for name in names)]),
    )


def page(rng: np.random.Generator, rows: int) -> Job:
    file, names = columns(rng, rows, 10)
    settings = [f'source = "{file}"', 'by = "arm"', "baseline = 0"]
    settings += [f'metrics.{name} = {{ column = "{name}", tail = "fit", low = 0 }}' for name in names]
    (path := Path(f"page{rows}.toml")).write_text("\n".join(settings))
    return Job(lambda: tb.report(path).to_html(), f"report {path} --out page.html")


def from_logs(rng: np.random.Generator, users: int) -> Job:
    (folder := Path(f"shop{users}")).mkdir()
    for name, log in zip(("exposures", "orders"), shop_logs(rng, users, 21, 0.23), strict=True):
        processes.write(f"{folder}/{name}.parquet", log)
    (path := folder / "test.toml").write_text(FROM_LOGS)
    return Job(
        lambda: tb.report(path, as_of="2026-03-29").to_html(), f"report {path} --as-of 2026-03-29 --out page.html"
    )


def rate(rng: np.random.Generator, trials: int) -> Job:
    counts = {"arm": [0, 1], "bought": rng.binomial(trials // 2, 0.1, 2), "users": [trials // 2] * 2}
    file = processes.write(f"counts{trials}.csv", counts)
    return Job(
        lambda: tb.analyze(file, tb.Rate("bought", "users"), **ARMS),
        f"compare {file} --by arm --baseline 0 --successes bought --trials users",
    )


def models(rng: np.random.Generator, count: int) -> Job:
    scores = {f"m{model}": line for model, line in enumerate(answers(rng, count, [1000])[0])}
    file = processes.write(f"models{count}.csv", scores)
    return Job(lambda: tb.rank(file, UNIT, goal="max"), f"rank {file} --goal max --low 0 --high 1")


def evaluation_logs(rng: np.random.Generator, sizes: list[int]) -> Job:
    """As lm-evaluation-harness writes them: a file for each model and task."""
    folder = Path(f"logs{len(sizes)}")
    for task, scores in enumerate(answers(rng, 50, sizes)):
        samples = [
            {
                "doc_id": item,
                "doc": {"question": f"What is {item} and {task}?", "choices": list("ABCD"), "answer": 1},
                "target": "1",
                "filtered_resps": [["-1.5", "False"]] * 4,
                "filter": "none",
                "metrics": ["acc"],
                "doc_hash": f"{task:032x}{item:032x}",
            }
            for item in range(scores.shape[1])
        ]
        openings = [json.dumps(sample).removesuffix("}") for sample in samples]
        for model, line in enumerate(scores.tolist()):
            path = folder / f"m{model}" / f"samples_task{task}_2025-03-01T10-00-00.000000.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f'{start}, "acc": {acc}}}\n' for start, acc in zip(openings, line, strict=True)))
    return Job(lambda: tb.rank(folder, goal="max", weights="equal"), f"rank {folder} --goal max --weights equal")


def recording(rng: np.random.Generator, name: str, count: int) -> str:
    """Ten runs of each benchmark, as Go prints them."""
    lines = (f"BenchmarkJob{job}-8 1000 {rng.normal(900, 9):.1f} ns/op\n" for job in range(count) for _ in range(10))
    (path := Path(f"{name}{count}.txt")).write_text("".join(lines))
    return str(path)


def recordings(rng: np.random.Generator, count: int) -> Job:
    files = {name: recording(rng, name, count) for name in ("old", "new")}
    return Job(
        lambda: tb.analyze(tb.read(groups=files), tb.Shift("seconds"), baseline="old").to_dict(),
        f"compare {shlex.join(files.values())}",
    )


def suite(rng: np.random.Generator, count: int) -> Job:
    """The suites only copy a recording, so all the time is `bench`'s own."""
    old, new = (f"cp {recording(rng, name, count)} {{out}}" for name in ("base", "head"))
    return Job(lambda: tb.bench(old, new, max_pairs=20), f"bench {shlex.join([old, new])} --max-pairs 20")


CASES = {
    "10 and 1,000 fitted segments of 200 rows": (segments, 10, 1000),
    "3 and 300 fitted metrics of 100,000 rows": (metrics, 3, 300),
    "`report --out`, 10 metrics of 1,000 and 1,000,000 rows": (page, 1000, 1_000_000),
    "a daily page of 5 metrics, from logs of 10,000 and 1,000,000 users with 10 orders each": (from_logs, 10**4, 10**6),
    "`Rate`, a thousand and a billion trials": (rate, 1000, 10**9),
    "`rank`, 10 and 1,000 models on 1,000 items": (models, 10, 1000),
    f"`rank`, logs of 50 models on 4 tasks, and on 57 with {sum(MANY_TASKS):,} items": (
        evaluation_logs,
        FOUR_TASKS,
        MANY_TASKS,
    ),
    "recordings of 20 and 500 benchmarks": (recordings, 20, 500),
    "`bench`'s own time for 20 pairs of such suites": (suite, 20, 500),
}


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    with processes.scratch_folder():
        rows = [[name, *timed(job(rng, small), job(rng, large))] for name, (job, small, large) in CASES.items()]
    return table(["Two sizes", *HEADER], rows)
