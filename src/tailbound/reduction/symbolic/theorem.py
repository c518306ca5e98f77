"""A lifted guarantee as a theorem in LaTeX. Proof: docs/proofs/reduction.md."""

from typing import Any

import sympy

from ...core.errors import Remedy, TailboundError
from ...core.text import ESTIMATED
from .constants import is_number
from .growth import order_of, order_of_bound
from .guarantee import Guarantee
from .noise import Noise, SureNoise
from .notation import Notation
from .printer import latex
from .proof import proof

_PREAMBLE = r"% Needs \usepackage{amsmath,amssymb,amsthm} and \newtheorem{theorem}{Theorem}."
_RELATIONS = {"<=": r"\le", "<": "<", ">=": r"\ge", ">": ">"}
# A sum with more LaTeX than this is set one term to a line.
_LONGEST_LINE = 230


def theorem(guarantee: Guarantee, *, estimated: bool) -> str:
    """The statement and its proof, one sentence to a line. The guarantee's constants are already short."""
    if guarantee.form is None:
        raise TailboundError(
            f"The formula has no {guarantee.delta}, so it is not clear what it bounds.",
            Remedy("If it bounds the probability of an event", form="probability"),
            Remedy("If it bounds a quantity in every run (not just its expectation)", form="value"),
        )
    names = Notation(guarantee)
    statement = [*_setting(guarantee, names), *_hypothesis(guarantee, names), "", *_claim(guarantee, names)]
    statement += _growth(guarantee, names)
    if estimated:
        statement.append(f"The assumption on the noise comes from data, so for those data this is {ESTIMATED}.")
    lines = [r"\begin{theorem}", *statement, r"\end{theorem}", r"\begin{proof}", *proof(guarantee, names)]
    return "\n".join([_PREAMBLE, *lines, r"\end{proof}"])


def _setting(guarantee: Guarantee, names: Notation) -> list[str]:
    xi, bound, phi = names.noise, names.bound, names.convex
    calls = "any number of" if guarantee.endless else f"at most ${names.calls}$"
    kept = rf"it has the same mean, and its noise $\tilde{{{xi}}}$ has $\|\tilde{{{xi}}}\| \le {bound}$ almost surely"
    if guarantee.method != "attia-koren":
        kept += (
            rf", and $\mathbb{{E}}\,{phi}(\tilde{{{xi}}}) \le \mathbb{{E}}\,{phi}({xi})$ for every convex ${phi}$ "
            "(so its variance is no larger)"
        )
    return [
        f"Let an algorithm make {calls} adaptive calls to a random oracle.",
        "Given the past, the law of an answer depends only on the query, which may include the whole history.",
        f"Suppose that at every query the noise ${xi}$, the answer minus its mean, satisfies",
        _tail_condition(guarantee.noise, names),
        rf"Call an oracle a \emph{{${bound}$-bounded version}} of this one if at every query {kept}.",
    ]


def _tail_condition(noise: Noise, names: Notation) -> str:
    if isinstance(noise, SureNoise):
        return rf"$\|{names.noise}\| \le {latex(noise.radius)}$ almost surely."
    u = latex(names.level)
    # As a symbol, a fractional power is not spread over u and sigma.
    power = sympy.Symbol(f"{{{latex(noise.gamma)}}}") if not noise.gamma.is_Integer else noise.gamma
    survival = noise.c * sympy.exp(-(sympy.Pow(names.level / noise.sigma, power, evaluate=power.is_Integer)))
    inequality = rf"\Pr(\|{names.noise}\| \ge {u}) \le {latex(survival)} \quad \text{{for all }} {u} \ge 0"
    rules = zip(noise, ("> 0", "> 0", r"\ge 1"), strict=True)
    ranges = [f"${latex(value)} {rule}$" for value, rule in rules if not is_number(value)]
    return rf"\[ {inequality}, \] where {_listed(ranges)}." if ranges else rf"\[ {inequality}. \]"


