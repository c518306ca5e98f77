"""The sentence that states an optimality gap."""

from ..core.text import confidence, round_up
from .oracle import Oracle


def gap_claim(subject: str, gap: float, trivial_gap: float, delta: float, oracle: Oracle) -> str:
    odds = "Surely" if oracle.is_exact else f"With probability at least {confidence(delta)}"
    text = f"{odds}, f at {subject} is within {round_up(gap)} of its minimum over the domain."
    if gap >= trivial_gap:
        text += " That says no more than the Lipschitz constant and the size of the domain do alone."
    return text
