"""The bounded oracle keeps its mean, stays within B, and rarely changes an output. Clipping cannot do all three."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import tailbound as tb
from tailbound.reduction.bounded_law import BoundedLaw, by_averaging, by_rejection
from tailbound.reduction.laws import from_distribution, from_population

CALLS, DELTA = 4, 0.4
# Mostly zeros, with a rare far value: the case on which the paper shows clipping to fail.
SKEWED = np.array([0.0] * 950 + [1.0] * 40 + [4.0] * 10)
SKEWED_TAIL = tb.SubWeibull(gamma=1, sigma=0.9, c=1)
GRID = (np.arange(20_000) + 0.5) / 20_000


def by_clipping(law, tail, n, delta):
    """Clips at the sharper coupling's own B."""
    limit = by_averaging(law, None, n, delta).noise_bound
    return BoundedLaw(law, limit, lambda u, rng: np.clip(law.at(u), law.mean - limit, law.mean + limit))


def bounded_draws(build, law, tail):
    bounded, rng = build(law, tail, CALLS, DELTA), np.random.default_rng(0)
    real = np.array([law.at(u) for u in GRID])
    replacements = [bounded.replace(u, rng) for u in GRID]
    draws = np.array([kept if new is None else new for kept, new in zip(real, replacements, strict=True)])
    return real, draws, bounded.noise_bound


@pytest.mark.parametrize(("build", "keeps_mean"), [(by_averaging, True), (by_rejection, True), (by_clipping, False)])
def test_the_three_properties_on_skewed_noise(build, keeps_mean):
    # Only the rejection sampler is random here. Its margins of over 5 standard errors fail once in 10^6 seeds.
    real, draws, limit = bounded_draws(build, from_population(SKEWED, None), SKEWED_TAIL)
    assert np.abs(draws - SKEWED.mean()).max() <= limit * (1 + 1e-12)
    assert np.mean(draws != real) <= DELTA / CALLS
    assert (abs(draws.mean() - SKEWED.mean()) < 0.01) == keeps_mean


@pytest.mark.parametrize(
    "law",
    [stats.lognorm(1), stats.t(3, loc=5), stats.gumbel_l(), stats.uniform(), tb.ExtremalLaw(0.5, 1, 2)],
    ids=["lognormal", "student", "gumbel", "uniform", "extremal"],
)
def test_a_continuous_law_keeps_its_mean_by_independent_quadrature(law):
    top = from_distribution(law).top(0.01)
    start, end = (optimize.bisect(lambda u: top.holds(u) - 0.5, edge, 0.5, xtol=1e-16) for edge in (-1, 2))
    kept = integrate.quad(law.ppf, max(start, 0), min(end, 1), points=[0.5], epsabs=1e-11)[0]
    assert end - start == pytest.approx(0.99)
    assert kept + 0.01 * (law.mean() + top.noise) == pytest.approx(law.mean(), abs=1e-8)
    assert law.cdf(law.mean() - top.reach) + law.sf(law.mean() + top.reach) == pytest.approx(0.01, rel=1e-6)


@pytest.mark.parametrize(
    "law",
    [stats.poisson(3, loc=0.5), stats.geom(0.2), stats.rv_discrete(values=([0, 0.5, 9], [0.5, 0.45, 0.05]))(loc=1)],
)
def test_a_discrete_law_keeps_its_mean(law):
    real, draws, limit = bounded_draws(by_averaging, from_distribution(law), None)
    assert draws.mean() == pytest.approx(law.mean(), abs=2e-3)
    assert np.abs(draws - law.mean()).max() <= limit < np.abs(real - law.mean()).max()


@pytest.mark.parametrize("norm", [None, lambda vector: np.abs(vector).sum()])
def test_vectors_in_any_norm(norm):
    population = np.random.default_rng(0).exponential(size=(250, 3)) ** 2
    _, draws, limit = bounded_draws(by_averaging, from_population(population, norm), None)
    sizes = np.linalg.norm(draws - population.mean(axis=0), ord=2 if norm is None else 1, axis=1)
    assert draws.mean(axis=0) == pytest.approx(population.mean(axis=0), rel=1e-12)
    assert sizes.max() == pytest.approx(limit)


def greedy(ask):
    """Each query depends on the last answer."""
    answers = [0.0]
    for _ in range(CALLS):
        scale = 1 if answers[-1] > 0 else 2
        answers.append(ask(scale) / scale)
    return answers[1:]


