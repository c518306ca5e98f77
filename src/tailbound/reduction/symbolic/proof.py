"""The proof that is printed under a lifted theorem. In full: docs/proofs/reduction.md."""

import sympy

from .guarantee import Guarantee
from .noise import SureNoise, WeibullNoise
from .notation import Notation
from .printer import latex

_UNION = "A union bound completes the proof."
_PAPER = (
    r"Attia and Koren (\emph{A General Reduction for High-Probability Analysis with General Light-Tailed "
    "Distributions}, arXiv:2403.02873)"
)


def proof(guarantee: Guarantee, names: Notation) -> list[str]:
    """Its sentences."""
    if isinstance(noise := guarantee.noise, SureNoise):
        opening = [
            f"The oracle is a ${names.bound}$-bounded version of itself.",
            f"So the reduction of {_PAPER} is exact.",
        ]
    else:
        opening = [*_one_call(guarantee, noise, names), *_coupling(guarantee, names)]
    return [*opening, *_conclusion(guarantee, names)]


def _one_call(guarantee: Guarantee, noise: WeibullNoise, names: Notation) -> list[str]:
    p, xi, top, bound = latex(names.call_delta), names.noise, names.top, names.lifted_bound
    setting = (
        f"Count the call's number as part of the query, and consider call number ${names.calls}$"
        if guarantee.endless
        else f"Put ${p} = {latex(guarantee.call_delta)}$, and consider one call"
    )
    if guarantee.method == "attia-koren":
        return [
            f"We use the reduction of {_PAPER}.",
            f"{setting}.",
            rf"By their Lemma~1, its noise ${xi}$ can be coupled with a $\tilde{{{xi}}}$ that has mean zero and norm "
            f"at most ${bound}$, and differs from ${xi}$ with probability at most ${p}$.",
        ]
    u = names.level
    quantile = noise.sigma * sympy.log(noise.c / u) ** (1 / noise.gamma)
    return [
        f"We use the reduction of {_PAPER}, with a sharper truncation.",
        f"{setting}.",
        rf"Let ${top}$ be an event of probability ${p}$ on which its noise ${xi}$ has the largest norm, with ties "
        "broken at random.",
        rf"Let $\tilde{{{xi}}}$ be $\mathbb{{E}}[{xi} \mid {top}]$ on ${top}$, and ${xi}$ elsewhere.",
        f"This is a conditional expectation of ${xi}$, so it has mean zero and, by Jensen's inequality, no larger "
        "convex moments.",
        f"Both on and off ${top}$, the tail bound gives",
        rf"\[ \|\tilde{{{xi}}}\| \le \mathbb{{E}}\bigl[\|{xi}\| \bigm| {top}\bigr] "
        rf"\le \frac{{1}}{{{p}}} \int_0^{{{p}}} {latex(quantile)} \,\mathrm{{d}}{latex(u)}. \]",
        _integral_is_at_most_the_bound(guarantee, noise, names),
    ]


def _integral_is_at_most_the_bound(guarantee: Guarantee, noise: WeibullNoise, names: Notation) -> str:
    if noise.has_polynomial_bound:
        return f"The right side equals ${names.lifted_bound}$."
    if guarantee.method == "exact":
        return (
            rf"The right side equals ${names.lifted_bound}$, in which $\Gamma$ is the upper incomplete gamma function."
        )
    s, exponential = names.power, sympy.Symbol(names.exponential, positive=True)
    moment = noise.sigma * (sympy.log(noise.c / names.call_delta) + exponential) ** sympy.Symbol(s)
    jensen = "Jensen's inequality"
    minkowski = rf"Minkowski's inequality and $\Gamma(1 + {s})^{{1/{s}}} \le (1 + {s})/2$"
    if noise.gamma.is_number:
        reason = rf"{jensen}, as ${s} \le 1$" if noise.gamma >= 1 else f"{minkowski}, as ${s} > 1$"
    else:
        reason = rf"{jensen} if ${s} \le 1$, and otherwise by {minkowski}"
    return (
        rf"With ${s} = {latex(1 / noise.gamma)}$ and a standard exponential variable ${names.exponential}$, the right "
        rf"side equals \[ \mathbb{{E}}\left[{latex(moment)}\right], \] which is at most "
        f"${names.lifted_bound}$ by {reason}."
    )


def _coupling(guarantee: Guarantee, names: Notation) -> list[str]:
    p, n, share = latex(names.call_delta), names.calls, latex(guarantee.share)
    replaced = rf"Replacing each ${names.noise}$ by $\tilde{{{names.noise}}}$ gives"
    if guarantee.endless:
        version = (
            f"{replaced} a second oracle. As ${names.lifted_bound}$ grows with ${n}$, over the first ${n}$ calls "
            f"it agrees with a ${names.lifted_bound}$-bounded version."
        )
        total = rf"$\sum_{{{n}}} {p} \le {share}$ (group the terms between powers of two)"
    else:
        version, total = f"{replaced} a ${names.lifted_bound}$-bounded version of the oracle.", f"${share}$"
    return [
        version,
        "Run the algorithm on both oracles with the same randomness.",
        "The runs make the same queries until an answer differs, which each does with conditional probability at most "
        f"${p}$.",
        f"So they are identical, except with probability at most {total}.",
    ]


def _conclusion(guarantee: Guarantee, names: Notation) -> list[str]:
    if guarantee.form == "probability":
        if not guarantee.is_coupled:
            return [r"So $(*)$ applies."]
        return [
            rf"Hence the event's probabilities in the two runs differ by at most ${names.delta}$.",
            r"Apply $(*)$ to the bounded run.",
        ]
    run = "In the bounded run" if guarantee.is_coupled else "By assumption"
    if not guarantee.has_delta:
        return [f"{run}, $(*)$ holds almost surely."]
    inner = latex(guarantee.inner_delta(names.call_delta))
    replaced = "" if inner == names.delta else f" with ${inner}$ in place of ${names.delta}$"
    fails = f"{run}, $(*)${replaced} fails with probability at most ${inner}$"
    if guarantee.endless:
        return [f"{fails} at each ${names.calls}$, and these sum to at most ${latex(guarantee.share)}$.", _UNION]
    return [f"{fails}.", _UNION] if guarantee.is_coupled else [f"{fails}."]
