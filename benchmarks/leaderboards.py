"""`tailbound rank` on folders of lm-evaluation-harness logs: its estimates, the pairs it separates, and its time."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats

from .tools import duration, table

MODELS = 50
TASKS = {"4 tasks": [164, 378, 500, 800], "57 tasks": np.geomspace(100, 490, 57).astype(int).tolist()}


def answers(rng: np.random.Generator, sizes: list[int]) -> list[np.ndarray]:
    """For each task, a line of 0/1 scores for each model. Models find the same questions hard."""
    skills = np.linspace(-0.5, 1.2, MODELS)[:, None]
    return [skills + rng.normal(0, 0.3) + rng.normal(0, 0.7, (MODELS, n)) > rng.normal(size=n) for n in sizes]


def write_logs(folder: Path, tasks: list[np.ndarray]) -> None:
    for number, scores in enumerate(tasks):
        samples = [
            {
                "doc_id": doc_id,
                "doc": {"question": f"What is {doc_id} and {number}?", "choices": list("ABCD"), "answer": 1},
                "target": "1",
                "filtered_resps": [["-1.5", "False"]] * 4,
                "filter": "none",
                "metrics": ["acc"],
                "doc_hash": f"{number:032x}{doc_id:032x}",
            }
            for doc_id in range(scores.shape[1])
        ]
        openings = [json.dumps(sample)[:-1] for sample in samples]
        for model, line in enumerate(scores.tolist()):
            path = folder / f"m{model}" / f"samples_task{number}_2025-03-01T10-00-00.000000.jsonl"
            path.parent.mkdir(exist_ok=True)
            path.write_text(
                "".join(f'{start}, "acc": {each:.1f}}}\n' for start, each in zip(openings, line, strict=True))
            )


def separated_by_t(tasks: list[np.ndarray]) -> int:
    """By a paired t-test of the macro average, with Holm's correction."""
    p_values = []
    for a, b in itertools.combinations(range(MODELS), 2):
        leads = [scores[a] * 1.0 - scores[b] for scores in tasks]
        error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in leads))
        freedom = sum(len(each) - 1 for each in leads)
        p_values.append(2 * stats.t.sf(abs(sum(each.mean() for each in leads)) / error, freedom))
    passes = np.sort(p_values) <= 0.05 / np.arange(len(p_values), 0, -1)
    return int(np.logical_and.accumulate(passes).sum())


def measured(tasks: list[np.ndarray]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder), tasks)
        command = [sys.executable, "-m", "tailbound", "rank", folder, "--goal=max", "--weights=equal", "--json"]
        start = time.perf_counter()
        record = json.loads(subprocess.check_output(command))
        taken = time.perf_counter() - start
    macro = np.mean([scores.mean(axis=1) for scores in tasks], axis=0)
    error = max(abs(record["intervals"][f"m{model}"]["estimate"] - macro[model]) for model in range(MODELS))
    ours, theirs = sum(map(len, record["better_than"].values())), separated_by_t(tasks)
    return [f"{record['n']:,}", f"{error:.0e}", f"{ours:,}", f"{theirs:,}", f"{ours / theirs:.0%}", duration(taken)]


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    rows = [[name, *measured(answers(rng, sizes))] for name, sizes in TASKS.items()]
    header = ["Logs", "Questions", "Distance from the macro average", "Pairs separated", "By t", "Share", "Time"]
    return "\n\n".join(
        [
            "# Leaderboards from logs",
            f"`tailbound rank --weights equal` on a file for each of {MODELS} models and each task, beside a "
            "stratified t-test with Holm's correction.",
            table(header, rows),
        ]
    )
