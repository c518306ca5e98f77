"""A test of whether the arms' sizes fit the stated random split. Proof: docs/proofs/checks.md."""

from collections.abc import Mapping
from typing import TypeVar

from scipy import special

from ..core import checks
from ..core.errors import FALSE_ALARM, AssumptionViolated, TailboundError

Label = TypeVar("Label")


def checked_shares(split: Mapping[Label, float]) -> dict[Label, float]:
    """The shares of two or more arms, scaled to add up to 1.

    >>> checked_shares({"a": 90, "b": 10})
    {'a': 0.9, 'b': 0.1}
    """
    if not isinstance(split, Mapping) or len(split) < 2:
        checks.refuse("split", split, "a share for each of two or more arms, such as {'a': 0.5, 'b': 0.5}")
    weights = {label: checks.scale(f"The share of {label!r}", share) for label, share in split.items()}
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}


def check_split(counts: Mapping[Label, int], shares: Mapping[Label, float], false_alarm: float = FALSE_ALARM) -> None:
    """Refuses arms whose sizes random assignment with these shares would hardly give.

    Parameters
    ----------
    counts : mapping
        The number of units in each arm. An arm that is left out has none.
    shares : mapping
        Each arm's chance, or numbers in proportion to those.
    false_alarm : float
        The most probability of refusing a true split.

    Raises
    ------
    AssumptionViolated
        If the counts refute the split.
    TailboundError
        If an arm has no share.

    Examples
    --------
    >>> check_split({"a": 5040, "b": 4960}, {"a": 0.5, "b": 0.5})
    """
    shares = checked_shares(shares)
    for label in counts:
        if label not in shares:
            named = ", ".join(map(repr, shares))
            raise TailboundError(f"The split gives no share to {label!r}, only to {named}. Give every arm its share.")
    n = sum(counts.values())

    def chance_of_so_few(count: int, share: float) -> float:
        return float(special.betaincc(count + 1, n - count, share)) if count < n else 1.0

    # With two arms, too many in one is too few in the other.
    tests = 2 if len(shares) == 2 else 2 * len(shares)
    chances = {
        label: min(chance_of_so_few(counts.get(label, 0), share), chance_of_so_few(n - counts.get(label, 0), 1 - share))
        for label, share in shares.items()
    }
    worst = min(chances, key=chances.__getitem__)
    if chances[worst] <= false_alarm / tests:
        raise AssumptionViolated(
            f"The arms' sizes contradict the split: {worst!r} has {counts.get(worst, 0):,} of {n:,} units, where a "
            f"share of {100 * shares[worst]:.4g}% gives about {n * shares[worst]:,.0f}. Units that were lost or "
            "assigned unevenly can bias every result. Check the assignment and the logging, or correct the split."
        )
