"""`tailbound bench`: which of two commands, or two suites of benchmarks, is faster."""

import signal
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ...analysis.gates import Verdict
from ..flags import as_flags
from ..gates import Gate
from ..options import Assumption, Level
from ..output import Printing
from ..reading import progress
from ..render import note

RUNS = "Runs"


class Clock(StrEnum):
    WALL = "wall"
    CPU = "cpu"


def _runs(text: str, **settings: Any) -> Any:
    return Option(help=text, rich_help_panel=RUNS, **settings)


def bench(
    old: Annotated[str, Argument(help="The baseline, as a line for the shell. A suite writes its results to {out}.")],
    new: Annotated[str, Argument(help="The candidate.")],
    gate: Gate,
    assumption: Assumption,
    level: Level,
    output: Printing,
    column: Annotated[
        list[str] | None, Option(metavar="NAME", help="For suites, what to compare, such as allocs/op.")
    ] = None,
    max_pairs: Annotated[int | None, _runs("The most pairs.", show_default="1000 with a gate, else 50 or 20")] = None,
    max_seconds: Annotated[float, _runs("No pair starts after this long.")] = 600,
    timeout: Annotated[float | None, _runs("End a run that takes longer, as an error.", metavar="SECONDS")] = None,
    prepare: Annotated[str | None, _runs("Run this, untimed, before every run.", metavar="COMMAND")] = None,
    warmup: Annotated[int | None, _runs("Untimed runs before the first pair.", show_default="1, 0 for suites")] = None,
    clock: Annotated[Clock, _runs("Elapsed time, or processor time.")] = Clock.WALL,
    pairs_file: Annotated[Path | None, _runs("Write the raw values here, as CSV.", metavar="FILE")] = None,
    seed: Annotated[
        int | None, _runs("Repeats an order of the pairs. Leave it out of a gate.", min=0, show_default="a fresh order")
    ] = None,
) -> None:
    """Run two commands in randomly ordered pairs, until a gate such as --require-below 5% is decided.

    With {out} in them, as in "go test -bench . > {out}", each is a suite, and the gate is on all its benchmarks.

    It bounds the median of new/old - 1, with no assumption. Given one, in seconds, it bounds the ratio of means.
    """
    from ...analysis.benchmark.bench import bench as run
    from ...analysis.benchmark.shell import TimedOut

    is_stated = assumption != Assumption()
    # A cancelled CI job gets SIGTERM, and should still show what is known.
    usual = signal.signal(signal.SIGTERM, _interrupt)
    latest: list[Any] = []
    try:
        with progress("Timing") as show:
            result = run(
                old,
                new,
                gate.require_below,
                require_above=gate.require_above,
                column=column,
                max_pairs=max_pairs,
                max_seconds=max_seconds,
                timeout=timeout,
                prepare=prepare,
                warmup=warmup,
                clock="wall" if clock is Clock.WALL else "cpu",
                tail=assumption.required() if is_stated else None,
                delta=level.total,
                pairs_file=pairs_file,
                progress=lambda so_far: _follow(so_far, latest, show),
                rng=seed,
            )
    except TimedOut:
        if latest:
            _show(latest[0], output)
        raise
    except KeyboardInterrupt as interrupt:
        if latest:
            _show(latest[0], output)
        else:
            note("Interrupted before the first pair.")
        raise typer.Exit(128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)) from None
    finally:
        signal.signal(signal.SIGTERM, usual)
    _show(result, output)
    if gate.is_set:
        raise typer.Exit(next(verdict for verdict in Verdict if verdict.passed is result.passed))


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


def _follow(result: Any, latest: list[Any], show: Callable[[str], None]) -> None:
    """A suite takes minutes, so a log with no terminal gets a line for each pair too."""
    from ...analysis.benchmark.readout import BenchmarkReadout

    is_first, latest[:] = not latest, [result]
    show(result.so_far())
    if isinstance(result, BenchmarkReadout) and result.stopped == "running":
        if not sys.stderr.isatty():
            note(result.so_far())
        if is_first and result.suggestions:
            note(*(f"{finding} {remedy.worded(as_flags)}" for finding, remedy in result.suggestions))


def _show(result: Any, output: Printing) -> None:
    document = result.to_document(as_flags)
    output.show(result, document=document, record=result.to_dict(as_flags))
    if output.as_json:
        note(*document.answer)
