from pathlib import Path

import numpy as np
import pytest

RANGE = "--low 0 --high 1"
COMMANDS = [
    f"mean data.csv --column x {RANGE}",
    f"mean data.csv --column x --by arm {RANGE}",
    "quantile data.csv --column x --q 0.5",
    f"compare data.csv --column x --by arm {RANGE}",
    f"watch data.csv --column x {RANGE}",
    f"rank data.csv --column x --column y --goal max {RANGE}",
    f"select data.csv --column x --column y --goal max {RANGE}",
    f"bandit data.csv --column x --by arm --goal max --horizon 20 --runs 1 {RANGE}",
    "fit data.csv --column x",
    f"plan --margin 0.1 {RANGE}",
    f"bound mean --n 10 {RANGE}",
    f"reduce --n 10 {RANGE}",
]


@pytest.fixture(autouse=True)
def data(shell):
    rng = np.random.default_rng(0)
    shell.csv(arm=rng.choice(["A", "B"], 400), x=rng.random(400), y=rng.random(400))


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_writes_both_pages_and_lists_its_results(shell, line):
    assert {each["guaranteed"] for each in shell.json(f"{line} --out page.html")["results"]} == {"fit" not in line}
    assert Path("page.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    shell(f"{line} --out page.md --explain")
    assert Path("page.md").read_text(encoding="utf-8").startswith("# ")


def test_explain_only_adds(shell):
    line = f"compare data.csv --column x --column y --by arm {RANGE}"
    brief, whole = shell(line).stdout, shell(f"{line} --explain").stdout
    assert "share of delta" in whole.removeprefix(brief)
    assert whole.startswith(brief)
    assert "share of delta" not in brief


@pytest.mark.parametrize("page", ["page.pdf", "nowhere/page.md"])
def test_a_page_that_cannot_be_written_is_refused_before_any_work(shell, page):
    assert "Cannot write the page" in shell.error(f"mean missing.csv --out {page}")


def test_each_remedy_has_a_line_and_is_spelled_in_flags(shell):
    cause, *remedies = shell.error(f"mean data.csv --column x --unit arm {RANGE}").splitlines()
    assert cause.startswith("Error: ")
    assert len(remedies) > 1
    assert all(line.startswith("  ") and "--per-unit" in line for line in remedies)


def test_advice_gets_a_line_too_but_a_quoted_name_is_never_broken(shell):
    cause, advice = shell.error("mean 'Mr. Error.csv'").splitlines()
    assert cause.endswith("'Mr. Error.csv'.")
    assert advice.startswith("  ")
