from pathlib import Path

import numpy as np
import pytest

import tailbound as tb

FLAGS = "--low 0 --tail subweibull:gamma=1,sigma=3"
TAIL = tb.SubWeibull(gamma=1, sigma=3).within(low=0)
RNG = np.random.default_rng(1)
A, B, C = RNG.exponential([[1], [1.5], [1]], size=(3, 2000))
DRIFT = np.repeat(RNG.exponential(size=100), 20)


@pytest.fixture(autouse=True)
def files(shell):
    shell.csv("two.csv", g=["A", "B"] * 2000, x=np.column_stack([A, B]).ravel())
    shell.csv("three.csv", g=["A", "B", "C"] * 2000, x=np.column_stack([A, B, C]).ravel())
    shell.csv("wide.csv", id=range(2000), a=A, b=B, c=C)


def test_two_groups_give_the_librarys_comparison(shell):
    assert shell.numbers(shell.json(f"compare two.csv --by g {FLAGS}")) == shell.numbers(
        tb.compare(A, B, TAIL).to_dict()
    )
    assert shell.json(f"compare two.csv --by g --baseline b {FLAGS}")["verdict"] == "lower"
    assert "lower for A than for B" in shell(f"compare two.csv --by g --baseline B {FLAGS}").stdout


def test_each_variant_meets_the_baseline_with_its_share_of_delta(shell):
    expected = {
        label: shell.numbers(tb.compare(A, values, TAIL, 0.025).to_dict()) for label, values in (("B", B), ("C", C))
    }
    groups = shell.json(f"compare three.csv --by g {FLAGS}")["groups"]
    assert {label: shell.numbers(record) for label, record in groups.items()} == expected
    first, second, *_ = shell(f"compare three.csv --by g {FLAGS}").stdout.splitlines()
    assert "higher for B than for A" in first
    assert second.startswith("Not enough data to tell")


def test_a_variant_with_one_row_gets_a_wide_interval(shell):
    shell.csv(g=["A"] * 100 + ["B"], x=[*RNG.integers(2, size=100), 1])
    record = shell.json("compare data.csv --by g --low 0 --high 1")
    assert (record["n_b"], record["verdict"]) == (1, "undecided")


@pytest.mark.parametrize(
    ("gate", "code"), [("above 10%", 0), ("below 10%", 1), ("above 50%", 3), ("above 0.1", 0), ("above 10", 1)]
)
def test_a_gate_tests_variant_minus_baseline(shell, gate, code):
    shell(f"compare two.csv --by g {FLAGS} --require-{gate}", code)


@pytest.mark.parametrize("spec", [None, "subweibull:gamma=1,sigma=2"])
def test_pairs_give_the_librarys_comparison(shell, spec):
    expected = tb.compare(A, B, TAIL, paired=True, difference_tail=spec and tb.parse_tail(spec))
    flag = f"--difference-tail {spec}" if spec else ""
    assert shell.numbers(shell.json(f"compare wide.csv --paired a b {FLAGS} {flag}")) == shell.numbers(
        expected.to_dict()
    )


def test_pairs_by_group_and_with_a_missing_half(shell):
    shell.csv(g=["p", "q"] * 1000, a=A, b=["", *B[1:]])
    groups = shell.json(f"compare data.csv --paired a b --by g --omit-missing {FLAGS}")["groups"]
    expected = tb.compare(A[2::2], B[2::2], TAIL, 0.025, paired=True)
    assert (groups["p"]["low"], groups["p"]["omitted"], groups["q"]["n_a"]) == (expected.low, 1, 1000)


def test_drift_that_pairs_share_voids_only_the_relative_change(shell):
    shell.csv(a=A + DRIFT, b=B + DRIFT, c=C + 3 * DRIFT)
    record = shell.json(f"compare data.csv --paired a b {FLAGS}")
    assert (record["verdict"], record["relative"]["low"]) == ("higher", None)
    shell.csv("added.csv", a=A + 5 * DRIFT, b=B + 5 * DRIFT + 5)
    assert "alike" in shell.error("compare added.csv --paired a b --low 0 --high 99 --require-above 1%")
    assert "'c - a' are alike" in shell.error(f"compare data.csv --paired a c {FLAGS}")
    assert shell.json(f"select data.csv --column a --column b --goal min {FLAGS}")["best"] == "a"
    assert "'c' minus 'a' are alike" in shell.error(f"select data.csv --goal min {FLAGS}")


def test_revenue_per_user(shell):
    shell.csv(
        user=np.arange(4000) // 4 * 2 + np.arange(4000) % 2, g=["A", "B"] * 2000, x=np.column_stack([A, B]).ravel()
    )
    record = shell.json(f"compare data.csv --by g --unit user --per-unit sum {FLAGS}")
    assert (record["n_a"], record["estimate"]) == (1000, pytest.approx(2 * (B.mean() - A.mean())))


