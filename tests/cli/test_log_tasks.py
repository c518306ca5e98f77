"""Evaluation logs with several tasks, which are strata."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb
from tests import tool_files as files

SIZES = {"code": 150, "math": 900}
SKILLS = {"coder": {"code": 0.9, "math": 0.3}, "sage": {"code": 0.4, "math": 0.5}}


@pytest.fixture
def scores(shell):
    rng = np.random.default_rng(0)
    found = {m: {task: (rng.random(SIZES[task]) < p) * 1.0 for task, p in own.items()} for m, own in SKILLS.items()}
    for model, own in found.items():
        for task, each in own.items():
            files.harness(f"results/{model}", task, {"none": each.tolist()})
    return found


def macro(own):
    return np.mean([each.mean() for each in own.values()])


def test_the_weights_decide_the_ranks_and_are_named(shell, scores):
    by_size, equal = (shell.json(f"rank results/ --goal max {flags}") for flags in ("", "--weights equal"))
    assert (by_size["contenders"], equal["contenders"]) == (["sage"], ["coder"])
    for model, own in scores.items():
        assert by_size["intervals"][model]["estimate"] == pytest.approx(np.concatenate([*own.values()]).mean())
        assert equal["intervals"][model]["estimate"] == pytest.approx(macro(own))
    assert "2 tasks, weighted by size" in by_size["statement"]
    assert "2 tasks, weighted equally" in equal["statement"]
    assert tb.rank("results", goal="max", weights="equal").intervals["sage"].low == equal["intervals"]["sage"]["low"]
    assert shell.json("select results --goal max --weights code=1,math=0")["means"]["sage"] == pytest.approx(
        scores["sage"]["code"].mean()
    )


def test_mean_and_compare_average_over_the_tasks(shell, scores):
    own = tb.weighted_mean(list(scores["sage"].values()), [0.5, 0.5], tb.Bounded(0, 1))
    record = shell.json("mean results/sage --weights equal")
    assert (record["low"], record["high"]) == pytest.approx((own.low, own.high))
    assert "'task' counts by its number" in shell("mean results").stdout
    assert set(shell.json("mean results/sage --by task")["groups"]) == set(SIZES)
    results = shell.json("compare results --segment task --weights equal")["results"]
    assert {each["segment"]: each["verdict"] for each in results} == {None: "lower", "code": "lower", "math": "higher"}
    assert results[0]["estimate"] == pytest.approx(macro(scores["sage"]) - macro(scores["coder"]))
    assert shell.json("compare results --segment task")["results"][0]["verdict"] == "higher"


def test_a_quantile_takes_the_tasks_as_one_sample(shell, scores):
    assert "taken together" in shell("quantile results/sage --q 0.2 --independent").stdout
    with pytest.raises(tb.TailboundError, match="cannot be averaged over strata"):
        tb.analyze("results", tb.Quantile("exact_match", 0.2), weights="equal")


@pytest.mark.parametrize("command", ["rank --goal max", "compare", "compare --segment task"])
def test_a_task_that_a_model_lacks_is_refused_or_left_out(shell, scores, command):
    files.harness("results/sage", "art", {"none": [1] * 50})
    assert "'coder' has no row in the stratum 'art'" in shell.error(f"{command} results")
    assert "all of 'art'" in shell(f"{command} results --omit-unmatched").stdout


def test_bad_weights_are_refused(shell, scores):
    assert "no weight for 'math'" in shell.error("rank results --goal max --weights code=1")
    assert "'art'" in shell.error("rank results --goal max --weights code=1,math=1,art=1")
    assert "'size', 'equal'" in shell.error("select results --goal max --weights macro")


def test_each_task_counts_by_its_first_score_and_filter(shell, scores):
    rng = np.random.default_rng(1)
    for model, own in scores.items():
        own["zoo"] = (rng.random(100) < 0.5) * 1.0
        files.harness(f"results/{model}", "zoo", {"strict": own["zoo"].tolist(), "loose": [1] * 100}, "acc")
    ranking = tb.rank("results", goal="max", weights="equal")
    assert ranking.intervals["sage"].estimate == pytest.approx(macro(scores["sage"]))
    assert "each task's first score: 'exact_match', 'acc'" in str(ranking)
    assert f"Left out: {100 * len(scores)} rows of another answer filter." in str(ranking)
    assert shell.json("mean results/sage --weights equal")["estimate"] == pytest.approx(macro(scores["sage"]))
    assert "--strata task" in shell("compare results").stdout
    assert shell.json("compare results --strata task")["n_a"] == 1150


@pytest.mark.parametrize("command", ["rank --goal max", "compare", "mean"])
def test_translations_of_one_question_are_not_separate_questions(shell, command):
    rng = np.random.default_rng(0)
    for model in "ab":
        knows = rng.random(200) < 0.6
        for language in ("de", "en", "fr"):
            files.harness(f"results/{model}", language, {"none": (knows & (rng.random(200) < 0.9)).tolist()})
    assert "--unit item_id --per-unit mean" in shell.error(f"{command} results")
    assert re.search(r"\b200\b", shell(f"{command} results --unit item_id --per-unit mean").stdout)
    assert "more than one stratum" in shell.error(f"{command} results --unit item_id --per-unit mean --weights equal")


@pytest.mark.parametrize("count", [2, 12])
def test_the_page_has_a_column_for_each_task(shell, count):
    rng, tasks = np.random.default_rng(0), [f"<t{number}>" for number in range(count)]
    shell.csv(task=np.repeat(tasks, 20), a=rng.integers(0, 2, 20 * count), b=np.ones(20 * count))
    text = shell("rank data.csv --goal max --low 0 --high 1 --strata task --out page.html").stdout
    headings = re.findall(r"<th [^>]*>(.*?)</th>", Path("page.html").read_text(encoding="utf-8"))
    assert {f"&lt;t{number}&gt;" for number in range(count)} <= set(headings)
    assert max(len(line) for line in text.splitlines() if "guaranteed" in line or "<t1>" in line) < 100


def test_no_strata_takes_the_tasks_as_one_sample(shell, scores):
    pooled = tb.mean_interval(np.concatenate([*scores["sage"].values()]), tb.Bounded(0, 1), independent=True)
    assert shell.json("mean results/sage --strata '' --independent")["low"] == pytest.approx(pooled.low)


def test_questions_on_one_passage_are_found_in_any_task(shell, scores):
    rng = np.random.default_rng(0)
    passages = rng.integers(0, 40, 400)
    for model in scores:
        for number in range(8):
            files.harness(f"results/{model}", f"large{number}", {"none": (rng.random(410) < 0.5).tolist()})
        path = Path(files.harness(f"results/{model}", "reading", {"none": (rng.random(40) < 0.5)[passages].tolist()}))
        samples = [json.loads(line) for line in path.read_text().splitlines()]
        lines = (each | {"doc": {"context": f"text {text}"}} for each, text in zip(samples, passages, strict=True))
        path.write_text("\n".join(map(json.dumps, lines)))
    for command in ("rank results --goal max", "mean results/sage", "compare results"):
        assert "--unit cluster --per-unit mean" in shell.error(command)
    record = shell.json("rank results --goal max --unit cluster --per-unit mean")
    assert (record["stratum_sizes"]["reading"], record["stratum_sizes"]["math"]) == (40, 900)
