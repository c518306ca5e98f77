"""Room for rounding: a nonnegative result is moved toward its safe side by a relative margin."""

from typing import TypeVar

from ..core.arrays import Floats
from .roots import SLACK

Values = TypeVar("Values", float, Floats)


def nudged_up(value: Values, margin: float = SLACK) -> Values:
    return value * (1 + margin)


def nudged_down(value: Values, margin: float = SLACK) -> Values:
    return value * (1 - margin)
