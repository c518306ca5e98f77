"""An experiment's daily looks: their shares of δ, the decisions, phases, the file, and the page."""

import datetime
import json
import re

import numpy as np
import pytest

import tailbound as tb

START, DAY = np.datetime64("2026-03-02", "s"), 86_400
RAMP = [{"from": "2026-03-02", "split": {"A": 90, "B": 10}}, {"from": "2026-03-05", "split": {"A": 50, "B": 50}}]
BOUGHT = {"per_unit": "any", "window": "2d", "require_above": "0%"}
REVENUE = {"column": "usd", "low": 0, "cap": 100, "before": "3d"}


def settings(seed=0, users=6000, lift=1.0, ramp=False, metrics=None, **others):
    """Seven days of exposure, of which the first three bring keener users."""
    rng = np.random.default_rng(seed)
    seen = rng.integers(7 * DAY, size=users)
    is_early = seen < 3 * DAY
    in_b = rng.random(users) < np.where(is_early & ramp, 0.1, 0.5)
    buyer = np.arange(users).repeat(rng.poisson(np.where(is_early, 6, 2), users))
    placed = rng.integers(-3 * DAY, 11 * DAY, len(buyer))
    kept = rng.random(len(buyer)) < 0.5 * np.where(in_b[buyer] & (placed >= seen[buyer]), lift, 1)
    arm, country = np.where(in_b, "B", "A"), rng.choice(["DE", "US", ""], users)
    exposures = {"user": np.arange(users), "arm": arm, "country": country, "seen": START + seen}
    orders = {"user": buyer[kept], "usd": rng.exponential(20, kept.sum()), "placed": START + placed[kept]}
    return {
        "starts": "2026-03-02",
        "ends": "2026-03-08",
        **({"phases": RAMP} if ramp else {"split": {"A": 50, "B": 50}}),
        "assignments": {"source": exposures, "unit": "user", "arm": "arm", "time": "seen"},
        "events": {"orders": {"source": orders, "time": "placed"}},
        "metrics": metrics or {"bought": BOUGHT, "revenue": REVENUE},
    } | others


def days(first, last):
    return [datetime.date(2026, 3, day) for day in range(first, last + 1)]


def test_the_levels_of_all_looks_add_up_to_delta():
    experiment = settings(
        metrics={"revenue": REVENUE, "total": {"cap": 9, "window": "2d"}}, explore="country", delta=0.1
    )
    readouts = [tb.report(experiment, as_of=day) for day in days(2, 10)]
    assert [each.delta for each in readouts] == pytest.approx([0.02 / 8] * 8 + [0.08])
    assert sum(each.explored.delta for each in readouts) == pytest.approx(0.1)
    # On the first day only one metric has a result, and it does not get the other's share.
    assert [entry.result.delta for entry in readouts[0]] == pytest.approx([0.02 / 8 / 2])


@pytest.mark.parametrize("design", [{"ramp": True}, {"segment": "country"}], ids=["ramp", "segments"])
def test_the_earlier_days_are_drawn_as_they_were_reported(design):
    gated = {"bought": BOUGHT, "revenue": REVENUE | {"require_above": "-30%", "require_below": "90%"}}
    experiment = settings(lift=1.3, metrics=gated, **design)
    drawn = tb.report(experiment, as_of="2026-03-10").days
    assert list(drawn) == days(2, 10)
    for day in (days(2, 10)[place] for place in (0, 4, 7)):
        reported = [entry for entry in tb.report(experiment, as_of=day) if not entry.segment]
        assert [each.metric for each in drawn[day]] == [each.metric for each in reported]
        for one, other in zip(drawn[day], reported, strict=True):
            assert (one.result.low, one.result.high) == pytest.approx((other.result.low, other.result.high), rel=1e-6)


def test_a_look_uses_nothing_from_after_its_day():
    experiment = settings()
    whole = tb.report(experiment, as_of="2026-03-06").to_dict()["results"]
    for log, time in ((experiment["assignments"], "seen"), (experiment["events"]["orders"], "placed")):
        kept = log["source"][time] < START + 5 * DAY
        log["source"] = {name: cells[kept] for name, cells in log["source"].items()}
    assert tb.report(experiment, as_of="2026-03-06").to_dict()["results"] == whole


def test_the_last_look_is_repeated_and_is_the_default():
    experiment = settings()
    last, *later = (tb.report(experiment, as_of=day).to_dict() for day in ("2026-03-10", "2026-09-01", None))
    assert later == [last, last]
    assert last["experiment"]["decisions"] == {"B": "ended undecided"}


@pytest.mark.parametrize(
    ("lift", "as_of", "decision", "opening"),
    [
        (1.6, "2026-03-10", "passed", "B: all gates passed."),
        (0.4, "2026-03-08", "failed", "B: one gate failed."),
        (1.0, "2026-03-08", "keep running", "B: keep running."),
        (1.6, "2026-03-02", "keep running", "B: keep running."),
        (1.0, "2026-03-10", "ended undecided", "B: ended undecided."),
    ],
)
def test_the_decision_comes_first(lift, as_of, decision, opening):
    readout = tb.report(settings(lift=lift), as_of=as_of)
    assert readout.decisions == {"B": decision}
    assert str(readout).startswith(opening)
    assert ("does not mean that there is no effect" in str(readout)) == (readout.passed is None)
    assert "must not be moved" in readout.to_markdown()


