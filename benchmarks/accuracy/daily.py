"""An experiment from raw logs: the width of its last look, and its daily looks in A/A tests."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import tea_tasting as tt

import tailbound as tb

from ..inputs import shop_logs
from ..tools import misses

CAP, WIDTH_RUNS, A_A_TESTS = 300, 5, 200


def two_weeks(logs: tuple[pa.Table, pa.Table], metrics: Callable[[tb.Events], dict], **design) -> tb.Experiment:
    exposures = tb.Assignments(logs[0], unit="user", arm="variant", time="seen_at")
    orders = tb.Events(logs[1], time="placed_at")
    return tb.Experiment(exposures, metrics(orders), starts="2026-03-02", ends="2026-03-15", **design)


def last_width(seed: int) -> float:
    def revenue(orders: tb.Events) -> dict:
        return {"usd": orders.mean("usd", tb.Capped(CAP, low=0), window="7d", before="14d", require_above="0%")}

    test = two_weeks(shop_logs(np.random.default_rng(seed), 20_000, 14, 0.02), revenue, split={"A": 1, "B": 1})
    ours, units = test.report(as_of="2026-03-22").get().relative, test.units(as_of="2026-03-22")
    capped = {"y": np.minimum(units["usd"], CAP), "x": np.minimum(units["usd before"], CAP)}
    peer = tt.Experiment(usd=tt.Mean("y", "x", confidence_level=0.96))
    theirs = peer.analyze(pa.table(capped | {"variant": units["variant"]}))["usd"]
    return (ours.high - ours.low) / (theirs.rel_effect_size_ci_upper - theirs.rel_effect_size_ci_lower)


def a_a_test(seed: int) -> str:
    def three(orders: tb.Events) -> dict:
        return {
            "revenue": orders.mean("usd", tb.Capped(CAP, low=0), before="14d", require_above=0),
            "bought": orders.conversion(require_above="0%"),
            "orders": orders.mean(None, tb.Capped(10, low=0), require_above="0%"),
        }

    phases = {"2026-03-02": {"A": 90, "B": 10}, "2026-03-05": {"A": 50, "B": 50}}
    test = two_weeks(shop_logs(np.random.default_rng(seed), 7000, 14, 0.05, ramp=3), three, phases=phases)
    try:
        days = test.report(as_of="2026-03-15").days.values()
    except tb.AssumptionViolated:
        return "refused"
    results = [entry.result for entries in days for entry in entries]
    return "wrong" if any(misses(each, 0) for result in results for each in (result, result.relative)) else "right"


def report(data: Path) -> str:
    outcomes = [a_a_test(seed) for seed in range(A_A_TESTS)]
    return f"""**Daily looks.** In {A_A_TESTS} A/A tests from raw logs, with a weekly cycle, a ramp and 14 looks at
three metrics, {outcomes.count("wrong")} had any interval wrong and {outcomes.count("refused")} were refused. On the
last day, the lift in capped revenue with a covariate was at most {max(map(last_width, range(WIDTH_RUNS))):.2f} times as
wide as tea-tasting's ({WIDTH_RUNS} runs of 20,000 users, both at 0.8δ).
"""
