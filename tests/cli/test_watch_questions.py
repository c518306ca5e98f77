"""Each thing that `watch` can follow gives its monitor's numbers, at one go and when resumed."""

import json
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb
from tailbound.assumptions import Difference
from tailbound.inference.comparison.live.experiment import ExperimentMonitor
from tests import tool_files

UNIT, RANGE = tb.Bounded(0, 1), "--low 0 --high 1"
RNG = np.random.default_rng(0)
ARM = RNG.choice(["A", "B", "C"], 6000, p=[0.5, 0.25, 0.25])
X = RNG.random(6000)
CYCLE = X * (0.5 + 0.25 * np.sin(np.arange(6000) / 300)) * np.where(ARM == "B", 1.3, 1)
BY = f"--column cycle --by arm --split A=50,B=25,C=25 {RANGE}"


def write(shell, rows=slice(None)):
    shell.csv(x=X[rows], y=X[::-1][rows] ** 0.5, cycle=CYCLE[rows], arm=ARM[rows])


def fed(monitor, *columns):
    monitor.update(*columns)
    return monitor


QUESTIONS = {
    f"--column cycle --drift {RANGE}": lambda: fed(tb.Monitor(UNIT, drift=True), CYCLE).interval,
    f"--column x --horizon 5000 {RANGE}": lambda: fed(tb.Monitor(UNIT, horizon=5000), X[:5000]).interval,
    "--column x --q 0.9": lambda: fed(tb.QuantileMonitor(0.9), X).interval,
    f"--paired x y {RANGE}": lambda: fed(tb.Monitor(Difference(UNIT, UNIT)), X[::-1] ** 0.5 - X).interval,
    f"""--column "x > 0.9" --where "arm = 'A'" {RANGE}""": lambda: fed(tb.Monitor(UNIT), X[ARM == "A"] > 0.9).interval,
    BY: lambda: fed(ExperimentMonitor(UNIT, {"A": 0.5, "B": 0.25, "C": 0.25}), CYCLE, ARM).comparisons["B"],
}


