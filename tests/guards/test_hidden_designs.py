"""Designs that no column's name gives away, and honest tables that look like them."""

import numpy as np
import pandas as pd
import pytest

import tailbound as tb
from tailbound.analysis.samples import late_keys
from tailbound.tables import reading
from tests import designs

SHARE = tb.Bounded(0, 1)
GROUPS = {"by": "variant", "baseline": "A"}
EVEN = GROUPS | {"split": {"A": 1, "B": 1}}
BOUGHT = tb.Mean("bought", SHARE)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def arms(is_b):
    return np.where(is_b, "B", "A")


def coins(rng, chances):
    return (rng.random(len(chances)) < chances).astype(int)


def by_cluster(rng, cluster):
    """Outcomes whose chance is each cluster's own."""
    return coins(rng, rng.beta(2, 2, cluster.max() + 1)[cluster])


def refusal(table, metric=BOUGHT, **design):
    with pytest.raises(tb.AssumptionViolated) as caught:
        tb.analyze(table, metric, **design)
    return caught.value


def test_stores_are_found_though_a_few_rows_stray_into_the_other_arm(rng):
    table = designs.stores(rng)
    table["variant"] = arms((table["store"] % 2) ^ (rng.random(12_000) < 0.02))
    assert "'store'" in refusal(table, **EVEN).problem


def test_eight_regions_contradict_a_split(rng):
    region = np.arange(2000) % 8
    table = {"region": region, "variant": arms(region % 2), "bought": by_cluster(rng, region)}
    assert "'region'" in refusal(table, **EVEN).problem


def test_stores_are_found_behind_many_flags(rng):
    flags = {f"flag{each}": rng.integers(3, size=12_000) for each in range(30)}
    assert "'store'" in refusal(flags | designs.stores(rng), **EVEN).problem


