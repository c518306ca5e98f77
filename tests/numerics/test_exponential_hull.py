import math

import numpy as np
import pytest

from tailbound.numerics.exponential_hull import Hulls, bound_over_hulls
from tests.laws import race


def hull_of(corners, depths):
    """From coefficients by corner, group and member."""
    means = corners.mean(axis=2)
    offsets = corners - means[:, :, None]
    spreads, twists = (np.linalg.norm(each, axis=2) for each in (offsets, offsets - offsets.mean(axis=0)))
    arrays = means, spreads, np.abs(offsets).max(axis=2), twists, depths
    return Hulls(np.full(corners.shape[1], float(corners.shape[2])), *(each[None] for each in arrays))


def test_no_point_of_a_hull_exceeds_its_bound():
    rng = np.random.default_rng(0)
    for _ in range(150):
        groups, members = rng.integers(1, 12), rng.integers(1, 5)
        centre = rng.normal(rng.uniform(0, 1.2), 1, (groups, 1)) + rng.normal(
            0, rng.choice([0.01, 0.3]), (groups, members)
        )
        # Moves that add up to 0 leave the sum's mean alone, as those along a line of equal differences do.
        moves = rng.normal(0, rng.choice([0.03, 0.2, 0.6]), (rng.choice([2, 4]), groups, members))
        corners = centre + moves - moves.mean(axis=(1, 2), keepdims=True)
        depths = rng.uniform(0.2, 3) * rng.uniform(1, 1.1, len(corners))
        weights = np.vstack([np.eye(len(corners)), rng.dirichlet(np.ones(len(corners)), 6)])
        exact = [race(np.append(np.tensordot(each, corners, 1), -each @ depths)) for each in weights]
        whole, at_corners = np.exp(bound_over_hulls(hull_of(corners, depths), math.log(max(exact))))[:, 0]
        assert max(exact) <= whole
        assert max(exact[: len(corners)]) <= at_corners


@pytest.mark.parametrize("size", [0.1, 0.25, 0.5, 1])
def test_the_middle_of_a_hull_can_exceed_its_corners(size):
    corners = np.array([[0.3, 0.3, -1 - size, -1 + size], [0.3, 0.3, -1 + size, -1 - size]])
    whole, at_corners = np.exp(bound_over_hulls(hull_of(corners[:, :, None], np.full(2, 0.1)), -0.1))[:, 0]
    middle = race([0.3, 0.3, -1, -1, -0.1])
    assert middle <= whole
    assert size < 0.5 or at_corners < middle


@pytest.mark.parametrize(
    ("coefficients", "depth"),
    [
        (np.random.default_rng(0).normal(0.2, 1, 200), 4),
        (np.full(300, 0.0123), 1),
        (np.append(np.full(300, 0.02), -1), 1),
        (np.array([40.0]), 1),
        (np.array([1e6, -1, 0.1]), 1),
        (np.full(100, 0.5), 1),
        (np.array([0.3, -1, -0.5]), 1),
    ],
)
def test_one_point_is_bounded_closely(coefficients, depth):
    exact = race(np.append(coefficients, -depth))
    hull = hull_of(coefficients[None, :, None], np.array([float(depth)]))
    assert 1 <= math.exp(bound_over_hulls(hull, math.log(exact)).whole[0]) / exact < 1.01
