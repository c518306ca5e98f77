"""Plans for a covariate, a ratio, a gate, a split and whole logs, against simulation and the normal formula."""

import json

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

import tailbound as tb
from tailbound.cli.app import app

START, DAY = np.datetime64("2026-03-02", "s"), 86_400
CAPPED = tb.Capped(400, low=0)


def users(rng, n, lift=1.0):
    keenness = rng.gamma(1, 2, n)
    orders = rng.poisson(keenness)
    usd, before = rng.gamma(4 * orders, 3), rng.gamma(4 * rng.poisson(4 * keenness), 3)
    return {"usd": lift * usd, "orders": orders, "before": before}


@pytest.mark.parametrize(
    ("metric", "effect", "split"),
    [
        (tb.Mean("usd", CAPPED, covariate="before", require_above="0%"), 0.12, {"A": 75, "B": 25}),
        (tb.Ratio("usd", "orders", CAPPED, denominator_tail=tb.Bounded(0, 40), require_above="-6%"), 0.0, None),
    ],
    ids=["covariate", "guardrail on a ratio"],
)
def test_the_power_comes_true(metric, effect, split):
    """The margin is three standard errors of the simulation."""
    rng, runs = np.random.default_rng(0), 80
    plan = tb.plan_experiment(users(rng, 30_000), metric, effect, relative=True, power=0.6, split=split)
    sizes, passed = plan.sizes or {"A": plan.n, "B": plan.n}, 0
    for _ in range(runs):
        a, b = users(rng, sizes["A"]), users(rng, sizes["B"], 1 + effect)
        table = {name: np.concatenate([a[name], b[name]]) for name in a} | {"arm": np.repeat([0, 1], [*sizes.values()])}
        passed += tb.analyze(table, metric, by="arm", baseline=0, independent=True).passed is True
    assert passed / runs == pytest.approx(0.6, abs=3 * np.sqrt(0.24 / runs))


@pytest.mark.parametrize(
    ("options", "distance", "power"),
    [
        ({"effect": "2%"}, 0.002, 0.8),
        ({"effect": 0, "require_above": -0.002}, 0.002, 0.8),
        ({"effect": 0.001, "require_below": "3%"}, 0.002 / np.sqrt((1.01 + 1.03**2) / 2), 0.8),
        ({"effect": 0, "require_above": -0.002, "require_below": 0.002}, 0.002, 0.9),
        ({"effect": "2%", "split": {"A": 1, "B": 4}}, 0.002 * 0.8, 0.8),
    ],
)
def test_a_large_plan_for_a_rate_is_that_of_the_normal_formula(options, distance, power):
    expected = 2 * 0.1 * 0.9 * ((stats.norm.ppf(0.975) + stats.norm.ppf(power)) / distance) ** 2
    assert tb.plan_experiment(rate=0.1, **options).n == pytest.approx(expected, rel=0.05)


def test_an_effect_that_does_not_meet_the_gate_is_refused():
    with pytest.raises(tb.TailboundError, match="does not meet the gate"):
        tb.plan_experiment(rate=0.1, effect="1%", require_above="2%")


def test_a_plan_suggests_a_round_cap():
    history = np.repeat([0, 10, 130, 9000], [90_000, 9000, 995, 5])
    assert tb.plan_experiment(history, CAPPED, "10%").suggested_cap == 200
    assert tb.plan_experiment(history, tb.Bounded(0, 10_000), "10%").suggested_cap is None


def logs(metrics, days=10, **others):
    """A thousand new users a day, who each come twice. One in ten buys on their first day, and again two days later."""
    seen = np.arange(1000 * days) * DAY // 1000
    visits = {"user": np.tile(np.arange(len(seen)), 2), "seen": START + np.concatenate([seen, np.sort(seen)])}
    buyer = np.tile(np.arange(0, len(seen), 10), 2)
    orders = {"user": buyer, "placed": START + seen[buyer] + np.repeat([60, 2 * DAY], len(buyer) // 2)}
    return {
        "split": {"A": 1, "B": 1},
        "starts": "2027-05-03",
        "assignments": {"source": visits, "unit": "user", "time": "seen"},
        "events": {"orders": {"source": orders, "time": "placed"}},
        "metrics": metrics,
    } | others


BOUGHT = {"per_unit": "any", "window": "1d", "require_above": "0%"}
GUARDRAIL = {"per_unit": "any", "window": "3d", "require_above": "-50%"}


@pytest.mark.parametrize(
    ("others", "delta"),
    [({}, 0.04), ({"b": GUARDRAIL}, 0.02), ({"b": GUARDRAIL, "c": GUARDRAIL, "d": GUARDRAIL}, 0.04)],
    ids=["alone", "delta is divided", "gates pass together"],
)
def test_a_plan_from_logs_has_the_level_of_the_last_look_and_its_days(others, delta):
    plan = tb.read_experiment(logs({"bought": BOUGHT} | others)).plan(effect={"bought": "15%"})
    assert plan.n == pytest.approx(tb.plan_experiment(rate=0.1, effect="15%", delta=delta).n, rel=0.03)
    assert plan.days == -(-plan.total // 1000)
    assert ((plan.ends - plan.ends.replace(day=3)).days + 1, "are assumed" in plan.to_markdown()) == (plan.days, True)
    assert [each["power"] > 0.99 for each in plan.metrics[1:]] == [True] * len(others)


def test_a_ramp_takes_longer_and_the_dates_give_a_least_effect():
    ramp = [{"from": "2027-05-03", "split": {"A": 9, "B": 1}}, {"from": "2027-05-08", "split": {"A": 1, "B": 1}}]
    even = tb.read_experiment(logs({"bought": BOUGHT})).plan(effect="20%")
    assert tb.read_experiment(logs({"bought": BOUGHT}, split=None, phases=ramp)).plan(effect="20%").days > even.days + 2
    least = tb.read_experiment(logs({"bought": BOUGHT}, ends=even.ends)).plan()
    assert least.effect == pytest.approx(0.2 * np.sqrt(even.n / least.n), rel=0.02)


def test_the_command_plans_what_python_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = users(np.random.default_rng(1), 3000)
    np.savetxt("users.csv", np.column_stack([*table.values()]), delimiter=",", header=",".join(table), comments="")
    (tmp_path / "test.toml").write_text(
        'source = "users.csv"\nmetrics.usd = { column = "usd", covariate = "before", low = 0, cap = 400 }'
    )

    def n(line):
        return json.loads(CliRunner().invoke(app, [*line.split(), "--json"], catch_exceptions=False).stdout)["n"]

    adjusted = tb.plan_experiment(table, tb.Mean("usd", CAPPED, covariate="before"), "10%").n
    assert n("plan --from users.csv --column usd --covariate before --low 0 --cap 400 --effect 10%") == adjusted
    assert n("plan test.toml --effect usd=10%") == adjusted
    assert n("plan --from users.csv --column usd --low 0 --cap 400 --effect 10%") > 1.5 * adjusted
    assert (
        n("plan --rate 3% --effect 10% --split A=1,B=3")
        == tb.plan_experiment(rate=0.03, effect="10%", split={"A": 1, "B": 3}).n
    )
