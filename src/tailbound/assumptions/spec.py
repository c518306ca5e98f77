"""Assumptions from the text of `--tail` and from saved records."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ..core import checks
from ..core.errors import TailboundError
from .base import Tail
from .bounded import Bounded, BoundedNoise
from .capped import Capped
from .difference import Difference
from .finite_variance import FiniteVariance
from .no_heavier_than import NoHeavierThan
from .sub_gamma import SubGamma, SubGaussian
from .sub_weibull import SubWeibull
from .two_sided import TwoSided


def _named_distribution(*, distribution: str, factor: float = 1, estimated: bool = False, **numbers: float) -> Tail:
    from scipy import stats

    family = getattr(stats, str(distribution), None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        checks.refuse("distribution", distribution, "the name of a distribution in scipy.stats, such as expon")
    parameters = {name: checks.finite(name, value) for name, value in numbers.items()}
    try:
        law = family(**parameters)
    except (TypeError, ValueError, IndexError):
        raise TailboundError(f"{distribution} takes the parameters {family.shapes or 'loc, scale'}.") from None
    return NoHeavierThan(law, estimated=estimated).scaled(factor)


def _difference(*, a: object, b: object, estimated: bool = False) -> Tail:
    return Difference(tail_from_dict(a), tail_from_dict(b), estimated=estimated)


def _capped(*, cap: float, low: float, estimated: bool = False) -> Tail:
    return Capped(cap, low=low).as_estimate() if estimated else Capped(cap, low=low)


_BUILDERS: dict[str, Callable[..., Tail]] = {
    **{each.kind: each for each in (Bounded, BoundedNoise, SubGaussian, SubGamma, SubWeibull, FiniteVariance)},
    TwoSided.kind: TwoSided,
    Capped.kind: _capped,
    Difference.kind: _difference,
    NoHeavierThan.kind: _named_distribution,
    "rare": SubWeibull.from_rarity,
}


def parse_tail(text: str) -> Tail:
    """The assumption that `--tail` names, such as "subweibull:gamma=0.5,sigma=12".

    Parameters
    ----------
    text : str
        A kind, a colon, and its parameters as name=value with commas between. `low` and `high` add known ends.

    Returns
    -------
    Tail

    Raises
    ------
    TailboundError
        If the kind is unknown, or a parameter is missing, repeated or out of range.

    Examples
    --------
    >>> parse_tail("subgaussian:sigma=2,low=0")
    SubGaussian(sigma=2.0).within(low=0.0)
    """
    kind, _, rest = text.partition(":")
    record: dict[str, Any] = {"kind": "".join(filter(str.isalnum, kind.lower()))}
    for pair in filter(str.strip, rest.split(",")):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or name.lower() in record:
            raise TailboundError(
                f"Cannot read {pair!r:.60} in the assumption: give each parameter once, as name=value."
            )
        record[name.lower()] = _literal(value)
    return tail_from_dict(record)


def _literal(text: str) -> float | bool | str:
    try:
        return float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text.lower(), text)


def tail_from_dict(record: object) -> Tail:
    """The inverse of `Tail.to_dict`, for every assumption that holds no function."""
    if not isinstance(record, Mapping):
        checks.refuse("the assumption", record, "a record with a kind")
    given = dict(record)
    kind = checks.one_of("the kind of assumption", given.pop("kind", None), _BUILDERS)
    signature = inspect.signature(_BUILDERS[kind])
    ends = {end: given.pop(end) for end in ("low", "high") if end in given and end not in signature.parameters}
    try:
        signature.bind(**given)
    except TypeError:
        takes = [each.name for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        got = ", ".join(map(repr, given)) or "none"
        raise TailboundError(f"{kind} takes the parameters {', '.join(takes)}, but it was given {got:.200}.") from None
    return _BUILDERS[kind](**given).within(**ends)
