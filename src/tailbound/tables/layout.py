"""What a tool's output says of its own columns, so that the user need not. See docs/tools.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

#: Columns of every tool's table: the file that a row is from, and whether its run failed.
FILE, FAILED = "file", "failed"
#: Columns of benchmarks. A rate is a value of which more is better.
BENCHMARK, IS_RATE = "benchmark", "is_rate"
#: hyperfine's values for the placeholders in a command.
PARAMETERS = "parameters"
#: Columns of evaluation logs. A question's name holds that of its task.
MODEL, TASK, QUESTION, FILTER, EPOCH = "model", "task", "question", "filter", "epoch"
#: The tool's own key, to be matched across tasks; and a question's declared cluster or its passage, or else itself.
ITEM, CLUSTER = "item_id", "cluster"
#: What data sets call a text on which they ask several questions.
PASSAGES = ("passage", "context", "article", "paragraph", "story")
#: A log's first score under a name that all tasks share, if it lies between 0 and 1.
MAIN_SCORE = "main_score"


def reduced(score: str) -> str:
    """The column of what a log's own reducer made of a question's epochs."""
    return f"reduced.{score}"


class CorpusScore(NamedTuple):
    """A score of a whole task, which is no mean over its questions."""

    #: What it is, as in "the exponential of"; empty if it is the total itself.
    function: str = ""
    #: None if no mean or ratio gives it.
    numerator: str | None = None
    #: None for the count of questions.
    denominator: str | None = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The layout of one file."""

    tool: str
    #: The columns that were measured, the usual one first. They are empty in a run that failed.
    measures: tuple[str, ...]
    #: The columns that together name a benchmark; none in an evaluation log.
    kinds: tuple[str, ...] = ()
    #: The column that names a process or a question, whose rows are not independent.
    unit: str | None = None
    #: Whether that is the unit even in one file. Where a tool runs in one process, its rows are all that there is.
    always_pooled: bool = False
    #: The measures of which more is better. Where that differs from row to row, the column `is_rate` says.
    rates: frozenset[str] = frozenset()
    #: The measures of which less is better, and those that are in seconds, in rows that are not rates.
    costs: frozenset[str] = frozenset()
    times: frozenset[str] = frozenset()
    #: The measures that the tool prints to as few as three digits. The others are written in full.
    rounded: frozenset[str] = frozenset()
    #: Whether a benchmark that failed is simply missing; and what a result needs that the file cannot show.
    omits_failures: bool = False
    premise: str = ""
    #: The processor, if the file names it.
    machine: str | None = None
    #: How the tool is run as a suite of `bench`, and its own options for more runs and for shorter ones.
    command: str = ""
    more_runs: str = ""
    shorter_runs: str = ""
    #: The measures that lie between 0 and 1 by their definition.
    shares: frozenset[str] = frozenset()
    corpus_scores: Mapping[str, CorpusScore] = field(default_factory=dict)
    #: The tool's own key for a question, which starts again in each task.
    key: str | None = None
    #: The column with a hash of what a question asks.
    fingerprint: str | None = None
    task: str | None = None
    #: What makes one score of a question's epochs, if not their mean; and whether the log holds those scores.
    reducer: str | None = None
    is_reduced: bool = False
    #: How many epochs the questions have.
    tries: frozenset[int] = frozenset()
    #: The key of the samples' metadata by which the log clusters its errors.
    cluster: str | None = None
    remarks: tuple[str, ...] = ()

    @property
    def column(self) -> str | None:
        """The score or measure that the tool reports first."""
        parts = {name for score in self.corpus_scores.values() for name in (score.numerator, score.denominator)}
        return next(iter([*(name for name in self.measures if name not in parts), *self.corpus_scores]), None)

    @property
    def is_evaluation(self) -> bool:
        return not self.kinds