@pytest.mark.parametrize("goal", ["min", "max"])
def test_select_gives_the_librarys_choice_and_leaves_out_row_numbers(shell, goal):
    expected = tb.select_model(np.column_stack([A, B, C]), TAIL, goal=goal, names=list("abc"))
    record = shell.json(f"select wide.csv --goal {goal} {FLAGS}")
    assert (record["best"], record["contenders"]) == (expected.best, list(expected.contenders))
    assert record["excess_risk"] == pytest.approx(expected.excess_risk)
    result = shell(f"select wide.csv --goal {goal} {FLAGS}")
    assert "'id'" in result.stderr
    assert result.stdout.splitlines()[3].split()[::2] == [expected.best, "chosen"]


def test_bandit_replays_the_groups_with_a_seed(shell):
    expected = tb.simulate_bandit({"A": A, "B": B}, TAIL, 2000, runs=3, goal="min", rng=5)
    line = f"bandit two.csv --by g --goal min --horizon 2000 --runs 3 --seed 5 {FLAGS}"
    assert shell.json(line) == expected.to_dict() | {"results": [expected.to_dict()]}
    assert f"{expected.pulls['A'] / 2000:.1%}" in shell(line).stdout


def test_bandit_takes_a_cap_from_earlier_data(shell):
    shell.csv("earlier.csv", x=np.arange(1, 11))
    shell.csv("arms.csv", g=["A", "B"] * 50, x=[1, 2, 3, 40] * 25)
    record = shell.json("bandit arms.csv --by g --goal max --horizon 100 --low 0 --cap p50 --tail-from earlier.csv")
    assert record["means"] == {"A": 2, "B": 3.5}


def test_fit_prints_the_flags_that_tail_fit_uses(shell):
    flags = shell("fit wide.csv --column a --low 0").stdout.partition("Flags: ")[2]
    assert shell.json(f"mean wide.csv --column a {flags}") == shell.json("mean wide.csv --column a --low 0 --tail fit")


def test_fit_by_group_and_against_a_stated_assumption(shell):
    assert shell.json("fit two.csv --by g")["groups"]["B"] == tb.tail_report(B).to_dict()
    assert shell.json(f"fit wide.csv --column a {FLAGS}")["tail"] == TAIL.to_dict()


def test_plan(shell):
    assert shell.json("plan --low 0 --high 1 --margin 0.02 --method hoeffding")["n"] == 4612
    assert f"{tb.sample_size(TAIL, 0.1, sd=1):,}" in shell(f"plan {FLAGS} --margin 0.1 --sd 1").stdout


@pytest.mark.parametrize(
    "line",
    [
        "compare two.csv --by g",
        "compare wide.csv --paired a b",
        "select wide.csv --goal min",
        "bandit two.csv --by g --goal min --horizon 100 --runs 1",
    ],
)
def test_every_decision_gives_ceilings_or_asks_for_an_assumption_and_marks_a_fitted_one(shell, line):
    if line.startswith("compare"):
        assert shell.json(line)["ceilings"]["holds_up_to"] >= 100
    else:
        assert "estimated=true" in shell.error(line)
    assert "estimated, not guaranteed" in shell(f"{line} --tail fit").stdout
    assert shell.json(f"{line} --tail-from {line.split()[1]}")["guaranteed"] is False


@pytest.mark.parametrize(
    "line",
    [
        "mean two.csv",
        "mean three.csv --by g",
        "compare two.csv --by g",
        "compare three.csv --by g",
        "watch wide.csv --column a",
        "select wide.csv --goal min",
        "bandit two.csv --by g --goal min --horizon 100 --runs 2",
        "fit two.csv",
        "fit two.csv --by g",
    ],
)
def test_plot(shell, line):
    shell(f"{line} {FLAGS} --plot picture.svg")
    assert "<svg" in Path("picture.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare two.csv", "Say what to compare"),
        ("compare two.csv --by g --baseline Z", "no group 'Z'"),
        ("compare one.csv --by g", "needs two"),
        ("compare named.csv --by g --column x", "--baseline"),
        ("compare named.csv --by g --baseline old --unit user --per-unit sum", "more than one group"),
        ("compare wide.csv --paired a a", "twice"),
        ("compare wide.csv --paired a b --column c", "does not go with --column"),
        ("compare two.csv --by g --difference-tail subgaussian:sigma=1", "--pair-on"),
        ("select wide.csv", "--goal"),
        ("select two.csv --goal min", "two or more models"),
        ("select wide.csv --goal min --column a", "two or more models"),
        ("bandit one.csv --by g --goal min", "two arms"),
        ("plan --margin 0", "margin"),
    ],
)
def test_bad_input(shell, line, message):
    shell.csv("one.csv", g=["A"], x=[1])
    shell.csv("named.csv", g=["old", "new"], user=["u", "u"], x=[1, 2])
    assert message in shell.error(f"{line} {FLAGS}")


def test_a_plan_refuses_a_history_with_several_rows_for_each_user(shell):
    user = np.arange(len(A)) % 200
    shell.csv(user=user, x=A[user])
    line = "plan --from data.csv --column x --effect 10% --low 0 --high 100"
    assert "--unit user --per-unit sum" in shell.error(line)
    shell(f"{line} --independent")


def test_a_plan_for_a_margin_reads_nothing(shell):
    assert "does not go with --unit" in shell.error("plan --margin 0.1 --low 0 --high 1 --unit user")
