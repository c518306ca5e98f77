"""What an evaluation log says of its own scores and questions is honoured, in Python and by the commands."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb
from tests import tool_files as files


def tries(chance, epochs, seed, count=150):
    return (np.random.default_rng(seed).random((count, epochs)) < chance).tolist()


def estimates(shell, source, flags="", column="grade", **options):
    """Each model's estimate, on which `rank`, `select` and `mean` must agree, in Python and as commands."""
    found = {model: each.estimate for model, each in tb.rank(source, goal="max", **options).intervals.items()}
    means = {entry.group_text: entry.result.estimate for entry in tb.analyze(source, tb.Mean(column, **options))}
    assert means == pytest.approx(found)
    assert shell.json(f"select {source} --goal max {flags}")["means"] == pytest.approx(found)
    assert {each["group"]: each["estimate"] for each in shell.json(f"mean {source} {flags}")["results"]} == means
    return found


def refusal(shell, source, words, column="grade", **options):
    for call in (
        lambda: tb.rank(source, goal="max", **options),
        lambda: tb.analyze(source, tb.Mean(column, **options), by="model", baseline="a"),
    ):
        with pytest.raises(tb.TailboundError, match=words):
            call()
    flags = "".join(f" --{name.replace('_', '-')} {value}" for name, value in options.items())
    assert words in shell.error(f"rank {source} --goal max{flags}")
    return shell.error(f"compare {source}{flags}")


def pass_at_2(epochs):
    return 1 - math.comb(epochs.count(False), 2) / math.comb(len(epochs), 2)


@pytest.mark.parametrize(("reducer", "reduce", "ending"), [("max", max, "eval"), ("pass_at_2", pass_at_2, "json")])
def test_the_estimate_is_the_logs_own_score(shell, reducer, reduce, ending):
    """'a' is better on average, and 'b' is likelier to succeed once in several tries."""
    values = {"a": [each * 3 for each in tries(0.6, 1, 0, 400)], "b": tries(0.5, 3, 1, 400)}
    for model, each in values.items():
        files.scored_log(f"logs/2025-01-01T10-00-00_{model}.{ending}", model, each, reducer=reducer, reduce=reduce)
    own = {model: np.mean(list(map(reduce, each))) for model, each in values.items()}
    assert estimates(shell, "logs") == pytest.approx(own)
    assert shell.json("compare logs")["verdict"] == "higher"
    assert f"the {reducer} of 3 epochs" in shell("rank logs --goal max").stdout
    averaged = estimates(shell, "logs", "--per-unit mean", per_unit="mean")
    assert averaged == pytest.approx({model: np.mean(each) for model, each in values.items()})
    assert "only some are chosen" in shell.error("mean logs --where 'epoch < 3'")
    assert "only some are chosen" in shell.error("mean logs --by epoch")


def test_more_tries_do_not_win(shell):
    values = {"a": tries(0.5, 2, 0), "b": tries(0.5, 5, 1)}
    for model, each in values.items():
        files.scored_log(f"logs/{model}.eval", model, each, reducer="max", reduce=max)
        files.scored_log(f"plain/{model}.eval", model, each)
        files.scored_log(f"fair/{model}.eval", model, each, reducer="pass_at_2", reduce=pass_at_2)
    assert "--per-unit pass@2" in refusal(shell, "logs", "from 2 to 5 epochs")
    refusal(shell, "plain", "from 2 to 5 epochs", per_unit="max")
    fair = {model: np.mean(list(map(pass_at_2, each))) for model, each in values.items()}
    assert estimates(shell, "logs", "--per-unit pass@2", per_unit="pass@2") == pytest.approx(fair)
    assert estimates(shell, "fair") == pytest.approx(fair)
    assert shell.json("compare logs --per-unit pass@2")["estimate"] == pytest.approx(fair["b"] - fair["a"])
    assert "--per-unit pass@2" in shell.error("rank logs --goal max --per-unit pass@3")


def test_logs_must_reduce_alike_and_hold_the_reduced_scores(shell):
    files.scored_log("logs/a.eval", "a", tries(0.5, 3, 0))
    files.scored_log("logs/b.eval", "b", tries(0.5, 3, 1), reducer="max", reduce=max)
    refusal(shell, "logs", "in different ways")
    files.scored_log("logs/a.eval", "a", tries(0.5, 3, 0), reducer="max")
    refusal(shell, "logs", "does not hold the reduced scores")


def test_declared_clusters_are_the_units(shell):
    passage, means = (lambda number: {"passage": math.isqrt(number)}), {}
    for seed, model in enumerate("ab"):
        values = tries(0.5, 2, seed, 120)
        options = {"reducer": "max", "reduce": max, "stderr": {"cluster": "passage"}, "metadata": passage}
        files.scored_log(f"logs/{model}.eval", model, values, **options)
        means[model] = np.mean(
            [np.max(values[root**2 - 1 : root**2 + 2 * root], axis=1).mean() for root in range(1, 11)]
        )
    assert estimates(shell, "logs") == pytest.approx(means)
    assert (
        tb.rank("logs", goal="max").n == shell.json("compare logs")["n_a"] == shell.json("mean logs/a.eval")["n"] == 10
    )
    assert shell.json("mean logs/a.eval --unit question --per-unit mean")["n"] == 10
    assert tb.select("logs", goal="max", per_unit="pass@2").means == pytest.approx(means)
    assert "over a whole cluster" in shell.error("mean logs --per-unit pass@2")
    assert shell.json("mean logs/a.eval --ignore cluster")["n"] == 120


