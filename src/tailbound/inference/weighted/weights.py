"""The weight of each stratum, from what the user asked for."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, Literal

from ...core import checks
from ...core.errors import Remedy, TailboundError

Weights = Literal["size", "equal"] | Mapping[Any, float]
_MOST_NAMED = 10


def stratum_weights(weights: Weights, sizes: Mapping[Hashable, int]) -> dict[Hashable, float]:
    """Weights that add up to 1, in the order of `sizes`, which counts each stratum's units in all groups.

    A dict must name every stratum and no other, by its label or by that label's text. Its weights are rescaled.

    >>> stratum_weights("size", {"a": 100, "b": 300}), stratum_weights({"b": 1, "a": 4}, {"a": 100, "b": 300})
    ({'a': 0.25, 'b': 0.75}, {'a': 0.8, 'b': 0.2})
    """
    if isinstance(weights, Mapping):
        shares = _stated(weights, list(sizes))
    elif isinstance(weights, str) and weights in ("size", "equal"):
        shares = {label: float(n) if weights == "size" else 1.0 for label, n in sizes.items()}
    else:
        checks.refuse("weights", weights, "'size', 'equal', or a dict with a weight for each stratum")
    if not (greatest := max(shares.values(), default=0.0)):
        raise TailboundError("Every stratum has a weight of 0, so there is nothing to estimate.")
    # A power of 2 keeps the sum from overflowing, and rounds nothing.
    shares = {label: math.ldexp(share, -math.frexp(greatest)[1]) for label, share in shares.items()}
    total = math.fsum(shares.values())
    return {label: share / total for label, share in shares.items()}


def _stated(weights: Mapping[Any, float], labels: list[Hashable]) -> dict[Hashable, float]:
    known: dict[Hashable, Hashable] = {str(label): label for label in labels} | {label: label for label in labels}
    given: dict[Hashable, float] = {}
    for key, weight in weights.items():
        if key not in known and str(key) not in known:
            listed = ", ".join(map(repr, labels[:_MOST_NAMED])) + (", ..." if len(labels) > _MOST_NAMED else "")
            raise TailboundError(f"There is a weight for {key!r}, but no such stratum. The strata are {listed}.")
        label = known[key if key in known else str(key)]
        if label in given:
            raise TailboundError(f"There are two weights for the stratum {label!r}.")
        given[label] = checks.at_least(f"the weight of {key!r}", weight, 0)
    if lacking := [label for label in labels if label not in given]:
        raise TailboundError(
            f"There is no weight for the stratum {lacking[0]!r}.", Remedy("Give it one, or 0 to leave it out")
        )
    return {label: given[label] for label in labels}
