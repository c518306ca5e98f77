"""The base of every result: one dictionary feeds the text, the JSON and the notebook view."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from .text import ESTIMATED, printable

if TYPE_CHECKING:
    from ..reports.document import Document

_MOST_DESCRIBED = 6


class Assumption(Protocol):
    @property
    def estimated(self) -> bool: ...

    def describe(self) -> str: ...

    def to_dict(self) -> dict[str, Any]: ...


class Rendered:
    """The pages of a result. They are made in `reports`, which is a layer above and so is imported when needed."""

    def to_document(self) -> "Document":
        """What every rendering shows: the answer, the tables, the premise and the details."""
        raise NotImplementedError

    def to_markdown(self) -> str:
        """A Markdown page with no images: the answer, the table, the premise, and the details folded away."""
        from ..reports.markdown import as_markdown

        return as_markdown(self.to_document())

    def to_html(self) -> str:
        """The same as one HTML page, which needs no other file."""
        from ..reports.pages import as_html

        return as_html(self.to_document())

    def _repr_html_(self) -> str:
        from ..reports.pages import as_fragment

        return as_fragment(self.to_document())


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(Rendered):
    """A statement that is wrong with probability at most `delta`, if what it assumes is true.

    Every result is frozen, prints as its statement and its assumptions, and has `to_dict`, `to_markdown` and
    `to_html`.

    Attributes
    ----------
    delta : float
        The most probability that the statement is wrong.
    tail : Tail, tuple of them, or None
        The assumptions on the tails that it rests on.
    method : str
        How it was computed.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.mean_interval([0, 1, 1, 1], tb.Bounded(0, 1))
    >>> isinstance(result, tb.Result), result.guaranteed, result.to_dict()["delta"]
    (True, True, 0.05)
    """

    # A subclass is a frozen, keyword-only dataclass with no repr, and supplies `claim` and `premise`. Fields whose
    # names start with an underscore stay out of `to_dict`.
    delta: float
    tail: Assumption | tuple[Assumption, ...] | None
    method: str

    def claim(self) -> str:
        """What is claimed, with its numbers rounded toward the safe side. Show `statement`, which adds the caveat."""
        raise NotImplementedError

    def statement(self) -> str:
        """The claim as a sentence, which says so if it is estimated and not guaranteed."""
        return self.claim() if self.guaranteed else f"{self.claim()} This is {ESTIMATED}."

    def premise(self) -> str:
        """What is assumed besides the tail, as a clause: "the rows are independent and share one mean"."""
        raise NotImplementedError

    @property
    def guaranteed(self) -> bool:
        """False if an assumption was estimated from data."""
        return not any(tail.estimated for tail in self._tails())

    def _tails(self) -> tuple[Assumption, ...]:
        return () if self.tail is None else self.tail if isinstance(self.tail, tuple) else (self.tail,)

    def _subjects(self) -> list[str]:
        """What each of several assumptions describes."""
        return [f"number {place + 1}" for place in range(len(self._tails()))]

    def _tail_clauses(self) -> list[str]:
        distinct = list(dict.fromkeys(self._tails()))
        if len(distinct) <= 1:
            return [tail.describe() for tail in distinct]
        if len(self._tails()) > _MOST_DESCRIBED:
            return [f"each of the {len(self._tails()):,} assumptions on the tails holds"]
        return [f"for {name}, {tail.describe()}" for name, tail in zip(self._subjects(), self._tails(), strict=False)]

    def assumptions(self) -> list[str]:
        """All that the claim rests on, as clauses: the premise, and then the tails."""
        return [self.premise(), *self._tail_clauses()]

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with null for an infinite end."""
        public = [field.name for field in fields(self) if not field.name.startswith("_")]
        return {
            **{name: jsonable(getattr(self, name)) for name in (*public[3:], *public[:3])},
            "guaranteed": self.guaranteed,
            "statement": self.statement(),
            "assumes": f"Assumes that {', and that '.join(self.assumptions())}.",
        }

    def __repr__(self) -> str:
        record = self.to_dict()
        return f"{printable(record['statement'])} {printable(record['assumes'])}"

    def to_document(self) -> "Document":
        """The statement and the assumptions. A result that has a table adds it."""
        from ..reports.results import result_document

        return result_document(self.to_dict())


def jsonable(value: Any) -> Any:
    """Plain JSON types; non-finite numbers become None and unknown objects their text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return jsonable(value.to_dict()) if hasattr(value, "to_dict") else str(value)