def _hypothesis(guarantee: Guarantee, names: Notation) -> list[str]:
    formula, bound, delta = guarantee.formula, names.bound, names.delta
    ranges = [rf"every ${bound} \ge 0$" if guarantee.noise == SureNoise(0) else f"every ${bound} > 0$"]
    if guarantee.has_delta:
        ranges.append(rf"every ${delta} \in (0, 1)$")
    if guarantee.endless:
        ranges.append(rf"every fixed ${names.calls} \ge 1$")
    assume = f"Assume that for {_listed([*ranges, f'every ${bound}$-bounded version'])}"
    if guarantee.form == "probability":
        subject = f"${latex(formula.lhs)}$ is the probability of" if formula.is_Relational else f"${names.event}$ is"
        meaning = f"where {subject} an event that the run determines, and the right side is the same for every oracle."
    else:
        assume += f", with probability at least $1 - {delta}$" if guarantee.has_delta else ", almost surely"
        run = f"the run up to call ${names.calls}$" if guarantee.endless else "the run"
        subject = "each side" if formula.is_Relational else f"${latex(names.quantity)}$"
        meaning = f"where {subject} is a function of {run}, the same function for every oracle."
    if guarantee.endless:
        inputs = f"The algorithm must not depend on ${bound}$, ${delta}$ or ${names.calls}$."
    else:
        inputs = f"The algorithm may depend on ${bound}$" + (f" and ${delta}$." if guarantee.has_delta else ".")
    return [f"{assume},", _display(formula, guarantee, names, r", \tag{$*$}"), meaning, inputs]


def _claim(guarantee: Guarantee, names: Notation) -> list[str]:
    delta, n = names.delta, names.calls
    call_delta = names.call_delta if guarantee.endless else guarantee.call_delta
    definition = rf"\[ {names.lifted_bound} = {latex(guarantee.noise_bound(call_delta))}. \]"
    if guarantee.endless:
        calls = latex(guarantee.calls * guarantee.delta / guarantee.share)
        share = rf"{latex(call_delta)} = \frac{{{delta}}}{{{calls} \log_2(2 {n}) \log_2(4 {n})}}"
        setup, then = (
            [rf"Let ${delta} \in (0, 1)$, and put", rf"\[ {share}, \]", definition],
            "Then on the original oracle",
        )
    else:
        setup = [rf"Let ${delta} \in (0, 1)$ and", definition]
        inputs = f"this ${names.bound}$"
        if guarantee.has_delta and guarantee.share != guarantee.delta:
            inputs += f" and with ${latex(guarantee.share)}$ in place of ${delta}$"
        setup, then = [*setup, f"Run the algorithm on the original oracle, with {inputs}."], "Then"
    conditions = [then]
    if guarantee.form == "value":
        conditions.append(f"with probability at least $1 - {delta}$")
    if guarantee.endless:
        conditions.append(rf"for all ${n} \ge 1$ at once")
    return [
        *setup,
        ", ".join(conditions) + ("," if len(conditions) > 1 else ""),
        _display(guarantee.lifted(call_delta), guarantee, names, "."),
    ]


def _growth(guarantee: Guarantee, names: Notation) -> list[str]:
    formula, noise = guarantee.formula, guarantee.noise
    orders, shape = [], []
    if not isinstance(noise, SureNoise):
        orders.append(rf"${names.lifted_bound} = O\left({latex(order_of_bound(guarantee))}\right)$")
        shape = [f"${latex(each)}$" for each in (noise.gamma, noise.c) if not is_number(each)]
    right = formula.rhs if formula.is_Relational else formula
    # O(…) says nothing of a lower bound.
    is_upper_bound = guarantee.form == "value" and not isinstance(formula, sympy.Ge | sympy.Gt)
    if is_upper_bound and guarantee.bound in right.free_symbols and noise != SureNoise(0):
        order = order_of(right, guarantee, guarantee.inner_delta(names.call_delta))
        order = order.subs(guarantee.bound, sympy.Symbol(names.lifted_bound))
        orders.append(rf"the right side is \[ O\left({latex(order)}\right). \]")
    if not orders:
        return []
    factors = f"factors that depend only on {_listed(shape)}" if shape else "constant factors"
    sentence = rf"For ${names.delta} \le 1/2$, up to {factors}, {_listed(orders)}"
    return [sentence if sentence.endswith(r"\]") else f"{sentence}."]


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def _display(formula: Any, guarantee: Guarantee, names: Notation, ending: str) -> str:
    if formula.is_Relational:
        left, relation, right = latex(formula.lhs), _RELATIONS[formula.rel_op], formula.rhs
    else:
        left = rf"\Pr({names.event})" if guarantee.form == "probability" else latex(names.quantity)
        relation, right = r"\le", formula
    if not right.is_Add or len(latex(right)) <= _LONGEST_LINE:
        return rf"\[ {left} {relation} {latex(right)}{ending} \]"
    first, *others = map(latex, right.as_ordered_terms())
    rows = [
        rf"{left} &{relation} {first}",
        *(rf"&\quad {'' if term.startswith('-') else '+ '}{term}" for term in others),
    ]
    return "\n".join([r"\begin{align*}", " \\\\\n".join(rows) + ending, r"\end{align*}"])
