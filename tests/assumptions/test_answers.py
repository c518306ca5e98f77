import math

import mpmath
import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.assumptions import Difference
from tests.laws import ASSUMPTIONS, every_name, every_tail, worst_two_point


def test_the_suite_covers_every_public_assumption():
    public = {getattr(tb, name) for name in dir(tb.assumptions) if hasattr(tb, name) and name[0].isupper()}
    public -= {tb.Tail, tb.Capped}  # to the engines, a cap is a range
    assert public <= {type(tail) for tail, _ in ASSUMPTIONS.values()}
    assert len(public) == 9


def assert_covers(tail, values, chances):
    values, chances = np.array(values), np.array(chances)
    assert chances @ values**2 <= tail.variance_bound * (1 + 1e-9)
    for t in [0, *np.abs(values), *np.linspace(0, 1.2 * np.abs(values).max(), 13)]:
        assert chances[np.abs(values) >= t].sum() <= tail.survival(t) + 1e-12
        assert chances[values <= -t].sum() <= tail.survival_below(t) + 1e-12
        assert chances[values >= t].sum() <= tail.survival_above(t) + 1e-12
        assert chances @ np.maximum(values - t, 0) <= tail.excess(t) + 1e-12
        assert chances @ np.maximum(-values - t, 0) <= tail.shortfall(t) + 1e-12
        assert chances @ np.maximum(np.abs(values) - t, 0) <= np.exp(tail.log_overshoot(t)) + 1e-12
    for share in chances * 0.999:
        assert chances[values < -tail.distance_below(math.log(share))].sum() <= share
        assert chances[np.abs(values) > tail.inverse_survival(share)].sum() <= share
    for lam in (-3, -0.4, 0.01, 0.7, 5):
        assert np.logaddexp.reduce(np.log(chances) + lam * values) <= tail.log_mgf(lam) + 1e-9
    if tail.sub_weibull:
        gamma, sigma, c = tail.sub_weibull
        assert all(chances[np.abs(values) >= t].sum() <= c * math.exp(-((t / sigma) ** gamma)) for t in np.abs(values))


@every_name
@pytest.mark.parametrize("chance", [0.4, 0.03, 1e-4])
@pytest.mark.parametrize("sign", [1, -1])
def test_every_answer_covers_the_worst_two_point_laws(name, chance, sign):
    tail, law = ASSUMPTIONS[name][0], np.array(worst_two_point(name, chance, sign))
    assert_covers(tail, law, [chance, 1 - chance])
    assert_covers(tail.scaled(-2.5), -2.5 * law, [chance, 1 - chance])
    assert_covers(Difference(tail.scaled(-1), tail), 2 * law, [chance, 1 - chance])
    assert_covers(tail.minus(tail.scaled(-1), times=30), 31 * law, [chance, 1 - chance])


@every_tail
def test_survival_and_its_inverse_agree(tail):
    shares = np.array([0.3, 1e-2, 1e-4, 1e-30])
    distances = tail.inverse_survival(shares)
    assert np.all(tail.survival(distances * (1 + 1e-9)) <= shares * (1 + 1e-6))
    assert np.all(np.diff(distances) >= 0)
    assert np.all(np.diff(tail.survival(np.linspace(0, 30, 500))) <= 0)


@pytest.mark.parametrize(("gamma", "y"), [(0.05, 1e30), (0.5, 0.1), (0.5, 40), (2, 3), (1, 900)])
def test_sub_weibull_overshoot_matches_mpmath(gamma, y):
    knee = math.log(2) ** (1 / gamma)
    truth = mpmath.log(2 / gamma * mpmath.gammainc(1 / gamma, max(y, knee) ** gamma) + max(knee - y, 0))
    assert 0 <= tb.SubWeibull(gamma=gamma, sigma=1).log_overshoot(y) - truth < 1e-9


def test_no_heavier_than_is_just_above_the_distribution_itself():
    tail = tb.NoHeavierThan(stats.laplace(5, 2))
    assert math.exp(-3) <= tail.survival(6) <= 1.01 * math.exp(-3)
    assert 2 * math.exp(-3) <= tail.excess(6) <= 1.01 * 2 * math.exp(-3)
    assert tail.support == (-math.inf, math.inf)
    assert tb.NoHeavierThan(stats.bernoulli(0.5)).survival(0.5) == 1


def test_psi_ends_at_its_first_pole():
    tail = tb.LogMGF(lambda lam: lam * lam / ((1 - abs(lam)) * (2 - abs(lam))))
    assert tail.log_mgf(0.5) == pytest.approx(1 / 3)
    assert tail.log_mgf(1.5) == tail.log_mgf(10) == math.inf


def test_psi_that_says_nothing_of_one_side():
    tail = tb.LogMGF(lambda lam: lam * lam / 2 if lam > 0 else math.inf)
    assert tail.shortfall(3) == math.inf
    assert tail.scaled(-1).shortfall(3) < 0.002


@every_tail
def test_the_estimated_flag_survives(tail):
    derived = tail.as_estimate().scaled(-3).within(low=-50, high=70).within(high=60)
    assert tail.guaranteed
    assert derived.estimated
    assert not derived.guaranteed
    assert derived.to_dict()["estimated"] is True


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tb.SubWeibull(gamma=1, sigma=1, c=0.5), "c must be at least 1, but it is 0.5"),
        (lambda: tb.SubWeibull(gamma=1, sigma=0), "sigma must be above 0, but it is 0"),
        (lambda: tb.SubGaussian(math.nan), "sigma must be a number, but it is nan"),
        (lambda: tb.Bounded(1, 0), "high must be above low"),
        (lambda: tb.Bounded(0, math.nan), "high must be a number"),
        (lambda: tb.SubGaussian(1).within(low=2, high=1), "high must be above low"),
        (lambda: tb.SubGaussian(1).scaled(0), "k must be"),
        (lambda: tb.NoHeavierThan(stats.cauchy()), "variance must be finite"),
        (lambda: tb.NoHeavierThan(stats.gamma), "all of its parameters"),
        (lambda: tb.LogMGF(lambda lam: 1 + lam * lam), "psi must tend to 0"),
    ],
)
def test_bad_parameters_are_named(build, message):
    with pytest.raises(tb.TailboundError, match=message):
        build()


def test_a_psi_whose_variables_changed_is_read_anew():
    sigma, widths = 1, []

    def psi(lam):
        return (lam * sigma) ** 2 / 2

    for sigma in (1, 100):  # noqa: B007
        widths.append(tb.mean_interval(np.zeros(80), tb.LogMGF(psi)).width)
    assert widths[1] == pytest.approx(100 * widths[0])
    assert tb.LogMGF(np.polynomial.Polynomial([0, 0, 0.5])).variance_bound == pytest.approx(1)


def test_a_pole_is_found_where_psi_is_still_tiny():
    # Normal noise less rare exponential jumps; the variance is 201.
    tail = tb.LogMGF(lambda lam: lam * lam / 2 + 1e-8 * (1e5 * lam) ** 2 / (1 + 1e5 * lam))
    assert tail.log_mgf(-1.5e-5) == math.inf
    assert tail.variance_bound >= 200.99
