"""The theorem that `lift_formula` prints. Its formulas are read back from the LaTeX."""

import math
import re

import numpy as np
import pytest
import sympy
from sympy import exp, log, sqrt
from sympy.parsing import sympy_parser
from sympy.stats import Expectation, Normal, Probability

import tailbound as tb

B, DELTA, N, T, V, K, S, GAMMA, SIGMA = sympy.symbols("B delta n t v K S gamma sigma", positive=True)
AZUMA = B * sqrt(2 * N * log(1 / DELTA))
FORMULAS = {
    "azuma": AZUMA,
    "freedman": sqrt(2 * N * V * log(1 / DELTA)) + 2 * B * log(1 / DELTA) / 3,
    "regret": (2 * B + 1) * sqrt(2 * K * N * log(2 * N**2 / DELTA)) + K,
    "floats": math.pi * B * sqrt(log(2 / DELTA) / (2 * N)) + 2 / 3 * B / N,
}
CHANCE = exp(-(T**2) / (2 * N * B**2))
LAPLACE = tb.SubWeibull(gamma=1, sigma=1)
TAILS = [
    tb.SubWeibull(gamma=0.5, sigma=1.7),
    tb.SubWeibull(gamma=0.63212, sigma=math.e, c=math.pi),
    tb.SubWeibull(gamma=2, sigma=math.pi * 1e-9),
]
VALUES = {"n": 1000, "delta": 0.05, "t": 900, "v": 3, "K": 5}


def lifted(formula=AZUMA, **options):
    return tb.lift_formula(formula, **({"bound": B, "delta": DELTA, "n": N, "tail": LAPLACE} | options))


def value_of(latex, **values):
    text = re.sub(r"\\left|\\right|\\quad|\\\\|&|\n", " ", latex).replace(r"\cdot", "*").replace("p_{n}", "p")
    text = text.replace(r"\log_2", " lg").replace("{", "(").replace("}", ")")
    while (start := text.find(r"\frac")) >= 0:
        depths = np.cumsum([{"(": 1, ")": -1}.get(letter, 0) for letter in text[start + 5 :]])
        middle, end = start + 6 + np.flatnonzero(depths == 0)[:2]
        text = f"{text[:start]} ({text[start + 5 : middle]}/{text[middle:end]}){text[end:]}"
    text = re.sub(r"\\log\^(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))", r"\\power\1", text).replace("\\", " ")
    text = re.sub(r"power(\(.*?\)) \(", lambda found: f"power({found[1]}, ", text)
    functions = {"e": sympy.E, "max": sympy.Max, "Gamma": sympy.uppergamma, "lg": lambda x: log(x, 2)}
    functions["power"] = lambda exponent, x: log(x) ** exponent
    numbers = {name: sympy.Float(value) for name, value in (VALUES | values).items()}
    symbols = {name: sympy.Symbol(name) for name in numbers}
    rules = (*sympy_parser.standard_transformations, sympy_parser.convert_xor, sympy_parser.implicit_multiplication)
    return float(sympy_parser.parse_expr(text.strip(), symbols | functions, rules).subs(numbers))


def conclusion(theorem):
    display = re.search(r"\nThen[^\n]*\n(?:\\\[|\\begin\{align\*\})(.*?)\.\s*(?:\\\]|\\end)", theorem, re.DOTALL)[1]
    return re.split(r"\\[lg]e ", display)[-1]


def numeric(formula, n=1000):
    function = sympy.lambdify([B, DELTA], formula.subs({N: n, V: 3, K: 5, T: 900}), "math")
    return lambda bound, delta: function(float(np.max(bound)), delta)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("tail", TAILS)
def test_the_printed_inequality_is_the_numeric_lift_rounded_up(name, tail):
    formula, guarantee = FORMULAS[name], numeric(FORMULAS[name])
    expected = {
        "attia-koren": tb.lift(guarantee, tail, 1000, method="attia-koren").value,
        "exact": guarantee(tb.reduction_bound(tail, 1000, 0.025), 0.025),
    }
    for method, value in expected.items():
        result = lifted(sympy.Le(S, formula), tail=tail, method=method)
        assert 1 - 1e-9 <= value_of(conclusion(result.theorem)) / value <= 1.003
        assert not re.search(r"\d{7}", result.theorem + result.latex)
    best = tb.lift(guarantee, tail, 1000).value
    assert best <= value_of(conclusion(lifted(formula, tail=tail).theorem)) <= 1.2 * best


@pytest.mark.parametrize("n", [1, 3, 64, 1000])
def test_with_no_horizon_each_time_spends_its_own_share(n):
    result = lifted(n=None)
    share = 0.025 / (n * math.log2(2 * n) * math.log2(4 * n))
    assert value_of(re.search(r"p_\{n\} = (.*), \\\]", result.theorem)[1], n=n) == pytest.approx(share)
    expected = numeric(AZUMA, n)(tb.reduction_bound(LAPLACE, 1, share), share)
    assert value_of(conclusion(result.theorem), n=n, p=share) == pytest.approx(expected)
    assert value_of(result.latex, n=n) == pytest.approx(expected)
    endless = tb.lift(lambda bounds, delta: bounds.max(), LAPLACE)
    assert 1 - 1e-9 <= result.noise_bound.subs({N: n, DELTA: 0.05}) / endless.noise_bound_at(n) <= 1.15


def test_with_no_horizon_the_time_is_never_a_guess_between_symbols():
    with pytest.raises(tb.TailboundError, match="time="):
        lifted(AZUMA * T, n=None)
    assert lifted(AZUMA * T, n=None, time=T).noise_bound.free_symbols == {T, DELTA}