@pytest.mark.parametrize("options", [{}, {"reducer": "max", "reduce": max}])
def test_invalidated_samples_are_refused_or_left_out(shell, options):
    values = tries(0.5, 2, 0)
    files.scored_log("logs/a.eval", "a", values, invalidation=lambda n: {"author": "x"} if n < 4 else None, **options)
    files.scored_log("logs/b.eval", "b", values, **options)
    assert "not failed" in refusal(shell, "logs", "6 of the 600 samples failed, were invalidated")
    assert shell.json("mean logs/a.eval --where 'not failed'")["n"] == 147
    assert tb.rank("logs", goal="max", nan_policy="omit").omitted == 3


def test_a_question_with_an_unscored_epoch_has_no_reduced_score(shell):
    name = files.scored_log("a.eval", "a", [[True, math.nan], [False, False]], reducer="max", reduce=max)
    assert shell.json(f"mean {name} --omit-missing")["estimate"] == 0


def test_a_run_whose_queue_was_dropped_is_unfinished(shell):
    log = json.loads(Path(files.scored_log("a.json", "a", tries(0.5, 1, 0))).read_text())
    log["results"] |= {"total_samples": 200, "logged_samples": 150}
    assert "150 of the 150 samples" in shell.error(f"mean {files.write('a.json', log)}")


def test_dict_scores_are_read_though_the_first_sample_is_unscored(shell):
    values = [[math.nan], *([{"right": each, "steps": "7"}] for (each,) in tries(0.7, 1, 0))]
    for model in "ab":
        files.scored_log(f"logs/{model}.eval", model, values)
    assert "--omit-missing" in shell.error("mean logs")
    found = estimates(shell, "logs", "--omit-missing", "grade.right", nan_policy="omit")
    assert found["a"] == pytest.approx(np.mean(tries(0.7, 1, 0)))
    assert shell.json("mean logs/a.eval --column grade.steps --omit-missing --low 0 --high 9")["estimate"] == 7


def test_the_headline_is_the_default_score(shell):
    log = json.loads(Path(files.scored_log("a.json", "a", [[{"steps": 7, "right": 0.25}]] * 9)).read_text())
    log["results"]["scores"] = [{"name": "right", "scorer": "grade", "metrics": {"accuracy": {}}}]
    record = shell.json(f"mean {files.write('a.json', log)}")
    assert record["estimate"] == 0.25
    assert record["high"] <= 1


@pytest.mark.parametrize("judge", [tb.rank, tb.select])
def test_a_log_has_no_default_goal(shell, judge):
    for seed, model in enumerate("ab"):
        files.scored_log(f"logs/{model}.eval", model, tries(0.5, 1, seed))
    with pytest.raises(tb.TailboundError, match="goal='max'"):
        judge("logs")
    assert "--goal" in shell.error(f"{judge.__name__} logs")


def test_other_questions_under_the_same_numbers_are_refused(shell):
    scores, texts = np.ravel(tries(0.5, 1, 0)) * 1.0, np.array([f"text {number}" for number in range(150)])
    order = np.random.default_rng(1).permutation(150)
    files.harness("results/a", "sums", {"none": scores.tolist()}, texts=texts.tolist())
    files.harness("results/b", "sums", {"none": scores.tolist()}, texts=[f"new {text}" for text in texts])
    assert "--pair-on" not in refusal(shell, "results", "'doc_hash' differs for the same 'doc_id'", "exact_match")
    assert "'doc_hash' differs" in shell.error("compare results/a results/b --pair-on doc_id")
    assert shell.json("compare results --ignore doc_hash")["n_a"] == 150
    files.harness("results/b", "sums", {"none": scores[order].tolist()}, texts=texts[order].tolist())
    assert "--pair-on doc_hash" in shell.error("compare results")
    assert shell.json("compare results --pair-on doc_hash")["high"] < 0.03
    assert tb.rank("results", goal="max", pair_on="doc_hash").n == 150


def test_inspect_questions_are_told_by_their_input_without_its_random_ids(shell):
    for model, shift in (("a", 0), ("b", 0), ("c", 1)):
        message = lambda number: [{"id": model, "role": "user", "content": f"q{number + shift}"}]  # noqa: B023, E731
        files.scored_log(f"logs/{model}.eval", model, tries(0.5, 2, 0), input=message)
    shell("compare logs/a.eval logs/b.eval")
    assert "--pair-on input_hash --omit-unmatched" in refusal(shell, "logs", "'input_hash' differs")
    assert shell.json("compare logs/a.eval logs/c.eval --pair-on input_hash --omit-unmatched")["n_a"] == 149


def test_epochs_that_stop_at_the_first_success_give_no_pass_at_k(shell):
    values = [each[: [*each, True].index(True) + 1] for each in tries(0.3, 4, 0)]
    for model in "ab":
        files.scored_log(f"logs/{model}.eval", model, values, reducer="max", reduce=max)
    refusal(shell, "logs", "stopped before their last epoch")
    assert "--where 'epoch = 1' --per-unit mean" in refusal(shell, "logs", "bias the pass@1", per_unit="pass@1")
    first = shell.json("mean logs/a.eval --where 'epoch = 1' --per-unit mean")["estimate"]
    assert first == pytest.approx(np.mean([each[0] for each in values]))
