"""An assumption as part of saved state. `tail_from_dict` reads it back."""

from ..core.errors import TailboundError
from ..core.packing import Record
from .base import Tail
from .spec import tail_from_dict


def tail_to_state(tail: Tail) -> Record:
    """`tail.to_dict()`, unless that could not be read back."""
    record = tail.to_dict()
    try:
        tail_from_dict(record)
    except TailboundError:
        raise TailboundError(
            f"{tail!r} holds a function or an object, which cannot be saved. "
            "State the assumption by numbers, as with SubGamma or SubWeibull."
        ) from None
    return record
