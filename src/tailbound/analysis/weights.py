"""How much each stratum counts."""

from collections.abc import Hashable, Mapping, Sequence

from ..core import checks
from ..core.errors import Remedy, TailboundError
from ..inference.weighted.weights import Weights as Weights
from ..inference.weighted.weights import stratum_weights
from .labels import Label, find_label, label_text, listed


def check_weights(weights: object, *, has_strata: bool) -> None:
    if not has_strata and weights != "size":
        raise TailboundError("Weights are for strata, and none are named.", Remedy("To name them", strata=...))
    if not isinstance(weights, Mapping):
        if weights not in ("size", "equal"):
            checks.refuse("weights", weights, "'size', 'equal', or a weight for each stratum")
    elif not sum(checks.at_least(f"The weight of {stratum!r}", each, 0) for stratum, each in weights.items()):
        raise TailboundError("Every weight is 0. Give some stratum a weight above 0.")


def by_label(weights: Weights, strata: Sequence[Label]) -> Weights:
    """Stated weights by the table's own labels. Each stratum must have one, and each weight a stratum."""
    if not isinstance(weights, Mapping):
        return weights
    found = {find_label(given, strata, "the table", "stratum"): float(each) for given, each in weights.items()}
    if len(found) < len(weights):
        raise TailboundError("The weights name one stratum twice. Give it one weight.")
    if unweighted := [stratum for stratum in strata if stratum not in found]:
        raise TailboundError(f"There is no weight for {listed(unweighted)}. Give every stratum one, which may be 0.")
    return found


def shares_of(weights: Weights, sizes: Mapping[Label, int]) -> dict[Label, float]:
    """The share of each of these strata that counts at all. Stated `weights` must be by label.

    >>> shares_of("size", {("a",): 30, ("b",): 10})
    {('a',): 0.75, ('b',): 0.25}
    """
    own = {stratum: weights[stratum] for stratum in sizes} if isinstance(weights, Mapping) else weights
    shares = stratum_weights(own, dict[Hashable, int](sizes.items()))
    return {stratum: shares[stratum] for stratum in sizes if shares[stratum]}


def weights_text(weights: Weights, strata: Sequence[str], row: str) -> str:
    """Which weights were used, as a sentence."""
    named = label_text(tuple(map(repr, strata)))
    if isinstance(weights, Mapping):
        return f"The strata of {named} have the stated weights."
    if weights == "equal":
        return f"Each stratum of {named} counts the same."
    return f"Each stratum of {named} counts by its number of {row}s, so the result is for the mix that was observed."
