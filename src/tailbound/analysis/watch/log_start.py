"""Whether a log begins in the middle of the traffic, or after a gap. Proof: docs/proofs/watching.md.

Before such a start it has only the slow requests, and before a gap only the fast ones.
"""

import math

import numpy as np

from ...core.arrays import Floats

#: The latest time among so many first rows stands for the moment at which the log began.
FIRST_ROWS = 5
# The log was cut if its traffic would put this many rows before that moment, and it has under this share of them.
_FEWEST_EXPECTED, _THIN_SHARE = 20, 0.5


def complete_after(times: Floats, settle: float) -> float | None:
    """The time after which the log has every row, or None until its first rows have settled.

    `times` are all those so far, in the order of the log. A log that shows no cut is complete from the start.

    >>> steady = np.arange(100.0)
    >>> complete_after(steady, 60), complete_after(np.insert(steady, 10, -40), 60), complete_after(steady, 99)
    (-inf, 20.0, None)
    """
    began = times[:FIRST_ROWS].max()
    if not (has_settled := times - settle > began).any():
        return None
    # Later rows are left out, so that the answer does not depend on how the log was cut into batches.
    times = times[: int(has_settled.argmax()) + 1]
    earliest, before = times.min(), np.count_nonzero(times < began)
    expected = np.count_nonzero(times > began) * (began - earliest) / (times[-1] - began)
    return float(earliest + settle) if expected >= _FEWEST_EXPECTED and before < _THIN_SHARE * expected else -math.inf


def leaves_a_gap(waiting: Floats, next_time: float, settle: float) -> bool:
    """Whether many rows are missing between the times that an earlier run left `waiting` and the first later one.

    >>> waiting = np.arange(100.0)
    >>> leaves_a_gap(waiting, 102, 100), leaves_a_gap(waiting, 130, 100), leaves_a_gap(waiting, 102, 0)
    (False, True, False)
    """
    # The longest pause allows for coarse clocks and for bursts.
    pauses = np.diff(np.unique(waiting))
    silence = next_time - waiting.max() - pauses.max(initial=0)
    return bool(len(pauses) and silence * len(waiting) >= _FEWEST_EXPECTED * max(settle, pauses.sum()))
