"""Logs of assignments and events, joined into units: against plain pandas, and with each kind of bad export."""

import numpy as np
import pandas as pd
import pytest

import tailbound as tb

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
DATES = {"starts": "2026-03-02", "ends": "2026-03-11"}
EVEN = {"A": 50, "B": 50}
CAPPED = tb.Capped(100, low=0)


def logs(seed=0, users=600):
    rng = np.random.default_rng(seed)
    user = rng.integers(users, size=2 * users)
    exposures = pd.DataFrame(
        {
            "user": user,
            "arm": np.where(rng.random(len(user)) < 0.02, "B", rng.choice(["A", "B"], users)[user]),
            "seen": START + pd.to_timedelta(rng.integers(-86_400, 12 * 86_400, len(user)), "s"),
        }
    )
    count = 20 * users
    orders = pd.DataFrame(
        {
            "user": rng.integers(users + 50, size=count),
            "usd": rng.normal(10, 8, count).round(2),
            "placed": START + pd.to_timedelta(rng.integers(-9 * 86_400, 20 * 86_400, count), "s"),
        }
    )
    return exposures, orders


def experiment(exposures, orders, metrics=None, *, complete=False, **design):
    events = tb.Events(orders, time="placed", complete=complete)
    metrics = metrics or (lambda events: {"orders": events.mean(None, CAPPED, window="3d", before="5d")})
    assignments = tb.Assignments(exposures, unit="user", arm="arm", time="seen", complete=complete)
    return tb.Experiment(assignments, metrics(events), **DATES | {"split": EVEN} | design)


def first_exposures(exposures, cutoff):
    first = exposures.sort_values("seen").groupby("user").first()
    return first[(first.seen >= START) & (first.seen < min(cutoff, START + 10 * DAY))]


@pytest.mark.parametrize("as_of", ["2026-03-06", "2026-03-14"])
@pytest.mark.parametrize("per_unit", ["sum", "mean", "min", "max", "any"])
def test_each_units_values_are_those_of_pandas(per_unit, as_of):
    exposures, orders = logs()

    def metrics(events):
        tail = tb.Bounded(-1000, 1000)
        return {
            "windowed": events.mean("usd", tail, per_unit=per_unit, window="3d", before="36h"),
            "growing": events.mean("usd", tail, per_unit=per_unit),
            "basket": events.ratio("usd", None, tail, denominator_tail=tail, window="1d"),
        }

    found = experiment(exposures, orders, metrics).units(as_of=as_of).to_pandas()
    found = found.set_index(found.user.astype(int)).sort_index()
    cutoff = pd.Timestamp(as_of) + DAY
    first = first_exposures(exposures, cutoff)
    joined = orders[orders.placed < cutoff].merge(first, on="user")
    age = joined.placed - joined.seen

    def pooled(start, stop, how, window):
        values = joined[(age >= start * DAY) & (age < stop * DAY)].groupby("user").usd.agg(how).astype(float)
        return values.reindex(first.index, fill_value=0).where(first.seen + window * DAY <= cutoff)

    assert found.arm.to_dict() == first.arm.to_dict()
    expected = {
        "windowed": pooled(0, 3, per_unit, 3),
        "windowed before": pooled(-1.5, 0, per_unit, 3),
        "growing": pooled(0, 99, per_unit, 0),
        "basket": pooled(0, 1, "sum", 1),
        "basket denominator": pooled(0, 1, "size", 1),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-9, err_msg=name)


def test_what_is_left_out_is_counted_and_said():
    exposures, orders = logs()
    readout = experiment(exposures, orders).report(as_of="2026-03-14")
    record, cutoff = readout.to_dict()["experiment"], START + 13 * DAY
    seen, first = exposures.groupby("user").seen.min(), first_exposures(exposures, cutoff)
    own, joined = exposures[exposures.user.isin(first.index)], orders.merge(first, on="user")
    assert record["exposures"] == {
        "units": len(first),
        "early": (seen < START).sum(),
        "late": (seen >= START + 10 * DAY).sum(),
        "repeated": len(own) - len(first),
        "switched": (own.groupby("user").arm.nunique() > 1).sum(),
        "omitted": 0,
    }
    (events,) = record["events"]
    assert events["unassigned"] == (~orders.user.isin(exposures.user)).sum()
    assert events["before_exposure"] == (joined.placed < joined.seen).sum()
    for words in (
        f"{record['exposures']['late']} users first exposed late",
        f"{len(own) - len(first)} repeated exposures",
    ):
        assert words in str(readout)


