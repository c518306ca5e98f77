"""Exports that are rounded, misspelt or incomplete must not turn an effect into zeros or into the covariate."""

import numpy as np
import pandas as pd
import pytest

import tailbound as tb

START, DAY = pd.Timestamp("2026-03-23"), pd.Timedelta("1D")


def logs(start=START, users=1500):
    rng = np.random.default_rng(0)

    def times(first, last, count):
        return start + pd.to_timedelta(rng.integers(first * 86_400_000, last * 86_400_000, count), "ms")

    exposures = pd.DataFrame({"user": range(users), "arm": rng.choice(["A", "B"], users), "seen": times(0, 10, users)})
    return exposures, pd.DataFrame({"user": rng.integers(users + 200, size=6000), "placed": times(-6, 14, 6000)})


def experiment(exposures, orders, *, start=START, unit="user", complete=False):
    events = tb.Events(orders, time="placed", unit="user", complete=complete)
    metrics = {"orders": events.mean(None, tb.Capped(10, low=0), window="3d", before="5d")}
    assignments = tb.Assignments(exposures, unit=unit, arm="arm", time="seen", complete=complete)
    return tb.Experiment(assignments, metrics, split={"A": 1, "B": 1}, starts=start, ends=start + 9 * DAY)


def local_dates(zone):
    return lambda times: times.dt.tz_localize("UTC").dt.tz_convert(zone).dt.normalize()


ROUNDINGS = {
    "seconds": lambda times: times.dt.floor("s"),
    "minutes": lambda times: times.dt.floor("min"),
    "hours": lambda times: times.dt.floor("h"),
    "noons": lambda times: times.dt.floor("D") + DAY / 2,
    "some dates": lambda times: times.dt.floor("D").where(times.index % 3 == 0, times),
    **{zone: local_dates(zone) for zone in ("Asia/Kolkata", "America/New_York", "Europe/Berlin", "Europe/London")},
}


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_an_order_just_after_exposure_stays_out_of_the_covariate(rounding):
    exposures, _ = logs()
    orders = pd.DataFrame({"user": exposures.user, "placed": ROUNDINGS[rounding](exposures.seen + DAY / 1e6)})
    units = experiment(exposures, orders, complete=True).units().to_pydict()
    assert (set(units["orders"]), set(units["orders before"])) == ({1}, {0})


@pytest.mark.parametrize(("assigned", "ordered"), [("{:04d}", "{}"), ("u{:x}", "u{:X}")])
def test_ids_of_which_only_some_match_are_refused(assigned, ordered):
    exposures, orders = logs()
    with pytest.raises(tb.TailboundError, match="spell them differently"):
        experiment(
            exposures.assign(user=exposures.user.map(assigned.format)),
            orders.assign(user=orders.user.map(ordered.format)),
        ).units()


def test_long_ids_that_went_through_floats_are_refused():
    exposures, orders = logs()
    long, rounded = 7 * exposures.user + 2**55, (7 * orders.user + 2**55).astype(float)
    with pytest.raises(tb.TailboundError, match="spell them differently"):
        experiment(exposures.assign(user=long), orders.assign(user=rounded)).units()
    assert len(experiment(exposures.assign(user=long), orders.assign(user=7 * orders.user + 2**55)).units()) == 1500


def test_an_expression_spells_ids_alike():
    exposures, orders = logs()
    padded = experiment(exposures.assign(user=exposures.user.map("{:04d}".format)), orders, unit='"user"::BIGINT')
    assert padded.units()["orders"] == experiment(exposures, orders).units()["orders"]


def test_ids_that_truly_differ_by_case_are_accepted():
    exposures, orders = logs()
    names = np.random.default_rng(0).permutation([f"{letter}{n}" for letter in "aA" for n in range(850)])
    renamed = experiment(exposures.assign(user=names[exposures.user]), orders.assign(user=names[orders.user]))
    assert len(renamed.units()) == len(exposures)


def with_a_stray(rows, **time):
    return pd.concat([rows, rows[:1].assign(**time)], ignore_index=True)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda o: with_a_stray(o[o.placed < START + 5 * DAY], placed=START + 200 * DAY), "ends on 2026-03-27"),
        (lambda o: with_a_stray(o[o.placed > START + 5 * DAY], placed=START - 200 * DAY), "begins on 2026-03-28"),
        (lambda o: o[o.placed.dt.day != 26], "no row between 2026-03-25 and 2026-03-27"),
    ],
)
def test_missing_days_are_refused_unless_the_log_is_said_to_be_complete(spoil, message):
    exposures, orders = logs()
    with pytest.raises(tb.TailboundError, match=message):
        experiment(exposures, spoil(orders)).units()
    assert len(experiment(exposures, spoil(orders), complete=True).units()) == len(exposures)


def test_a_shop_may_close_at_weekends():
    exposures, orders = logs()
    assert len(experiment(exposures, orders[orders.placed.dt.day_of_week < 5]).units()) == len(exposures)


def test_a_return_does_not_stand_in_for_a_first_exposure_that_was_not_exported():
    exposures, orders = logs()
    visits = pd.concat([exposures, exposures.assign(seen=exposures.seen + 2 * DAY)], ignore_index=True)
    with pytest.raises(tb.TailboundError, match="begins on 2026-03-26"):
        experiment(visits[visits.seen > START + 3 * DAY], orders).units()


def test_a_day_that_is_not_over_is_refused(monkeypatch):
    exposures, orders = logs()
    now = START + 12.95 * DAY
    monkeypatch.setattr("time.time", now.timestamp)
    with pytest.raises(tb.TailboundError, match=r"(?s)yet to come.*2026-04-03"):
        experiment(exposures, orders[orders.placed < now]).report(as_of="2026-04-04")


def test_stray_rows_do_not_change_a_plan():
    exposures, orders = logs()
    orders, far = orders[orders.placed < START + 8 * DAY], START + 200 * DAY
    clean = experiment(exposures, orders).plan(n=2000)
    stray = experiment(with_a_stray(exposures, user=-1, seen=far), with_a_stray(orders, placed=far)).plan(n=2000)
    assert (stray.days, stray.baseline) == (clean.days, clean.baseline)
    assert "must not be moved" in clean.remarks[0]


def test_a_ramp_may_change_during_a_day():
    (exposures, orders), change = logs(), START + 3.5 * DAY
    phases = {START: {"A": 1, "B": 1}, change.tz_localize("UTC").tz_convert("Japan"): {"A": 1, "B": 1}}
    metrics = {"bought": tb.Events(orders, time="placed").conversion(window="3d")}

    def ramp(rows):
        assignments = tb.Assignments(rows, unit="user", arm="arm", time="seen")
        return tb.Experiment(assignments, metrics, phases=phases, starts=START, ends=START + 9 * DAY)

    found = ramp(exposures).units()["phase of the split"].to_pylist()
    assert found.count("from 2026-03-26 12:00:00") == (exposures.seen >= change).sum()
    with pytest.raises(tb.TailboundError, match="only dates"):
        ramp(exposures.assign(seen=exposures.seen.dt.date)).units()
