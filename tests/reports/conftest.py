import numpy as np
import pytest


@pytest.fixture(scope="session")
def users():
    """B spends a fifth more than A, and the two take the same time."""
    rng = np.random.default_rng(0)
    arm = rng.choice(["A", "B"], 4000)
    return {
        "arm": arm,
        "site": rng.choice(["north", "south"], 4000),
        "usd": rng.exponential(np.where(arm == "B", 12, 10)),
        "ms": rng.uniform(50, 150, 4000),
    }