def test_the_order_of_rows_and_the_format_change_nothing(tmp_path):
    exposures, orders = logs()
    exposures.sample(frac=1, random_state=0).to_csv(tmp_path / "exposures.csv", index=False, sep=";")
    zoned = orders.assign(
        user=orders.user.astype(str), placed=orders.placed.dt.tz_localize("UTC").dt.tz_convert("Japan")
    )
    zoned[::-1].to_parquet(tmp_path / "orders.parquet", index=False)
    sources = (exposures, orders), (tmp_path / "exposures.csv", tmp_path / "orders.parquet")
    one, other = (experiment(*each).report(as_of="2026-03-14").get() for each in sources)
    assert (one.low, one.high) == pytest.approx((other.low, other.high), rel=1e-9)


def test_a_window_holds_its_start_and_not_its_end():
    exposures = {"user": ["a", "b"], "arm": ["A", "B"], "seen": ["2026-03-02 10:00"] * 2}
    times = ["02-25 09:59:59", "02-25 10:00:00", "03-02 09:59:59", "03-02 10:00:00", "03-05 09:59:59", "03-05 10:00:00"]
    orders = {"user": ["a"] * 6, "usd": [1, 2, 4, 8, 16, 32], "placed": [f"2026-{time}" for time in times]}
    revenue = lambda events: {"usd": events.mean("usd", CAPPED, window="3d", before="5d")}  # noqa: E731
    units = experiment(exposures, orders, revenue).units(as_of="2026-03-05").sort_by("user").to_pydict()
    assert (units["usd"], units["usd before"]) == ([24, 0], [6, 0])


def test_orders_with_only_a_date_cannot_leak_the_effect_into_the_covariate():
    exposures, _ = logs(users=2000)
    first = first_exposures(exposures, START + 99 * DAY).reset_index()
    orders = first[first.arm == "B"].assign(placed=lambda rows: rows.seen.dt.date)
    result = experiment(exposures, orders, complete=True).report(as_of="2026-03-14")
    assert result.get().estimate == pytest.approx(1)
    assert "only dates" in str(result)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda e, o: (e, o.assign(user="u" + o.user.astype(str))), r"No id .* like 'u\d+'"),
        (lambda e, o: (e, o.assign(placed=o.placed.where(o.index > 2))), "3 rows with no time"),
        (lambda e, o: (e.assign(seen=e.seen.where(e.index > 0)), o), "1 row with no time"),
        (lambda e, o: (e.assign(arm=e.arm.where(e.index > 0)), o), "1 row with no unit or no arm"),
        (lambda e, o: (e, o[o.placed < START + 9 * DAY]), r"(?s)ends on 2026-03-10.*as_of='2026-03-10'"),
        (lambda e, o: (e, o[o.placed > START + 3 * DAY]), "begins on 2026-03-05"),
        (lambda e, o: (e, o.assign(placed=o.placed - 365 * DAY)), r"runs from 2025-02-21 .* holds the times\.$"),
        (lambda e, o: (e[e.seen < START + 5 * DAY], o), "ends on 2026-03-06"),
        (lambda e, o: (e.assign(seen=e.seen - 365 * DAY), o), "Its rows run from 2025-03-01"),
        (lambda e, o: (e, o.assign(placed=(o.placed - pd.Timestamp(0)).dt.total_seconds() * 1000)), "milliseconds"),
        (lambda e, o: (e[(e.arm == "A") | (e.user % 2 == 0)], o), "mismatch"),
    ],
)
def test_a_bad_export_is_refused(spoil, message):
    with pytest.raises(tb.TailboundError, match=message):
        experiment(*spoil(*logs())).report(as_of="2026-03-14")


