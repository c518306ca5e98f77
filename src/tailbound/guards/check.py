"""What every check of rows answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

from .rows import Label, Rows, Setting

#: The level at which a split or a covariate's balance is refused, for a whole readout. It is the one that analysts use.
ANALYSTS_LEVEL = 1e-3


class SplitFinding(NamedTuple):
    """The arms' sizes beside the stated split, which they do not refute."""

    counts: dict[str, int]
    #: With a split for each stratum, the shares that those give over all of them.
    shares: dict[str, float]
    p_value: float


@dataclass
class Findings:
    """What the checks saw in rows that they accept."""

    split: SplitFinding | None = None
    #: For an identifier and a group, about how many of its values there are in another group too.
    shared: dict[tuple[str, Label], str] = field(default_factory=dict)


class Check(ABC):
    """A new check is a file with a subclass, and its name in `guard.CHECKS`."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @staticmethod
    @abstractmethod
    def applies(setting: Setting) -> bool: ...

    @abstractmethod
    def add(self, rows: Rows) -> None: ...

    @abstractmethod
    def check(self, findings: Findings) -> None:
        """Raises `AssumptionViolated` if the rows so far refute the premise."""
