import itertools

import numpy as np
import pytest
from scipy import optimize

from tailbound import AssumptionViolated, TailboundError
from tailbound.optimization import Ball, Box, ConvexSet, Simplex

LOW, HIGH = np.array([-1.0, 2, 5]), np.array([3.0, 2, 6])
CORNERS = np.array(list(itertools.product(*zip(LOW, HIGH, strict=True))))
TRIANGLE = ConvexSet(Simplex(3).project, diameter=2**0.5, center=[9, 0, 0])
POLYTOPES = [(Box(LOW, HIGH), CORNERS), (Simplex(3), np.eye(3)), (TRIANGLE, np.eye(3))]
VECTORS = np.random.default_rng(0).normal(size=(30, 3)) * np.geomspace(0.1, 100, 30)[:, None]


@pytest.mark.parametrize(("domain", "vertices"), POLYTOPES)
def test_projection_is_the_nearest_point_of_the_vertices_hull(domain, vertices):
    for x in VECTORS:
        point = domain.project(x)
        _, residual = optimize.nnls(np.vstack([vertices.T, np.ones(len(vertices))]), np.append(point, 1))
        assert residual < 1e-9
        assert ((vertices - point) @ (x - point)).max() < 1e-9


@pytest.mark.parametrize(("domain", "vertices"), POLYTOPES)
def test_extents_match_the_vertices(domain, vertices):
    assert domain.diameter == pytest.approx(max(np.linalg.norm(a - b) for a in vertices for b in vertices))
    for x in VECTORS:
        drop = ((domain.center - vertices) @ x).max()
        assert drop - 1e-9 <= domain.steepest_drop(x) <= drop + 1e-3 * np.linalg.norm(x)
        point = domain.project(x)
        assert np.linalg.norm(vertices - point, axis=1).max() - 1e-9 <= domain.farthest(point) <= domain.diameter + 1e-9


def test_a_projection_alone_never_understates_the_drop_on_a_curved_set():
    ball = Ball([1, 2, 3], 2)
    own = ConvexSet(ball.project, diameter=4, center=[3, 2, 3])
    for slope in VECTORS:
        exact = slope @ (own.center - ball.center) + 2 * np.linalg.norm(slope)
        assert exact <= own.steepest_drop(slope) <= exact + 2e-3 * np.linalg.norm(slope)


def test_ball():
    ball = Ball([1, 1], 5)
    assert ball.project([7, 9]) == pytest.approx([4, 5])
    assert ball.project([2, 3]) == pytest.approx([2, 3])
    assert (ball.diameter, ball.farthest(np.array([1.0, 3])), ball.steepest_drop(np.array([3.0, 4]))) == (10, 7, 25)


def test_a_huge_step_still_lands_on_the_simplex():
    assert Simplex(3).project([1e30, 0, -1e30]).tolist() == [1, 0, 0]


@pytest.mark.parametrize("domain", [Ball([0, 0, 0], 1), Box(LOW, HIGH), Simplex(3), TRIANGLE])
def test_projection_leaves_its_argument_alone(domain):
    x = np.array([7.0, -8, 9])
    domain.project(x)
    assert x.tolist() == [7, -8, 9]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ball([0, np.nan], 1), "center: coordinate 1"),
        (lambda: Ball([0], 0), "radius"),
        (lambda: Ball(np.eye(2), 1), "shape"),
        (lambda: Box([0, 2], [1, 1]), "coordinate 1"),
        (lambda: Box([0, 0], [1, 1, 1]), "2 coordinates"),
        (lambda: Box(0, np.inf), "finite"),
        (lambda: Box(1, 1), "distance"),
        (lambda: Simplex(2.5), "dimension"),
        (lambda: Simplex(3).project([1, 2]), "domain has 3"),
        (lambda: ConvexSet(None, diameter=1, center=[0]), "project"),
        (lambda: ConvexSet(lambda x: x * np.nan, diameter=1, center=[0]), "result of project"),
    ],
)
def test_bad_sets_are_refused(make, message):
    with pytest.raises(TailboundError, match=message):
        make()


def test_an_understated_diameter_is_caught():
    with pytest.raises(AssumptionViolated, match="diameter"):
        ConvexSet(Ball([0], 5).project, diameter=1, center=[0]).project([4])


@pytest.mark.parametrize("domain", [Ball([0, 0, 0], 1), Box(LOW, HIGH), Simplex(3), TRIANGLE])
def test_a_loop_that_steps_in_place_cannot_move_the_domain(domain):
    x = domain.center
    with pytest.raises(ValueError, match="read-only"):
        x -= 1
    assert domain.project(x).flags.writeable
