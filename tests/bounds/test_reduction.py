"""The noise bound, its floor, and the lifting of numbers and formulas."""

import json
import math

import mpmath
import numpy as np
import pytest
import sympy
from scipy import integrate, stats

import tailbound as tb

B, DELTA, N = sympy.symbols("B delta n", positive=True)
AZUMA = B * sympy.sqrt(2 * N * sympy.log(1 / DELTA))
HEAVY = tb.SubWeibull(gamma=0.5, sigma=2)


def azuma(bound, delta):
    return bound * math.sqrt(2 * 1000 * math.log(1 / delta))


@pytest.mark.parametrize("gamma", [0.5, 0.7, 1, 1.5, 2])
@pytest.mark.parametrize("n", [100, 10**4, 10**15])
def test_the_default_is_between_the_floor_and_theorem_1_over_3_6(gamma, n):
    tail = tb.SubWeibull(gamma=gamma, sigma=1)
    published = tb.reduction_bound(tail, n, 0.05, "attia-koren")
    assert tb.reduction_floor(tail, n, 0.05) < tb.reduction_bound(tail, n, 0.05) < published / 3.6


@pytest.mark.parametrize(
    ("gamma", "n", "delta"), [(0.05, 10**15, 1e-300), (0.05, 1, 0.9), (30, 5, 0.5), (1, 1, 1e-300)]
)
def test_extreme_parameters_against_mpmath(gamma, n, delta):
    ratio = 2 * mpmath.mpf(n) / delta
    exact = float(ratio * mpmath.gammainc(1 + 1 / gamma, mpmath.log(ratio)))
    assert exact <= tb.reduction_bound(tb.SubWeibull(gamma=gamma, sigma=1), n, delta) < exact * (1 + 1e-6)


def test_other_assumptions_cover_the_top_average_of_their_worst_laws():
    p = 0.05 / 100
    normal_top = stats.norm.pdf(stats.norm.isf(p / 2)) * 2 / p
    assert normal_top < tb.reduction_bound(tb.SubGaussian(1), 100, 0.05) < 1.1 * normal_top
    assert math.sqrt((1 - p) / p) < tb.reduction_bound(tb.FiniteVariance(1), 100, 0.05) < 1.001 * math.sqrt(1 / p)
    assert tb.reduction_bound(tb.BoundedNoise(3), 100, 0.05) == 3


@pytest.mark.parametrize("n", [1, 7, 10**15])
def test_the_floor_is_where_the_extremal_law_leaves_the_ball_with_probability_delta(n):
    law = tb.ExtremalLaw(0.5, 2, c=2)
    assert 0.3 <= law.max_exceedance(tb.reduction_floor(law.tail, n, 0.3), n) < 0.3 + 1e-9


@pytest.mark.parametrize("law", [tb.ExtremalLaw(1, 2), tb.ExtremalLaw(0.5, 1, c=2), tb.ExtremalLaw(2, 3)], ids=repr)
def test_the_extremal_law_agrees_with_itself(law):
    levels = np.array([1e-9, 0.2, 0.7])
    assert law.cdf(law.ppf(levels)) == pytest.approx(levels)
    assert integrate.quad(law.pdf, law.isf(0.3), law.isf(0.1))[0] == pytest.approx(0.2)
    # A correct sampler fails this once in a million seeds; one with a 10% smaller scale must fail it.
    draws = law.sample(200_000, rng=0)
    assert stats.kstest(draws, law.cdf).pvalue > 1e-6 > stats.kstest(0.9 * draws, law.cdf).pvalue


def test_lifting_azuma_as_published_is_theorem_3():
    lifted = tb.lift(azuma, HEAVY, 1000, 0.05, "attia-koren")
    assert lifted.value == pytest.approx(tb.sum_of(HEAVY, 1000, "attia-koren").radius(0.05, "upper"), rel=1e-9)


def test_lift_finds_the_best_split_and_spends_no_more_than_delta():
    lifted = tb.lift(azuma, HEAVY, 1000, 0.05)
    by_grid = min(azuma(tb.reduction_bound(HEAVY, 1000, part), 0.05 - part) for part in np.linspace(1e-3, 0.049, 49))
    assert by_grid * 0.999 < lifted.value <= by_grid * (1 + 1e-5)
    assert lifted.coupling_delta + lifted.guarantee_delta == pytest.approx(0.05, rel=1e-15)
    assert lifted.noise_bound == tb.reduction_bound(HEAVY, 1000, lifted.coupling_delta)
    assert lifted.value == azuma(lifted.noise_bound, lifted.guarantee_delta)
    assert "tuned to noise bounded by" in repr(lifted)


