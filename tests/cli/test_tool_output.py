"""What a tool's layout means for the commands, and for the same analysis in Python."""

import numpy as np
import pytest

import tailbound as tb
from tests import tool_files as files
from tests.tool_files import noisy

GATE = "compare old.json new.json --q 0.5 --require-below 5% --steady"


def by(key, record, field="gate"):
    return {result[key]: result[field] for result in record["results"]}


def test_benchmarks_are_matched_by_name_across_units_of_time(shell):
    files.google("old.json", {"a": noisy(1000, 20), "sum": noisy(9000, 20, 1), "gone": noisy(5, 20)})
    files.google("new.json", {"sum": noisy(11, 20, 2), "a": noisy(1, 20, 3)}, "us")
    record = shell.json(GATE, 1)
    assert by("segment", record) == {"a": "passed", "sum": "failed"}
    assert [(gap["segment"], gap["gate"]) for gap in record["gaps"]] == [("gone", "undecided")]
    assert sum(by("segment", record, "delta").values()) <= 0.05

    table = tb.read(groups={"old": "old.json", "new": "new.json"})
    readout = tb.analyze(table, tb.Quantile("seconds", 0.5, require_below="5%"), baseline="old", steady=True)
    assert readout.get(segment="sum").high == by("segment", record, "high")["sum"]


def test_one_file_has_a_result_for_each_benchmark_and_compares_its_commands(shell):
    files.hyperfine("a.json", {"slow": noisy(2, 20), "fast": noisy(1, 20, 1)})
    for command in ("quantile a.json --q 0.5", "mean a.json --low 0 --high 3"):
        groups = shell.json(command)["groups"]
        assert {name: round(each["estimate"]) for name, each in groups.items()} == {"slow": 2, "fast": 1}
    record = shell.json("compare a.json --q 0.5")
    assert (record["labels"], record["verdict"]) == (["slow", "fast"], "lower")


def test_two_hyperfine_files_of_one_command_each_are_compared(shell):
    files.hyperfine("old.json", {"base/app": noisy(1, 20)})
    files.hyperfine("new.json", {"./app": noisy(1, 20, 1)})
    assert "'base/app'" in shell(GATE).stdout


@pytest.mark.parametrize(("rate", "time", "code"), [(1.2, 0.8, 0), (0.8, 0.8, 1), (1.2, 1.2, 1), (0.98, 1.02, 0)])
def test_a_gate_knows_which_way_is_worse_in_a_file_of_mixed_modes(shell, rate, time, code):
    def forks(centre, seed):
        return [[each] * 3 for each in noisy(centre, 15, seed)]

    files.jmh("old.json", ("f", "thrpt", "ops/ms", forks(1, 0)), ("f", "avgt", "ms/op", forks(1, 1)))
    files.jmh("new.json", ("f", "thrpt", "ops/s", forks(1000 * rate, 2)), ("f", "avgt", "ms/op", forks(time, 3)))
    printed = shell(GATE, code).stdout
    assert ": below 5%" in printed
    assert "required: below 5%; above -5% where more is better" in printed
    assert set(by("segment", shell.json(GATE, code), "n_a").values()) == {15}
    assert "cannot be compared with a time" in shell.error("compare old.json --q 0.5")


def test_a_column_of_throughput_turns_only_a_cap(shell):
    files.write("old.txt", files.go({"Get": noisy(10, 15)}))
    files.write("new.txt", files.go({"Get": noisy(20, 15, 1)}))
    for gate, code in (("--require-below 5%", 1), ("--require-above -5%", 1), ("--require-above -60%", 0)):
        shell(f"compare old.txt new.txt --q 0.5 --column MB/s --steady {gate}", code)


def test_failed_runs_are_refused_and_the_remedy_leaves_them_out(shell):
    files.hyperfine(
        "a.json", {"old": noisy(1, 20), "new": [0.01] * 13 + noisy(1.2, 20, 1)}, {"new": [1] * 13 + [0] * 20}
    )
    message = shell.error("compare a.json --q 0.5")
    assert "13 of the 53 runs failed" in message
    assert "--where 'not failed'" in message
    assert shell.json("compare a.json --q 0.5 --where 'not failed'")["verdict"] == "higher"


def test_processes_are_units(shell):
    files.pyperf("a.json", [[each, each + 1] for each in noisy(1, 8)])
    assert shell.json("mean a.json --low 0 --high 3")["groups"]["timeit"]["n"] == 8
    for number in range(3):
        files.google(f"runs/{number}.json", {"f": noisy(1, 10, number)})
    assert "one process" in shell("quantile runs/0.json --q 0.5").stdout
    assert shell.json("quantile runs --q 0.5")["groups"]["f"]["n"] == 3


def test_one_fork_gives_no_limits_and_says_why(shell):
    files.jmh("a.json", ("f", "avgt", "ms/op", [noisy(1, 50)]))
    text = shell("quantile a.json --q 0.5 --require-below 1", 3).stdout
    assert "forks: a benchmark has as few as 1, and needs 6" in text
    assert "`bench`" in text


def test_a_dependent_benchmark_refuses_the_file(shell):
    files.pytest_benchmark("a.json", {"spells": [*noisy(1, 50), *noisy(2, 50, 1)], "steady": noisy(1, 100)})
    message = shell.error("quantile a.json --q 0.5")
    assert "`bench`" in message
    assert "--independent" not in message


def test_files_with_no_benchmark_in_common_are_refused(shell):
    files.google("old.json", {"f": noisy(1, 10)})
    files.google("new.json", {"g": noisy(1, 10)})
    assert "matched by name" in shell.error(GATE)


def test_files_of_different_kinds_are_not_one_table(shell):
    files.hyperfine("old.json", {"f": [1]})
    files.google("new.json", {"f": [1]})
    assert "Name the files of one tool" in shell.error(GATE)


