"""Times one job on a small and a large input, through Python and through the command."""

from collections.abc import Callable
from typing import NamedTuple

from ..tools import duration, seconds
from . import processes

HEADER = ["Python", "Command", "Peak MB"]


class Job(NamedTuple):
    call: Callable[[], object]
    command: str


def timed(small: Job, large: Job) -> list[str]:
    """The small job goes first, and warms up the imports."""
    in_python = seconds(small.call, 3), seconds(large.call, 1)
    quick, slow = (processes.tailbound(job.command, runs=2) for job in (small, large))
    as_command = quick.seconds, slow.seconds
    return [*(", ".join(map(duration, times)) for times in (in_python, as_command)), f"{slow.megabytes:,.0f}"]
