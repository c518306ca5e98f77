"""What a tail means in the user's units."""

from ..core.text import round_up
from .base import Tail

ONE_IN = 10_000


def rarity(tail: Tail, one_in: int = ONE_IN) -> str:
    distance = round_up(float(tail.inverse_survival(1 / one_in)), 3)
    return f"a value more than {distance} from the mean: at most 1 in {one_in:,}"
