"""Scores of a whole task, such as a perplexity, which a mean over its questions would get wrong."""

import shlex
from collections.abc import Sequence

from ...core.errors import Remedy, TailboundError
from ...tables.layout import CorpusScore
from ...tables.names import name_key
from .output import ToolOutput


class _AsRatio:
    """A ratio in a remedy, which Python, the command line and a report's file write differently."""

    def __init__(self, numerator: str, denominator: str) -> None:
        self._parts = numerator, denominator
        self.settings = {"numerator": numerator, "denominator": denominator}
        self.flags = f"--column {shlex.quote(numerator)} --per {shlex.quote(denominator)}"

    def __repr__(self) -> str:
        return "Ratio({!r}, {!r}, ...)".format(*self._parts)


def refuse_corpus_scores(output: ToolOutput, columns: Sequence[str], *, to_rank: bool = False) -> None:
    wanted = set(map(name_key, columns))
    for layout in output.layouts:
        for name, score in layout.corpus_scores.items():
            if name_key(name) in wanted:
                raise _refusal(name, score, to_rank)


def _refusal(name: str, score: CorpusScore, to_rank: bool) -> TailboundError:
    if score.numerator is None:
        return TailboundError(f"{name!r} is computed from a whole task at once, and no question has a value of it.")
    inner = f"the mean of {score.numerator!r}"
    if score.denominator is not None:
        inner = f"a Ratio, the total {score.numerator!r} over the total {score.denominator!r}"
    problem = f"{name!r} is not a mean over questions. It is {f'{score.function} {inner}'.strip()}."
    if to_rank:
        return TailboundError(problem, Remedy("On the same questions, for the same ranks", column=score.numerator))
    if score.denominator is None:
        return TailboundError(problem, Remedy("For that mean", column=score.numerator))
    return TailboundError(problem, Remedy("For that ratio", metrics=_AsRatio(score.numerator, score.denominator)))