def test_classes_whose_numbers_start_again_in_each_school(rng):
    room = rng.integers(60, size=3000)
    table = {"school": room // 4, "room": room % 4, "variant": arms((room + room // 4) % 2)}
    assert "'school' and 'room'" in refusal(table | {"bought": by_cluster(rng, room)}, **EVEN).problem


def test_another_name_of_the_arm_makes_no_clusters_of_a_trait(rng):
    variant, country = designs.arms(rng, 3000), rng.integers(20, size=3000)
    table = {"variant": variant, "treated": variant == "B", "country": country, "bought": by_cluster(rng, country)}
    assert tb.analyze(table, BOUGHT, **EVEN).get().verdict == "undecided"


@pytest.mark.parametrize("cities", [1, 4])
@pytest.mark.parametrize("form", ["times", "milliseconds"])
def test_a_switchback_is_found_from_its_times_in_any_order(rng, cities, form):
    second, city = rng.integers(48 * 3600, size=4000), rng.integers(cities, size=4000)
    hour = second // 3600
    ts = designs.START + pd.to_timedelta(second, "s") if form == "times" else (1_800_000_000 + second) * 1000
    table = {"ts": ts, "city": city, "variant": arms((hour + city) % 2), "bought": by_cluster(rng, hour * 4 + city)}
    assert "hour of 'ts'" in refusal(pd.DataFrame(table), **EVEN).problem


@pytest.mark.parametrize("name", ["exposure_day", "dayIndex", "dt", "created_at"])
def test_a_ramp_is_found_in_days_that_are_numbers(rng, name):
    table = designs.ramp_by_user(rng)
    day = (pd.to_datetime(table.pop("day")) - designs.START).days.to_numpy()
    table[name] = 1_800_057_600 + 86_400 * day + rng.integers(86_400, size=len(day)) if name == "created_at" else day
    assert f"the days of {name!r}" in refusal(table, **GROUPS, split={"A": 7, "B": 3}).problem


@pytest.mark.parametrize("name", ["orders_per_day", "retained_7_day", "time"])
def test_an_outcome_is_not_taken_for_a_day(rng, name):
    variant = designs.arms(rng, 4000)
    table = {"variant": variant, name: rng.poisson(np.where(variant == "B", 2, 1)), "bought": rng.random(4000) < 0.3}
    assert tb.analyze(table, BOUGHT, **EVEN).get().verdict == "undecided"


def test_the_remedy_for_a_ramp_works_on_times_of_day(rng):
    table = pd.DataFrame(designs.ramp_by_user(rng))
    table["first seen"] = pd.to_datetime(table.pop("day")) + pd.to_timedelta(rng.integers(86_400, size=10_000), "s")
    remedy = refusal(table, **GROUPS, split={"A": 7, "B": 3}).remedies[0]
    assert tb.analyze(table, BOUGHT, **GROUPS, **remedy.options).get().verdict == "undecided"


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_stores_are_found_where_the_first_rows_hold_one_arm(rng, suffix, tmp_path, monkeypatch):
    for module in (reading, late_keys):
        monkeypatch.setattr(module, "EARLY_ROWS", 2000)
    table, path = pd.DataFrame(designs.stores(rng)), tmp_path / f"sorted.{suffix}"
    getattr(table.sort_values("variant", kind="stable"), f"to_{suffix}")(path, index=False)
    assert "'store'" in refusal(path, **GROUPS).problem
    assert tb.analyze(path, BOUGHT, **GROUPS, ignore="store").guaranteed


def test_even_counts_show_in_a_part_of_the_rows(rng, monkeypatch):
    monkeypatch.setattr(reading, "EARLY_ROWS", 20_000)
    assert "'passage'" in refusal(designs.passages(rng, 12_000, 6), tb.Mean("correct", SHARE)).problem


@pytest.mark.parametrize("job", ["by", "strata"])
def test_even_counts_show_though_another_column_divides_the_rows(rng, job):
    table = designs.passages(rng, 30) | {"task": rng.integers(3, size=300)}
    assert "'passage'" in refusal(table, tb.Mean("correct", SHARE), **{job: "task"}).problem


def test_a_key_of_pairs_that_is_one_item_in_every_stratum(rng):
    q, language = np.tile(np.arange(100), 4), np.arange(4).repeat(100)
    old = pd.DataFrame({"q": q, "language": language, "variant": "A", "bought": by_cluster(rng, q)})
    table, pairs = pd.concat([old, old.assign(variant="B", bought=by_cluster(rng, q))]), GROUPS | {"pair_on": "q"}
    assert "strata are not independent" in refusal(table, **pairs, strata="language").problem
    table["bought"] = rng.integers(2, size=800)
    assert tb.analyze(table, BOUGHT, **pairs, strata="language").get().verdict == "undecided"


@pytest.mark.parametrize(
    ("name", "design"), [("device", {}), ("device", GROUPS), ("customer", EVEN), ("platform_id", EVEN)]
)
def test_a_trait_with_a_few_values_is_no_identifier(rng, name, design):
    kind = rng.integers(3, size=3000)
    table = {name: kind, "variant": designs.arms(rng, 3000), "bought": coins(rng, 0.1 + 0.3 * kind)}
    assert not tb.analyze(table, BOUGHT, **design).suggestions


def test_a_few_devices_that_were_assigned_are_clusters(rng):
    device = np.arange(2000) % 4
    table = {"device": device, "variant": arms(device % 2), "bought": coins(rng, 0.1 + 0.2 * device)}
    assert "'device'" in refusal(table, **EVEN).problem


def test_counts_may_differ_between_countries_that_every_arm_has(rng):
    country = np.arange(24) // 2
    table = {"country": country, "variant": arms(np.arange(24) % 2), "users": np.full(24, 2000)}
    table["buyers"], rate = rng.binomial(2000, 0.1 + 0.02 * country), tb.Rate("buyers", "users")
    assert tb.analyze(table, rate, **EVEN).get().verdict == "undecided"
    assert "overdispersed" in refusal(table | {"country": np.arange(24)}, rate, **EVEN).problem


def test_a_long_tail_does_not_hide_that_the_arm_moved_a_covariate(rng):
    variant = designs.arms(rng, 40_000)
    spend = rng.lognormal(0, 2.5, 40_000) * coins(rng, np.where(variant == "B", 0.09, 0.11))
    table = {"variant": variant, "spend": spend, "bought": spend > 0}
    assert "covariate 'spend' differs" in refusal(table, tb.Mean("bought", SHARE, covariate="spend"), **EVEN).problem


def test_a_covariate_is_judged_on_the_rows_that_count(rng):
    variant, before = designs.arms(rng, 4000), rng.random(4000)
    basket = np.where(before > np.where(variant == "B", 0.3, 0.5), before, np.nan)
    table = {"variant": variant, "before": before, "basket": basket, "bought": ~np.isnan(basket)}
    metrics = [tb.Mean("basket", SHARE, covariate="before", nan_policy="omit"), BOUGHT]
    assert "where 'basket' has a value" in refusal(table, metrics, **EVEN).problem


@pytest.mark.parametrize("is_shared", [True, False])
def test_segments_are_set_against_each_other_only_if_they_share_no_unit(rng, is_shared):
    row = np.arange(2000)
    page, user = row // 1000, row % 1000 if is_shared else row
    table = {"user": user, "page": page, "variant": arms(row % 2), "bought": coins(rng, 0.2 + 0.6 * page * (row % 2))}
    metric = tb.Mean("bought", SHARE, per_unit="mean")
    explored = tb.analyze(tb.read(table, unit="user"), metric, **EVEN, explore="page").explored
    assert (len(explored.found), len(explored.differing)) == (2, 0 if is_shared else 2)


def test_pass_at_k_needs_no_assumption(rng):
    question = np.arange(100).repeat(6)
    table = tb.read({"question": question, "bought": by_cluster(rng, question)}, unit="question")
    plain, stated = (tb.analyze(table, tb.Mean("bought", *tail, per_unit="pass@3")).get() for tail in ([], [SHARE]))
    assert (plain.low, plain.high) == (stated.low, stated.high)


def test_only_a_mean_has_an_assumption_about_a_blocks_mean(rng):
    table = tb.read({"bought": rng.random(1000)}, block=10)
    said = ["block's mean" in str(tb.analyze(table, each)) for each in (BOUGHT, tb.Quantile("bought", 0.5))]
    assert said == [True, False]


def test_drift_does_not_excuse_cities_that_took_turns(rng):
    second, city = np.sort(rng.integers(48 * 3600, size=4000)), rng.integers(4, size=4000)
    hour, ts = second // 3600, designs.START + pd.to_timedelta(second, "s")
    table = {"ts": ts, "city": city, "variant": arms((hour + city) % 2), "bought": by_cluster(rng, hour * 4 + city)}
    assert "hour of 'ts'" in refusal(pd.DataFrame(table), **EVEN, drift=True).problem


def test_saying_that_a_table_was_sorted_hides_no_ramp(rng):
    table = pd.DataFrame(designs.ramp_by_user(rng)).sort_values(["day", "variant"])
    assert "the days of 'day'" in refusal(table, **GROUPS, split={"A": 7, "B": 3}, independent=True).problem


def test_an_arm_may_change_the_day_on_which_a_user_was_last_seen(rng):
    variant = designs.arms(rng, 4000)
    last_seen = designs.START + pd.to_timedelta(rng.poisson(np.where(variant == "B", 6, 4)), "D")
    table = pd.DataFrame({"variant": variant, "last_seen": last_seen, "bought": rng.random(4000) < 0.3})
    assert tb.analyze(table, BOUGHT, **EVEN).get().verdict == "undecided"


def test_a_cap_may_not_come_from_a_table_that_holds_the_rows_under_test(rng):
    rows = pd.DataFrame({"month": np.arange(2000) % 2, "usd": rng.exponential(10, 2000)})

    def capped(history):
        return tb.analyze(tb.read(rows, where="month = 1"), tb.Mean("usd", tb.Capped(q=0.9, low=0, history=history)))

    assert capped(tb.read(rows, where="month = 0")).guaranteed
    with pytest.raises(tb.TailboundError, match="data under test"):
        capped(rows)