@pytest.mark.parametrize("probability", [Probability, sympy.Function("P")])
def test_the_probability_of_joint_events_gains_delta(probability):
    result = lifted(probability(sympy.And(math.pi * AZUMA <= S, K <= V)) <= DELTA)
    assert (result.form, result.expression.rhs) == ("probability", 2 * DELTA)


def test_a_threshold_between_cases_is_not_rounded():
    assert "1.23456789" in lifted(AZUMA * sympy.Piecewise((1, K < 1.23456789), (5, True))).latex


def test_a_lower_bound_has_no_order_of_growth():
    assert "the right side is" not in lifted(S >= K - AZUMA).theorem.split("Let $")[1].split(r"\begin{proof}")[0]


def test_a_probability_gains_delta():
    expected = numeric(CHANCE)(tb.reduction_bound(LAPLACE, 1000, 0.05), None) + 0.05
    p = sympy.Symbol("p")
    for formula in (CHANCE, p <= CHANCE, sympy.Ge(CHANCE, p)):
        assert value_of(conclusion(lifted(formula, form="probability").theorem)) == pytest.approx(expected)
    assert value_of(conclusion(lifted(Probability(S >= T) <= CHANCE).theorem)) == pytest.approx(expected)
    assert value_of(conclusion(lifted(p >= 1 - CHANCE, form="probability").theorem)) == pytest.approx(1 - expected)
    assert lifted(CHANCE, form="probability", tail=tb.BoundedNoise(2)).expression == CHANCE.subs(B, 2)


def test_a_formula_with_no_delta_asks_for_its_form():
    with pytest.raises(tb.TailboundError, match=r"(?s)form='probability'.*form='value'"):
        _ = lifted(CHANCE).theorem
    assert "almost surely,\n" in lifted(B * N, form="value").theorem


def test_constants_of_the_guarantee_are_rounded_to_weaken_it():
    assert lifted(math.pi * B - math.e * V, tail=tb.BoundedNoise(1)).latex == "- 2.718 v + 3.142"
    assert lifted(sympy.Ge(S, math.pi * V - math.e * B), tail=tb.BoundedNoise(1)).latex == r"S \geq - 2.719 + 3.141 v"
    assert lifted(math.pi * S <= math.pi * V + B, tail=tb.BoundedNoise(1)).latex.count("3.141592653589793") == 2
    assert "3.141592653589793" in lifted(B + math.pi * sympy.Symbol("x")).latex


def test_the_printed_tail_is_nowhere_below_the_stated_one():
    tail = tb.SubWeibull(gamma=0.63299, sigma=2, c=3)
    printed = re.search(r"\\ge u\) \\le (.*) \\quad", lifted(tail=tail).theorem)[1]
    for u in (0.1, 0.4, 2, 50):
        assert 1 <= value_of(printed, u=u) / (3 * math.exp(-((u / 2) ** 0.63299))) <= 1.05


def test_the_theorem_reads_as_a_paper_would():
    result = lifted(tail={"gamma": GAMMA, "sigma": SIGMA, "c": 2})
    assert "arXiv:2403.02873" in result.theorem
    assert "gamma gamma" not in result.theorem + repr(result)
    assert result.theorem.count("{") == result.theorem.count("}")
    assert lifted(tail=tb.SubGaussian(1)).latex.count(r"\sqrt") == 1
    assert lifted(B * sympy.Symbol("Δ_k") / DELTA).theorem.isascii()
    assert "estimated, not guaranteed" in lifted(tail=LAPLACE.as_estimate()).theorem
    assert r"\hat{Q} \le" in lifted(AZUMA * sympy.Symbol("Q")).theorem


def test_only_the_default_hypothesis_may_use_the_variance():
    assert "variance is no larger" in lifted().theorem
    assert "variance" not in lifted(method="attia-koren").theorem


@pytest.mark.parametrize("formula", [*FORMULAS.values(), exp(B) / DELTA, N / B + log(K / DELTA)])
def test_the_order_of_growth_is_within_a_constant(formula):
    result = lifted(formula)
    order = re.search(r"right side is \\\[ O(.*)\. \\\]", result.theorem)[1]
    for n, delta in [(1, 0.5), (1e30, 0.5), (1, 1e-30), (1e30, 1e-30)]:
        bound = float(result.noise_bound.subs({N: n, DELTA: delta}))
        assert 0.1 < value_of(result.latex, n=n, delta=delta) / value_of(order, n=n, delta=delta, B=bound) < 30
    assert "B" not in order or formula not in FORMULAS.values()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (CHANCE, {"form": "chance"}, "form must be"),
        (CHANCE, {"form": "probability", "n": None}, "needs a horizon"),
        (2 * S <= CHANCE, {"form": "probability"}, "stand alone"),
        (2 * Probability(S >= T) <= CHANCE, {}, "stand alone"),
        (Probability(S >= AZUMA, K <= V) <= DELTA, {}, "conditional probability does not lift"),
        (CHANCE + Probability(K > V), {"form": "probability"}, "stand alone"),
        (Probability(S >= T) <= CHANCE, {"form": "value"}, "form must be"),
        (Expectation(Normal("X", 0, 1)) <= B, {}, "expectation does not lift"),
        (sympy.Eq(S, AZUMA), {}, "expression or inequality"),
        (AZUMA, {"n": 1 / DELTA}, "cannot depend"),
        (AZUMA, {"n": None, "tail": {"gamma": 1, "sigma": 1 / N, "c": 2}}, "cannot depend"),
        (AZUMA, {"time": N}, "time must be"),
    ],
)
def test_what_cannot_be_lifted_is_refused(formula, options, message):
    with pytest.raises(tb.TailboundError, match=message):
        lifted(formula, **options)