@pytest.mark.parametrize("flags", QUESTIONS)
@pytest.mark.parametrize("resumed", ["", "--replay", "--new-rows"])
def test_it_gives_the_monitors_interval(shell, flags, resumed):
    line = f"watch data.csv {flags} --state state.json"
    if resumed:
        write(shell, slice(1234))
        shell(line)
    write(shell, slice(1234, None) if resumed == "--new-rows" else slice(None))
    record, expected = shell.json(f"{line} {resumed}"), QUESTIONS[flags]()
    record = record["groups"]["B"] if "groups" in record else record
    assert (record["low"], record["high"]) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (RANGE, f"{RANGE} --drift", "no drift"),
        (f"{RANGE} --horizon 9000", f"{RANGE} --horizon 8000", "--horizon 9000"),
        (RANGE, "--low 0 --high 2", "low=0,high=1"),
        ("--q 0.5", "--q 0.9", "--q 0.5"),
        ("--q 0.5", RANGE, "another kind"),
        (f"{RANGE} --by arm --split A=2,B=1,C=1", f"{RANGE} --by arm --split A=1,B=1,D=1", "--split A=50,B=25,C=25"),
        (f"{RANGE} --by arm --split A=2,B=1,C=1", f"{RANGE} --by arm --split A=2,B=1,C=1 --baseline B", "--baseline A"),
    ],
)
def test_the_question_may_not_change(shell, first, second, message):
    write(shell, slice(300))
    line = "watch data.csv --column x --state state.json --replay"
    shell(f"{line} {first}")
    saved = Path("state.json").read_bytes()
    assert message in shell.error(f"{line} {second}")
    assert Path("state.json").read_bytes() == saved


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (f"{BY} --require-below 100%", 0),
        (f"{BY} --baseline B --require-above 0%", 1),
        (f"{BY} --require-above 0", 3),
        ("--column x --q 0.5 --require-below 0.6", 0),
        (f"--paired x y {RANGE} --require-below 0", 1),
        # The means are 1/2 and 2/3.
        (f"--paired x y {RANGE} --require-above 25%", 0),
        (f"--paired x y {RANGE} --require-below 25%", 1),
        (f"--paired x y {RANGE} --require-below 45%", 0),
        (f"--paired x y {RANGE} --require-below 33.3%", 3),
        (f"--paired y x {RANGE} --require-below -20%", 0),
        (f"--paired x y {RANGE} --require-above 20% --require-below 50%", 0),
        ("--paired x y --low -1 --high 1 --require-below 5%", 1),
        (f"--column cycle --drift {RANGE} --require-below 0.5", 0),
    ],
)
def test_gates(shell, flags, code):
    write(shell)
    assert "gate" in shell(f"watch data.csv {flags}", code).stdout.lower()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"--column cycle {RANGE}", "--drift"),
        (f"--column x --by arm {RANGE}", "--split"),
        (f"--column x --by arm --split A=1,B=1,C=1 {RANGE}", "split"),
        (f"--column x --by arm --split A=2,B=1 {RANGE}", "'C', which has no share"),
        (f"{BY} --block 10", "blocks"),
        (f"--column x --q 0.5 {RANGE}", "needs no assumption"),
        ("--column x --q 0.5 --drift", "share of rows"),
        (f"--column x {RANGE} --require-below 5%", "percent"),
        (f"--paired x y {RANGE} --require-above -100%", "Raise the limit"),
        (f"--paired x x {RANGE}", "twice"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(shell, flags, message):
    write(shell)
    assert message in shell.error(f"watch data.csv {flags}")


def test_an_experiment_sorted_by_its_outcome_is_refused(shell):
    write(shell, CYCLE.argsort())
    assert "sorted" in shell.error(f"watch data.csv {BY} --require-below 1")


def test_a_drifting_run_does_not_stop_on_the_head_of_a_sorted_file(shell):
    write(shell, X.argsort())
    assert shell.json(f"watch data.csv --column x --drift {RANGE} --require-below 0.3", 1)["n"] == len(X)


@pytest.mark.parametrize(
    "flags", ["--paired x y", "--paired x y --require-above 5%", "--column cycle --by arm --split A=50,B=25,C=25"]
)
def test_an_assumption_from_history(shell, flags):
    write(shell)
    assert shell.json(f"watch data.csv {flags} --low 0 --tail-from data.csv")["guaranteed"] is False


def test_an_early_stop_under_drift_says_which_rows_it_is_about(shell):
    write(shell)
    line = f"watch --column cycle --drift {RANGE} --require-below 0.9"
    assert "later ones may differ" in shell(line, stdin=Path("data.csv").read_text()).stdout


def test_a_drifting_file_does_not_pass_on_its_first_rows(shell):
    shell.csv(x=np.r_[X[:1000] / 5, X[1000:]])
    shell(f"watch data.csv --drift {RANGE} --require-below 0.3", 1)


def test_rows_saved_for_one_percentage_decide_no_other(shell):
    write(shell)
    line = "watch --paired x y --low 0 --tail-from data.csv --state state.json --require-above"
    shell(f"{line} 5%", 0, Path("data.csv").read_text())
    assert "'y - 1.05 * x'" in shell.error(f"{line} 90%", "")


@pytest.mark.parametrize(("resumed", "omitted"), [("--replay", 10), ("--new-rows", 20)])
def test_an_experiment_states_what_it_assumes_of_missing_values(shell, resumed, omitted):
    line = f"watch data.csv --by arm --split A=1,B=1 {RANGE} --omit-missing --state state.json"
    shell.csv(x=[*X[:190], *[""] * 10], arm="AB" * 100)
    shell(line)
    record = shell.json(f"{line} {resumed}")
    assert record["omitted"] == omitted
    assert "missing in every arm" in record["assumes"]


def test_a_table_of_variants_says_that_it_is_about_the_period(shell):
    write(shell)
    assert "'cycle' over the period observed" in shell(f"watch data.csv {BY}").stdout


def test_a_baseline_that_the_split_lacks_is_blamed_on_the_split(shell):
    shell.csv(x=CYCLE[:4], arm=["old", "new"] * 2)
    text = shell.error(f"watch data.csv --by arm {RANGE} --baseline old --split A=50,B=50")
    assert "The split of 'arm' has no group 'old'" in text


def test_a_resumed_experiment_may_ramp_its_split(shell):
    line, monitor = f"watch data.csv --by arm {RANGE} --state state.json", ExperimentMonitor(UNIT, {"A": 9, "B": 1})
    rng = np.random.default_rng(1)
    for share, values in ((10, CYCLE[:3000]), (50, CYCLE[3000:])):
        arms = np.where(rng.random(3000) < share / 100, "B", "A")
        shell.csv(x=values, arm=arms)
        result = shell(f"{line} --new-rows --split B={share},A={100 - share} --json")
        monitor.update(values, arms, split={"A": 100 - share, "B": share})
    record, expected = json.loads(result.stdout), monitor.comparisons["B"]
    assert (record["low"], record["high"]) == pytest.approx((expected.low, expected.high))
    assert "10% for 'B'" in result.stderr


@pytest.mark.parametrize("flags", [f"--column x {RANGE}", "--column x --q 0.5", f"--paired x zero {RANGE}", BY])
@pytest.mark.parametrize("source", ["data.csv --require-below 9", ""])
def test_rows_of_the_same_few_users_are_refused(shell, flags, source):
    users = np.random.default_rng(1).integers(300, size=3000)
    line = f"watch {source} {flags} --state state.json"
    shell.csv(user_id=users, x=X[users], cycle=X[users], zero=0 * users, arm=ARM[:3000])
    assert "'user_id' repeat" in shell.error(line, Path("data.csv").read_text())
    assert tb.load("state.json").n == 0
    shell(f"{line} --independent", 0, Path("data.csv").read_text())


def test_identifiers_that_repeat_among_unlike_rows_do_no_harm(shell):
    shell.csv(user_id=np.arange(6000) % 300, x=X)
    assert shell.json(f"watch data.csv --column x {RANGE}")["n"] == 6000


@pytest.mark.parametrize("piped", [False, True])
def test_a_tools_output_is_not_pooled(shell, piped):
    files = {
        tool_files.harness("model", "quiz", {"strict": [0, 1, 0], "loose": [1, 1, 0]}): "exact_match",
        tool_files.hyperfine("times.json", {"a": [1.0, 1.1], "b": [5.0, 5.1]}): "mean",
    }
    for name, column in files.items():
        message = shell.error(f"watch {'' if piped else name} --column {column} --q 0.5", Path(name).read_text())
        assert "must not be pooled" in message


def test_an_assumption_is_not_fitted_on_several_benchmarks(shell):
    tool_files.hyperfine("times.json", {"a": tool_files.noisy(1, 200), "b": tool_files.noisy(5, 200)})
    assert "must not be pooled" in shell.error("watch --tail-from times.json", "1\n")


def test_a_log_that_only_names_documents_is_a_stream(shell):
    text = "".join(json.dumps({"doc_id": place, "x": x}) + "\n" for place, x in enumerate(X[:50]))
    assert shell.json(f"watch --column x {RANGE}", stdin=text)["n"] == 50
