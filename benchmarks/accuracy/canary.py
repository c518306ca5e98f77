"""One `watch` on a canary's p99 and error rate."""

from pathlib import Path

import numpy as np

import tailbound as tb

from ..tools import UNIT

ROWS, SLOW_RUNS, A_A_RUNS = 20_000, 20, 200
USUAL_SHARE = 0.003


def watched(seed: int, slow_share: float, limit: str) -> tb.Readout:
    rng = np.random.default_rng(seed)
    arm, busy = rng.choice(["baseline", "canary"], ROWS), 1 + 0.5 * np.sin(np.arange(ROWS) / 1500)
    is_slow = rng.random(ROWS) < np.where(arm == "canary", slow_share, USUAL_SHARE)
    ms = busy * rng.lognormal(3, 0.4, ROWS) + np.where(is_slow, rng.uniform(400, 900, ROWS), 0)
    log = {"arm": arm, "ms": ms, "failed": 1.0 * (rng.random(ROWS) < 0.004 * busy)}
    metrics = [tb.Quantile("ms", 0.99, require_below=limit), tb.Mean("failed", UNIT, require_below=0)]
    return tb.watch(log, metrics, by="arm", split={"baseline": 1, "canary": 1})


def report(data: Path) -> str:
    slow = [watched(seed, 0.03, "20%") for seed in range(SLOW_RUNS)]
    false_alarms = sum(watched(seed, USUAL_SHARE, "0%").passed is False for seed in range(A_A_RUNS))
    return f"""**A canary.** One `watch` guards a p99 and an error rate under a daily cycle. With a slow path on 3% of
the canary's requests against 0.3%, a 20% gate failed in {sum(each.passed is False for each in slow)} of {SLOW_RUNS}
runs, after a median of {np.median([each.n for each in slow]):,.0f} requests. Gates at zero failed in {false_alarms} of
{A_A_RUNS} A/A runs of {ROWS:,} requests.
"""
