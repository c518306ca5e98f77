"""How often the checks of dependence refuse, and how often what they accept is wrong."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import signal

import tailbound as tb
from tailbound.guards.order.blocks import check_block
from tailbound.guards.order.trace import OrderTrace, RowsDependent, check_order
from tailbound.guards.similarity import rows_alike_within

from .tools import real_sets, table

TRIALS = 1000
OTHER_DAYS = (3, 3000, 0.02), (7, 1440, 0.02), (14, 300, 0.02), (100, 100, 0.02), (10, 1000, 0.005), (10, 10_000, 0.002)
NORMAL = tb.SubGaussian(1)
Draw = Callable[[np.random.Generator], np.ndarray]


def autoregressive(n: int, phi: float) -> Draw:
    spreads = np.append(1, np.full(n - 1, math.sqrt(1 - phi * phi)))
    return lambda rng: signal.lfilter([1], [1, -phi], spreads * rng.normal(size=n))


def grouped(groups: int, rows: int, share: float) -> Draw:
    """Standard normal rows, of whose variance the group explains this share."""
    own, common = math.sqrt(1 - share), math.sqrt(share)
    return lambda rng: (own * rng.normal(size=(groups, rows)) + common * rng.normal(size=(groups, 1))).ravel()


def rare_events(rng: np.random.Generator) -> np.ndarray:
    # Each day's chance has a mean of 0.05, and 2% of the rows' variance.
    return 1.0 * (rng.random((10, 1000)) < rng.beta(0.05 * 49, 0.95 * 49, (10, 1))).ravel()


def refused(x: np.ndarray, false_alarm: float = 1e-6) -> bool:
    try:
        check_order(x, "x", false_alarm=false_alarm)
    except RowsDependent:
        return True
    return False


def percents(outcomes: list) -> list[str]:
    return [f"{share:.1%}" for share in np.mean(outcomes, axis=0)]


def power_row(name: str, draw: Draw, tail: tb.Tail = NORMAL, mean: float = 0, trials: int = TRIALS) -> list[str]:
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(trials):
        x = draw(rng)
        result, caught = tb.mean_interval(x, tail, independent=True), refused(x)
        missed = not result.low <= mean <= result.high
        outcomes.append((missed, caught, missed and not caught))
    return [name, f"{trials:,}", *percents(outcomes)]


def false_alarm_row(name: str, draw: Draw) -> list[str]:
    rng = np.random.default_rng(1)
    samples = (draw(rng) for _ in range(TRIALS))
    return [name, *percents([[refused(x, level) for level in (0.1, 0.01, 1e-6)] for x in samples])]


def least_block(x: np.ndarray) -> int | None:
    try:
        check_block(OrderTrace.of(x), 1, "x")
    except RowsDependent as error:
        return error.least_block
    return 1


def sd_of_mean(rows: int, phi: float) -> float:
    lags = np.arange(1, rows)
    return math.sqrt(rows + 2 * (rows - lags) @ phi**lags) / rows


def block_row(n: int, phi: float) -> list[str]:
    rng, draw, outcomes, lengths = np.random.default_rng(2), autoregressive(n, phi), [], []
    picks = np.random.default_rng(4)
    for _ in range(TRIALS):
        if (block := least_block(x := draw(rng))) is None:
            outcomes.append((True, False, False))
            continue
        blocks = x[: n // block * block].reshape(-1, block)
        mean = tb.mean_interval(blocks.mean(axis=1), tb.SubGaussian(sd_of_mean(block, phi)), independent=True)
        median = tb.quantile_interval(picks.permuted(blocks, axis=1)[:, 0], 0.5, independent=True)
        outcomes.append((False, *(not result.low <= 0 <= result.high for result in (mean, median))))
        lengths.append(block)
    return [f"{n:,}", str(phi), f"{np.median(lengths):,.0f}" if lengths else "", *percents(outcomes)]


def identifier_row(users: int, rows: int, share: float, trials: int) -> list[str]:
    rng, draw = np.random.default_rng(3), grouped(users, rows, share)
    keys = np.arange(1, users + 1, dtype=np.uint64).repeat(rows)
    caught = sum(rows_alike_within(keys, draw(rng)) is not None for _ in range(trials))
    return [f"{users} of {rows} rows", f"{share:.0%}", f"{caught} of {trials:,}"]


def report(data: Path | None) -> str:
    power = [
        power_row("ten days of 1,000 rows; the day explains 2% of the variance", grouped(10, 1000, 0.02)),
        *(
            power_row(f"{days} days of {rows:,} rows; {share:.1%}", grouped(days, rows, share), trials=300)
            for days, rows, share in OTHER_DAYS
        ),
        power_row("ten days of 1,000 rows, 5% of them ones; 2%", rare_events, tb.Bounded(0, 1), 0.05, 300),
        power_row("1,000 rows of AR(1), φ = 0.3", autoregressive(1000, 0.3), trials=300),
        power_row("10,000 rows of AR(1), φ = 0.1", autoregressive(10_000, 0.1), trials=300),
        power_row("100 rows of AR(1), φ = 0.9", autoregressive(100, 0.9), trials=300),
    ]
    if data is not None:
        delays = real_sets(data)["flight_delays"]
        tail = tb.SubWeibull(gamma=0.5, sigma=30)

        def stretch(rng: np.random.Generator) -> np.ndarray:
            return delays[rng.integers(len(delays) - 4000) :][:4000]

        power.append(power_row("4,000 consecutive rows of `flight_delays`", stretch, tail, delays.mean(), 300))
    alarms = [
        false_alarm_row("normal", lambda rng: rng.normal(size=2000)),
        false_alarm_row("Cauchy", lambda rng: rng.standard_cauchy(2000)),
        false_alarm_row("Bernoulli(0.5)", lambda rng: 1.0 * (rng.random(2000) < 0.5)),
        false_alarm_row("Bernoulli(0.003)", lambda rng: 1.0 * (rng.random(2000) < 0.003)),
    ]
    series = (1000, 0.5), (1000, 0.9), (1000, 0.99), (10_000, 0.9), (10_000, 0.99), (100_000, 0.5)
    blocks = [block_row(n, phi) for n, phi in series]
    users = [identifier_row(*case) for case in ((100, 50, 0, 2000), (100, 50, 0.02, 20), (5, 5, 0.9, 50))]
    return f"""# Dependent rows

The [check of the order of rows](../proofs/checks.md#dependence), with `mean_interval` at δ = 0.05. The check's
constants were chosen with the first row in view. Fewer days or a weaker effect often pass, and the interval is then
often wrong: the check is no substitute for `drift=True`. For `flight_delays`, the truth is the mean of the whole file.

{table(["Rows", "Runs", "Wrong if unchecked", "Refused", "Accepted and wrong"], power)}

## False alarms

The share of 1,000 samples, each of 2,000 independent rows, that the check refuses at three levels.

{table(["Distribution", "At 10%", "At 1%", "At 10⁻⁶, the default"], alarms)}

## Blocks

The shortest block that is accepted, on 1,000 AR(1) series for each row. A mean is given the narrowest assumption
that is true of its blocks, and a median uses a random row of each block.

{table(["Rows", "φ", "Median block", "No block would do", "Mean wrong", "Median wrong"], blocks)}

## Repeated identifiers

{table(["Users", "Variance that the user explains", "Refused"], users)}
"""
