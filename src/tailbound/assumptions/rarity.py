"""What a tail means in the user's units."""

import math
from functools import lru_cache

from ..core.text import round_up
from .base import Tail

ONE_IN = 10_000


@lru_cache(maxsize=256)
def rarity(tail: Tail, one_in: int = ONE_IN) -> str:
    """How far out a rare value may be, on each side if the assumption tells them apart."""
    below, above = (round_up(float(side.distance_below(-math.log(one_in))), 3) for side in (tail, tail.mirrored))
    if below != above:
        return f"a value more than {above} above the mean, or {below} below: at most 1 in {one_in:,} each"
    distance = round_up(float(tail.inverse_survival(1 / one_in)), 3)
    return f"a value more than {distance} from the mean: at most 1 in {one_in:,}"
