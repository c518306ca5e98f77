"""Both reductions and the floor, side by side."""

import math
from dataclasses import dataclass

from ..assumptions import Tail
from ..bounds.reduction import reduction_bound
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from ..reports.document import Document
from ..reports.theory import reduction_document
from .extremal import extremal_law_of, reduction_floor


@dataclass(frozen=True, kw_only=True, repr=False)
class ReductionTable(Result):
    """`published` (Theorem 1) and `floor` are None where the assumption does not give them."""

    noise_bound: float
    published: float | None
    floor: float | None
    n: int

    def claim(self) -> str:
        if math.isinf(self.noise_bound):
            return "No finite bound on the noise follows from this assumption."
        return (
            f"With probability at least {confidence(self.delta)}, {counted(self.n, 'oracle call')} can be swapped, "
            f"with no answer changed, for ones with the same means and noise at most {round_up(self.noise_bound)}."
        )

    def to_document(self) -> Document:
        return reduction_document(self.to_dict())

    def premise(self) -> str:
        return "the number of calls is fixed in advance, that each meets the assumption given the past"


def reduction_table(tail: Tail, n: int, delta: float) -> ReductionTable:
    return ReductionTable(
        delta=delta,
        tail=tail,
        method="best",
        noise_bound=reduction_bound(tail, n, delta),
        published=None if tail.sub_weibull is None else reduction_bound(tail, n, delta, "attia-koren"),
        floor=None if extremal_law_of(tail) is None else reduction_floor(tail, n, delta),
        n=n,
    )
