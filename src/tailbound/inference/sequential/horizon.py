"""What a planned last look needs: its share of δ, and the rows before it. Proof: docs/proofs/sequence.md."""

import copy
import math
from typing import Self

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy
from ...core.packing import Record, pack, require, unpack
from ...guards.order.trace import OrderTrace, RowsDependent
from ..summaries.summary import Summary

#: The share of δ that the last look spends. All the other looks together get the rest.
LAST_LOOK_SHARE = 0.8
_PIECE = 8192

Limits = tuple[float, float]


def log_share_of_the_sequence(horizon: int | None) -> float:
    return 0.0 if horizon is None else math.log1p(-LAST_LOOK_SHARE)


def common_part(first: Limits, second: Limits) -> Limits:
    """Where two intervals that hold at once overlap. If they do not, one has missed, and the gap between them."""
    low, high = max(first[0], second[0]), min(first[1], second[1])
    return min(low, high), max(low, high)


def holding(estimate: float, limits: Limits) -> Limits:
    """The limits, widened to hold the estimate. Widening is always valid."""
    return limits if math.isnan(estimate) else (min(limits[0], estimate), max(limits[1], estimate))


class FirstRows:
    """The rows before the horizon, as finely as a fixed-n interval wants them, and the same however they were cut."""

    def __init__(self) -> None:
        self._summary, self._trace = Summary.of_checked(np.zeros(0)), OrderTrace()
        self._buffer: list[float] = []

    @property
    def n(self) -> int:
        return self._trace.n + len(self._buffer)

    def append(self, value: float) -> None:
        self._buffer.append(value)
        if len(self._buffer) == _PIECE:
            self.extend(np.zeros(0))

    def extend(self, values: Floats) -> None:
        if len(self._buffer) + len(values) >= _PIECE:
            values, self._buffer = np.concatenate([self._buffer, values]), []
        while len(values) >= _PIECE:
            self._fold(values[:_PIECE])
            values = values[_PIECE:]
        self._buffer.extend(values.tolist())

    def _fold(self, values: Floats) -> None:
        self._summary += Summary.of_checked(values)
        self._trace.add(values)

    def summary_with(self, values: Floats, name: str, remedy: Remedy) -> Summary:
        """The summary of these rows and the last ones, unless their order refutes independence. It changes nothing."""
        rows = copy.deepcopy(self)
        rows.extend(values)
        rows._fold(np.array(rows._buffer))
        try:
            rows._trace.check(name, sorted_ok=False)
        except RowsDependent as error:
            error.remedies = (remedy,)
            raise error.about("the last look, at the horizon") from None
        return rows._summary

    def to_state(self) -> Record:
        return {"summary": self._summary.to_state(), "trace": self._trace.to_state(), "buffer": pack(self._buffer)}

    @classmethod
    def from_state(cls, record: Record) -> Self:
        rows = cls()
        rows._summary, rows._trace = Summary.from_state(record["summary"]), OrderTrace.from_state(record["trace"])
        rows._buffer = unpack(record["buffer"]).tolist()
        require(rows._summary.n == rows._trace.n and len(rows._buffer) < _PIECE, "rows before the horizon")
        return rows
