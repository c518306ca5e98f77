"""Where a log that begins in the middle of the traffic is complete. Proof: docs/proofs/watching.md.

A rotated log has the slow requests from before its start, and lacks their fast neighbours.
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
