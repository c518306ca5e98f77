"""Chernoff's bound, the conjugate, McDiarmid, the moment bound, the maximum and the audit."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.bounds import moment_bound


def sub_gamma(lam):
    return lam * lam / (2 * (1 - lam))


def test_the_conjugate_errs_low_and_its_inverse_high():
    star = tb.conjugate(sub_gamma)
    for y in (1e-4, 1, 700):
        x = math.sqrt(2 * y) + y
        assert y * (1 - 1e-9) < star(x) <= y
        assert x <= star.inverse(y) < x * (1 + 1e-9)
    assert star(-1) == 0


def test_chernoff_says_nothing_beyond_a_pole():
    assert sub_gamma(2) < 0
    assert tb.chernoff(sub_gamma, 3, lam=2) == 1
    assert tb.chernoff(sub_gamma, 3) < tb.chernoff(sub_gamma, 3, lam=0.5) == pytest.approx(math.exp(-1.25))


def test_a_probability_that_underflows_is_not_called_impossible():
    assert tb.chernoff(lambda lam: lam * lam / 2, 100) > 0


def test_remark_6_12_holds_by_enumeration_and_beats_theorem_6_11():
    # The first input picks which half of the others is summed, so at any point only half of them matter.
    points = np.array(list(itertools.product([0.0, 1.0], repeat=17)))
    halves = points[:, 1:].reshape(-1, 2, 8).sum(axis=2).clip(3, 5)
    cube = np.where(points[:, 0], *halves.T).reshape([2] * 17)
    ranges = [np.ptp(cube, axis=axis, keepdims=True) for axis in range(17)]
    differences, joint = [each.max() for each in ranges], sum(each**2 for each in ranges).max()
    plain, refined = tb.mcdiarmid(differences), tb.mcdiarmid(differences, sum_of_squares=joint)
    assert (plain.method, refined.method) == ("mcdiarmid", "entropy")
    assert refined.radius(0.05, "upper") == pytest.approx(math.sqrt(joint * math.log(20) / 2))
    assert np.mean(cube - cube.mean() >= 1) <= refined.probability(1, "upper") < plain.probability(1, "upper")


@pytest.mark.parametrize("p", [2, 3, 7.5])
@pytest.mark.parametrize("n", [1, 40])
def test_the_moment_bound_is_above_exact_moments(p, n):
    counts = np.arange(400)
    cases = [
        (tb.Bounded(0, 1), stats.binom.pmf(counts, n, 0.5), 0.5),
        (tb.Bounded(0, 1), stats.binom.pmf(counts, n, 0.1), 0.1),
        (tb.LogMGF(lambda lam: math.expm1(lam) - lam), stats.poisson.pmf(counts, n), 1),
    ]
    for tail, chances, mean in cases:
        exact = (chances @ np.abs(counts / n - mean) ** p) ** (1 / p)
        assert exact <= moment_bound(tail, n, p) < 6 * exact
    laplace_norm = math.gamma(1 + p) ** (1 / p)
    assert moment_bound(tb.ExtremalLaw(1, 1).tail, n, p) == pytest.approx(math.sqrt((p - 1) / n) * laplace_norm)


@pytest.mark.parametrize("gamma", [0.5, 2])
@pytest.mark.parametrize("n", [1, 100, 10**15])
def test_the_maximum_is_valid_and_tight_on_the_extremal_law(gamma, n):
    law = tb.ExtremalLaw(gamma, 3, c=2)
    assert 0.05 / 1.05 < law.max_exceedance(tb.max_of(law.tail, n).radius(0.05), n) <= 0.05


@pytest.mark.parametrize(
    ("failures", "verdict"), [(0, "supported"), (50, "undecided"), (90, "refuted"), (1000, "refuted")]
)
def test_the_audit_gives_the_exact_binomial_interval(failures, verdict):
    runs = itertools.count()
    result = tb.audit(lambda rng: next(runs) < failures, 0.05, runs=1000)
    expected = stats.binomtest(failures, 1000).proportion_ci(0.99)
    assert (result.low, result.high) == pytest.approx(expected, rel=1e-8)
    assert (result.verdict, result.rate, result.claimed) == (verdict, failures / 1000, 0.05)
    assert verdict in repr(result)


def test_the_audit_is_reproducible_and_refutes_students_t_on_rare_values():
    def t_interval_misses(rng):
        x = rng.random(30) < 0.05
        return abs(x.mean() - 0.05) > 2.045 * x.std(ddof=1) / math.sqrt(30)

    # The true rate is above 0.21, so this fails by chance less than once in 10^12 seeds.
    first, second = (tb.audit(t_interval_misses, 0.05, runs=1000, rng=4) for _ in range(2))
    assert first.verdict == "refuted"
    assert first.failures == second.failures


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tb.markov(-1, 1), "mean must be at least 0"),
        (lambda: tb.markov(1, 0), "t must be above 0"),
        (lambda: tb.chernoff(sub_gamma, 1, lam=-1), "lam must be at least 0"),
        (lambda: tb.chernoff(lambda lam: -lam, 1), "subtract"),
        (lambda: tb.conjugate("lam**2"), "psi must be a function"),
        (lambda: tb.mcdiarmid([1, -1]), r"differences\[1\]"),
        (lambda: tb.mcdiarmid([]), "largest of the differences"),
        (lambda: tb.mcdiarmid(), "Give differences"),
        (lambda: moment_bound(tb.FiniteVariance(1), 10, 3), "no finite bound on moment 3"),
        (lambda: moment_bound(tb.SubGaussian(1), 10, 1), "p must be at least 2"),
        (lambda: tb.audit(lambda rng: None, runs=5), "outcome of run 0"),
        (lambda: tb.audit(lambda rng: 0.3, runs=5), "True"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(tb.TailboundError, match=message):
        call()