def test_a_gate_whose_window_is_open_holds_up_the_pass():
    metrics = {"revenue": REVENUE | {"require_above": "0%"}, "bought": BOUGHT | {"window": "4d"}}
    readout = tb.report(settings(lift=2, users=20_000, metrics=metrics), as_of="2026-03-04")
    assert ([entry.verdict.name for entry in readout], readout.decisions) == (["PASSED"], {"B": "keep running"})


def test_the_split_is_checked_before_any_window_has_closed():
    readout = tb.report(settings(metrics={"bought": BOUGHT}), as_of="2026-03-02")
    assert (readout.entries, readout.passed) == ([], None)
    assert re.search(r"Users: \d+ in A, \d+ in B", readout.to_html())
    with pytest.raises(tb.AssumptionViolated, match="mismatch"):
        tb.report(settings(metrics={"bought": BOUGHT}, split={"A": 70, "B": 30}), as_of="2026-03-02")


def test_a_false_alarm_on_one_day_does_not_refuse_the_later_pages():
    experiment = settings()
    log = experiment["assignments"]["source"]
    log["arm"][np.flatnonzero((log["seen"] < START + DAY) & (log["arm"] == "B"))[:60]] = "A"
    with pytest.raises(tb.AssumptionViolated, match="mismatch"):
        tb.report(experiment, as_of="2026-03-02")
    assert tb.report(experiment, as_of="2026-03-10").days[datetime.date(2026, 3, 2)]


def test_too_few_units_for_a_fit_hold_up_only_that_metric():
    metrics = {"revenue": REVENUE, "fitted": {"column": "usd", "low": 0, "tail": "fit", "require_above": 0}}
    readout = tb.report(settings(users=150, metrics=metrics), as_of="2026-03-02")
    assert ([each.metric for each in readout], [each.metric for each in readout.gaps]) == (["revenue"], ["fitted"])


def test_phases_remove_the_bias_of_a_ramp():
    experiment = settings(users=20_000, ramp=True)
    units = tb.read_experiment(experiment).units(as_of="2026-03-10").to_pandas()
    assert units.groupby("arm").bought.mean().pct_change()["B"] < -0.15
    assert tb.report(experiment, as_of="2026-03-10").get("bought").verdict == "undecided"
    experiment.pop("phases")
    with pytest.raises(tb.AssumptionViolated, match="split") as refusal:
        tb.report(experiment | {"split": {"A": 67, "B": 33}}, as_of="2026-03-10")
    assert [remedy.options for remedy in refusal.value.remedies] == [{"phases": ...}]


def test_the_remedy_for_a_ratio_over_phases_works():
    basket = {"numerator": "usd", "low": 0, "cap": 200, "denominator_tail": "bounded:low=0,high=20", "window": "2d"}
    experiment = settings(ramp=True, metrics={"basket": basket})
    with pytest.raises(tb.TailboundError, match="only means") as refusal:
        tb.report(experiment)
    experiment.pop("phases")
    assert tb.report(experiment | refusal.value.remedies[0].options).get().estimate_a == pytest.approx(20, rel=0.15)


def test_explored_segments_change_no_result():
    plain, explored = (tb.report(settings(lift=1.2, **more)).to_dict() for more in ({}, {"explore": ["country"]}))
    assert (explored["results"], explored["gate"]) == (plain["results"], plain["gate"])
    assert {each["segment"] for each in explored["explored"]["results"]} == {"DE", "US", "(none)"}


def test_a_ratio_of_two_logs_and_a_quantile():
    metrics = {
        "per visit": {"events": "orders", "denominator_events": "visits", "tail": "fit"},
        "p90": {"events": "orders", "column": "usd", "q": 0.9},
    }
    experiment = settings(metrics=metrics)
    experiment["events"]["visits"] = {"source": experiment["assignments"]["source"], "time": "seen"}
    readout, units = tb.report(experiment), tb.read_experiment(experiment).units().to_pandas().query("arm == 'A'")
    assert readout.get("per visit").estimate_a == pytest.approx(units["per visit"].mean())
    assert readout.get("p90").estimate_a == pytest.approx(np.quantile(units.p90, 0.9, method="inverted_cdf"))


def test_one_table_is_the_export_for_the_day_of_the_look():
    table = {"arm": np.random.default_rng(0).choice(["A", "B"], 400), "won": [0, 1] * 200}
    experiment = {"source": table, "by": "arm", "baseline": "A", "split": {"A": 1, "B": 1}}
    experiment["metrics"] = {"won": {"column": "won", "low": 0, "high": 1, "require_above": 0}}
    assert tb.report(experiment).delta == 0.05
    experiment |= {"starts": "2026-03-02", "ends": "2026-03-06"}
    early, last = tb.report(experiment, as_of="2026-03-03"), tb.report(experiment)
    assert (early.get().delta, last.get().delta) == pytest.approx((0.01 / 4, 0.04))
    assert (early.decisions, last.decisions) == ({"B": "keep running"}, {"B": "ended undecided"})
    assert "Day by day" not in last.to_html()


