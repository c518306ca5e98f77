import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import tailbound as tb

FLAGS = "--low 0 --tail subweibull:gamma=1,sigma=2"
TAIL = tb.SubWeibull(gamma=1, sigma=2).within(low=0)
RNG = np.random.default_rng(0)
X = RNG.exponential(size=3000)
GROUPS = RNG.choice(["v10", "v2", "[bold]$x_1<b>"], size=len(X))
# Each of 300 users has a level of their own, and ten neighbouring rows.
USERS = np.arange(3000) // 10
CLUSTERED = RNG.exponential(size=300)[USERS] + RNG.random(3000) / 10


def limits(record):
    return pytest.approx([record["low"], record["estimate"], record["high"]], rel=1e-9)


def of(result):
    return [result.low, result.estimate, result.high]


def test_forty_zeros_from_a_pipe_give_clopper_pearson(shell):
    record = shell.json("mean --low 0 --high 1", stdin="0\n" * 40)
    assert (record["n"], record["low"], record["high"]) == (40, 0, pytest.approx(1 - 0.025 ** (1 / 40), abs=1e-6))


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        ("--confidence 99.9", {"delta": 0.001}),
        ("--delta 0.2 --side upper", {"delta": 0.2, "side": "upper"}),
        ("--method betting", {"method": "betting"}),
    ],
)
def test_json_is_the_librarys_result(shell, flags, settings):
    shell.csv(x=X)
    record = shell.json(f"mean data.csv {FLAGS} {flags}")
    assert len(record.pop("results")) == 1
    assert (
        record
        == tb.analyze(
            {"x": X},
            tb.Mean("x", TAIL, method=settings.get("method", "best")),
            **{key: settings[key] for key in settings.keys() - {"method"}},
        )
        .get()
        .to_dict()
    )
    assert shell.numbers(record) == shell.numbers(tb.mean_interval(X, TAIL, **settings).to_dict())


def test_text_gives_the_interval_the_rows_and_the_assumption(shell):
    shell.csv(x=X)
    text, result = shell(f"mean data.csv {FLAGS}").stdout, tb.mean_interval(X, TAIL)
    low, high = map(float, re.search(r"between (\S+) and (\S+) ", text).groups())
    assert result.low - 0.001 < low <= result.low < result.high <= high < result.high + 0.001
    assert "3,000 rows" in text
    assert "independent" in text
    assert TAIL.describe() in text


def test_groups_share_delta_and_show_as_typed(shell):
    shell.csv(g=GROUPS, x=X)
    record = shell.json(f"mean data.csv --by g {FLAGS}")
    assert (record["delta"], list(record["groups"])) == (0.05, ["[bold]$x_1<b>", "v2", "v10"])
    for label, group in record["groups"].items():
        assert of(tb.mean_interval(X[label == GROUPS], TAIL, 0.05 / 3)) == limits(group)
    assert "\n[bold]$x_1<b> " in shell(f"mean data.csv --by g {FLAGS}").stdout


def test_a_label_cannot_steer_the_terminal(shell):
    shell.csv(g=["\x1b[2Jx", "y"], x=[0, 1])
    assert r"\x1b[2Jx" in shell("mean data.csv --by g --low 0 --high 1").stdout


@pytest.mark.parametrize("order", [np.sort(X), np.sort(X)[::-1]], ids=["rising", "falling"])
def test_sorted_rows_give_the_same_interval(shell, order):
    shell.csv(x=order)
    assert of(tb.mean_interval(X, TAIL)) == limits(shell.json(f"mean data.csv {FLAGS}"))


