"""What each coupling keeps of the real noise, and so may be used by a theorem. Proof: docs/proofs/reduction.md."""

from typing import Any

import numpy as np


def lifting_premise(method: str, calls: str) -> str:
    noise = "bounded noise that has mean 0 given the past"
    if method != "attia-koren":
        noise += " and no larger a variance or other convex moment than the real noise"
    return (
        f"the guarantee is true for all {noise}, symmetric or not, "
        f"that there are {calls}, that each meets its assumption given the past"
    )


def variance_kept(method: str, stated: Any, noise_bound: Any) -> Any:
    """The published coupling adds a far atom, so only its bound limits its variance."""
    with np.errstate(over="ignore"):
        by_bound = np.square(noise_bound)
    variance = by_bound if method == "attia-koren" else np.minimum(stated, by_bound)
    return variance if np.ndim(variance) else float(variance)
