"""Which of two programs is faster, on a machine whose speed drifts. Proof: docs/proofs/bench.md."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...assumptions import Tail
from ...core import checks
from ...core.errors import Remedy, TailboundError
from ...tables.table import as_names
from ..gates import Limit
from .decision import decide, relative_gate
from .pairs_file import recording
from .programs import TwoPrograms
from .readout import BenchmarkReadout
from .result import BenchResult
from .schedule import Schedule
from .shell import Shell
from .suite_runs import Suite, has_out
from .suites import TwoSuites
from .timing import Clock, Program, Timed, checked_command

__all__ = ["BenchResult", "bench"]


def bench(
    old: Program,
    new: Program,
    require_below: Limit = None,
    *,
    require_above: Limit = None,
    column: str | Sequence[str] | None = None,
    max_pairs: int | None = None,
    max_seconds: float = 600,
    timeout: float | None = None,
    prepare: Program | None = None,
    warmup: int | None = None,
    clock: Clock = "wall",
    tail: Tail | None = None,
    delta: float = 0.05,
    pairs_file: str | os.PathLike[str] | None = None,
    progress: Callable[[Any], object] | None = None,
    rng: Any = None,
) -> BenchResult | BenchmarkReadout:
    """Runs two programs, or two suites of benchmarks, in randomly ordered pairs until a requirement is decided.

    It bounds the median of new/old − 1, and needs no assumption on the tail. Each timed run follows a lead-in of the
    same program, so a pair is four runs. A gate passes only after a few seconds, and only while the change in the
    total time is within its limit too.

    If the commands hold `{out}`, they are suites: each run writes a benchmark tool's results to that file, and gives
    one value of each benchmark, its median. A pair is then two runs, and the gate is on every benchmark.

    Parameters
    ----------
    old, new : callable, str or list of str
        A function of no arguments, a line for the shell, or a command's words. A short function is repeated in a loop.
        A command gets no input, and its output is discarded. Any failed step or stage of a line is an error.
    require_below, require_above : str or float, optional
        The change to be shown: "5%" or 0.05. `require_below="-10%"` asks for a speed-up.
    column : str or list of str, optional
        For suites, what to compare, such as "allocs/op". By default, the time.
    max_pairs : int, optional
        The most pairs to run: by default 1,000 with a requirement; with none 50, or 20 for suites.
    max_seconds : float
        No pair starts after this long.
    timeout : float, optional
        A command that runs for longer than this many seconds is ended, and is an error.
    prepare : callable, str or list of str, optional
        Is run before every run, and is not timed.
    warmup : int, optional
        Untimed runs of each program before the first pair: by default 1, and 0 for suites.
    clock : {"wall", "cpu"} or callable
        Elapsed time; processor time, with that of finished child processes; or any function that reads a counter.
    tail : Tail, optional
        How far a run's time, in seconds, may stray from one fixed centre. With it, the result is about the ratio of the
        mean times, which rare slow runs affect. That takes many more pairs.
    delta : float
        The most probability that the limits, and so the verdict, are ever wrong.
    pairs_file : path, optional
        A CSV file for the raw values. Earlier pairs in it are replaced on success; any other content is refused.
    progress : callable, optional
        Gets the result so far after each pair.
    rng : int or numpy.random.Generator, optional
        Orders the pairs. The guarantee is over a fresh random order, so give a seed only to repeat a run.

    Returns
    -------
    BenchResult, or Readout for suites
        The first has `low`, `high`, `n` and `passed`. The second has `passed`, and an entry for each benchmark.

    Raises
    ------
    TailboundError
        If a command or a benchmark fails, a run takes no time, or an option is not allowed.
        A function's own error passes through.
    AssumptionViolated
        If the times contradict `tail`, or no one median fits their ratios.

    Examples
    --------
    >>> bench(lambda: sum(range(100_000)), lambda: sum(range(1000)), "5%", max_pairs=20).passed
    True
    """
    gate, generator = relative_gate(require_below, require_above), checks.generator(rng)
    delta, columns, of_suites = checks.probability("delta", delta), as_names("column", column), has_out(old)
    _check_kind(old, new, columns, timeout, is_timed_here=tail is not None or clock != "wall")
    schedule = Schedule(max_pairs, max_seconds, has_gate=gate.is_set, of_suites=of_suites)
    warmup = checks.count("warmup", (0 if of_suites else 1) if warmup is None else warmup, 0)
    with Shell([old, new, prepare], None if timeout is None else checks.positive("timeout", timeout)) as shell:
        if not (prepare is None or callable(prepare)):
            prepare = partial(shell.run, checked_command(prepare, "prepare"), "prepare")
        sides = {"old": old, "new": new}
        contest: TwoPrograms | TwoSuites
        if of_suites:
            suites = [Suite(checked_command(each, name), name, columns, shell, prepare) for name, each in sides.items()]
            contest = TwoSuites(suites[0], suites[1], gate, schedule, delta)
        else:
            timed = [Timed(each, name, clock, shell, prepare) for name, each in sides.items()]
            contest = TwoPrograms(
                timed[0], timed[1], gate, schedule, delta, tail, "custom" if callable(clock) else clock
            )
        with recording(pairs_file, contest.header) as record:
            for side in contest.sides * warmup:
                side.run()
            while True:
                record(contest.run_pair(old_first=generator.random() < 0.5))
                schedule.count_pair()
                decision = decide(contest.tracks, may_pass=schedule.may_pass(contest.counted))
                stopped = schedule.stop(decision)
                if progress is not None:
                    progress(contest.result(decision, stopped))
                if stopped != "running":
                    return contest.result(decision, stopped)


def _check_kind(
    old: Program, new: Program, columns: Sequence[str], timeout: float | None, *, is_timed_here: bool
) -> None:
    if has_out(old) != has_out(new):
        raise TailboundError("Only one of the two commands writes {out}.", Remedy("Put it in both, or in neither"))
    if has_out(old) and is_timed_here:
        raise TailboundError(
            "A suite's tool does its own timing, so a clock or an assumption on the times does not apply.",
            Remedy("For another of the tool's measures", column=...),
        )
    if columns and not has_out(old):
        raise TailboundError(
            "Only a suite has columns to choose from.", Remedy("Have each command write its results to {out}")
        )
    if timeout is not None and (callable(old) or callable(new)):
        raise TailboundError("A function cannot be ended at a timeout.", Remedy("Run it as a command"))
