"""The `report` and `plan` commands on raw logs."""

from pathlib import Path

import numpy as np
import pytest

EXPERIMENT = """
split = { A = 50, B = 50 }
starts = 2026-03-02
ends = 2026-03-08
assignments = { source = "exposures.csv", unit = "user", arm = "variant", time = "seen" }
events.orders = { source = "orders.csv", time = "placed" }
metrics.bought = { per_unit = "any", window = "3d", require_above = "0%" }
"""


@pytest.fixture(autouse=True)
def logs(shell):
    rng, user = np.random.default_rng(0), np.arange(2800)
    variant, seen = rng.choice(["A", "B"], len(user)), np.datetime64("2026-03-02") + user % 7
    buys = rng.random(len(user)) < np.where(variant == "A", 0.2, 0.3)
    shell.csv("exposures.csv", user=user, variant=variant, seen=seen)
    shell.csv("orders.csv", user=user[buys], placed=(seen + user % 3)[buys])
    Path("test.toml").write_text(EXPERIMENT)


def test_the_first_day_has_a_page_and_the_last_a_decision(shell):
    assert "no plot" in shell("report test.toml --as-of 2026-03-02 --out page.html --plot plot.png", 3).stderr
    assert "B: keep running." in Path("page.html").read_text(encoding="utf-8")
    assert shell.json("report test.toml --out page.html")["experiment"]["decisions"] == {"B": "passed"}
    assert "Day by day" in Path("page.html").read_text(encoding="utf-8")


def test_the_remedies_for_a_stale_export_are_a_flag_and_a_setting(shell):
    Path("test.toml").write_text(EXPERIMENT.replace('window = "3d"', 'window = "9d"'))
    message = shell.error("report test.toml")
    assert "--as-of 2026-03-10" in message
    assert "complete = true" in message
    shell("report test.toml --as-of 2026-03-10", 3)


def test_a_plan_gives_days(shell):
    plan = shell.json("plan test.toml --effect bought=15%")
    assert plan["days"] == -(-plan["total"] // 400)
    assert "no metric 'sold'" in shell.error("plan test.toml --effect sold=15%")
    assert "does not go with --cap" in shell.error("plan test.toml --effect 15% --cap 5")
