import math
import re

import numpy as np
import pytest

import tailbound as tb
from tailbound.learning.scores import as_scores
from tailbound.reports.readouts import readout_document
from tailbound.reports.terminal import text_lines

RANGE = tb.Bounded(0, 200)


def lines_of(table, metrics, **design):
    return repr(tb.analyze(table, metrics, by="arm", baseline="A", **design)).splitlines()


def row_of(lines, name):
    (row,) = (line for line in lines if line.startswith(f"{name}  "))
    return re.split(r"\s{2,}", row)


def test_the_answer_comes_first_and_then_a_row_with_values_change_gate_and_basis(users):
    metrics = {"revenue": tb.Mean("usd", RANGE, require_above="0%"), "time": tb.Mean("ms", tb.Fitted())}
    readout = tb.analyze(users, metrics, by="arm", baseline="A")
    lines, result = repr(readout).splitlines(), readout.get("revenue")
    assert lines[0].startswith(f"revenue is {100 * result.relative.estimate:.1f}% higher for B than for A")
    assert lines[1] == "Gate passed (required: revenue above 0%)."
    _, a, b, _, interval, gate, basis = row_of(lines, "revenue")
    assert (float(a), float(b)) == pytest.approx((result.estimate_a, result.estimate_b), abs=0.005)
    low, high = map(float, interval.replace("%", "").split(" to "))
    assert low <= 100 * result.relative.low < low + 0.1
    assert high - 0.1 < 100 * result.relative.high <= high
    assert (gate, basis, row_of(lines, "time")[-1]) == ("passed: above 0%", "guaranteed", "estimated tail")
    assert any("every value lies between 0 and 200" in line for line in lines)


def test_a_fall_is_worded_with_its_own_limits(users):
    readout = tb.analyze(users, tb.Mean("usd", RANGE), by="arm", baseline="B")
    found = re.match(r"The mean of 'usd' is (\S+)% lower for A than for B \((\S+)% to (\S+)%\)", repr(readout))
    size, least, most = map(float, found.groups())
    change = readout.get().relative
    assert least <= -100 * change.high < size < -100 * change.low <= most


def test_undecided_does_not_read_as_no_effect(users):
    answer = lines_of(users, tb.Mean("ms", RANGE))[0]
    assert re.match(r"Not enough data to tell .*: the change is between -[\d.]+% and \+[\d.]+%", answer)


def test_only_a_stated_split_allows_the_causal_wording(users):
    record = tb.analyze(users, tb.Mean("usd", RANGE), by="arm", baseline="A").to_dict()
    split = {"counts": {"A": 2010, "B": 1990}, "shares": {"A": 0.5, "B": 0.5}, "p_value": 0.7412}
    assert "raises" not in readout_document(record).answer[0]
    document = readout_document(record | {"split": split})
    assert document.answer[0].startswith("B raises the mean of 'usd' by")
    incomplete = record | {"split": split, "results": [record["results"][0] | {"omitted": 3}]}
    assert "raises" not in readout_document(incomplete).answer[0]
    assert "2,010 rows in A and 1,990 in B (50:50 split, p = 0.74)." in "".join(text_lines(document))


@pytest.mark.parametrize(("limit", "state"), [("-10%", "failed"), ("0%", "undecided")])
def test_a_gate_that_holds_things_up_comes_before_good_news(users, limit, state):
    metrics = {"revenue": tb.Mean("usd", RANGE, require_above="0%"), "time": tb.Mean("ms", RANGE, require_below=limit)}
    assert lines_of(users, metrics)[0] == f"Gates: 1 {state} (time), 1 passed."


def test_one_failed_gate_among_many_groups_is_named():
    table = {"site": np.arange(50).repeat(20), "down": np.arange(1000) >= 980}
    first, second, *_ = repr(tb.analyze(table, tb.Quantile("down", 0.5, require_below=0.5), by="site")).splitlines()
    assert first == "Gates: 1 failed, 49 passed."
    assert second.endswith("for 49.")


def test_an_open_gate_in_a_segment_is_named(users):
    table = users | {"size": np.where(np.arange(4000) % 200, "most", "few")}
    metric = tb.Mean("usd > 10", tb.Bounded(0, 1), require_above=-0.05)
    assert "1 undecided (usd > 10 in few)" in lines_of(table, metric, segment="size")[0]


def test_a_gate_on_a_difference_is_shown_in_its_own_units(users):
    lines = lines_of(users, tb.Quantile("ms", 0.5, require_below=40))
    assert lines[1] == "Gate passed (required: a difference below 40)."
    assert "%" not in "".join(row_of(lines, lines[4].split("  ")[0]))


