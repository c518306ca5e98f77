"""Each kind of state as a JSON record, and back. Decoding checks what the engines rely on."""

import base64
import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import Tail, tail_from_dict
from ..bandits.ucb import UCB
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..core.result import jsonable
from ..inference.comparison.live import ComparisonMonitor
from ..inference.sequential.monitor import Monitor
from ..inference.sequential.stream import FIRST_LOOK, Stream
from ..inference.sequential.tally import CAPACITY, Folded, Tally
from ..inference.summaries.bins import Bins, Layout
from ..inference.summaries.summary import Summary

Record = dict[str, Any]


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"inconsistent {what}")


def _pack(values: ArrayLike) -> str:
    return base64.b64encode(np.asarray(values, dtype="<f8").tobytes()).decode()


def _unpack(text: str, largest: float = checks.LARGEST) -> Floats:
    values = np.frombuffer(base64.b64decode(text, validate=True), dtype="<f8").astype(np.float64)
    _require(np.all(np.abs(values) <= largest), "numbers")
    return values


def _tail_record(tail: Tail) -> Record:
    record = tail.to_dict()
    try:
        tail_from_dict(record)
    except TailboundError:
        raise TailboundError(
            f"{tail!r} holds a function or an object, which cannot be saved. "
            "State the assumption by numbers, as with SubGamma or SubWeibull."
        ) from None
    return record


_BIN_COLUMNS = Bins._fields[:5]


def _bins_record(bins: Bins) -> Record:
    return {**{name: _pack(getattr(bins, name)) for name in _BIN_COLUMNS}, "shift": bins.shift}


def _bins_from(record: Record) -> Bins:
    counts, lows, highs, sums, squares = np.array([_unpack(record[name], 1e300) for name in _BIN_COLUMNS])
    bins = Bins(counts, lows, highs, sums, squares, checks.count("shift", record["shift"], 0))
    _require(bins.shift < 64 and np.all((counts >= 1) & (counts <= 2**53) & (counts == np.floor(counts))), "counts")
    _require(np.all((lows >= -checks.LARGEST) & (lows <= highs) & (highs <= checks.LARGEST)), "bins")
    room = (highs - lows) * (1 + 1e-6)
    _require(np.all(highs[:-1] < lows[1:]), "order of bins")
    _require(np.all((sums >= 0) & (sums <= counts * room) & (squares >= 0)), "moments")
    _require(np.all(squares <= sums * room + 1e-300), "moments")
    return bins


def _tally_record(tally: Tally) -> Record:
    bins, layout = tally.folded.bins, tally.folded.layout
    return {"bins": _bins_record(bins), "origin": layout.origin, "factor": layout.factor, "recent": _pack(tally.recent)}


def _tally_from(record: Record) -> Tally:
    bins, recent = _bins_from(record["bins"]), _unpack(record["recent"])
    layout = Layout(CAPACITY, checks.finite("origin", record["origin"]), checks.positive("factor", record["factor"]))
    return Tally(Folded(bins, layout), recent, int(bins.counts.sum()) + len(recent))


def _stream_record(stream: Stream) -> Record:
    return {
        "tail": _tail_record(stream.tail),
        "rows": stream.n,
        "omitted": stream.omitted,
        "tally": _tally_record(stream.tally),
        "shown": _tally_record(stream.shown),
        "buffer": _pack(stream.buffer),
        "next_look": stream.next_look,
        "survivors": _pack(stream.survivors),
    }


def _restore_stream(stream: Stream, record: Record) -> None:
    stream.tally, stream.shown = _tally_from(record["tally"]), _tally_from(record["shown"])
    stream.buffer = _unpack(record["buffer"]).tolist()
    stream.omitted = checks.count("omitted", record["omitted"], 0)
    stream.next_look = checks.count("next_look", record["next_look"], FIRST_LOOK)
    low, high = _unpack(record["survivors"], math.inf).tolist()
    stream.survivors = low, high
    stream.settle()
    _require(stream.shown.n <= stream.tally.n and len(stream.buffer) <= stream.room, "counts")
    _require(stream.n == record["rows"], "counts")
    if stream.n:
        bins = stream.everything().bins
        stream.least, stream.greatest = float(bins.lows[0]), float(bins.highs[-1])
        _require(stream.tail.support[0] <= stream.least <= stream.greatest <= stream.tail.support[1], "range")