@pytest.mark.parametrize(("command", "pooling"), [(f"mean {FLAGS}", "mean"), ("quantile --q 0.5", "one")])
def test_dependent_rows_get_remedies_that_work(shell, command, pooling):
    shell.csv(batch=USERS, x=CLUSTERED)
    assert f"--unit batch --per-unit {pooling}" in shell.error(f"{command} data.csv --column x")
    line = f"{command} data.csv --column x --ignore batch"
    message = shell.error(line)
    assert all(part in message for part in ("--drift", f"--unit COLUMN --per-unit {pooling}", "--independent"))
    block = int(re.search(r"--block (\d+)", message)[1])
    assert "the least that would do" in shell.error(f"{line} --block 2")
    remedies = (f"--unit batch --per-unit {pooling}", f"--block {block}", "--independent")
    assert [shell.json(f"{line} {remedy}")["n"] for remedy in remedies] == [300, 3000 // block, 3000]


def test_dependence_is_judged_within_each_group(shell):
    shell.csv(g=np.arange(3000) // 1500, x=X + np.arange(3000) // 1500)
    assert len(shell.json(f"mean data.csv --by g {FLAGS}")["groups"]) == 2
    shell.csv(g=np.arange(3000) % 2, x=np.where(np.arange(3000) % 2, CLUSTERED, X))
    assert "in the group '1' are alike" in shell.error(f"mean data.csv --by g {FLAGS}")


def test_the_output_says_what_was_pooled_or_left_out(shell):
    shell.csv(user=list("aabcde"), x=[1, 2, "", 4, 5, 6])
    line = "mean data.csv --low 0 --high 9 --omit-missing"
    assert "Units with no row are not counted" in shell(f"{line} --unit user --per-unit sum").stdout
    assert "in no full run: 1 row" in shell(f"{line} --block 2").stdout
    assert "missing value: 1 row" in shell(f"{line} --json").stderr
    assert shell.json(line)["omitted"] == 1


@pytest.mark.parametrize("flags", ["--low 0 --drift", "--low 0 --tail subgaussian:sigma=0.1"], ids=["none", "refuted"])
def test_suggested_flags_can_be_pasted_and_stay_an_estimate(shell, flags):
    shell.csv(x=X)
    suggested = shell.error(f"mean data.csv {flags}").splitlines()[-1].partition("): ")[2]
    record = shell.json(f"mean data.csv {suggested}")
    assert (record["guaranteed"], record["tail"]["low"]) == (False, 0)


@pytest.mark.parametrize("flags", ["--tail fit", "--tail-from data.csv"])
@pytest.mark.parametrize("by", ["", "--by g"])
def test_a_fit_is_never_called_a_guarantee(shell, flags, by):
    shell.csv(g=GROUPS, x=X)
    lines = shell(f"mean data.csv {flags} {by} --require-below 9").stdout.splitlines()
    assert "estimated, not guaranteed" in lines[0]
    assert "estimated, not guaranteed" in lines[-1]
    assert shell.json(f"mean data.csv {flags} {by}")["guaranteed"] is False


def test_each_group_is_fitted_on_its_own_history_or_else_on_all_of_it(shell):
    history = X * np.where(GROUPS == "v2", 30, 3)
    shell.csv(g=GROUPS, x=X)
    shell.csv("grouped.csv", g=GROUPS, x=history)
    shell.csv("plain.csv", x=history)
    for file, values in (("grouped.csv", history[GROUPS == "v2"]), ("plain.csv", history)):
        record = shell.json(f"mean data.csv --by g --low 0 --tail-from {file}")
        assert record["groups"]["v2"]["tail"] == tb.fit_tail(values, low=0).to_dict()


@pytest.mark.parametrize(
    ("gate", "code"),
    [
        ("--require-below 2", 0),
        ("--require-below 0.5", 1),
        ("--require-below 1", 3),
        ("--require-above 0.5", 0),
        ("--require-above 2", 1),
        ("--require-above 1", 3),
        ("--require-above 0.5 --require-below 2", 0),
        ("--require-above 0.5 --require-below 1", 3),
        ("--require-above 0.2 --require-below 0.5", 1),
    ],
)
def test_gates(shell, gate, code):
    shell.csv(x=X)
    assert shell.json(f"mean data.csv {FLAGS} {gate}", code)["n"] == 3000


@pytest.mark.parametrize(("limit", "code"), [(9, 0), (2, 3), (1, 1)])
def test_a_gate_on_groups_needs_all_to_pass_and_one_to_fail(shell, limit, code):
    shell.csv(g=GROUPS, x=np.where(GROUPS == "v2", 2, 1) * X)
    shell(f"mean data.csv --by g {FLAGS} --require-below {limit}", code)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--low 0 --high 1", "data.csv, row 3: 'x' is 7"),
        ("--low 1 --tail fit", "data.csv, row 2: 'x' is 0.2"),
        ("--low 9 --high 1", "above --low"),
        ("--low nan", "--low must be a number"),
        ("--tail subgaussian:sigma=-1", "sigma must be above 0"),
        ("--tail normal", "one of"),
        ("--tail fit", "For 'x'"),
        ("--tail subgaussian:sigma=9 --tail-from data.csv", "Give one of them"),
        ("--delta 95", "--delta must be a probability"),
        ("--confidence 0.95", "percentage"),
        ("--delta 0.05 --confidence 95", "Give one of them"),
        ("--column x --unit x", "--per-unit"),
        ("--column x --by x", "twice"),
        ("--require-below 5%", "only a comparison"),
        ("--require-below soon", "finite number"),
        ("--require-above 2 --require-below 1", "Swap"),
        ("--delimiter ab", "one character"),
        ("--decimal x", "one of '.', ','"),
        ("--encoding klingon", "not known"),
        ("--header-row 9", "row 9"),
        ("--plot nowhere/plot.png", "no folder"),
        ("other.csv", "no file 'other.csv'"),
    ],
)
def test_bad_input_gets_one_message(shell, flags, message):
    shell.csv(x=[0.2, 7.0])
    error = shell.error(f"mean data.csv {flags}")
    assert message in error
    assert all(line.startswith("  ") for line in error.splitlines()[1:])