def test_rows_left_out_and_the_caveat_are_never_among_the_details(users):
    table = users | {"usd": np.where(np.arange(4000) < 7, np.nan, users["usd"])}
    text = "\n".join(lines_of(table, tb.Mean("usd", tb.Fitted(low=0), nan_policy="omit")))
    assert re.search(r"Left out.* 7 ", text)
    assert "estimated, not guaranteed" in text.splitlines()[0]


def test_an_unknown_ceiling_gives_a_row_for_each_that_matters(users):
    a, b = (users["usd"][users["arm"] == arm] for arm in "AB")
    result = tb.compare(a, b, tb.Bounded(0, math.inf))
    (grid,) = result.to_document().body
    *_, last_shown, first_lost = grid.rows
    assert float(last_shown[0].replace(",", "")) == result.ceilings.holds_up_to
    assert (last_shown[-1], first_lost[-1]) == ("b is higher", "not enough data to tell")
    low, high = map(float, last_shown[1].split(" to "))
    under = result.ceilings.at(result.ceilings.holds_up_to)
    assert 0 < low <= under.low < under.high <= high


def test_a_mean_with_no_ceiling_says_what_it_depends_on_and_how_to_settle_it(users):
    document = tb.analyze(users, tb.Mean("usd")).to_document()
    assert document.answer[0].startswith(f"In the data, the mean of 'usd' is {users['usd'].mean():.1f}")
    assert "confidence" not in document.answer[0]
    assert document.advice[0].endswith("use tail=Bounded(0, math.inf).")
    assert not any("negative" in line for line in tb.analyze(users, tb.Mean("usd - 5")).to_document().advice)


def test_a_row_with_no_ceiling_names_the_one_that_its_limits_need(users):
    floor = tb.Bounded(0, math.inf)
    readout = tb.analyze(users, {"usd": tb.Mean("usd", floor), "ms": tb.Mean("ms", floor)}, by="arm", baseline="A")
    lines, ceilings = repr(readout).splitlines(), readout.get("usd").ceilings
    condition = f"if no value can exceed {ceilings.holds_up_to:,g}"
    *_, interval, basis = row_of(lines, "usd")
    low, high = map(float, interval.replace("%", "").split(" to "))
    under = ceilings.at(ceilings.holds_up_to).relative
    assert low <= 100 * under.low < 100 * under.high <= high
    assert basis == condition
    assert condition in lines[0]


def test_a_gate_that_a_floor_decides_needs_no_ceiling(users):
    readout = tb.analyze(users, tb.Mean("usd", tb.Bounded(0, math.inf), require_above=5))
    assert row_of(repr(readout).splitlines(), "usd")[-2:] == ["passed: above 5", "guaranteed"]
    assert not readout.to_document().advice


def test_a_fitted_verdict_says_which_ceiling_it_would_survive(users):
    readout = tb.analyze(users, tb.Mean("usd", tb.Fitted(low=0)), by="arm", baseline="A")
    assert f"B is higher if no value can exceed {readout.get().ceilings.holds_up_to:,g};" in repr(readout)


def test_a_cap_is_in_the_basis_and_what_it_cut_is_told(users):
    lines = lines_of(users, tb.Mean("usd", tb.Capped(40, low=0)))
    above = [np.sum((users["usd"] > 40) & (users["arm"] == arm)) for arm in "AB"]
    assert row_of(lines, "usd")[-1] == "guaranteed, capped at 40"
    assert re.search(rf"cut {above[0]} values in A \(.*\) and {above[1]} values in B", "\n".join(lines))


def test_only_a_segment_whose_effect_differs_is_singled_out(users):
    bonus = np.where((users["arm"] == "B") & (users["site"] == "north"), 30, 0)
    same, different = (
        "\n".join(lines_of(users | {"x": x}, tb.Mean("x", RANGE), explore=["site"]))
        for x in (users["usd"], users["ms"] + bonus)
    )
    assert "Explored by site" in same
    assert "differs from that in the other rows for x" not in same
    assert "differs from that in the other rows for x where site is north" in different


def test_a_leaderboard_gives_each_stratums_means_and_weight():
    scores = {"small": [0, 1, 1, 1] * 50, "large": [1, 1, 0, 1] * 50}
    tasks = np.array(["easy", "hard"] * 100)
    table = as_scores(scores, "scores", 2, None, "raise").in_strata(tasks)
    document = tb.select_model(table, tb.Bounded(0, 1), independent=True).to_document()
    assert document.body[0].header[:3] == ["model", "easy", "hard"]
    assert document.body[0].rows[0][:3] == ["small", "0.500", "1.000"]
    assert document.details[0].rows == [["easy", "100", "0.5"], ["hard", "100", "0.5"]]
