"""`mean_sequence` solves all checkpoints at once, and a monitor one at a time."""

import numpy as np
import pytest

import tailbound as tb

RNG = np.random.default_rng(3)
CASES = {
    "beta": (RNG.beta(2, 5, 4000), tb.Bounded(0, 1)),
    "rare": (RNG.random(1500) < 0.01, tb.Bounded(0, 1)),
    "constant": (np.zeros(100), tb.Bounded(0, 1)),
    "offset": (RNG.normal(1e4, 1, 1500), tb.SubGaussian(1)),
    "floor": (RNG.exponential(size=1500), tb.SubWeibull(gamma=1, sigma=2).within(low=0)),
    "clipped": (RNG.standard_t(3, 1500), tb.FiniteVariance(3)),
}


@pytest.mark.parametrize("side", ["two-sided", "upper", "lower"])
@pytest.mark.parametrize("name", CASES)
def test_the_path_is_what_a_monitor_shows(name, side):
    x, tail = CASES[name]
    path, monitor, shown = tb.mean_sequence(x, tail, side=side), tb.Monitor(tail, side=side), []
    stops = np.unique(np.geomspace(1, len(x), 120).astype(int))
    for part in np.split(x, stops)[:-1]:
        monitor.update(part)
        shown.append((monitor.interval.low, monitor.interval.high))
    np.testing.assert_allclose(np.column_stack([path.low, path.high])[stops - 1], shown, rtol=1e-12, atol=1e-11)