def _summary_record(summary: Summary) -> Record:
    return {"rows": summary.n, "omitted": summary.omitted, "bins": _bins_record(summary.bins)}


def _summary_from(record: Record) -> Summary:
    summary = Summary(_bins_from(record["bins"]), checks.count("omitted", record["omitted"], 0))
    _require(summary.n == record["rows"], "counts")
    return summary


def _monitor_record(monitor: Monitor) -> Record:
    return {
        "delta": monitor.delta,
        "side": monitor.side,
        "metadata": jsonable(monitor.metadata),
        "stream": _stream_record(monitor._stream),
    }


def _monitor_from(record: Record) -> Monitor:
    monitor = Monitor(tail_from_dict(record["stream"]["tail"]), record["delta"], side=record["side"])
    _restore_stream(monitor._stream, record["stream"])
    monitor.metadata = dict(record["metadata"])
    return monitor


def _comparison_record(monitor: ComparisonMonitor) -> Record:
    return {
        "delta": monitor._delta,
        "side": monitor._side,
        "streams": [_stream_record(monitor._a), _stream_record(monitor._b)],
        "moment": [_tally_record(tally) for tally in monitor._moment],
    }


def _comparison_from(record: Record) -> ComparisonMonitor:
    a, b = record["streams"]
    tails = tail_from_dict(a["tail"]), tail_from_dict(b["tail"])
    monitor = ComparisonMonitor(tails, record["delta"], side=record["side"])
    _restore_stream(monitor._a, a)
    _restore_stream(monitor._b, b)
    first, second = map(_tally_from, record["moment"])
    _require(first.n <= monitor._a.n and second.n <= monitor._b.n, "counts")
    monitor._moment = first, second
    return monitor


def _label_record(label: Hashable) -> Any:
    if isinstance(label, tuple):
        return [_label_record(part) for part in label]
    if type(label) not in (str, int, bool, type(None)) and not (type(label) is float and math.isfinite(label)):
        raise TailboundError(f"The label {label!r:.60} cannot be saved. Use strings, numbers or tuples of them.")
    return label


def _label_from(record: Any) -> Any:
    return tuple(map(_label_from, record)) if isinstance(record, list) else record


def _policy_record(policy: UCB) -> Record:
    arms = [
        {
            "label": _label_record(arm.label),
            "pulls": arm.pulls,
            "held": sorted(arm.held.items()),
            "stream": _stream_record(arm.stream),
        }
        for arm in policy._arms.values()
    ]
    settings = {"delta": policy._delta, "horizon": policy._horizon, "method": policy._method, "goal": policy._goal}
    return {**settings, "leader": _label_record(policy._leader.label), "arms": arms}


def _policy_from(record: Record) -> UCB:
    labels = [_label_from(arm["label"]) for arm in record["arms"]]
    tails = [tail_from_dict(arm["stream"]["tail"]) for arm in record["arms"]]
    policy = UCB(labels, tails, record["delta"], record["horizon"], record["method"], goal=record["goal"])
    for arm, saved in zip(policy._arms.values(), record["arms"], strict=True):
        _restore_stream(arm.stream, saved["stream"])
        arm.held = {
            checks.count("pull", pull, arm.stream.n + 2): checks.finite("reward", x) for pull, x in saved["held"]
        }
        arm.waiting = checks.count("pulls", saved["pulls"], arm.pulls) - arm.pulls
        if arm.stream.n:
            arm.index = policy._index(arm)
    policy._choose()
    policy._leader = policy._arms[_label_from(record["leader"])]
    return policy


class Codec(NamedTuple):
    type: type
    encode: Callable[[Any], Record]
    decode: Callable[[Record], Any]


def _codec(kind: Any, encode: Any, decode: Any) -> Codec:
    return Codec(kind, getattr(kind, "to_state", encode), getattr(kind, "from_state", decode))


CODECS = {
    "Summary": _codec(Summary, _summary_record, _summary_from),
    "Monitor": _codec(Monitor, _monitor_record, _monitor_from),
    "ComparisonMonitor": _codec(ComparisonMonitor, _comparison_record, _comparison_from),
    "UCB": _codec(UCB, _policy_record, _policy_from),
}
