"""Made-up inputs that both accuracy and speed are measured on."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

START, DAY = np.datetime64("2026-03-02", "s"), 86_400
FOUR_TASKS, MANY_TASKS = [164, 378, 500, 800], np.geomspace(100, 490, 57).astype(int).tolist()


def shop_logs(
    rng: np.random.Generator, users: int, days: int, orders_a_day: float, ramp: int = 0
) -> tuple[pa.Table, pa.Table]:
    """Exposures and orders of an A/A test with a weekly cycle. B has a tenth of the users on the first `ramp` days."""

    def times(count: int, first: int, last: int) -> np.ndarray:
        weights = np.where(np.arange(first, last) % 7 >= 5, 2.0, 1.0)
        day = rng.choice(np.arange(first, last), count, p=weights / weights.sum())
        return DAY * day + rng.integers(DAY, size=count)

    seen = times(users, 0, days)
    in_ramp, on_weekend = seen < ramp * DAY, seen // DAY % 7 >= 5
    in_b = rng.random(users) < np.where(in_ramp, 0.1, 0.5)
    keenness = rng.gamma(0.7, 1 / 0.7, users) * np.where(on_weekend, 1.4, 1) * np.where(in_ramp, 0.6, 1)
    buyer = np.arange(users).repeat(rng.poisson(keenness * orders_a_day * (days + 22)))
    placed = times(len(buyer), -14, days + 8)
    exposures = {
        "user": np.arange(users),
        "variant": pa.array(["A", "B"]).take(in_b.astype(int)),
        "country": pa.array(["DE", "FR", "US"]).take(rng.integers(3, size=users)),
        "seen_at": START + seen,
    }
    orders = pa.table({"user": buyer, "usd": rng.lognormal(3, 0.8, len(buyer)).round(2), "placed_at": START + placed})
    return pa.table(exposures), orders.take(placed.argsort())


def answers(rng: np.random.Generator, models: int, sizes: Sequence[int]) -> list[np.ndarray]:
    """For each task, a line of 0/1 scores for each model. Models find the same questions hard."""
    skills = np.linspace(-0.5, 1.2, models)[:, None]
    return [1.0 * (skills + rng.normal(0, 0.3) + rng.normal(0, 0.7, (models, n)) > rng.normal(size=n)) for n in sizes]