def test_a_fit_is_on_one_benchmark_and_on_processes(shell):
    files.google("a.json", {"f": noisy(1, 60), "g": noisy(9, 60, 1)})
    assert "must not be pooled: 'f', 'g'" in shell.error("fit a.json")
    assert "60 rows" in shell("fit a.json --where \"benchmark = 'f'\"").stdout
    files.pyperf("b.json", [[each, each] for each in noisy(1, 60)])
    assert "--unit process" in shell.error("fit b.json")


def right(skill, count=200, seed=0):
    return (np.random.default_rng(seed).random(count) < skill).astype(float).tolist()


def test_a_results_folder_is_ranked_on_questions_of_the_same_task_and_one_filter(shell):
    means = {}
    for model, skill in (("small", 0.4), ("large", 0.7)):
        strict, other = right(skill), right(skill, 100, 1)
        files.harness(f"results/{model}", "sums", {"strict": strict, "loose": [1] * 200})
        files.harness(f"results/{model}", "words", {"none": other})
        files.harness(f"results/{model}", "zoo", {"none": right(skill, seed=2)}, "acc")
        means[model] = np.mean(strict + other)
    ranking = tb.rank("results", tb.Bounded(0, 1), goal="max", column="exact_match", pair_on="doc_id")
    assert ranking.ranks == {"large": (1, 1), "small": (2, 2)}
    assert {model: each.estimate for model, each in ranking.intervals.items()} == pytest.approx(means)
    assert ranking.n == 300
    text = shell("rank results/ --goal max --column exact_match").stdout
    assert text == shell("rank results/ --column exact_match --pair-on doc_id --goal max --low 0 --high 1").stdout
    assert "uses 'strict'" in text
    assert "no 'exact_match': 2 files" in text
    loose = tb.rank(tb.read("results", where="filter = 'loose'"), goal="max")
    assert loose.intervals["small"].estimate == 1


def test_filters_and_models_have_their_own_results(shell):
    for model, skill in (("small", 0.4), ("large", 0.7)):
        files.harness(f"results/{model}", "sums", {"strict": right(skill), "loose": right(0.9)})
    assert set(shell.json("mean results")["groups"]) == {
        "large, loose",
        "large, strict",
        "small, loose",
        "small, strict",
    }
    record = shell.json("compare results/small results/large")
    assert by("segment", record, "verdict") == {"loose": "undecided", "strict": "higher"}
    assert all(result["paired"] for result in record["results"])


def test_a_second_log_of_a_task_is_refused(shell):
    for model in ("a", "b"):
        files.harness(f"results/{model}", "sums", {"none": right(0.5)})
    files.harness("results/b", "sums", {"none": right(0.9)}, date="2025-04-01T10-00-00.1")
    for command in ("rank results --goal max", "mean results"):
        assert "2 logs of the task 'sums'" in shell.error(command)
        shell(f"{command} --unit question --per-unit mean")


def test_checkpoints_of_one_model_are_named_by_their_folders(shell):
    for step, skill in (("early", 0.3), ("late", 0.8)):
        files.harness(f"runs/{step}/model", "sums", {"none": right(skill)})
    assert tb.rank("runs", tb.Bounded(0, 1), goal="max").ranks == {"late": (1, 1), "early": (2, 2)}


def test_the_epochs_of_a_question_are_one_unit(shell):
    for name, skill in (("a.eval", 0.3), ("b.json", 0.8)):
        files.inspect(f"logs/{name}", name[0], ["CCP" if each else "IIN" for each in right(skill, 60)])
    files.write("logs/logs.json", {"a.eval": {}})
    assert shell.json("mean logs/a.eval")["n"] == 60
    for command in ("compare logs", "compare logs/a.eval logs/b.json --pair-on id --pair-on epoch"):
        record = shell.json(command)
        assert (record["n_a"], record["paired"], record["verdict"]) == (60, True, "higher")
    assert tb.rank("logs", tb.Bounded(0, 1), goal="max").n == 60


@pytest.mark.parametrize(("grades", "status", "count"), [("CI!", "success", 1), ("CI", "started", 2), ("", "error", 1)])
def test_failed_samples_and_unfinished_logs_are_refused(shell, grades, status, count):
    files.inspect("logs/a.eval", "a", grades, status=status)
    files.inspect("logs/b.eval", "b", "CIC")
    assert f"{count} of the" in shell.error("mean logs")
    shell("mean logs --where 'not failed'")


def test_a_perplexity_is_a_ratio(shell):
    words = np.random.default_rng(0).integers(10, 100, 300)
    for model, loss in (("a", 3), ("b", 2)):
        documents = [[-each * n, n] for each, n in zip(noisy(loss, 300), words.tolist(), strict=True)]
        files.harness(model, "wiki", {"none": documents}, "word_perplexity")
    assert "--column nats --per words" in shell.error("mean a --column word_perplexity --low 0 --high 400")
    with pytest.raises(tb.TailboundError, match=r"Ratio\('nats', 'words'"):
        tb.analyze("a", tb.Mean("word_perplexity", tb.Bounded(0, 400)))
    ratio = tb.analyze("a", tb.Ratio("nats", "words", tb.Bounded(0, 400), denominator_tail=tb.Bounded(1, 100))).get()
    assert ratio.low < 3 < ratio.high
    assert "--column nats --per words" in shell.error("compare a b")
    record = shell.json("compare a b --column nats --per words --low 0 --tail fit")
    assert (record["paired"], record["verdict"]) == (True, "lower")
    assert -1.2 < record["low"] < -1 < record["high"] < -0.8
    assert record["relative"]["low"] < -1 / 3 < record["relative"]["high"]
