"""The days of an experiment, and each daily look's share of δ. Proof: docs/proofs/looks.md."""

import datetime
import math
import re
from dataclasses import dataclass

from ...core import checks
from ...core.errors import Remedy, TailboundError

Day = datetime.date | str
Duration = datetime.timedelta | str

HOUR, DAY = 3600, 86_400
LAST_SHARE = 0.8
#: Past this, a page would take minutes to draw, and the early looks would show next to nothing.
MOST_DAYS = 400
_EPOCH = datetime.date(1970, 1, 1)
_SECONDS = {"s": 1, "min": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}


def day_of(name: str, given: object) -> datetime.date:
    """A date, from itself, its midnight in UTC, or text such as "2027-01-04"."""
    try:
        moment = datetime.datetime.fromisoformat(str(given))
    except ValueError:
        moment = None
    if moment is None or moment.time() != datetime.time() or moment.utcoffset():
        checks.refuse(name, str(given), "a date with no time of day, such as 2027-01-04")
    return moment.date()


def moment_of(name: str, given: object) -> float:
    """Seconds since 1970, from a date or a time, or its text. With no zone, it is in UTC."""
    try:
        moment = datetime.datetime.fromisoformat(str(given))
    except ValueError:
        checks.refuse(name, str(given), "a date or a time, such as 2027-01-04 or 2027-01-04T10:30:00Z")
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def moment_text(seconds: float) -> str:
    if seconds % DAY == 0:
        return str(day_at(seconds))
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).replace(tzinfo=None).isoformat(" ")


def seconds_of(name: str, given: object) -> float:
    """A length of time, from a timedelta or text such as "7d"."""
    seconds = given.total_seconds() if isinstance(given, datetime.timedelta) else 0.0
    if found := re.fullmatch(rf"(\d+(?:\.\d+)?) ?({'|'.join(_SECONDS)})", str(given).strip()):
        seconds = float(found[1]) * _SECONDS[found[2]]
    if not 0 < seconds <= 10 * MOST_DAYS * DAY:
        checks.refuse(name, given, 'a length of time of up to ten years, such as "7d", "2w", "12h" or "30min"')
    return seconds


def duration_text(seconds: float) -> str:
    whole = (each for each in ((DAY, "day"), (HOUR, "hour"), (60, "minute")) if seconds % each[0] == 0)
    size, noun = next(whole, (1, "second"))
    return f"{seconds / size:g} {noun}{'' if seconds == size else 's'}"


def midnight(day: datetime.date) -> float:
    """When the day begins, in seconds since 1970 in UTC."""
    return float((day - _EPOCH).days * DAY)


def end_of(day: datetime.date) -> float:
    return midnight(day) + DAY


def day_at(seconds: float) -> datetime.date:
    return _EPOCH + datetime.timedelta(days=seconds // DAY)


@dataclass(frozen=True)
class Schedule:
    """The looks, which are fixed before any data: one at the end of each day. A window of 0 stands for none."""

    starts: datetime.date
    ends: datetime.date
    shortest_window: float = 0
    longest_window: float = 0

    def __post_init__(self) -> None:
        if self.ends < self.starts:
            raise TailboundError(f"The experiment ends on {self.ends}, before it starts on {self.starts}.")
        if (days := (self.ends - self.starts).days + 1 + math.ceil(self.longest_window / DAY)) > MOST_DAYS:
            raise TailboundError(f"With its windows the experiment lasts {days:,} days, and the limit is {MOST_DAYS}.")

    @property
    def first_look(self) -> datetime.date:
        """The first day by whose end a unit's window can have closed."""
        return self.starts + datetime.timedelta(days=max(math.ceil(self.shortest_window / DAY) - 1, 0))

    @property
    def last_look(self) -> datetime.date:
        return self.ends + datetime.timedelta(days=math.ceil(self.longest_window / DAY))

    @property
    def looks(self) -> list[datetime.date]:
        count = (self.last_look - self.first_look).days + 1
        return [self.first_look + datetime.timedelta(days=offset) for offset in range(count)]

    def number(self, day: datetime.date) -> int:
        """Which day of the experiment it is, counting from 1."""
        return (day - self.starts).days + 1

    def share(self, day: datetime.date) -> float:
        """The fraction of δ that the look of this day has."""
        earlier_looks = len(self.looks) - 1
        if not earlier_looks:
            return 1.0
        return LAST_SHARE if day == self.last_look else (1 - LAST_SHARE) / earlier_looks

    def look_for(self, as_of: Day | None) -> datetime.date:
        """The day to report on: by default yesterday, and never after the last look."""
        yesterday = datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(days=1)
        day = yesterday if as_of is None else day_of("as_of", as_of)
        if day < self.starts:
            which = f"yesterday, {day}, which" if as_of is None else f"{day}, which"
            raise TailboundError(
                f"The look is as of {which} is before the experiment starts on {self.starts}.",
                Remedy("For the end of another day", as_of=...),
            )
        return min(day, self.last_look)