@pytest.mark.parametrize("method", ["best", "attia-koren"])
def test_an_adaptive_algorithm_rarely_sees_a_difference(method):
    # Each comparison with `limit` or 5 standard errors fails by chance less than once in 10^6 seeds.
    rng, laws = np.random.default_rng(0), {scale: scale * SKEWED for scale in (1, 2)}
    tails = {scale: SKEWED_TAIL.scaled(scale) for scale in laws}
    runs = [tb.couple(greedy, laws.get, CALLS, DELTA, rng=rng, method=method, tail=tails.get) for _ in range(2000)]
    differing = sum(not run.identical for run in runs)
    assert stats.binom.isf(1e-6, 2000, DELTA / 4) < differing <= stats.binom.isf(1e-6, 2000, DELTA)
    assert all(run.identical == (run.real == run.bounded) == (run.changed == 0) for run in runs)
    answers = np.array([run.bounded for run in runs])
    assert abs(answers.mean() - SKEWED.mean()) < 5 * answers.std() / math.sqrt(answers.size)
    assert np.abs(answers - SKEWED.mean()).max() <= tb.reduction_bound(SKEWED_TAIL, CALLS, DELTA, method)
    assert runs[0].noise_bound == pytest.approx(tb.reduction_bound(tails[2], CALLS, DELTA, method))


@pytest.mark.parametrize("method", ["best", "attia-koren"])
def test_a_law_that_meets_its_assumption_with_equality_is_accepted(method):
    law = tb.ExtremalLaw(1, 2)
    run = tb.couple(
        lambda ask: {"x": np.array([ask(), ask()])}, lambda query: law, 2, 1e-9, rng=0, method=method, tail=law.tail
    )
    assert run.identical
    assert run.noise_bound == pytest.approx(tb.reduction_bound(law.tail, 2, 1e-9, method))
    assert "is identical to" in repr(run)


def test_scipys_newer_distributions_and_an_algorithm_that_writes_to_its_answers():
    assert tb.couple(lambda ask: ask(), lambda query: stats.Normal(), 1, 0.05, rng=0).noise_bound == pytest.approx(
        1.959964
    )

    def doubling(ask):
        answer = ask()
        answer *= 2
        return answer

    run = tb.couple(doubling, lambda query: [[1.0, 2.0]], 1, rng=0)
    assert run.real.tolist() == run.bounded.tolist() == [2, 4]


@pytest.mark.parametrize("method", ["best", "attia-koren"])
def test_a_law_that_is_heavier_than_stated_is_refused(method):
    with pytest.raises(tb.AssumptionViolated, match="State a heavier tail"):
        tb.couple(greedy, lambda query: SKEWED, CALLS, 0.01, method=method, tail=SKEWED_TAIL.scaled(0.1))


@pytest.mark.parametrize(
    ("law", "options", "message"),
    [
        (SKEWED, {"n": 3}, "more than n = 3"),
        (SKEWED, {"method": "attia-koren"}, "Pass tail="),
        (SKEWED, {"delta": 1e-300}, "too rare"),
        (0.3, {}, "must be a SciPy distribution"),
        ([1, math.nan], {}, "row 1"),
        (stats.cauchy(), {}, "mean of the oracle"),
        (stats.gamma, {}, "all of its parameters"),
        ([[0, 1], [1, 0]], {"tail": tb.SubGaussian(9)}, "assumption on the norm"),
    ],
)
def test_bad_input(law, options, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.couple(greedy, lambda query: law, **{"n": CALLS} | options)


@pytest.mark.parametrize("shift", [0.1, 1.1, -7.3])
def test_a_shifted_discrete_law_keeps_every_atom(shift):
    def run(law):
        return tb.couple(lambda ask: [ask() for _ in range(200)], lambda query: law, 200, rng=0)

    listed = stats.rv_discrete(values=([0, 3, 4], [0.2, 0.7, 0.1]))
    for plain, shifted in [
        (stats.poisson(3.2), stats.poisson(3.2, loc=shift)),
        (stats.binom(n=9, p=0.3), stats.binom(9, 0.3, shift)),
        (listed, listed(loc=shift)),
    ]:
        assert run(shifted).real == pytest.approx(np.add(run(plain).real, shift))
        assert run(shifted).noise_bound == pytest.approx(run(plain).noise_bound)


def test_an_output_that_is_refilled_is_not_compared_with_itself():
    answers = np.zeros(5)

    def algorithm(ask):
        answers[:] = [ask() for _ in answers]
        return answers

    run = tb.couple(algorithm, lambda query: stats.expon(), 5, 0.9, rng=0)
    assert run.changed > 0
    assert not run.identical


def test_a_tiny_population_keeps_its_noise_bound():
    run = tb.couple(lambda ask: ask(), lambda query: [0, 1e-170, 5e-170], 1, rng=0)
    assert run.noise_bound == pytest.approx(3e-170, abs=0, rel=1e-9)
