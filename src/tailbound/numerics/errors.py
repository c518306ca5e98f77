"""The two errors that tailbound raises, and how rarely one may be a false alarm."""

from typing import Any

#: The most probability with which a check may refuse data that meet their assumption.
FALSE_ALARM = 1e-6


class TailboundError(ValueError):
    """Bad input. The message says what is wrong, where, and the remedy."""


class AssumptionViolated(TailboundError):
    """The data contradict the stated assumption.

    `suggestion` is an estimated assumption that would fit them, or None.
    """

    def __init__(self, message: str, suggestion: Any = None) -> None:
        super().__init__(message)
        self.suggestion = suggestion
