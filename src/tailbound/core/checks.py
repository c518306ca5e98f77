"""Checks of parameters. Each returns the value as a plain Python type, or names the parameter, value and rule."""

import contextlib
import math
import numbers
from collections.abc import Collection, Hashable
from typing import Any, Literal, NoReturn, TypeVar

import numpy as np

from .errors import TailboundError

Side = Literal["two-sided", "upper", "lower"]
Goal = Literal["min", "max"]
SIDES: tuple[Side, ...] = ("two-sided", "upper", "lower")
GOALS: tuple[Goal, ...] = ("min", "max")
# Squares of magnitudes up to this, and sums of them, neither overflow nor underflow.
LARGEST = 1e140

Choice = TypeVar("Choice")


def refuse(name: str, value: object, rule: str) -> NoReturn:
    shown = value.item() if isinstance(value, np.generic) else value
    raise TailboundError(f"{name} must be {rule}, but it is {shown!r:.80}.")


def number(name: str, value: object) -> float:
    """Any real number; infinities pass, NaN does not."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value != value:
        refuse(name, value, "a number")
    try:
        return float(value)
    except OverflowError:
        raise TailboundError(f"{name} is too large for a 64-bit float.") from None


def finite(name: str, value: object) -> float:
    if not math.isfinite(checked := number(name, value)):
        refuse(name, value, "finite")
    return checked


def positive(name: str, value: object) -> float:
    if (checked := finite(name, value)) <= 0:
        refuse(name, value, "above 0")
    return checked


def at_least(name: str, value: object, least: float) -> float:
    if (checked := finite(name, value)) < least:
        refuse(name, value, f"at least {least:g}")
    return checked


def scale(name: str, value: object, power: int = 1) -> float:
    """A positive spread (or, with power=2, a variance) that is safe to square."""
    if not LARGEST**-power <= (checked := positive(name, value)) <= LARGEST**power:
        refuse(name, value, f"between {LARGEST**-power:g} and {LARGEST**power:g} (change the unit)")
    return checked


def probability(name: str, value: object, example: float = 0.05) -> float:
    if not 0 < (checked := number(name, value)) < 1:
        refuse(name, value, f"a probability strictly between 0 and 1, such as {example}")
    return checked


def count(name: str, value: object, least: int = 1) -> int:
    """A whole number; 1e6 passes, 2.5 does not."""
    checked = finite(name, value)
    if checked < least or not checked.is_integer():
        refuse(name, value, f"a whole number of at least {least}")
    return int(value) if isinstance(value, numbers.Integral) else int(checked)


def one_of(name: str, value: object, options: Collection[Choice]) -> Choice:
    for option in options:
        if isinstance(value, str) and value == option:
            return option
    refuse(name, value, "one of " + ", ".join(map(repr, options)))


def labels(name: str, value: Any) -> list[Hashable]:
    with contextlib.suppress(TypeError):
        checked = [label.item() if isinstance(label, np.generic) else label for label in value]
        if len(set(checked)) == len(checked):
            return checked
    refuse(name, value, "a list of distinct labels, such as strings or numbers")


def log_level(delta: float, side: Side) -> float:
    """The log of the failure probability that each bounded side may spend."""
    return math.log(probability("delta", delta)) - (math.log(2) if one_of("side", side, SIDES) == "two-sided" else 0)


def generator(rng: object) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        refuse("rng", rng, "a seed of at least 0, a numpy.random.Generator or None")
