import json

import pytest
from typer.testing import CliRunner

import tailbound as tb
from tailbound.cli.app import app

HEAVY = tb.SubWeibull(gamma=0.5, sigma=12)


def run(line, code=0):
    result = CliRunner().invoke(app, line.split())
    assert result.exit_code == code, result.output
    return result.output


@pytest.mark.parametrize(("quantity", "build"), [("sum", tb.sum_of), ("mean", tb.mean_of), ("max", tb.max_of)])
def test_json_agrees_with_the_library(quantity, build):
    record = json.loads(run(f"bound {quantity} {HEAVY.flags} --n 1e3 --confidence 99 --side upper --json"))
    assert record["radius"] == build(HEAVY, 1000).radius(0.01, "upper")
    assert record["radii"]["attia-koren"] == build(HEAVY, 1000, "attia-koren").radius(0.01, "upper")
    assert (record["delta"], record["side"], record["n"]) == (0.01, "upper", 1000)


def test_the_table_lists_every_method_that_applies_and_marks_the_best():
    lines = run("bound mean --low 0 --high 1 --n 1000").splitlines()
    rows = {line.split()[0]: line.split()[1:] for line in lines[3 : lines.index("", 2)]}
    assert set(rows) == set(tb.mean_of(tb.Bounded(0, 1), 1000).radii())
    assert rows["hoeffding"][0] == "0.04295"
    assert [name for name, cells in rows.items() if cells[-1] == "best"] == ["bentkus"]
    assert "hoeffding" not in run(f"bound sum {HEAVY.flags} --n 1000")


def test_an_estimated_tail_is_not_called_a_guarantee():
    for start in ("bound sum", "reduce"):
        assert "estimated, not guaranteed" in run(f"{start} {HEAVY.as_estimate().flags} --n 10")


def test_reduce_prints_both_bounds_and_the_floor():
    text = run("reduce --tail subweibull:gamma=2,sigma=1 --n 1000")
    assert all(number in text for number in ("3.403", "13.45", "below 3.251"))


def test_reduce_leaves_out_what_the_assumption_does_not_give():
    record = json.loads(run("reduce --tail finitevariance:variance=1 --n 5 --json"))
    assert record["noise_bound"] == pytest.approx(10)
    assert record["published"] is record["floor"] is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bound sum --n 10", "needs a stated assumption"),
        ("bound sum --low 0 --high 1 --n 2.5", "--n must be a whole number"),
        ("reduce --tail fit --n 10", "needs a stated assumption"),
        ("reduce --low 0 --high 1 --n 10 --delta 95", "--delta must be a probability"),
    ],
)
def test_bad_input_exits_with_one_message(line, message):
    assert message in run(line, code=2)


def test_a_sure_bound_of_1_prints_as_1():
    output = run("bound max --low 0 --high 1 --n 30")
    assert "1.001" not in output
    assert "no more than the sure bound of 1." in output
