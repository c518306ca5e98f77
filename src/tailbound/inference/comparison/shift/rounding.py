"""How far printed values may be from the true ones."""

import numpy as np

from ....core.arrays import Floats

# A value with more significant digits than this is taken as exact.
_MOST_DIGITS = 12
# A multiple of a tick may itself be rounded, as 46.9 is for three ticks of 15.625.
_OFF_A_TICK = 0.05


def half_steps(values: Floats, least_digits: int | None) -> Floats:
    """Half of each value's last printed digit. The values are not negative, and were all printed in one format.

    A float does not keep its trailing zeros, so the digits are those that the longest value needs. A format may fix the
    significant digits or the decimal places, and the coarser reading is taken. `least_digits` is the fewest
    significant digits that the format has; with None, it is only known to print whole numbers in full.
    """
    positive = np.unique(values[values > 0])
    if not len(positive):
        return np.zeros(len(values))
    leading = _leading_places(positive)
    digits = np.full(len(positive), _MOST_DIGITS + 1)
    for fewer in range(_MOST_DIGITS, (least_digits or 1) - 1, -1):
        scaled = positive / 10.0 ** (leading - fewer + 1)
        digits[np.abs(scaled - np.rint(scaled)) <= 1e-14 * scaled] = fewer
    if digits.max() > _MOST_DIGITS:
        return np.zeros(len(values))
    finest = (leading - digits + 1).min()
    places = np.maximum(_leading_places(np.maximum(values, positive[0])) - digits.max() + 1, finest)
    return 10.0 ** (places if least_digits else np.minimum(places, 0)) / 2


def half_tick(a: Floats, b: Floats) -> float:
    """Half the step of a coarse clock, such as 10 ms, which the digits do not show; 0 if there is no sign of one.

    The sign is that the values repeat, and are all multiples of the least gap between them. Two constants show nothing.
    """
    distinct = np.unique(np.concatenate([a, b]))
    if 2 * len(distinct) > len(a) + len(b) or not (np.ptp(a) or np.ptp(b)):
        return 0.0
    gaps = np.diff(distinct)
    # The whole range gives the step more exactly than one gap does.
    tick = np.ptp(distinct) / np.rint(gaps / gaps.min()).sum()
    ticks = distinct / tick
    return float(tick / 2) if np.abs(ticks - np.rint(ticks)).max() <= _OFF_A_TICK else 0.0


def _leading_places(values: Floats) -> Floats:
    return np.floor(np.log10(values) + 1e-14)