def test_bounded_noise_is_lifted_for_free():
    assert tb.lift(azuma, tb.BoundedNoise(2), 1000, 0.05).value == azuma(2, 0.05)
    assert tb.lift_formula(AZUMA, bound=B, delta=DELTA, n=N, tail=tb.BoundedNoise(2)).expression == AZUMA.subs(B, 2)


@pytest.mark.parametrize("method", ["exact", "attia-koren"])
@pytest.mark.parametrize("gamma", [0.25, 0.5, 0.7, 2])
def test_the_formula_evaluates_to_the_number(method, gamma):
    tail = tb.SubWeibull(gamma=gamma, sigma=math.pi, c=3)
    expected = azuma(tb.reduction_bound(tail, 1000, 0.025, method.replace("exact", "best")), 0.025)
    symbols = {name: sympy.Symbol(name, positive=True) for name in ("gamma", "sigma", "c")}
    values = {N: 1000, DELTA: 0.05} | {symbol: getattr(tail, name) for name, symbol in symbols.items()}
    for stated in (tail, symbols):
        lifted = tb.lift_formula(AZUMA, bound=B, delta=DELTA, n=N, tail=stated, method=method)
        assert float(lifted.expression.subs(values)) == pytest.approx(expected, rel=1e-9)
        assert r"\delta" in json.loads(json.dumps(lifted.to_dict()))["latex"]


