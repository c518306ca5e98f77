"""The reduction applied to a SymPy formula. Proof: docs/proofs/reduction.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from ..assumptions import Tail
from ..bounds.reduction import METHODS
from ..core import checks
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import ESTIMATED
from .kept import lifting_premise

if TYPE_CHECKING:
    from .symbolic.guarantee import Guarantee


@dataclass(frozen=True, kw_only=True, repr=False)
class LiftedFormula(Result):
    """A formula for light-tailed noise, in which `delta` is a symbol.

    Attributes
    ----------
    expression : sympy.Expr or inequality
        The lifted guarantee, at full precision.
    noise_bound : sympy.Expr
        The B in it.
    latex : str
        The formula alone, with long constants rounded toward the safe side.
    form : {"value", "probability"} or None
        What it bounds; None if it has no delta and no form was given.

    Examples
    --------
    >>> import sympy
    >>> B, d, n, g = sympy.symbols("B delta n gamma", positive=True)
    >>> lift_formula(B, bound=B, delta=d, n=n, tail={"gamma": g, "sigma": 1, "c": 1}).noise_bound
    (log(2*n/delta) + Max(1, 1/2 + 1/(2*gamma)))**(1/gamma)
    """

    expression: Any
    noise_bound: Any
    latex: str
    form: str | None
    _printed: "Guarantee"
    _premise: str

    @property
    def theorem(self) -> str:
        """LaTeX for a paper: the hypotheses, the inequality, its order of growth, a proof and the citation.

        It raises `TailboundError` if `form` is None.
        """
        from .symbolic.theorem import theorem

        return theorem(self._printed, estimated=not self.guaranteed)

    def claim(self) -> str:
        """The lifted formula, as a sentence."""
        holds = str(self.expression) if self.expression.is_Relational else None
        if self.form == "probability":
            return (
                f"For every {self.delta} between 0 and 1, {holds or f'the probability is at most {self.expression}'}."
            )
        when = f", for every {self._printed.calls} at once" if self._printed.endless else ""
        return (
            f"With probability at least 1 - {self.delta}{when}, {holds or f'the guarantee holds at {self.expression}'}."
        )

    def premise(self) -> str:
        """For which noise the guarantee must be true, which is all that the coupling keeps."""
        return self._premise

    def _repr_latex_(self) -> str:
        caveat = "" if self.guaranteed else rf" \quad \text{{({ESTIMATED})}}"
        return f"$${self.latex}{caveat}$$"


def lift_formula(
    expression: Any,
    *,
    bound: Any,
    delta: Any,
    n: Any,
    tail: Tail | Mapping[str, Any],
    method: str = "best",
    form: Literal["value", "probability"] | None = None,
    time: Any = None,
) -> LiftedFormula:
    """Lifts a SymPy formula that holds when the noise is at most `bound`, and writes the theorem.

    Proof: docs/proofs/reduction.md.

    Parameters
    ----------
    expression : sympy.Expr or inequality
        The guarantee for bounded noise: an upper bound, or an inequality such as `R <= B * sqrt(n * log(1 / delta))`.
        Text is refused, never evaluated.
    bound, delta : sympy.Symbol
        The symbols that stand for the noise bound and the failure probability.
    n : int, sympy.Expr or None
        The number of oracle calls. With None, a guarantee for each fixed number of calls is lifted to one for all
        times at once; the algorithm must then not depend on B, delta or the number of calls.
    tail : Tail or dict
        An assumption, or the sub-Weibull "gamma", "sigma" and "c", which may be expressions; c is at least 1.
    method : {"best", "exact", "attia-koren"}
        The first writes the sharper B in logs and powers. The second is a little smaller, but may need the incomplete
        gamma function. The third is Theorem 1, which does not keep the variance.
    form : {"value", "probability"}, optional
        "value" is a bound on a quantity that holds with probability 1 − delta; half of delta goes to the reduction.
        It is the default if the formula has delta. "probability" is a bound on the probability of an event, to which
        delta is added.
    time : sympy.Symbol, optional
        With `n=None`, the symbol that counts the calls so far. By default it is the one named n, N, t or T.

    Returns
    -------
    LiftedFormula
        Its `.theorem`, `.expression` and `.latex`.

    Raises
    ------
    TailboundError
        If SymPy is missing, `bound` is not in the expression, the tail is not sub-Weibull, or a probability has no
        horizon.

    Examples
    --------
    >>> import sympy
    >>> import tailbound as tb
    >>> B, d, n, t = sympy.symbols("B delta n t", positive=True)
    >>> tail = tb.SubWeibull(gamma=2, sigma=1)
    >>> tb.lift_formula(B / sympy.sqrt(n), bound=B, delta=d, n=n, tail=tail).expression
    sqrt(log(4*n/delta) + 1)/sqrt(n)
    >>> azuma = sympy.exp(-t**2 / (2 * n * B**2))
    >>> tb.lift_formula(azuma, bound=B, delta=d, n=n, tail=tail, form="probability").expression
    delta + exp(-t**2/(2*n*(log(2*n/delta) + 1)))
    """
    if find_spec("sympy") is None:
        raise TailboundError("lift_formula needs SymPy. Install it with: pip install sympy")
    from .symbolic.guarantee import checked_guarantee
    from .symbolic.noise import stated_noise
    from .symbolic.printer import latex

    noise = stated_noise(tail, checks.one_of("method", method, (*METHODS, "exact")))
    guarantee = checked_guarantee(expression, bound, delta, n, time, form, noise, method)
    exact, printed = guarantee.exact(), guarantee.shortened()
    premise = lifting_premise(
        method, "any number of oracle calls" if n is None else f"at most {exact.calls} oracle calls"
    )
    if n is None:
        premise += f", that the algorithm does not depend on {bound}, {delta} or {exact.calls}"
    if isinstance(tail, Mapping):
        premise += ", and that the noise is sub-Weibull with shape {}, scale {} and leading factor {}".format(
            *exact.noise
        )
    return LiftedFormula(
        delta=delta,
        tail=None if isinstance(tail, Mapping) else tail,
        method=method,
        expression=exact.lifted(exact.call_delta),
        noise_bound=exact.noise_bound(exact.call_delta),
        latex=latex(printed.lifted(printed.call_delta)),
        form=guarantee.form,
        _printed=printed,
        _premise=premise,
    )
