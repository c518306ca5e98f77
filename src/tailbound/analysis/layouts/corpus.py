"""Scores of a whole task, such as a perplexity, which a mean over its questions would get wrong."""

import shlex
from collections.abc import Sequence
from typing import Literal

from ...core.errors import Remedy, TailboundError
from ...tables.layout import CorpusScore
from ...tables.names import name_key
from ..metrics import Ratio
from .output import ToolOutput

Job = Literal["mean", "compare", "rank"]


class _AsRatio:
    """A ratio in a remedy, which Python and the command line write differently."""

    def __init__(self, numerator: str, denominator: str) -> None:
        self._parts = numerator, denominator
        self.flags = f"--column {shlex.quote(numerator)} --per {shlex.quote(denominator)}"

    def __repr__(self) -> str:
        return "Ratio({!r}, {!r}, ...)".format(*self._parts)


def refuse_corpus_scores(output: ToolOutput, columns: Sequence[str], job: Job) -> None:
    wanted = set(map(name_key, columns))
    for layout in output.layouts:
        for name, score in layout.corpus_scores.items():
            if name_key(name) in wanted:
                raise _refusal(name, score, job)


def _refusal(name: str, score: CorpusScore, job: Job) -> TailboundError:
    if score.numerator is None:
        return TailboundError(f"{name!r} is computed from a whole task at once, and no question has a value of it.")
    inner = f"the mean of {score.numerator!r}"
    if score.denominator is not None:
        inner = f"a Ratio, the total {score.numerator!r} over the total {score.denominator!r}"
    problem = f"{name!r} is not a mean over questions. It is {f'{score.function} {inner}'.strip()}."
    if job == "rank":
        return TailboundError(problem, Remedy("On the same questions, for the same ranks", column=score.numerator))
    if job == "compare" and score.denominator is not None:
        return TailboundError(problem, _relative_change(score.numerator))
    if score.denominator is None:
        return TailboundError(problem, Remedy("For that mean", column=score.numerator))
    return TailboundError(problem, Remedy("For that ratio", metrics=_AsRatio(score.numerator, score.denominator)))


def _relative_change(numerator: str) -> Remedy:
    purpose = "The same questions have the same denominator, so for the verdict and the relative change in that ratio"
    return Remedy(purpose, column=numerator, scale="relative")


def refuse_paired_ratio(output: ToolOutput, ratio: Ratio) -> None:
    """Only a corpus score's denominator is known to be the same for every model."""
    scores = (score for layout in output.layouts for score in layout.corpus_scores.values())
    if any(score.denominator == output.table.resolve(ratio.denominator) for score in scores):
        raise TailboundError(f"{ratio.name!r} is compared through its numerator.", _relative_change(ratio.numerator))
