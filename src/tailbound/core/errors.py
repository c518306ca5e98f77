"""The errors that tailbound raises, their remedies, and how rarely one may be a false alarm."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from .text import printable

#: The most probability with which a check may refuse data that meet their assumption.
FALSE_ALARM = 1e-6

#: Writes options as one interface takes them.
Speller = Callable[[Mapping[str, Any]], str]


# In Python these belong to `read`, not to the function that raised the error.
_OF_READ = {"where", "unit", "block", "sql", "delimiter", "decimal", "encoding", "header_row", "sheet", "summary_rows"}


def as_keywords(options: Mapping[str, Any]) -> str:
    """The options as Python takes them."""
    if options in ({"low": ..., "high": ...}, {"high": ...}):
        return "tail=Bounded(low, high)"
    if options in ({"cap": ..., "low": ...}, {"cap": ...}):
        return "tail=Capped(cap, low=low)"
    if options == {"tail": "fit"}:
        return "tail=Fitted()"
    reading = _keywords({name: value for name, value in options.items() if name in _OF_READ})
    others = _keywords({name: value for name, value in options.items() if name not in _OF_READ})
    return " and ".join(filter(None, [reading and f"read(source, {reading})", others]))


def _keywords(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={'...' if value is ... else repr(value)}" for name, value in options.items())


class Remedy:
    """A way out of an error, kept as data so that Python and the command line can each name their own options.

    `purpose` says when it is right, or which question it answers. A value of `...` is the user's to fill in. With no
    options, it is the whole advice, such as "Swap the two limits".

    >>> Remedy("For the mean over users", unit="user", per_unit="mean").worded()
    "For the mean over users, use read(source, unit='user') and per_unit='mean'."
    """

    def __init__(self, purpose: str, /, **options: Any) -> None:
        self.purpose, self.options = purpose, options

    def worded(self, spell: Speller = as_keywords) -> str:
        sentence = f"{self.purpose}, use {spell(self.options)}" if self.options else self.purpose
        return sentence if sentence.endswith("...") else f"{sentence}."

    def __repr__(self) -> str:
        return f"Remedy({self.purpose!r}, {_keywords(self.options)})"


class TailboundError(ValueError):
    """Bad input. The message gives the cause, and then each remedy on a line of its own.

    Attributes
    ----------
    problem : str
        The message without the remedies that name an option.
    remedies : tuple
        Those remedies, each with a `purpose` and a dict of `options`.

    Examples
    --------
    >>> import tailbound as tb
    >>> try:
    ...     tb.Bounded(1, 0)
    ... except tb.TailboundError as error:
    ...     print(error)
    high must be above low (1), but it is 0.0.
    """

    def __init__(self, problem: str, *remedies: Remedy) -> None:
        super().__init__(problem)
        self.problem, self.remedies = problem, remedies

    def lines(self, spell: Speller = as_keywords) -> list[str]:
        """The cause and then the remedies, indented, with their options as `spell` writes them."""
        return [printable(self.problem), *(f"  {printable(remedy.worded(spell))}" for remedy in self.remedies)]

    def worded(self, spell: Speller = as_keywords) -> str:
        """The `lines` as one text."""
        return "\n".join(self.lines(spell))

    def about(self, subject: str) -> Self:
        """This error, now saying which group or column it is about."""
        self.problem = f"For {subject}: {self.problem}"
        self.args = (self.problem,)
        return self

    def __str__(self) -> str:
        return self.worded()


class AssumptionViolated(TailboundError):
    """The data contradict what was stated: the tail, the independence of the rows, or the split.

    Attributes
    ----------
    suggestion : Tail or None
        An estimated assumption that would fit the data.

    Examples
    --------
    >>> import tailbound as tb
    >>> try:
    ...     tb.mean_interval([0.5, 2.0], tb.Bounded(0, 1))
    ... except tb.AssumptionViolated as error:
    ...     print(error)
    x: row 1 (counting from 0) is 2, above the stated ceiling of 1. Correct the value or the assumption.
    """

    def __init__(self, problem: str, *remedies: Remedy, suggestion: Any = None) -> None:
        super().__init__(problem, *remedies)
        self.suggestion = suggestion
