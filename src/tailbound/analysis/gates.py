"""Gates: whether an interval shows a requirement, shows its opposite, or leaves it open."""

import math
import re
from collections.abc import Iterable
from enum import IntEnum
from typing import Any, Literal, NamedTuple, Self

from ..core.errors import Remedy, TailboundError

#: A number, or a percentage of the baseline such as "5%".
Limit = float | str | None
Direction = Literal["above", "below"]
_PER_WHOLE = {"": 1, "%": 100, "s": 1, "ms": 1e3, "us": 1e6, "µs": 1e6, "μs": 1e6, "ns": 1e9}
_LIMIT = re.compile(f"(.*?)({'|'.join(_PER_WHOLE)})", re.DOTALL)


class Verdict(IntEnum):
    """The values are the commands' exit codes."""

    PASSED = 0
    FAILED = 1
    UNDECIDED = 3

    @classmethod
    def of_all(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        seen = set(verdicts)
        return cls.FAILED if cls.FAILED in seen else cls.UNDECIDED if cls.UNDECIDED in seen else cls.PASSED

    @property
    def passed(self) -> bool | None:
        return None if self is Verdict.UNDECIDED else self is Verdict.PASSED


class Requirement(NamedTuple):
    direction: Direction
    text: str
    limit: float
    relative: bool

    @classmethod
    def parse(cls, direction: Direction, given: float | str, *, times: bool = False) -> Self:
        """With `times`, a limit such as "5ms" is allowed, and is put in seconds."""
        text = str(given).strip()
        number, unit = _LIMIT.fullmatch(text).groups()  # type: ignore[union-attr]
        try:
            limit = float(number) / _PER_WHOLE[unit]
        except ValueError:
            limit = math.nan
        if not math.isfinite(limit):
            raise TailboundError(
                f"The limit to stay {direction} must be a finite number, such as 12.5 or 5%, but it is {given!r:.60}."
            )
        requirement = cls(direction, text, limit, unit == "%")
        if requirement.is_time and not times:
            raise TailboundError(
                f"The limit {text} has a unit of time, which only the files of a benchmark tool can be held to.",
                Remedy("Give a percentage, or a plain number in the column's own unit"),
            )
        return requirement

    @property
    def is_time(self) -> bool:
        return self.text.endswith("s")

    @property
    def side(self) -> Literal["upper", "lower"]:
        """The limit that could show it."""
        return "upper" if self.direction == "below" else "lower"

    def verdict(self, result: Any) -> Verdict:
        interval = result.relative if self.relative else result
        if self.direction == "below":
            shown, refuted = interval.high < self.limit, interval.low >= self.limit
        else:
            shown, refuted = interval.low > self.limit, interval.high <= self.limit
        return Verdict.PASSED if shown else Verdict.FAILED if refuted else Verdict.UNDECIDED


class Gate(NamedTuple):
    """No requirement, one, or one on each side."""

    requirements: tuple[Requirement, ...] = ()
    #: Whether the limits are on a difference, which a reader could otherwise take for the value itself.
    compares: bool = False

    @classmethod
    def of(cls, below: Limit = None, above: Limit = None, *, times: bool = False) -> Self:
        given: dict[Direction, Limit] = {"above": above, "below": below}
        parsed = tuple(
            Requirement.parse(direction, limit, times=times) for direction, limit in given.items() if limit is not None
        )
        if len(parsed) == 2 and parsed[0].relative == parsed[1].relative and parsed[0].limit >= parsed[1].limit:
            raise TailboundError(f"No value is above {parsed[0].text} and below {parsed[1].text}. Swap the two limits.")
        return cls(parsed)

    @property
    def is_set(self) -> bool:
        return bool(self.requirements)

    @property
    def is_relative(self) -> bool:
        return any(requirement.relative for requirement in self.requirements)

    @property
    def wanted(self) -> str:
        """The requirements in words: "above 0 and below 5%"."""
        limits = " and ".join(f"{requirement.direction} {requirement.text}" for requirement in self.requirements)
        is_difference = self.compares and not all(requirement.relative for requirement in self.requirements)
        return f"a difference {limits}" if is_difference else limits

    def where_more_is_better(self) -> Self:
        """For a change in a throughput. A lone cap asks how much worse it may get, so it becomes a floor."""
        if [requirement.direction for requirement in self.requirements] != ["below"]:
            return self
        (cap,) = self.requirements
        size = cap.text.lstrip("+-")
        floor = f"-{size}" if cap.limit > 0 else size
        return type(self)((Requirement("above", f"{floor} where more is better", -cap.limit, cap.relative),))

    def refuse_relative(self) -> None:
        if self.is_relative:
            raise TailboundError(
                "A limit in percent needs a baseline, which only a comparison has. Give a number, or a baseline."
            )

    def verdict(self, result: Any) -> Verdict:
        """`result` has `low` and `high`, and for a limit in percent `relative` too."""
        return Verdict.of_all(requirement.verdict(result) for requirement in self.requirements)

    def passes(self, result: Any) -> bool:
        return self.verdict(result) is Verdict.PASSED

    def fails(self, result: Any) -> bool:
        return self.verdict(result) is Verdict.FAILED