def test_quantiles_by_group(shell):
    shell.csv(g=GROUPS, x=X)
    for label, group in shell.json("quantile data.csv --by g --q 0.9")["groups"].items():
        assert of(tb.quantile_interval(X[label == GROUPS], 0.9, 0.05 / 3)) == limits(group)


def test_a_quantile_of_blocks_is_still_a_quantile_of_rows(shell):
    shell.csv(x=X)
    record = shell.json("quantile data.csv --q 0.9 --block 10")
    assert record["low"] < stats.expon.ppf(0.9) < record["high"]


def test_too_few_rows_leave_a_quantiles_gate_undecided(shell):
    shell.csv(x=X[:20])
    assert shell.json("quantile data.csv --q 0.99 --require-below 1000", 3)["high"] is None


def test_the_demo_covers_the_mean_of_all_flights_and_its_command_works(shell):
    text, record = shell("demo").stdout, shell.json("demo")
    assert record["low"] < 6.8954 < record["high"]
    assert "CC0" in text
    data = Path(tb.__file__).with_name("cli") / "demo_flights.csv.gz"
    command = re.search(r"tailbound (mean .* --high .*)", text)[1].replace("flights.csv", repr(str(data)))
    assert shell.numbers(shell.json(command)) == shell.numbers(record)
    expected = stats.ttest_1samp(np.loadtxt(data, delimiter=",", skiprows=1, usecols=1), 0).confidence_interval()
    low, high = map(float, re.search(r"Student's t +(\S+) to (\S+)", text).groups())
    assert (low, high) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [("--help", {"numpy", "scipy", "pyarrow"}), ("demo", {"scipy.stats", "pandas", "matplotlib", "dask", "openpyxl"})],
)
def test_slow_imports_wait_until_they_are_needed(arguments, unused):
    line = [sys.executable, "-X", "importtime", "-m", "tailbound", arguments]
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {row.rpartition("|")[2].strip() for row in log.splitlines()}
    assert "typer" in imported
    assert not imported & unused
