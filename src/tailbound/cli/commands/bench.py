"""`tailbound bench`: which of two commands is faster."""

import math
import signal
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ...core.text import counted, round_outward
from ...reports.results import result_document
from ..gates import Gate, Verdict, exit_with
from ..options import Assumption, Level, Printing
from ..reading import progress
from ..render import note

if TYPE_CHECKING:
    from ...analysis.benchmark.bench import BenchResult

RUNS = "Runs"
_ENDINGS = {
    "gate": "",
    "pairs": " Stopped at the limit of pairs (--max-pairs).",
    "time": " Stopped at the limit of time (--max-seconds).",
    "running": " Interrupted.",
}


class Clock(StrEnum):
    WALL = "wall"
    CPU = "cpu"


def bench(
    old: Annotated[
        str, Argument(help="The baseline, as a line for the shell. Join steps with &&, so that a failure shows.")
    ],
    new: Annotated[str, Argument(help="The candidate.")],
    gate: Gate,
    assumption: Assumption,
    level: Level,
    output: Printing,
    max_pairs: Annotated[
        int | None, Option(help="The most pairs.", show_default="1000 with a gate, else 50", rich_help_panel=RUNS)
    ] = None,
    max_seconds: Annotated[float, Option(help="No pair starts after this long.", rich_help_panel=RUNS)] = 600,
    warmup: Annotated[int, Option(help="Untimed runs of each before the first pair.", rich_help_panel=RUNS)] = 1,
    clock: Annotated[Clock, Option(help="Elapsed time, or processor time.", rich_help_panel=RUNS)] = Clock.WALL,
    pairs_file: Annotated[
        Path | None, Option(metavar="FILE", help="Write the raw times here, as CSV.", rich_help_panel=RUNS)
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            min=0,
            help="Repeats an earlier order of the pairs. Leave it out of a gate.",
            show_default="a fresh order",
            rich_help_panel=RUNS,
        ),
    ] = None,
) -> None:
    """Time two commands in randomly ordered pairs, until a gate such as --require-below 5% is decided.

    It bounds the median of new/old - 1, with no assumption. Given one, in seconds, it bounds the ratio of means.
    """
    from ...analysis.benchmark.bench import bench as run

    latest: list[BenchResult] = []
    is_stated = assumption != Assumption()
    # A cancelled CI job gets SIGTERM, and should still show what is known.
    usual = signal.signal(signal.SIGTERM, _interrupt)
    try:
        with progress("Timing") as show:

            def follow(result: "BenchResult") -> None:
                latest[:] = [result]
                show(_so_far(result))

            run(
                old,
                new,
                gate.require_below,
                require_above=gate.require_above,
                max_pairs=max_pairs,
                max_seconds=max_seconds,
                warmup=warmup,
                clock="wall" if clock is Clock.WALL else "cpu",
                tail=assumption.required() if is_stated else None,
                delta=level.total,
                pairs_file=pairs_file,
                progress=follow,
                rng=seed,
            )
    except KeyboardInterrupt as interrupt:
        if latest:
            _show(latest[0], output)
        else:
            note("Interrupted before the first pair.")
        raise typer.Exit(128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)) from None
    finally:
        signal.signal(signal.SIGTERM, usual)
    _show(result := latest[0], output)
    if gate.is_set:
        verdict = next(verdict for verdict in Verdict if verdict.passed is result.passed)
        exit_with(verdict, gate.rule.wanted, result.guaranteed, output)


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


def _so_far(result: "BenchResult") -> str:
    low, _, high = round_outward(100 * result.low, 100 * result.estimate, 100 * result.high)
    return counted(result.n, "pair") + (f", change between {low}% and {high}%" if math.isfinite(result.high) else "")


def _show(result: "BenchResult", output: Printing) -> None:
    kind = "Median" if result.tail is None else "Mean"
    times = f"{kind} times: {result.estimate_old:.4g} s for old, {result.estimate_new:.4g} s for new."
    output.show(result, document=result_document(result.to_dict(), times + _ENDINGS[result.stopped]))
