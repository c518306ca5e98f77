"""Designs that would give a wrong answer, each through Python and the command."""

import numpy as np
import pandas as pd
import pytest

import tailbound as tb
from tests import designs

SHARE, UNIT = tb.Bounded(0, 1), "--low 0 --high 1"
GROUPS = {"by": "variant", "baseline": "A"}
EVEN, AB = GROUPS | {"split": {"A": 50, "B": 50}}, "--by variant --split A=50,B=50"


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def refused(shell):
    """Both interfaces must refuse the table with a message that matches. The table stays in data.csv."""

    def check(table, metric, design, line, message, **reading):
        pd.DataFrame(table).to_csv("data.csv", index=False)
        with pytest.raises(tb.TailboundError, match=message):
            tb.analyze(tb.read(table, **reading), metric, **design)
        command, _, flags = line.partition(" ")
        text = shell.error(f"{command} data.csv {flags}")
        assert message in text
        return text

    return check


def test_a_cold_first_run_does_not_move_a_quantile_of_units(shell, rng):
    table = {"session": np.repeat(np.arange(740), 2), "ms": np.tile([200, 100], 740) + rng.normal(0, 10, 1480)}
    shell.csv(**table)
    result = tb.analyze(tb.read(table, unit="session"), tb.Quantile("ms", 0.5)).get()
    record = shell.json("quantile data.csv --column ms --unit session --q 0.5")
    assert (record["low"], record["high"]) == (result.low, result.high)
    assert result.low < 150 < result.high


def test_a_quantile_of_requests_is_not_answered_by_one_of_users(shell, refused):
    table, line = designs.requests(np.random.default_rng(9)), "--by variant --column ms --q 0.95 --unit user_id"
    text = refused(table, tb.Quantile("ms", 0.95), GROUPS, f"compare {line}", "two answers", unit="user_id")
    assert "--per-unit all" in text
    assert "--per-unit one" in text
    shell(f"compare data.csv {line} --require-below 10% --per-unit one")
    shell(f"compare data.csv {line} --require-below 5% --per-unit all --size-tail bounded:low=1,high=300", 1)
    every_row = tb.Quantile("ms", 0.95, per_unit="all", size_tail=tb.Bounded(1, 300), require_below="5%")
    readout = tb.analyze(tb.read(table, unit="user_id"), every_row, **GROUPS)
    assert (readout.passed, readout.guaranteed) == (False, True)


@pytest.mark.parametrize("split", [{"A": 90, "B": 10}, None])
def test_shared_units_are_not_left_out_of_an_uneven_split(shell, refused, rng, split):
    table, metric = designs.two_devices(rng), tb.Mean("usd", tb.Bounded(0, 1000), per_unit="sum")
    line = "--by variant --unit user --per-unit sum --column usd --low 0 --high 1000"
    line += " --split A=90,B=10" if split else ""
    design = GROUPS | {"split": split}
    assert "omit" not in refused(table, metric, design, f"compare {line}", "more than one group", unit="user")
    omit = design | {"shared_units": "omit"}
    refused(table, metric, omit, f"compare {line} --omit-shared-units", "uneven split", unit="user")


@pytest.mark.parametrize("order", [["seen"], ["variant", "usd"], ["user", "usd"]])
def test_shared_units_count_in_their_earliest_arm_in_any_order(shell, rng, order):
    frame = pd.DataFrame(designs.two_devices(rng))
    users = frame.groupby("user").agg(variant=("variant", "first"), usd=("usd", "sum"))
    expected = tb.compare(*(users.usd[users.variant == arm] for arm in "AB"), tb.Bounded(0, 1000))
    frame.sort_values(order).to_csv("data.csv", index=False)
    record = shell.json(
        "compare data.csv --by variant --split A=90,B=10 --unit user --per-unit sum --column usd --low 0 --high 1000 "
        "--shared-units first --time seen"
    )
    assert (record["low"], record["high"], record["n_b"]) == pytest.approx((expected.low, expected.high, expected.n_b))
    assert record["verdict"] == "undecided"


def test_a_unit_that_got_two_arms_at_once_has_no_first():
    table = tb.read({"user": [1, 1, 2], "variant": list("ABB"), "t": [5, 5, 6], "x": [0, 1, 1]}, unit="user")
    with pytest.raises(tb.TailboundError, match="neither came first"):
        tb.analyze(table, tb.Mean("x", SHARE, per_unit="mean"), **GROUPS, shared_units="first", time="t")


