"""How a readout divides δ among its statements. Proof: docs/proofs/readout.md."""

from collections.abc import Mapping, Sequence

from ..core.errors import TailboundError
from .labels import Label

#: From this many limits on, passing them together gains more than the half of δ that it costs.
FEWEST_JOINT_LIMITS = 3


def shares_of_metrics(stated: Mapping[str, float | None]) -> dict[str, float]:
    """Each metric's fraction of δ: as stated, or else an equal part of what is left."""
    left = 1 - sum(share for share in stated.values() if share is not None)
    others = sum(share is None for share in stated.values())
    if left < (1e-9 if others else -1e-12):
        raise TailboundError(
            f"The metrics' shares of delta add up to {1 - left:g}. They must add up to at most 1, and leave some for "
            "the metrics that have none."
        )
    return {name: left / others if share is None else share for name, share in stated.items()}


def shares_of_segments(segments: Sequence[Label]) -> dict[Label, float]:
    """Each segment's fraction of a metric's δ, of which its groups get equal parts. The empty label is all rows."""
    parts = [segment for segment in segments if segment]
    whole = 0.0 if () not in segments else 0.5 if parts else 1.0
    return {segment: (1 - whole) / len(parts) if segment else whole for segment in segments}


def level_of_a_pass(limits: int, variants: int, delta: float) -> float:
    """The one-sided level at which each of a variant's `limits` is tested for a joint pass; 0 if there is none.

    The intervals get the rest of δ.

    >>> level_of_a_pass(2, 1, 0.05), level_of_a_pass(3, 2, 0.05)
    (0.0, 0.0125)
    """
    return delta / 2 / variants if limits >= FEWEST_JOINT_LIMITS else 0.0
