"""Made-up tables of designs that look innocent and are not, and of honest ones that must not be refused."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2027-01-04")


def arms(rng, n, share=0.5):
    return np.where(rng.random(n) < share, "B", "A")


def stores(rng, count=60, rows=12_000):
    """Whole stores were assigned."""
    store = rng.integers(count, size=rows)
    bought = rng.random(rows) < rng.beta(9, 21, count)[store]
    return {"store": store, "variant": np.where(store % 2, "B", "A"), "bought": bought.astype(int)}


def passages(rng, count=20, each=10):
    passage = rng.permutation(np.repeat(np.arange(count), each))
    return {"passage": passage, "correct": (rng.random(len(passage)) < rng.beta(0.4, 0.4, count)[passage]).astype(int)}


def switchback(rng, hours=40, each=500):
    hour = np.repeat(np.arange(hours), each)
    bought = rng.random(len(hour)) < rng.normal(0.3, 0.04, hours)[hour]
    return {"variant": np.where(hour % 2, "B", "A"), "bought": bought.astype(int)}


def ramp_by_user(rng, n=10_000):
    """B's share goes from 10% to 50% after a week, when people also buy less. There is no effect."""
    day = rng.integers(14, size=n)
    return {
        "day": (START + pd.to_timedelta(day, "D")).strftime("%Y-%m-%d"),
        "variant": arms(rng, n, np.where(day < 7, 0.1, 0.5)),
        "bought": (rng.random(n) < np.where(day < 7, 0.15, 0.1)).astype(int),
    }


def two_devices(rng, users=20_000):
    """Heavy users come twice, and get an arm each time. There is no effect."""
    heavy = rng.random(users) < 0.04
    user = rng.permutation(np.r_[np.arange(users), np.flatnonzero(heavy)])
    return {
        "user": user,
        "seen": START + pd.to_timedelta(np.arange(len(user)), "s"),
        "variant": arms(rng, len(user), 0.1),
        "usd": rng.gamma(2, np.where(heavy[user], 25, 5)).round(2),
    }


def requests(rng, users=20_000, slowdown=1.45):
    """B slows the busy users, who make most of the requests."""
    counts, variant = np.minimum(1 + rng.negative_binomial(0.1, 0.02, users), 300), arms(rng, users)
    user = rng.permutation(np.repeat(np.arange(users), counts))
    slowed = np.where((variant == "B") & (counts > 40), slowdown, 1)
    return {
        "user_id": user,
        "variant": variant[user],
        "ms": (rng.lognormal(3.9, 0.5, len(user)) * slowed[user]).round(1),
    }


def honest(rng, n):
    """Independent users, with ordinary columns that predict the metric."""
    country = rng.choice(30, n, p=rng.dirichlet(np.ones(30)))
    product, age, signup = (
        rng.integers(rng.choice([12, 200, 5000]), size=n),
        rng.integers(18, 70, n),
        rng.integers(90, size=n),
    )
    rate = 0.1 + 0.2 * rng.random(30)[country] + 0.2 * rng.random(5000)[product] + age / 300 + signup / 500
    return {
        "country": np.char.add("c", country.astype(str)),
        "product": product,
        "age": age,
        "signup": START - pd.to_timedelta(signup, "D"),
        "variant": arms(rng, n),
        "bought": (rng.random(n) < rate).astype(int),
    }
