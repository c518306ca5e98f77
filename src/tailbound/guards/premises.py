"""What the user states about how the rows came about. Each check says under which premises it applies."""

from dataclasses import dataclass

from ..core import checks


@dataclass(frozen=True)
class Independent:
    """The rows are independent draws, in the order in which they were drawn."""


@dataclass(frozen=True)
class Vouched:
    """The rows are independent draws that may have been sorted or grouped afterwards, so their order shows nothing."""


@dataclass(frozen=True)
class Drifting:
    """The rows are in time order, and may depend on the past in any way."""


@dataclass(frozen=True)
class Randomised:
    """Each row got its arm at random, which cancels whatever the arms share. `arrivals` is how the rows came."""

    arrivals: Independent | Vouched | Drifting = Independent()

    @staticmethod
    def clause(row: str) -> str:
        """What a printed premise adds."""
        return f"each {row} got its arm at random"


Premise = Independent | Vouched | Drifting | Randomised


def premise_of(*, independent: bool = False, drift: bool = False, randomised: bool = False) -> Premise:
    """The premise that the public switches state."""
    for name, value in (("independent", independent), ("drift", drift)):
        if value not in (True, False):
            checks.refuse(name, value, "true or false")
    arrivals = Drifting() if drift else Vouched() if independent else Independent()
    return Randomised(arrivals) if randomised else arrivals


def drifts(premise: Premise) -> bool:
    """Whether a result under this premise is about the period observed."""
    return premise in (Drifting(), Randomised(Drifting()))


def is_vouched(premise: Premise) -> bool:
    """Whether the user has stated that the rows are independent, whatever they look like."""
    return premise in (Vouched(), Randomised(Vouched()))
