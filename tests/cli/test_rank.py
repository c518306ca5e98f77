from pathlib import Path

import numpy as np
import pytest

import tailbound as tb

FLAGS = "--goal max --low 0 --high 1"
_rng = np.random.default_rng(0)
A = (0.9 * _rng.random(400)).round(4)
B = (A + 0.05 * _rng.random(400)).round(4)
ORDER = _rng.permutation(400)


@pytest.fixture(autouse=True)
def files(shell):
    shell.csv("wide.csv", a=A, b=B)
    shell.csv("a.csv", doc_id=np.arange(400), score=A)
    shell.csv("b.csv", doc_id=ORDER, score=B[ORDER])
    shell.csv("long.csv", model=["a"] * 400 + ["b"] * 400, doc_id=[*range(400), *ORDER], score=[*A, *B[ORDER]])


@pytest.mark.parametrize("source", ["wide.csv", "a.csv b.csv --pair-on doc_id", "long.csv --by model --pair-on doc_id"])
def test_every_layout_gives_the_librarys_answer(shell, source):
    expected, record = tb.rank({"a": A, "b": B}, tb.Bounded(0, 1), goal="max"), shell.json(f"rank {source} {FLAGS}")
    assert record["ranks"] == {"b": [1, 1], "a": [2, 2]}
    assert record["intervals"]["a"]["low"] == pytest.approx(expected.intervals["a"].low)
    assert shell.json(f"select {source} {FLAGS}")["contenders"] == ["b"]


def test_the_table_and_the_plot(shell):
    lines = shell(
        f"rank a.csv b.csv --pair-on doc_id --where 'doc_id < 300' {FLAGS} --plot ranks.svg"
    ).stdout.splitlines()
    assert "'b' has the highest mean score of 2 models on items like these (from 300 items)" in lines[0]
    assert [line.split()[:2] for line in lines[2:5]] == [["rank", "model"], ["1", "b"], ["2", "a"]]
    assert "200 rows for which the condition 'doc_id < 300' is false" in lines[-2]
    assert "rank 2" in Path("ranks.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["rank", "select"])
def test_errors_name_the_flags_that_work(shell, command):
    assert "--pair-on doc_id" in shell.error(f"{command} a.csv b.csv {FLAGS}")
    assert "estimated=true" in shell.error(f"{command} wide.csv --goal max")
    assert "estimated, not guaranteed" in shell(f"{command} wide.csv --goal max --low 0 --tail fit").stdout
    by_subject = np.argsort(B - A > 0.025, kind="stable")
    shell.csv("sorted.csv", a=A[by_subject], b=B[by_subject])
    message = shell.error(f"{command} sorted.csv {FLAGS}")
    assert "--independent" in message
    assert "--strata" in message
    assert shell.json(f"{command} sorted.csv {FLAGS} --independent")["contenders"] == ["b"]


@pytest.mark.parametrize(("name", "part"), [("ranks.md", "| 1 | new |"), ("ranks.html", "<!doctype html>")])
def test_rank_writes_a_page(shell, name, part):
    shell.csv(old=[0] * 50, new=[1] * 50)
    shell(f"rank data.csv --goal max --low 0 --high 1 --out {name}")
    page = Path(name).read_text(encoding="utf-8")
    assert part in page
    assert "Pairs separated: 1 of 1" in page