def test_a_rare_kind_of_event_is_no_stale_export():
    exposures, orders = logs()
    refunds = orders[orders.placed < START + 11 * DAY].iloc[::400]
    assert experiment(exposures, refunds).report(as_of="2026-03-14").entries


def test_an_event_with_no_value_is_refused_or_counted():
    exposures, orders = logs()
    orders.loc[::10, "usd"] = np.nan

    def readout(**options):
        metrics = lambda events: {"usd": events.mean("abs(usd)", CAPPED, window="3d", **options)}  # noqa: E731
        return experiment(exposures, orders, metrics).report(as_of="2026-03-14")

    with pytest.raises(tb.TailboundError, match="nan_policy='omit'"):
        readout()
    assert "with no value of 'abs(usd)'" in str(readout(nan_policy="omit"))


def test_units_with_no_first_arm_are_left_out_only_of_an_even_split():
    exposures, orders = logs()
    twins = first_exposures(exposures, START + 9 * DAY).reset_index()[:5]
    exposures = pd.concat([exposures, twins.assign(arm=twins.arm.map({"A": "B", "B": "A"}))], ignore_index=True)
    readout = experiment(exposures, orders).report(as_of="2026-03-14")
    assert readout.to_dict()["experiment"]["exposures"]["omitted"] == 5
    with pytest.raises(tb.AssumptionViolated, match="5 units saw two arms at the same time"):
        experiment(exposures, orders, split={"A": 49, "B": 51}).report(as_of="2026-03-14")


def test_arms_that_were_given_to_whole_stores_are_refused():
    rng, user = np.random.default_rng(0), np.arange(6000)
    store, seen = rng.integers(60, size=6000), START + pd.to_timedelta(rng.integers(10 * 86_400, size=6000), "s")
    exposures = pd.DataFrame({"user": user, "store": store, "arm": np.where(store % 2, "A", "B"), "seen": seen})
    orders = pd.DataFrame({"user": user, "placed": seen})[rng.random(6000) < rng.uniform(0.1, 0.6, 60)[store]]
    with pytest.raises(tb.AssumptionViolated, match="clustered by 'store'"):
        experiment(exposures, orders, complete=True).report(as_of="2026-03-14")


def test_a_cap_by_quantile_comes_from_other_units():
    exposures, orders = logs()
    history = pd.DataFrame({"user": np.arange(1000, 1100).repeat(3), "usd": np.arange(1.0, 101).repeat(3)})
    history["placed"] = START + pd.to_timedelta(np.tile([-30, -29, -20], 100), "D")

    def cap(history):
        tail = tb.Capped(q=0.9, low=0, history=history)
        metrics = lambda events: {"usd": events.mean("abs(usd)", tail, window="3d")}  # noqa: E731
        return experiment(exposures, orders, metrics).report(as_of="2026-03-14").get().cuts[0].cap

    assert cap(history) == 2 * 90
    with pytest.raises(tb.TailboundError, match="history of other units"):
        cap(orders)


def test_a_value_out_of_range_names_its_unit_unless_it_is_only_rounding():
    exposures = {"user": ["ann", "bo"], "arm": ["A", "B"], "seen": ["2026-03-02"] * 2}

    def report(refund):
        orders = {"user": ["ann"] * 3 + ["bo"], "usd": [0.3, -0.1, refund, 5], "placed": ["2026-03-02"] * 4}
        return experiment(exposures, orders, lambda events: {"net": events.mean("usd", CAPPED)}).report(
            as_of="2026-03-02"
        )

    assert report(-0.2).get().estimate_a == 0
    with pytest.raises(tb.AssumptionViolated, match=r"'net' of the unit 'ann' is -0\.1, below"):
        report(-0.3)


def test_an_export_that_stops_at_noon_is_pointed_out():
    exposures, orders = logs()
    readout = experiment(exposures, orders[orders.placed < START + 7.5 * DAY]).report(as_of="2026-03-09")
    assert "no row in the last 12 hours" in str(readout)