def test_a_covariate_that_the_arm_moved_is_refused(refused, rng):
    variant = designs.arms(rng, 30_000)
    orders = rng.poisson(np.where(variant == "B", 0.54, 0.6))
    table = {"variant": variant, "orders": orders, "usd": rng.gamma(2 * orders, 12).round(2)}
    metric = tb.Mean("usd", tb.Fitted(low=0), covariate="orders", require_above="-3%")
    line = f"compare {AB} --column usd --covariate orders --low 0 --tail fit --require-above=-3%"
    refused(table, metric, EVEN, line, "covariate 'orders' differs between the arms")


def test_a_covariate_that_differs_only_in_shape_is_shown_by_a_share(rng):
    variant = designs.arms(rng, 30_000)
    chance = np.where(variant == "B", 0.25, 0.3)
    before = np.where(rng.random(30_000) < chance, rng.exponential(1 / chance), 0)
    table = {"variant": variant, "before": before, "x": rng.random(30_000)}
    with pytest.raises(tb.AssumptionViolated, match=r"its share above \S+ is \d+\.\d\d% in"):
        tb.analyze(table, tb.Mean("x", SHARE, covariate="before"), **EVEN)


@pytest.mark.parametrize(("lost", "is_refused"), [(460, True), (440, False)])
def test_a_sample_ratio_mismatch_is_refused_at_one_in_a_thousand(shell, refused, rng, lost, is_refused):
    variant = rng.permutation(np.repeat(["A", "B"], [9500, 9500 - lost]))
    table, line = {"variant": variant, "stayed": rng.integers(2, size=len(variant))}, f"{AB} --column stayed {UNIT}"
    if is_refused:
        assert "p = 0.0007" in refused(
            table, tb.Mean("stayed", SHARE), EVEN, f"compare {line}", "Sample ratio mismatch"
        )
    else:
        shell.csv(**table)
        text = shell(f"compare data.csv {line}").stdout
        assert "p = 0.0013" in text
        assert "each row got its arm at random" in text


def test_assigned_stores_are_the_units(shell, refused, rng):
    line = f"{AB} --column bought {UNIT}"
    text = refused(designs.stores(rng), tb.Mean("bought", SHARE), EVEN, f"compare {line}", "clustered by 'store'")
    assert "--strata" not in text
    assert shell.json(f"compare data.csv {line} --unit store --per-unit mean")["n_a"] == 30


def test_passages_are_a_sample_or_all_that_matters(shell, refused, rng):
    line = f"--column correct {UNIT}"
    refused(designs.passages(rng), tb.Mean("correct", SHARE), {}, f"mean {line}", "clustered by 'passage'")
    remedies = ("--unit passage --per-unit mean", "--strata passage", "--ignore passage")
    assert [shell.json(f"mean data.csv {line} {remedy}")["n"] for remedy in remedies] == [20, 200, 200]


def test_ignoring_one_column_leaves_the_others_checked(refused, rng):
    table = designs.passages(rng)
    table |= {"book": table["passage"] // 2}
    line = f"mean --column correct {UNIT} --ignore passage"
    refused(table, tb.Mean("correct", SHARE), {"ignore": "passage"}, line, "clustered by 'book'")


def test_a_switchback_is_refused(refused, rng):
    refused(
        designs.switchback(rng), tb.Mean("bought", SHARE), EVEN, f"compare {AB} --column bought {UNIT}", "switchback"
    )


def test_a_ramp_in_a_table_of_users_is_refused_and_read_by_day(shell, refused, rng):
    table, line = designs.ramp_by_user(rng), f"--by variant --column bought {UNIT}"
    design = GROUPS | {"split": {"A": 70, "B": 30}}
    text = refused(table, tb.Mean("bought", SHARE), design, f"compare {line} --split A=70,B=30", "days of 'day'")
    assert "--strata day" in text
    result = tb.analyze(table, tb.Mean("bought", SHARE), **GROUPS, strata="day").get()
    assert (shell.json(f"compare data.csv {line} --strata day")["low"], result.verdict) == (result.low, "undecided")


def test_a_covariate_gives_one_result_in_any_order(shell, rng):
    x = rng.random(120)
    frame = pd.DataFrame({"variant": np.tile(["A", "B"], 60), "x": x, "won": (rng.random(120) < x).astype(int)})
    result = tb.analyze(frame, tb.Mean("won", SHARE, covariate="x"), **EVEN).get()
    frame.sort_values("won").to_csv("data.csv", index=False)
    record = shell.json(f"compare data.csv {AB} --column won --covariate x {UNIT}")
    assert (record["low"], record["high"]) == pytest.approx((result.low, result.high))