def test_the_page_draws_every_day_and_keeps_labels_as_text():
    readout = tb.report(settings(metrics={"<i>bought</i>": BOUGHT}, title="<script>"))
    page = readout.to_html()
    assert re.findall(r"<title>Day (\d+)", page) == [str(day) for day in range(3, 10)]
    assert not re.search("<script|<i>", page)
    assert not re.search(r"<svg|!\[", readout.to_markdown())
    json.dumps(readout.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("change", "as_of", "message"),
    [
        ({}, "2026-03-01", "before the experiment starts"),
        ({}, "2026-03-05 12:00", "no time of day"),
        ({"ends": "2026-03-01"}, None, "before it starts"),
        ({"ends": "2036-03-01"}, None, "the limit is 400"),
        ({"ends": None}, None, "fixed beforehand"),
        ({"split": None}, None, "one split or phases"),
        ({"split": None, "phases": RAMP[1:]}, None, "first phase must begin"),
        ({"split": None, "phases": RAMP[::-1]}, None, "must begin after"),
        ({"scheduler": "localhost:1"}, None, "only the command line"),
        ({"where": "usd > 0"}, None, "its own section"),
        ({"metrics": {"arm": BOUGHT}}, None, "Rename the metric"),
        ({"metrics": {"m": {"window": 7}}}, None, 'such as "7d"'),
        ({"metrics": {"m": {"windw": "7d"}}}, None, "Is it 'window'"),
        ({"metrics": {"m": {"events": "order"}}}, None, "orders"),
        ({"metrics": {"m": {"cap": "p99"}}}, None, "needs a history"),
        ({"metrics": {"m": {"covariate": "usd"}}}, None, "before='28d'"),
    ],
)
def test_bad_settings_are_named(change, as_of, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.report(settings(users=100) | change, as_of=as_of)


@pytest.mark.parametrize(
    ("section", "metric"),
    [
        ({"successes": "won", "trials": "tries"}, tb.Rate("won", "tries")),
        ({"column": "tries", "shift": True}, tb.Shift("tries")),
        ({"column": "tries", "low": 0, "cap": 25}, tb.Mean("tries", tb.Capped(25, low=0))),
        (
            {"column": "tries", "q": 0.5, "row_weight": "won", "size_tail": "bounded:low=0,high=30"},
            tb.Quantile("tries", 0.5, row_weight="won", size_tail=tb.Bounded(0, 30)),
        ),
    ],
)
def test_a_section_is_the_metric_of_python(section, metric):
    rng = np.random.default_rng(0)
    tries = rng.integers(10, 30, 400)
    table = {"arm": rng.choice(["A", "B"], 400), "tries": tries, "won": rng.binomial(tries, 0.3)}
    found = tb.report({"by": "arm", "baseline": "A", "metrics": {"m": section}}, table)
    assert found.to_dict() == tb.analyze(table, {"m": metric}, by="arm", baseline="A").to_dict()


@pytest.mark.parametrize("key", ["explore", "segment"])
def test_a_segment_whose_windows_are_all_open_is_a_gap(key):
    basket = {"numerator": "usd", "low": 0, "cap": 200, "denominator_tail": "bounded:low=0,high=20"}
    kinds = {"bought": BOUGHT, "revenue": REVENUE, "basket": basket, "p90": {"column": "usd", "q": 0.9}}
    experiment = settings(metrics={name: each | {"window": "2d"} for name, each in kinds.items()}, **{key: "country"})
    log = experiment["assignments"]["source"]
    log["country"] = np.where(log["seen"] > START + 4 * DAY, "FR", "DE")
    record = tb.report(experiment, as_of="2026-03-06").to_dict()
    gaps = (record["explored"] or record)["gaps"]
    assert [(gap["metric"], gap["segment"]) for gap in gaps] == [(name, "FR") for name in kinds]


def test_a_gate_with_no_ceiling_is_not_told_to_keep_running():
    readout = tb.report(settings(metrics={"usd": {"column": "usd", "low": 0, "require_above": 0}}), as_of="2026-03-05")
    assert readout.decisions == {"B": "needs a ceiling"}
    assert "too early" not in readout.to_html()


def test_a_result_with_no_ceiling_is_stated_at_the_experiments_confidence():
    text = str(tb.report(settings(metrics={"usd": {"column": "usd", "low": 0}}), as_of="2026-03-05"))
    assert set(re.findall(r"([\d.]+)% confidence", text)) == {"95"}


def test_a_bad_column_to_explore_is_named_as_the_user_wrote_it():
    with pytest.raises(tb.TailboundError, match="over 10,000 groups by 'arm', 'user', which") as refusal:
        tb.report(settings(users=10_500, explore="user"))
    assert "coalesce" not in str(refusal.value)
    with pytest.raises(tb.TailboundError, match=r"no column 'contry'\."):
        tb.report(settings(explore="contry"))
