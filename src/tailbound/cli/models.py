"""The options that say where each model's scores are, for `rank` and `select`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from .data import Data, OmitUnmatchedOption


@dataclass(frozen=True)
class Models:
    """A column for each model, a column that names the model, or a file or folder for each."""

    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A model's column, repeated for each; by default every column of numbers. With --pair-on, the one "
            "column of scores.",
        ),
    ] = None
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="The column that names each row's model. Without it, each file or folder is one."
        ),
    ] = None
    pair_on: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The column that names each row's item. Repeats of an item are averaged."),
    ] = None
    omit_unmatched: OmitUnmatchedOption = False

    def arguments(self, data: Data) -> dict[str, Any]:
        """The keywords that `rank` and `select` take."""
        return {
            "column": self.column,
            "by": self.by,
            "pair_on": self.pair_on,
            "per_unit": data.per_unit,
            "nan_policy": data.nan_policy,
            "unmatched": "omit" if self.omit_unmatched else "raise",
            "independent": data.independent,
            "ignore": data.ignore,
            "rng": data.seed,
        }
