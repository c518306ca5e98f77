"""Which of two programs is faster, on a machine whose speed drifts. Proof: docs/proofs/bench.md."""

import csv
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...assumptions import Tail
from ...core import checks
from ...core.errors import TailboundError
from ...inference.comparison.two_sample import RelativeChange, verdict_of
from ..gates import Gate, Limit
from .estimates import Estimates, MedianRatio, RatioOfMeans
from .result import BenchResult, Pair, Stop
from .timing import Clock, Program, Timed

__all__ = ["BenchResult", "bench"]

PAIRS_WITH_A_GATE, PAIRS_WITH_NO_GATE = 1000, 50


def bench(
    old: Program,
    new: Program,
    require_below: Limit = None,
    *,
    require_above: Limit = None,
    max_pairs: int | None = None,
    max_seconds: float = 600,
    warmup: int = 1,
    clock: Clock = "wall",
    tail: Tail | None = None,
    delta: float = 0.05,
    pairs_file: str | os.PathLike[str] | None = None,
    progress: Callable[[BenchResult], object] | None = None,
    rng: Any = None,
) -> BenchResult:
    """Times two programs in randomly ordered pairs, until a requirement is decided or a limit is reached.

    It bounds the median of new/old − 1, and needs no assumption on the tail. Each timed run follows an untimed run of
    the same program, so a pair is four runs.

    Parameters
    ----------
    old, new : callable, str or list of str
        A function of no arguments, a line for the shell, or a command's words. A command gets no input, and its output
        is discarded. The shell reports a failure only of a line's last command, so join steps with `&&`.
    require_below, require_above : str or float, optional
        The change to be shown: "5%" or 0.05. `require_below="-10%"` asks for a speed-up.
    max_pairs : int, optional
        The most pairs to run: by default 1,000 with a requirement, and 50 with none.
    max_seconds : float
        No pair starts after this long. A run is never cut short.
    warmup : int
        Untimed runs of each program before the first pair.
    clock : {"wall", "cpu"} or callable
        Elapsed time; processor time, with that of finished child processes; or any function that reads a counter.
    tail : Tail, optional
        How far a run's time, in seconds, may stray from one fixed centre. With it, the result is about the ratio of the
        mean times, which rare slow runs affect. That takes many more pairs.
    delta : float
        The most probability that the limits, and so the verdict, are ever wrong.
    pairs_file : path, optional
        A CSV file for the raw times, written as they come.
    progress : callable, optional
        Gets the result so far after each pair.
    rng : int or numpy.random.Generator, optional
        Orders the pairs. The guarantee is over a fresh random order, so give a seed only to repeat a run.

    Returns
    -------
    BenchResult
        With `low`, `high`, `n` and `passed`.

    Raises
    ------
    TailboundError
        If a command fails, a run takes no time, or an option is not allowed. A function's own error passes through.
    AssumptionViolated
        If the times contradict `tail`, or no one median fits their ratios.

    Examples
    --------
    >>> bench(lambda: sum(range(100_000)), lambda: sum(range(1000)), require_below="5%").passed
    True
    """
    gate, generator = _checked_gate(require_below, require_above), checks.generator(rng)
    if max_pairs is None:
        max_pairs = PAIRS_WITH_A_GATE if gate.is_set else PAIRS_WITH_NO_GATE
    max_pairs, warmup = checks.count("max_pairs", max_pairs), checks.count("warmup", warmup, 0)
    deadline = time.monotonic() + checks.positive("max_seconds", max_seconds)
    delta = checks.probability("delta", delta)
    estimates: Estimates = MedianRatio(delta) if tail is None else RatioOfMeans(tail, delta)
    programs = Timed(old, "old", clock), Timed(new, "new", clock)
    pairs: list[Pair] = []

    def result(stopped: Stop, change: RelativeChange, passed: bool | None) -> BenchResult:
        typical_old, typical_new = estimates.typical_times()
        return BenchResult(
            estimate=change.estimate,
            low=change.low,
            high=change.high,
            n=len(pairs),
            passed=passed,
            verdict=verdict_of(change.low, change.high),
            estimate_old=typical_old,
            estimate_new=typical_new,
            clock=clock if isinstance(clock, str) else "custom",
            stopped=stopped,
            side="two-sided",
            row="pair",
            delta=delta,
            tail=estimates.tail,
            method="betting",
            _pairs=tuple(pairs),
            _required=gate.wanted,
        )

    with _recording(pairs_file) as record:
        for program in programs * warmup:
            program.run()
        while True:
            pairs.append(_run_pair(*programs, generator))
            record(pairs[-1])
            estimates.add(pairs[-1])
            change = estimates.change()
            passed = gate.verdict(change).passed if gate.is_set else None
            stopped = _why_stopped(passed, len(pairs) >= max_pairs, time.monotonic() >= deadline)
            if progress is not None:
                progress(result(stopped, change, passed))
            if stopped != "running":
                return result(stopped, change, passed)


def _checked_gate(below: Limit, above: Limit) -> Gate:
    """Every limit here is on a relative change, so "5%" and 0.05 are the same. Typed as text, 0.05 may mean seconds."""
    requirements = Gate.of(below, above).requirements
    for each in requirements:
        is_text = isinstance(below if each.direction == "below" else above, str)
        if not each.relative and (abs(each.limit) >= 1 or (is_text and each.limit != 0)):
            raise TailboundError(
                f"The limit {each.text} would mean a change of {100 * each.limit:g}%. Write it with a percent sign."
            )
    if len(requirements) == 2 and requirements[0].limit >= requirements[1].limit:
        raise TailboundError(f"No change is {Gate(requirements).wanted}. Swap the two limits.")
    return Gate(tuple(each._replace(relative=False) for each in requirements))


def _run_pair(old: Timed, new: Timed, generator: np.random.Generator) -> Pair:
    if generator.random() < 0.5:
        return Pair(old=old.time(), new=new.time(), first="old")
    return Pair(new=new.time(), old=old.time(), first="new")


def _why_stopped(passed: bool | None, enough_pairs: bool, out_of_time: bool) -> Stop:
    return "gate" if passed is not None else "pairs" if enough_pairs else "time" if out_of_time else "running"


@contextmanager
def _recording(path: str | os.PathLike[str] | None) -> Iterator[Callable[[Pair], object]]:
    try:
        file = Path(os.devnull if path is None else path).open("w", buffering=1, encoding="ascii", newline="")  # noqa: SIM115
    except OSError as error:
        raise TailboundError(f"Cannot write {path}: {error.strerror}.") from error
    with file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(Pair._fields)
        yield writer.writerow
