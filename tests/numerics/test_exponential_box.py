import itertools
import math

import numpy as np
import pytest

from tailbound.numerics.exponential_box import CutBox, bound_over_box
from tailbound.numerics.exponential_saddle import bound_at_saddle
from tests.laws import race


def box_of(members, falls, moving, budget, depth):
    """From coefficients by sample, group and member, and how far each sample's moving ones can fall."""
    samples, groups, size = members.shape
    means = members.mean(axis=2)
    offsets = (members - means[:, :, None]).reshape(-1, size)
    return CutBox(
        starts=groups * np.arange(samples),
        counts=np.full(samples * groups, float(size)),
        means=np.array([means.ravel(), (means - falls[:, None] * moving).ravel()]),
        spreads=np.linalg.norm(offsets, axis=1),
        reaches=np.abs(offsets).max(axis=1),
        moving=moving.ravel(),
        spans=falls,
        budget=budget,
        depth=depth,
    )


def test_no_point_of_a_cut_box_exceeds_its_bound():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(120):
        shape = samples, groups, _ = rng.integers(1, 4), rng.integers(1, 9), rng.integers(1, 4)
        members = rng.normal(rng.uniform(0.3, 1.5), 1, (samples, groups, 1))
        members = members + rng.normal(0, rng.choice([0.01, 0.2]), shape)
        falls, moving = rng.uniform(0, rng.choice([0.1, 1.5]), samples), rng.random((samples, groups)) < 0.9
        budget, depth = rng.random() * falls.sum(), rng.uniform(0.2, 3)
        # The corners spend the budget on one sample after another.
        places = [rng.dirichlet(np.ones(samples)) * min(budget / falls.max(), 1), np.zeros(samples)]
        for order in map(list, itertools.permutations(range(samples))):
            places.append(np.zeros(samples))
            places[-1][order] = np.clip((budget - falls[order].cumsum()) / falls[order] + 1, 0, 1)
        exact = max(
            race(np.append(members - ((each * falls)[:, None] * moving)[:, :, None], -depth)) for each in places
        )
        ratios.append(math.exp(bound_over_box(box_of(members, falls, moving, budget, depth), math.log(exact))) / exact)
    assert 1 <= min(ratios) < 1.05


@pytest.mark.parametrize("mean", [0.12, 0.25])
def test_a_small_box_costs_little(mean):
    members = np.random.default_rng(0).normal(0, 1, (4, 100, 1))
    members += mean - members.mean()
    exact = race(np.append(members, -4))
    box = box_of(members, np.full(4, 1e-6), np.ones((4, 100), dtype=bool), 0.0, 4)
    assert exact <= math.exp(bound_over_box(box, math.log(exact))) <= 1.05 * exact


def test_the_closed_form_is_a_bound_and_knows_its_excess():
    rng, close = np.random.default_rng(0), 0
    for _ in range(200):
        n = rng.choice([3, 30, 400])
        noise = rng.choice([rng.normal(size=n), rng.exponential(size=n) - 1, rng.choice([-3, 0, 3], n)])
        coefficients = np.maximum(rng.choice([0.03, 0.3, 1]) * (noise + rng.uniform(1, 6) / math.sqrt(n)), -1)
        exact, (bound, excess) = math.log(race(np.append(coefficients, -1))), bound_at_saddle(coefficients)
        assert bound - excess <= exact <= bound
        close += excess < 0.6
    assert close > 0
