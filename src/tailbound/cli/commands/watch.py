"""`watch`: a live interval for the mean of a stream, which may stop as soon as it has its answer."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import TailboundError
from ...core.text import counted, exact
from ..data import ColumnOption, Stream
from ..feed import Feed
from ..gates import Gate, Verdict
from ..options import Level, Output, Side, SideOption
from ..reading import reading_remarks
from ..render import note
from ..report import show_one
from ..tails import DataAssumption

if TYPE_CHECKING:
    from ...assumptions import Tail
    from ...inference.sequential.monitor import Monitor

STATE = "Surviving a crash"
INTERRUPTED = 130


@dataclass(frozen=True)
class State:
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep the state here, and resume from it.", rich_help_panel=STATE),
    ] = None
    replay: Annotated[
        bool | None,
        typer.Option(
            "--replay/--new-rows",
            help="Whether the input starts again with the rows that the state holds, or has only new ones.",
            show_default=False,
            rich_help_panel=STATE,
        ),
    ] = None

    def monitor(self, tail: "Tail", delta: float, side: Side, has_files: bool) -> "Monitor":
        from ...inference.sequential.monitor import Monitor
        from ...storage.envelope import load

        if self.state is None or not self.state.exists():
            monitor = Monitor(tail, delta, side=side.value)
            self.save(monitor)
            return monitor
        saved = load(self.state)
        if not isinstance(saved, Monitor):
            raise TailboundError(f"{self.state} holds a {type(saved).__name__}, not a monitor. Name another file.")
        # A level or an assumption that was changed after a look at the interval would void it.
        if (saved.tail.to_dict(), saved.delta, saved.side) != (tail.to_dict(), delta, side.value):
            flags = f"{saved.tail.flags} --delta {exact(saved.delta)} --side {saved.side}"
            raise TailboundError(f"{self.state} was started with {flags}. Give those flags, or name another file.")
        holds = f"{self.state} holds {counted(saved.n, 'row')}."
        if saved.n and has_files and self.replay is None:
            raise TailboundError(
                f"{holds} Add --replay if the input starts with those rows, or --new-rows if it has none of them."
            )
        note(
            f"{holds} " + ("The input's first rows are taken for those." if self.replay else "The input adds to them.")
        )
        return saved

    def save(self, monitor: "Monitor") -> None:
        from ...storage.envelope import save

        if self.state is not None:
            save(monitor, self.state)


def watch(
    *,
    column: ColumnOption = None,
    margin: Annotated[float | None, typer.Option(help="Stop once the interval's half-width is at most this.")] = None,
    assumption: DataAssumption,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    state: State,
    output: Output,
    data: Stream,
) -> None:
    """A live interval for the mean of a stream. It is valid whenever you look, and whenever you stop."""
    from ...core import checks
    from ...io.scan import Scan

    gate.refuse_relative()
    if margin is not None:
        checks.positive("--margin", margin)
        if side is not Side.TWO_SIDED:
            raise TailboundError("--margin is half the width of a two-sided interval. Leave out --side.")
    scan = Scan(data.request(column, live=True, support=assumption.support))
    if assumption.tail_from is None:
        tail = assumption.required()
    else:
        (tail,) = assumption.from_history(scan.request, scan.request.columns, [""])[""]
    has_files = any(Path(name).is_file() or not Path(name).exists() for name in data.files or () if name != "-")
    monitor = state.monitor(tail, level.total, side, has_files)
    if output.plot is not None and monitor.n and not state.replay:
        raise TailboundError("--plot draws the whole sequence, so a resumed run needs --replay.")

    def reason_to_stop() -> str | None:
        interval = monitor.interval
        if margin is not None and interval.width <= 2 * margin:
            return f"Stopped at the margin of {exact(margin)}."
        return "Stopped: the gate is decided." if gate.is_set and gate.verdict(interval) != Verdict.UNDECIDED else None

    feed = Feed(monitor, scan, data, reason_to_stop, state.save, replay=state.replay, keep=output.plot is not None)
    ending, interrupted = feed.run()
    if scan.notes:
        note(*scan.notes)
    if not monitor.n:
        note("Interrupted before the first row.")
        raise typer.Exit(INTERRUPTED)
    if margin is not None and monitor.interval.width > 2 * margin:
        ending += f" The margin of {exact(margin)} was not reached."
    title = scan.names[0] if scan.names else "So far"
    show_one(monitor.interval, title, [ending, *reading_remarks(scan)], output, drawn=feed.sequence())
    gate.finish([monitor.interval], output)
    if interrupted:
        raise typer.Exit(INTERRUPTED)