@pytest.mark.parametrize("argument", ["expression", "bound", "delta", "n", "tail", "sigma"])
def test_text_is_never_evaluated(argument, tmp_path):
    marker = tmp_path / "evaluated"
    text = f"open({str(marker)!r}, 'w')"
    given = {"expression": AZUMA, "bound": B, "delta": DELTA, "n": N, "tail": HEAVY}
    given |= {"tail": {"gamma": 1, "sigma": text, "c": 2}} if argument == "sigma" else {argument: text}
    with pytest.raises(tb.TailboundError, match=f"{argument} must be"):
        tb.lift_formula(**given)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tb.reduction_bound(HEAVY, 10, 0), "delta must be"),
        (lambda: tb.reduction_bound(tb.FiniteVariance(1), 10, 0.05, "attia-koren"), "needs a sub-Weibull tail"),
        (lambda: tb.reduction_floor(tb.SubGaussian(1), 10, 0.05), "has no floor"),
        (lambda: tb.reduction_floor(HEAVY.within(0, 1), 10, 0.05), "has no floor"),
        (lambda: tb.reduction_floor(HEAVY, 1, 0.9, "attia-koren"), "delta ≤ 0.5"),
        (lambda: tb.ExtremalLaw(1, -1), "sigma must be"),
        (lambda: tb.lift(lambda bound, delta: math.nan, HEAVY, 10), r"guarantee\(.*must be a number"),
        (lambda: tb.lift_formula(N, bound=B, delta=DELTA, n=N, tail=HEAVY), "a symbol of the expression"),
        (lambda: tb.lift_formula(AZUMA, bound=B, delta=sympy.Symbol("delta"), n=N, tail=HEAVY), "same symbol"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(tb.TailboundError, match=message):
        call()


def test_lift_passes_over_a_split_at_which_the_guarantee_overflows():
    lifted = tb.lift(lambda bound, delta: math.exp(bound), tb.SubWeibull(gamma=0.3, sigma=0.3), 10)
    assert lifted.value == math.exp(lifted.noise_bound)


def test_lift_formula_refuses_a_second_symbol_named_delta():
    bound, delta = sympy.symbols("B delta", positive=True)
    with pytest.raises(tb.TailboundError, match="another symbol"):
        tb.lift_formula(bound / delta / sympy.Symbol("delta"), bound=bound, delta=delta, n=5, tail=tb.SubGaussian(1))


@pytest.mark.parametrize("gamma", [0.05, 0.3, 0.5, 0.6, 0.9, 1, 1.3, 2, 10])
def test_the_closed_formula_is_above_the_exact_bound_and_near_it(gamma):
    shape, c = sympy.symbols("gamma c", positive=True)
    closed = tb.lift_formula(B, bound=B, delta=DELTA, n=N, tail={"gamma": shape, "sigma": 1, "c": c}).expression
    assert not closed.has(sympy.uppergamma)
    for n, delta, factor in [(1, 0.99, 1), (100, 0.05, 1), (100, 0.5, 1), (10**9, 1e-6, 30)]:
        ratio = mpmath.mpf(2 * n * factor) / delta
        exact = float(ratio * mpmath.gammainc(1 + 1 / mpmath.mpf(gamma), mpmath.log(ratio)))
        value = float(closed.subs({shape: gamma, c: factor, N: n, DELTA: delta}))
        assert value >= exact * (1 - 1e-12)
        assert value <= 1.15 * exact or n < 100 or gamma < 0.5


def test_no_rendering_of_a_formula_drops_the_caveat():
    lifted = tb.lift_formula(AZUMA, bound=B, delta=DELTA, n=N, tail=HEAVY.as_estimate())
    assert "estimated, not guaranteed" in lifted._repr_latex_()


def test_only_the_default_coupling_keeps_the_variance():
    ours, published = (tb.lift(lambda bound, delta: bound, HEAVY, 100, method=each) for each in ("best", "attia-koren"))
    assert (ours.variance_bound, published.variance_bound) == (HEAVY.variance_bound, published.noise_bound**2)
    assert "convex moment" in ours.premise()
    assert "convex moment" not in published.premise()


def uneven_azuma(bounds, delta):
    return math.sqrt(2 * np.sum(bounds**2) * math.log(1 / delta))


def test_each_round_may_have_its_own_assumption():
    tails = [HEAVY, HEAVY.scaled(0.1), tb.BoundedNoise(3)] * 20
    lifted = tb.lift(uneven_azuma, tails)
    assert lifted.noise_bound.tolist() == [tb.reduction_bound(tail, 60, lifted.coupling_delta) for tail in tails]
    assert lifted.coupling_delta + lifted.guarantee_delta == pytest.approx(0.05)
    assert lifted.value == uneven_azuma(lifted.noise_bound, lifted.guarantee_delta)
    alike = tb.lift(lambda bound, delta: uneven_azuma(np.full(60, bound), delta), HEAVY, 60)
    assert lifted.value < 0.6 * alike.value
    assert tb.lift(uneven_azuma, [HEAVY] * 60).value == pytest.approx(alike.value)
    assert len(json.loads(json.dumps(lifted.to_dict()))["noise_bound"]) == 60
    with pytest.raises(tb.TailboundError, match="n is 5"):
        tb.lift(uneven_azuma, tails, 5)


def test_with_no_horizon_the_chances_of_a_changed_call_sum_to_less_than_their_share():
    lifted = tb.lift(uneven_azuma, tb.SubWeibull(gamma=1, sigma=1))
    # For this tail, B = log(2/p) + 1 at a chance p of a change.
    total = sum(2**epoch * 2 * math.exp(1 - lifted.noise_bound_at(2**epoch)) for epoch in range(60))
    assert 0.0245 < total <= lifted.coupling_delta == 0.05 - lifted.guarantee_delta
    bounds = np.array([lifted.noise_bound_at(t) for t in range(1, 21)])
    assert lifted.value_at(20) == uneven_azuma(bounds, 0.025)
    assert "every time" in json.loads(json.dumps(lifted.to_dict()))["statement"]
    assert tb.lift(uneven_azuma, tb.BoundedNoise(2)).value_at(9) == uneven_azuma(np.full(9, 2), 0.05)
    with pytest.raises(tb.TailboundError, match="use n="):
        tb.lift(lambda bound, delta: 2 * bound, HEAVY)


def test_an_infinite_guarantee_says_that_it_says_nothing():
    assert "says nothing" in repr(tb.lift(lambda bound, delta: math.inf, HEAVY, 10))


def test_with_no_horizon_a_guarantee_that_fails_gets_a_clear_answer():
    tail = tb.SubGaussian(1)
    with pytest.raises(tb.TailboundError, match="array of the calls' bounds"):
        tb.lift(lambda bound, delta: math.sqrt(bound), tail)
    assert tb.lift(lambda bounds, delta: math.exp(bounds.sum()), tail).value_at(3000) == math.inf
    assert "says nothing" in repr(tb.lift(lambda bounds, delta: bounds.sum(), tb.SubWeibull(gamma=0.005, sigma=1)))


def test_a_sub_gaussian_formula_has_no_decimals():
    bound, delta, n = sympy.symbols("B delta n", positive=True)
    lifted = tb.lift_formula(bound, bound=bound, delta=delta, n=n, tail=tb.SubGaussian(2.5))
    assert lifted.expression == 5 * sympy.sqrt(2) / 2 * sympy.sqrt(sympy.log(4 * n / delta) + 1)
