"""The symbols of a printed theorem. Those that it introduces differ from the guarantee's own."""

import sympy

from .guarantee import Guarantee
from .noise import symbols_of
from .printer import latex


class Notation:
    """Each attribute is LaTeX, but for the symbols `level`, `quantity` and `call_delta`."""

    def __init__(self, guarantee: Guarantee) -> None:
        symbols = {*guarantee.formula.free_symbols, *guarantee.calls.free_symbols, *symbols_of(guarantee.noise)}
        self._taken = {latex(symbol) for symbol in (*symbols, guarantee.delta)}
        self.bound, self.delta, self.calls = map(latex, (guarantee.bound, guarantee.delta, guarantee.calls))
        self.noise, self.convex, self.top = self._new(r"\xi"), self._new(r"\varphi"), self._new("A")
        self.exponential, self.power, self.event = self._new("W"), self._new("s"), self._new(r"\mathcal{E}")
        self.level = sympy.Symbol(self._new("u"), positive=True)
        index = f"_{{{self.calls}}}" if guarantee.endless else ""
        #: The B that the reduction gives, which with no horizon depends on the call.
        self.lifted_bound = f"{{{self.bound}}}{index}" if index and guarantee.is_coupled else self.bound
        self.quantity = sympy.Symbol(self._new("Q") + index)
        self.call_delta = sympy.Symbol(self._new("p", index), positive=True)

    def _new(self, letter: str, index: str = "") -> str:
        name = letter
        while name in self._taken or name + index in self._taken:
            name = rf"\hat{{{name}}}"
        return name + index
