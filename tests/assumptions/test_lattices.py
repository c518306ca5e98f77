"""`NoHeavierThan` against the pmf of every discrete distribution in SciPy."""

import numpy as np
import pytest
from scipy import stats
from scipy.stats._distr_params import distdiscrete

import tailbound as tb

ATOMS = np.arange(-600.0, 601.0)
# SciPy's own examples, and some with a rare atom or a long tail.
EXAMPLES = [(name, shapes) for name, shapes in distdiscrete if isinstance(name, str)] + [
    ("bernoulli", (0.001,)),
    ("binom", (3, 0.999)),
    ("logser", (0.01,)),
    ("logser", (0.95,)),
    ("yulesimon", (3.5,)),
    ("poisson", (0.001,)),
]
# SciPy sums an infinite series for each value of their survival functions, which takes it many seconds.
SLOW_IN_NEW_STYLE = ("skellam", "betanbinom")
every_example = pytest.mark.parametrize(("name", "shapes"), EXAMPLES, ids=[name for name, _ in EXAMPLES])


def assert_above_the_pmf(tail, atoms, masses, mean):
    order = np.argsort(-np.abs(atoms - mean))
    distances, masses = np.abs(atoms - mean)[order], masses[order]
    assert np.all(masses.cumsum() <= tail.survival(distances * (1 - 1e-12)) + 1e-14)
    assert masses @ distances**2 <= tail.variance_bound
    for y in np.append(distances[-20:], distances[-20:] / 2):
        assert masses @ np.maximum(distances - y, 0) <= np.exp(tail.log_overshoot(y)) + 1e-12


def test_the_examples_name_every_discrete_distribution():
    assert {name for name, each in vars(stats).items() if isinstance(each, stats.rv_discrete)} == dict(EXAMPLES).keys()


@every_example
def test_old_style_and_shifted(name, shapes):
    family = getattr(stats, name)
    tail = tb.NoHeavierThan(family(*shapes, loc=0.1))
    assert_above_the_pmf(tail, ATOMS, family.pmf(ATOMS, *shapes), family.mean(*shapes))
    assert np.array_equal(tail.survival(ATOMS), tb.NoHeavierThan(family(*shapes)).survival(ATOMS))


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="this SciPy has no discrete distributions of the new style")
@pytest.mark.parametrize(("name", "shapes"), [each for each in EXAMPLES if each[0] not in SLOW_IN_NEW_STYLE])
def test_new_style(name, shapes):
    family = getattr(stats, name)
    try:
        new_family = stats.Binomial if name == "binom" else stats.make_distribution(family)
    except NotImplementedError:
        pytest.skip("SciPy has no new style of it")
    law = new_family(**dict(zip(family.shapes.replace(",", " ").split(), shapes, strict=True)))
    assert_above_the_pmf(tb.NoHeavierThan(law), ATOMS, family.pmf(ATOMS, *shapes), family.mean(*shapes))


@pytest.mark.parametrize("shift", [None, 0.1])
def test_listed_values(shift):
    atoms, masses = np.array([-0.3, 0.25, 7.7]), np.array([0.5, 0.499, 0.001])
    law = stats.rv_discrete(values=(atoms, masses))
    tail = tb.NoHeavierThan(law if shift is None else law(loc=shift))
    assert_above_the_pmf(tail, atoms, masses, masses @ atoms)
    assert tail.survival(1) == pytest.approx(0.001)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="this SciPy has no discrete distributions of the new style")
def test_zeros_do_not_rule_out_a_rare_one():
    assert tb.mean_interval(np.zeros(100), tb.NoHeavierThan(stats.Binomial(n=1, p=0.001))).high >= 0.001


def test_a_tail_that_scipy_takes_from_the_cdf_is_not_lost_to_rounding():
    law, distances = stats.skellam(2, 0.01), np.arange(15, 21) - 1.99
    truth = [law.pmf(np.arange(first, 60)).sum() for first in range(15, 21)]
    assert np.all(tb.NoHeavierThan(law).survival(distances) >= truth)
