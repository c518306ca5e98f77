"""All that a watch has learned, and whether a saved one may carry on under a question. Format: docs/saved-state.md."""

from pathlib import Path
from typing import Any

from ...assumptions import Tail
from ...core.errors import Remedy, TailboundError
from ...core.packing import Record, require
from ...guards.split import checked_shares
from ...inference.comparison.live.experiment import ExperimentMonitor
from ...storage import envelope
from ...storage.watch_state import AnyMonitor, WatchState
from .arrivals import NO_ROWS, Arrival, RowStore
from .estimates import Estimates
from .feed import Feed
from .monitors import settings_of
from .provenance import ANOTHER_FILE, Provenance
from .question import Question
from .stream_guard import StreamGuard

# Keys of the metadata. Format 2 had the one trace of the order in place of the checks.
_PROVENANCE, _QUESTION, _CHECKS, _ORDER = "watch", "watch_question", "watch_checks", "watch_order"
_WAITING, _HELD = "watch_waiting", "watch_held"
Saved = AnyMonitor | WatchState


class Progress:
    """Starts from the file at `path` if that has rows. A lone monitor is saved as itself, so Python can carry it on."""

    def __init__(self, question: Question, path: Path | None, *, is_replay: bool) -> None:
        self._question, self._path = question, path
        saved = _with_rows(path)
        self.is_resumed, metadata = saved is not None, {} if saved is None else saved.metadata
        monitors = saved.monitors if isinstance(saved, WatchState) else {question.measures[0].name: saved}
        self.estimates = estimates = Estimates(question, monitors if saved else {})
        #: What to tell someone who resumes.
        self.notes: list[str] = []
        try:
            traced = metadata[_ORDER]["values"]["n"] if _ORDER in metadata else 0
            record = metadata.get(_PROVENANCE)
            self.provenance = Provenance.from_state(record, traced) if record else Provenance(block=question.block)
            if saved is not None:
                self._refuse_another_kind(saved)
            if estimates.only_sequence:
                self.provenance.check_column(estimates.only_sequence.column)
            if saved is not None:
                self._resume(saved, monitors)
            checks = metadata.get(_CHECKS, {"orders": {"": metadata.get(_ORDER)}})
            self.guard = StreamGuard(question, estimates, checks, is_replay=is_replay)
            self.feed = Feed(question, metadata.get(_WAITING), is_replay=is_replay)
        except TailboundError:
            raise
        except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
            raise TailboundError(f"The record of the input in {path} is damaged.", ANOTHER_FILE) from None

    def as_text(self, unused: Arrival = NO_ROWS) -> str:
        """`unused` are rows that came from the feed and were not counted."""
        estimates, monitors = self.estimates, self.estimates.monitors.by_name
        state = next(iter(monitors.values())) if estimates.only_sequence else WatchState(estimates.n, monitors)
        state.metadata.pop(_ORDER, None)
        state.metadata |= {
            _PROVENANCE: self.provenance.to_state(),
            _QUESTION: self._question_record(),
            _CHECKS: self.guard.to_state(),
            _WAITING: self.feed.to_state(unused),
            _HELD: estimates.planned and estimates.planned.held.to_state(),
        }
        return envelope.as_text(state)

    def _question_record(self) -> Record:
        question, estimates = self._question, self.estimates
        if estimates.only_sequence:
            return question.rows_record()
        # Only a sequence can follow a ramp.
        split = {"split": _percentages(question.split)} if estimates.planned and question.split else {}
        return question.rows_record() | question.metrics_record() | split

    def _refuse_another_kind(self, saved: Saved) -> None:
        estimates, fresh = self.estimates, self.estimates.monitors.by_name
        wanted = type(next(iter(fresh.values()))) if estimates.only_sequence else WatchState
        if not isinstance(saved, wanted):
            raise TailboundError(
                f"{self._path} was started for another kind of question ({type(saved).__name__}).",
                Remedy("Ask the same one, or name another state file"),
            )

    def _resume(self, saved: Saved, monitors: dict[str, Any]) -> None:
        estimates, fresh = self.estimates, self.estimates.monitors.by_name
        blocks = ({"block": each if each > 1 else None} for each in (self.provenance.block, self._question.block))
        self._refuse_changes(*blocks)
        self._refuse_changes(saved.metadata.get(_QUESTION, {}), self._question_record())
        require(monitors.keys() >= fresh.keys(), "monitors")
        for name in fresh:
            self._refuse_changes(settings_of(monitors[name]), settings_of(fresh[name]))
            self._check_split(monitors[name])
            fresh[name] = monitors[name]
        estimates.n = saved.n
        if estimates.planned is not None:
            estimates.planned.held = RowStore.from_state(saved.metadata[_HELD], self._question.block)
            require(estimates.planned.held.n == saved.n, "rows")
        if any(getattr(settings_of(each).get("tail"), "estimated", False) for each in fresh.values()):
            self.notes.append("It keeps the estimated assumption that it has.")

    def _check_split(self, monitor: AnyMonitor) -> None:
        if not isinstance(monitor, ExperimentMonitor):
            return
        then, now = _percentages(monitor.split), _percentages(self._question.split)
        if then.keys() != now.keys():
            self._refuse_changes({"split": then}, {"split": now})
        was = ", ".join(f"{share}% for {label!r}" for label, share in then.items())
        note = f"Their split ended at {was}; every new row must have got its arm with the new one."
        if then != now and note not in self.notes:
            self.notes.append(note)

    def _refuse_changes(self, then: Record, now: Record) -> None:
        if changed := [name for name in then if _plain(then[name]) != _plain(now.get(name))]:
            was = ", ".join(_described(name, then[name]) for name in changed)
            given = {name: then[name] for name in changed if then[name] and name != "metrics"}
            if "split" in given:
                given["split"] = {
                    arm: int(text) if text.isdigit() else float(text) for arm, text in given["split"].items()
                }
            raise TailboundError(
                f"{self._path} was started with {was}, and its rows cannot answer another question.",
                Remedy("To resume", **given) if given else Remedy("To resume, ask the same question as before"),
                ANOTHER_FILE,
            )


def _with_rows(path: Path | None) -> Saved | None:
    saved = envelope.load(path) if path is not None and envelope.holds_something(path) else None
    if saved is not None and not isinstance(saved, Saved):
        raise TailboundError(f"{path} holds a {type(saved).__name__}, not a monitor to watch.", ANOTHER_FILE)
    has_rows = saved is not None and (saved.n or (saved.metadata.get(_WAITING) or {}).get("waiting"))
    return saved if has_rows else None


def _described(name: str, setting: Any) -> str:
    return "other metrics or gates" if name == "metrics" else f"{'another' if setting else 'no'} {name}"


def _plain(setting: Any) -> Any:
    return setting.to_dict() if isinstance(setting, Tail) else setting


def _percentages(split: dict[Any, float]) -> dict[str, str]:
    return {label: f"{100 * share:.10g}" for label, share in checked_shares(split).items()}
