"""Refusing logs whose questions share a number, but are not the same questions."""

from collections import defaultdict

import numpy as np

from ...core.errors import AssumptionViolated, Remedy
from ...guards.rows import Keys
from ...tables.layout import FILE, QUESTION, TASK
from .output import Census


def refuse_other_questions(census: Census, key: str, fingerprint: str) -> None:
    """A question's `key` is often just its place in the data set, which a new version or a shuffle changes."""
    by_task = defaultdict(list)
    for (task, file), (questions, texts) in census.hashes([TASK, FILE], [QUESTION, fingerprint]).items():
        by_task[task].append((file, questions[texts > 0], texts[texts > 0]))
    for task, logs in by_task.items():
        questions, texts = (np.concatenate([log[place] for log in logs]) for place in (1, 2))
        owners = np.repeat(np.arange(len(logs)), [len(log[1]) for log in logs])
        distinct, first, places = np.unique(questions, return_index=True, return_inverse=True)
        if (differs := texts != texts[first][places]).any():
            one, other = logs[owners[first[places[differs.argmax()]]]], logs[owners[differs.argmax()]]
            raise AssumptionViolated(
                f"The logs of {task!r} ask different questions: {fingerprint!r} differs for the same {key!r} in "
                f"{len(np.unique(places[differs])):,} of {len(distinct):,}, as between {one[0]} and {other[0]}.",
                Remedy("Run every model on the same version of the data set"),
                *_by_text(one[2], other[2], fingerprint),
                Remedy("If they are the same questions in other words", ignore=fingerprint),
            )


def _by_text(one: Keys, other: Keys, fingerprint: str) -> list[Remedy]:
    if np.array_equal(np.unique(one), np.unique(other)):
        return [Remedy("To match them by their text, as only their order differs", pair_on=fingerprint)]
    if np.isin(one, other).any():
        return [Remedy("For the questions whose text is in every log", pair_on=fingerprint, unmatched="omit")]
    return []
